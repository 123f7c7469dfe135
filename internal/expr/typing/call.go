package typing

import (
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// commonCalls mean the same in both dialects.
var commonCalls = map[string][]signature{
	"lower":            {sig("lower", textType, textType)},
	"upper":            {sig("upper", textType, textType)},
	"reverse":          {sig("reverse", textType, textType)},
	"char_length":      {sig("length", value.Int4Type, textType)},
	"character_length": {sig("length", value.Int4Type, textType)},
	"replace":          {sig("replace", textType, textType, textType, textType)},
	"repeat":           {sig("repeat", textType, textType, anyInt)},
	"atan2":            {sig("atan2", floatType, floatType, floatType)},
	"pi":               {sig("pi", floatType)},
}

// Where several signatures fit equally well, the first is taken.
var postgresCalls = kernel.Merge(commonCalls, postgresRegexCalls, map[string][]signature{
	"length":        {sig("length", value.Int4Type, textType), sig("octet_length", value.Int4Type, value.BytesType)},
	"octet_length":  {sig("octet_length", value.Int4Type, textType), sig("octet_length", value.Int4Type, value.BytesType)},
	"ascii":         {sig("ascii", value.Int4Type, textType)},
	"substr":        optional(sig("substr", textType, textType, anyInt, anyInt)),
	"substring":     optional(sig("substr", textType, textType, anyInt, anyInt)),
	"left":          {sig("left", textType, textType, anyInt)},
	"right":         {sig("right", textType, textType, anyInt)},
	"btrim":         optional(sig("btrim", textType, textType, textType)),
	"ltrim":         optional(sig("ltrim", textType, textType, textType)),
	"rtrim":         optional(sig("rtrim", textType, textType, textType)),
	"lpad":          optional(sig("lpad", textType, textType, anyInt, textType)),
	"rpad":          optional(sig("rpad", textType, textType, anyInt, textType)),
	"strpos":        {sig("strpos", value.Int4Type, textType, textType)},
	"split_part":    {sig("split_part", textType, textType, textType, anyInt)},
	"starts_with":   {sig("starts_with", value.BoolType, textType, textType)},
	"initcap":       {sig("initcap", textType, textType)},
	"translate":     {sig("translate", textType, textType, textType, textType)},
	"overlay":       optional(sig("overlay", textType, textType, textType, anyInt, anyInt)),
	"chr":           {sig("chr", textType, anyInt)},
	"quote_literal": {sig("quote_literal", textType, textType)},
	"bit_length":    {sig("bit_length", value.Int4Type, textType), sig("bit_length", value.Int4Type, value.BytesType)},

	"md5":    {sig("md5", textType, textType), sig("md5", textType, value.BytesType)},
	"sha224": {sig("sha224", value.BytesType, value.BytesType)},
	"sha256": {sig("sha256", value.BytesType, value.BytesType)},
	"sha384": {sig("sha384", value.BytesType, value.BytesType)},
	"sha512": {sig("sha512", value.BytesType, value.BytesType)},
	"encode": {sig("encode", textType, value.BytesType, textType)},
	"decode": {sig("decode", value.BytesType, textType, textType)},
	"to_hex": {sig("to_hex", textType, anyInt)},

	"cbrt":       {sig("cbrt", floatType, floatType)},
	"degrees":    {sig("degrees", floatType, floatType)},
	"trim_scale": {sig("trim_scale", decimalType, decimalType)},
	"width_bucket": {
		sig("width_bucket", value.Int4Type, floatType, floatType, floatType, anyInt),
		sig("width_bucket", value.Int4Type, decimalType, decimalType, decimalType, anyInt),
	},

	"sign":    floatOrDecimal("sign"),
	"round":   append(floatOrDecimal("round"), sig("round", decimalType, decimalType, anyInt)),
	"trunc":   append(floatOrDecimal("trunc"), sig("trunc", decimalType, decimalType, anyInt)),
	"floor":   floatOrDecimal("floor"),
	"ceil":    floatOrDecimal("ceil"),
	"ceiling": floatOrDecimal("ceil"),
	"sqrt":    floatOrDecimal("sqrt"),
	"exp":     floatOrDecimal("exp"),
	"ln":      floatOrDecimal("ln"),
	"log":     floatOrDecimal("log10"),
	"log10":   floatOrDecimal("log10"),
	"power":   powers,
	"pow":     powers,
	"div":     {sig("div", decimalType, decimalType, decimalType)},
	"scale":   {sig("scale", value.Int4Type, decimalType)},
})

var powers = []signature{sig("power", floatType, floatType, floatType), sig("power", decimalType, decimalType, decimalType)}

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
		if err := CheckListed(args...); err != nil {
			return nil, err
		}
		return b.extreme(name, args)
	case name == "version" && len(args) == 0:
		t, err := b.inherit(textType)
		return expr.Const(value.OfText(versions[b.Dialect]), t), err
	case name == "mod" && len(args) == 2:
		return b.Binary("%", args[0], args[1])
	case b.mysql():
		return b.mysqlCall(name, args)
	}
	return b.postgresCall(name, args)
}

// versions are read by ORMs, which must not take us for MariaDB and its extensions.
var versions = [...]string{syntax.Postgres: "PostgreSQL 15.0 (mediator)", syntax.MySQL: "8.0.0-mediator"}

var postgresClocks = map[string]value.Type{
	"now": instantType, "current_timestamp": instantType, "transaction_timestamp": instantType,
	"statement_timestamp": instantType, "localtimestamp": timestampType, "current_date": dateType, "localtime": timeType,
}

func (b Builder) postgresCall(name string, args []*expr.Expr) (*expr.Expr, error) {
	if t, ok := postgresClocks[name]; ok {
		return now(name, t, args, "round_seconds")
	}
	switch {
	case (name == "concat" || name == "format") && len(args) > 0, name == "concat_ws" && len(args) > 1:
		return b.concat(name, args)
	case strings.HasPrefix(name, "json") || strings.HasPrefix(name, "to_json"):
		return b.jsonCall(name, args)
	case name == "abs" && len(args) == 1 && kernel.IsNumber(args[0].Type.Kind):
		arg, err := b.Settle(args[0])
		return expr.Call(name, expr.BareType(args[0].Type), arg), err
	case name == "octet_length" && len(args) == 1 && isSpaced(args[0].Type):
		return b.resolve(name, postgresCalls[name], []*expr.Expr{asPatternSubject(args[0])})
	case name == "position":
		return b.resolve(name, postgresCalls["strpos"], withCase(args))
	case name == "date" && len(args) == 1:
		return coerce(args[0], dateType)
	case name == "date_part" && len(args) == 2:
		return b.datePart(args[0], args[1])
	case name == "substring" && len(args) > 1 && args[1].Type.Kind == value.Text && (len(args) == 2 || args[2].Type.Kind == value.Text):
		return b.resolve(name, []signature{sig("regexp_substring", textType, textType, textType)}, args)
	case postgresTimeCalls[name] != nil:
		return b.timeCall(name, args)
	case (name == "num_nulls" || name == "num_nonnulls") && len(args) > 0:
		args, err := expr.Each(args, b.Settle)
		if err != nil {
			return nil, err
		}
		return expr.Call(name, value.Int4Type, args...), nil
	case (name == "gcd" || name == "lcm") && len(args) == 2:
		if t, _ := operandType(args[0], args[1]); t.Kind == value.Int {
			return b.invoke(sig(name, value.Type{Kind: value.Int, Size: max(t.Size, 4)}, t, t), args)
		}
	case kernel.FloatCalls[name] != nil:
		return b.resolve(name, []signature{sig(name, floatType, floatType)}, args)
	}
	return b.resolve(name, postgresCalls[name], args)
}

// now is the statement's time as t, to the digits that an argument asks for.
func now(name string, t value.Type, args []*expr.Expr, rounder string) (*expr.Expr, error) {
	e, err := coerce(&expr.Expr{Op: expr.OpFunc, Name: "now", Type: instantType}, t)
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
	texts, err := expr.Each(args, func(e *expr.Expr) (*expr.Expr, error) {
		if isOpen(e) {
			return coerce(e, textType)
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
	t, err := b.inherit(textType, texts...)
	if err != nil {
		return nil, err
	}
	return tried(expr.Call(name, t, texts...))
}

func (b Builder) nullIf(e, other *expr.Expr) (*expr.Expr, error) {
	if err := repeatable(e); err != nil {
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
	if e, err = keptByNullIf(e); err != nil {
		return nil, err
	}
	return b.Case([]*expr.Expr{equal}, []*expr.Expr{expr.NullOf(value.Type{})}, e)
}

func (b Builder) extreme(name string, args []*expr.Expr) (*expr.Expr, error) {
	var err error
	if b.mysql() {
		if args, err = mysqlAlike(args); err != nil {
			return nil, err
		}
	}
	args, t, err := b.unify(strings.ToUpper(name), args)
	if err != nil {
		return nil, err
	}
	if !hasOrder(t.Kind) || isSpaced(t) {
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
	return &expr.Expr{Op: expr.OpCase, Type: t, Args: []*expr.Expr{expr.Or(nulls...), expr.NullOf(t), e}}, repeatable(args...)
}
