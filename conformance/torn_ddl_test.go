package conformance

import (
	"database/sql"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/mediator/mediator/driver"
	"github.com/mediator/mediator/internal/testhook"
)

// daybook has a debit and its credit in one member, paired only by another's link.
// The DDL of these tests leaves the credit as it was, so a plan that misses it is torn.
type daybook struct{ books, links member }

const daybookQuery = `SELECT d.amount, c.amount FROM books.debit d JOIN links.link l ON l.debit_id = d.id
	LEFT JOIN books.credit c ON c.id = l.credit_id WHERE d.id = 1`

// daybookShape is a way to keep credits, and DDL that replaces them.
type daybookShape struct {
	name       string
	kind       *kind
	setup, ddl string
	// columnRights makes the reader an account that cannot lock tables.
	columnRights bool
}

const (
	creditColumns = "(id integer PRIMARY KEY, amount integer)"
	plainCredit   = "CREATE TABLE credit " + creditColumns + "; INSERT INTO credit VALUES (101, 7)"
	viewedCredit  = "CREATE TABLE base " + creditColumns + "; INSERT INTO base VALUES (101, 7); CREATE VIEW credit AS SELECT * FROM base"
	partedCredit  = "CREATE TABLE credit " + creditColumns + ` PARTITION BY RANGE (id);
		CREATE TABLE base PARTITION OF credit FOR VALUES FROM (0) TO (1000); INSERT INTO credit VALUES (101, 7)`
	spareCredit  = "; CREATE TABLE spare " + creditColumns
	refillCredit = "TRUNCATE credit; INSERT INTO credit VALUES (101, 7)"
	refillBase   = "TRUNCATE base; INSERT INTO base VALUES (101, 7)"
	swapCredit   = "INSERT INTO spare VALUES (101, 7); ALTER TABLE credit RENAME TO gone; ALTER TABLE spare RENAME TO credit"
)

var daybookShapes = []daybookShape{
	{"truncate", pg, plainCredit, refillCredit, false},
	{"rewrite", pg, plainCredit, "ALTER TABLE credit ALTER amount TYPE integer USING amount + 0", false},
	{"swap", pg, plainCredit + spareCredit, swapCredit, false},
	{"view", pg, viewedCredit, refillBase, false},
	{"partition", pg, partedCredit, refillBase, false},
	{"child", pg, "CREATE TABLE credit " + creditColumns + "; CREATE TABLE base () INHERITS (credit); INSERT INTO base VALUES (101, 7)", refillBase, false},
	{"policy", pg, plainCredit + `; CREATE TABLE base (id integer, n integer); INSERT INTO base VALUES (101, 7);
		ALTER TABLE credit ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON credit USING (id IN (SELECT id FROM base)); GRANT SELECT ON base TO PUBLIC`, refillBase, true},
	{"column rights", pg, plainCredit, refillCredit, true},
	{"column rights and a swap", pg, plainCredit + spareCredit + "; GRANT SELECT (id, amount) ON spare TO PUBLIC", swapCredit, true},
	{"column rights and a view", pg, viewedCredit, refillBase, true},
	{"truncate", my, plainCredit, refillCredit, false},
	{"rewrite", my, plainCredit, "ALTER TABLE credit ALGORITHM=COPY, FORCE", false},
	{"swap", my, plainCredit + spareCredit, "INSERT INTO spare VALUES (101, 7); RENAME TABLE credit TO gone, spare TO credit", false},
	{"view", my, viewedCredit + spareCredit, "INSERT INTO spare VALUES (101, 7); RENAME TABLE base TO gone, spare TO base", true},
}

// newDaybook also returns a mediator that reads it.
func newDaybook(t testing.TB, s daybookShape, options string) (daybook, mediator) {
	l := daybook{
		newMember(t, "books", s.kind, "CREATE TABLE debit "+creditColumns, "INSERT INTO debit VALUES (1, 7)", s.setup,
			"CREATE TABLE copied (a integer, b integer)"),
		newMember(t, "links", pg, "CREATE TABLE link (debit_id integer PRIMARY KEY, credit_id integer)", "CREATE TABLE copied (a integer, b integer)"),
	}
	// With this many links, their read waits for the debit's key.
	l.links.fill(t, "link", 900, "n, n + 100")
	reader := l.books
	if s.columnRights {
		reader = l.books.account(t, "SELECT (id, amount) ON debit", "SELECT (id, amount) ON credit", "INSERT ON copied")
	}
	return l, open(t, options, reader, l.links)
}

// account returns m as reached by a new account with some rights.
func (m member) account(t testing.TB, rights ...string) member {
	name := m.Name + "_user"
	if m.kind == pg {
		m.Exec(t, "CREATE USER "+name+" PASSWORD '"+secret+"'")
		t.Cleanup(func() { m.Exec(t, "DROP OWNED BY "+name, "DROP ROLE "+name) })
	} else {
		m.Exec(t, "CREATE USER "+name+" IDENTIFIED BY '"+secret+"'")
		t.Cleanup(func() { m.Exec(t, "DROP USER "+name) })
	}
	for _, right := range rights {
		m.Exec(t, "GRANT "+right+" TO "+name)
	}
	u := m.url(t)
	u.User = url.UserPassword(name, secret)
	m.URL = u.String()
	return m
}

// blocked reports whether a statement in m's database waits for a table.
func (m member) blocked(t *testing.T) bool {
	query := "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
	if m.kind == my {
		query = "SELECT 1 FROM information_schema.processlist WHERE db = database() AND state LIKE '%metadata lock%'"
	}
	return len(m.direct().query(t, query).rows) > 0
}

// startBeside runs work until it ends or waits for a table of m, and returns a wait for its end.
func startBeside(t *testing.T, m member, work func() error) (wait func() error) {
	done := make(chan error, 1)
	go func() { done <- work() }()
	eventually(t, "a statement in "+m.name, func() string {
		if len(done) > 0 || m.blocked(t) {
			return ""
		}
		return "neither done nor waiting"
	})
	return func() error { return <-done }
}

// interrupt starts ddl once work has read the debit, and before it has the link to the credit.
func (l daybook) interrupt(t *testing.T, ddl string, work func() error) error {
	gate, err := l.links.begin("SELECT pg_advisory_xact_lock(1)")
	check(t, err)
	defer gate.Rollback()
	worked := startBeside(t, l.links, work)
	altered := startBeside(t, l.books, func() error { _, err := l.books.DB.Exec(ddl); return err })
	check(t, gate.Rollback())
	err = worked()
	check(t, altered())
	return err
}

// gated makes readers of the links wait for a lock that describing them does not need.
func (l daybook) gated(t *testing.T) {
	l.links.Exec(t, "ALTER TABLE link RENAME TO paired",
		"CREATE VIEW link AS SELECT * FROM paired WHERE (SELECT pg_advisory_xact_lock_shared(1)::text) = ''")
}

func readDaybook(t *testing.T, c client) error {
	a, err := c.try(t.Context(), daybookQuery)
	if err == nil && strings.Join(a.rows, " ") != "7|7" {
		err = fmt.Errorf("the torn answer %q", a.rows)
	}
	return err
}

func TestLivePlanIsNotTornByDDL(t *testing.T) {
	t.Parallel()
	for _, s := range daybookShapes {
		t.Run(s.kind.name+" "+s.name, func(t *testing.T) {
			l, m := newDaybook(t, s, "")
			l.gated(t)
			check(t, l.interrupt(t, s.ddl, func() error { return readDaybook(t, m.live()) }))
		})
	}
}

var (
	truncatedOnPostgres = daybookShapes[0]
	swappedOnMySQL      = daybookShapes[len(daybookShapes)-2]
)

func TestDDLTearsALivePlanThatHoldsNothing(t *testing.T) {
	t.Parallel()
	for _, s := range []daybookShape{truncatedOnPostgres, swappedOnMySQL} {
		l, m := newDaybook(t, s, "")
		m.setHooks(testhook.Hooks{NoHold: true})
		l.gated(t)
		expectError(t, s.kind.name, l.interrupt(t, s.ddl, func() error { return readDaybook(t, m.live()) }), "torn answer")
	}
}

func TestTransactionsAndWritesAreNotTornByDDL(t *testing.T) {
	t.Parallel()
	for _, s := range []daybookShape{truncatedOnPostgres, swappedOnMySQL} {
		again := func(t *testing.T, l daybook) {
			if s.kind == my {
				l.books.Exec(t, "RENAME TABLE gone TO spare", "DELETE FROM spare")
			}
		}
		t.Run(s.kind.name, func(t *testing.T) {
			l, m := newDaybook(t, s, "books.max_conns=4; links.max_conns=4")
			l.gated(t)
			for _, level := range []sql.IsolationLevel{sql.LevelDefault, sql.LevelReadCommitted, sql.LevelRepeatableRead, sql.LevelSerializable} {
				err := l.interrupt(t, s.ddl, func() error {
					tx, err := m.db.BeginTx(t.Context(), &sql.TxOptions{Isolation: level})
					if err != nil {
						return err
					}
					defer tx.Rollback()
					return readDaybook(t, client{on: tx})
				})
				if again(t, l); err != nil {
					t.Errorf("at %s: %v", level, err)
				}
			}
			for _, target := range []member{l.books, l.links} {
				check(t, l.interrupt(t, s.ddl, func() error {
					_, err := m.tryExec(t.Context(), "INSERT INTO "+target.name+".copied "+daybookQuery)
					return err
				}))
				target.direct().expect(t, "SELECT * FROM copied", "7|7")
				again(t, l)
			}
		})
	}
}

// The DDL holds the credits first and asks for the debits later, which must not end in a deadlock.
func TestLivePlanWaitsForATruncateUnderWay(t *testing.T) {
	t.Parallel()
	l, m := newDaybook(t, truncatedOnPostgres, "")
	check(t, readDaybook(t, m.live()))
	ddl, err := l.books.begin(refillCredit)
	check(t, err)
	defer ddl.Rollback()
	read := startBeside(t, l.books, func() error { return readDaybook(t, m.live()) })
	_, err = ddl.Exec("LOCK TABLE debit NOWAIT")
	check(t, err)
	check(t, ddl.Commit())
	check(t, read())
}

func TestLoneReadAtAStricterDefaultLevelIsNotTorn(t *testing.T) {
	t.Parallel()
	l, _ := newDaybook(t, truncatedOnPostgres, "")
	l.books.Exec(t, "ALTER DATABASE "+l.books.Name+" SET default_transaction_isolation = 'repeatable read'")
	m, query := open(t, "", l.books, l.links), "SELECT c.amount FROM books.credit c JOIN links.link l ON l.credit_id = c.id"
	m.live().expect(t, query, "7")
	ddl, err := l.books.begin(refillCredit)
	check(t, err)
	defer ddl.Rollback()
	read := startBeside(t, l.books, func() error { m.live().expect(t, query, "7"); return nil })
	check(t, ddl.Commit())
	check(t, read())
}

func TestIndexFetchIsNotTornByATruncateUnderWay(t *testing.T) {
	t.Parallel()
	l, m := newDaybook(t, truncatedOnPostgres, "")
	const join = "books.debit d JOIN links.link l ON l.debit_id = d.id JOIN books.credit c ON c.id = l.credit_id"
	m.exec(t, "CREATE JOIN INDEX paired ON "+join)
	ddl, err := l.books.begin("UPDATE debit SET amount = 8", "TRUNCATE credit", "INSERT INTO credit VALUES (101, 8)")
	check(t, err)
	defer ddl.Rollback()
	var a answer
	read := startBeside(t, l.books, func() (err error) {
		a, err = m.indexed().within("1h").try(t.Context(), "SELECT d.amount, c.amount FROM "+join)
		return err
	})
	check(t, ddl.Commit())
	check(t, read())
	if got := strings.Join(a.rows, " "); got != "7|7" && got != "8|8" {
		t.Errorf("the torn answer %q", a.rows)
	}
}

func TestTransactionOlderThanTheDDLFailsToSerialize(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]daybookShape{
		"truncate": truncatedOnPostgres, "swap": daybookShapes[2], "view": daybookShapes[3],
		"detach": {kind: pg, setup: partedCredit, ddl: "UPDATE debit SET amount = NULL; ALTER TABLE credit DETACH PARTITION base"},
	} {
		t.Run(name, func(t *testing.T) {
			l, m := newDaybook(t, s, "")
			tx, err := m.db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
			check(t, err)
			defer tx.Rollback()
			client{on: tx}.expect(t, "SELECT amount FROM books.debit", "7")
			l.books.Exec(t, s.ddl)
			expectError(t, daybookQuery, readDaybook(t, client{on: tx}), "truncated, rewritten or replaced")
		})
	}
}

func TestOwnDDLAndNewPartitionsLeaveATransactionAlone(t *testing.T) {
	t.Parallel()
	l, m := newDaybook(t, daybookShapes[4], "")
	tx, err := m.db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	check(t, err)
	defer tx.Rollback()
	c := client{on: tx}
	c.expect(t, "SELECT amount FROM books.debit", "7")
	l.books.Exec(t, "CREATE TABLE later PARTITION OF credit FOR VALUES FROM (1000) TO (2000)")
	c.exec(t, "TRUNCATE books.base")
	c.exec(t, "INSERT INTO books.base VALUES (101, 7)")
	check(t, readDaybook(t, c))
}

func TestTablesWithoutTransactionsAreReported(t *testing.T) {
	t.Parallel()
	const alone = "SELECT c.amount FROM books.credit c JOIN links.link l ON l.credit_id = c.id"
	expectTorn := func(t *testing.T, c client, query string, want bool) {
		t.Helper()
		if got := c.query(t, query).report.MayBeTorn; got != want {
			t.Errorf("%s\nMayBeTorn is %t", query, got)
		}
		rows, err := readAnswer(c.on.QueryContext(c.context(t.Context()), "EXPLAIN "+query))
		if check(t, err); strings.Contains(strings.Join(rows.rows, "\n"), "may be torn") != want {
			t.Errorf("%s\nEXPLAIN says %q", query, rows.rows)
		}
	}
	const nested = "; ALTER VIEW credit AS SELECT * FROM base WHERE id IN (SELECT id FROM inner_view)"
	for _, c := range []struct {
		daybookShape
		torn bool
	}{
		{daybookShape{name: "InnoDB", kind: my, setup: plainCredit}, false},
		{daybookShape{name: "view of InnoDB", kind: my, setup: viewedCredit}, false},
		{daybookShape{name: "MyISAM", kind: my, setup: plainCredit + "; ALTER TABLE credit ENGINE=MyISAM"}, true},
		{daybookShape{name: "MEMORY", kind: my, setup: plainCredit + "; ALTER TABLE credit ENGINE=MEMORY"}, true},
		{daybookShape{name: "view of a view of MyISAM", kind: my, setup: viewedCredit + spareCredit + " ENGINE=MyISAM; CREATE VIEW inner_view AS SELECT id FROM spare" + nested}, true},
		{daybookShape{name: "hidden view", kind: my, setup: viewedCredit, columnRights: true}, true},
		{daybookShape{name: "foreign table", kind: pg, setup: `CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
			CREATE FOREIGN TABLE base (id integer, amount integer) SERVER files OPTIONS (filename '/dev/null'); CREATE VIEW credit AS TABLE base`}, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, m := newDaybook(t, c.daybookShape, "")
			expectTorn(t, m.live(), daybookQuery, c.torn)
			expectTorn(t, m.live(), alone, false)
			if c.columnRights {
				return
			}
			m.exec(t, "CREATE SNAPSHOT OF books (debit, credit)")
			m.take(t, "links")
			expectTorn(t, m.copies(), daybookQuery, c.torn)
			expectTorn(t, m.copies(), alone, false)
		})
	}
	var report driver.Report
	_, m := newDaybook(t, daybookShape{kind: my, setup: plainCredit + "; ALTER TABLE credit ENGINE=MyISAM"}, "")
	_, err := m.db.ExecContext(driver.WithReport(t.Context(), &report), "INSERT INTO books.copied "+daybookQuery)
	if check(t, err); !report.MayBeTorn {
		t.Error("the report of a write does not say that its reads may be torn")
	}
}

func TestAnotherDriversPoolIsNotTornByDDL(t *testing.T) {
	t.Parallel()
	for _, s := range []daybookShape{truncatedOnPostgres, daybookShapes[4]} {
		l, _ := newDaybook(t, s, "")
		l.gated(t)
		onPgx := l.books
		onPgx.URL = "pgx:" + onPgx.URL
		m := open(t, "", onPgx, l.links)
		check(t, l.interrupt(t, s.ddl, func() error { return readDaybook(t, m.live()) }))
	}
}

func TestMaterializedViewRefreshedUnderALivePlan(t *testing.T) {
	t.Parallel()
	l, m := newDaybook(t, daybookShape{kind: pg, setup: "CREATE MATERIALIZED VIEW credit AS SELECT 101 AS id, amount FROM debit"}, "")
	l.gated(t)
	check(t, l.interrupt(t, "UPDATE debit SET amount = 8; REFRESH MATERIALIZED VIEW credit", func() error {
		m.live().expect(t, daybookQuery, "8|8")
		return nil
	}))
}

func TestSnapshotIsNotTornByDDL(t *testing.T) {
	t.Parallel()
	s := truncatedOnPostgres
	s.columnRights, s.setup = true, s.setup+"; CREATE VIEW a_gate AS SELECT pg_advisory_xact_lock_shared(1)::text AS opened; GRANT SELECT ON a_gate TO PUBLIC"
	l, m := newDaybook(t, s, "")
	gate, err := l.books.begin("SELECT pg_advisory_xact_lock(1)")
	check(t, err)
	defer gate.Rollback()
	taken := startBeside(t, l.books, func() error {
		_, err := m.tryExec(t.Context(), "CREATE SNAPSHOT OF books (a_gate, credit, debit)")
		return err
	})
	l.books.Exec(t, s.ddl)
	check(t, gate.Rollback())
	check(t, taken())
	m.take(t, "links")
	check(t, readDaybook(t, m.copies()))
}
