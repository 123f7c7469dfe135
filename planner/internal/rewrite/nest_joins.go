package rewrite

import (
	"slices"

	"github.com/mediator/mediator/planner/internal/logical"
)

// nestJoins avoids a product of inputs that only an attachment's columns link.
// Attachments come after the inner join, which would therefore pair every row of
// such inputs with every other. So the inputs on one side, with what is attached to
// them, become a single input.
func nestJoins(_ *rewriter, n logical.Node) logical.Node {
	j, ok := n.(*logical.Join)
	if !ok {
		return n
	}
	for len(j.Attached) > 0 {
		side := sideToNest(j)
		if side == nil {
			break
		}
		nested := side.Columns()
		j = logical.JoinOf(j)
		j.Inner = slices.DeleteFunc(j.Inner, func(in logical.Node) bool { return slices.Contains(side.Inner, in) })
		j.Attached = slices.DeleteFunc(j.Attached, func(a logical.Attachment) bool { return a.Columns().Overlaps(nested) })
		// A Compute of nothing keeps logical.JoinOf from merging the side back in.
		j.Inner = append(j.Inner, &logical.Compute{Input: side})
	}
	return j
}

// sideToNest returns a group of j's inputs with its attachments, such that a
// condition links those attachments to the rest of j. It returns nil if there is none.
func sideToNest(j *logical.Join) *logical.Join {
	groups := linkedInputs(j)
	if len(groups) < 2 {
		return nil
	}
	all := j.Columns()
	for _, side := range groups {
		own := attachReady(side, j.Attached)
		attached, others := own.Without(side.InnerColumns()), all.Without(own)
		for _, c := range j.Conds {
			if read := logical.ColumnsOf(c); read.Overlaps(attached) && read.Overlaps(others) {
				return side
			}
		}
	}
	return nil
}

// linkedInputs divides j's inner inputs into the groups that conditions link without
// the help of an attachment.
func linkedInputs(j *logical.Join) []*logical.Join {
	groups := make([]*logical.Join, len(j.Inner))
	columns := make([]logical.ColumnSet, len(j.Inner))
	for i, in := range j.Inner {
		groups[i] = &logical.Join{Inner: []logical.Node{in}}
		columns[i] = in.Columns()
	}
	early, _ := logical.ColumnSet{}.With(columns...).Split(j.Conds)
	for _, c := range early {
		read := logical.ColumnsOf(c)
		first := slices.IndexFunc(columns, read.Overlaps)
		for i := len(groups) - 1; i > first; i-- {
			if read.Overlaps(columns[i]) {
				groups[first].Inner = append(groups[first].Inner, groups[i].Inner...)
				columns[first] = columns[first].With(columns[i])
				groups = slices.Delete(groups, i, i+1)
				columns = slices.Delete(columns, i, i+1)
			}
		}
	}
	return groups
}

// attachReady adds to side those attachments that read nothing outside it, and returns
// the columns that it then has.
func attachReady(side *logical.Join, attachments []logical.Attachment) logical.ColumnSet {
	own := side.Columns()
	for _, a := range attachments {
		if len(a.Reads().Without(own)) == 0 && len(a.Columns()) > 0 && !a.Volatile() {
			side.Attached = append(side.Attached, a)
			own = own.With(a.Columns())
		}
	}
	return own
}
