package kernel

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/value"
)

// maxTextBytes bounds the result of functions such as repeat and lpad.
const maxTextBytes = 16 << 20

var errTextTooLong = fmt.Errorf("the resulting text would be longer than %d bytes", maxTextBytes)

var textFunctions = map[string]Function{
	"lower":         textMap(lowerASCII),
	"upper":         textMap(func(s string) string { return shiftASCII(s, 'a', 'A') }),
	"unicode_lower": textMap(strings.ToLower),
	"unicode_upper": textMap(strings.ToUpper),
	"reverse": textMap(func(s string) string {
		runes := []rune(s)
		slices.Reverse(runes)
		return string(runes)
	}),
	"length":       Infallible(func(c *Call) value.Value { return value.OfInt(runeCount(c.Str(0))) }),
	"octet_length": Infallible(func(c *Call) value.Value { return value.OfInt(int64(len(c.Site.ArgType(0).Pad(c.Str(0))))) }),
	"ascii": Infallible(func(c *Call) value.Value {
		r, size := utf8.DecodeRuneInString(c.Str(0))
		return value.OfInt(int64(r) * int64(min(size, 1)))
	}),
	"||": Infallible(func(c *Call) value.Value {
		var out strings.Builder
		for _, v := range c.Args {
			out.WriteString(v.Str)
		}
		return c.Text(out.String())
	}),
	"concat": withZoneOffsets(Function{NeverFails: true, SeesNulls: true, Run: func(c *Call) (value.Value, error) { return joinPresent(c, 0, ""), nil }}),
	"concat_ws": withZoneOffsets(Function{NeverFails: true, SeesNulls: true, Run: func(c *Call) (value.Value, error) {
		if c.Args[0].IsNull() {
			return value.Value{}, nil
		}
		if err := c.CheckRoom(len(c.Args) * len(c.Str(0))); err != nil {
			return value.Value{}, err
		}
		return joinPresent(c, 1, c.Str(0)), nil
	}}),
	"btrim":       trimmer(strings.Trim),
	"ltrim":       trimmer(strings.TrimLeft),
	"rtrim":       trimmer(strings.TrimRight),
	"starts_with": Infallible(func(c *Call) value.Value { return value.OfBool(strings.HasPrefix(c.Str(0), c.Str(1))) }),
	"strpos": Infallible(func(c *Call) value.Value {
		at := strings.Index(c.Str(0), c.Str(1))
		if at < 0 {
			return value.OfInt(0)
		}
		return value.OfInt(runeCount(c.Str(0)[:at]) + 1)
	}),
	"left": Infallible(func(c *Call) value.Value {
		s, n := c.Str(0), c.Args[1].Int
		if n < 0 {
			n += runeCount(s)
		}
		return value.OfText(s[:runeOffset(s, n)])
	}),
	"right": Infallible(func(c *Call) value.Value {
		s, n := c.Str(0), max(c.Args[1].Int, -math.MaxInt64)
		if n >= 0 {
			n -= runeCount(s)
		}
		return value.OfText(s[runeOffset(s, -n):])
	}),
	"substr":      {Run: substr},
	"lpad":        {Run: func(c *Call) (value.Value, error) { return pad(c, true) }},
	"rpad":        {Run: func(c *Call) (value.Value, error) { return pad(c, false) }},
	"repeat":      {Run: repeatText},
	"replace":     {Run: replaceText},
	"split_part":  {Run: splitPart},
	"like_escape": {Run: func(c *Call) (value.Value, error) { return likeEscape(c, false) }},
	"fit_length":  {Run: fitLength},
}

func runeCount(s string) int64 { return int64(utf8.RuneCountInString(s)) }

func textMap(change func(string) string) Function {
	return Infallible(func(c *Call) value.Value { return value.OfText(change(c.Str(0))) })
}

func trimmer(trim func(s, set string) string) Function {
	return Infallible(func(c *Call) value.Value { return value.OfText(trim(c.Str(0), c.StrOr(1, " "))) })
}

// joinPresent joins the arguments that are not NULL.
func joinPresent(c *Call, from int, separator string) value.Value {
	var parts []string
	for i := from; i < len(c.Args); i++ {
		if !c.Args[i].IsNull() {
			parts = append(parts, c.printed(i))
		}
	}
	return value.OfText(strings.Join(parts, separator))
}

// printed is argument i as PostgreSQL prints it, and empty for NULL.
func (c *Call) printed(i int) string {
	switch v := c.Args[i]; v.Kind {
	case value.Null:
		return ""
	case value.Bool:
		return v.String()[:1]
	default:
		return OutputText(v, c.Site.ArgType(i))
	}
}

// runeSlice skips some characters of s and takes some.
func runeSlice(s string, skip, take int64) value.Value {
	s = s[runeOffset(s, skip):]
	return value.OfText(s[:runeOffset(s, take)])
}

func substr(c *Call) (value.Value, error) {
	start, count := max(c.Args[1].Int, math.MinInt64/2), c.IntOr(2, math.MaxInt64)
	if count < 0 {
		return value.Value{}, errors.New("negative substring length not allowed")
	}
	return runeSlice(c.Str(0), start-1, count+min(start-1, 0)), nil
}

func pad(c *Call, left bool) (value.Value, error) {
	s, length, fill := c.Str(0), max(c.Args[1].Int, 0), c.StrOr(2, " ")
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

func repeatText(c *Call) (value.Value, error) {
	s, n := c.Str(0), c.Args[1].Int
	switch {
	case n <= 0 || s == "":
		return value.OfText(""), nil
	case n > int64(maxTextBytes/len(s)):
		return value.Value{}, errTextTooLong
	}
	return value.OfText(strings.Repeat(s, int(n))), nil
}

func replaceText(c *Call) (value.Value, error) {
	s, from, to := c.Str(0), c.Str(1), c.Str(2)
	switch {
	case from == "":
		return c.Args[0], nil
	case len(to) > len(from) && len(s)+strings.Count(s, from)*(len(to)-len(from)) > max(maxTextBytes, len(s)):
		return value.Value{}, errTextTooLong
	}
	return value.OfText(strings.ReplaceAll(s, from, to)), nil
}

func splitPart(c *Call) (value.Value, error) {
	parts, n := []string{c.Str(0)}, c.Args[2].Int
	if c.Str(1) != "" {
		parts = strings.Split(c.Str(0), c.Str(1))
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
func likeEscape(c *Call, lenient bool) (value.Value, error) {
	m := LikeMatcher{Bytes: c.Args[0].Kind == value.Bytes}
	escape := c.Str(1)
	if runeCount(escape) > 1 || lenient && escape == "" {
		return value.Value{}, fmt.Errorf("invalid escape string %q: it must be one character", escape)
	}
	var out strings.Builder
	for rest := c.Str(0); rest != ""; {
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
	return c.Text(out.String()), nil
}

// fitLength cuts text to a column's length, if that loses only spaces.
func fitLength(c *Call) (value.Value, error) {
	s, end := c.Str(0), runeOffset(c.Str(0), c.Args[1].Int)
	if strings.TrimRight(s[end:], " ") != "" {
		return value.Value{}, fmt.Errorf("value too long for a column of %d characters", c.Args[1].Int)
	}
	return value.OfText(s[:end]), nil
}

var charFunctions = map[string]Function{
	PadChar: Infallible(func(c *Call) value.Value {
		return value.OfText(value.Type{Padded: true, Length: int32(c.Args[1].Int)}.Pad(c.Str(0)))
	}),
}

// PadChar names the function that gives a char its trailing spaces.
const PadChar = "pad_char"
