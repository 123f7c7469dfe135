package api

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/driver"
)

type preparer interface {
	PrepareContext(context.Context, string) (*sql.Stmt, error)
}

// tryPrepare returns the code of the error, if any, in the form of the dialect's drivers.
func tryPrepare(ctx context.Context, on preparer, text string) (code string) {
	stmt, err := on.PrepareContext(ctx, text)
	var state interface{ SQLState() string }
	numbered, isMySQL := errors.AsType[*mysql.MySQLError](err)
	switch {
	case err == nil:
		stmt.Close()
		return ""
	case isMySQL:
		return fmt.Sprint(numbered.Number)
	case errors.As(err, &state):
		return state.SQLState()
	}
	return err.Error()
}

func TestPrepareFailsWhereTheMembersDriverDoes(t *testing.T) {
	t.Parallel()
	for _, r := range []access{throughPq, throughPgx, throughBorrowedPgx, inUTC} {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			h := r.setUp(t, r.kind, "CREATE TABLE t (id int PRIMARY KEY, k int)", "CREATE TABLE one (k int)", "INSERT INTO t VALUES (1, 1)")
			param := "?"
			if r.kind == harness.Postgres {
				param = "$1"
			}
			// %[1]s and %[2]s stand before the tables of the two members.
			for _, text := range []string{
				"SELEKT 1", "SELECT 1 +", "SELECT 'a", "CREATE TABEL u (id int)", "CREATE TABLE u (id int)",
				"SELECT id FROM %[1]st WHERE id = %[3]s", "SELECT nope FROM %[1]st", "SELECT id FROM %[1]snope", "SELECT id FROM nope", "SELECT nope(id) FROM %[1]st",
				"DELETE FROM %[1]st", "DELETE FROM nope", "UPDATE %[1]st SET nope = %[3]s", "INSERT INTO %[1]st VALUES (2, 2)",
				"SELECT id FROM %[1]st, %[2]sone WHERE id = %[3]s", "SELECT id FROM %[1]st, %[2]sone WHERE nope = %[3]s", "SELECT k FROM %[1]st, %[2]sone",
				"SELECT id FROM %[1]st, %[2]snope", "SELECT id FROM %[1]st, %[2]sone WHERE id = = 1", "SELECT id FROM %[1]st, %[2]sone ORDER BY nope LIMIT %[3]s",
				"SELECT id + %[3]s, nope FROM %[1]st, %[2]sone", "SELECT id FROM %[1]st, %[2]sone WHERE",
				"SELECT nope(id) FROM %[1]st, %[2]sone", "SELECT cot(id) FROM %[1]st, %[2]sone WHERE id = %[3]s", "SELECT cot(id), nope FROM %[1]st, %[2]sone",
				"DELETE FROM %[1]st WHERE k IN (SELECT k FROM %[2]sone)", "DELETE FROM %[1]st WHERE k IN (SELECT nope FROM %[2]sone)",
				"UPDATE %[1]st SET nope = 1 WHERE k IN (SELECT k FROM %[2]sone)", "INSERT INTO %[1]snope SELECT k FROM %[2]sone",
			} {
				spell := func(home, away string) string { return fmt.Sprintf(text+"%.0[3]s", home, away, param) }
				want := tryPrepare(t.Context(), h.alone.On.(preparer), spell("", ""))
				if got := tryPrepare(t.Context(), h.DB, spell("home.", "away.")); got != want {
					t.Errorf("%s: got %q, want %q", spell("home.", "away."), got, want)
				}
				if got := tryPrepare(driver.WithMember(t.Context(), "home"), h.DB, spell("", "")); got != want {
					t.Errorf("verbatim %s: got %q, want %q", spell("", ""), got, want)
				}
			}
			h.alone.Expect(t, "SELECT * FROM t", "1|1")
			h.alone.Refuses(t, "SELECT * FROM u", "exist")

			tx, c := h.Begin(t)
			c.Exec(t, "CREATE TEMPORARY TABLE scratch (n int)")
			for _, text := range []string{"INSERT INTO scratch VALUES (1)", "SELECT n FROM scratch JOIN away.one ON k = n"} {
				if code := tryPrepare(t.Context(), tx, text); code != "" {
					t.Errorf("%s: %s", text, code)
				}
			}
			if tryPrepare(t.Context(), tx, "SELECT nope FROM scratch") == "" {
				t.Error("a transaction prepared a query of a missing column")
			}
			// As on its own driver, only PostgreSQL's transaction fails with it.
			if err := c.Attempt(t.Context(), "SELECT n FROM scratch"); (err != nil) != (r.kind == harness.Postgres) {
				t.Errorf("after the failure: %v", err)
			}
		})
	}
}

func TestAMemberThatIsDownFailsNoPrepare(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		dialect := "mediator.dialect=postgres"
		if k == harness.MySQL {
			dialect = "mediator.dialect=mysql"
		}
		m := harness.Open(t, dialect, f.Away.Unreachable(t), f.Home)
		tx, _ := m.Begin(t)
		for _, text := range []string{"SELECT 1", "SELECT id FROM away.child", "SELECT id FROM child", "DELETE FROM away.child", fixture.FamilyNames} {
			for _, on := range []preparer{m.DB, tx} {
				if code := tryPrepare(t.Context(), on, text); code != "" {
					t.Errorf("%s: %s", text, code)
				}
			}
		}
	})
}

func TestPrepareRunsNoPragma(t *testing.T) {
	t.Parallel()
	m := harness.Open(t, "home.max_conns=1", harness.NewMember(t, "home", harness.SQLite))
	before := m.Query(t, "PRAGMA query_only").Rows
	if code := tryPrepare(t.Context(), m.DB, "PRAGMA query_only = 1"); code != "" {
		t.Fatal(code)
	}
	m.Expect(t, "PRAGMA query_only", before...)
}
