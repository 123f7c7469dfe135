package planner

import (
	"errors"
	"slices"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/logical"
)

var errNotScalar = errors.New("perspective = scalar needs a SELECT with aggregate columns, and without DISTINCT")

func checkPerspective(perspective string, q *syntax.Query) error {
	op, _ := q.Body.(*syntax.SetOp)
	_, isSelect := q.Body.(*syntax.Select)
	switch {
	case perspective == config.Projection && (op == nil || op.Op != "UNION" || op.All):
		return errors.New("perspective = projection counts the branches of a UNION, so the query must be one, without ALL")
	case perspective == config.Scalar && !isSelect:
		return errNotScalar
	}
	return nil
}

// ranged applies the scalar perspective to a grouped block: it notes the
// aggregate columns, and adds the groups' keys, by which the answers of other
// snapshots are matched. It returns the query whose order and limit apply.
func (blk *block) ranged(g *grouping, q *syntax.Query, s *syntax.Select) (*syntax.Query, error) {
	var aggregates []int
	for i, call := range g.calls {
		if call.Name != "first" {
			aggregates = append(aggregates, g.callIDs[i])
		}
	}
	for i, f := range blk.fields {
		if slices.ContainsFunc(aggregates, logical.ColumnsOf(f.expr).Has) {
			g.ranged = append(g.ranged, i)
		}
	}
	if g.ranged == nil || s.Distinct {
		return nil, errNotScalar
	}
	for _, id := range g.groupIDs[:g.written] {
		blk.fields, g.hidden = append(blk.fields, field{expr: g.columns.Ref(id)}), g.hidden+1
	}
	if !g.req.Variant {
		return q, nil
	}
	blk.having, blk.order = nil, nil
	return &syntax.Query{}, nil
}
