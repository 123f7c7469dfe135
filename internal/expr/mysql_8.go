package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/value"
)

// We compute as MariaDB does. This file has what differs for a column of MySQL 8.

func isOfMySQL8(e *Expr) bool { return e.Type.Quirks.Has(value.MySQL8) }

func isTemporal(k value.Kind) bool { return k.IsCalendar() || k == value.Time }

var errEmptyDocument = errors.New("invalid JSON text: the document is empty")

// documentText is the text of a number or a time inside a document.
func documentText(e *Expr) (*Expr, error) {
	switch {
	case !isOfMySQL8(e):
	case e.Type.Kind == value.Time:
		return nil, unsupportedf("a TIME, whose hours MySQL wraps there, is not supported inside a document")
	case e.Type.Kind == value.Float && (e.Type.Size != 4 || e.Type.Quirks.Has(value.FixedScale)):
		text, err := mysqlAs(allDigits(e), textType)
		if err != nil {
			return nil, err
		}
		return apply("with_point", text.Type, text), nil
	case hasClock(e.Type.Kind):
		e = asWall(e)
		t := e.Type
		t.Scale = 6
		return mysqlAs(apply("trunc_seconds", t, e, intConst(6)), textType)
	}
	return mysqlAs(documentNumber(e), textType)
}

func withPoint(c *call) value.Value {
	if strings.ContainsAny(c.str(0), ".e") {
		return c.args[0]
	}
	return value.OfText(c.str(0) + ".0")
}

// keptByNullIf is what NULLIF returns of e: of a YEAR, a date or a time, its text.
func keptByNullIf(e *Expr) (*Expr, error) {
	if isOfMySQL8(e) && (e.Type.Name == "year" || isTemporal(e.Type.Kind)) {
		return mysqlAs(e, textType)
	}
	return e, nil
}

// comparedCase is e as it is compared: a CASE makes NULL of a zero TIMESTAMP.
func comparedCase(e *Expr) *Expr {
	if e.Op == OpCase && e.Type.Kind == value.TimestampTZ && isOfMySQL8(e) {
		return apply("real_date", e.Type, e)
	}
	return e
}

// checkBesideTime refuses some arguments beside a time or a document. The server types
// them by that neighbour, which it does not do for the literal that we would send.
// So this is no ErrUnsupported, which would leave it to the member.
func checkBesideTime(l, r *Expr) error {
	for _, pair := range [][2]*Expr{{l, r}, {r, l}} {
		e, k := pair[0], pair[1].Type.Kind
		if isOfMySQL8(e) && isTemporal(e.Type.Kind) && pair[1].Op == OpParam && (isNumber(k) || k == value.Bool) {
			return fmt.Errorf("a numeric argument beside a value of type %s is not supported; pass text or a time", e.Type)
		}
		if isOfMySQL8(e) && e.Type.Kind == value.JSON && pair[1].Op == OpParam && (k == value.Bool || k.IsCalendar()) {
			return errors.New("a boolean or a time as an argument beside a JSON column is not supported; pass text")
		}
	}
	return nil
}

// CheckListed refuses a TIME in a list or a row, where the server compares negative ones as text.
func CheckListed(list ...*Expr) error {
	if slices.ContainsFunc(list, func(e *Expr) bool { return isOfMySQL8(e) && e.Type.Kind == value.Time }) {
		return unsupportedf("a value of MySQL's type time is not supported in IN, a row, LEAST or GREATEST; use separate comparisons")
	}
	return nil
}

// besideDecimal gives an integer argument the type that the server finds for it beside e.
func besideDecimal(argument, e *Expr) *Expr {
	if argument.Op == OpParam && argument.Type.Kind == value.Int && isOfMySQL8(e) && e.Type.Kind == value.Decimal && !e.Type.Unsigned {
		return castOf(argument, value.Type{Kind: value.Decimal, Precision: 65, Scale: 30})
	}
	return argument
}

// staysFloat reports whether a choice among list is a FLOAT: it is beside any
// integer but an INT.
func staysFloat(list []*Expr) bool {
	isFloat := func(e *Expr) bool { return isOfMySQL8(e) && e.Type.Kind == value.Float && e.Type.Size == 4 }
	return slices.ContainsFunc(list, isFloat) && all(list, func(e *Expr) bool {
		t := e.Type
		return isFloat(e) || t.Kind == value.Null || t.Kind == value.Int && (e.Op == OpConst || t.Name != "int" && t.Size != 4)
	})
}

// readsMySQL8 reports whether e is computed from a column of that server.
func readsMySQL8(e *Expr) bool { return isOfMySQL8(e) || slices.ContainsFunc(e.Args, readsMySQL8) }

// unixTimeOfMySQL8 is 0 for an instant out of range, which ends in the year 3001.
func unixTimeOfMySQL8(micros int64) int64 {
	const last = 32536771200*value.Second - 1
	if micros < value.Second || micros > last {
		return 0
	}
	return micros
}
