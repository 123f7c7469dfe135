package member

import (
	"context"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
)

// Stamper is a Server that can tell cheaply whether a table's definition has
// changed.
type Stamper interface {
	// Stamp returns a text that changes with the table's columns and keys, and
	// not with its rows. The schema may be empty.
	Stamp(ask Asker, t schema.TableName) (string, error)
}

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

// JoinCells makes a stamp of an Asker's answer.
func JoinCells(cells []string, err error) (string, error) { return strings.Join(cells, "\x00"), err }
