package bind

import (
	"errors"
	"slices"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/logical"
)

var errNotScalar = errors.New("perspective = scalar needs a SELECT with aggregate columns, and without DISTINCT")

// CheckPerspective refuses a query whose form does not suit the perspective.
func CheckPerspective(perspective string, q *syntax.Query) error {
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

// applyScalarPerspective applies the scalar perspective to a grouped block: it notes the
// aggregate columns, and adds the groups' keys, by which the answers of other
// snapshots are matched. It returns the query whose order and limit apply.
func (blk *block) applyScalarPerspective(g *grouping, q *syntax.Query, s *syntax.Select) (*syntax.Query, error) {
	var aggregates []int
	for i, call := range g.calls {
		if call.Name != "first" {
			aggregates = append(aggregates, g.callIDs[i])
		}
	}
	for i, f := range blk.fields {
		if slices.ContainsFunc(aggregates, logical.ColumnsOf(f.expr).Has) {
			g.binder.ranged = append(g.binder.ranged, i)
		}
	}
	if g.binder.ranged == nil || s.Distinct {
		return nil, errNotScalar
	}
	for _, id := range g.groupIDs[:g.explicitKeys] {
		blk.fields = append(blk.fields, field{expr: g.binder.columns.Ref(id)})
		g.binder.hidden++
	}
	if !g.binder.req.Variant {
		return q, nil
	}
	blk.having, blk.order = nil, nil
	return &syntax.Query{}, nil
}
