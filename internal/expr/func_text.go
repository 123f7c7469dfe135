package expr

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/value"
)

// maxTextBytes bounds what functions that multiply text may make.
const maxTextBytes = 16 << 20

var errTextTooLong = fmt.Errorf("the resulting text would be longer than %d bytes", maxTextBytes)

var textFunctions = map[string]function{
	"lower":         textMap(lowerASCII),
	"upper":         textMap(func(s string) string { return shiftASCII(s, 'a', 'A') }),
	"unicode_lower": textMap(strings.ToLower),
	"unicode_upper": textMap(strings.ToUpper),
	"reverse": textMap(func(s string) string {
		runes := []rune(s)
		slices.Reverse(runes)
		return string(runes)
	}),
	"length":       safely(func(c *call) value.Value { return value.OfInt(runeCount(c.str(0))) }),
	"octet_length": safely(func(c *call) value.Value { return value.OfInt(int64(len(c.expr.Args[0].Type.Pad(c.str(0))))) }),
	"ascii": safely(func(c *call) value.Value {
		r, size := utf8.DecodeRuneInString(c.str(0))
		return value.OfInt(int64(r) * int64(min(size, 1)))
	}),
	"||": safely(func(c *call) value.Value {
		var out strings.Builder
		for _, v := range c.args {
			out.WriteString(v.Str)
		}
		return c.text(out.String())
	}),
	"concat": showing(function{safe: true, seesNulls: true, run: func(c *call) (value.Value, error) { return joinPresent(c, 0, ""), nil }}),
	"concat_ws": showing(function{safe: true, seesNulls: true, run: func(c *call) (value.Value, error) {
		if c.args[0].IsNull() {
			return value.Value{}, nil
		}
		if err := c.fits(len(c.args) * len(c.str(0))); err != nil {
			return value.Value{}, err
		}
		return joinPresent(c, 1, c.str(0)), nil
	}}),
	"btrim":       trimmer(strings.Trim),
	"ltrim":       trimmer(strings.TrimLeft),
	"rtrim":       trimmer(strings.TrimRight),
	"starts_with": safely(func(c *call) value.Value { return value.OfBool(strings.HasPrefix(c.str(0), c.str(1))) }),
	"strpos": safely(func(c *call) value.Value {
		at := strings.Index(c.str(0), c.str(1))
		if at < 0 {
			return value.OfInt(0)
		}
		return value.OfInt(runeCount(c.str(0)[:at]) + 1)
	}),
	"left": safely(func(c *call) value.Value {
		s, n := c.str(0), c.args[1].Int
		if n < 0 {
			n += runeCount(s)
		}
		return value.OfText(s[:runeOffset(s, n)])
	}),
	"right": safely(func(c *call) value.Value {
		s, n := c.str(0), max(c.args[1].Int, -math.MaxInt64)
		if n >= 0 {
			n -= runeCount(s)
		}
		return value.OfText(s[runeOffset(s, -n):])
	}),
	"substr":      {run: substr},
	"lpad":        {run: func(c *call) (value.Value, error) { return pad(c, true) }},
	"rpad":        {run: func(c *call) (value.Value, error) { return pad(c, false) }},
	"repeat":      {run: repeatText},
	"replace":     {run: replaceText},
	"split_part":  {run: splitPart},
	"like_escape": {run: func(c *call) (value.Value, error) { return likeEscape(c, false) }},
	"fit_length":  {run: fitLength},
}

func runeCount(s string) int64 { return int64(utf8.RuneCountInString(s)) }

func textMap(change func(string) string) function {
	return safely(func(c *call) value.Value { return value.OfText(change(c.str(0))) })
}

func trimmer(trim func(s, set string) string) function {
	return safely(func(c *call) value.Value { return value.OfText(trim(c.str(0), c.strOr(1, " "))) })
}

// joinPresent joins the arguments that are not NULL.
func joinPresent(c *call, from int, separator string) value.Value {
	var parts []string
	for i := from; i < len(c.args); i++ {
		if !c.args[i].IsNull() {
			parts = append(parts, c.printed(i))
		}
	}
	return value.OfText(strings.Join(parts, separator))
}

// printed is argument i as PostgreSQL prints it, and empty for NULL.
func (c *call) printed(i int) string {
	switch v := c.args[i]; v.Kind {
	case value.Null:
		return ""
	case value.Bool:
		return v.String()[:1]
	default:
		return outputText(v, c.expr.Args[i].Type)
	}
}

// runeSlice skips some characters of s and takes some.
func runeSlice(s string, skip, take int64) value.Value {
	s = s[runeOffset(s, skip):]
	return value.OfText(s[:runeOffset(s, take)])
}

func substr(c *call) (value.Value, error) {
	start, count := max(c.args[1].Int, math.MinInt64/2), c.intOr(2, math.MaxInt64)
	if count < 0 {
		return value.Value{}, errors.New("negative substring length not allowed")
	}
	return runeSlice(c.str(0), start-1, count+min(start-1, 0)), nil
}

func pad(c *call, left bool) (value.Value, error) {
	s, length, fill := c.str(0), max(c.args[1].Int, 0), c.strOr(2, " ")
	missing := length - runeCount(s)
	switch {
	case missing <= 0 || fill == "":
		return runeSlice(s, 0, length), nil
	case length > maxTextBytes/utf8.UTFMax:
		return value.Value{}, errTextTooLong
	}
	padding := runeSlice(strings.Repeat(fill, int(missing/runeCount(fill))+1), 0, missing).Str
	if left {
		return value.OfText(padding + s), nil
	}
	return value.OfText(s + padding), nil
}

func repeatText(c *call) (value.Value, error) {
	s, n := c.str(0), c.args[1].Int
	switch {
	case n <= 0 || s == "":
		return value.OfText(""), nil
	case n > int64(maxTextBytes/len(s)):
		return value.Value{}, errTextTooLong
	}
	return value.OfText(strings.Repeat(s, int(n))), nil
}

func replaceText(c *call) (value.Value, error) {
	s, from, to := c.str(0), c.str(1), c.str(2)
	switch {
	case from == "":
		return c.args[0], nil
	case len(to) > len(from) && len(s)+strings.Count(s, from)*(len(to)-len(from)) > max(maxTextBytes, len(s)):
		return value.Value{}, errTextTooLong
	}
	return value.OfText(strings.ReplaceAll(s, from, to)), nil
}

func splitPart(c *call) (value.Value, error) {
	parts, n := []string{c.str(0)}, c.args[2].Int
	if c.str(1) != "" {
		parts = strings.Split(c.str(0), c.str(1))
	}
	if n == 0 {
		return value.Value{}, errors.New("field position must not be zero")
	}
	if n < 0 {
		n += int64(len(parts)) + 1
	}
	if n < 1 || n > int64(len(parts)) {
		return value.OfText(""), nil
	}
	return value.OfText(parts[n-1]), nil
}

// likeEscape rewrites a pattern to have \ as its escape. An escape at the very
// end stands for itself if lenient, and is otherwise left for LIKE to refuse.
func likeEscape(c *call, lenient bool) (value.Value, error) {
	m := likeMatcher{bytes: c.args[0].Kind == value.Bytes}
	escape := c.str(1)
	if runeCount(escape) > 1 || lenient && escape == "" {
		return value.Value{}, fmt.Errorf("invalid escape string %q: it must be one character", escape)
	}
	var out strings.Builder
	for rest := c.str(0); rest != ""; {
		var char string
		switch char, rest = m.cut(rest); {
		case char == escape && rest != "":
			char, rest = m.cut(rest)
			char = `\` + char
		case char == escape && !lenient:
			char = `\`
		case char == escape || char == `\`:
			char = `\` + char
		}
		out.WriteString(char)
	}
	return c.text(out.String()), nil
}

// fitLength cuts text to a column's length, if that loses only spaces.
func fitLength(c *call) (value.Value, error) {
	s, end := c.str(0), runeOffset(c.str(0), c.args[1].Int)
	if strings.TrimRight(s[end:], " ") != "" {
		return value.Value{}, fmt.Errorf("value too long for a column of %d characters", c.args[1].Int)
	}
	return value.OfText(s[:end]), nil
}
