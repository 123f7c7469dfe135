package conformance

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
)

// listedSettings maps each name in a kind's list to pinned, honoured or harmless.
func listedSettings(t *testing.T, k *kind) map[string]string {
	data, err := os.ReadFile("testdata/settings/" + k.name + ".txt")
	check(t, err)
	listed, class := map[string]string{}, ""
	for line := range strings.Lines(string(data)) {
		if head, _, isHead := strings.Cut(line, ":"); isHead {
			class = head
		}
		if !strings.HasPrefix(line, "\t") {
			continue
		}
		for name := range strings.FieldsSeq(line) {
			if listed[name] != "" || !slices.Contains([]string{"pinned", "honoured", "harmless"}, class) {
				t.Fatalf("%s is listed twice, or as %q", name, class)
			}
			listed[name] = class
		}
	}
	return listed
}

// changeableSettings asks the server which settings a session can change.
func changeableSettings(t *testing.T, m member) []string {
	switch {
	case m.kind == pg:
		return m.direct().query(t, "SELECT name FROM pg_settings WHERE context IN ('user', 'superuser', 'backend', 'superuser-backend')").rows
	case m.kind == sq:
		return m.direct().query(t, "SELECT name FROM pragma_pragma_list").rows
	case m.isMariaDB(t):
		return m.direct().query(t, "SELECT lower(variable_name) FROM information_schema.system_variables WHERE variable_scope <> 'GLOBAL' AND read_only = 'NO'").rows
	}
	// MySQL's list holds the global ones too, and only a SET tells them apart.
	const globalOnly, readOnly, readOnlyInSession = 1229, 1238, 1621
	names := m.direct().query(t, "SELECT variable_name FROM performance_schema.session_variables").rows
	m.DB.SetMaxOpenConns(1)
	return slices.DeleteFunc(names, func(name string) bool {
		_, err := m.DB.Exec("SET SESSION " + name + " = @@SESSION." + name)
		refusal, ok := errors.AsType[*mysql.MySQLError](err)
		return ok && slices.Contains([]uint16{globalOnly, readOnly, readOnlyInSession}, refusal.Number)
	})
}

func TestEverySettingIsPinnedHonouredOrHarmless(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/settings.md")
	check(t, err)
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		listed, counts := listedSettings(t, k), map[string]int{}
		names := changeableSettings(t, newMember(t, "m", k))
		if len(names) < 50 {
			t.Fatalf("the server names only %d settings", len(names))
		}
		for _, name := range names {
			class := listed[name]
			counts[class]++
			switch tested := slices.ContainsFunc(hostileSettings, func(s hostileSetting) bool { return s.kind == k && s.name == name }); {
			case class == "":
				t.Errorf("%s is not in testdata/settings/%s.txt", name, k.name)
			case class == "harmless":
			case !tested:
				t.Errorf("%s is %s, but has no hostile value", name, class)
			case !strings.Contains(string(page), "`"+name+"`"):
				t.Errorf("%s is %s, but is not in docs/settings.md", name, class)
			}
		}
		t.Logf("%d settings: %d pinned, %d honoured, %d harmless", len(names), counts["pinned"], counts["honoured"], counts["harmless"])
	})
}
