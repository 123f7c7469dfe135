package planner

import (
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

// rejectsNull reports whether conds drop the rows in which columns are all NULL.
func rejectsNull(conds []*expr.Expr, columns logical.ColumnSet) bool {
	return slices.ContainsFunc(conds, func(c *expr.Expr) bool { return c.RejectsNull(columns.Has) })
}

// withoutNeedlessOuterJoins makes inner joins of the left joins whose
// unmatched rows j's conditions would drop anyway, and of the single rows that
// they equate with something, which may then drive the join.
func withoutNeedlessOuterJoins(j *logical.Join) *logical.Join {
	for {
		at := slices.IndexFunc(j.Attached, func(a logical.Attachment) bool {
			optional := a.Columns()
			if a.Single {
				return slices.ContainsFunc(j.Conds, func(c *expr.Expr) bool { return c.Op == expr.OpEq && logical.ColumnsOf(c).Overlaps(optional) })
			}
			return a.Kind == exec.Left && a.Outer == nil && rejectsNull(j.Conds, optional)
		})
		if at < 0 {
			return j
		}
		a := j.Attached[at]
		// What was attached inside the optional side keeps its place, before the
		// attachments that may read it.
		inner := logical.JoinOf(a.Right)
		j.Attached = slices.Concat(j.Attached[:at], inner.Attached, j.Attached[at+1:])
		j.Inner = append(j.Inner, inner.Inner...)
		j.Conds = slices.Concat(j.Conds, inner.Conds, a.Conds)
	}
}

// nested keeps inputs that only an attachment's columns link from being joined
// every row to every row: it makes one input of the linked ones on one side and
// what is attached to them.
func nested(j *logical.Join) *logical.Join {
	for len(j.Attached) > 0 {
		groups, all := linkedInputs(j), j.Columns()
		at := slices.IndexFunc(groups, func(g *logical.Join) bool {
			own := takeAttached(g, j.Attached)
			added, others := own.Without((&logical.Join{Inner: g.Inner}).Columns()), all.Without(own)
			return len(groups) > 1 && slices.ContainsFunc(j.Conds, func(c *expr.Expr) bool {
				return logical.ColumnsOf(c).Overlaps(added) && logical.ColumnsOf(c).Overlaps(others)
			})
		})
		if at < 0 {
			break
		}
		g := groups[at]
		own := g.Columns()
		j.Inner = append(slices.DeleteFunc(j.Inner, func(in logical.Node) bool { return slices.Contains(g.Inner, in) }), &logical.Compute{Input: g})
		j.Attached = slices.DeleteFunc(j.Attached, func(a logical.Attachment) bool { return a.Columns().Overlaps(own) })
	}
	return j
}

// linkedInputs parts j's inputs into the groups that conditions on inputs alone link.
func linkedInputs(j *logical.Join) []*logical.Join {
	groups, columns := make([]*logical.Join, len(j.Inner)), make([]logical.ColumnSet, len(j.Inner))
	for i, in := range j.Inner {
		groups[i], columns[i] = &logical.Join{Inner: []logical.Node{in}}, in.Columns()
	}
	early, _ := logical.ColumnSet{}.With(columns...).Split(j.Conds)
	for _, c := range early {
		read := logical.ColumnsOf(c)
		first := slices.IndexFunc(columns, read.Overlaps)
		for i := len(groups) - 1; i > first; i-- {
			if read.Overlaps(columns[i]) {
				groups[first].Inner, columns[first] = append(groups[first].Inner, groups[i].Inner...), columns[first].With(columns[i])
				groups, columns = slices.Delete(groups, i, i+1), slices.Delete(columns, i, i+1)
			}
		}
	}
	return groups
}

// takeAttached adds to j those of all that need nothing else, and returns the
// columns that it then provides.
func takeAttached(j *logical.Join, all []logical.Attachment) logical.ColumnSet {
	own := j.Columns()
	for _, a := range all {
		if len(a.Reads().Without(own)) == 0 && len(a.Columns()) > 0 {
			j.Attached, own = append(j.Attached, a), own.With(a.Columns())
		}
	}
	return own
}
