package service

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/snowflake/snowflake"
)

// A batch stays in memory until its caller has read it. Only a few large ones
// exist at a time, so that slow readers cannot use up the memory.
const (
	largeBatch      = 4096
	maxLargeBatches = 32
	largeBatchWait  = 10 * time.Second
)

// Batch is the answer to a [Request]. Release it once it is written.
type Batch struct {
	// Replayed reports that the IDs are those of an earlier request with the same key.
	Replayed bool

	// A batch is either ids and their encoding, or texts.
	ids      []snowflake.ID
	encoding *snowflake.Encoding
	texts    []string

	slot chan struct{} // the semaphore that a large batch holds
}

var batches = sync.Pool{New: func() any { return new(Batch) }}

func (s *Service) newBatch(ctx context.Context, count int) (*Batch, *Problem) {
	if count <= largeBatch {
		return batches.Get().(*Batch), nil
	}
	select {
	case s.largeBatches <- struct{}{}:
		return &Batch{slot: s.largeBatches}, nil
	case <-ctx.Done():
	case <-time.After(largeBatchWait):
	}
	return nil, Unavailable.Problem("too many large requests are in flight; ask for at most %d IDs, or try again", largeBatch)
}

// Release ends the use of b. What its methods returned stays valid, except IDs.
func (b *Batch) Release() {
	if b.slot != nil {
		<-b.slot
		return
	}
	*b = Batch{ids: b.ids[:0]}
	batches.Put(b)
}

// Len returns the number of IDs.
func (b *Batch) Len() int { return len(b.ids) + len(b.texts) }

// IDs returns the IDs of a request for Snowflake IDs that had no key.
func (b *Batch) IDs() []snowflake.ID { return b.ids }

// Append appends the text of the i-th ID, which needs no escaping in JSON.
func (b *Batch) Append(dst []byte, i int) []byte {
	if b.texts != nil {
		return append(dst, b.texts[i]...)
	}
	return b.encoding.Append(dst, b.ids[i])
}

// Strings returns the text of every ID.
func (b *Batch) Strings() []string {
	if b.texts != nil {
		return b.texts
	}
	texts := make([]string, len(b.ids))
	for i, id := range b.ids {
		texts[i] = b.encoding.Format(id)
	}
	return texts
}

// resize makes room for count IDs in the given encoding.
func (b *Batch) resize(count int, encoding *snowflake.Encoding) {
	b.ids, b.encoding = slices.Grow(b.ids[:0], count)[:count], encoding
}
