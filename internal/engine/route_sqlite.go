package engine

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/internal/zone"
)

// SQLite knows neither the connection's zone nor mediator.collation. A write that
// depends on them is planned, so that it means the rows that a query would.

// plannedIfMisread returns r, or a route to a plan if SQLite would misread the write.
// What only SQLite understands still means what SQLite says.
func (x *execution) plannedIfMisread(ctx context.Context, r *route) *route {
	if len(x.args) != len(x.statement.outline.Params) || x.statement.outline.Parts() != nil || !x.sqliteMisreads(ctx, r) {
		return r
	}
	planned := *r
	planned.sql, planned.args = "", nil
	if _, err := x.parse(); err != nil {
		return r
	}
	if _, err := x.newWriter(ctx, &planned); errors.Is(err, expr.ErrUnsupported) {
		return r
	}
	return &planned
}

var dateText = regexp.MustCompile(`^'?\s*\d{4}-\d\d?-\d`)

func (x *execution) sqliteMisreads(ctx context.Context, r *route) bool {
	if x.statement.outline.Kind != outline.KindWrite || r.sql == "" || r.member.Syntax != syntax.SQLite || r.member.Behavior.NoQuestions {
		return false
	}
	orders := x.session.engine.collation != "" &&
		(x.statement.outline.Has("<", "<=", ">", ">=", "between", "order") || x.statement.outline.Calls("min", "max", "least", "greatest"))
	dated := x.statement.outline.HasString(dateText.MatchString) || slices.ContainsFunc(x.args, func(arg any) bool {
		text, ok := arg.(string)
		return ok && dateText.MatchString(text)
	})
	if !orders && !dated {
		return false
	}
	return orders && x.touches(ctx, r, value.Text) || dated && x.touches(ctx, r, value.TimestampTZ) && !x.readsTextInUTC(ctx)
}

// touches reports whether a write names a column of a kind, or fills one by position.
func (x *execution) touches(ctx context.Context, r *route, kind value.Kind) bool {
	unlisted := x.statement.outline.Has("insert") && (x.statement.outline.Has("select") || slices.ContainsFunc(x.statement.outline.Givens(), func(g outline.Given) bool { return g.Column == "" }))
	return slices.ContainsFunc(r.places, func(p catalog.Place) bool {
		// SQLite itself reports what is wrong with a table that has no description.
		t, err := x.session.catalog().Describe(ctx, x.session.heldOrPool, p, x.began.Add(-catalog.Recheck))
		return err == nil && slices.ContainsFunc(t.Columns, func(c schema.Column) bool {
			return c.Type.Kind == kind && (unlisted || x.statement.outline.Mentions(c.Name))
		})
	})
}

// readsTextInUTC reports whether a plan would read a time as SQLite does.
func (x *execution) readsTextInUTC(ctx context.Context) bool {
	if text, set := x.session.chosenZone(); set {
		return x.session.zoneSetTo(ctx, text).Same(zone.UTC)
	}
	if x.statement.outline.Dialect == syntax.MySQL && x.session.engine.zones.configured == nil {
		return true
	}
	if m := x.session.engine.zones.source; m != nil && m.Bounded() && x.session.held(m) != nil {
		return x.session.engine.zoneOf(ctx, m, x.session.held(m)).Same(zone.UTC)
	}
	return x.session.engine.defaultZone(ctx).Same(zone.UTC)
}
