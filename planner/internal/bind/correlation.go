package bind

import (
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// dependent returns the left join with n, which reads the columns free of the left
// side. The attachment lacks its condition, which onDomainRow gives.
func (b *binder) dependent(n logical.Node, free logical.ColumnSet) (logical.Attachment, *logical.Dependent) {
	d := &logical.Dependent{Input: n, Free: free.Sorted()}
	d.Domain = b.columns.New("outer row", value.Int8Type).Index
	d.IDs = b.columns.NewDomain(d.Free)
	return logical.Attachment{Kind: exec.Left, Right: d, Domain: d.Domain, Outer: b.columns.Refs(d.Free), PerRow: logical.IsVolatile(n)}, d
}

// onDomainRow returns the condition that joins each outer row of d to the rows that
// have its number in the column number.
func (b *binder) onDomainRow(d *logical.Dependent, number *expr.Expr) []*expr.Expr {
	return []*expr.Expr{expr.Compare(expr.OpEq, b.columns.Ref(d.Domain), number)}
}

// lateral returns the left join with n, which reads columns of the left side. number
// is a column that is NULL where n has no row.
func (b *binder) lateral(n logical.Node) (a logical.Attachment, number *expr.Expr) {
	a, d := b.dependent(n, logical.FreeColumns(n))
	number = b.columns.Ref(d.IDs[0])
	a.Conds = b.onDomainRow(d, number)
	return a, number
}

// localize makes e read d's own copies of the outer values.
func localize(columns *logical.ColumnTable, d *logical.Dependent, e *expr.Expr) *expr.Expr {
	return logical.Substitute(e, d.Free, columns.Refs(d.IDs[1:]))
}

// pullConds divides j into the conditions that read the columns outer, and a rest that
// does not read them. It returns nil if anything else in j reads them.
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

// attachCorrelated returns the left join with the aggregates of a subquery that reads
// the columns free. It gives g the group keys that keep outer rows apart.
func (g *grouping) attachCorrelated(free logical.ColumnSet) logical.Attachment {
	if on := g.groupByCorrelation(free); on != nil {
		return logical.Attachment{Kind: exec.Left, Right: g.node(), Conds: on}
	}
	b := g.binder
	a, d := b.dependent(g.from, free)
	for i, call := range g.calls {
		g.calls[i] = call.Map(func(e *expr.Expr) *expr.Expr { return localize(b.columns, d, e) })
	}
	a.Conds = b.onDomainRow(d, g.addKey(b.columns.Ref(d.IDs[0])))
	groups := g.node()
	groups.Input = d
	a.Right = groups
	return a
}

// groupByCorrelation handles the commonest correlated subquery: one member's tables,
// tied to the outer row by equalities. It groups by their inner sides, so that the
// member may do the grouping. It returns the conditions to join on, or nil.
func (g *grouping) groupByCorrelation(free logical.ColumnSet) (on []*expr.Expr) {
	rest, pulled := pullConds(g.from, free)
	if rest == nil || len(rest.Attached) > 0 || logical.OwnColumns(g.node()).Overlaps(free) {
		return nil
	}
	for _, in := range rest.Inner {
		if s, ok := in.(*logical.Scan); !ok || s.Member != rest.Inner[0].(*logical.Scan).Member {
			return nil
		}
	}
	outer, inner, others := logical.Equalities(pulled, free, rest.Columns())
	if len(inner) == 0 || !expr.All(others, free.Covers) {
		return nil
	}
	g.from = rest
	for i, key := range inner {
		on = append(on, expr.Compare(expr.OpEq, outer[i], g.addKey(key)))
	}
	return append(on, others...)
}

// guard keeps a correlated subquery from failing on the rows that do not reach it, by making
// its outer values NULL for them.
func guard(a *logical.Attachment, reached *expr.Expr) {
	if a.Outer != nil {
		a.Outer = logical.MapExprs(a.Outer, func(e *expr.Expr) *expr.Expr { return logical.Choice(reached, e, nil) })
	}
}

// guardSubqueries guards those of a CASE, which are the ones from first on. The last of results
// is that of ELSE. An OR is a CASE without results.
func (x *exprBinder) guardSubqueries(first int, conds, results []*expr.Expr) {
	for i := first; i < len(x.subqueries); i++ {
		a := &x.subqueries[i]
		if a.Outer == nil {
			continue
		}
		reached := x.reaches(a.Columns(), conds, results)
		isLater := func(later logical.Attachment) bool { return later.Columns().Overlaps(logical.ColumnsOf(reached)) }
		if reached != nil && !slices.ContainsFunc(x.subqueries[i:], isLater) {
			guard(a, reached)
		}
	}
}

// maxGuards bounds the conditions that a guard repeats.
const maxGuards = 32

// reaches returns the condition under which a CASE computes the one part of it that reads
// columns. It is nil if that is the first condition, or if several parts read them.
func (x *exprBinder) reaches(columns logical.ColumnSet, conds, results []*expr.Expr) *expr.Expr {
	reads := func(e *expr.Expr) bool { return logical.ColumnsOf(e).Overlaps(columns) }
	parts := slices.Concat(conds, results)
	at := slices.IndexFunc(parts, reads)
	if at <= 0 || at > maxGuards || slices.ContainsFunc(parts[at+1:], reads) {
		return nil
	}
	yes, no := expr.Const(value.OfBool(true), value.BoolType), expr.Const(value.OfBool(false), value.BoolType)
	reached, passed := yes, at
	if at >= len(conds) {
		passed = at - len(conds)
	}
	for i, cond := range slices.Backward(conds[:min(passed+1, len(conds))]) {
		cond, err := x.binder.typed.Condition(cond)
		switch {
		case err != nil:
			return nil
		case i < passed:
			reached = logical.Choice(cond, no, reached)
		case at >= len(conds):
			reached = cond
		}
	}
	return reached
}
