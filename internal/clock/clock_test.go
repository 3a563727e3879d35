package clock

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
	"time"
)

func TestTimelineAgreesWithBigIntegers(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for range 10_000 {
		line := Timeline{time.UnixMilli(random.Int64N(4e12) - 2e12), time.Duration(1 + random.Int64N(1<<random.IntN(50)))}
		seconds, nanos := random.Int64N(1<<random.IntN(45)), random.Int64N(1e9)
		moment := time.Unix(line.Epoch.Unix()+seconds, int64(line.Epoch.Nanosecond())+nanos)

		want := big.NewInt(seconds)
		want.Mul(want, big.NewInt(1e9)).Add(want, big.NewInt(nanos)).Div(want, big.NewInt(int64(line.Tick)))
		if !want.IsInt64() {
			want.SetInt64(math.MaxInt64)
		} else if tick := want.Int64(); moment.Before(line.Start(tick)) || !moment.Before(line.End(tick)) {
			t.Fatalf("%v: %v is not in tick %d", line, moment, tick)
		}
		if got := line.At(moment); got != want.Int64() || line.At(line.Epoch.Add(-1)) != -1 {
			t.Fatalf("%v: At(%v) = %d, want %d", line, moment, got, want)
		}
	}
}

func TestGate(t *testing.T) {
	var gate Gate
	now := time.Hour
	gate.Use(func() time.Duration { return now })
	if gate.IsOpen() {
		t.Error("a new gate is open")
	}
	for _, c := range []struct {
		openFor, passed time.Duration
		open            bool
	}{
		{500 * time.Microsecond, 450 * time.Microsecond, true},
		{500 * time.Microsecond, 500 * time.Microsecond, false},
		{time.Minute, time.Millisecond, false},
		{0, 0, false},
		{-time.Second, 0, false},
		{time.Millisecond, -time.Minute, false}, // the counter restarted
	} {
		gate.Open(gate.Mark(), c.openFor)
		if now += c.passed; gate.IsOpen() != c.open {
			t.Errorf("%+v: got the opposite", c)
		}
	}
	gate.UseNone()
	if gate.Open(gate.Mark(), time.Second); gate.IsOpen() {
		t.Error("a gate without a counter opened")
	}
}

func TestTheFastestGateOpensAndIsNeverLate(t *testing.T) {
	const opening = 200 * time.Microsecond
	var gate Gate
	gate.UseFastest()
	var opened bool
	for range 200 {
		gate.Open(gate.Mark(), opening)
		for began, waited := time.Now(), time.Duration(0); gate.IsOpen(); waited = time.Since(began) {
			if opened = true; waited > opening {
				t.Fatalf("still open after %v", waited)
			}
		}
	}
	if !opened {
		t.Error("the gate never opened")
	}
}
