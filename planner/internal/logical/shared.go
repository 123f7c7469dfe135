package logical

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
)

// Shared is a CTE that is computed once for all its mentions. It reads no column of an
// enclosing query.
type Shared struct {
	Name string
	// ID is a column number that stands for no column, and tells it from all others.
	ID int
	// Outputs computes its columns from those of Root.
	Root    Node
	Outputs []*expr.Expr
}

// SharedScan yields the rows of a Shared as the columns IDs. It is a leaf, so that a walk
// does not meet the Shared's nodes once for each mention.
type SharedScan struct {
	leaf
	Of  *Shared
	IDs []int
	// Scans lists the tables that Of reads.
	Scans []*Scan
}

// Columns implements Node.
func (s *SharedScan) Columns() ColumnSet { return SetOf(s.IDs...) }

// WithInputs implements Node.
func (s *SharedScan) WithInputs([]Node) Node { return s }

// WalkAll is Walk that also visits the nodes of each Shared, once.
func WalkAll(n Node, visit func(Node)) {
	seen := map[*Shared]bool{}
	var each func(Node)
	each = func(n Node) {
		visit(n)
		if s, ok := n.(*SharedScan); ok && !seen[s.Of] {
			seen[s.Of] = true
			Walk(s.Of.Root, each)
		}
	}
	Walk(n, each)
}

// ReadsWork reports whether n reads the last round of the recursion around it.
func ReadsWork(n Node) bool {
	if _, ok := n.(*WorkScan); ok {
		return true
	}
	if inner, ok := n.(*Recursion); ok {
		// The step of an inner recursion reads that one's rounds.
		return ReadsWork(inner.Anchor)
	}
	return slices.ContainsFunc(n.Inputs(), ReadsWork)
}
