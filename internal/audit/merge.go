package audit

import (
	"cmp"
	"math/bits"
	"slices"
)

// A cursor is the next entry of a block. Its index counts entries over all
// blocks, so that of two equal keys the one added earlier has the lower index.
type cursor struct{ key, index uint64 }

// before returns 1 if c comes before other, else 0, without a branch: on
// shuffled input the CPU could not predict one.
func (c cursor) before(other cursor) uint64 {
	_, borrow := bits.Sub64(c.index, other.index, 0)
	_, borrow = bits.Sub64(c.key, other.key, borrow)
	return borrow
}

// merge gives t the keys of sorted blocks in order, and equal keys as they were added.
func merge(blocks []*block, t *tally) {
	heap := make([]cursor, len(blocks), len(blocks)+2)
	for i, b := range blocks {
		heap[i] = cursor{b.keys[0], uint64(i) * blockSize}
	}
	slices.SortStableFunc(heap, func(a, b cursor) int { return cmp.Compare(a.key, b.key) })
	// Padding with cursors that are never the least gives every parent two children.
	end := cursor{^uint64(0), ^uint64(0)}
	heap = append(heap, end, end)

	for size := len(blocks); size > 0; {
		top := heap[0]
		b, at := blocks[top.index/blockSize], int(top.index%blockSize)
		first, second := int64(top.index)-int64(at), heap[1+heap[2].before(heap[1])]
		// Input in order of time gives long runs from one block.
		for {
			t.add(top.key, first+int64(b.positions[uint16(at)]))
			at++
			if top = (cursor{b.keys[uint16(at)], top.index + 1}); at == b.size || top.before(second) == 0 {
				break
			}
		}
		if at == b.size {
			size--
			top, heap[size] = heap[size], end
		}

		parent := 0
		for child := 1; child < size; child = 2*parent + 1 {
			child += int(heap[child+1].before(heap[child]))
			if top.before(heap[child]) == 1 {
				break
			}
			heap[parent], parent = heap[child], child
		}
		heap[parent] = top
	}
}
