package value

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

var (
	errSyntax = errors.New("invalid input syntax")
	errRange  = errors.New("value out of range")
)

// Parse reads a value of type t from text. It checks the range of t's Size, and
// applies no declared length, precision or scale.
func Parse(t Type, s string) (Value, error) {
	v, err := parse(t, s)
	if err != nil {
		return Value{}, inputError(err, t, s)
	}
	return v, nil
}

func inputError(cause error, t Type, s string) error {
	return fmt.Errorf("%w for type %s: %.80q", cause, t, s)
}

const blanks = " \t\n\r\v\f"

func parse(t Type, s string) (Value, error) {
	switch t.Kind {
	case Null, Text:
		if t.Padded {
			s = strings.TrimRight(s, " ")
		}
		return OfText(s), nil
	case JSON, Opaque:
		return Value{Kind: t.Kind, Str: s}, nil
	case Bytes:
		return parseBytes(s)
	case UUID:
		return parseUUID(s)
	}
	if s == "" || s[0] <= ' ' || s[len(s)-1] <= ' ' {
		s = strings.Trim(s, blanks)
	}
	switch t.Kind {
	case Bool:
		return parseBool(s)
	case Int:
		n, err := strconv.ParseInt(s, 10, int(cmp.Or(t.Size, 8))*8)
		return OfInt(n), numberError(err)
	case Float:
		return parseFloat(s, int(cmp.Or(t.Size, 8))*8)
	case Decimal:
		return parseDecimal(s)
	case Time:
		v, _, err := parseTime(s)
		return v, err
	case Interval:
		return parseInterval(s)
	}
	v, _, err := parseTimestamp(t.Kind, s)
	return v, err
}

func numberError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return errRange
	}
	return errSyntax
}

func parseBool(s string) (Value, error) {
	switch strings.ToLower(s) {
	case "t", "tr", "tru", "true", "y", "ye", "yes", "on", "1":
		return OfBool(true), nil
	case "f", "fa", "fal", "fals", "false", "n", "no", "of", "off", "0":
		return OfBool(false), nil
	}
	return Value{}, errSyntax
}

func parseFloat(s string, bits int) (Value, error) {
	f, err := strconv.ParseFloat(s, bits)
	if strings.IndexByte(s, '_') >= 0 {
		return Value{}, errSyntax
	}
	if err == nil && f == 0 {
		if digits, _, _ := strings.Cut(strings.ToLower(s), "e"); strings.ContainsAny(digits, "123456789") {
			return Value{}, errRange
		}
	}
	return OfFloat(f), numberError(err)
}

// parseBytes reads PostgreSQL's hex and escape forms.
func parseBytes(s string) (Value, error) {
	if digits, ok := strings.CutPrefix(s, `\x`); ok {
		b, err := hex.DecodeString(strings.Join(strings.Fields(digits), ""))
		if err != nil {
			return Value{}, errSyntax
		}
		return OfBytes(string(b)), nil
	}
	var out strings.Builder
	for {
		plain, rest, escaped := strings.Cut(s, `\`)
		out.WriteString(plain)
		if !escaped {
			return OfBytes(out.String()), nil
		}
		if strings.HasPrefix(rest, `\`) {
			out.WriteByte('\\')
			s = rest[1:]
			continue
		}
		b, err := strconv.ParseUint(rest[:min(3, len(rest))], 8, 8)
		if err != nil || len(rest) < 3 {
			return Value{}, errSyntax
		}
		out.WriteByte(byte(b))
		s = rest[3:]
	}
}

func isCanonicalUUID(s string) bool {
	if len(s) != 36 {
		return false
	}
	for i := range len(s) {
		hyphen := i == 8 || i == 13 || i == 18 || i == 23
		if c := s[i]; hyphen != (c == '-') || !hyphen && !isDigit(c) && (c < 'a' || c > 'f') {
			return false
		}
	}
	return true
}

func parseUUID(s string) (Value, error) {
	if isCanonicalUUID(s) {
		return Value{Kind: UUID, Str: s}, nil
	}
	if strings.HasPrefix(s, "{") && strings.HasSuffix(s, "}") {
		s = s[1 : len(s)-1]
	}
	for group := range strings.SplitSeq(s, "-") {
		if group == "" || len(group)%4 != 0 {
			return Value{}, errSyntax
		}
	}
	b, err := hex.DecodeString(strings.ReplaceAll(s, "-", ""))
	if err != nil || len(b) != 16 {
		return Value{}, errSyntax
	}
	return Value{Kind: UUID, Str: fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])}, nil
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// cursor reads text from left to right.
type cursor struct{ rest string }

func (c *cursor) take(b byte) bool {
	if c.rest == "" || c.rest[0] != b {
		return false
	}
	c.rest = c.rest[1:]
	return true
}

// sign reads a sign, as -1 or 1. It is 0 when there is none.
func (c *cursor) sign() int64 {
	switch {
	case c.take('-'):
		return -1
	case c.take('+'):
		return 1
	}
	return 0
}

func (c *cursor) while(match func(byte) bool) string {
	i := 0
	for i < len(c.rest) && match(c.rest[i]) {
		i++
	}
	run := c.rest[:i]
	c.rest = c.rest[i:]
	return run
}

func (c *cursor) digits() string { return c.while(isDigit) }

func (c *cursor) skipSpaces() { c.while(func(b byte) bool { return b == ' ' }) }

// word reads letters, in lower case.
func (c *cursor) word() string {
	return strings.ToLower(c.while(func(b byte) bool { return (b|0x20)-'a' < 26 }))
}

// number reads up to 12 digits, and says how many there were.
func (c *cursor) number() (n int64, width int) {
	for width < len(c.rest) && width < 12 && isDigit(c.rest[width]) {
		n = n*10 + int64(c.rest[width]-'0')
		width++
	}
	c.rest = c.rest[width:]
	return n, width
}
