package expr

import (
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// Column refers to the column at index.
func Column(index int, t value.Type) *Expr { return &Expr{Op: OpColumn, Type: t, Index: index} }

// Const is a constant.
func Const(v value.Value, t value.Type) *Expr { return &Expr{Op: OpConst, Type: t, Value: v} }

// Param refers to an argument of the statement. hint is the type that value.FromDriver
// gave the argument. It holds only until the context asks for another type.
func Param(index int, hint value.Type) *Expr {
	hint.Untyped = true
	return &Expr{Op: OpParam, Type: hint, Index: index}
}

// WithHome gives a computed date or timestamp the Home of the dates that it is computed from.
// That member's driver decides in which time zone the application's times are compared
// with it.
func WithHome(e *Expr) *Expr {
	if e == nil || !e.Type.Kind.IsCalendar() || e.Type.Home != "" {
		return e
	}
	t := e.Type
	for _, arg := range e.Args {
		if arg = WithHome(arg); arg.Type.Kind.IsCalendar() && arg.Type.Home != "" {
			t.Home = arg.Type.Home
			return e.WithType(t)
		}
	}
	return e
}

// And joins conditions, skipping nil ones. It is nil for none.
func And(conds ...*Expr) *Expr { return connect(OpAnd, conds) }

// Or joins conditions with OR, skipping nil ones. It is nil for none.
func Or(conds ...*Expr) *Expr { return connect(OpOr, conds) }

func connect(op Op, conds []*Expr) *Expr {
	switch args := flatten(op, nil, conds); len(args) {
	case 0:
		return nil
	case 1:
		return args[0]
	default:
		return Predicate(op, args...)
	}
}

func flatten(op Op, out, conds []*Expr) []*Expr {
	for _, c := range conds {
		switch {
		case c == nil:
		case c.Op == op:
			out = flatten(op, out, c.Args)
		default:
			out = append(out, c)
		}
	}
	return out
}

// Conjuncts are the conditions that e joins with AND.
func Conjuncts(e *Expr) []*Expr { return flatten(OpAnd, nil, []*Expr{e}) }

// Not negates a condition.
func Not(e *Expr) *Expr { return Predicate(OpNot, e) }

// IsNull is e IS NULL.
func IsNull(e *Expr) *Expr { return Predicate(OpIsNull, e) }

// Compare compares operands of one Kind.
func Compare(op Op, l, r *Expr) *Expr { return Predicate(op, l, r) }

// Predicate applies an Op whose result is a Bool.
func Predicate(op Op, args ...*Expr) *Expr { return &Expr{Op: op, Type: value.BoolType, Args: args} }

// Fail raises an error for any row that it is computed for. It is not a
// constant, so nothing computes it ahead of the rows.
func Fail(message string, t value.Type) *Expr {
	return &Expr{Op: OpFunc, Name: kernel.FailName, Type: t, Args: []*Expr{TextConst(message)}}
}

// NullOf is a NULL of type t.
func NullOf(t value.Type) *Expr { return Const(value.Value{}, t) }

// TextConst is a constant of type text.
func TextConst(s string) *Expr { return Const(value.OfText(s), value.TextType) }

// Call applies the kernel of this name, and folds the call if its arguments are known.
func Call(name string, t value.Type, args ...*Expr) *Expr {
	return Fold(&Expr{Op: OpFunc, Name: name, Type: t, Args: args})
}

// Fold replaces e with its value if all its arguments are literal constants. It leaves an
// e that fails, since no row may ever need it, and one whose value is long.
func Fold(e *Expr) *Expr {
	if !All(e.Args, func(arg *Expr) bool { return arg.Op == OpConst }) {
		return e
	}
	const longest = 1024
	if v, err := e.Constant(nil); err == nil && len(v.Str) <= longest {
		return Const(v, e.Type)
	}
	return e
}

// CastOf converts e to a type, and folds the cast if e is known.
func CastOf(e *Expr, to value.Type) *Expr { return Fold(&Expr{Op: OpCast, Type: to, Args: []*Expr{e}}) }

// MapList returns what change makes of each expression of a list. It stops at the first
// error.
func MapList(list []*Expr, change func(*Expr) (*Expr, error)) ([]*Expr, error) {
	out := make([]*Expr, len(list))
	for i, e := range list {
		var err error
		if out[i], err = change(e); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// BareType is t without what only a column declares, such as a length or a precision. A
// computed value has such a type.
func BareType(t value.Type) value.Type {
	switch t.Kind {
	case value.Int, value.Float:
		return value.Type{Kind: t.Kind, Size: kernel.Width(t)}
	case value.Opaque:
		return value.Type{Kind: t.Kind, Name: t.Name, Row: t.Row, Parts: t.Parts}
	case value.Time:
		return value.Type{Kind: t.Kind, Elapsed: t.Elapsed}
	case value.Date, value.Timestamp, value.TimestampTZ:
		// Home stays: an argument is compared with this as that member's driver would send it.
		return value.Type{Kind: t.Kind, Home: t.Home}
	}
	if t.IsJSONB() {
		return value.JSONBType
	}
	return value.Type{Kind: t.Kind}
}
