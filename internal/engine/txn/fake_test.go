package txn_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dialects"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// world is a transaction over fake branches, with a record of all that they were told.
// Its members are pg and pg2 in PostgreSQL, my and my2 in MySQL, and lite in SQLite.
type world struct {
	t       *testing.T
	config  txn.Config
	tx      *txn.Transaction
	members catalog.Members
	// heard has the calls since the last check, as in "pg: COMMIT".
	heard []string
	// fails has the error for each call that is to fail.
	fails map[string]error
	// dead names the members that have lost their branches, and callsWrote those in
	// which a function has written.
	dead, callsWrote map[string]bool
	// options has those with which each member's branch began.
	options map[string]sql.TxOptions
	// events has what the transaction has reported, as in "wrote pg".
	events []string
	saves  int
}

func newWorld(t *testing.T, application syntax.Dialect) *world {
	w := &world{t: t, fails: map[string]error{}, dead: map[string]bool{}, callsWrote: map[string]bool{}, options: map[string]sql.TxOptions{}}
	for name, d := range map[string]syntax.Dialect{
		"pg": syntax.Postgres, "pg2": syntax.Postgres, "my": syntax.MySQL, "my2": syntax.MySQL, "lite": syntax.SQLite,
	} {
		m := dialects.WithoutDatabase(d)
		m.Name = name
		w.members.All = append(w.members.All, m)
	}
	w.config = txn.Config{Dialect: application, Members: &w.members}
	w.begin(sql.TxOptions{})
	return w
}

func (w *world) begin(options sql.TxOptions) {
	w.tx = txn.Begin(w.t.Context(), &w.config, w, w, options)
}

func (w *world) member(name string) *member.Member {
	m, err := w.members.Named(name)
	w.must(err)
	return m
}

func (w *world) hear(m *member.Member, call string) error {
	call = m.Name + ": " + call
	w.heard = append(w.heard, call)
	return w.fails[call]
}

func (w *world) Begin(_ context.Context, m *member.Member, options sql.TxOptions) (txn.Branch, error) {
	if err := w.hear(m, "BEGIN"); err != nil {
		return nil, m.Wrap(err)
	}
	w.options[m.Name] = options
	return &fakeBranch{w, m}, nil
}

func (w *world) ApplySettings(context.Context, *member.Member) error { return nil }

func (w *world) SaveSettings() func() {
	w.saves++
	event := fmt.Sprint("restored settings ", w.saves)
	return func() { w.events = append(w.events, event) }
}

func (w *world) BeforeCommit(_ context.Context, m *member.Member, _ bool) error {
	return m.Wrap(w.fails[m.Name+": before commit"])
}

func (w *world) Wrote(m *member.Member) { w.events = append(w.events, "wrote "+m.Name) }

func (w *world) Altered(m *member.Member) { w.events = append(w.events, "altered "+m.Name) }

type fakeBranch struct {
	world  *world
	member *member.Member
}

func (b *fakeBranch) Querier() member.Querier { return b }

func (b *fakeBranch) Alive(context.Context) bool { return !b.world.dead[b.member.Name] }

func (b *fakeBranch) CallsWrote(context.Context) (bool, error) {
	return b.world.callsWrote[b.member.Name], b.world.hear(b.member, "did calls write?")
}

func (b *fakeBranch) Commit(context.Context) error { return b.world.hear(b.member, "COMMIT") }

func (b *fakeBranch) Rollback(context.Context) error { return b.world.hear(b.member, "ROLLBACK") }

func (b *fakeBranch) ExecContext(_ context.Context, text string, _ ...any) (sql.Result, error) {
	return nil, b.world.hear(b.member, text)
}

func (b *fakeBranch) QueryContext(context.Context, string, ...any) (*sql.Rows, error) {
	return nil, errors.New("a fake branch has no rows")
}

// The statements that the tests send.
const (
	read   = "SELECT a FROM t"
	lock   = "SELECT a FROM t FOR UPDATE"
	call   = "SELECT reserve(1)"
	update = "UPDATE t SET a = 1"
	ddl    = "CREATE TABLE u (a int)"
)

// try sends a statement to a member as one step, and returns the step's error.
func (w *world) try(name, text string) error {
	w.t.Helper()
	m := w.member(name)
	o, err := outline.Scan(text, w.config.Dialect)
	w.must(err)
	ctx, step := w.tx.StartStep(w.t.Context())
	w.tx.ExpectCalls(o.MayWrite)
	q, err := w.tx.EnlistFor(ctx, m, o)
	if err == nil {
		_, err = q.ExecContext(ctx, text)
		err = m.Wrap(err)
	}
	return step.End(err)
}

// send takes pairs of a member and a statement, each of which must succeed. It then
// clears the record of calls.
func (w *world) send(pairs ...string) {
	w.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		w.must(w.try(pair[0], pair[1]))
	}
	w.heard = nil
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// wantHeard checks the calls since the last check.
func (w *world) wantHeard(want ...string) {
	w.t.Helper()
	if !slices.Equal(w.heard, want) {
		w.t.Errorf("the branches heard\n\t%q, want\n\t%q", w.heard, want)
	}
	w.heard = nil
}

func (w *world) wantEvents(want ...string) {
	w.t.Helper()
	if !slices.Equal(w.events, want) {
		w.t.Errorf("the events are %q, want %q", w.events, want)
	}
	w.events = nil
}

// wantError checks that err contains text.
func (w *world) wantError(err error, text string) {
	w.t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		w.t.Fatalf("got the error %v, want one with %q", err, text)
	}
}

// commit checks the outcome of a commit, and returns its error.
func (w *world) commit(want txn.Outcome) error {
	w.t.Helper()
	outcome, err := w.tx.Commit(w.t.Context())
	if outcome != want || (err == nil) != (want == txn.Committed) {
		w.t.Fatalf("the commit gave the outcome %d and the error %v, want the outcome %d", outcome, err, want)
	}
	return err
}

var errRefused = errors.New("refused")
