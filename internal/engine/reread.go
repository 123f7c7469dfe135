package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/value"
)

// A transaction at READ COMMITTED shows each statement another state, and no
// other connection sees its writes. So where a run has read such a member with
// several statements, it has only found their keys. The reads are sent again as
// one statement, and the plan runs again on those rows. Its answer stands if it
// asks for no other keys. The same mends a run under which a table was replaced.

// keyedRereads is how often keys may change before tables are read whole.
const keyedRereads = 3

// rereadRows is what a read gave for keys, or for all of them if that is nil.
type rereadRows struct{ keys, rows *value.Batch }

func (r rereadRows) covers(chunks []*value.Batch) bool {
	return r.keys == nil || len(chunks) == 1 && chunks[0] != nil && render.HasKeys(r.keys, chunks[0])
}

func (s *memberState) torn() bool {
	return s.replaced || s.loose && (s.statements > 1 || s.statements == 1 && s.recalled)
}

func (s *memberState) wasReread() bool {
	return s.run.query.reread != nil && slices.ContainsFunc(s.queries, func(q *member.Query) bool { return s.run.query.reread[q].rows != nil })
}

// run opens p on one state of each member.
func (q *query) run(ctx context.Context, p *plan.Plan, env *expr.Env) (exec.Iterator, []exec.Source, error) {
	defer func() { q.reread = nil }()
	if q.execution.session.engine.settings.ReadOnly {
		end, err := q.guardPinned(ctx, p)
		defer end()
		if err != nil {
			return nil, nil, err
		}
	}
	for round := 0; ; round++ {
		it, sources, err := q.runOnce(ctx, p, env)
		// MySQL ends a reader that stands in the way of DDL which it waits for.
		if err != nil && round < keyedRereads && q.execution.session.tx == nil && q.execution.statement.outline.ReadOnly && member.FaultOf(err) == member.Deadlock && !readsSerially(p) {
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		var torn []*memberState
		for _, src := range sources {
			if live, ok := src.(*liveSource); ok && live.state.torn() && !slices.Contains(torn, live.state) {
				torn = append(torn, live.state)
			}
		}
		if torn == nil {
			q.noteCopiesApart(p)
			return it, sources, nil
		}
		it.Close()
		if round > keyedRereads+len(sources) {
			return nil, nil, torn[0].member.Wrap(member.Serialization.New("the rows to lock kept changing while the query ran"))
		}
		for _, s := range torn {
			if s.member.WritesGuarded() && s.own == nil {
				continue // Only a new snapshot keeps the next reads from writing.
			}
			if err := s.readAsOne(sources, round >= keyedRereads); err != nil {
				return nil, nil, err
			}
		}
	}
}

// readAsOne repeats the member's reads in one statement. With whole it leaves
// out their keys, except where that would lock more rows.
func (s *memberState) readAsOne(sources []exec.Source, whole bool) error {
	var parts []member.Part
	for _, source := range sources {
		switch src, ok := source.(*liveSource); {
		case !ok || src.state != s:
		case !src.read.Locks && (whole || len(src.chunks) > 1):
			parts = append(parts, member.Part{Query: src.read.Query})
		case len(src.chunks) == 1:
			parts = append(parts, member.Part{Query: src.read.Query, Keys: src.chunks[0]})
		case len(src.chunks) > 1:
			return s.member.Wrap(errors.New("the query locks too many rows for one statement, and several would see " +
				"different states: run it in a transaction begun with sql.LevelRepeatableRead"))
		}
	}
	on, err := s.querier(s.run.ctx, 1)
	if err != nil {
		return err
	}
	s.run.query.execution.tracker.Asked(s.member, 0)
	rows, err := s.member.RunTogether(s.run.ctx, on, s.run.env, parts)
	if err != nil {
		return err
	}
	if s.run.query.reread == nil {
		s.run.query.reread = map[*member.Query]rereadRows{}
	}
	// Rows of an earlier state must not stand beside these.
	for _, source := range sources {
		if src, ok := source.(*liveSource); ok && src.state == s {
			delete(s.run.query.reread, src.read.Query)
		}
	}
	for i, part := range parts {
		s.run.query.execution.tracker.received(s.member, rows[i].N)
		s.run.query.reread[part.Query] = rereadRows{part.Keys, rows[i]}
	}
	return nil
}
