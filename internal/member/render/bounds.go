package render

import (
	"cmp"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel/nested"
	"github.com/mediator/mediator/internal/value"
)

// asBounds turns a test of whether a constant range holds a value into comparisons with its
// bounds, which every member can make. It returns nil for any other expression.
func (r *Renderer) asBounds(e *expr.Expr) *expr.Expr {
	if e.Op != expr.OpFunc || e.Name != "range_contains" && e.Name != "range_within" {
		return nil
	}
	whole, part := e.Args[0], e.Args[1]
	if e.Name == "range_within" {
		whole, part = part, whole
	}
	if !whole.IsConstant() || !whole.IsNestedKey() || part.Name != nested.PointKey {
		return nil
	}
	point, t := keyed(part), keyed(whole).Type
	against := func(op expr.Op, v value.Value) *expr.Expr {
		return expr.Compare(op, point, expr.Const(v, t.Parts.Element))
	}
	text := r.Constant(keyed(whole))
	if text.IsNull() {
		return against(expr.OpLt, text)
	}
	ranges, err := nested.ReadRanges(r.env, text.Str, t)
	r.Fail(err)
	// Like the test itself, these two are NULL for NULL.
	zero := value.Value{Kind: point.Type.Kind}
	never := expr.And(against(expr.OpLt, zero), against(expr.OpGe, zero))
	always := expr.Not(never)
	var tests []*expr.Expr
	for _, one := range ranges {
		var bounds []*expr.Expr
		if !one.Lower.Value.IsNull() {
			bounds = append(bounds, against(after[one.Lower.Side], one.Lower.Value))
		}
		if !one.Upper.Value.IsNull() {
			bounds = append(bounds, against(comparisons[after[one.Upper.Side]].negated, one.Upper.Value))
		}
		tests = append(tests, cmp.Or(expr.And(bounds...), always))
	}
	return cmp.Or(expr.Or(tests...), never)
}

// after has the comparison with an edge's value that is true beyond the edge.
var after = map[nested.Side]expr.Op{nested.Below: expr.OpGe, nested.Above: expr.OpGt}
