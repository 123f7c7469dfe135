package settings

import (
	"context"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// IsConstraints reports whether s is a SET CONSTRAINTS.
func IsConstraints(s outline.Setting) bool { return s.Name == outline.Constraints }

// SetConstraints runs SET CONSTRAINTS in a transaction. The members that have joined
// are told at once, since IMMEDIATE checks what they have deferred.
func (s *Manager) SetConstraints(ctx context.Context, settings []outline.Setting) error {
	for _, setting := range settings {
		if err := s.findConstraint(ctx, setting.Constraint); err != nil {
			return err
		}
		s.add(&Change{Setting: setting})
	}
	for _, m := range s.conns.Tx.Members() {
		if _, err := s.conns.Tx.Enlist(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

// findConstraint fails unless a member has the constraint. That member joins the transaction.
func (s *Manager) findConstraint(ctx context.Context, name syntax.Name) error {
	if name == nil {
		return nil
	}
	missing := fmt.Errorf("constraint %q does not exist", name)
	for _, m := range s.Hosts() {
		has, err := s.hasConstraint(ctx, m, s.HeldOrPool(m), name)
		switch {
		case has:
			_, err := s.conns.Tx.Enlist(ctx, m)
			return err
		case m.Unreachable(err) && s.conns.Held(m) == nil:
			missing = err
		case err != nil:
			return err
		}
	}
	return missing
}

// localName takes m's name off the front of a constraint's name.
func (s *Manager) localName(m *member.Member, name syntax.Name) syntax.Name {
	if len(name) > 1 && s.catalog.Current().Member(name[0]) == m {
		return name[1:]
	}
	return name
}

func (s *Manager) hasConstraint(ctx context.Context, m *member.Member, q member.Querier, name syntax.Name) (bool, error) {
	name = s.localName(m, name)
	schema := ""
	if len(name) > 1 {
		schema = name[len(name)-2].Text
	}
	found, err := member.Collect(ctx, q, func(has *bool) []any { return []any{has} },
		`SELECT true FROM pg_catalog.pg_constraint c JOIN pg_catalog.pg_namespace n ON n.oid = c.connamespace
		WHERE c.conname = $1 AND (n.nspname::text = $2::text OR $2 = '' AND n.nspname = ANY (pg_catalog.current_schemas(true)))`,
		name.Last().Text, schema)
	return slices.Contains(found, true), m.Wrap(err)
}

// applyConstraints repeats a SET CONSTRAINTS, unless that names another member's constraint.
func (s *Manager) applyConstraints(ctx context.Context, m *member.Member, q member.Querier, c *Change) error {
	which := "ALL"
	if c.Constraint != nil {
		if has, err := s.hasConstraint(ctx, m, q, c.Constraint); !has {
			return err
		}
		name := s.localName(m, c.Constraint)
		which = syntax.Quote(m.Syntax, name.Last().Text)
		if len(name) > 1 {
			which = syntax.Quote(m.Syntax, name[len(name)-2].Text) + "." + which
		}
	}
	_, err := q.ExecContext(ctx, "SET CONSTRAINTS "+which+" "+c.Value)
	return m.Wrap(err)
}
