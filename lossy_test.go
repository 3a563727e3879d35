package snowflake_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/snowflake/snowflake"
	"github.com/snowflake/snowflake/store"
	"github.com/snowflake/snowflake/store/memstore"
)

// forgetful is a store that can be flushed, and admits it.
type forgetful struct {
	mu    sync.Mutex
	inner *memstore.Store
	// beforeClaim runs once, just before the first write to a node's record.
	beforeClaim func()
}

func (s *forgetful) current(flush bool) *memstore.Store {
	s.mu.Lock()
	defer s.mu.Unlock()
	if flush || s.inner == nil {
		s.inner = memstore.New()
	}
	return s.inner
}

func (s *forgetful) Get(ctx context.Context, key string) (store.Entry, error) {
	return s.current(false).Get(ctx, key)
}

func (s *forgetful) List(ctx context.Context) ([]store.Entry, error) {
	return s.current(false).List(ctx)
}

func (s *forgetful) Put(ctx context.Context, e store.Entry) (string, error) {
	if hook := s.beforeClaim; hook != nil && e.Key != "namespace" {
		s.beforeClaim = nil
		hook()
	}
	return s.current(false).Put(ctx, e)
}

func (*forgetful) CheckDurability(context.Context) error {
	return fmt.Errorf("%w; turn on fsync", store.ErrLossy)
}

func TestLossyStore(t *testing.T) {
	simulated(t, func(t *testing.T, f *fleet) {
		flushable := new(forgetful)
		wantError(t, f.host().start(snowflake.WithStore(flushable)), store.ErrLossy, "turn on fsync", "WithLossyStore", "lossy=true")

		lossy := []snowflake.Option{snowflake.WithStore(flushable), snowflake.WithLossyStore(), snowflake.WithWindow(time.Hour)}
		var h *host
		wantDuration(t, 11*time.Second, 11*time.Second+ms, func() { h = f.start(lossy...) })
		time.Sleep(time.Minute)
		if left := h.Stats().WindowLeft; left > 10*time.Second || left < 7*time.Second {
			t.Errorf("%v of the window is left", left)
		}

		flushable.current(true)
		rival := f.host().step(time.Second)
		var starting sync.WaitGroup
		starting.Go(func() { _ = rival.start(lossy...) })
		h.issue(28_000) // the old window stays good
		starting.Wait()
		time.Sleep(3 * time.Second)
		if h.issue(100).Node == rival.issue(100).Node || h.Stats().RecordsLost != 1 {
			t.Errorf("%+v beside %+v", h.Stats(), rival.Stats())
		}
	})
}

func TestAFlushDuringAClaimCannotMixBlockSizes(t *testing.T) {
	// race flushes the store just before our claim, and lets a rival set it up anew.
	race := func(f *fleet, rivals, ours snowflake.Option) (*host, error) {
		flushable, h := new(forgetful), f.host()
		var rival sync.WaitGroup
		defer rival.Wait()
		flushable.beforeClaim = func() {
			flushable.current(true)
			rival.Go(func() { _ = f.host().start(snowflake.WithStore(flushable), snowflake.WithLossyStore(), rivals) })
			time.Sleep(ms)
		}
		return h, h.start(snowflake.WithStore(flushable), snowflake.WithLossyStore(), ours)
	}
	simulated(t, func(t *testing.T, f *fleet) {
		// We claim nodes 0 and 1 as one block, and the rival takes node 1 alone.
		_, err := race(f, snowflake.WithNode(1), snowflake.WithReserve(1))
		wantError(t, err, snowflake.ErrLayoutMismatch)
	})
	simulated(t, func(t *testing.T, f *fleet) {
		// We claim node 1 alone, and the rival makes it half of a block.
		h := must(race(f, snowflake.WithReserve(1), snowflake.WithNodeRange(1, 3)))
		if stats := h.Stats(); stats.Nodes[0] != 2 || stats.Reserve != 1 {
			t.Errorf("%+v", stats)
		}
	})
}
