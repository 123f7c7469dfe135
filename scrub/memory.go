package scrub

import (
	"time"

	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

// memoryRetry is the pause after an index has not fitted in memory. Each try reads its tables, and
// they seldom shrink.
const memoryRetry = 5 * time.Minute

// Estimates of working memory, in bytes.
const (
	// sideBytes is what making a segment takes for each tuple and relation.
	sideBytes = 20
	// orderBytes is what sorting a column takes for each row.
	orderBytes = 16
	// placeBytes is what a query takes to place a fetched row, or to list a tuple.
	placeBytes = 8
)

// openAccount gives b its share of memory, which the caller closes when b ends.
func (b *build) openAccount() *memory.Account {
	b.memory = b.index.manager.memory.Kept()
	b.segmentCharge = b.memory.For("join index " + b.index.name)
	return b.memory
}

// work opens an account for one step of upkeep. The account is temporary, like a statement's, so an
// index that is refused memory because of it soon tries again.
func (b *build) work() *memory.Account { return b.index.manager.memory.Statement() }

// extend calls withSegment, if there is room for the new segments beside the old.
func (b *build) extend(segments []*segment, tuples *value.Batch) ([]*segment, error) {
	work := b.work()
	defer work.Close()
	if err := work.Grow("the segments of join index "+b.index.name, segmentWork(segments, b.def, tuples)); err != nil {
		return nil, err
	}
	return withSegment(segments, b.def, tuples), nil
}

// segmentWork estimates what withSegment takes, its tuples included.
func segmentWork(segments []*segment, def *indexdef.Definition, tuples *value.Batch) (bytes int) {
	added := 0
	if tuples != nil {
		added = tuples.N
		bytes = 2*tuples.Bytes() + sideBytes*added*len(def.Relations)
	}
	for _, seg := range segments[mergeFrom(segments, added):] {
		bytes += 2 * seg.bytes
	}
	return bytes
}

// recount charges for the segments of s, including the orders that queries have added.
func (b *build) recount(s *state) { b.segmentCharge.Set(s.memory()) }

func (s *state) memory() (bytes int) {
	for _, seg := range s.segments {
		bytes += seg.memory()
	}
	return bytes
}

// mayOrder reports whether a column has an order, or the query has room to make it.
func (n *narrowing) mayOrder(s *side, position int) bool {
	return s.sorted[position].made.Load() || n.env.Account().Grow("an order", orderBytes*s.rows.N) == nil
}

// chargeLists charges the query for its lists of tuples, and for those that
// fetches by key will make.
func (a *answer) chargeLists(fetches int) error {
	bytes := placeBytes * fetches * total(a.selections)
	for _, sel := range a.selections {
		bytes += 4 * cap(sel.tuples)
	}
	return a.fetcher.env.Account().Grow("a read of a join index", bytes)
}
