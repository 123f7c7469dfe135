package session

import (
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// newTenantsWithRoutines gives the default member the functions that set a tenant.
func newTenantsWithRoutines(t *testing.T) tenantMembers {
	t.Helper()
	w := newTenants(t)
	routines := strings.ReplaceAll(`
		CREATE FUNCTION local_tenant(t text) RETURNS void LANGUAGE plpgsql AS
			$$ BEGIN PERFORM set_config('app.tenant', t, true); EXECUTE format('SET LOCAL ROLE %I', 'who'); END $$;
		CREATE FUNCTION lasting_tenant(t text) RETURNS text LANGUAGE sql AS $$ SET ROLE who; SELECT set_config('app.tenant', t, false) $$;
		CREATE FUNCTION scoped_tenant(t text, here boolean) RETURNS text RETURN set_config('app.tenant', t, here) || set_config('role', 'who', here);
		CREATE PROCEDURE log_in(t text) LANGUAGE plpgsql AS $$ BEGIN PERFORM public.local_tenant(t); END $$;
		CREATE FUNCTION set_any(k text, v text) RETURNS text LANGUAGE sql AS $$ SET LOCAL ROLE who; SELECT set_config('app.' || k, v, true) $$;
		CREATE FUNCTION idle() RETURNS integer LANGUAGE plpgsql AS $$ BEGIN IF false THEN SET LOCAL work_mem = '9MB'; END IF; RETURN 1; END $$;
		CREATE FUNCTION pid() RETURNS integer RETURN pg_backend_pid()`, "who", w.role)
	w.a.Exec(t, routines, "INSERT INTO note VALUES (1)")
	return w
}

func TestWhatFunctionsSetReachesEveryMember(t *testing.T) {
	t.Parallel()
	w := newTenantsWithRoutines(t)
	pgxA, pgxB := w.a, w.b
	pgxA.URL, pgxB.URL = "pgx:"+w.a.URL, "pgx:"+w.b.URL
	onPgx := harness.Open(t, harness.Multiwrite, pgxA, pgxB, w.other)
	for _, call := range []string{
		"SELECT local_tenant('x')", "SELECT * FROM lasting_tenant('x')", "SELECT public.scoped_tenant('x', true)", "CALL log_in('x')",
		"DO $$ BEGIN CALL log_in('x'); END $$", "SELECT local_tenant(chr(119 + id)) FROM a.note", "SELECT 1; SELECT local_tenant('x')",
	} {
		for _, m := range []harness.Mediator{w.Mediator, onPgx} {
			tx, inside := m.Begin(t)
			inside.Exec(t, "SAVEPOINT p")
			inside.Exec(t, call)
			inside.Expect(t, joinedDocs, "1")
			inside.Expect(t, tenantDocs, "1")
			inside.Expect(t, "SELECT a.state = b.state FROM a.seen a, b.seen b", "true")
			inside.FromSnapshots().Refuses(t, joinedDocs, "snapshots would bypass")
			inside.Exec(t, "ROLLBACK TO p")
			inside.Expect(t, joinedDocs, "1", "2", "3")
			inside.Exec(t, call)
			inside.Expect(t, "DELETE FROM b.doc WHERE one IN (SELECT id FROM other.one) RETURNING id", "1")
			harness.Check(t, tx.Rollback())
			m.Live().Expect(t, joinedDocs, "1", "2", "3")
		}
	}
}

func TestWhatFunctionsSetLastsAsInPostgreSQL(t *testing.T) {
	t.Parallel()
	w := newTenantsWithRoutines(t)
	for _, steps := range [][]string{
		{"SELECT lasting_tenant('x')"},
		{"SELECT local_tenant('x')"},
		{"SET app.tenant = 'x'", "PREPARE p (text) AS SELECT set_config('app.tenant', $1, false)", "EXECUTE p ('y')"},
		{"PREPARE p AS SELECT local_tenant('x')", "BEGIN", "EXECUTE p"},
		{"UPDATE pg_settings SET setting = '5000' WHERE name = 'work_mem'"},
		{"SELECT lasting_tenant('x')", "SELECT lasting_tenant('y')", "RESET ROLE"},
		{"SELECT lasting_tenant('x')", "DISCARD ALL"},
		{"BEGIN", "SELECT scoped_tenant('x', false)", "COMMIT"},
		{"BEGIN", "SELECT scoped_tenant('x', true)", "COMMIT"},
		{"BEGIN", "SELECT lasting_tenant('x')", "ROLLBACK"},
		{"BEGIN", "SELECT lasting_tenant('x')", "SET app.tenant = 'y'", "COMMIT", "BEGIN"},
		{"BEGIN", "SELECT lasting_tenant('x')", "SELECT local_tenant('y')", "COMMIT"},
		{"SET app.tenant = 'y'", "BEGIN", "SELECT lasting_tenant('x')", "SELECT 1/0", "COMMIT"},
		{"BEGIN", "SAVEPOINT p", "SELECT lasting_tenant('x'), 1/(random() * 0)::int", "ROLLBACK TO p", "COMMIT"},
	} {
		// The other member is read either after each step, or only after the last.
		for _, eager := range []bool{true, false} {
			conn, own := w.Conn(t)
			direct, err := w.a.DB.Conn(t.Context())
			harness.Check(t, err)
			oracle := harness.Client{On: direct}
			for i, step := range steps {
				_, want := oracle.TryExec(t.Context(), step)
				if _, got := own.TryExec(t.Context(), step); (got == nil) != (want == nil) && step != "COMMIT" {
					t.Fatalf("%q gave %v, want %v", steps[:i+1], got, want)
				}
				if right, err := oracle.Try(t.Context(), "SELECT state FROM seen"); err == nil && (eager || i == len(steps)-1) {
					own.Expect(t, "SELECT state FROM b.seen", right.Rows...)
					own.Expect(t, "SELECT state FROM a.seen", right.Rows...)
				}
			}
			oracle.ExecAll(t, "ROLLBACK", "DISCARD ALL")
			harness.Check(t, direct.Close())
			harness.Check(t, conn.Close())
			w.Expect(t, "SELECT current_user = session_user", "true")
		}
	}
}

func TestFunctionThatComputesASettingsName(t *testing.T) {
	t.Parallel()
	w := newTenantsWithRoutines(t)
	w.b.Exec(t, "CREATE FUNCTION set_any(k text, v text) RETURNS text RETURN set_config('app.' || k, v, true)",
		"CREATE TABLE plain AS SELECT 1 AS id; GRANT SELECT ON plain TO PUBLIC")
	const call = "SELECT set_any('tenant', $1)"
	_, own := w.Conn(t)
	own.Exec(t, "BEGIN")
	own.Exec(t, call, "x")
	own.Expect(t, "SELECT id FROM b.plain", "1")
	own.Verbatim("b").Exec(t, call, "x")
	own.Expect(t, joinedDocs, "1")
	own.Exec(t, call, "y")
	own.Refuses(t, tenantDocs, "member b", "set_any", "driver.WithMember")
	own.Exec(t, "ROLLBACK")
	own.Expect(t, joinedDocs, "1", "2", "3")
}

func TestFunctionsThatSetNothingCostNoState(t *testing.T) {
	t.Parallel()
	w := newTenantsWithRoutines(t)
	_, own := w.Conn(t)
	own.ExecAll(t, "BEGIN")
	own.Verbatim("b").Exec(t, "SET LOCAL work_mem = '7MB'")
	own.Exec(t, "SELECT idle()")
	own.Expect(t, "SELECT state LIKE '% 7MB %' FROM b.seen", "true")
	own.Exec(t, "COMMIT")

	alone := harness.Open(t, "a.max_conns=1", w.a, w.b)
	first, err := alone.Try(t.Context(), "SELECT pid()")
	harness.Check(t, err)
	alone.Exec(t, "SELECT local_tenant('x')")
	alone.Expect(t, "SELECT pid()", first.Rows...)
}
