package sqlgen

import (
	"embed"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The files' format is described in grammar/common.txt.
//
//go:embed grammar
var grammarFiles embed.FS

// rule is one way to write an expression.
type rule struct {
	weight   int
	template string
	// over lists what T may stand for in the template.
	over []typ
	// nests is set if it holds a subquery.
	nests bool
}

// grammar has the rules of each section for each type of result.
type grammar map[string]map[typ][]rule

var (
	holes         = regexp.MustCompile(`\{(?:(?:[^{}]|'\{[^{}]*\}')*\|(?:[^{}]|'\{[^{}]*\}')*|[a-zA-Z]+(?: [a-zA-Z ]+)?)\}`)
	subqueryHoles = regexp.MustCompile(`\{(one|some|exists|sorted|member)\b`)

	grammars = sync.OnceValue(func() map[Engine]grammar {
		return map[Engine]grammar{Postgres: readGrammar(Postgres), MySQL: readGrammar(MySQL)}
	})
)

func readGrammar(dialect Engine) grammar {
	g, section := grammar{}, ""
	own := must(fs.Glob(grammarFiles, "grammar/"+string(dialect)+"*.txt"))
	for _, file := range append([]string{"grammar/common.txt"}, own...) {
		for line := range strings.Lines(string(must(fs.ReadFile(grammarFiles, file)))) {
			switch line = strings.TrimSpace(line); {
			case line == "" || line[0] == '#':
			case line[0] == '[':
				if section = strings.Trim(line, "[]"); g[section] == nil {
					g[section] = map[typ][]rule{}
				}
			default:
				g.add(dialect, section, strings.Fields(line))
			}
		}
	}
	return g
}

func (g grammar) add(dialect Engine, section string, words []string) {
	r := rule{weight: must(strconv.Atoi(words[0])), template: strings.Join(words[2:], " ")}
	r.nests = subqueryHoles.MatchString(r.template)
	result, set, _ := strings.Cut(words[1], ":")
	if r.over = typeSets[set]; r.over == nil && set != "" {
		r.over = each(strings.Split(set, ","), func(name string) typ { return typ(name) })
	}
	r.over = filter(r.over, func(t typ) bool { return t.castName(dialect) != "" })
	if result != "T" {
		g[section][typ(result)] = append(g[section][typ(result)], r)
		return
	}
	for _, t := range slices.Compact(slices.Sorted(slices.Values(r.over))) {
		r.over = []typ{t}
		g[section][t] = append(g[section][t], r)
	}
}

// apply writes an expression by one of a section's rules, if there is any.
func (g *generator) apply(section string, s scope, t typ, depth int) (string, bool) {
	rules := g.grammar[section][t]
	weights := each(rules, func(r rule) int { return onlyIf(!r.nests || !s.flat && g.budget > 0, r.weight) })
	if !slices.ContainsFunc(weights, func(w int) bool { return w > 0 }) {
		return "", false
	}
	r := rules[g.weighted(weights...)]
	f := filling{generator: g, scope: s, depth: depth - 1}
	if r.over != nil {
		f.generic = g.typeIn(s, r.over)
	}
	return holes.ReplaceAllStringFunc(r.template, f.fill), true
}

// filling fills the holes of one template.
type filling struct {
	*generator
	scope   scope
	depth   int
	generic typ
	// last is the latest {own}, and former the one before it.
	last, former string
}

func (f *filling) fill(hole string) string {
	hole = strings.Trim(hole, "{}")
	if strings.Contains(hole, "|") {
		return f.word(strings.Split(hole, "|")...)
	}
	words := strings.Fields(hole)
	named := each(words, func(word string) typ {
		if word == "T" {
			return f.generic
		}
		return typ(word)
	})
	switch words[0] {
	case "cmp":
		return f.comparison()
	case "const":
		return f.constant(named[1], f.valueOrNull(named[1]))
	case "list":
		return f.constants(named[1])
	case "array":
		return f.array(named[1])
	case "own":
		f.former, f.last = f.last, f.own(f.scope, named[1], f.depth)
		return f.last
	case "same":
		return f.last
	case "former":
		return f.former
	case "star":
		if rows := ofTypes(f.scope.columns, wholeRow); rows != nil {
			return pick(&f.dice, rows).sql + f.word(".*", "")
		}
		return "*"
	case "one":
		return f.scalarSubquery(f.scope, named[1])
	case "some":
		return f.subquery(f.scope, named[1:])
	case "sorted":
		return "(" + f.query(request{outer: f.correlate(f.scope), types: named[1:], sorted: true}).sql + ")"
	case "member":
		return f.memberSubquery(f.scope)
	case "any":
		return f.arrayOperand(f.scope, named[1], f.depth)
	case "exists":
		return f.subquery(f.scope, nil)
	case "sort":
		return f.sortKey(f.own(f.scope, f.typeIn(f.scope, keyTypes), 0))
	case "filter":
		return f.aggregateFilter(f.scope)
	case "peers", "total", "frame", "rows":
		return f.over(f.scope, words[0])
	}
	if _, known := types[named[0]]; !known {
		return "{" + hole + "}"
	}
	return f.expr(f.scope, named[0], f.depth)
}
