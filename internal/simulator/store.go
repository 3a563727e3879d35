package simulator

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/snowflake/snowflake/store"
)

var errNetwork = errors.New("the network failed")

// simStore keeps every write, so that it can answer from the past, or go back to it.
type simStore struct {
	history []write
	writes  int
}

// write is an entry, with the fields that the checks read from it.
type write struct {
	store.Entry `json:"-"`
	by          *process
	node        int // -1 for the namespace
	From, Until int64
	Released    bool
	Block       int
}

// newest returns the last write to a key among some history.
func newest(history []write, key string) write {
	for _, w := range slices.Backward(history) {
		if w.Key == key {
			return w
		}
	}
	return write{Entry: store.Entry{Key: key}, Until: -1}
}

// apply is the compare-and-swap.
func (p *process) apply(e store.Entry) (write, error) {
	s := &p.store
	if newest(s.history, e.Key).Version != e.Version {
		return write{}, store.ErrConflict
	}
	s.writes++
	w := write{Entry: store.Entry{Key: e.Key, Value: e.Value, Version: strconv.Itoa(s.writes)}, by: p, node: -1}
	if err := json.Unmarshal(e.Value, &w); err != nil {
		panic(err)
	}
	if number, ok := strings.CutPrefix(e.Key, "node-"); ok {
		w.node, _ = strconv.Atoi(number)
		p.logf("store", "write %d, by %s: node %d has ticks (%d, %d], released %v", len(s.history)+1, p.name, w.node, p.shown(w.From), p.shown(w.Until), w.Released)
	}
	s.history = append(s.history, w)
	return w, nil
}

// link is a process's unreliable way to the store.
type link struct{ *process }

// travel is one leg of a call.
func (l link) travel(ctx context.Context) error {
	delay, cut := l.between(200*time.Microsecond, 30*time.Millisecond), l.now < l.cutUntil
	if cut && l.oneIn(2) {
		delay = never
	}
	l.sleep(min(delay, l.timeLeft(ctx)))
	if l.strikes(pause, 150) {
		l.pause()
	}
	if cut {
		return errNetwork
	}
	return ctx.Err()
}

// read returns the history that a read sees.
func (l link) read(ctx context.Context) ([]write, error) {
	if err := l.travel(ctx); err != nil {
		return nil, err
	}
	history := l.store.history
	if l.strikes(staleRead, 5) {
		history = history[:max(0, len(history)-l.random.IntN(30))]
		l.note(l.name, string(staleRead), "of write %d", len(history))
	}
	return history, nil
}

func (l link) Get(ctx context.Context, key string) (store.Entry, error) {
	history, err := l.read(ctx)
	if err != nil {
		return store.Entry{}, err
	}
	found := newest(history, key)
	l.block = max(l.block, found.Block)
	return found.Entry, l.travel(ctx)
}

func (l link) List(ctx context.Context) ([]store.Entry, error) {
	history, err := l.read(ctx)
	if err != nil {
		return nil, err
	}
	var entries []store.Entry
	for _, w := range slices.Backward(history) {
		if !slices.ContainsFunc(entries, func(e store.Entry) bool { return e.Key == w.Key }) {
			entries = append(entries, w.Entry)
		}
	}
	return entries, l.travel(ctx)
}

func (l link) Put(ctx context.Context, e store.Entry) (string, error) {
	if err := l.travel(ctx); err != nil {
		return "", err
	}
	if l.strikes(lateWrite, 12) {
		l.applyLater(lateWrite, e)
		return "", errNetwork
	}
	l.rollBackBefore(e)
	written, err := l.apply(e)
	switch {
	case l.strikes(lostReply, 8):
		l.note(l.name, string(lostReply), "")
		err = errNetwork
	case l.strikes(doubleWrite, 16):
		l.applyLater(doubleWrite, e)
	case l.strikes(doubleWrite, 16):
		l.note(l.name, string(doubleWrite), "at once")
		written, err = l.apply(e)
	}
	if lost := l.travel(ctx); lost != nil {
		return "", lost
	}
	if err == nil {
		l.acknowledge(written)
	}
	return written.Version, err
}

// applyLater delivers a write even if its sender has died by then.
func (l link) applyLater(f fault, e store.Entry) {
	delay := min(l.between(time.Millisecond, 10*time.Second), l.storm-l.now)
	l.note(l.name, string(f), "in %v", delay)
	l.spawn(nil, func() {
		l.sleep(delay)
		_, _ = l.apply(e) // nobody waits for the answer
	})
}
