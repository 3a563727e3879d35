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
	heap := make([]cursor, len(blocks), len(blocks)+1)
	for i, b := range blocks {
		heap[i] = cursor{b.keys[0], uint64(i) * blockSize}
	}
	slices.SortStableFunc(heap, func(a, b cursor) int { return cmp.Compare(a.key, b.key) })
	// A last cursor that is never the least gives every parent two children.
	end := cursor{^uint64(0), ^uint64(0)}
	heap = append(heap, end)

	for size := len(blocks); size > 0; {
		top := heap[0]
		b, at := blocks[top.index/blockSize], uint16(top.index)
		t.add(top.key, int64(top.index-uint64(at))+int64(b.positions[at]))
		if int(at)+1 < b.size {
			top = cursor{b.keys[at+1], top.index + 1}
		} else {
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
