//go:build unix

package limits

import (
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

const (
	smallMemory = "mediator.memory=32MB"
	// processCap is what the Go runtime may hold in all, garbage and stacks included.
	processCap = 256 << 20
	// numbers has 100,000 rows, each with its own n and its own text.
	numbers = "away.numbers"
)

// withMemoryCap runs test in a child process, which panics if it holds more than
// processCap. A limit on the address space would not work with the race detector's shadow
// memory.
func withMemoryCap(t *testing.T, options string, test func(m harness.Mediator)) {
	t.Parallel()
	m, isChild := harness.OpenAsChild(t)
	if !isChild {
		f := fixture.NewFamily(t, harness.SQLite, "")
		f.Away.Exec(t, "CREATE TABLE numbers (n integer PRIMARY KEY, s text)")
		f.Away.Fill(t, "numbers", 100_000, "n, printf('%0200d', n)")
		harness.RunChild(t, harness.ChildProcess(t, options, f.Home, f.Away))
		return
	}
	debug.SetMemoryLimit(processCap / 2)
	done := t.Context().Done()
	go func() {
		held := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for {
			metrics.Read(held)
			if held[0].Value.Uint64()-held[1].Value.Uint64() > processCap {
				debug.SetTraceback("all")
				panic(fmt.Sprintf("the process holds more than %d MiB", processCap>>20))
			}
			select {
			case <-done:
				return
			case <-time.After(time.Millisecond):
			}
		}
	}()
	test(m)
	m.Expect(t, fixture.ChildIDs, "10", "20")
}

func nested(open, core, closing string, depth int) string {
	return strings.Repeat(open, depth) + core + strings.Repeat(closing, depth)
}

// listOf joins n copies of format, in which %[1]d counts from 1 and %[2]d from 0.
func listOf(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.NewReplacer("%[1]d", fmt.Sprint(i+1), "%[2]d", fmt.Sprint(i)).Replace(format)
	}
	return strings.Join(parts, separator)
}

func ofChild10(expression string) string {
	return "SELECT " + expression + " FROM " + fixture.FamilyJoin + " WHERE c.id = 10"
}

// doubling is a query of n CTEs, each of which is step over the one before.
func doubling(n int, step string) string {
	return "WITH t0 AS (" + fixture.ChildIDs + "), " + listOf(n, "t%[1]d AS ("+step+")", ", ") + fmt.Sprint(" SELECT 1 FROM t", n)
}

func counting(condition string) string {
	return "WITH RECURSIVE r (n) AS (" + ofChild10("c.id") + " UNION ALL SELECT n + 1 FROM r WHERE " + condition + ") SELECT max(n) FROM r"
}

func TestLargeStatementsAreAnswered(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.SQLite, "")
	for name, c := range map[string]struct{ query, want string }{
		"IN list":     {fixture.ChildIDs + " WHERE c.id IN (" + listOf(50_000, "%[1]d5", ", ") + ", 10)", "10"},
		"OR":          {fixture.ChildIDs + " WHERE " + listOf(5000, "c.id = %[1]d5", " OR ") + " OR c.id = 10", "10"},
		"AND":         {fixture.ChildIDs + " WHERE " + listOf(2000, "c.id <> %[1]d5", " AND ") + " AND c.id = 10", "10"},
		"sum":         {ofChild10("c.id" + strings.Repeat(" + 1", 5000)), "5010"},
		"parentheses": {ofChild10(nested("(1 + ", "c.id", ")", 150)), "160"},
		"subqueries":  {nested("SELECT id FROM (", ofChild10("c.id"), ") s", 50), "10"},
		"joins":       {"SELECT c0.id FROM away.child c0 " + listOf(100, "JOIN home.parent c%[1]d ON c%[1]d.id = c0.pid", " ") + " WHERE c0.id = 10", "10"},
		"unions":      {listOf(300, ofChild10("c.id"), " UNION "), "10"},
		"recursion":   {counting("n < 20000"), "20000"},
		"literal":     {ofChild10("length(c.name || '" + strings.Repeat("x", 4<<20) + "')"), fmt.Sprint(4<<20 + 2)},
	} {
		t.Run(name, func(t *testing.T) {
			a, err := f.Try(t.Context(), c.query)
			if got := strings.Join(a.Rows, ","); err != nil || got != c.want {
				t.Errorf("got %.100q, error %.300v; want %s", got, err, c.want)
			}
		})
	}
}

func expectRefusals(t *testing.T, m harness.Mediator, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		_, err := m.Try(t.Context(), c[0])
		harness.ExpectError(t, fmt.Sprintf("%.150s", c[0]), err, c[1])
	}
}

func TestStatementsPastALimitAreRefused(t *testing.T) {
	withMemoryCap(t, "mediator.memory=2GB", func(m harness.Mediator) {
		expectRefusals(t, m, [][2]string{
			{nested("(", fixture.ChildIDs, ")", 1_000_000), "nested more than 1000 deep"},
			{ofChild10(nested("(1 + ", "c.id", ")", 500)), "nested more than 180 deep"},
			{ofChild10(nested("NOT ", "true", "", 50_000)), "nested more than 180 deep|10000 .* in a row"},
			{ofChild10(nested("CASE WHEN true THEN ", "1", " END", 20_000)), "nested more than"},
			{nested("SELECT id FROM (", fixture.ChildIDs, ") s", 500), "nested more than 180 deep"},
			{ofChild10("c.id" + strings.Repeat(" + 1", 20_000)), "more than 10000 .* in a row"},
			{ofChild10(nested("(", "c.id", strings.Repeat(" + 1", 8000)+")", 5)), "more than 30000 levels deep"},
			{ofChild10("$2000000"), "numbered from 1 to 1048576"},
			{fixture.ChildIDs + listOf(1500, " JOIN home.parent p%[1]d ON true", ""), "more than 1000 tables"},
			{doubling(100, "SELECT a.id FROM t%[2]d a, t%[2]d b"), "more than 1000 tables"},
			{doubling(100, "SELECT *, * FROM t%[2]d"), "more than 32767 columns"},
			{"WITH RECURSIVE r (n) AS (SELECT n FROM " + numbers + " WHERE n <= 1000 UNION ALL SELECT n + 1 FROM r) SELECT max(n) FROM r, home.parent", "more than 10000000 rows"},
			{ofChild10("repeat(c.name, 1000000000)"), "longer than 16777216 bytes"},
		})
	})
}

func TestQueryPastMemoryNamesItsOperator(t *testing.T) {
	// Each row of wide has 2 kB of text, and all of them 200 MB.
	const wide = "(SELECT n, repeat(s, 10) || p.name AS s FROM " + numbers + ", home.parent p WHERE p.id = 1 OFFSET 0)"
	withMemoryCap(t, smallMemory, func(m harness.Mediator) {
		expectRefusals(t, m, [][2]string{
			{"SELECT s FROM " + wide + " a ORDER BY s DESC", "out of memory for a sort: mediator.memory is 32MB"},
			{"SELECT s, count(*) FROM " + wide + " a GROUP BY s", "out of memory for a grouping"},
			{"SELECT DISTINCT s FROM " + wide + " a", "out of memory for a grouping or DISTINCT"},
			{"SELECT count(DISTINCT s) FROM " + wide + " a", "out of memory for a grouping"},
			{"SELECT length(string_agg(s, '')) FROM " + wide + " a", "out of memory for a grouping"},
			{"SELECT mode() WITHIN GROUP (ORDER BY s) FROM " + wide + " a", "out of memory for a grouping"},
			{"SELECT jsonb_object_agg(n, s) FROM " + wide + " a", "out of memory for a grouping"},
			{"SELECT array_agg(ARRAY[s]) FROM " + wide + " a", "out of memory for a grouping"},
			{"SELECT count(*) FROM " + wide + " a JOIN " + wide + " b ON a.s = b.s", "out of memory for .*(join|buffered read)"},
			{"SELECT lag(s) OVER (ORDER BY n) FROM " + wide + " a", "out of memory for a window"},
			{"WITH RECURSIVE r (s) AS (" + ofChild10("c.name || ''") + " UNION SELECT s || 'x' FROM r) SELECT count(*) FROM r", "out of memory for a recursive query"},
			{"WITH RECURSIVE r (s) AS (" + ofChild10("c.name || ''") + " UNION ALL SELECT s || s FROM r) SELECT max(length(s)) FROM r", "out of memory for"},
			{"SELECT repeat(s || p.name, 50000) FROM " + numbers + ", home.parent p", "out of memory for the text that repeat makes"},
			{fixture.ChildIDs + " WHERE c.id IN (" + strings.Repeat("1,", 200_000) + "1)", "out of memory for parsing"},
		})
		// Rows that stream through take no memory, however many there are.
		m.Expect(t, "SELECT sum(length(s)) FROM "+wide+" a", "200300000")
	})
}

func TestIndexesSnapshotsAndQueriesShareMemory(t *testing.T) {
	const (
		join   = numbers + " n JOIN home.parent p ON p.id = n.n"
		sorted = "SELECT count(*) FROM (SELECT lag(s || p.name) OVER (ORDER BY n) FROM " + numbers + ", home.parent p WHERE p.id = 1 AND n <= 10000) s"
	)
	withMemoryCap(t, smallMemory, func(m harness.Mediator) {
		m.Refuses(t, "CREATE JOIN INDEX huge ON "+numbers+" a JOIN "+numbers+" b ON b.n = a.n INCLUDE (*)", "join index huge", "out of memory")
		m.Expect(t, harness.IndexNames)
		m.Live().Expect(t, sorted, "10000")
		m.Exec(t, "CREATE SNAPSHOT OF away (numbers)")
		m.Exec(t, "CREATE JOIN INDEX small ON "+join)
		for range 3 {
			m.FromSnapshots().Expect(t, "SELECT count(*), max(length(s)) FROM "+numbers, "100000|200")
			// The cache shrinks to make room, and a refused query gives all its memory back.
			m.Live().Refuses(t, strings.Replace(sorted, "s || p.name", "repeat(s || p.name, 20)", 1), "out of memory", "21MB of indexes and snapshots")
			m.Live().Expect(t, sorted, "10000")
			m.Indexed().Expect(t, "SELECT p.name FROM "+join, "ann", "bob")
		}
	})
}
