package kernel

import (
	"regexp"
	"strings"
	"unicode/utf8"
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
