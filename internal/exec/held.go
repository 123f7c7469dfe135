package exec

import (
	"context"

	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

// chargedIterator is an operator's Iterator that releases the charge for its rows when it
// is closed.
type chargedIterator struct {
	Iterator
	charge *memory.Charge
}

func (h chargedIterator) Close() {
	h.Iterator.Close()
	h.charge.Release()
}

// Queue holds batches that are read once. Each is charged until it has been read.
type Queue struct {
	charge  memory.Charge
	waiting []queued
	current slicer
}

type queued struct {
	batch *value.Batch
	bytes int
}

// NewQueue returns an empty Queue. It takes over charge, which must not cover any bytes
// yet.
func NewQueue(charge memory.Charge) *Queue { return &Queue{charge: charge} }

// Add appends a batch.
func (q *Queue) Add(b *value.Batch) error {
	bytes := b.Bytes()
	if err := q.charge.Grow(bytes); err != nil {
		return err
	}
	q.waiting = append(q.waiting, queued{b, bytes})
	return nil
}

// Next implements Iterator.
func (q *Queue) Next() (*value.Batch, error) {
	for {
		if b := q.current.next(); b != nil || len(q.waiting) == 0 {
			return b, nil
		}
		q.charge.Set(q.charge.Bytes() - q.waiting[0].bytes)
		q.current = slicer{batch: q.waiting[0].batch}
		q.waiting[0], q.waiting = queued{}, q.waiting[1:]
	}
}

// Close implements Iterator.
func (q *Queue) Close() {
	q.charge.Release()
	q.waiting, q.current = nil, slicer{}
}

// Buffer reads all of an Iterator and closes it. It returns the rows, to be read once.
func Buffer(it Iterator, charge memory.Charge) (*Queue, error) {
	defer it.Close()
	q := NewQueue(charge)
	err := forEachBatch(context.Background(), it, q.Add)
	if err != nil {
		q.Close()
	}
	return q, err
}

// Collect reads all of an Iterator and closes it. It returns the rows as one batch, or nil
// if there are none. They stay charged until the charge's account is closed.
func Collect(it Iterator, charge memory.Charge) (*value.Batch, error) {
	q, err := Buffer(it, charge)
	return q.takeAll(), err
}

// takeAll takes all the batches out as one, which stays charged.
func (q *Queue) takeAll() *value.Batch {
	all := make([]*value.Batch, len(q.waiting))
	for i, w := range q.waiting {
		all[i] = w.batch
	}
	q.waiting = nil
	return value.Concat(all)
}

// Estimates of working memory, in bytes.
const (
	// sortBytes is a row's share of an order and of a sortSpace.
	sortBytes = 36
	// keyBytes is what one column of a key usually takes in a keytable.Table.
	keyBytes = 32
)
