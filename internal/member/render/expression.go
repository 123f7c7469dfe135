package render

import (
	"fmt"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// Operand returns e as an operand. It leaves out a cast that changes neither values nor their
// order, so the operand's Kind may be narrower than e's.
func (r *Renderer) Operand(e *expr.Expr) (Operand, bool) {
	switch {
	case e.IsConstant():
		return r.constantOperand(e)
	case e.Op == expr.OpColumn:
		c, ref, ok := r.Column(e.Index)
		if !ok {
			return Operand{}, false
		}
		return r.Dialect.Operand(c, ref), true
	case e.Op == expr.OpCast && (Widens(e) || e.Args[0].Name == kernel.PadChar && !e.Type.Padded && e.Type.Length == 0):
		return r.Operand(e.Args[0])
	case e.Op == expr.OpCast && e.Type.Kind != value.Bool:
		return r.conversion(e)
	case arithmetic[e.Op] != "":
		return r.arithmetic(e)
	case e.Op == expr.OpCase:
		return r.choice(e)
	case e.Op == expr.OpFunc && e.Name == kernel.PadChar:
		o, ok := r.Operand(e.Args[0])
		return Operand{Column: o.Column, Present: o.Present, Like: o.PaddedLike}, ok
	case e.Op == expr.OpFunc:
		return r.function(e)
	case e.Type.Kind == value.Bool:
		return r.truth(e)
	}
	return Operand{}, false
}

func (r *Renderer) function(e *expr.Expr) (Operand, bool) {
	if o, ok := r.nestedCall(e); ok {
		return o, true
	}
	return r.access(e)
}

func (r *Renderer) conversion(cast *expr.Expr) (Operand, bool) {
	o, ok := r.Operand(cast.Args[0])
	switch to := cast.Type; {
	case !ok || o.Sort == "":
	case o.Trimmed != "" && to.Padded && to.Length == 0:
		return Plain(schema.Column{Type: value.TextType, Family: "trimmed"}, o.Trimmed), true
	case o.Type.Kind == value.Bool && to.Kind == value.Int:
		return Plain(schema.Column{Type: value.Int4Type}, "(CASE "+o.Sort+" WHEN TRUE THEN 1 WHEN FALSE THEN 0 END)"), true
	case ExactNumber(o.Type) && to.Kind == value.Float && to.Size != 4:
		return Plain(schema.Column{Type: value.Float8Type}, fmt.Sprintf(r.Dialect.Rules().Double, o.Sort)), true
	}
	return Operand{}, false
}

// ExactNumber reports whether t is an integer or a decimal.
func ExactNumber(t value.Type) bool { return t.Kind == value.Int || t.Kind == value.Decimal }

// Widens reports whether a cast keeps every value, and the order of values.
func Widens(cast *expr.Expr) bool {
	from, to := cast.Args[0].Type, cast.Type
	switch {
	case from.Kind == value.Int && to.Kind == value.Int:
		_, narrow := from.IntRange()
		_, wide := to.IntRange()
		return narrow <= wide
	case from.Kind == value.Int && to.Kind == value.Decimal:
		return to.Precision == 0 && !to.Unsigned
	}
	return from.Kind != value.Bool && cast.BareColumn() != nil
}

func (r *Renderer) constantOperand(e *expr.Expr) (Operand, bool) {
	t := value.Type{Kind: e.Type.Kind, Size: e.Type.Size}
	if t.Kind != value.Int && t.Kind != value.Decimal && t.Kind != value.Bool {
		return Operand{}, false
	}
	if t.Kind == value.Decimal {
		t.Precision, t.Scale = literalDigits(e)
	}
	o := Operand{Column: schema.Column{Type: t}}
	return Plain(o.Column, r.Dialect.Literal(&r.Params, Side{Operand: &o}, r.Constant(e))), true
}

// literalDigits returns the precision and scale of a constant. Both are 0 for a decimal that is
// known only when the statement runs.
func literalDigits(e *expr.Expr) (precision, scale int32) {
	if e.Op == expr.OpCast && Widens(e) {
		e = e.Args[0]
	}
	switch {
	case e.Type.Kind == value.Int:
		return IntDigits, 0
	case e.Op == expr.OpConst && e.Value.Kind == value.Decimal && Finite(e.Value):
		scale = e.Value.DecimalScale()
		return max(int32(e.Value.Decimal().NumDigits()), scale), scale
	}
	return 0, 0
}

var arithmetic = map[expr.Op]string{expr.OpAdd: "+", expr.OpSub: "-", expr.OpMul: "*"}

func (r *Renderer) arithmetic(e *expr.Expr) (Operand, bool) {
	if !ExactNumber(e.Type) || e.Type.Unsigned {
		return Operand{}, false
	}
	left, leftOK := r.Operand(e.Args[0])
	right, rightOK := r.Operand(e.Args[1])
	if !leftOK || !rightOK || left.Sort == "" || right.Sort == "" {
		return Operand{}, false
	}
	return r.Dialect.Arithmetic(arithmetic[e.Op], value.Type{Kind: e.Type.Kind, Size: e.Type.Size}, left, right)
}

// choice renders a CASE. Its conditions must be exact, whatever surrounds it.
func (r *Renderer) choice(e *expr.Expr) (Operand, bool) {
	kind := e.Type.Kind
	if kind != value.Int && kind != value.Bool && (kind != value.Decimal || !r.Dialect.Rules().KeepsScale) {
		return Operand{}, false
	}
	sql := "CASE"
	for i, arg := range e.Args {
		last := i == len(e.Args)-1
		if i%2 == 0 && !last {
			when, fit := r.condition(arg, true)
			if fit != Exact {
				return Operand{}, false
			}
			sql += " WHEN " + when
			continue
		}
		result, ok := r.Operand(arg)
		if !ok || result.Sort == "" {
			return Operand{}, false
		}
		if i%2 == 0 {
			sql += " ELSE " + result.Sort
		} else {
			sql += " THEN " + result.Sort
		}
	}
	o := Plain(schema.Column{Type: value.Type{Kind: kind, Size: e.Type.Size}}, "("+sql+" END)")
	o.NoExtremes = kind == value.Bool
	return o, true
}

// truth renders a condition as a value. That writes the condition twice, so nesting is limited.
func (r *Renderer) truth(e *expr.Expr) (Operand, bool) {
	if r.nesting == 2 {
		return Operand{}, false
	}
	r.nesting++
	yes, yesFit := r.condition(e, true)
	no, noFit := r.condition(e, false)
	r.nesting--
	o := Plain(schema.Column{Type: value.BoolType}, "(CASE WHEN "+yes+" THEN TRUE WHEN "+no+" THEN FALSE END)")
	o.NoExtremes = true
	return o, yesFit == Exact && noFit == Exact
}
