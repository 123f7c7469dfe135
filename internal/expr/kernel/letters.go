package kernel

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/mediator/mediator/internal/value"
)

// A Caser keeps state, so each call makes its own.
func fullLower(s string) string { return cases.Lower(language.Und).String(s) }

func fullUpper(s string) string { return cases.Upper(language.Und).String(s) }

var letterFunctions = map[string]Function{"full_lower": textMap(fullLower), "full_upper": textMap(fullUpper)}

// These languages have rules of their own for upper and lower case: the first in the C
// library, and the second in ICU.
var (
	dottedLanguages  = regexp.MustCompile(`^(tr|az|crh|ku|tt)([-_.@]|$)`)
	specialLanguages = regexp.MustCompile(`^(tr|az|lt|el|hy)([-_.@]|$)`)
)

// LettersOf says how a PostgreSQL locale changes case. icu tells whether the locale is
// ICU's.
func LettersOf(locale string, icu bool) value.Letters {
	switch locale = strings.ToLower(locale); {
	case icu && specialLanguages.MatchString(locale), !icu && dottedLanguages.MatchString(locale):
		return value.UnknownLetters
	case icu, locale == "pg_unicode_fast":
		return value.FullLetters
	case locale == "c", locale == "posix", locale == "ucs_basic":
		return value.ASCIILetters
	}
	return value.SimpleLetters
}

// Citext is the prefix of the name of an expr.OpCollate that compares citext. A word for
// its value.Letters follows, and then any collation that orders the lower case.
const Citext = "citext "

var citextLetters = [...]string{value.SimpleLetters: "unicode", value.ASCIILetters: "ascii", value.FullLetters: "icu", value.UnknownLetters: "unknown"}

// CitextCollation names the collation of citext whose lower case sorts by code point.
func CitextCollation(letters value.Letters) string { return Citext + citextLetters[letters] }

func newCitextCollation(name string) (Collation, bool) {
	letters, orderName, _ := strings.Cut(strings.TrimPrefix(name, Citext), " ")
	order, known := newCollation(orderName)
	lower, lowerOne := strings.ToLower, unicode.ToLower
	switch letters {
	case citextLetters[value.SimpleLetters]:
	case citextLetters[value.ASCIILetters]:
		lower, lowerOne = lowerASCII, lowerRune
	case citextLetters[value.FullLetters]:
		lower = fullLower
	default:
		return Collation{}, false
	}
	c := Collation{Key: lower, Alike: func(a, b rune) bool { return lowerOne(a) == lowerOne(b) }}
	if order.Key != nil {
		c.Key = func(s string) string { return order.Key(lower(s)) }
	}
	return c, known
}
