package kernel

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/value"
)

var mysqlCollationName = regexp.MustCompile(`^[a-z0-9]+_(\w+_)?(ci|cs|ks|bin|w2)$`)

// IsMySQLCollationName reports whether a name has the form of MySQL's collations, which
// start with their character set.
func IsMySQLCollationName(name string) bool { return mysqlCollationName.MatchString(name) }

// IsMySQLCollation reports whether a column's collation counts in the mysql dialect.
func IsMySQLCollation(name string) bool {
	return IgnoresCase(name) || IsMySQLCollationName(name)
}

// IsBinaryCollation reports whether a collation of MySQL's orders characters by their
// codes.
func IsBinaryCollation(name string) bool { return strings.HasSuffix(name, "_bin") }

// CharsetOf returns the character set of a collation of MySQL's.
func CharsetOf(collation string) string {
	charset, _, _ := strings.Cut(collation, "_")
	return charset
}

var unicodeCollationName = regexp.MustCompile(`^utf8(?:mb3|mb4)?_(unicode|unicode_520|0900|uca1400)(_nopad)?(?:_ai)?_ci$`)

// mysqlCollationNamed finds one of MySQL's collations by its name in lower case.
func mysqlCollationNamed(name string) (Collation, bool) {
	if m := unicodeCollationName.FindStringSubmatch(name); m != nil {
		return unicodeCollation(m[1], m[2] == "" && m[1] != "0900")
	}
	switch name {
	case "utf8mb4_0900_as_ci":
		return sensitiveCollation(2)
	case "utf8mb4_0900_as_cs":
		return sensitiveCollation(3)
	case "latin1_general_ci", "latin1_general_cs":
		return latin1Collation(name)
	}
	return binaryCollationNamed(name)
}

// binaryCollationNamed orders characters by their codes. All but a few of these
// compare text as if spaces followed it.
func binaryCollationNamed(name string) (Collation, bool) {
	charset, rest, _ := strings.Cut(name, "_")
	padded := rest == "bin"
	if !padded && rest != "nopad_bin" && rest != "0900_bin" {
		return Collation{}, false
	}
	weigh := func(r rune) rune { return r }
	switch charset {
	case "utf8", "utf8mb3", "utf8mb4", "ascii", "ucs2", "utf16", "utf16le", "utf32":
		if !padded {
			return Collation{}, true
		}
	case "latin1":
		weigh = latin1Code
	default:
		return Collation{}, false
	}
	return weighted(weigh, padded), true
}

// latin1Code puts the characters that latin1 lacks after all of its own.
func latin1Code(r rune) rune {
	if code, ok := latin1Byte(r); ok {
		return rune(code)
	}
	return min(r+0x10000, utf8.MaxRune)
}

// IgnoresCase reports whether a collation of MySQL's or SQLite's takes both cases as
// equal.
func IgnoresCase(collation string) bool {
	return strings.HasSuffix(collation, "_ci") || strings.EqualFold(collation, "nocase")
}

// caseTables name the table of upper and lower case for each family of collations. Which
// letters have another case depends on the collation.
var caseTables = []struct {
	name       string
	collations *regexp.Regexp
}{
	{"0900", regexp.MustCompile(`^utf8mb4_0900_`)},
	{"general", regexp.MustCompile(`^(utf8|utf8mb3|utf8mb4|ucs2|utf16|utf32)_(general|unicode)?_?(nopad_)?(ci|bin)$`)},
	{"latin1", regexp.MustCompile(`^(latin1_swedish_(nopad_)?ci|latin1_general_c[is]|latin1_(nopad_)?bin|ascii_\w+)$`)},
}

// CaseTable returns the last argument of mysql_upper and mysql_lower for a collation, if
// it has such a table.
func CaseTable(collation string) (name string, ok bool) {
	for _, table := range caseTables {
		if table.collations.MatchString(collation) {
			return table.name, true
		}
	}
	return "", false
}

var unicodeCases = regexp.MustCompile(`^utf8(mb3|mb4)?_(uca1400|unicode_520)(_nopad)?(_a[is])?_c[is]$`)

// HasUnicodeCase reports whether a collation of MySQL's changes case as today's Unicode does.
func HasUnicodeCase(collation string) bool { return unicodeCases.MatchString(collation) }

// caseMaps reads lines of a letter, its upper and its lower case.
var caseMaps = Memo[string, map[rune][2]rune]{Make: func(name string) (map[rune][2]rune, error) {
	lines, err := tableLines("cases_" + name)
	cases := make(map[rune][2]rune, len(lines))
	for _, fields := range lines {
		letters := []rune(fields[0])
		cases[letters[0]] = [2]rune{letters[1], letters[2]}
	}
	return cases, err
}}

// changeCase makes a function of a text and the name of a case table. which is 0 for upper
// case, and 1 for lower.
func changeCase(which int) Function {
	return Function{NeverFails: true, Run: func(c *Call) (value.Value, error) {
		cases, err := caseMaps.Get(c.Str(1))
		return value.OfText(strings.Map(func(r rune) rune {
			if both, ok := cases[r]; ok {
				return both[which]
			}
			return r
		}, c.Str(0))), err
	}}
}
