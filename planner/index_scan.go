package planner

import (
	"cmp"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/planner/internal/logical"
)

// indexScan plans how a match is read.
type indexScan struct {
	*builder
	*match
	out *indexdef.Scan
	// stored holds the query's columns that the index holds, for each relation.
	stored []stream
	equal  logical.Classes
	// asked holds each relation's conditions on other columns.
	asked [][]*expr.Expr
	// rows estimates the tuples left after the narrowing planned so far.
	rows float64
}

// buildIndexScan plans m. It returns the inputs and conditions that remain.
func (p *builder) buildIndexScan(m *match, inputs []logical.Node, need logical.ColumnSet, cut *logical.Top) (*part, []logical.Node, []*expr.Expr) {
	n := len(m.scans)
	s := &indexScan{
		builder: p, match: m, equal: logical.ClassesOf(m.own), asked: make([][]*expr.Expr, n), rows: m.index.Tuples,
		out: &indexdef.Scan{Index: m.index, Guards: m.guards, Access: make([]indexdef.Access, n)},
	}
	covered := logical.ColumnSet{}
	for i, r := range m.index.Relations {
		s.stored = append(s.stored, stream{ids: m.scans[i].IDs(r.Stored)})
		covered = covered.With(m.scans[i].Columns())
	}
	inputs = slices.DeleteFunc(slices.Clone(inputs), func(in logical.Node) bool { t, ok := in.(*logical.Scan); return ok && slices.Contains(m.scans, t) })
	inside, outside := covered.Split(m.conds)
	across := s.narrow(inside)

	result := stream{node: &exec.Scan{Slot: len(p.plan.Reads)}}
	fetched := logical.ColumnSet{}
	for _, id := range need.With(logical.ColumnsOf(across...), logical.ColumnsOf(outside...)).Sorted() {
		if covered[id] {
			result.ids = append(result.ids, id)
			fetched[s.home(id)] = !s.holds(s.home(id))
		}
	}
	if len(inputs) > 0 || len(across) > 0 {
		cut = nil
	}
	s.planFetches(fetched, cut)
	for _, id := range result.ids {
		s.out.Output = append(s.out.Output, s.output(s.home(id)))
	}
	p.plan.Reads = append(p.plan.Reads, &plan.IndexRead{Scan: s.out})
	return p.filtered(result.part(s.rows), across), inputs, outside
}

func (s *indexScan) relationOf(id int) int { return slices.Index(s.scans, s.columns.At(id).Scan) }

func (s *indexScan) holds(id int) bool { return slices.Contains(s.stored[s.relationOf(id)].ids, id) }

func (s *indexScan) leadsKey(id int) bool { return s.stored[s.relationOf(id)].ids[0] == id }

// home returns the best place to get id's value: a key equal to it in every
// tuple, else such a stored column, else id itself.
func (s *indexScan) home(id int) int {
	for _, good := range []func(int) bool{s.leadsKey, s.holds} {
		if good(id) {
			return id
		}
		if at := slices.IndexFunc(s.equal[id], good); at >= 0 {
			return s.equal[id][at]
		}
	}
	return id
}

// narrow gives each condition on one relation to it, and returns the others.
func (s *indexScan) narrow(conds []*expr.Expr) (across []*expr.Expr) {
	stored := make([][]*expr.Expr, len(s.stored))
	seen := map[string]bool{}
	for _, c := range conds {
		moved := c.MapColumns(s.home)
		if seen[moved.Key()] {
			continue
		}
		seen[moved.Key()] = true
		ids := moved.Columns()
		if len(ids) > 0 && logical.SetOf(s.stored[s.relationOf(ids[0])].ids...).Covers(moved) {
			stored[s.relationOf(ids[0])] = append(stored[s.relationOf(ids[0])], moved)
		} else if ids = c.Columns(); len(ids) > 0 && s.columns.At(ids[0]).Scan.Columns().Covers(c) {
			s.asked[s.relationOf(ids[0])] = append(s.asked[s.relationOf(ids[0])], c)
		} else {
			across = append(across, c)
		}
	}
	for i, conds := range stored {
		a := &s.out.Access[i]
		a.Stored = s.stored[i].locate(expr.And(conds...))
		s.rows = max(1, s.rows*s.selectivity(expr.And(conds...)))
		for at, id := range s.stored[i].ids {
			if r, ok := logical.RangeOf(conds, id); ok {
				a.Bounds = append(a.Bounds, indexdef.Bounds{Position: at, Range: r})
			}
		}
	}
	return across
}

// planFetches decides what each member is asked. A filter goes first when it
// is expected to return fewer rows than there are tuples left to look up.
func (s *indexScan) planFetches(fetched logical.ColumnSet, cut *logical.Top) {
	parts, order := make([]*part, len(s.stored)), make([]int, len(s.stored))
	for i, t := range s.scans {
		parts[i], order[i] = s.buildScan(t, s.asked[i], nil), i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(s.readCost(parts[a]), s.readCost(parts[b])) })
	residual := false
	for _, i := range order {
		if s.asked[i] == nil {
			continue
		}
		if s.readCost(parts[i]) < s.lookupCost(i) {
			s.out.Access[i].First = true
			s.out.Access[i].Fetch = s.fetch(i, s.scans[i], parts[i].remote, fetched)
			s.cost += s.readCost(parts[i])
			s.rows = max(1, s.rows*s.selectivity(expr.And(s.asked[i]...)))
		} else {
			residual = true
		}
	}
	if cut != nil && !residual {
		s.planTop(cut)
	}
	s.cost += s.rows * localCost
	share := 1.0
	for i, t := range s.scans {
		a, need := &s.out.Access[i], fetched.With(logical.ColumnsOf(s.asked[i]...))
		if a.First || len(keyAnd(t, need)) == len(t.Table.Key) && s.asked[i] == nil {
			continue
		}
		a.Fetch = s.fetchByKey(i, t, need)
		a.Residual = stream{ids: t.IDs(a.Fetch.Columns)}.locate(expr.And(s.asked[i]...))
		s.cost += s.lookupCost(i)
		share *= s.selectivity(expr.And(s.asked[i]...))
	}
	s.rows = max(1, s.rows*share)
}

// lookupCost estimates fetching a relation's rows for the tuples left.
func (s *indexScan) lookupCost(relation int) float64 {
	return tripCost + min(s.rows*(1+lookupCost), s.scans[relation].Table.Rows*(1+scanCost)+1)
}

func (s *indexScan) planTop(cut *logical.Top) {
	s.out.Top = &indexdef.Top{Count: cut.Needed}
	if len(cut.Order) > 0 {
		first := cut.Order[0]
		if first.Expr.Op != expr.OpColumn || s.relationOf(first.Expr.Index) < 0 || !s.leadsKey(s.home(first.Expr.Index)) {
			s.out.Top = nil
			return
		}
		s.out.Top.Relation, s.out.Top.Desc = s.relationOf(s.home(first.Expr.Index)), first.Desc
	}
	s.rows = min(s.rows, rowsOf(cut.Needed))
}

func (s *indexScan) output(id int) indexdef.Output {
	at := s.relationOf(id)
	if s.holds(id) {
		return indexdef.Output{Relation: at, Position: slices.Index(s.stored[at].ids, id)}
	}
	return indexdef.Output{Relation: at, Fetched: true, Position: slices.Index(s.out.Access[at].Fetch.Columns, id-s.scans[at].First)}
}
