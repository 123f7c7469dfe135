package typing

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

func noFunction(name string, args []*expr.Expr) error {
	types := make([]string, len(args))
	for i, arg := range args {
		types[i] = arg.Type.String()
	}
	return kernel.Unsupportedf("function %s(%s) is not supported", name, strings.Join(types, ", "))
}

// Call applies a function that is not an aggregate.
func (b Builder) Call(name string, args []*expr.Expr) (*expr.Expr, error) {
	switch {
	case name == "coalesce" && len(args) > 0:
		args, t, err := b.unify("COALESCE", args)
		if err != nil {
			return nil, err
		}
		return expr.Call(name, t, args...), nil
	case name == "nullif" && len(args) == 2:
		return b.nullIf(args[0], args[1])
	case (name == "greatest" || name == "least") && len(args) > 0:
		if err := CheckTimeBesideText(args...); err != nil {
			return nil, err
		}
		return b.greatestOrLeast(name, args)
	case name == "version" && len(args) == 0:
		t, err := b.inheritCollation(textType)
		return expr.Const(value.OfText(versions[b.Dialect]), t), err
	case sessionCalls[b.Dialect][name] != "" && len(args) == 0:
		return b.sessionCall(name), nil
	case name == "mod" && len(args) == 2:
		return b.Binary("%", args[0], args[1])
	case b.mysql():
		return b.mysqlCall(name, args)
	}
	return b.postgresCall(name, args)
}

// versions are what version() returns. ORMs read them, and must not take us for MariaDB
// and use its extensions.
var versions = [...]string{syntax.Postgres: "PostgreSQL 15.0 (mediator)", syntax.MySQL: "8.0.0-mediator"}

var postgresClocks = map[string]value.Type{
	"now": instantType, "current_timestamp": instantType, "transaction_timestamp": instantType,
	"statement_timestamp": instantType, "localtimestamp": timestampType, "current_date": dateType, "localtime": timeType,
}

// postgresCall builds the calls that need rules of their own, and looks the others up in
// postgresCalls.
func (b Builder) postgresCall(name string, args []*expr.Expr) (*expr.Expr, error) {
	if t, ok := postgresClocks[name]; ok {
		return currentTime(name, t, args, "round_seconds")
	}
	switch {
	case (name == "concat" || name == "format") && len(args) > 0, name == "concat_ws" && len(args) > 1:
		return b.concat(name, args)
	case isNestedCall(name, args):
		return b.nestedCall(name, args)
	case name == "enum_range" && len(args) == 1 && args[0].Type.Enum.IsPostgres():
		return b.allLabels(args[0].Type)
	case name == "current_time":
		return currentZonedTime(name, args)
	case name == "overlaps" && len(args) == 4:
		return b.overlaps(args)
	case name == "width_bucket" && len(args) == 2:
		return b.bucketAmong(args)
	case (name == "quote_literal" || name == "quote_nullable") && len(args) == 1:
		return b.quote(name, args[0])
	case name == "regexp_match" || name == "regexp_split_to_array":
		return b.regexArrayCall(name, args)
	case name == "string_to_array":
		return b.textArrayCall(name, args)
	case postgresCalls[name] == nil && (strings.HasPrefix(name, "json") || strings.HasPrefix(name, "to_json")):
		return b.jsonCall(name, args)
	case name == "abs" && len(args) == 1 && kernel.IsNumber(args[0].Type.Kind):
		arg, err := b.Settle(args[0])
		return expr.Call(name, expr.BareType(args[0].Type), arg), err
	case name == "octet_length" && len(args) == 1 && isBpchar(args[0].Type):
		return b.resolve(name, postgresCalls[name], []*expr.Expr{asPatternSubject(args[0])})
	case name == "position":
		return b.resolve(name, postgresCalls[name], citextAsText(args))
	case name == "date" && len(args) == 1:
		return b.Cast(args[0], syntax.TypeName{Name: name})
	case name == "date_part" && len(args) == 2:
		return b.datePart(args[0], args[1])
	case name == "substring" && len(args) > 1 && args[1].Type.Kind == value.Text && (len(args) == 2 || args[2].Type.Kind == value.Text):
		return b.resolve(name, []signature{sig("regexp_substring", textType, textType, textType)}, args)
	case postgresTimeCalls[name] != nil:
		return b.timeCall(name, args)
	case (name == "num_nulls" || name == "num_nonnulls") && len(args) > 0:
		args, err := expr.MapList(args, b.Settle)
		if err != nil {
			return nil, err
		}
		return expr.Call(name, value.Int4Type, args...), nil
	case (name == "gcd" || name == "lcm") && len(args) == 2:
		if t, _ := operandType(args[0], args[1]); t.Kind == value.Int {
			return b.invoke(sig(name, value.Type{Kind: value.Int, Size: max(t.Size, 4)}, t, t), args)
		}
	case slices.Contains(floatFunctions, name) || slices.Contains(postgresFloatFunctions, name):
		return b.resolve(name, []signature{sig(name, floatType, floatType)}, args)
	}
	return b.resolve(name, postgresCalls[name], args)
}

func statementTime() *expr.Expr { return &expr.Expr{Op: expr.OpFunc, Name: "now", Type: instantType} }

// currentTime returns the statement's time as type t. If an argument gives a number of
// decimals, the kernel rounder cuts the seconds to that.
func currentTime(name string, t value.Type, args []*expr.Expr, rounder string) (*expr.Expr, error) {
	e, err := coerce(statementTime(), t)
	switch {
	case len(args) == 0:
		return e, err
	case len(args) == 1 && args[0].Op == expr.OpConst && args[0].Type.Kind == value.Int && t != dateType:
		t.Scale = int32(min(max(args[0].Value.Int, 0), 6))
		return expr.Call(rounder, t, e, args[0]), err
	}
	return nil, noFunction(name, args)
}

func (b Builder) datePart(unit, e *expr.Expr) (*expr.Expr, error) {
	if e.Type.Kind == value.Date {
		e = expr.CastOf(e, timestampType)
	}
	part, err := b.resolve("date_part", postgresTimeCalls["extract"], []*expr.Expr{unit, e})
	if err != nil {
		return nil, err
	}
	return expr.CastOf(part, floatType), nil
}

func (b Builder) concat(name string, args []*expr.Expr) (*expr.Expr, error) {
	texts, err := expr.MapList(args, func(e *expr.Expr) (*expr.Expr, error) {
		if isOpen(e) {
			return coerce(e, textType)
		}
		if isNested(e) {
			return outputText(e), nil
		}
		if e.Type.Kind == value.Opaque {
			return nil, noFunction(name, args)
		}
		return e, nil
	})
	if err != nil {
		return nil, err
	}
	if name != "concat" && texts[0].Type.Kind != value.Text {
		return nil, noFunction(name, args)
	}
	t, err := b.inheritCollation(textType, texts...)
	if err != nil {
		return nil, err
	}
	return checkPattern(expr.Call(name, t, texts...))
}

func (b Builder) nullIf(e, other *expr.Expr) (*expr.Expr, error) {
	if err := checkRepeatable(e); err != nil {
		return nil, err
	}
	equal, err := b.compare("=", e, other)
	if err != nil {
		return nil, err
	}
	// PostgreSQL returns e as it was compared, and compares dates and timestamps as they are.
	if t := equal.Args[0].Type; !b.mysql() && (isOpen(e) && t.Kind != value.Bytes || kernel.IsNumber(e.Type.Kind) && kernel.IsNumber(t.Kind)) {
		e = equal.Args[0]
	}
	if isNetwork(e) {
		e = asNetwork(e, inetType)
	}
	if e, err = keptByNullIf(e); err != nil {
		return nil, err
	}
	return b.Case([]*expr.Expr{equal}, []*expr.Expr{expr.NullOf(value.Type{})}, e)
}

func (b Builder) greatestOrLeast(name string, args []*expr.Expr) (*expr.Expr, error) {
	var err error
	if b.mysql() {
		if args, err = mysqlListComparands(args); err != nil {
			return nil, err
		}
	}
	args, t, err := b.unify(strings.ToUpper(name), args)
	if err != nil {
		return nil, err
	}
	if t.Is(value.ArrayForm) && len(args) == 2 {
		return b.greaterOrLesserArray(name, args[0], args[1])
	}
	if !hasOrder(t.Kind) || isBpchar(t) {
		return nil, noFunction(name, args)
	}
	collation, err := b.collationName(true, args...)
	if err != nil {
		return nil, err
	}
	e := expr.Call(name, t, append([]*expr.Expr{expr.TextConst(collation)}, args...)...)
	if !b.mysql() {
		return e, nil
	}
	nulls := make([]*expr.Expr, len(args))
	for i, arg := range args {
		nulls[i] = expr.IsNull(arg)
	}
	return &expr.Expr{Op: expr.OpCase, Type: t, Args: []*expr.Expr{expr.Or(nulls...), expr.NullOf(t), e}}, checkRepeatable(args...)
}

// timeCall applies one of postgresTimeCalls. Given the choice, PostgreSQL takes
// a date for an instant.
func (b Builder) timeCall(name string, args []*expr.Expr) (*expr.Expr, error) {
	if name == "age" && len(args) == 1 {
		today, err := currentTime(name, dateType, nil, "")
		if err != nil {
			return nil, err
		}
		args = []*expr.Expr{today, args[0]}
	}
	signatures := postgresTimeCalls[name]
	if name != "extract" && expr.All(args, func(e *expr.Expr) bool { return isOpen(e) || e.Type.Kind != value.Timestamp }) {
		args, _ = expr.MapList(args, func(e *expr.Expr) (*expr.Expr, error) { // It cannot fail.
			if e.Type.Kind == value.Date {
				return expr.CastOf(e, instantType), nil
			}
			return e, nil
		})
	}
	return b.resolve(name, signatures, args)
}
