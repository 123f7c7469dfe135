package expr

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// A literal of bytes has one of these Names, until its context has settled what it is.
const (
	binaryLiteral = "binary literal" // bytes, or text beside a column of text
	hybridLiteral = "hybrid literal" // also a number beside numbers
	quotedLiteral = "quoted literal" // a hybrid to MySQL, and not to MariaDB
)

func bytesLiteral(l *syntax.Literal) *Expr {
	e := Const(value.OfBytes(l.Text), value.BytesType)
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

func isBytesLiteral(e *Expr) bool {
	return e.Op == OpConst && e.Type.Kind == value.Bytes && e.Name != ""
}

// literalNumber is the unsigned number that a literal of bytes spells.
func literalNumber(e *Expr) (*Expr, error) {
	n, fits := kernel.BigEndian(e.Value.Str)
	switch {
	case e.Name == quotedLiteral:
		return nil, kernel.Unsupportedf("x'%x' as a number is not supported, since MySQL and MariaDB differ on it; write 0x%[1]x", e.Value.Str)
	case e.Name != hybridLiteral || !fits:
		return nil, cannotUse(e, "a number")
	case int64(n) < 0:
		return Const(value.OfUnsigned(n), kernel.UnsignedType), nil
	}
	return Const(value.OfInt(int64(n)), nonNegativeType), nil
}

// literalText reads a literal of bytes in the character set of a column.
func literalText(e *Expr, column value.Type) (*Expr, error) {
	s, charset := e.Value.Str, kernel.CharsetOf(column.Collation)
	ascii := !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
	if utf8.ValidString(s) && !otherCharset.MatchString(charset) && charset != "ascii" || ascii && (charset == "latin1" || charset == "ascii") {
		return Const(value.OfText(s), mysqlTextType), nil
	}
	return nil, kernel.Unsupportedf("using the bytes 0x%x as text of that column is not supported", s)
}

// adoptLiterals makes text of the literals of bytes in a list that has a column of
// text, whose collation prevails over theirs.
func adoptLiterals(list ...*Expr) ([]*Expr, error) {
	if !slices.ContainsFunc(list, isBytesLiteral) {
		return list, nil
	}
	at := slices.IndexFunc(list, func(e *Expr) bool {
		return e.Type.Kind == value.Text && !e.IsConstant() && (kernel.IsMySQLCollation(e.Type.Collation) || e.Type.Enum != nil)
	})
	return each(list, func(e *Expr) (*Expr, error) {
		if at < 0 || !isBytesLiteral(e) {
			return e, nil
		}
		return literalText(e, list[at].Type)
	})
}
