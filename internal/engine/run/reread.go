package run

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/mediator/mediator/internal/engine/conns"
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
// asks for no other keys. The same mends a run during which a table was replaced.

// keyedRereads is how often keys may change before tables are read whole.
const keyedRereads = 3

// rereads holds what reads gave when they were last run as one statement.
type rereads struct {
	rows map[*member.Query]rereadRows
	// acted lists the members that have run a read which may write.
	acted []*member.Member
}

// rereadRows is what a read gave for keys. If keys is nil, it was read whole.
type rereadRows struct{ keys, rows *value.Batch }

func (r rereadRows) covers(chunks []*value.Batch) bool {
	return r.keys == nil || len(chunks) == 1 && chunks[0] != nil && render.HasKeys(r.keys, chunks[0])
}

func (s *memberReads) torn() bool {
	return s.replaced || s.stateEach && (s.statements > 1 || s.statements == 1 && s.usedReread)
}

func (s *memberReads) wasReread() bool {
	return s.run.rereads.rows != nil && slices.ContainsFunc(s.queries, func(q *member.Query) bool { return s.run.rereads.rows[q].rows != nil })
}

// run opens p so that it sees one state of each member.
func (q *Query) run(ctx context.Context, p *plan.Plan, env *expr.Env) (exec.Iterator, []exec.Source, error) {
	defer func() { q.rereads.rows = nil }()
	if q.runner.ReadOnly {
		end, err := q.guardPinned(ctx, p)
		defer end()
		if err != nil {
			return nil, nil, err
		}
	}
	for round := 0; ; round++ {
		it, sources, err := q.runOnce(ctx, p, env)
		if err != nil && round < keyedRereads && q.mayRetryAfter(err, p) {
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		var torn []*memberReads
		for _, src := range sources {
			if live, ok := src.(*liveSource); ok && live.reads.torn() && !slices.Contains(torn, live.reads) {
				torn = append(torn, live.reads)
			}
		}
		if torn == nil {
			q.noteCopiesApart(p)
			return it, sources, nil
		}
		it.Close()
		if round > keyedRereads+len(sources) {
			what := "the outer values of a subquery"
			if torn[0].locks {
				what = "the rows to lock"
			}
			return nil, nil, torn[0].member.Wrap(member.Serialization.New(what + " kept changing while the query ran"))
		}
		for _, s := range torn {
			if (s.member.WritesGuarded() || s.acts()) && s.held == nil {
				continue // Only a new snapshot keeps the next reads from writing.
			}
			if err := s.readAsOne(sources, round >= keyedRereads); err != nil {
				return nil, nil, err
			}
		}
	}
}

// mayRetryAfter reports whether err is a deadlock that has cost nothing but the run of p.
// MySQL ends a reader in this way when the reader and DDL wait for each other.
func (q *Query) mayRetryAfter(err error, p *plan.Plan) bool {
	return q.runner.Conns.Tx == nil && q.call.Outline.ReadOnly && member.FaultOf(err) == member.Deadlock && !readsSerially(p)
}

// readAsOne repeats the member's reads in one statement. With whole it leaves
// out their keys, except where that would lock more rows, or where they are a subquery's outer values.
func (s *memberReads) readAsOne(sources []exec.Source, whole bool) error {
	var parts []member.Part
	for _, source := range sources {
		switch src, ok := source.(*liveSource); {
		case !ok || src.reads != s:
		case !src.read.Locks && !src.read.Query.Correlated() && (whole || len(src.chunks) > 1):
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
	s.run.tracker.Asked(s.member, 0)
	rows, err := s.member.RunTogether(s.run.ctx, on, s.run.env, parts)
	if err != nil {
		return err
	}
	if s.run.rereads.rows == nil {
		s.run.rereads.rows = map[*member.Query]rereadRows{}
	}
	// Rows of an earlier state must not stand beside these.
	for _, source := range sources {
		if src, ok := source.(*liveSource); ok && src.reads == s {
			delete(s.run.rereads.rows, src.read.Query)
		}
	}
	for i, part := range parts {
		s.run.tracker.Received(s.member, rows[i].N)
		s.run.rereads.rows[part.Query] = rereadRows{part.Keys, rows[i]}
	}
	return nil
}

// guardPinned begins a read-only transaction on each pinned connection that p reads, for
// mediator.readonly. Reads on a pool need none, since their snapshot is read-only.
func (q *Query) guardPinned(ctx context.Context, p *plan.Plan) (end func(), _ error) {
	var guarded []*sql.Conn
	end = func() {
		for _, conn := range guarded {
			conns.RollBackAny(ctx, conn)
		}
	}
	// Members come in the order in which a run takes their connections.
	for _, m := range q.runner.Catalog.Shared().All {
		if q.runner.Conns.Tx != nil || !m.WritesGuarded() || len(p.Queries(m)) == 0 {
			continue
		}
		if err := q.runner.Settings.Attach(ctx, m); err != nil {
			return end, err
		}
		if conn := q.runner.Conns.Pinned(m); conn != nil {
			guarded = append(guarded, conn)
			if _, err := conn.ExecContext(ctx, "START TRANSACTION READ ONLY"); err != nil {
				return end, m.Wrap(err)
			}
		}
	}
	return end, nil
}
