package trino

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/value"
)

var (
	comparisons = map[expr.Op]string{
		expr.OpEq: "=", expr.OpNe: "<>", expr.OpLt: "<", expr.OpLe: "<=", expr.OpGt: ">", expr.OpGe: ">=", expr.OpSame: "IS NOT DISTINCT FROM",
	}
	junctions  = map[expr.Op]string{expr.OpAnd: " AND ", expr.OpOr: " OR "}
	arithmetic = map[expr.Op]string{expr.OpAdd: "+", expr.OpSub: "-", expr.OpMul: "*"}
)

// Key writes e where it is compared, sorted or grouped. It refuses floats, since
// Trino's NaN equals nothing.
func (w *Writer) Key(e *expr.Expr) string {
	if e.Type.Kind == value.Float {
		return w.Refuse("a comparison of the floats " + e.Format(w.Label)).SQL
	}
	return w.Value(e).SQL
}

// Keys writes each expression as Key does, with commas between them.
func (w *Writer) Keys(list []*expr.Expr) string {
	keys := make([]string, len(list))
	for i, e := range list {
		keys[i] = w.Key(e)
	}
	return strings.Join(keys, ", ")
}

// Order writes an ORDER BY clause, or nothing if there is nothing to sort by.
func (w *Writer) Order(order []expr.SortKey) string {
	var keys []string
	for _, k := range order {
		// Trino would take a constant number for the position of a column.
		if k.Expr.IsConstant() {
			continue
		}
		key := w.Key(k.Expr)
		if k.Desc {
			key += " DESC"
		}
		if k.NullsFirst {
			key += " NULLS FIRST"
		} else {
			key += " NULLS LAST"
		}
		keys = append(keys, key)
	}
	if keys == nil {
		return ""
	}
	return " ORDER BY " + strings.Join(keys, ", ")
}

// Value writes e.
func (w *Writer) Value(e *expr.Expr) Term {
	condition := func(sql string) Term { return Term{SQL: "(" + sql + ")"} }
	if plain, err := e.WithoutZone(w.Env); err == nil {
		e = plain
	}
	switch {
	case e.IsConstant():
		return w.constant(e)
	case e.Op == expr.OpColumn:
		if t, ok := w.columns[e.Index]; ok {
			return t
		}
		return w.Refuse(w.Label(e.Index) + " in a subquery")
	case comparisons[e.Op] != "":
		return condition(w.Key(e.Args[0]) + " " + comparisons[e.Op] + " " + w.Key(e.Args[1]))
	case junctions[e.Op] != "":
		return condition(strings.Join(sqls(w.values(e.Args)), junctions[e.Op]))
	case e.Op == expr.OpNot:
		return condition("NOT " + w.Value(e.Args[0]).SQL)
	case e.Op == expr.OpIsNull:
		return condition(w.Value(e.Args[0]).SQL + " IS NULL")
	case e.Op == expr.OpIn && len(e.Args) > 1:
		return condition(w.Key(e.Args[0]) + " IN (" + w.Keys(e.Args[1:]) + ")")
	case e.Op == expr.OpLike:
		return w.like(e)
	case e.Op == expr.OpCase:
		return w.choice(e)
	case e.Op == expr.OpCast:
		return w.cast(e)
	case arithmetic[e.Op] != "":
		return w.arithmetic(e, arithmetic[e.Op])
	case e.Op == expr.OpFunc:
		return w.function(e)
	}
	return w.refuse(e)
}

func (w *Writer) values(list []*expr.Expr) []Term {
	terms := make([]Term, len(list))
	for i, e := range list {
		terms[i] = w.Value(e)
	}
	return terms
}

func sqls(terms []Term) []string {
	texts := make([]string, len(terms))
	for i, t := range terms {
		texts[i] = t.SQL
	}
	return texts
}

// like spells the pattern anew, as Trino lets the escape precede only wildcards.
func (w *Writer) like(e *expr.Expr) Term {
	if !e.Args[1].IsConstant() || e.Args[0].Type.Kind != value.Text {
		return w.refuse(e)
	}
	pattern, err := e.Args[1].Constant(w.Env)
	switch escapes := len(pattern.Str) - len(strings.TrimRight(pattern.Str, `\`)); {
	case err != nil || escapes%2 == 1 || !render.Portable(pattern.Str):
		return w.refuse(e)
	case pattern.IsNull():
		return Term{SQL: "CAST(NULL AS boolean)"}
	}
	return Term{SQL: "(" + w.Value(e.Args[0]).SQL + " LIKE " + textLiteral(render.Pattern(pattern.Str).Translate("%", "_", `%_\`, `\`, "")) + ` ESCAPE '\')`}
}

func (w *Writer) choice(e *expr.Expr) Term {
	sql := "CASE"
	var results []*expr.Expr
	var terms []Term
	for i, t := range w.values(e.Args) {
		switch {
		case i%2 == 1:
			sql += " THEN " + t.SQL
		case i == len(e.Args)-1:
			sql += " ELSE " + t.SQL
		default:
			sql += " WHEN " + t.SQL
			continue
		}
		results = append(results, e.Args[i])
		terms = append(terms, t)
	}
	t := Merged(terms, results)
	t.SQL = sql + " END"
	return t
}

var integerNames = map[uint8]string{2: "smallint", 4: "integer", 8: "bigint"}

func asInteger(sql string, t value.Type) Term {
	return typed("CAST("+sql+" AS "+integerNames[t.Size]+")", t)
}

func asDecimal(t Term) Term {
	t.SQL = fmt.Sprintf("CAST(%s AS decimal(%d, %d))", t.SQL, max(1, t.whole+t.scale), t.scale)
	return t
}

func (w *Writer) cast(e *expr.Expr) Term {
	from, to, t := e.Args[0].Type, e.Type, w.Value(e.Args[0])
	switch {
	case to.Unsigned:
	case to.Kind == value.Int && (from.Kind == value.Int || from.Kind == value.Bool):
		return asInteger(t.SQL, to)
	case to.Kind == value.Decimal && to.Precision == 0 && from.Kind == value.Int:
		return asDecimal(t)
	case to.Kind == value.Decimal && to.Precision == 0 && from.Kind == value.Decimal,
		to.Kind == value.Text && to.Length == 0 && from.Kind == value.Text && (!to.Padded || from.Padded):
		return t
	case to.Kind == value.Text && to.Length == 0 && from.Kind == value.Int,
		to.Kind == value.Timestamp && from.Kind == value.Date, to.Kind == value.Date && from.Kind == value.Timestamp:
		return Term{SQL: "CAST(" + t.SQL + " AS " + typeNames[to.Kind] + ")"}
	}
	return w.refuse(e)
}

// arithmetic writes only operations for which Trino has our result, or fails as we do.
func (w *Writer) arithmetic(e *expr.Expr, op string) Term {
	l, r := w.Value(e.Args[0]), w.Value(e.Args[1])
	if e.Type.Kind == value.Int {
		return typed("("+asInteger(l.SQL, e.Type).SQL+" "+op+" "+asInteger(r.SQL, e.Type).SQL+")", e.Type)
	}
	t := Term{SQL: "(" + l.SQL + " " + op + " " + r.SQL + ")", whole: max(l.whole, r.whole) + 1, scale: max(l.scale, r.scale), mixed: l.mixed || r.mixed}
	if op == "*" {
		t.whole, t.scale = l.whole+r.whole, l.scale+r.scale
	}
	// When a result has too many digits, Trino may round it to this scale. Up to this
	// scale it rounds nothing, and fails on a value that does not fit.
	const keptScale = 6
	if e.Type.Kind != value.Decimal || e.Type.Unsigned || t.whole+t.scale > mostDigits && t.scale > keptScale {
		return w.refuse(e)
	}
	t.whole = min(t.whole, mostDigits-t.scale)
	return t
}

var (
	truncations = []string{"second", "minute", "hour", "day", "week", "month", "quarter", "year"}
	extractions = map[string]string{
		"minute": "minute", "hour": "hour", "day": "day", "isodow": "day_of_week", "doy": "day_of_year", "week": "week", "month": "month",
		"quarter": "quarter", "year": "year",
	}
)

func (w *Writer) function(e *expr.Expr) Term {
	kind := e.Type.Kind
	exact := kind == value.Int || kind == value.Decimal && !e.Type.Unsigned
	switch name := e.Name; {
	case name == "coalesce" && len(e.Args) > 1:
		terms := w.values(e.Args)
		t := Merged(terms, e.Args)
		t.SQL = "coalesce(" + strings.Join(sqls(terms), ", ") + ")"
		return t
	case name == "||" && kind == value.Text:
		return Term{SQL: "(" + strings.Join(sqls(w.values(e.Args)), " || ") + ")"}
	case name == "length":
		return asInteger("length("+w.Value(e.Args[0]).SQL+")", e.Type)
	case (name == "/" || name == "%") && kind == value.Int:
		return w.arithmetic(e, name)
	case (name == "negate" || name == "abs") && exact:
		t := w.Value(e.Args[0])
		if kind == value.Int {
			t = asInteger(t.SQL, e.Type)
		}
		if name == "negate" {
			name = "-"
		}
		t.SQL = "(" + name + "(" + t.SQL + "))"
		return t
	case (name == "date_trunc" || name == "extract") && e.Args[0].Op == expr.OpConst:
		unit, of := strings.ToLower(e.Args[0].Value.Str), e.Args[1]
		switch {
		case of.Type.Kind != value.Timestamp && (of.Type.Kind != value.Date || unit == "hour" || unit == "minute"):
		case name == "date_trunc" && slices.Contains(truncations, unit):
			return Term{SQL: "date_trunc('" + unit + "', " + w.Value(of).SQL + ")"}
		case name == "extract" && extractions[unit] != "":
			return asDecimal(Term{SQL: extractions[unit] + "(" + w.Value(of).SQL + ")", whole: 10})
		}
	}
	return w.refuse(e)
}
