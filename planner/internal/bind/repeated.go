package bind

import (
	"reflect"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/syntax"
)

// Each binding of a subquery makes new columns. GROUP BY and DISTINCT must recognize
// an expression in other clauses, so one that holds a subquery is bound only once.

// boundText is an expression's text and its meaning.
type boundText struct {
	text  syntax.Expr
	bound *expr.Expr
}

// boundBefore returns the meaning that e has been given before, or nil.
func (x *exprBinder) boundBefore(e syntax.Expr) *expr.Expr {
	at := slices.IndexFunc(x.repeatable, func(w boundText) bool { return reflect.DeepEqual(w.text, e) })
	if at < 0 {
		return nil
	}
	return x.repeatable[at].bound
}

// bindRepeatable binds e, and adds it to list if it holds a subquery.
func (x *exprBinder) bindRepeatable(e syntax.Expr, list *[]boundText) (*expr.Expr, error) {
	before := x.countSubqueries()
	bound, err := x.bind(e)
	if err == nil && x.countSubqueries() > before {
		*list = append(*list, boundText{e, bound})
	}
	return bound, err
}

// countSubqueries includes those inside aggregates, which are attached beneath the grouping.
func (x *exprBinder) countSubqueries() int {
	if x.grouping == nil {
		return len(x.subqueries)
	}
	return len(x.subqueries) + len(x.grouping.from.Attached)
}
