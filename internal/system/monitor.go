package system

import (
	"context"
	"sync"
	"time"

	"github.com/snowflake/snowflake/internal/clock"
)

// longestNap is how long a wait may be deaf to Broadcast and its context.
const longestNap = 2 * time.Millisecond

type monitor struct {
	sync.Mutex
	changed chan struct{} // closed by Broadcast; nil until someone waits
	canNap  bool
	napping bool
	napOver sync.Cond
}

func newMonitor(canNap bool) *monitor {
	m := &monitor{canNap: canNap}
	m.napOver.L = &m.Mutex
	return m
}

func (m *monitor) Broadcast() {
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
}

func (m *monitor) Wait(ctx context.Context, d time.Duration) {
	if m.changed == nil {
		m.changed = make(chan struct{})
	}
	changed, timer := m.changed, time.NewTimer(d)
	defer timer.Stop()
	m.Unlock()
	defer m.Lock()
	select {
	case <-changed:
	case <-timer.C:
	case <-ctx.Done():
	}
}

func (m *monitor) WaitExactly(ctx context.Context, d time.Duration) {
	switch {
	case !m.canNap:
		m.Wait(ctx, d)
	case d > longestNap:
		// A timer can be a millisecond late, so the caller's next wait naps the rest.
		m.Wait(ctx, d-longestNap*3/4)
	case m.napping:
		// A nap holds a thread, so one goroutine takes it for all.
		m.napOver.Wait()
	default:
		m.napping = true
		m.Unlock()
		clock.Nap(d)
		m.Lock()
		m.napping = false
		m.napOver.Broadcast()
	}
}
