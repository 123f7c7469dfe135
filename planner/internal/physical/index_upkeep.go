package physical

import (
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/planner/internal/logical"
)

// PlanIndexBuild fills in def.Build and def.Tuples. q is the join that def was bound
// from, and has a scan for each relation.
func PlanIndexBuild(def *indexdef.Definition, q *logical.Query) (err error) {
	def.Build, def.Tuples, err = program(def, q, noRelation)
	return err
}

// PlanIndexUpkeep fills in the plans by which each of def's relations follows changes.
// q is as for PlanIndexBuild.
func PlanIndexUpkeep(def *indexdef.Definition, q *logical.Query) (err error) {
	for i, s := range q.Scans {
		r := &def.Relations[i]
		if r.Extend, _, err = program(def, q, i); err != nil {
			return err
		}
		b := newBuilder(q)
		r.Probe = b.fetchByKey(i, s, nil)
		if b.err != nil {
			return b.err
		}
	}
	return nil
}

// upkeep collects the reads of an indexdef.Program.
type upkeep struct {
	// scans has the table of each relation.
	scans []*logical.Scan
	// fetches has an entry for each slot. Nil stands for the new rows.
	fetches []*indexdef.Fetch
}

const noRelation = -1

// program plans the tuples that hold new rows of the relation changed, or all tuples
// if that is noRelation. It also estimates their number. Each table is read alone, so
// that its rows can be scrubbed.
func program(def *indexdef.Definition, q *logical.Query, changed int) (indexdef.Program, float64, error) {
	b := newBuilder(q)
	b.upkeep = &upkeep{scans: q.Scans}
	var output []*expr.Expr
	for i, s := range q.Scans {
		output = append(output, b.columns.Refs(s.IDs(def.Relations[i].Stored))...)
	}
	need := logical.ColumnsOf(output...)
	conds, fixed := logical.SpreadBounds(b.columns, def.Conds)
	parts := make([]*part, len(q.Scans))
	for i, s := range q.Scans {
		if i == changed {
			parts[i] = stream{&exec.Scan{Slot: b.nextSlot()}, s.IDs(def.Relations[i].Watched)}.part(1)
			b.upkeep.fetches = append(b.upkeep.fetches, nil)
		} else {
			parts[i] = b.buildScan(s, need)
		}
		var own []*expr.Expr
		own, conds = s.Columns().Split(conds)
		b.filtered(parts[i], own)
	}

	g := b.newGraph(parts, conds, fixed)
	var order []step
	if changed == noRelation {
		order = g.bestOrder(g.starts())
	} else {
		// New rows are few, so every other table is asked for their partners only.
		order = g.orderFrom(changed)
		for i := range order {
			order[i].bind = true
		}
	}
	all := b.joinInOrder(g, order, need).part
	root := &exec.Project{Input: all.stream.node, Exprs: all.stream.locateAll(output)}
	return indexdef.Program{Root: root, Fetches: b.upkeep.fetches}, all.rows, b.err
}

// addFetch gives r the next slot of a Program, and returns its columns.
func (b *builder) addFetch(r *remote, need logical.ColumnSet) []int {
	u := b.upkeep
	relation := slices.IndexFunc(u.scans, func(s *logical.Scan) bool { return s.First == r.sel.From[0].First })
	f := b.fetch(relation, u.scans[relation], r, need)
	u.fetches = append(u.fetches, f)
	return u.scans[relation].IDs(f.Columns)
}

// fetch renders r, a read of s alone, so that it can be scrubbed. It therefore reads
// the key, and every column that decides whether a row belongs in the answer.
func (b *builder) fetch(relation int, s *logical.Scan, r *remote, need logical.ColumnSet) *indexdef.Fetch {
	conds := logical.DistinctExprs(slices.Concat(r.sel.Where, r.residual))
	columns := s.KeyAnd(needAlso(need, slices.Concat(conds, r.sel.Keys)...))
	rows := stream{ids: s.IDs(columns)}
	r.sel.Output = b.columns.Refs(rows.ids)
	f := &indexdef.Fetch{
		Relation: relation,
		Query:    b.render(r),
		Columns:  columns,
		Filter:   rows.locate(expr.And(conds...)),
		Recheck:  rows.locate(expr.And(r.residual...)),
		MaxKeys:  b.estimate.maxKeys(r.sel.Keys),
	}
	for _, key := range r.sel.Keys {
		f.Keys = append(f.Keys, slices.Index(rows.ids, key.Index))
	}
	return f
}

// fetchByKey reads rows of s by their keys. It reads all rows if the member cannot be
// sent such keys.
func (b *builder) fetchByKey(relation int, s *logical.Scan, need logical.ColumnSet) *indexdef.Fetch {
	r := newRemote(s)
	unsendable := func(at int) bool { return !s.Member.SQL.Binds(s.Table.Columns[at]) }
	if !slices.ContainsFunc(s.Table.Key, unsendable) {
		r.sel.Keys = b.columns.Refs(s.IDs(s.Table.Key))
	}
	return b.fetch(relation, s, r, need)
}
