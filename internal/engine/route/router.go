package route

import (
	"context"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// Queriers says through which connection a session asks a member about its tables.
type Queriers interface {
	// Via is for lookups that a pool's connection can often answer as well.
	Via(m *member.Member) member.Querier
	// HeldOrPool is for lookups that the session's own locks could block.
	HeldOrPool(m *member.Member) member.Querier
}

// Router finds routes as one session sees the tables.
type Router struct {
	Catalog  *catalog.Scope
	Queriers Queriers
	// View returns the definition of the mediator view that name means, or nil.
	View func(name syntax.Name) *outline.Outline
	// StateHolders lists the members in which the session may have temporary tables.
	StateHolders func() []*member.Member
}

// Find returns the route of a statement that began at the given time, from its cache if
// that is still right. It reports whether it had to make a new one.
func (rt *Router) Find(ctx context.Context, o *outline.Outline, cache *Cache, began time.Time) (r *Route, isNew bool, err error) {
	r = cache.route.Load()
	if r != nil && r.version == rt.Catalog.Shared().Version() && !rt.Catalog.IsPrivate() && (r.expires.IsZero() || began.Before(r.expires)) {
		return r, false, nil
	}
	if r, err = rt.New(ctx, o, began); err != nil {
		return nil, false, err
	}
	if !o.IsDDL() && !rt.Catalog.IsPrivate() {
		cache.route.Store(r)
	}
	return r, true, nil
}

// New makes a route. For DDL that no one member can run, it returns both the route and
// an error.
func (rt *Router) New(ctx context.Context, o *outline.Outline, began time.Time) (*Route, error) {
	r := &Route{version: rt.Catalog.Shared().Version(), Wildcard: o.Wildcard}
	found, err := rt.LocateAll(ctx, o)
	if err != nil {
		return nil, err
	}
	localNames := make([]syntax.Name, len(o.Tables))
	needsMediator := false
	for i, ref := range o.Tables {
		if view := rt.View(ref.Name); view != nil {
			needsMediator, r.UserTables = true, true
			rt.addView(ctx, r, view, map[*outline.Outline]bool{})
		}
		needsMediator = needsMediator || catalog.IsOwn(ref.Name)
		if f := found[i]; f.Member != nil {
			localNames[i] = f.Local
			r.addTable(ref, f, began)
		}
	}
	if err := rt.addDependents(ctx, o, r); err != nil {
		return nil, err
	}
	if !needsMediator && len(r.Members) <= 1 {
		if err := rt.rewrite(o, r, localNames); err != nil {
			return nil, err
		}
	}
	if o.IsDDL() {
		return r, rt.acceptDDL(o, r, found)
	}
	return r, nil
}

func (r *Route) addTable(ref outline.TableRef, f catalog.Found, began time.Time) {
	r.UserTables = r.UserTables || !f.System
	r.addMember(f.Member)
	r.addPlace(f.Place)
	if ref.Target {
		r.Targets = append(r.Targets, f.TableName)
	}
	// The table may yet appear in another member, or under the very spelling that was written.
	if f.Guessed && len(ref.Name) == 1 {
		r.expires = began
	} else if r.expires.IsZero() && f.Local.Last().Text != ref.Name.Last().Text {
		r.expires = began.Add(catalog.Recheck)
	}
}

// addView adds a view's tables to r. It skips those that are missing, which planning reports.
func (rt *Router) addView(ctx context.Context, r *Route, view *outline.Outline, seen map[*outline.Outline]bool) {
	if seen[view] {
		return
	}
	seen[view] = true
	r.Wildcard = r.Wildcard || view.Wildcard
	for _, ref := range view.Tables {
		if inner := rt.View(ref.Name); inner != nil {
			rt.addView(ctx, r, inner, seen)
		} else if !ref.New && !catalog.IsOwn(ref.Name) {
			if f, err := rt.Locate(ctx, ref); err == nil {
				r.addPlace(f.Place)
			}
		}
	}
}

// To returns the route that sends o to m, whichever tables it names.
func (rt *Router) To(m *member.Member, o *outline.Outline) (*Route, error) {
	r := &Route{Members: []*member.Member{m}}
	return r, rt.rewrite(o, r, nil)
}

// rewrite completes a route that has one member at most. The names are those of the
// statement's tables in that member.
func (rt *Router) rewrite(o *outline.Outline, r *Route, names []syntax.Name) (err error) {
	r.Member = rt.Catalog.Shared().Default
	if len(r.Members) == 1 {
		r.Member = r.Members[0]
	}
	computes := o.Kind == outline.KindQuery && (r.UserTables || len(o.Tables) == 0) || o.Kind == outline.KindCreateView && len(o.Tables[0].Name) == 1
	if r.Member.Understands(o.Dialect, computes) && !o.ForeignTo(r.Member.Syntax) {
		r.SQL, r.Args, err = o.Rewrite(r.Member.Syntax, names)
	}
	return err
}
