package index

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// noIndex matches the refusal of plan = index when no index fits the query.
const noIndex = "index"

func TestIndexIsCreatedRefreshedAndDropped(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, harness.RarePolls)
	const listing = "SELECT name, state, tuples, builds FROM mediator.indexes"
	f.Indexed().Refuses(t, fixture.ChildIDs, noIndex)

	f.Exec(t, fixture.FamilyIndex)
	f.Expect(t, listing, "family|ready|2|1")
	f.Expect(t, "SELECT name FROM mediator.indexes WHERE bytes > 0 AND staleness_ms >= 0 AND definition LIKE '%child%'", "family")
	if report := f.Indexed().Expect(t, fixture.ChildIDs, "10", "20").Report; report.Index != "family" {
		t.Errorf("the report names the index %q", report.Index)
	}
	f.Refuses(t, fixture.FamilyIndex, "family", "exists")
	f.Exec(t, "CREATE JOIN INDEX IF NOT EXISTS family ON "+fixture.FamilyJoin)
	f.Expect(t, listing, "family|ready|2|1")

	f.Away.Exec(t, "INSERT INTO child VALUES (30, 1, 'ed')")
	f.Exec(t, "REFRESH JOIN INDEX family")
	f.Expect(t, "SELECT state, tuples FROM mediator.indexes", "ready|3")

	f.Exec(t, "DROP JOIN INDEX family")
	f.Expect(t, listing)
	f.Indexed().Refuses(t, fixture.ChildIDs, noIndex)
	f.Expect(t, fixture.ChildIDs, "10", "20", "30")
	f.Refuses(t, "DROP JOIN INDEX family", "family")
	f.Refuses(t, "REFRESH JOIN INDEX family", "family")
	f.Exec(t, "DROP JOIN INDEX IF EXISTS family")
}

func TestIndexAnswersOnlyItsOwnJoin(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.SQLite, "")
	f.Away.Exec(t, "INSERT INTO child VALUES (1, 2, 'ann'), (2, 7, 'ed')")
	f.Exec(t, fixture.FamilyIndex+" INCLUDE (*)")
	for join, want := range map[string]string{
		"home.parent p JOIN away.child c ON c.id = p.id":                      "1 2",
		"home.parent p JOIN away.child c ON c.pid > p.id":                     "1 2 2 20",
		"home.parent p JOIN away.child c ON c.pid = p.id OR c.name = p.name":  "1 1 10 20",
		"away.child c LEFT JOIN home.parent p ON c.pid = p.id":                "1 2 10 20",
		"home.parent p JOIN away.child c ON c.pid = p.id + 5 AND c.id = p.id": "2",
	} {
		f.Indexed().Refuses(t, "SELECT c.id FROM "+join, noIndex)
		f.Expect(t, "SELECT c.id FROM "+join, strings.Fields(want)...)
	}
}

func TestFilteredIndexServesQueriesThatImplyItsFilter(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		f.Exec(t, fixture.FamilyIndex+" WHERE c.id >= 20 AND p.name = 'bob'")
		f.Away.Exec(t, "INSERT INTO child VALUES (5, 2, 'ed'), (30, 2, 'flo'), (40, 1, 'gus')")
		const same = fixture.ChildIDs + " WHERE c.id >= 20 AND p.name = 'bob'"
		f.Indexed().Expect(t, same, "20", "30")
		f.Expect(t, fixture.FamilyTuples, "2")
		f.Indexed().Expect(t, fixture.ChildIDs+" WHERE 'bob' = p.name AND c.name <> 'di' AND 20 <= c.id", "30")
		f.Indexed().Expect(t, fixture.ChildIDs+" WHERE c.id > 25 AND p.name = 'bob'", "30")

		for filter, want := range map[string]string{
			"c.id >= 20":                   "20 30 40",
			"c.id >= 5 AND p.name = 'bob'": "5 20 30",
			"c.id >= 20 OR p.name = 'bob'": "5 20 30 40",
		} {
			f.Indexed().Refuses(t, fixture.ChildIDs+" WHERE "+filter, noIndex)
			f.Expect(t, fixture.ChildIDs+" WHERE "+filter, strings.Fields(want)...)
		}
		const byArguments = fixture.ChildIDs + " WHERE c.id >= $1 AND p.name = $2"
		f.ExpectWith(t, byArguments, []any{20, "bob"}, "20", "30")
		f.ExpectWith(t, byArguments, []any{0, "ann"}, "10", "40")

		f.Home.Exec(t, "UPDATE parent SET name = CASE id WHEN 1 THEN 'bob' ELSE 'Bob' END")
		f.Indexed().Expect(t, same, "40")
	})
}

func TestIncludedColumnsAreNotFetched(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		f.Exec(t, fixture.FamilyIndex+" INCLUDE (c.name)")
		f.Away.Exec(t, "UPDATE child SET name = 'cyd' WHERE id = 10")
		f.Indexed().Expect(t, fixture.FamilyNames, "ann|cyd", "bob|di")
		report := f.Indexed().Within("1h").Expect(t, fixture.FamilyNames, "ann|cyd", "bob|di").Report
		harness.ExpectRowsFetched(t, report, map[string]int{"home": 2, "away": 0})
	})
}

func TestCompositeAndTextKeys(t *testing.T) {
	t.Parallel()
	harness.ForPlacements(t, harness.Rotations, func(t *testing.T, kinds []*harness.Kind) {
		// The cities have no primary key, but a unique column that is never NULL.
		x := harness.NewMember(t, "x", kinds[0], "CREATE TABLE city (name varchar(20) NOT NULL UNIQUE, size integer)",
			`INSERT INTO city VALUES ('Köln', 1), ('it''s, "(a)"', 2), ('', 3)`)
		y := harness.NewMember(t, "y", kinds[1],
			"CREATE TABLE street (city varchar(20), a varchar(5), b varchar(5), houses integer, PRIMARY KEY (city, a, b))",
			"INSERT INTO street VALUES ('Köln', 'ab', 'c', 10), ('Köln', 'a', 'bc', 20), ('koln', 'x', 'y', 30)")
		const join = "x.city c JOIN y.street s ON s.city = c.name"
		const query = "SELECT c.size, s.a, s.b, s.houses FROM " + join
		m := harness.Open(t, "", x, y)
		m.Exec(t, "CREATE JOIN INDEX streets ON "+join)
		m.Indexed().Expect(t, query, "1|ab|c|10", "1|a|bc|20")

		y.Exec(t, `INSERT INTO street VALUES ('it''s, "(a)"', ',', '"', 40), ('', '', '', 50)`,
			"DELETE FROM street WHERE a = 'a'", "UPDATE street SET b = 'C' WHERE a = 'ab'")
		m.Indexed().Expect(t, query, "1|ab|C|10", `2|,|"|40`, "3|||50")
		m.Indexed().Expect(t, query+" WHERE s.a = 'ab' AND s.city = 'Köln'", "1|ab|C|10")

		x.Exec(t, "UPDATE city SET name = 'koln' WHERE size = 1")
		m.Indexed().Expect(t, query, "1|x|y|30", `2|,|"|40`, "3|||50")
	})
}

func TestIndexOverOneTableTwice(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		const join = fixture.FamilyJoin + " JOIN away.child sibling ON sibling.pid = c.pid AND sibling.id <> c.id"
		const query = "SELECT p.name, c.name, sibling.name FROM " + join
		f := fixture.NewFamily(t, k, "")
		f.Exec(t, "CREATE JOIN INDEX siblings ON "+join)
		f.Indexed().Expect(t, query)
		f.Home.Exec(t, "INSERT INTO parent VALUES (3, 'cat')")
		f.Away.Exec(t, "INSERT INTO child VALUES (11, 1, 'ed'), (30, 3, 'flo'), (31, 3, 'gus')")
		f.Indexed().Expect(t, query, "ann|cy|ed", "ann|ed|cy", "cat|flo|gus", "cat|gus|flo")
		f.Indexed().Expect(t, query+" WHERE sibling.id = 31", "cat|flo|gus")
		f.Away.Exec(t, "UPDATE child SET pid = 2 WHERE id = 11", "DELETE FROM child WHERE id = 30")
		f.Indexed().Expect(t, query, "bob|di|ed", "bob|ed|di")
	})
}

func TestIndexOverAnInequality(t *testing.T) {
	t.Parallel()
	const join = "home.parent p JOIN away.child c ON c.pid > p.id"
	f := fixture.NewFamily(t, harness.MySQL, "")
	f.Exec(t, "CREATE JOIN INDEX later ON "+join)
	f.Away.Exec(t, "INSERT INTO child VALUES (30, 3, 'ed')")
	f.Home.Exec(t, "INSERT INTO parent VALUES (0, 'zed')")
	f.Indexed().Expect(t, "SELECT p.id, c.id FROM "+join, "0|10", "0|20", "0|30", "1|20", "1|30", "2|30")
}

func TestMaintenanceAsksLittle(t *testing.T) {
	t.Parallel()
	var inserts []string
	for id := 1; id <= 50; id++ {
		inserts = append(inserts, fmt.Sprintf("(%d, %d)", id, id%2))
	}
	harness.ForPlacements(t, harness.Rotations, func(t *testing.T, kinds []*harness.Kind) {
		c := newIndexedChain(t, kinds)
		for _, step := range []struct {
			on          harness.Member
			statement   string
			tuples      string
			least, most int
		}{
			{c.one, "INSERT INTO r1 VALUES " + strings.Join(inserts, ", "), "25", 1, 2},
			{c.two, "INSERT INTO r2 VALUES (2, 0, 2), (3, 0, 1)", "75", 1, 2},
			{c.one, "INSERT INTO r1 VALUES (99, 99)", "75", 0, 1},
			{c.one, "DELETE FROM r1 WHERE id <= 10", "60", 0, 0},
			{c.three, "DELETE FROM r3 WHERE id = 1", "20", 0, 0},
		} {
			before := c.Counter(t, "links", "subqueries")
			step.on.Exec(t, step.statement)
			c.Indexed().Expect(t, "SELECT count(*) FROM "+chainJoin, step.tuples)
			if asked := c.Counter(t, "links", "subqueries") - before; asked < step.least || asked > step.most {
				t.Errorf("%.40s took %d subqueries, want %d to %d", step.statement, asked, step.least, step.most)
			}
		}
	})
}

func TestUpdateOfAnUnusedColumnCostsNothing(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		f.Exec(t, fixture.FamilyIndex)
		const cost = "SELECT builds, subqueries FROM mediator.indexes"
		before := f.Query(t, cost).Rows
		f.Away.Exec(t, "UPDATE child SET name = upper(name)")
		f.ExpectChildren(t, "10", "20")
		f.Expect(t, cost, before...)
	})
}
