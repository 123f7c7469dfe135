package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/snapdef"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/snapshots"
)

// snapshotSet is the snapshots that one run of a query reads.
type snapshotSet struct {
	// places says which table each name means.
	places map[string]catalog.Place
	chosen []snapdef.Copy
	// variant is set on the further runs of the scalar perspective.
	variant bool
}

func nameKey(name syntax.Name) string { return fmt.Sprint([]syntax.Ident(name)) }

// needs adds the given tables to needs, member by member, and looks through views.
func (q *Query) needs(ctx context.Context, tables []outline.TableRef, holdings catalog.Holdings, needs []snapdef.Need) (_ []snapdef.Need, err error) {
	for _, ref := range tables {
		key := nameKey(ref.Name)
		if _, seen := q.snapshots.places[key]; seen || ref.New || catalog.IsOwn(ref.Name) {
			continue
		}
		if v := q.runner.Registry.View(ref.Name); v != nil {
			q.snapshots.places[key] = catalog.Place{}
			if needs, err = q.needs(ctx, v.Outline.Tables, holdings, needs); err != nil {
				return nil, err
			}
			continue
		}
		p, found := q.runner.Catalog.Shared().LocateCopy(ref.Name, holdings)
		if p.Member == nil || !found && q.options().MaxAge != nil {
			f, err := q.runner.Catalog.Shared().Locate(ctx, catalog.Pools, ref)
			if err != nil {
				return nil, err
			}
			p = f.Place
		}
		at := slices.IndexFunc(needs, func(n snapdef.Need) bool { return n.Member == p.Member })
		if at < 0 {
			at = len(needs)
			needs = append(needs, snapdef.Need{Member: p.Member})
		}
		q.snapshots.places[key] = p
		needs[at].Tables = append(needs[at].Tables, p.TableName)
	}
	return needs, nil
}

// cut chooses the query's snapshots. With dry it refreshes none. The members named in down
// cannot be reached.
func (q *Query) cut(ctx context.Context, dry bool, down ...string) (*snapdef.Cut, error) {
	holdings, err := q.runner.Registry.Snapshots.Holdings(ctx)
	if err != nil {
		return nil, err
	}
	q.choice, q.snapshots = config.PlanSnapshot, &snapshotSet{places: map[string]catalog.Place{}}
	needs, err := q.needs(ctx, q.call.Outline.Tables, holdings, nil)
	if err != nil {
		return nil, err
	}
	const maxScalar = 6
	scalar := q.call.Options.Perspective == config.Scalar
	if scalar && len(needs) > maxScalar {
		return nil, fmt.Errorf("perspective = scalar takes at most %d members, and the query reads %d", maxScalar, len(needs))
	}
	cut := &snapdef.Cut{Time: q.call.Began, Release: func() {}}
	if len(needs) > 0 {
		cut, err = q.runner.Registry.Snapshots.Choose(ctx, snapdef.Query{
			Needs: needs, Options: q.options(), Down: down, Dry: dry, Around: scalar, Asked: q.call.Tracker.Asked,
		})
		if err != nil {
			return nil, err
		}
	}
	q.snapshots.chosen = cut.Copies
	q.call.Tracker.Update(func(r *config.Report) {
		r.Plan, r.Index, r.Cut, r.Staleness = config.PlanSnapshot, "", cut.Time, 0
		for _, c := range cut.Copies {
			r.Snapshots = append(r.Snapshots, c.SnapshotUse)
			r.Weak = r.Weak || c.Band == string(snapshots.Outside)
			r.Staleness = max(r.Staleness, q.call.Began.Sub(c.TakenAt))
		}
	})
	return cut, nil
}

func (q *Query) openOnSnapshots(ctx context.Context) ([]plan.Column, exec.Iterator, error) {
	p, it, err := q.runOnSnapshots(ctx)
	if err != nil {
		return nil, nil, err
	}
	if p.Ranged != nil {
		return q.withRanges(ctx, p, it)
	}
	return p.Columns, it, nil
}

func (q *Query) runOnSnapshots(ctx context.Context) (*plan.Plan, exec.Iterator, error) {
	p, err := q.plan(ctx)
	if err != nil {
		return nil, nil, err
	}
	return q.open(ctx, p)
}

func (c *snapshotSet) of(name string) snapdef.Snapshot {
	return c.chosen[slices.IndexFunc(c.chosen, func(one snapdef.Copy) bool { return one.Member == name })].Snapshot
}

// bands says how the snapshots stand to the cut: the primary's ranks first, and
// the others by their distance.
func (c *snapshotSet) bands(primary string) map[string]plan.Band {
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
func (c *snapshotSet) adapt(req *plan.Request, primary string) {
	live := req.Resolve
	req.Bands, req.Variant = c.bands(primary), c.variant
	req.Resolve = func(name syntax.Name) (plan.Relation, error) {
		p := c.places[nameKey(name)]
		// Only EXPLAIN meets a member that has no snapshot yet.
		if p.Member == nil || c.of(p.Member.Name) == nil {
			return live(name)
		}
		return plan.Relation{Member: p.Member, Table: c.of(p.Member.Name).Table(p.TableName)}, nil
	}
}

// key tells apart the snapshots and bands that need plans of their own.
func (c *snapshotSet) key(primary string) string {
	key, bands := fmt.Sprint(c.variant), c.bands(primary)
	for _, one := range c.chosen {
		key += fmt.Sprint(" ", one.ID, bands[one.Member])
	}
	return key
}
