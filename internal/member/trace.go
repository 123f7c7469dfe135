package member

import (
	"context"

	"github.com/mediator/mediator/internal/telemetry"
)

// Trace starts the span of a statement that is about to be sent, if ctx is recorded.
func (m *Member) Trace(ctx context.Context, text string) *telemetry.Span {
	return telemetry.Member(ctx, m.Name, telemetry.SystemOf(m.Syntax), m.Syntax.Lexis(), text)
}
