package write

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestWritesEqualOneServer(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, dialect *harness.Kind) {
		statements := harness.ReadStatements(t, "writes/"+dialect.Name+".sql")
		forStockrooms(t, dialect, harness.AllKinds, func(t *testing.T, s stockroom) {
			returns := dialect == harness.Postgres || s.oracle.IsMariaDB(t)
			for _, st := range statements {
				if st.Name == "not on "+s.target.Kind.Name || !returns && strings.Contains(st.Text, "RETURNING") {
					continue
				}
				s.reset(t)
				s.write(t, st.Name == "fails", st.Text)
			}
		})
	})
}

// otherKinds are the members that do not speak a dialect.
func otherKinds(dialect *harness.Kind) []*harness.Kind {
	return slices.DeleteFunc(slices.Clone(harness.AllKinds), func(k *harness.Kind) bool { return k == dialect })
}

// forForeignStockrooms runs test for each dialect and each member of another.
func forForeignStockrooms(t *testing.T, test func(*testing.T, stockroom)) {
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, dialect *harness.Kind) { forStockrooms(t, dialect, otherKinds(dialect), test) })
}

// upsertOn ends an INSERT into item so that it adds to qty.
func (s stockroom) upsertOn(key string) string {
	if s.oracle.Kind == harness.MySQL {
		return " ON DUPLICATE KEY UPDATE qty = qty + VALUES(qty)"
	}
	return " ON CONFLICT (" + key + ") DO UPDATE SET qty = item.qty + excluded.qty"
}

func TestRandomUpsertsEqualOneServer(t *testing.T) {
	t.Parallel()
	forForeignStockrooms(t, func(t *testing.T, s stockroom) {
		random := rand.New(rand.NewPCG(4, 2))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		for range 40 {
			rows := make([]string, 1+random.IntN(5))
			for i := range rows {
				rows[i] = fmt.Sprintf("(%d, %s, %d)", 1+random.IntN(14), pick("NULL", "NULL", "'a'", "'b'", "'p'", "'q'", "'r'", "'s'"), random.IntN(3))
			}
			text := "INSERT INTO item (id, code, qty) VALUES " + strings.Join(rows, ", ")
			if s.oracle.Kind == harness.MySQL {
				text += pick(s.upsertOn(""), s.upsertOn("")+", code = VALUES(code)", s.upsertOn("")+", id = VALUES(id)")
			} else {
				// DEFAULT keeps the statement from passing through to SQLite.
				text += pick(s.upsertOn("id")+", name = DEFAULT", s.upsertOn("code")+", name = DEFAULT", s.upsertOn("id")+", name = DEFAULT, code = excluded.code")
			}
			want, wantErr := s.effect(t, s.oracle.Direct(), text, nil)
			if got, err := s.effect(t, s.Client, text, nil); got != want || (err == nil) != (wantErr == nil) {
				t.Errorf("%s\n got %s, %v\nwant %s, %v", text, got, err, want, wantErr)
			}
			s.expectContents(t, s.Client, text)
			if random.IntN(8) == 0 {
				s.reset(t)
			}
		}
	})
}

func TestLargeWrites(t *testing.T) {
	t.Parallel()
	forForeignStockrooms(t, func(t *testing.T, s stockroom) {
		rows := func(from, to int) string {
			var list []string
			for n := from; n < to; n++ {
				list = append(list, fmt.Sprintf("(%d, %d, DEFAULT)", n, n%50))
			}
			return "INSERT INTO item (id, qty, name) VALUES " + strings.Join(list, ", ")
		}
		s.write(t, true, rows(10, 4400)+", (1, 1, NULL)")
		s.write(t, false, rows(10, 600))
		s.write(t, false, rows(300, 900)+s.upsertOn("id"))
		s.write(t, false, "UPDATE item SET qty = qty + (SELECT min(amount) FROM supply) WHERE id > 5")
		s.write(t, true, "UPDATE item SET qty = id * (SELECT min(amount) FROM supply)")
		s.write(t, false, "INSERT INTO pair (a, n) SELECT i.id + 10000 * s.id, i.qty FROM item i, supply s")
		s.write(t, false, "DELETE FROM pair WHERE n IN (SELECT id FROM supply)")
	})
}

func TestLastInsertIDEqualsMySQLs(t *testing.T) {
	t.Parallel()
	forStockrooms(t, harness.MySQL, otherKinds(harness.MySQL), func(t *testing.T, s stockroom) {
		for _, text := range []string{
			"INSERT INTO note (body) VALUES ('a')",
			"INSERT INTO note (body) VALUES ('b'), ('c'), ('d')",
			"INSERT INTO note (id, body) VALUES (0, 'e'), (NULL, 'f')",
			"INSERT INTO note (body) VALUES ('g') ON DUPLICATE KEY UPDATE n = 5",
			"INSERT INTO note (body) SELECT label FROM supply WHERE id = 11",
			"INSERT INTO note (body) VALUES ('b') ON DUPLICATE KEY UPDATE n = 5",
			"INSERT INTO note (body) VALUES ('b') ON DUPLICATE KEY UPDATE n = 5",
			"INSERT INTO note (body) VALUES ('c') ON DUPLICATE KEY UPDATE id = LAST_INSERT_ID(id)",
			"INSERT IGNORE INTO note (body) VALUES ('c')",
			"INSERT INTO note (id, body) VALUES (70, 'x'), (60, 'y')",
			"INSERT INTO heap VALUES (1, 'a'), (2, 'b')",
			"UPDATE note SET n = 9 WHERE id IN (SELECT item FROM supply)",
		} {
			want, err := s.oracle.Direct().Exec(t, text).LastInsertId()
			harness.Check(t, err)
			if got, err := s.Exec(t, text).LastInsertId(); got != want || err != nil {
				t.Errorf("%s\nid %d (%v), want %d", text, got, err, want)
			}
		}
	})
}

func TestScatteredIDsAreNotPassedOffAsARun(t *testing.T) {
	t.Parallel()
	s := newStockroom(t, harness.MySQL, harness.Postgres, "")
	s.target.Exec(t, "ALTER SEQUENCE note_id_seq INCREMENT 5")
	_, err := s.Exec(t, "INSERT INTO note (body) VALUES ('a'), ('b')").LastInsertId()
	harness.ExpectError(t, "LastInsertId", err, "from 1 to 6", "RETURNING")
	s.Expect(t, "INSERT INTO note (body) VALUES ('c'), ('d') RETURNING id", "11", "16")
	s.target.Exec(t, "CREATE VIEW notes AS SELECT * FROM note")
	_, err = s.Exec(t, "INSERT INTO store.notes (body) VALUES ('e')").LastInsertId()
	harness.ExpectError(t, "LastInsertId", err, "view notes", "RETURNING")
}

func TestExplainOfAWriteWritesNothing(t *testing.T) {
	t.Parallel()
	s := newStockroom(t, harness.Postgres, harness.MySQL, "")
	for text, pattern := range map[string]string{
		"INSERT INTO item (id) VALUES (5)":                           "^passthrough store\n  store: INSERT INTO .*`item` \\(`id`\\) VALUES \\(5\\)$",
		"DELETE FROM item WHERE id = 1":                              "^passthrough store\n  store: DELETE FROM .*`item` WHERE .*`id` = 1$",
		"INSERT INTO item (id) VALUES (1)" + s.upsertOn("id"):        "^live\n  store: INSERT .*on a conflict.* UPDATE .* SET `qty` = ... WHERE `id`",
		"INSERT INTO heap (a) SELECT id FROM supply":                 "^live\n  store: INSERT INTO .*depot: SELECT",
		"UPDATE item SET qty = amount FROM supply WHERE item = qty":  "^live\n  store: UPDATE .*store: SELECT .* FOR UPDATE",
		"DELETE FROM item WHERE id IN (SELECT s.item FROM supply s)": "^live\n  store: DELETE .*store: SELECT .* FOR UPDATE",
	} {
		if got := strings.Join(s.Query(t, "EXPLAIN "+text).Rows, "\n"); !regexp.MustCompile("(?s)" + pattern).MatchString(got) {
			t.Errorf("EXPLAIN %s\n%s\ndoes not match %q", text, got, pattern)
		}
		s.Refuses(t, "EXPLAIN ANALYZE "+text, "EXPLAIN ANALYZE a query")
	}
	s.expectContents(t, s.Client, "EXPLAIN")
}

func TestRefusedWrites(t *testing.T) {
	t.Parallel()
	s := newStockroom(t, harness.Postgres, harness.MySQL, "")
	s.target.Exec(t, "CREATE TABLE old (id integer PRIMARY KEY, n integer) ENGINE = MyISAM")
	s.Exec(t, "CREATE VIEW stocked AS SELECT i.id FROM item i JOIN supply s ON s.item = i.id")
	for text, pattern := range map[string]string{
		"UPDATE heap SET a = a / 2":                                                                     "heap needs a primary key",
		"DELETE FROM heap WHERE a IN (SELECT item FROM supply)":                                         "heap needs a primary key",
		"DELETE FROM stocked":                                                                           "can only be queried",
		"INSERT INTO stocked VALUES (1)":                                                                "can only be queried",
		"INSERT INTO old SELECT id, amount FROM supply":                                                 "old could not undo",
		"INSERT INTO item (id) VALUES (1) ON CONFLICT ON CONSTRAINT c DO NOTHING":                       "ON CONSTRAINT is not supported",
		"INSERT INTO item (id) VALUES (1) ON CONFLICT (id) WHERE qty > 0 DO NOTHING":                    "partial index",
		"INSERT INTO item (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET qty = excluded.qty + 1":        "default of column qty",
		"INSERT INTO item (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET qty = (SELECT 1)":              "subquery in ON CONFLICT",
		"INSERT INTO item (id, nope) VALUES (5, 1)":                                                     `"nope" of table item does not exist`,
		"INSERT INTO item (id) VALUES (5) RETURNING count(*)":                                           "RETURNING",
		"UPDATE item SET qty = nope(qty)":                                                               "nope.*WithMember",
		"WITH gone AS (DELETE FROM item) SELECT * FROM gone":                                            "does not have a RETURNING clause",
		"WITH item AS (SELECT 1 AS id) DELETE FROM item WHERE id IN (SELECT a FROM heap)":               "cannot be written",
		"MERGE INTO item i USING supply s ON s.item = i.id WHEN MATCHED THEN UPDATE SET qty = s.amount": "cannot affect row a second time",
		"MERGE INTO heap USING supply ON a = item WHEN MATCHED THEN DELETE":                             "heap needs a primary key",
	} {
		s.Refuses(t, text, pattern)
	}
	s.expectContents(t, s.Client, "the refusals")

	s = newStockroom(t, harness.MySQL, harness.Postgres, "")
	for text, pattern := range map[string]string{
		"MERGE INTO item i USING supply s ON s.item = i.id WHEN MATCHED THEN DELETE": "MERGE in the mysql dialect",
		"WITH gone AS (DELETE FROM item RETURNING id) SELECT * FROM gone":            "WITH in the mysql dialect",
		"REPLACE INTO item (id) VALUES (1)":                                          "REPLACE is not supported",
		"UPDATE IGNORE item SET id = 1":                                              "IGNORE is not supported",
		"INSERT IGNORE INTO item (id, qty) VALUES (5, NULL)":                         "null",
		"UPDATE item i JOIN pair p ON p.a = i.id SET i.qty = 1, p.n = 1":             "several tables",
		"UPDATE item i JOIN pair p ON p.a = i.id SET i.qty = p.a, i.name = i.qty":    "reading qty after this assignment",
		"UPDATE (SELECT * FROM item) i JOIN pair p ON p.a = i.id SET i.qty = 1":      "cannot be written",
		"DELETE i, p FROM item i JOIN pair p ON p.a = i.id":                          "several tables",
	} {
		s.Refuses(t, text, pattern)
	}
	s.expectContents(t, s.Client, "the refusals")
}

func TestWritesLetMembersComputeWhatWeLack(t *testing.T) {
	t.Parallel()
	s := newStockroom(t, harness.Postgres, harness.MySQL, "")
	s.write(t, false, "INSERT INTO heap SELECT id, quote_ident(upper(label)) FROM supply")
	s.write(t, false, "UPDATE item SET name = quote_literal(label) FROM supply s WHERE s.item = item.id AND pg_column_size(label) > 1")
	s = newStockroom(t, harness.Postgres, harness.Postgres, "")
	s.write(t, false, "UPDATE item SET name = quote_literal(name) WHERE pg_column_size(code) > 1 AND id IN (SELECT item FROM supply) RETURNING *")
	s.Refuses(t, "UPDATE item SET qty = 1 WHERE id IN (SELECT item FROM supply) RETURNING pg_column_size(qty)", "pg_column_size")
}

func TestKeyIsComparedAsItsIndexDoes(t *testing.T) {
	t.Parallel()
	m := harness.NewMember(t, "odd", harness.SQLite, "CREATE TABLE t (k text COLLATE NOCASE NOT NULL, n integer)",
		"CREATE UNIQUE INDEX exact ON t (k COLLATE BINARY)", "INSERT INTO t VALUES ('a', 1), ('A', 2)")
	db := harness.Open(t, "", m)
	harness.Affects(t, 1)(db.DB.Exec("DELETE FROM t WHERE n::text = '1'"))
	db.Expect(t, "SELECT k, n FROM t", "A|2")
}

func TestRowsThatCannotBeReturnedAreNotInserted(t *testing.T) {
	t.Parallel()
	s := newStockroom(t, harness.Postgres, harness.MySQL, "")
	const text = "INSERT INTO heap VALUES (5, 'e') RETURNING a"
	if s.target.IsMariaDB(t) {
		s.write(t, false, text)
		return
	}
	s.Refuses(t, text, "no RETURNING", "heap")
	s.expectContents(t, s.Client, text)
}
