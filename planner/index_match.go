package planner

import (
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/planner/internal/logical"
)

// maxAssignments bounds the search among tables that a query names many times.
const maxAssignments = 10000

// match is a way for an index to answer part of an inner join.
type match struct {
	index *indexdef.Definition
	// scans has the query's table for each of the index's relations.
	scans []*logical.Scan
	// own holds the index's conditions over the query's columns, and conds the
	// query's that they leave to be checked.
	own, conds []*expr.Expr
	guards     []*expr.Expr
}

// matchIndex returns the index that covers most of an inner join, or nil. A
// statement reads one index, once.
func (p *builder) matchIndex(inputs []logical.Node, conds []*expr.Expr) *match {
	if p.plan.Index() != nil || p.iterating {
		return nil
	}
	var best *match
	for _, index := range p.indexes {
		s := search{builder: p, index: index, inputs: inputs, conds: conds, equal: logical.ClassesOf(conds), keys: map[string]bool{}}
		for _, c := range conds {
			s.keys[c.Key()] = true
		}
		if m := s.assign(nil); m != nil && p.readsOnePosition(m) && (best == nil || m.better(best)) {
			best = m
		}
	}
	return best
}

// better prefers more tables, then no guards, fewer tuples and more columns.
func (m *match) better(other *match) bool {
	rank := func(m *match) []float64 {
		var stored int
		for _, r := range m.index.Relations {
			stored += len(r.Stored)
		}
		return []float64{float64(len(m.scans)), -float64(len(m.guards)), float64(len(m.index.Conds)), float64(stored)}
	}
	return slices.Compare(rank(m), rank(other)) > 0
}

// readsOnePosition reports whether the statement reads m's members through the
// index alone. Another read of one would see a later state of it.
func (p *builder) readsOnePosition(m *match) bool {
	for _, s := range p.scans {
		if !slices.Contains(m.scans, s) && slices.ContainsFunc(m.scans, func(in *logical.Scan) bool { return in.Member == s.Member }) {
			p.plan.Unindexed = fmt.Sprintf("join index %s matches, but the query also reads %s.%s outside it, which would tear the answer",
				m.index.Name, s.Member.Name, s.Table.Name)
			return false
		}
	}
	return true
}

// search looks for the query's tables that stand for one index's relations.
type search struct {
	*builder
	index  *indexdef.Definition
	inputs []logical.Node
	conds  []*expr.Expr
	equal  logical.Classes
	keys   map[string]bool
	tried  int
}

func (s *search) assign(scans []*logical.Scan) *match {
	if len(scans) == len(s.index.Relations) {
		return s.check(scans)
	}
	want := s.index.Relations[len(scans)]
	for _, in := range s.inputs {
		candidate, ok := in.(*logical.Scan)
		if !ok || candidate.Locked() || candidate.Member != want.Member || !candidate.Table.SameShape(want.Table) || slices.Contains(scans, candidate) {
			continue
		}
		if s.tried++; s.tried > maxAssignments {
			return nil
		}
		if m := s.assign(append(slices.Clone(scans), candidate)); m != nil {
			return m
		}
	}
	return nil
}

// check returns the match if the query's conditions imply the index's.
func (s *search) check(scans []*logical.Scan) *match {
	m := &match{index: s.index, scans: scans}
	own := map[string]bool{}
	for _, c := range s.index.Conds {
		c = c.MapColumns(m.inQuery)
		m.own, own[c.Key()] = append(m.own, c), true
		if s.keys[c.Key()] || s.equal.Implies(c) {
			continue
		}
		guard := s.guard(c)
		if guard == nil {
			return nil
		}
		if _, known := logical.Literal(guard); !known {
			m.guards = append(m.guards, guard)
		}
	}
	equal := logical.ClassesOf(m.own)
	m.conds = slices.DeleteFunc(slices.Clone(s.conds), func(c *expr.Expr) bool { return own[c.Key()] || equal.Implies(c) })
	return m
}

// guard finds a condition of the query that can imply want.
func (s *search) guard(want *expr.Expr) *expr.Expr {
	for _, given := range s.conds {
		if guard := guardFor(given, want); guard != nil {
			if v, known := logical.Literal(guard); !known || v.Int == 1 {
				return guard
			}
		}
	}
	return nil
}

// inQuery turns one of the index's column numbers into the query's.
func (m *match) inQuery(id int) int {
	at := len(m.scans) - 1
	for m.index.Relations[at].First > id {
		at--
	}
	return id - m.index.Relations[at].First + m.scans[at].First
}
