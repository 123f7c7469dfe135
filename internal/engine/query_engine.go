package engine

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

// planForEngine keeps no plan, since each holds its arguments.
func (q *query) planForEngine(ctx context.Context) (*plan.Plan, error) {
	if q.execution.session.engine.trino == nil {
		return nil, errors.New("plan = engine needs mediator.engine=trino:<its DSN>")
	}
	if q.execution.options.Perspective == config.Projection {
		return nil, errors.New("plan = engine has no perspectives")
	}
	tree, err := q.execution.parse()
	if err != nil {
		return nil, err
	}
	p, err := withCatalog(ctx, q.execution, func(req plan.Request) (*plan.Plan, error) {
		req.Args = q.types
		h := q.execution.heed(ctx, &req)
		p, err := planner.OnEngine(req, tree.(*syntax.Query), q.execution.session.engine.trino.Catalogs, q.env)
		if err != nil {
			return nil, err
		}
		return p, h.refusal(p.Columns)
	})
	if err == nil {
		p.Notes = append(p.Notes, tornNote)
	}
	return p, err
}

// engineSource is the one read of a plan for the engine.
type engineSource struct {
	query *query
	sent  *trino.Query
}

func (q *query) readEngine(sent *trino.Query) exec.Source {
	q.execution.tracker.update(func(r *config.Report) { r.Plan, r.MayBeTorn = config.PlanEngine, true })
	return engineSource{q, sent}
}

func (s engineSource) Open(ctx context.Context, _ *value.Batch) (exec.Iterator, error) {
	rows, err := s.query.execution.session.engine.trino.Run(ctx, s.sent)
	if err != nil {
		return nil, err
	}
	return rows, nil
}
