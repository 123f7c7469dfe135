package rewrite

import (
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/planner/internal/logical"
)

// Result is a rewritten query.
type Result struct {
	Query *logical.Query
	// Indexed is set when Query reads a join index. Otherwise Query is what it would
	// be without any index.
	Indexed bool
	// Unindexed says why an index that matches was passed over, if one was.
	Unindexed string
}

// Apply runs every pass over q, which it does not change. One of indexes may take
// the place of a join.
func Apply(q *logical.Query, indexes []*indexdef.Definition) Result {
	return run(sweeps, q, indexes)
}

// pass is one rewrite. apply returns n itself, or a node with the same rows and with
// all of n's columns that the nodes above it read.
type pass struct {
	name  string
	apply func(r *rewriter, n logical.Node) logical.Node
}

// sweep is one walk of the tree, which applies passes in order to each node.
type sweep struct {
	direction direction
	passes    []pass
}

type direction int

const (
	// topDown rewrites a node, then the inputs of what it has become.
	topDown direction = iota
	// bottomUp rewrites a node's inputs, then the node.
	bottomUp
)

// rewriter is what the passes know beside the node at hand.
type rewriter struct {
	columns *logical.ColumnTable
	// matching belongs to matchJoinIndex.
	matching indexMatching
	// shared holds what the present sweep has made of each shared CTE.
	shared map[*logical.Shared]*logical.Shared
	// read belongs to pruneColumns. It holds the columns that the nodes met so far read.
	read logical.ColumnSet
}

func run(sweeps []sweep, q *logical.Query, indexes []*indexdef.Definition) Result {
	r := &rewriter{
		columns:  q.Columns.Extension(),
		matching: indexMatching{indexes: indexes, scans: q.Scans},
		read:     logical.ColumnsOf(q.Outputs...),
	}
	out := *q
	out.Columns = r.columns
	for _, s := range sweeps {
		r.shared = nil
		out.Root = s.walk(r, out.Root)
	}
	return Result{Query: &out, Indexed: r.matching.matched, Unindexed: r.matching.refusal}
}

func (s sweep) walk(r *rewriter, n logical.Node) logical.Node {
	descend := func(in logical.Node) logical.Node { return s.walk(r, in) }
	if s.direction == bottomUp {
		n = logical.MapInputs(n, descend)
	}
	for _, p := range s.passes {
		n = p.apply(r, n)
	}
	if scan, ok := n.(*logical.SharedScan); ok {
		return s.walkShared(r, scan)
	}
	if s.direction == topDown {
		n = logical.MapInputs(n, descend)
	}
	return n
}

// walkShared rewrites a shared CTE at its first mention, as a query of its own.
func (s sweep) walkShared(r *rewriter, scan *logical.SharedScan) logical.Node {
	if r.shared[scan.Of] == nil {
		def := *scan.Of
		r.read.AddColumnsOf(def.Outputs...)
		def.Root = s.walk(r, def.Root)
		if r.shared == nil {
			r.shared = map[*logical.Shared]*logical.Shared{}
		}
		r.shared[scan.Of] = &def
	}
	out := *scan
	out.Of = r.shared[scan.Of]
	return &out
}
