package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/store"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// route says where a statement's tables are. It is immutable.
type route struct {
	version int64
	// members lists those that have its tables; member is the one that has them
	// all, if any.
	members []*member.Member
	member  *member.Member
	// userTables is set unless it names only catalogs' and the mediator's tables.
	userTables bool
	// targets lists the tables that it changes.
	targets []schema.TableName
	// sql is its text for member, with args indexing its arguments. It is
	// empty when that member would not understand it.
	sql  string
	args []int
	// places lists the members' tables that it names, in mediator views too.
	places []catalog.Place
	// wildcard is set if it, or one of those views, reads columns without naming them.
	wildcard bool
	// expires is set on a route that rests on what members had, or lacked, at
	// the time.
	expires time.Time
}

// findRoute also makes sure that the descriptions hold, if they will be used.
func (x *execution) findRoute(ctx context.Context) (r *route, err error) {
	r = x.statement.route.Load()
	known := r != nil && r.version == x.session.engine.catalog.Version() && x.session.private == nil && (r.expires.IsZero() || x.began.Before(r.expires))
	if !known {
		if r, err = x.newRoute(ctx); err != nil {
			return nil, err
		}
	}
	if isDDL(x.statement.outline) {
		return r, nil
	}
	if !known && x.session.private == nil {
		x.statement.route.Store(r)
	}
	if x.statement.outline.Kind == outline.KindQuery && !r.userTables && r.member != nil {
		return x.followSubject(ctx, r)
	}
	r = x.plannedIfMisread(ctx, r)
	return r, x.checkDescriptions(ctx, r, !known)
}

func (x *execution) newRoute(ctx context.Context) (*route, error) {
	r := &route{version: x.session.engine.catalog.Version(), wildcard: x.statement.outline.Wildcard}
	found, err := x.locateAll(ctx)
	if err != nil {
		return nil, err
	}
	names, ours := make([]syntax.Name, len(x.statement.outline.Tables)), false
	for i, ref := range x.statement.outline.Tables {
		f := found[i]
		if view := x.session.engine.definitions.view(ref.Name); view != nil {
			ours, r.userTables = true, true
			x.enterView(ctx, r, view, map[*definition]bool{})
		}
		if ours = ours || isOwnTable(ref.Name); f.Member == nil {
			continue
		}
		if names[i], r.userTables = f.Local, r.userTables || !f.System; !slices.Contains(r.members, f.Member) {
			r.members = append(r.members, f.Member)
		}
		if r.add(f.Place); ref.Target {
			r.targets = append(r.targets, f.TableName)
		}
		if f.Guessed && len(ref.Name) == 1 {
			r.expires = x.began
		} else if r.expires.IsZero() && f.Local.Last().Text != ref.Name.Last().Text {
			r.expires = x.began.Add(catalog.Recheck)
		}
	}
	if err := x.findDependents(ctx, r); err != nil {
		return nil, err
	}
	if !ours && len(r.members) <= 1 {
		if err := x.aim(r, names); err != nil {
			return nil, err
		}
	}
	if isDDL(x.statement.outline) {
		return r, x.admitDDL(r, found)
	}
	return r, nil
}

func (r *route) add(p catalog.Place) {
	if !slices.Contains(r.places, p) {
		r.places = append(r.places, p)
	}
}

// enterView adds a view's tables to r. Planning reports those that are lost.
func (x *execution) enterView(ctx context.Context, r *route, view *definition, seen map[*definition]bool) {
	if seen[view] {
		return
	}
	seen[view], r.wildcard = true, r.wildcard || view.wildcard
	for _, ref := range view.tables {
		if inner := x.session.engine.definitions.view(ref.Name); inner != nil {
			x.enterView(ctx, r, inner, seen)
		} else if !ref.New && !isOwnTable(ref.Name) {
			if f, err := x.session.locate(ctx, ref); err == nil {
				r.add(f.Place)
			}
		}
	}
}

// locateAll finds each of the statement's tables. The mediator's have no member.
func (x *execution) locateAll(ctx context.Context) ([]catalog.Found, error) {
	found := make([]catalog.Found, len(x.statement.outline.Tables))
	var strays []int
	var home *member.Member
	keeper := x.catalogKeeper()
	for i, ref := range x.statement.outline.Tables {
		// A new view with a bare name goes where its tables are.
		newView := x.statement.outline.Kind == outline.KindCreateView && ref.New && len(ref.Name) == 1
		if newView || isOwnTable(ref.Name) || x.session.engine.definitions.view(ref.Name) != nil {
			continue
		}
		f, err := x.locateWith(ctx, keeper, ref)
		switch unknown := errors.Is(err, catalog.ErrUnknown); {
		case (unknown || f.Guessed && !ref.New) && x.mayLack(ref):
			strays = append(strays, i)
		case err != nil:
			return nil, err
		default:
			found[i], home = f, cmp.Or(home, f.Member)
		}
	}
	for _, i := range strays {
		m := x.session.catalog().Default
		if x.statement.outline.Kind == outline.KindDDL {
			m = cmp.Or(home, m)
		}
		f, err := x.session.catalog().In(ctx, x.session.via, m, x.statement.outline.Tables[i].Name)
		if err != nil {
			return nil, err
		}
		f.Guessed = true
		found[i] = f
	}
	return found, nil
}

// mayLack reports whether to leave a table that no member has to the member
// that gets the statement. DDL may create the table, or say IF EXISTS.
func (x *execution) mayLack(ref outline.TableRef) bool {
	switch x.statement.outline.Kind {
	case outline.KindDDL, outline.KindDropView:
		return len(ref.Name) <= 2
	case outline.KindQuery, outline.KindCreateView:
		return false
	}
	return len(ref.Name) == 1 && ref.Target
}

// aim completes the route of a statement for one member.
func (x *execution) aim(r *route, names []syntax.Name) (err error) {
	if r.member = x.session.catalog().Default; len(r.members) == 1 {
		r.member = r.members[0]
	}
	reads := x.statement.outline.Kind == outline.KindQuery && (r.userTables || len(x.statement.outline.Tables) == 0) || x.statement.outline.Kind == outline.KindCreateView && len(x.statement.outline.Tables[0].Name) == 1
	if r.member.Understands(x.statement.outline.Dialect, reads) && !x.statement.outline.ForeignTo(r.member.Syntax) {
		r.sql, r.args, err = x.statement.outline.Rewrite(r.member.Syntax, names)
	}
	return err
}

// locate finds a table, which may be a temporary one of the session.
func (s *Session) locate(ctx context.Context, ref outline.TableRef) (catalog.Found, error) {
	f, err := s.catalog().Locate(ctx, s.via, ref)
	if errors.Is(err, catalog.ErrUnknown) && len(ref.Name) == 1 {
		if homes := s.stateHolders(); len(homes) == 1 {
			return s.catalog().In(ctx, s.via, homes[0], ref.Name)
		}
	}
	return f, err
}

// passes reports whether the statement goes to its member as it is.
func (x *execution) passes(r *route) bool {
	plan := x.settings().Plan
	forced := plan == config.PlanLive || plan == config.PlanIndex || plan == config.PlanEngine || x.options.Perspective == config.Projection
	return r.sql != "" && (x.statement.outline.Kind != outline.KindQuery || !r.userTables || !forced)
}

func isOwnTable(name syntax.Name) bool {
	return len(name) == 2 && strings.EqualFold(name[0].Text, ownSchema)
}

// view returns the mediator view that name means, or nil.
func (d *definitions) view(name syntax.Name) *definition {
	if len(name) != 1 {
		return nil
	}
	return d.find(store.View, name[0])
}
