package dialects

import (
	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/capture/trigger/mysqltrigger"
	"github.com/mediator/mediator/internal/capture/trigger/pgtrigger"
	"github.com/mediator/mediator/internal/capture/trigger/sqlitetrigger"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
)

// Capture makes the capture of a member. It installs nothing.
func Capture(m *member.Member) capture.Capture {
	m = m.ForCapture()
	var c capture.Capture
	switch m.Syntax {
	case syntax.Postgres:
		c = pgtrigger.New(m)
	case syntax.MySQL:
		c = mysqltrigger.New(m)
	case syntax.SQLite:
		c = sqlitetrigger.New(m)
	}
	if m.Wired() {
		return capture.GuardStalls(m, c)
	}
	return c
}
