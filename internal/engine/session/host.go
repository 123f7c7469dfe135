package session

import (
	"context"
	"database/sql"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/engine/conns"
	"github.com/mediator/mediator/internal/engine/settings"
	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
)

// transactionHost gives the open transaction its connections and settings, and hears
// its events. It implements txn.Connections and txn.Events.
type transactionHost struct {
	dialect  syntax.Dialect
	conns    *conns.Set
	settings *settings.Manager
	catalog  *catalog.Scope
	wrote    func(*member.Member)
	// logAtBegin has the settings from before the transaction.
	logAtBegin settings.Log
}

// undoesSettings reports whether the application expects a rollback to undo its settings.
func (h *transactionHost) undoesSettings() bool { return h.dialect == syntax.Postgres }

func (h *transactionHost) Begin(ctx context.Context, m *member.Member, options sql.TxOptions) (txn.Branch, error) {
	// Settings that a rollback must undo are given inside the branch, and the rest before it.
	outside := h.settings.Log()
	if h.undoesSettings() {
		outside = h.logAtBegin
	}
	if err := h.settings.CatchUp(ctx, m, outside); err != nil {
		return nil, err
	}
	readOnlyByDefault := m.HasSessions() && (outside.ReadOnly(h.dialect) || h.conns.Applied(m).Limited.ReadOnly)
	return h.conns.Begin(ctx, m, options, readOnlyByDefault && !options.ReadOnly)
}

func (h *transactionHost) ApplySettings(ctx context.Context, m *member.Member) error {
	return h.settings.CatchUp(ctx, m, h.settings.Log())
}

func (h *transactionHost) SaveSettings() (restore func()) {
	log, restoreApplied := h.settings.Log(), h.conns.SaveApplied()
	return func() {
		if h.undoesSettings() {
			h.settings.Undo(log)
		}
		restoreApplied()
		for _, m := range h.conns.Tx.Members() {
			h.catalog.ForgetPrivate(m)
		}
	}
}

func (h *transactionHost) BeforeCommit(ctx context.Context, m *member.Member, written bool) error {
	if err := h.conns.CheckUnwritten(ctx, m); err != nil {
		return err
	}
	// Deferred triggers run with the settings that the transaction has at its end.
	if written && h.dialect == syntax.Postgres && m.Syntax == syntax.Postgres {
		return h.ApplySettings(ctx, m)
	}
	return nil
}

func (h *transactionHost) Wrote(m *member.Member) { h.wrote(m) }

func (h *transactionHost) Altered(m *member.Member) { h.catalog.Forget(m) }
