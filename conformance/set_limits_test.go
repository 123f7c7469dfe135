package conformance

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/lib/pq"
)

// codeOf is err's code in the application's dialect.
func codeOf(err error, dialect *kind) string {
	if own, ok := errors.AsType[*pq.Error](err); ok && dialect == pg {
		return string(own.Code)
	}
	if own, ok := errors.AsType[*mysql.MySQLError](err); ok && dialect == my {
		return fmt.Sprint(own.Number)
	}
	return ""
}

// everyKind has a default member of the application's dialect, and one of each kind.
type everyKind struct {
	mediator
	dialect *kind
	members []member
	mariaDB bool
}

func forEveryKind(t *testing.T, test func(*testing.T, everyKind)) {
	forKinds(t, serverKinds, func(t *testing.T, dialect *kind) {
		t.Parallel()
		w := everyKind{dialect: dialect}
		for _, k := range allKinds {
			m := newMember(t, "in_"+k.name, k, "CREATE TABLE t (id integer PRIMARY KEY, n integer)")
			m.fill(t, "t", 1000, "n, n")
			w.members = append(w.members, m)
		}
		w.mariaDB = strings.Contains(w.members[1].direct().query(t, "SELECT VERSION()").rows[0], "MariaDB")
		w.mediator = open(t, "mediator.dialect="+dialect.name, append([]member{newMember(t, "first", dialect)}, w.members...)...)
		test(t, w)
	})
}

func (w everyKind) fails(t *testing.T, c client, statement, code string) {
	t.Helper()
	if err := c.attempt(t.Context(), statement); codeOf(err, w.dialect) != code {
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
		if w.dialect == my {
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
			writes = append(writes, "DELETE FROM "+m.name+".t", "DELETE FROM "+m.name+".t WHERE id IN (SELECT a.id FROM in_mysql.t a, in_sqlite.t b WHERE a.id = b.n)")
		}
		for _, form := range forms {
			conn, own := w.conn(t)
			for _, write := range writes {
				own.execAll(t, form...)
				w.fails(t, own, write, code)
				own.exec(t, "ROLLBACK")
			}
			check(t, conn.Close())
		}
		_, own := w.conn(t)
		own.execAll(t, forms[0]...)
		for _, m := range w.members {
			own.expect(t, "SELECT count(*) FROM "+m.name+".t", "1000")
			w.fails(t, own.verbatim(m.name), "DELETE FROM t", code)
			own.execAll(t, "START TRANSACTION READ WRITE", "DELETE FROM "+m.name+".t WHERE id = 1", "COMMIT")
			w.exec(t, "DELETE FROM "+m.name+".t WHERE id = 2")
		}
	})
}

func TestTimeoutsBindEveryMemberAndOurOwnComputing(t *testing.T) {
	t.Parallel()
	const endless = "SELECT count(*) FROM in_postgres.t a, in_mysql.t b, in_sqlite.t c, in_mysql.t d WHERE a.n + b.n + c.n + d.n < a.n * b.n % 3"
	forEveryKind(t, func(t *testing.T, w everyKind) {
		set, unset, code := "SET statement_timeout = '0.2s'", "RESET statement_timeout", "57014"
		lock, lockCode := "SET lock_timeout = 50", "55P03"
		if w.dialect == my {
			set, unset, code = "SET max_execution_time = 200", "SET max_execution_time = 0", "3024"
			if lock, lockCode = "SET innodb_lock_wait_timeout = 1", "1205"; w.mariaDB {
				set, unset, code = "SET max_statement_time = 0.2", "SET max_statement_time = DEFAULT", "1969"
			}
		}
		w.members[0].Exec(t, "CREATE VIEW slow AS SELECT id FROM t WHERE pg_sleep(id) IS NOT NULL")
		w.members[1].Exec(t, "CREATE VIEW slow AS SELECT id FROM t WHERE SLEEP(id) = 0")
		conn, own := w.conn(t)
		for _, query := range []string{endless, "SELECT count(*) FROM in_postgres.slow", "SELECT count(*) FROM in_mysql.slow"} {
			own.exec(t, set)
			w.fails(t, own, query, code)
			own.exec(t, unset)
			own.expect(t, "SELECT count(*) FROM in_postgres.t a JOIN in_mysql.t b USING (id) JOIN in_sqlite.t c USING (id)", "1000")
		}
		check(t, conn.Close())

		for _, m := range w.members {
			holder, err := m.begin("UPDATE t SET n = 0 WHERE id = 1")
			check(t, err)
			conn, own := w.conn(t)
			write := "UPDATE " + m.name + ".t SET n = 5 WHERE id = 1"
			own.exec(t, lock)
			w.fails(t, own, write, lockCode)
			check(t, conn.Close())
			if code != "3024" {
				conn, own = w.conn(t)
				own.exec(t, set)
				w.fails(t, own, write, code)
				check(t, conn.Close())
			}
			check(t, holder.Rollback())
		}
	})
}

func TestZoneAndTimeoutsComeAndGoInOtherDialects(t *testing.T) {
	t.Parallel()
	forEveryKind(t, func(t *testing.T, w everyKind) {
		_, own := w.conn(t)
		if w.dialect == pg {
			const state = "SELECT @@time_zone, @@innodb_lock_wait_timeout"
			before := w.members[1].direct().query(t, state).rows
			own.execAll(t, "BEGIN", "SET LOCAL TIME ZONE INTERVAL '+05:30' HOUR TO MINUTE", "SET LOCAL lock_timeout = '1500ms'")
			own.verbatim("in_mysql").expect(t, state, "+05:30|2")
			own.exec(t, "COMMIT")
			own.verbatim("in_mysql").expect(t, state, before...)
			return
		}
		const state = "SELECT extract(timezone FROM now())::int, current_setting('lock_timeout')"
		own.execAll(t, "BEGIN", "SAVEPOINT p", "SET time_zone = '+05:30', innodb_lock_wait_timeout = 3")
		for _, undo := range []string{"ROLLBACK TO p", "ROLLBACK", "SET @a = 1"} {
			own.verbatim("in_postgres").expect(t, state, "19800|3s")
			own.exec(t, undo)
		}
	})
}

func TestLimitsNeedNoMemberOfTheDialect(t *testing.T) {
	t.Parallel()
	_, own := open(t, "", newMember(t, "lite", sq, "CREATE TABLE t (id integer)")).conn(t)
	own.execAll(t, "SET statement_timeout = '1min'", "SET TIME ZONE 'Asia/Tokyo'", "SET default_transaction_read_only TO on")
	own.refuses(t, "INSERT INTO t VALUES (1)", "read-only")
	own.refuses(t, "SET statement_timeout = 'soon'", "invalid value")
	own.execAll(t, "RESET ALL", "INSERT INTO t VALUES (1)")
}
