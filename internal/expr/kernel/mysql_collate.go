package kernel

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/value"
)

// MySQLCollationName is the form of all of MySQL's: a character set comes first.
var MySQLCollationName = regexp.MustCompile(`^[a-z0-9]+_(\w+_)?(ci|cs|ks|bin|w2)$`)

// IsMySQLCollation reports whether a column's collation counts in the mysql dialect.
func IsMySQLCollation(name string) bool {
	return IgnoresCase(name) || MySQLCollationName.MatchString(name)
}

func IsBinaryCollation(name string) bool { return strings.HasSuffix(name, "_bin") }

func CharsetOf(collation string) string {
	charset, _, _ := strings.Cut(collation, "_")
	return charset
}

var unicodeCollationName = regexp.MustCompile(`^utf8(?:mb3|mb4)?_(unicode|unicode_520|0900|uca1400)(_nopad)?(?:_ai)?_ci$`)

// mysqlCollationNamed takes a name in lower case.
func mysqlCollationNamed(name string) (collation, bool) {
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
func binaryCollationNamed(name string) (collation, bool) {
	charset, rest, _ := strings.Cut(name, "_")
	padded := rest == "bin"
	if !padded && rest != "nopad_bin" && rest != "0900_bin" {
		return collation{}, false
	}
	weigh := func(r rune) rune { return r }
	switch charset {
	case "utf8", "utf8mb3", "utf8mb4", "ascii", "ucs2", "utf16", "utf16le", "utf32":
		if !padded {
			return collation{}, true
		}
	case "latin1":
		weigh = latin1Code
	default:
		return collation{}, false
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

func IgnoresCase(collation string) bool {
	return strings.HasSuffix(collation, "_ci") || strings.EqualFold(collation, "nocase")
}

// Which letters have another case depends on the collation. These have tables.
var CaseTables = []struct {
	Name       string
	Collations *regexp.Regexp
}{
	{"0900", regexp.MustCompile(`^utf8mb4_0900_`)},
	{"general", regexp.MustCompile(`^(utf8|utf8mb3|utf8mb4|ucs2|utf16|utf32)_(general|unicode)?_?(nopad_)?(ci|bin)$`)},
	{"latin1", regexp.MustCompile(`^(latin1_swedish_(nopad_)?ci|latin1_general_c[is]|latin1_(nopad_)?bin|ascii_\w+)$`)},
}

// ModernCases are the collations that change case as today's Unicode does.
var ModernCases = regexp.MustCompile(`^utf8(mb3|mb4)?_(uca1400|unicode_520)(_nopad)?(_a[is])?_c[is]$`)

// caseMaps reads lines of a letter, its upper and its lower case.
var caseMaps = memo[string, map[rune][2]rune]{make: func(name string) (map[rune][2]rune, error) {
	lines, err := tableLines("cases_" + name)
	cases := make(map[rune][2]rune, len(lines))
	for _, fields := range lines {
		letters := []rune(fields[0])
		cases[letters[0]] = [2]rune{letters[1], letters[2]}
	}
	return cases, err
}}

// changeCase takes text and the name of a table. which is 0 for upper case, and 1 for lower.
func changeCase(which int) Function {
	return Function{Safe: true, Run: func(c *Call) (value.Value, error) {
		cases, err := caseMaps.get(c.Str(1))
		return value.OfText(strings.Map(func(r rune) rune {
			if both, ok := cases[r]; ok {
				return both[which]
			}
			return r
		}, c.Str(0))), err
	}}
}
