package planner

import (
	"errors"
	"fmt"

	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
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

// sharingBias is how many times cheaper it must look to compute a CTE for each mention, with
// that mention's conditions and keys, than to compute it once.
const sharingBias = 4

func bestPlan(req plan.Request, bound *bind.Bound) (physical.Candidate, error) {
	if req.ForceIndex {
		return indexedPlan(req, bound)
	}
	return cheapestPlan(req, bound)
}

// sharedOrInline returns shared, the plan that computes q's CTEs once. It returns a plan that
// computes them for each mention if that is far cheaper, or if planning shared failed.
func sharedOrInline(req plan.Request, q *syntax.Query, shared physical.Candidate, failure error) (physical.Candidate, error) {
	if failure == nil && shared.Cost <= sharingBias*physical.SmallCost {
		return shared, nil
	}
	var inline physical.Candidate
	bound, err := bindQuery(req, q, bind.Mode{Inline: true})
	if err == nil {
		inline, err = bestPlan(req, bound)
	}
	if err != nil || failure == nil && sharingBias*inline.Cost >= shared.Cost {
		return shared, failure
	}
	return inline, nil
}

// indexedPlan returns a plan that reads a join index, or says why there is none.
func indexedPlan(req plan.Request, bound *bind.Bound) (physical.Candidate, error) {
	if bound.Escapes {
		return physical.Candidate{}, fmt.Errorf("%w: it has a subquery that only a member can run", plan.ErrNoIndex)
	}
	if bound.Delegates {
		return physical.Candidate{}, fmt.Errorf("%w: it has an expression that only a member can compute", plan.ErrNoIndex)
	}
	if len(req.Indexes) == 0 {
		return physical.Candidate{}, plan.ErrNoIndex
	}
	tree := rewrite.Apply(bound.Tree, req.Indexes)
	c, err := build(req, bound, tree)
	switch {
	case err != nil:
		return physical.Candidate{}, err
	case tree.Indexed:
		c.Plan.Unindexed = tree.Unindexed
		return c, nil
	case tree.Unindexed != "":
		return physical.Candidate{}, errors.Join(plan.ErrNoIndex, errors.New(tree.Unindexed))
	}
	return physical.Candidate{}, plan.ErrNoIndex
}

// cheapestPlan chooses between a join index and the best live plan.
func cheapestPlan(req plan.Request, bound *bind.Bound) (physical.Candidate, error) {
	indexes := req.Indexes
	if bound.Delegates {
		indexes = nil
	}
	tree := rewrite.Apply(bound.Tree, indexes)
	if !tree.Indexed {
		live, err := bestLive(req, bound, tree)
		if err != nil {
			return physical.Candidate{}, err
		}
		live.Plan.Unindexed = tree.Unindexed
		return live, nil
	}

	indexed, err := build(req, bound, tree)
	if err != nil {
		return physical.Candidate{}, err
	}
	live, err := bestLive(req, bound, rewrite.Apply(bound.Tree, nil))
	if err != nil {
		return physical.Candidate{}, err
	}
	scan := indexed.Plan.Index()
	if indexed.Cost <= indexBias*live.Cost+physical.SmallCost && live.Cost >= waitCost(req, scan) {
		indexed.Plan.Unindexed = tree.Unindexed
		indexed.Plan.LiveBeatsPoll = live.Cost < pollCost
		return indexed, nil
	}
	live.Plan.Unindexed = "join index " + scan.Index.Name + " matches, but a live plan is cheaper"
	return live, nil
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
	if err != nil || bound.RunsOnce {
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
