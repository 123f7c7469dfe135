package render

import (
	"fmt"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

var comparisons = map[expr.Op]struct {
	sql              string
	negated, swapped expr.Op
}{
	expr.OpEq: {" = ", expr.OpNe, expr.OpEq},
	expr.OpNe: {" <> ", expr.OpEq, expr.OpNe},
	expr.OpLt: {" < ", expr.OpGe, expr.OpGt},
	expr.OpLe: {" <= ", expr.OpGt, expr.OpGe},
	expr.OpGt: {" > ", expr.OpLe, expr.OpLt},
	expr.OpGe: {" >= ", expr.OpLt, expr.OpLe},
}

func (r *Renderer) comparison(op expr.Op, a, b *expr.Expr) (string, bool) {
	if a.IsNestedKey() {
		return r.compareNested(op, a, b)
	}
	if a.IsConstant() {
		op, a, b = comparisons[op].swapped, b, a
	}
	if !b.IsConstant() {
		return r.compareOperands(op, a, b)
	}
	o, values, ok := r.against(a, []*expr.Expr{b})
	ordered := op != expr.OpEq && op != expr.OpNe
	// Text that is no UUID has no place among UUIDs.
	if !ok || o.Equal == "" || ordered && (o.Sort == "" || o.Type.Kind == value.UUID && a.Type.Kind != value.UUID) {
		return "", false
	}
	if values[0].IsNull() {
		return Never, true
	}
	if ordered {
		return r.bound(&o, op, values[0]), true
	}
	v, possible := equalTo(r.Dialect, &o, values[0])
	switch {
	case op == expr.OpEq && possible:
		return r.membership([]Operand{o}, [][]value.Value{{v}}), true
	case op == expr.OpEq:
		return Never, true
	case possible:
		return r.compare(Side{Operand: &o, SQL: o.Equal}, op, v), true
	}
	return o.present(), true
}

// against returns e as an operand, and the values of the constants that it is compared with.
func (r *Renderer) against(e *expr.Expr, constants []*expr.Expr) (Operand, []value.Value, bool) {
	collation := ""
	if e.Op == expr.OpCollate {
		collation, e = e.Name, e.Args[0]
	}
	o, ok := r.Operand(e)
	if !ok {
		return o, nil, false
	}
	values := make([]value.Value, len(constants))
	for i, c := range constants {
		if collation != "" && c.Op == expr.OpCollate && c.Name == collation {
			c = c.Args[0]
		} else if collation != "" && (c.Op != expr.OpConst || !c.Value.IsNull()) {
			return o, nil, false
		}
		values[i] = r.Constant(c)
	}
	if collation != "" {
		o, ok = r.Dialect.Collated(o, collation, values)
	}
	return o, values, ok
}

func (r *Renderer) compare(s Side, op expr.Op, v value.Value) string {
	return s.SQL + comparisons[op].sql + r.Dialect.Literal(&r.Params, s, v)
}

// bound writes a comparison by order. If the operand cannot hold v, the nearest value below v is
// used instead.
func (r *Renderer) bound(o *Operand, op expr.Op, v value.Value) string {
	v, equal, err := floor(r.Dialect, o, v)
	below := op == expr.OpLt || op == expr.OpLe
	switch {
	case err != nil:
		r.Fail(err)
		return Never
	case v.IsNull() && below:
		return Never
	case v.IsNull():
		return o.present()
	case !equal && below:
		op = expr.OpLe
	case !equal:
		op = expr.OpGt
	}
	probe := Always
	if o.Ranges && r.Dialect.Probes(*o, v) {
		probe = r.probe(o, op, v)
		if o.Valid != "" && !o.Traits.Has(schema.Unenforced) {
			return and(probe, o.Valid)
		}
	}
	return and(probe, r.compare(Side{Operand: o, SQL: o.Sort}, op, v))
}

func (r *Renderer) probe(o *Operand, op expr.Op, v value.Value) string {
	if op == expr.OpLt || op == expr.OpLe {
		v.Int += o.Slack
	} else {
		v.Int -= o.Slack
	}
	return r.compare(Side{Operand: o, SQL: o.Probe, Probing: true}, op, v)
}

func (r *Renderer) compareOperands(op expr.Op, a, b *expr.Expr) (string, bool) {
	collation := ""
	if a.Op == expr.OpCollate && b.Op == expr.OpCollate && a.Name == b.Name {
		collation, a, b = a.Name, a.Args[0], b.Args[0]
	}
	left, leftOK := r.Operand(a)
	right, rightOK := r.Operand(b)
	if op == expr.OpEq {
		left, right = r.unchecked(left), r.unchecked(right)
	}
	if leftOK && rightOK && collation != "" {
		left, leftOK = r.Dialect.Collated(left, collation, nil)
		right, rightOK = r.Dialect.Collated(right, collation, nil)
		// Two enums with the same labels are still two types.
		leftOK = leftOK && (collation != kernel.EnumOrder || left.Type.Enum == right.Type.Enum)
	}
	if !leftOK || !rightOK || left.Type.Kind != right.Type.Kind && (!ExactNumber(left.Type) || !ExactNumber(right.Type)) {
		return "", false
	}
	x, y := left.Sort, right.Sort
	if left.Family == right.Family && (op == expr.OpEq || op == expr.OpNe) {
		x, y = left.Equal, right.Equal
	}
	sql := x + comparisons[op].sql + y
	if op == expr.OpEq {
		if left.Stray != "" || right.Stray != "" {
			return "", false // No index could serve the join.
		}
		sql = and(joinProbe(left, right), sql)
	}
	return sql, x != "" && y != ""
}

// joinProbe returns a condition that the operands' equality implies, and that indexes can serve.
func joinProbe(a, b Operand) string {
	switch {
	case a.Probe == "" || b.Probe == "":
		return Always
	case a.Family == b.Family:
		return a.Probe + " = " + b.Probe
	}
	adopt := func(host, guest Operand) string {
		if host.Adopt == "" {
			return Always
		}
		return host.Probe + " = " + fmt.Sprintf(host.Adopt, guest.Probe)
	}
	return and(adopt(a, b), adopt(b, a))
}
