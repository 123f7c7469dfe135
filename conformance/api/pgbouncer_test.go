//go:build linux

package api

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	internal "github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dialects"
)

// bouncer is a PgBouncer in front of the PostgreSQL server.
type bouncer struct{ address string }

// startBouncer serves m's database under further names, whose pools have other settings.
func startBouncer(t *testing.T, m harness.Member) bouncer {
	u := m.ParsedURL(t)
	password, _ := u.User.Password()
	server := fmt.Sprintf("host=%s port=%s user=%s password=%s", u.Hostname(), u.Port(), u.User.Username(), password)
	configuration := fmt.Sprintf(`[databases]
* = %[1]s
one = %[1]s dbname=%[2]s pool_size=1
session = %[1]s dbname=%[2]s pool_mode=session
one_session = %[1]s dbname=%[2]s pool_mode=session pool_size=1
[pgbouncer]
auth_type = any
pool_mode = transaction
default_pool_size = 6
max_client_conn = 500
server_round_robin = 1
`, server, m.Name)
	return bouncer{harness.StartPgBouncer(t, m, configuration)}
}

// through gives m the URL of one of the pools. Its DB stays direct.
func (b bouncer) through(t *testing.T, m harness.Member, pool string) harness.Member {
	u := m.ParsedURL(t)
	u.Host, u.Path = b.address, "/"+pool
	m.URL = u.String()
	return m
}

func reviewPool(t *testing.T, spec internal.Spec) string {
	m, err := dialects.Open(spec)
	harness.Check(t, err)
	defer m.Close()
	var texts []string
	for _, f := range m.ReviewPool(t.Context()) {
		texts = append(texts, f.Text)
	}
	return strings.Join(texts, "\n")
}

func TestPooler(t *testing.T) {
	t.Parallel()
	f, store := fixture.NewFamily(t, harness.Postgres, ""), harness.NewMember(t, "store", harness.Postgres)
	hostile := harness.NewMember(t, "away", harness.Postgres, "CREATE TABLE child (id integer PRIMARY KEY, pid integer, f float8)", "INSERT INTO child VALUES (10, 1, 0.1::float8 + 0.2)")
	hostile.Exec(t, "ALTER DATABASE "+hostile.Name+" SET extra_float_digits = -3")
	f.Away.Exec(t, "CREATE TABLE typed (id integer, b bytea, j jsonb, s text)",
		"CREATE FUNCTION set_tenant(text) RETURNS text LANGUAGE sql AS $$SELECT set_config('app.tenant', $1, false)$$")
	b := startBouncer(t, f.Away)
	pooled, one := b.through(t, f.Away, f.Away.Name), b.through(t, f.Away, "one")
	with := func(m harness.Member, parameters string) harness.Member { m.URL += parameters; return m }

	for name, away := range map[string]harness.Member{"plain": pooled, "binary_parameters": with(pooled, "&binary_parameters=yes")} {
		t.Run(name, func(t *testing.T) {
			m := harness.Open(t, "", f.Home, away)
			prepared, err := m.DB.Prepare("SELECT id FROM away.child WHERE id = $1")
			harness.Check(t, err)
			defer prepared.Close()
			concurrently(t, 100, func(ctx context.Context, i int) error {
				var joined, alone int
				id := 10 + 10*(i%2)
				if err := m.DB.QueryRowContext(ctx, "SELECT c.id FROM "+fixture.FamilyJoin+" WHERE c.id = $1", id).Scan(&joined); err != nil {
					return err
				}
				if err := prepared.QueryRowContext(ctx, id).Scan(&alone); err != nil || joined != id || alone != id {
					return fmt.Errorf("got %d and %d for %d: %w", joined, alone, id, err)
				}
				return nil
			})
		})
	}
	t.Run("arguments mean what they do directly", func(t *testing.T) {
		m := harness.Open(t, "", pooled)
		const insert = "INSERT INTO typed VALUES ($1, $2, $3, $4)"
		args := []any{[]byte("1234"), `\x41`, []byte(`{"a": 1}`), []byte(`a\b`)}
		f.Away.Direct().Exec(t, insert, args...)
		m.Exec(t, insert, args...)
		tx, in := m.Begin(t)
		in.Exec(t, insert, args...)
		harness.Check(t, tx.Commit())
		m.ExpectWith(t, "SELECT count(*), count(DISTINCT typed) FROM typed WHERE b = $1", []any{[]byte(`\x41`)}, "3|1")
		_, err := m.DB.Prepare("SELECT missing FROM typed")
		harness.ExpectError(t, "Prepare", err, "missing")
	})
	t.Run("writes, indexes, snapshots and a store", func(t *testing.T) {
		m := harness.Open(t, "away.notify=on; mediator.store="+b.through(t, store, store.Name).URL, f.Home, pooled)
		m.Exec(t, fixture.FamilyIndex)
		taken := m.TakeSnapshot(t, "away")
		m.Exec(t, "INSERT INTO away.child SELECT 30, id, name FROM home.parent WHERE id = $1", 1)
		m.Indexed().Await(t, "SELECT c.id FROM "+fixture.FamilyJoin, "10", "20", "30")
		m.FromSnapshots().Expect(t, "SELECT id FROM away.child", "10", "20")
		tx, in := m.Begin(t)
		in.Exec(t, "DELETE FROM away.child WHERE name IN (SELECT name FROM home.parent)")
		harness.Check(t, tx.Commit())
		m.Indexed().Await(t, "SELECT c.id FROM "+fixture.FamilyJoin, "10", "20")
		f.Away.Direct().Expect(t, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'", "0")
		m.DropSnapshot(t, taken.ID)
		m.Exec(t, "DROP JOIN INDEX family")
	})
	t.Run("cancellation", func(t *testing.T) {
		m := harness.Open(t, "", pooled)
		const sleepers = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ended := make(chan error, 1)
		go func() { ended <- m.Attempt(ctx, "SELECT pg_sleep(600)") }()
		f.Away.Direct().Await(t, sleepers, "1")
		cancel()
		harness.ExpectError(t, "the sleeper", <-ended, "canceled")
		f.Away.Direct().Await(t, sleepers, "0")
		m.Expect(t, "SELECT 1", "1")
	})
	t.Run("nothing stays in a session", func(t *testing.T) {
		// The pool has one session, so its next client would see anything that stayed.
		next := one
		next.DB = harness.OpenDB(t, "postgres", one.URL)
		const state = `SELECT current_setting('work_mem'), current_setting('TimeZone'), current_setting('application_name'),
			coalesce(current_setting('app.tenant', true), ''), to_regclass('scratch'), (SELECT count(*) FROM pg_prepared_statements)`
		before := next.Direct().Query(t, state).Rows
		for _, away := range []harness.Member{one, with(one, "&binary_parameters=yes")} {
			c := oneConn(t, harness.Open(t, "", away))
			for statement, remedy := range map[string]string{
				"SET work_mem = '7MB'": "SET LOCAL", "SELECT set_config('app.tenant', '7', false)": "SET LOCAL", "SELECT set_tenant('7')": "set_tenant",
				"CREATE TEMP TABLE scratch (n int)": "ON COMMIT DROP", "SELECT pg_advisory_lock(7)": "pg_advisory_xact_lock",
				"DO $$ BEGIN PERFORM pg_advisory_lock(7); END $$": "pg_advisory_xact_lock",
				"LISTEN news": "session mode", "PREPARE p AS SELECT 1": "session mode", "SELECT 1; SET work_mem = '7MB'": "SET LOCAL",
				"SET application_name = 'mine'": "URL",
			} {
				c.Refuses(t, statement, "pooler in transaction mode", remedy)
			}
			for _, statement := range []string{"SET TIME ZONE 'Asia/Tokyo'", "BEGIN", "SET LOCAL work_mem = '7MB'",
				"SELECT set_config('app.tenant', '7', true), count(*) FROM child", "CREATE TEMP TABLE scratch (n int) ON COMMIT DROP", "DECLARE c CURSOR FOR SELECT 1"} {
				c.Exec(t, statement)
			}
			c.Expect(t, "SELECT current_setting('work_mem'), current_setting('app.tenant'), count(*) FROM scratch", "7MB|7|0")
			c.Exec(t, "COMMIT")
			c.Exec(t, "BEGIN")
			c.Refuses(t, "SET work_mem = '7MB'", "SET LOCAL")
			c.Exec(t, "ROLLBACK")
			c.ExpectWith(t, "SELECT $1::bytea IS NULL", []any{[]byte("x")}, "false")
			next.Direct().Expect(t, state, before...)
			c.Expect(t, "SHOW TimeZone", "Asia/Tokyo")
		}
		direct := store
		direct.Alias = "direct"
		c := oneConn(t, harness.Open(t, "", direct, one))
		c.Exec(t, "SET work_mem = '7MB'")
		c.Refuses(t, "SELECT id FROM away.child", "member away", "work_mem", "SET LOCAL")
		c = oneConn(t, harness.Open(t, harness.MySQLDialect, one))
		c.Exec(t, "SET max_execution_time = 7000")
		c.Refuses(t, "SELECT id FROM away.child", "member away", "deadline")
		other := one
		other.URL = "pgx:" + one.URL + "&default_query_exec_mode=exec"
		harness.Open(t, "", other).Refuses(t, "SET work_mem = '7MB'", "SET LOCAL")
		next.Direct().Expect(t, state, before...)
	})
	t.Run("another driver is told what to add", func(t *testing.T) {
		other := one
		other.URL = "pgx:" + one.URL
		// Each connection prepares it under one name, in the one session.
		err := cmp.Or(harness.Open(t, "", other).Attempt(t.Context(), "SELECT 7"), harness.Open(t, "", other).Attempt(t.Context(), "SELECT 7"))
		harness.ExpectError(t, "pgx", err, "default_query_exec_mode=exec")
	})
	t.Run("hostile settings", func(t *testing.T) {
		m := harness.Open(t, "", f.Home, b.through(t, hostile, hostile.Name))
		m.Refuses(t, "SELECT c.f::text FROM "+fixture.FamilyJoin, "extra_float_digits", "ALTER ROLE")
		m.Expect(t, "SELECT c.f FROM "+fixture.FamilyJoin, "0.30000000000000004")
		m.Verbatim("away").Expect(t, "SHOW extra_float_digits", "-3")
	})
	for _, pool := range []string{"session", "one_session"} {
		t.Run(pool, func(t *testing.T) {
			c := oneConn(t, harness.Open(t, "", b.through(t, f.Away, pool)))
			c.Exec(t, "SET work_mem = '7MB'")
			c.Exec(t, "CREATE TEMP TABLE scratch (n int)")
			c.Expect(t, "SELECT current_setting('work_mem'), count(*) FROM scratch", "7MB|0")
		})
	}
	t.Run("review", func(t *testing.T) {
		harness.ExpectText(t, reviewPool(t, internal.Spec{Name: "crm", DSN: pooled.URL, Notify: true}), "transaction mode", "crm.notify=on")
		harness.ExpectText(t, reviewPool(t, internal.Spec{Name: "crm", DSN: "pgx:" + pooled.URL}), "transaction mode", "default_query_exec_mode")
		harness.ExpectText(t, reviewPool(t, internal.Spec{Name: "crm", DSN: "pgx:" + f.Away.URL}), "crm.max_conns")
		harness.ExpectText(t, reviewPool(t, internal.Spec{Name: "crm", DSN: newLimitedMember(t, harness.MySQL, false).URL, MaxConns: connectionLimit}), "the user is allowed 20", "max_conns to 10")
		if found := reviewPool(t, internal.Spec{Name: "crm", DSN: b.through(t, f.Away, "session").URL}); strings.Contains(found, "pooler") {
			t.Errorf("of a pool in session mode: %s", found)
		}
	})
}

func oneConn(t *testing.T, m harness.Mediator) harness.Client {
	_, c := m.Conn(t)
	return c
}
