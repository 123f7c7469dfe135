package parse

import (
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// with reads a WITH clause, if one is next. Its caller calls countMentions at the end of
// the statement or query that the clause belongs to.
func (p *parser) with() (ctes []syntax.CTE, recursive bool, countMentions func()) {
	if !p.Accept("with") {
		return nil, false, func() {}
	}
	recursive = !p.Ahead(1).Is("as", "(") && p.Accept("recursive")
	names := map[string]bool{}
	var bodies []lex.Span // in p.tables
	ctes = list(p, func() syntax.CTE {
		at, start := p.Peek(), len(p.tables)
		c := p.cte()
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

func (p *parser) cte() syntax.CTE {
	cte := syntax.CTE{Name: p.identifier(), Columns: p.columnList()}
	p.Expect("as")
	cte.Materialized = p.Accept("materialized")
	cte.NotMaterialized = !cte.Materialized && p.Accept("not", "materialized")
	cte.Query = p.subquery()
	p.RefuseAny("search", "cycle")
	return cte
}
