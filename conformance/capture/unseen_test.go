package capture

import (
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// No poll comes between the DDL and the read, so the read itself must notice.
func TestReadNoticesDDLThatFiresNoTrigger(t *testing.T) {
	t.Parallel()
	dropTriggers := func(t *testing.T, m harness.Member) {
		for _, name := range m.Installed(t) {
			if harness.TriggerName.MatchString(name) {
				m.Exec(t, "DROP TRIGGER "+name+map[*harness.Kind]string{harness.Postgres: " ON child"}[m.Kind])
			}
		}
		m.Exec(t, fixture.AddEd, "UPDATE child SET name = 'new' WHERE id = 10")
	}
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		for name, harm := range map[string]func(*testing.T, harness.Member){
			"triggers dropped": dropTriggers,
			"column replaced": func(t *testing.T, m harness.Member) {
				m.Exec(t, fixture.AddEd, "ALTER TABLE child RENAME COLUMN name TO old", "ALTER TABLE child ADD name varchar(40) DEFAULT 'new'")
			},
			"table swapped": func(t *testing.T, m harness.Member) {
				m.Exec(t, "CREATE TABLE next (id integer PRIMARY KEY, pid integer, name varchar(40))",
					"INSERT INTO next VALUES (10, 2, 'new'), (20, 1, 'di')", "ALTER TABLE child RENAME TO old", "ALTER TABLE next RENAME TO child")
			},
		} {
			for _, freshness := range []string{"0s", "1h"} {
				t.Run(name+" at "+freshness, func(t *testing.T) {
					f := fixture.NewFamily(t, k, harness.RarePolls)
					f.Exec(t, fixture.FamilyIndex)
					f.Indexed().Within(freshness).Expect(t, fixture.FamilyNames, "ann|cy", "bob|di")
					harm(t, f.Away)
					f.Indexed().Within(freshness).Expect(t, fixture.FamilyNames, f.Live().Query(t, fixture.FamilyNames).Rows...)
				})
			}
		}
	})
}

func TestTrustPollsLeavesDDLToPolls(t *testing.T) {
	t.Parallel()
	for options, asks := range map[string]bool{"": true, "away.trust_polls=on": false} {
		f := fixture.NewFamily(t, harness.MySQL, options)
		f.Exec(t, fixture.FamilyIndex)
		if plan := strings.Join(f.Query(t, "EXPLAIN "+fixture.FamilyNames+harness.Using("plan = index")).Rows, "\n"); strings.Contains(plan, "global_status") != asks {
			t.Errorf("with %q the plan is\n%s", options, plan)
		}
		f.Away.Exec(t, "TRUNCATE child", fixture.AddEd)
		f.Indexed().Await(t, fixture.FamilyNames, "ann|ed")
	}
}
