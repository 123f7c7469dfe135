package typing

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// mysqlByteCalls read the bytes of their argument.
var mysqlByteCalls = map[string]signature{
	"md5": sig("md5", mysqlTextType), "sha1": sig("sha1", mysqlTextType), "sha": sig("sha1", mysqlTextType),
	"crc32": sig("crc32", value.Int8Type), "bit_length": sig("bit_length", value.Int8Type), "ascii": sig("first_byte", value.Int8Type),
	"length": sig("mysql_length", value.Int8Type), "octet_length": sig("mysql_length", value.Int8Type),
	"hex": sig("mysql_hex", mysqlTextType), "unhex": sig("mysql_unhex", value.BytesType), "to_base64": sig("to_base64", mysqlTextType),
}

// callOnBytes calls a function with the bytes of e.
func callOnBytes(name string, s signature, e *expr.Expr) (*expr.Expr, error) {
	switch e = asString(e); {
	case name == "hex" && (isInteger(e) || e.Type.Kind == value.Bool):
		e, _ = mysqlNumber(e) // It is one already.
		return expr.Call(s.kernel, s.result, e), nil
	case name == "hex" && (kernel.IsNumber(e.Type.Kind) || e.Type.Quirks.Has(value.OwnOrder)):
		return nil, noFunction(name, []*expr.Expr{e})
	case name == "unhex" && e.Type.Kind == value.Text:
		return expr.Call(s.kernel, s.result, e), nil
	}
	e, err := mysqlAs(e, value.BytesType)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return expr.Call(s.kernel, s.result, e), nil
}

func sha2(e, bits *expr.Expr) (*expr.Expr, error) {
	name := "sha" + strconv.FormatInt(cmp.Or(bits.Value.Int, 256), 10)
	if bits.Op != expr.OpConst || bits.Value.Kind != value.Int || !slices.Contains([]string{"sha224", "sha256", "sha384", "sha512"}, name) {
		return nil, kernel.Unsupportedf("SHA2 with a length other than a literal 224, 256, 384 or 512 is not supported")
	}
	return callOnBytes("sha2", sig(name, mysqlTextType), e)
}

// field is FIELD: the position of args[0] among the rest, or 0.
func (b Builder) field(args []*expr.Expr) (*expr.Expr, error) {
	if hasClock(args[0].Type.Kind) {
		return nil, noFunction("field", args) // The server compares its text.
	}
	args, err := mysqlListComparands(args)
	if err != nil {
		return nil, err
	}
	args[0] = WithAllDigits(args[0])
	var conds, positions []*expr.Expr
	for i, arg := range args[1:] {
		equal, err := b.compare("=", args[0], arg)
		if err != nil {
			return nil, err
		}
		conds, positions = append(conds, equal), append(positions, intConst(int64(i+1)))
	}
	if err := checkRepeatable(conds...); err != nil {
		return nil, err
	}
	return b.Case(conds, positions, intConst(0))
}

func (b Builder) elt(n *expr.Expr, choices []*expr.Expr) (*expr.Expr, error) {
	n, err := mysqlAs(n, value.Int8Type)
	if err != nil {
		return nil, err
	}
	texts, err := mysqlStrings(choices)
	if err != nil {
		return nil, err
	}
	t, err := b.inheritCollation(expr.BareType(texts[0].Type), texts...)
	return expr.Call("elt", t, append([]*expr.Expr{n}, texts...)...), err
}

// callInCollation calls a function of two texts with their collation's name before them.
func (b Builder) callInCollation(name string, args []*expr.Expr) (*expr.Expr, error) {
	args, err := expr.MapList(args, func(e *expr.Expr) (*expr.Expr, error) { return mysqlAs(e, textType) })
	if err != nil {
		return nil, err
	}
	collation, err := b.collationName(name == "strcmp", args...)
	return expr.Call(name, value.Int8Type, expr.TextConst(collation), args[0], args[1]), err
}

// mysqlFormat is FORMAT(number, decimals).
func mysqlFormat(e, decimals *expr.Expr) (*expr.Expr, error) {
	e, err := mysqlNumber(e)
	if err != nil {
		return nil, err
	}
	if e = unrounded(e); e.Type.Kind == value.Int {
		e = expr.CastOf(e, decimalType)
	}
	if decimals, err = mysqlAs(decimals, value.Int8Type); err != nil {
		return nil, err
	}
	return expr.Call("mysql_format", mysqlTextType, e, decimals), nil
}

// mysqlLog is LOG(base, x), which is NULL where it is undefined.
func (b Builder) mysqlLog(base, x *expr.Expr) (*expr.Expr, error) {
	logs, err := expr.MapList([]*expr.Expr{x, base}, func(e *expr.Expr) (*expr.Expr, error) { return b.mysqlCallOfOne("ln", e) })
	if err != nil {
		return nil, err
	}
	return mysqlArithmetic("/", logs[0], logs[1])
}

// prevailingCollation is the collation in which two columns of one member are compared. It
// is empty if we do not know, or if the member would refuse.
func prevailingCollation(x, y string) string {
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

// regexIgnoresCase reports whether e has one of MariaDB's case-sensitive collations in
// which some of its versions still ignore case in regular expressions.
func regexIgnoresCase(e *expr.Expr) bool {
	return strings.Contains(e.Type.Collation, "_uca1400_") && strings.HasSuffix(e.Type.Collation, "_cs") || strings.HasSuffix(e.Type.Collation, "_w2")
}

// lacksCharacters reports whether e is in a character set that a constant may not fit.
func lacksCharacters(e *expr.Expr) bool {
	charset := kernel.CharsetOf(e.Type.Collation)
	return e.Type.Kind == value.Text && kernel.IsMySQLCollation(e.Type.Collation) && charset != "latin1" && !isWide(charset) && !strings.HasPrefix(charset, "utf8")
}

// isNonASCIILiteral reports whether e is a literal with characters beyond ASCII.
func isNonASCIILiteral(e *expr.Expr) bool {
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
	if own == asked || aliases || t.Home == "" || !kernel.IsMySQLCollationName(t.Collation) || !kernel.IsMySQLCollationName(collation) {
		return nil
	}
	return fmt.Errorf("COLLATION '%s' is not valid for CHARACTER SET '%s'", collation, own)
}

func isWide(charset string) bool {
	return charset == "utf8mb4" || charset == "ucs2" || strings.HasPrefix(charset, "utf16") || charset == "utf32"
}

var otherCharset = regexp.MustCompile(`^(latin|cp|ucs2|utf16|utf32|gb|big5|.jis|euc|koi|greek|hebrew|tis|mac|dec|hp|swe|armscii|keyb|geo)`)
