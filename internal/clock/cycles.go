package clock

import (
	"slices"
	"sync"
	"time"

	"github.com/snowflake/snowflake/internal/cpu"
)

// cycleRate returns the cycles in a nanosecond, or 0 if the counter changes
// pace with the CPU. It measures once, on first use, for 0.15 ms.
var cycleRate = sync.OnceValue(func() float64 {
	if !cpu.HasCycles() {
		return 0
	}
	rates := []float64{measureRate(), measureRate(), measureRate()}
	slices.Sort(rates)
	return rates[1]
})

// measureRate counts cycles strictly inside the interval that it times, so a
// pause lowers the result, and a low rate closes the gate early.
func measureRate() float64 {
	start := time.Now()
	first := cpu.Cycles()
	for range 1 << 20 {
		last := cpu.Cycles()
		if elapsed := time.Since(start); elapsed >= 50*time.Microsecond {
			return float64(int64(last-first)) / float64(elapsed)
		}
	}
	return 0
}
