package mysql

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// longestLiteral is the size above which a value is sent as an argument.
//
// Shorter values are written into the statement, which then takes one round trip and leaves nothing
// prepared on the server. Only lookups by integers stay prepared. Literals read the same in every
// sql_mode and character set, since all but the plainest text is written in hexadecimal. That
// doubles a value's size, hence this limit.

const longestLiteral = 32 << 10

var errEncoding = errors.New("text that is not valid UTF-8 cannot be sent")

func (*dialect) Placeholder(int) (string, bool) { return "?", false }

// InlineText writes a literal that means the same under every sql_mode and character set.
func InlineText(s string) string { return "_utf8mb4 " + bytesLiteral(s) }

// TextLiteral is like InlineText, but writes plain text readably.
func TextLiteral(s string) string {
	if s == "" || strings.Trim(s, alphanumeric+" !$%&()*+,-./:<=>@[]^_{|}~") != "" {
		return InlineText(s)
	}
	return "_utf8mb4'" + s + "'"
}

func bytesLiteral(s string) string { return "X'" + hex.EncodeToString([]byte(s)) + "'" }

func isLong(p *render.Params, s string) bool { return p != nil && len(s) > longestLiteral }

// sentBytes writes bytes so that they read the same whatever the connection's character set.
func sentBytes(p *render.Params, s string) string {
	if isLong(p, s) {
		return "CAST(" + p.Add([]byte(s)) + " AS BINARY)"
	}
	return bytesLiteral(s)
}

func longText(p *render.Params, s string) string {
	return "CONVERT(" + sentBytes(p, s) + " USING utf8mb4)"
}

// The range of DATETIME, and the last TIME that both servers have.
var (
	firstDate = time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	lastDate  = time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro() - 1
)

const lastTime = 839*value.Hour - value.Second

// Floor rounds to the column's own digits: given more, an index may round them.
func (*dialect) Floor(o render.Operand, v value.Value) (value.Value, bool, error) {
	if floor, equal, applies := floorZeroDate(o, v); applies {
		return floor, equal, nil
	}
	equal := true
	switch v.Kind {
	case value.Float:
		if math.IsInf(v.Float, -1) {
			return value.Value{}, false, nil
		}
		if math.IsInf(v.Float, 1) || math.IsNaN(v.Float) {
			return value.OfFloat(math.MaxFloat64), false, nil
		}
	case value.Decimal:
		if o.Type.Precision == 0 {
			o.Type.Precision, o.Type.Scale = maxPrecision, maxScale
		}
		v, equal = render.FloorDecimal(v, o.Type.Precision, o.Type.Scale)
	case value.Date:
		v, equal = render.FloorTime(v, firstDate, lastDate, value.Day)
	case value.Timestamp, value.TimestampTZ:
		v, equal = render.FloorTime(v, firstDate, lastDate, o.Tick)
	case value.Time:
		v, equal = render.FloorTime(v, -lastTime, lastTime, o.Tick)
	case value.Text:
		if set := charset(o.Column); o.Traits.Has(collated|codePoint) && !holds(set, v.Str) {
			return v, false, fmt.Errorf("%s cannot be compared with text that is not in %s", o.Name, set)
		}
	}
	return v, equal, nil
}

func (d *dialect) Literal(p *render.Params, s render.Side, v value.Value) string {
	switch {
	case v.Kind == value.TimestampTZ && !s.Probing:
		return epochSeconds(v)
	case v.Kind == value.Bytes, v.Kind == value.Text && !utf8.ValidString(v.Str):
		return sentBytes(p, v.Str)
	case v.Kind == value.Text && isLong(p, v.Str) && s.Operand.Family != "" && !strings.HasSuffix(s.SQL, " AS BINARY)"):
		// Unlike a literal, it does not give way to the column's collation by itself.
		return "CONVERT(" + longText(p, v.Str) + " USING " + charset(s.Operand.Column) + ") COLLATE " + s.Operand.Family
	case v.Kind == value.Text && s.Probing && charset(s.Operand.Column) != "utf8mb4":
		// In a list of rows, MariaDB compares without converting.
		return "CONVERT(" + TextLiteral(v.Str) + " USING " + charset(s.Operand.Column) + ") COLLATE " + s.Operand.Family
	case v.Kind == value.Time && s.Operand.Tick < value.Second:
		// In a list, MySQL compares times as text, so each needs the column's digits.
		clock, fraction, _ := strings.Cut(v.String(), ".")
		digits := 7 - len(strconv.FormatInt(s.Operand.Tick, 10))
		return "TIME'" + clock + "." + (fraction + "000000")[:digits] + "'"
	}
	return d.Value(p, v)
}

func epochSeconds(v value.Value) string { return value.OfDecimal(v.Int, 6).String() }

func (*dialect) Value(p *render.Params, v value.Value) string {
	if v.IsZeroDate() {
		return zeroDateLiteral(v)
	}
	if v.Kind == value.Int && p != nil && p.Prepared {
		return p.Add(v.Int)
	}
	switch v.Kind {
	case value.Null, value.Bool, value.Int, value.Decimal:
		return v.String()
	case value.Float:
		return strconv.FormatFloat(v.Float, 'e', -1, 64)
	case value.Bytes, value.Opaque:
		// Bare, it would be a number where one may stand.
		return "CAST(" + sentBytes(p, v.Str) + " AS BINARY)"
	case value.Date:
		return "DATE'" + v.String() + "'"
	case value.Time:
		return "TIME'" + v.String() + "'"
	case value.Timestamp, value.TimestampTZ:
		return "TIMESTAMP'" + v.Time().Format("2006-01-02 15:04:05.999999") + "'"
	}
	if isLong(p, v.Str) {
		return longText(p, v.Str)
	}
	return TextLiteral(v.String())
}

func (d *dialect) In(p *render.Params, sides []render.Side, columns [][]value.Value, not bool) string {
	return render.InList(d, p, sides, columns, not, "", "")
}

func (d *dialect) Store(p *render.Params, c schema.Column, v value.Value) (string, error) {
	switch {
	case v.IsZeroDate():
		return storedZeroDate(v), nil
	case v.Kind == value.Float && (math.IsNaN(v.Float) || math.IsInf(v.Float, 0)),
		v.Kind == value.Decimal && !render.Finite(v),
		v.Kind.IsCalendar() && (v.Int < yearZero || v.Int > lastDate),
		v.Kind == value.TimestampTZ && (v.Int < value.Second || v.Int >= (1<<32)*value.Second):
		return "", fmt.Errorf("%s is out of range", v)
	case v.Kind == value.TimestampTZ:
		// The server takes the session's wall clock. An instant which that cannot
		// name, as in the hour that repeats, overflows instead of being moved.
		return fmt.Sprintf("FROM_UNIXTIME(%[1]s + 0 * (9223372036854775807 + (NOT (UNIX_TIMESTAMP(FROM_UNIXTIME(%[1]s)) <=> %[1]s))))", epochSeconds(v)), nil
	case v.Kind == value.Opaque && strings.HasPrefix(c.Type.Name, "inet"):
		return TextLiteral(v.Str), nil
	case v.Kind == value.Bytes, v.Kind == value.Opaque:
		return sentBytes(p, v.Str), nil
	case v.Kind.InStrs() && !utf8.ValidString(v.Str):
		return "", errEncoding
	}
	return d.Value(p, v), nil
}

// Quote quotes an identifier for MySQL.
func Quote(name string) string { return syntax.Quote(syntax.MySQL, name) }

// quoteTable leaves out an empty schema.
func quoteTable(schemaName, name string) string {
	if schemaName == "" {
		return Quote(name)
	}
	return Quote(schemaName) + "." + Quote(name)
}
