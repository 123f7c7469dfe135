package bind

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/syntax"
)

func (blk *block) bindOrder(x *exprBinder, items []syntax.OrderItem) error {
	x.columnsFirst = true
	for _, item := range items {
		e, err := blk.key(x, item.Expr, "ORDER BY")
		if err != nil {
			return err
		}
		if slices.ContainsFunc(blk.fields, func(f field) bool { return x.binder.isNestedKey(e, f.expr) }) {
			blk.selectedKeys = append(blk.selectedKeys, len(blk.order))
		}
		blk.order = append(blk.order, expr.SortKey{Expr: e, Desc: item.Desc, NullsFirst: item.NullsFirst})
	}
	return nil
}

// isNestedKey reports whether e is an array, a row or the like, and key is what it sorts by.
func (b *binder) isNestedKey(key, e *expr.Expr) bool {
	if e.Type.Parts == nil {
		return false
	}
	own, err := b.sortKey(e)
	return err == nil && own.Key() == key.Key()
}

// orderSuitsDistinct reports whether ORDER BY names no other key before it has
// named all of DISTINCT ON's.
func (blk *block) orderSuitsDistinct() bool {
	pending, seen := map[string]bool{}, map[string]bool{}
	for _, e := range blk.distinctOn {
		pending[e.Key()] = true
	}
	for _, k := range blk.order {
		key := k.Expr.Key()
		if len(pending) > 0 && !pending[key] && !seen[key] {
			return false
		}
		delete(pending, key)
		seen[key] = true
	}
	return true
}

// key binds what to sort by, where a result column hides a table's.
func (blk *block) key(x *exprBinder, item syntax.Expr, clause string) (e *expr.Expr, _ error) {
	at, err := blk.output(item, x.binder.typed.Dialect, clause)
	if err != nil {
		return nil, err
	}
	if at >= 0 {
		e = blk.fields[at].expr
	} else if aliased := blk.selectedColumn(x, item); aliased != nil {
		e = aliased
	} else if e, err = x.bindRepeatable(item, &x.repeatable); err != nil {
		return nil, err
	}
	if e, err = x.binder.typed.Settle(e); err == nil {
		e, err = x.binder.sortKey(e)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", clause, err)
	}
	return e, nil
}

// position reads e as a place in a list.
func position(e syntax.Expr) (int, bool) {
	l, ok := e.(*syntax.Literal)
	if !ok || l.Kind != syntax.NumberLiteral {
		return 0, false
	}
	n, err := strconv.Atoi(l.Text)
	return n, err == nil
}

// output finds the result column that e means by position or name, else -1.
func (blk *block) output(e syntax.Expr, d syntax.Dialect, clause string) (int, error) {
	switch e := e.(type) {
	case *syntax.Literal:
		if n, ok := position(e); ok {
			if n < 1 || n > len(blk.fields) {
				return 0, fmt.Errorf("%s position %d is not in the select list", clause, n)
			}
			return n - 1, nil
		}
		if d == syntax.Postgres {
			return 0, fmt.Errorf("non-integer constant in %s", clause)
		}
	case *syntax.ColumnRef:
		if len(e.Name) > 1 {
			break
		}
		found := matching(blk.fields, e.Name[0], d)
		for _, at := range found {
			if blk.fields[at].expr.Key() != blk.fields[found[0]].expr.Key() {
				return 0, fmt.Errorf("%s %q is ambiguous", clause, e.Name.String())
			}
		}
		if found != nil {
			return found[0], nil
		}
	}
	return -1, nil
}

// selectedColumn returns the selected column that MySQL takes an unqualified name to mean,
// or nil. With USING, that can be one side's column and not the merged one.
func (blk *block) selectedColumn(x *exprBinder, item syntax.Expr) *expr.Expr {
	ref, ok := item.(*syntax.ColumnRef)
	if !ok || len(ref.Name) > 1 || x.binder.typed.Dialect != syntax.MySQL || len(x.scope.candidates(ref.Name, syntax.MySQL)) != 1 {
		return nil
	}
	if found := matching(blk.selected, ref.Name[0], syntax.MySQL); found != nil {
		return blk.selected[found[0]].expr
	}
	return nil
}
