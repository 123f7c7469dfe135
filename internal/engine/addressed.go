package engine

import (
	"context"
	"database/sql"
	"strings"

	"github.com/mediator/mediator/internal/engine/readonly"
	"github.com/mediator/mediator/internal/engine/session"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// addressed runs a call that names its member.
func (x *execution) addressed(ctx context.Context, c Call) (outcome, error) {
	m, err := x.engine.catalog.Named(c.Member)
	if err != nil {
		return outcome{}, err
	}
	if err := checkAddressed(x.state, m, c.Text); err != nil {
		return outcome{}, err
	}
	ctx = x.startClock(ctx, x.wantRows)
	if m.Syntax == x.engine.dialect {
		x.clock.stop() // The member has the timeout itself.
	}
	out, err := x.verbatim(ctx, m, c)
	if err == nil && x.sent != nil {
		x.state.Settings.RecordAddressed(m, x.sent.Settings(nil))
	}
	return out, err
}

// checkAddressed refuses text that would begin or end a transaction in m unnoticed.
func checkAddressed(state *session.State, m *member.Member, text string) error {
	inTransaction := state.Conns.Tx != nil
	if !inTransaction && !strings.Contains(text, ";") || !m.HasSessions() {
		return nil
	}
	o, err := outline.Scan(text, m.Syntax.LexerDialect())
	switch {
	case err != nil && inTransaction && outline.MentionsTransaction(text, m.Syntax.LexerDialect()):
		return err
	case err != nil:
		return nil // The member may understand it.
	case inTransaction && o.Unsupported != "" && o.Unsupported != "SET TRANSACTION SNAPSHOT":
		return errUnsupported(o.Unsupported)
	case state.AffectsTransaction(o):
		return errUnsupported("a script for one member that begins, ends or changes the connection's transaction")
	}
	return nil
}

// verbatim sends the text of a call to m as it is.
func (x *execution) verbatim(ctx context.Context, m *member.Member, c Call) (_ outcome, err error) {
	out := outgoing{member: m, sql: c.Text, args: make([]any, len(c.Args))}
	for i, a := range c.Args {
		out.args[i] = a.Value
		if a.Name != "" {
			out.args[i] = sql.Named(a.Name, a.Value)
		}
	}
	if out.outline, err = outline.Scan(c.Text, m.Syntax.LexerDialect()); err != nil {
		// Text that we cannot read may do anything.
		out.outline = &outline.Outline{Kind: outline.KindDDL}
	}
	if x.engine.capture.ReadOnly {
		if err := readonly.CheckVerbatim(m, out.outline); err != nil {
			return outcome{}, err
		}
	}
	if handled, err := x.state.Control(ctx, out.outline); handled {
		return outcome{}, err
	}
	for _, ref := range out.outline.Tables {
		if ref.Target {
			out.targets = append(out.targets, schema.TableName{Name: ref.Name.Last().Text})
		}
	}
	return x.send(ctx, out)
}
