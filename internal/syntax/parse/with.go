package parse

import (
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// with reads a WITH clause, if one is next. Its caller calls countMentions at the end of
// the statement or query that the clause belongs to.
func (p *parser) with() (ctes []syntax.CTE, recursive bool, countMentions func()) {
	return p.withClause(false)
}

// withClause is with for a clause that may hold writes, if writes is set.
func (p *parser) withClause(writes bool) (ctes []syntax.CTE, recursive bool, countMentions func()) {
	if !p.Accept("with") {
		return nil, false, func() {}
	}
	recursive = !p.Ahead(1).Is("as", "(") && p.Accept("recursive")
	names := map[string]bool{}
	var bodies []lex.Span // in p.tables
	ctes = list(p, func() syntax.CTE {
		at, start := p.Peek(), len(p.tables)
		c := p.cte(writes)
		if names[c.Name.Text] {
			p.Fail(at, "WITH query name %q specified more than once", c.Name.Text)
		}
		names[c.Name.Text] = true
		bodies = append(bodies, lex.Span{Start: start, End: len(p.tables)})
		return c
	})
	return ctes, recursive, func() { p.countMentions(ctes, bodies, recursive) }
}

// countMentions fills in the Mentions of ctes, and takes those names off p.tables.
func (p *parser) countMentions(ctes []syntax.CTE, bodies []lex.Span, recursive bool) {
	byName := map[string]int{}
	for i, c := range ctes {
		byName[strings.ToLower(c.Name.Text)] = i
	}
	for at := bodies[0].Start; at < len(p.tables); at++ {
		i, named := byName[strings.ToLower(p.tables[at])]
		if !named || !recursive && at < bodies[i].End {
			continue
		}
		p.tables[at] = ""
		if at < bodies[i].Start || at >= bodies[i].End {
			ctes[i].Mentions++
		}
	}
}

func (p *parser) cte(writes bool) syntax.CTE {
	cte := syntax.CTE{Name: p.identifier(), Columns: p.columnList()}
	p.Expect("as")
	cte.Materialized = p.Accept("materialized")
	cte.NotMaterialized = !cte.Materialized && p.Accept("not", "materialized")
	switch verb := p.enclosedVerb(); {
	case !verb.Is("insert", "update", "delete", "merge"):
		cte.Query = p.subquery()
	case p.Dialect != syntax.Postgres:
		p.Refuse(verb, "a write inside WITH in the mysql dialect")
	case verb.Is("merge"):
		p.Refuse(verb, "MERGE inside WITH")
	case !writes:
		p.Refuse(verb, misplacedWrite)
	default:
		p.Expect("(")
		with, recursive, countMentions := p.with()
		cte.Write = p.write(syntax.Write{With: with, Recursive: recursive})
		countMentions()
		p.Expect(")")
	}
	p.RefuseAny("search", "cycle")
	return cte
}

const misplacedWrite = "a write in a WITH that is not at the top level of its statement"

// enclosedVerb returns the first word within the parentheses ahead, after any WITH of their own.
func (p *parser) enclosedVerb() lex.Token {
	if !p.Sees("(") {
		return lex.Token{}
	}
	c := p.Inside()
	if !c.Sees("with") {
		return c.Peek()
	}
	for more := true; more && c.Seek("as") && c.Seek("("); more = c.Accept(",") {
		c.Step()
	}
	return c.Peek()
}
