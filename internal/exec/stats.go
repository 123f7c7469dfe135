package exec

import (
	"context"
	"sync"
	"time"

	"github.com/mediator/mediator/internal/value"
)

// Stats records what each Node of a plan did. The zero Stats is ready for use.
type Stats struct {
	mu    sync.Mutex
	nodes map[Node]nodeStats
}

type nodeStats struct {
	rows    int
	elapsed time.Duration
}

// Of returns how many rows n has yielded, and how long that took, counting the
// time of its inputs.
func (s *Stats) Of(n Node) (rows int, elapsed time.Duration) {
	if s == nil {
		return 0, 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.nodes[n].rows, s.nodes[n].elapsed
}

func (s *Stats) record(n Node, b *value.Batch, start time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.nodes == nil {
		s.nodes = map[Node]nodeStats{}
	}
	total := s.nodes[n]
	total.elapsed += time.Since(start)
	if b != nil {
		total.rows += b.N
	}
	s.nodes[n] = total
}

func (s *Stats) open(ctx context.Context, r *run, n Node) (Iterator, error) {
	defer s.record(n, nil, time.Now())
	it, err := n.open(ctx, r)
	if err != nil {
		return nil, err
	}
	return &measuringIterator{Iterator: it, stats: s, node: n}, nil
}

type measuringIterator struct {
	Iterator
	stats *Stats
	node  Node
}

func (m *measuringIterator) Next() (*value.Batch, error) {
	start := time.Now()
	b, err := m.Iterator.Next()
	m.stats.record(m.node, b, start)
	return b, err
}
