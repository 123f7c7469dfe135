package bind

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/logical"
)

// bindGrouped binds the select list and GROUP BY, which may repeat or name
// each other's items.
func (blk *block) bindGrouped(g *grouping, selected *exprBinder, s *syntax.Select) (err error) {
	x, keys := g.binder.inClause(selected.scope, "GROUP BY"), make([]*expr.Expr, len(s.GroupBy))
	x.takesSets = true
	for i, item := range s.GroupBy {
		_, isName := item.(*syntax.ColumnRef)
		if _, isLiteral := item.(*syntax.Literal); !isName && !isLiteral {
			if keys[i], err = x.bindRepeatable(item, &selected.repeatable); err != nil {
				return err
			}
		}
	}
	if err := blk.bindItems(selected, s.Items); err != nil {
		return err
	}
	for i, e := range keys {
		if e == nil {
			e, err = blk.namedKey(x, s.GroupBy[i])
		} else {
			e, err = x.binder.typed.Settle(e)
		}
		if err != nil {
			return err
		}
		if slices.ContainsFunc(g.callIDs, logical.ColumnsOf(e).Has) {
			return errors.New("aggregates are not allowed in GROUP BY")
		}
		if slices.ContainsFunc(g.groupingCalls, func(c groupingCall) bool { return logical.ColumnsOf(e).Has(c.column.Index) }) {
			return errors.New("grouping operations are not allowed in GROUP BY")
		}
		keys[i] = e
	}
	if err := blk.groupBy(g, keys, s); err != nil {
		return fmt.Errorf("GROUP BY: %w", err)
	}
	g.explicitKeys = len(g.groups)
	// A subquery that a group key reads is computed before the grouping.
	var early []logical.Attachment
	early, selected.subqueries = splitByUse(selected.subqueries, logical.ColumnsOf(g.groups...))
	g.from.Attached = append(g.from.Attached, inLockstep(slices.Concat(x.subqueries, early))...)
	return nil
}

// groupBy gives g the keys of s, which have been bound.
func (blk *block) groupBy(g *grouping, keys []*expr.Expr, s *syntax.Select) error {
	if s.GroupingSets == nil {
		for _, key := range keys {
			if err := g.add(key); err != nil {
				return err
			}
		}
		return nil
	}
	if err := g.addSets(keys, s); err != nil {
		return err
	}
	// A constant stays as it is over a grouping, unless it is itself a key that can be masked.
	for i, f := range blk.fields {
		if f.expr.IsConstant() && slices.Contains(keys, f.expr) {
			blk.fields[i] = field{name: f.name, expr: g.results[withoutBoolCast(f.expr).Key()]}
		}
	}
	return nil
}

// namedKey binds a name or a position in GROUP BY, where a table's column hides
// an alias.
func (blk *block) namedKey(x *exprBinder, item syntax.Expr) (*expr.Expr, error) {
	if ref, ok := item.(*syntax.ColumnRef); !ok || len(x.scope.candidates(ref.Name, x.binder.typed.Dialect)) != 1 {
		at, err := blk.output(item, x.binder.typed.Dialect, "GROUP BY")
		if err != nil {
			return nil, err
		}
		if at >= 0 {
			return blk.fields[at].expr, nil
		}
	}
	return x.settled(item)
}
