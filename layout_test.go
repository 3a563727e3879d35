package snowflake_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/snowflake/snowflake"
)

func TestNamedLayoutsNeverChange(t *testing.T) {
	want := map[snowflake.Layout]string{
		snowflake.Twitter:    "time=41,datacenter=5,worker=5,sequence=12,epoch=1288834974657",
		snowflake.Discord:    "time=42,worker=5,process=5,sequence=12,epoch=1420070400000",
		snowflake.Unix:       "time=42,worker=5,process=5,sequence=12,epoch=0",
		snowflake.Instagram:  "time=41,shard=13,sequence=10,epoch=1314220021721",
		snowflake.Mastodon:   "time=48,sequence=16,epoch=0",
		snowflake.Sonyflake:  "time=39,sequence=8,machine=16,epoch=1409529600000,tick=10ms",
		snowflake.Sonyflake2: "time=39,sequence=8,machine=16,epoch=1735689600000,tick=10ms",
		snowflake.Threads:    "time=37,sequence=7,thread=19,epoch=1773964800000,tick=10ms",
		snowflake.TSID:       "time=42,node=10,sequence=12,epoch=1577836800000",
		snowflake.JSSafe:     "time=41,node=5,sequence=7,epoch=1735689600000",
	}
	if len(snowflake.Layouts()) != len(want) {
		t.Errorf("Layouts() = %v", snowflake.Layouts())
	}
	for _, layout := range snowflake.Layouts() {
		if !layout.Equal(must(snowflake.ParseLayout(want[layout]))) {
			t.Errorf("%s is no longer %s", layout, want[layout])
		}
		if must(snowflake.ParseLayout(strings.ToUpper(layout.String()))) != layout {
			t.Errorf("%s does not parse back", layout)
		}
	}
}

// Stores, folder names and 128-bit IDs hold this text.
func TestSpaceIsStable(t *testing.T) {
	for spec, want := range map[string]string{
		"twitter":   "node=10,sequence=12,epoch=1288834974657,tick=1ms",
		"sonyflake": "sequence=8,node=16,epoch=1409529600000,tick=10ms",
		"mastodon":  "node=0,sequence=16,epoch=0,tick=1ms",
		"time=42,a=3,b=7,sequence=12,epoch=1288834974657,tick=1000us": "node=10,sequence=12,epoch=1288834974657,tick=1ms",
	} {
		if got := must(snowflake.ParseLayout(spec)).Space(); got != want {
			t.Errorf("the space of %s is %s, want %s", spec, got, want)
		}
	}
}

func TestLayoutChanges(t *testing.T) {
	want := must(snowflake.ParseLayout("time=40,datacenter=5,worker=5,sequence=13,epoch=1704067200000,tick=2ms"))
	for _, epoch := range []string{"2024-01-01", "2024-01-01T02:00:00+02:00", "1704067200000"} {
		spec := "twitter,sequence=13,time=40,tick=2ms,epoch=" + epoch
		got := must(snowflake.ParseLayout(strings.ReplaceAll(spec, ",", " , ")))
		if !got.Equal(want) || got.Equal(snowflake.Twitter) || got.String() != spec {
			t.Errorf("%s gave %s with fields %v", spec, got, got.Fields())
		}
	}
}

func TestNodeFields(t *testing.T) {
	for spec, want := range map[string]string{
		"time=39,sequence=8,region=2,rack=6,machine=8,epoch=0": "[{region 2 14} {rack 6 8} {machine 8 0}]",
		"twitter":  "[{datacenter 5 17} {worker 5 12}]",
		"mastodon": "[]",
	} {
		if got := fmt.Sprint(must(snowflake.ParseLayout(spec)).NodeFields()); got != want {
			t.Errorf("%s: got %s, want %s", spec, got, want)
		}
	}
}

var impossibleLayouts = map[string]string{
	"":                                     "use one of twitter, discord",
	"twiter":                               "unknown name",
	"twitter,":                             "has no value",
	"twitter,shard=3":                      "twitter has no field shard",
	"twitter,sequence=20":                  "add up to 71",
	"twitter,tick=0s":                      "positive duration",
	"twitter,tick=10":                      "positive duration",
	"twitter,epoch=soon":                   "Unix milliseconds, a date",
	"twitter,epoch=1288834974657000":       "years 1 to 9999",
	"twitter,epoch=0,epoch=1":              "epoch is given twice",
	"unix,epoch=2024-01-01T00:00:00.0001Z": "finer than a millisecond",
	"epoch=0":                              "first field must be time",
	"node=10,time=41,sequence=12,epoch=0":  "first field must be time",
	"time=41,node=10,sequence=12":          "no epoch",
	"time=41,node=10,epoch=0":              "no sequence",
	"time=41,a=5,sequence=12,b=5,epoch=0":  "splits the node",
	"time=41,node=0,sequence=12,epoch=0":   "1 to 63 bits",
	"time=41,9=1,sequence=12,epoch=0":      "not a field name",
	"time=41,a b=1,sequence=12,epoch=0":    "not a field name",
	"time=20,a=16,b=16,sequence=1,epoch=0": "node has 32 bits",
	"time=20,sequence=32,epoch=0":          "sequence has 32 bits",
	"time=63,sequence=1,epoch=0,tick=1h":   "142 million years",
}

func TestImpossibleLayouts(t *testing.T) {
	for spec, want := range impossibleLayouts {
		_, err := snowflake.ParseLayout(spec)
		wantError(t, err, nil, want)
	}
}

func TestLayoutBounds(t *testing.T) {
	twitter := snowflake.Twitter
	if got := must(twitter.MinID(time.Date(2019, 8, 4, 9, 0, 0, 999, time.UTC))); got != 1157939227653046272 {
		t.Errorf("MinID = %d", got)
	}
	for layout, want := range map[snowflake.Layout]string{twitter: "2080-07-10", snowflake.Unix: "2109-05-15", snowflake.Mastodon: "10889-08-02"} {
		if got := layout.End().Format(time.DateOnly); got != want {
			t.Errorf("%s ends on %s, want %s", layout, got, want)
		}
	}
	if got := must(snowflake.Unix.MaxID(snowflake.Unix.End())); got != math.MaxUint64 {
		t.Errorf("the last unix ID is %d", got)
	}
	_, err := twitter.Decode(1 << 63)
	wantError(t, err, nil, "64 bits", "only 63")
	now := twitter.Epoch()
	for want, parts := range map[string]snowflake.Parts{
		"before 2010-11-04T01:42:54.657Z": {Time: now.Add(-1)},
		"after 2080-07-10":                {Time: twitter.End().Add(1)},
		"node 1024 is outside":            {Time: now, Node: 1024},
		"0 to 1023":                       {Time: now, Node: -1},
		"sequence 4096 is outside":        {Time: now, Sequence: 4096},
		"0 to 4095":                       {Time: now, Sequence: -1},
	} {
		_, err := twitter.Compose(parts)
		wantError(t, err, nil, want)
	}
	_, err = snowflake.Layout{}.Decode(1)
	wantError(t, err, nil, "not set")
	_, err = snowflake.Layout{}.MaxID(now)
	wantError(t, err, nil, "not set")
}

func TestLayoutInFlagsAndConfiguration(t *testing.T) {
	var config struct{ Layout snowflake.Layout }
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.Var(&config.Layout, "layout", "")
	if err := flags.Parse([]string{"-layout", "discord,epoch=2024-01-01"}); err != nil {
		t.Fatal(err)
	}
	text, want := must(json.Marshal(config)), config.Layout
	config.Layout = snowflake.Twitter
	if err := json.Unmarshal(text, &config); err != nil || config.Layout != want || string(text) != `{"Layout":"discord,epoch=2024-01-01"}` {
		t.Errorf("%s came back as %s, %v", text, config.Layout, err)
	}
	wantError(t, json.Unmarshal([]byte(`{"Layout":"nope"}`), &config), nil, "unknown name")
}

// checkLayout checks that the fields tile the ID, and that id survives Decode
// and Compose and lies within its tick's bounds.
func checkLayout(t *testing.T, layout snowflake.Layout, id snowflake.ID) {
	t.Helper()
	fields := layout.Fields()
	top := fields[0].Shift + fields[0].Bits
	id >>= 64 - top
	var node uint64
	for _, f := range fields {
		if top -= f.Bits; f.Shift != top {
			t.Fatalf("%s has fields %v", layout, fields)
		}
		if f.Name != "time" && f.Name != "sequence" {
			node = node<<f.Bits | f.Value(id)
		}
	}
	parts := must(layout.Decode(id))
	lowest, highest := must(layout.MinID(parts.Time)), must(layout.MaxID(parts.Time.Add(layout.Tick()-1)))
	if top != 0 || uint64(parts.Node) != node || must(layout.Compose(parts)) != id ||
		id < lowest || id > highest || highest-lowest != 1<<fields[0].Shift-1 {
		t.Fatalf("%s: %d has parts %v and bounds %d to %d", layout, id, parts, lowest, highest)
	}
}

func TestRandomLayoutsRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 3000 {
		sequence, a, b := 1+random.IntN(31), 1+random.IntN(15), 1+random.IntN(16)
		low := []string{"sequence=%[1]d", "a=%[2]d,b=%[3]d,sequence=%[1]d", "sequence=%[1]d,a=%[2]d,b=%[3]d"}[random.IntN(3)]
		layout := must(snowflake.ParseLayout(fmt.Sprintf("time=%[4]d,"+low+",epoch=%[5]d,tick=%[6]v", sequence, a, b,
			min(50, 64-sequence-a-b), random.Int64N(4e12)-2e12, time.Duration(1+random.Int64N(2e9)))))
		for _, id := range []uint64{0, math.MaxUint64, random.Uint64()} {
			checkLayout(t, layout, snowflake.ID(id))
		}
	}
}

func FuzzParseLayout(f *testing.F) {
	for spec := range impossibleLayouts {
		f.Add(spec, uint64(1))
	}
	f.Add("twitter,epoch=2024-01-01", uint64(1<<62))
	f.Add("time=63,sequence=1,epoch=-1,tick=1ns", uint64(math.MaxUint64))
	f.Add("time=2,sequence=31,a=30,b=1,epoch=9999-12-31T00:00:00Z,tick=2000000h", uint64(math.MaxUint64))
	f.Fuzz(func(t *testing.T, spec string, n uint64) {
		layout, err := snowflake.ParseLayout(spec)
		if err != nil {
			return
		}
		if again, err := snowflake.ParseLayout(layout.String()); again != layout {
			t.Fatalf("%q is written as %q, which gives %v, %v", spec, layout, again, err)
		}
		checkLayout(t, layout, snowflake.ID(n))
	})
}
