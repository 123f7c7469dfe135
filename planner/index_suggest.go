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
	"github.com/mediator/mediator/planner/internal/logical"
)

// Suggest returns the CREATE JOIN INDEX that would serve a query across members.
// It is empty if none would, or if one of req's indexes does.
func Suggest(req plan.Request, q *syntax.Query) string {
	b, rel, err := bindQuery(req, q)
	if req.ForceIndex = true; err != nil {
		return ""
	}
	if _, err := Query(req, q); err == nil {
		return ""
	}
	var best []link
	logical.Walk(rel.node, func(n logical.Node) {
		if j, ok := n.(*logical.Join); ok {
			for _, in := range j.Inner {
				if s, ok := in.(*logical.Scan); ok && indexable(s) {
					if links := b.linked(j, s); len(links) > len(best) && spansMembers(links) {
						best = links
					}
				}
			}
		}
	})
	// A name may be a keyword, which only the parser can tell.
	for _, quoteAll := range []bool{false, true} {
		if text := b.indexText(best, quoteAll); best != nil && serves(req, text, q) {
			return text
		}
	}
	return ""
}

// link is a table, and the pairs of columns that tie it to those before it.
type link struct {
	scan *logical.Scan
	on   [][2]int
}

func indexable(s *logical.Scan) bool {
	return s.Member != nil && !s.Member.Behavior.NoQuestions && s.Table.Key != nil && !s.Table.View && !s.Table.Restricted
}

func spansMembers(links []link) bool {
	return slices.ContainsFunc(links, func(l link) bool { return l.scan.Member != links[0].scan.Member })
}

// linked lists the tables of j that equalities tie to first.
func (b *binder) linked(j *logical.Join, first *logical.Scan) []link {
	links := []link{{scan: first}}
	has := func(s *logical.Scan) bool {
		return slices.ContainsFunc(links, func(l link) bool { return l.scan == s })
	}
	for known := 0; known < len(links); {
		known = len(links)
		for _, in := range j.Inner {
			next := link{}
			if next.scan, _ = in.(*logical.Scan); next.scan == nil || has(next.scan) || !indexable(next.scan) {
				continue
			}
			for _, c := range j.Conds {
				pair, ok := equatedColumns(c)
				if ok && (b.columns.At(pair[0]).Scan == next.scan && has(b.columns.At(pair[1]).Scan) || b.columns.At(pair[1]).Scan == next.scan && has(b.columns.At(pair[0]).Scan)) {
					next.on = append(next.on, pair)
				}
			}
			if next.on != nil {
				links = append(links, next)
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

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

func (b *binder) indexText(links []link, quoteAll bool) string {
	quote := func(name string) string {
		if !quoteAll && plainName.MatchString(name) {
			return name
		}
		return syntax.Quote(b.req.Dialect, name)
	}
	aliases := map[*logical.Scan]string{}
	var taken, names, from []string
	for i, l := range links {
		t := l.scan.Table
		alias := strings.TrimSuffix(b.columns.At(l.scan.First).Label, "."+t.Columns[0].Name)
		if slices.Contains(taken, alias) {
			alias += strconv.Itoa(i + 1)
		}
		aliases[l.scan], taken, names = quote(alias), append(taken, alias), append(names, t.Name)
		text := quote(l.scan.Member.Name) + "."
		if !t.Visible {
			text += quote(t.Schema) + "."
		}
		if text += quote(t.Name); alias != t.Name {
			text += " " + quote(alias)
		}
		for n, pair := range l.on {
			var sides []string
			for _, id := range pair {
				s := b.columns.At(id).Scan
				sides = append(sides, aliases[s]+"."+quote(s.Table.Columns[id-s.First].Name))
			}
			text += map[bool]string{true: " ON ", false: " AND "}[n == 0] + strings.Join(sides, " = ")
		}
		from = append(from, text)
	}
	return "CREATE JOIN INDEX " + quote(strings.Join(names, "_")) + " ON " + strings.Join(from, " JOIN ")
}

// serves reports whether the index that text creates could answer q.
func serves(req plan.Request, text string, q *syntax.Query) bool {
	outline, err := outline.Scan(text, req.Dialect)
	if err != nil {
		return false
	}
	tree, err := parse.Statement(outline)
	if err != nil {
		return false
	}
	def, err := defineIndex(newBinder(req), tree.(*syntax.CreateIndex))
	if err != nil {
		return false
	}
	req.Indexes = []*indexdef.Definition{def}
	_, err = Query(req, q)
	return err == nil
}
