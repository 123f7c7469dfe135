package typing

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

var (
	mysqlClocks = map[string]value.Type{
		"now": timestampType, "current_timestamp": timestampType, "localtime": timestampType,
		"localtimestamp": timestampType, "utc_timestamp": timestampType,
		"curdate": dateType, "current_date": dateType, "utc_date": dateType,
		"curtime": timeType, "current_time": timeType, "utc_time": timeType,
	}

	// mysqlDomains holds the functions that are NULL outside a domain. Each has a kernel,
	// and a kernel that makes NULL of the numbers outside the domain.
	mysqlDomains = map[string]struct{ kernel, domain string }{
		"sqrt": {"sqrt", "not_negative"}, "ln": {"ln", "positive"}, "log": {"ln", "positive"}, "log10": {"log10", "positive"},
		"log2": {"log2", "positive"}, "asin": {"asin", "within_one"}, "acos": {"acos", "within_one"},
	}
	mysqlCases    = map[string]string{"upper": "upper", "ucase": "upper", "lower": "lower", "lcase": "lower"}
	mysqlRounders = map[string]string{"round": "round", "truncate": "trunc", "floor": "floor", "ceil": "ceil", "ceiling": "ceil"}
	mysqlAdders   = map[string]string{"date_add": "mysql_date_add", "adddate": "mysql_date_add", "date_sub": "mysql_date_sub", "subdate": "mysql_date_sub"}
)

// mysqlCall builds the calls that need rules of their own, and looks the others up in
// mysqlCalls.
func (b Builder) mysqlCall(name string, args []*expr.Expr) (*expr.Expr, error) {
	if t, ok := mysqlClocks[name]; ok {
		if len(args) == 0 && t != dateType {
			args = []*expr.Expr{intConst(0)}
		}
		return mysqlNow(name, t, args)
	}
	switch n := len(args); {
	case name == "if" && n == 3:
		return b.Case(args[:1], args[1:2], args[2])
	case name == "nvl2" && n == 3:
		absent, err := b.Is(args[0], "null", false)
		if err != nil {
			return nil, err
		}
		return b.Case([]*expr.Expr{expr.Not(absent)}, args[1:2], args[2])
	case name == "concat" && n > 0, name == "concat_ws" && n > 1:
		return b.mysqlConcat(name, args)
	case mysqlRegexCalls[name] != nil:
		if at := slices.IndexFunc(args, regexIgnoresCase); at >= 0 {
			return nil, kernel.Unsupportedf("%s in the collation %s is not supported", name, args[at].Type.Collation)
		}
		if at := slices.IndexFunc(args, lacksCharacters); at >= 0 && slices.ContainsFunc(args, isNonASCIILiteral) {
			return nil, kernel.Unsupportedf("%s beyond ASCII in the collation %s is not supported", name, args[at].Type.Collation)
		}
		return b.mysqlRegexCall(name, args)
	case mysqlJSONCalls[name] != nil:
		return b.mysqlJSONCall(name, args)
	case name == "json_object" || name == "json_array":
		return mysqlJSONBuild(name, args)
	case mysqlClockCalls[name] != nil:
		return b.mysqlClockCall(name, args)
	case mysqlCases[name] != "" && n == 1:
		return b.mysqlCase(mysqlCases[name], args[0])
	case name == "field" && n > 1:
		return b.field(args)
	case name == "elt" && n > 1:
		return b.elt(args[0], args[1:])
	case name == "locate" && (n == 2 || n == 3):
		return b.locate(args)
	case name == "round" && (n == 1 || n == 2), name == "truncate" && n == 2, name != "truncate" && mysqlRounders[name] != "" && n == 1:
		return mysqlRound(mysqlRounders[name], args)
	case n == 1 && mysqlCalls[name] == nil:
		return b.mysqlCallOfOne(name, args[0])
	case n == 2 && mysqlCalls[name] == nil:
		return b.mysqlCallOfTwo(name, args[0], args[1])
	}
	typed := make([]*expr.Expr, len(args))
	for i, arg := range args {
		typed[i] = asString(arg)
	}
	return b.resolve(name, mysqlCalls[name], typed)
}

func (b Builder) mysqlCallOfOne(name string, e *expr.Expr) (*expr.Expr, error) {
	switch limited, hasDomain := mysqlDomains[name]; {
	case name == "isnull":
		return b.Is(e, "null", false)
	case name == "abs":
		return mysqlSigned(name, e)
	case name == "date":
		return mysqlAs(e, dateType)
	case kernel.MySQLFields[name] != nil:
		return mysqlField(name, e)
	case name == "sign" || hasDomain:
		e, err := mysqlAs(e, floatType)
		if err != nil {
			return nil, err
		}
		if name == "sign" {
			return expr.Call(name, value.Int8Type, e), nil
		}
		return expr.Call(limited.kernel, floatType, expr.Call(limited.domain, floatType, e)), nil
	case slices.Contains(floatFunctions, name):
		return b.invoke(sig(name, floatType, floatType), []*expr.Expr{e})
	case mysqlByteCalls[name].kernel != "":
		return callOnBytes(name, mysqlByteCalls[name], e)
	case name == "space":
		return b.mysqlCall("repeat", []*expr.Expr{expr.Const(value.OfText(" "), mysqlTextType), e})
	}
	return nil, noFunction(name, []*expr.Expr{e})
}

func (b Builder) mysqlCallOfTwo(name string, x, y *expr.Expr) (*expr.Expr, error) {
	switch adder := mysqlAdders[name]; {
	case name == "strcmp" || name == "find_in_set":
		return b.callInCollation(name, []*expr.Expr{x, y})
	case name == "sha2":
		return sha2(x, y)
	case name == "format":
		return mysqlFormat(x, y)
	case name == "log":
		return b.mysqlLog(x, y)
	case name == "atan":
		return b.mysqlCall("atan2", []*expr.Expr{x, y})
	case name == "ifnull" || name == "nvl":
		return b.Call("coalesce", []*expr.Expr{x, y})
	case name == "instr" || name == "strpos":
		return b.locate([]*expr.Expr{y, x})
	case name == "interval":
		return mysqlInterval(x, y.Value.Str)
	case name == "extract":
		return mysqlField(x.Value.Str, y)
	case adder != "":
		if y.Type.Kind != value.Interval && !strings.HasPrefix(name, "date_") {
			var err error
			if y, err = mysqlInterval(y, "day"); err != nil {
				return nil, err
			}
		}
		return mysqlDateAdd(adder, x, y)
	}
	return nil, noFunction(name, []*expr.Expr{x, y})
}

func (b Builder) mysqlConcat(name string, args []*expr.Expr) (*expr.Expr, error) {
	texts, err := mysqlStrings(args)
	if err != nil {
		return nil, err
	}
	t, err := b.inheritCollation(expr.BareType(texts[0].Type), texts...)
	switch {
	case name == "concat":
		return expr.Call("||", t, texts...), err
	case t.Kind == value.Bytes:
		return nil, noFunction(name, args)
	}
	for i, text := range texts {
		if text.Type.Padded {
			texts[i] = expr.CastOf(text, textType)
		}
	}
	return expr.Call(name, t, texts...), err
}

func (b Builder) locate(args []*expr.Expr) (*expr.Expr, error) {
	args = slices.Clone(args)
	for i, t := range []value.Type{textType, textType, value.Int8Type}[:len(args)] {
		var err error
		if args[i], err = mysqlAs(args[i], t); err != nil {
			return nil, err
		}
	}
	collation, err := b.collationName(false, args[:2]...)
	return expr.Call("locate", value.Int8Type, append([]*expr.Expr{expr.TextConst(collation)}, args...)...), err
}

// mysqlRound builds ROUND, TRUNCATE, FLOOR or CEIL. The result is the same kind of number
// as the argument.
func mysqlRound(name string, args []*expr.Expr) (*expr.Expr, error) {
	e, err := mysqlNumber(args[0])
	digits := intConst(0)
	if err == nil && len(args) == 2 {
		digits, err = mysqlAs(args[1], value.Int8Type)
	}
	if err != nil {
		return nil, err
	}
	switch t := mysqlResultType(e, e); {
	case t.Kind == value.Float:
		return expr.Call(name, t, unrounded(e), digits), nil
	case isInteger(e):
		t.Quirks = e.Type.Quirks & value.NonNegative
		return expr.CastOf(expr.Call(name, decimalType, expr.CastOf(e, decimalType), digits), t), nil
	case (name == "floor" || name == "ceil") && fitsBigint(e):
		return expr.CastOf(expr.Call(name, decimalType, e, digits), value.Int8Type), nil
	case !digits.IsConstant():
		return nil, kernel.Unsupportedf("rounding a decimal to a number of digits that varies by row is not supported")
	case e.ReadsMySQL8():
		// MySQL 8 never pads a decimal with zeros.
		t.Scale, t.Quirks = int32(min(max(digits.Value.Int, 0), int64(leastScale(e.Type)))), value.MySQL8
		return expr.Call(name, t, unrounded(e), leastInt(digits, shownScale(e))), checkRepeatable(e)
	default:
		t.Scale = int32(min(max(digits.Value.Int, 0), kernel.MySQLMaxScale))
		return expr.Call(name, t, unrounded(e), digits), nil
	}
}

// fitsBigint reports whether a decimal is known to have so few digits that MySQL
// makes an integer of its floor.
func fitsBigint(e *expr.Expr) bool {
	const maxWholeDigits = 17
	if e.Op == expr.OpConst && !e.Value.IsNull() {
		return e.Value.Decimal().NumDigits()-int64(e.Value.DecimalScale()) <= maxWholeDigits
	}
	return e.Type.Precision > 0 && e.Type.Precision-e.Type.Scale <= maxWholeDigits
}
