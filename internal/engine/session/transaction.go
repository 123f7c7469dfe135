package session

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/syntax/outline"
)

var errNoTransaction = errors.New("no transaction is open on this connection")

// Begin starts a transaction for database/sql. The options override the session's settings.
func (s *State) Begin(ctx context.Context, options sql.TxOptions) error {
	s.finishLastStatement(ctx)
	if options.Isolation < sql.LevelDefault || options.Isolation > sql.LevelLinearizable {
		return fmt.Errorf("there is no isolation level %d", options.Isolation)
	}
	return s.begin(ctx, nil, options)
}

func (s *State) begin(ctx context.Context, modes []string, given sql.TxOptions) error {
	if s.Conns.Tx != nil {
		return errors.New("a transaction is already open on this connection")
	}
	options, err := s.Settings.BeginOptions(modes)
	if err != nil {
		return err
	}
	if given.Isolation != sql.LevelDefault {
		options.Isolation = given.Isolation
	}
	options.ReadOnly = options.ReadOnly || given.ReadOnly || s.config.ReadOnly
	s.Settings.ClearNextModes()
	s.host.logAtBegin = s.Settings.Log()
	s.Conns.Tx = txn.Begin(ctx, &s.config.Transactions, &s.host, &s.host, options)
	return nil
}

// Commit commits the transaction, under the context with which it began.
func (s *State) Commit() error {
	if s.Conns.Tx == nil {
		return errNoTransaction
	}
	return s.commit(s.Conns.Tx.Context())
}

// Rollback rolls the transaction back, under the context with which it began.
func (s *State) Rollback() error {
	if s.Conns.Tx == nil {
		return errNoTransaction
	}
	return s.rollback(s.Conns.Tx.Context())
}

func (s *State) commit(ctx context.Context) error {
	s.finishLastStatement(ctx)
	outcome, err := s.Conns.Tx.Commit(ctx)
	switch {
	case !s.host.undoesSettings():
	case outcome == txn.RolledBack:
		s.Settings.Undo(s.host.logAtBegin)
	case outcome == txn.Incomplete:
		s.Settings.UndoCommitted(s.host.logAtBegin)
	}
	s.leaveTransaction(ctx)
	return err
}

func (s *State) rollback(ctx context.Context) error {
	defer s.leaveTransaction(ctx)
	if s.host.undoesSettings() {
		s.Settings.Undo(s.host.logAtBegin)
	}
	return s.Conns.Tx.Rollback(ctx)
}

func (s *State) leaveTransaction(ctx context.Context) {
	s.Conns.Tx, s.host.logAtBegin = nil, nil
	s.Settings.EndLocal(ctx)
	if !s.Settings.Stateful() {
		s.Catalog.DropPrivate()
	}
}

// Control runs o if it is a statement about the transaction, and refuses any other if
// the transaction has failed. It reports whether it did either.
func (s *State) Control(ctx context.Context, o *outline.Outline) (handled bool, err error) {
	tx := s.Conns.Tx
	if tx == nil && (o.Kind == outline.KindCommit || o.Kind == outline.KindRollback) {
		return true, nil // Servers let them pass too.
	}
	switch o.Kind {
	case outline.KindCommit:
		return true, s.commit(ctx)
	case outline.KindRollback:
		return true, s.rollback(ctx)
	case outline.KindRollbackTo:
		return true, tx.RollbackTo(ctx, o.Savepoint)
	}
	if tx.Failed() {
		return true, tx.AbortedError()
	}
	if tx != nil {
		tx.ExpectCalls(o.MayWrite)
	}
	switch o.Kind {
	case outline.KindBegin:
		return true, s.begin(context.WithoutCancel(ctx), o.TxModes, sql.TxOptions{})
	case outline.KindSavepoint:
		return true, tx.Savepoint(ctx, o.Savepoint)
	case outline.KindRelease:
		return true, tx.Release(ctx, o.Savepoint)
	}
	if o.EndsAutocommit() {
		return true, errors.New("autocommit cannot be turned off, nor completion_type set, since the mediator ends transactions itself: begin a transaction")
	}
	modes, lasting, ok := o.SetsTransaction()
	if !ok {
		return false, nil
	}
	if _, err := txn.WithModes(sql.TxOptions{}, modes); err != nil {
		return true, err
	}
	if lasting {
		return false, nil // It is a setting like any other.
	}
	return true, s.Settings.SetTransaction(ctx, modes, nil)
}

// AffectsTransaction reports whether a script would leave a transaction open, or would
// begin or end one inside the session's.
func (s *State) AffectsTransaction(script *outline.Outline) bool {
	return script.Control.Open || script.Control.Any && s.Conns.Tx != nil
}
