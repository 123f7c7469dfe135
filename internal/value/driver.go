package value

import (
	"database/sql/driver"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// FromDriver converts an application's argument. It also takes a uint64.
func FromDriver(v driver.Value) (Value, Type, error) {
	switch v := v.(type) {
	case nil:
		return Value{}, Type{}, nil
	case bool:
		return OfBool(v), BoolType, nil
	case int64:
		return OfInt(v), Int8Type, nil
	case uint64:
		if int64(v) >= 0 {
			return OfInt(int64(v)), Int8Type, nil
		}
		return OfUnsigned(v), Type{Kind: Decimal, Unsigned: true}, nil
	case float64:
		return OfFloat(v), Float8Type, nil
	case string:
		return OfText(v), TextType, nil
	case []byte:
		if v == nil {
			return Value{}, Type{}, nil
		}
		return OfBytes(string(v)), BytesType, nil
	case time.Time:
		instant := OfTime(TimestampTZ, v)
		if instant.Int < MinTimestamp || instant.Int > MaxTimestamp {
			return Value{}, Type{}, fmt.Errorf("time argument in the year %d is out of range", v.Year())
		}
		_, offset := v.Zone()
		instant.Scale = int32(offset)
		return instant, TimestampTZType, nil
	}
	return Value{}, Type{}, fmt.Errorf("an argument of type %T is not supported", v)
}

// ToDriver is what the application gets for value i of v, a column of type t.
func ToDriver(t Type, v *Vector, i int) driver.Value {
	if v.IsNull(i) {
		return nil
	}
	switch v.Kind {
	case Bool:
		return v.Ints[i] != 0
	case Int:
		return v.Ints[i]
	case Float:
		if t.Size == 4 {
			return ShortestFloat4(v.Floats[i])
		}
		return v.Floats[i]
	case Text:
		return t.Pad(v.Str(i))
	case Bytes, UUID, JSON, Opaque:
		return []byte(v.Str(i))
	}
	x := v.Get(i)
	switch {
	case x.Kind == Decimal && t.Unsigned && x.Big == nil && x.Scale == 0:
		return x.Int
	case x.Kind == Decimal:
		return decimalText(x)
	case x.IsZeroDate() && x.Int == ZeroDate:
		return time.Time{}
	case x.IsZeroDate():
		// MySQL's driver takes a month or a day of 0 for the one before the first.
		year, month, day, clock := x.ZeroDateParts()
		return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Add(time.Duration(clock) * time.Microsecond)
	case x.Kind == Interval || x.IsInfinite() || x.Kind == Time && (x.Int < 0 || x.Int > Day):
		return []byte(x.String())
	}
	return x.Time()
}

// ShortestFloat4 is the float64 nearest to the shortest decimal that names the
// 4-byte float f: 0.7, where widening gives 0.699999988079071.
func ShortestFloat4(f float64) float64 {
	shortest, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'g', -1, 32), 64) // FormatFloat's text always parses.
	return shortest
}

// Pad restores the trailing spaces of a Padded type.
func (t Type) Pad(s string) string {
	if !t.Padded {
		return s
	}
	return s + strings.Repeat(" ", max(0, int(t.Length)-utf8.RuneCountInString(s)))
}
