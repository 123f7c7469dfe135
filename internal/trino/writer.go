package trino

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// mostDigits is the precision of Trino's widest decimal.
const mostDigits = 38

// Term is an expression in Trino's SQL.
type Term struct {
	SQL string
	// A number has whole digits before its point, and scale digits after it. Trino gives
	// all of an expression's values one scale. mixed is set if ours would differ.
	whole, scale int32
	mixed        bool
}

// Writer writes the parts of one statement, whose columns are known by number.
// After a refusal it goes on, and writes nothing of use.
type Writer struct {
	// Catalogs maps each member's name to its catalog in Trino.
	Catalogs map[string]string
	// Env holds the arguments, which are written into the text.
	Env *expr.Env
	// Label names a column for a reader.
	Label func(column int) string
	// Err is the first refusal.
	Err     error
	columns map[int]Term
}

// Refuse records in Err that Trino cannot be given what, and returns a term to go on with.
func (w *Writer) Refuse(what string) Term {
	if w.Err == nil {
		w.Err = fmt.Errorf("plan = engine cannot run %s, which Trino would not compute as the mediator does", what)
	}
	return Term{SQL: "NULL"}
}

func (w *Writer) refuse(e *expr.Expr) Term { return w.Refuse(e.Format(w.Label)) }

// Column is the name of a column, once it is defined.
func Column(id int) string { return "c" + strconv.Itoa(id) }

// Define makes t column id, and returns that as an item of a select list.
func (w *Writer) Define(id int, t Term) string {
	if w.columns == nil {
		w.columns = map[int]Term{}
	}
	item := t.SQL + " AS " + Column(id)
	t.SQL = Column(id)
	w.columns[id] = t
	return item
}

func quote(name string) string { return syntax.Quote(syntax.Postgres, name) }

// Table names a table. Trino folds names to lower case, and might find another.
func (w *Writer) Table(t *schema.Table) string {
	name := t.Schema + "." + t.Name
	switch {
	case t.Restricted:
		w.Refuse("table " + t.Name + " under row-level security")
	case name != strings.ToLower(name):
		w.Refuse("a table with capitals in its name, " + name)
	}
	return quote(w.Catalogs[t.Member]) + "." + quote(t.Schema) + "." + quote(t.Name)
}

// Read writes a column of one of m's tables.
func (w *Writer) Read(m *member.Member, c schema.Column) Term {
	t := c.Type
	if !m.TrinoReads(c) || t.Kind == value.Decimal && (t.Precision == 0 || t.Precision > mostDigits || t.Scale > t.Precision) {
		return w.Refuse(fmt.Sprintf("a read of column %s of %s, of type %s", c.Name, m.Name, t.Name))
	}
	term := typed(quote(c.Name), t)
	switch {
	case t.Padded || t.Name == "char":
		term.SQL = "trim(TRAILING ' ' FROM CAST(" + term.SQL + " AS varchar))"
	case t.Kind == value.Timestamp:
		// Operands of fewer decimals would otherwise round what they are compared with.
		term.SQL = "CAST(" + term.SQL + " AS timestamp(6))"
	}
	return term
}

// typed gives sql the digits that t declares.
func typed(sql string, t value.Type) Term {
	if t.Kind == value.Int {
		return Term{SQL: sql, whole: map[uint8]int32{2: 5, 4: 10, 8: 19}[t.Size]}
	}
	return Term{SQL: sql, whole: t.Precision - t.Scale, scale: t.Scale}
}

// Delivered writes a column of the result, as text that loses nothing.
func (w *Writer) Delivered(e *expr.Expr) string {
	t := w.Value(e)
	switch kind := e.Type.Kind; {
	case t.mixed:
		w.Refuse(e.Format(w.Label) + ", whose values differ in their decimals")
	case kind == value.Bytes:
		return `'\x' || to_hex(` + t.SQL + ")"
	case kind == value.TimestampTZ:
		return "CAST(CAST(" + t.SQL + " AT TIME ZONE 'UTC' AS timestamp(6)) AS varchar) || '+00'"
	}
	return "CAST(" + t.SQL + " AS varchar)"
}

// Merged returns the digits of a value that is one of several expressions, as a column
// of a UNION is. terms has the term of each expression in of. The result has no SQL.
func Merged(terms []Term, of []*expr.Expr) (merged Term) {
	first := true
	for i, t := range terms {
		if of[i].Op == expr.OpConst && of[i].Value.IsNull() {
			continue
		}
		merged.mixed = merged.mixed || t.mixed || !first && t.scale != merged.scale
		merged.whole = max(merged.whole, t.whole)
		merged.scale = max(merged.scale, t.scale)
		first = false
	}
	return merged
}

func textLiteral(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

var typeNames = map[value.Kind]string{
	value.Bool: "boolean", value.Int: "bigint", value.Decimal: "decimal(1, 0)", value.Text: "varchar", value.Bytes: "varbinary", value.UUID: "uuid",
	value.Float: "double", value.Date: "date", value.Timestamp: "timestamp(6)", value.TimestampTZ: "timestamp(6) with time zone",
}

func (w *Writer) constant(e *expr.Expr) Term {
	v, err := e.Constant(w.Env)
	if err != nil && w.Err == nil {
		w.Err = err
	}
	const layout = "2006-01-02 15:04:05.000000"
	switch kind := e.Type.Kind; {
	case kind == value.Null:
		return Term{SQL: "NULL"}
	case typeNames[kind] == "":
	case v.IsNull():
		return Term{SQL: "CAST(NULL AS " + typeNames[kind] + ")"}
	case kind == value.Bool:
		return Term{SQL: strconv.FormatBool(v.Int != 0)}
	case kind == value.Int:
		return Term{SQL: "(" + v.String() + ")", whole: int32(len(strings.TrimPrefix(v.String(), "-")))}
	case kind == value.Decimal && render.Finite(v):
		whole, fraction, _ := strings.Cut(strings.TrimPrefix(v.String(), "-"), ".")
		if len(whole)+len(fraction) <= mostDigits {
			return Term{SQL: "DECIMAL " + textLiteral(v.String()), whole: int32(len(whole)), scale: int32(len(fraction))}
		}
	case kind == value.Text && render.Portable(v.Str):
		return Term{SQL: "VARCHAR " + textLiteral(v.Str)}
	case kind == value.Bytes:
		return Term{SQL: fmt.Sprintf("X'%x'", v.Str)}
	case kind == value.UUID:
		return Term{SQL: "UUID " + textLiteral(v.Str)}
	case !kind.IsCalendar() || v.IsInfinite() || v.Time().Year() < 1583 || v.Time().Year() > 9999:
	case kind == value.Date:
		return Term{SQL: "DATE " + textLiteral(v.Time().Format(layout[:10]))}
	case kind == value.Timestamp:
		return Term{SQL: "TIMESTAMP " + textLiteral(v.Time().Format(layout))}
	default:
		return Term{SQL: "TIMESTAMP " + textLiteral(v.Time().Format(layout)+" UTC")}
	}
	return w.refuse(e)
}
