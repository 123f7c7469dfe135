package write

import (
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/run"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// Explain implements Job.
func (w *Writer) Explain() (lines run.Lines, _ error) {
	if w.planName() == config.PlanLive {
		lines.Add(0, config.PlanLive)
	} else {
		lines.Add(0, "%s %s", config.PlanPassthrough, w.job.Member.Name)
	}
	err := w.describe(&lines, 1)
	return lines, err
}

// describe adds the write's statements and reads, at a depth of indentation.
func (w *Writer) describe(lines *run.Lines, depth int) error {
	job, name := w.job, w.job.Member.Name
	if job.Merge != nil {
		w.describeMerge(lines, depth)
	} else {
		text, err := w.firstSQL()
		if err != nil {
			return err
		}
		lines.Add(depth, "%s: %s", name, text)
	}
	if job.Insert != nil && w.resolvesConflicts() {
		if set := job.Insert.Conflict.Set.Columns; set == nil {
			lines.Add(depth, "on a conflict, skip the row")
		} else {
			for _, key := range job.Insert.Conflict.Keys {
				lines.Add(depth, "on a conflict, lock and read the row, then %s: %s", name, w.table.Sketch(false, set, key))
			}
		}
	}
	if job.Source != nil {
		lines.Add(depth, "for the rows of")
		*lines = append(*lines, w.query.ExplainSource(job.Source, depth+1)...)
	}
	return nil
}

func (w *Writer) describeMerge(lines *run.Lines, depth int) {
	for _, c := range w.job.Merge.Clauses {
		if c.Action != syntax.MergeNothing {
			lines.Add(depth, "%s: %s", w.job.Member.Name, w.table.Sketch(c.Action == syntax.MergeInsert, c.Set.Columns, w.job.Table.Key))
		}
	}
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
