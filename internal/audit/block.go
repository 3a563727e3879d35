package audit

import (
	"encoding/binary"
	"math/bits"

	"github.com/snowflake/snowflake"
)

// blockSize lets a position fit 16 bits, and a block be sorted within the CPU's cache.
const blockSize = 1 << 16

// entries are keys, each with the position in its block at which it was added.
type entries struct {
	keys      [blockSize]uint64
	positions [blockSize]uint16
}

type block struct {
	*entries
	size int
	// lines holds each ID's line as a varint, relative to the line before.
	lines    []byte
	lastLine int

	lastID    snowflake.ID
	unordered bool
	// varying has the bits in which the keys differ.
	varying uint64
}

func newBlock() *block {
	return &block{entries: new(entries), lines: make([]byte, 0, blockSize+64)}
}

func (b *block) add(id snowflake.ID, key uint64, line int) {
	position := uint16(b.size)
	b.keys[position], b.positions[position] = key, position
	b.size++
	b.lines, b.lastLine = binary.AppendVarint(b.lines, int64(line-b.lastLine)), line
	b.unordered, b.lastID = b.unordered || id < b.lastID, id
	b.varying |= key ^ b.keys[0]
}

// line returns the line of the ID at a position.
func (b *block) line(position int) (line int) {
	rest := b.lines
	for range position + 1 {
		step, size := binary.Varint(rest)
		line, rest = line+int(step), rest[size:]
	}
	return line
}

// sort is a radix sort, so equal keys stay in the order in which they came.
func (b *block) sort(scratch *entries, nodeMask uint64) {
	const digitBits, digitMask = 11, 1<<11 - 1
	left := b.varying
	if !b.unordered {
		left &= nodeMask // each node's IDs are in order already
	}
	from, to := b.entries, scratch
	for ; left != 0; from, to = to, from {
		shift := bits.TrailingZeros64(left) & 63
		left &^= digitMask << shift

		var starts [1 << digitBits]uint32
		keys := from.keys[:b.size]
		for _, key := range keys {
			starts[key>>shift&digitMask]++
		}
		var total uint32
		for digit, count := range starts {
			starts[digit], total = total, total+count
		}
		for i, key := range keys {
			start := &starts[key>>shift&digitMask]
			to.keys[uint16(*start)], to.positions[uint16(*start)] = key, from.positions[i]
			*start++
		}
	}
	if from != b.entries {
		*b.entries = *from
	}
}
