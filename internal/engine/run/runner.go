package run

import (
	"context"
	"fmt"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/conns"
	"github.com/mediator/mediator/internal/engine/registry"
	"github.com/mediator/mediator/internal/engine/result"
	"github.com/mediator/mediator/internal/engine/route"
	"github.com/mediator/mediator/internal/engine/zones"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/telemetry"
	"github.com/mediator/mediator/internal/trino"
)

// Settings is what a Runner needs of its session's settings. See settings.Manager.
type Settings interface {
	route.Queriers
	liveSettings
	Stateful() bool
	Departures(ctx context.Context, m *member.Member, offline bool) (member.Departures, error)
}

// Runner runs the planned queries of one session.
type Runner struct {
	// Defaults holds the keys from the DSN, and ReadOnly is mediator.readonly.
	Defaults config.Options
	ReadOnly bool
	Registry *registry.Registry
	Writes   *registry.WriteTimes
	// Trino is nil unless mediator.engine is set.
	Trino *trino.Client
	Hub   *telemetry.Hub

	// The rest belongs to the session.
	Conns    *conns.Set
	Settings Settings
	Catalog  *catalog.Scope
	Resolver *Resolver
	Zones    *zones.Session
}

// Options returns the keys of c over the defaults. A session with a transaction or other
// state uses no snapshot unless the call itself asks for that.
func (r *Runner) Options(c *Call) config.Options {
	defaults := r.Defaults
	if r.Settings.Stateful() {
		defaults.Fallback = ""
		if defaults.Plan == config.PlanSnapshot {
			defaults.Plan = ""
		}
	}
	return c.Options.Over(defaults)
}

// Query answers c live, from a join index or on Trino. The flag userTables is its route's.
func (r *Runner) Query(ctx context.Context, c *Call, userTables bool) (_ result.Rows, err error) {
	defer func() {
		if memory.Refused(err) && r.Options(c).Plan != config.PlanEngine {
			err = fmt.Errorf("%w; raise it, or run the query on Trino with mediator.engine and plan = engine", err)
		}
	}()
	q, err := r.newQuery(c, userTables)
	if err != nil {
		return nil, err
	}
	q.useZone(ctx)
	for mayRetry := r.Conns.Tx == nil; ; mayRetry = false {
		p, it, err := q.start(ctx)
		if err != nil {
			return nil, err
		}
		// Some reads begin, or meet a changed column, only with the first batch.
		rows, err := q.Deliver(p.Columns, it)
		m := q.outdated(err)
		if m == nil || !mayRetry {
			return rows, err
		}
		r.Catalog.Forget(m)
	}
}

func (r *Runner) newQuery(c *Call, userTables bool) (*Query, error) {
	q := &Query{runner: r, call: c, choice: r.Options(c).Plan}
	if err := q.convertArguments(); err != nil {
		return nil, err
	}
	stateful := r.Settings.Stateful()
	if (q.choice == config.PlanIndex || q.choice == config.PlanEngine) && userTables && stateful {
		what := "engine"
		if q.choice == config.PlanIndex {
			what = "join index"
		}
		return nil, fmt.Errorf("plan = %s, but no %s is used in a transaction or on a connection with session state", q.choice, what)
	}
	if !userTables || stateful {
		q.choice = config.PlanLive
	}
	return q, nil
}
