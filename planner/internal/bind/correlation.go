package bind

import (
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
