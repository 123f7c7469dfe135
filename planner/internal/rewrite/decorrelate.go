package rewrite

import (
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// decorrelate replaces a correlated subquery by one that is computed for all outer rows
// at once. The domain is joined in wherever the subquery reads an outer value, and every
// operator above keeps the domain's rows apart by their numbers. The attachment then
// joins the result to the outer rows by number.
func decorrelate(r *rewriter, n logical.Node) logical.Node {
	dependent, ok := n.(*logical.Dependent)
	if !ok {
		return n
	}
	d := &decorrelation{columns: r.columns, domain: dependent.Domain, free: dependent.Free}
	return d.node(dependent.Input, d.rowOf(dependent.IDs))
}

// decorrelation rewrites a subquery over one domain.
type decorrelation struct {
	columns *logical.ColumnTable
	// domain identifies the domain, and free lists the outer columns that it stands for.
	domain int
	free   []int
	// work is set within a recursion's step, to the recursion's columns.
	work []int
}

// domainRow names the columns in which a rewritten node holds a row of the domain.
type domainRow struct {
	free []int
	// exprs reads the row's number, then its value for each of free.
	exprs []*expr.Expr
}

func (row domainRow) number() *expr.Expr { return row.exprs[0] }

func (row domainRow) ids() []int { return logical.IDsOf(row.exprs) }

// localize makes e read the row's values in place of the outer columns.
func (row domainRow) localize(e *expr.Expr) *expr.Expr {
	return logical.Substitute(e, row.free, row.exprs[1:])
}

// sameAs returns the condition that row and other are one row of the domain.
func (row domainRow) sameAs(other domainRow) *expr.Expr {
	return expr.Compare(expr.OpEq, row.number(), other.number())
}

func (d *decorrelation) rowOf(ids []int) domainRow {
	return domainRow{free: d.free, exprs: d.columns.Refs(ids)}
}

func (d *decorrelation) newRow() domainRow { return d.rowOf(d.columns.NewDomain(d.free)) }

// varies reports whether n's rows differ from one row of the domain to another.
func (d *decorrelation) varies(n logical.Node) bool {
	return logical.FreeColumns(n).Overlaps(logical.SetOf(d.free...)) || d.work != nil && logical.ReadsWork(n) || logical.IsVolatile(n)
}

// scan yields the domain as the columns of row.
func (d *decorrelation) scan(row domainRow) logical.Node {
	if d.work != nil {
		return d.roundDomain(row)
	}
	return &logical.DomainScan{Domain: d.domain, IDs: row.ids()}
}

// node returns a node that yields n's rows for each row of the domain. It has n's
// columns and those of row.
func (d *decorrelation) node(n logical.Node, row domainRow) logical.Node {
	if !d.varies(n) {
		return logical.JoinOf(n, d.scan(row))
	}
	switch n := n.(type) {
	case *logical.Join:
		return d.join(n, row)
	case *logical.FullJoin:
		return d.fullJoin(n, row)
	case *logical.Aggregate:
		return d.aggregate(n, row)
	case *logical.Union:
		return d.union(n, row)
	case *logical.Top:
		return d.top(n, row)
	case *logical.Recursion:
		return d.recursion(n, row)
	case *logical.WorkScan:
		return &logical.WorkScan{IDs: slices.Concat(n.IDs, row.ids())}
	case *logical.Window:
		w := n.MapExprs(row.localize)
		w.Input = d.node(n.Input, row)
		w.Partition = append(w.Partition, row.number())
		return w
	case *logical.Repeat:
		return &logical.Repeat{Input: d.node(n.Input, row), Times: row.localize(n.Times)}
	case *logical.Compute:
		return &logical.Compute{Input: d.node(n.Input, row), IDs: n.IDs, Values: logical.MapExprs(n.Values, row.localize)}
	case *logical.Scan, *logical.Values, *logical.DomainScan, *logical.SharedScan, *logical.Dependent, *logical.Filter, *logical.IndexScan:
		// The first five read no outer column, and only later passes make the others.
		panic(logical.Unexpected(n))
	default:
		panic(logical.Unexpected(n))
	}
}

// join takes the domain from the first input that varies, or else joins it in. Any
// other input that varies must be at the same row of it.
func (d *decorrelation) join(j *logical.Join, row domainRow) logical.Node {
	out, hasDomain := &logical.Join{}, false
	for _, in := range j.Inner {
		switch {
		case !d.varies(in):
		case hasDomain:
			own := d.newRow()
			in = d.node(in, own)
			out.Conds = append(out.Conds, row.sameAs(own))
		default:
			in = d.node(in, row)
			hasDomain = true
		}
		out = logical.JoinOf(out, in)
	}
	if !hasDomain {
		out.Inner = append(out.Inner, d.scan(row))
	}
	for _, a := range j.Attached {
		a = a.MapExprs(row.localize)
		if !a.Single && a.Kind != exec.Mark && d.varies(a.Right) {
			own := d.newRow()
			a.Right = d.node(a.Right, own)
			a.Conds = append(a.Conds, row.sameAs(own))
		}
		out.Attached = append(out.Attached, a)
	}
	out.Conds = append(out.Conds, logical.MapExprs(j.Conds, row.localize)...)
	return out
}

// fullJoin gives each side the domain, and takes row from whichever side is present.
func (d *decorrelation) fullJoin(j *logical.FullJoin, row domainRow) logical.Node {
	left, right := d.newRow(), d.newRow()
	both := &logical.FullJoin{
		Left:  d.node(j.Left, left),
		Right: d.node(j.Right, right),
		Conds: append(logical.MapExprs(j.Conds, left.localize), left.sameAs(right)),
	}
	either := &logical.Compute{Input: both, IDs: row.ids()}
	for i := range row.exprs {
		either.Values = append(either.Values, logical.Choice(expr.IsNull(left.number()), right.exprs[i], left.exprs[i]))
	}
	return either
}

// aggregate also groups by the domain's number, and joins the domain's values back in.
func (d *decorrelation) aggregate(a *logical.Aggregate, row domainRow) logical.Node {
	below := d.newRow()
	number := d.columns.Ref(d.columns.NewDomain(nil)[0])
	grouped := &logical.Aggregate{
		Input:    d.node(a.Input, below),
		Groups:   append(logical.MapExprs(a.Groups, below.localize), below.number()),
		GroupIDs: append(slices.Clone(a.GroupIDs), number.Index),
	}
	for _, call := range a.Calls {
		grouped.Calls = append(grouped.Calls, call.Map(below.localize))
	}
	domain := d.scan(row)
	same := []*expr.Expr{expr.Compare(expr.OpEq, row.number(), number)}
	if len(a.Groups) > 0 {
		grouped.CallIDs = a.CallIDs
		return &logical.Join{Inner: []logical.Node{grouped, domain}, Conds: same}
	}

	// Without GROUP BY there is a row even for no input.
	all := logical.JoinOf(domain)
	all.Attached = []logical.Attachment{{Kind: exec.Left, Right: grouped, Conds: same}}
	results := &logical.Compute{Input: all, IDs: a.CallIDs}
	found := expr.Not(expr.IsNull(number))
	for i, call := range a.Calls {
		result := d.columns.New(d.columns.Label(a.CallIDs[i]), call.Type)
		grouped.CallIDs = append(grouped.CallIDs, result.Index)
		results.Values = append(results.Values, logical.OrEmpty(found, result, call))
	}
	return results
}

func (d *decorrelation) union(u *logical.Union, row domainRow) *logical.Union {
	out := &logical.Union{IDs: slices.Concat(u.IDs, row.ids())}
	for i, branch := range u.Branches {
		own := d.newRow()
		out.Branches = append(out.Branches, d.node(branch, own))
		out.Outputs = append(out.Outputs, append(logical.MapExprs(u.Outputs[i], own.localize), own.exprs...))
	}
	return out
}

// top numbers the rows for each row of the domain, and keeps those within the limits.
func (d *decorrelation) top(t *logical.Top, row domainRow) logical.Node {
	input := d.node(t.Input, row)
	numbered, position := logical.Numbered(d.columns, input, []*expr.Expr{row.number()}, logical.MapOrder(t.Order, row.localize))
	out := logical.JoinOf(numbered)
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
			negative := expr.Compare(expr.OpLt, count, logical.BigintConst(0))
			failure := expr.Fail("LIMIT and OFFSET must not be negative", value.BoolType)
			out.Conds = append(out.Conds, logical.Choice(negative, failure, logical.BoolConst(true)))
		}
	}
	return out
}

// recursion runs r for the whole domain at once. Each row carries its outer values
// from round to round.
func (d *decorrelation) recursion(r *logical.Recursion, row domainRow) logical.Node {
	inStep := *d
	inStep.work = r.IDs
	carried := d.newRow()
	out := &logical.Recursion{
		Anchor: d.union(r.Anchor, carried),
		Step:   inStep.union(r.Step, carried),
		IDs:    slices.Concat(r.IDs, row.ids()),
	}
	if r.Keys != nil {
		out.Keys = append(slices.Clone(r.Keys), row.number())
	}
	return out
}

// roundDomain yields the part of the domain that the last round still had rows for.
func (d *decorrelation) roundDomain(row domainRow) logical.Node {
	carried := d.newRow()
	last := &logical.WorkScan{IDs: append(d.columns.NewLike(d.work), carried.ids()...)}
	ids := row.ids()
	out := &logical.Aggregate{
		Input:    logical.JoinOf(last),
		Groups:   []*expr.Expr{carried.number()},
		GroupIDs: []int{ids[0]},
		CallIDs:  ids[1:],
	}
	for i, id := range out.CallIDs {
		call := logical.AggregateOf("first", carried.exprs[1+i])
		out.Calls = append(out.Calls, call)
		// EXPLAIN names an aggregate's result by its call.
		d.columns.Set(id, logical.Column{Label: logical.CallText(call, d.columns.Format), Type: call.Type})
	}
	return out
}
