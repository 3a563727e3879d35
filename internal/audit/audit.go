// Package audit finds the duplicates among many IDs, and says how the IDs
// spread over nodes and time.
//
// It keeps 11 bytes for each ID, in blocks. A full block is sorted while the
// next one fills, and the report merges them, so the input is read only once.
package audit

import (
	"math/bits"
	"sort"
	"sync"

	"github.com/snowflake/snowflake"
)

// Source is a file of IDs.
type Source interface {
	// At names one of its lines.
	At(line int) string
}

// Audit collects IDs. It is not safe for concurrent use.
type Audit struct {
	layout snowflake.Layout
	keying
	blocks  []*block
	filling *block
	count   int64
	sources []source
	// scratch holds the room for sorting, and so bounds how many blocks are sorted at once.
	scratch chan *entries
	sorting sync.WaitGroup
}

type source struct {
	Source
	first int64 // the index of its first ID
}

// New returns an empty audit.
func New(layout snowflake.Layout) *Audit {
	const sorters = 2
	a := &Audit{layout: layout, keying: newKeying(layout), scratch: make(chan *entries, sorters)}
	for range sorters {
		a.scratch <- new(entries)
	}
	return a
}

// Begin says that the IDs which follow come from src.
func (a *Audit) Begin(src Source) {
	a.sources = append(a.sources, source{src, a.count})
}

// Add records an ID. It fails if the ID is too large for the layout.
func (a *Audit) Add(id snowflake.ID, line int) error {
	if bits.Len64(uint64(id)) > a.width {
		_, err := a.layout.Decode(id)
		return err
	}
	if a.filling == nil {
		a.filling = newBlock()
	}
	a.count++
	if a.filling.add(id, a.key(id), line); a.filling.size == blockSize {
		a.seal()
	}
	return nil
}

// seal starts to sort the block that was being filled.
func (a *Audit) seal() {
	b, scratch := a.filling, <-a.scratch
	a.blocks, a.filling = append(a.blocks, b), nil
	a.sorting.Go(func() {
		b.sort(scratch, a.nodeMask())
		a.scratch <- scratch
	})
}

// place names the file and line of the ID that was added as number index.
func (a *Audit) place(index int64) string {
	src := sort.Search(len(a.sources), func(i int) bool { return a.sources[i].first > index }) - 1
	return a.sources[src].At(a.blocks[index/blockSize].line(int(index % blockSize)))
}

// keying reorders an ID's bits to node, tick, sequence. Sorted by such keys,
// each node's IDs stand together, so that a node needs no memory once it is past.
type keying struct {
	width                int
	time, node, sequence snowflake.Field
}

func newKeying(layout snowflake.Layout) keying {
	fields := layout.Fields()
	k := keying{time: fields[0], width: fields[0].Shift + fields[0].Bits}
	for _, field := range fields[1:] {
		if field.Name == "sequence" {
			k.sequence = field
		} else {
			k.node = snowflake.Field{Bits: k.node.Bits + field.Bits, Shift: field.Shift}
		}
	}
	return k
}

// The shifts are masked only to spare the compiler's checks. None reaches 64.

func (k *keying) key(id snowflake.ID) uint64 {
	tick := uint64(id) >> (k.time.Shift & 63)
	return (k.node.Value(id)<<(k.time.Bits&63)|tick)<<(k.sequence.Bits&63) | k.sequence.Value(id)
}

// slot is a key without its sequence: one node in one tick.
func (k *keying) slot(key uint64) uint64 { return key >> (k.sequence.Bits & 63) }

func (k *keying) tick(key uint64) int64 { return int64(k.slot(key) & (1<<(k.time.Bits&63) - 1)) }

func (k *keying) nodeOf(key uint64) int { return int(k.slot(key) >> (k.time.Bits & 63)) }

func (k *keying) nodeMask() uint64 { return ^uint64(0) << (k.time.Bits + k.sequence.Bits) }

func (k *keying) id(key uint64) snowflake.ID {
	sequence := key & (1<<k.sequence.Bits - 1)
	return snowflake.ID(uint64(k.tick(key))<<k.time.Shift | uint64(k.nodeOf(key))<<k.node.Shift | sequence<<k.sequence.Shift)
}
