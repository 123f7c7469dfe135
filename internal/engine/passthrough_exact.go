package engine

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/engine/route"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/value"
)

// checkExact refuses a write that passes through to a member which would store
// one of its literals or arguments as another value, and say nothing.
func (x *execution) checkExact(ctx context.Context, r *route.Route) error {
	rounder := dml.RounderOf(r.Member)
	if rounder == nil || len(r.Targets) == 0 {
		return nil
	}
	tables := map[string]*schema.Table{}
	for _, g := range x.call.Outline.Givens() {
		v := givenValue(g, x.call.Args)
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
			return r.Member.Wrap(fmt.Errorf("column %s: %w", c.Name, err))
		}
	}
	return nil
}

// givenValue returns the value of a literal or an argument. It is NULL for one that the
// member's driver must judge.
func givenValue(g outline.Given, args []any) (v value.Value) {
	switch {
	case g.Number:
		v, _ = value.Parse(value.DecimalType, g.Text)
	case g.Arg < 0:
		v = value.OfText(g.Text)
	case g.Arg < len(args):
		switch arg, _ := driver.DefaultParameterConverter.ConvertValue(args[g.Arg]); arg := arg.(type) {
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
	// A row without a list of columns leaves out hidden and generated columns.
	listed := slices.DeleteFunc(slices.Clone(t.Columns), func(c schema.Column) bool {
		fallback, has := t.Writing.Defaults[c.Name]
		return c.Hidden || has && fallback == ""
	})
	if g.Position >= len(listed) {
		return schema.Column{}, false
	}
	return listed[g.Position], true
}

// currentTarget describes a table that r writes. It is nil for a temporary one, and
// for one that a script has yet to create.
func (x *execution) currentTarget(ctx context.Context, r *route.Route, name string) (*schema.Table, error) {
	at := slices.IndexFunc(r.Targets, func(t schema.TableName) bool { return strings.EqualFold(t.Name, name) })
	if at < 0 {
		return nil, nil
	}
	place := catalog.Place{Member: r.Member, TableName: r.Targets[at]}
	holds, err := x.state.Catalog.Current().Holds(ctx, x.state.Settings.HeldOrPool, place, x.call.Began)
	if err != nil {
		return nil, err
	}
	if !holds {
		x.state.Catalog.Forget(r.Member)
	}
	t, err := x.state.Catalog.Current().Describe(ctx, x.state.Settings.HeldOrPool, place, x.call.Began.Add(-catalog.MaxAge))
	if errors.Is(err, member.ErrNoTable) {
		return nil, nil
	}
	return t, err
}
