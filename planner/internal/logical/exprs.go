package logical

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// BoolConst returns true or false as an expression.
func BoolConst(v bool) *expr.Expr { return expr.Const(value.OfBool(v), value.BoolType) }

// BigintConst returns n as an expression of type bigint.
func BigintConst(n int64) *expr.Expr { return expr.Const(value.OfInt(n), value.Int8Type) }

// Choice is CASE WHEN cond THEN yes ELSE no END, for two values of one type.
// A nil no is NULL.
func Choice(cond, yes, no *expr.Expr) *expr.Expr {
	if no == nil {
		no = expr.Const(value.Value{}, yes.Type)
	}
	return &expr.Expr{Op: expr.OpCase, Type: no.Type, Args: []*expr.Expr{cond, yes, no}}
}

// AggregateOf returns a call of count, or of an aggregate whose result has arg's type.
func AggregateOf(name string, arg *expr.Expr) expr.Aggregate {
	a := expr.Aggregate{Name: name, Type: arg.Type, Args: []*expr.Expr{arg}}
	if name == "count" {
		a.Type = value.Int8Type
	}
	return a
}

// OrEmpty is an aggregate's result where its group was found, and elsewhere
// its value over no rows.
func OrEmpty(found, result *expr.Expr, call expr.Aggregate) *expr.Expr {
	if empty := call.Empty(); !empty.IsNull() {
		return Choice(found, result, expr.Const(empty, call.Type))
	}
	return result
}

// Literal computes e if it is the same for every run of the statement.
func Literal(e *expr.Expr) (value.Value, bool) {
	fixed := true
	e.Walk(func(sub *expr.Expr) bool {
		fixed = fixed && sub.Op != expr.OpColumn && sub.Op != expr.OpParam && sub.Op != expr.OpFunc
		return fixed
	})
	if !fixed {
		return value.Value{}, false
	}
	v, err := e.Constant(nil)
	return v, err == nil
}

// Size counts the terms of e.
func Size(e *expr.Expr) (n int) {
	e.Walk(func(*expr.Expr) bool {
		n++
		return true
	})
	return n
}

// Substitute replaces the columns ids in e by exprs.
func Substitute(e *expr.Expr, ids []int, exprs []*expr.Expr) *expr.Expr {
	return e.Rewrite(func(sub *expr.Expr) *expr.Expr {
		if at := slices.Index(ids, sub.Index); sub.Op == expr.OpColumn && at >= 0 {
			return exprs[at]
		}
		return nil
	})
}

// SubstituteAll applies Substitute to each of conds.
func SubstituteAll(conds []*expr.Expr, ids []int, exprs []*expr.Expr) []*expr.Expr {
	return MapExprs(conds, func(c *expr.Expr) *expr.Expr { return Substitute(c, ids, exprs) })
}

// MapExprs returns f of each expression. Nil ones stay nil.
func MapExprs(exprs []*expr.Expr, f func(*expr.Expr) *expr.Expr) []*expr.Expr {
	out := slices.Clone(exprs)
	for i, e := range out {
		if e != nil {
			out[i] = f(e)
		}
	}
	return out
}

// MapOrder returns order with f applied to each key.
func MapOrder(order []expr.SortKey, f func(*expr.Expr) *expr.Expr) []expr.SortKey {
	out := slices.Clone(order)
	for i, k := range out {
		out[i].Expr = f(k.Expr)
	}
	return out
}

// SortExprs lists the expressions that order sorts by.
func SortExprs(order []expr.SortKey) []*expr.Expr {
	exprs := make([]*expr.Expr, len(order))
	for i, k := range order {
		exprs[i] = k.Expr
	}
	return exprs
}

// IDsOf returns the numbers of expressions that are plain columns.
func IDsOf(columns []*expr.Expr) []int {
	ids := make([]int, len(columns))
	for i, c := range columns {
		ids[i] = c.Index
	}
	return ids
}

// DistinctExprs returns the first of each set of equal expressions, in a new list.
func DistinctExprs(exprs []*expr.Expr) []*expr.Expr {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(exprs), func(e *expr.Expr) bool {
		key := e.Key()
		known := seen[key]
		seen[key] = true
		return known
	})
}
