package kernel

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/regex"
	"github.com/mediator/mediator/internal/value"
)

var editFunctions = map[string]Function{
	"initcap": textMap(func(s string) string {
		return capitalize(s, isAlphanumeric, func(r rune) bool { return r < utf8.RuneSelf })
	}),
	"unicode_initcap": textMap(func(s string) string {
		return capitalize(s, regex.IsAlphanumeric, func(rune) bool { return true })
	}),
	"translate":     Infallible(translate),
	"overlay":       {Run: overlay},
	"quote_literal": textMap(quoteLiteral),
	"format":        withZoneOffsets(Function{SeesNulls: true, PatternArg: 1, Run: formatText}),
	"chr": {Run: func(c *Call) (value.Value, error) {
		if n := c.Args[0].Int; n < 1 || n > unicode.MaxRune || !utf8.ValidRune(rune(n)) {
			return value.Value{}, fmt.Errorf("there is no character with the code %d", n)
		}
		return value.OfText(string(rune(c.Args[0].Int))), nil
	}},
	"bit_length": Infallible(func(c *Call) value.Value { return value.OfInt(8 * int64(len(c.Str(0)))) }),
}

func isAlphanumeric(r rune) bool {
	return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

func capitalize(s string, inWord, hasCase func(rune) bool) string {
	continues := false
	return strings.Map(func(r rune) rune {
		if hasCase(r) && continues {
			r = unicode.ToLower(r)
		} else if hasCase(r) {
			r = unicode.ToUpper(r)
		}
		continues = inWord(r)
		return r
	}, s)
}

func translate(c *Call) value.Value {
	from, to := []rune(c.Str(1)), []rune(c.Str(2))
	return value.OfText(strings.Map(func(r rune) rune {
		switch at := slices.Index(from, r); {
		case at < 0:
			return r
		case at < len(to):
			return to[at]
		}
		return -1
	}, c.Str(0)))
}

func overlay(c *Call) (value.Value, error) {
	start, count := c.Args[2].Int, c.IntOr(3, runeCount(c.Str(1)))
	end, ok := calculateInts(Plus, start-1, count)
	if start < 1 || !ok {
		return value.Value{}, errors.New("the position given to overlay is out of range")
	}
	return spliced(c.Str(0), start-1, end, c.Str(1)), nil
}

// spliced returns s with insert in place of the characters from start to end.
func spliced(s string, start, end int64, insert string) value.Value {
	return value.OfText(s[:runeOffset(s, start)] + insert + runeSlice(s, end, math.MaxInt64).Str)
}

func quoteLiteral(s string) string {
	quoted := "'" + strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace(s) + "'"
	if strings.Contains(s, `\`) {
		return "E" + quoted
	}
	return quoted
}

// formatSpecifier matches a specifier of format(). Its groups are the position, the width
// and the type.
var formatSpecifier = regexp.MustCompile(`(?s)%%|%(?:([1-9]\d{0,3})\$)?(-?[1-9]\d{0,3})?(.?)`)

func formatText(c *Call) (_ value.Value, err error) {
	if c.Args[0].IsNull() {
		return value.Value{}, nil
	}
	at, made := 0, 0
	text := formatSpecifier.ReplaceAllStringFunc(c.Str(0), func(specifier string) string {
		if specifier == "%%" || err != nil {
			return "%"
		}
		m := formatSpecifier.FindStringSubmatch(specifier)
		at++
		if m[1] != "" {
			at, _ = strconv.Atoi(m[1]) // It has only digits.
		}
		if at < len(c.Args) {
			width, _ := strconv.Atoi(strings.TrimPrefix(m[2], "-")) // None is 0.
			made += max(width, len(c.Args[at].Str))
			err = c.CheckRoom(made)
		}
		switch {
		case err != nil:
		case m[3] != "s" && m[3] != "L":
			err = Unsupportedf("%s in format is not supported", specifier)
		case at >= len(c.Args):
			err = errors.New("too few arguments for format")
		case m[3] == "s":
			return fmt.Sprintf("%"+m[2]+"s", c.printed(at))
		case c.Args[at].IsNull():
			return fmt.Sprintf("%"+m[2]+"s", "NULL")
		default:
			return fmt.Sprintf("%"+m[2]+"s", quoteLiteral(c.printed(at)))
		}
		return ""
	})
	return value.OfText(text), err
}
