package parse

import (
	"cmp"
	"errors"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// A member may be able to run a subquery that we cannot. So each subquery keeps its text, and
// a failure inside one leaves a syntax.Unread in its place, whose error binding reports.

// subquery reads a query in parentheses.
func (p *parser) subquery() *syntax.Query {
	isCTE := p.Ahead(-1).Is("as", "materialized")
	p.Expect("(")
	if p.Err != nil {
		return p.queryClauses()
	}
	start, end := p.mark(), int(p.Ahead(-1).Link)
	q := p.queryClauses()
	if p.Pos != end {
		p.Expected(")")
	}
	q = p.keepQuery(q, start, end)
	p.Expect(")")
	if isCTE && p.Err == nil && p.Peek().Is("search", "cycle") {
		return p.withSearchOrCycle(syntax.SourceOf(q))
	}
	return q
}

// query reads a query without parentheses: the statement itself, or that of a view or an INSERT.
func (p *parser) query() *syntax.Query {
	if p.Err != nil || p.Pos == p.Start {
		return p.queryClauses()
	}
	start := p.mark()
	q := p.queryClauses()
	end := start.seek(endsQuery)
	if p.Err == nil && p.Pos != end {
		return q
	}
	return p.keepQuery(q, start, end)
}

// selectTerm reads a SELECT. If it is an operand of a set operation, it counts as a subquery.
func (p *parser) selectTerm() syntax.Body {
	p.windows.resolve(p)
	followsOperator := p.Ahead(-1).Is("union", "intersect", "except", "all", "distinct")
	start := p.mark()
	p.Next()
	s, end := p.selectBlock(), p.Pos
	if p.Err != nil || !endsSelect(&p.Cursor) {
		end = start.seek(endsSelect)
	}
	if start.Err != nil || !followsOperator && !start.At(end).Is("union", "intersect", "except") {
		return s
	}
	if p.Pos != end {
		p.Expected("the end of the SELECT")
	}
	if p.Err == nil {
		syntax.KeepSource(s, p.source(start.Pos, end))
	} else if unread := p.giveUp(start, end); unread != nil {
		p.windows = &windowScope{}
		return unread
	}
	return s
}

// bareBody returns the body of a subquery that has nothing else, with the subquery's text.
func bareBody(q *syntax.Query) syntax.Body {
	switch body := q.Body.(type) {
	case *syntax.Select:
		syntax.KeepSource(body, syntax.SourceOf(q))
	case *syntax.SetOp:
		syntax.KeepSource(body, syntax.SourceOf(q))
	case *syntax.Values:
		syntax.KeepSource(body, syntax.SourceOf(q))
	}
	return q.Body
}

// keptFunction reads a function in FROM, whose text is that of a query of it alone.
func (p *parser) keptFunction() syntax.From {
	start := p.Pos
	f := p.function()
	// Only PostgreSQL lets its users define such functions.
	if p.Err == nil && p.Dialect == syntax.Postgres {
		s := p.source(start, p.Pos)
		s.Text = "SELECT * FROM " + s.Text
		syntax.KeepSource(f, s)
	}
	return f
}

func endsQuery(c *lex.Cursor) bool {
	return c.Done() || c.Peek().Is(")", "returning") || c.Sees("on", "conflict") || c.Sees("on", "duplicate", "key") ||
		c.Sees("with") && c.Ahead(1).Is("check", "local", "cascaded")
}

func endsSelect(c *lex.Cursor) bool {
	return endsQuery(c) || c.Peek().Is("union", "intersect", "except", "limit", "offset", "fetch") || c.Sees("order", "by") ||
		c.Sees("lock", "in") || c.Sees("for") && c.Ahead(1).Is("update", "share", "no", "key")
}

// mark is the parser's state at the first token of a subquery.
type mark struct {
	lex.Cursor
	tables int
}

func (p *parser) mark() mark { return mark{p.Cursor, len(p.tables)} }

// seek returns the first place outside brackets where ends holds.
func (m mark) seek(ends func(*lex.Cursor) bool) int {
	for !ends(&m.Cursor) {
		m.Step()
	}
	return m.Pos
}

// keepQuery gives q the text from start to end. If reading q has failed, it returns a query
// that has only that text.
func (p *parser) keepQuery(q *syntax.Query, start mark, end int) *syntax.Query {
	if p.Err == nil {
		syntax.KeepSource(q, p.source(start.Pos, end))
	} else if unread := p.giveUp(start, end); unread != nil {
		return unreadQuery(unread)
	}
	return q
}

func unreadQuery(unread *syntax.Unread) *syntax.Query {
	q := &syntax.Query{Body: unread}
	syntax.KeepSource(q, unread.Source)
	return q
}

func (p *parser) source(start, end int) *syntax.Source {
	tokens := p.Tokens[start:end]
	return &syntax.Source{Text: p.Text[tokens[0].Start:tokens[len(tokens)-1].End], Params: func() (args []int) {
		for _, t := range tokens {
			if t.Kind == lex.Param {
				args = append(args, int(t.Link))
			}
		}
		return args
	}}
}

// giveUp takes back the parser's failure, and moves on to end. It returns nil if the failure
// must stand: the tokens are no query, or they exceed one of our limits.
func (p *parser) giveUp(start mark, end int) *syntax.Unread {
	first := start.Pos
	for start.At(first).Is("(") {
		first++
	}
	failure, _ := errors.AsType[*syntax.Error](p.Err)
	if end <= start.Pos || !start.StartsQuery(first) || failure == nil || strings.Contains(failure.Msg, "more than ") {
		return nil
	}
	unread := &syntax.Unread{Source: p.source(start.Pos, end), Err: p.Err, Label: guessLabel(start.Over(lex.Span{Start: first, End: end}))}
	p.Cursor, p.tables = start.Cursor, p.tables[:start.tables]
	p.Pos = end
	// Its mentions of CTEs count, since they decide which of those are shared.
	if o, err := outline.Scan(unread.Source.Text, p.Dialect); err == nil {
		for _, t := range o.Tables {
			if len(t.Name) == 1 {
				p.tables = append(p.tables, t.Name[0].Text)
			}
		}
	}
	return unread
}

// guessLabel names the first column of a query that we cannot read as a whole.
func guessLabel(c lex.Cursor) syntax.Ident {
	if !c.Seek("select") {
		return unlabelled.Ident
	}
	c.Next()
	if c.Accept("distinct", "on") {
		c.Step()
	}
	c.AcceptAny("distinct", "all")
	p := &parser{Cursor: c, windows: &windowScope{}, labels: map[syntax.Expr]label{}, namesOnly: true}
	// Subqueries within subqueries would be read again at each level.
	p.depth = maxDepth - labelDepth
	if item := p.selectItem(); p.Err == nil {
		return cmp.Or(item.Label, unlabelled.Ident)
	}
	name := c.DottedName()
	isCall := name != nil && c.Sees("(") && c.At(c.After(c.Pos)).Is(",", "from", "within", "filter", "over")
	c.Seek(",", "from")
	switch last := c.Ahead(-1); {
	case last.IsName() && c.Ahead(-2).Is("as", ")"):
		return c.Ident(last)
	case isCall:
		return name.Last()
	}
	return unlabelled.Ident
}

// labelDepth is how deep guessLabel follows an expression.
const labelDepth = 6

// withSearchOrCycle reads the clauses that follow the query of a recursive CTE, whose text is s.
func (p *parser) withSearchOrCycle(s *syntax.Source) *syntax.Query {
	first, added := p.Peek(), 0
	if p.Accept("search") && p.Seek("set") {
		p.Next()
		p.Next()
		added++
	}
	if p.Accept("cycle") && p.Seek("using", "restrict") && p.Next().Is("using") {
		p.Next()
		added += 2
	}
	whole := &syntax.Source{Text: s.Text, Tail: p.Text[first.Start:p.Ahead(-1).End], Added: added, Params: s.Params}
	refusal := syntax.ErrorAt(p.Text, first.Start, "%s is not supported", lex.UpperWords(first))
	if p.Done() {
		p.Refuse(first, lex.UpperWords(first))
	}
	return unreadQuery(&syntax.Unread{Source: whole, Err: refusal})
}
