package typing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

var arithmeticOps = map[string]expr.Op{"+": expr.OpAdd, "-": expr.OpSub, "*": expr.OpMul}

// prefixFunctions are the prefix operators that stand for functions.
var prefixFunctions = map[string]string{"@": "abs", "||/": "cbrt"}

// Unary applies "-", "+", "~", "|/", "not" or one of prefixFunctions.
func (b Builder) Unary(op string, e *expr.Expr) (*expr.Expr, error) {
	if op == "not" {
		cond, err := b.Condition(e)
		if err != nil {
			return nil, err
		}
		return expr.Not(cond), nil
	}
	if b.mysql() {
		return mysqlUnary(op, e)
	}
	var err error
	if isOpen(e) && kernel.IsNumber(e.Type.Kind) {
		e, err = coerce(e, expr.BareType(e.Type))
	} else if e.Type.Kind == value.Null {
		e, err = coerce(e, value.Float8Type)
	}
	switch {
	case err != nil:
		return nil, err
	case op == "|/" && kernel.IsNumber(e.Type.Kind):
		return b.invoke(sig("sqrt", floatType, floatType), []*expr.Expr{e})
	case prefixFunctions[op] != "" && kernel.IsNumber(e.Type.Kind):
		return b.Call(prefixFunctions[op], []*expr.Expr{e})
	case op == "+" && kernel.IsNumber(e.Type.Kind):
		return e, nil
	case op == "-" && kernel.IsNumber(e.Type.Kind):
		return expr.Call("negate", expr.BareType(e.Type), e), nil
	case op == "-" && (e.Type.Kind == value.Interval || e.Type.Kind == value.Time):
		return b.invoke(sig("negate_interval", intervalType, intervalType), []*expr.Expr{e})
	case op == "~" && e.Type.Kind == value.Int:
		return expr.Call("bitnot", expr.BareType(e.Type), e), nil
	}
	return nil, kernel.Unsupportedf("operator is not supported: %s %s", op, e.Type)
}

// Binary applies an infix operator, named as in syntax.Binary.
func (b Builder) Binary(op string, l, r *expr.Expr) (*expr.Expr, error) {
	if _, ok := comparisons[op]; ok {
		return b.compare(op, l, r)
	}
	switch {
	case op == "and" || op == "or" || op == "xor":
		return b.logical(op, l, r)
	case b.mysql():
		return b.mysqlBinary(op, l, r)
	case isNestedOperator(op, l, r):
		return b.nestedOperator(op, l, r)
	case isJSONOperator(op, l, r):
		return b.jsonOperator(op, l, r)
	case op == "^@":
		return b.Call("starts_with", []*expr.Expr{l, r})
	case slices.Contains([]string{"~~", "~~*", "!~~", "!~~*"}, op):
		like, err := b.Like(l, r, nil, strings.HasSuffix(op, "*"))
		if err == nil && op[0] == '!' {
			like = expr.Not(like)
		}
		return like, err
	case op == "||":
		return b.concatenate(l, r)
	case slices.Contains(regexOperators, op):
		return b.regexOperator(op, l, r)
	}
	if t, ok := operandType(l, r); ok && kernel.IsNumber(t.Kind) && op != "^" {
		return numberOperator(op, t, l, r)
	}
	return b.operator(op, l, r)
}

func (b Builder) logical(op string, l, r *expr.Expr) (*expr.Expr, error) {
	conds, err := expr.MapList([]*expr.Expr{l, r}, b.Condition)
	switch {
	case err != nil:
		return nil, err
	case op == "and":
		return expr.And(conds...), nil
	case op == "or":
		return expr.Or(conds...), nil
	}
	return expr.Predicate(expr.OpNe, conds...), nil
}

// numberOperator computes in the type t.
func numberOperator(op string, t value.Type, l, r *expr.Expr) (*expr.Expr, error) {
	args, err := expr.MapList([]*expr.Expr{l, r}, func(e *expr.Expr) (*expr.Expr, error) { return asKind(e, t) })
	if err != nil {
		return nil, err
	}
	if arithmetic, ok := arithmeticOps[op]; ok {
		return expr.Fold(&expr.Expr{Op: arithmetic, Type: t, Args: args}), nil
	}
	switch {
	case op == "/", op == "%" && t.Kind != value.Float, (op == "&" || op == "|" || op == "#") && t.Kind == value.Int:
		return expr.Call(op, t, args...), nil
	case (op == "<<" || op == ">>") && t.Kind == value.Int:
		return expr.Call(op, expr.BareType(args[0].Type), args...), nil
	}
	return nil, noOperator(op, l, r)
}

func (b Builder) concatenate(l, r *expr.Expr) (*expr.Expr, error) {
	is := func(e *expr.Expr, k value.Kind) bool { return isOpen(e) || e.Type.Kind == k }
	isText := func(e *expr.Expr) bool { return is(e, value.Text) && !e.Type.Enum.IsPostgres() }
	t := value.TextType
	switch {
	case isNested(l) && isText(r):
		return b.concatenate(outputText(l), r)
	case isNested(r) && isText(l):
		return b.concatenate(l, outputText(r))
	case !hasOrder(l.Type.Kind) || !hasOrder(r.Type.Kind):
		return nil, noOperator("||", l, r)
	case is(l, value.Bytes) && is(r, value.Bytes) && (!isOpen(l) || !isOpen(r)):
		t = value.BytesType
	case !isText(l) && !isText(r):
		return nil, noOperator("||", l, r)
	}
	args, err := expr.MapList([]*expr.Expr{l, r}, func(e *expr.Expr) (*expr.Expr, error) { return coerce(e, t) })
	if err != nil {
		return nil, err
	}
	t, err = b.inheritCollation(t, l, r)
	return expr.Call("||", t, args...), err
}

// postgresOperators are those that do not take two numbers of one type.
var postgresOperators = map[string][]signature{
	"+": commutative(
		sig("add_days", dateType, dateType, anyInt),
		sig("add_time", timestampType, dateType, timeType),
		sig("add_interval", timestampType, timestampType, intervalType),
		sig("add_interval", instantType, instantType, intervalType),
		sig("add_interval", timeType, timeType, intervalType),
		sig("add_interval", intervalType, intervalType, intervalType),
	),
	"-": {
		sig("subtract_days", dateType, dateType, anyInt),
		sig("difference", value.Int4Type, dateType, dateType),
		sig("difference", intervalType, timestampType, timestampType),
		sig("difference", intervalType, instantType, instantType),
		sig("difference", intervalType, timeType, timeType),
		sig("subtract_interval", timestampType, timestampType, intervalType),
		sig("subtract_interval", instantType, instantType, intervalType),
		sig("subtract_interval", timeType, timeType, intervalType),
		sig("subtract_interval", intervalType, intervalType, intervalType),
	},
	"*": commutative(sig("multiply_interval", intervalType, intervalType, floatType)),
	"/": {sig("divide_interval", intervalType, intervalType, floatType)},
	"^": postgresCalls["power"],
}

// commutative adds to signatures the same ones with their two parameters swapped.
func commutative(signatures ...signature) []signature {
	out := signatures
	for _, s := range signatures {
		if s.params[0] != s.params[1] {
			s.swapped = true
			out = append(out, s)
		}
	}
	return out
}

// operator picks among postgresOperators. As PostgreSQL does, it first tries an open
// operand as the type of the other, and refuses to guess between several readings.
func (b Builder) operator(op string, l, r *expr.Expr) (*expr.Expr, error) {
	args := []*expr.Expr{l, r}
	candidates := b.bestFits(postgresOperators[op], args)
	for _, s := range candidates {
		preferred := s.params[0] == s.params[1] || op == "+" && (l.Type.Kind == value.Time || r.Type.Kind == value.Time) && s.params[0] == timeType
		if len(candidates) == 1 || op == "^" || preferred && isOpen(l) != isOpen(r) {
			return b.invoke(s, args)
		}
	}
	if len(candidates) > 1 {
		return nil, fmt.Errorf("operator is not unique: %s %s %s; add a cast", typeName(l), op, typeName(r))
	}
	return nil, noOperator(op, l, r)
}

func typeName(e *expr.Expr) string {
	if isOpen(e) {
		return "unknown"
	}
	return e.Type.String()
}
