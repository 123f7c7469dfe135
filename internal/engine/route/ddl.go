package route

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// addDependents gives r the members of the indexes, sequences or triggers that
// DDL names without any table, as in DROP INDEX.
func (rt *Router) addDependents(ctx context.Context, o *outline.Outline, r *Route) error {
	c := rt.Catalog.Shared()
	if o.Kind != outline.KindDDL || len(o.Tables) > 0 || len(c.All) == 1 {
		return nil
	}
	kind, names := o.Dependents()
	for _, name := range names {
		var having []*member.Member
		for _, m := range c.All {
			has, err := m.HasDependent(ctx, rt.Queriers.HeldOrPool(m), kind, name.Text)
			if err != nil {
				return fmt.Errorf("finding %s %s, which is not qualified by its member: %w", kind, name.Text, err)
			}
			if has {
				having = append(having, m)
			}
		}
		if c.Explicit && slices.Contains(having, c.Default) {
			having = []*member.Member{c.Default}
		}
		switch {
		case len(having) > 1:
			return fmt.Errorf("%s %s is ambiguous: write %s.%[2]s or %[4]s.%[2]s", kind, name.Text, having[0].Name, having[1].Name)
		case len(having) == 1:
			r.addMember(having[0])
		}
	}
	return nil
}

// acceptDDL refuses DDL that no one member can run as it is written. Of any other, it
// tells the catalog which tables are about to change.
func (rt *Router) acceptDDL(o *outline.Outline, r *Route, found []catalog.Found) error {
	if o.Kind == outline.KindDDL {
		if err := checkForeignKeys(o, found); err != nil {
			return err
		}
	}
	// A view that no member can hold is the mediator's.
	ownView := o.Kind == outline.KindCreateView || o.Kind == outline.KindDropView && r.Member == nil
	switch {
	case ownView:
		return nil
	case len(r.Members) > 1:
		return fmt.Errorf("DDL runs in one member, and this statement names objects of %s and %s: send one statement for each",
			r.Members[0].Name, r.Members[1].Name)
	case r.Member == nil:
		return errors.New("mediator views and the mediator's own tables can only be queried")
	case r.SQL == "":
		return fmt.Errorf("member %s speaks %s, not %s, and DDL is not translated: send the member's own SQL with driver.WithMember, "+
			"or migrate it over a connection of its own", r.Member.Name, r.Member.Syntax, o.Dialect)
	}
	for i, ref := range o.Tables {
		if ref.Target {
			rt.Catalog.Current().Altering(found[i].Place)
			rt.Catalog.Shared().Altering(found[i].Place)
		}
	}
	return nil
}

func checkForeignKeys(o *outline.Outline, found []catalog.Found) error {
	var child catalog.Found
	for i, ref := range o.Tables {
		switch f := found[i]; {
		case ref.Target:
			child = f
		case ref.Referenced && child.Member != nil && f.Member != nil && f.Member != child.Member:
			return fmt.Errorf("a foreign key cannot span members, and %s.%s would refer to %s.%s: leave the constraint out "+
				"(in GORM, set DisableForeignKeyConstraintWhenMigrating), or keep both tables in one member",
				child.Member.Name, child.Name, f.Member.Name, f.Name)
		}
	}
	return nil
}

// PreviewDDL returns the route that DDL would take now, and does not tell the catalog
// of a change to come. It is nil unless the statement would pass through.
func (rt *Router) PreviewDDL(ctx context.Context, o *outline.Outline) *Route {
	found, err := rt.LocateAll(ctx, o)
	r, names := &Route{}, make([]syntax.Name, len(found))
	for i, f := range found {
		names[i] = f.Local
		r.addMember(f.Member)
	}
	if err != nil || len(r.Members) > 1 || slices.Contains(r.Members, nil) || rt.rewrite(o, r, names) != nil || r.SQL == "" {
		return nil
	}
	return r
}
