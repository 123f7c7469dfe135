package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/snapdef"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/snapshots"
)

// copies is the snapshots that one run of a query reads.
type copies struct {
	// places says which table each name means.
	places map[string]catalog.Place
	chosen []snapdef.Copy
	// variant is set on the further runs of the scalar perspective.
	variant bool
}

func nameKey(name syntax.Name) string { return fmt.Sprint([]syntax.Ident(name)) }

// readsCopies reports whether the statement is a query that snapshots can answer.
func (x *execution) readsCopies() bool {
	return x.statement.outline.Kind == outline.KindQuery && slices.ContainsFunc(x.statement.outline.Tables, func(ref outline.TableRef) bool {
		return !isOwnTable(ref.Name) && !slices.ContainsFunc(x.session.engine.catalog.All, func(m *member.Member) bool { return m.IsSystem(ref.Name) })
	})
}

// needs finds the tables that an outline reads, also through views.
func (q *query) needs(ctx context.Context, tables []outline.TableRef, holdings catalog.Holdings, needs []snapdef.Need) (_ []snapdef.Need, err error) {
	for _, ref := range tables {
		key := nameKey(ref.Name)
		if _, seen := q.copies.places[key]; seen || ref.New || isOwnTable(ref.Name) {
			continue
		}
		if v := q.execution.session.engine.definitions.view(ref.Name); v != nil {
			q.copies.places[key] = catalog.Place{}
			if needs, err = q.needs(ctx, v.tables, holdings, needs); err != nil {
				return nil, err
			}
			continue
		}
		p, found := q.execution.session.engine.catalog.LocateCopy(ref.Name, holdings)
		if p.Member == nil || !found && q.execution.settings().MaxAge != nil {
			f, err := q.execution.session.engine.catalog.Locate(ctx, catalog.Pools, ref)
			if err != nil {
				return nil, err
			}
			p = f.Place
		}
		at := slices.IndexFunc(needs, func(n snapdef.Need) bool { return n.Member == p.Member })
		if at < 0 {
			at, needs = len(needs), append(needs, snapdef.Need{Member: p.Member})
		}
		q.copies.places[key], needs[at].Tables = p, append(needs[at].Tables, p.TableName)
	}
	return needs, nil
}

// cut chooses the query's snapshots. A dry one refreshes nothing.
func (q *query) cut(ctx context.Context, dry bool, down ...string) (*snapdef.Cut, error) {
	holdings, err := q.execution.session.engine.snapshots.Holdings(ctx)
	if err != nil {
		return nil, err
	}
	q.choice, q.copies = config.PlanSnapshot, &copies{places: map[string]catalog.Place{}}
	needs, err := q.needs(ctx, q.execution.statement.outline.Tables, holdings, nil)
	if err != nil {
		return nil, err
	}
	const maxScalar = 6
	scalar := q.execution.options.Perspective == config.Scalar
	if scalar && len(needs) > maxScalar {
		return nil, fmt.Errorf("perspective = scalar takes at most %d members, and the query reads %d", maxScalar, len(needs))
	}
	cut := &snapdef.Cut{Time: q.execution.began, Release: func() {}}
	if len(needs) > 0 {
		cut, err = q.execution.session.engine.snapshots.Choose(ctx, snapdef.Query{Needs: needs, Options: q.execution.settings(), Down: down, Dry: dry, Around: scalar, Asked: q.execution.tracker.Asked})
		if err != nil {
			return nil, err
		}
	}
	q.copies.chosen = cut.Copies
	q.execution.tracker.update(func(r *config.Report) {
		r.Plan, r.Index, r.Cut, r.Staleness = config.PlanSnapshot, "", cut.Time, 0
		for _, c := range cut.Copies {
			r.Snapshots, r.Weak = append(r.Snapshots, c.SnapshotUse), r.Weak || c.Band == string(snapshots.Outside)
			r.Staleness = max(r.Staleness, q.execution.began.Sub(c.TakenAt))
		}
	})
	return cut, nil
}

// fromCopies answers the query from snapshots.
func (x *execution) fromCopies(ctx context.Context, down ...string) (Rows, error) {
	q, err := x.newQuery(true)
	if err != nil {
		return nil, err
	}
	q.useZone(ctx)
	if len(down) == 0 {
		q.execution.session.engine.learnZone(ctx)
	}
	cut, err := q.cut(ctx, false, down...)
	if err != nil {
		return nil, err
	}
	columns, it, err := q.openCopies(ctx)
	if err != nil {
		cut.Release()
		return nil, err
	}
	return q.deliver(columns, &releasing{it, cut.Release})
}

func (q *query) openCopies(ctx context.Context) ([]plan.Column, exec.Iterator, error) {
	p, it, err := q.runCopies(ctx)
	if err != nil {
		return nil, nil, err
	}
	if p.Ranged != nil {
		return q.withRanges(ctx, p, it)
	}
	return p.Columns, it, nil
}

func (q *query) runCopies(ctx context.Context) (*plan.Plan, exec.Iterator, error) {
	p, err := q.plan(ctx)
	if err != nil {
		return nil, nil, err
	}
	return q.open(ctx, p)
}

// fallBack answers from snapshots if err says that a member is unreachable and
// the statement allows that. Otherwise it returns err.
func (x *execution) fallBack(ctx context.Context, err error) (outcome, error) {
	named, ok := errors.AsType[*member.Error](err)
	if !ok || x.settings().Fallback != config.PlanSnapshot || !x.readsCopies() || ctx.Err() != nil {
		return outcome{}, err
	}
	if m, _ := x.session.member(named.Member); m == nil || !m.Unreachable(err) {
		return outcome{}, err
	}
	rows, failure := x.fromCopies(ctx, named.Member)
	if failure != nil {
		return outcome{}, fmt.Errorf("%w; and snapshots cannot answer instead: %w", err, failure)
	}
	x.session.engine.hub.ToSnapshot.Add(1)
	x.session.engine.hub.Log.DebugContext(ctx, "query runs on snapshots", "reason", err)
	x.tracker.fellBack(err.Error())
	return outcome{rows: rows}, nil
}

func (c *copies) of(name string) snapdef.Snapshot {
	return c.chosen[slices.IndexFunc(c.chosen, func(one snapdef.Copy) bool { return one.Member == name })].Snapshot
}

// bands says how the snapshots stand to the cut: the primary's ranks first, and
// the others by their distance.
func (c *copies) bands(primary string) map[string]plan.Band {
	away := func(one snapdef.Copy) time.Duration {
		if strings.EqualFold(one.Member, primary) {
			return -1
		}
		return one.Distance.Abs()
	}
	bands := map[string]plan.Band{}
	for _, one := range c.chosen {
		band := plan.Band{Inner: one.Band == string(snapshots.Inner)}
		for _, other := range c.chosen {
			band.Rank += max(0, cmp.Compare(away(one), away(other)))
		}
		bands[one.Member] = band
	}
	return bands
}

// adapt makes req plan over the snapshots.
func (c *copies) adapt(req *plan.Request, primary string) {
	live := req.Resolve
	req.Bands, req.Variant = c.bands(primary), c.variant
	req.Resolve = func(name syntax.Name) (plan.Relation, error) {
		p := c.places[nameKey(name)]
		// EXPLAIN alone meets a member that has no snapshot yet.
		if p.Member == nil || c.of(p.Member.Name) == nil {
			return live(name)
		}
		return plan.Relation{Member: p.Member, Table: c.of(p.Member.Name).Table(p.TableName)}, nil
	}
}

// key tells apart the snapshots and bands that need plans of their own.
func (c *copies) key(primary string) string {
	key, bands := fmt.Sprint(c.variant), c.bands(primary)
	for _, one := range c.chosen {
		key += fmt.Sprint(" ", one.ID, bands[one.Member])
	}
	return key
}
