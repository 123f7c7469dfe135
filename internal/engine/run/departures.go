package run

import (
	"context"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner"
)

// A departure is a setting of a member under which a plan could give another answer than
// the member would. This file refuses the statements that a departure would change.

// departureCheck collects what a statement uses while it is bound.
type departureCheck struct {
	call *Call
	// texts are the statement and its views.
	texts   []*outline.Outline
	members []*departingMember
	// writtenAlone is the member that it writes outside a transaction, if any.
	writtenAlone *member.Member
	// oneOff is set once the outcome has depended on the arguments' values.
	oneOff bool
}

// departingMember is a member that has departures, with the tables that the statement uses.
type departingMember struct {
	member     *member.Member
	departures member.Departures
	tables     []*schema.Table
}

// checkDepartures watches the names that req resolves. Its result is asked once the
// statement is bound.
func (q *Query) checkDepartures(ctx context.Context, req *plan.Request) *departureCheck {
	check := &departureCheck{call: q.call, texts: []*outline.Outline{q.call.Outline}}
	resolve, offline := req.Resolve, req.Bands != nil
	req.Resolve = func(name syntax.Name) (plan.Relation, error) {
		found, err := resolve(name)
		if err != nil {
			return found, err
		}
		if view := q.runner.Registry.View(name); view != nil {
			check.texts = append(check.texts, view.Outline)
		}
		if found.Member == nil {
			return found, nil
		}
		departures, err := q.runner.Settings.Departures(ctx, found.Member, offline)
		if err != nil {
			return found, err
		}
		check.add(found, departures)
		return found, found.Member.Wrap(departures.Fatal())
	}
	return check
}

func (dc *departureCheck) add(found plan.Relation, departures member.Departures) {
	if len(departures) == 0 {
		return
	}
	at := slices.IndexFunc(dc.members, func(d *departingMember) bool { return d.member == found.Member })
	if at < 0 {
		at = len(dc.members)
		dc.members = append(dc.members, &departingMember{member: found.Member, departures: departures})
	}
	dc.members[at].tables = append(dc.members[at].tables, found.Table)
}

// refusal returns an error if a departure would change a statement with these result columns.
func (dc *departureCheck) refusal(columns []plan.Column) error {
	results := make([]value.Type, len(columns))
	for i, c := range columns {
		results[i] = c.Type
	}
	for _, d := range dc.members {
		for _, text := range dc.texts {
			use := member.Use{
				Outline: text, Native: text.Dialect == d.member.Syntax, Tables: d.tables, Results: results,
				WritesAlone: d.member == dc.writtenAlone, Arguments: dc.textArguments,
			}
			if err := d.departures.Refusal(use); err != nil {
				return d.member.Wrap(err)
			}
		}
	}
	return nil
}

func (dc *departureCheck) textArguments() (texts []string) {
	var env expr.Env
	if _, _, err := dc.call.Converter.Convert(dc.call.Args, &env); err != nil {
		return nil // The statement fails with this error elsewhere.
	}
	for _, arg := range env.Args {
		if arg.Kind == value.Text || arg.Kind == value.Bytes {
			texts = append(texts, arg.Str)
			dc.oneOff = true
		}
	}
	return texts
}

// bindQuery is planner.Query, unless a departure would change the query.
func (q *Query) bindQuery(ctx context.Context, req plan.Request, tree *syntax.Query) (*plan.Plan, error) {
	check := q.checkDepartures(ctx, &req)
	p, err := planner.Query(req, tree)
	if err != nil {
		return nil, err
	}
	err = check.refusal(p.Columns)
	p.OneOff = p.OneOff || check.oneOff
	return p, err
}
