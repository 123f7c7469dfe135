// Package planner turns a statement, a catalog and the join indexes into a
// plan. It does no I/O of its own. Its entry points take the mediator's
// internal types: they serve the driver, and are not for applications.
//
// Planning has two phases. Binding (bind_*.go) resolves names and types and
// yields a logical tree in which each column has one number. Building
// (build_*.go) walks that tree top-down with the conditions to apply and the
// columns needed; it lets each member's read absorb all that the member does
// exactly, and orders the joins. Building runs once for each candidate plan.
package planner

import (
	"errors"
	"fmt"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/logical"
)

// An index is passed over only when a live plan looks this many times cheaper:
// estimates are rough, and its owner built it to be used.
const indexBias = 4

// Query plans a query.
func Query(req plan.Request, q *syntax.Query) (*plan.Plan, error) {
	if err := checkPerspective(req.Perspective, q); err != nil {
		return nil, err
	}
	b, rel, err := bindQuery(req, q)
	if err != nil {
		return nil, err
	}
	if b.delegates && req.ForceIndex {
		return nil, fmt.Errorf("%w: it has an expression that only a member can compute", plan.ErrNoIndex)
	}
	var indexed *builder
	if len(req.Indexes) > 0 && !b.delegates {
		indexed = newBuilder(b)
		indexed.indexes = req.Indexes
		if err := indexed.finish(rel); err != nil {
			return nil, err
		}
	}
	matched := indexed != nil && indexed.plan.Index() != nil
	if req.ForceIndex {
		if matched {
			return indexed.plan, nil
		}
		return nil, noIndex(indexed)
	}
	live, err := bestLive(b, rel)
	if err != nil {
		return nil, err
	}
	switch {
	case matched && indexed.cost <= indexBias*live.cost+smallCost && live.cost >= overhead(req, indexed.plan.Index()):
		indexed.plan.LiveBeatsPoll = live.cost < pollCost
		return indexed.plan, nil
	case matched:
		live.plan.Unindexed = "join index " + indexed.plan.Index().Index.Name + " matches, but a live plan is cheaper"
	case indexed != nil:
		live.plan.Unindexed = indexed.plan.Unindexed
	}
	return live.plan, nil
}

// overhead is what scan waits for beside its rows.
func overhead(req plan.Request, scan *indexdef.Scan) (cost float64) {
	for i, a := range scan.Access {
		switch {
		case a.Fetch == nil && req.Current(scan.Index):
			// No fetch shows this table to be current.
			return pollCost
		case a.Fetch != nil && scan.Index.Relations[i].Member.SlowFences():
			cost = fenceCost
		}
	}
	return cost
}

// bindQuery binds a query. If we lack one of its functions it binds it again,
// with room in each table for columns that the member computes.
func bindQuery(req plan.Request, q *syntax.Query) (b *binder, rel *relation, err error) {
	for _, delegates := range []bool{false, true} {
		b = newBinder(req)
		b.root, b.delegates = q, delegates
		if rel, err = b.query(q, nil); !errors.Is(err, expr.ErrUnsupported) || req.Probe == nil {
			break
		}
	}
	return b, rel, err
}

func noIndex(tried *builder) error {
	if tried != nil && tried.plan.Unindexed != "" {
		return errors.Join(plan.ErrNoIndex, errors.New(tried.plan.Unindexed))
	}
	return plan.ErrNoIndex
}

// bestLive builds the live plan, and puts a guess before it if that is cheaper.
func bestLive(b *binder, rel *relation) (*builder, error) {
	live := newBuilder(b)
	if err := live.finish(rel); err != nil {
		return nil, err
	}
	root, ok := rel.node.(*logical.Top)
	if !ok || root.Limit == nil {
		return live, nil
	}
	guess := newBuilder(b)
	guess.guessAt = root
	if err := guess.finish(rel); err != nil {
		return nil, err
	}
	if guess.plan.Guess == nil || guess.cost >= live.cost {
		return live, nil
	}
	guess.plan.Guess.Otherwise = live.plan
	return guess, nil
}

// View checks a view's definition.
func View(req plan.Request, v *syntax.CreateView) error {
	b := newBinder(req)
	b.delegates = req.Probe != nil
	rel, err := b.view(v.Name.String(), plan.Relation{View: v, Dialect: req.Dialect, LiteralZone: req.LiteralZone})
	if err != nil {
		return err
	}
	return distinctNames(v.Name.String(), rel.fields)
}

// Index binds a join index's definition and plans its upkeep.
func Index(req plan.Request, c *syntax.CreateIndex) (*indexdef.Definition, error) {
	b := newBinder(req)
	def, err := defineIndex(b, c)
	if err != nil {
		return nil, err
	}
	return def, planUpkeep(b, def)
}

// Write plans an INSERT, UPDATE or DELETE that cannot be passed to its member.
func Write(req plan.Request, s syntax.Statement) (*plan.Write, error) {
	w, err := newBinder(req).write(s)
	if errors.Is(err, expr.ErrUnsupported) && req.Probe != nil {
		b := newBinder(req)
		b.delegates = true
		return b.write(s)
	}
	return w, err
}

// finish builds the plan that yields rel's fields.
func (p *builder) finish(rel *relation) error {
	exprs := rel.exprs()
	p.plan.Columns = p.results(rel)
	need := logical.ColumnsOf(exprs...)
	s := p.seal(p.build(rel.node, nil, need, nil), need)
	p.plan.Root = &exec.Project{Input: s.node, Exprs: s.locateAll(exprs)}
	p.plan.Notes, p.plan.Ranged, p.plan.Hidden, p.plan.OneOff = p.notes, p.ranged, p.hidden, p.oneOff
	p.plan.UsesLabels = p.usesLabels
	return p.err
}

// Check binds a query or a write, and builds no plan.
func Check(req plan.Request, s syntax.Statement) (err error) {
	if q, ok := s.(*syntax.Query); ok {
		_, _, err = bindQuery(req, q)
	} else {
		_, err = Write(req, s)
	}
	return err
}
