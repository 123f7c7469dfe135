package typing

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// Builder checks types, and writes out what a dialect means as explicit casts and kernels.
type Builder struct {
	Dialect syntax.Dialect
	// Collation orders text for which no COLLATE names a collation. If it is empty, text
	// is ordered by code point.
	Collation string
	// Letters is how text that comes from no column changes case.
	Letters value.Letters
	// Nested is set in a subquery. A server may store a subquery's results before it shows
	// them, which changes some of them.
	Nested bool
	// TypeNamed, if set, finds a member's enum, citext or composite type for a cast.
	TypeNamed func(name string) (value.Type, bool)
}

func (b Builder) mysql() bool { return b.Dialect == syntax.MySQL }

// Literal types a constant. In Postgres a string stays Untyped.
func (b Builder) Literal(l *syntax.Literal) (*expr.Expr, error) {
	switch l.Kind {
	case syntax.BoolLiteral:
		return boolConst(l.Text == "true"), nil
	case syntax.NumberLiteral:
		return b.numberLiteral(l.Text)
	case syntax.BytesLiteral:
		return bytesLiteral(l), nil
	case syntax.StringLiteral:
		if b.mysql() {
			return expr.Const(value.OfText(l.Text), mysqlTextType), nil
		}
		return expr.Const(value.OfText(l.Text), value.Type{Kind: value.Text, Untyped: true}), nil
	}
	return expr.NullOf(value.Type{}), nil
}

func (b Builder) numberLiteral(text string) (*expr.Expr, error) {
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
			return expr.Const(n, integer), nil
		}
	}
	return expr.Const(v, t), nil
}

func isNullConst(e *expr.Expr) bool { return e.Op == expr.OpConst && e.Value.IsNull() }

func boolConst(b bool) *expr.Expr { return expr.Const(value.OfBool(b), value.BoolType) }

func intConst(n int64) *expr.Expr { return expr.Const(value.OfInt(n), value.Int8Type) }

// checkRepeatable refuses to use a huge expression in several places. If such uses were
// nested, its size would double at every level.
func checkRepeatable(list ...*expr.Expr) error {
	budget := 50000
	for _, e := range list {
		e.Walk(func(*expr.Expr) bool {
			budget--
			return budget > 0
		})
	}
	if budget <= 0 {
		return errors.New("the expression is too complex")
	}
	return nil
}

// Condition converts e to a Bool. An integer is true unless it is 0.
func (b Builder) Condition(e *expr.Expr) (*expr.Expr, error) {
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
	return expr.Fold(expr.Compare(expr.OpNe, e, expr.Const(value.Value{Kind: e.Type.Kind}, expr.BareType(e.Type)))), nil
}

// Count converts e to an Int8, for LIMIT and OFFSET.
func (b Builder) Count(e *expr.Expr) (*expr.Expr, error) {
	if !isOpen(e) && !kernel.IsNumber(e.Type.Kind) {
		return nil, fmt.Errorf("a count of rows must be of type bigint, not %s", e.Type)
	}
	if b.mysql() && e.Op == expr.OpParam && e.Type.Unsigned {
		return expr.Call("row_count", value.Int8Type, mysqlTyped(e)), nil
	}
	return coerce(e, value.Int8Type)
}

// Settle gives e the type it has where no context asks for one.
func (b Builder) Settle(e *expr.Expr) (*expr.Expr, error) {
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

// Ordered returns the key by which to sort e.
func (b Builder) Ordered(e *expr.Expr) (*expr.Expr, error) {
	if e.Type.Kind == value.Text && e.Type.Enum != nil {
		keys, err := byLabels(e.Type, refusingEmptyLabel(e))
		if err != nil {
			return nil, err
		}
		return keys[0], nil
	}
	return b.comparisonKey(true, e)
}

// Grouped returns the key by which to group or deduplicate e.
func (b Builder) Grouped(e *expr.Expr) (*expr.Expr, error) { return b.comparisonKey(false, e) }

// comparisonKey returns e as it is compared with others of its type. Unless ordering, only
// equality matters.
func (b Builder) comparisonKey(ordering bool, e *expr.Expr) (*expr.Expr, error) {
	if isOpen(e) {
		var err error
		if e, err = b.Settle(e); err != nil {
			return nil, err
		}
	}
	if isNested(e) {
		return b.nestedKey(ordering, e)
	}
	if isExtracted(e) && !e.ReadsMySQL8() {
		e = jsonAsText(e) // MariaDB's JSON is text.
	}
	if b.comparesDocuments(ordering, e, e) {
		keys, err := b.documentKeys(ordering, e)
		if err != nil {
			return nil, err
		}
		return keys[0], nil
	}
	if e.Type.Kind == value.JSON && !b.mysql() && !e.Type.IsJSONB() {
		return nil, kernel.Unsupportedf("values of type json cannot be sorted, grouped or compared; cast them with ::jsonb")
	}
	if !b.canCompare(e.Type) {
		return nil, kernel.Unsupportedf("values of type %s cannot be sorted, grouped or compared", e.Type)
	}
	if isBpchar(e.Type) {
		e = trimmed(e)
	}
	keys, err := b.collated(ordering, e)
	if err != nil {
		return nil, err
	}
	if keys[0].Op != expr.OpCollate && !e.Type.IsJSONB() {
		return e, nil
	}
	return keys[0], nil
}

func hasOrder(k value.Kind) bool { return k != value.JSON && k != value.Opaque }

func (b Builder) canCompare(t value.Type) bool { return hasOrder(t.Kind) || t.IsJSONB() && !b.mysql() }

// Is is IS [NOT] NULL, TRUE or FALSE.
func (b Builder) Is(e *expr.Expr, what string, not bool) (*expr.Expr, error) {
	var err error
	switch {
	case what != "null":
		e, err = b.Condition(e)
	case isOpen(e):
		e, err = b.Settle(e)
	case isRow(e) && !b.mysql():
		return rowIsNull(e, not)
	case e.Type.Row && !b.mysql():
		err = kernel.Unsupportedf("IS NULL of the composite type %s is not supported", e.Type)
	}
	if err != nil {
		return nil, err
	}
	test := expr.IsNull(e)
	if what != "null" {
		test = expr.Compare(expr.OpSame, e, boolConst(what == "true"))
	}
	if not {
		test = expr.Not(test)
	}
	return test, nil
}

// Case picks the result of the first condition that is true. otherwise may be nil.
func (b Builder) Case(conds, results []*expr.Expr, otherwise *expr.Expr) (*expr.Expr, error) {
	if otherwise == nil {
		otherwise = expr.NullOf(value.Type{})
	}
	conds, err := expr.MapList(conds, b.Condition)
	if err != nil {
		return nil, err
	}
	results, t, err := b.unify("CASE", append([]*expr.Expr{otherwise}, results...))
	if err != nil {
		return nil, err
	}
	e := &expr.Expr{Op: expr.OpCase, Type: t}
	for i, cond := range conds {
		e.Args = append(e.Args, cond, results[i+1])
	}
	e.Args = append(e.Args, results[0])
	return e, nil
}
