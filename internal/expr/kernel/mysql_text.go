package kernel

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/value"
)

var mysqlTextFunctions = map[string]Function{
	"mysql_quote":       {NeverFails: true, SeesNulls: true, Run: mysqlQuote},
	"mysql_text":        {Run: mysqlText},
	"mysql_like_escape": {Run: func(c *Call) (value.Value, error) { return likeEscape(c, true) }},
	"mysql_binary":      Infallible(func(c *Call) value.Value { return value.OfBytes(c.Str(0)) }),
	"mysql_length":      Infallible(func(c *Call) value.Value { return value.OfInt(int64(len(c.Str(0)))) }),
	"mysql_left":        Infallible(func(c *Call) value.Value { return runeSlice(c.Str(0), 0, c.Args[1].Int) }),
	"mysql_right": Infallible(func(c *Call) value.Value {
		return runeSlice(c.Str(0), runeCount(c.Str(0))-max(c.Args[1].Int, 0), math.MaxInt64)
	}),
	"mysql_substr": Infallible(func(c *Call) value.Value {
		start := c.Args[1].Int
		if start < 0 {
			start += runeCount(c.Str(0)) + 1
		}
		if start <= 0 {
			return value.OfText("")
		}
		return runeSlice(c.Str(0), start-1, c.IntOr(2, math.MaxInt64))
	}),
	"mysql_upper":     changeCase(0),
	"mysql_lower":     changeCase(1),
	"mysql_lpad":      mysqlPad(true),
	"mysql_rpad":      mysqlPad(false),
	"trim_leading":    trimmer(trimPrefixes),
	"trim_trailing":   trimmer(trimSuffixes),
	"trim_both":       trimmer(func(s, what string) string { return trimSuffixes(trimPrefixes(s, what), what) }),
	"substring_index": Infallible(substringIndex),
	"strcmp":          {NeverFails: true, Run: strcmp},
	"find_in_set":     {NeverFails: true, Run: findInSet},
	"insert":          Infallible(mysqlInsert),
	"mysql_format":    {Run: formatNumber},
	"first_byte":      Infallible(func(c *Call) value.Value { return value.OfInt(int64((c.Str(0) + "\x00")[0])) }),
	"elt": {NeverFails: true, SeesNulls: true, Run: func(c *Call) (value.Value, error) {
		if n := c.Args[0].Int; n >= 1 && n < int64(len(c.Args)) {
			return c.Args[n], nil
		}
		return value.Value{}, nil
	}},
	"locate": {NeverFails: true, Run: locate},
}

func mysqlText(c *Call) (value.Value, error) {
	v, digits := c.Args[0], int(c.Site.ArgType(0).Scale)
	if v.Kind == value.Float {
		if v.Float == 0 && !c.Site.ReadsMySQL8() {
			v.Float = 0 // MariaDB shows no sign of a zero.
		}
		if c.Site.ArgType(0).Quirks.Has(value.FixedScale) {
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
		return value.Value{}, Unsupportedf("turning %s, which has a fraction of a second, into text is not supported; use DATE_FORMAT", v)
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

func mysqlPad(left bool) Function {
	return Function{Run: func(c *Call) (value.Value, error) {
		if length := c.Args[1].Int; length < 0 || c.StrOr(2, " ") == "" && length > runeCount(c.Str(0)) {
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

func substringIndex(c *Call) value.Value {
	s, delimiter, count := c.Str(0), c.Str(1), c.Args[2].Int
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
func locate(c *Call) (value.Value, error) {
	order, err := FindCollation(c.Str(0))
	needle, haystack, start := []rune(c.Str(1)), []rune(c.Str(2)), c.IntOr(3, 1)
	// The server tries as many bytes as the needle has, so a is not found in á.
	multibyte := strings.HasPrefix(c.Str(0), "utf8")
	for at := start; at >= 1 && at-1 <= int64(len(haystack)-len(needle)); at++ {
		part := haystack[at-1:][:len(needle)]
		if slices.EqualFunc(needle, part, order.sameLetter) && (!multibyte || len(string(part)) == len(c.Str(1))) {
			return value.OfInt(at), err
		}
	}
	return value.OfInt(0), err
}

func strcmp(c *Call) (value.Value, error) {
	order, err := FindCollation(c.Str(0))
	x, y := c.Str(1), c.Str(2)
	if order.Key != nil {
		x, y = order.Key(x), order.Key(y)
	}
	return value.OfInt(int64(strings.Compare(x, y))), err
}

func findInSet(c *Call) (value.Value, error) {
	order, err := FindCollation(c.Str(0))
	if c.Str(2) == "" {
		return value.OfInt(0), err
	}
	return value.OfInt(1 + int64(slices.IndexFunc(strings.Split(c.Str(2), ","), func(item string) bool {
		return slices.EqualFunc([]rune(item), []rune(c.Str(1)), order.sameLetter)
	}))), err
}

func (c Collation) sameLetter(a, b rune) bool { return a == b || c.Alike != nil && c.Alike(a, b) }

func mysqlInsert(c *Call) value.Value {
	s, start, count, length := c.Str(0), c.Args[1].Int, c.Args[2].Int, runeCount(c.Str(0))
	if start < 1 || start > length {
		return c.Args[0]
	}
	if count < 0 || count > length {
		count = length
	}
	return spliced(s, start-1, start-1+count, c.Str(3))
}

func formatNumber(c *Call) (value.Value, error) {
	v, decimals := c.Args[0], int32(min(max(c.Args[1].Int, 0), MySQLMaxScale))
	if v.Kind == value.Float {
		var err error
		if v, err = value.Parse(value.DecimalType, value.OfFloat(roundFloat(v.Float, decimals, math.RoundToEven)).String()); err != nil {
			return value.Value{}, err
		}
	}
	digits, negative := strings.CutPrefix(Rescale(v, decimals, HalfAway).String(), "-")
	whole, _, _ := strings.Cut(digits, ".")
	return value.OfText(strings.Repeat("-", OneIf(negative)) + groupedAs(strings.Repeat(",999", len(whole)), whole) + digits[len(whole):]), nil
}

// groupedAs puts commas among digits where places has them, counting from the right.
func groupedAs(places, digits string) string {
	var out string
	for i := len(places) - 1; digits != ""; i-- {
		if places[i] == ',' || places[i] == 'G' {
			out = "," + out
		} else {
			digits, out = digits[:len(digits)-1], digits[len(digits)-1:]+out
		}
	}
	return out
}

var mysqlEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\x00", `\0`, "\x1a", `\Z`)

func mysqlQuote(c *Call) (value.Value, error) {
	if c.Args[0].IsNull() {
		return value.OfText("NULL"), nil
	}
	return value.OfText("'" + mysqlEscapes.Replace(c.Str(0)) + "'"), nil
}
