package physical

import (
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// Candidate is one way to run a query.
type Candidate struct {
	// Plan has its operators, reads and labels. It does not describe the result.
	Plan *plan.Plan
	// Cost is in units of one row sent by a member.
	Cost float64
}

// Build plans q, which package rewrite has been applied to.
func Build(req plan.Request, q *logical.Query) (Candidate, error) {
	b := newBuilder(q)
	b.dialect = req.Dialect
	return b.finish(q)
}

// BuildGuess plans q as a guess. It reports false if q allows none.
func BuildGuess(req plan.Request, q *logical.Query) (_ Candidate, ok bool, _ error) {
	top, ok := q.Root.(*logical.Top)
	if !ok || top.Limit == nil {
		return Candidate{}, false, nil
	}
	b := newBuilder(q)
	b.dialect = req.Dialect
	b.guessAt = top
	b.guessedLimit = expr.Param(len(req.Args), value.Int8Type)
	c, err := b.finish(q)
	return c, c.Plan.Guess != nil, err
}

// builder makes one plan.
type builder struct {
	columns  *logical.ColumnTable
	estimate estimator
	labels   labeler
	dialect  syntax.Dialect

	plan *plan.Plan
	cost float64
	// err is the first failure to render a read.
	err error

	// guessAt is the Top whose limit may be pushed beneath joins as a guess, and
	// guessedLimit is the argument that then limits the read.
	guessAt      *logical.Top
	guessedLimit *expr.Expr
	// upkeep is set while planning a join index's own reads. They go there, and not
	// into plan.
	upkeep *upkeep
	// domainRows estimates the rows of each domain planned so far.
	domainRows map[int]float64
	// shared holds the operators of each shared CTE planned so far.
	shared map[*logical.Shared]*part
	// inStep is set within a recursion's step. Its reads run once, before the first
	// round, so they cannot wait for keys.
	inStep bool
}

func newBuilder(q *logical.Query) *builder {
	labels := labeler{columns: q.Columns, byNode: map[exec.Node]string{}}
	return &builder{
		columns:    q.Columns,
		estimate:   estimator{columns: q.Columns},
		labels:     labels,
		plan:       &plan.Plan{Labels: labels.byNode},
		domainRows: map[int]float64{},
	}
}

func (b *builder) finish(q *logical.Query) (Candidate, error) {
	b.plan.Root, _ = b.project(q.Root, q.Outputs)
	return Candidate{Plan: b.plan, Cost: b.cost}, b.err
}

// project plans exprs over n, and estimates the rows.
func (b *builder) project(n logical.Node, exprs []*expr.Expr) (op *exec.Project, rows float64) {
	need := logical.ColumnsOf(exprs...)
	in := b.build(n, need)
	s := b.seal(in, need)
	return &exec.Project{Input: s.node, Exprs: s.locateAll(exprs)}, in.rows
}

// build plans n. The result has at least those columns of need that n has.
func (b *builder) build(n logical.Node, need logical.ColumnSet) *part {
	switch n := n.(type) {
	case *logical.Scan:
		return b.buildScan(n, need)
	case *logical.IndexScan:
		return b.buildIndexScan(n, need, nil)
	case *logical.Filter:
		return b.filtered(b.build(n.Input, needAlso(need, n.Conds...)), n.Conds)
	case *logical.Join:
		return b.buildJoin(n, need, nil)
	case *logical.FullJoin:
		return b.buildFullJoin(n, need)
	case *logical.Compute:
		return b.buildCompute(n, need)
	case *logical.Aggregate:
		return b.buildAggregate(n)
	case *logical.Window:
		return b.buildWindow(n, need)
	case *logical.Union:
		return b.buildUnion(n)
	case *logical.Recursion:
		return b.buildRecursion(n)
	case *logical.Repeat:
		return b.buildRepeat(n, need)
	case *logical.Top:
		return b.buildTop(n, need)
	case *logical.Values:
		op := b.labels.set(&exec.Values{Rows: n.Rows}, "values")
		return stream{op, n.IDs}.part(float64(len(n.Rows)))
	case *logical.WorkScan:
		op := b.labels.set(&exec.Work{}, "the rows of the last round")
		return stream{op, n.IDs}.part(assumedRows)
	case *logical.SharedScan:
		return b.buildShared(n)
	case *logical.DomainScan:
		op := b.labels.set(&exec.Domain{Slot: domainSlot(n.Domain)}, "the outer values")
		return stream{op, n.IDs}.part(b.domainRows[n.Domain])
	case *logical.Dependent:
		// Rewriting replaces every one.
		panic(logical.Unexpected(n))
	default:
		panic(logical.Unexpected(n))
	}
}

// needAlso returns need together with the columns that exprs read.
func needAlso(need logical.ColumnSet, exprs ...*expr.Expr) logical.ColumnSet {
	if !slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return !need.Covers(e) }) {
		return need
	}
	return need.With(logical.ColumnsOf(exprs...))
}
