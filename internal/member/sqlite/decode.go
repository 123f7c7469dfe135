package sqlite

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/value"
)

func (dialect) Verbatim(t value.Type) (asString, asBytes bool) {
	switch t.Kind {
	case value.Text:
		return true, false
	case value.Bytes, value.JSON, value.Opaque:
		return true, true
	}
	return false, false
}

func (dialect) Decode(t value.Type, src any, into *value.Vector) error { return Decode(t, src, into) }

// The words that a boolean may be stored as.
var (
	trueWords  = []string{"t", "true", "y", "yes", "on", "1"}
	falseWords = []string{"f", "false", "n", "no", "off", "0"}
)

// Decode appends a stored value, which may be of any storage class. It refuses
// those that SQLite would compare otherwise than we compare what they decode to.
func Decode(t value.Type, src any, into *value.Vector) error {
	if src == nil {
		into.AppendNull()
		return nil
	}
	switch t.Kind {
	case value.Int:
		if _, ok := src.(int64); !ok {
			return member.Mismatch(t, src)
		}
	case value.Float:
		switch src.(type) {
		case string, []byte:
			return member.Mismatch(t, src)
		}
	case value.Bool:
		return decodeBool(t, src, into)
	case value.Decimal:
		return decodeDecimal(t, src, into)
	case value.Date, value.Time, value.Timestamp, value.TimestampTZ:
		return decodeTime(t, src, into)
	case value.Text, value.Bytes, value.JSON, value.Opaque:
		_, isText := src.(string)
		if _, isBlob := src.([]byte); !isText && t.Name != untyped && (t.Kind == value.Text || t.Kind == value.Bytes && !isBlob) {
			return member.Mismatch(t, src)
		}
		src = asText(src)
	}
	return member.Decode(t, src, into)
}

func asText(src any) any {
	switch v := src.(type) {
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		return value.OfFloat(v).String()
	}
	return src
}

func decodeBool(t value.Type, src any, into *value.Vector) error {
	s, ok := src.(string)
	if !ok {
		if _, blob := src.([]byte); blob {
			return member.Mismatch(t, src)
		}
		return member.Decode(t, src, into)
	}
	s = strings.ToLower(s)
	if !slices.Contains(trueWords, s) && !slices.Contains(falseWords, s) {
		return member.Mismatch(t, src)
	}
	into.Append(value.OfBool(slices.Contains(trueWords, s)))
	return nil
}

// decodeDecimal restores the trailing zeros of the declared scale, and drops no digit.
func decodeDecimal(t value.Type, src any, into *value.Vector) error {
	var text string
	switch v := src.(type) {
	case int64:
		text = strconv.FormatInt(v, 10)
	case float64:
		if math.IsInf(v, 0) {
			return member.Decode(t, src, into)
		}
		text = strconv.FormatFloat(v, 'f', -1, 64)
	case string:
		if t.Name == splitSum {
			return decodeSum(v, into)
		}
		text = v
		if !textAffinity(t.Name) {
			return member.Mismatch(t, src)
		}
	default:
		return member.Mismatch(t, src)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if missing := int(t.Scale) - len(fraction); missing > 0 && !strings.ContainsAny(text, "eE") {
		text = whole + "." + fraction + strings.Repeat("0", missing)
	}
	return member.Decode(t, text, into)
}

// splitSum names the type of a sum that comes as the sums of its terms' high
// and low halves, since SQLite's own fails beyond 64 bits.
const splitSum = "split sum"

func splitSumSQL(term string) string {
	return fmt.Sprintf("sum(%[1]s / 4294967296) || ' ' || sum(%[1]s %% 4294967296) || ' ' || typeof(max(%[1]s))", term)
}

func decodeSum(s string, into *value.Vector) error {
	var high, low int64
	if _, err := fmt.Sscanf(s, "%d %d integer", &high, &low); err != nil {
		return fmt.Errorf("cannot read every term of a sum as bigint: %w", err)
	}
	sum := big.NewInt(high)
	sum.Lsh(sum, 32).Add(sum, big.NewInt(low))
	into.Append(value.OfBig(apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(sum), 0)))
	return nil
}

func decodeTime(t value.Type, src any, into *value.Vector) error {
	var at time.Time
	switch v := src.(type) {
	case string:
		return decodeTimeText(t, v, into)
	case time.Time:
		at = v
	case int64:
		at = fromInteger(v)
	case float64:
		if math.Abs(v) >= 1e12 {
			return member.Mismatch(t, src)
		}
		at = fromReal(v)
	default:
		return member.Mismatch(t, src)
	}
	if t.Kind != value.Date {
		at = at.UTC()
	}
	return member.Decode(t, at, into)
}

// The Julian days of the years 1 to 9999, and of 1970.
const firstJulian, lastJulian, unixJulian = 1721425.5, 5373484.5, 2440587.5

// fromInteger reads a time that is stored as an integer. Drivers write different units, which it
// tells apart by magnitude.
func fromInteger(n int64) time.Time {
	switch size := math.Abs(float64(n)); {
	case size >= 1e17:
		return time.Unix(0, n).UTC()
	case size >= 1e14:
		return time.UnixMicro(n).UTC()
	case size >= 1e11:
		return time.UnixMilli(n).UTC()
	}
	return fromReal(float64(n))
}

func fromReal(f float64) time.Time {
	if f >= firstJulian && f < lastJulian {
		return time.UnixMilli(int64(math.Round((f - unixJulian) * 86400e3))).UTC()
	}
	seconds, fraction := math.Modf(f)
	return time.Unix(int64(seconds), int64(math.Round(fraction*1e6))*1e3).UTC()
}

func decodeTimeText(t value.Type, s string, into *value.Vector) error {
	// modernc's driver writes time.Time.String, with its monotonic reading.
	s, _, _ = strings.Cut(s, " m=")
	kind := t.Kind
	if kind == value.Timestamp {
		kind = value.TimestampTZ // An offset counts, as in SQLite's own functions.
	}
	v, err := value.Parse(value.Type{Kind: kind}, s)
	if err == nil {
		into.AppendInt(v.Int)
	}
	return err
}
