package parse

import "github.com/mediator/mediator/internal/syntax"

func (p *parser) subquery() *syntax.Query {
	p.Expect("(")
	defer p.Expect(")")
	return p.query()
}
