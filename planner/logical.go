package planner

import (
	"maps"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
)

// node is a logical operator. Building never changes one.
type node interface {
	// provides lists the columns that it can yield.
	provides() columnSet
}

// scan reads a table, whose i-th column is first+i. The mediator's own tables
// have no member.
type scan struct {
	member *member.Member
	table  *schema.Table
	first  int
	// copied is set when it is read from a snapshot.
	copied bool
	lock   syntax.Lock
	// room is how many column numbers it has. Binding sets optional when it has
	// passed an outer join that makes up rows for it.
	room     int
	optional bool
}

// join is the inner join of inputs, then each attachment in turn, then conds.
// Every FROM and WHERE takes this one form, with simple derived tables and
// views merged in, so that their spelling does not limit the join order. With
// no inputs it is one empty row.
type join struct {
	inputs   []node
	attached []attachment
	conds    []*expr.Expr
}

// attachment is a join that loses no row: a left join on conds, or a mark join
// that sets column mark to key IN (value).
type attachment struct {
	kind       exec.JoinKind
	right      node
	conds      []*expr.Expr
	key, value *expr.Expr
	mark       int
	// single is set when right has exactly one row.
	single bool
	// outer, if set, are the values that right depends on. It reads their distinct
	// combinations by a domainScan, and column domain numbers each row's own.
	outer  []*expr.Expr
	domain int
}

// domainScan yields the combinations of the attachment with this domain: the
// number of each, then its values.
type domainScan struct {
	domain int
	ids    []int
}

// fullJoin keeps the unmatched rows of both sides.
type fullJoin struct {
	left, right node
	conds       []*expr.Expr
}

// window adds the columns ids to its input.
type window struct {
	input     node
	partition []*expr.Expr
	order     []expr.SortKey
	calls     []expr.WindowCall
	ids       []int
}

// recursion yields, as the columns ids, the rows of anchor, then those that step
// makes of the rows yielded last. With keys it yields no row twice.
type recursion struct {
	anchor, step *union
	ids          []int
	keys         []*expr.Expr
}

// workScan yields the rows that the recursion around it yielded last.
type workScan struct{ ids []int }

// compute adds columns to its input.
type compute struct {
	input node
	ids   []int
	exprs []*expr.Expr
}

// aggregate yields the columns groupIDs and callIDs.
type aggregate struct {
	input    node
	groups   []*expr.Expr
	groupIDs []int
	calls    []expr.Aggregate
	callIDs  []int
}

// union yields the rows of each branch in turn: its exprs as the columns ids.
type union struct {
	branches []node
	exprs    [][]*expr.Expr
	ids      []int
}

// constants yields rows as the columns ids.
type constants struct {
	rows [][]*expr.Expr
	ids  []int
}

// repeat yields each row of its input so many times.
type repeat struct {
	input node
	times *expr.Expr
}

// top sorts and cuts its input. need is limit plus offset.
type top struct {
	input               node
	order               []expr.SortKey
	limit, offset, need *expr.Expr
}

func (s *scan) provides() columnSet {
	set := columnSet{}
	for i := range s.table.Columns {
		set[s.first+i] = true
	}
	return set
}

func (j *join) provides() columnSet {
	set := columnSet{}
	for _, in := range j.inputs {
		maps.Copy(set, in.provides())
	}
	for _, a := range j.attached {
		maps.Copy(set, a.provides())
	}
	return set
}

func (a attachment) provides() columnSet {
	switch {
	case a.kind == exec.Mark:
		return setOf(a.mark)
	case a.outer != nil:
		return a.right.provides().with(setOf(a.domain))
	}
	return a.right.provides()
}

func (s *domainScan) provides() columnSet { return setOf(s.ids...) }

func (j *fullJoin) provides() columnSet { return j.left.provides().with(j.right.provides()) }

func (w *window) provides() columnSet { return w.input.provides().with(setOf(w.ids...)) }

func (r *recursion) provides() columnSet { return setOf(r.ids...) }

func (s *workScan) provides() columnSet { return setOf(s.ids...) }

func (c *compute) provides() columnSet { return c.input.provides().with(setOf(c.ids...)) }

func (a *aggregate) provides() columnSet { return setOf(slices.Concat(a.groupIDs, a.callIDs)...) }

func (u *union) provides() columnSet { return setOf(u.ids...) }

func (c *constants) provides() columnSet { return setOf(c.ids...) }

func (r *repeat) provides() columnSet { return r.input.provides() }

func (t *top) provides() columnSet { return t.input.provides() }

// joinOf returns the inner join of nodes, as a new join that the caller may extend.
func joinOf(nodes ...node) *join {
	out := &join{}
	for _, n := range nodes {
		j, ok := n.(*join)
		if !ok {
			out.inputs = append(out.inputs, n)
			continue
		}
		if len(j.inputs) == 0 && len(j.attached) > 0 {
			out.inputs = append(out.inputs, &join{})
		}
		out.inputs = append(out.inputs, j.inputs...)
		out.attached = append(out.attached, j.attached...)
		out.conds = append(out.conds, j.conds...)
	}
	return out
}

func sortExprs(order []expr.SortKey) []*expr.Expr {
	exprs := make([]*expr.Expr, len(order))
	for i, k := range order {
		exprs[i] = k.Expr
	}
	return exprs
}
