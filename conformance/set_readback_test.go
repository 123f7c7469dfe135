package conformance

import "testing"

func TestUserVariablesAreReadBackOnlyWhenNeeded(t *testing.T) {
	t.Parallel()
	const table = "CREATE TABLE t (id integer PRIMARY KEY, n integer)"
	a := newMember(t, "a", my, table, "INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)")
	b := newMember(t, "b", my, table, "INSERT INTO t VALUES (1, 1), (2, 2)")
	m := open(t, inMySQL, a, b)
	m.take(t, "b")
	_, own := m.conn(t)
	own.exec(t, "SET @r = 0")
	own.query(t, "SELECT SQL_CALC_FOUND_ROWS @r := @r + 1, id FROM a.t LIMIT 2")
	own.expect(t, "SELECT FOUND_ROWS()", "3")
	own.execAll(t, "SET @r = 0", "UPDATE a.t SET n = (@r := @r + 1)")
	own.expect(t, "SELECT ROW_COUNT()", "3")
	own.expect(t, "SELECT @r := @r + 1 FROM b.t", "4", "5")
	own.expect(t, "SELECT @r FROM a.t WHERE id = 1", "5")
	own.copies().refuses(t, "SELECT id FROM b.t", "set it to NULL")
	own.exec(t, "SET @r = NULL")
	own.copies().expect(t, "SELECT id FROM b.t", "1", "2")

	own.exec(t, "SET @p = ?, @q = ?", []byte{0xff, 0}, "é")
	own.expect(t, "SELECT HEX(@p), @q FROM b.t WHERE id = 1", "FF00|é")
	own.exec(t, "SET @s = (SELECT sum(n) FROM b.t)")
	own.expect(t, "SELECT @s FROM a.t WHERE id = 1", "3")
	own.execAll(t, "BEGIN", "UPDATE b.t SET n = (@u := n) WHERE id = 2", "ROLLBACK")
	own.expect(t, "SELECT count(*) FROM a.t JOIN b.t u USING (id)", "2")
	own.expect(t, "SELECT @u FROM a.t WHERE id = 1", "2")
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
			_, own := w.conn(t)
			own.execAll(t, "SET ROLE "+w.role, "SET app.tenant = 'x'")
			own.execAll(t, steps...)
			own.expect(t, "SELECT a.state = b.state FROM a.seen a, b.seen b", "true")
			if want == "made" || want == "concatenated" {
				own.expect(t, tenantDocs, "2", "3")
			} else {
				own.expect(t, tenantDocs, "1")
			}
		})
	}
}
