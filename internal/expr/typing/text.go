package typing

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// This file has PostgreSQL's rules for the types that are held as text but are not
// text (char, citext and enums), and both dialects' rules for upper and lower case.

// bpcharType is a char of no declared length. Its values keep their trailing
// spaces, which every use as text drops.
var bpcharType = value.Type{Kind: value.Text, Name: "bpchar"}

func isBpchar(t value.Type) bool {
	return t.Kind == value.Text && t.Name == bpcharType.Name && !t.Padded && t.Enum == nil
}

func isChar(t value.Type) bool { return t.Padded || isBpchar(t) }

// isMySQLChar reports whether t is padded only as it is delivered.
func isMySQLChar(t value.Type) bool { return t.Name == "char" }

// collatedAs gives the text type t the collation of source.
func collatedAs(t, source value.Type) value.Type {
	t.Collated, t.Collation, t.Home = source.Collated, source.Collation, source.Home
	t.OwnCollation, t.OwnEquality, t.Letters, t.Charset = source.OwnCollation, source.OwnEquality, source.Letters, source.Charset
	return t
}

// trimmed is e without trailing spaces.
func trimmed(e *expr.Expr) *expr.Expr {
	if e.Type.Padded {
		return e
	}
	return expr.CastOf(e, collatedAs(value.Type{Kind: value.Text, Padded: true}, e.Type))
}

// withPadding is e with the spaces of a char, as patterns see it.
func withPadding(e *expr.Expr) *expr.Expr {
	if !e.Type.Padded || e.Type.Length == 0 || isMySQLChar(e.Type) {
		return e
	}
	return expr.Call(kernel.PadChar, collatedAs(bpcharType, e.Type), e, intConst(int64(e.Type.Length)))
}

// asPatternSubject is e as the text that LIKE and ~ match.
func asPatternSubject(e *expr.Expr) *expr.Expr {
	if e = withPadding(e); !isBpchar(e.Type) {
		return e
	}
	return expr.CastOf(e, collatedAs(textType, e.Type))
}

// citextAsText casts each citext among args to text, for a function that has no form for
// citext.
func citextAsText(args []*expr.Expr) []*expr.Expr {
	args = slices.Clone(args)
	for i, e := range args {
		if e.Type.Caseless {
			args[i] = expr.CastOf(e, collatedAs(textType, e.Type))
		}
	}
	return args
}

// openCollate names the cast of a COLLATE whose operand had no type yet.
const openCollate = "open collate"

// textComparands applies PostgreSQL's rules for char, citext and enums to the operands of
// a comparison.
func textComparands(op string, l, r *expr.Expr) (left, right *expr.Expr, err error) {
	if l, r, err = convertForText(op, l, r); err == nil {
		r, l, err = convertForText(op, r, l)
	}
	return l, r, err
}

// convertForText converts e and other as the type of e demands, if that is a kind of text.
func convertForText(op string, e, other *expr.Expr) (e2, other2 *expr.Expr, err error) {
	switch t := e.Type; {
	case t.Kind != value.Text || isOpen(e):
	case t.Enum != nil:
		return enumComparands(op, e, other)
	case t.Caseless && isOpen(other):
		other, err = coerce(other, value.Type{Kind: value.Text, Caseless: true})
	case isBpchar(t):
		return convertForText(op, trimmed(e), other)
	case t.Caseless && other.Name == openCollate:
		other = other.WithType(collatedAs(value.Type{Kind: value.Text, Caseless: true}, other.Type))
	case t.Padded && (other.Name == openCollate || !isMySQLChar(t) && other.Type.Name == "varchar"):
		other = trimmed(other)
	}
	return e, other, err
}

// unifyText finishes unify for a list of text, whose type so far is t.
func (b Builder) unifyText(what string, t value.Type, list []*expr.Expr) ([]*expr.Expr, value.Type, error) {
	if labels, enum, err := unifyEnums(what, list); labels != nil || err != nil {
		return labels, enum, err
	}
	typed := slices.DeleteFunc(slices.Clone(list), isOpen)
	present := slices.DeleteFunc(slices.Clone(list), isNullConst)
	convert := func(e *expr.Expr) (*expr.Expr, error) { return coerce(e, t) }
	switch {
	case len(typed) == 0:
	case expr.All(typed, func(e *expr.Expr) bool { return e.Type.Caseless }):
		t.Caseless, t.Name = true, "citext"
	case isChar(typed[0].Type) && !isMySQLChar(typed[0].Type) && !expr.All(present, func(e *expr.Expr) bool { return e.Type.Padded && e.Type.Length == typed[0].Type.Length }):
		t = bpcharType
		convert = func(e *expr.Expr) (*expr.Expr, error) { return coerce(withPadding(e), t) }
	}
	list, err := expr.MapList(list, convert)
	if err != nil {
		return nil, t, err
	}
	if t, err = b.sharedType(t, list); t.Caseless && t.Home == "" {
		t.Letters = typed[0].Type.Letters // Its members share no collation, but it must have letters.
	}
	return list, t, err
}

// Functions that look for text in text, and those that see its bytes.
var (
	searchFunctions = []string{"strpos", "replace", "split_part", "starts_with", "translate", "string_to_array"}
	byteFunctions   = []string{"octet_length", "bit_length", "md5", "ascii", "convert_utf8"}
)

// checkTextCall refuses a call to which the collation, the encoding or the type of its
// text gives a meaning that we lack.
func (b Builder) checkTextCall(name string, text value.Type, args []*expr.Expr) error {
	searches := slices.Contains(searchFunctions, name) || strings.HasPrefix(name, "regexp_")
	switch {
	case b.mysql():
	case searches && text.OwnEquality && !text.Collated:
		return kernel.Unsupportedf("%s in the collation %s is not supported", name, text.Collation)
	case strings.HasPrefix(name, "regexp_") && b.letters(text) == value.UnknownLetters:
		return kernel.Unsupportedf("a regular expression in the collation %s is not supported", text.Collation)
	case slices.Contains(byteFunctions, name) && text.Charset != "":
		return kernel.Unsupportedf("%s of text in the encoding %s is not supported", name, text.Charset)
	case citextFunctions[name] && slices.ContainsFunc(args, func(e *expr.Expr) bool { return e.Type.Caseless }):
		return noFunction(name, args)
	}
	return nil
}

// citextFunctions ignore the case of citext, if their other arguments allow.
var citextFunctions = map[string]bool{
	"strpos": true, "replace": true, "split_part": true, "translate": true,
	"regexp_replace": true, "regexp_match": true, "regexp_split_to_array": true,
}

// letters says how text of type t changes case.
func (b Builder) letters(t value.Type) value.Letters {
	switch name := strings.ToLower(t.Collation); {
	case b.mysql():
		return value.SimpleLetters
	case t.Collated && name != "default":
		return kernel.LettersOf(name, name == "unicode" || strings.HasSuffix(name, "-x-icu"))
	case t.Home != "" && !t.Collated:
		return t.Letters
	}
	return b.Letters
}

// caseFunction picks the kernel of lower, upper or initcap for text of type t.
func (b Builder) caseFunction(name string, t value.Type) (string, error) {
	switch letters := b.letters(t); {
	case letters == value.ASCIILetters:
		return name, nil
	case letters == value.SimpleLetters:
		return "unicode_" + name, nil
	case letters == value.FullLetters && name != "initcap":
		return "full_" + name, nil
	}
	return "", kernel.Unsupportedf("%s in the collation %s is not supported", name, t.Collation)
}

// ordersByLanguage reports whether the default collation orders text otherwise than by
// code point.
func (b Builder) ordersByLanguage() bool {
	order, _ := kernel.FindCollation(b.Collation) // It was checked when it was chosen.
	return order.Key != nil
}

// mysqlCase is UPPER or LOWER.
func (b Builder) mysqlCase(name string, e *expr.Expr) (*expr.Expr, error) {
	e, err := mysqlAs(e, textType)
	if err != nil {
		return nil, err
	}
	t, err := b.inheritCollation(textType, e)
	if err != nil {
		return nil, err
	}
	if table, ok := kernel.CaseTable(t.Collation); ok {
		return expr.Call("mysql_"+name, t, e, expr.TextConst(table)), nil
	}
	if kernel.IsMySQLCollationName(t.Collation) && !kernel.HasUnicodeCase(t.Collation) {
		return nil, kernel.Unsupportedf("%s of text in the collation %s is not supported", name, t.Collation)
	}
	return b.resolve(name, commonCalls[name], []*expr.Expr{e})
}
