package engine

import (
	"context"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// addressed runs a call for one member.
func (x *execution) addressed(ctx context.Context, c Call) (outcome, error) {
	m, err := x.session.member(c.Member)
	if err != nil {
		return outcome{}, err
	}
	if err := x.session.admitAddressed(m, c.Text); err != nil {
		return outcome{}, err
	}
	ctx = x.startClock(ctx, x.wantRows)
	if m.Syntax == x.session.engine.dialect {
		x.clock.stop()
	}
	out, err := x.verbatim(ctx, c)
	if err == nil && x.sent != nil {
		x.noteAddressed(m)
	}
	return out, err
}

// admitAddressed refuses text for one member that would begin or end a transaction
// there without our knowing.
func (s *Session) admitAddressed(m *member.Member, text string) error {
	if s.tx == nil && !strings.Contains(text, ";") || !m.HasSessions() {
		return nil
	}
	o, err := outline.Scan(text, m.Syntax.Lexis())
	switch {
	case err != nil && s.tx != nil && outline.MentionsTransaction(text, m.Syntax.Lexis()):
		return err
	case err != nil:
		return nil // The member may understand it.
	case s.tx != nil && o.Unsupported != "" && o.Unsupported != "SET TRANSACTION SNAPSHOT":
		return errUnsupported(o.Unsupported)
	case s.concerns(o):
		return errUnsupported("a script for one member that begins, ends or changes the connection's transaction")
	}
	return nil
}

// noteAddressed logs what a statement for one member alone has set.
func (x *execution) noteAddressed(m *member.Member) {
	for _, setting := range x.sent.Settings(nil) {
		setting.Computed = false
		x.session.add(&logged{Setting: setting, source: m, addressed: true})
	}
}
