package txn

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
	// sent is its name in members, which do not agree on long and on repeated names.
	sent syntax.Ident
	// writers counts the members that were written before it.
	writers int
	// readOnly is the mode that the transaction had at it.
	readOnly        bool
	restoreSettings func()
}

const longestSavepointName = 63

var errSavepointOutside = errors.New("savepoints need an open transaction")

// Savepoint sets a savepoint in every branch. It fails if t is nil.
func (t *Transaction) Savepoint(ctx context.Context, id syntax.Ident) error {
	if t == nil {
		return errSavepointOutside
	}
	s := savepoint{name: id.Text, sent: t.nameInMembers(id), writers: len(t.writers), readOnly: t.options.ReadOnly}
	if err := t.sendToAll(ctx, "SAVEPOINT", s); err != nil {
		return err
	}
	// MySQL forgets an earlier savepoint of the name; PostgreSQL only hides it.
	if at, err := t.findSavepoint(id); err == nil && t.config.Dialect == syntax.MySQL {
		t.savepoints[at].name = ""
	}
	for _, p := range t.participants {
		p.readOnlyAt = append(p.readOnlyAt[:len(t.savepoints)], p.readOnly)
	}
	s.restoreSettings = t.conns.SaveSettings()
	t.savepoints = append(t.savepoints, s)
	return nil
}

// nameInMembers replaces a name that members would treat differently from one another.
func (t *Transaction) nameInMembers(id syntax.Ident) syntax.Ident {
	alike := func(other savepoint) bool { return strings.EqualFold(other.sent.Text, id.Text) }
	unusual := func(r rune) bool { return r < ' ' || r > '~' }
	if len(id.Text) > longestSavepointName || strings.ContainsFunc(id.Text, unusual) ||
		strings.HasPrefix(strings.ToLower(id.Text), "_mediator") || slices.ContainsFunc(t.savepoints, alike) {
		return syntax.Ident{Text: "_mediator_" + strconv.Itoa(len(t.savepoints))}
	}
	return id
}

// Release drops a savepoint and those after it. It fails if t is nil.
func (t *Transaction) Release(ctx context.Context, id syntax.Ident) error {
	at, err := t.findSavepoint(id)
	if err != nil {
		return err
	}
	if err := t.sendToAll(ctx, "RELEASE SAVEPOINT", t.savepoints[at]); err != nil {
		return err
	}
	t.restoreMode(at)
	t.savepoints = t.savepoints[:at]
	return nil
}

// RollbackTo undoes all that followed a savepoint, a failure included. It fails if t is nil.
func (t *Transaction) RollbackTo(ctx context.Context, id syntax.Ident) error {
	at, err := t.findSavepoint(id)
	if err != nil {
		return err
	}
	s := t.savepoints[at]
	if err := t.sendToAll(ctx, "ROLLBACK TO SAVEPOINT", s); err != nil {
		return err
	}
	t.savepoints = t.savepoints[:at+1]
	t.writers = t.writers[:s.writers]
	t.failure = nil
	t.restoreMode(at)
	s.restoreSettings()
	for _, p := range t.participants {
		if p.usage.Altered {
			t.events.Altered(p.member)
		}
	}
	return nil
}

func (t *Transaction) findSavepoint(id syntax.Ident) (int, error) {
	if t == nil {
		return 0, errSavepointOutside
	}
	for at, s := range slices.Backward(t.savepoints) {
		if s.name != "" && (s.name == id.Text || t.config.Dialect == syntax.MySQL && strings.EqualFold(s.name, id.Text)) {
			return at, nil
		}
	}
	if t.failure != nil {
		return 0, fmt.Errorf("savepoint %q does not exist: %w", id.Text, t.AbortedError())
	}
	return 0, fmt.Errorf("savepoint %q does not exist", id.Text)
}

// restoreMode ends a read-only mode that was set after a savepoint. PostgreSQL does so
// both when the savepoint is released and when it is rolled back to.
func (t *Transaction) restoreMode(at int) {
	if t.config.Dialect != syntax.Postgres {
		return
	}
	t.options.ReadOnly = t.savepoints[at].readOnly
	for _, p := range t.participants {
		p.readOnly = p.readOnlyAt[at]
	}
}

// sendToAll aborts the transaction if a member fails, since the branches would then
// stand at different points.
func (t *Transaction) sendToAll(ctx context.Context, verb string, s savepoint) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, p := range t.participants {
		if err := p.sendSavepoint(ctx, verb, s); err != nil {
			t.abort(err)
			return err
		}
	}
	return nil
}

func (p *participant) sendSavepoint(ctx context.Context, verb string, s savepoint) error {
	name := syntax.Quote(p.member.Syntax, s.sent.Text)
	// Such a member must get the name as the application wrote it.
	if p.member.Behavior.NoOwnTransactions && !s.sent.Quoted {
		name = s.sent.Text
	}
	p.guarded = false
	return p.exec(ctx, verb+" "+name)
}
