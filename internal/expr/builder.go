package expr

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// Builder checks types, and spells a dialect's meaning out in casts and functions.
type Builder struct {
	Dialect syntax.Dialect
	// Collation orders text for which no COLLATE names one. Empty is code points.
	Collation string
	// Letters is how text that comes from no column changes case.
	Letters value.Letters
	// Nested is set in a subquery, whose results a server may store before it shows them.
	Nested bool
	// TypeNamed, if set, finds a member's enum or citext for a cast.
	TypeNamed func(name string) (value.Type, bool)
}

func (b Builder) mysql() bool { return b.Dialect == syntax.MySQL }

// Literal types a constant. In Postgres a string stays Untyped.
func (b Builder) Literal(l *syntax.Literal) (*Expr, error) {
	switch l.Kind {
	case syntax.BoolLiteral:
		return boolConst(l.Text == "true"), nil
	case syntax.NumberLiteral:
		return b.numberLiteral(l.Text)
	case syntax.BytesLiteral:
		return bytesLiteral(l), nil
	case syntax.StringLiteral:
		if b.mysql() {
			return Const(value.OfText(l.Text), mysqlTextType), nil
		}
		return Const(value.OfText(l.Text), value.Type{Kind: value.Text, Untyped: true}), nil
	}
	return nullOf(value.Type{}), nil
}

func (b Builder) numberLiteral(text string) (*Expr, error) {
	t := value.DecimalType
	if b.mysql() && strings.ContainsAny(text, "eE") {
		t = value.Float8Type
	}
	v, err := value.Parse(t, text)
	if err != nil {
		return nil, err
	}
	integers := []value.Type{value.Int4Type, value.Int8Type}
	if b.mysql() {
		integers, t.Scale = []value.Type{value.Int8Type, kernel.UnsignedType}, v.DecimalScale()
	}
	for _, integer := range integers {
		if n, ok := value.Narrow(v, integer); ok && !strings.ContainsAny(text, ".eE") {
			return Const(n, integer), nil
		}
	}
	return Const(v, t), nil
}

func nullOf(t value.Type) *Expr { return Const(value.Value{}, t) }

func isNullConst(e *Expr) bool { return e.Op == OpConst && e.Value.IsNull() }

func boolConst(b bool) *Expr { return Const(value.OfBool(b), value.BoolType) }

func intConst(n int64) *Expr { return Const(value.OfInt(n), value.Int8Type) }

func textConst(s string) *Expr { return Const(value.OfText(s), value.TextType) }

// apply calls a function, at once if its arguments are known.
func apply(name string, t value.Type, args ...*Expr) *Expr {
	return fold(&Expr{Op: OpFunc, Name: name, Type: t, Args: args})
}

// fold leaves what fails, since no row may ever need it.
func fold(e *Expr) *Expr {
	if !all(e.Args, func(arg *Expr) bool { return arg.Op == OpConst }) {
		return e
	}
	const longest = 1024
	if v, err := e.Constant(nil); err == nil && len(v.Str) <= longest {
		return Const(v, e.Type)
	}
	return e
}

// each changes every expression of a list.
func each(list []*Expr, change func(*Expr) (*Expr, error)) ([]*Expr, error) {
	out := make([]*Expr, len(list))
	for i, e := range list {
		var err error
		if out[i], err = change(e); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// repeatable refuses to put a huge expression in several places: nested, that
// would double it at every level.
func repeatable(list ...*Expr) error {
	budget := 50000
	for _, e := range list {
		e.Walk(func(*Expr) bool {
			budget--
			return budget > 0
		})
	}
	if budget <= 0 {
		return errors.New("the expression is too complex")
	}
	return nil
}

// Condition is e as a Bool. An integer is true unless it is 0.
func (b Builder) Condition(e *Expr) (*Expr, error) {
	if e.Type.Kind == value.Bool || e.Type.Kind == value.Null || isOpen(e) && !b.mysql() {
		return coerce(e, value.BoolType)
	}
	if b.mysql() {
		var err error
		if e, err = mysqlNumber(e); err != nil {
			return nil, err
		}
	} else if e.Type.Kind != value.Int {
		return nil, fmt.Errorf("a condition must be of type boolean, not %s", e.Type)
	}
	return fold(Compare(OpNe, e, Const(value.Value{Kind: e.Type.Kind}, bare(e.Type)))), nil
}

// Count is e as an Int8, for LIMIT and OFFSET.
func (b Builder) Count(e *Expr) (*Expr, error) {
	if !isOpen(e) && !kernel.IsNumber(e.Type.Kind) {
		return nil, fmt.Errorf("a count of rows must be of type bigint, not %s", e.Type)
	}
	if b.mysql() && e.Op == OpParam && e.Type.Unsigned {
		return apply("row_count", value.Int8Type, mysqlTyped(e)), nil
	}
	return coerce(e, value.Int8Type)
}

// Settle gives e the type it has where no context asks for one.
func (b Builder) Settle(e *Expr) (*Expr, error) {
	if b.mysql() {
		e = mysqlTyped(e)
	}
	switch {
	case e.Type.Kind == value.Null:
		return coerce(e, value.TextType)
	case e.Type.Kind == value.Bool && b.mysql():
		return mysqlNumber(e)
	case e.Type.Untyped:
		return coerce(e, e.Type)
	}
	return e, nil
}

// Ordered is what to sort e by.
func (b Builder) Ordered(e *Expr) (*Expr, error) {
	if e.Type.Kind == value.Text && e.Type.Enum != nil {
		keys, err := byLabels(e.Type, unmistakable(e))
		if err != nil {
			return nil, err
		}
		return keys[0], nil
	}
	return b.key(true, e)
}

// Grouped is what to group or deduplicate e by.
func (b Builder) Grouped(e *Expr) (*Expr, error) { return b.key(false, e) }

// key is e as it is compared with others of its type.
func (b Builder) key(ordering bool, e *Expr) (*Expr, error) {
	if isOpen(e) {
		var err error
		if e, err = b.Settle(e); err != nil {
			return nil, err
		}
	}
	if !b.canCompare(e.Type) {
		return nil, kernel.Unsupportedf("values of type %s cannot be sorted, grouped or compared", e.Type)
	}
	if isSpaced(e.Type) {
		e = trimmed(e)
	}
	keys, err := b.collated(ordering, e)
	if err != nil {
		return nil, err
	}
	if keys[0].Op != OpCollate && !e.Type.IsJSONB() {
		return e, nil
	}
	return keys[0], nil
}

func hasOrder(k value.Kind) bool { return k != value.JSON && k != value.Opaque }

func (b Builder) canCompare(t value.Type) bool { return hasOrder(t.Kind) || t.IsJSONB() && !b.mysql() }

// Is is IS [NOT] NULL, TRUE or FALSE.
func (b Builder) Is(e *Expr, what string, not bool) (*Expr, error) {
	var err error
	switch {
	case what != "null":
		e, err = b.Condition(e)
	case isOpen(e):
		e, err = b.Settle(e)
	case e.Type.Row && !b.mysql():
		err = kernel.Unsupportedf("IS NULL of the composite type %s is not supported", e.Type)
	}
	if err != nil {
		return nil, err
	}
	test := IsNull(e)
	if what != "null" {
		test = Compare(OpSame, e, boolConst(what == "true"))
	}
	if not {
		test = Not(test)
	}
	return test, nil
}

// Case picks the result of the first condition that is true. otherwise may be nil.
func (b Builder) Case(conds, results []*Expr, otherwise *Expr) (*Expr, error) {
	if otherwise == nil {
		otherwise = nullOf(value.Type{})
	}
	conds, err := each(conds, b.Condition)
	if err != nil {
		return nil, err
	}
	results, t, err := b.unify("CASE", append([]*Expr{otherwise}, results...))
	if err != nil {
		return nil, err
	}
	e := &Expr{Op: OpCase, Type: t}
	for i, cond := range conds {
		e.Args = append(e.Args, cond, results[i+1])
	}
	e.Args = append(e.Args, results[0])
	return e, nil
}
