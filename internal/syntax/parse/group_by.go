package parse

import (
	"slices"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// PostgreSQL's limits.
const (
	maxGroupingSets = 4096
	maxCube         = 12
)

// groupReader reads the items of GROUP BY. A set lists positions in the Select's GroupBy.
type groupReader struct {
	*parser
	into *syntax.Select
	// hasSets is set once anything but a plain key has been read.
	hasSets bool
}

// groupBy reads GROUP BY into s. ROLLUP and CUBE are written out as their grouping sets.
func (p *parser) groupBy(s *syntax.Select) {
	if !p.Accept("group", "by") {
		return
	}
	s.DistinctSets = !p.Accept("all") && p.Dialect == syntax.Postgres && p.Accept("distinct")
	g := &groupReader{parser: p, into: s}
	sets := [][]int{{}}
	var direction lex.Token
	for more := true; more; more = p.Accept(",") {
		sets = g.product(sets, g.item())
		if p.Dialect == syntax.MySQL && p.Peek().Is("asc", "desc") {
			direction = p.Next()
			if direction.Is("desc") {
				s.GroupDesc = append(s.GroupDesc, len(s.GroupBy)-1)
			}
		}
	}
	if p.Dialect == syntax.MySQL && p.Accept("with", "rollup") {
		s.WithRollup, g.hasSets = true, true
		sets = prefixes(slices.Collect(slices.Chunk(sets[0], 1)))
	} else if direction.Is("asc", "desc") {
		p.Refuse(direction, "ASC or DESC in a GROUP BY without WITH ROLLUP")
	}
	if g.hasSets {
		s.GroupingSets = sets
	}
}

// item reads one item of GROUP BY or of GROUPING SETS, and returns its sets.
func (g *groupReader) item() [][]int {
	defer g.nest()()
	t := g.Peek()
	switch {
	case g.Dialect == syntax.MySQL:
		if t.Is("rollup", "cube") && g.Ahead(1).Is("(") {
			g.Refuse(t, "ROLLUP or CUBE before its keys, where WITH ROLLUP follows them,")
		}
	case g.Accept("(", ")"):
		g.hasSets = true
		return [][]int{{}}
	case g.Accept("rollup", "("):
		return prefixes(g.units())
	case g.Accept("cube", "("):
		units := g.units()
		if len(units) > maxCube {
			g.Fail(t, "CUBE is limited to %d elements", maxCube)
			return nil
		}
		sets := [][]int{{}}
		for _, unit := range units {
			sets = g.product(sets, [][]int{unit, {}})
		}
		return sets
	case g.Accept("grouping", "sets", "("):
		g.hasSets = true
		defer g.Expect(")")
		var sets [][]int
		for more := true; more && g.fits(len(sets)); more = g.Accept(",") {
			sets = append(sets, g.item()...)
		}
		return sets
	}
	return [][]int{g.unit()}
}

// unit reads a key, or a list of keys that come and go together.
func (g *groupReader) unit() (positions []int) {
	parenthesized := g.Sees("(")
	keys := []syntax.Expr{g.expr()}
	if row, ok := keys[0].(*syntax.Row); ok && parenthesized && g.Dialect == syntax.Postgres {
		keys = row.Items
	}
	for _, key := range keys {
		positions = append(positions, len(g.into.GroupBy))
		g.into.GroupBy = append(g.into.GroupBy, key)
	}
	return positions
}

// units reads the rest of ROLLUP or CUBE.
func (g *groupReader) units() [][]int {
	g.hasSets = true
	defer g.Expect(")")
	units := list(g.parser, g.unit)
	if !g.fits(len(units) + 1) {
		return nil
	}
	return units
}

func (g *groupReader) fits(sets int) bool {
	if sets > maxGroupingSets {
		g.Fail(g.Peek(), "too many grouping sets present (maximum %d)", maxGroupingSets)
	}
	return g.Err == nil
}

// product joins each of left with each of right. It may reuse the sets of left.
func (g *groupReader) product(left, right [][]int) (sets [][]int) {
	if !g.fits(len(left) * len(right)) {
		return [][]int{{}}
	}
	for _, l := range left {
		for i, r := range right {
			if i == 0 {
				sets = append(sets, append(l, r...))
			} else {
				sets = append(sets, slices.Concat(l, r))
			}
		}
	}
	return sets
}

// prefixes lists the sets of a ROLLUP, from the longest down.
func prefixes(units [][]int) (sets [][]int) {
	all := slices.Concat(units...)
	for _, unit := range slices.Backward(units) {
		sets = append(sets, slices.Clip(all))
		all = all[:len(all)-len(unit)]
	}
	return append(sets, []int{})
}
