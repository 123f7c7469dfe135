package rewrite

import (
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/planner/internal/logical"
)

// maxAssignments bounds the search among tables that a query names many times.
const maxAssignments = 10000

// indexMatching is what matchJoinIndex knows and has found.
type indexMatching struct {
	indexes []*indexdef.Definition
	// scans lists all tables of the statement, and repeated those of them that are
	// in a recursion's step.
	scans, repeated []*logical.Scan
	// matched is set once an index has been used. A statement reads one index, once.
	matched bool
	// refusal says why the last index that matched was passed over.
	refusal string
}

// matchJoinIndex replaces tables of an inner join by the join index that covers most of
// them. Whether that is cheaper is decided later, against a plan made without indexes.
func matchJoinIndex(r *rewriter, n logical.Node) logical.Node {
	m := &r.matching
	if len(m.indexes) == 0 || m.matched {
		return n
	}
	if recursion, ok := n.(*logical.Recursion); ok {
		m.repeated = append(m.repeated, logical.ScansOf(recursion.Step)...)
	}
	j, ok := n.(*logical.Join)
	if !ok {
		return n
	}
	early, late := innerConds(j)
	scan := m.best(j.Inner, early)
	if scan == nil {
		return n
	}
	m.matched = true
	var outside []*expr.Expr
	scan.Conds, outside = scan.Columns().Split(scan.Conds)
	out := withConds(j, outside, late)
	out.Inner = []logical.Node{scan}
	for _, in := range j.Inner {
		if table, ok := in.(*logical.Scan); !ok || !slices.Contains(scan.Scans, table) {
			out.Inner = append(out.Inner, in)
		}
	}
	return out
}

// best returns a scan of the index that best suits the inner join of inputs, or nil.
// Its Conds are all of conds that the index does not imply.
func (m *indexMatching) best(inputs []logical.Node, conds []*expr.Expr) (best *logical.IndexScan) {
	var tables []*logical.Scan
	for _, in := range inputs {
		if table, ok := in.(*logical.Scan); ok && !table.Locked() && !slices.Contains(m.repeated, table) {
			tables = append(tables, table)
		}
	}
	if len(tables) < 2 {
		return nil
	}
	equal, keys := logical.ClassesOf(conds), keysOf(conds)
	for _, index := range m.indexes {
		s := search{index: index, tables: tables, conds: conds, equal: equal, keys: keys}
		found := s.assign(nil)
		if found == nil {
			continue
		}
		if other := m.readOutside(found); other != nil {
			m.refusal = fmt.Sprintf("join index %s matches, but the query also reads %s.%s outside it, which would tear the answer",
				index.Name, other.Member.Name, other.Table.Name)
			continue
		}
		if best == nil || slices.Compare(rank(found), rank(best)) > 0 {
			best = found
		}
	}
	return best
}

// rank prefers more tables, then fewer guards, more conditions and more stored columns.
func rank(scan *logical.IndexScan) []int {
	stored := 0
	for _, r := range scan.Index.Relations {
		stored += len(r.Stored)
	}
	return []int{len(scan.Scans), -len(scan.Guards), len(scan.Index.Conds), stored}
}

// readOutside returns a table that the statement reads directly from one of scan's
// members, or nil. That read would see a later state of the member than the index does.
func (m *indexMatching) readOutside(scan *logical.IndexScan) *logical.Scan {
	for _, s := range m.scans {
		sameMember := func(covered *logical.Scan) bool { return covered.Member == s.Member }
		if !slices.Contains(scan.Scans, s) && slices.ContainsFunc(scan.Scans, sameMember) {
			return s
		}
	}
	return nil
}

func keysOf(conds []*expr.Expr) map[string]bool {
	keys := make(map[string]bool, len(conds))
	for _, c := range conds {
		keys[c.Key()] = true
	}
	return keys
}

// search looks for the tables of a join that stand for one index's relations.
type search struct {
	index  *indexdef.Definition
	tables []*logical.Scan
	// conds are the join's conditions. equal and keys are derived from them.
	conds []*expr.Expr
	equal logical.Classes
	keys  map[string]bool
	tried int
}

// assign tries each table for the next relation, given the tables of those before it.
func (s *search) assign(chosen []*logical.Scan) *logical.IndexScan {
	if len(chosen) == len(s.index.Relations) {
		return s.check(chosen)
	}
	want := s.index.Relations[len(chosen)]
	for _, table := range s.tables {
		if table.Member != want.Member || !table.Table.SameShape(want.Table) || slices.Contains(chosen, table) {
			continue
		}
		s.tried++
		if s.tried > maxAssignments {
			return nil
		}
		if found := s.assign(append(slices.Clone(chosen), table)); found != nil {
			return found
		}
	}
	return nil
}

// check returns a scan of the index if the join's conditions imply the index's.
func (s *search) check(chosen []*logical.Scan) *logical.IndexScan {
	scan := &logical.IndexScan{Index: s.index, Scans: chosen}
	inQuery := func(id int) int {
		at := len(chosen) - 1
		for s.index.Relations[at].First > id {
			at--
		}
		return id - s.index.Relations[at].First + chosen[at].First
	}
	for _, c := range s.index.Conds {
		c = c.MapColumns(inQuery)
		scan.Known = append(scan.Known, c)
		if s.keys[c.Key()] || s.equal.Implies(c) {
			continue
		}
		guard := findGuard(s.conds, c)
		if guard == nil {
			return nil
		}
		if _, known := logical.Literal(guard); !known {
			scan.Guards = append(scan.Guards, guard)
		}
	}
	equal, keys := logical.ClassesOf(scan.Known), keysOf(scan.Known)
	scan.Conds = slices.DeleteFunc(slices.Clone(s.conds), func(c *expr.Expr) bool { return keys[c.Key()] || equal.Implies(c) })
	return scan
}
