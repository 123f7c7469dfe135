package query

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestCorrelatedSubqueriesReadEachTableOnce(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "")
	for id := 100; id < 300; id++ {
		f.Home.Exec(t, fmt.Sprintf("INSERT INTO parent (id, name) VALUES (%d, 'p')", id))
	}
	for _, subquery := range []string{
		"(SELECT count(*) FROM away.child c WHERE c.pid = p.id)",
		"(SELECT c.name FROM away.child c WHERE c.pid < p.id ORDER BY c.id DESC LIMIT 1)",
		"EXISTS (SELECT 1 FROM away.child c WHERE c.pid = p.id OR c.id = p.id)",
		"p.id > ALL (SELECT c.id FROM away.child c WHERE c.name <> p.name)",
		"p.name NOT IN (SELECT c.name FROM away.child c WHERE c.pid = p.id)",
	} {
		got := f.Live().Query(t, "SELECT "+subquery+" FROM home.parent p")
		if len(got.Rows) < 200 {
			t.Errorf("%s: %d rows", subquery, len(got.Rows))
		}
		for _, name := range []string{"home", "away"} {
			if n := got.Report.Members[name].Statements; n != 1 {
				t.Errorf("%s: %d statements on %s, want 1", subquery, n, name)
			}
		}
	}
}

func TestSubqueriesFailWherePostgresDoes(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.SQLite, "")
	const endless = "WITH RECURSIVE r (n) AS (SELECT id FROM home.parent UNION ALL SELECT n FROM r, (VALUES %s) v) SELECT count(*) FROM r, away.child"
	for query, pattern := range map[string]string{
		"SELECT (SELECT c.id FROM away.child c) FROM home.parent":                        "more than one row",
		"SELECT (SELECT c.id FROM away.child c WHERE c.id > p.id) FROM home.parent p":    "more than one row",
		"SELECT (SELECT c.id, c.name FROM away.child c) FROM home.parent":                "column",
		"SELECT 1 FROM home.parent p WHERE (p.id, p.name) IN (SELECT 1 FROM away.child)": "column",
		fmt.Sprintf(endless, strings.Repeat("(1), ", 9)+"(1)"):                           "does it have an end",
	} {
		f.Refuses(t, query, pattern)
	}
}
