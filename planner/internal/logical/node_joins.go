package logical

import (
	"maps"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
)

// Join is the inner join of Inner, then each attachment in turn, then the filter
// Conds. Every FROM and WHERE takes this one form, with simple derived tables and
// views merged in, so that their spelling does not limit the join order. Without
// inputs it yields one empty row.
type Join struct {
	Inner    []Node
	Attached []Attachment
	Conds    []*expr.Expr
	// Fixed holds join keys that rewriting has found to equal constants. The inputs are
	// filtered by those already, so the keys are not worth sending to a member.
	Fixed ColumnSet
}

// JoinOf returns the inner join of nodes, as a new Join that the caller may extend.
// A node that is itself a Join is merged into it.
func JoinOf(nodes ...Node) *Join {
	out := &Join{}
	for _, n := range nodes {
		j, ok := n.(*Join)
		if !ok {
			out.Inner = append(out.Inner, n)
			continue
		}
		if len(j.Inner) == 0 && len(j.Attached) > 0 {
			// The attachments need the one empty row as their left side.
			out.Inner = append(out.Inner, &Join{})
		}
		out.Inner = append(out.Inner, j.Inner...)
		out.Attached = append(out.Attached, j.Attached...)
		out.Conds = append(out.Conds, j.Conds...)
	}
	return out
}

// InnerColumns returns the columns that j has before anything is attached.
func (j *Join) InnerColumns() ColumnSet {
	set := ColumnSet{}
	for _, in := range j.Inner {
		maps.Copy(set, in.Columns())
	}
	return set
}

// Columns implements Node.
func (j *Join) Columns() ColumnSet {
	set := j.InnerColumns()
	for _, a := range j.Attached {
		maps.Copy(set, a.Columns())
	}
	return set
}

// Inputs implements Node. It lists Inner, then the right side of each attachment.
func (j *Join) Inputs() []Node {
	inputs := slices.Clip(j.Inner)
	for _, a := range j.Attached {
		inputs = append(inputs, a.Right)
	}
	return inputs
}

// Exprs implements Node.
func (j *Join) Exprs() []*expr.Expr {
	exprs := slices.Clip(j.Conds)
	for _, a := range j.Attached {
		exprs = append(exprs, a.Exprs()...)
	}
	return exprs
}

// WithInputs implements Node.
func (j *Join) WithInputs(inputs []Node) Node {
	out := *j
	out.Inner = slices.Clip(inputs[:len(j.Inner)])
	out.Attached = slices.Clone(j.Attached)
	for i, right := range inputs[len(j.Inner):] {
		out.Attached[i].Right = right
	}
	return &out
}

// Attachment is a join that comes after the inner one. Unless it DropsRows, it loses no row
// of its left side.
type Attachment struct {
	// Kind is exec.Left, for a left join on Conds, or exec.Mark, for a join that
	// sets the column Mark to Key IN (Value).
	Kind       exec.JoinKind
	Right      Node
	Conds      []*expr.Expr
	Key, Value *expr.Expr
	Mark       int
	// Pushed are the conditions that rewriting has moved from Conds into Right. They
	// are not checked again, but the columns that they read are still fetched.
	Pushed []*expr.Expr
	// Single is set when Right has exactly one row.
	Single bool
	// Outer, if set, lists the left side's values that Right depends on. Their distinct
	// combinations are the domain, and the column Domain gives each left row the
	// number of its own.
	Outer  []*expr.Expr
	Domain int
	// PerRow gives each left row a combination of its own, since Right is volatile.
	PerRow bool
	// Expansion, if set, gives the rows in place of Right, which is then empty. Kind may then
	// also be exec.Inner.
	Expansion *Expansion
}

// Columns returns the columns that a adds to its left side.
func (a Attachment) Columns() ColumnSet {
	switch {
	case a.Kind == exec.Mark:
		return SetOf(a.Mark)
	case a.Expansion != nil:
		return SetOf(append(slices.Clip(a.Expansion.IDs), a.Expansion.Ordinal)...)
	case a.Outer != nil:
		return a.Right.Columns().With(SetOf(a.Domain))
	}
	return a.Right.Columns()
}

// Exprs lists a's expressions, some of which may be nil.
func (a Attachment) Exprs() []*expr.Expr {
	return slices.Concat(a.Conds, a.Pushed, a.Outer, a.Expansion.args(), []*expr.Expr{a.Key, a.Value})
}

// Reads returns the columns that a needs of its left side.
func (a Attachment) Reads() ColumnSet {
	return ColumnsOf(a.Exprs()...).Without(a.Columns().With(a.Right.Columns()))
}

// MapExprs returns a with f applied to the expressions that can read its left side.
func (a Attachment) MapExprs(f func(*expr.Expr) *expr.Expr) Attachment {
	a.Conds = MapExprs(a.Conds, f)
	a.Outer = MapExprs(a.Outer, f)
	if a.Key != nil {
		a.Key = f(a.Key)
	}
	if a.Expansion != nil {
		a.Expansion = a.Expansion.mapArgs(f)
	}
	return a
}

// FullJoin keeps the unmatched rows of both sides.
type FullJoin struct {
	Left, Right Node
	Conds       []*expr.Expr
}

// Columns implements Node.
func (j *FullJoin) Columns() ColumnSet { return j.Left.Columns().With(j.Right.Columns()) }

// Inputs implements Node.
func (j *FullJoin) Inputs() []Node { return []Node{j.Left, j.Right} }

// Exprs implements Node.
func (j *FullJoin) Exprs() []*expr.Expr { return j.Conds }

// WithInputs implements Node.
func (j *FullJoin) WithInputs(inputs []Node) Node {
	return &FullJoin{Left: inputs[0], Right: inputs[1], Conds: j.Conds}
}
