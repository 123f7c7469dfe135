package route

import (
	"cmp"
	"context"
	"errors"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// Locate finds a table, which may be a temporary one of the session.
func (rt *Router) Locate(ctx context.Context, ref outline.TableRef) (catalog.Found, error) {
	f, err := rt.Catalog.Current().Locate(ctx, rt.Queriers.Via, ref)
	if errors.Is(err, catalog.ErrUnknown) && len(ref.Name) == 1 {
		if holders := rt.StateHolders(); len(holders) == 1 {
			return rt.locateIn(ctx, holders[0], ref.Name)
		}
	}
	return f, err
}

func (rt *Router) locateIn(ctx context.Context, m *member.Member, name syntax.Name) (catalog.Found, error) {
	return rt.Catalog.Current().In(ctx, rt.Queriers.Via, m, name)
}

// LocateAll finds each of o.Tables. Mediator views and the mediator's own tables get no member.
func (rt *Router) LocateAll(ctx context.Context, o *outline.Outline) ([]catalog.Found, error) {
	found := make([]catalog.Found, len(o.Tables))
	// missing indexes the tables that no member has, and first is the first member that has any.
	var missing []int
	var first *member.Member
	system := rt.systemMember(o)
	for i, ref := range o.Tables {
		// A new view with a bare name goes where its tables are.
		newView := o.Kind == outline.KindCreateView && ref.New && len(ref.Name) == 1
		if newView || catalog.IsOwn(ref.Name) || rt.View(ref.Name) != nil {
			continue
		}
		var f catalog.Found
		var err error
		if system != nil {
			f, err = rt.locateIn(ctx, system, ref.Name)
		} else {
			f, err = rt.Locate(ctx, ref)
		}
		switch unknown := errors.Is(err, catalog.ErrUnknown); {
		case (unknown || f.Guessed && !ref.New) && mayBeMissing(o, ref):
			missing = append(missing, i)
		case err != nil:
			return nil, err
		default:
			found[i] = f
			first = cmp.Or(first, f.Member)
		}
	}
	for _, i := range missing {
		m := rt.Catalog.Shared().Default
		if o.Kind == outline.KindDDL {
			m = cmp.Or(first, m)
		}
		f, err := rt.locateIn(ctx, m, o.Tables[i].Name)
		if err != nil {
			return nil, err
		}
		f.Guessed = true
		found[i] = f
	}
	return found, nil
}

// mayBeMissing reports whether a table that no member has is left to the member that
// gets the statement. DDL may create the table, or say IF EXISTS.
func mayBeMissing(o *outline.Outline, ref outline.TableRef) bool {
	switch o.Kind {
	case outline.KindDDL, outline.KindDropView:
		return len(ref.Name) <= 2
	case outline.KindQuery, outline.KindCreateView:
		return false
	}
	return len(ref.Name) == 1 && ref.Target
}
