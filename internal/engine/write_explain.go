package engine

import (
	"context"
	"slices"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/value"
)

// written explains a planned write. Values that rest on reads show as "...".
func (e *explanation) written(ctx context.Context, x *execution, r *route) error {
	w, err := x.newWriter(ctx, r)
	if err != nil {
		return err
	}
	job, name := w.job, w.job.Member.Name
	if w.planName() == config.PlanLive {
		e.line(0, config.PlanLive)
	} else {
		e.line(0, "%s %s", config.PlanPassthrough, name)
	}
	text, err := w.firstSQL()
	if err != nil {
		return err
	}
	e.line(1, "%s: %s", name, text)
	if job.Insert != nil && w.merges() {
		if set := job.Insert.Conflict.Set.Columns; set == nil {
			e.line(1, "on a conflict, skip the row")
		} else {
			for _, key := range job.Insert.Conflict.Keys {
				e.line(1, "on a conflict, lock and read the row, then %s: %s", name, w.table.Sketch(false, set, key))
			}
		}
	}
	if job.Source != nil {
		e.query, e.shown = w.query, job.Source
		e.line(1, "for the rows of")
		e.node(job.Source.Root, 2)
		for _, note := range slices.Concat(job.Source.Notes, apartNotes(job.Source)) {
			e.line(0, "note: %s", note)
		}
	}
	return nil
}

func (w *writer) firstSQL() (string, error) {
	switch job := w.job; {
	case job.Direct != nil:
		return w.table.EditSQL(job.Direct)
	case job.Keyed != nil:
		return w.table.Sketch(false, job.Keyed.Set.Columns, job.Table.Key), nil
	case job.Source != nil:
		return w.table.Sketch(true, job.Insert.Columns, nil), nil
	}
	rows, err := w.proposals(&value.Batch{N: 1})
	if err != nil {
		return "", err
	}
	return w.table.InsertSQL(w.insertion(), rows)
}
