package value

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// String is v as PostgreSQL casts it to text, with ISO dates in UTC.
func (v Value) String() string {
	switch v.Kind {
	case Null:
		return "NULL"
	case Bool:
		return strconv.FormatBool(v.Int != 0)
	case Int:
		return strconv.FormatInt(v.Int, 10)
	case Float:
		return FloatString(v.Float, 8)
	case Decimal:
		return string(decimalText(v))
	case Bytes:
		return `\x` + hex.EncodeToString([]byte(v.Str))
	case Date, Timestamp, TimestampTZ:
		return timestampString(v)
	case Time:
		return clockString(v.Int)
	case Interval:
		return v.Span.String()
	}
	return v.Str
}

// FloatString is PostgreSQL's text for a float that is size bytes wide.
func FloatString(f float64, size uint8) string {
	bits, small, large := 64, 1e-4, 1e15
	if size == 4 {
		bits, small, large = 32, float64(float32(small)), 1e6
	}
	switch abs := math.Abs(f); {
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case abs >= large || abs != 0 && abs < small:
		return strconv.FormatFloat(f, 'e', -1, bits)
	}
	return strconv.FormatFloat(f, 'f', -1, bits)
}

func decimalText(v Value) []byte {
	if v.Big != nil {
		return v.Big.Append(nil, 'f')
	}
	var scratch [20]byte
	digits := strconv.AppendInt(scratch[:0], v.Int, 10)
	buf := make([]byte, 0, max(len(digits), int(v.Scale)+2)+1)
	if v.Int < 0 {
		buf, digits = append(buf, '-'), digits[1:]
	}
	whole := len(digits) - int(v.Scale)
	if whole > 0 {
		buf, digits = append(buf, digits[:whole]...), digits[whole:]
	} else {
		buf = append(buf, '0')
	}
	if v.Scale > 0 {
		buf = append(buf, '.')
	}
	for ; whole < 0; whole++ {
		buf = append(buf, '0')
	}
	return append(buf, digits...)
}

func timestampString(v Value) string {
	if v.IsZeroDate() {
		return v.ZeroDateString()
	}
	switch v.Int {
	case Infinity:
		return "infinity"
	case NegInfinity:
		return "-infinity"
	}
	year, month, day := v.Time().Date()
	era := ""
	if year <= 0 {
		year, era = 1-year, " BC"
	}
	s := fmt.Sprintf("%04d-%02d-%02d", year, month, day)
	if v.Kind != Date {
		_, clock := SplitDays(v.Int)
		s += " " + clockString(clock)
	}
	if v.Kind == TimestampTZ {
		s += "+00"
	}
	return s + era
}

func clockString(micros int64) string {
	sign, n := "", uint64(micros)
	if micros < 0 {
		sign, n = "-", -n
	}
	s := fmt.Sprintf("%s%02d:%02d:%02d", sign, n/Hour, n/Minute%60, n/Second%60)
	if n%Second != 0 {
		s += strings.TrimRight(fmt.Sprintf(".%06d", n%Second), "0")
	}
	return s
}
