package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lib/pq"
)

// windowQueries reads a file of testdata/windows.
func windowQueries(t *testing.T, file string) []statement {
	joins := strings.NewReplacer("{join}", readingsJoin, "{oddities}", odditiesJoin)
	queries := readStatements(t, "windows/"+file+".sql")
	for i, q := range queries {
		queries[i].text = joins.Replace(q.text)
	}
	return queries
}

const (
	readingsJoin = "station s JOIN reading r ON r.station_id = s.id"
	odditiesJoin = "oddity o JOIN reading r ON r.id = o.id"
)

// frameQueries tries every pair of bounds in each unit.
func frameQueries(units, orders []string) (queries []statement) {
	bounds := []string{
		"UNBOUNDED PRECEDING", "3 PRECEDING", "1 PRECEDING", "CURRENT ROW", "1 FOLLOWING", "2 FOLLOWING", "UNBOUNDED FOLLOWING",
	}
	for _, unit := range units {
		// These have one answer however the ties are ordered.
		calls := strings.Fields("count(*) count(r.price) sum(r.total) avg(r.price) min(r.note) max(r.day) bit_xor(r.id) var_pop(r.level)")
		tieBreak := ""
		if unit == "ROWS" {
			calls, tieBreak = append(calls, "first_value(r.note)", "last_value(r.id)", "nth_value(r.price, 2)"), ", r.id"
		}
		for i, call := range calls {
			calls[i] = fmt.Sprintf("%s OVER w AS c%d", call, i)
		}
		for i, start := range bounds[:len(bounds)-1] {
			for j, end := range bounds[max(i, 1):] {
				frame := fmt.Sprintf("%s%s %s BETWEEN %s AND %s", orders[(i+j)%len(orders)], tieBreak, unit, start, end)
				queries = append(queries, statement{frame, fmt.Sprintf("SELECT r.id, %s FROM %s WINDOW w AS (PARTITION BY s.region ORDER BY %s)",
					strings.Join(calls, ", "), readingsJoin, frame)})
			}
		}
	}
	return queries
}

// newWindowMember loads files of testdata/windows into a new member.
func newWindowMember(t *testing.T, name string, k *kind, files ...string) member {
	m := newMember(t, name, k)
	m.compareByCodePoint(t)
	for _, file := range files {
		m.load(t, "windows/"+file, "")
	}
	return m
}

// expectWindowsAsOracle runs queries under every plan, with each kind of member in each place.
func expectWindowsAsOracle(t *testing.T, oracle client, options string, queries []statement) {
	answers := oracle.answers(t, queries)
	forPlacements(t, rotations, func(t *testing.T, kinds []*kind) {
		m := open(t, options, newWindowMember(t, "a", kinds[0], "a"), newWindowMember(t, "b", kinds[1], "b"))
		m.exec(t, "CREATE JOIN INDEX readings ON "+readingsJoin)
		m.take(t, "a")
		m.take(t, "b")
		for i, q := range queries {
			t.Run(q.name, func(t *testing.T) {
				m.live().expectSame(t, answers[i], q.text)
				m.copies().expectSame(t, answers[i], q.text)
				if strings.Contains(q.text, readingsJoin) {
					m.indexed().within("1h").expectSame(t, answers[i], q.text)
				}
			})
		}
	})
}

func TestWindowsAndAggregatesMeanWhatPostgresSays(t *testing.T) {
	t.Parallel()
	frames := frameQueries([]string{"ROWS", "RANGE", "GROUPS"}, []string{"r.level", "r.level DESC", "r.level NULLS FIRST", "r.level DESC NULLS LAST"})
	oracle := newWindowMember(t, "oracle", pg, "a", "b").oracle(t)
	expectWindowsAsOracle(t, oracle, "", slices.Concat(windowQueries(t, "both"), windowQueries(t, "postgres"), frames))
}

func TestWindowsAndAggregatesMeanWhatMariaDBSays(t *testing.T) {
	t.Parallel()
	oracle := newWindowMember(t, "oracle", my, "a", "b").oracle(t)
	oracle.skipUnlessMariaDB(t)
	frames := frameQueries([]string{"ROWS", "RANGE"}, []string{"r.level", "r.level DESC"})
	expectWindowsAsOracle(t, oracle, "mediator.dialect=mysql", slices.Concat(windowQueries(t, "both"), windowQueries(t, "mysql"), frames))
}

func TestWindowsAndAggregatesInPostgresDetail(t *testing.T) {
	t.Parallel()
	oracle := newWindowMember(t, "oracle", pg, "a", "b", "oddity").oracle(t)
	m := open(t, "", newWindowMember(t, "a", pg, "a", "oddity"), newWindowMember(t, "b", sq, "b"))
	for _, q := range windowQueries(t, "oddities") {
		t.Run(q.name, func(t *testing.T) { m.live().expectSame(t, oracle.query(t, q.text), q.text) })
	}
	t.Run("parameters", func(t *testing.T) {
		const query = `SELECT r.id, sum(r.level) OVER (w ROWS $1 PRECEDING), lag(r.note, $2, $3) OVER w, ntile($4) OVER w,
			count(*) OVER (ORDER BY r.day RANGE $5 PRECEDING), string_agg(r.note, $6) OVER w FROM ` + readingsJoin + " WINDOW w AS (ORDER BY r.id)"
		for _, args := range [][]any{{1, 1, "none", 2, "1 day", ","}, {4, -2, nil, "5", "2 months", nil}} {
			m.expectSame(t, oracle.query(t, query, args...), query, args...)
		}
		for pattern, offset := range map[string]any{"negative": -1, "null": nil} {
			_, err := m.try(t.Context(), query, offset, 1, "", 1, "1 day", "")
			expectError(t, query, err, pattern)
		}
	})
	t.Run("arrays can be scanned", func(t *testing.T) {
		rows, err := m.db.Query("SELECT array_agg(r.id ORDER BY r.id), array_agg(s.name) FROM " + readingsJoin + " WHERE s.id = 3")
		check(t, err)
		defer rows.Close()
		types, err := rows.ColumnTypes()
		check(t, err)
		var ids []int64
		var names []string
		for rows.Next() {
			check(t, rows.Scan(pq.Array(&ids), pq.Array(&names)))
		}
		check(t, rows.Err())
		got := fmt.Sprintf("%s %d %s %q", types[0].DatabaseTypeName(), ids, types[1].DatabaseTypeName(), names)
		if want := `_INT8 [9] _VARCHAR ["a \"b\", {c}"]`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
	t.Run("refusals", func(t *testing.T) {
		for call, pattern := range refusedWindowCalls {
			m.refuses(t, "SELECT "+call+" FROM "+odditiesJoin, pattern)
		}
	})
}

var refusedWindowCalls = map[string]string{
	"rank()":                               "OVER",
	"rank(1) OVER ()":                      "rank",
	"lower(words) OVER ()":                 "lower",
	"rank() FILTER (WHERE flag) OVER ()":   "FILTER",
	"count(DISTINCT small) OVER ()":        "DISTINCT",
	"sum(small ORDER BY small) OVER ()":    "ORDER BY",
	"sum(rank() OVER ())":                  "window",
	"lag(rank() OVER ()) OVER ()":          "window",
	"ntile(0) OVER ()":                     "greater than zero",
	"nth_value(small, -1) OVER ()":         "greater than zero",
	"lag(small, 1.5) OVER ()":              "lag",
	"lag(small, 1, words) OVER ()":         "cannot be matched",
	"rank() OVER (PARTITION BY doc)":       "json",
	"count(*) OVER (ROWS small PRECEDING)": "constant",
	"count(*) OVER (ROWS -1 PRECEDING)":    "negative",
	"count(*) OVER (ROWS 1 FOLLOWING)":     "end before it starts",
	"count(*) OVER (GROUPS 1 PRECEDING)":   "ORDER BY",
	"count(*) OVER (RANGE 1 PRECEDING)":    "exactly one ORDER BY",

	"count(*) OVER (ROWS UNBOUNDED FOLLOWING)":                           "cannot start",
	"count(*) OVER (ROWS BETWEEN CURRENT ROW AND UNBOUNDED PRECEDING)":   "cannot end",
	"count(*) OVER (ROWS CURRENT ROW EXCLUDE TIES)":                      "EXCLUDE",
	"count(*) OVER (ORDER BY words RANGE 1 PRECEDING)":                   "type text",
	"count(*) OVER (ORDER BY small RANGE 1.5 PRECEDING)":                 "type numeric",
	"count(*) OVER (ORDER BY o.day RANGE 1 PRECEDING)":                   "type date",
	"count(*) OVER (ORDER BY wide RANGE 'NaN' PRECEDING)":                "NaN",
	"count(*) OVER (ORDER BY instant RANGE INTERVAL '-1 day' PRECEDING)": "negative",

	"string_agg(small, ',')":  "string_agg",
	"array_agg(host)":         "array_agg.*inet",
	"array_agg(DISTINCT doc)": "json",
	"bit_or(exact)":           "bit_or",
	"stddev(span)":            "stddev",
	"corr(small, r.level)":    "corr",
	"group_concat(words)":     "group_concat",
}
