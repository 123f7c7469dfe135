package typing

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// prevailing is the collation in which two columns of one member meet. It is empty
// if we do not know, or if the member refuses.
func prevailing(x, y string) string {
	for _, pair := range [][2]string{{x, y}, {y, x}} {
		winner, loser := kernel.CharsetOf(pair[0]), kernel.CharsetOf(pair[1])
		switch {
		case winner == loser && kernel.IsBinaryCollation(pair[0]) && !kernel.IsBinaryCollation(pair[1]),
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
func regexIgnoresCase(e *expr.Expr) bool {
	return strings.Contains(e.Type.Collation, "_uca1400_") && strings.HasSuffix(e.Type.Collation, "_cs") || strings.HasSuffix(e.Type.Collation, "_w2")
}

// lacksCharacters reports whether e is in a character set that a constant may not fit.
func lacksCharacters(e *expr.Expr) bool {
	charset := kernel.CharsetOf(e.Type.Collation)
	return e.Type.Kind == value.Text && e.Type.Collation != "" && charset != "latin1" && !isWide(charset) && !strings.HasPrefix(charset, "utf8")
}

// mayBeForeign reports whether e is a literal with characters beyond ASCII.
func mayBeForeign(e *expr.Expr) bool {
	return e.Op == expr.OpConst && strings.ContainsFunc(e.Value.Str, func(r rune) bool { return r >= utf8.RuneSelf })
}

// isWideText reports whether t spends more than a byte on a character of ASCII.
func isWideText(t value.Type) bool {
	charset := kernel.CharsetOf(t.Collation)
	return t.Kind == value.Text && isWide(charset) && charset != "utf8mb4"
}

// checkCharset rejects a COLLATE that is not of the character set of a column's text.
func checkCharset(t value.Type, collation string) error {
	own, asked := kernel.CharsetOf(t.Collation), kernel.CharsetOf(collation)
	aliases := own == "utf8" && asked == "utf8mb3" || own == "utf8mb3" && asked == "utf8"
	if own == asked || aliases || t.Home == "" || !kernel.MySQLCollationName.MatchString(t.Collation) || !kernel.MySQLCollationName.MatchString(collation) {
		return nil
	}
	return fmt.Errorf("COLLATION '%s' is not valid for CHARACTER SET '%s'", collation, own)
}

func isWide(charset string) bool {
	return charset == "utf8mb4" || charset == "ucs2" || strings.HasPrefix(charset, "utf16") || charset == "utf32"
}
