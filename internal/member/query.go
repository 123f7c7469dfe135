package member

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/telemetry"
	"github.com/mediator/mediator/internal/value"
)

// Query is a read that is bound to its member. It is immutable.
type Query struct {
	*render.Read
	m *Member
	// lookup is set when the read may stay prepared, in a member that otherwise gets values in the
	// text.
	lookup bool
}

// Render checks that the member can compute s.
func (m *Member) Render(s *render.Select) (*Query, error) {
	read, err := m.SQL.Read(s)
	if err != nil {
		return nil, m.Wrap(err)
	}
	return &Query{Read: read, m: m, lookup: m.pool.PrepareLookups && read.ByIntegers()}, nil
}

// Unlocked returns q without its lock.
func (q *Query) Unlocked() *Query { return &Query{Read: q.Read.Unlocked(), m: q.m, lookup: q.lookup} }

// Branch is a render.Branch that takes its rows as they arrive.
type Branch interface {
	render.Branch
	Take(entry string) error
}

// Run sends one statement. keys is one chunk from Split, or nil for no key
// condition, and branch may be nil.
func (q *Query) Run(ctx context.Context, on Querier, env *expr.Env, keys *value.Batch, branch Branch) (*Rows, error) {
	if keys == nil && q.Correlated() {
		return nil, q.m.Wrap(errors.New("a correlated subquery cannot be read without its outer values"))
	}
	if err := q.m.CheckSettings(ctx, on); err != nil {
		return nil, err
	}
	result, span, err := q.send(ctx, on, env, keys, branch) //nolint:rowserrcheck // Next checks it.
	if err != nil {
		return nil, q.m.Wrap(err)
	}
	rows := q.m.newRows(result, span, q.Stored(), branch)
	rows.read = q.Read
	rows.expect(keys)
	if branch != nil {
		return rows, nil
	}
	if err := q.checkNumbers(result); err != nil {
		rows.Close()
		return nil, q.m.Wrap(err)
	}
	return rows, nil
}

// Stream is like Run, for a long read that may be closed early. Closing it early may cost the
// connection.
func (q *Query) Stream(ctx context.Context, on Querier, env *expr.Env, keys *value.Batch, branch Branch) (*Rows, error) {
	ctx, stopper := q.m.Stoppable(ctx)
	rows, err := q.Run(ctx, on, env, keys, branch)
	if err != nil {
		stopper.Release()
		return nil, err
	}
	rows.stopper = stopper
	return rows, nil
}

func (q *Query) send(ctx context.Context, on Querier, env *expr.Env, keys *value.Batch, branch render.Branch) (*sql.Rows, *telemetry.Span, error) {
	if q.lookup && q.IsSmallLookup(keys) {
		if result, span, err := q.lookUp(ctx, on, env, keys, branch); !errors.Is(err, errUnprepared) {
			return result, span, err
		}
	}
	text, err := q.Text(env, keys, branch)
	if err != nil {
		return nil, nil, err
	}
	return q.m.send(ctx, on, text)
}

// lookUp runs a statement that stays prepared, or returns errUnprepared.
func (q *Query) lookUp(ctx context.Context, on Querier, env *expr.Env, keys *value.Batch, branch render.Branch) (*sql.Rows, *telemetry.Span, error) {
	text, err := q.LookupText(env, keys, branch)
	if err != nil {
		return nil, nil, err
	}
	span := q.m.Trace(ctx, text.SQL)
	result, err := q.m.queryPrepared(ctx, on, text.SQL, text.Args)
	// A span that never ends is never exported, and an unprepared statement was never sent.
	if err != nil && !errors.Is(err, errUnprepared) {
		span.End(0, err)
	}
	return result, span, err
}

// send runs a read. Its span ends with its rows.
func (m *Member) send(ctx context.Context, on Querier, text render.Text) (*sql.Rows, *telemetry.Span, error) {
	span := m.Trace(ctx, text.SQL)
	result, err := m.Query(ctx, on, text.SQL, text.Args, text.Prepare)
	if err != nil {
		span.End(0, err)
	}
	return result, span, err
}

// checkNumbers fails if a column that was described as a number now holds text. Such text would
// decode without any error: '007' as 7.
func (q *Query) checkNumbers(result *sql.Rows) error {
	if q.m.Behavior.NoQuestions || !q.FixedList() {
		return nil
	}
	types, err := result.ColumnTypes()
	if err != nil {
		return err
	}
	for i, t := range q.Stored() {
		if t.Kind != value.Int && t.Kind != value.Decimal {
			continue
		}
		switch types[i].DatabaseTypeName() {
		case "VARCHAR", "CHAR", "BPCHAR", "TEXT":
			if name, bare := q.BareOutput(i); bare {
				return fmt.Errorf("%w: column %s is no longer %s", errDecode, name, t)
			}
		}
	}
	return nil
}

// Trace starts the span of a statement that is about to be sent, if ctx is recorded.
func (m *Member) Trace(ctx context.Context, text string) *telemetry.Span {
	return telemetry.Member(ctx, m.Name, telemetry.SystemOf(m.Syntax), m.Syntax.LexerDialect(), text)
}
