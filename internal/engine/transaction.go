package engine

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// transaction enlists members as its statements reach them. Unless multiwrite
// is set, only one of them may be written, so that its commit is atomic.
type transaction struct {
	// ctx ends the statement under way when the application gives up.
	ctx      context.Context
	options  sql.TxOptions
	branches []*branch
	// writers lists the members written, in order.
	writers []*member.Member
	// savepoints are replayed on members that join later.
	savepoints []savepoint
	// step is the latest statement.
	step *step
	// failure is why no statement runs. A rollback to a savepoint clears it.
	failure error
	// settled lists the members in which DDL has committed a part of the work.
	settled []*member.Member
	// log has the session's settings from before it began.
	log setLog
}

// branch is the transaction in one member.
type branch struct {
	member *member.Member
	conn   *sql.Conn
	tx     *sql.Tx
	cancel context.CancelFunc
	// touched is set by any statement not known to be read-only, altered by DDL.
	touched, altered bool
	// guarded is set while the latest savepoint is a statement's guard.
	guarded bool
	// called is set once a function may have written.
	called bool
	// readOnly is set while the member refuses writes by itself.
	readOnly bool
	// begun is what the connection had been told before, and marks what the branch
	// had at each of the transaction's savepoints.
	begun progress
	marks []mark
}

func (t *transaction) branchOf(m *member.Member) *branch {
	if t == nil {
		return nil
	}
	for _, b := range t.branches {
		if b.member == m {
			return b
		}
	}
	return nil
}

// Begin starts a transaction, in no member yet.
func (s *Session) Begin(ctx context.Context, options sql.TxOptions) error {
	s.calls++
	s.settle(ctx)
	if options.Isolation < sql.LevelDefault || options.Isolation > sql.LevelLinearizable {
		return fmt.Errorf("there is no isolation level %d", options.Isolation)
	}
	if err := s.begin(ctx, nil); err != nil {
		return err
	}
	if options.Isolation != sql.LevelDefault {
		s.tx.options.Isolation = options.Isolation
	}
	s.tx.options.ReadOnly = s.tx.options.ReadOnly || options.ReadOnly
	return nil
}

func (s *Session) begin(ctx context.Context, modes []string) error {
	if s.tx != nil {
		return errors.New("a transaction is already open on this connection")
	}
	options, err := withModes(sql.TxOptions{}, slices.Concat(s.lastingModes(s.log), s.nextModes, modes))
	options.ReadOnly = options.ReadOnly || s.engine.settings.ReadOnly
	if err == nil {
		s.tx, s.nextModes = &transaction{ctx: ctx, options: options, log: s.log}, nil
	}
	return err
}

func withModes(options sql.TxOptions, modes []string) (sql.TxOptions, error) {
	for _, mode := range modes {
		switch level, isLevel := member.IsolationNamed(mode); {
		case isLevel:
			options.Isolation = level
		case mode == "read only" || mode == "read write":
			options.ReadOnly = mode == "read only"
		case mode != "not deferrable" && mode != "deferred":
			return options, fmt.Errorf("the transaction mode %s is not supported", strings.ToUpper(mode))
		}
	}
	return options, nil
}

// control runs o if it is a statement about the transaction, and refuses any
// other if the transaction has failed.
func (s *Session) control(ctx context.Context, o *outline.Outline) (handled bool, err error) {
	if s.tx == nil && (o.Kind == outline.KindCommit || o.Kind == outline.KindRollback) {
		return true, nil // Servers let them pass too.
	}
	switch o.Kind {
	case outline.KindCommit:
		s.tx.ctx = ctx
		return true, s.commit()
	case outline.KindRollback:
		s.tx.ctx = ctx
		return true, s.rollback()
	case outline.KindRollbackTo:
		return true, s.rollBackTo(ctx, o.Savepoint)
	}
	if s.tx != nil && s.tx.failure != nil {
		return true, s.tx.aborted()
	}
	if s.tx != nil {
		s.tx.step.calls = o.MayWrite
	}
	switch o.Kind {
	case outline.KindBegin:
		return true, s.begin(context.WithoutCancel(ctx), o.TxModes)
	case outline.KindSavepoint:
		return true, s.setSavepoint(ctx, o.Savepoint)
	case outline.KindRelease:
		return true, s.releaseSavepoint(ctx, o.Savepoint)
	}
	if o.EndsAutocommit() {
		return true, errors.New("autocommit cannot be turned off, nor completion_type set, since the mediator ends transactions itself: begin a transaction")
	}
	modes, lasting, ok := o.SetsTransaction()
	if !ok {
		return false, nil
	}
	if _, err := withModes(sql.TxOptions{}, modes); err != nil {
		return true, err
	}
	if lasting {
		return false, nil // It is a setting like any other.
	}
	return true, s.setTransaction(ctx, modes, nil)
}

func errUnsupported(statement string) error {
	return fmt.Errorf("%s is not supported, since it would reach only one member's part of a transaction", statement)
}

// concerns reports whether a script's statements about transactions reach beyond it.
func (s *Session) concerns(o *outline.Outline) bool {
	return o.Control.Open || o.Control.Any && s.tx != nil
}

// setTransaction changes the transaction's modes. The member told, if any, has done so.
func (s *Session) setTransaction(ctx context.Context, modes []string, told *member.Member) error {
	t := s.tx
	if t == nil {
		// In MySQL it is meant for the next transaction. PostgreSQL ignores it.
		if s.engine.dialect == syntax.MySQL {
			s.nextModes = append(s.nextModes, modes...)
		}
		return nil
	}
	options, err := withModes(t.options, modes)
	if err != nil || options == t.options {
		return err
	}
	text := "SET TRANSACTION READ WRITE"
	if options.ReadOnly {
		text = "SET TRANSACTION READ ONLY"
	}
	if options.Isolation != t.options.Isolation {
		text += ", ISOLATION LEVEL " + strings.ToUpper(options.Isolation.String())
	}
	// PostgreSQL may become read-only at any point, where other members may not.
	anytime := s.engine.dialect == syntax.Postgres && options.ReadOnly && options.Isolation == t.options.Isolation
	for _, b := range t.branches {
		if b.member == told || anytime && b.member.Syntax != syntax.Postgres && b.member.HasSessions() {
			continue
		}
		if err := s.tx.step.use(ctx, b); err != nil {
			return err
		}
		if err := b.exec(ctx, text); err != nil {
			return fmt.Errorf("SET TRANSACTION must come before the transaction's other statements: %w", err)
		}
		b.readOnly = options.ReadOnly
	}
	t.options = options
	return nil
}

// isolation is the level at which the transaction runs in m.
func (s *Session) isolation(ctx context.Context, m *member.Member) (level sql.IsolationLevel, err error) {
	if level = member.StandardIsolation(s.tx.options.Isolation); level != sql.LevelDefault {
		return level, nil
	}
	return m.DefaultIsolation(ctx, s.heldOrPool(m), s.pinned[m] != nil || s.log.latest(isolationNames[m.Syntax]...) != nil)
}

// enlist returns the transaction's branch in m, ready for a statement.
func (s *Session) enlist(ctx context.Context, m *member.Member) (b *branch, err error) {
	if b = s.tx.branchOf(m); b == nil {
		if b, err = s.newBranch(ctx, m); err != nil {
			return nil, err
		}
		s.tx.branches = append(s.tx.branches, b)
	}
	if err := s.catchUp(ctx, m, s.log); err != nil {
		return nil, err
	}
	if s.tx.options.ReadOnly && !b.readOnly && m.Syntax == syntax.Postgres && m.HasSessions() {
		if err := b.exec(ctx, "SET TRANSACTION READ ONLY"); err != nil {
			return nil, err
		}
		b.readOnly = true
	}
	return b, s.tx.step.use(ctx, b)
}

func (s *Session) newBranch(ctx context.Context, m *member.Member) (_ *branch, err error) {
	t, options, earlier := s.tx, s.tx.options, s.log
	if s.engine.dialect == syntax.Postgres {
		earlier = t.log // The rest must be undone with the transaction.
	}
	if err := s.catchUp(ctx, m, earlier); err != nil {
		return nil, err
	}
	if len(t.savepoints) > 0 && m.HasSessions() {
		options.ReadOnly = options.ReadOnly && t.savepoints[0].readOnly
	}
	// Drivers say nothing for READ WRITE, which they take for the connection's default.
	overrides := !options.ReadOnly && m.HasSessions() && (s.lastingReadOnly(earlier) || s.progressOf(m).limits.ReadOnly)
	// The branch outlives the statement that enlists the member, once it has begun.
	lifetime, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, cancel)
	b := &branch{member: m, cancel: cancel, readOnly: options.ReadOnly, begun: s.progressOf(m)}
	b.conn, err = s.take(ctx, m, func(conn *sql.Conn) (err error) {
		if overrides && m.Syntax == syntax.MySQL {
			if _, err := conn.ExecContext(ctx, "SET TRANSACTION READ WRITE"); err != nil {
				return err
			}
		}
		b.tx, err = conn.BeginTx(lifetime, m.TxOptions(options))
		return err
	})
	cancelled := !stop()
	if err != nil {
		cancel()
		return nil, err
	}
	if cancelled {
		err = ctx.Err()
	} else if overrides && m.Syntax == syntax.Postgres {
		err = b.exec(ctx, "SET TRANSACTION READ WRITE")
	}
	for _, p := range t.savepoints {
		b.marks = append(b.marks, mark{b.begun, b.readOnly})
		if err == nil {
			err = b.savepoint(ctx, "SAVEPOINT", p)
		}
	}
	if err != nil {
		_ = s.endBranch(b, false) // It has done nothing yet.
		return nil, err
	}
	return b, nil
}

func (b *branch) exec(ctx context.Context, text string) error {
	_, err := b.tx.ExecContext(ctx, text)
	return b.member.Wrap(err)
}

// inTransaction returns where to run o in m, if the transaction allows that.
func (s *Session) inTransaction(ctx context.Context, m *member.Member, o *outline.Outline) (member.Querier, error) {
	t, writes := s.tx, o.Writes()
	if writes {
		if err := s.mayWrite(m, o); err != nil {
			return nil, err
		}
	}
	b, err := s.enlist(ctx, m)
	if err != nil {
		return nil, err
	}
	if writes && t.options.ReadOnly && !b.readOnly {
		return nil, errReadOnly(m)
	}
	if o.MayWrite && t.options.ReadOnly && !b.readOnly && m.Syntax == syntax.MySQL && m.HasSessions() {
		return nil, member.ReadOnly.New("cannot call a function that may write in member " + m.Name +
			", which joined the transaction before it became read-only: begin it as READ ONLY")
	}
	if writes && !slices.Contains(t.writers, m) {
		t.writers = append(t.writers, m)
	}
	b.touched, b.altered = b.touched || !o.ReadOnly && (!o.OnlySets || o.MayWrite), b.altered || isDDL(o)
	t.step.sends(b, o)
	return b.tx, nil
}

func (s *Session) mayWrite(m *member.Member, o *outline.Outline) error {
	t, habits := s.tx, m.Behavior
	others := slices.DeleteFunc(slices.Clone(t.writers), func(w *member.Member) bool { return w == m })
	switch {
	// Servers that enforce it know best: they let temporary tables be written.
	case t.options.ReadOnly && habits.IgnoresReadOnly:
		return errReadOnly(m)
	case len(others) > 0 && !s.engine.multiwrite:
		return fmt.Errorf("the transaction has written to member %s and cannot also write to member %s, since the two "+
			"could not commit as one: use a transaction for each, or accept partial commits with mediator.multiwrite=besteffort; "+
			"if GORM is saving associations, Omit(clause.Associations) leaves them out", memberNames(others), m.Name)
	// Applications written for such a server expect it to commit its own part.
	case habits.CommitsItself && commitsFirst(o) && (len(others) > 0 || len(t.writers) > 0 && m.Syntax != s.engine.dialect):
		return fmt.Errorf("member %s commits on DDL, which would split the transaction's writes: run the statement outside it", m.Name)
	}
	return nil
}

func memberNames(members []*member.Member) string {
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.Name
	}
	return strings.Join(names, ", ")
}
