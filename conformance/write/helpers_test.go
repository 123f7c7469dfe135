package write

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// stockroomTypes spells the types that differ between the kinds of member.
var stockroomTypes = map[*harness.Kind]*strings.Replacer{
	harness.Postgres: strings.NewReplacer("SERIAL", "serial PRIMARY KEY", "BYTES", "bytea", "MOMENT", "timestamp", "EXACT", ""),
	harness.MySQL:    strings.NewReplacer("SERIAL", "integer AUTO_INCREMENT PRIMARY KEY", "BYTES", "blob", "MOMENT", "datetime(6)", "EXACT", "COLLATE utf8mb4_bin"),
	harness.SQLite:   strings.NewReplacer("SERIAL", "integer PRIMARY KEY", "BYTES", "blob", "MOMENT", "timestamp", "EXACT", ""),
}

// stockroomTables are written by the tests, and supplyTables read.
var (
	stockroomTables = []string{
		`CREATE TABLE item (id integer PRIMARY KEY, code varchar(20) EXACT UNIQUE, name varchar(40) EXACT, qty integer NOT NULL DEFAULT 7,
			price decimal(10,2), seen MOMENT, data BYTES, CHECK (qty < 1000))`,
		"CREATE TABLE pair (a integer, b varchar(9) EXACT DEFAULT 'x', n integer, PRIMARY KEY (a, b))",
		"CREATE TABLE note (id SERIAL, body varchar(40) EXACT UNIQUE, n integer DEFAULT 3)",
		"CREATE TABLE heap (a integer, b varchar(9) EXACT)",
	}
	stockroomRows = []string{
		"DELETE FROM item", "DELETE FROM pair", "DELETE FROM heap",
		`INSERT INTO item (id, code, name, qty, price) VALUES
			(1, 'a', 'ant', 1, 1.25), (2, 'b', 'bee', 2, 2.75), (3, 'c', NULL, 3, NULL), (4, NULL, 'Ant', 900, 4.01)`,
		"INSERT INTO pair VALUES (1, 'x', 1), (1, 'y', 2), (2, 'x', NULL)",
		"INSERT INTO heap VALUES (1, 'p'), (1, 'p'), (2, NULL)",
	}
	supplyTables = []string{
		"CREATE TABLE supply (id integer PRIMARY KEY, item integer, amount integer, label varchar(20) EXACT)",
		"INSERT INTO supply VALUES (11, 1, 10, 'one'), (12, 2, 2, 'two'), (13, 2, 2, 'two'), (14, 9, 90, 'nine'), (15, NULL, NULL, NULL)",
	}
	stockroomContents = []string{"SELECT * FROM item", "SELECT * FROM pair", "SELECT * FROM heap", "SELECT body, n FROM note"}
)

// stockroom is a federation of the tables to write and those to read, with an
// oracle that has both and speaks the application's dialect.
type stockroom struct {
	harness.Mediator
	target, oracle harness.Member
}

func newStockroom(t testing.TB, dialect, target *harness.Kind, options string) stockroom {
	t.Helper()
	create := func(name string, k *harness.Kind, statements ...[]string) harness.Member {
		m := harness.NewMember(t, name, k)
		for _, s := range slices.Concat(statements...) {
			m.Exec(t, stockroomTypes[k].Replace(s))
		}
		return m
	}
	s := stockroom{target: create("store", target, stockroomTables, stockroomRows), oracle: create("oracle", dialect, stockroomTables, stockroomRows, supplyTables)}
	s.Mediator = harness.Open(t, "mediator.dialect="+dialect.Name+"; "+options, s.target, create("depot", target.Other(), supplyTables))
	return s
}

// forStockrooms runs test with a target of each kind, for an application's dialect.
func forStockrooms(t *testing.T, dialect *harness.Kind, kinds []*harness.Kind, test func(*testing.T, stockroom)) {
	harness.ForKinds(t, kinds, func(t *testing.T, k *harness.Kind) { test(t, newStockroom(t, dialect, k, "")) })
}

func (s stockroom) reset(t testing.TB) {
	t.Helper()
	harness.Check(t, s.target.Commit(stockroomRows...))
	harness.Check(t, s.oracle.Commit(stockroomRows...))
}

// effect runs a write, and describes all that its caller can see.
func (s stockroom) effect(t testing.TB, c harness.Client, text string, args []any) (string, error) {
	if strings.Contains(text, "RETURNING") {
		a, err := c.Try(t.Context(), text, args...)
		if !strings.HasPrefix(text, "INSERT") || strings.Contains(text, "SELECT") {
			slices.Sort(a.Rows)
		}
		return fmt.Sprintf("%q %q", a.Columns, a.Rows), err
	}
	result, err := c.TryExec(t.Context(), text, args...)
	if err != nil {
		return "", err
	}
	count, err := result.RowsAffected()
	return fmt.Sprint(count, " rows"), err
}

// write runs a statement on both sides, and compares the results and the tables.
func (s stockroom) write(t testing.TB, fails bool, text string, args ...any) {
	t.Helper()
	want, wantErr := s.effect(t, s.oracle.Direct(), text, args)
	got, err := s.effect(t, s.Client, text, args)
	switch {
	case (wantErr != nil) != fails:
		t.Errorf("%.300s\nthe oracle's error is %v", text, wantErr)
	case (err != nil) != fails:
		t.Errorf("%.300s\nerror %v, want %v", text, err, wantErr)
	case !fails && got != want:
		t.Errorf("%.300s\n got %.300s\nwant %.300s", text, got, want)
	}
	s.expectContents(t, s.Client, text)
}

func (s stockroom) expectContents(t testing.TB, c harness.Client, after string) {
	t.Helper()
	for _, query := range stockroomContents {
		if diff := harness.DiffRows(c.Query(t, query).Rows, s.oracle.Direct().Query(t, query).Rows, false); diff != "" {
			t.Fatalf("after %.300s\n%s: %s", after, query, diff)
		}
	}
}
