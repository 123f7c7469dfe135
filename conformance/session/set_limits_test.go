package session

import (
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// everyKind has a default member of the application's dialect, and one of each kind.
type everyKind struct {
	harness.Mediator
	dialect *harness.Kind
	members []harness.Member
	mariaDB bool
}

func forEveryKind(t *testing.T, test func(*testing.T, everyKind)) {
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, dialect *harness.Kind) {
		t.Parallel()
		w := everyKind{dialect: dialect}
		for _, k := range harness.AllKinds {
			m := harness.NewMember(t, "in_"+k.Name, k, "CREATE TABLE t (id integer PRIMARY KEY, n integer)")
			m.Fill(t, "t", 1000, "n, n")
			w.members = append(w.members, m)
		}
		w.mariaDB = strings.Contains(w.members[1].Direct().Query(t, "SELECT VERSION()").Rows[0], "MariaDB")
		w.Mediator = harness.Open(t, "mediator.dialect="+dialect.Name, append([]harness.Member{harness.NewMember(t, "first", dialect)}, w.members...)...)
		test(t, w)
	})
}

func (w everyKind) fails(t *testing.T, c harness.Client, statement, code string) {
	t.Helper()
	if err := c.Attempt(t.Context(), statement); harness.CodeOf(err, w.dialect) != code {
		t.Errorf("%s\nerror %v, want code %s", statement, err, code)
	}
}

func TestReadOnlyModeBindsEveryMember(t *testing.T) {
	t.Parallel()
	forEveryKind(t, func(t *testing.T, w everyKind) {
		code, forms := "25006", [][]string{
			{"SET default_transaction_read_only = on"}, {"SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY"},
			{"SELECT set_config('default_transaction_read_only', (1 = 1)::text, false)", "BEGIN"},
			{"BEGIN", "SET LOCAL transaction_read_only = true"}, {"BEGIN", "SELECT count(*) FROM in_mysql.t", "SET TRANSACTION READ ONLY"},
		}
		if w.dialect == harness.MySQL {
			name := "transaction_read_only"
			if w.mariaDB {
				name = "tx_read_only"
			}
			code, forms = "1792", [][]string{
				{"SET SESSION TRANSACTION READ ONLY"}, {"SET @a = 1, " + name + " = 2 - 1", "BEGIN"}, {"SET TRANSACTION READ ONLY"}, {"SET @@" + name + " = ON"},
			}
		}
		writes := []string{"CREATE SNAPSHOT OF in_sqlite", "CREATE VIEW v AS SELECT a.id FROM in_mysql.t a, in_sqlite.t b"}
		for _, m := range w.members {
			writes = append(writes, "DELETE FROM "+m.Alias+".t", "DELETE FROM "+m.Alias+".t WHERE id IN (SELECT a.id FROM in_mysql.t a, in_sqlite.t b WHERE a.id = b.n)")
		}
		for _, form := range forms {
			conn, own := w.Conn(t)
			for _, write := range writes {
				own.ExecAll(t, form...)
				w.fails(t, own, write, code)
				own.Exec(t, "ROLLBACK")
			}
			harness.Check(t, conn.Close())
		}
		_, own := w.Conn(t)
		own.ExecAll(t, forms[0]...)
		for _, m := range w.members {
			own.Expect(t, "SELECT count(*) FROM "+m.Alias+".t", "1000")
			w.fails(t, own.Verbatim(m.Alias), "DELETE FROM t", code)
			own.ExecAll(t, "START TRANSACTION READ WRITE", "DELETE FROM "+m.Alias+".t WHERE id = 1", "COMMIT")
			w.Exec(t, "DELETE FROM "+m.Alias+".t WHERE id = 2")
		}
	})
}

func TestTimeoutsBindEveryMemberAndOurOwnComputing(t *testing.T) {
	t.Parallel()
	const endless = "SELECT count(*) FROM in_postgres.t a, in_mysql.t b, in_sqlite.t c, in_mysql.t d WHERE a.n + b.n + c.n + d.n < a.n * b.n % 3"
	forEveryKind(t, func(t *testing.T, w everyKind) {
		set, unset, code := "SET statement_timeout = '0.2s'", "RESET statement_timeout", "57014"
		lock, lockCode := "SET lock_timeout = 50", "55P03"
		if w.dialect == harness.MySQL {
			set, unset, code = "SET max_execution_time = 200", "SET max_execution_time = 0", "3024"
			lock, lockCode = "SET innodb_lock_wait_timeout = 1", "1205"
			if w.mariaDB {
				set, unset, code = "SET max_statement_time = 0.2", "SET max_statement_time = DEFAULT", "1969"
			}
		}
		w.members[0].Exec(t, "CREATE VIEW slow AS SELECT id FROM t WHERE pg_sleep(id) IS NOT NULL")
		w.members[1].Exec(t, "CREATE VIEW slow AS SELECT id FROM t WHERE SLEEP(id) = 0")
		conn, own := w.Conn(t)
		for _, query := range []string{endless, "SELECT count(*) FROM in_postgres.slow", "SELECT count(*) FROM in_mysql.slow"} {
			own.Exec(t, set)
			w.fails(t, own, query, code)
			own.Exec(t, unset)
			own.Expect(t, "SELECT count(*) FROM in_postgres.t a JOIN in_mysql.t b USING (id) JOIN in_sqlite.t c USING (id)", "1000")
		}
		harness.Check(t, conn.Close())

		for _, m := range w.members {
			holder, err := m.Begin("UPDATE t SET n = 0 WHERE id = 1")
			harness.Check(t, err)
			conn, own := w.Conn(t)
			write := "UPDATE " + m.Alias + ".t SET n = 5 WHERE id = 1"
			own.Exec(t, lock)
			w.fails(t, own, write, lockCode)
			harness.Check(t, conn.Close())
			if code != "3024" {
				conn, own = w.Conn(t)
				own.Exec(t, set)
				w.fails(t, own, write, code)
				harness.Check(t, conn.Close())
			}
			harness.Check(t, holder.Rollback())
		}
	})
}

func TestZoneAndTimeoutsComeAndGoInOtherDialects(t *testing.T) {
	t.Parallel()
	forEveryKind(t, func(t *testing.T, w everyKind) {
		_, own := w.Conn(t)
		if w.dialect == harness.Postgres {
			const state = "SELECT @@time_zone, @@innodb_lock_wait_timeout"
			before := w.members[1].Direct().Query(t, state).Rows
			own.ExecAll(t, "BEGIN", "SET LOCAL TIME ZONE INTERVAL '+05:30' HOUR TO MINUTE", "SET LOCAL lock_timeout = '1500ms'")
			own.Verbatim("in_mysql").Expect(t, state, "+05:30|2")
			own.Exec(t, "COMMIT")
			own.Verbatim("in_mysql").Expect(t, state, before...)
			return
		}
		const state = "SELECT extract(timezone FROM now())::int, current_setting('lock_timeout')"
		own.ExecAll(t, "BEGIN", "SAVEPOINT p", "SET time_zone = '+05:30', innodb_lock_wait_timeout = 3")
		for _, undo := range []string{"ROLLBACK TO p", "ROLLBACK", "SET @a = 1"} {
			own.Verbatim("in_postgres").Expect(t, state, "19800|3s")
			own.Exec(t, undo)
		}
	})
}

func TestLimitsNeedNoMemberOfTheDialect(t *testing.T) {
	t.Parallel()
	_, own := harness.Open(t, "", harness.NewMember(t, "lite", harness.SQLite, "CREATE TABLE t (id integer)")).Conn(t)
	own.ExecAll(t, "SET statement_timeout = '1min'", "SET TIME ZONE 'Asia/Tokyo'", "SET default_transaction_read_only TO on")
	own.Refuses(t, "INSERT INTO t VALUES (1)", "read-only")
	own.Refuses(t, "SET statement_timeout = 'soon'", "invalid value")
	own.ExecAll(t, "RESET ALL", "INSERT INTO t VALUES (1)")
}
