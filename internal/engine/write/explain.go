package write

import (
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/run"
	"github.com/mediator/mediator/internal/value"
)

// Explain describes the write. Values that rest on reads show as "...".
func (w *Writer) Explain() (lines run.Lines, _ error) {
	job, name := w.job, w.job.Member.Name
	if w.planName() == config.PlanLive {
		lines.Add(0, config.PlanLive)
	} else {
		lines.Add(0, "%s %s", config.PlanPassthrough, name)
	}
	text, err := w.firstSQL()
	if err != nil {
		return nil, err
	}
	lines.Add(1, "%s: %s", name, text)
	if job.Insert != nil && w.resolvesConflicts() {
		if set := job.Insert.Conflict.Set.Columns; set == nil {
			lines.Add(1, "on a conflict, skip the row")
		} else {
			for _, key := range job.Insert.Conflict.Keys {
				lines.Add(1, "on a conflict, lock and read the row, then %s: %s", name, w.table.Sketch(false, set, key))
			}
		}
	}
	if job.Source != nil {
		lines.Add(1, "for the rows of")
		lines = append(lines, w.query.ExplainSource(job.Source, 2)...)
	}
	return lines, nil
}

func (w *Writer) firstSQL() (string, error) {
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
