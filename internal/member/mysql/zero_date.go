package mysql

import (
	"strings"

	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// HidesZero marks a nullable TIMESTAMP of MariaDB. In a trigger, UNIX_TIMESTAMP of its zero date is
// NULL, so that the two must be told apart.
const HidesZero schema.Traits = 1 << 13

// floorZeroDate is like Floor, for a value before the calendar or between its days.
func floorZeroDate(o render.Operand, v value.Value) (floor value.Value, equal, applies bool) {
	if !o.Type.Quirks.Has(value.ZeroDates) || !v.Kind.IsCalendar() {
		return v, false, false
	}
	switch {
	case v.IsZeroDate():
		return v, true, true
	case v.Int < firstDate && v.Int >= yearZero && v.Kind != value.TimestampTZ:
		floor, equal = render.FloorTime(v, yearZero, lastDate, o.Tick)
		return floor, equal, true
	case v.Int < firstDate && v.Int > value.ZeroDate:
		return value.Value{Kind: v.Kind, Int: value.ZeroDate}, false, true
	}
	return v, false, false
}

// yearZero is 0000-01-01, which MySQL has.
const yearZero = -719528 * value.Day

// zeroDateLiteral writes a zero date as a number, since sql_mode may forbid the date and its text.
func zeroDateLiteral(v value.Value) string {
	return strings.NewReplacer("-", "", " ", "", ":", "").Replace(v.ZeroDateString())
}

// storedZeroDate writes a zero date as text, since strict mode does not store it from a number.
func storedZeroDate(v value.Value) string { return "'" + v.ZeroDateString() + "'" }

// zeroDateOperand is a DATE or DATETIME whose zero dates are values.
func zeroDateOperand(c schema.Column, ref string) render.Operand {
	o := render.Plain(c, ref)
	if c.Type.Quirks.Has(value.ZeroIsNull) {
		// In a condition, IS NULL of the bare column also finds the zero date.
		o.Present = "COALESCE(" + ref + ")"
	}
	return o
}
