package typing

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

var (
	mysqlNameFormats = map[string]string{"monthname": "%M", "dayname": "%W"}
	// mysqlClockCalls are built by mysqlClockCall, with these numbers of arguments.
	mysqlClockCalls = map[string][]int{
		"timestampdiff": {3}, "timestampadd": {3}, "unix_timestamp": {0, 1}, "from_unixtime": {1, 2}, "str_to_date": {2}, "convert_tz": {3},
		"monthname": {1}, "dayname": {1}, "time": {1}, "timestamp": {1}, "timediff": {2}, "time_to_sec": {1}, "sec_to_time": {1},
		"add_months": {2}, "addtime": {2}, "subtime": {2}, "maketime": {3}, "time_format": {2},
	}
)

func (b Builder) mysqlClockCall(name string, args []*expr.Expr) (*expr.Expr, error) {
	if !slices.Contains(mysqlClockCalls[name], len(args)) {
		return nil, noFunction(name, args)
	}
	switch name {
	case "timestampadd", "timestampdiff":
		return b.timestampArithmetic(name, strings.TrimPrefix(args[0].Value.Str, "sql_tsi_"), args[1], args[2])
	case "unix_timestamp":
		return unixTimestamp(args)
	case "from_unixtime":
		e, err := fromSeconds(name, timestampType, args[0])
		if err != nil || len(args) == 1 {
			return e, err
		}
		return b.mysqlCall("date_format", []*expr.Expr{e, args[1]})
	case "sec_to_time":
		return fromSeconds(name, timeType, args[0])
	case "str_to_date":
		return b.strToDate(args[0], args[1])
	case "convert_tz":
		return b.invoke(sig(name, value.Type{Kind: value.Timestamp, Scale: secondDigits(args[0])}, timestampType, textType, textType), args)
	case "time":
		return mysqlAsClock(args[0], timeType)
	case "timestamp":
		return mysqlAsClock(args[0], timestampType)
	case "time_to_sec":
		return toSeconds(name, args[0], timeType)
	case "timediff":
		return timeDiff(args)
	case "add_months":
		return b.timestampArithmetic("timestampadd", "month", args[1], args[0])
	case "addtime", "subtime":
		return addTime(name, args)
	case "maketime":
		if !isInteger(mysqlTyped(args[2])) {
			return nil, noFunction(name, args)
		}
		return b.invoke(sig("maketime", value.Type{Kind: value.Time, Elapsed: true}, anyInt, anyInt, anyInt), args)
	case "time_format":
		if !hasClock(args[0].Type.Kind) && !isClockLiteral(args[0]) || args[1].Op != expr.OpConst {
			return nil, noFunction(name, args)
		}
		return b.invoke(sig("time_format", textType, timeType, textType), args)
	}
	return b.mysqlCall("date_format", []*expr.Expr{args[0], expr.Const(value.OfText(mysqlNameFormats[name]), mysqlTextType)})
}

// secondDigits is how many decimals of a second e declares.
func secondDigits(e *expr.Expr) int32 {
	if _, fraction, ok := strings.Cut(e.Value.Str, "."); ok && e.Type.Kind == value.Text {
		return int32(min(len(fraction), 6))
	}
	if hasClock(e.Type.Kind) {
		return e.Type.Scale
	}
	return 0
}

// mysqlAsClock is mysqlAs, but keeps the digits that e declares.
func mysqlAsClock(e *expr.Expr, t value.Type) (*expr.Expr, error) {
	t.Scale = secondDigits(e)
	if e.Type.Kind == value.Date && t.Kind == value.Time {
		e = expr.CastOf(e, timestampType)
	}
	return mysqlAs(e, t)
}

func (b Builder) timestampArithmetic(name, unit string, x, y *expr.Expr) (*expr.Expr, error) {
	if _, ok := kernel.MySQLUnits[unit]; !ok {
		return nil, kernel.Unsupportedf("the unit %s is not supported", strings.ToUpper(unit))
	}
	if name == "timestampdiff" {
		return b.invoke(sig(name, value.Int8Type, textType, timestampType, timestampType), []*expr.Expr{expr.TextConst(unit), x, y})
	}
	interval, err := mysqlInterval(x, unit)
	if err != nil {
		return nil, err
	}
	return mysqlDateAdd("mysql_date_add", y, interval)
}

func unixTimestamp(args []*expr.Expr) (*expr.Expr, error) {
	switch {
	case len(args) == 1 && args[0].Type.Kind == value.TimestampTZ:
		return toSeconds("unix_timestamp", args[0], instantType)
	case len(args) == 1:
		return toSeconds("unix_timestamp", args[0], timestampType)
	}
	e, err := currentTime("unix_timestamp", instantType, []*expr.Expr{intConst(0)}, "trunc_seconds")
	if err != nil {
		return nil, err
	}
	return expr.CastOf(expr.Call("unix_timestamp", decimalType, e), value.Int8Type), nil
}

// mysqlNow builds NOW, CURDATE and their like, as type t. Those whose names start with
// UTC_ ignore the session's zone.
func mysqlNow(name string, t value.Type, args []*expr.Expr) (*expr.Expr, error) {
	e, err := currentTime(name, t, args, "trunc_seconds")
	if err != nil || !strings.HasPrefix(name, "utc_") {
		return e, err
	}
	return e.Rewrite(func(n *expr.Expr) *expr.Expr {
		if n.Name != "now" {
			return nil
		}
		return expr.Call("timezone", timestampType, expr.TextConst("UTC"), n)
	}), nil
}

// toSeconds applies a kernel that turns a time into seconds. The result is a decimal,
// since a time from another member may have a fraction that its type does not declare.
func toSeconds(name string, e *expr.Expr, from value.Type) (*expr.Expr, error) {
	e, err := mysqlAsClock(e, from)
	if err != nil {
		return nil, err
	}
	return expr.Call(name, value.Type{Kind: value.Decimal, Scale: e.Type.Scale}, e), nil
}

// fractionDigits is how many decimals of a second a time has that is made from e, a number
// of seconds.
func fractionDigits(e *expr.Expr) int32 {
	if k := asString(e).Type.Kind; k == value.Float || k == value.Text {
		return 6
	}
	return min(leastScale(e.Type), 6)
}

func fromSeconds(name string, t value.Type, e *expr.Expr) (*expr.Expr, error) {
	t.Scale = fractionDigits(e)
	if t.Kind == value.Timestamp && e.Op == expr.OpConst && e.Type.Kind == value.Text {
		t.Scale = secondDigits(e)
	}
	e, err := mysqlAs(e, decimalType)
	if err != nil {
		return nil, err
	}
	return expr.Call(name, t, e), nil
}

func timeDiff(args []*expr.Expr) (*expr.Expr, error) {
	// A DATE beside any other type gives NULL, but beside some texts it does not.
	if (args[0].Type.Kind == value.Date) != (args[1].Type.Kind == value.Date) {
		return nil, noFunction("timediff", args)
	}
	from := timestampType
	if slices.ContainsFunc(args, func(e *expr.Expr) bool { return e.Type.Kind == value.Time }) {
		from = timeType
		if !expr.All(args, func(e *expr.Expr) bool {
			return e.Type.Kind == value.Time || e.Op == expr.OpConst && !strings.Contains(e.Value.String(), "-")
		}) {
			return nil, noFunction("timediff", args)
		}
	}
	args, err := expr.MapList(args, func(e *expr.Expr) (*expr.Expr, error) { return mysqlAsClock(e, from) })
	if err != nil {
		return nil, err
	}
	return expr.Call("timediff", value.Type{Kind: value.Time, Scale: max(args[0].Type.Scale, args[1].Type.Scale)}, args...), nil
}

var clockLiteral = regexp.MustCompile(`^-?\d{1,2}:[0-5]\d(:[0-5]\d(\.\d{1,6})?)?$`)

func isClockLiteral(e *expr.Expr) bool {
	return e.Op == expr.OpConst && e.Type.Kind == value.Text && clockLiteral.MatchString(e.Value.Str)
}

// addTime is ADDTIME or SUBTIME of a DATETIME and a TIME. With other types, the type of the
// result depends on the values.
func addTime(name string, args []*expr.Expr) (*expr.Expr, error) {
	if k := args[0].Type.Kind; k != value.Timestamp && k != value.TimestampTZ || args[1].Type.Kind != value.Time && !isClockLiteral(args[1]) {
		return nil, noFunction(name, args)
	}
	length, err := mysqlAsClock(args[1], timeType)
	if err != nil {
		return nil, err
	}
	interval := expr.CastOf(length, value.Type{Kind: value.Interval, Scale: secondDigits(args[1])})
	return mysqlDateAdd("mysql_date_"+strings.TrimSuffix(name, "time"), args[0], interval)
}

var oneHour = regexp.MustCompile(`^([HkTr]?|[hIl]p?)$`)

// strToDate builds STR_TO_DATE, whose type depends on the fields in its format.
func (b Builder) strToDate(text, format *expr.Expr) (*expr.Expr, error) {
	if format.Op != expr.OpConst || format.Type.Kind != value.Text {
		return nil, kernel.Unsupportedf("STR_TO_DATE with a format that is not a literal is not supported")
	}
	var hasDate, hasTime bool
	var hours string
	t := timestampType
	for _, specifier := range kernel.DateSpecifiers(format.Value.Str) {
		switch letter := specifier[1:]; {
		case strings.ContainsAny(letter, "YymcMbdeDWa"):
			hasDate = true
		case strings.ContainsAny(letter, "HkhIlisSfpTr"):
			hasTime = true
			if letter == "f" {
				t.Scale = 6
			}
			hours += strings.Trim(letter, "isSf")
		default:
			return nil, kernel.Unsupportedf("%s in STR_TO_DATE is not supported", specifier)
		}
	}
	if !oneHour.MatchString(hours) {
		return nil, kernel.Unsupportedf("STR_TO_DATE with two hours, or with %%p but no %%h, is not supported")
	}
	if !hasTime {
		t.Kind = value.Date
	} else if !hasDate {
		t.Kind = value.Time
	}
	spelled := strings.NewReplacer("%T", "%H:%i:%s", "%r", "%I:%i:%S %p").Replace(format.Value.Str)
	return b.invoke(sig("str_to_date", t, textType, textType), []*expr.Expr{text, expr.TextConst(spelled)})
}

func mysqlInterval(n *expr.Expr, unit string) (*expr.Expr, error) {
	if kernel.CompoundUnits(unit) != nil {
		text, err := mysqlAs(n, textType)
		return &expr.Expr{Op: expr.OpFunc, Name: "compound_interval", Type: intervalType, Args: []*expr.Expr{text, expr.TextConst(unit)}}, err
	}
	t := intervalType
	if unit == "microsecond" {
		t.Scale = 6
	}
	if _, ok := kernel.MySQLUnits[unit]; !ok {
		return nil, kernel.Unsupportedf("the interval unit %s is not supported", strings.ToUpper(unit))
	}
	if n = asString(n); unit == "second" && n.Type.Kind != value.Int && n.Type.Kind != value.Null {
		seconds, err := mysqlAs(n, decimalType)
		if err != nil {
			return nil, err
		}
		t.Scale = fractionDigits(n)
		n, unit = &expr.Expr{Op: expr.OpMul, Type: decimalType, Args: []*expr.Expr{seconds, expr.Const(value.OfDecimal(value.Second, 0), decimalType)}}, "microsecond"
	}
	n, err := mysqlAs(n, value.Int8Type)
	if err != nil {
		return nil, err
	}
	// It is not folded, so that mysqlDateAdd can see its unit.
	return &expr.Expr{Op: expr.OpFunc, Name: "mysql_interval", Type: t, Args: []*expr.Expr{n, expr.TextConst(unit)}}, nil
}

func mysqlField(unit string, e *expr.Expr) (*expr.Expr, error) {
	if kernel.MySQLFields[unit] == nil {
		return nil, kernel.Unsupportedf("the unit %s is not supported", strings.ToUpper(unit))
	}
	if k := e.Type.Kind; (k == value.Time || k == value.Text) && (unit == "hour" || unit == "minute" || unit == "second") {
		e = mysqlTyped(e)
		part := expr.Call("abs", decimalType, expr.Call("extract", decimalType, expr.TextConst(unit), expr.CastOf(e, value.Type{Kind: value.Time, Elapsed: true})))
		return expr.CastOf(expr.Call("trunc", decimalType, part), value.Int8Type), nil
	}
	if e.Type.Kind == value.Date {
		// No timestamp could hold a date such as 1985-00-00.
		return expr.Call("mysql_field", value.Int8Type, expr.TextConst(unit), e), nil
	}
	e, err := mysqlAs(e, timestampType)
	if err != nil {
		return nil, err
	}
	return expr.Call("mysql_field", value.Int8Type, expr.TextConst(unit), e), nil
}

// mysqlDateAdd adds or subtracts an interval with the kernel of this name. A date stays a
// date, unless the interval has hours or smaller units.
func mysqlDateAdd(name string, e, interval *expr.Expr) (*expr.Expr, error) {
	if interval.Type.Kind != value.Interval {
		return nil, cannotUse(interval, "an interval")
	}
	var unit string
	if interval.Name == "mysql_interval" || interval.Name == "compound_interval" {
		unit = interval.Args[1].Value.Str
	}
	wholeDays := unit == "year_month" || kernel.MySQLUnits[unit].Months+kernel.MySQLUnits[unit].Days > 0
	isDate := e.Type.Kind == value.Date || e.Op == expr.OpConst && e.Type.Kind == value.Text && len(e.Value.Str) <= len("2006-01-02")
	t := value.Type{Kind: value.Timestamp, Scale: max(secondDigits(e), interval.Type.Scale)}
	if wholeDays && isDate {
		t = dateType
	}
	e, err := mysqlAs(e, expr.BareType(t))
	if err != nil {
		return nil, err
	}
	return expr.Call(name, t, e, interval), nil
}
