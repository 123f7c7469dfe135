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

func isTemporal(k value.Kind) bool { return k.IsCalendar() || k == value.Time }

// documentText is the text of a number or a time inside a document.
func documentText(e *expr.Expr) (*expr.Expr, error) {
	switch {
	case !expr.IsOfMySQL8(e):
	case e.Type.Kind == value.Time:
		return nil, kernel.Unsupportedf("a TIME, whose hours MySQL wraps there, is not supported inside a document")
	case e.Type.Kind == value.Float && (e.Type.Size != 4 || e.Type.Quirks.Has(value.FixedScale)):
		text, err := mysqlAs(AllDigits(e), textType)
		if err != nil {
			return nil, err
		}
		return expr.Call("with_point", text.Type, text), nil
	case hasClock(e.Type.Kind):
		e = asWall(e)
		t := e.Type
		t.Scale = 6
		return mysqlAs(expr.Call("trunc_seconds", t, e, intConst(6)), textType)
	}
	return mysqlAs(documentNumber(e), textType)
}

// keptByNullIf is what NULLIF returns of e: of a YEAR, a date or a time, its text.
func keptByNullIf(e *expr.Expr) (*expr.Expr, error) {
	if expr.IsOfMySQL8(e) && e.Type.Quirks.Has(value.OwnText) {
		return nil, errors.New("NULLIF of a BIT or ZEROFILL column is not supported; add 0 to it")
	}
	if expr.IsOfMySQL8(e) && (e.Type.Name == "year" || isTemporal(e.Type.Kind)) {
		return mysqlAs(e, textType)
	}
	return e, nil
}

// comparedCase is e as it is compared: a CASE makes NULL of a zero TIMESTAMP. A zero
// date from GREATEST or LEAST is only sometimes NULL, so it is refused.
func comparedCase(e *expr.Expr) *expr.Expr {
	if e.Op != expr.OpCase || !expr.IsOfMySQL8(e) {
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

// checkBesideTime refuses some arguments beside a time or a document. The server types
// them by that neighbour, which it does not do for the literal that we would send.
// So this is no ErrUnsupported, which would leave it to the member.
func checkBesideTime(l, r *expr.Expr) error {
	for _, pair := range [][2]*expr.Expr{{l, r}, {r, l}} {
		e, k := pair[0], pair[1].Type.Kind
		if expr.IsOfMySQL8(e) && isTemporal(e.Type.Kind) && pair[1].Op == expr.OpParam && (kernel.IsNumber(k) || k == value.Bool) {
			return fmt.Errorf("a numeric argument beside a value of type %s is not supported; pass text or a time", e.Type)
		}
		if expr.IsOfMySQL8(e) && e.Type.Kind == value.JSON && pair[1].Op == expr.OpParam && (k == value.Bool || k.IsCalendar()) {
			return errors.New("a boolean or a time as an argument beside a JSON column is not supported; pass text")
		}
		if expr.IsOfMySQL8(e) && e.Type.Kind == value.Time && pair[1].Op == expr.OpParam && k.IsCalendar() {
			return errors.New("a time.Time as an argument beside a value of type time is not supported; pass text")
		}
		if expr.IsOfMySQL8(e) && e.Type.Quirks.Has(value.FixedScale) && e.Type.Size == 4 && pair[1].Op == expr.OpParam && k == value.Text {
			return errors.New("text as an argument beside a FLOAT(m,d) is not supported; write a decimal")
		}
	}
	return nil
}

// CheckListed refuses a TIME beside text in a list or a row, where the server compares both as text.
func CheckListed(list ...*expr.Expr) error {
	hasText := slices.ContainsFunc(list, func(e *expr.Expr) bool { return asString(e).Type.Kind == value.Text })
	if hasText && slices.ContainsFunc(list, func(e *expr.Expr) bool { return expr.IsOfMySQL8(e) && e.Type.Kind == value.Time }) {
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
			if _, fraction, _ := strings.Cut(text.Value.Str, "."); e.Type.Kind == value.Time && expr.IsOfMySQL8(e) && len(strings.TrimRight(fraction, "0")) > int(e.Type.Scale) {
				return kernel.Unsupportedf("comparing MySQL's type time with more decimals than it holds is not supported")
			}
		}
	}
	return nil
}

// pickedType is the type of a CASE among columns of one ZEROFILL type, which keeps their zeros.
func pickedType(t value.Type, list []*expr.Expr) value.Type {
	columns := slices.DeleteFunc(slices.Clone(list), isNullConst)
	if len(columns) > 0 && expr.IsOfMySQL8(columns[0]) && t.Quirks.Has(value.OwnText) && expr.All(columns, func(e *expr.Expr) bool { return e.Type == columns[0].Type }) {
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

// mysql8MaxScale stands in for MySQLMaxScale, and mysql8Digits is what its arithmetic has room for.
const mysql8MaxScale, mysql8Digits = 30, 81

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
	if argument.Op == expr.OpParam && argument.Type.Kind == value.Int && expr.IsOfMySQL8(e) && e.Type.Kind == value.Decimal && !e.Type.Unsigned {
		return expr.CastOf(argument, value.Type{Kind: value.Decimal, Precision: 65, Scale: mysql8MaxScale})
	}
	return argument
}

// staysFloat reports whether a choice among list is a FLOAT: it is beside any
// integer but an INT.
func staysFloat(list []*expr.Expr) bool {
	isFloat := func(e *expr.Expr) bool { return expr.IsOfMySQL8(e) && e.Type.Kind == value.Float && e.Type.Size == 4 }
	return slices.ContainsFunc(list, isFloat) && expr.All(list, func(e *expr.Expr) bool {
		t := e.Type
		return isFloat(e) || t.Kind == value.Null || t.Kind == value.Int && (e.Op == expr.OpConst || t.Name != "int" && t.Size != 4)
	})
}

// asWall is an instant on the zone's clock, as MySQL computes with a TIMESTAMP.
// Anything else stays as it is.
func asWall(e *expr.Expr) *expr.Expr {
	if e.Type.Kind != value.TimestampTZ || isOpen(e) {
		return e
	}
	return expr.CastOf(e, value.Type{Kind: value.Timestamp, Scale: e.Type.Scale})
}
