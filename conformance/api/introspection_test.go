package api

import (
	"regexp"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestExplainNamesThePlanAndShowsMembersSQL(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "")
	f.Exec(t, fixture.FamilyIndex)
	const fromParent, fromChild = `SELECT .*FROM .*parent`, "SELECT .*FROM .*`child`"
	for _, c := range []struct {
		query, plan string
		later       []string
	}{
		{"SELECT name FROM home.parent", "passthrough", []string{fromParent}},
		{"SELECT name FROM home.parent USING plan = live", "live", []string{fromParent}},
		{"SELECT name FROM away.child", "live", []string{fromChild}},
		{fixture.FamilyNames + " USING plan = live", "live", []string{"home", fromParent, "away", fromChild}},
		{fixture.FamilyNames + " USING plan = index", "index family", []string{"home", fromParent, "away", fromChild}},
	} {
		a := f.Query(t, "EXPLAIN "+c.query)
		if len(a.Columns) != 1 || len(a.Rows) < 2 || !strings.HasPrefix(a.Rows[0], c.plan) {
			t.Errorf("%s\ncolumns %q, rows %q; want one column that starts with %q", c.query, a.Columns, a.Rows, c.plan)
			continue
		}
		later := strings.Join(a.Rows[1:], "\n")
		for _, pattern := range c.later {
			if !regexp.MustCompile(pattern).MatchString(later) {
				t.Errorf("%s\nthe plan does not match %q:\n%s", c.query, pattern, later)
			}
		}
		harness.ExpectNoPassword(t, strings.Join(a.Rows, "\n"), f.Home, f.Away)
	}
}

func TestOptionsComeFromClauseCommentContextAndDSN(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.SQLite, "mediator.plan=index")
	f.Exec(t, fixture.FamilyIndex)
	for query, plan := range map[string]string{
		fixture.ChildIDs:                                                        "index",
		fixture.ChildIDs + " USING plan = live":                                 "live",
		"/*+ USING plan = live */ " + fixture.ChildIDs:                          "live",
		fixture.ChildIDs + " ORDER BY 1 USING freshness = '1s' AND plan = live": "live",
	} {
		if got := f.Expect(t, query, "10", "20").Report.Plan; got != plan {
			t.Errorf("%s\nplan %s, want %s", query, got, plan)
		}
	}
	f.Live().Expect(t, fixture.ChildIDs, "10", "20")
	f.Refuses(t, fixture.ChildIDs+" USING plan = fastest", "plan", "fastest")
	f.Refuses(t, fixture.ChildIDs+" USING speed = 11", "speed")
	f.Within("soon").Refuses(t, fixture.ChildIDs, "freshness", "soon")
}

func TestMediatorTablesDescribeTheFederation(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "mediator.default=away; home.notify=on; home.max_conns=3; away.max_conns=5")
	f.Expect(t, "SELECT name, dialect, is_default, notify, max_conns FROM mediator.members",
		"home|postgres|false|true|3", "away|mysql|true|false|5")
	f.Expect(t, `SELECT "schema" FROM mediator.tables WHERE member = 'home'`, "public")

	// What capture installs is not the user's.
	f.Exec(t, fixture.FamilyIndex)
	f.Expect(t, "SELECT m.dialect, t.name FROM mediator.tables t JOIN mediator.members m ON m.name = t.member",
		"postgres|parent", "mysql|child")
	for _, table := range []string{"members", "tables", "indexes"} {
		harness.ExpectNoPassword(t, strings.Join(f.Query(t, "SELECT * FROM mediator."+table).Rows, "\n"), f.Home, f.Away)
	}
}

func TestLivePlanLeavesWorkToTheMembers(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		f.Away.Exec(t, "CREATE TABLE toy (id integer PRIMARY KEY, pid integer, child_id integer, price integer)",
			"CREATE INDEX toy_pid ON toy (pid)")
		f.Away.Fill(t, "toy", 10_000, "n, n, n, n % 10")
		f.Home.Exec(t, f.Home.Kind.Analyze+"parent")
		for query, rows := range map[string]int{
			"SELECT id FROM away.toy WHERE price = 3 AND id < 50":                5,
			"SELECT price, count(*) FROM away.toy GROUP BY price":                10,
			"SELECT id FROM away.toy ORDER BY id DESC LIMIT 4":                   4,
			"SELECT t.id FROM away.toy t JOIN away.child c ON c.id = t.child_id": 2,
			"SELECT t.id FROM home.parent p JOIN away.toy t ON t.pid = p.id":     2,
		} {
			a := f.Live().Query(t, query)
			if traffic := a.Report.Members["away"]; len(a.Rows) != rows || traffic.Rows != rows || traffic.Statements != 1 {
				t.Errorf("%s\n%d rows from the traffic %+v, want %d from one statement", query, len(a.Rows), traffic, rows)
			}
		}
	})
}
