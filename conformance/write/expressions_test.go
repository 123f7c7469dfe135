package write

import (
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestWritesTakeArraysRowsAndSets(t *testing.T) {
	t.Parallel()
	forStockrooms(t, harness.Postgres, harness.AllKinds, func(t *testing.T, s stockroom) { s.writeFile(t, "expressions.sql") })
}

func TestArraysAndRowsAreStoredAsSuch(t *testing.T) {
	t.Parallel()
	s := newStockroom(t, harness.Postgres, harness.Postgres, "")
	for _, m := range []harness.Member{s.target, s.oracle} {
		m.Exec(t, "CREATE TYPE lot AS (n integer, label text)", "CREATE TABLE bin (id integer PRIMARY KEY, sizes bigint[], tags varchar(4)[], lot lot)")
	}
	const read = " RETURNING id, sizes::text, tags::text, lot::text"
	s.write(t, false, "INSERT INTO bin (id, sizes, tags) SELECT id, ARRAY[item, amount], ARRAY[label, 'a,\"'] FROM supply"+read)
	s.write(t, false, "INSERT INTO bin VALUES ((SELECT min(item) FROM supply), ARRAY[1.6, 2], '{}', ROW(1.6, 'a b'))"+read)
	s.write(t, false, "UPDATE bin SET sizes = sizes || amount::bigint, lot = ROW(amount, label) FROM supply s WHERE s.id = bin.id RETURNING to_jsonb(bin)")
	s.write(t, false, "UPDATE bin SET lot = ROW(7, amount > 5) FROM supply s WHERE s.id = bin.id RETURNING lot::text")
	s.write(t, false, "UPDATE bin SET lot = ROW('7', NULL) FROM supply s WHERE s.id = bin.id RETURNING lot::text")
	s.write(t, true, "UPDATE bin SET tags = ARRAY[label || 'long'] FROM supply s WHERE s.id = bin.id")
}

func TestVolatileFunctionsGiveEachRowItsOwnValue(t *testing.T) {
	t.Parallel()
	forStockrooms(t, harness.Postgres, harness.AllKinds, func(t *testing.T, s stockroom) {
		const fresh, some = "gen_random_uuid()::text", "(SELECT min(item) FROM supply)"
		seen := map[string]bool{}
		for _, text := range []string{
			"INSERT INTO item (id, name) VALUES (5, " + fresh + "), (6, " + fresh + "), (6 + " + some + ", " + fresh + ") RETURNING name",
			"UPDATE item SET name = " + fresh + " WHERE id >= " + some + " RETURNING name",
			"INSERT INTO item (id) SELECT id - 10 FROM supply ON CONFLICT (id) DO UPDATE SET name = " + fresh + " RETURNING name",
			"WITH m AS (UPDATE item SET qty = " + some + " RETURNING " + fresh + " AS v) SELECT v FROM m UNION SELECT v FROM m",
			"DELETE FROM item WHERE id >= " + some + " RETURNING " + fresh,
		} {
			rows := s.Query(t, text).Rows
			for _, v := range rows {
				if seen[v] || len(v) != 36 {
					t.Errorf("%s\n%q is no new UUID", text, v)
				}
				seen[v] = true
			}
			if len(rows) < 3 || len(rows) > 7 {
				t.Errorf("%s\n%d rows", text, len(rows))
			}
		}
	})
}
