package telemetry

import (
	"context"
	"errors"
	"fmt"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// longestText bounds the SQL in a span.
const longestText = 4096

// Span is a statement that is being recorded. A nil one does nothing.
type Span struct{ span trace.Span }

// Statement starts the span of an application's statement, with the given
// provider or else under ctx's own span.
func Statement(ctx context.Context, provider trace.TracerProvider, d syntax.Dialect, text string) (context.Context, *Span) {
	if provider == nil {
		parent := trace.SpanFromContext(ctx)
		if !parent.IsRecording() {
			return ctx, nil
		}
		provider = parent.TracerProvider()
	}
	return start(ctx, provider, "mediator", "mediator", d, text)
}

// SystemOf is OpenTelemetry's name for a kind of database.
func SystemOf(d syntax.Dialect) string {
	if d == syntax.Postgres {
		return "postgresql"
	}
	return d.String()
}

// Member starts the span of a statement that goes to a member, if ctx is recorded.
func Member(ctx context.Context, name, system string, d syntax.Dialect, text string) *Span {
	parent := trace.SpanFromContext(ctx)
	if !parent.IsRecording() {
		return nil
	}
	_, s := start(ctx, parent.TracerProvider(), name, system, d, text)
	if s != nil {
		s.span.SetAttributes(attribute.String("mediator.member", name))
	}
	return s
}

func start(ctx context.Context, provider trace.TracerProvider, name, system string, d syntax.Dialect, text string) (context.Context, *Span) {
	ctx, span := provider.Tracer(scope).Start(ctx, name, trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("db.system.name", system)))
	if !span.IsRecording() {
		return ctx, nil
	}
	span.SetAttributes(attribute.String("db.query.text", outline.Redacted(text, d, longestText)))
	return ctx, &Span{span}
}

// Describe adds what a statement's report says.
func (s *Span) Describe(r *config.Report) {
	s.span.SetAttributes(attribute.String("mediator.plan", r.Plan), attribute.Bool("mediator.fallback", r.Fallback != ""))
	if r.Index != "" {
		s.span.SetAttributes(attribute.String("mediator.index", r.Index), attribute.Int("mediator.rows_scrubbed", r.Scrubbed))
	}
	if r.Index != "" || r.Snapshots != nil {
		s.span.SetAttributes(attribute.Float64("mediator.staleness", r.Staleness.Seconds()))
	}
}

// End finishes the span, and may be called more than once. It leaves out an error's text,
// which may repeat the statement's values.
func (s *Span) End(rows int, err error) {
	if s == nil {
		return
	}
	s.span.SetAttributes(attribute.Int("db.response.returned_rows", rows))
	if err != nil {
		s.span.SetAttributes(attribute.String("error.type", errorType(err)))
		s.span.SetStatus(codes.Error, "")
	}
	s.span.End()
}

func errorType(err error) string {
	var coded interface{ SQLState() string }
	switch {
	case errors.Is(err, context.Canceled):
		return "canceled"
	case errors.Is(err, context.DeadlineExceeded):
		return "timeout"
	case errors.As(err, &coded) && coded.SQLState() != "":
		return coded.SQLState()
	}
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		err = cause
	}
	return fmt.Sprintf("%T", err)
}
