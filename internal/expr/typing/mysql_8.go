package typing

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// The mysql dialect computes as MariaDB does. This file has what differs for a column
// of MySQL 8.

func isMySQL8(e *expr.Expr) bool { return e.Type.Quirks.Has(value.MySQL8) }

func isTemporal(k value.Kind) bool { return k.IsCalendar() || k == value.Time }

// documentText is the text of a number or a time inside a document.
func documentText(e *expr.Expr) (*expr.Expr, error) {
	switch {
	case !isMySQL8(e):
	case e.Type.Kind == value.Time:
		return nil, kernel.Unsupportedf("a TIME, whose hours MySQL wraps there, is not supported inside a document")
	case e.Type.Kind == value.Float && (e.Type.Size != 4 || e.Type.Quirks.Has(value.FixedScale)):
		text, err := mysqlAs(WithAllDigits(e), textType)
		if err != nil {
			return nil, err
		}
		return expr.Call("with_point", text.Type, text), nil
	case hasClock(e.Type.Kind):
		e = asWallClock(e)
		t := e.Type
		t.Scale = 6
		return mysqlAs(expr.Call("trunc_seconds", t, e, intConst(6)), textType)
	}
	return mysqlAs(documentNumber(e), textType)
}

// keptByNullIf returns e as NULLIF returns it. MySQL 8 makes text of a YEAR, a date or a
// time there.
func keptByNullIf(e *expr.Expr) (*expr.Expr, error) {
	if isMySQL8(e) && e.Type.Quirks.Has(value.OwnText) {
		return nil, errors.New("NULLIF of a BIT or ZEROFILL column is not supported; add 0 to it")
	}
	if isMySQL8(e) && (e.Type.Name == "year" || isTemporal(e.Type.Kind)) {
		return mysqlAs(e, textType)
	}
	return e, nil
}

// comparedCase returns e as MySQL 8 compares it. A CASE turns a zero TIMESTAMP into NULL.
// A zero date from GREATEST or LEAST is only sometimes NULL, so it is refused.
func comparedCase(e *expr.Expr) *expr.Expr {
	if e.Op != expr.OpCase || !isMySQL8(e) {
		return e
	}
	if last := e.Args[len(e.Args)-1].Name; (last == "greatest" || last == "least") && e.Type.Quirks.Has(value.RejectsZeros) {
		return expr.Call("nonzero_date", e.Type, e)
	}
	if e.Type.Kind == value.TimestampTZ {
		return expr.Call("real_date", e.Type, e)
	}
	return e
}

// checkBesideTime refuses some arguments beside a time, a document or a FLOAT(m,d) of
// MySQL 8. The server types an argument by that neighbour, but would not do so for the
// literal that we send in its place. So these errors do not wrap ErrUnsupported, which
// would leave the expression to the member.
func checkBesideTime(l, r *expr.Expr) error {
	for _, pair := range [][2]*expr.Expr{{l, r}, {r, l}} {
		e, argument := pair[0], pair[1]
		if !isMySQL8(e) || argument.Op != expr.OpParam {
			continue
		}
		switch k := argument.Type.Kind; {
		case isTemporal(e.Type.Kind) && (kernel.IsNumber(k) || k == value.Bool):
			return fmt.Errorf("a numeric argument beside a value of type %s is not supported; pass text or a time", e.Type)
		case e.Type.Kind == value.JSON && (k == value.Bool || k.IsCalendar()):
			return errors.New("a boolean or a time as an argument beside a JSON column is not supported; pass text")
		case e.Type.Kind == value.Time && k.IsCalendar():
			return errors.New("a time.Time as an argument beside a value of type time is not supported; pass text")
		case e.Type.Quirks.Has(value.FixedScale) && e.Type.Size == 4 && k == value.Text:
			return errors.New("text as an argument beside a FLOAT(m,d) is not supported; write a decimal")
		}
	}
	return nil
}

// CheckTimeBesideText refuses a TIME beside text in a list or a row, where the server compares both as text.
func CheckTimeBesideText(list ...*expr.Expr) error {
	hasText := slices.ContainsFunc(list, func(e *expr.Expr) bool { return asString(e).Type.Kind == value.Text })
	if hasText && slices.ContainsFunc(list, func(e *expr.Expr) bool { return isMySQL8(e) && e.Type.Kind == value.Time }) {
		const refusal = "a value of MySQL's type time is not supported beside text in IN, a row, LEAST or GREATEST; use separate comparisons"
		if slices.ContainsFunc(list, func(e *expr.Expr) bool { return e.Op == expr.OpParam }) {
			return errors.New(refusal) // The member would be sent a literal, which it types otherwise.
		}
		return kernel.Unsupportedf(refusal)
	}
	return nil
}

// checkBesideText refuses text that the server does not simply read as the time beside it.
func checkBesideText(list ...*expr.Expr) error {
	for _, text := range list {
		if text.Type.Kind != value.Text {
			continue
		}
		zero, err := kernel.ParseZeroDate(text.Value.Str, value.Timestamp)
		for _, e := range list {
			if e.Type.Quirks.Has(value.RejectsZeros) && (err != nil || !zero.IsNull()) {
				return kernel.Unsupportedf("the value %s of type date is not supported under an sql_mode with NO_ZERO_DATE or NO_ZERO_IN_DATE", text.Value.Str)
			}
			if e.Type.Kind == value.Time && e.ReadsMySQL8() && (e.Op != expr.OpColumn || !text.IsConstant()) {
				return kernel.Unsupportedf("comparing MySQL's type time with text is not supported, but for a column and a constant; cast the text")
			}
			_, fraction, _ := strings.Cut(text.Value.Str, ".")
			if e.Type.Kind == value.Time && isMySQL8(e) && len(strings.TrimRight(fraction, "0")) > int(e.Type.Scale) {
				return kernel.Unsupportedf("comparing MySQL's type time with more decimals than it holds is not supported")
			}
		}
	}
	return nil
}

// zerofillType is the type of a CASE among list, whose common type is t. If all are
// columns of one ZEROFILL type of MySQL 8, it is that type, so that their zeros stay.
func zerofillType(t value.Type, list []*expr.Expr) value.Type {
	columns := slices.DeleteFunc(slices.Clone(list), isNullConst)
	if len(columns) > 0 && isMySQL8(columns[0]) && t.Quirks.Has(value.OwnText) && expr.All(columns, func(e *expr.Expr) bool { return e.Type == columns[0].Type }) {
		return columns[0].Type
	}
	return t
}

// withoutRejectedZero is e as a cast reads it: a zero TIMESTAMP is NULL where the sql_mode rejects it.
func withoutRejectedZero(e *expr.Expr) *expr.Expr {
	if e.Type.Kind == value.TimestampTZ && e.Type.Quirks.Has(value.RejectsZeros) {
		return expr.Call("real_date", e.Type, e)
	}
	return e
}

const (
	// mysql8MaxScale takes the place of kernel.MySQLMaxScale in MySQL 8.
	mysql8MaxScale = 30
	// mysql8Digits is how many digits the arithmetic of MySQL 8 has room for.
	mysql8Digits = 81
)

// mostDecimals is the greatest scale that a result of arithmetic shows.
func mostDecimals(l, r *expr.Expr) int64 {
	if l.ReadsMySQL8() || r.ReadsMySQL8() {
		return mysql8MaxScale
	}
	return kernel.MySQLMaxScale
}

func isUnsignedDecimal(e *expr.Expr) bool {
	return e.Type.Kind == value.Decimal && e.Type.Quirks.Has(value.NonNegative)
}

// besideDecimal gives an integer argument the type that the server finds for it beside e.
func besideDecimal(argument, e *expr.Expr) *expr.Expr {
	if argument.Op == expr.OpParam && argument.Type.Kind == value.Int && isMySQL8(e) && e.Type.Kind == value.Decimal && !e.Type.Unsigned {
		return expr.CastOf(argument, value.Type{Kind: value.Decimal, Precision: 65, Scale: mysql8MaxScale})
	}
	return argument
}

// staysFloat reports whether a choice among list is a 4-byte FLOAT. MySQL 8 keeps that
// type beside any integer but an INT.
func staysFloat(list []*expr.Expr) bool {
	isFloat := func(e *expr.Expr) bool { return isMySQL8(e) && e.Type.Kind == value.Float && e.Type.Size == 4 }
	return slices.ContainsFunc(list, isFloat) && expr.All(list, func(e *expr.Expr) bool {
		t := e.Type
		return isFloat(e) || t.Kind == value.Null || t.Kind == value.Int && (e.Op == expr.OpConst || t.Name != "int" && t.Size != 4)
	})
}
