package main

import (
	"slices"
	"sync"
	"testing"

	"github.com/snowflake/snowflake"
)

// BenchmarkContests runs each contender alone, for profiling.
func BenchmarkContests(b *testing.B) {
	for _, c := range contests() {
		for _, contender := range c.contenders {
			b.Run(c.name+"/"+contender.name, func(b *testing.B) {
				w, stop := contender.start()
				defer stop()
				b.ReportAllocs()
				b.ResetTimer()
				w(b.N)
				b.StopTimer()
			})
		}
	}
}

func TestThreadsPoolAtFullTiltRepeatsNothing(t *testing.T) {
	const goroutines, each = 24, 100_000
	p := must(openPool("threads", 24, 16)())
	ids := make([]snowflake.ID, goroutines*each)
	var running sync.WaitGroup
	for own := range slices.Chunk(ids, each) {
		running.Go(func() {
			for i := range own {
				own[i] = must(p.Next())
			}
		})
	}
	running.Wait()
	check(p.Close())
	if slices.Sort(ids); len(slices.Compact(ids)) != goroutines*each {
		t.Error("an ID repeats")
	}
}
