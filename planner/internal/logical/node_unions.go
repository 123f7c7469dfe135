package logical

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
)

// Union yields the rows of each branch in turn. Outputs has a list for each branch,
// which computes the columns IDs.
type Union struct {
	Branches []Node
	Outputs  [][]*expr.Expr
	IDs      []int
}

// Columns implements Node.
func (u *Union) Columns() ColumnSet { return SetOf(u.IDs...) }

// Inputs implements Node.
func (u *Union) Inputs() []Node { return u.Branches }

// Exprs implements Node.
func (u *Union) Exprs() []*expr.Expr { return slices.Concat(u.Outputs...) }

// WithInputs implements Node.
func (u *Union) WithInputs(inputs []Node) Node {
	return &Union{Branches: inputs, Outputs: u.Outputs, IDs: u.IDs}
}

// Recursion yields, as the columns IDs, the rows of Anchor. Then, round after round,
// it yields those that Step makes of the last round's rows.
type Recursion struct {
	Anchor, Step *Union
	IDs          []int
	// Keys, if set, tell rows apart, and no row is yielded twice.
	Keys []*expr.Expr
}

// Columns implements Node.
func (r *Recursion) Columns() ColumnSet { return SetOf(r.IDs...) }

// Inputs implements Node.
func (r *Recursion) Inputs() []Node { return []Node{r.Anchor, r.Step} }

// Exprs implements Node.
func (r *Recursion) Exprs() []*expr.Expr { return r.Keys }

// WithInputs implements Node. Both inputs must be unions.
func (r *Recursion) WithInputs(inputs []Node) Node {
	return &Recursion{Anchor: inputs[0].(*Union), Step: inputs[1].(*Union), IDs: r.IDs, Keys: r.Keys}
}
