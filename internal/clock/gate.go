package clock

import (
	"sync/atomic"
	"time"

	"github.com/snowflake/snowflake/internal/cpu"
)

// longestOpening bounds how late a step of the wall clock is noticed.
const longestOpening = time.Millisecond

// Gate stays open for a set time, and is cheaper to ask than the wall clock.
// It errs on the side of closing early. A wrong answer can only give an ID a
// stale time: uniqueness never depends on a gate.
//
// Any goroutine may call IsOpen. The other methods need a lock.
type Gate struct {
	deadline atomic.Uint64
	longest  uint64  // longestOpening in the counter's units; 0 if the gate never opens
	rate     float64 // counter units in a nanosecond, rounded down
	counter  func() uint64
}

// UseFastest makes the gate count CPU cycles if they tell the time on this
// machine, and else read the machine's monotonic clock.
func (g *Gate) UseFastest() {
	if rate := cycleRate(); rate > 0 {
		g.use(cpu.Cycles, rate)
		return
	}
	origin := time.Now()
	g.use(func() uint64 { return uint64(time.Since(origin)) }, 1)
}

// Use makes the gate read a monotonic clock.
func (g *Gate) Use(elapsed func() time.Duration) {
	g.use(func() uint64 { return uint64(elapsed()) }, 1)
}

// UseNone makes a gate that never opens.
func (g *Gate) UseNone() { g.use(func() uint64 { return 0 }, 0) }

func (g *Gate) use(counter func() uint64, rate float64) {
	// The margin covers a wall clock that is being slewed forward.
	g.counter, g.rate = counter, rate*63/64
	g.longest = uint64(rate * float64(longestOpening))
}

// Mark reads the gate's counter.
func (g *Gate) Mark() uint64 { return g.counter() }

// IsOpen reports whether the time given to Open is still running. The unsigned
// comparison also closes the gate if the counter restarts, as after a suspend.
func (g *Gate) IsOpen() bool {
	return g.deadline.Load()-g.counter()-1 < g.longest
}

// Open opens the gate until d after mark. Take the mark before reading the
// clock that d comes from, so that a pause between the two closes it sooner.
func (g *Gate) Open(mark uint64, d time.Duration) {
	g.deadline.Store(mark + uint64(g.rate*float64(max(0, min(d, longestOpening)))))
}
