package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

func defers(s outline.Setting) bool { return s.Name == outline.Constraints }

// setConstraints runs SET CONSTRAINTS in a transaction. The members in it hear at
// once, since IMMEDIATE checks what they have deferred.
func (x *execution) setConstraints(ctx context.Context, settings []outline.Setting) error {
	for _, setting := range settings {
		if err := x.findConstraint(ctx, setting.Constraint); err != nil {
			return err
		}
		x.session.add(&logged{Setting: setting})
	}
	for _, b := range x.session.tx.branches {
		if _, err := x.session.enlist(ctx, b.member); err != nil {
			return err
		}
	}
	return nil
}

// findConstraint fails unless a member has the constraint, which then joins.
func (x *execution) findConstraint(ctx context.Context, name syntax.Name) error {
	if name == nil {
		return nil
	}
	missing := fmt.Errorf("constraint %q does not exist", name)
	for _, m := range x.vetters() {
		has, err := x.session.hasConstraint(ctx, m, x.session.heldOrPool(m), name)
		switch {
		case has:
			_, err := x.session.enlist(ctx, m)
			return err
		case m.Unreachable(err) && x.session.held(m) == nil:
			missing = err
		case err != nil:
			return err
		}
	}
	return missing
}

// inMember takes m's name off that of a constraint.
func (s *Session) inMember(m *member.Member, name syntax.Name) syntax.Name {
	if len(name) > 1 && s.catalog().Member(name[0]) == m {
		return name[1:]
	}
	return name
}

func (s *Session) hasConstraint(ctx context.Context, m *member.Member, q member.Querier, name syntax.Name) (bool, error) {
	name = s.inMember(m, name)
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

// tellConstraints repeats a SET CONSTRAINTS, unless it names one of another member.
func (s *Session) tellConstraints(ctx context.Context, m *member.Member, q member.Querier, c *logged) error {
	which := "ALL"
	if c.Constraint != nil {
		if has, err := s.hasConstraint(ctx, m, q, c.Constraint); !has {
			return err
		}
		name := s.inMember(m, c.Constraint)
		which = syntax.Quote(m.Syntax, name.Last().Text)
		if len(name) > 1 {
			which = syntax.Quote(m.Syntax, name[len(name)-2].Text) + "." + which
		}
	}
	_, err := q.ExecContext(ctx, "SET CONSTRAINTS "+which+" "+c.Value)
	return m.Wrap(err)
}
