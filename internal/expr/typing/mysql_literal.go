package typing

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// A literal of bytes has one of these as its Expr.Name, until its context settles what it is.
const (
	binaryLiteral = "binary literal" // bytes, or text beside a column of text
	hybridLiteral = "hybrid literal" // also a number beside numbers
	quotedLiteral = "quoted literal" // a hybrid to MySQL, and not to MariaDB
)

func bytesLiteral(l *syntax.Literal) *expr.Expr {
	e := expr.Const(value.OfBytes(l.Text), value.BytesType)
	switch l.Form {
	case syntax.HexNumber, syntax.BitNumber:
		e.Name = hybridLiteral
	case syntax.HexString:
		e.Name = quotedLiteral
	default:
		e.Name = binaryLiteral
	}
	return e
}

func isBytesLiteral(e *expr.Expr) bool {
	return e.Op == expr.OpConst && e.Type.Kind == value.Bytes && e.Name != ""
}

// literalNumber is the unsigned number that a literal of bytes spells.
func literalNumber(e *expr.Expr) (*expr.Expr, error) {
	n, fits := kernel.BigEndian(e.Value.Str)
	switch {
	case e.Name == quotedLiteral:
		return nil, kernel.Unsupportedf("x'%x' as a number is not supported, since MySQL and MariaDB differ on it; write 0x%[1]x", e.Value.Str)
	case e.Name != hybridLiteral || !fits:
		return nil, cannotUse(e, "a number")
	case int64(n) < 0:
		return expr.Const(value.OfUnsigned(n), kernel.UnsignedType), nil
	}
	return expr.Const(value.OfInt(int64(n)), nonNegativeType), nil
}

// literalText reads a literal of bytes in the character set of a column.
func literalText(e *expr.Expr, column value.Type) (*expr.Expr, error) {
	s, charset := e.Value.Str, kernel.CharsetOf(column.Collation)
	ascii := !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
	if utf8.ValidString(s) && !otherCharset.MatchString(charset) && charset != "ascii" || ascii && (charset == "latin1" || charset == "ascii") {
		return expr.Const(value.OfText(s), mysqlTextType), nil
	}
	return nil, kernel.Unsupportedf("using the bytes 0x%x as text of that column is not supported", s)
}

// bytesLiteralsAsText makes text of the literals of bytes in a list that has a column of
// text, whose collation prevails over theirs.
func bytesLiteralsAsText(list ...*expr.Expr) ([]*expr.Expr, error) {
	if !slices.ContainsFunc(list, isBytesLiteral) {
		return list, nil
	}
	at := slices.IndexFunc(list, func(e *expr.Expr) bool {
		return e.Type.Kind == value.Text && !e.IsConstant() && (kernel.IsMySQLCollation(e.Type.Collation) || e.Type.Enum != nil)
	})
	return expr.MapList(list, func(e *expr.Expr) (*expr.Expr, error) {
		if at < 0 || !isBytesLiteral(e) {
			return e, nil
		}
		return literalText(e, list[at].Type)
	})
}
