package snapshot

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/driver"
)

const (
	rst        = "SELECT r.a, s.b, s.c, t.d FROM "
	rstJoin    = "one.r JOIN two.s ON s.b = r.b JOIN three.t ON t.c = s.c"
	rsThenT    = "one.r JOIN two.s ON s.b = r.b LEFT JOIN three.t ON t.c = s.c"
	startAtR   = "one.r LEFT JOIN two.s ON s.b = r.b LEFT JOIN three.t ON t.c = s.c"
	startAtS   = "two.s LEFT JOIN one.r ON s.b = r.b LEFT JOIN three.t ON t.c = s.c"
	startAtT   = "three.t LEFT JOIN two.s ON t.c = s.c LEFT JOIN one.r ON s.b = r.b"
	twoLetters = " varchar(2)"
)

// letters holds R(a, b), S(b, c) and T(c, d) in three members.
type letters struct {
	harness.Mediator
	one, two, three harness.Member
}

func newLetters(t *testing.T, kinds []*harness.Kind) letters {
	create := func(table, x, y string) string {
		return "CREATE TABLE " + table + " (" + x + twoLetters + ", " + y + twoLetters + ")"
	}
	l := letters{
		one:   harness.NewMember(t, "one", kinds[0], create("r", "a", "b"), "INSERT INTO r VALUES ('a1', 'b1'), ('a2', 'b2')"),
		two:   harness.NewMember(t, "two", kinds[1], create("s", "b", "c"), "INSERT INTO s VALUES ('b1', 'c1'), ('b2', 'c2')"),
		three: harness.NewMember(t, "three", kinds[2], create("t", "c", "d"), create("u", "d", "e"), "INSERT INTO t VALUES ('c1', 'd1')"),
	}
	l.Mediator = harness.Open(t, "", l.one, l.two, l.three)
	return l
}

// newLettersWithUnmatchedRows gives every table rows without a partner on either side, so
// that each order of outer joins has an answer of its own.
func newLettersWithUnmatchedRows(t *testing.T) letters {
	l := newLetters(t, harness.Rotations[0])
	l.one.Exec(t, "INSERT INTO r VALUES ('a3', 'b3'), ('a7', 'b7'), ('a8', NULL)")
	l.two.Exec(t, "INSERT INTO s VALUES ('b4', 'c4'), ('b6', 'c6'), ('b7', 'c7')")
	l.three.Exec(t, "INSERT INTO t VALUES ('c4', 'd4'), ('c5', 'd5'), ('c7', 'd7')", "INSERT INTO u VALUES ('d1', 'e1'), ('d9', 'e9')")
	return l
}

// retake leaves one snapshot of each member, taken in the given order.
func (l letters) retake(t *testing.T, order ...string) (times []time.Time) {
	for _, name := range order {
		times = append(times, l.TakeSnapshot(t, name+" WITH (keep = 1)").At)
	}
	return times
}

// island returns keys that put the members in the inner band and the others in
// the outer. The cut is at the last of them.
func (l letters) island(t *testing.T, members ...string) string {
	others := slices.DeleteFunc([]string{"one", "two", "three"}, func(name string) bool { return slices.Contains(members, name) })
	times := l.retake(t, members...)
	cut := times[len(times)-1]
	reach := cut.Sub(times[0])
	time.Sleep(reach)
	l.retake(t, others...)
	return harness.CutAt(cut) + " AND " + band("icb", reach)
}

// expectMeaning compares a query on snapshots with its joins spelled out, live.
func (l letters) expectMeaning(t *testing.T, keys, query, meaning string) {
	t.Helper()
	l.FromSnapshots().ExpectSame(t, l.Live().Query(t, meaning), query+harness.Using(keys))
}

func TestOuterBandIsAttachedWithALeftJoin(t *testing.T) {
	t.Parallel()
	harness.ForPlacements(t, harness.Rotations, func(t *testing.T, kinds []*harness.Kind) {
		l := newLetters(t, kinds)
		keys := l.island(t, "one", "two")
		l.Expect(t, rst+rstJoin+harness.Using(keys), "a1|b1|c1|d1", "a2|b2|c2|NULL")
		// The same text must not keep the plan of other bands.
		l.retake(t, "one", "two", "three")
		l.Expect(t, rst+rstJoin+harness.Using("ocb = '1h'"), "a1|b1|c1|d1")
	})
}

func TestBandJoinsStartFromTheIsland(t *testing.T) {
	t.Parallel()
	l := newLettersWithUnmatchedRows(t)
	for _, c := range []struct {
		name          string
		island        []string
		keys, meaning string
	}{
		{"whole", []string{"one", "two", "three"}, "", rstJoin},
		{"last two", []string{"two", "three"}, "", "two.s JOIN three.t ON t.c = s.c LEFT JOIN one.r ON s.b = r.b"},
		{"first", []string{"one"}, "", startAtR},
		{"middle", []string{"two"}, "", startAtS},
		{"last", []string{"three"}, "", startAtT},
		{"primary outside it", []string{"one", "two"}, " AND primary = three", rsThenT},
		{"pieces, the first nearest", []string{"three", "one"}, "", startAtR},
		{"pieces, the last nearest", []string{"one", "three"}, "", startAtT},
		{"pieces with a primary", []string{"three", "one"}, " AND primary = three", startAtT},
	} {
		t.Run(c.name, func(t *testing.T) { l.expectMeaning(t, l.island(t, c.island...)+c.keys, rst+rstJoin, rst+c.meaning) })
	}
	t.Run("empty", func(t *testing.T) {
		keys := harness.CutAt(l.retake(t, "two", "one", "three")[0].Add(-time.Second)) + " AND icb = '0s'"
		l.expectMeaning(t, keys, rst+rstJoin, rst+startAtS)
		l.expectMeaning(t, keys+" AND primary = three", rst+rstJoin, rst+startAtT)
	})
	t.Run("one text, changing bands", func(t *testing.T) {
		const keys = "strategy = primary AND primary = one AND icb = '0s'"
		l.retake(t, "one", "two", "three")
		l.expectMeaning(t, keys, rst+rstJoin, rst+startAtR)
		for name, meaning := range map[string]string{"one": startAtR, "two": startAtS, "three": startAtT} {
			a, err := l.Try(driver.WithOptions(t.Context(), "strategy = primary AND icb = '0s' AND primary = "+name), rst+rstJoin)
			harness.Check(t, err)
			if diff := harness.DiffRows(a.Rows, l.Live().Query(t, rst+meaning).Rows, false); diff != "" {
				t.Errorf("primary %s: %s", name, diff)
			}
		}
	})
}

func TestBandJoinsKeepTheRestOfTheQuery(t *testing.T) {
	t.Parallel()
	const (
		st        = "SELECT s.b, t.d FROM two.s JOIN three.t ON t.c = s.c"
		sThenT    = "SELECT s.b, t.d FROM two.s LEFT JOIN three.t ON t.c = s.c"
		commas    = "three.t, one.r, two.s WHERE t.c = s.c AND s.b = r.b"
		lookalike = "right(t.d, 1) <> right(r.a, 1)"
		withU     = "SELECT r.a, t.d, u.e FROM "
	)
	l := newLettersWithUnmatchedRows(t)
	l.Exec(t, "CREATE VIEW st AS "+st)
	keys := l.island(t, "one", "two")
	for _, c := range []struct{ name, query, meaning string }{
		{"conditions in WHERE", rst + commas, rst + rsThenT},
		{"a link that is no equality", rst + rstJoin + " WHERE " + lookalike, rst + rsThenT + " AND " + lookalike},
		{"filter on the outer table", rst + commas + " AND t.d <> 'd1'", rst + rsThenT + " WHERE t.d <> 'd1'"},
		{"filter for the missing", rst + rstJoin + " WHERE t.d IS NULL", rst + rsThenT + " WHERE t.d IS NULL"},
		{"filter on the island", rst + rstJoin + " AND r.a <> 'a1'", rst + rsThenT + " WHERE r.a <> 'a1'"},
		{"order of all columns", "SELECT * FROM three.t JOIN two.s ON t.c = s.c",
			"SELECT t.*, s.* FROM two.s LEFT JOIN three.t ON t.c = s.c"},
		{"USING", "SELECT * FROM three.t JOIN two.s USING (c)", "SELECT s.c, t.d, s.b FROM two.s LEFT JOIN three.t ON t.c = s.c"},
		{"counts", "SELECT count(*), count(t.d) FROM " + rstJoin, "SELECT count(*), count(t.d) FROM " + rsThenT},
		{"order and limit", rst + rstJoin + " ORDER BY r.a LIMIT 2", rst + rsThenT + " ORDER BY r.a LIMIT 2"},
		{"two tables of one snapshot", withU + rstJoin + " JOIN three.u ON u.d = t.d",
			withU + "one.r JOIN two.s ON s.b = r.b LEFT JOIN (three.t JOIN three.u ON u.d = t.d) ON t.c = s.c"},
		{"the outer snapshot alone", "SELECT t.c, u.e FROM three.t JOIN three.u ON u.d = t.d", ""},
		{"own left join", rst + startAtT, ""},
		{"own right join", "SELECT s.b, t.d FROM two.s RIGHT JOIN three.t ON t.c = s.c", ""},
		{"own left join after a band join", "SELECT r.a, t.d FROM two.s JOIN three.t ON t.c = s.c LEFT JOIN one.r ON r.b = s.b",
			"SELECT r.a, t.d FROM " + startAtS},
		{"own semi join", "SELECT t.d FROM three.t WHERE t.c IN (SELECT c FROM two.s)", ""},
		{"own anti join", "SELECT s.b FROM two.s WHERE s.c NOT IN (SELECT c FROM three.t)", ""},
		{"inside a derived table", "SELECT * FROM (" + st + ") x", sThenT},
		{"inside WITH", "WITH x AS (" + st + ") SELECT * FROM x", sThenT},
		{"inside a view", "SELECT * FROM st", sThenT},
		{"inside a subquery", "SELECT a FROM one.r WHERE b IN (SELECT s.b FROM two.s JOIN three.t ON t.c = s.c)",
			"SELECT a FROM one.r WHERE b IN (SELECT b FROM two.s)"},
		{"a view beside the island", "SELECT r.a, st.d FROM one.r JOIN st ON st.b = r.b", "SELECT r.a, t.d FROM " + rsThenT},
		{"a derived outer table", "SELECT s.b, x.n FROM two.s JOIN (SELECT c, 1 AS n FROM three.t) x ON x.c = s.c",
			"SELECT s.b, x.n FROM two.s LEFT JOIN (SELECT c, 1 AS n FROM three.t) x ON x.c = s.c"},
		{"branches of a union", st + " UNION ALL " + st, sThenT + " UNION ALL " + sThenT},
	} {
		t.Run(c.name, func(t *testing.T) { l.expectMeaning(t, keys, c.query, cmp.Or(c.meaning, c.query)) })
	}
}

func TestProjectionCountsTheBranchesThatGaveARow(t *testing.T) {
	t.Parallel()
	const union = "SELECT b FROM one.r UNION SELECT b FROM two.s UNION SELECT 'b1' FROM three.t"
	l := newLetters(t, harness.Rotations[0])
	l.one.Exec(t, "INSERT INTO r VALUES ('a3', 'b3'), ('a4', 'b3'), ('a5', NULL)")
	l.two.Exec(t, "INSERT INTO s VALUES (NULL, 'c3')")
	l.retake(t, "one", "two", "three")
	projection := harness.Using("ocb = '1h'", "perspective = projection")
	want := harness.Answer{Columns: []string{"b", "copies"}, Rows: []string{"b1|3", "b2|2", "b3|1", "NULL|2"}}
	l.ExpectSame(t, want, union+projection)
	l.Expect(t, union+" ORDER BY b LIMIT 2"+projection, want.Rows[:2]...)
	l.FromSnapshots().Expect(t, union, "b1", "b2", "b3", "NULL")
}

func TestScalarGivesTheRangeOverNeighbouringSnapshots(t *testing.T) {
	t.Parallel()
	const query = "SELECT l.id, sum(l.k - r.k) AS gap, count(*) AS n FROM x.t l JOIN y.t r ON r.id = l.id GROUP BY l.id"
	const create = "CREATE TABLE t (id integer PRIMARY KEY, k integer)"
	x, y := harness.NewMember(t, "x", harness.Postgres, create), harness.NewMember(t, "y", harness.MySQL, create)
	m := harness.Open(t, "", x, y)
	set := func(of harness.Member, k string) harness.Snapshot {
		of.Exec(t, "DELETE FROM t", "INSERT INTO t VALUES (1, "+k+")")
		return m.TakeSnapshot(t, of.Alias)
	}
	// The first and the last are no neighbours of the cut.
	set(x, "9000")
	set(x, "100")
	before := set(y, "1")
	set(y, "2")
	set(x, "200")
	set(y, "7000")
	cut := harness.CutAt(before.At.Add(time.Microsecond))

	gap := m.Query(t, query+harness.Using(cut)).Rows[0]
	m.ExpectSame(t, harness.Answer{
		Columns: []string{"id", "gap", "gap_min", "gap_max", "n", "n_min", "n_max"},
		Rows:    []string{strings.TrimSuffix(gap, "|1") + "|98|199|1|1|1"},
	}, query+harness.Using(cut, "perspective = scalar"))
	m.Expect(t, "SELECT max(k) AS top FROM y.t"+harness.Using(cut, "perspective = scalar"), "1|1|2")
	m.Expect(t, "SELECT max(k) AS top FROM y.t"+harness.Using(cut, "ocb = '2us'", "perspective = scalar"), "1|1|1")
}
