package engine

import (
	"context"
	"slices"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner"
)

// This file refuses the planned statements that a member's settings would change.

// heededSettings is what a session's own connections said of their settings. It
// holds for one version of its private catalog, which each SET changes.
type heededSettings struct {
	catalog *catalog.Catalog
	version int64
	members map[*member.Member]member.Departures
}

// departures returns the unsafe settings of the connection by which the session
// reaches m. With offline it asks only a connection that the session holds.
func (s *Session) departures(ctx context.Context, m *member.Member, offline bool) (member.Departures, error) {
	last, known := m.LastSettings()
	if offline && (s.private == nil || s.held(m) == nil) {
		return last, nil
	}
	if s.private == nil {
		// An index may answer while m is stalled. Describing a table renews last.
		if known && s.tx == nil && last.Fatal() == nil {
			return last, nil
		}
		return m.PoolSettings(ctx, s.via(m))
	}
	if version := s.private.Version(); s.heeded.catalog != s.private || s.heeded.version != version {
		s.heeded = heededSettings{s.private, version, map[*member.Member]member.Departures{}}
	}
	if known, ok := s.heeded.members[m]; ok {
		return known, nil
	}
	found, err := m.AskSettings(ctx, s.via(m))
	if err == nil {
		if m.Pinned() {
			found = slices.DeleteFunc(found, func(d member.Departure) bool { return d.Optional })
		}
		s.heeded.members[m] = found
	}
	return found, err
}

// heeding notes what a statement uses while it is bound.
type heeding struct {
	x *execution
	// texts are the statement and its views.
	texts   []*outline.Outline
	members []*departing
	// target is the member that it writes to, if any.
	target *member.Member
	// oneOff is set once the arguments have had a say.
	oneOff bool
}

// departing is a member with unsafe settings.
type departing struct {
	member     *member.Member
	departures member.Departures
	tables     []*schema.Table
}

// heed watches the names that req resolves.
func (x *execution) heed(ctx context.Context, req *plan.Request) *heeding {
	h, resolve, offline := &heeding{x: x, texts: []*outline.Outline{x.statement.outline}}, req.Resolve, req.Bands != nil
	req.Resolve = func(name syntax.Name) (plan.Relation, error) {
		found, err := resolve(name)
		if err != nil {
			return found, err
		}
		if view := x.session.engine.definitions.view(name); view != nil {
			h.texts = append(h.texts, view.outline)
		}
		if found.Member == nil {
			return found, nil
		}
		departures, err := x.session.departures(ctx, found.Member, offline)
		if err != nil {
			return found, err
		}
		h.note(found, departures)
		return found, found.Member.Wrap(departures.Fatal())
	}
	return h
}

func (h *heeding) note(found plan.Relation, departures member.Departures) {
	if len(departures) == 0 {
		return
	}
	at := slices.IndexFunc(h.members, func(d *departing) bool { return d.member == found.Member })
	if at < 0 {
		at, h.members = len(h.members), append(h.members, &departing{member: found.Member, departures: departures})
	}
	h.members[at].tables = append(h.members[at].tables, found.Table)
}

func (h *heeding) refusal(columns []plan.Column) error {
	results := make([]value.Type, len(columns))
	for i, c := range columns {
		results[i] = c.Type
	}
	for _, d := range h.members {
		for _, text := range h.texts {
			use := member.Use{
				Outline: text, Native: text.Dialect == d.member.Syntax, Tables: d.tables, Results: results,
				WritesAlone: d.member == h.target && h.x.session.tx == nil, Arguments: h.arguments,
			}
			if err := d.departures.Refusal(use); err != nil {
				return d.member.Wrap(err)
			}
		}
	}
	return nil
}

func (h *heeding) arguments() (texts []string) {
	env, _, err := h.x.environment()
	if err != nil {
		return nil // The statement fails by it.
	}
	for _, arg := range env.Args {
		if arg.Kind == value.Text || arg.Kind == value.Bytes {
			texts, h.oneOff = append(texts, arg.Str), true
		}
	}
	return texts
}

// bindQuery is planner.Query, unless a member's settings would change the query.
func (x *execution) bindQuery(ctx context.Context, req plan.Request, tree *syntax.Query) (*plan.Plan, error) {
	h := x.heed(ctx, &req)
	p, err := planner.Query(req, tree)
	if err != nil {
		return nil, err
	}
	err = h.refusal(p.Columns)
	p.OneOff = p.OneOff || h.oneOff
	return p, err
}

// bindWrite is the same for planner.Write.
func (x *execution) bindWrite(ctx context.Context, req plan.Request, tree syntax.Statement) (*plan.Write, error) {
	h := x.heed(ctx, &req)
	job, err := planner.Write(req, tree)
	if err != nil {
		return nil, err
	}
	h.target = job.Member
	return job, h.refusal(job.Columns)
}
