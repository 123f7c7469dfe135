package engine

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/datetext"
	"github.com/mediator/mediator/internal/engine/route"
	"github.com/mediator/mediator/internal/engine/write"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/value"
)

// SQLite knows neither the connection's zone nor mediator.collation, and has no dates or
// documents but as text. A write that depends on them is planned, so that it changes the rows
// that a query would find.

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

// isDateInWords reports whether text is a date in a form that SQLite would not know.
func isDateInWords(text string) bool {
	if !strings.ContainsFunc(text, unicode.IsLetter) || dateText.MatchString(text) {
		return false
	}
	_, err := datetext.ReadDate(strings.Trim(text, "'"))
	return err == nil
}

// sqliteMisreads reports whether a write that would pass through to SQLite would fail there, or
// mean something else than in a query.
func (x *execution) sqliteMisreads(ctx context.Context, r *route.Route) bool {
	o := x.call.Outline
	if o.Kind != outline.KindWrite || r.SQL == "" || r.Member.Syntax != syntax.SQLite || r.Member.Behavior.NoQuestions {
		return false
	}
	orders := x.engine.collation != "" &&
		(o.Has("<", "<=", ">", ">=", "between", "order") || o.Calls("min", "max", "least", "greatest"))
	editsDocument := func(c schema.Column) bool { return c.Type.Kind == value.JSON && o.MentionsBeside(c.Name, "||", "-") }
	postgres := o.Dialect == syntax.Postgres
	return o.UsesWhatSQLiteLacks() ||
		orders && x.touches(ctx, r, value.Text) ||
		postgres && o.Has("||", "-") && x.anyColumn(ctx, r, editsDocument) ||
		postgres && x.hasText(isDateInWords) && x.touches(ctx, r, value.Date, value.Timestamp, value.TimestampTZ) ||
		x.hasText(dateText.MatchString) && x.touches(ctx, r, value.TimestampTZ) && !x.runner.Zones.ReadsTextInUTC(ctx)
}

// hasText reports whether a string or an argument of the statement passes a test.
func (x *execution) hasText(test func(string) bool) bool {
	return x.call.Outline.HasString(test) || slices.ContainsFunc(x.call.Args, func(arg any) bool {
		text, ok := arg.(string)
		return ok && test(text)
	})
}

// touches reports whether a write names a column of one of the kinds, or fills one by position.
func (x *execution) touches(ctx context.Context, r *route.Route, kinds ...value.Kind) bool {
	o := x.call.Outline
	unlisted := o.Has("insert") && (o.Has("select") || slices.ContainsFunc(o.Givens(), func(g outline.Given) bool { return g.Column == "" }))
	return x.anyColumn(ctx, r, func(c schema.Column) bool {
		return slices.Contains(kinds, c.Type.Kind) && (unlisted || o.Mentions(c.Name))
	})
}

func (x *execution) anyColumn(ctx context.Context, r *route.Route, test func(schema.Column) bool) bool {
	return slices.ContainsFunc(r.Places, func(p catalog.Place) bool {
		// SQLite itself reports what is wrong with a table that has no description.
		t, err := x.state.Catalog.Current().Describe(ctx, x.state.Settings.HeldOrPool, p, x.call.Began.Add(-catalog.Recheck))
		return err == nil && slices.ContainsFunc(t.Columns, test)
	})
}
