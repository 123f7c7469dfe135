package expr

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/value"
)

// mysqlCollationName is the form of all of MySQL's: a character set comes first.
var mysqlCollationName = regexp.MustCompile(`^[a-z0-9]+_(\w+_)?(ci|cs|ks|bin|w2)$`)

// isMySQLCollation reports whether a column's collation counts in the mysql dialect.
func isMySQLCollation(name string) bool {
	return ignoresCase(name) || mysqlCollationName.MatchString(name)
}

func isBinaryCollation(name string) bool { return strings.HasSuffix(name, "_bin") }

func charsetOf(collation string) string {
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

// prevailing is the collation in which two columns of one member meet. It is empty
// if we do not know, or if the member refuses.
func prevailing(x, y string) string {
	for _, pair := range [][2]string{{x, y}, {y, x}} {
		winner, loser := charsetOf(pair[0]), charsetOf(pair[1])
		switch {
		case winner == loser && isBinaryCollation(pair[0]) && !isBinaryCollation(pair[1]),
			winner == "utf8mb4" && !isWide(loser),
			(winner == "utf8mb3" || winner == "utf8") && !isWide(loser) && !strings.HasPrefix(loser, "utf8"),
			winner == "latin1" && loser == "ascii":
			return pair[0]
		}
	}
	return ""
}

// regexIgnoresCase finds the case-sensitive collations of MariaDB in which some of
// its versions match regular expressions without case.
func regexIgnoresCase(e *Expr) bool {
	return strings.Contains(e.Type.Collation, "_uca1400_") && strings.HasSuffix(e.Type.Collation, "_cs") || strings.HasSuffix(e.Type.Collation, "_w2")
}

// lacksCharacters reports whether e is in a character set that a constant may not fit.
func lacksCharacters(e *Expr) bool {
	charset := charsetOf(e.Type.Collation)
	return e.Type.Kind == value.Text && e.Type.Collation != "" && charset != "latin1" && !isWide(charset) && !strings.HasPrefix(charset, "utf8")
}

// mayBeForeign reports whether e is a literal with characters beyond ASCII.
func mayBeForeign(e *Expr) bool {
	return e.Op == OpConst && strings.ContainsFunc(e.Value.Str, func(r rune) bool { return r >= utf8.RuneSelf })
}

// isWideText reports whether t spends more than a byte on a character of ASCII.
func isWideText(t value.Type) bool {
	charset := charsetOf(t.Collation)
	return t.Kind == value.Text && isWide(charset) && charset != "utf8mb4"
}

// checkCharset rejects a COLLATE that is not of the character set of a column's text.
func checkCharset(t value.Type, collation string) error {
	own, asked := charsetOf(t.Collation), charsetOf(collation)
	aliases := own == "utf8" && asked == "utf8mb3" || own == "utf8mb3" && asked == "utf8"
	if own == asked || aliases || t.Home == "" || !mysqlCollationName.MatchString(t.Collation) || !mysqlCollationName.MatchString(collation) {
		return nil
	}
	return fmt.Errorf("COLLATION '%s' is not valid for CHARACTER SET '%s'", collation, own)
}

func isWide(charset string) bool {
	return charset == "utf8mb4" || charset == "ucs2" || strings.HasPrefix(charset, "utf16") || charset == "utf32"
}
