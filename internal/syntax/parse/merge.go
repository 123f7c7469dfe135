package parse

import (
	"slices"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

func (p *parser) merge(w syntax.Write, verb lex.Token) *syntax.Merge {
	if w.Recursive {
		p.Refuse(verb, "WITH RECURSIVE before MERGE")
	}
	p.Expect("into")
	m := &syntax.Merge{Write: w, Table: p.table()}
	p.Expect("using")
	m.Source = p.joinTree()
	p.Expect("on")
	m.On = p.expr()

	for len(m.Clauses) == 0 || p.Sees("when") {
		t, c := p.Peek(), p.mergeClause()
		if slices.ContainsFunc(m.Clauses, func(before syntax.MergeClause) bool { return before.Matched == c.Matched && before.Condition == nil }) {
			p.Fail(t, "unreachable WHEN clause specified after unconditional WHEN clause")
		}
		m.Clauses = append(m.Clauses, c)
	}
	if p.Sees("returning") {
		p.Refuse(p.Peek(), "RETURNING in MERGE")
	}
	return m
}

func (p *parser) mergeClause() (c syntax.MergeClause) {
	p.Expect("when")
	p.RefuseAny("not matched by source", "not matched by target")
	c.Matched = !p.Accept("not")
	p.Expect("matched")
	c.Condition = p.optional("and")
	p.Expect("then")
	switch {
	case p.Accept("do", "nothing"):
	case c.Matched && p.Accept("update", "set"):
		c.Action, c.Set = syntax.MergeUpdate, p.assignments()
	case c.Matched && p.Accept("delete"):
		c.Action = syntax.MergeDelete
	case c.Matched:
		p.Expected("UPDATE, DELETE or DO NOTHING")
	case p.Accept("insert", "default", "values"):
		c.Action = syntax.MergeInsert
	case p.Accept("insert"):
		c.Action, c.Columns = syntax.MergeInsert, p.columnList()
		p.RefuseAny("overriding")
		p.Expect("values", "(")
		c.Values = list(p, p.valueOrDefault)
		p.Expect(")")
	default:
		p.Expected("INSERT or DO NOTHING")
	}
	return c
}
