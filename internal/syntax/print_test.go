package syntax_test

import (
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
)

// printer writes a tree as SQL with every operator in parentheses, and collects
// the tables and CTEs that it meets.
type printer struct{ tables, ctes []string }

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func each[T any](items []T, show func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = show(item)
	}
	return strings.Join(parts, ", ")
}

func clause[T any](before string, items []T, show func(T) string, after string) string {
	return when(len(items) > 0, before+each(items, show)+after)
}

func ident(id syntax.Ident) string {
	if id.Quoted {
		return syntax.Quote(syntax.Postgres, id.Text)
	}
	return id.Text
}

func name(n syntax.Name) string {
	parts := make([]string, len(n))
	for i, id := range n {
		parts[i] = ident(id)
	}
	return strings.Join(parts, ".")
}

func columns(ids []syntax.Ident) string { return clause("(", ids, ident, ")") }

func option(o syntax.Option) string { return o.Key + "=" + o.Value }

func (p *printer) named(n syntax.Name) string {
	p.tables = append(p.tables, n.String())
	return name(n)
}

func (p *printer) statement(s syntax.Statement) string {
	switch s := s.(type) {
	case *syntax.Query:
		return p.query(s)
	case *syntax.CreateIndex:
		return "CREATE JOIN INDEX " + when(s.IfNotExists, "IF NOT EXISTS ") + ident(s.Name) + " ON " + each(s.From, p.from) +
			p.optional(" WHERE ", s.Where) + clause(" INCLUDE (", s.Include, p.item, ")") + clause(" WITH (", s.With, option, ")")
	case *syntax.DropIndex:
		return "DROP JOIN INDEX " + when(s.IfExists, "IF EXISTS ") + ident(s.Name)
	case *syntax.RefreshIndex:
		return "REFRESH JOIN INDEX " + ident(s.Name)
	case *syntax.CreateView:
		return "CREATE " + when(s.OrReplace, "OR REPLACE ") + "VIEW " + when(s.IfNotExists, "IF NOT EXISTS ") +
			p.named(s.Name) + columns(s.Columns) + " AS " + p.query(s.Query)
	case *syntax.DropView:
		return "DROP VIEW " + when(s.IfExists, "IF EXISTS ") + p.named(s.Name)
	case *syntax.CreateSnapshot, *syntax.DropSnapshot, *syntax.DropSnapshots:
		return fmt.Sprintf("%T%+[1]v", s)
	case *syntax.WritingWith:
		return p.with(s.With, s.Recursive) + p.statement(s.Main)
	case *syntax.Merge:
		text := "MERGE INTO " + p.from(s.Table) + " USING " + p.from(s.Source) + " ON " + p.expr(s.On)
		for _, c := range s.Clauses {
			text += " WHEN " + when(!c.Matched, "NOT ") + "MATCHED" + p.optional(" AND ", c.Condition) + " THEN " + p.mergeAction(c)
		}
		return p.write(s.Write, text)
	case *syntax.Insert:
		var source syntax.Body = &syntax.Values{Rows: s.Rows}
		if s.Query != nil {
			source = s.Query
		}
		return p.write(s.Write, "INSERT INTO "+p.from(s.Table)+columns(s.Columns)+" "+p.body(source)+p.conflict(s.Conflict))
	case *syntax.Update:
		return p.write(s.Write, "UPDATE "+each(s.From, p.from)+p.assignments(s.Set)+p.selection(s.Selection))
	case *syntax.Delete:
		if len(s.Target) > 1 {
			p.named(s.Target)
		}
		return p.write(s.Write, "DELETE "+when(s.Joined, name(s.Target)+" ")+"FROM "+each(s.From, p.from)+p.selection(s.Selection))
	}
	panic(fmt.Sprintf("unexpected %T", s))
}

func (p *printer) mergeAction(c syntax.MergeClause) string {
	switch {
	case c.Action == syntax.MergeUpdate:
		return "UPDATE" + p.assignments(c.Set)
	case c.Action == syntax.MergeDelete:
		return "DELETE"
	case c.Action == syntax.MergeNothing:
		return "DO NOTHING"
	case c.Values == nil:
		return "INSERT DEFAULT VALUES"
	}
	return "INSERT" + columns(c.Columns) + " VALUES (" + each(c.Values, p.expr) + ")"
}

func (p *printer) write(w syntax.Write, text string) string {
	return p.with(w.With, w.Recursive) + text + clause(" RETURNING ", w.Returning, p.item, "")
}

func (p *printer) assignments(set []syntax.Assignment) string {
	return clause(" SET ", set, func(a syntax.Assignment) string { return name(a.Column) + " = " + p.expr(a.Value) }, "")
}

func (p *printer) selection(s syntax.Selection) string {
	return p.optional(" WHERE ", s.Where) + p.orderBy(s.OrderBy) + p.optional(" LIMIT ", s.Limit)
}

func (p *printer) conflict(c *syntax.Conflict) string {
	if c == nil {
		return ""
	}
	text := " ON CONFLICT" + columns(c.Columns) + when(c.Set == nil, " DO NOTHING") + p.assignments(c.Set) + p.optional(" WHERE ", c.Where)
	return strings.ReplaceAll(text, ident(syntax.Proposed), "<proposed>")
}

func (p *printer) optional(keyword string, e syntax.Expr) string {
	return when(e != nil, keyword+p.expr(e))
}

func (p *printer) with(ctes []syntax.CTE, recursive bool) string {
	cte := func(c syntax.CTE) string {
		p.ctes = append(p.ctes, c.Name.Text)
		if c.Write != nil {
			return ident(c.Name) + columns(c.Columns) + " AS (" + p.statement(c.Write) + ")"
		}
		return ident(c.Name) + columns(c.Columns) + " AS (" + p.query(c.Query) + ")"
	}
	return clause("WITH "+when(recursive, "RECURSIVE "), ctes, cte, " ")
}

func (p *printer) query(q *syntax.Query) string {
	return p.with(q.With, q.Recursive) + p.body(q.Body) + p.orderBy(q.OrderBy) +
		p.optional(" LIMIT ", q.Limit) + when(q.WithTies, " WITH TIES") + p.optional(" OFFSET ", q.Offset) + when(q.Locking != "", " "+q.Locking)
}

func (p *printer) orderBy(items []syntax.OrderItem) string {
	return clause(" ORDER BY ", items, func(o syntax.OrderItem) string {
		return p.expr(o.Expr) + when(o.Desc, " DESC") + when(o.NullsFirst, " NULLS FIRST") + when(!o.NullsFirst, " NULLS LAST")
	}, "")
}

func (p *printer) body(b syntax.Body) string {
	switch b := b.(type) {
	case *syntax.Query:
		return "(" + p.query(b) + ")"
	case *syntax.SetOp:
		return "(" + p.body(b.Left) + " " + b.Op + when(b.All, " ALL") + " " + p.body(b.Right) + ")"
	case *syntax.Values:
		return "VALUES " + each(b.Rows, func(row []syntax.Expr) string { return "(" + each(row, p.expr) + ")" })
	case *syntax.Select:
		return "SELECT " + when(b.Distinct, "DISTINCT ") + clause("DISTINCT ON (", b.DistinctOn, p.expr, ") ") +
			each(b.Items, p.item) + clause(" FROM ", b.From, p.from, "") + p.optional(" WHERE ", b.Where) +
			clause(" GROUP BY ", b.GroupBy, p.expr, "") + when(b.GroupingSets != nil, fmt.Sprint(" SETS ", b.GroupingSets)) +
			when(b.DistinctSets, " DISTINCT") + p.optional(" HAVING ", b.Having)
	}
	panic(fmt.Sprintf("unexpected %T", b))
}

func (p *printer) item(i syntax.SelectItem) string {
	if i.FieldsOf != nil {
		return "(" + p.expr(i.FieldsOf) + ").*"
	}
	if i.Expr == nil {
		return name(i.Table) + when(i.Table != nil, ".") + "*"
	}
	return p.expr(i.Expr) + when(i.Aliased, " AS "+ident(i.Label))
}

func (p *printer) from(f syntax.From) string {
	switch f := f.(type) {
	case *syntax.Table:
		return p.named(f.Name) + when(f.Alias.Text != "", " AS "+ident(f.Alias)) + columns(f.Columns)
	case *syntax.Derived:
		return when(f.Lateral, "LATERAL ") + "(" + p.query(f.Query) + ")" + when(f.Alias.Text != "", " AS "+ident(f.Alias)) + columns(f.Columns)
	case *syntax.Join:
		return "(" + p.from(f.Left) + when(f.Natural, " NATURAL") + [...]string{"", " LEFT", " RIGHT", " FULL"}[f.Kind] + " JOIN " +
			p.from(f.Right) + p.optional(" ON ", f.On) + clause(" USING (", f.Using, ident, ")") +
			when(f.UsingAlias.Text != "", " AS "+ident(f.UsingAlias)) + ")" + when(f.Alias.Text != "", " AS "+ident(f.Alias)) + columns(f.Columns)
	case *syntax.Function:
		return "ROWS FROM (" + each(f.Calls, p.functionCall) + ")" + when(f.Ordinality, " WITH ORDINALITY") +
			when(f.Alias.Text != "", " AS "+ident(f.Alias)) + columns(f.Columns)
	}
	panic(fmt.Sprintf("unexpected %T", f))
}

func (p *printer) functionCall(c syntax.FunctionCall) string {
	return p.expr(c.Call) + clause(" AS (", c.Columns, func(d syntax.ColumnDefinition) string { return ident(d.Name) + " " + d.Type.Name }, ")")
}

func (p *printer) subscript(s syntax.Subscript) string {
	return "[" + p.optional("", s.Low) + when(s.Slice, ":") + p.optional("", s.High) + "]"
}

func (p *printer) expr(e syntax.Expr) string {
	switch e := e.(type) {
	case nil:
		return "DEFAULT"
	case *syntax.ColumnRef:
		return name(e.Name)
	case *syntax.Literal:
		return literal(e)
	case *syntax.Param:
		return fmt.Sprint("$", e.Index+1)
	case *syntax.Exists:
		return "EXISTS (" + p.query(e.Query) + ")"
	case *syntax.Subquery:
		return "(" + p.query(e.Query) + ")"
	case *syntax.ArraySubquery:
		return "ARRAY(" + p.query(e.Query) + ")"
	case *syntax.WholeRow:
		return name(e.Table) + ".*"
	case *syntax.Field:
		return "(" + p.expr(e.Arg) + ")." + ident(e.Name)
	case *syntax.Subscripted:
		return "(" + p.expr(e.Arg) + ")" + each(e.Subscripts, p.subscript)
	case *syntax.Row:
		return "ROW(" + each(e.Items, p.expr) + ")"
	case *syntax.Array:
		return "ARRAY[" + each(e.Items, p.expr) + "]"
	case *syntax.Case:
		text := "CASE" + p.optional(" ", e.Operand)
		for _, w := range e.Whens {
			text += " WHEN " + p.expr(w.Cond) + " THEN " + p.expr(w.Result)
		}
		return text + p.optional(" ELSE ", e.Else) + " END"
	case *syntax.Cast:
		modifiers := clause("(", e.Type.Args, func(n int) string { return fmt.Sprint(n) }, ")")
		return "CAST(" + p.expr(e.Arg) + " AS " + e.Type.Name + modifiers + when(e.Type.Array, "[]") + ")"
	case *syntax.Call:
		return e.Name + "(" + when(e.Star, "*") + when(e.Distinct, "DISTINCT ") + each(e.Args, p.expr) + p.orderBy(e.OrderBy) + ")" +
			when(e.WithinGroup != nil, " WITHIN GROUP") + p.orderBy(e.WithinGroup) + p.optional(" FILTER ", e.Filter) + p.window(e.Over)
	}
	return "(" + p.operation(e) + ")"
}

func (p *printer) operation(e syntax.Expr) string {
	switch e := e.(type) {
	case *syntax.Unary:
		return e.Op + " " + p.expr(e.Arg)
	case *syntax.Binary:
		return p.expr(e.Left) + " " + e.Op + " " + p.expr(e.Right)
	case *syntax.Is:
		return p.expr(e.Arg) + " IS " + when(e.Not, "NOT ") + e.What
	case *syntax.Between:
		return p.expr(e.Arg) + when(e.Not, " NOT") + " BETWEEN " + when(e.Symmetric, "SYMMETRIC ") + p.expr(e.Low) + " AND " + p.expr(e.High)
	case *syntax.Like:
		return p.expr(e.Arg) + when(e.Not, " NOT") + " " + when(e.Fold, "I") + "LIKE " + p.expr(e.Pattern) + p.optional(" ESCAPE ", e.Escape)
	case *syntax.In:
		return p.expr(e.Arg) + when(e.Not, " NOT") + " IN (" + p.queryOr(e.Query, e.List...) + ")"
	case *syntax.Quantified:
		return p.expr(e.Arg) + " " + e.Op + when(e.All, " ALL (") + when(!e.All, " ANY (") + p.queryOr(e.Query, e.Array) + ")"
	case *syntax.Collate:
		return p.expr(e.Arg) + " COLLATE " + e.Collation
	}
	panic(fmt.Sprintf("unexpected %T", e))
}

func (p *printer) queryOr(q *syntax.Query, list ...syntax.Expr) string {
	if q != nil {
		return p.query(q)
	}
	return each(list, p.expr)
}

func (p *printer) window(w *syntax.Window) string {
	if w == nil {
		return ""
	}
	text := clause("PARTITION BY ", w.PartitionBy, p.expr, "") + p.orderBy(w.OrderBy)
	if f := w.Frame; f != nil {
		text += " " + f.Unit + p.optional(" ", f.Start.Offset) + " " + f.Start.Side + " TO" + p.optional(" ", f.End.Offset) + " " + f.End.Side
		text += when(f.Exclude != "", " EXCLUDE "+f.Exclude)
	}
	return " OVER (" + strings.TrimSpace(text) + ")"
}

func literal(l *syntax.Literal) string {
	switch l.Kind {
	case syntax.NullLiteral:
		return "NULL"
	case syntax.StringLiteral:
		quoted := fmt.Sprintf("%q", l.Text)
		return "'" + quoted[1:len(quoted)-1] + "'"
	case syntax.BytesLiteral:
		return fmt.Sprintf("x'%x'", l.Text)
	default:
		return l.Text
	}
}
