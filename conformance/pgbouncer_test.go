//go:build linux

package conformance

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"syscall"
	"testing"

	internal "github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dialects"
)

// bouncer is a PgBouncer before the PostgreSQL server.
type bouncer struct{ port string }

// startBouncer serves m's database under further names, whose pools have other settings.
func startBouncer(t *testing.T, m member) bouncer {
	p, u, b := newServerPair(t), m.url(t), bouncer{unusedPort(t)}
	password, _ := u.User.Password()
	server := fmt.Sprintf("host=%s port=%s user=%s password=%s", u.Hostname(), u.Port(), u.User.Username(), password)
	config := p.write(t, "pgbouncer.ini", fmt.Sprintf(`[databases]
* = %[1]s
one = %[1]s dbname=%[2]s pool_size=1
session = %[1]s dbname=%[2]s pool_mode=session
one_session = %[1]s dbname=%[2]s pool_mode=session pool_size=1
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %[3]s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 6
max_client_conn = 500
server_round_robin = 1
`, server, m.Name, b.port))
	address := b.before(t, m, "one").URL
	p.serve(t, reachServer(t, pg, address, address), syscall.SIGTERM, serverProgram(t, "pgbouncer", "/usr/sbin/pgbouncer"), config)
	return b
}

// before gives m the URL of one of the pools. Its DB stays direct.
func (b bouncer) before(t *testing.T, m member, pool string) member {
	u := m.url(t)
	u.Host, u.Path = "127.0.0.1:"+b.port, "/"+pool
	m.URL = u.String()
	return m
}

func (m mediator) oneConn(t *testing.T) client {
	conn, err := m.db.Conn(t.Context())
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	return client{on: conn}
}

func reviewPool(t *testing.T, spec internal.Spec) string {
	m, err := dialects.Open(spec)
	check(t, err)
	defer m.Close()
	var texts []string
	for _, f := range m.ReviewPool(t.Context()) {
		texts = append(texts, f.Text)
	}
	return strings.Join(texts, "\n")
}

func TestPooler(t *testing.T) {
	t.Parallel()
	f, store := newFamily(t, pg, ""), newMember(t, "store", pg)
	hostile := newMember(t, "away", pg, "CREATE TABLE child (id integer PRIMARY KEY, pid integer, f float8)", "INSERT INTO child VALUES (10, 1, 0.1::float8 + 0.2)")
	hostile.Exec(t, "ALTER DATABASE "+hostile.Name+" SET extra_float_digits = -3")
	f.away.Exec(t, "CREATE TABLE typed (id integer, b bytea, j jsonb, s text)",
		"CREATE FUNCTION set_tenant(text) RETURNS text LANGUAGE sql AS $$SELECT set_config('app.tenant', $1, false)$$")
	b := startBouncer(t, f.away)
	pooled, one := b.before(t, f.away, f.away.Name), b.before(t, f.away, "one")
	with := func(m member, parameters string) member { m.URL += parameters; return m }

	for name, away := range map[string]member{"plain": pooled, "binary_parameters": with(pooled, "&binary_parameters=yes")} {
		t.Run(name, func(t *testing.T) {
			m := open(t, "", f.home, away)
			prepared, err := m.db.Prepare("SELECT id FROM away.child WHERE id = $1")
			check(t, err)
			defer prepared.Close()
			stampede(t, 100, func(ctx context.Context, i int) error {
				var joined, alone int
				id := 10 + 10*(i%2)
				if err := m.db.QueryRowContext(ctx, "SELECT c.id FROM "+familyJoin+" WHERE c.id = $1", id).Scan(&joined); err != nil {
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
		m := open(t, "", pooled)
		const insert = "INSERT INTO typed VALUES ($1, $2, $3, $4)"
		args := []any{[]byte("1234"), `\x41`, []byte(`{"a": 1}`), []byte(`a\b`)}
		f.away.direct().exec(t, insert, args...)
		m.exec(t, insert, args...)
		tx, in := m.begin(t)
		in.exec(t, insert, args...)
		check(t, tx.Commit())
		m.expectWith(t, "SELECT count(*), count(DISTINCT typed) FROM typed WHERE b = $1", []any{[]byte(`\x41`)}, "3|1")
		_, err := m.db.Prepare("SELECT missing FROM typed")
		expectError(t, "Prepare", err, "missing")
	})
	t.Run("writes, indexes, snapshots and a store", func(t *testing.T) {
		m := open(t, "away.notify=on; mediator.store="+b.before(t, store, store.Name).URL, f.home, pooled)
		m.exec(t, familyIndex)
		taken := m.take(t, "away")
		m.exec(t, "INSERT INTO away.child SELECT 30, id, name FROM home.parent WHERE id = $1", 1)
		m.indexed().await(t, "SELECT c.id FROM "+familyJoin, "10", "20", "30")
		m.copies().expect(t, "SELECT id FROM away.child", "10", "20")
		tx, in := m.begin(t)
		in.exec(t, "DELETE FROM away.child WHERE name IN (SELECT name FROM home.parent)")
		check(t, tx.Commit())
		m.indexed().await(t, "SELECT c.id FROM "+familyJoin, "10", "20")
		f.away.direct().expect(t, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'", "0")
		m.drop(t, taken.id)
		m.exec(t, "DROP JOIN INDEX family")
	})
	t.Run("cancellation", func(t *testing.T) {
		m := open(t, "", pooled)
		const sleepers = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ended := make(chan error, 1)
		go func() { ended <- m.attempt(ctx, "SELECT pg_sleep(600)") }()
		f.away.direct().await(t, sleepers, "1")
		cancel()
		expectError(t, "the sleeper", <-ended, "canceled")
		f.away.direct().await(t, sleepers, "0")
		m.expect(t, "SELECT 1", "1")
	})
	t.Run("nothing stays in a session", func(t *testing.T) {
		// The pool has one session, so its next client would meet whatever did.
		next := reachServer(t, pg, one.URL, one.URL)
		defer next.DB.Close()
		const state = `SELECT current_setting('work_mem'), current_setting('TimeZone'), current_setting('application_name'),
			coalesce(current_setting('app.tenant', true), ''), to_regclass('scratch'), (SELECT count(*) FROM pg_prepared_statements)`
		before := next.direct().query(t, state).rows
		for _, away := range []member{one, with(one, "&binary_parameters=yes")} {
			c := open(t, "", away).oneConn(t)
			for statement, remedy := range map[string]string{
				"SET work_mem = '7MB'": "SET LOCAL", "SELECT set_config('app.tenant', '7', false)": "SET LOCAL", "SELECT set_tenant('7')": "set_tenant",
				"CREATE TEMP TABLE scratch (n int)": "ON COMMIT DROP", "SELECT pg_advisory_lock(7)": "pg_advisory_xact_lock",
				"DO $$ BEGIN PERFORM pg_advisory_lock(7); END $$": "pg_advisory_xact_lock",
				"LISTEN news": "session mode", "PREPARE p AS SELECT 1": "session mode", "SELECT 1; SET work_mem = '7MB'": "SET LOCAL",
				"SET application_name = 'mine'": "URL",
			} {
				c.refuses(t, statement, "pooler in transaction mode", remedy)
			}
			for _, statement := range []string{"SET TIME ZONE 'Asia/Tokyo'", "BEGIN", "SET LOCAL work_mem = '7MB'",
				"SELECT set_config('app.tenant', '7', true), count(*) FROM child", "CREATE TEMP TABLE scratch (n int) ON COMMIT DROP", "DECLARE c CURSOR FOR SELECT 1"} {
				c.exec(t, statement)
			}
			c.expect(t, "SELECT current_setting('work_mem'), current_setting('app.tenant'), count(*) FROM scratch", "7MB|7|0")
			c.exec(t, "COMMIT")
			c.exec(t, "BEGIN")
			c.refuses(t, "SET work_mem = '7MB'", "SET LOCAL")
			c.exec(t, "ROLLBACK")
			c.expectWith(t, "SELECT $1::bytea IS NULL", []any{[]byte("x")}, "false")
			next.direct().expect(t, state, before...)
			c.expect(t, "SHOW TimeZone", "Asia/Tokyo")
		}
		direct := store
		direct.name = "direct"
		c := open(t, "", direct, one).oneConn(t)
		c.exec(t, "SET work_mem = '7MB'")
		c.refuses(t, "SELECT id FROM away.child", "member away", "work_mem", "SET LOCAL")
		c = open(t, inMySQL, one).oneConn(t)
		c.exec(t, "SET max_execution_time = 7000")
		c.refuses(t, "SELECT id FROM away.child", "member away", "deadline")
		other := one
		other.URL = "pgx:" + one.URL + "&default_query_exec_mode=exec"
		open(t, "", other).refuses(t, "SET work_mem = '7MB'", "SET LOCAL")
		next.direct().expect(t, state, before...)
	})
	t.Run("another driver is told what to add", func(t *testing.T) {
		other := one
		other.URL = "pgx:" + one.URL
		// Each connection prepares it under one name, in the one session.
		err := cmp.Or(open(t, "", other).attempt(t.Context(), "SELECT 7"), open(t, "", other).attempt(t.Context(), "SELECT 7"))
		expectError(t, "pgx", err, "default_query_exec_mode=exec")
	})
	t.Run("hostile settings", func(t *testing.T) {
		m := open(t, "", f.home, b.before(t, hostile, hostile.Name))
		m.refuses(t, "SELECT c.f::text FROM "+familyJoin, "extra_float_digits", "ALTER ROLE")
		m.expect(t, "SELECT c.f FROM "+familyJoin, "0.30000000000000004")
		m.verbatim("away").expect(t, "SHOW extra_float_digits", "-3")
	})
	for _, pool := range []string{"session", "one_session"} {
		t.Run(pool, func(t *testing.T) {
			c := open(t, "", b.before(t, f.away, pool)).oneConn(t)
			c.exec(t, "SET work_mem = '7MB'")
			c.exec(t, "CREATE TEMP TABLE scratch (n int)")
			c.expect(t, "SELECT current_setting('work_mem'), count(*) FROM scratch", "7MB|0")
		})
	}
	t.Run("review", func(t *testing.T) {
		expectText(t, reviewPool(t, internal.Spec{Name: "crm", DSN: pooled.URL, Notify: true}), "transaction mode", "crm.notify=on")
		expectText(t, reviewPool(t, internal.Spec{Name: "crm", DSN: "pgx:" + pooled.URL}), "transaction mode", "default_query_exec_mode")
		expectText(t, reviewPool(t, internal.Spec{Name: "crm", DSN: "pgx:" + f.away.URL}), "crm.max_conns")
		expectText(t, reviewPool(t, internal.Spec{Name: "crm", DSN: newRationed(t, my, false).URL, MaxConns: allowance}), "the user is allowed 20", "max_conns to 10")
		if found := reviewPool(t, internal.Spec{Name: "crm", DSN: b.before(t, f.away, "session").URL}); strings.Contains(found, "pooler") {
			t.Errorf("of a pool in session mode: %s", found)
		}
	})
}
