package mysql

import (
	"bytes"
	"time"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// ReadExpr selects a column in a form that neither the session's time zone nor the driver's
// settings affect.
func ReadExpr(c schema.Column, ref string) string {
	switch {
	case c.Type.Kind == value.Float:
		// A FLOAT, or a DOUBLE with a scale, is printed with too few digits.
		return "(" + ref + " * 1e0)"
	case c.Type.Kind == value.Date, c.Type.Kind == value.Timestamp, c.Type.Kind == value.UUID:
		return "CAST(" + ref + " AS CHAR)"
	case c.Traits.Has(HidesZero):
		return "COALESCE(UNIX_TIMESTAMP(" + ref + "), IF(" + ref + " IS NULL, NULL, 0))"
	case c.Type.Kind == value.TimestampTZ:
		return "UNIX_TIMESTAMP(" + ref + ")"
	case c.Traits.Has(recoded):
		return "CAST(CONVERT(" + ref + " USING utf8mb4) AS BINARY)"
	case c.Type.Name == "bit", c.Type.Name == "year":
		return "(" + ref + " + 0)"
	}
	return ref
}

func (*dialect) Verbatim(t value.Type) (asString, asBytes bool) {
	switch t.Kind {
	case value.Text, value.Bytes, value.JSON, value.Opaque:
		return t.Name != "char", t.Name != "char"
	}
	return false, false
}

func (*dialect) Decode(t value.Type, src any, into *value.Vector) error { return Decode(t, src, into) }

// Decode appends the driver's value of a ReadExpr, or its text as []byte.
func Decode(t value.Type, src any, into *value.Vector) error {
	switch v := src.(type) {
	case []byte:
		switch t.Kind {
		case value.Date, value.Timestamp:
			return decodeDate(t, v, into)
		case value.TimestampTZ:
			if n, scale, ok := member.ParseFixed(v); ok && scale <= 6 {
				appendInstant(t, n, scale, into)
				return nil
			}
		case value.Text:
			if t.Name == "char" {
				// PAD_CHAR_TO_FULL_LENGTH delivers the padding.
				into.AppendStr(string(bytes.TrimRight(v, " ")))
				return nil
			}
		}
	case bool: // Only a mock delivers this, for a BOOLEAN.
		return member.Decode(t, value.OfBool(v).Int, into)
	case int64:
		if t.Kind == value.TimestampTZ {
			appendInstant(t, v, 0, into)
			return nil
		}
	}
	return member.Decode(t, src, into)
}

// appendInstant takes seconds since 1970, where 0 is the zero TIMESTAMP.
func appendInstant(t value.Type, unscaled int64, scale int32, into *value.Vector) {
	switch {
	case unscaled != 0:
		into.AppendInt(micros(unscaled, scale))
	case t.Quirks.Has(value.ZeroDates):
		into.AppendInt(value.ZeroDate)
	default:
		into.AppendNull()
	}
}

func micros(unscaled int64, scale int32) int64 {
	for ; scale < 6; scale++ {
		unscaled *= 10
	}
	return unscaled
}

// decodeDate reads 2006-01-02[ 15:04:05[.999999]]. A zero year, month or day
// makes it NULL, unless t has ZeroDates.
func decodeDate(t value.Type, b []byte, into *value.Vector) error {
	valid := len(b) == 10 || len(b) >= 19 && len(b) <= 26 && t.Kind == value.Timestamp
	if !valid || b[4] != '-' || b[7] != '-' {
		return member.Mismatch(t, string(b))
	}
	field := func(from, to int) (int64, int32) {
		n, scale, ok := member.ParseFixed(b[from:to])
		valid = valid && ok
		return n, scale
	}
	year, _ := field(0, 4)
	month, _ := field(5, 7)
	day, _ := field(8, 10)
	var clock int64
	if len(b) > 10 {
		hour, _ := field(11, 13)
		minute, _ := field(14, 16)
		clock = (hour*60+minute)*60*value.Second + micros(field(17, len(b)))
	}
	switch {
	case !valid || year*month*day != 0:
	case !t.Quirks.Has(value.ZeroDates):
		into.AppendNull()
		return nil
	case month*day == 0 && t.Kind == value.Date:
		into.AppendInt(value.PartlyZeroDate(int(year), int(month), int(day)).Int)
		return nil
	case month*day == 0:
		into.AppendInt(value.PartlyZeroTimestamp(int(year), int(month), int(day), clock).Int)
		return nil
	}
	date := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	if !valid || day > 28 && date.Day() != int(day) {
		return member.Mismatch(t, string(b))
	}
	into.AppendInt(date.UnixMicro() + clock)
	return nil
}
