package expr

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/value"
)

var mysqlTextFunctions = merged(mysqlQuirkFunctions, mysqlZeroDateFunctions, map[string]function{
	"mysql_text":        {run: mysqlText},
	"mysql_like_escape": {run: func(c *call) (value.Value, error) { return likeEscape(c, true) }},
	"mysql_binary":      safely(func(c *call) value.Value { return value.OfBytes(c.str(0)) }),
	"mysql_length":      safely(func(c *call) value.Value { return value.OfInt(int64(len(c.str(0)))) }),
	"mysql_left":        safely(func(c *call) value.Value { return runeSlice(c.str(0), 0, c.args[1].Int) }),
	"mysql_right": safely(func(c *call) value.Value {
		return runeSlice(c.str(0), runeCount(c.str(0))-max(c.args[1].Int, 0), math.MaxInt64)
	}),
	"mysql_substr": safely(func(c *call) value.Value {
		start := c.args[1].Int
		if start < 0 {
			start += runeCount(c.str(0)) + 1
		}
		if start <= 0 {
			return value.OfText("")
		}
		return runeSlice(c.str(0), start-1, c.intOr(2, math.MaxInt64))
	}),
	"mysql_upper":     changeCase(0),
	"mysql_lower":     changeCase(1),
	"mysql_lpad":      mysqlPad(true),
	"mysql_rpad":      mysqlPad(false),
	"trim_leading":    trimmer(trimPrefixes),
	"trim_trailing":   trimmer(trimSuffixes),
	"trim_both":       trimmer(func(s, what string) string { return trimSuffixes(trimPrefixes(s, what), what) }),
	"substring_index": safely(substringIndex),
	"strcmp":          {safe: true, run: strcmp},
	"find_in_set":     {safe: true, run: findInSet},
	"insert":          safely(mysqlInsert),
	"mysql_format":    {run: formatNumber},
	"first_byte":      safely(func(c *call) value.Value { return value.OfInt(int64((c.str(0) + "\x00")[0])) }),
	"elt": {safe: true, seesNulls: true, run: func(c *call) (value.Value, error) {
		if n := c.args[0].Int; n >= 1 && n < int64(len(c.args)) {
			return c.args[n], nil
		}
		return value.Value{}, nil
	}},
	"locate": {safe: true, run: locate},
})

func mysqlText(c *call) (value.Value, error) {
	v, digits := c.args[0], int(c.expr.Args[0].Type.Scale)
	if v.Kind == value.Float {
		if v.Float == 0 && !readsMySQL8(c.expr) {
			v.Float = 0 // MariaDB shows no sign of a zero.
		}
		if c.expr.Args[0].Type.Quirks.Has(value.FixedScale) {
			return value.OfText(strconv.FormatFloat(v.Float, 'f', digits, 64)), nil
		}
		return value.OfText(mysqlFloatString(v.Float)), nil
	}
	text := v.String()
	if rest, ok := strings.CutPrefix(text, "0001"); ok && strings.HasSuffix(rest, " BC") {
		text = "0000" + strings.TrimSuffix(rest, " BC")
	}
	// MySQL prints as many digits as the type declares.
	whole, fraction, _ := strings.Cut(text, ".")
	switch {
	case len(fraction) > digits:
		return value.Value{}, unsupportedf("turning %s, which has a fraction of a second, into text is not supported; use DATE_FORMAT", v)
	case digits > 0:
		whole += "." + fraction + strings.Repeat("0", digits-len(fraction))
	}
	return value.OfText(whole), nil
}

func mysqlFloatString(f float64) string {
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, 64), "e")
	n, err := strconv.Atoi(exponent)
	_, fraction, _ := strings.Cut(digits, ".")
	if err != nil || n >= -15 && (n < 15 || len(fraction) > n) {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return digits + "e" + strconv.Itoa(n)
}

func mysqlPad(left bool) function {
	return function{run: func(c *call) (value.Value, error) {
		if length := c.args[1].Int; length < 0 || c.strOr(2, " ") == "" && length > runeCount(c.str(0)) {
			return value.Value{}, nil
		}
		return pad(c, left)
	}}
}

func trimPrefixes(s, what string) string {
	for what != "" && strings.HasPrefix(s, what) {
		s = s[len(what):]
	}
	return s
}

func trimSuffixes(s, what string) string {
	for what != "" && strings.HasSuffix(s, what) {
		s = s[:len(s)-len(what)]
	}
	return s
}

func substringIndex(c *call) value.Value {
	s, delimiter, count := c.str(0), c.str(1), c.args[2].Int
	if delimiter == "" || count == 0 {
		return value.OfText("")
	}
	parts := strings.Split(s, delimiter)
	if n := int64(len(parts)); count > 0 {
		parts = parts[:min(count, n)]
	} else {
		parts = parts[max(n+count, 0):]
	}
	return value.OfText(strings.Join(parts, delimiter))
}

// locate takes a collation's name, what to find, where, and from which position.
func locate(c *call) (value.Value, error) {
	order, err := findCollation(c.str(0))
	needle, haystack, start := []rune(c.str(1)), []rune(c.str(2)), c.intOr(3, 1)
	// The server tries as many bytes as the needle has, so a is not found in á.
	multibyte := strings.HasPrefix(c.str(0), "utf8")
	for at := start; at >= 1 && at-1 <= int64(len(haystack)-len(needle)); at++ {
		part := haystack[at-1:][:len(needle)]
		if slices.EqualFunc(needle, part, order.sameLetter) && (!multibyte || len(string(part)) == len(c.str(1))) {
			return value.OfInt(at), err
		}
	}
	return value.OfInt(0), err
}

func strcmp(c *call) (value.Value, error) {
	order, err := findCollation(c.str(0))
	x, y := c.str(1), c.str(2)
	if order.key != nil {
		x, y = order.key(x), order.key(y)
	}
	return value.OfInt(int64(strings.Compare(x, y))), err
}

func findInSet(c *call) (value.Value, error) {
	order, err := findCollation(c.str(0))
	if c.str(2) == "" {
		return value.OfInt(0), err
	}
	return value.OfInt(1 + int64(slices.IndexFunc(strings.Split(c.str(2), ","), func(item string) bool {
		return slices.EqualFunc([]rune(item), []rune(c.str(1)), order.sameLetter)
	}))), err
}

func (c collation) sameLetter(a, b rune) bool { return a == b || c.alike != nil && c.alike(a, b) }

func mysqlInsert(c *call) value.Value {
	s, start, count, length := c.str(0), c.args[1].Int, c.args[2].Int, runeCount(c.str(0))
	if start < 1 || start > length {
		return c.args[0]
	}
	if count < 0 || count > length {
		count = length
	}
	return spliced(s, start-1, start-1+count, c.str(3))
}

func formatNumber(c *call) (value.Value, error) {
	v, decimals := c.args[0], int32(min(max(c.args[1].Int, 0), mysqlMaxScale))
	if v.Kind == value.Float {
		var err error
		if v, err = value.Parse(decimalType, value.OfFloat(roundFloat(v.Float, decimals, math.RoundToEven)).String()); err != nil {
			return value.Value{}, err
		}
	}
	digits, negative := strings.CutPrefix(rescale(v, decimals, halfAway).String(), "-")
	whole, _, _ := strings.Cut(digits, ".")
	return value.OfText(strings.Repeat("-", bit(negative)) + groupedAs(strings.Repeat(",999", len(whole)), whole) + digits[len(whole):]), nil
}
