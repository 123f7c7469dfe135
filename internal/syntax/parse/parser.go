package parse

import (
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
	"github.com/mediator/mediator/internal/syntax/outline"
)

const (
	// maxDepth stays under sqlparser's own limit of 200 parentheses.
	maxDepth = 180
	// maxChain bounds a run of operators other than AND and OR, of joins or of
	// set operations. Each of them makes the tree one level deeper.
	maxChain = 10000
)

// parser reads a statement's clauses, and hands their expressions to a lowering.
type parser struct {
	lex.Cursor
	depth   int
	windows *windowScope
	// labels holds the result column names of the nodes whose name in the tree differs
	// from the text.
	labels map[syntax.Expr]label
	// tables lists the names of one part that have stood for a table, and may mean a CTE.
	tables []string
	// upserting is set within ON DUPLICATE KEY UPDATE.
	upserting bool
	// namesOnly is set if the arguments of calls are skipped, since only the name of a column is wanted.
	namesOnly bool
}

// Statement returns the statement's tree. What the tree cannot express is refused.
func Statement(o *outline.Outline) (syntax.Statement, error) {
	c, err := o.Cursor()
	if err != nil {
		return nil, err
	}
	p := &parser{Cursor: c, windows: &windowScope{}, labels: map[syntax.Expr]label{}}
	statement := p.statement(o.Kind)
	p.windows.resolve(p)
	p.ExpectEnd()
	if p.Err != nil {
		return nil, p.Err
	}
	return statement, nil
}

func (p *parser) statement(kind outline.Kind) syntax.Statement {
	switch head := p.Peek(); {
	case p.Accept("create", "join", "index"):
		return p.createIndex()
	case p.Accept("drop", "join", "index"):
		return &syntax.DropIndex{IfExists: p.Accept("if", "exists"), Name: p.identifier()}
	case p.Accept("refresh", "join", "index"):
		return &syntax.RefreshIndex{Name: p.identifier()}
	case p.Accept("create", "snapshot"):
		return p.createSnapshot()
	case p.Accept("drop", "snapshot"):
		return p.dropSnapshot()
	case p.Accept("drop", "snapshots"):
		p.Expect("of")
		return &syntax.DropSnapshots{Member: p.identifier()}
	case p.Accept("create", "view"):
		return p.createView(false)
	case p.Accept("create", "or", "replace", "view"):
		return p.createView(true)
	case p.Accept("drop", "view"):
		return p.dropView()
	case head.Is("insert", "update", "delete", "merge"), head.Is("with") && kind == outline.KindWrite:
		return p.writeStatement()
	case head.Is("create", "drop", "alter") && p.Ahead(1).Kind == lex.Word:
		p.Refuse(head, lex.UpperWords(head, p.Ahead(1)))
	case head.Kind == lex.Word && !p.StartsQuery(p.Pos):
		p.Refuse(head, lex.UpperWords(head))
	}
	return p.query()
}

// nest guards recursion. Its caller defers the function that it returns.
func (p *parser) nest() func() {
	if p.depth++; p.depth > maxDepth {
		p.Fail(p.Peek(), "the statement is nested more than %d deep", maxDepth)
	}
	return func() { p.depth-- }
}

func (p *parser) limitChain(length int, at lex.Token, what string) {
	if length > maxChain {
		p.Fail(at, "more than %d %s in a row", maxChain, what)
	}
}

func (p *parser) seesIdentifier() bool {
	return p.Peek().IsName() && !p.Peek().In(lex.Reserved[p.Dialect])
}

func (p *parser) identifier() syntax.Ident {
	if !p.seesIdentifier() {
		p.Expected("a name")
	}
	return p.Ident(p.Next())
}

// qualifiedName reads a name of at most so many parts.
func (p *parser) qualifiedName(parts int) syntax.Name {
	t := p.Peek()
	if !p.seesIdentifier() {
		p.Expected("a name")
		return syntax.Name{{}}
	}
	name := p.DottedName()
	if len(name) > parts {
		p.Fail(t, "a name here has at most %d parts", parts)
	}
	return name
}

// list reads items separated by commas.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.Accept(",") {
		items = append(items, item())
	}
	return items
}

// columnList reads a parenthesized list of names, if one is next.
func (p *parser) columnList() []syntax.Ident {
	if !p.Accept("(") {
		return nil
	}
	defer p.Expect(")")
	return list(p, p.identifier)
}

// optional reads an expression after the given keyword, if that is next.
func (p *parser) optional(keyword string) syntax.Expr {
	if !p.Accept(keyword) {
		return nil
	}
	return p.expr()
}
