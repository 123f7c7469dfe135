package snapshots

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/snapdef"
)

// obtainAll pins each member's snapshot, making the refreshes in parallel, and
// gives each Choice its snapshot's time.
func (c *cutSearch) obtainAll(ctx context.Context, cut *Cut, copies []snapdef.Copy) error {
	errs := make([]error, len(copies))
	var refreshes sync.WaitGroup
	for i := range cut.Choices {
		choice, out := &cut.Choices[i], &copies[i]
		if choice.Refresh != None {
			out.Refresh = string(choice.Refresh)
		}
		if choice.Refresh != None && !c.query.Dry {
			refreshes.Go(func() {
				errs[i] = capture.CatchPanic(func() error {
					s, err := c.refresh(ctx, c.query.Needs[i], *choice, cut.Time)
					if err == nil {
						out.ID, out.Snapshot, out.Refresh, choice.Time = s.ID, s, s.Origin, s.time()
					}
					return err
				})
			})
		} else if s := c.view.find(choice.Nearest.ID); s != nil && c.pin(s) {
			out.ID, out.Snapshot = s.ID, s
		} else if s != nil {
			errs[i] = errStale
		}
	}
	refreshes.Wait()
	for i, err := range errs {
		// Another cut may do without the member.
		if m := c.query.Needs[i].Member; m.Unreachable(err) && ctx.Err() == nil {
			c.params.Down = append(c.params.Down, m.Name)
			c.unreachable = errors.Join(c.unreachable, err)
			errs[i] = errStale
		}
	}
	if at := slices.IndexFunc(errs, func(err error) bool { return err != nil && !errors.Is(err, errStale) }); at >= 0 {
		return errs[at]
	}
	return errors.Join(errs...)
}

// refresh makes a member's new snapshot, unless another query has just made
// one that serves. The result is pinned.
func (c *cutSearch) refresh(ctx context.Context, need snapdef.Need, choice Choice, cut time.Time) (s *snapshot, err error) {
	refreshing := c.manager.refreshing[need.Member.Name]
	if err := refreshing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer refreshing.Release(1)
	v, err := c.manager.shelf.current(ctx)
	if err != nil {
		return nil, err
	}
	k := newPicker(nil, nil, &c.params)
	for _, made := range slices.Backward(v.all) {
		if c.view.find(made.ID) != nil {
			break
		}
		if made.refreshed() && made.Series.Member == need.Member.Name && made.holds(need.Tables) &&
			k.band(made.TakenAt, cut.UnixMicro()) != Outside && c.pin(made) {
			return made, nil
		}
	}
	if choice.Refresh == Full {
		s, err = c.manager.take(ctx, need.Member, c.fullOrder(need, choice))
	} else {
		s, err = c.manager.roll(ctx, c.lineageAt(need.Member.Name, choice.Time), choice.Time, choice.Refresh)
	}
	if err == nil {
		c.keep(s)
	}
	return s, err
}

// fullOrder returns the order to copy again what the nearest snapshot copied, or else what the
// query needs.
func (c *cutSearch) fullOrder(need snapdef.Need, choice Choice) copyOrder {
	o := copyOrder{origin: string(Full), needed: need.Tables, asked: c.query.Asked}
	o.Series, o.Weight = newSeries(need.Member.Name, need.Tables), 1
	if p := c.params; p.MaxAge != Unbounded && p.OuterBand == Unbounded && !p.Weak {
		o.oldest = p.Now.Add(-p.MaxAge).UnixMicro()
	}
	if old := c.view.find(choice.Nearest.ID); old != nil {
		o.Series, o.Weight, o.History = old.Series, old.Weight, old.History != nil
	}
	return o
}
