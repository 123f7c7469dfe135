package session

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/driver"
)

// tenantMembers has a default member a, a member b whose rows depend on a role and a
// tenant, and a member of another dialect.
type tenantMembers struct {
	harness.Mediator
	a, b, other harness.Member
	role        string
}

const (
	tenantDocs = "SELECT id FROM b.doc"
	tenantJoin = "other.one o JOIN b.doc d ON d.one = o.id"
	joinedDocs = "SELECT d.id FROM " + tenantJoin
)

func newTenants(t *testing.T) tenantMembers {
	t.Helper()
	const seen = `CREATE VIEW seen AS SELECT 1 AS one, concat_ws(' ', current_user, session_user, coalesce(current_setting('app.tenant', true), ''),
		current_setting('work_mem'), current_setting('transaction_read_only')) AS state; GRANT SELECT ON seen TO PUBLIC`
	w := tenantMembers{
		a: harness.NewMember(t, "a", harness.Postgres, seen, "CREATE TABLE note (id integer PRIMARY KEY); GRANT ALL ON note TO PUBLIC"),
		b: harness.NewMember(t, "b", harness.Postgres, seen, `CREATE TABLE doc (id integer PRIMARY KEY, tenant text, one integer DEFAULT 1);
			INSERT INTO doc VALUES (1, 'x'), (2, 'y'), (3, 'y'); GRANT ALL ON doc TO PUBLIC;
			ALTER TABLE doc ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON doc USING (tenant = current_setting('app.tenant', true))`),
		other: harness.NewMember(t, "other", harness.SQLite, "CREATE TABLE one (id integer PRIMARY KEY)", "INSERT INTO one VALUES (1)"),
	}
	w.role = w.a.Name + "_tenant"
	w.a.Exec(t, "CREATE ROLE "+w.role)
	t.Cleanup(func() { w.a.Exec(t, "DROP ROLE "+w.role) })
	w.Mediator = harness.Open(t, harness.Multiwrite, w.a, w.b, w.other)
	return w
}

func TestRoleAndTenantReachEveryMember(t *testing.T) {
	t.Parallel()
	w := newTenants(t)
	const secrets = "other.one o JOIN b.secret s ON s.id = o.id"
	w.b.Exec(t, "CREATE TABLE secret (id integer PRIMARY KEY)", "INSERT INTO secret VALUES (1)")
	w.Exec(t, "CREATE JOIN INDEX secrets ON "+secrets)
	w.TakeSnapshot(t, "b (secret)")
	w.TakeSnapshot(t, "other")
	pgxA, pgxB := w.a, w.b
	pgxA.URL, pgxB.URL = "pgx:"+w.a.URL, "pgx:"+w.b.URL
	onPgx := harness.Open(t, harness.Multiwrite, pgxA, pgxB, w.other)
	for _, form := range []struct {
		text string
		args []any
	}{
		{text: "SET LOCAL ROLE who; SET LOCAL app.tenant = 'x'"},
		{text: `SET ROLE who; SET SESSION "app.tenant" TO x`},
		{text: "SET SESSION AUTHORIZATION who; /* c */ set APP.Tenant = 'x'"},
		{text: "SET LOCAL SESSION AUTHORIZATION 'who'; SELECT pg_catalog.set_config('app.tenant', 'x', false)"},
		{"SELECT set_config('role', 'who', true), set_config($1, $2::text, $3) AS tenant", []any{"app.tenant", "x", true}},
		{"SELECT set_config('role', 'who', true), set_config('app.tenant', lower($1), true)", []any{"X"}},
		{text: "SELECT set_config('app.tenant', (SELECT tenant FROM b.doc WHERE id = 1), true), set_config('role', 'who', true)"},
		{text: "DO $$ BEGIN SET LOCAL ROLE who; PERFORM set_config('app.tenant', 'x', true); END $$"},
		{text: "WITH s AS (SELECT set_config('app.tenant', v, true) FROM (VALUES ('x')) t (v)) SELECT set_config('role', 'who', true) FROM s"},
	} {
		for _, m := range []harness.Mediator{w.Mediator, onPgx} {
			tx, inside := m.Begin(t)
			inside.Exec(t, strings.ReplaceAll(form.text, "who", w.role), form.args...)
			inside.Expect(t, joinedDocs, "1")
			inside.Expect(t, tenantDocs, "1")
			inside.Verbatim("b").Expect(t, "SELECT id FROM doc", "1")
			inside.Expect(t, "SELECT a.state = b.state FROM a.seen a, b.seen b", "true")
			inside.Expect(t, "DELETE FROM b.doc WHERE one IN (SELECT id FROM other.one) RETURNING id", "1")
			inside.FromSnapshots().Refuses(t, joinedDocs, "snapshots would bypass")
			harness.Check(t, tx.Rollback())
			m.Live().Expect(t, joinedDocs, "1", "2", "3")
		}
	}

	conn, own := w.Conn(t)
	own.ExecAll(t, "SET ROLE "+w.role, "SET app.tenant = 'y'")
	own.Expect(t, joinedDocs, "2", "3")
	own.Within("1h").Refuses(t, "SELECT s.id FROM "+secrets, "permission denied")
	own.Indexed().Refuses(t, "SELECT s.id FROM "+secrets, "no join index")
	own.Refuses(t, "EXPLAIN ANALYZE "+joinedDocs+" USING plan = snapshot", "snapshots would bypass")
	own.Exec(t, "INSERT INTO a.note SELECT id FROM b.doc")
	own.Expect(t, "SELECT id FROM a.note", "2", "3")
	own.ExecAll(t, "RESET ALL")
	own.Expect(t, joinedDocs)
	own.ExecAll(t, "RESET ROLE")
	own.FromSnapshots().Expect(t, "SELECT s.id FROM "+secrets, "1")
	own.ExecAll(t, "SET ROLE "+w.role, "DISCARD ALL")
	own.Indexed().Expect(t, "SELECT s.id FROM "+secrets, "1")

	own.Verbatim("b").Exec(t, "SET ROLE "+w.role)
	own.Expect(t, joinedDocs)
	own.Expect(t, "SELECT current_user = session_user", "true")
	own.FromSnapshots().Refuses(t, joinedDocs, "snapshots would bypass")
	harness.Check(t, conn.Close())

	// A script is a transaction, which its local settings last for.
	w.Exec(t, "SET LOCAL ROLE "+w.role+"; SET LOCAL app.tenant = 'x'; DELETE FROM a.note WHERE id NOT IN (SELECT id FROM b.doc)")
	w.Expect(t, "SELECT id FROM a.note")
}

// A single connection to one member judges random mixes of settings and
// transactions, which the members join at random points.
func TestSettingsFollowPostgreSQLsRules(t *testing.T) {
	t.Parallel()
	w := newTenants(t)
	steps := []string{
		"BEGIN", "BEGIN", "COMMIT", "COMMIT", "ROLLBACK", "SAVEPOINT p", "SAVEPOINT q", "ROLLBACK TO p", "ROLLBACK TO q", "RELEASE p", "SELECT 1/0",
		"SET app.tenant = 'v#'", "SET LOCAL app.tenant = 'l#'", "RESET app.tenant", "SET LOCAL app.tenant TO DEFAULT", "RESET ALL",
		"SELECT set_config('app.tenant', 'c#', false)", "SELECT set_config('app.tenant', current_setting('work_mem') || #, true)",
		"SET work_mem = '1#MB'", "SET LOCAL work_mem = '2#MB'", "SET work_mem FROM CURRENT", "SET work_mem = 'nonsense'",
		"SET ROLE who", "SET LOCAL ROLE who", "RESET ROLE", "SET ROLE NONE", "SET SESSION AUTHORIZATION who", "RESET SESSION AUTHORIZATION",
		"SET TRANSACTION READ ONLY", "SET transaction_read_only = on", "SET default_transaction_read_only = on",
		"SET SESSION CHARACTERISTICS AS TRANSACTION READ WRITE", "SET app.tenant = 's#'; SET LOCAL work_mem = '3#MB'",
		"SET CONSTRAINTS ALL DEFERRED; SET ROLE who",
	}
	probes := []string{"SELECT state FROM a.seen", "SELECT state FROM b.seen", "SELECT state FROM b.seen JOIN other.one o ON o.id = one"}
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 1))
		conn, own := w.Conn(t)
		direct, err := w.a.DB.Conn(t.Context())
		harness.Check(t, err)
		oracle, open := harness.Client{On: direct}, false
		var history []string
		for n := range 80 {
			step := strings.NewReplacer("#", fmt.Sprint(n), "who", w.role).Replace(steps[random.IntN(len(steps))])
			if step == "BEGIN" && open {
				continue
			}
			open = step == "BEGIN" || open && step != "COMMIT" && step != "ROLLBACK"
			history = append(history, step)
			_, want := oracle.TryExec(t.Context(), step)
			if _, got := own.TryExec(t.Context(), step); (got == nil) != (want == nil) && step != "COMMIT" {
				t.Fatalf("%q\ngave %v, want %v", history, got, want)
			}
			if random.IntN(3) > 0 {
				continue
			}
			probe := probes[random.IntN(len(probes))]
			history = append(history, probe)
			right, want := oracle.Try(t.Context(), "SELECT state FROM seen")
			if a, got := own.Try(t.Context(), probe); (got == nil) != (want == nil) || !slices.Equal(a.Rows, right.Rows) {
				t.Fatalf("%q\ngave %q (%v), want %q (%v)", history, a.Rows, got, right.Rows, want)
			}
		}
		oracle.ExecAll(t, "ROLLBACK", "DISCARD ALL")
		harness.Check(t, direct.Close())
		harness.Check(t, conn.Close())
	}
}

func TestSettingsAndTheMembersThatCannotHaveThem(t *testing.T) {
	t.Parallel()
	w := newTenants(t)
	t.Run("rejected", func(t *testing.T) {
		w.a.Exec(t, "CREATE TEXT SEARCH CONFIGURATION only_here (COPY = simple)")
		_, own := w.Conn(t)
		own.Exec(t, "SET default_text_search_config = 'public.only_here'")
		own.Expect(t, "SELECT id FROM a.note")
		own.Refuses(t, tenantDocs, "member b", "default_text_search_config")
		own.Refuses(t, joinedDocs, "member b", "default_text_search_config")
		own.Exec(t, "RESET default_text_search_config")
		own.Expect(t, joinedDocs, "1", "2", "3")
	})
	t.Run("script", func(t *testing.T) {
		_, own := w.Conn(t)
		own.Exec(t, "BEGIN; SET ROLE "+w.role+"; ROLLBACK")
		own.Expect(t, tenantDocs, "1", "2", "3")
		own.Refuses(t, "BEGIN; SET app.tenant = 'x'; SELECT 1/0; COMMIT", "division")
		own.Expect(t, "SELECT a.state = b.state FROM a.seen a, b.seen b", "true")
		own.Refuses(t, "SELECT set_config('app.tenant', 'x', false) FROM "+tenantJoin, "set_config")
	})
	t.Run("computed", func(t *testing.T) {
		_, own := w.Conn(t)
		own.Exec(t, "SELECT set_config('app.tenant', random()::text, false)")
		own.Expect(t, "SELECT a.state = b.state FROM a.seen a, b.seen b", "true")
		own.Exec(t, "SELECT set_config(k, 'x', false) FROM (VALUES ('app.tenant')) t (k)")
		own.Expect(t, "SELECT current_setting('app.tenant')", "x")
		own.Refuses(t, tenantDocs, "only member a knows")
	})
	t.Run("down", func(t *testing.T) {
		for _, members := range [][]harness.Member{{w.a.Unreachable(t), w.b, w.other}, {w.b, w.a.Unreachable(t), w.other}, {w.other, w.b}} {
			_, inside := harness.Open(t, "", members...).Begin(t)
			inside.ExecAll(t, "SET LOCAL ROLE "+w.role, "SELECT set_config('app.tenant', 'x', true)")
			inside.Expect(t, joinedDocs, "1")
		}
		_, own := harness.Open(t, "", w.a.Unreachable(t), w.other).Conn(t)
		own.Exec(t, "SET app.tenant = 'x'")
		own.Expect(t, "SELECT id FROM other.one", "1")
	})
	t.Run("borrowed", func(t *testing.T) {
		pool, err := sql.Open("postgres", w.b.URL)
		harness.Check(t, err)
		defer pool.Close()
		pool.SetMaxOpenConns(1)
		connector, err := driver.NewConnector(driver.Config{Members: []driver.Member{
			{Name: "a", DSN: w.a.URL}, {Name: "b", DB: pool}, {Name: "other", DSN: w.other.URL},
		}})
		harness.Check(t, err)
		m := harness.Adopt(t, sql.OpenDB(connector))
		for _, scope := range []string{"SET", "SET LOCAL"} {
			tx, inside := m.Begin(t)
			inside.ExecAll(t, scope+" ROLE "+w.role, scope+" app.tenant = 'x'")
			inside.Expect(t, joinedDocs, "1")
			harness.Check(t, tx.Commit())
			harness.Client{On: pool}.Expect(t, "SELECT id FROM doc", "1", "2", "3")
		}
	})
	t.Run("search path", func(t *testing.T) {
		w.b.Exec(t, "CREATE SCHEMA archive", "CREATE TABLE archive.doc AS SELECT 'old' AS id, 1 AS one")
		tx, inside := w.Begin(t)
		inside.ExecAll(t, "SAVEPOINT p", "SET LOCAL search_path = archive")
		inside.Expect(t, joinedDocs, "old")
		inside.Exec(t, "ROLLBACK TO p")
		inside.Expect(t, joinedDocs, "1", "2", "3")
		harness.Check(t, tx.Commit())
	})
	t.Run("constraints", func(t *testing.T) {
		w.b.Exec(t, "CREATE TABLE seat (n integer CONSTRAINT one_each UNIQUE DEFERRABLE)")
		for _, which := range []string{"ALL", "one_each"} {
			tx, inside := w.Begin(t)
			inside.ExecAll(t, "SET CONSTRAINTS "+which+" DEFERRED", "SELECT id FROM a.note", "INSERT INTO b.seat VALUES (1), (1)")
			inside.Refuses(t, "SET CONSTRAINTS "+which+" IMMEDIATE", "duplicate")
			harness.Check(t, tx.Rollback())
		}
		_, inside := w.Begin(t)
		inside.Refuses(t, "SET CONSTRAINTS nowhere DEFERRED", "does not exist")
	})
	t.Run("failed commit", func(t *testing.T) {
		w.b.Exec(t, "CREATE TABLE late (n integer UNIQUE DEFERRABLE INITIALLY DEFERRED); GRANT ALL ON late TO PUBLIC")
		_, own := w.Conn(t)
		own.ExecAll(t, "SET app.tenant = 'x'", "BEGIN", "SET app.tenant = 'y'", "SET ROLE "+w.role, "INSERT INTO b.late VALUES (1), (1)")
		own.Refuses(t, "COMMIT", "duplicate")
		own.Expect(t, "SELECT current_setting('app.tenant'), current_user = session_user", "x|true")
	})
}

func TestMySQLSettingsReachEveryMember(t *testing.T) {
	t.Parallel()
	a := harness.NewMember(t, "a", harness.MySQL, "CREATE TABLE t (id integer)", "INSERT INTO t VALUES (1)")
	b := harness.NewMember(t, "b", harness.MySQL, "CREATE TABLE t (id integer)", "INSERT INTO t VALUES (2)")
	scripted := a
	scripted.URL += "?multiStatements=true"
	const state = `SELECT CONCAT_WS(' ', @n / 3, HEX(@s), COLLATION(@s), @d / 3, @e / 3, @z IS NULL, @@sql_mode, @@foreign_key_checks,
		@@group_concat_max_len, @@collation_connection, CURRENT_ROLE()) FROM `
	role := a.Name + "_role"
	a.Exec(t, "CREATE ROLE "+role, "GRANT "+role+" TO CURRENT_USER")
	t.Cleanup(func() { a.Exec(t, "DROP ROLE "+role) })
	steps := []string{
		"SET @n = 7, @s = 'it''s', SESSION foreign_key_checks = OFF, @@group_concat_max_len := 77, @z = NULL",
		"SET @n = @n + 1, @`d` = 1.50 * 2, @e = 1e0 + 1, @S = CONCAT(_latin1 X'E9', '1'), @z = NULLIF(1, 1)",
		"SET @@SESSION.sql_mode = CONCAT(@@sql_mode, ',NO_ZERO_DATE'), group_concat_max_len = @@group_concat_max_len * 2",
		"BEGIN", "SET @s = X'00FF', foreign_key_checks = DEFAULT", "ROLLBACK",
		"SET NAMES utf8mb4 COLLATE utf8mb4_bin", "SET @s = ''", "SET ROLE " + role, "SET ROLE NONE",
		"/*!40101 SET @n = @@group_concat_max_len, sql_mode = '' */", "SELECT @n := 5", "SELECT 6, 'x' INTO @n, @s",
		"SET @n = 1; SET @d = @n + 0.5",
	}
	for _, first := range []harness.Member{a, scripted} {
		m := harness.Open(t, harness.MySQLDialect, first, b)
		_, early := m.Conn(t)
		_, late := m.Conn(t)
		direct, err := a.DB.Conn(t.Context())
		harness.Check(t, err)
		oracle := harness.Client{On: direct}
		for _, step := range steps {
			for _, c := range []harness.Client{oracle, early, late} {
				c.Exec(t, step)
			}
			early.Expect(t, state+"b.t", oracle.Query(t, state+"t").Rows...)
		}
		late.Expect(t, state+"b.t", oracle.Query(t, state+"t").Rows...)
		oracle.Exec(t, "SET @n = NULL, @s = NULL, @d = NULL, @e = NULL, sql_mode = DEFAULT")
		a.DB.SetMaxIdleConns(0)
		harness.Check(t, direct.Close())

		late.Exec(t, "SET @u = UUID(), @m = (SELECT id FROM b.t)")
		late.Expect(t, "SELECT @u, @m FROM a.t", late.Query(t, "SELECT @u, 2 FROM b.t").Rows...)
		m.Expect(t, "SELECT @u IS NULL FROM b.t", "1")
		late.Refuses(t, "SET @x = 1, completion_type = 'CHAIN'", "completion_type")
	}
}
