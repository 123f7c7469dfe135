package run

import (
	"context"
	"math"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/value"
)

// A plan guesses when it cuts its first read short in the hope that enough rows are left
// for the query's LIMIT. If too few are, it runs again with more, and at last without a limit.

// guessLimits returns the limits to try for a guess, each far above the last.
func guessLimits(g *plan.Guess, env *expr.Env) (count int64, limits []int64) {
	const most = 100_000
	n, errCount := g.Count.Constant(env)
	need, errNeed := g.Need.Constant(env)
	if errCount != nil || errNeed != nil || n.IsNull() || n.Int < 0 || need.Int < n.Int {
		return 0, nil
	}
	for limit := math.Ceil(max(1, float64(need.Int)*g.Factor)); limit <= most && len(limits) < 2; limit *= 32 {
		limits = append(limits, int64(limit))
	}
	return n.Int, limits
}

func withLimit(env *expr.Env, limit int64) *expr.Env {
	limited := &expr.Env{Args: append(slices.Clip(env.Args), value.OfInt(limit)), Now: env.Now, Zone: env.Zone, Memory: env.Memory}
	if env.Encode != nil {
		limited.Encode = func(i int, to value.Type) (value.Value, error) {
			if i == len(env.Args) {
				return value.OfInt(limit), nil
			}
			return env.Encode(i, to)
		}
	}
	return limited
}

// guess returns the answer of a guessing plan, or nil if it fell short. Each try
// is a whole run, so that the answer comes from one state of each member.
func (q *Query) guess(ctx context.Context, p *plan.Plan) (exec.Iterator, error) {
	count, limits := guessLimits(p.Guess, q.env)
	for _, limit := range limits {
		it, sources, err := q.run(ctx, p, withLimit(q.env, limit))
		if err != nil {
			return nil, err
		}
		rows, err := exec.Collect(it, q.call.memory.For("the first rows of a sort"))
		if err != nil {
			return nil, err
		}
		source, live := sources[p.Guess.Slot].(*liveSource)
		if count == 0 || rows != nil && int64(rows.N) == count || live && source.endedBefore(limit) {
			return exec.Batches(rows), nil
		}
	}
	return nil, nil
}
