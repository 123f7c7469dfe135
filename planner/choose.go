package planner

import (
	"errors"
	"fmt"

	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/planner/internal/bind"
	"github.com/mediator/mediator/planner/internal/physical"
	"github.com/mediator/mediator/planner/internal/rewrite"
)

// An index is passed over only when a live plan looks this many times cheaper:
// estimates are rough, and its owner built it to be used.
const indexBias = 4

// These are waits of a read through an index, in the units of physical.Candidate.Cost.
const (
	fenceCost = 3000 // a slow fence's look for DDL
	pollCost  = 3000 // a poll of each member, with its check of the catalog
)

// indexedPlan returns a plan that reads a join index, or says why there is none.
func indexedPlan(req plan.Request, bound *bind.Bound) (*plan.Plan, error) {
	if bound.Delegates {
		return nil, fmt.Errorf("%w: it has an expression that only a member can compute", plan.ErrNoIndex)
	}
	if len(req.Indexes) == 0 {
		return nil, plan.ErrNoIndex
	}
	tree := rewrite.Apply(bound.Tree, req.Indexes)
	c, err := build(req, bound, tree)
	switch {
	case err != nil:
		return nil, err
	case tree.Indexed:
		c.Plan.Unindexed = tree.Unindexed
		return c.Plan, nil
	case tree.Unindexed != "":
		return nil, errors.Join(plan.ErrNoIndex, errors.New(tree.Unindexed))
	}
	return nil, plan.ErrNoIndex
}

// cheapestPlan chooses between a join index and the best live plan.
func cheapestPlan(req plan.Request, bound *bind.Bound) (*plan.Plan, error) {
	indexes := req.Indexes
	if bound.Delegates {
		indexes = nil
	}
	tree := rewrite.Apply(bound.Tree, indexes)
	if !tree.Indexed {
		live, err := bestLive(req, bound, tree)
		if err != nil {
			return nil, err
		}
		live.Plan.Unindexed = tree.Unindexed
		return live.Plan, nil
	}

	indexed, err := build(req, bound, tree)
	if err != nil {
		return nil, err
	}
	live, err := bestLive(req, bound, rewrite.Apply(bound.Tree, nil))
	if err != nil {
		return nil, err
	}
	scan := indexed.Plan.Index()
	if indexed.Cost <= indexBias*live.Cost+physical.SmallCost && live.Cost >= waitCost(req, scan) {
		indexed.Plan.Unindexed = tree.Unindexed
		indexed.Plan.LiveBeatsPoll = live.Cost < pollCost
		return indexed.Plan, nil
	}
	live.Plan.Unindexed = "join index " + scan.Index.Name + " matches, but a live plan is cheaper"
	return live.Plan, nil
}

// waitCost estimates what scan waits for beside its rows.
func waitCost(req plan.Request, scan *indexdef.Scan) (cost float64) {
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

// bestLive builds the live plan, and puts a guess before it if that is cheaper.
func bestLive(req plan.Request, bound *bind.Bound, tree rewrite.Result) (physical.Candidate, error) {
	live, err := build(req, bound, tree)
	if err != nil {
		return live, err
	}
	guess, ok, err := physical.BuildGuess(req, tree.Query)
	if err != nil || !ok || guess.Cost >= live.Cost {
		return live, err
	}
	describe(guess.Plan, bound)
	guess.Plan.Guess.Otherwise = live.Plan
	return guess, nil
}

// build makes a whole plan of tree, which is bound's tree once rewritten.
func build(req plan.Request, bound *bind.Bound, tree rewrite.Result) (physical.Candidate, error) {
	c, err := physical.Build(req, tree.Query)
	describe(c.Plan, bound)
	return c, err
}

// describe gives p what binding has found out, which is the same for every candidate.
func describe(p *plan.Plan, bound *bind.Bound) {
	p.Columns = bound.Results
	p.Notes = bound.Notes
	p.Ranged = bound.Ranged
	p.Hidden = bound.Hidden
	p.OneOff = bound.OneOff
	p.UsesLabels = bound.UsesLabels
}
