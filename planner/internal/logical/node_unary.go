package logical

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// Filter keeps the rows of its input that pass Conds. Only rewriting makes one, since
// binding puts every condition into a Join.
type Filter struct {
	Input Node
	Conds []*expr.Expr
}

// Columns implements Node.
func (f *Filter) Columns() ColumnSet { return f.Input.Columns() }

// Inputs implements Node.
func (f *Filter) Inputs() []Node { return []Node{f.Input} }

// Exprs implements Node.
func (f *Filter) Exprs() []*expr.Expr { return f.Conds }

// WithInputs implements Node.
func (f *Filter) WithInputs(inputs []Node) Node {
	out := *f
	out.Input = inputs[0]
	return &out
}

// Compute adds Values to its input, as the columns IDs.
type Compute struct {
	Input  Node
	IDs    []int
	Values []*expr.Expr
}

// Columns implements Node.
func (c *Compute) Columns() ColumnSet { return c.Input.Columns().With(SetOf(c.IDs...)) }

// Inputs implements Node.
func (c *Compute) Inputs() []Node { return []Node{c.Input} }

// Exprs implements Node.
func (c *Compute) Exprs() []*expr.Expr { return c.Values }

// WithInputs implements Node.
func (c *Compute) WithInputs(inputs []Node) Node {
	out := *c
	out.Input = inputs[0]
	return &out
}

// Aggregate yields a row for each group of its input: Groups as the columns GroupIDs,
// and the results of Calls as the columns CallIDs. Without Groups it yields one row.
type Aggregate struct {
	Input    Node
	Groups   []*expr.Expr
	GroupIDs []int
	Calls    []expr.Aggregate
	CallIDs  []int
}

// Columns implements Node.
func (a *Aggregate) Columns() ColumnSet { return SetOf(slices.Concat(a.GroupIDs, a.CallIDs)...) }

// Inputs implements Node.
func (a *Aggregate) Inputs() []Node { return []Node{a.Input} }

// Exprs implements Node.
func (a *Aggregate) Exprs() []*expr.Expr {
	exprs := slices.Clip(a.Groups)
	for _, call := range a.Calls {
		exprs = append(exprs, call.Exprs()...)
	}
	return exprs
}

// WithInputs implements Node.
func (a *Aggregate) WithInputs(inputs []Node) Node {
	out := *a
	out.Input = inputs[0]
	return &out
}

// Window adds the results of Calls to its input, as the columns IDs.
type Window struct {
	Input     Node
	Partition []*expr.Expr
	Order     []expr.SortKey
	Calls     []expr.WindowCall
	IDs       []int
}

// Numbered returns a window that adds each row's position in its partition, from 1,
// and the column that holds it.
func Numbered(columns *ColumnTable, input Node, partition []*expr.Expr, order []expr.SortKey) (*Window, *expr.Expr) {
	// A call of row_number with no frame is always valid.
	call, _ := typing.Builder{Dialect: syntax.Postgres}.Window(typing.WindowSpec{Name: "row_number", Order: order})
	position := columns.New("row_number()", value.Int8Type)
	w := &Window{Input: input, Partition: partition, Order: order, Calls: []expr.WindowCall{call}, IDs: []int{position.Index}}
	return w, position
}

// Columns implements Node.
func (w *Window) Columns() ColumnSet { return w.Input.Columns().With(SetOf(w.IDs...)) }

// Inputs implements Node.
func (w *Window) Inputs() []Node { return []Node{w.Input} }

// Exprs implements Node.
func (w *Window) Exprs() []*expr.Expr {
	exprs := slices.Concat(w.Partition, SortExprs(w.Order))
	for _, call := range w.Calls {
		exprs = append(exprs, call.Exprs()...)
	}
	return exprs
}

// WithInputs implements Node.
func (w *Window) WithInputs(inputs []Node) Node {
	out := *w
	out.Input = inputs[0]
	return &out
}

// MapExprs returns a copy of w with f applied to its expressions.
func (w *Window) MapExprs(f func(*expr.Expr) *expr.Expr) *Window {
	out := &Window{Input: w.Input, Partition: MapExprs(w.Partition, f), Order: MapOrder(w.Order, f), IDs: w.IDs}
	for _, call := range w.Calls {
		out.Calls = append(out.Calls, call.Map(f))
	}
	return out
}

// Repeat yields each row of its input Times times.
type Repeat struct {
	Input Node
	Times *expr.Expr
}

// Columns implements Node.
func (r *Repeat) Columns() ColumnSet { return r.Input.Columns() }

// Inputs implements Node.
func (r *Repeat) Inputs() []Node { return []Node{r.Input} }

// Exprs implements Node.
func (r *Repeat) Exprs() []*expr.Expr { return []*expr.Expr{r.Times} }

// WithInputs implements Node.
func (r *Repeat) WithInputs(inputs []Node) Node {
	out := *r
	out.Input = inputs[0]
	return &out
}

// Top is ORDER BY, LIMIT and OFFSET. Any of them may be nil.
type Top struct {
	Input         Node
	Order         []expr.SortKey
	Limit, Offset *expr.Expr
	// Needed is how many rows of the input it takes: Limit plus Offset. It is nil
	// if Limit is.
	Needed *expr.Expr
}

// Columns implements Node.
func (t *Top) Columns() ColumnSet { return t.Input.Columns() }

// Inputs implements Node.
func (t *Top) Inputs() []Node { return []Node{t.Input} }

// Exprs implements Node.
func (t *Top) Exprs() []*expr.Expr { return append(SortExprs(t.Order), t.Limit, t.Offset, t.Needed) }

// WithInputs implements Node.
func (t *Top) WithInputs(inputs []Node) Node {
	out := *t
	out.Input = inputs[0]
	return &out
}

// Dependent yields the rows of a correlated subquery for each row of a domain. It
// stands under the Attachment that has the same Domain. Binding makes it, and the
// first rewrite replaces it by ordinary nodes.
type Dependent struct {
	Input  Node
	Domain int
	// Free lists the columns of enclosing queries that Input may read. They take the
	// values of the attachment's Outer, in order.
	Free []int
	// IDs are the columns that it adds: the number of the domain's row, then the
	// value of each of Free.
	IDs []int
}

// Columns implements Node.
func (d *Dependent) Columns() ColumnSet { return d.Input.Columns().With(SetOf(d.IDs...)) }

// Inputs implements Node.
func (d *Dependent) Inputs() []Node { return []Node{d.Input} }

// Exprs implements Node.
func (d *Dependent) Exprs() []*expr.Expr { return nil }

// WithInputs implements Node.
func (d *Dependent) WithInputs(inputs []Node) Node {
	out := *d
	out.Input = inputs[0]
	return &out
}
