package engine

import (
	"context"
	"database/sql/driver"
	"io"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/result"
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
		if m, _ := e.catalog.Named(c.Member); m != nil {
			dialect = m.Syntax.LexerDialect()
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
func (r *recording) until(rows result.Rows, err error) (result.Rows, error) {
	if r == nil || err != nil {
		r.end(0, err)
		return rows, err
	}
	return &recordedRows{Rows: rows, recording: r}, nil
}

type recordedRows struct {
	result.Rows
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
