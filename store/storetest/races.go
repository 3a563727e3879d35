package storetest

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/snowflake/snowflake/store"
)

// racingCreators starts on an untouched store, so the racers also compete to
// make its table or parent path.
func (s subject) racingCreators() {
	for round := range 5 {
		key := fmt.Sprint("key-", round)
		var winner atomic.Pointer[store.Entry]
		s.together(8, func(racer int) (err error) {
			e := store.Entry{Key: key, Value: fmt.Append(nil, racer)}
			e.Version, err = s.store.Put(s.ctx, e)
			switch {
			case errors.Is(err, store.ErrConflict):
				return nil
			case err == nil && winner.Swap(&e) != nil:
				return fmt.Errorf("two writers both created %q", key)
			}
			return err
		})
		if winner.Load() == nil {
			s.Fatalf("no writer created %q", key)
		}
		s.wantEntry(*winner.Load())
	}
}

// racingWriters increments one counter from many goroutines. Two winners at
// one version would lose an increment.
func (s subject) racingWriters() {
	const writers, each = 6, 8
	s.put(store.Entry{Key: "counter"}, "0")
	var acknowledged atomic.Int64
	s.together(writers, func(int) error {
		for wins := 0; wins < each; {
			least := acknowledged.Load()
			e, err := s.store.Get(s.ctx, "counter")
			if err != nil {
				return err
			}
			n, err := strconv.ParseInt(string(e.Value), 10, 64)
			if err != nil || n < least {
				return fmt.Errorf("read %q after %d acknowledged increments", e.Value, least)
			}
			e.Value = fmt.Append(nil, n+1)
			if _, err := s.store.Put(s.ctx, e); err == nil {
				acknowledged.Add(1)
				wins++
			} else if !errors.Is(err, store.ErrConflict) {
				return err
			}
		}
		return nil
	})
	if got, want := string(s.get("counter").Value), strconv.Itoa(writers*each); got != want {
		s.Fatalf("the counter is %s after %s acknowledged increments", got, want)
	}
}

func (s subject) endedContext() {
	e := s.put(store.Entry{Key: "key"}, "kept")
	cancelled, cancel := context.WithCancel(s.ctx)
	cancel()
	expired, cancel := context.WithTimeout(s.ctx, -time.Second)
	defer cancel()
	for _, ctx := range []context.Context{cancelled, expired} {
		_, getErr := s.store.Get(ctx, e.Key)
		_, listErr := s.store.List(ctx)
		_, putErr := s.store.Put(ctx, store.Entry{Key: e.Key, Value: []byte("late"), Version: e.Version})
		for call, err := range map[string]error{"Get": getErr, "List": listErr, "Put": putErr} {
			if !errors.Is(err, ctx.Err()) {
				s.Errorf("%s: got error %v, want %v", call, err, ctx.Err())
			}
		}
	}
	s.wantEntry(e)
}

// cancelledMidWrite cancels writes at many moments. Each may be applied or not,
// now or later, but never over a write that was acknowledged in the meantime.
func (s subject) cancelledMidWrite() {
	began := time.Now()
	e := s.put(s.put(store.Entry{Key: "key"}, "first"), "second")
	const rounds = 20
	step := time.Since(began) / 2 / rounds
	for round := range rounds {
		ctx, cancel := context.WithCancel(s.ctx)
		time.AfterFunc(time.Duration(round)*step, cancel)
		value := fmt.Append(nil, "cancelled ", round)
		version, err := s.store.Put(ctx, store.Entry{Key: e.Key, Value: value, Version: e.Version})
		if err == nil {
			s.wantEntry(store.Entry{Key: e.Key, Value: value, Version: version})
		}

		// The cancelled write can land between this read and write, but only once.
		for attempt := 1; ; attempt++ {
			e = s.get(e.Key)
			e.Value = fmt.Append(nil, "settled ", round)
			if e.Version, err = s.store.Put(s.ctx, e); err == nil {
				break
			}
			if !errors.Is(err, store.ErrConflict) || attempt == 2 {
				s.Fatalf("Put after a cancelled one: %v", err)
			}
		}
		s.wantEntry(e)
	}
}

// together releases n goroutines at once, and fails the check if any fails.
func (s subject) together(n int, work func(i int) error) {
	s.Helper()
	var wg sync.WaitGroup
	start, errs := make(chan struct{}), make([]error, n)
	for i := range n {
		wg.Go(func() {
			<-start
			errs[i] = work(i)
		})
	}
	close(start)
	wg.Wait()
	if err := errors.Join(errs...); err != nil {
		s.Fatal(err)
	}
}
