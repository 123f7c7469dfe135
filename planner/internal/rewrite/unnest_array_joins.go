package rewrite

import (
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel/sets"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// unnestArrayJoins makes an equality of a join on b.id = ANY (a.ids), by giving a's row once
// for each distinct element. The join can then hash, and send keys, instead of testing
// every pair.
func unnestArrayJoins(r *rewriter, n logical.Node) logical.Node {
	j, ok := n.(*logical.Join)
	if !ok || !slices.ContainsFunc(j.Exprs(), isMembership) {
		return n
	}
	if early, _ := innerConds(j); !r.matching.matched {
		// A join index that holds such a join needs to find the condition as it is written.
		if scan := r.matching.best(j.Inner, early); scan != nil && slices.ContainsFunc(scan.Known, isMembership) {
			return n
		}
	}
	out := withConds(j, j.Conds)
	out.Attached = nil
	for i, c := range j.Conds {
		if isMembership(c) && linksInputs(j, c) {
			var elements logical.Attachment
			elements, out.Conds[i] = unnested(r.columns, c, c.Args[0])
			out.Attached = append(out.Attached, elements)
		}
	}
	for _, a := range j.Attached {
		if at := slices.IndexFunc(a.Conds, isMembership); at >= 0 && a.Kind == exec.Left && a.Outer == nil {
			a = unnestAttached(r, a, at)
		}
		out.Attached = append(out.Attached, a)
	}
	return out
}

// isMembership reports whether e tests if a value of the row equals an element of an array
// of the row. e may be nil.
func isMembership(e *expr.Expr) bool {
	if e == nil || e.Op != expr.OpEach || e.Name != expr.EachAny || e.Args[0].IsConstant() || e.Args[1].Op != expr.OpEq {
		return false
	}
	sought, element := e.Args[1].Args[0], e.Args[1].Args[1]
	return len(sought.Columns()) > 0 && len(element.Columns()) == 0
}

// linksInputs reports whether a membership has its array in one inner input of j, and its
// value in others that no equality links that input to.
func linksInputs(j *logical.Join, membership *expr.Expr) bool {
	for _, group := range linkedInputs(withConds(j, slices.DeleteFunc(slices.Clone(j.Conds), func(c *expr.Expr) bool { return c.Op != expr.OpEq }))) {
		if own := group.Columns(); own.Covers(membership.Args[0]) {
			return !own.Overlaps(logical.ColumnsOf(membership.Args[1]))
		}
	}
	return false
}

// unnested returns the expansion of array, which stands for the membership's own, and the
// equality that then takes the membership's place.
func unnested(columns *logical.ColumnTable, membership, array *expr.Expr) (logical.Attachment, *expr.Expr) {
	sought, element := membership.Args[1].Args[0], membership.Args[1].Args[1]
	if element.Op != expr.OpElement {
		array = expr.Each(expr.EachArray, value.ArrayOf(element.Type), array, element)
	}
	a := logical.Expand(columns, expr.SetCall{Name: sets.DistinctElements, Args: []*expr.Expr{array}, Types: []value.Type{element.Type}})
	return a, expr.Compare(expr.OpEq, sought, columns.Ref(a.Expansion.IDs[0]))
}

// unnestAttached rewrites the left join a, whose condition at is a membership.
func unnestAttached(r *rewriter, a logical.Attachment, at int) logical.Attachment {
	membership, right := a.Conds[at], a.Right.Columns()
	if keys, _, _ := logical.Equalities(a.Conds, a.Reads(), right); keys != nil {
		return a
	}
	array, sought := logical.ColumnsOf(membership.Args[0]), logical.ColumnsOf(membership.Args[1])
	a.Conds = slices.Clone(a.Conds)
	switch {
	case right.Covers(membership.Args[0]) && !right.Overlaps(sought):
		var elements logical.Attachment
		elements, a.Conds[at] = unnested(r.columns, membership, membership.Args[0])
		both := logical.JoinOf(a.Right)
		both.Attached = append(both.Attached, elements)
		a.Right = both
	case right.Covers(membership.Args[1]) && !right.Overlaps(array):
		// A left row must not come once for each element without a partner. So the right side
		// is joined with the elements of each distinct array, as a correlated subquery is.
		outer := r.columns.New(r.columns.Format(membership.Args[0]), membership.Args[0].Type)
		elements, equal := unnested(r.columns, membership, outer)
		partners := logical.JoinOf(elements.Alone(), a.Right)
		partners.Conds = append(partners.Conds, equal)
		d := &logical.Dependent{Input: partners, Free: []int{outer.Index}, Domain: r.columns.New("outer row", value.Int8Type).Index}
		d.IDs = r.columns.NewDomain(d.Free)
		a.Outer, a.Domain, a.Right = membership.Args[:1], d.Domain, decorrelate(r, d)
		a.Conds[at] = expr.Compare(expr.OpEq, r.columns.Ref(d.Domain), r.columns.Ref(d.IDs[0]))
	}
	return a
}
