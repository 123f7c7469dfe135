package parse

import (
	"strconv"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// jsonTable reads MySQL's JSON_TABLE, from after its opening parenthesis to its alias.
func (p *parser) jsonTable() *syntax.Function {
	call := syntax.FunctionCall{Call: &syntax.Call{Name: "json_table", Args: []syntax.Expr{p.expr()}}}
	p.Expect(",")
	call.Table = p.jsonColumns()
	p.Expect(")")
	if !p.Accept("as") && !p.seesTableAlias() {
		p.Expected("an alias for JSON_TABLE")
	}
	return &syntax.Function{Calls: []syntax.FunctionCall{call}, Alias: p.identifier()}
}

// jsonColumns reads a path and its COLUMNS.
func (p *parser) jsonColumns() *syntax.JSONTable {
	defer p.nest()()
	table := &syntax.JSONTable{Path: p.quotedText()}
	p.Expect("columns", "(")
	if p.Err == nil {
		table.Columns = list(p, p.jsonColumn)
	}
	p.Expect(")")
	return table
}

func (p *parser) quotedText() string {
	if p.Peek().Kind != lex.String {
		p.Expected("a string")
	}
	return p.Next().Text
}

func (p *parser) jsonColumn() (c syntax.JSONColumn) {
	if p.Accept("nested", "path") || p.Ahead(1).Kind == lex.String && p.Accept("nested") {
		c.Nested = p.jsonColumns()
		return c
	}
	c.Name = p.identifier()
	if c.Ordinality = p.Accept("for", "ordinality"); c.Ordinality {
		return c
	}
	p.jsonColumnType(&c)
	c.Exists = p.Accept("exists")
	p.Expect("path")
	c.Path = p.quotedText()
	for !c.Exists && p.Err == nil && p.Peek().Is("null", "error", "default") {
		fallback := p.jsonFallback()
		if p.Accept("on", "empty") {
			c.OnEmpty = fallback
		} else {
			p.Expect("on", "error")
			c.OnError = fallback
		}
	}
	return c
}

func (p *parser) jsonColumnType(c *syntax.JSONColumn) {
	// The words of most column types are reserved, so typeName would not take them.
	if c.Type.Name = p.AcceptPhrase("double precision"); c.Type.Name == "" {
		c.Type.Name = lex.FoldASCII(p.Next().Text)
	}
	if p.Accept("(") {
		c.Type.Args = list(p, func() int {
			n, err := strconv.ParseUint(p.Peek().Text, 10, 30)
			if err != nil || p.Peek().Kind != lex.Number {
				p.Expected("a whole number")
			}
			p.Next()
			return int(n)
		})
		p.Expect(")")
	}
	p.Accept("signed")
	c.Unsigned = p.Accept("unsigned")
	p.AcceptPhrase("character set utf8mb4", "charset utf8mb4")
	p.RefuseAny("character set", "charset", "ascii", "unicode", "binary", "zerofill")
	if p.Accept("collate") {
		c.Collation = lex.FoldASCII(p.Next().Text)
	}
}

func (p *parser) jsonFallback() syntax.JSONFallback {
	if !p.Accept("default") {
		return syntax.JSONFallback{Error: p.Next().Is("error")}
	}
	if p.Peek().Kind != lex.String {
		p.Refuse(p.Peek(), "a DEFAULT of JSON_TABLE that is no string")
	}
	text := p.Next().Text
	return syntax.JSONFallback{Default: &text}
}
