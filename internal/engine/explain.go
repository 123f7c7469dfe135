package engine

import (
	"context"
	"errors"
	"time"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/result"
	"github.com/mediator/mediator/internal/engine/route"
	"github.com/mediator/mediator/internal/engine/run"
	"github.com/mediator/mediator/internal/engine/write"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/value"
)

// explain answers EXPLAIN: one text column, whose first row names the plan.
func (x *execution) explain(ctx context.Context) (outcome, error) {
	if o := x.call.Outline; o.Kind != outline.KindQuery && (o.Kind != outline.KindWrite || o.Analyze) {
		return outcome{}, errors.New("EXPLAIN takes a query or a write, and EXPLAIN ANALYZE a query")
	}
	if x.call.Tracker == nil {
		x.call.Tracker = result.NewSilentTracker()
	}
	lines, err := x.explanation(ctx)
	if err != nil {
		return outcome{}, err
	}
	batch := value.NewBatch([]value.Type{value.TextType}, len(lines))
	for _, line := range lines {
		batch.AppendRow([]value.Value{value.OfText(line)})
	}
	rows, err := result.OfBatch([]plan.Column{{Name: "plan", Type: value.TextType}}, batch)
	return outcome{rows: rows}, err
}

func (x *execution) explanation(ctx context.Context) (run.Lines, error) {
	if x.runner.UsesSnapshots(&x.call) {
		return x.runner.ExplainSnapshots(ctx, &x.call)
	}
	r, err := x.findRoute(ctx)
	switch {
	case err != nil:
		return nil, err
	case x.call.Outline.Kind == outline.KindQuery && !x.passes(r):
		return x.runner.Explain(ctx, &x.call, r.UserTables)
	case r.SQL != "":
		return x.explainPassthrough(ctx, r)
	}
	w, err := write.Plan(ctx, x.runner, &x.call, r)
	if err != nil {
		return nil, err
	}
	return w.Explain()
}

func (x *execution) explainPassthrough(ctx context.Context, r *route.Route) (lines run.Lines, _ error) {
	lines.Add(0, "%s %s", config.PlanPassthrough, r.Member.Name)
	lines.Add(1, "%s: %s", r.Member.Name, r.SQL)
	if !x.call.Outline.Analyze {
		return lines, nil
	}
	x.wantRows = true
	out, err := x.passthrough(ctx, r)
	if err != nil {
		return nil, err
	}
	n, err := result.Drain(out.rows)
	lines[0] += run.Measured(int(n), time.Since(x.call.Began))
	return lines, err
}
