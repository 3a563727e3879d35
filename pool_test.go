package snowflake_test

import (
	"slices"
	"testing"
	"time"

	"github.com/snowflake/snowflake"
)

func (h *host) pool(size int, opts ...snowflake.Option) (*snowflake.Pool, error) {
	pool, err := snowflake.NewPool(h.fleet.t.Context(), size, h.options(opts...)...)
	if err == nil {
		h.fleet.t.Cleanup(func() { _ = pool.Close() })
	}
	return pool, err
}

func TestOneGoroutineUsesTheWholePool(t *testing.T) {
	simulated(t, func(t *testing.T, f *fleet) {
		h := f.host()
		pool := must(h.pool(2, snowflake.WithReserve(1)))
		ids := make([]snowflake.ID, 1600)
		wantDuration(t, 99*ms, 99*ms, func() {
			for i := range 800 {
				ids[i] = must(pool.Next())
			}
			if err := pool.Fill(t.Context(), ids[800:]); err != nil {
				t.Fatal(err)
			}
		})
		if !slices.IsSortedFunc(ids, func(a, b snowflake.ID) int { return int(a>>4 - b>>4) }) {
			t.Error("the IDs are not ordered to the tick")
		}
		if slices.Sort(ids); len(slices.Compact(ids)) != 1600 {
			t.Error("an ID repeats")
		}
		if stats := pool.Stats(); stats.Issued != 1600 || stats.SequenceWaits != 99 || stats.Reserve != 1 || stats.ReservesUsed != 1 {
			t.Errorf("%+v", stats)
		}
		if got := h.log.count("used up"); got != 1 {
			t.Errorf("logged the waits %d times", got)
		}
		_ = pool.Close()
		_, err := pool.Next()
		wantError(t, err, snowflake.ErrClosed)
	})
}

func TestAPoolThatFailsGivesBackWhatItTook(t *testing.T) {
	simulated(t, func(t *testing.T, f *fleet) {
		f.start(snowflake.WithNode(2))
		_, err := f.host().pool(3, snowflake.WithNode(0))
		wantError(t, err, snowflake.ErrNodeInUse, "node 2")
		wantDuration(t, 0, 0, func() { must(f.host().pool(3)) })

		for _, size := range []int{0, -1, 5} {
			_, err = f.host().pool(size)
			wantError(t, err, snowflake.ErrInvalidOption, "1 to 4")
		}
	})
}

func TestAPoolOutlivesOneOfItsNodes(t *testing.T) {
	simulated(t, func(t *testing.T, f *fleet) {
		h := f.host()
		pool := must(h.pool(2, snowflake.WithNode(0)))
		f.host().step(time.Hour).mustStart(snowflake.WithNode(0))
		time.Sleep(time.Minute)
		for range 100 {
			if node := must(small.Decode(must(pool.Next()))).Node; node != 1 {
				t.Fatalf("got an ID of node %d", node)
			}
		}
		h.link.Store(linkSilent)
		time.Sleep(time.Minute)
		wantError(t, pool.Fill(t.Context(), nil), snowflake.ErrLeaseExpired)
		wantDuration(t, 0, 2*time.Second, func() { wantError(t, pool.Close(), nil, "node 1 stays blocked") })
	})
}

func TestTheFirstGeneratorSetsTheBlockSize(t *testing.T) {
	simulated(t, func(t *testing.T, f *fleet) {
		first := f.start(snowflake.WithReserve(1))
		if first.issue(4); first.Stats().ReservesUsed != 0 || first.next().Node != 1 || first.Stats().ReservesUsed != 1 {
			t.Errorf("%+v", first.Stats())
		}
		wantError(t, f.host().start(snowflake.WithReserve(2)), snowflake.ErrLayoutMismatch, "reserve of 1", "pool")
		wantError(t, f.host().start(snowflake.WithNode(1)), snowflake.ErrInvalidOption, "blocks of 2")
		wantError(t, f.host().start(snowflake.WithNodeRange(1, 2)), snowflake.ErrInvalidOption, "no whole block")
		if stats := f.start().Stats(); stats.Reserve != 1 || stats.Nodes[0] != 2 {
			t.Errorf("%+v", stats)
		}
	})
}

// The next node may belong to a host that has a store of its own.
func TestAPinnedGeneratorNeverWidensOrMoves(t *testing.T) {
	simulated(t, func(t *testing.T, f *fleet) {
		_ = f.start(snowflake.WithReserve(1)).Close()
		h := f.start(snowflake.WithNode(0))
		for range 100 {
			if node := h.next().Node; node != 0 {
				t.Fatalf("stamped node %d", node)
			}
		}
		_ = h.Close()
		wantError(t, f.host().start(env("NODE=ordinal HOSTNAME=web-1")), snowflake.ErrLayoutMismatch, "set the reserve to 1")
		_, err := f.host().pool(2, snowflake.WithNode(0))
		wantError(t, err, snowflake.ErrLayoutMismatch, "set the reserve to 1")
	})
}

func TestAPoolThatDoesNotFitWritesNothing(t *testing.T) {
	simulated(t, func(t *testing.T, f *fleet) {
		_, err := f.host().pool(2, snowflake.WithNode(2), snowflake.WithReserve(1))
		wantError(t, err, snowflake.ErrInvalidOption, "nodes 2 to 5")
		if got := f.value("namespace"); got != nil {
			t.Errorf("wrote %s", got)
		}
	})
}

func TestAPoolTurnsToTheMemberThatWasRenewed(t *testing.T) {
	for _, key := range []string{"node-0", "node-1"} {
		simulated(t, func(t *testing.T, f *fleet) {
			h := f.host()
			pool := must(h.pool(2))
			h.hungKey.Store(key)
			h.step(time.Hour)
			if _, err := pool.Next(); err != nil {
				t.Error(err)
			}
		})
	}
}
