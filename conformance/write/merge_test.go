package write

import (
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// writeFile runs each statement of a file of PostgreSQL's, on the rows that a stockroom starts with.
func (s stockroom) writeFile(t *testing.T, name string) {
	for _, st := range harness.ReadStatements(t, "writes/"+name) {
		s.reset(t)
		s.write(t, st.Name == "fails", st.Text)
	}
}

// countingMerges reaches the oracle through pgx, since lib/pq counts no rows for a MERGE.
func (s stockroom) countingMerges(t *testing.T) stockroom {
	db, err := sql.Open("pgx", s.oracle.URL)
	harness.Check(t, err)
	t.Cleanup(func() { db.Close() })
	s.oracle.DB = db
	return s
}

func TestMergeEqualsOneServer(t *testing.T) {
	t.Parallel()
	forStockrooms(t, harness.Postgres, harness.AllKinds, func(t *testing.T, s stockroom) { s.countingMerges(t).writeFile(t, "merge.sql") })
}

func TestMergeAndWithTakeArgumentsInATransaction(t *testing.T) {
	t.Parallel()
	forStockrooms(t, harness.Postgres, harness.AllKinds, func(t *testing.T, s stockroom) {
		s = s.countingMerges(t)
		texts := []string{
			`MERGE INTO item i USING supply s ON s.item = i.id AND s.id < $1
			WHEN MATCHED THEN UPDATE SET qty = qty + $2 WHEN NOT MATCHED THEN INSERT (id, qty) VALUES (s.id, $2)`,
			`WITH d AS (DELETE FROM pair USING supply s WHERE s.item = a AND s.id < $1 RETURNING a, b)
			UPDATE item SET qty = $2 + (SELECT count(*) FROM pair) WHERE id IN (SELECT a FROM d)`,
		}
		for _, text := range texts {
			for _, commits := range []bool{false, true} {
				tx, c := s.Begin(t)
				c.Exec(t, "SAVEPOINT before")
				if _, err := c.TryExec(t.Context(), text, 13, 999); err == nil {
					t.Errorf("%s\nbreaks no CHECK", text)
				}
				c.Exec(t, "ROLLBACK TO SAVEPOINT before")
				prepared, err := tx.PrepareContext(t.Context(), text)
				harness.Check(t, err)
				result, err := prepared.ExecContext(t.Context(), 13, 5)
				harness.Check(t, errors.Join(err, prepared.Close()))
				if commits {
					harness.Check(t, tx.Commit())
					want, err := s.oracle.Direct().Exec(t, text, 13, 5).RowsAffected()
					harness.Affects(t, want)(result, err)
				} else {
					harness.Check(t, tx.Rollback())
				}
				s.expectContents(t, s.Client, text)
			}
			_, err := s.DB.PrepareContext(t.Context(), strings.Replace(text, "s.item", "s.nope", 1))
			harness.ExpectError(t, "Prepare", err, "nope")
		}
	})
}

func TestMergeLocksTheMatchedRows(t *testing.T) {
	t.Parallel()
	s := newStockroom(t, harness.Postgres, harness.Postgres, "")
	tx, c := s.Begin(t)
	c.Exec(t, "MERGE INTO item i USING supply s ON s.item = i.id WHEN MATCHED AND s.id = 11 THEN DELETE WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)")
	s.target.Direct().Expect(t, "SELECT id FROM item ORDER BY id FOR UPDATE SKIP LOCKED", "3", "4")
	harness.Check(t, tx.Rollback())
}

func TestConcurrentMergesLoseNothing(t *testing.T) {
	t.Parallel()
	const workers, rounds = 3, 5
	statements := []string{
		`MERGE INTO item i USING supply s ON s.item = i.id WHEN MATCHED AND s.id < 13 THEN UPDATE SET qty = qty + 1
		WHEN NOT MATCHED AND s.id < 0 THEN INSERT (id) VALUES (s.id)`,
		"WITH u AS (UPDATE item SET qty = qty + 1 WHERE id IN (SELECT item FROM supply) RETURNING id) INSERT INTO heap (a) SELECT id + 10 FROM u",
	}
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		s := newStockroom(t, harness.Postgres, k, "depot.max_conns=1; store.max_conns=2")
		together(t, s.Client, workers, 2*rounds, func(_, round int) string { return statements[round%2] })
		s.Expect(t, "SELECT qty - id FROM item WHERE id <= 2", fmt.Sprint(2*workers*rounds), fmt.Sprint(2*workers*rounds))
		s.Expect(t, "SELECT count(*) FROM heap WHERE a > 10", fmt.Sprint(2*workers*rounds))
	})
}

func TestMergeAndWithWriteNothingUnasked(t *testing.T) {
	t.Parallel()
	const (
		merge = "MERGE INTO item i USING supply s ON s.id = i.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)"
		with  = "WITH d AS (DELETE FROM item RETURNING id) SELECT label FROM d JOIN supply ON item = d.id"
	)
	s := newStockroom(t, harness.Postgres, harness.MySQL, "")
	guarded := newStockroom(t, harness.Postgres, harness.MySQL, "mediator.readonly=true")
	for text, pattern := range map[string]string{
		merge: "^live\n  store: DELETE .*\n  store: INSERT .*store: SELECT .* FOR UPDATE",
		with:  "^live\n  WITH d\n    store: DELETE .*\n  the main statement\n.*depot: SELECT",
	} {
		if got := strings.Join(guarded.Query(t, "EXPLAIN "+text).Rows, "\n"); !regexp.MustCompile("(?s)" + pattern).MatchString(got) {
			t.Errorf("EXPLAIN %s\n%s\ndoes not match %q", text, got, pattern)
		}
		guarded.Refuses(t, text, "mediator.readonly")
		s.Refuses(t, "EXPLAIN ANALYZE "+text, "EXPLAIN ANALYZE a query")
		s.Refuses(t, text+" USING plan = snapshot", "snapshots only answer queries")
	}
	s.Refuses(t, "CREATE VIEW emptied AS "+with, "not at the top level")
	s.expectContents(t, s.Client, "the refusals")
	guarded.expectContents(t, guarded.Client, "the refusals")
}

func TestMergeLosesNoRowToACascade(t *testing.T) {
	t.Parallel()
	forStockrooms(t, harness.Postgres, harness.AllKinds, func(t *testing.T, s stockroom) {
		s.target.Exec(t, "CREATE TABLE tree (id integer PRIMARY KEY, slug varchar(9) UNIQUE, up integer, FOREIGN KEY (up) REFERENCES tree (id) ON DELETE CASCADE)",
			"INSERT INTO tree VALUES (11, 'a', NULL), (12, 'b', 11)")
		s.Exec(t, `MERGE INTO tree USING supply s ON s.id = tree.id
			WHEN MATCHED AND s.id = 11 THEN DELETE WHEN MATCHED THEN UPDATE SET up = NULL, slug = s.label`)
		s.Expect(t, "SELECT id, slug FROM tree", "12|two")
	})
}
