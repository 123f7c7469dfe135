package typing

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/datetext"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// isOpen reports whether e still waits for its context to give it a type.
func isOpen(e *expr.Expr) bool { return e.Type.Untyped || e.Type.Kind == value.Null }

// coerce converts e to the type to, which must declare no length or precision.
func coerce(e *expr.Expr, to value.Type) (*expr.Expr, error) {
	to.Untyped = false
	switch {
	case isOpen(e) && (e.Op == expr.OpParam || e.Op == expr.OpConst && e.Value.IsNull()):
		return e.WithType(to), nil
	case isOpen(e) && e.Op == expr.OpConst && e.Type.Kind == value.Text:
		return literalAs(e.Value.Str, to)
	case isBpchar(e.Type) && to.Kind == value.Text && !isBpchar(to):
		return trimmed(e), nil
	case e.Type.Kind == to.Kind && kernel.Width(e.Type) == kernel.Width(to) && e.Type.IsJSONB() == to.IsJSONB():
		return e, nil
	case !kernel.Castable(e.Type.Kind, to.Kind):
		return nil, kernel.CannotCast(e.Type, to)
	}
	return expr.CastOf(e, to), nil
}

// asKind is coerce, but leaves an Int or a Float at its own width.
func asKind(e *expr.Expr, to value.Type) (*expr.Expr, error) {
	if !isOpen(e) && e.Type.Kind == to.Kind && to.Kind != value.JSON && !isBpchar(e.Type) {
		return e, nil
	}
	return coerce(e, to)
}

var numberRanks = map[value.Kind]int{value.Int: 1, value.Decimal: 2, value.Float: 3}

// wider is the type that both a and b convert to implicitly, if there is one.
func wider(a, b value.Type) (value.Type, bool) {
	a, b = expr.BareType(a), expr.BareType(b)
	switch {
	case a.Kind == value.JSON && b.Kind == value.JSON && a != b:
		return value.JSONBType, true
	case a.Kind == b.Kind:
		a.Size, a.Elapsed = max(a.Size, b.Size), a.Elapsed || b.Elapsed
		return a, a.Name == b.Name
	case kernel.IsNumber(a.Kind) && kernel.IsNumber(b.Kind):
		if numberRanks[a.Kind] < numberRanks[b.Kind] {
			a = b
		}
		return a, true
	case a.Kind.IsCalendar() && b.Kind.IsCalendar():
		return value.Type{Kind: max(a.Kind, b.Kind)}, true
	case isPair(a, b, value.Time, value.Interval):
		return intervalType, true
	}
	return value.TextType, isPair(a, b, value.Text, value.UUID)
}

func isPair(a, b value.Type, one, other value.Kind) bool {
	return a.Kind == one && b.Kind == other || a.Kind == other && b.Kind == one
}

// operandType is the type in which an operator takes l and r. Unlike wider, it
// computes in 8 bytes where a 4-byte float meets another kind of number.
func operandType(l, r *expr.Expr) (value.Type, bool) {
	if isOpen(l) != isOpen(r) {
		if isOpen(l) {
			l = r
		}
		t := expr.BareType(l.Type)
		t.Padded = l.Type.Padded
		return t, true
	}
	if isOpen(l) {
		return typeOfArguments([]*expr.Expr{l, r}), true
	}
	t, ok := wider(l.Type, r.Type)
	if t.Kind == value.Float && l.Type.Kind != r.Type.Kind {
		t = value.Float8Type
	}
	return t, ok
}

// typeOfArguments is the type of expressions that are all open. It is that of the
// arguments which the application passed, or else text.
func typeOfArguments(list []*expr.Expr) value.Type {
	var t value.Type
	for _, e := range list {
		switch next, ok := wider(t, e.Type); {
		case e.Type.Kind == value.Null || e.Type.Kind == value.Text:
		case t.Kind == value.Null:
			t = expr.BareType(e.Type)
		case ok:
			t = next
		}
	}
	if t.Kind == value.Null {
		return value.TextType
	}
	return t
}

// commonType is the type of a list whose values stand in for one another. what names the
// construct, such as CASE, for errors.
func commonType(what string, list []*expr.Expr) (value.Type, error) {
	typed := slices.DeleteFunc(slices.Clone(list), isOpen)
	if len(typed) == 0 {
		return typeOfArguments(list), nil
	}
	t := expr.BareType(typed[0].Type)
	for _, e := range typed[1:] {
		next, ok := wider(t, e.Type)
		if isPair(t, e.Type, value.Bool, value.Int) && !expr.All(typed, (*expr.Expr).IsConstant) {
			next, ok = value.BoolType, true
		}
		switch {
		case !ok && (t.Kind == value.Opaque || e.Type.Kind == value.Opaque):
			return t, kernel.Unsupportedf("%s types %s and %s cannot be matched", what, t, e.Type)
		case !ok:
			return t, fmt.Errorf("%s types %s and %s cannot be matched", what, t, e.Type)
		}
		t = next
	}
	return t, nil
}

// unify converts a list to its common type.
func (b Builder) unify(what string, list []*expr.Expr) ([]*expr.Expr, value.Type, error) {
	if b.mysql() {
		return b.mysqlUnify(what, list)
	}
	if slices.ContainsFunc(list, isNested) {
		return b.unifyNested(what, list)
	}
	list = besideJSON(list)
	t, err := commonType(what, list)
	if err != nil {
		return nil, t, err
	}
	if t.Kind == value.Opaque && slices.ContainsFunc(list, func(e *expr.Expr) bool { return isOpen(e) && e.Type.Kind != value.Null }) {
		// Only its member knows how it would print the value.
		return nil, t, kernel.Unsupportedf("a constant of type %s in %s is not supported", t, what)
	}
	if t.Kind == value.Text {
		return b.unifyText(what, t, list)
	}
	if list, err = expr.MapList(list, func(e *expr.Expr) (*expr.Expr, error) { return coerce(e, t) }); err != nil {
		return nil, t, err
	}
	t, err = b.sharedType(t, list)
	return list, t, err
}

// sharedType adds to t what holds of every value of list.
func (b Builder) sharedType(t value.Type, list []*expr.Expr) (value.Type, error) {
	present := slices.DeleteFunc(slices.Clone(list), isNullConst)
	if len(present) == 0 {
		return t, nil
	}
	first := present[0].Type
	t.Unsigned = expr.All(present, func(e *expr.Expr) bool { return e.Type.Unsigned })
	if expr.All(present, func(e *expr.Expr) bool { return e.Type.Padded && e.Type.Length == first.Length }) {
		t.Padded, t.Length = true, first.Length
	}
	columns := slices.DeleteFunc(slices.Clone(present), (*expr.Expr).IsConstant)
	if !b.mysql() && len(columns) > 0 && expr.All(columns, func(e *expr.Expr) bool { return e.Type.Quirks.Has(value.Document) }) {
		t.Quirks |= value.Document
	}
	return b.inheritCollation(t, present...)
}

// Unify converts values that stand in for one another, as the columns of a
// set operation do, to one type.
func (b Builder) Unify(what string, list []*expr.Expr) ([]*expr.Expr, value.Type, error) {
	list, t, err := b.unify(what, list)
	if err != nil || t.Kind != value.Null && !t.Untyped {
		return list, t, err
	}
	if list, err = expr.MapList(list, b.Settle); err != nil {
		return nil, t, err
	}
	return b.unify(what, list)
}

// literalAs reads a string literal as a value of a type. If that needs the time zone or the
// clock, the conversion is left until the statement runs.
func literalAs(text string, to value.Type) (*expr.Expr, error) {
	var planning *expr.Env
	v, err := planning.ParseTyped(to, text)
	if !errors.Is(err, kernel.ErrNoZone) {
		return expr.Const(v, to), err
	}
	switch m, _ := datetext.ReadDate(text); { // Text that only the strict reading takes reads no clock.
	case m.Now:
		return coerce(statementTime(), to)
	case m.FromToday:
		return expr.Call("relative_date", to, expr.TextConst(text), statementTime()), nil
	}
	wall, err := planning.ParseTyped(timestampType, text)
	return &expr.Expr{Op: expr.OpCast, Name: expr.ZonedLiteral, Type: to, Args: []*expr.Expr{expr.Const(wall, timestampType)}}, err
}

// typedText casts text to a date, a time or an interval, in any form that people type.
func typedText(e *expr.Expr, to value.Type) *expr.Expr {
	if m, _ := datetext.ReadDate(e.Value.Str); e.Op == expr.OpConst && m.ReadsClock() {
		if literal, err := literalAs(e.Value.Str, to); err == nil {
			return literal
		}
	}
	return expr.Fold(&expr.Expr{Op: expr.OpCast, Name: expr.TypedText, Type: to, Args: []*expr.Expr{e}})
}
