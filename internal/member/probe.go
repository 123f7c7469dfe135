package member

import (
	"context"
	"errors"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
)

// ExpressionTyper is a Dialect that can tell the type of an expression, and so can serve computed
// columns.
type ExpressionTyper interface {
	// TypeOf describes the value of a subquery that has no rows.
	TypeOf(ctx context.Context, q Querier, subquery string, args []any) (schema.Column, error)
}

// Probe asks the member about an expression over its tables, without computing it
// for any row.
type Probe struct {
	Member   *Member
	From     []render.From
	Computed *schema.Computed
	// Optional requires the expression to be NULL where an outer join finds no row of its one
	// table.
	Optional bool
}

// ErrNotStrict is the failure of an Optional probe whose expression is not NULL there.
var ErrNotStrict = errors.New("it is not NULL where an outer join finds no row: compute it in a subquery of its table, and join that")

// Run describes the expression as a column.
func (p Probe) Run(ctx context.Context, q Querier, env *expr.Env) (schema.Column, error) {
	m := p.Member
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
		return schema.Column{}, m.Wrap(err)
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
	trial, err := p.Member.SQL.Trial(p.From, p.Computed, env)
	return trial.Query(), err == nil
}
