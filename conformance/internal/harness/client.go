package harness

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/driver"
)

// querier is a *sql.DB, *sql.Conn or *sql.Tx.
type querier interface {
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	ExecContext(context.Context, string, ...any) (sql.Result, error)
}

// Client sends statements to a mediator or a member. Methods such as Live and Within
// return a copy that sends them with one more option.
type Client struct {
	On                      querier
	Plan, Freshness, Member string
}

// Live forces the live plan, and makes any other plan an error.
func (c Client) Live() Client { c.Plan = "live"; return c }

// Indexed forces the index plan, and makes any other plan an error.
func (c Client) Indexed() Client { c.Plan = "index"; return c }

// Within accepts answers as stale as freshness.
func (c Client) Within(freshness string) Client { c.Freshness = freshness; return c }

// Verbatim sends statements to one member, in its own SQL.
func (c Client) Verbatim(member string) Client { c.Member = member; return c }

// Context adds the client's options to ctx.
func (c Client) Context(ctx context.Context) context.Context {
	var options []string
	if c.Plan != "" {
		options = append(options, "plan = "+c.Plan)
	}
	if c.Freshness != "" {
		options = append(options, "freshness = '"+c.Freshness+"'")
	}
	if len(options) > 0 {
		ctx = driver.WithOptions(ctx, strings.Join(options, " AND "))
	}
	if c.Member != "" {
		ctx = driver.WithMember(ctx, c.Member)
	}
	return ctx
}

// Try reads a query's whole answer. Any goroutine may call it.
func (c Client) Try(ctx context.Context, query string, args ...any) (Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	var report driver.Report
	a, err := ReadAnswer(c.On.QueryContext(driver.WithReport(c.Context(ctx), &report), query, args...))
	if err == nil && c.Plan != "" && report.Plan != c.Plan {
		err = fmt.Errorf("plan = %s ran as %q", c.Plan, report.Plan)
	}
	a.Report = report
	return a, err
}

// TryExec runs a statement that returns no rows. Any goroutine may call it.
func (c Client) TryExec(ctx context.Context, statement string, args ...any) (sql.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	return c.On.ExecContext(c.Context(ctx), statement, args...)
}

// Query reads a query's whole answer, and ends the test if it fails.
func (c Client) Query(t testing.TB, query string, args ...any) Answer {
	t.Helper()
	a, err := c.Try(t.Context(), query, args...)
	if err != nil {
		t.Fatalf("%s\n%v", query, err)
	}
	return a
}

// Exec runs a statement, and ends the test if it fails.
func (c Client) Exec(t testing.TB, statement string, args ...any) sql.Result {
	t.Helper()
	result, err := c.TryExec(t.Context(), statement, args...)
	if err != nil {
		t.Fatalf("%s\n%v", statement, err)
	}
	return result
}

// Expect compares a query's rows with want, in order if the query sets one.
func (c Client) Expect(t testing.TB, query string, want ...string) Answer {
	t.Helper()
	return c.ExpectWith(t, query, nil, want...)
}

// ExpectWith is Expect for a query with arguments.
func (c Client) ExpectWith(t testing.TB, query string, args []any, want ...string) Answer {
	t.Helper()
	a := c.Query(t, query, args...)
	if diff := DiffRows(a.Rows, want, IsOrdered(query)); diff != "" {
		t.Errorf("%s %v\nplan %s: %s", query, args, a.Report.Plan, diff)
	}
	return a
}

// Await waits until a query gives the rows in want.
func (c Client) Await(t testing.TB, query string, want ...string) {
	t.Helper()
	Eventually(t, query, func() string { return DiffRows(c.Query(t, query).Rows, want, IsOrdered(query)) })
}

// Attempt runs a query or another statement for its error alone.
func (c Client) Attempt(ctx context.Context, statement string) error {
	var err error
	if strings.HasPrefix(statement, "SELECT") {
		_, err = ReadAnswer(c.On.QueryContext(c.Context(ctx), statement))
	} else {
		_, err = c.TryExec(ctx, statement)
	}
	return err
}

// Refuses expects a statement to fail with an error that matches each pattern.
func (c Client) Refuses(t testing.TB, statement string, patterns ...string) {
	t.Helper()
	ExpectError(t, statement, c.Attempt(t.Context(), statement), patterns...)
}

// FromSnapshots forces the snapshot plan, and makes any other plan an error.
func (c Client) FromSnapshots() Client { c.Plan = "snapshot"; return c }

// ExecAll runs each statement in turn.
func (c Client) ExecAll(t testing.TB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		c.Exec(t, statement)
	}
}

// ExpectSame compares a query's rows and column names with an oracle's answer.
func (c Client) ExpectSame(t testing.TB, oracle Answer, query string, args ...any) Answer {
	t.Helper()
	got := c.ExpectWith(t, query, args, oracle.Rows...)
	if !slices.Equal(got.Columns, oracle.Columns) {
		t.Errorf("%s\ncolumns %q, want %q", query, got.Columns, oracle.Columns)
	}
	return got
}
