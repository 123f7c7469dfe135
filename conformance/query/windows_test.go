package query

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lib/pq"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// windowQueries reads a file of testdata/windows.
func windowQueries(t *testing.T, file string) []harness.Statement {
	joins := strings.NewReplacer("{join}", readingsJoin, "{oddities}", odditiesJoin)
	queries := harness.ReadStatements(t, "windows/"+file+".sql")
	for i, q := range queries {
		queries[i].Text = joins.Replace(q.Text)
	}
	return queries
}

const (
	readingsJoin = "station s JOIN reading r ON r.station_id = s.id"
	odditiesJoin = "oddity o JOIN reading r ON r.id = o.id"
)

// frameQueries tries every pair of bounds in each unit.
func frameQueries(units, orders []string) (queries []harness.Statement) {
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
				queries = append(queries, harness.Statement{Name: frame, Text: fmt.Sprintf("SELECT r.id, %s FROM %s WINDOW w AS (PARTITION BY s.region ORDER BY %s)",
					strings.Join(calls, ", "), readingsJoin, frame)})
			}
		}
	}
	return queries
}

// newWindowMember loads files of testdata/windows into a new member.
func newWindowMember(t *testing.T, name string, k *harness.Kind, files ...string) harness.Member {
	m := harness.NewMember(t, name, k)
	m.CompareByCodePoint(t)
	for _, file := range files {
		m.LoadFile(t, "windows/"+file, "")
	}
	return m
}

// expectWindowsAsOracle runs queries under every plan, with each kind of member in each place.
func expectWindowsAsOracle(t *testing.T, oracle harness.Client, options string, queries []harness.Statement) {
	answers := oracle.Answers(t, queries)
	harness.ForPlacements(t, harness.Sample(t, 2, harness.Rotations), func(t *testing.T, kinds []*harness.Kind) {
		m := harness.Open(t, options, newWindowMember(t, "a", kinds[0], "a"), newWindowMember(t, "b", kinds[1], "b"))
		m.Exec(t, "CREATE JOIN INDEX readings ON "+readingsJoin)
		m.TakeSnapshot(t, "a")
		m.TakeSnapshot(t, "b")
		for i, q := range queries {
			t.Run(q.Name, func(t *testing.T) {
				m.Live().ExpectSame(t, answers[i], q.Text)
				m.FromSnapshots().ExpectSame(t, answers[i], q.Text)
				if strings.Contains(q.Text, readingsJoin) {
					m.Indexed().Within("1h").ExpectSame(t, answers[i], q.Text)
				}
			})
		}
	})
}

func TestWindowsAndAggregatesMeanWhatPostgresSays(t *testing.T) {
	t.Parallel()
	frames := frameQueries([]string{"ROWS", "RANGE", "GROUPS"}, []string{"r.level", "r.level DESC", "r.level NULLS FIRST", "r.level DESC NULLS LAST"})
	oracle := newWindowMember(t, "oracle", harness.Postgres, "a", "b").Oracle(t)
	expectWindowsAsOracle(t, oracle, "", slices.Concat(windowQueries(t, "both"), windowQueries(t, "postgres"), frames))
}

func TestWindowsAndAggregatesMeanWhatMariaDBSays(t *testing.T) {
	t.Parallel()
	oracle := newWindowMember(t, "oracle", harness.MySQL, "a", "b").Oracle(t)
	oracle.SkipUnlessMariaDB(t)
	frames := frameQueries([]string{"ROWS", "RANGE"}, []string{"r.level", "r.level DESC"})
	expectWindowsAsOracle(t, oracle, "mediator.dialect=mysql", slices.Concat(windowQueries(t, "both"), windowQueries(t, "mysql"), frames))
}

func TestWindowsAndAggregatesInPostgresDetail(t *testing.T) {
	t.Parallel()
	oracle := newWindowMember(t, "oracle", harness.Postgres, "a", "b", "oddity").Oracle(t)
	m := harness.Open(t, "", newWindowMember(t, "a", harness.Postgres, "a", "oddity"), newWindowMember(t, "b", harness.SQLite, "b"))
	for _, q := range windowQueries(t, "oddities") {
		t.Run(q.Name, func(t *testing.T) { m.Live().ExpectSame(t, oracle.Query(t, q.Text), q.Text) })
	}
	t.Run("parameters", func(t *testing.T) {
		const query = `SELECT r.id, sum(r.level) OVER (w ROWS $1 PRECEDING), lag(r.note, $2, $3) OVER w, ntile($4) OVER w,
			count(*) OVER (ORDER BY r.day RANGE $5 PRECEDING), string_agg(r.note, $6) OVER w FROM ` + readingsJoin + " WINDOW w AS (ORDER BY r.id)"
		for _, args := range [][]any{{1, 1, "none", 2, "1 day", ","}, {4, -2, nil, "5", "2 months", nil}} {
			m.ExpectSame(t, oracle.Query(t, query, args...), query, args...)
		}
		for pattern, offset := range map[string]any{"negative": -1, "null": nil} {
			_, err := m.Try(t.Context(), query, offset, 1, "", 1, "1 day", "")
			harness.ExpectError(t, query, err, pattern)
		}
	})
	t.Run("arrays can be scanned", func(t *testing.T) {
		rows, err := m.DB.Query("SELECT array_agg(r.id ORDER BY r.id), array_agg(s.name) FROM " + readingsJoin + " WHERE s.id = 3")
		harness.Check(t, err)
		defer rows.Close()
		types, err := rows.ColumnTypes()
		harness.Check(t, err)
		var ids []int64
		var names []string
		for rows.Next() {
			harness.Check(t, rows.Scan(pq.Array(&ids), pq.Array(&names)))
		}
		harness.Check(t, rows.Err())
		got := fmt.Sprintf("%s %d %s %q", types[0].DatabaseTypeName(), ids, types[1].DatabaseTypeName(), names)
		if want := `_INT8 [9] _VARCHAR ["a \"b\", {c}"]`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
	t.Run("refusals", func(t *testing.T) {
		for call, pattern := range refusedWindowCalls {
			m.Refuses(t, "SELECT "+call+" FROM "+odditiesJoin, pattern)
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
	"mode() WITHIN GROUP (ORDER BY small) OVER ()":                       "WITHIN GROUP and OVER",
	"count(*) OVER (ORDER BY words RANGE 1 PRECEDING)":                   "type text",
	"count(*) OVER (ORDER BY small RANGE 1.5 PRECEDING)":                 "type numeric",
	"count(*) OVER (ORDER BY o.day RANGE 1 PRECEDING)":                   "type date",
	"count(*) OVER (ORDER BY wide RANGE 'NaN' PRECEDING)":                "NaN",
	"count(*) OVER (ORDER BY instant RANGE INTERVAL '-1 day' PRECEDING)": "negative",

	"string_agg(small, ',')":  "string_agg",
	"array_agg(DISTINCT doc)": "json",
	"bit_or(exact)":           "bit_or",
	"stddev(span)":            "stddev",
	"corr(small, words)":      "corr",
	"group_concat(words)":     "group_concat",
}
