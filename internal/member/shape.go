package member

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// checkNumbers fails if a column that was described as a number now holds text,
// which would decode without a sign: '007' as 7.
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

// Stamper is a Server that can tell cheaply whether a table's definition has
// changed.
type Stamper interface {
	// Stamp returns a text that changes with the table's columns and keys, and
	// not with its rows. The schema may be empty.
	Stamp(ask Asker, t schema.TableName) (string, error)
}

// Asker runs a query, and returns the cells of all its rows.
type Asker func(query string, args ...any) ([]string, error)

// Stamp returns a text that changes whenever a description of t would. A table
// that is missing or forbidden has an empty one.
func (m *Member) Stamp(ctx context.Context, q Querier, t schema.TableName) (string, error) {
	stamper, ok := m.Server.(Stamper)
	if !ok || !render.Portable(t.Schema+t.Name) {
		return "", nil
	}
	stamp, err := stamper.Stamp(m.asker(ctx, q), t)
	if err == nil {
		return stamp, nil
	}
	// A fault, such as a deadlock, may have ended q's transaction.
	harmless := slices.Contains([]Fault{0, UnknownTable, UnknownColumn, BadSyntax}, m.dialect.Fault(err))
	if m.Unreachable(err) || ctx.Err() != nil || !harmless {
		return "", m.Wrap(err)
	}
	return stamp, nil
}

// Unprepare drops the prepared statements. One whose table has changed may fail
// once, and take a transaction with it.
func (m *Member) Unprepare() {
	c := m.statements
	if c == nil {
		return
	}
	c.mu.Lock()
	texts := slices.Collect(maps.Keys(c.entries))
	c.mu.Unlock()
	for _, text := range texts {
		c.forget(text)
	}
}

// JoinCells makes a stamp of an Asker's answer.
func JoinCells(cells []string, err error) (string, error) { return strings.Join(cells, "\x00"), err }

func (m *Member) asker(ctx context.Context, q Querier) Asker {
	return func(query string, args ...any) ([]string, error) {
		rows, err := asText(m.Query(ctx, q, query, args, m.pool.Prepare)) //nolint:rowserrcheck // asText checks it.
		return slices.Concat(rows...), err
	}
}
