package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
)

type savepoint struct {
	// name is the application's, or empty once a later savepoint has taken it.
	name string
	// sent is the name in members, which differ on long and on repeated names.
	sent syntax.Ident
	// writers counts the members written before it.
	writers int
	// log and readOnly are the settings and the mode that a rollback to it restores.
	log      setLog
	readOnly bool
}

// mark is a branch's state at a savepoint.
type mark struct {
	progress progress
	readOnly bool
}

const longestSavepointName = 63

var errSavepointOutside = errors.New("savepoints need an open transaction")

func (s *Session) setSavepoint(ctx context.Context, id syntax.Ident) error {
	t := s.tx
	if t == nil {
		return errSavepointOutside
	}
	p := savepoint{name: id.Text, sent: id, writers: len(t.writers), log: s.log, readOnly: t.options.ReadOnly}
	alike := func(other savepoint) bool { return strings.EqualFold(other.sent.Text, id.Text) }
	unusual := func(r rune) bool { return r < ' ' || r > '~' }
	if len(id.Text) > longestSavepointName || strings.ContainsFunc(id.Text, unusual) ||
		strings.HasPrefix(strings.ToLower(id.Text), "_mediator") || slices.ContainsFunc(t.savepoints, alike) {
		p.sent = syntax.Ident{Text: "_mediator_" + strconv.Itoa(len(t.savepoints))}
	}
	if err := s.tellBranches(ctx, "SAVEPOINT", p); err != nil {
		return err
	}
	// MySQL forgets an earlier savepoint of the name; PostgreSQL only hides it.
	if at, err := s.findSavepoint(id); err == nil && s.engine.dialect == syntax.MySQL {
		t.savepoints[at].name = ""
	}
	for _, b := range t.branches {
		b.marks = append(b.marks[:len(t.savepoints)], mark{s.progressOf(b.member), b.readOnly})
	}
	t.savepoints = append(t.savepoints, p)
	return nil
}

func (s *Session) findSavepoint(id syntax.Ident) (int, error) {
	t := s.tx
	if t == nil {
		return 0, errSavepointOutside
	}
	for at, p := range slices.Backward(t.savepoints) {
		if p.name != "" && (p.name == id.Text || s.engine.dialect == syntax.MySQL && strings.EqualFold(p.name, id.Text)) {
			return at, nil
		}
	}
	if t.failure != nil {
		return 0, fmt.Errorf("savepoint %q does not exist: %w", id.Text, t.aborted())
	}
	return 0, fmt.Errorf("savepoint %q does not exist", id.Text)
}

func (s *Session) releaseSavepoint(ctx context.Context, id syntax.Ident) error {
	at, err := s.findSavepoint(id)
	if err == nil {
		err = s.tellBranches(ctx, "RELEASE SAVEPOINT", s.tx.savepoints[at])
	}
	if err == nil {
		s.restoreMode(at)
		s.tx.savepoints = s.tx.savepoints[:at]
	}
	return err
}

// restoreMode ends a read-only mode that was set after a savepoint, as PostgreSQL
// does whether that is released or rolled back to.
func (s *Session) restoreMode(at int) {
	if t := s.tx; s.engine.dialect == syntax.Postgres {
		t.options.ReadOnly = t.savepoints[at].readOnly
		for _, b := range t.branches {
			b.readOnly = b.marks[at].readOnly
		}
	}
}

func (s *Session) rollBackTo(ctx context.Context, id syntax.Ident) error {
	at, err := s.findSavepoint(id)
	if err != nil {
		return err
	}
	t := s.tx
	p := t.savepoints[at]
	if err := s.tellBranches(ctx, "ROLLBACK TO SAVEPOINT", p); err != nil {
		return err
	}
	t.savepoints, t.writers, t.failure = t.savepoints[:at+1], t.writers[:p.writers], nil
	s.restoreMode(at)
	if s.engine.dialect == syntax.Postgres {
		s.goBack(p.log)
	}
	for _, b := range t.branches {
		s.rewind(b.member, b.marks[at].progress)
		if b.altered {
			s.forget(b.member)
		} else if s.private != nil {
			s.private.Forget(b.member)
		}
	}
	return nil
}

// tellBranches loses the transaction if a member fails, since its members would
// then stand at different points.
func (s *Session) tellBranches(ctx context.Context, verb string, p savepoint) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, b := range s.tx.branches {
		if err := b.savepoint(ctx, verb, p); err != nil {
			s.lose(err)
			return err
		}
	}
	return nil
}

func (b *branch) savepoint(ctx context.Context, verb string, p savepoint) error {
	name := syntax.Quote(b.member.Syntax, p.sent.Text)
	if b.member.Behavior.NoOwnTransactions && !p.sent.Quoted {
		// Its test expects what the application wrote.
		name = p.sent.Text
	}
	b.guarded = false
	return b.exec(ctx, verb+" "+name)
}
