package planner

import (
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// A correlated relation is computed for all outer rows at once. Its domain is
// the distinct combinations of the outer values that it reads, each numbered.
// The domain is joined in wherever those values are read, every operator above
// keeps the numbers apart, and the result joins the outer rows by number.

// decorrelation rewrites a relation over one domain.
type decorrelation struct {
	*binder
	// domain is the outer rows' column of numbers, and free the columns read.
	domain int
	free   []int
	// work is set within a recursion's step, to the recursion's columns.
	work []int
}

// binding names the columns in which a rewritten relation holds its domain:
// the number, then a value for each of free.
type binding struct {
	free  []int
	exprs []*expr.Expr
}

func (b binding) number() *expr.Expr { return b.exprs[0] }

func (b binding) rewrite(e *expr.Expr) *expr.Expr { return logical.Substitute(e, b.free, b.exprs[1:]) }

func (b binding) sameRow(other binding) *expr.Expr {
	return expr.Compare(expr.OpEq, b.number(), other.number())
}

func (b binding) ids() []int { return logical.IDsOf(b.exprs) }

// dependent returns the left join with a relation that reads the columns free.
// finish may put more on top of the rewritten relation; it returns the column
// of numbers that results.
func (b *binder) dependent(n logical.Node, free logical.ColumnSet, finish func(logical.Node, binding) *expr.Expr) logical.Attachment {
	domain := b.columns.New("outer row", value.Int8Type)
	d := &decorrelation{binder: b, domain: domain.Index, free: free.Sorted()}
	a := logical.Attachment{Kind: exec.Left, Domain: domain.Index, Outer: b.columns.Refs(d.free)}
	var own binding
	a.Right, own = d.node(n)
	a.Conds = []*expr.Expr{expr.Compare(expr.OpEq, domain, finish(a.Right, own))}
	return a
}

// pullConds parts j into the conditions that read the columns outer and a rest
// that does not read them, or nil if something else in j does.
func pullConds(j *logical.Join, outer logical.ColumnSet) (rest *logical.Join, pulled []*expr.Expr) {
	rest = &logical.Join{Inner: j.Inner, Attached: j.Attached}
	for _, c := range j.Conds {
		if logical.ColumnsOf(c).Overlaps(outer) {
			pulled = append(pulled, c)
		} else {
			rest.Conds = append(rest.Conds, c)
		}
	}
	if logical.FreeColumns(rest).Overlaps(outer) {
		return nil, nil
	}
	return rest, pulled
}

func (d *decorrelation) reaches(n logical.Node) bool {
	return logical.FreeColumns(n).Overlaps(logical.SetOf(d.free...)) || d.work != nil && readsWork(n)
}

// fresh numbers new columns for the domain.
func (d *decorrelation) fresh() binding {
	b := binding{free: d.free, exprs: []*expr.Expr{d.columns.New("subquery row", value.Int8Type)}}
	for _, id := range d.free {
		b.exprs = append(b.exprs, d.columns.New(d.columns.At(id).Label, d.columns.At(id).Type))
	}
	return b
}

func (d *decorrelation) scan() (logical.Node, binding) {
	if d.work != nil {
		return d.roundDomain()
	}
	b := d.fresh()
	return &logical.DomainScan{Domain: d.domain, IDs: b.ids()}, b
}

// node returns n for each row of the domain, with the same columns and those
// of the binding.
func (d *decorrelation) node(n logical.Node) (logical.Node, binding) {
	if !d.reaches(n) {
		values, b := d.scan()
		return logical.JoinOf(n, values), b
	}
	switch n := n.(type) {
	case *logical.Join:
		return d.join(n)
	case *logical.FullJoin:
		return d.fullJoin(n)
	case *logical.Aggregate:
		return d.aggregate(n)
	case *logical.Union:
		return d.union(n)
	case *logical.Top:
		return d.top(n)
	case *logical.Recursion:
		return d.recursion(n)
	case *logical.WorkScan:
		b := d.fresh()
		return &logical.WorkScan{IDs: slices.Concat(n.IDs, b.ids())}, b
	case *logical.Window:
		in, b := d.node(n.Input)
		w := n.MapExprs(b.rewrite)
		w.Input, w.Partition = in, append(w.Partition, b.number())
		return w, b
	case *logical.Repeat:
		in, b := d.node(n.Input)
		return &logical.Repeat{Input: in, Times: b.rewrite(n.Times)}, b
	default:
		// The other leaves read nothing.
		c := n.(*logical.Compute)
		in, b := d.node(c.Input)
		return &logical.Compute{Input: in, IDs: c.IDs, Values: logical.MapExprs(c.Values, b.rewrite)}, b
	}
}

func (d *decorrelation) join(j *logical.Join) (logical.Node, binding) {
	out, b := &logical.Join{}, binding{}
	for _, in := range j.Inner {
		if d.reaches(in) {
			var own binding
			if in, own = d.node(in); b.exprs == nil {
				b = own
			} else {
				out.Conds = append(out.Conds, b.sameRow(own))
			}
		}
		out = logical.JoinOf(out, in)
	}
	if b.exprs == nil {
		var values logical.Node
		values, b = d.scan()
		out.Inner = append(out.Inner, values)
	}
	for _, a := range j.Attached {
		if a = a.MapExprs(b.rewrite); d.reaches(a.Right) {
			var own binding
			a.Right, own = d.node(a.Right)
			a.Conds = append(a.Conds, b.sameRow(own))
		}
		out.Attached = append(out.Attached, a)
	}
	out.Conds = append(out.Conds, logical.MapExprs(j.Conds, b.rewrite)...)
	return out, b
}

func (d *decorrelation) fullJoin(j *logical.FullJoin) (logical.Node, binding) {
	left, l := d.node(j.Left)
	right, r := d.node(j.Right)
	b := d.fresh()
	either := &logical.Compute{Input: &logical.FullJoin{Left: left, Right: right, Conds: append(logical.MapExprs(j.Conds, l.rewrite), l.sameRow(r))}, IDs: b.ids()}
	for i := range b.exprs {
		either.Values = append(either.Values, logical.Choice(expr.IsNull(l.number()), r.exprs[i], l.exprs[i]))
	}
	return either, b
}

func (d *decorrelation) aggregate(a *logical.Aggregate) (logical.Node, binding) {
	in, below := d.node(a.Input)
	out := &logical.Aggregate{Input: in, Groups: logical.MapExprs(a.Groups, below.rewrite)}
	for _, call := range a.Calls {
		out.Calls = append(out.Calls, call.Map(below.rewrite))
	}
	number := d.columns.New("subquery row", value.Int8Type)
	out.Groups, out.GroupIDs = append(out.Groups, below.number()), append(slices.Clone(a.GroupIDs), number.Index)
	values, b := d.scan()
	same := []*expr.Expr{expr.Compare(expr.OpEq, b.number(), number)}
	if len(a.Groups) > 0 {
		out.CallIDs = a.CallIDs
		return &logical.Join{Inner: []logical.Node{out, values}, Conds: same}, b
	}
	// Without GROUP BY there is a row even for no input.
	results := &logical.Compute{Input: &logical.Join{Inner: []logical.Node{values}, Attached: []logical.Attachment{{Kind: exec.Left, Right: out, Conds: same}}}, IDs: a.CallIDs}
	for i, call := range a.Calls {
		result := d.columns.New(d.columns.At(a.CallIDs[i]).Label, call.Type)
		out.CallIDs = append(out.CallIDs, result.Index)
		results.Values = append(results.Values, logical.OrEmpty(expr.Not(expr.IsNull(number)), result, call))
	}
	return results, b
}

func (d *decorrelation) union(u *logical.Union) (*logical.Union, binding) {
	b := d.fresh()
	out := &logical.Union{IDs: slices.Concat(u.IDs, b.ids())}
	for i, branch := range u.Branches {
		in, own := d.node(branch)
		out.Branches, out.Outputs = append(out.Branches, in), append(out.Outputs, append(logical.MapExprs(u.Outputs[i], own.rewrite), own.exprs...))
	}
	return out, b
}

// top cuts the rows of each number by their positions.
func (d *decorrelation) top(t *logical.Top) (logical.Node, binding) {
	in, b := d.node(t.Input)
	w, position := logical.Numbered(d.columns, in, []*expr.Expr{b.number()}, logical.MapOrder(t.Order, b.rewrite))
	out := logical.JoinOf(w)
	if t.Offset != nil {
		out.Conds = append(out.Conds, expr.Or(expr.IsNull(t.Offset), expr.Compare(expr.OpGt, position, t.Offset)))
	}
	if t.Limit != nil {
		out.Conds = append(out.Conds, expr.Or(expr.IsNull(t.Limit), expr.Compare(expr.OpLe, position, t.Needed)))
	}
	for _, count := range []*expr.Expr{t.Limit, t.Offset} {
		if count == nil {
			continue
		}
		if v, known := logical.Literal(count); !known || v.Int < 0 {
			failure := expr.Fail("LIMIT and OFFSET must not be negative", value.BoolType)
			out.Conds = append(out.Conds, logical.Choice(expr.Compare(expr.OpLt, count, logical.BigintConst(0)), failure, logical.BoolConst(true)))
		}
	}
	return out, b
}
