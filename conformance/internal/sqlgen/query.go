package sqlgen

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Query is a random query of a Schema.
type Query struct {
	SQL  string
	Args []any
	// Ordered is set if its rows have one right order.
	Ordered bool
	// NeedsMember is set if a part of it can run only in a member, and so not on snapshots.
	NeedsMember bool
	schema      *Schema
	tape        *tape
}

// Query makes the schema's nth query.
func (s *Schema) Query(n int) Query { return s.query(newDice(s.seed, uint64(n)+1)) }

// Names reports whether the query reads a table.
func (q Query) Names(t *Table) bool {
	return strings.Contains(q.SQL, " "+t.Name+" ") || strings.Contains(q.SQL, "("+t.Name+" ")
}

// generator makes one query.
type generator struct {
	*Schema
	dice
	grammar grammar
	// tables and ctes are what FROM may name.
	tables []*Table
	ctes   []cte
	// target is the index whose join the query has yet to spell.
	target *Index
	// budget counts the tables that the query may still read, which bounds its cost.
	budget int
	// namedWindows is the WINDOW clause of the select list being written.
	namedWindows *[]string
	// literal forbids placeholders.
	literal     bool
	needsMember bool
	args        []any
	nesting     int
	names       int
}

func (s *Schema) generator(d dice) *generator {
	return &generator{Schema: s, dice: d, grammar: grammars()[s.Dialect], tables: s.Tables}
}

func (s *Schema) query(d dice) Query {
	g := s.generator(d)
	g.budget, g.literal = 6-g.below(4), !g.chance(50)
	g.maybe("target", 50, func() {
		g.target = pick(&g.dice, s.Indexes)
		g.tables = filter(s.Tables, g.target.spares)
	})
	r := g.query(request{outermost: true})
	q := Query{Ordered: r.ordered, NeedsMember: g.needsMember, schema: s, tape: g.record}
	q.SQL, q.Args = g.numberPlaceholders(r.sql)
	return q
}

func (g *generator) postgres() bool { return g.Dialect == Postgres }

// inPostgres is a weight or a chance that is zero in the other dialect.
func (g *generator) inPostgres(n int) int { return onlyIf(g.postgres(), n) }

func onlyIf(condition bool, n int) int {
	if condition {
		return n
	}
	return 0
}

// name makes a name that the query has not used.
func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

// placeholder stands for arg until the whole text is known, since a piece of
// text may be repeated or dropped.
func (g *generator) placeholder(arg any) string {
	g.args = append(g.args, arg)
	return fmt.Sprintf("\x00%d\x00", len(g.args)-1)
}

var placeholders = regexp.MustCompile("\x00[0-9]+\x00")

func (g *generator) numberPlaceholders(sql string) (_ string, args []any) {
	numbers := map[string]int{}
	sql = placeholders.ReplaceAllStringFunc(sql, func(mark string) string {
		if numbers[mark] == 0 || !g.postgres() {
			args = append(args, g.args[must(strconv.Atoi(mark[1:len(mark)-1]))])
			numbers[mark] = len(args)
		}
		if g.postgres() {
			return fmt.Sprint("$", numbers[mark])
		}
		return "?"
	})
	return sql, args
}
