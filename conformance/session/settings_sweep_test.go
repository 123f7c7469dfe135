package session

import (
	"errors"
	"slices"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// changeableSettings asks the server which settings a session can change.
func changeableSettings(t *testing.T, m harness.Member) []string {
	switch {
	case m.Kind == harness.Postgres:
		return m.Direct().Query(t, "SELECT name FROM pg_settings WHERE context IN ('user', 'superuser', 'backend', 'superuser-backend')").Rows
	case m.Kind == harness.SQLite:
		return m.Direct().Query(t, "SELECT name FROM pragma_pragma_list").Rows
	case m.IsMariaDB(t):
		return m.Direct().Query(t, "SELECT lower(variable_name) FROM information_schema.system_variables WHERE variable_scope <> 'GLOBAL' AND read_only = 'NO'").Rows
	}
	// MySQL's list holds the global ones too, and only a SET tells them apart.
	const globalOnly, readOnly, readOnlyInSession = 1229, 1238, 1621
	names := m.Direct().Query(t, "SELECT variable_name FROM performance_schema.session_variables").Rows
	m.DB.SetMaxOpenConns(1)
	return slices.DeleteFunc(names, func(name string) bool {
		_, err := m.DB.Exec("SET SESSION " + name + " = @@SESSION." + name)
		refusal, ok := errors.AsType[*mysql.MySQLError](err)
		return ok && slices.Contains([]uint16{globalOnly, readOnly, readOnlyInSession}, refusal.Number)
	})
}

func TestEverySettingIsPinnedHonouredOrHarmless(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		listed, counts := fixture.ListedSettings(t, k), map[string]int{}
		names := changeableSettings(t, harness.NewMember(t, "m", k))
		if len(names) < 50 {
			t.Fatalf("the server names only %d settings", len(names))
		}
		for _, name := range names {
			class := listed[name]
			counts[class]++
			switch tested := slices.ContainsFunc(hostileSettings, func(s hostileSetting) bool { return s.kind == k && s.name == name }); {
			case class == "":
				t.Errorf("%s is not in testdata/settings/%s.txt", name, k.Name)
			case class == "harmless":
			case !tested:
				t.Errorf("%s is %s, but has no hostile value", name, class)
			}
		}
		t.Logf("%d settings: %d pinned, %d honoured, %d harmless", len(names), counts["pinned"], counts["honoured"], counts["harmless"])
	})
}
