package parse

import "github.com/mediator/mediator/internal/syntax"

// proposedValue reads MySQL's VALUES(column).
func (p *parser) proposedValue() syntax.Expr {
	if p.Dialect != syntax.MySQL || !p.upserting {
		p.Refuse(p.Peek(), "VALUES(...)")
	}
	p.Expect("values", "(")
	defer p.Expect(")")
	return &syntax.ColumnRef{Name: syntax.Name{syntax.Proposed, p.qualifiedName(columnParts).Last()}}
}

func (p *parser) onDuplicateKey(ignore bool) *syntax.Conflict {
	c := &syntax.Conflict{}
	if p.Accept("as") {
		c.Row = p.identifier()
		if p.Sees("(") {
			p.Refuse(p.Peek(), "an alias for the new row's columns")
		}
	}
	t, start := p.Peek(), p.Pos
	switch updates := p.Accept("on", "duplicate", "key", "update"); {
	case updates && ignore:
		p.Refuse(t, "IGNORE with ON DUPLICATE KEY UPDATE")
	case updates:
		p.upserting = true
		c.Set = p.assignments()
		p.upserting = false
	case !ignore:
		return nil
	}
	if hasSubquery(&p.Cursor, start, p.Pos) {
		p.Refuse(t, "a subquery in ON DUPLICATE KEY UPDATE")
	}
	return c
}

func (p *parser) onConflict() *syntax.Conflict {
	t, start := p.Peek(), p.Pos
	if !p.Accept("on", "conflict") {
		return nil
	}
	p.RefuseAny("on constraint")
	c := &syntax.Conflict{Row: syntax.Ident{Text: "excluded"}}
	if p.Accept("(") {
		if !p.Sees("(") {
			c.Columns = list(p, p.identifier)
		}
		if !p.Accept(")") || p.Sees("where") {
			p.Refuse(t, "ON CONFLICT on a partial index or an expression")
		}
	}
	p.Expect("do")
	if p.Accept("nothing") {
		return c
	}
	p.Expect("update", "set")
	if c.Columns == nil {
		p.Fail(t, "ON CONFLICT DO UPDATE needs the columns of a unique key")
	}
	c.Set, c.Where = p.assignments(), p.optional("where")
	if hasSubquery(&p.Cursor, start, p.Pos) {
		p.Refuse(t, "a subquery in ON CONFLICT")
	}
	return c
}
