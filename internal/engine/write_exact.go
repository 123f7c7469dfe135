package engine

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/value"
)

// checkGivens refuses a write that passes through to a member which would store
// one of its literals or arguments as another value, and say nothing.
func (x *execution) checkGivens(ctx context.Context, r *route) error {
	rounder := dml.RounderOf(r.member)
	if rounder == nil || len(r.targets) == 0 {
		return nil
	}
	tables := map[string]*schema.Table{}
	for _, g := range x.statement.outline.Givens() {
		v := x.given(g)
		// A product is a float whatever its factors are, and none of them is stored.
		if g.Factor && v.Kind != value.Float || !rounder.Doubts(v) {
			continue
		}
		table, known := tables[g.Table]
		if !known {
			var err error
			if table, err = x.currentTarget(ctx, r, g.Table); err != nil {
				return err
			}
			tables[g.Table] = table
		}
		if table == nil {
			continue
		}
		// Inside an expression, only a decimal column makes every digit count.
		c, ok := givenColumn(table, g)
		if !ok || !g.Alone && c.Type.Kind != value.Decimal {
			continue
		}
		if err := rounder.Keeps(c, v); err != nil {
			return r.member.Wrap(fmt.Errorf("column %s: %w", c.Name, err))
		}
	}
	return nil
}

// given is NULL for what the member's driver must judge.
func (x *execution) given(g outline.Given) (v value.Value) {
	switch {
	case g.Number:
		v, _ = value.Parse(value.DecimalType, g.Text)
	case g.Arg < 0:
		v = value.OfText(g.Text)
	case g.Arg < len(x.args):
		switch arg, _ := driver.DefaultParameterConverter.ConvertValue(x.args[g.Arg]); arg := arg.(type) {
		case string:
			v = value.OfText(arg)
		case float64:
			v = value.OfFloat(arg)
		}
	}
	return v
}

func givenColumn(t *schema.Table, g outline.Given) (schema.Column, bool) {
	if g.Column != "" {
		at := slices.IndexFunc(t.Columns, func(c schema.Column) bool { return strings.EqualFold(c.Name, g.Column) })
		return t.Columns[max(at, 0)], at >= 0
	}
	// A row without a list of columns leaves out the hidden and the generated.
	listed := slices.DeleteFunc(slices.Clone(t.Columns), func(c schema.Column) bool {
		fallback, has := t.Writing.Defaults[c.Name]
		return c.Hidden || has && fallback == ""
	})
	if g.Position >= len(listed) {
		return schema.Column{}, false
	}
	return listed[g.Position], true
}

// currentTarget describes a table that r writes. It is nil for a temporary one, or one that a script has yet to create.
func (x *execution) currentTarget(ctx context.Context, r *route, name string) (*schema.Table, error) {
	at := slices.IndexFunc(r.targets, func(t schema.TableName) bool { return strings.EqualFold(t.Name, name) })
	if at < 0 {
		return nil, nil
	}
	place := catalog.Place{Member: r.member, TableName: r.targets[at]}
	holds, err := x.session.catalog().Holds(ctx, x.session.heldOrPool, place, x.began)
	if err != nil {
		return nil, err
	}
	if !holds {
		x.session.forget(r.member)
	}
	t, err := x.session.catalog().Describe(ctx, x.session.heldOrPool, place, x.began.Add(-catalog.MaxAge))
	if errors.Is(err, member.ErrNoTable) {
		return nil, nil
	}
	return t, err
}
