package engine

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/engine/route"
	"github.com/mediator/mediator/internal/engine/write"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/value"
)

// SQLite knows neither the connection's zone nor mediator.collation. A write that
// depends on them is planned, so that it changes the rows that a query would find.

// plannedIfMisread returns r, or a route to a plan if SQLite would misread the write.
// A write that only SQLite understands passes through all the same.
func (x *execution) plannedIfMisread(ctx context.Context, r *route.Route) *route.Route {
	if len(x.call.Args) != len(x.call.Outline.Params) || x.call.Outline.Parts() != nil || !x.sqliteMisreads(ctx, r) {
		return r
	}
	planned := *r
	planned.SQL, planned.Args = "", nil
	if _, err := x.call.Parse(); err != nil {
		return r
	}
	if _, err := write.Plan(ctx, x.runner, &x.call, &planned); errors.Is(err, expr.ErrUnsupported) {
		return r
	}
	return &planned
}

var dateText = regexp.MustCompile(`^'?\s*\d{4}-\d\d?-\d`)

// sqliteMisreads reports whether a write that would pass through to SQLite compares text
// under a collation, or gives a time without a zone.
func (x *execution) sqliteMisreads(ctx context.Context, r *route.Route) bool {
	o := x.call.Outline
	if o.Kind != outline.KindWrite || r.SQL == "" || r.Member.Syntax != syntax.SQLite || r.Member.Behavior.NoQuestions {
		return false
	}
	orders := x.engine.collation != "" &&
		(o.Has("<", "<=", ">", ">=", "between", "order") || o.Calls("min", "max", "least", "greatest"))
	dated := o.HasString(dateText.MatchString) || slices.ContainsFunc(x.call.Args, func(arg any) bool {
		text, ok := arg.(string)
		return ok && dateText.MatchString(text)
	})
	if !orders && !dated {
		return false
	}
	return orders && x.touches(ctx, r, value.Text) || dated && x.touches(ctx, r, value.TimestampTZ) && !x.runner.Zones.ReadsTextInUTC(ctx)
}

// touches reports whether a write names a column of a kind, or fills one by position.
func (x *execution) touches(ctx context.Context, r *route.Route, kind value.Kind) bool {
	o := x.call.Outline
	unlisted := o.Has("insert") && (o.Has("select") || slices.ContainsFunc(o.Givens(), func(g outline.Given) bool { return g.Column == "" }))
	return slices.ContainsFunc(r.Places, func(p catalog.Place) bool {
		// SQLite itself reports what is wrong with a table that has no description.
		t, err := x.state.Catalog.Current().Describe(ctx, x.state.Settings.HeldOrPool, p, x.call.Began.Add(-catalog.Recheck))
		return err == nil && slices.ContainsFunc(t.Columns, func(c schema.Column) bool {
			return c.Type.Kind == kind && (unlisted || o.Mentions(c.Name))
		})
	})
}
