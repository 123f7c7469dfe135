package engine

import (
	"context"
	"database/sql/driver"
	"io"
	"time"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/telemetry"
)

// recording is the span of a Call. A nil one does nothing.
type recording struct {
	span   *telemetry.Span
	report *config.Report
}

// trace starts c's span if it is to be recorded, and then gives c a report.
func (e *Engine) trace(ctx context.Context, c *Call) (context.Context, *recording) {
	dialect := e.dialect
	if c.Member != "" {
		if m, _ := (&Session{engine: e}).member(c.Member); m != nil {
			dialect = m.Syntax.Lexis()
		}
	}
	ctx, span := telemetry.Statement(ctx, e.tracing, dialect, c.Text)
	if span == nil {
		return ctx, nil
	}
	r, show := &recording{span, &config.Report{}}, c.OnReport
	c.OnReport = func(report *config.Report) {
		*r.report = *report
		if show != nil {
			show(report)
		}
	}
	return ctx, r
}

func (r *recording) end(rows int, err error) {
	if r != nil {
		r.span.Describe(r.report)
		r.span.End(rows, err)
	}
}

// until ends the span with the failure, or else when rows are closed.
func (r *recording) until(rows Rows, err error) (Rows, error) {
	if r == nil || err != nil {
		r.end(0, err)
		return rows, err
	}
	return &recordedRows{Rows: rows, recording: r}, nil
}

type recordedRows struct {
	Rows
	recording *recording
	count     int
	err       error
}

func (r *recordedRows) Next(dest []driver.Value) error {
	err := r.Rows.Next(dest)
	if err == nil {
		r.count++
	} else if err != io.EOF { //nolint:errorlint // A wrapped one is a lost connection.
		r.err = err
	}
	return err
}

func (r *recordedRows) Close() error {
	defer r.recording.end(r.count, r.err)
	return r.Rows.Close()
}

func (e *Engine) readings(ctx context.Context) telemetry.Readings {
	r := telemetry.Readings{Memory: e.memory.Used(), Newest: map[string]time.Time{}}
	for _, s := range e.indexes.Status() {
		r.Indexes = append(r.Indexes, telemetry.IndexReading{
			Name: s.Name, Ready: s.State == indexdef.Ready, Lag: s.Staleness,
			Tuples: int64(s.Tuples), Bytes: int64(s.Bytes), Builds: s.Builds, Scrubbed: s.Scrubbed,
		})
	}
	// While the store is out of reach, the ages are missing and the rest is not.
	list, _ := e.snapshots.List(ctx)
	for _, s := range list {
		if s.TakenAt.After(r.Newest[s.Member]) {
			r.Newest[s.Member] = s.TakenAt
		}
	}
	return r
}
