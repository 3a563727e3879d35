package snowflake

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/snowflake/snowflake/internal/clock"
)

// maxPartBits lets a node or a sequence fit an int on every platform.
const maxPartBits = 31

// ParseLayout reads a layout in one of three forms:
//
//	discord                                                    a name
//	twitter,epoch=2024-01-01                                   a name with changes
//	time=41,node=10,sequence=12,epoch=1288834974657,tick=1ms   fields, high to low
//
// The epoch is Unix milliseconds, a date or RFC 3339. The tick defaults to 1ms.
// A change may set the epoch, the tick or the width of a field.
//
// Time comes first. Every field other than time and sequence is part of the
// node; those stand together, and there may be none. Node and sequence have at
// most 31 bits each, and all fields 64. The error says which rule spec breaks.
func ParseLayout(spec string) (Layout, error) {
	items := strings.Split(spec, ",")
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	s, err := parseShape(items)
	if err != nil {
		return Layout{}, fmt.Errorf("layout %s: %w", quote(spec), err)
	}
	if !strings.Contains(items[0], "=") {
		items[0] = strings.ToLower(items[0])
	}
	return Layout{strings.Join(items, ","), s}, nil
}

// String returns the text that the layout was parsed from, such as "twitter".
func (l Layout) String() string { return l.text }

// MarshalText implements [encoding.TextMarshaler]. The zero Layout is empty text.
func (l Layout) MarshalText() ([]byte, error) { return []byte(l.text), nil }

// UnmarshalText implements [encoding.TextUnmarshaler], as [ParseLayout] does.
// Empty text gives the zero Layout.
func (l *Layout) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*l = Layout{}
		return nil
	}
	return l.Set(string(text))
}

// Set implements [flag.Value], as [ParseLayout] does.
func (l *Layout) Set(spec string) error {
	parsed, err := ParseLayout(spec)
	if err == nil {
		*l = parsed
	}
	return err
}

// draft is a layout whose rules have not been checked yet.
type draft struct {
	base    Layout // the named layout that is being changed, if any
	fields  []Field
	epochMS int64
	tick    time.Duration
}

func parseShape(items []string) (shape, error) {
	d := draft{tick: ms}
	if !strings.Contains(items[0], "=") {
		base := named(strings.ToLower(items[0]))
		if base.isZero() {
			return shape{}, errUnknownLayout()
		}
		d, items = draft{base, base.Fields(), base.epochMS, base.tick}, items[1:]
	}
	seen := make(map[string]bool)
	for _, item := range items {
		key, value, ok := strings.Cut(item, "=")
		key = strings.ToLower(strings.TrimSpace(key))
		if !ok {
			return shape{}, fmt.Errorf("%s has no value; write it as name=value", quote(item))
		}
		if seen[key] {
			return shape{}, fmt.Errorf("%s is given twice", key)
		}
		seen[key] = true
		if err := d.set(key, strings.TrimSpace(value)); err != nil {
			return shape{}, err
		}
	}
	s, err := d.shape()
	if err == nil && d.base.isZero() && !seen["epoch"] {
		err = errors.New("it has no epoch; add one, such as epoch=2025-01-01")
	}
	return s, err
}

func errUnknownLayout() error {
	var names []string
	for _, l := range namedLayouts {
		names = append(names, l.text)
	}
	return fmt.Errorf("unknown name; use one of %s, or fields such as time=41,node=10,sequence=12,epoch=2025-01-01",
		strings.Join(names, ", "))
}

func (d *draft) set(key, value string) (err error) {
	switch key {
	case "epoch":
		d.epochMS, err = parseEpoch(value)
		return err
	case "tick":
		if d.tick, err = time.ParseDuration(value); err != nil || d.tick <= 0 {
			return fmt.Errorf("tick %s is not a positive duration, such as 1ms or 1s", quote(value))
		}
		return nil
	}
	if !isFieldName(key) {
		return fmt.Errorf("%s is not a field name; use a letter, then letters, digits, - or _", quote(key))
	}
	width, err := strconv.Atoi(value)
	if err != nil || width < 1 || width > 63 {
		return fmt.Errorf("the width of %s is %s; it must be 1 to 63 bits, or the field left out", key, quote(value))
	}
	if d.base.isZero() {
		d.fields = append(d.fields, Field{Name: key, Bits: width})
		return nil
	}
	i := slices.IndexFunc(d.fields, func(f Field) bool { return f.Name == key })
	if i < 0 {
		return fmt.Errorf("%s has no field %s; to add one, list all fields from high to low", d.base, key)
	}
	d.fields[i].Bits = width
	return nil
}

func isFieldName(name string) bool {
	return name != "" && name[0] >= 'a' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}

func parseEpoch(text string) (int64, error) {
	epoch, err := time.Parse(time.RFC3339, text)
	if err != nil {
		epoch, err = time.Parse(time.DateOnly, text)
	}
	if unixMS, numberErr := strconv.ParseInt(text, 10, 64); numberErr == nil {
		epoch, err = time.UnixMilli(unixMS), nil
	}
	switch year := epoch.UTC().Year(); {
	case err != nil:
		return 0, fmt.Errorf("epoch %s is not Unix milliseconds, a date such as 2025-01-01, or RFC 3339", quote(text))
	case year < 1 || year > 9999:
		return 0, fmt.Errorf("epoch %s is outside the years 1 to 9999; a number is read as Unix milliseconds", quote(text))
	case epoch.Nanosecond()%int(ms) != 0:
		return 0, fmt.Errorf("epoch %s is finer than a millisecond; round it", quote(text))
	}
	return epoch.UnixMilli(), nil
}

func (d *draft) shape() (shape, error) {
	if len(d.fields) == 0 || d.fields[0].Name != timeField {
		return shape{}, errors.New("the first field must be time, so that IDs sort by it")
	}
	s := shape{timeBits: d.fields[0].Bits, epochMS: d.epochMS, tick: d.tick}
	low := d.fields[1:]
	at := slices.IndexFunc(low, func(f Field) bool { return f.Name == sequenceField })
	switch {
	case at < 0:
		return shape{}, errors.New("it has no sequence; add one, such as sequence=12")
	case at != 0 && at != len(low)-1:
		return shape{}, errors.New("the sequence splits the node; put it above or below all the node's fields")
	}
	s.sequenceBits, s.sequenceFirst = low[at].Bits, at != len(low)-1

	var names []string
	for _, f := range slices.Delete(low, at, at+1) {
		names = append(names, f.Name)
		s.nodeBits += f.Bits
		s.nodeCuts = s.nodeCuts<<f.Bits | 1
	}
	s.nodeNames = strings.Join(names, ",")

	line := s.timeline()
	switch total := s.timeBits + s.timeShift(); {
	case total > 64:
		return shape{}, fmt.Errorf("its fields add up to %d bits, and an ID has 64", total)
	case s.nodeBits > maxPartBits:
		return shape{}, fmt.Errorf("its node has %d bits; the most is %d", s.nodeBits, maxPartBits)
	case s.sequenceBits > maxPartBits:
		return shape{}, fmt.Errorf("its sequence has %d bits; the most is %d", s.sequenceBits, maxPartBits)
	case line.Start(s.lastTick()).Unix()-line.Epoch.Unix() >= clock.Horizon:
		return shape{}, errors.New("it would last over 142 million years; use fewer time bits or a shorter tick")
	}
	return s, nil
}
