package parse

import (
	"slices"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// writeStatement reads a whole statement that writes, if only inside its WITH.
func (p *parser) writeStatement() syntax.Statement {
	with, recursive, countMentions := p.withClause(p.Dialect == syntax.Postgres)
	defer countMentions()
	if !slices.ContainsFunc(with, func(c syntax.CTE) bool { return c.Write != nil }) {
		return p.write(syntax.Write{With: with, Recursive: recursive})
	}
	s := &syntax.WritingWith{With: with, Recursive: recursive}
	switch {
	case p.Sees("with"):
		p.Expected("a query or a write")
	case p.StartsQuery(p.Pos) || p.Sees("("):
		s.Main = p.query()
	default:
		s.Main = p.write(syntax.Write{})
	}
	return s
}

// write reads a write from its verb on.
func (p *parser) write(w syntax.Write) syntax.Statement {
	switch t := p.Next(); {
	case t.Is("insert"):
		return p.insert(w)
	case t.Is("update"):
		return p.update(w)
	case t.Is("delete"):
		return p.delete(w)
	case t.Is("merge") && p.Dialect == syntax.Postgres:
		return p.merge(w, t)
	case t.Is("merge"):
		p.Refuse(t, "MERGE in the mysql dialect")
	case t.Is("select", "values", "table", "("):
		p.Refuse(t, misplacedWrite)
	default:
		p.Refuse(t, "WITH ... "+lex.UpperWords(t))
	}
	return nil
}

// hasSubquery reports whether the tokens from start up to end hold a subquery.
func hasSubquery(c *lex.Cursor, start, end int) bool {
	for i := start; i < end; i++ {
		if c.At(i).Is("(") && c.StartsQuery(i+1) && (c.Dialect != syntax.MySQL || !c.At(i+1).Is("values")) {
			return true
		}
	}
	return false
}

func (p *parser) refuseWriteModifiers() {
	p.RefuseAny("or replace", "or ignore", "or abort", "or fail", "or rollback")
	if p.Dialect == syntax.MySQL {
		p.RefuseAny("ignore", "low_priority", "high_priority", "delayed", "quick")
	}
}

func (p *parser) insert(w syntax.Write) *syntax.Insert {
	ignore := p.Dialect == syntax.MySQL && p.Accept("ignore")
	p.refuseWriteModifiers()
	if !p.Accept("into") && p.Dialect == syntax.Postgres {
		p.Expected("INTO")
	}
	insert := &syntax.Insert{Write: w, Table: &syntax.Table{Name: p.qualifiedName(tableParts)}}
	if p.Accept("as") {
		insert.Table.Alias = p.identifier()
	}
	if !p.EnclosesQuery(p.Pos) && !p.acceptEmptyList() {
		insert.Columns = p.columnList()
	}
	p.RefuseAny("overriding", "partition")
	p.insertSource(insert)
	if p.Dialect == syntax.MySQL {
		insert.Conflict = p.onDuplicateKey(ignore)
	} else {
		insert.Conflict = p.onConflict()
	}
	insert.Returning = p.returning()
	return insert
}

func (p *parser) acceptEmptyList() bool { return p.Dialect == syntax.MySQL && p.Accept("(", ")") }

func (p *parser) insertSource(insert *syntax.Insert) {
	mysql := p.Dialect == syntax.MySQL
	switch {
	case insert.Columns == nil && p.Accept("default", "values"):
		insert.Rows = [][]syntax.Expr{{}}
	case p.Accept("values") || mysql && p.Accept("value"):
		if !mysql || !p.Sees("(", ")") {
			insert.Rows = p.rows(p.valueOrDefault)
			break
		}
		insert.Rows = list(p, func() []syntax.Expr { p.Expect("(", ")"); return nil })
	case mysql && insert.Columns == nil && p.Accept("set"):
		var row []syntax.Expr
		for _, a := range p.assignments() {
			insert.Columns, row = append(insert.Columns, a.Column.Last()), append(row, a.Value)
		}
		insert.Rows = [][]syntax.Expr{row}
	case p.Peek().Is("select", "with", "table", "("):
		insert.Query = p.query()
	default:
		p.Expected("VALUES")
	}
}

func (p *parser) valueOrDefault() syntax.Expr {
	if !p.Ahead(1).Is("(") && p.Accept("default") {
		return nil
	}
	return p.expr()
}

func (p *parser) update(w syntax.Write) *syntax.Update {
	p.refuseWriteModifiers()
	update := &syntax.Update{Write: w}
	if p.Dialect == syntax.MySQL {
		update.From = list(p, p.joinTree)
		_, alone := update.From[0].(*syntax.Table)
		update.Joined = !alone || len(update.From) > 1
	} else {
		update.From = []syntax.From{p.table()}
	}
	p.Expect("set")
	update.Set = p.assignments()
	if p.Dialect == syntax.Postgres && p.Accept("from") {
		update.From = append(update.From, list(p, p.joinTree)...)
	}
	p.selection(&update.Selection)
	update.Returning = p.returning()
	return update
}

func (p *parser) assignments() []syntax.Assignment {
	return slices.Concat(list(p, func() []syntax.Assignment {
		if p.Dialect == syntax.Postgres && p.Sees("(") {
			return p.rowAssignment()
		}
		t, name := p.Peek(), p.qualifiedName(columnParts)
		if len(name) > 1 && p.Dialect == syntax.Postgres || p.Sees("[") {
			p.Refuse(t, "assigning to anything but a column of the table")
		}
		p.Expect("=")
		return []syntax.Assignment{p.assigned(name)}
	})...)
}

func (p *parser) assigned(column syntax.Name) syntax.Assignment {
	return syntax.Assignment{Column: column, Value: p.valueOrDefault()}
}

// rowAssignment reads (a, b) = (1, 2), or (a, b) = (SELECT ...).
func (p *parser) rowAssignment() (set []syntax.Assignment) {
	columns := p.columnList()
	p.Expect("=")
	if p.EnclosesQuery(p.Pos) {
		row := &syntax.Subquery{Query: p.subquery()}
		for i, column := range columns {
			set = append(set, syntax.Assignment{Column: syntax.Name{column}, Value: row, Width: len(columns), Place: i})
		}
		return set
	}
	p.Accept("row")
	separator := "("
	for _, column := range columns {
		p.Expect(separator)
		set, separator = append(set, p.assigned(syntax.Name{column})), ","
	}
	p.Expect(")")
	return set
}

func (p *parser) delete(w syntax.Write) *syntax.Delete {
	p.refuseWriteModifiers()
	d := &syntax.Delete{Write: w}
	if p.Dialect == syntax.MySQL {
		p.mysqlDeleteTables(d)
	} else {
		p.Expect("from")
		d.From = []syntax.From{p.table()}
		if p.Accept("using") {
			d.From = append(d.From, list(p, p.joinTree)...)
		}
	}
	p.selection(&d.Selection)
	d.Returning = p.returning()
	return d
}

// mysqlDeleteTables reads FROM table, or one of the joined forms: target FROM tables,
// and FROM target USING tables.
func (p *parser) mysqlDeleteTables(d *syntax.Delete) {
	beforeTables := "from"
	if p.Accept("from") {
		if !p.SeesLater("using") {
			d.From = []syntax.From{p.table()}
			return
		}
		beforeTables = "using"
	}
	d.Joined = true
	d.Target = p.deleteTarget()
	p.Expect(beforeTables)
	d.From = list(p, p.joinTree)
}

func (p *parser) deleteTarget() syntax.Name {
	name := p.qualifiedName(tableParts)
	p.Accept(".", "*")
	if p.Sees(",") {
		p.Refuse(p.Peek(), "DELETE from several tables at once")
	}
	return name
}

func (p *parser) selection(s *syntax.Selection) {
	p.RefuseAny("where current of")
	s.Where = p.optional("where")
	if p.Dialect == syntax.MySQL && !s.Joined {
		s.OrderBy, s.Limit = p.orderBy(), p.optional("limit")
	}
}

func (p *parser) returning() []syntax.SelectItem {
	t, start := p.Peek(), p.Pos
	if !p.Accept("returning") {
		return nil
	}
	items := list(p, p.selectItem)
	if hasSubquery(&p.Cursor, start, p.Pos) {
		p.Refuse(t, "a subquery in RETURNING")
	}
	return items
}
