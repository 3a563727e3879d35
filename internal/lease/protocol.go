// Package lease reserves time before it is used. Each node has one record in a
// store, with a tick, Until. A holder stamps only ticks in a window that it won
// by compare-and-swap on that record, and the next holder starts above Until.
// Clocks decide only whether a node looks free, and may be wrong about that.
//
// The guarantee rests on these rules:
//
//  1. A claim starts above the record's Until and the holder's own highest
//     tick. Writing over anyone else's record is a claim (claim).
//  2. A renewal never lowers Until (renew).
//  3. Closing first stops the use of new ticks (Lease.Stop), and then lowers
//     Until to the highest tick used (release).
//  4. A release is tried once, against the holder's own version (holder.release).
//  5. A write that failed or conflicted may be applied, now or later, and
//     grants nothing (holder.write).
//  6. Records are never deleted: a store has no way to.
//  7. A record that cannot be read is an error, never empty (decode).
//  8. One namespace record pins the ID space and the block size (holder.join).
package lease

import (
	"time"

	"github.com/snowflake/snowflake/internal/clock"
)

// Window is the ticks (From, Until] of the block of nodes that starts at Node.
type Window struct {
	Node        int
	From, Until int64
}

// Covers reports whether tick may be stamped.
func (w Window) Covers(tick int64) bool { return w.From < tick && tick <= w.Until }

// claim takes over a record. No earlier holder stamped a tick above its Until,
// so a window that starts there is ours alone, even if that holder still runs.
func claim(found Record, t terms, now time.Time, highest int64) Record {
	from := max(found.Until, highest, t.line.At(now)-1)
	until := max(found.Until, t.reach(now, from))
	if t.lossy {
		from = max(from, t.line.At(now.Add(LossyDelay)))
	}
	return Record{From: from, Until: until}
}

// renew extends a record that we wrote last. It keeps Until even if the clock
// stepped back: should this write seem to fail, we go on with the old window.
func renew(own Record, t terms, now time.Time, highest int64) Record {
	return Record{From: own.From, Until: max(own.Until, t.reach(now, highest))}
}

// release gives back the ticks that were not used. Those up to From stay
// reserved, because earlier holders may have used them.
func release(own Record, highest int64) Record {
	return Record{From: own.From, Until: min(own.Until, max(own.From, highest)), Released: true}
}

// reservePast claims all the ticks so far of a node that never had a record.
func reservePast(t terms, now time.Time) Record {
	return Record{From: noTick, Until: t.reach(now, noTick)}
}

// A lossy store may forget a claim, so time has to keep holders apart. No
// window reaches over lossyReach past its holder's clock, and a new holder sits
// out LossyDelay. The difference is how far clocks may disagree.
const (
	lossyReach = 10 * time.Second
	// LossyDelay is how long a claim on a lossy store takes.
	LossyDelay = 11 * time.Second
)

// lossyFrom returns the tick above which a write to a lossy store may be used.
// now is read after the store acknowledged it, because a pause before the write
// would let a rival come, be forgotten and still be issuing. For the same
// reason a window that ran out before it was renewed counts as a new claim.
func lossyFrom(previous Window, renewed bool, t terms, now time.Time) int64 {
	if renewed && t.line.At(now) < previous.Until {
		return previous.From
	}
	return t.line.At(now.Add(LossyDelay))
}

// earliestRival returns the lowest From that a claim over own can have. A lower
// one shows that the store forgot own.
func earliestRival(own Record, t terms) int64 {
	if t.lossy {
		return t.line.At(t.line.Start(own.Until).Add(LossyDelay))
	}
	return own.Until
}

// terms are what a holder asks for in one write.
type terms struct {
	line     clock.Timeline
	lastTick int64
	length   time.Duration
	lossy    bool
}

// reach returns the Until that lies a window past both the clock and a tick.
func (t terms) reach(now time.Time, tick int64) int64 {
	until := max(t.line.At(now.Add(t.length)), t.line.At(t.line.Start(tick).Add(t.length)))
	if t.lossy {
		until = min(until, t.line.At(now.Add(lossyReach)))
	}
	return min(until, t.lastTick)
}
