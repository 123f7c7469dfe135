package bind

import (
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/syntax"
)

// row binds a list of values, a subquery of width columns, or a single value.
func (x *exprBinder) row(e syntax.Expr, width int) ([]*expr.Expr, error) {
	switch e := e.(type) {
	case *syntax.Subquery:
		return x.scalar(e.Query, width)
	case *syntax.Row:
		return x.rowItems(e)
	}
	return x.bindAll([]syntax.Expr{e})
}

// areLists reports whether a list of values is compared with each of operands value by
// value. Against anything else it is one row value.
func (x *exprBinder) areLists(operands ...syntax.Expr) bool {
	return x.binder.typed.Dialect == syntax.MySQL || !slices.ContainsFunc(operands, func(e syntax.Expr) bool {
		_, isRow := e.(*syntax.Row)
		_, isSubquery := e.(*syntax.Subquery)
		return !isRow && !isSubquery
	})
}

// compareWithRow binds left op right, where left is a list of values.
func (x *exprBinder) compareWithRow(op string, left *syntax.Row, rights ...syntax.Expr) (*expr.Expr, error) {
	l, err := x.rowItems(left)
	if err != nil {
		return nil, err
	}
	tests := make([]*expr.Expr, len(rights))
	for i, right := range rights {
		r, err := x.row(right, len(l))
		if err != nil {
			return nil, err
		}
		if tests[i], err = x.compareRows(op, l, r); err != nil {
			return nil, err
		}
	}
	return expr.Or(tests...), nil
}

// compareRows compares two rows as a dictionary orders words.
func (x *exprBinder) compareRows(op string, l, r []*expr.Expr) (_ *expr.Expr, err error) {
	if len(l) != len(r) {
		return nil, fmt.Errorf("a row of %d values can only be compared with another list of %[1]d values", len(l))
	}
	if len(l) > 1 {
		if err := typing.CheckTimeBesideText(slices.Concat(l, r)...); err != nil {
			return nil, err
		}
	}
	each := func(op string) []*expr.Expr {
		tests := make([]*expr.Expr, len(l))
		for i := 0; i < len(l) && err == nil; i++ {
			if tests[i], err = x.binder.typed.Binary(op, l[i], r[i]); err == nil {
				x.binder.noteCollation(tests[i].Args...)
			}
		}
		return tests
	}
	switch tests := each(op); {
	case err != nil:
		return nil, err
	case len(l) == 1 || op == "=" || op == "is not distinct from":
		return expr.And(tests...), nil
	case op == "<>" || op == "is distinct from":
		return expr.Or(tests...), nil
	case opposite[op] == "":
		return nil, unsupported("the operator " + op + " on rows")
	default:
		strict, weak := each(op[:1]), each(op[:1]+"=")
		test := tests[len(l)-1]
		// In this form the first value has a bound of its own, for an index to use.
		for i := range slices.Backward(l[:len(l)-1]) {
			test = expr.And(weak[i], expr.Or(strict[i], test))
		}
		return test, err
	}
}
