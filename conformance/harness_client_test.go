package conformance

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/driver"
	"github.com/mediator/mediator/internal/engine"
	"github.com/mediator/mediator/internal/testhook"
)

// patience turns a hang into a failure. No test depends on being faster.
const patience = 90 * time.Second

// querier is a *sql.DB, *sql.Conn or *sql.Tx.
type querier interface {
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	ExecContext(context.Context, string, ...any) (sql.Result, error)
}

// client sends statements, with the options that its methods have gathered.
type client struct {
	on                      querier
	plan, freshness, member string
}

// live forces the live plan, and makes any other plan an error.
func (c client) live() client { c.plan = "live"; return c }

// indexed forces the index plan, and makes any other plan an error.
func (c client) indexed() client { c.plan = "index"; return c }

// within accepts answers as stale as freshness.
func (c client) within(freshness string) client { c.freshness = freshness; return c }

// verbatim sends statements to one member, in its own SQL.
func (c client) verbatim(member string) client { c.member = member; return c }

func (c client) context(ctx context.Context) context.Context {
	var options []string
	if c.plan != "" {
		options = append(options, "plan = "+c.plan)
	}
	if c.freshness != "" {
		options = append(options, "freshness = '"+c.freshness+"'")
	}
	if len(options) > 0 {
		ctx = driver.WithOptions(ctx, strings.Join(options, " AND "))
	}
	if c.member != "" {
		ctx = driver.WithMember(ctx, c.member)
	}
	return ctx
}

// try reads a query's whole answer. Any goroutine may call it.
func (c client) try(ctx context.Context, query string, args ...any) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var report driver.Report
	a, err := readAnswer(c.on.QueryContext(driver.WithReport(c.context(ctx), &report), query, args...))
	if err == nil && c.plan != "" && report.Plan != c.plan {
		err = fmt.Errorf("plan = %s ran as %q", c.plan, report.Plan)
	}
	a.report = report
	return a, err
}

func (c client) tryExec(ctx context.Context, statement string, args ...any) (sql.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return c.on.ExecContext(c.context(ctx), statement, args...)
}

func (c client) query(t testing.TB, query string, args ...any) answer {
	t.Helper()
	a, err := c.try(t.Context(), query, args...)
	if err != nil {
		t.Fatalf("%s\n%v", query, err)
	}
	return a
}

func (c client) exec(t testing.TB, statement string, args ...any) sql.Result {
	t.Helper()
	result, err := c.tryExec(t.Context(), statement, args...)
	if err != nil {
		t.Fatalf("%s\n%v", statement, err)
	}
	return result
}

// expect compares a query's rows with want, in order if the query sets one.
func (c client) expect(t testing.TB, query string, want ...string) answer {
	t.Helper()
	return c.expectWith(t, query, nil, want...)
}

func (c client) expectWith(t testing.TB, query string, args []any, want ...string) answer {
	t.Helper()
	a := c.query(t, query, args...)
	if diff := diffRows(a.rows, want, isOrdered(query)); diff != "" {
		t.Errorf("%s %v\nplan %s: %s", query, args, a.report.Plan, diff)
	}
	return a
}

// await waits until a query gives the rows in want.
func (c client) await(t testing.TB, query string, want ...string) {
	t.Helper()
	eventually(t, query, func() string { return diffRows(c.query(t, query).rows, want, isOrdered(query)) })
}

// attempt runs a query or another statement for its error alone.
func (c client) attempt(ctx context.Context, statement string) error {
	var err error
	if strings.HasPrefix(statement, "SELECT") {
		_, err = readAnswer(c.on.QueryContext(c.context(ctx), statement))
	} else {
		_, err = c.tryExec(ctx, statement)
	}
	return err
}

// refuses expects a statement to fail with an error that matches each pattern.
func (c client) refuses(t testing.TB, statement string, patterns ...string) {
	t.Helper()
	expectError(t, statement, c.attempt(t.Context(), statement), patterns...)
}

// mediator is an open sql.DB of the driver under test.
type mediator struct {
	client
	db *sql.DB
}

func dsnOf(options string, members ...member) string {
	var entries []string
	for _, m := range members {
		entries = append(entries, m.name+"="+m.URL)
	}
	if options != "" {
		entries = append(entries, options)
	}
	return strings.Join(entries, "; ")
}

// open opens a mediator over members. Options are further entries of its DSN.
func open(t testing.TB, options string, members ...member) mediator {
	t.Helper()
	db, err := sql.Open("mediator", dsnOf(options, members...))
	check(t, err)
	return adopt(t, db)
}

func adopt(t testing.TB, db *sql.DB) mediator {
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Errorf("close: %v", err)
		}
	})
	return mediator{client{on: db}, db}
}

// begin starts a transaction that is rolled back unless the test ends it.
func (m mediator) begin(t testing.TB) (*sql.Tx, client) {
	t.Helper()
	tx, err := m.db.Begin()
	check(t, err)
	t.Cleanup(func() { tx.Rollback() })
	return tx, client{on: tx}
}

// counter reads a number of an index from mediator.indexes.
func (m mediator) counter(t testing.TB, index, column string) int {
	t.Helper()
	rows := m.query(t, "SELECT "+column+" FROM mediator.indexes WHERE name = $1", index).rows
	n, err := strconv.Atoi(strings.Join(rows, ","))
	if err != nil {
		t.Fatalf("%s of index %s is %q", column, index, rows)
	}
	return n
}

// shape is what an index holds beside its keys.
type shape struct{ name, include string }

var (
	keysOnly   = shape{"keys", ""}
	allColumns = shape{"all columns", " INCLUDE (*)"}
	shapes     = []shape{keysOnly, allColumns}
)

// forPlans runs test live, on each shape of an index over join, and on snapshots.
func (m mediator) forPlans(t *testing.T, join string, test func(*testing.T, client)) {
	t.Run("live", func(t *testing.T) { test(t, m.live()) })
	for _, s := range shapes {
		t.Run("index of "+s.name, func(t *testing.T) {
			m.exec(t, "CREATE JOIN INDEX trial ON "+join+s.include)
			defer m.exec(t, "DROP JOIN INDEX trial")
			test(t, m.indexed())
		})
	}
	t.Run("snapshot", func(t *testing.T) {
		for _, name := range m.query(t, "SELECT name FROM mediator.members").rows {
			defer m.drop(t, m.take(t, name).id)
		}
		test(t, m.copies())
	})
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expectError matches err with each pattern, ignoring case.
func expectError(t testing.TB, what string, err error, patterns ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("%s\nsucceeded, want an error matching %q", what, patterns)
		return
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?is)" + pattern).MatchString(err.Error()) {
			t.Errorf("%s\nerror %q does not match %q", what, err, pattern)
		}
	}
}

// eventually waits until complaint has nothing to say.
func eventually(t testing.TB, what string, complaint func() string) {
	t.Helper()
	deadline := time.Now().Add(patience / 3)
	for last := complaint(); last != ""; last = complaint() {
		if time.Now().After(deadline) {
			t.Fatalf("%s\nstill: %s", what, last)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// setHooks installs test hooks in m's engine, until restore is called.
func (m mediator) setHooks(h testhook.Hooks) (restore func()) {
	return engine.Of(m.db.Driver()).Hooks().Set(h)
}
