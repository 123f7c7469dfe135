package run

import (
	"context"
	"sync"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner"
)

// ForWrite returns the Query that plans a write, and that finds the rows to write.
func (r *Runner) ForWrite(ctx context.Context, c *Call) (*Query, error) {
	q := &Query{runner: r, call: c, choice: config.PlanLive}
	if err := q.convertArguments(); err != nil {
		return nil, err
	}
	q.useZone(ctx)
	return q, nil
}

// Env returns the arguments, the time and the zone with which expressions are evaluated.
func (q *Query) Env() *expr.Env { return q.env }

// PlanWrite is planner.Writes, unless a member's settings would change the statement.
func (q *Query) PlanWrite(ctx context.Context, tree syntax.Statement) (*plan.Writes, error) {
	return Bind(ctx, q.runner.Resolver, q.call, func(req plan.Request) (*plan.Writes, error) {
		req.Args, req.Arrays, req.Probe = q.types, q.arrays, q.prober(ctx)
		check := q.checkDepartures(ctx, &req)
		job, err := planner.Writes(req, tree)
		if err != nil {
			return nil, err
		}
		var results []plan.Column
		for _, part := range job.Parts {
			results = append(results, part.Columns()...)
			if part.Write != nil && q.runner.Conns.Tx == nil {
				check.writtenAlone = part.Write.Member
			}
		}
		return job, check.refusal(results)
	})
}

// ReadOn makes the query read m's tables on a transaction that the write holds. Those
// that are unverified must prove afterwards that they were not replaced.
func (q *Query) ReadOn(m *member.Member, on member.Querier, tables, unverified []*schema.Table) {
	if q.held == nil {
		q.held = map[*member.Member]*heldReads{}
	}
	q.held[m] = &heldReads{on: on, tables: tables, unverified: unverified}
}

// OpenSource starts the plan that finds what to write.
func (q *Query) OpenSource(ctx context.Context, source *plan.Plan) (exec.Iterator, error) {
	it, _, err := q.run(ctx, source, q.env)
	if err != nil {
		return nil, err
	}
	for m, held := range q.held {
		if err := m.Verify(ctx, held.on, held.unverified); err != nil {
			it.Close()
			return nil, err
		}
		if held.statements > 1 {
			noteApart(q.call.Tracker, held.tables)
		}
	}
	return it, nil
}

// heldReads lets a plan's reads of one member share a transaction that the write holds.
type heldReads struct {
	// mu is held while a read uses on, and guards statements.
	mu                 sync.Mutex
	on                 member.Querier
	tables, unverified []*schema.Table
	statements         int
}

// heldSource is one such read. It is taken whole, to free the connection.
type heldSource struct {
	held *heldReads
	// ctx is the statement's, because cancelling a read can cost its connection.
	ctx  context.Context
	call *Call
	env  *expr.Env
	read *plan.MemberRead
}

func (s *heldSource) Open(_ context.Context, keys *value.Batch) (exec.Iterator, error) {
	chunks := []*value.Batch{nil}
	if keys != nil && keys.N <= s.read.MaxKeys {
		chunks = s.read.Query.Split(keys)
	}
	s.held.mu.Lock()
	defer s.held.mu.Unlock()
	all := exec.NewQueue(s.call.memory.For("a buffered read of member " + s.read.Member.Name))
	for _, chunk := range chunks {
		s.call.Tracker.Asked(s.read.Member, 0)
		s.held.statements++
		rows, err := s.read.Query.Beside(s.held.tables).Run(s.ctx, s.held.on, s.env, chunk, nil)
		if err != nil {
			return nil, err
		}
		b, err := rows.Next()
		for ; b != nil; b, err = rows.Next() {
			s.call.Tracker.Received(s.read.Member, b.N)
			if err = all.Add(b); err != nil {
				break
			}
		}
		rows.Close()
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}
