package parse

import "github.com/mediator/mediator/internal/syntax"

// seesFunction reports whether a function in FROM is next.
func (p *parser) seesFunction() bool {
	probe := p.Cursor
	return p.Sees("rows", "from", "(") || p.Peek().IsName() && !p.Sees("only") && probe.DottedName() != nil && probe.Sees("(")
}

// function reads a function in FROM, or ROWS FROM.
func (p *parser) function() *syntax.Function {
	if p.Dialect == syntax.MySQL && p.Accept("json_table", "(") {
		return p.jsonTable()
	}
	f := &syntax.Function{}
	if p.Dialect == syntax.MySQL {
		p.Refuse(p.Peek(), "the table function "+p.Peek().Text)
	}
	several := p.Accept("rows", "from", "(")
	if several {
		f.Calls = list(p, func() syntax.FunctionCall {
			call := syntax.FunctionCall{Call: p.tableCall()}
			if p.Accept("as") {
				call.Columns = p.columnDefinitions()
			}
			return call
		})
		p.Expect(")")
	} else {
		f.Calls = []syntax.FunctionCall{{Call: p.tableCall()}}
	}
	f.Ordinality = p.Accept("with", "ordinality")

	if p.Sees("as", "(") {
		p.Next()
	} else if p.Accept("as") || p.seesTableAlias() {
		f.Alias = p.identifier()
	}
	if p.Sees("(") && !several && !p.Ahead(2).Is(",", ")") {
		f.Calls[0].Columns = p.columnDefinitions()
	} else {
		f.Columns = p.columnList()
	}
	return f
}

func (p *parser) tableCall() *syntax.Call {
	t, l := p.Peek(), lowering{parser: p}
	l.operand()
	if p.Err != nil {
		return &syntax.Call{}
	}
	call, ok := l.parse(t).(*syntax.Call)
	if !ok || call.Star || call.Distinct || call.OrderBy != nil || call.Filter != nil || call.Over != nil {
		p.Refuse(t, "anything but a plain call as a function in FROM")
		return &syntax.Call{}
	}
	return call
}

func (p *parser) columnDefinitions() []syntax.ColumnDefinition {
	p.Expect("(")
	defer p.Expect(")")
	return list(p, func() syntax.ColumnDefinition {
		return syntax.ColumnDefinition{Name: p.identifier(), Type: p.typeName()}
	})
}
