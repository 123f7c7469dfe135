package member

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
)

// ExpressionTyper is a Dialect that can tell the type of an expression, and so can serve computed
// columns.
type ExpressionTyper interface {
	// TypeOf describes the value of a subquery that has no rows.
	TypeOf(ctx context.Context, q Querier, subquery string, args []any) (schema.Column, error)
	// Misplaced returns ErrAggregate or ErrReturnsRows if err says that a WHERE holds such a
	// function, and otherwise nil.
	Misplaced(err error) error
}

// Attempter is a Dialect whose transactions do not survive a statement that fails.
type Attempter interface {
	// Attempt calls ask, whose failure leaves a transaction on q as it was.
	Attempt(ctx context.Context, q Querier, ask func() error) error
}

// The failures of a probe whose expression has no value for each row of its tables.
var (
	ErrAggregate   = errors.New("it is an aggregate, which a member computes only in a subquery of its own tables")
	ErrReturnsRows = errors.New("it returns rows, which a member computes only in a subquery of its own tables")
)

// Probe asks the member about an expression over its tables, without computing it
// for any row.
type Probe struct {
	Member   *Member
	From     []render.From
	Computed *schema.Computed
	// Optional requires the expression to be NULL where an outer join finds no row of its one
	// table.
	Optional bool
	// Subquery, if set, is what to describe, and takes the answer. Computed is then its text.
	Subquery *Subquery
}

// ErrNotStrict is the failure of an Optional probe whose expression is not NULL there.
var ErrNotStrict = errors.New("it is not NULL where an outer join finds no row: compute it in a subquery of its table, and join that")

// Run describes the expression as a column.
func (p Probe) Run(ctx context.Context, q Querier, env *expr.Env) (c schema.Column, err error) {
	ask := func() error {
		c, err = p.describe(ctx, q, env)
		return err
	}
	// A larger subquery may yet succeed where this probe fails.
	if d, ok := p.Member.dialect.(Attempter); ok && !IsPool(q) {
		if failure := d.Attempt(ctx, q, ask); err == nil {
			err = p.Member.Wrap(failure)
		}
		return c, err
	}
	return p.describe(ctx, q, env)
}

func (p Probe) describe(ctx context.Context, q Querier, env *expr.Env) (schema.Column, error) {
	m := p.Member
	if p.Subquery != nil {
		c, err := p.Subquery.describe(ctx, m, q, env)
		return c, m.Wrap(err)
	}
	d, ok := m.dialect.(ExpressionTyper)
	if !ok {
		return schema.Column{}, m.Wrap(errors.New("it computes no expressions for the mediator"))
	}
	trial, err := m.SQL.Trial(p.From, p.Computed, env)
	if err != nil {
		return schema.Column{}, err
	}
	if err := m.RequireDatabase("tell the type of " + trial.String()); err != nil {
		return schema.Column{}, err
	}
	subquery, args := trial.EmptySubquery()
	c, err := d.TypeOf(ctx, q, subquery, args)
	if err != nil {
		return schema.Column{}, cmp.Or(d.Misplaced(err), m.Wrap(err))
	}
	c.Computed, c.Type = p.Computed, c.Type.AtHome(m.Name)
	if !p.Optional {
		return c, nil
	}
	madeUp, args := trial.NullWithoutRow(c)
	nulls, err := Collect(ctx, q, func(null *bool) []any { return []any{null} }, madeUp, args...)
	if err == nil && !slices.Equal(nulls, []bool{true}) {
		return schema.Column{}, ErrNotStrict
	}
	return c, m.Wrap(err)
}

// Text returns a query of the probe's expression, to be prepared and not run.
func (p Probe) Text(env *expr.Env) (text string, ok bool) {
	if s := p.Subquery; s != nil {
		// NULL does not fit every place of an argument, and MySQL rejects a CTE whose names repeat.
		text, _, err := p.Member.SQL.Spell(s.Before(nil, "SELECT 1 FROM "+SubqueryName), env)
		return text, err == nil && !s.Doubtful && p.Computed.Holes == nil && p.Member.Syntax == syntax.Postgres
	}
	trial, err := p.Member.SQL.Trial(p.From, p.Computed, env)
	return trial.Query(), err == nil
}
