package logical

import (
	"strings"

	"github.com/mediator/mediator/internal/expr"
)

// ListText writes exprs with commas between them. text writes one expression.
func ListText(exprs []*expr.Expr, text func(*expr.Expr) string) string {
	parts := make([]string, len(exprs))
	for i, e := range exprs {
		parts[i] = text(e)
	}
	return strings.Join(parts, ", ")
}

// OrderText writes what follows ORDER BY. text writes one expression.
func OrderText(order []expr.SortKey, text func(*expr.Expr) string) string {
	parts := make([]string, len(order))
	for i, k := range order {
		parts[i] = text(k.Expr)
		if k.Desc {
			parts[i] += " DESC"
		}
		switch {
		case k.NullsFirst && !k.Desc:
			parts[i] += " NULLS FIRST"
		case !k.NullsFirst && k.Desc:
			parts[i] += " NULLS LAST"
		}
	}
	return strings.Join(parts, ", ")
}

// CallText writes the call of an aggregate. text writes one expression.
func CallText(a expr.Aggregate, text func(*expr.Expr) string) string {
	args := "*"
	if len(a.Args) > 0 {
		args = ListText(a.Args, text)
	}
	if a.Distinct {
		args = "DISTINCT " + args
	}
	if len(a.Order) > 0 {
		args += " ORDER BY " + OrderText(a.Order, text)
	}
	call := a.Name + "(" + args + ")"
	if a.Variant != "" {
		call += " [" + a.Variant + "]"
	}
	if a.Filter != nil {
		call += " FILTER (WHERE " + text(a.Filter) + ")"
	}
	return call
}
