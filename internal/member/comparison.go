package member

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

func (r *renderer) comparison(op expr.Op, a, b *expr.Expr) (string, bool) {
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
		return never, true
	}
	if ordered {
		return r.bound(&o, op, values[0]), true
	}
	v, possible := equalTo(r.d, &o, values[0])
	switch {
	case op == expr.OpEq && possible:
		return r.member([]Operand{o}, [][]value.Value{{v}}), true
	case op == expr.OpEq:
		return never, true
	case possible:
		return r.compare(Side{Operand: &o, SQL: o.Equal}, op, v), true
	}
	return o.present(), true
}

// against gives the operand e, and the values of the constants it is compared with.
func (r *renderer) against(e *expr.Expr, constants []*expr.Expr) (Operand, []value.Value, bool) {
	collation := ""
	if e.Op == expr.OpCollate {
		collation, e = e.Name, e.Args[0]
	}
	o, ok := r.operand(e)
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
		values[i] = r.constant(c)
	}
	if collation != "" {
		o, ok = r.d.Collated(o, collation, values)
	}
	return o, values, ok
}

func (r *renderer) compare(s Side, op expr.Op, v value.Value) string {
	return s.SQL + comparisons[op].sql + r.d.Literal(&r.params, s, v)
}

// bound compares by order. A value that the member lacks gives way to the
// nearest one below it.
func (r *renderer) bound(o *Operand, op expr.Op, v value.Value) string {
	v, equal, err := floor(r.d, o, v)
	below := op == expr.OpLt || op == expr.OpLe
	switch {
	case err != nil:
		r.fail(err)
		return never
	case v.IsNull() && below:
		return never
	case v.IsNull():
		return o.present()
	case !equal && below:
		op = expr.OpLe
	case !equal:
		op = expr.OpGt
	}
	probe := always
	if o.Ranges && r.d.Probes(*o, v) {
		if probe = r.probe(o, op, v); o.Valid != "" && !o.Traits.Has(schema.Unenforced) {
			return and(probe, o.Valid)
		}
	}
	return and(probe, r.compare(Side{Operand: o, SQL: o.Sort}, op, v))
}

func (r *renderer) probe(o *Operand, op expr.Op, v value.Value) string {
	if op == expr.OpLt || op == expr.OpLe {
		v.Int += o.Slack
	} else {
		v.Int -= o.Slack
	}
	return r.compare(Side{Operand: o, SQL: o.Probe, Probing: true}, op, v)
}

func (r *renderer) compareOperands(op expr.Op, a, b *expr.Expr) (string, bool) {
	collation := ""
	if a.Op == expr.OpCollate && b.Op == expr.OpCollate && a.Name == b.Name {
		collation, a, b = a.Name, a.Args[0], b.Args[0]
	}
	left, leftOK := r.operand(a)
	right, rightOK := r.operand(b)
	if op == expr.OpEq {
		left, right = r.unchecked(left), r.unchecked(right)
	}
	if leftOK && rightOK && collation != "" {
		left, leftOK = r.d.Collated(left, collation, nil)
		right, rightOK = r.d.Collated(right, collation, nil)
		// Two enums with the same labels are still two types.
		leftOK = leftOK && (collation != kernel.EnumOrder || left.Type.Enum == right.Type.Enum)
	}
	if !leftOK || !rightOK || left.Type.Kind != right.Type.Kind && (!exactNumber(left.Type) || !exactNumber(right.Type)) {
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

// joinProbe is implied by the operands' equality, and lets indexes serve it.
func joinProbe(a, b Operand) string {
	switch {
	case a.Probe == "" || b.Probe == "":
		return always
	case a.Family == b.Family:
		return a.Probe + " = " + b.Probe
	}
	adopt := func(host, guest Operand) string {
		if host.Adopt == "" {
			return always
		}
		return host.Probe + " = " + fmt.Sprintf(host.Adopt, guest.Probe)
	}
	return and(adopt(a, b), adopt(b, a))
}
