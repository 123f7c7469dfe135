package logical

import (
	"fmt"

	"github.com/mediator/mediator/internal/expr"
)

// Node is an operator of the tree. Walks use only these methods, so they cannot
// miss a kind of node.
type Node interface {
	// Columns returns the columns that it can yield.
	Columns() ColumnSet
	// Inputs lists the nodes directly beneath it. The caller must not change the list.
	Inputs() []Node
	// Exprs lists its own expressions, some of which may be nil. The caller must not
	// change the list.
	Exprs() []*expr.Expr
	// WithInputs returns a node like it over other inputs, given in the order of Inputs.
	WithInputs(inputs []Node) Node
}

// Unexpected returns what a type switch over nodes panics with in its default case.
// Such a switch must name every kind of node, and a test checks that it does.
func Unexpected(n Node) string { return fmt.Sprintf("planner: unexpected node %T", n) }

// Query is a whole tree, with all that is needed to plan it.
type Query struct {
	Root Node
	// Outputs computes the result's columns from those of Root.
	Outputs []*expr.Expr
	Columns *ColumnTable
	// Scans lists every table that the statement names, in the order of binding.
	Scans []*Scan
}
