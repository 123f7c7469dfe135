package member

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/schema"
)

// Computer is a Dialect that can serve Computed columns.
type Computer interface {
	// TypeOf describes the value of a subquery that has no rows.
	TypeOf(ctx context.Context, q Querier, subquery string, args []any) (schema.Column, error)
	// Text writes a string literal, which is Portable.
	Text(s string) string
}

var errApart = errors.New("it computes a function of several tables only if they are joined by a condition that it can test")

func (r *renderer) spelled(c *schema.Computed) string {
	var b strings.Builder
	for i, hole := range c.Holes {
		b.WriteString(c.Parts[i])
		if hole.Op == expr.OpColumn {
			_, ref, found := r.column(hole.Index)
			if !found {
				r.fail(errApart)
			}
			b.WriteString(ref)
		} else if d, ok := r.d.(Computer); ok && hole.Op == expr.OpConst && hole.Type.Untyped && Portable(hole.Value.Str) {
			// As a placeholder it would lose the match with an index on the expression.
			b.WriteString(d.Text(hole.Value.Str))
		} else {
			b.WriteString(r.d.Value(&r.params, r.constant(hole)))
		}
	}
	return "(" + b.String() + c.Parts[len(c.Holes)] + ")"
}

// Probe asks the member about an expression over its tables, without computing it
// for any row.
type Probe struct {
	Member   *Member
	From     []From
	Computed *schema.Computed
	// Optional asks that it be NULL for the row that an outer join makes up for
	// its one table.
	Optional bool
}

// ErrNotStrict is the failure of an Optional probe.
var ErrNotStrict = errors.New("it is not NULL where an outer join finds no row: compute it in a subquery of its table, and join that")

// Run describes the expression as a column.
func (p Probe) Run(ctx context.Context, q Querier, env *expr.Env) (schema.Column, error) {
	m := p.Member
	d, ok := m.dialect.(Computer)
	if !ok {
		return schema.Column{}, m.Wrap(errors.New("it computes no expressions for the mediator"))
	}
	r := m.renderer(p.From, env)
	sql, table := r.spelled(p.Computed), r.tables()
	if r.err != nil {
		return schema.Column{}, r.err
	}
	if err := m.Real("tell the type of " + strings.ReplaceAll(sql, mark, "")); err != nil {
		return schema.Column{}, err
	}
	// WHERE takes no aggregate and no function that returns a set.
	subquery, args := r.params.resolve(r.d, "(SELECT "+sql+" FROM "+table+" WHERE 1 = 0 AND "+sql+" IS NULL)")
	c, err := d.TypeOf(ctx, q, subquery, args)
	if err != nil {
		return schema.Column{}, m.Wrap(err)
	}
	c.Computed, c.Type.Home = p.Computed, m.Name
	if !p.Optional {
		return c, nil
	}
	madeUp, args := r.params.resolve(r.d, "SELECT "+r.d.Operand(c, sql).Present+" IS NULL FROM (SELECT 1 AS one) t0 LEFT JOIN "+table+" ON 1 = 0")
	nulls, err := Collect(ctx, q, func(null *bool) []any { return []any{null} }, madeUp, args...)
	if err == nil && !slices.Equal(nulls, []bool{true}) {
		return schema.Column{}, ErrNotStrict
	}
	return c, m.Wrap(err)
}
