package run

import (
	"context"
	"errors"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/trino"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner"
)

const tornNote = "Trino reads each table by itself, so its answer can be torn: it may mix states of one member"

// planForTrino keeps no plan, since each holds its arguments.
func (q *Query) planForTrino(ctx context.Context) (*plan.Plan, error) {
	if q.runner.Trino == nil {
		return nil, errors.New("plan = engine needs mediator.engine=trino:<its DSN>")
	}
	if q.call.Options.Perspective == config.Projection {
		return nil, errors.New("plan = engine has no perspectives")
	}
	tree, err := q.call.Parse()
	if err != nil {
		return nil, err
	}
	p, err := Bind(ctx, q.runner.Resolver, q.call, func(req plan.Request) (*plan.Plan, error) {
		req.Args, req.Arrays = q.types, q.arrays
		check := q.checkDepartures(ctx, &req)
		p, err := planner.OnEngine(req, tree.(*syntax.Query), q.runner.Trino.Catalogs, q.env)
		if err != nil {
			return nil, err
		}
		return p, check.refusal(p.Columns)
	})
	if err == nil {
		p.Notes = append(p.Notes, tornNote)
	}
	return p, err
}

// trinoSource is the one read of a plan for Trino.
type trinoSource struct {
	client *trino.Client
	sent   *trino.Query
}

func (q *Query) readTrino(sent *trino.Query) exec.Source {
	q.call.Tracker.Update(func(r *config.Report) { r.Plan, r.MayBeTorn = config.PlanEngine, true })
	return trinoSource{q.runner.Trino, sent}
}

func (s trinoSource) Open(ctx context.Context, _ *value.Batch) (exec.Iterator, error) {
	rows, err := s.client.Run(ctx, s.sent)
	if err != nil {
		return nil, err
	}
	return rows, nil
}
