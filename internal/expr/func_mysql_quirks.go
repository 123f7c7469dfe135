package expr

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/mediator/mediator/internal/value"
)

var mysqlQuirkFunctions = map[string]function{
	"full_year": {run: func(c *call) (value.Value, error) {
		v := c.args[0]
		n, _ := strconv.ParseFloat(leadingNumber(v.String()), 64) // Out of range, it is infinite.
		if n > 0 && n < 100 || n == 0 && v.Kind == value.Text && v.Str != "0000" && strings.Contains(v.Str, "0") {
			return value.Value{}, unsupportedf("comparing a YEAR with %s is not supported; write four digits", v)
		}
		return v, nil
	}},
	// The number 0 is the year 0000, and the text is 2000.
	"stored_year": safely(func(c *call) value.Value {
		if s := c.str(0); s == "0" || s == "00" {
			return value.OfText("2000")
		}
		return c.args[0]
	}),
	"mysql_bits": {run: func(c *call) (value.Value, error) {
		n, fits := bigEndian(c.str(0))
		if !fits {
			return value.Value{}, outOfRange(unsignedType)
		}
		return value.OfUnsigned(n), nil
	}},
	"bit_bytes": safely(bitBytes),
	"pad_binary": safely(func(c *call) value.Value {
		return value.OfBytes(c.str(0) + strings.Repeat("\x00", max(0, int(c.args[1].Int)-len(c.str(0)))))
	}),
	"json_year": {run: func(c *call) (value.Value, error) {
		if c.args[0].Int == 0 {
			return value.Value{}, unsupportedf("the year 0000, which MariaDB writes as invalid JSON, is not supported inside a document")
		}
		return c.args[0], nil
	}},
	"wholly_number": {run: whollyNumber},
	// The largest count stands for all rows.
	"row_count": safely(func(c *call) value.Value { return value.OfInt(int64(min(bitsOf(c.args[0]), math.MaxInt64))) }),
	"filled_label": {run: func(c *call) (value.Value, error) {
		if c.str(0) == "" {
			return value.Value{}, unsupportedf("sorting the label '' of an enum is not supported unless it is the first; sort by the column + 0")
		}
		return c.args[0], nil
	}},
	"with_point": safely(withPoint),
	"enum_label": {run: enumLabel},
	"latin1_bytes": {run: func(c *call) (value.Value, error) {
		out := make([]byte, 0, len(c.str(0)))
		for _, r := range c.str(0) {
			code, ok := latin1Byte(r)
			if !ok {
				return value.Value{}, fmt.Errorf("latin1 lacks the character %c", r)
			}
			out = append(out, code)
		}
		return value.OfBytes(string(out)), nil
	}},
}

// latin1Byte encodes in MySQL's latin1, which is Windows-1252 without its gaps.
func latin1Byte(r rune) (code byte, ok bool) {
	if strings.ContainsRune("\u0081\u008d\u008f\u0090\u009d", r) {
		return byte(r), true
	}
	return charmap.Windows1252.EncodeRune(r)
}

// enumLabel is the text of an enum or a set that has this number.
func enumLabel(c *call) (value.Value, error) {
	enum, n := c.expr.Type.Enum, bitsOf(c.args[0])
	switch {
	case enum.Kind == value.MySQLEnum && n >= 1 && n <= uint64(len(enum.Labels)):
		return value.OfText(enum.Labels[n-1]), nil
	case enum.Kind == value.MySQLEnum || bits.Len64(n) > len(enum.Labels):
		return value.Value{}, fmt.Errorf("the column has no label of the number %s", c.args[0])
	}
	var labels []string
	for ; n != 0; n &= n - 1 {
		labels = append(labels, enum.Labels[bits.TrailingZeros64(n)])
	}
	return value.OfText(strings.Join(labels, ",")), nil
}
