package parse

import "github.com/mediator/mediator/internal/syntax"

// The most parts that a name has: member.schema.table and then a column.
const (
	tableParts  = 3
	columnParts = tableParts + 1
)

func (p *parser) joinTree() syntax.From { return p.joins(p.fromItem()) }

func (p *parser) seesJoin() bool {
	return p.Peek().Is("join", "inner", "cross", "left", "right", "full", "natural") ||
		p.Dialect == syntax.MySQL && p.Sees("straight_join")
}

func (p *parser) joins(left syntax.From) syntax.From {
	defer p.nest()()
	for n := 1; p.seesJoin(); n++ {
		p.limitChain(n, p.Peek(), "joins")
		left = p.join(left)
	}
	return left
}

var outerJoins = map[string]syntax.JoinKind{"left": syntax.LeftJoin, "right": syntax.RightJoin, "full": syntax.FullJoin}

func (p *parser) join(left syntax.From) *syntax.Join {
	join := &syntax.Join{Left: left, Natural: p.Accept("natural")}
	cross := p.Sees("cross")
	if kind, outer := outerJoins[p.Peek().Text]; outer {
		join.Kind = kind
		p.Next()
		p.Accept("outer")
	} else {
		p.AcceptAny("inner", "cross")
	}
	if p.Dialect != syntax.MySQL || !p.Accept("straight_join") {
		p.Expect("join")
	}
	join.Right = p.fromItem()
	if join.Natural || cross && p.Dialect == syntax.Postgres {
		return join
	}
	// A join that still needs its condition takes later joins as its right side.
	needsCondition := p.Dialect == syntax.Postgres || join.Kind != syntax.InnerJoin
	if needsCondition {
		join.Right = p.joins(join.Right)
	}
	switch {
	case p.Accept("on"):
		join.On = p.expr()
	case p.Ahead(1).Is("(") && p.Accept("using"):
		join.Using = p.columnList()
		if p.Dialect == syntax.Postgres && p.Accept("as") {
			join.UsingAlias = p.identifier()
		}
	case needsCondition:
		p.Expected("ON or USING")
	}
	return join
}

func (p *parser) fromItem() syntax.From {
	lateral := p.Accept("lateral")
	switch {
	case p.EnclosesQuery(p.Pos):
		derived := &syntax.Derived{Query: p.subquery(), Lateral: lateral}
		derived.Alias, derived.Columns = p.tableAlias()
		return derived
	case !lateral && p.Sees("("):
		return p.parenthesizedJoin()
	case p.seesFunction():
		return p.keptFunction()
	}
	t, table := p.Peek(), p.table()
	if lateral {
		p.Fail(t, "syntax error: LATERAL needs a subquery or a function")
	}
	return table
}

func (p *parser) parenthesizedJoin() syntax.From {
	defer p.nest()()
	p.Expect("(")
	from := p.joinTree()
	for n := 1; p.Dialect == syntax.MySQL && p.Accept(","); n++ {
		p.limitChain(n, p.Peek(), "joins")
		from = &syntax.Join{Left: from, Right: p.joinTree()}
	}
	p.Expect(")")
	if t := p.Peek(); t.Is("as") || p.seesTableAlias() {
		join, ok := from.(*syntax.Join)
		if !ok || p.Dialect == syntax.MySQL {
			p.Refuse(t, "an alias after these parentheses")
			return from
		}
		join.Alias, join.Columns = p.tableAlias()
	}
	return from
}

func (p *parser) tableName() syntax.Name {
	if p.Dialect == syntax.Postgres {
		p.RefuseAny("only")
	}
	name := p.qualifiedName(tableParts)
	if len(name) == 1 {
		p.tables = append(p.tables, name[0].Text)
	}
	return name
}

func (p *parser) table() *syntax.Table {
	t := p.Peek()
	table := &syntax.Table{Name: p.tableName()}
	if p.Sees("(") {
		p.Refuse(t, "the table function "+table.Name.String())
	}
	if p.Dialect == syntax.MySQL {
		p.RefuseAny("partition", "for system_time")
	}
	table.Alias, table.Columns = p.tableAlias()
	p.RefuseAny("tablesample")
	p.skipIndexHints()
	return table
}

func (p *parser) seesTableAlias() bool {
	endsJoinIndex := p.At(p.Start).Is("create") && p.Sees("include", "(")
	return p.seesAlias() && !endsJoinIndex
}

func (p *parser) tableAlias() (syntax.Ident, []syntax.Ident) {
	if !p.Accept("as") && !p.seesTableAlias() {
		return syntax.Ident{}, nil
	}
	return p.identifier(), p.columnList()
}

// skipIndexHints drops MySQL's USE INDEX and its kin, which change no answer.
func (p *parser) skipIndexHints() {
	for p.Dialect == syntax.MySQL && p.Ahead(1).Is("index", "key") && p.AcceptAny("use", "force", "ignore") {
		p.Next()
		p.AcceptPhrase("for join", "for order by", "for group by")
		if !p.Sees("(") {
			p.Expected("(")
		}
		p.Step()
	}
}
