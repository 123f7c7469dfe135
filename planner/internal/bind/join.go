package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// join binds a join. before is what a LATERAL subquery in it may name.
func (b *binder) join(j *syntax.Join, before *scope) (logical.Node, *scope, error) {
	atStart := b.selfMentions()
	left, ls, err := b.from(j.Left, before)
	if err != nil {
		return nil, nil, err
	}
	if j.Kind == syntax.InnerJoin || j.Kind == syntax.LeftJoin {
		if before, err = before.joinedWith(ls); err != nil {
			return nil, nil, err
		}
	}
	afterLeft := b.selfMentions()
	right, rs, err := b.from(j.Right, before)
	if err != nil {
		return nil, nil, err
	}
	if afterLeft > atStart && (j.Kind == syntax.RightJoin || j.Kind == syntax.FullJoin) ||
		b.selfMentions() > afterLeft && (j.Kind == syntax.LeftJoin || j.Kind == syntax.FullJoin) {
		return nil, nil, b.misplacedMention("on the optional side of an outer join")
	}
	outerCall, isOuterCall := outerExpansion(j, left, right)
	if isOuterCall {
		rs.sources[0].optional = true
	} else if j.Kind == syntax.LeftJoin || j.Kind == syntax.FullJoin {
		right = b.asOptional(right, rs)
	}
	if j.Kind == syntax.RightJoin || j.Kind == syntax.FullJoin {
		left = b.asOptional(left, ls)
	}
	sc, err := ls.joinedWith(rs)
	if err != nil {
		return nil, nil, err
	}
	if isOuterCall {
		both := logical.JoinOf(left)
		both.Attached = append(both.Attached, outerCall)
		return both, sc, nil
	}
	conds, err := b.using(j, ls, rs, sc)
	if err != nil {
		return nil, nil, err
	}
	if j.Kind == syntax.InnerJoin {
		both := b.innerJoin(left, right)
		both.Conds = append(both.Conds, conds...)
		return both, sc, b.filter(both, j.On, sc, "ON")
	}
	x := b.inClause(sc, "ON")
	on, err := x.optionalCondition(j.On)
	if err != nil {
		return nil, nil, err
	}
	conds = append(conds, factored(on)...)
	switch j.Kind {
	case syntax.FullJoin:
		markOptional(logical.JoinOf(left, right))
		n, err := b.fullJoin(b.bandJoin(logical.JoinOf(left)), b.bandJoin(logical.JoinOf(right)), conds, x.subqueries)
		return n, sc, err
	case syntax.RightJoin:
		left, right = right, left
	}
	markOptional(right)
	return b.leftJoin(logical.JoinOf(left), b.bandJoin(logical.JoinOf(right)), conds, x.subqueries), sc, nil
}

// asOptional returns n as a side that an outer join may lack. What it computes must be
// NULL where it is missing.
func (b *binder) asOptional(n logical.Node, sc *scope) logical.Node {
	for i := range sc.sources {
		sc.sources[i].optional = true
	}
	return b.materialize(n, sc, func(*expr.Expr) bool { return true })
}

// outerExpansion returns the attachment for LEFT JOIN f(...) ON true, where f reads left.
func outerExpansion(j *syntax.Join, left, right logical.Node) (logical.Attachment, bool) {
	on, _ := j.On.(*syntax.Literal)
	_, isFunction := j.Right.(*syntax.Function)
	if !isFunction || j.Kind != syntax.LeftJoin || on == nil || on.Kind != syntax.BoolLiteral || on.Text != "true" {
		return logical.Attachment{}, false
	}
	a, ok := lateralExpansion(right, left.Columns())
	a.Kind = exec.Left
	return a, ok
}

// aliasedJoin binds a join that has an alias, which hides the names of its tables.
func (b *binder) aliasedJoin(j *syntax.Join, before *scope) (*relation, error) {
	n, sc, err := b.join(j, &scope{outer: before})
	if err != nil {
		return nil, err
	}
	fields, err := sc.star(nil)
	return &relation{node: n, fields: fields}, err
}

// innerJoin joins left to right, which may read left's columns.
func (b *binder) innerJoin(left, right logical.Node) *logical.Join {
	own := left.Columns()
	if a, ok := lateralExpansion(right, own); ok {
		both := logical.JoinOf(left)
		both.Attached = append(both.Attached, a)
		return both
	}
	inputs := logical.JoinOf(right).Inputs()
	if !slices.ContainsFunc(inputs, func(in logical.Node) bool { return logical.FreeColumns(in).Overlaps(own) }) {
		return logical.JoinOf(left, right)
	}
	both := logical.JoinOf(left)
	a, number := b.lateral(right)
	both.Attached = append(both.Attached, a)
	// It is an inner join, so a left row without a partner drops out.
	both.Conds = append(both.Conds, expr.Not(expr.IsNull(number)))
	return both
}

// leftJoin attaches optional, which may read kept's columns. subqueries are those
// in conds.
func (b *binder) leftJoin(kept, optional *logical.Join, conds []*expr.Expr, subqueries []logical.Attachment) *logical.Join {
	for _, a := range subqueries {
		if a.Volatile() || a.Reads().Overlaps(optional.Columns()) {
			optional.Attached = append(optional.Attached, a)
		} else {
			kept.Attached = append(kept.Attached, a)
		}
	}
	a := logical.Attachment{Kind: exec.Left}
	// A volatile function in ON is called for each pair of rows.
	perPair := slices.ContainsFunc(subqueries, logical.Attachment.Volatile)
	if rest, pulled := pullConds(optional, kept.Columns()); rest != nil && !perPair {
		a.Right, a.Conds = rest, slices.Concat(conds, pulled)
	} else {
		optional.Conds = append(optional.Conds, conds...)
		a, _ = b.lateral(optional)
	}
	kept.Attached = append(kept.Attached, a)
	return kept
}

func (b *binder) fullJoin(left, right *logical.Join, conds []*expr.Expr, subqueries []logical.Attachment) (logical.Node, error) {
	for _, a := range subqueries {
		switch reads := a.Reads(); {
		case a.Volatile():
			return nil, unsupported("a volatile function in the ON of a FULL JOIN")
		case !reads.Overlaps(right.Columns()):
			left.Attached = append(left.Attached, a)
		case !reads.Overlaps(left.Columns()):
			right.Attached = append(right.Attached, a)
		default:
			return nil, unsupported("a subquery on both sides' columns in the ON of a FULL JOIN")
		}
	}
	return &logical.FullJoin{Left: left, Right: right, Conds: conds}, nil
}

// using binds USING or NATURAL: it returns the conditions, and merges their
// columns in sc.
func (b *binder) using(j *syntax.Join, left, right, sc *scope) ([]*expr.Expr, error) {
	d, names := b.typed.Dialect, j.Using
	if j.Natural {
		names = left.common(right, d)
	}
	if len(names) == 0 {
		return nil, nil
	}
	if d == syntax.MySQL {
		// The merged columns come in the order that they have in the first table,
		// which in a right join is the right one.
		if j.Kind == syntax.RightJoin {
			sc.unqualified = slices.Concat(right.unqualified, left.unqualified)
		}
		all := slices.Concat(sc.unqualified...)
		place := func(id syntax.Ident) int {
			return slices.IndexFunc(all, func(f field) bool { return strings.EqualFold(f.name, id.Text) })
		}
		names = slices.SortedStableFunc(slices.Values(names), func(a, b syntax.Ident) int { return place(a) - place(b) })
	}
	var conds []*expr.Expr
	var merged []field
	for i, id := range names {
		if d == syntax.Postgres && !j.Natural && matching(merged[:i], id, d) != nil {
			return nil, fmt.Errorf("USING names column %q more than once", id.Text)
		}
		l, err := left.column(syntax.Name{id}, d)
		if err != nil {
			return nil, fmt.Errorf("USING, on the left: %w", err)
		}
		r, err := right.column(syntax.Name{id}, d)
		if err != nil {
			return nil, fmt.Errorf("USING, on the right: %w", err)
		}
		cond, err := b.typed.Binary("=", l, r)
		if err != nil {
			return nil, err
		}
		if l, err = b.usingColumn(j.Kind, l, r); err != nil {
			return nil, err
		}
		conds = append(conds, cond)
		merged = append(merged, field{name: id.Text, expr: l})
		for i, fields := range sc.unqualified {
			if at := matching(fields, id, d); at != nil {
				sc.unqualified[i] = slices.Delete(slices.Clone(fields), at[0], at[0]+1)
			}
		}
	}
	sc.unqualified = slices.Insert(sc.unqualified, 0, merged)
	if j.UsingAlias.Text != "" {
		sc.sources = append(sc.sources, source{name: j.UsingAlias.Text, fields: merged})
	}
	return conds, nil
}

// usingColumn is the one column that USING makes of two. In PostgreSQL it has their
// common type, and in MySQL it is the column of the table whose rows are kept.
func (b *binder) usingColumn(kind syntax.JoinKind, l, r *expr.Expr) (*expr.Expr, error) {
	both, kept := []*expr.Expr{l, r}, 0
	if kind == syntax.RightJoin {
		kept = 1
	}
	switch {
	case kind == syntax.FullJoin:
		return b.typed.Call("coalesce", both)
	case b.mixedBands():
		return b.typed.Call("coalesce", []*expr.Expr{both[kept], both[1-kept]})
	case b.typed.Dialect == syntax.MySQL:
		return both[kept], nil
	case l.Type.Kind == value.Text && r.Type.Kind == value.Text && l.Type.Padded != r.Type.Padded:
		// Of char and varchar, the left one's type prevails.
		if kept == 1 && r.Type.Padded {
			return b.typed.Cast(r, syntax.TypeName{Name: "text"})
		}
		return both[kept], nil
	}
	common, _, err := b.typed.Unify("JOIN/USING", both)
	if err != nil {
		return nil, err
	}
	// An inner join takes the side that needs no conversion, and keeps its digits.
	if kind == syntax.InnerJoin && common[0] != l && common[1] == r && r.Type.Precision == 0 && r.Type.Length == 0 {
		kept = 1
	}
	return common[kept], nil
}
