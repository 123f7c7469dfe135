package planner

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/logical"
)

// upkeep collects the reads of an index's Program.
type upkeep struct{ fetches []*indexdef.Fetch }

func defineIndex(b *binder, c *syntax.CreateIndex) (*indexdef.Definition, error) {
	j, sc, err := b.fromList(c.From, c.Where, nil)
	if err != nil {
		return nil, err
	}
	if err := checkIndexable(b, j); err != nil {
		return nil, err
	}
	blk := &block{}
	if err := blk.bindItems(b.exprs(sc, "INCLUDE"), c.Include); err != nil {
		return nil, err
	}
	included := logical.ColumnSet{}
	for _, f := range blk.fields {
		// The mysql dialect selects a boolean as a number.
		column := f.expr.BareColumn()
		if column == nil {
			return nil, fmt.Errorf("INCLUDE takes columns, and %s is none", b.columns.Format(f.expr))
		}
		included[column.Index] = true
	}

	def := &indexdef.Definition{Name: c.Name.Text, Conds: j.Conds}
	for _, s := range b.scans {
		stored := keyAnd(s, included)
		def.Relations = append(def.Relations, indexdef.Relation{
			Member: s.Member, Table: s.Table, First: s.First, Stored: stored,
			Watched: appendColumns(slices.Clone(stored), s, logical.ColumnsOf(j.Conds...)),
		})
	}
	def.Build, def.Tuples, err = program(b, def, -1)
	return def, err
}

// planUpkeep adds what follows changes, which takes a plan for each table.
func planUpkeep(b *binder, def *indexdef.Definition) (err error) {
	for i, s := range b.scans {
		r := &def.Relations[i]
		if r.Extend, _, err = program(b, def, i); err != nil {
			return err
		}
		p := newBuilder(b)
		if r.Probe = p.fetchByKey(i, s, nil); p.err != nil {
			return p.err
		}
	}
	return nil
}

func checkIndexable(b *binder, j *logical.Join) error {
	if len(j.Attached) > 0 || slices.ContainsFunc(j.Inner, func(n logical.Node) bool { _, ok := n.(*logical.Scan); return !ok }) {
		return errors.New("a join index holds inner joins of tables: outer joins, subqueries and grouping are not supported")
	}
	if len(j.Inner) < 2 {
		return errors.New("a join index joins at least two tables")
	}
	for _, s := range b.scans {
		switch {
		case s.Member == nil:
			return fmt.Errorf("mediator.%s cannot be indexed", s.Table.Name)
		case s.Table.View:
			return s.Member.Wrap(fmt.Errorf("%s is a view: index the tables beneath it", s.Table.Name))
		case s.Table.Key == nil:
			return s.Member.Wrap(fmt.Errorf("table %s has no key: a join index needs a primary key, or a unique key of NOT NULL columns,"+
				" that no inheritance child can repeat", s.Table.Name))
		}
	}
	for _, c := range j.Conds {
		if c.ReadsClock() {
			return fmt.Errorf("a join index cannot depend on the time, as %s does", b.columns.Format(c))
		}
	}
	return nil
}

// keyAnd lists s's key columns, then its other columns in ids.
func keyAnd(s *logical.Scan, ids logical.ColumnSet) []int {
	return appendColumns(slices.Clone(s.Table.Key), s, ids)
}

func appendColumns(list []int, s *logical.Scan, ids logical.ColumnSet) []int {
	for i := range s.Table.Columns {
		if ids[s.First+i] && !slices.Contains(list, i) {
			list = append(list, i)
		}
	}
	return list
}

// program plans the tuples that hold new rows of relation given, or all
// tuples when given is -1. It also estimates their number.
func program(b *binder, def *indexdef.Definition, given int) (indexdef.Program, float64, error) {
	p := newBuilder(b)
	p.upkeep = &upkeep{}
	var output []*expr.Expr
	for i, r := range def.Relations {
		for _, id := range b.scans[i].IDs(r.Stored) {
			output = append(output, b.columns.Ref(id))
		}
	}
	need := logical.ColumnsOf(output...)
	conds, fixed := logical.SpreadBounds(p.columns, def.Conds)
	parts := make([]*part, len(b.scans))
	for i, s := range b.scans {
		var own []*expr.Expr
		if own, conds = s.Columns().Split(conds); i != given {
			parts[i] = p.buildScan(s, own, need)
			continue
		}
		rows := stream{&exec.Scan{Slot: len(p.plan.Reads)}, s.IDs(def.Relations[i].Watched)}
		p.plan.Reads, p.upkeep.fetches = append(p.plan.Reads, nil), append(p.upkeep.fetches, nil)
		parts[i] = p.filtered(rows.part(1), own)
	}
	g := newGraph(p, parts, conds, fixed)
	starts := []int{given}
	if given < 0 {
		starts = g.starts()
	}
	order := g.bestOrder(starts)
	for i := range order {
		order[i].bind = order[i].bind || given >= 0
	}
	all := g.join(order, need).part
	root := &exec.Project{Input: all.node, Exprs: all.locateAll(output)}
	return indexdef.Program{Root: root, Fetches: p.upkeep.fetches}, all.rows, p.err
}

// upkeepRead gives r the next slot of a Program, and returns its columns.
func (p *builder) upkeepRead(r *remote, need logical.ColumnSet) []int {
	relation := slices.IndexFunc(p.scans, func(s *logical.Scan) bool { return s.First == r.sel.From[0].First })
	f := p.fetch(relation, p.scans[relation], r, need)
	p.plan.Reads, p.upkeep.fetches = append(p.plan.Reads, nil), append(p.upkeep.fetches, f)
	return p.scans[relation].IDs(f.Columns)
}

// fetch renders r, a read of s alone, so that it can be scrubbed: it returns
// the key, and every column that decides whether a row belongs in the answer.
func (p *builder) fetch(relation int, s *logical.Scan, r *remote, need logical.ColumnSet) *indexdef.Fetch {
	conds := logical.DistinctExprs(slices.Concat(r.sel.Where, r.residual))
	f := &indexdef.Fetch{
		Relation: relation, MaxKeys: p.maxKeys(r.sel.Keys),
		Columns: keyAnd(s, need.With(logical.ColumnsOf(conds...), logical.ColumnsOf(r.sel.Keys...))),
	}
	rows := stream{ids: s.IDs(f.Columns)}
	for _, id := range rows.ids {
		r.sel.Output = append(r.sel.Output, p.columns.Ref(id))
	}
	for _, key := range r.sel.Keys {
		f.Keys = append(f.Keys, slices.Index(rows.ids, key.Index))
	}
	f.Filter, f.Recheck = rows.locate(expr.And(conds...)), rows.locate(expr.And(r.residual...))
	f.Query = p.render(r)
	return f
}

// fetchByKey reads rows of s by their keys, or all where its member cannot be
// sent such keys.
func (p *builder) fetchByKey(relation int, s *logical.Scan, need logical.ColumnSet) *indexdef.Fetch {
	r := newRemote(s)
	if !slices.ContainsFunc(s.Table.Key, func(k int) bool { return !s.Member.SQL.Binds(s.Table.Columns[k]) }) {
		for _, id := range s.IDs(s.Table.Key) {
			r.sel.Keys = append(r.sel.Keys, p.columns.Ref(id))
		}
	}
	return p.fetch(relation, s, r, need)
}
