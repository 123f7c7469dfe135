package reporting

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/lib/pq"

	"github.com/mediator/mediator/conformance/internal/harness"
)

const soldItems = " FROM item i JOIN sale s ON s.item_id = i.id "

func TestSeriesStreamsAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	s := newSite(t, harness.Postgres, harness.SQLite, "mediator.memory=16MB", nil)
	s.Live().Expect(t, "SELECT count(*), max(n)"+soldItems+", generate_series(1, 1000000 * s.quantity) n WHERE s.id = 1", "2000000|2000000")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	// The rows after the first batch never pass, so only the context can end the search.
	rows, err := s.DB.QueryContext(ctx, "SELECT n"+soldItems+", generate_series(1, 1000000000000000 * s.id) n WHERE n < 3")
	harness.Check(t, err)
	defer rows.Close()
	if !rows.Next() {
		t.Fatalf("no first row: %v", rows.Err())
	}
	cancel()
	for rows.Next() {
	}
	if !errors.Is(rows.Err(), context.Canceled) {
		t.Errorf("the rows ended with %v", rows.Err())
	}
}

func TestEachTableIsReadOnceAndByKeys(t *testing.T) {
	t.Parallel()
	s := newSite(t, harness.Postgres, harness.MySQL, "", nil)
	s.other.Fill(t, "sale", 5000, "n + 100, 4, 'west', NULL, 1, 1")
	s.other.Exec(t, "ANALYZE TABLE sale")
	const totals = "WITH t AS (SELECT region, sum(amount) AS total FROM sale GROUP BY region) "
	for _, c := range []struct {
		query string
		args  []any
		rows  int
	}{
		{"SELECT s.region, i.name FROM unnest($1::int[]) k JOIN sale s ON s.id = k JOIN item i ON i.id = s.item_id", []any{pq.Array([]int{3, 1, 77})}, 2},
		{"SELECT i.name, s.region FROM item i JOIN sale s ON s.id = ANY (i.sizes)", nil, 4},
		{totals + "SELECT a.region, b.region, i.name FROM t a JOIN t b ON a.total < b.total, item i", nil, 5},
		// The member groups by both keys, and the subtotals come from those groups.
		{"SELECT quantity, item_id, count(*), sum(amount) FROM sale GROUP BY CUBE (quantity, item_id)", nil, 9},
		{"SELECT region, day, count(DISTINCT id) FROM sale GROUP BY GROUPING SETS (region, day, ())", nil, 5009},
	} {
		if got := s.Live().Query(t, c.query, c.args...).Report.Members["other"].Rows; got != c.rows {
			t.Errorf("%s\nread %d rows of sale, want %d", c.query, got, c.rows)
		}
	}
	plan := strings.Join(s.Query(t, "EXPLAIN "+totals+"SELECT * FROM t a, t b, item").Rows, "\n")
	if strings.Count(plan, "the rows of t, computed once") != 2 || strings.Count(plan, "GROUP BY") != 1 {
		t.Errorf("the plan is\n%s", plan)
	}
}

func TestVolatileFunctionsEnterNoIndexAndNoCachedPlan(t *testing.T) {
	t.Parallel()
	s := newSite(t, harness.Postgres, harness.SQLite, "", nil)
	const join = "CREATE JOIN INDEX sold ON item i JOIN sale s ON s.item_id = i.id"
	s.Refuses(t, join+" AND random() < 0.5", "volatile function random")
	s.Refuses(t, join+" WHERE s.day < clock_timestamp()", "volatile function clock_timestamp")
	s.Exec(t, join)
	for _, c := range []harness.Client{s.Live(), s.Indexed()} {
		seen := map[string]bool{}
		for range 2 {
			for _, id := range c.Query(t, "SELECT gen_random_uuid()"+soldItems).Rows {
				seen[id] = true
			}
		}
		if len(seen) != 2*7 {
			t.Errorf("plan %s: two runs gave %d distinct values", c.Plan, len(seen))
		}
	}
}

func TestChangedTypesAreFollowedInsideArraysAndRows(t *testing.T) {
	t.Parallel()
	s := newSite(t, harness.Postgres, harness.SQLite, "", nil)
	s.Exec(t, "CREATE JOIN INDEX sold ON item i JOIN sale s ON s.item_id = i.id")
	queries := []string{"SELECT s.id, to_json(i.home)" + soldItems, "SELECT s.id" + soldItems + "ORDER BY i.moods, s.id"}
	for _, change := range []string{
		"SELECT 1",
		"ALTER TYPE place RENAME ATTRIBUTE city TO town",
		"ALTER TYPE place DROP ATTRIBUTE zip, ADD ATTRIBUTE floor integer",
		"ALTER TYPE mood RENAME VALUE 'glad' TO 'x'; ALTER TYPE mood RENAME VALUE 'fine' TO 'glad'; ALTER TYPE mood RENAME VALUE 'x' TO 'fine'",
	} {
		s.own.Exec(t, change)
		s.judge.Exec(t, change)
		for _, query := range queries {
			s.Live().ExpectSame(t, s.judge.Query(t, query), query)
			s.ExpectSame(t, s.judge.Query(t, query), query)
		}
	}
}

func TestInstantsInsideArraysFollowTheZone(t *testing.T) {
	t.Parallel()
	s := newSite(t, harness.Postgres, harness.SQLite, "", nil)
	s.TakeSnapshot(t, "own")
	s.TakeSnapshot(t, "other")
	_, c := s.Conn(t)
	c.Exec(t, "SET TIME ZONE 'Europe/Paris'")
	const query = "SELECT i.seen, i.seen::text, i.seen || timestamptz '2024-07-01 12:00', ROW(i.seen[1]), to_json(i.seen)" + soldItems + "WHERE s.id = 1"
	const winter = `{"2024-03-31 01:30:00+01"`
	for _, c := range []harness.Client{c.Live(), c.FromSnapshots()} {
		c.Expect(t, query, winter+`}|`+winter+`}|`+winter+`,"2024-07-01 12:00:00+02"}|("2024-03-31 01:30:00+01")|["2024-03-31T01:30:00+01:00"]`)
	}
}

func TestVolatileFunctionInOnIsCalledForEachPair(t *testing.T) {
	t.Parallel()
	s := newSite(t, harness.Postgres, harness.SQLite, "", nil)
	// Each item keeps about half of its 200 partners, and those are not the same for all.
	s.Live().Expect(t, `SELECT bool_and(n BETWEEN 30 AND 170), count(DISTINCT kept) FROM (SELECT count(g) AS n, array_agg(g ORDER BY g) AS kept
		FROM item i LEFT JOIN generate_series(1, 200) g ON random() < 0.5 GROUP BY i.id) x`, "true|5")
}

func TestJoinIndexOnAnArrayFollowsChanges(t *testing.T) {
	t.Parallel()
	s := newSite(t, harness.Postgres, harness.MySQL, "", nil)
	const join = "item i JOIN sale s ON s.id = ANY (i.sizes)"
	s.Exec(t, "CREATE JOIN INDEX listed ON "+join)
	for _, change := range []string{"SELECT 1", "UPDATE item SET sizes = sizes || 8 WHERE id < 4", "UPDATE item SET sizes = '{}' WHERE id = 1"} {
		s.own.Exec(t, change)
		s.judge.Exec(t, change)
		const query = "SELECT i.id, s.id, i.tags FROM " + join
		s.Indexed().ExpectSame(t, s.judge.Query(t, query), query)
	}
}
