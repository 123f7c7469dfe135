package expr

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

var letterFunctions = map[string]function{"full_lower": textMap(fullLower), "full_upper": textMap(fullUpper)}

// Languages whose case is their own: in the C library, and in ICU.
var (
	dottedLanguages  = regexp.MustCompile(`^(tr|az|crh|ku|tt)([-_.@]|$)`)
	specialLanguages = regexp.MustCompile(`^(tr|az|lt|el|hy)([-_.@]|$)`)
)

// LettersOf gives the letters of a PostgreSQL locale, which is ICU's or not.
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

// letters says how text of type t changes case.
func (b Builder) letters(t value.Type) value.Letters {
	switch name := strings.ToLower(t.Collation); {
	case b.mysql():
		return value.SimpleLetters
	case t.Collated && name != "default":
		return LettersOf(name, name == "unicode" || strings.HasSuffix(name, "-x-icu"))
	case t.Home != "" && !t.Collated:
		return t.Letters
	}
	return b.Letters
}

// caseFunction picks the lower, upper or initcap for text of type t.
func (b Builder) caseFunction(name string, t value.Type) (string, error) {
	switch letters := b.letters(t); {
	case letters == value.ASCIILetters:
		return name, nil
	case letters == value.SimpleLetters:
		return "unicode_" + name, nil
	case letters == value.FullLetters && name != "initcap":
		return "full_" + name, nil
	}
	return "", unsupportedf("%s in the collation %s is not supported", name, t.Collation)
}

// ordersByLanguage reports whether the default collation is another than code points.
func (b Builder) ordersByLanguage() bool {
	order, _ := findCollation(b.Collation) // It was checked when it was chosen.
	return order.key != nil
}

// Citext begins the name of an OpCollate that compares citext. Its letters
// follow, and then any collation that orders the lower case.
const Citext = "citext "

var citextLetters = [...]string{value.SimpleLetters: "unicode", value.ASCIILetters: "ascii", value.FullLetters: "icu", value.UnknownLetters: "unknown"}

// CitextCollation names the collation of citext whose lower case sorts by code point.
func CitextCollation(letters value.Letters) string { return Citext + citextLetters[letters] }

func newCitextCollation(name string) (collation, bool) {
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
		return collation{}, false
	}
	c := collation{key: lower, alike: func(a, b rune) bool { return lowerOne(a) == lowerOne(b) }}
	if order.key != nil {
		c.key = func(s string) string { return order.key(lower(s)) }
	}
	return c, known
}
