package planner

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/syntax/parse"
	"github.com/mediator/mediator/planner/internal/bind"
	"github.com/mediator/mediator/planner/internal/logical"
)

// Suggest returns the CREATE JOIN INDEX that would serve a query across members.
// It is empty if none would, or if one of req's indexes does.
func Suggest(req plan.Request, q *syntax.Query) string {
	bound, err := bindQuery(req, q, bind.Mode{Inline: true})
	if err != nil {
		return ""
	}
	req.ForceIndex = true
	if _, err := Query(req, q); err == nil {
		return ""
	}
	links := widestJoin(bound.Tree)
	if links == nil {
		return ""
	}
	// A name may be a keyword, which only the parser can tell.
	quoteAlways := func(name string) string { return syntax.Quote(req.Dialect, name) }
	quoteIfOdd := func(name string) string {
		if plainName.MatchString(name) {
			return name
		}
		return quoteAlways(name)
	}
	for _, quote := range []func(string) string{quoteIfOdd, quoteAlways} {
		if text := indexText(bound.Tree.Columns, links, quote); serves(req, text, q) {
			return text
		}
	}
	return ""
}

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// link is a table, and the pairs of columns that tie it to the tables before it.
type link struct {
	scan *logical.Scan
	on   [][2]int
}

// widestJoin returns the most tables of one join that an index across members could hold.
func widestJoin(q *logical.Query) (best []link) {
	logical.Walk(q.Root, func(n logical.Node) {
		j, ok := n.(*logical.Join)
		if !ok {
			return
		}
		var tables []*logical.Scan
		for _, in := range j.Inner {
			if s, ok := in.(*logical.Scan); ok && indexable(s) {
				tables = append(tables, s)
			}
		}
		for _, first := range tables {
			if links := linkedTo(first, tables, j.Conds, q.Columns); len(links) > len(best) && spansMembers(links) {
				best = links
			}
		}
	})
	return best
}

func indexable(s *logical.Scan) bool {
	return s.Member != nil && !s.Member.Behavior.NoQuestions && s.Table.Key != nil && !s.Table.View && !s.Table.Restricted
}

func spansMembers(links []link) bool {
	return slices.ContainsFunc(links, func(l link) bool { return l.scan.Member != links[0].scan.Member })
}

// linkedTo lists first, then those of tables that equalities among conds tie to it.
func linkedTo(first *logical.Scan, tables []*logical.Scan, conds []*expr.Expr, columns *logical.ColumnTable) []link {
	links := []link{{scan: first}}
	linked := map[*logical.Scan]bool{first: true}
	for known := 0; known < len(links); {
		known = len(links)
		for _, table := range tables {
			if linked[table] {
				continue
			}
			next := link{scan: table}
			for _, c := range conds {
				pair, ok := equatedColumns(c)
				if !ok {
					continue
				}
				left, right := columns.At(pair[0]).Scan, columns.At(pair[1]).Scan
				if left == table && linked[right] || right == table && linked[left] {
					next.on = append(next.on, pair)
				}
			}
			if next.on != nil {
				links = append(links, next)
				linked[table] = true
			}
		}
	}
	return links
}

func equatedColumns(c *expr.Expr) (pair [2]int, ok bool) {
	if c.Op != expr.OpEq {
		return pair, false
	}
	for i, side := range c.Args {
		if side.Op == expr.OpCollate {
			side = side.Args[0]
		}
		column := side.BareColumn()
		if column == nil {
			return pair, false
		}
		pair[i] = column.Index
	}
	return pair, true
}

// indexText writes the statement that creates an index of links, with the query's aliases.
func indexText(columns *logical.ColumnTable, links []link, quote func(string) string) string {
	aliases := map[*logical.Scan]string{}
	columnName := func(id int) string {
		column, _ := columns.Stored(id)
		return quote(aliases[columns.At(id).Scan]) + "." + quote(column.Name)
	}
	taken := map[string]bool{}
	var names, from []string
	for i, l := range links {
		t := l.scan.Table
		alias := strings.TrimSuffix(columns.Label(l.scan.First), "."+t.Columns[0].Name)
		if taken[alias] {
			alias += strconv.Itoa(i + 1)
		}
		taken[alias] = true
		aliases[l.scan] = alias
		names = append(names, t.Name)

		text := quote(l.scan.Member.Name) + "."
		if !t.Visible {
			text += quote(t.Schema) + "."
		}
		text += quote(t.Name)
		if alias != t.Name {
			text += " " + quote(alias)
		}
		var on []string
		for _, pair := range l.on {
			on = append(on, columnName(pair[0])+" = "+columnName(pair[1]))
		}
		if on != nil {
			text += " ON " + strings.Join(on, " AND ")
		}
		from = append(from, text)
	}
	return "CREATE JOIN INDEX " + quote(strings.Join(names, "_")) + " ON " + strings.Join(from, " JOIN ")
}

// serves reports whether the index that text creates could answer q.
func serves(req plan.Request, text string, q *syntax.Query) bool {
	statement, err := outline.Scan(text, req.Dialect)
	if err != nil {
		return false
	}
	tree, err := parse.Statement(statement)
	if err != nil {
		return false
	}
	def, _, err := defineIndex(req, tree.(*syntax.CreateIndex))
	if err != nil {
		return false
	}
	req.Indexes = []*indexdef.Definition{def}
	_, err = Query(req, q)
	return err == nil
}
