package parse

import (
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// rank is how tightly an operator binds: a higher one binds first.
type rank uint8

// grammar is one dialect's table of precedence.
type grammar struct {
	infix, prefix          map[string]ranked
	is, predicate, collate rank
}

// ranked is an operator's name in the tree, and its rank.
type ranked struct {
	name string
	rank rank
}

// The logical operators rank alike in both dialects.
const (
	orRank rank = iota + 1
	xorRank
	andRank
	notRank
)

// The ranks of PostgreSQL's gram.y.
const (
	postgresIs rank = notRank + 1 + iota
	postgresComparison
	postgresPredicate
	postgresOther
	postgresSum
	postgresProduct
	postgresPower
	postgresZone
	postgresCollate
	postgresSign
	postgresCast
)

// The ranks of MySQL's sql_yacc.yy, where LIKE, IN and BETWEEN bind tighter
// than comparisons, whatever its manual's table says.
const (
	mysqlComparison rank = notRank + 1 + iota
	mysqlPredicate
	mysqlBitOr
	mysqlBitAnd
	mysqlShift
	mysqlSum
	mysqlProduct
	mysqlBitXor
	mysqlSign
	mysqlCollate
	mysqlArrow
)

var grammars = [...]grammar{
	syntax.Postgres: {
		infix: map[string]ranked{
			"or": {"or", orRank}, "and": {"and", andRank},
			"=": {"=", postgresComparison}, "<>": {"<>", postgresComparison}, "!=": {"<>", postgresComparison},
			"<": {"<", postgresComparison}, "<=": {"<=", postgresComparison},
			">": {">", postgresComparison}, ">=": {">=", postgresComparison},
			"+": {"+", postgresSum}, "-": {"-", postgresSum},
			"*": {"*", postgresProduct}, "/": {"/", postgresProduct}, "%": {"%", postgresProduct},
			"^": {"^", postgresPower},
		},
		prefix: map[string]ranked{
			"not": {"not", notRank}, "~": {"~", postgresOther}, "+": {"+", postgresSign}, "-": {"-", postgresSign},
			"@": {"@", postgresOther}, "|/": {"|/", postgresOther}, "||/": {"||/", postgresOther},
		},
		is: postgresIs, predicate: postgresPredicate, collate: postgresCollate,
	},
	syntax.MySQL: {
		infix: map[string]ranked{
			"or": {"or", orRank}, "||": {"or", orRank}, "xor": {"xor", xorRank}, "and": {"and", andRank}, "&&": {"and", andRank},
			"=": {"=", mysqlComparison}, "<>": {"<>", mysqlComparison}, "!=": {"<>", mysqlComparison},
			"<": {"<", mysqlComparison}, "<=": {"<=", mysqlComparison},
			">": {">", mysqlComparison}, ">=": {">=", mysqlComparison},
			"<=>": {"is not distinct from", mysqlComparison},
			"|":   {"|", mysqlBitOr}, "&": {"&", mysqlBitAnd}, "<<": {"<<", mysqlShift}, ">>": {">>", mysqlShift},
			"+": {"+", mysqlSum}, "-": {"-", mysqlSum},
			"*": {"*", mysqlProduct}, "/": {"/", mysqlProduct}, "div": {"div", mysqlProduct},
			"%": {"%", mysqlProduct}, "mod": {"%", mysqlProduct},
			"^": {"#", mysqlBitXor}, "->": {"->", mysqlArrow}, "->>": {"->>", mysqlArrow},
		},
		prefix: map[string]ranked{
			"not": {"not", notRank}, "!": {"not", mysqlSign}, "~": {"~", mysqlSign}, "+": {"+", mysqlSign}, "-": {"-", mysqlSign},
			"binary": {"binary", mysqlSign},
		},
		is: mysqlComparison, predicate: mysqlPredicate, collate: mysqlCollate,
	},
}

// mayChain reports whether an operator of a rank may follow another's right
// operand: PostgreSQL rejects a = b = c, and both reject a LIKE b LIKE c.
func mayChain(d syntax.Dialect, r rank) bool {
	if d == syntax.MySQL {
		return r != mysqlPredicate
	}
	return r != postgresIs && r != postgresComparison && r != postgresPredicate
}

type operatorForm uint8

const (
	infixForm operatorForm = iota
	prefixForm
	postfixForm
	betweenForm // x BETWEEN y AND z
	likeForm    // x LIKE y [ESCAPE z]
	escapeForm
)

type operator struct {
	form operatorForm
	rank rank
	at   lex.Token
	// build makes the node from the operands, in the order of the text.
	build func(x, y, z syntax.Expr) syntax.Expr
}

// grouper turns a run of terms into a tree, by precedence climbing.
type grouper struct {
	parser *parser
	terms  []term
}

// group takes an operand and every operator after it that ranks above floor.
func (g *grouper) group(floor rank) syntax.Expr {
	left := g.operand()
	for n := 1; g.parser.Err == nil; n++ {
		op := g.nextOperator()
		if op == nil || op.rank <= floor {
			break
		}
		g.parser.limitChain(n, op.at, "operators")
		if op.rank == andRank || op.rank == orRank {
			left = g.logical(left, op)
			continue
		}
		g.terms = g.terms[1:]
		left = g.apply(op, left)
	}
	return left
}

func (g *grouper) nextOperator() *operator {
	if len(g.terms) == 0 || g.parser.Err != nil {
		return nil
	}
	return g.terms[0].op
}

func (g *grouper) operand() syntax.Expr {
	if g.parser.Err != nil {
		return &syntax.Literal{}
	}
	t := g.terms[0]
	g.terms = g.terms[1:]
	if t.op == nil {
		return t.operand
	}
	defer g.parser.nest()()
	return t.op.build(g.group(t.op.rank), nil, nil)
}

func (g *grouper) apply(op *operator, left syntax.Expr) syntax.Expr {
	var right, third syntax.Expr
	switch op.form {
	case postfixForm:
		return op.build(left, nil, nil)
	case betweenForm:
		right, third = g.bounds(op)
	default:
		right = g.group(op.rank)
		if next := g.nextOperator(); op.form == likeForm && next != nil && next.form == escapeForm {
			g.terms = g.terms[1:]
			third = g.group(op.rank)
		}
	}
	if next := g.nextOperator(); next != nil && next.rank == op.rank && !mayChain(g.parser.Dialect, op.rank) {
		g.parser.Fail(next.at, "syntax error: %s after %s needs parentheses", lex.UpperWords(next.at), lex.UpperWords(op.at))
	}
	return op.build(left, right, third)
}

func (g *grouper) bounds(op *operator) (low, high syntax.Expr) {
	defer g.parser.nest()()
	low = g.group(notRank)
	if next := g.nextOperator(); next == nil || next.rank != andRank {
		g.parser.Fail(op.at, "syntax error: BETWEEN lacks its AND")
		return low, low
	}
	g.terms = g.terms[1:]
	if g.parser.Dialect == syntax.MySQL { // Its upper bound may be a predicate itself.
		return low, g.group(mysqlComparison)
	}
	return low, g.group(op.rank)
}

// logical takes a whole run of AND, or of OR.
func (g *grouper) logical(first syntax.Expr, op *operator) syntax.Expr {
	operands := []syntax.Expr{first}
	for next := op; next != nil && next.rank == op.rank; next = g.nextOperator() {
		g.terms = g.terms[1:]
		operands = append(operands, g.group(op.rank))
	}
	return balance(op, operands)
}

// balance halves a long run of an associative operator, keeping its order, so
// that no walk of the tree recurses deeply.
func balance(op *operator, operands []syntax.Expr) syntax.Expr {
	const longestRun = 32
	if half := len(operands) / 2; len(operands) > longestRun {
		return op.build(balance(op, operands[:half]), balance(op, operands[half:]), nil)
	}
	tree := operands[0]
	for _, operand := range operands[1:] {
		tree = op.build(tree, operand, nil)
	}
	return tree
}
