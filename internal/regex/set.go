package regex

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// span is the characters from low to high, inclusively.
type span struct{ low, high rune }

// set is a choice of one character.
type set struct {
	spans   []span
	negated bool
}

func (s set) has(r rune) bool {
	return slices.ContainsFunc(s.spans, func(x span) bool { return x.low <= r && r <= x.high }) != s.negated
}

// String writes s in Go's syntax.
func (s set) String() string {
	var out strings.Builder
	out.WriteByte('[')
	if s.negated {
		out.WriteByte('^')
	}
	for _, x := range s.spans {
		fmt.Fprintf(&out, `\x{%x}-\x{%x}`, x.low, x.high)
	}
	return out.String() + "]"
}

// withCases is a span and the other cases of its letters.
func (o Options) withCases(x span) []span {
	out := []span{x}
	if !o.Fold {
		return out
	}
	last := rune(unicode.CaseRanges[len(unicode.CaseRanges)-1].Hi)
	if o.ASCII {
		last = unicode.MaxASCII
	}
	add := func(r rune) {
		if r < x.low || r > x.high {
			out = append(out, span{r, r})
		}
	}
	for r := x.low; r <= min(x.high, last); r++ {
		if !o.Perl {
			add(unicode.ToLower(r))
			add(unicode.ToUpper(r))
			continue
		}
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			add(other)
		}
	}
	return out
}

// class lists its characters when it is first used.
type class func() []span

func classOf(has func(r rune) bool) class {
	return sync.OnceValue(func() []span {
		var out []span
		for r := rune(0); r <= unicode.MaxRune; r++ {
			if r == 0x40000 { // Ten planes are unassigned.
				r = 0xE0000
			}
			switch n := len(out); {
			case !has(r):
			case n > 0 && out[n-1].high == r-1:
				out[n-1].high = r
			default:
				out = append(out, span{r, r})
			}
		}
		return out
	})
}

func classIn(tables ...*unicode.RangeTable) class {
	return classOf(func(r rune) bool { return unicode.In(r, tables...) })
}

func fixed(spans ...span) class { return func() []span { return spans } }

// IsAlphanumeric is iswalnum of the C library, which PostgreSQL asks.
func IsAlphanumeric(r rune) bool {
	return unicode.In(r, unicode.L, unicode.Nd, unicode.Nl, unicode.Other_Alphabetic)
}

func isPerlWord(r rune) bool { return r == '_' || unicode.In(r, unicode.L, unicode.N) }

func (o Options) isWord(r rune) bool {
	if o.Perl {
		return isPerlWord(r)
	}
	return r == '_' || IsAlphanumeric(r) && (!o.ASCII || r <= unicode.MaxASCII)
}

var (
	hexDigits = fixed(span{'0', '9'}, span{'A', 'F'}, span{'a', 'f'})

	postgresClasses = map[string]class{
		"alnum": classOf(IsAlphanumeric),
		"alpha": classOf(func(r rune) bool { return (r < '0' || r > '9') && IsAlphanumeric(r) }),
		"word":  classOf(Options{}.isWord),
		"upper": classOf(func(r rune) bool {
			return unicode.ToLower(r) != r || unicode.In(r, unicode.Lu, unicode.Other_Uppercase)
		}),
		"lower": classOf(func(r rune) bool {
			return unicode.ToUpper(r) != r || unicode.In(r, unicode.Ll, unicode.Other_Lowercase)
		}),
		"punct": classOf(func(r rune) bool {
			return !IsAlphanumeric(r) && (isNoBreakSpace(r) || unicode.In(r, unicode.P, unicode.S, unicode.M, unicode.No, unicode.Cf, unicode.Co))
		}),
		"space": classOf(func(r rune) bool { return unicode.IsSpace(r) && r != 0x85 && !isNoBreakSpace(r) }),
		"blank": fixed(span{'\t', '\t'}, span{' ', ' '}),
		"cntrl": fixed(span{0, 0x1F}, span{0x7F, 0x9F}),
		"digit": fixed(span{'0', '9'}),
		"ascii": fixed(span{0, unicode.MaxASCII}), "xdigit": hexDigits,
	}

	perlClasses = map[string]class{
		"alnum": classIn(unicode.L, unicode.N), "alpha": classIn(unicode.L), "word": classOf(isPerlWord),
		"upper": classIn(unicode.Lu), "lower": classIn(unicode.Ll), "digit": classIn(unicode.Nd), "cntrl": classIn(unicode.Cc),
		"punct": classOf(func(r rune) bool { return unicode.IsPunct(r) || r <= unicode.MaxASCII && unicode.IsSymbol(r) }),
		"space": classOf(func(r rune) bool { return unicode.IsSpace(r) || r == 0x180E }),
		"blank": classOf(func(r rune) bool { return unicode.Is(unicode.Zs, r) || r == '\t' || r == 0x180E }),
		"ascii": postgresClasses["ascii"], "xdigit": hexDigits,
	}
)

func isNoBreakSpace(r rune) bool { return r == 0xA0 || r == 0x2007 || r == 0x202F }

// class returns the characters of a named class, or nil for a name that it does not know.
func (o Options) class(name string) []span {
	classes := postgresClasses
	if o.Perl {
		classes = perlClasses
	} else if o.Fold && (name == "upper" || name == "lower") {
		name = "alpha"
	}
	if classes[name] == nil {
		return nil
	}
	spans := classes[name]()
	if o.ASCII && name != "cntrl" {
		// No span of these classes crosses the end of ASCII.
		return slices.DeleteFunc(slices.Clone(spans), func(x span) bool { return x.low > unicode.MaxASCII })
	}
	return spans
}

// complement returns the characters outside spans, which must be in order and must not
// overlap.
func complement(spans []span) []span {
	var out []span
	next := rune(0)
	for _, x := range spans {
		if x.low > next {
			out = append(out, span{next, x.low - 1})
		}
		next = x.high + 1
	}
	return append(out, span{next, unicode.MaxRune})
}
