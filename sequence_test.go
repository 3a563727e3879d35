package snowflake_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/snowflake/snowflake"
	"github.com/snowflake/snowflake/store/memstore"
)

var modes = []snowflake.SequenceMode{snowflake.SequenceRestart, snowflake.SequenceCarry, snowflake.SequenceSpread}

func TestSequenceStarts(t *testing.T) {
	for mode, want := range map[snowflake.SequenceMode][]int{
		snowflake.SequenceRestart: {0, 1, 2, 0, 1, 2, 0, 1, 2},
		snowflake.SequenceCarry:   {0, 1, 2, 3, 0, 1, 2, 3, 0},
	} {
		simulated(t, func(t *testing.T, f *fleet) {
			h := f.start(snowflake.WithSequenceMode(mode))
			var got []int
			for range 3 {
				got = append(got, h.next().Sequence, h.next().Sequence, h.next().Sequence)
				time.Sleep(5 * ms)
			}
			if !slices.Equal(got, want) {
				t.Errorf("mode %d gave %v, want %v", mode, got, want)
			}
		})
	}
}

func TestEveryModeKeepsTheFullRate(t *testing.T) {
	for _, mode := range modes {
		simulated(t, func(t *testing.T, f *fleet) {
			h := f.start(snowflake.WithSequenceMode(mode))
			wantDuration(t, 99*ms, 100*ms, func() { h.issue(400) })
			if stats := h.Stats(); stats.Issued != 400 || stats.SequenceWaits < 99 || stats.SequenceWaits > 100 || stats.Lead != 0 {
				t.Errorf("mode %d: %+v", mode, stats)
			}
		})
	}
}

func TestSpreadShardsEvenly(t *testing.T) {
	for _, perRequest := range []int{1, 2} {
		simulated(t, func(t *testing.T, f *fleet) {
			layout := must(snowflake.ParseLayout("time=45,node=2,sequence=8,epoch=0"))
			h := f.start(snowflake.WithLayout(layout), snowflake.WithSequenceMode(snowflake.SequenceSpread))
			var sharded []snowflake.ID
			for range 32_000 {
				h.next()
				sharded = append(sharded, h.last)
				h.issue(perRequest - 1)
				time.Sleep(100 * ms)
			}
			for _, shards := range []int{2, 3, 10, 16, 63, 64} {
				counts := make([]int, shards)
				for _, id := range sharded {
					counts[id%snowflake.ID(shards)]++
				}
				// At least 6.7 standard deviations.
				if mean := len(sharded) / shards; slices.Min(counts) < mean*7/10 || slices.Max(counts) > mean*13/10 {
					t.Errorf("%d shards got %v", shards, counts)
				}
			}
		})
	}
}

func TestFill(t *testing.T) {
	for _, spec := range []string{"time=45,node=3,sequence=4,epoch=0", "time=45,sequence=4,node=3,epoch=0"} {
		for reserve := range 3 {
			simulated(t, func(t *testing.T, f *fleet) {
				options := []snowflake.Option{snowflake.WithLayout(must(snowflake.ParseLayout(spec))), snowflake.WithReserve(reserve)}
				h := f.start(options...)
				var got []snowflake.ID
				for size := range 70 {
					batch := make([]snowflake.ID, size)
					if err := h.Fill(t.Context(), batch); err != nil {
						t.Fatal(err)
					}
					got = append(append(got, batch...), must(h.Next()))
				}
				// At full tilt, the IDs are all those of the block's nodes, in order.
				for want := got[0]; len(got) > 0; want++ {
					if must(h.Layout().Decode(want)).Node > reserve {
						continue
					}
					if got[0] != want {
						t.Fatalf("%s with reserve %d: got %d, want %d", spec, reserve, got[0], want)
					}
					got = got[1:]
				}
				if stats := h.Stats(); stats.Issued != 70*69/2+70 || stats.ReservesUsed != reserve {
					t.Errorf("%+v", stats)
				}
			})
		}
	}
}

func TestFillEndsWithItsContext(t *testing.T) {
	simulated(t, func(t *testing.T, f *fleet) {
		h := f.start()
		ctx, cancel := context.WithTimeout(t.Context(), 10*ms)
		defer cancel()
		wantDuration(t, 10*ms, 10*ms, func() { wantError(t, h.Fill(ctx, make([]snowflake.ID, 1000)), context.DeadlineExceeded) })
		h.next()
	})
}

func TestALongFillDoesNotStarveNext(t *testing.T) {
	simulated(t, func(t *testing.T, f *fleet) {
		h := f.start()
		var filling sync.WaitGroup
		filling.Go(func() { wantError(t, h.Fill(t.Context(), make([]snowflake.ID, 1e6)), snowflake.ErrClosed) })
		for range 50 {
			time.Sleep(3500 * time.Microsecond)
			wantDuration(t, 0, 2*ms, func() { h.next() })
		}
		_ = h.Close()
		filling.Wait()
	})
}

func TestIssuingAllocatesNothing(t *testing.T) {
	// A tick of 1 µs puts many of these calls on the slow path.
	layout := must(snowflake.ParseLayout("time=53,node=1,sequence=10,tick=1us,epoch=0"))
	for _, opts := range [][]snowflake.Option{{snowflake.WithLayout(layout)}, {snowflake.WithClock(time.Now)}} {
		g := must(snowflake.New(t.Context(), append(opts, snowflake.WithStore(memstore.New()))...))
		batch := make([]snowflake.ID, 5000)
		n := testing.AllocsPerRun(50, func() {
			must(g.Next())
			_ = g.Fill(t.Context(), batch)
		})
		if n != 0 || g.Close() != nil {
			t.Errorf("%v allocations", n)
		}
	}
}
