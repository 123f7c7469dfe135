package typing

import (
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

var comparisons = map[string]expr.Op{
	"=": expr.OpEq, "<>": expr.OpNe, "<": expr.OpLt, "<=": expr.OpLe, ">": expr.OpGt, ">=": expr.OpGe,
	"is not distinct from": expr.OpSame, "is distinct from": expr.OpSame,
}

// needsOrder reports whether a comparison needs more than equality.
func needsOrder(op string) bool { return comparisons[op] >= expr.OpLt && comparisons[op] <= expr.OpGe }

func noOperator(op string, l, r *expr.Expr) error {
	return kernel.Unsupportedf("operator is not supported: %s %s %s", l.Type, op, r.Type)
}

// Comparable converts l and r to the forms in which = compares them.
func (b Builder) Comparable(l, r *expr.Expr) (left, right *expr.Expr, err error) {
	return b.comparands("=", l, r)
}

func (b Builder) comparands(op string, l, r *expr.Expr) (left, right *expr.Expr, err error) {
	if isNested(l) || isNested(r) {
		return b.nestedComparands(op, l, r)
	}
	var pair []*expr.Expr
	if b.comparesDocuments(needsOrder(op), l, r) {
		pair, err = b.documentKeys(needsOrder(op), l, r)
	} else if pair, err = b.ofOneKind(op, l, r); err == nil {
		pair, err = b.collated(needsOrder(op), pair...)
	}
	if err != nil {
		return nil, nil, err
	}
	return pair[0], pair[1], nil
}

func (b Builder) compare(op string, l, r *expr.Expr) (*expr.Expr, error) {
	l, r, err := b.comparands(op, l, r)
	if err != nil {
		return nil, err
	}
	if op == "is distinct from" {
		return expr.Not(expr.Compare(expr.OpSame, l, r)), nil
	}
	return expr.Compare(comparisons[op], l, r), nil
}

// ofOneKind converts the operands of a comparison.
func (b Builder) ofOneKind(op string, l, r *expr.Expr) ([]*expr.Expr, error) {
	var err error
	if b.mysql() {
		l, r, err = mysqlComparands(l, r)
	} else {
		l, r, err = textComparands(op, l, r)
	}
	if err != nil {
		return nil, err
	}
	t, ok := operandType(l, r)
	if !ok && isPair(l.Type, r.Type, value.Bool, value.Int) {
		t, ok = value.Int4Type, true
		if isZeroOrOne(l) || isZeroOrOne(r) {
			t = value.BoolType
		}
	}
	if !ok || !b.canCompare(t) {
		return nil, noOperator(op, l, r)
	}
	return expr.MapList([]*expr.Expr{l, r}, func(e *expr.Expr) (*expr.Expr, error) { return asComparand(e, t) })
}

// asComparand converts e to t. An integer argument stays 8 bytes wide, since it may be
// beyond the range of its column.
func asComparand(e *expr.Expr, t value.Type) (*expr.Expr, error) {
	if e.Op == expr.OpParam && e.Type.Kind == value.Int && t.Kind == value.Int {
		t = value.Int8Type
	}
	return asKind(e, t)
}

func isZeroOrOne(e *expr.Expr) bool {
	return e.Op == expr.OpConst && e.Type.Kind == value.Int && e.Value.Int&^1 == 0
}

// Between is e >= low AND e <= high.
func (b Builder) Between(e, low, high *expr.Expr) (*expr.Expr, error) {
	if err := checkRepeatable(e); err != nil {
		return nil, err
	}
	if b.mysql() {
		operands, err := mysqlListComparands([]*expr.Expr{listSubject(e, []*expr.Expr{low, high}), low, high})
		if err != nil {
			return nil, err
		}
		e, low, high = operands[0], operands[1], operands[2]
	}
	from, err := b.compare(">=", e, low)
	if err != nil {
		return nil, err
	}
	to, err := b.compare("<=", e, high)
	return expr.And(from, to), err
}

// In tests e against a list. Items that e is compared with in different types
// go to separate lists, joined by OR.
func (b Builder) In(e *expr.Expr, list []*expr.Expr) (*expr.Expr, error) {
	if len(list) == 0 {
		return boolConst(false), nil
	}
	if b.mysql() && len(list) > 1 {
		if err := CheckTimeBesideText(append([]*expr.Expr{e}, list...)...); err != nil {
			return nil, err
		}
		e = listSubject(e, list)
	} else if len(list) > 1 {
		var err error
		if e, list, err = withCommonType(e, list); err != nil {
			return nil, err
		}
	}
	var groups []*expr.Expr
	for _, item := range list {
		l, r, err := b.Comparable(e, item)
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(groups, func(g *expr.Expr) bool { return sameConversion(g.Args[0], l) })
		if at < 0 {
			at, groups = len(groups), append(groups, expr.Predicate(expr.OpIn, l))
		}
		groups[at].Args = append(groups[at].Args, r)
	}
	if len(groups) > 1 {
		return expr.Or(groups...), checkRepeatable(e)
	}
	return groups[0], nil
}

// sameConversion reports whether a and b are the same conversion of one expression.
func sameConversion(a, b *expr.Expr) bool {
	return a == b || a.Op == b.Op && a.Name == b.Name && a.Type == b.Type && a.Index == b.Index &&
		value.Identical(a.Value, b.Value) && slices.EqualFunc(a.Args, b.Args, sameConversion)
}

// withCommonType gives a list's constants the type that they and e have in
// common, as PostgreSQL does when there are several.
func withCommonType(e *expr.Expr, list []*expr.Expr) (*expr.Expr, []*expr.Expr, error) {
	constants := slices.DeleteFunc(slices.Clone(list), func(item *expr.Expr) bool { return !item.IsConstant() })
	t, mismatch := commonType("IN", append(constants, e))
	if mismatch != nil || len(constants) < 2 || !kernel.IsNumber(t.Kind) && !t.Kind.IsCalendar() {
		return e, list, nil
	}
	list, err := expr.MapList(list, func(item *expr.Expr) (*expr.Expr, error) {
		if !item.IsConstant() {
			return item, nil
		}
		return asComparand(item, t)
	})
	return e, list, err
}

// Like matches e with a pattern. escape may be nil; fold ignores case.
func (b Builder) Like(e, pattern, escape *expr.Expr, fold bool) (*expr.Expr, error) {
	operands, err := b.likeOperands(e, pattern)
	if err == nil {
		operands[1], err = b.withEscape(operands[1], escape)
	}
	if err != nil {
		return nil, err
	}
	// A citext ignores case whatever the pattern is, but a citext pattern does not make text ignore it.
	switch t := e.Type; {
	case !t.Caseless:
	case t.OwnEquality:
		return nil, cannotCompare(t)
	case !t.Collated && t.Letters != value.FullLetters && !pattern.Type.Collated:
		return expr.Predicate(expr.OpLike, inCollation(kernel.CitextCollation(t.Letters), operands)...), nil
	}
	if fold || e.Type.Caseless {
		operands, err = b.lowerCased(operands)
	}
	if err == nil {
		operands, err = b.collated(false, operands...)
	}
	if err != nil {
		return nil, err
	}
	return expr.Predicate(expr.OpLike, operands...), nil
}

func (b Builder) likeOperands(e, pattern *expr.Expr) ([]*expr.Expr, error) {
	if b.mysql() {
		return mysqlStrings([]*expr.Expr{e, pattern})
	}
	t := value.TextType
	if !isOpen(e) && e.Type.Kind == value.Bytes || !isOpen(pattern) && pattern.Type.Kind == value.Bytes {
		t = value.BytesType
	}
	return expr.MapList([]*expr.Expr{asPatternSubject(e), pattern}, func(operand *expr.Expr) (*expr.Expr, error) {
		if _, ok := implicitCost(operand, t); !ok {
			return nil, noOperator("LIKE", e, pattern)
		}
		return coerce(operand, t)
	})
}

func (b Builder) withEscape(pattern, escape *expr.Expr) (*expr.Expr, error) {
	name := "like_escape"
	switch {
	case escape != nil && !isOpen(escape) && escape.Type.Kind != value.Text:
		return nil, fmt.Errorf("ESCAPE must be text, not %s", escape.Type)
	case b.mysql():
		name = "mysql_like_escape"
	case escape == nil:
		return pattern, nil
	}
	if escape == nil {
		escape = expr.TextConst(`\`)
	}
	escape, err := coerce(escape, value.TextType)
	t := collatedAs(expr.BareType(pattern.Type), pattern.Type)
	return expr.Call(name, t, pattern, escape), err
}

func (b Builder) lowerCased(operands []*expr.Expr) ([]*expr.Expr, error) {
	if operands[0].Type.Kind != value.Text {
		return nil, noOperator("ILIKE", operands[0], operands[1])
	}
	t, err := b.inheritCollation(value.TextType, operands...)
	if err != nil {
		return nil, err
	}
	name, err := b.caseFunction("lower", t)
	if err != nil {
		return nil, err
	}
	return []*expr.Expr{expr.Call(name, t, operands[0]), expr.Call(name, t, operands[1])}, nil
}
