package snowflake

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// WithEnv reads the variables that the snowflake command reads. Pass
// [os.Getenv]. A variable that is empty changes nothing.
//
//	SNOWFLAKE_LAYOUT         as for ParseLayout
//	SNOWFLAKE_NODE           a number, or "ordinal": see WithOrdinal
//	SNOWFLAKE_MACHINE        the same, for the node's last field only
//	SNOWFLAKE_DC             the field before that; alone, a machine is leased inside it
//	SNOWFLAKE_NODE_RANGE     such as 0-511
//	SNOWFLAKE_RESERVE        a number
//	SNOWFLAKE_WINDOW         a duration, such as 30s
//	SNOWFLAKE_MAX_WAIT       a duration
//	SNOWFLAKE_CLOCK_POLICY   continue, wait or fail
//	SNOWFLAKE_SEQUENCE_MODE  restart, carry or spread
//	SNOWFLAKE_FLOOR          a decimal ID
//
// It does not read SNOWFLAKE_STORE or SNOWFLAKE_POOL: use [WithStore] and [NewPool].
func WithEnv(getenv func(name string) string) Option {
	return func(s *settings) {
		env := environment{s, getenv}
		read(env, "LAYOUT", ParseLayout, WithLayout)
		read(env, "NODE", env.parsePosition, func(p *position) Option { return func(s *settings) { s.node = p } })
		read(env, "MACHINE", env.parsePosition, func(p *position) Option { return func(s *settings) { s.machine = p } })
		read(env, "DC", parseNumber, func(dc int) Option { return func(s *settings) { s.datacenter = &dc } })
		read(env, "NODE_RANGE", parseRange, func(r [2]int) Option { return WithNodeRange(r[0], r[1]) })
		read(env, "RESERVE", parseNumber, WithReserve)
		read(env, "WINDOW", parseDuration, WithWindow)
		read(env, "MAX_WAIT", parseDuration, WithMaxWait)
		read(env, "CLOCK_POLICY", oneOf[ClockPolicy]("continue", "wait", "fail"), WithClockPolicy)
		read(env, "SEQUENCE_MODE", oneOf[SequenceMode]("restart", "carry", "spread"), WithSequenceMode)
		read(env, "FLOOR", Parse, WithFloor)
	}
}

type environment struct {
	*settings
	getenv func(string) string
}

// read applies one variable. Its error also names the command's flag, because
// the command's flags arrive through getenv.
func read[T any](env environment, name string, parse func(string) (T, error), option func(T) Option) {
	text := strings.TrimSpace(env.getenv("SNOWFLAKE_" + name))
	if text == "" {
		return
	}
	value, err := parse(text)
	if err != nil {
		env.fail("--%s or SNOWFLAKE_%s: %w", strings.ToLower(strings.ReplaceAll(name, "_", "-")), name, err)
		return
	}
	option(value)(env.settings)
}

func (env environment) parsePosition(text string) (*position, error) {
	if strings.EqualFold(text, "ordinal") {
		return ordinal(env.getenv), nil
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return nil, fmt.Errorf(`%s is neither a whole number nor "ordinal"`, quote(text))
	}
	return &position{number: number}, nil
}

// ordinal reads the number that ends the host's name. Kubernetes sets HOSTNAME
// to the pod's name.
func ordinal(getenv func(string) string) *position {
	host := getenv("HOSTNAME")
	if host == "" {
		host, _ = os.Hostname() // a failure is reported as a name without a number
	}
	label, _, _ := strings.Cut(host, ".")
	hyphen := strings.LastIndexByte(label, '-')
	number, err := strconv.ParseUint(label[hyphen+1:], 10, 31)
	if endsInAddress(label) {
		return &position{err: invalid("host name %s ends in an IP address, whose last number other hosts share; "+
			"give the node as a number, or lease it from a store", quote(host))}
	}
	if hyphen < 0 || err != nil {
		return &position{err: invalid("host name %s does not end in an ordinal, as the StatefulSet pod web-3 does; "+
			"give the node as a number, or lease it from a store", quote(host))}
	}
	return &position{number: int64(number), isOrdinal: true}
}

// endsInAddress recognises default host names such as ip-10-0-1-23.
func endsInAddress(label string) bool {
	parts := strings.Split(label, "-")
	address, err := netip.ParseAddr(strings.Join(parts[max(0, len(parts)-4):], "."))
	return err == nil && address.Is4()
}

func parseNumber(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("%s is not a whole number", quote(text))
	}
	return n, nil
}

func parseRange(text string) ([2]int, error) {
	from, to, _ := strings.Cut(text, "-")
	first, firstErr := strconv.Atoi(from)
	last, lastErr := strconv.Atoi(to)
	if errors.Join(firstErr, lastErr) != nil {
		return [2]int{}, fmt.Errorf("%s is not a range of nodes, such as 0-511", quote(text))
	}
	return [2]int{first, last}, nil
}

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("%s is not a duration, such as 500ms or 5m", quote(text))
	}
	return d, nil
}

// oneOf parses the names of the constants 0, 1, 2 and so on.
func oneOf[T ~int](names ...string) func(string) (T, error) {
	return func(text string) (T, error) {
		i := slices.Index(names, strings.ToLower(text))
		if i < 0 {
			return 0, fmt.Errorf("%s is not one of %s", quote(text), strings.Join(names, ", "))
		}
		return T(i), nil
	}
}
