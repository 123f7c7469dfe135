package run

import (
	"slices"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/engine/result"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/value"
)

// Deliver turns a plan's batches into the rows that the application's driver would give.
func (q *Query) Deliver(columns []plan.Column, it exec.Iterator) (result.Rows, error) {
	drivers := &q.call.Converter
	usual := result.Format{MySQL: q.call.Outline.Dialect == syntax.MySQL}
	if !usual.MySQL {
		usual.Pgx = drivers.UsesPgx("")
	}
	// formats stays nil while every column has the usual one.
	var formats []result.Format
	for i := range columns {
		t, f := &columns[i].Type, usual
		if t.Kind.IsCalendar() {
			f.Location = drivers.ClockAt(t.Home).Location
		}
		if t.Kind == value.TimestampTZ {
			if err := q.addZone(&f, t); err != nil {
				it.Close()
				return nil, err
			}
		}
		if !f.MySQL && t.Home != "" {
			f.Pgx = drivers.UsesPgx(t.Home)
		}
		if f != usual && formats == nil {
			formats = slices.Repeat([]result.Format{usual}, len(columns))
		}
		if formats != nil {
			formats[i] = f
		}
	}
	return result.Planned(columns, it, usual, formats)
}

// addZone completes the format of a column of instants. MySQL's driver gets the
// wall clock of the session's zone; any other keeps the instant.
func (q *Query) addZone(f *result.Format, t *value.Type) error {
	ownTable := t.Home == "" && slices.ContainsFunc(q.call.Outline.Tables, func(ref outline.TableRef) bool { return catalog.IsOwn(ref.Name) })
	if ownTable || f.MySQL && f.Location == nil {
		f.Location = nil
		return nil
	}
	if !f.MySQL {
		// The instant is right in any zone, so it is not worth a long wait for a member.
		f.Zone = q.zone.Location()
		return nil
	}
	z, err := q.env.TimeZone()
	if err == nil {
		f.Zone = z.Location()
	}
	return err
}
