package kernel

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/mediator/mediator/internal/value"
)

var mysqlQuirkFunctions = map[string]Function{
	// full_year refuses a year of two digits, and returns any other value as it is.
	"full_year": {Run: func(c *Call) (value.Value, error) {
		v := c.Args[0]
		n, _ := strconv.ParseFloat(leadingNumber(v.String()), 64) // Out of range, it is infinite.
		if n > 0 && n < 100 || n == 0 && v.Kind == value.Text && v.Str != "0000" && strings.Contains(v.Str, "0") {
			return value.Value{}, Unsupportedf("comparing a YEAR with %s is not supported; write four digits", v)
		}
		return v, nil
	}},
	// A YEAR column stores the number 0 as the year 0000, but the text '0' as 2000.
	"stored_year": Infallible(func(c *Call) value.Value {
		if s := c.Str(0); s == "0" || s == "00" {
			return value.OfText("2000")
		}
		return c.Args[0]
	}),
	"mysql_bits": {Run: func(c *Call) (value.Value, error) {
		n, fits := BigEndian(c.Str(0))
		if !fits {
			return value.Value{}, outOfRange(UnsignedType)
		}
		return value.OfUnsigned(n), nil
	}},
	"bit_bytes": Infallible(bitBytes),
	"pad_binary": Infallible(func(c *Call) value.Value {
		return value.OfBytes(c.Str(0) + strings.Repeat("\x00", max(0, int(c.Args[1].Int)-len(c.Str(0)))))
	}),
	// json_year refuses the year 0000, and returns any other as it is.
	"json_year": {Run: func(c *Call) (value.Value, error) {
		if c.Args[0].Int == 0 {
			return value.Value{}, Unsupportedf("the year 0000, which MariaDB writes as invalid JSON, is not supported inside a document")
		}
		return c.Args[0], nil
	}},
	"wholly_number": {Run: whollyNumber},
	// row_count caps an unsigned LIMIT, whose largest value stands for all rows.
	"row_count": Infallible(func(c *Call) value.Value { return value.OfInt(int64(min(BitsOf(c.Args[0]), math.MaxInt64))) }),
	// filled_label refuses the empty label, and returns any other as it is.
	"filled_label": {Run: func(c *Call) (value.Value, error) {
		if c.Str(0) == "" {
			return value.Value{}, Unsupportedf("sorting the label '' of an enum is not supported unless it is the first; sort by the column + 0")
		}
		return c.Args[0], nil
	}},
	"with_point": Infallible(withPoint),
	"enum_label": {Run: enumLabel},
	"latin1_bytes": {Run: func(c *Call) (value.Value, error) {
		out := make([]byte, 0, len(c.Str(0)))
		for _, r := range c.Str(0) {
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
func enumLabel(c *Call) (value.Value, error) {
	enum, n := c.Result.Enum, BitsOf(c.Args[0])
	switch {
	case enum.Kind == value.MySQLEnum && n >= 1 && n <= uint64(len(enum.Labels)):
		return value.OfText(enum.Labels[n-1]), nil
	case enum.Kind == value.MySQLEnum || bits.Len64(n) > len(enum.Labels):
		return value.Value{}, fmt.Errorf("the column has no label of the number %s", c.Args[0])
	}
	var labels []string
	for ; n != 0; n &= n - 1 {
		labels = append(labels, enum.Labels[bits.TrailingZeros64(n)])
	}
	return value.OfText(strings.Join(labels, ",")), nil
}

// withPoint adds ".0" to the text of a float that looks like an integer.
func withPoint(c *Call) value.Value {
	if strings.ContainsAny(c.Str(0), ".e") {
		return c.Args[0]
	}
	return value.OfText(c.Str(0) + ".0")
}

// bitBytes returns the bytes of a BIT column. The second argument is its length in bits.
func bitBytes(c *Call) value.Value {
	all := binary.BigEndian.AppendUint64(nil, BitsOf(c.Args[0]))
	return value.OfBytes(string(all[8-(c.Args[1].Int+7)/8:]))
}

// BigEndian reads bytes as an unsigned number, and reports whether that fits 64 bits.
func BigEndian(s string) (n uint64, fits bool) {
	for i := range len(s) {
		n = n<<8 | uint64(s[i])
	}
	return n, len(strings.TrimLeft(s, "\x00")) <= 8
}

// whollyNumber fails unless all of its text is a number, and returns the text as it is.
func whollyNumber(c *Call) (value.Value, error) {
	if s := strings.TrimSpace(c.Str(0)); value.NumberPrefix(s) != s {
		return value.Value{}, fmt.Errorf("truncated incorrect number value: %.80q", c.Str(0))
	}
	return c.Args[0], nil
}
