// Package planner turns a statement, a catalog and the join indexes into a
// plan. It does no I/O of its own. Its entry points take the mediator's
// internal types: they serve the driver, and are not for applications.
//
// Planning has three phases, each with a package under planner/internal.
//
//  1. Package bind resolves names and types, and yields a tree of the nodes in package
//     logical. It finds the mistakes in a statement.
//  2. Package rewrite runs a list of named passes over that tree. They decorrelate
//     subqueries, simplify joins, match join indexes and push conditions down. A new
//     rewrite goes there.
//  3. Package physical decides what each member computes, orders the joins, and builds
//     the operators and reads. It also estimates their cost.
//
// A query may have three candidate plans: one that reads a join index, a live one that
// reads only members, and a live one that guesses how many rows a LIMIT needs. This
// package has them made, and chooses among them.
//
// A query for Trino skips the last two phases. Package trinosql writes its tree as SQL.
package planner

import (
	"errors"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/bind"
	"github.com/mediator/mediator/planner/internal/logical"
	"github.com/mediator/mediator/planner/internal/physical"
	"github.com/mediator/mediator/planner/internal/trinosql"
)

// Query plans a query.
func Query(req plan.Request, q *syntax.Query) (*plan.Plan, error) {
	if err := bind.CheckPerspective(req.Perspective, q); err != nil {
		return nil, err
	}
	bound, err := bindQuery(req, q, bind.Mode{})
	if err != nil {
		return nil, err
	}
	best, err := bestPlan(req, bound)
	if bound.Shares {
		best, err = sharedOrInline(req, q, best, err)
	}
	if err != nil && bound.Delegates && !req.ForceIndex {
		return withWholeSubqueries(req, q, err)
	}
	return best.Plan, err
}

// withWholeSubqueries plans a query in which a member has failed to compute an expression, by
// computing it here or sending the member the subquery around it. If that does not help, it
// returns the first failure.
func withWholeSubqueries(req plan.Request, q *syntax.Query, failure error) (*plan.Plan, error) {
	if bound, err := bind.Query(req, q, bind.Mode{Whole: true, Own: true}); err == nil {
		if best, err := bestPlan(req, bound); err == nil {
			return best.Plan, nil
		}
	}
	return nil, failure
}

// OnEngine plans a query as one statement for Trino, which holds env's arguments.
// Trino returns the columns that the select list reads, and that is computed here.
func OnEngine(req plan.Request, q *syntax.Query, catalogs map[string]string, env *expr.Env) (*plan.Plan, error) {
	bound, err := bindQuery(req, q, bind.Mode{Inline: true, Own: true})
	if err != nil {
		return nil, err
	}
	p, err := trinosql.Plan(bound.Tree, catalogs, env)
	p.Columns, p.Notes = bound.PlainResults, bound.Notes
	return p, err
}

// View checks a view's definition.
func View(req plan.Request, v *syntax.CreateView) error { return bind.View(req, v) }

// Index binds a join index's definition and plans its upkeep.
func Index(req plan.Request, c *syntax.CreateIndex) (*indexdef.Definition, error) {
	def, join, err := defineIndex(req, c)
	if err != nil {
		return nil, err
	}
	return def, physical.PlanIndexUpkeep(def, join)
}

// Check returns the error that a query or a write has, if any. It only binds a query,
// and builds no plan for it.
func Check(req plan.Request, s syntax.Statement) (err error) {
	if q, ok := s.(*syntax.Query); ok {
		_, err = bindQuery(req, q, bind.Mode{Own: true})
	} else {
		_, err = Writes(req, s)
	}
	return err
}

func bindQuery(req plan.Request, q *syntax.Query, mode bind.Mode) (*bind.Bound, error) {
	return delegatingIfNeeded(req, func(delegate bool) (*bind.Bound, error) {
		mode.Delegate = delegate
		return bind.Query(req, q, mode)
	})
}

// delegatingIfNeeded calls try. If the statement has a function that the mediator
// lacks, it calls try again and lets members compute such functions.
func delegatingIfNeeded[T any](req plan.Request, try func(delegate bool) (T, error)) (T, error) {
	out, err := try(false)
	if errors.Is(err, expr.ErrUnsupported) && req.Probe != nil {
		return try(true)
	}
	return out, err
}

// defineIndex returns as much of a definition as queries need to be matched with it,
// and the join that it holds.
func defineIndex(req plan.Request, c *syntax.CreateIndex) (*indexdef.Definition, *logical.Query, error) {
	def, join, err := bind.Index(req, c)
	if err != nil {
		return nil, nil, err
	}
	return def, join, physical.PlanIndexBuild(def, join)
}
