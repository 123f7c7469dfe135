package expr

import (
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// Column refers to the column at index.
func Column(index int, t value.Type) *Expr { return &Expr{Op: OpColumn, Type: t, Index: index} }

// Const is a constant.
func Const(v value.Value, t value.Type) *Expr { return &Expr{Op: OpConst, Type: t, Value: v} }

// Param refers to an argument. hint is the type that value.FromDriver gave it,
// which holds only until its context asks for another.
func Param(index int, hint value.Type) *Expr {
	hint.Untyped = true
	return &Expr{Op: OpParam, Type: hint, Index: index}
}

// Homed gives a computed date or timestamp the Home of those that it is computed
// of. Its driver says in which zone an application's times meet it.
func Homed(e *Expr) *Expr {
	if e == nil || !e.Type.Kind.IsCalendar() || e.Type.Home != "" {
		return e
	}
	t := e.Type
	for _, arg := range e.Args {
		if arg = Homed(arg); arg.Type.Kind.IsCalendar() && arg.Type.Home != "" {
			t.Home = arg.Type.Home
			return e.withType(t)
		}
	}
	return e
}

// meeting tells a time.Time argument of the MySQL dialect what it is compared
// with or stored in. The driver sends it as text.
func meeting(e *Expr, other value.Type) *Expr {
	switch {
	case e.Op != OpParam || !e.Type.Kind.IsCalendar():
		return e
	case other.Kind == value.Text || other.Kind == value.Bytes:
		return e.withType(mysqlTextType)
	case other.Kind.IsCalendar():
		return e.withType(value.Type{Kind: max(other.Kind, value.Timestamp), Home: other.Home})
	}
	return e
}

// And joins conditions, skipping nil ones. It is nil for none.
func And(conds ...*Expr) *Expr { return connect(OpAnd, conds) }

// Or is And's counterpart.
func Or(conds ...*Expr) *Expr { return connect(OpOr, conds) }

func connect(op Op, conds []*Expr) *Expr {
	switch args := flatten(op, nil, conds); len(args) {
	case 0:
		return nil
	case 1:
		return args[0]
	default:
		return condition(op, args...)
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
func Not(e *Expr) *Expr { return condition(OpNot, e) }

// IsNull is e IS NULL.
func IsNull(e *Expr) *Expr { return condition(OpIsNull, e) }

// Compare compares operands of one Kind.
func Compare(op Op, l, r *Expr) *Expr { return condition(op, l, r) }

func condition(op Op, args ...*Expr) *Expr { return &Expr{Op: op, Type: value.BoolType, Args: args} }

// Fail raises an error for any row that it is computed for. It is not a
// constant, so nothing computes it ahead of the rows.
func Fail(message string, t value.Type) *Expr {
	return &Expr{Op: OpFunc, Name: kernel.FailName, Type: t, Args: []*Expr{textConst(message)}}
}
