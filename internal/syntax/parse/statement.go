package parse

import (
	"strconv"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
	"github.com/mediator/mediator/internal/syntax/outline"
)

func (p *parser) createIndex() *syntax.CreateIndex {
	index := &syntax.CreateIndex{IfNotExists: p.Accept("if", "not", "exists"), Name: p.identifier()}
	p.Expect("on")
	index.From = list(p, p.joinTree)
	index.Where = p.optional("where")
	for {
		switch {
		case index.Include == nil && p.Accept("include", "("):
			index.Include = list(p, p.included)
		case index.With == nil && p.Accept("with", "("):
			index.With = outline.ReadOptions(&p.Cursor)
		default:
			return index
		}
		p.Expect(")")
	}
}

func (p *parser) included() syntax.SelectItem {
	t, item := p.Peek(), p.selectItem()
	if _, isColumn := item.Expr.(*syntax.ColumnRef); item.Aliased || item.FieldsOf != nil || item.Expr != nil && !isColumn {
		p.Fail(t, "INCLUDE takes only columns and *")
	}
	return item
}

func (p *parser) createSnapshot() *syntax.CreateSnapshot {
	p.Expect("of")
	snapshot := &syntax.CreateSnapshot{Member: p.identifier()}
	if p.Accept("(") {
		snapshot.Tables = list(p, func() syntax.Name { return p.qualifiedName(tableParts) })
		p.Expect(")")
	}
	if p.Accept("with", "(") {
		snapshot.With = outline.ReadOptions(&p.Cursor)
		p.Expect(")")
	}
	return snapshot
}

func (p *parser) dropSnapshot() *syntax.DropSnapshot {
	id, err := strconv.ParseInt(p.Peek().Text, 10, 64)
	if p.Peek().Kind != lex.Number || err != nil {
		p.Expected("a snapshot's id")
	}
	p.Next()
	return &syntax.DropSnapshot{ID: id}
}

func (p *parser) createView(orReplace bool) *syntax.CreateView {
	view := &syntax.CreateView{OrReplace: orReplace, IfNotExists: p.Accept("if", "not", "exists")}
	view.Name = p.qualifiedName(tableParts)
	view.Columns = p.columnList()
	if p.Sees("with") {
		p.Refuse(p.Peek(), "a view with options")
	}
	p.Expect("as")
	view.Query = p.query()
	p.RefuseAny("with check option", "with local check option", "with cascaded check option")
	return view
}

func (p *parser) dropView() *syntax.DropView {
	view := &syntax.DropView{IfExists: p.Accept("if", "exists"), Name: p.qualifiedName(tableParts)}
	if p.Sees(",") {
		p.Refuse(p.Peek(), "DROP VIEW of several views")
	}
	p.RefuseAny("cascade")
	p.Accept("restrict")
	return view
}
