package kernel

import (
	"cmp"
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
	"quote_ident":   textMap(quoteIdent),
	"quote_nullable": {NeverFails: true, SeesNulls: true, Run: func(c *Call) (value.Value, error) {
		if c.Args[0].IsNull() {
			return value.OfText("NULL"), nil
		}
		return value.OfText(quoteLiteral(c.Str(0))), nil
	}},
	"format": withZoneOffsets(Function{SeesNulls: true, PatternArg: 1, Run: formatText}),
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

// keywords are those of PostgreSQL that cannot stand everywhere for a name.
var keywords = strings.Fields(`all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean
	both case cast char character check coalesce collate collation column concurrently constraint create cross current_catalog
	current_date current_role current_schema current_time current_timestamp current_user dec decimal default deferrable desc
	distinct do else end except exists extract false fetch float for foreign freeze from full grant greatest group grouping
	having ilike in initially inner inout int integer intersect interval into is isnull join lateral leading least left like
	limit localtime localtimestamp national natural nchar none normalize not notnull null nullif numeric offset on only or order
	out outer overlaps overlay placing position precision primary real references returning right row select session_user setof
	similar smallint some substring symmetric table tablesample then time timestamp to trailing treat trim true union unique user
	using values varchar variadic verbose when where window with xmlattributes xmlconcat xmlelement xmlexists xmlforest
	xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable`)

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

func quoteIdent(s string) string {
	if plainName.MatchString(s) && !slices.Contains(keywords, s) {
		return s
	}
	return `"` + strings.ReplaceAll(s, `"`, `""`) + `"`
}

// formatSpecifier matches a specifier of format(). Its groups are the position, the flags,
// the width, the position of a width that is an argument, and the type.
var formatSpecifier = regexp.MustCompile(`(?s)%%|%(?:([1-9]\d{0,3})\$)?(-*)(\d{1,7}|\*(?:([1-9]\d{0,3})\$)?)?(.?)`)

// formatter fills the specifiers of one call of format.
type formatter struct {
	*Call
	// at is the argument that was used last, and made counts the bytes so far.
	at, made int
}

func formatText(c *Call) (_ value.Value, err error) {
	if c.Args[0].IsNull() {
		return value.Value{}, nil
	}
	f := formatter{Call: c}
	text := formatSpecifier.ReplaceAllStringFunc(c.Str(0), func(specifier string) (filled string) {
		if specifier == "%%" || err != nil {
			return "%"
		}
		filled, err = f.fill(formatSpecifier.FindStringSubmatch(specifier))
		return filled
	})
	return value.OfText(text), err
}

// advance moves to the argument at a position, or to the next if that is empty.
func (f *formatter) advance(position string) error {
	if f.at++; position != "" {
		f.at, _ = strconv.Atoi(position) // It has only digits.
	}
	if f.at >= len(f.Args) {
		return errors.New("too few arguments for format")
	}
	return nil
}

// width is negative for padding on the right.
func (f *formatter) width(written, position string) (int64, error) {
	if !strings.HasPrefix(written, "*") {
		return strconv.ParseInt("0"+written, 10, 32)
	}
	if err := f.advance(position); err != nil || f.Args[f.at].IsNull() {
		return 0, err
	}
	v, err := value.Parse(value.Int4Type, f.printed(f.at))
	return v.Int, err
}

func (f *formatter) fill(specifier []string) (string, error) {
	kind := specifier[5]
	if kind != "s" && kind != "L" && kind != "I" {
		return "", Unsupportedf("%s in format is not supported", specifier[0])
	}
	width, err := f.width(specifier[3], specifier[4])
	if err = cmp.Or(err, f.advance(specifier[1])); err != nil {
		return "", err
	}
	text := f.printed(f.at)
	switch null := f.Args[f.at].IsNull(); {
	case kind == "I" && null:
		return "", errors.New("null values cannot be formatted as an SQL identifier")
	case kind == "I":
		text = quoteIdent(text)
	case kind == "L" && null:
		text = "NULL"
	case kind == "L":
		text = quoteLiteral(text)
	}
	missing := int(max(max(width, -width)-runeCount(text), 0))
	if missing > maxTextBytes {
		return "", errTextTooLong
	}
	f.made += len(text) + missing
	if err := f.CheckRoom(f.made); err != nil {
		return "", err
	}
	if width < 0 || specifier[2] != "" {
		return text + strings.Repeat(" ", missing), nil
	}
	return strings.Repeat(" ", missing) + text, nil
}
