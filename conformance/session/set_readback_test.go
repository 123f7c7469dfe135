package session

import (
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestUserVariablesAreReadBackOnlyWhenNeeded(t *testing.T) {
	t.Parallel()
	const table = "CREATE TABLE t (id integer PRIMARY KEY, n integer)"
	a := harness.NewMember(t, "a", harness.MySQL, table, "INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)")
	b := harness.NewMember(t, "b", harness.MySQL, table, "INSERT INTO t VALUES (1, 1), (2, 2)")
	m := harness.Open(t, harness.MySQLDialect, a, b)
	m.TakeSnapshot(t, "b")
	_, own := m.Conn(t)
	own.Exec(t, "SET @r = 0")
	own.Query(t, "SELECT SQL_CALC_FOUND_ROWS @r := @r + 1, id FROM a.t LIMIT 2")
	own.Expect(t, "SELECT FOUND_ROWS()", "3")
	own.ExecAll(t, "SET @r = 0", "UPDATE a.t SET n = (@r := @r + 1)")
	own.Expect(t, "SELECT ROW_COUNT()", "3")
	own.Expect(t, "SELECT @r := @r + 1 FROM b.t", "4", "5")
	own.Expect(t, "SELECT @r FROM a.t WHERE id = 1", "5")
	own.FromSnapshots().Refuses(t, "SELECT id FROM b.t", "set it to NULL")
	own.Exec(t, "SET @r = NULL")
	own.FromSnapshots().Expect(t, "SELECT id FROM b.t", "1", "2")

	own.Exec(t, "SET @p = ?, @q = ?", []byte{0xff, 0}, "é")
	own.Expect(t, "SELECT HEX(@p), @q FROM b.t WHERE id = 1", "FF00|é")
	own.Exec(t, "SET @s = (SELECT sum(n) FROM b.t)")
	own.Expect(t, "SELECT @s FROM a.t WHERE id = 1", "3")
	own.ExecAll(t, "BEGIN", "UPDATE b.t SET n = (@u := n) WHERE id = 2", "ROLLBACK")
	own.Expect(t, "SELECT count(*) FROM a.t JOIN b.t u USING (id)", "2")
	own.Expect(t, "SELECT @u FROM a.t WHERE id = 1", "2")
}

func TestSettingsThatWereSkippedOrUndoneStayOut(t *testing.T) {
	t.Parallel()
	w := newTenants(t)
	const setIf = "SELECT set_config('app.tenant', v, false) FROM (VALUES ('y')) t (v) WHERE "
	for want, steps := range map[string][]string{
		"skipped":      {"BEGIN", "SET LOCAL app.tenant = 'z'", setIf + "false", "SELECT 1 FROM b.seen", "COMMIT"},
		"made":         {"BEGIN", "SET LOCAL app.tenant = 'z'", setIf + "true", "COMMIT"},
		"undone":       {"BEGIN; RESET ALL; ROLLBACK"},
		"concatenated": {"SELECT set_config('app.' || 'tenant', 'y', false)"},
	} {
		t.Run(want, func(t *testing.T) {
			_, own := w.Conn(t)
			own.ExecAll(t, "SET ROLE "+w.role, "SET app.tenant = 'x'")
			own.ExecAll(t, steps...)
			own.Expect(t, "SELECT a.state = b.state FROM a.seen a, b.seen b", "true")
			if want == "made" || want == "concatenated" {
				own.Expect(t, tenantDocs, "2", "3")
			} else {
				own.Expect(t, tenantDocs, "1")
			}
		})
	}
}
