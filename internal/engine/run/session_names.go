package run

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/engine/zones"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// sessionFacts tells one run's expressions their zone, and who and where their session is.
type sessionFacts struct {
	*zones.Lazy
	ctx   context.Context
	query *Query

	once  sync.Once
	names catalog.SessionNames
	err   error
}

// SessionName implements kernel.NameSource.
func (f *sessionFacts) SessionName(function string) (string, error) {
	// Expressions are computed beside the reads, so only the pool is free by now.
	f.once.Do(func() { f.ask(false) })
	if f.err != nil {
		return "", fmt.Errorf("%s is not known: %w", function, f.err)
	}
	return f.names[function], nil
}

// prepare asks at once if the answer must come from a connection that the reads are about to take.
func (f *sessionFacts) prepare() {
	r, c := f.query.runner, f.query.call
	mayBeTaken := r.Settings.Stateful() || slices.ContainsFunc(r.Catalog.Shared().All, (*member.Member).Bounded)
	if mayBeTaken && r.namesSession(c.Outline, map[*outline.Outline]bool{}) {
		f.once.Do(func() { f.ask(r.Settings.Stateful()) })
	}
}

// ask asks the default member. If own is set, the session may differ from those of the pool.
func (f *sessionFacts) ask(own bool) {
	r, d := f.query.runner, f.query.call.Outline.Dialect
	switch m := r.Catalog.Shared().FirstOf(d); {
	case m == nil || !m.HasZone():
		f.err = fmt.Errorf("no %s server is among the members", d)
	case !own:
		f.names, f.err = r.Catalog.Shared().PoolNames(f.ctx, m, m.Pooled())
	default:
		on := r.Settings.Via(m)
		if held := r.Conns.Held(m); held != nil && member.IsPool(on) {
			on = held
		}
		f.names, f.err = catalog.AskSessionNames(f.ctx, m, on)
	}
}

// namesSession reports whether a statement, or a view beneath it, may call a function such
// as current_user. seen has the views that were looked at.
func (r *Runner) namesSession(o *outline.Outline, seen map[*outline.Outline]bool) bool {
	bare := o.Has("current_user") || o.Dialect == syntax.Postgres && o.Has("user", "session_user", "current_role", "current_schema", "current_catalog")
	if bare || o.Calls("current_*", "user", "session_user", "system_user", "database", "schema") {
		return true
	}
	return slices.ContainsFunc(o.Tables, func(ref outline.TableRef) bool {
		view := r.Registry.ViewOutline(ref.Name)
		if view == nil || seen[view] {
			return false
		}
		seen[view] = true
		return r.namesSession(view, seen)
	})
}
