package physical

import (
	"cmp"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/planner/internal/logical"
)

// indexScan plans how a query reads a join index. Its lists have an entry for each
// of the index's relations.
type indexScan struct {
	builder *builder
	scans   []*logical.Scan
	out     *indexdef.Scan
	// stored holds the query's columns that the index stores.
	stored []stream
	// asked holds the conditions on other columns, for which the member must be asked.
	asked [][]*expr.Expr
	// equal tells the columns that are equal in every tuple.
	equal logical.Classes
	// rows estimates the tuples left by the conditions planned so far.
	rows float64
}

// buildIndexScan plans n. If top is set, it may leave out rows that are not among
// top's first.
func (b *builder) buildIndexScan(n *logical.IndexScan, need logical.ColumnSet, top *logical.Top) *part {
	s := &indexScan{
		builder: b,
		scans:   n.Scans,
		out:     &indexdef.Scan{Index: n.Index, Guards: n.Guards, Access: make([]indexdef.Access, len(n.Scans))},
		asked:   make([][]*expr.Expr, len(n.Scans)),
		equal:   logical.ClassesOf(n.Known),
		rows:    n.Index.Tuples,
	}
	for i, r := range n.Index.Relations {
		s.stored = append(s.stored, stream{ids: n.Scans[i].IDs(r.Stored)})
	}
	across := s.distribute(n.Conds)
	if len(across) > 0 {
		top = nil
	}

	need = needAlso(need, across...)
	result := stream{node: &exec.Scan{Slot: b.nextSlot()}}
	fetched := logical.ColumnSet{}
	for _, id := range n.Columns().Sorted() {
		if !need[id] {
			continue
		}
		result.ids = append(result.ids, id)
		if source := s.source(id); !s.stores(source) {
			fetched[source] = true
		}
	}
	s.planFetches(fetched, top)
	for _, id := range result.ids {
		s.out.Output = append(s.out.Output, s.output(s.source(id)))
	}
	b.plan.Reads = append(b.plan.Reads, &plan.IndexRead{Scan: s.out})
	return b.filtered(result.part(s.rows), across)
}

// relationOf returns the relation that has a column, or -1.
func (s *indexScan) relationOf(id int) int {
	return slices.Index(s.scans, s.builder.columns.At(id).Scan)
}

func (s *indexScan) stores(id int) bool { return slices.Contains(s.stored[s.relationOf(id)].ids, id) }

func (s *indexScan) leadsKey(id int) bool { return s.stored[s.relationOf(id)].ids[0] == id }

// source returns the best column to take id's value from, among id and those equal to
// it. The first column of a key is best, and any other stored column is next.
func (s *indexScan) source(id int) int {
	for _, good := range []func(int) bool{s.leadsKey, s.stores} {
		if good(id) {
			return id
		}
		if at := slices.IndexFunc(s.equal[id], good); at >= 0 {
			return s.equal[id][at]
		}
	}
	return id
}

// distribute gives each relation the conditions on it alone, and returns the others.
func (s *indexScan) distribute(conds []*expr.Expr) (across []*expr.Expr) {
	onStored := make([][]*expr.Expr, len(s.scans))
	seen := map[string]bool{}
	for _, c := range conds {
		moved := c.MapColumns(s.source)
		if seen[moved.Key()] {
			continue
		}
		seen[moved.Key()] = true
		if at := s.firstRelation(moved); at >= 0 && logical.SetOf(s.stored[at].ids...).Covers(moved) {
			onStored[at] = append(onStored[at], moved)
		} else if at := s.firstRelation(c); at >= 0 && s.scans[at].Columns().Covers(c) {
			s.asked[at] = append(s.asked[at], c)
		} else {
			across = append(across, c)
		}
	}
	for i, conds := range onStored {
		a := &s.out.Access[i]
		a.Stored = s.stored[i].locate(expr.And(conds...))
		s.rows = max(1, s.rows*s.shareOf(conds))
		for at, id := range s.stored[i].ids {
			if r, ok := logical.RangeOf(conds, id); ok {
				a.Bounds = append(a.Bounds, indexdef.Bounds{Position: at, Range: r})
			}
		}
	}
	return across
}

// firstRelation returns the relation of the first column that e reads, or -1.
func (s *indexScan) firstRelation(e *expr.Expr) int {
	ids := e.Columns()
	if len(ids) == 0 {
		return -1
	}
	return s.relationOf(ids[0])
}

func (s *indexScan) shareOf(conds []*expr.Expr) float64 {
	return s.builder.estimate.selectivity(expr.And(conds...))
}

// planFetches decides what each member is asked. fetched holds the columns of the
// result that the index does not store.
func (s *indexScan) planFetches(fetched logical.ColumnSet, top *logical.Top) {
	b := s.builder
	allFiltered := s.planFilters(fetched)
	if top != nil && allFiltered {
		s.planTop(top)
	}
	b.cost += s.rows * localCost

	// The other relations are looked up by key, if the index lacks anything of them.
	share := 1.0
	for i, table := range s.scans {
		a := &s.out.Access[i]
		need := needAlso(fetched, s.asked[i]...)
		keySuffices := len(table.KeyAnd(need)) == len(table.Table.Key) && s.asked[i] == nil
		if a.First || keySuffices {
			continue
		}
		a.Fetch = b.fetchByKey(i, table, need)
		a.Residual = stream{ids: table.IDs(a.Fetch.Columns)}.locate(expr.And(s.asked[i]...))
		b.cost += s.lookupCost(i)
		share *= s.shareOf(s.asked[i])
	}
	s.rows = max(1, s.rows*share)
}

// planFilters sends a relation's conditions to its member before the index is read,
// where that is cheaper than looking up the tuples that are left. It reports whether
// all conditions were sent so.
func (s *indexScan) planFilters(fetched logical.ColumnSet) (all bool) {
	b := s.builder
	type filter struct {
		relation int
		read     *remote
		cost     float64
	}
	var filters []filter
	for i, table := range s.scans {
		if s.asked[i] != nil {
			in := b.filtered(b.buildScan(table, nil), s.asked[i])
			filters = append(filters, filter{i, in.remote, b.estimate.readCost(in)})
		}
	}
	slices.SortStableFunc(filters, func(x, y filter) int { return cmp.Compare(x.cost, y.cost) })
	all = true
	for _, f := range filters {
		if f.cost >= s.lookupCost(f.relation) {
			all = false
			continue
		}
		a := &s.out.Access[f.relation]
		a.First = true
		a.Fetch = b.fetch(f.relation, s.scans[f.relation], f.read, fetched)
		b.cost += f.cost
		s.rows = max(1, s.rows*s.shareOf(s.asked[f.relation]))
	}
	return all
}

// lookupCost estimates fetching a relation's rows for the tuples left.
func (s *indexScan) lookupCost(relation int) float64 {
	return tripCost + min(s.rows*(1+lookupCost), s.scans[relation].Table.Rows*(1+scanCost)+1)
}

// planTop lets the index stop early, if top has no order or sorts by a key first.
func (s *indexScan) planTop(top *logical.Top) {
	out := &indexdef.Top{Count: top.Needed}
	if len(top.Order) > 0 {
		first := top.Order[0]
		if first.Expr.Op != expr.OpColumn || s.relationOf(first.Expr.Index) < 0 {
			return
		}
		source := s.source(first.Expr.Index)
		if !s.leadsKey(source) {
			return
		}
		out.Relation, out.Desc = s.relationOf(source), first.Desc
	}
	s.out.Top = out
	s.rows = min(s.rows, rowsOf(top.Needed))
}

func (s *indexScan) output(id int) indexdef.Output {
	at := s.relationOf(id)
	if s.stores(id) {
		return indexdef.Output{Relation: at, Position: slices.Index(s.stored[at].ids, id)}
	}
	position := slices.Index(s.out.Access[at].Fetch.Columns, id-s.scans[at].First)
	return indexdef.Output{Relation: at, Fetched: true, Position: position}
}
