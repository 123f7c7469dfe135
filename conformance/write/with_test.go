package write

import (
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestWritesInsideWithEqualOneServer(t *testing.T) {
	t.Parallel()
	forStockrooms(t, harness.Postgres, harness.AllKinds, func(t *testing.T, s stockroom) {
		s = s.countingMerges(t)
		for _, st := range harness.ReadStatements(t, "writes/with.sql") {
			// The helper sends a statement through Query if it has RETURNING in upper case.
			for _, text := range []string{st.Text + " -- RETURNING", strings.ReplaceAll(st.Text, "RETURNING", "returning")} {
				s.reset(t)
				s.write(t, st.Name == "fails", text)
			}
		}
	})
}

// newFamily adds to a stockroom a parent, a child that goes with it, and one that holds it.
func newFamily(t *testing.T, k *harness.Kind) stockroom {
	s := newStockroom(t, harness.Postgres, k, "")
	for _, m := range []harness.Member{s.target, s.oracle} {
		m.Exec(t, "CREATE TABLE parent (id integer PRIMARY KEY, n integer)",
			"CREATE TABLE child (id integer PRIMARY KEY, parent integer, FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE)",
			"CREATE TABLE toy (id integer PRIMARY KEY, child integer, FOREIGN KEY (child) REFERENCES child (id))",
			"INSERT INTO parent VALUES (1, 0), (2, 0), (3, 0)", "INSERT INTO child VALUES (10, 1), (20, 2), (30, 3)", "INSERT INTO toy VALUES (200, 20)")
	}
	return s
}

func TestWritesInsideWithAndForeignKeys(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		s := newFamily(t, k)
		for text, pattern := range map[string]string{
			"WITH p AS (DELETE FROM parent RETURNING id) DELETE FROM child WHERE id IN (SELECT id FROM supply)": "write of child after that of parent",
			"WITH p AS (DELETE FROM parent RETURNING id) DELETE FROM toy WHERE id IN (SELECT id FROM supply)":   "write of toy after that of parent",
			"WITH c AS (INSERT INTO child VALUES (40, 11)) INSERT INTO parent (id) SELECT id FROM supply":       "write of child before that of parent",
			"WITH c AS (DELETE FROM child RETURNING *) INSERT INTO child SELECT c.* FROM c, supply LIMIT 1":     "removing keys of child",
		} {
			s.Refuses(t, text, pattern)
		}
		for _, text := range []string{
			"WITH p AS (DELETE FROM parent WHERE id = 1 RETURNING id) SELECT c.id, label FROM p JOIN child c ON c.parent = p.id JOIN supply ON item = p.id",
			"WITH p AS (INSERT INTO parent (id) SELECT id FROM supply) INSERT INTO child VALUES (40, 11)",
			"WITH p AS (UPDATE parent SET n = 1 RETURNING id) UPDATE child SET parent = 3 WHERE parent IN (SELECT id FROM p INTERSECT SELECT id FROM supply)",
			"WITH t AS (DELETE FROM toy RETURNING child) DELETE FROM child WHERE id IN (SELECT child FROM t, supply)",
		} {
			s.write(t, false, text)
		}
		for _, query := range []string{"SELECT * FROM parent ORDER BY id", "SELECT * FROM child WHERE id > 10 ORDER BY id", "SELECT * FROM toy"} {
			s.Expect(t, query, s.oracle.Direct().Query(t, query).Rows...)
		}
	})
}

func TestWritesInsideWithAndTriggers(t *testing.T) {
	t.Parallel()
	triggers := map[*harness.Kind][]string{
		harness.Postgres: {
			"CREATE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO heap (a) VALUES (OLD.id); RETURN NULL; END'",
			"CREATE TRIGGER tally AFTER DELETE ON item FOR EACH ROW EXECUTE FUNCTION tally()",
		},
		harness.MySQL:  {"CREATE TRIGGER tally AFTER DELETE ON item FOR EACH ROW INSERT INTO heap (a) VALUES (OLD.id)"},
		harness.SQLite: {"CREATE TRIGGER tally AFTER DELETE ON item BEGIN INSERT INTO heap (a) VALUES (OLD.id); END"},
	}
	forStockrooms(t, harness.Postgres, harness.AllKinds, func(t *testing.T, s stockroom) {
		s.target.Exec(t, triggers[s.target.Kind]...)
		s.oracle.Exec(t, triggers[harness.Postgres]...)
		const gone = "WITH d AS (DELETE FROM item WHERE id IN (SELECT item FROM supply) RETURNING id) "
		s.Refuses(t, gone+"DELETE FROM heap", "AFTER trigger")
		s.write(t, false, gone+"SELECT id, b FROM d JOIN heap ON a = id")
	})
}

func TestReadsByOtherNamesDoNotSeeAWriteInsideWith(t *testing.T) {
	t.Parallel()
	s := newStockroom(t, harness.Postgres, harness.Postgres, "")
	for _, m := range []harness.Member{s.target, s.oracle} {
		m.Exec(t, "CREATE TABLE whole (id integer PRIMARY KEY) PARTITION BY RANGE (id)", "CREATE TABLE low PARTITION OF whole DEFAULT",
			"CREATE VIEW items AS SELECT id FROM item",
			"CREATE FUNCTION others(integer) RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(*) FROM item WHERE id <> $1'")
	}
	const added = "WITH i AS (INSERT INTO item (id) SELECT id FROM supply) "
	for _, text := range []string{
		"WITH i AS (INSERT INTO low SELECT id FROM supply) SELECT count(*) FROM whole",
		"WITH i AS (INSERT INTO whole SELECT -id FROM supply) SELECT count(*) FROM low",
		added + "SELECT count(*) FROM items",
		added + "SELECT others(a) FROM pair",
		added + "SELECT n FROM (SELECT others(count(*)::int) AS n FROM pair TABLESAMPLE SYSTEM (100)) x",
		added + "SELECT n FROM (SELECT count(*) AS n FROM item TABLESAMPLE SYSTEM (100)) x",
	} {
		s.reset(t)
		s.write(t, false, text+" -- RETURNING")
	}

	const correlated = "SELECT s.id, (SELECT count(*) FROM ONLY item i WHERE i.id = s.item) FROM supply s"
	s.reset(t)
	s.Refuses(t, added+correlated, "correlated subquery .* after a write")
	s.Refuses(t, added+"INSERT INTO heap (a, b) "+correlated, "correlated subquery .* after a write")
	s.write(t, false, "WITH i AS (INSERT INTO low "+strings.Replace(correlated, "s.id, ", "1000 + 2 * s.id + ", 1)+" RETURNING id) SELECT id FROM i")
	s.Refuses(t, "WITH d AS (DELETE FROM low) INSERT INTO whole SELECT id FROM supply", "its partition")

	// A subquery that goes to the member whole must not take the write along.
	s.Refuses(t, "WITH d AS (DELETE FROM item RETURNING id) SELECT * FROM (SELECT 1 FROM d, pair TABLESAMPLE SYSTEM (100)) x, supply", "TABLESAMPLE")
	s.expectContents(t, s.Client, "the refusals")
}

func TestRefusedWritesInsideWith(t *testing.T) {
	t.Parallel()
	forStockrooms(t, harness.Postgres, harness.AllKinds, func(t *testing.T, s stockroom) {
		const some = " WHERE id IN (SELECT item FROM supply)"
		for text, pattern := range map[string]string{
			"WITH d AS (DELETE FROM item RETURNING id) INSERT INTO supply (id) SELECT id FROM d":                                    "writes two members.*multiwrite",
			"WITH d AS (DELETE FROM item" + some + ") UPDATE item SET qty = 0":                                                      "two writes of the same row",
			"WITH d AS (DELETE FROM heap WHERE a = 1), e AS (DELETE FROM heap) TABLE supply":                                        "second write of heap",
			"WITH i AS (INSERT INTO item (id) SELECT id FROM supply RETURNING id) INSERT INTO item (id) TABLE i" + s.upsertOn("id"): "upsert of item after an insert",
		} {
			s.Refuses(t, text, pattern)
		}
		s.expectContents(t, s.Client, "the refusals")
	})
}
