package syntax

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Template is an expression written out for a server of its dialect. Between
// each two Parts stands a hole: a column, a placeholder or a string.
type Template struct {
	Parts []string
	Holes []Expr
	// Calls names the functions in it.
	Calls []string
}

// Names and operators go into a template as plain text, so they must have these forms.
// A quoted name could otherwise hold any SQL.
var (
	plainName     = regexp.MustCompile(`^[a-z_][a-z0-9_]*([. ][a-z_][a-z0-9_]*)*$`)
	plainOperator = regexp.MustCompile(`^([-+*/<>=~!@#%^&|?]+|[a-z ]+)$`)
)

// mysqlOperators are those whose name here is not MySQL's spelling.
var mysqlOperators = map[string]string{"#": "^", "is not distinct from": "<=>"}

// Spell writes e as a Template in dialect d. It fails on a subquery, an aggregate or a
// window.
func Spell(e Expr, d Dialect) (*Template, error) {
	s := &speller{Template: Template{Parts: []string{""}}, dialect: d}
	s.expr(e)
	return &s.Template, s.err
}

type speller struct {
	Template
	dialect Dialect
	err     error
}

func (s *speller) refuse(what string) {
	if s.err == nil {
		s.err = fmt.Errorf("it holds %s", what)
	}
}

func (s *speller) text(text string) { s.Parts[len(s.Parts)-1] += text }

// format writes layout, with the next operand for each @.
func (s *speller) format(layout string, operands ...Expr) {
	for i, text := range strings.Split(layout, "@") {
		s.text(text)
		if i < len(operands) {
			s.expr(operands[i])
		}
	}
}

func (s *speller) list(items []Expr) {
	for i, item := range items {
		if i > 0 {
			s.text(", ")
		}
		s.expr(item)
	}
}

// checked returns text, and refuses the expression unless text has the given form.
func (s *speller) checked(text string, form *regexp.Regexp) string {
	if !form.MatchString(text) {
		s.refuse(fmt.Sprintf("the unusual name %q", text))
	}
	return text
}

func notIf(not bool) string {
	if not {
		return " NOT"
	}
	return ""
}

func (s *speller) expr(e Expr) {
	switch e := e.(type) {
	case *ColumnRef, *Param:
		s.hole(e)
	case *Literal:
		s.literal(e)
	case *Unary:
		s.format("("+e.Op+" @)", e.Arg)
	case *Binary:
		s.binary(e)
	case *Is:
		s.format("(@ IS"+notIf(e.Not)+" "+e.What+")", e.Arg)
	case *Between:
		s.format("(@"+notIf(e.Not)+" BETWEEN ", e.Arg)
		if e.Symmetric {
			s.text("SYMMETRIC ")
		}
		s.format("@ AND @)", e.Low, e.High)
	case *Like:
		like := " LIKE @"
		if e.Fold {
			like = " ILIKE @"
		}
		s.format("(@"+notIf(e.Not)+like, e.Arg, e.Pattern)
		if e.Escape != nil {
			s.format(" ESCAPE @", e.Escape)
		}
		s.text(")")
	case *In:
		if e.Query != nil {
			s.refuse("a subquery")
		}
		s.format("(@"+notIf(e.Not)+" IN (", e.Arg)
		s.list(e.List)
		s.text("))")
	case *Quantified:
		s.format("(@ ", e.Arg)
		s.text(s.checked(e.Op, plainOperator))
		quantifier := " ANY"
		if e.All {
			quantifier = " ALL"
		}
		s.format(quantifier+" (@))", e.Array)
	case *Row:
		s.text("ROW(")
		s.list(e.Items)
		s.text(")")
	case *Array:
		s.text("ARRAY[")
		s.list(e.Items)
		s.text("]")
	case *Subscripted:
		s.subscripted(e)
	case *Field:
		s.format("(@).", e.Arg)
		s.text(Quote(s.dialect, e.Name.Text))
	case *WholeRow:
		s.refuse("a table's whole row")
	case *Case:
		s.choice(e)
	case *Cast:
		if e.Using {
			s.format("CONVERT(@ USING utf8mb4)", e.Arg)
			return
		}
		s.format("CAST(@ AS ", e.Arg)
		s.text(s.typeName(s.castType(e)) + ")")
	case *Collate:
		quote := `"`
		if s.dialect == MySQL {
			quote = "`"
		}
		s.format("(@ COLLATE ", e.Arg)
		s.text(Enclose(quote, e.Collation) + ")")
	case *Call:
		s.call(e)
	default:
		s.refuse("a subquery")
	}
}

func (s *speller) hole(e Expr) { s.Holes, s.Parts = append(s.Holes, e), append(s.Parts, "") }

func (s *speller) literal(e *Literal) {
	switch e.Kind {
	case NullLiteral:
		s.text("NULL")
	case BoolLiteral, NumberLiteral:
		s.text(e.Text)
	case StringLiteral:
		s.hole(e)
	case BytesLiteral:
		s.text(spellBytes(e))
	}
}

// spellBytes writes bytes in the form in which they came, which decides whether they can
// be a number.
func spellBytes(e *Literal) string {
	digits := hex.EncodeToString([]byte(e.Text))
	switch e.Form {
	case HexNumber:
		return "0x" + digits
	case HexString:
		return "X'" + digits + "'"
	case BitNumber:
		var bits strings.Builder
		for i := range len(e.Text) {
			fmt.Fprintf(&bits, "%08b", e.Text[i])
		}
		return "b'" + bits.String() + "'"
	}
	return "_binary X'" + digits + "'"
}

func (s *speller) binary(e *Binary) {
	op := s.checked(e.Op, plainOperator)
	if s.dialect == MySQL && mysqlOperators[op] != "" {
		op = mysqlOperators[op]
	}
	s.format("(@ ", e.Left)
	s.text(op)
	s.format(" @)", e.Right)
}

func (s *speller) subscripted(e *Subscripted) {
	s.format("(@)", e.Arg)
	for _, subscript := range e.Subscripts {
		s.text("[")
		if subscript.Low != nil {
			s.expr(subscript.Low)
		}
		if subscript.Slice {
			s.text(" : ")
		}
		if subscript.High != nil {
			s.expr(subscript.High)
		}
		s.text("]")
	}
}

func (s *speller) choice(e *Case) {
	s.text("(CASE")
	if e.Operand != nil {
		s.format(" @", e.Operand)
	}
	for _, w := range e.Whens {
		s.format(" WHEN @ THEN @", w.Cond, w.Result)
	}
	if e.Else != nil {
		s.format(" ELSE @", e.Else)
	}
	s.text(" END)")
}

// castType spells MySQL's literal TIMESTAMP '...' as a cast that the server has.
func (s *speller) castType(e *Cast) TypeName {
	text, ok := e.Arg.(*Literal)
	if !ok || s.dialect != MySQL || e.Type.Name != "timestamp" {
		return e.Type
	}
	const mostDigits = 6
	_, fraction, _ := strings.Cut(text.Text, ".")
	return TypeName{Name: "datetime", Args: []int{min(len(fraction), mostDigits)}}
}

func (s *speller) typeName(t TypeName) string {
	name, zone, zoned := strings.Cut(s.checked(t.Name, plainName), " with")
	if len(t.Args) > 0 {
		args := make([]string, len(t.Args))
		for i, n := range t.Args {
			args[i] = strconv.Itoa(n)
		}
		name += "(" + strings.Join(args, ", ") + ")"
	}
	if zoned {
		name += " with" + zone
	}
	if t.Array {
		name += "[]"
	}
	return name
}

// word returns the text of an argument that was written as a keyword, such as YEAR.
func (s *speller) word(e Expr) string {
	if l, ok := e.(*Literal); ok {
		return s.checked(l.Text, plainName)
	}
	s.refuse("a unit that is not a word")
	return ""
}

// call writes a call. It restores the keyword forms that the server does not take as plain
// calls.
func (s *speller) call(e *Call) {
	if e.Over != nil || e.Star || e.Distinct || e.Filter != nil || e.OrderBy != nil || e.WithinGroup != nil {
		s.refuse("an aggregate or a window function")
	}
	s.Calls = append(s.Calls, e.Name)
	name, args, mysql := s.checked(e.Name, plainName), e.Args, s.dialect == MySQL
	switch {
	case name == "extract" && len(args) == 2:
		s.format("extract("+s.word(args[0])+" FROM @)", args[1])
	case len(args) == 0 && !mysql && Postgres.CallsBare(name):
		s.text(name)
	case !mysql && name == "position" && len(args) == 2:
		s.format("pg_catalog.position(@, @)", args[0], args[1])
	case mysql && name == "interval" && len(args) == 2:
		s.format("INTERVAL @ "+s.word(args[1]), args[0])
	case mysql && name == "strpos" && len(args) == 2:
		s.format("locate(@, @)", args[1], args[0])
	case mysql && name == "btrim" && len(args) == 1:
		s.format("trim(@)", args[0])
	case mysql && len(args) == 2 && (name == "trim_both" || name == "trim_leading" || name == "trim_trailing"):
		s.format("trim("+strings.TrimPrefix(name, "trim_")+" @ FROM @)", args[1], args[0])
	case mysql && len(args) > 1 && (name == "timestampadd" || name == "timestampdiff" || name == "get_format"):
		s.text(name + "(" + s.word(args[0]) + ", ")
		s.list(args[1:])
		s.text(")")
	default:
		s.text(name + "(")
		s.list(args)
		s.text(")")
	}
}
