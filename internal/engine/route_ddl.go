package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// findDependents gives r the members of the indexes, sequences or triggers that
// DDL names without any table, as in DROP INDEX.
func (x *execution) findDependents(ctx context.Context, r *route) error {
	c := x.session.catalog()
	if x.statement.outline.Kind != outline.KindDDL || len(x.statement.outline.Tables) > 0 || len(c.All) == 1 {
		return nil
	}
	kind, names := x.statement.outline.Dependents()
	for _, name := range names {
		var having []*member.Member
		for _, m := range c.All {
			has, err := m.HasDependent(ctx, x.session.heldOrPool(m), kind, name.Text)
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
		case len(having) == 1 && !slices.Contains(r.members, having[0]):
			r.members = append(r.members, having[0])
		}
	}
	return nil
}

// admitDDL refuses DDL that no one member can run as it is written.
func (x *execution) admitDDL(r *route, found []catalog.Found) error {
	if x.statement.outline.Kind == outline.KindDDL {
		if err := x.checkForeignKeys(found); err != nil {
			return err
		}
	}
	// A view that no member can hold is the mediator's.
	ownView := x.statement.outline.Kind == outline.KindCreateView || x.statement.outline.Kind == outline.KindDropView && r.member == nil
	switch {
	case ownView:
		return nil
	case len(r.members) > 1:
		return fmt.Errorf("DDL runs in one member, and this statement names objects of %s and %s: send one statement for each",
			r.members[0].Name, r.members[1].Name)
	case r.member == nil:
		return errors.New("mediator views and the mediator's own tables can only be queried")
	case r.sql == "":
		return fmt.Errorf("member %s speaks %s, not %s, and DDL is not translated: send the member's own SQL with driver.WithMember, "+
			"or migrate it over a connection of its own", r.member.Name, r.member.Syntax, x.statement.outline.Dialect)
	}
	for i, ref := range x.statement.outline.Tables {
		if ref.Target {
			x.session.catalog().Altering(found[i].Place)
			x.session.engine.catalog.Altering(found[i].Place)
		}
	}
	return nil
}

func (x *execution) checkForeignKeys(found []catalog.Found) error {
	var child catalog.Found
	for i, ref := range x.statement.outline.Tables {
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
