package simulator

import (
	"slices"
	"time"

	"github.com/snowflake/snowflake/store"
)

type fault string

const (
	clockStep   fault = "clock step"
	drift       fault = "drift"
	suspend     fault = "suspend"
	pause       fault = "pause"
	crash       fault = "crash"
	closeRace   fault = "close"
	partition   fault = "partition"
	lostReply   fault = "lost reply"
	lateWrite   fault = "late write"
	doubleWrite fault = "double write"
	staleRead   fault = "stale read"
	rollback    fault = "rollback"
)

var allFaults = []fault{clockStep, drift, suspend, pause, crash, closeRace, partition, lostReply, lateWrite, doubleWrite, staleRead, rollback}

// lossySkew keeps any two clocks within the second that lossy mode allows.
const lossySkew = 500 * time.Millisecond

// strikes reports whether a fault of this run happens now, at odds of one in n.
func (w *world) strikes(f fault, n int) bool {
	return w.oneIn(n) && w.now < w.storm && slices.Contains(w.faults, f)
}

// injectFaults strikes from outside the processes, then heals all and watches
// the fleet recover. The other faults strike in process.go and store.go.
func (w *world) injectFaults() {
	for ; w.now < w.storm; w.sleep(min(w.between(20*time.Millisecond, time.Second), w.storm-w.now)) {
		h := pick(&w.scheduler, w.hosts...)
		length := min(w.between(100*time.Millisecond, 30*time.Second), w.storm-w.now)
		switch p := h.running; {
		case w.strikes(clockStep, 5):
			h.stepClock()
		case w.strikes(drift, 20):
			h.setClock(h.skew(), time.Duration(w.random.Int64N(401)-200)*time.Millisecond)
			w.note(h.name, string(drift), "of %v a second", h.drift)
		case w.strikes(partition, 15):
			h.cutUntil = w.now + length
			w.note(h.name, string(partition), "for %v", length)
		case w.strikes(rollback, w.rollbackOdds):
			w.rollBack(pick(&w.scheduler, 0, w.random.IntN(len(w.store.history)+1)))
		case p == nil || p.dead:
		case w.strikes(crash, 12):
			w.note(p.name, string(crash), "")
			w.kill(p)
		case w.strikes(suspend, 20) && p.pausedUntil <= w.now:
			w.note(p.name, string(suspend), "for %v", length)
			p.pausedUntil, p.stalledUntil, h.steady = w.now+length, max(p.stalledUntil, w.now+length), false
			h.suspended += length
		}
	}
	w.heal()
	w.watchRecovery()
}

func (w *world) rollBack(writes int) {
	w.store.history = w.store.history[:writes]
	w.note("store", string(rollback), "to write %d", writes)
}

// rollBackBefore strikes where a lossy store does most harm: just before a
// write, so that all its writer has read is out of date. It forgets either
// everything, or whatever came after the version that the writer expects.
func (w *world) rollBackBefore(e store.Entry) {
	history := w.store.history
	expected := slices.IndexFunc(history, func(past write) bool { return past.Version == e.Version })
	overtaken := newest(history, e.Key).Version != e.Version
	if overtaken && w.strikes(rollback, 2) || e.Version == "" && w.strikes(rollback, w.rollbackOdds/4) {
		w.rollBack(expected + 1)
	}
}

func (h *host) stepClock() {
	skew := h.skew() + h.between(time.Millisecond, h.largestStep)*pick[time.Duration](&h.scheduler, -1, 1)
	if h.oneIn(3) {
		skew = 0
	}
	// Stay after the epoch.
	skew = max(skew, -4*365*24*time.Hour)
	if h.lossy {
		skew = max(-lossySkew, min(skew, lossySkew))
	}
	h.note(h.name, string(clockStep), "of %v, to %v from true", skew-h.skew(), skew)
	h.setClock(skew, h.drift)
}

// heal sets all clocks to the latest time seen, since a node that a fast clock
// has used is rightly blocked until then.
func (w *world) heal() {
	w.calm = true
	skew := max(0, w.latest.Sub(dawn.Add(w.now)))
	if w.lossy {
		skew = min(skew, lossySkew)
	}
	for _, h := range w.hosts {
		if h.skew() != skew || h.drift != 0 {
			h.setClock(skew, 0)
		}
		h.excused = w.now
	}
	w.logf("all", "faults stop; clocks are %v from true", skew)
}
