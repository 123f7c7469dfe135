package txn

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/driver"
	"github.com/mediator/mediator/internal/testhook"
)

var daybookShapes = []fixture.DaybookShape{
	{Name: "truncate", Kind: harness.Postgres, Setup: fixture.PlainCredit, DDL: fixture.RefillCredit},
	{Name: "rewrite", Kind: harness.Postgres, Setup: fixture.PlainCredit, DDL: "ALTER TABLE credit ALTER amount TYPE integer USING amount + 0"},
	{Name: "swap", Kind: harness.Postgres, Setup: fixture.PlainCredit + fixture.SpareCredit, DDL: fixture.SwapCredit},
	{Name: "view", Kind: harness.Postgres, Setup: fixture.ViewedCredit, DDL: fixture.RefillBase},
	{Name: "partition", Kind: harness.Postgres, Setup: fixture.PartedCredit, DDL: fixture.RefillBase},
	{Name: "child", Kind: harness.Postgres, Setup: "CREATE TABLE credit " + fixture.CreditColumns + "; CREATE TABLE base () INHERITS (credit); INSERT INTO base VALUES (101, 7)", DDL: fixture.RefillBase},
	{Name: "policy", Kind: harness.Postgres, Setup: fixture.PlainCredit + `; CREATE TABLE base (id integer, n integer); INSERT INTO base VALUES (101, 7);
		ALTER TABLE credit ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON credit USING (id IN (SELECT id FROM base)); GRANT SELECT ON base TO PUBLIC`, DDL: fixture.RefillBase, ColumnRights: true},
	{Name: "column rights", Kind: harness.Postgres, Setup: fixture.PlainCredit, DDL: fixture.RefillCredit, ColumnRights: true},
	{Name: "column rights and a swap", Kind: harness.Postgres, Setup: fixture.PlainCredit + fixture.SpareCredit + "; GRANT SELECT (id, amount) ON spare TO PUBLIC", DDL: fixture.SwapCredit, ColumnRights: true},
	{Name: "column rights and a view", Kind: harness.Postgres, Setup: fixture.ViewedCredit, DDL: fixture.RefillBase, ColumnRights: true},
	{Name: "truncate", Kind: harness.MySQL, Setup: fixture.PlainCredit, DDL: fixture.RefillCredit},
	{Name: "rewrite", Kind: harness.MySQL, Setup: fixture.PlainCredit, DDL: "ALTER TABLE credit ALGORITHM=COPY, FORCE"},
	{Name: "swap", Kind: harness.MySQL, Setup: fixture.PlainCredit + fixture.SpareCredit, DDL: "INSERT INTO spare VALUES (101, 7); RENAME TABLE credit TO gone, spare TO credit"},
	{Name: "view", Kind: harness.MySQL, Setup: fixture.ViewedCredit + fixture.SpareCredit, DDL: "INSERT INTO spare VALUES (101, 7); RENAME TABLE base TO gone, spare TO base", ColumnRights: true},
}

// blocked reports whether a statement in m's database waits for a table.
func blocked(t *testing.T, m harness.Member) bool {
	query := "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
	if m.Kind == harness.MySQL {
		query = "SELECT 1 FROM information_schema.processlist WHERE db = database() AND state LIKE '%metadata lock%'"
	}
	return len(m.Direct().Query(t, query).Rows) > 0
}

// startBeside runs work until it ends or waits for a table of m, and returns a wait for its end.
func startBeside(t *testing.T, m harness.Member, work func() error) (wait func() error) {
	done := make(chan error, 1)
	go func() { done <- work() }()
	harness.Eventually(t, "a statement in "+m.Alias, func() string {
		if len(done) > 0 || blocked(t, m) {
			return ""
		}
		return "neither done nor waiting"
	})
	return func() error { return <-done }
}

// interrupt starts ddl once work has read the debit, and before it has the link to the credit.
func interrupt(t *testing.T, l fixture.Daybook, ddl string, work func() error) error {
	gate, err := l.Links.Begin("SELECT pg_advisory_xact_lock(1)")
	harness.Check(t, err)
	defer gate.Rollback()
	worked := startBeside(t, l.Links, work)
	altered := startBeside(t, l.Books, func() error { _, err := l.Books.DB.Exec(ddl); return err })
	harness.Check(t, gate.Rollback())
	err = worked()
	harness.Check(t, altered())
	return err
}

// gated makes reads of the links wait for a lock. Reading their definition does not wait.
func gated(t *testing.T, l fixture.Daybook) {
	l.Links.Exec(t, "ALTER TABLE link RENAME TO paired",
		"CREATE VIEW link AS SELECT * FROM paired WHERE (SELECT pg_advisory_xact_lock_shared(1)::text) = ''")
}

func readDaybook(t *testing.T, c harness.Client) error {
	a, err := c.Try(t.Context(), fixture.DaybookQuery)
	if err == nil && strings.Join(a.Rows, " ") != "7|7" {
		err = fmt.Errorf("the torn answer %q", a.Rows)
	}
	return err
}

func TestLivePlanIsNotTornByDDL(t *testing.T) {
	t.Parallel()
	for _, s := range daybookShapes {
		t.Run(s.Kind.Name+" "+s.Name, func(t *testing.T) {
			l, m := fixture.NewDaybook(t, s, "")
			gated(t, l)
			harness.Check(t, interrupt(t, l, s.DDL, func() error { return readDaybook(t, m.Live()) }))
		})
	}
}

var (
	truncatedOnPostgres = daybookShapes[0]
	swappedOnMySQL      = daybookShapes[len(daybookShapes)-2]
)

func TestDDLTearsALivePlanThatHoldsNothing(t *testing.T) {
	t.Parallel()
	for _, s := range []fixture.DaybookShape{truncatedOnPostgres, swappedOnMySQL} {
		l, m := fixture.NewDaybook(t, s, "")
		m.SetHooks(testhook.Hooks{NoHold: true})
		gated(t, l)
		harness.ExpectError(t, s.Kind.Name, interrupt(t, l, s.DDL, func() error { return readDaybook(t, m.Live()) }), "torn answer")
	}
}

func TestTransactionsAndWritesAreNotTornByDDL(t *testing.T) {
	t.Parallel()
	for _, s := range []fixture.DaybookShape{truncatedOnPostgres, swappedOnMySQL} {
		again := func(t *testing.T, l fixture.Daybook) {
			if s.Kind == harness.MySQL {
				l.Books.Exec(t, "RENAME TABLE gone TO spare", "DELETE FROM spare")
			}
		}
		t.Run(s.Kind.Name, func(t *testing.T) {
			l, m := fixture.NewDaybook(t, s, "books.max_conns=4; links.max_conns=4")
			gated(t, l)
			for _, level := range []sql.IsolationLevel{sql.LevelDefault, sql.LevelReadCommitted, sql.LevelRepeatableRead, sql.LevelSerializable} {
				err := interrupt(t, l, s.DDL, func() error {
					tx, err := m.DB.BeginTx(t.Context(), &sql.TxOptions{Isolation: level})
					if err != nil {
						return err
					}
					defer tx.Rollback()
					return readDaybook(t, harness.Client{On: tx})
				})
				again(t, l)
				if err != nil {
					t.Errorf("at %s: %v", level, err)
				}
			}
			for _, target := range []harness.Member{l.Books, l.Links} {
				harness.Check(t, interrupt(t, l, s.DDL, func() error {
					_, err := m.TryExec(t.Context(), "INSERT INTO "+target.Alias+".copied "+fixture.DaybookQuery)
					return err
				}))
				target.Direct().Expect(t, "SELECT * FROM copied", "7|7")
				again(t, l)
			}
		})
	}
}

// The DDL holds the credits first and asks for the debits later, which must not end in a deadlock.
func TestLivePlanWaitsForATruncateUnderWay(t *testing.T) {
	t.Parallel()
	l, m := fixture.NewDaybook(t, truncatedOnPostgres, "")
	harness.Check(t, readDaybook(t, m.Live()))
	ddl, err := l.Books.Begin(fixture.RefillCredit)
	harness.Check(t, err)
	defer ddl.Rollback()
	read := startBeside(t, l.Books, func() error { return readDaybook(t, m.Live()) })
	_, err = ddl.Exec("LOCK TABLE debit NOWAIT")
	harness.Check(t, err)
	harness.Check(t, ddl.Commit())
	harness.Check(t, read())
}

func TestLoneReadAtAStricterDefaultLevelIsNotTorn(t *testing.T) {
	t.Parallel()
	l, _ := fixture.NewDaybook(t, truncatedOnPostgres, "")
	l.Books.Exec(t, "ALTER DATABASE "+l.Books.Name+" SET default_transaction_isolation = 'repeatable read'")
	m, query := harness.Open(t, "", l.Books, l.Links), "SELECT c.amount FROM books.credit c JOIN links.link l ON l.credit_id = c.id"
	m.Live().Expect(t, query, "7")
	ddl, err := l.Books.Begin(fixture.RefillCredit)
	harness.Check(t, err)
	defer ddl.Rollback()
	read := startBeside(t, l.Books, func() error { m.Live().Expect(t, query, "7"); return nil })
	harness.Check(t, ddl.Commit())
	harness.Check(t, read())
}

func TestIndexFetchIsNotTornByATruncateUnderWay(t *testing.T) {
	t.Parallel()
	l, m := fixture.NewDaybook(t, truncatedOnPostgres, "")
	const join = "books.debit d JOIN links.link l ON l.debit_id = d.id JOIN books.credit c ON c.id = l.credit_id"
	m.Exec(t, "CREATE JOIN INDEX paired ON "+join)
	ddl, err := l.Books.Begin("UPDATE debit SET amount = 8", "TRUNCATE credit", "INSERT INTO credit VALUES (101, 8)")
	harness.Check(t, err)
	defer ddl.Rollback()
	var a harness.Answer
	read := startBeside(t, l.Books, func() (err error) {
		a, err = m.Indexed().Within("1h").Try(t.Context(), "SELECT d.amount, c.amount FROM "+join)
		return err
	})
	harness.Check(t, ddl.Commit())
	harness.Check(t, read())
	if got := strings.Join(a.Rows, " "); got != "7|7" && got != "8|8" {
		t.Errorf("the torn answer %q", a.Rows)
	}
}

func TestTransactionOlderThanTheDDLFailsToSerialize(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]fixture.DaybookShape{
		"truncate": truncatedOnPostgres, "swap": daybookShapes[2], "view": daybookShapes[3],
		"detach": {Kind: harness.Postgres, Setup: fixture.PartedCredit, DDL: "UPDATE debit SET amount = NULL; ALTER TABLE credit DETACH PARTITION base"},
	} {
		t.Run(name, func(t *testing.T) {
			l, m := fixture.NewDaybook(t, s, "")
			tx, err := m.DB.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
			harness.Check(t, err)
			defer tx.Rollback()
			harness.Client{On: tx}.Expect(t, "SELECT amount FROM books.debit", "7")
			l.Books.Exec(t, s.DDL)
			harness.ExpectError(t, fixture.DaybookQuery, readDaybook(t, harness.Client{On: tx}), "truncated, rewritten or replaced")
		})
	}
}

func TestOwnDDLAndNewPartitionsLeaveATransactionAlone(t *testing.T) {
	t.Parallel()
	l, m := fixture.NewDaybook(t, daybookShapes[4], "")
	tx, err := m.DB.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	harness.Check(t, err)
	defer tx.Rollback()
	c := harness.Client{On: tx}
	c.Expect(t, "SELECT amount FROM books.debit", "7")
	l.Books.Exec(t, "CREATE TABLE later PARTITION OF credit FOR VALUES FROM (1000) TO (2000)")
	c.Exec(t, "TRUNCATE books.base")
	c.Exec(t, "INSERT INTO books.base VALUES (101, 7)")
	harness.Check(t, readDaybook(t, c))
}

func TestTablesWithoutTransactionsAreReported(t *testing.T) {
	t.Parallel()
	const alone = "SELECT c.amount FROM books.credit c JOIN links.link l ON l.credit_id = c.id"
	expectTorn := func(t *testing.T, c harness.Client, query string, want bool) {
		t.Helper()
		if got := c.Query(t, query).Report.MayBeTorn; got != want {
			t.Errorf("%s\nMayBeTorn is %t", query, got)
		}
		rows, err := harness.ReadAnswer(c.On.QueryContext(c.Context(t.Context()), "EXPLAIN "+query))
		harness.Check(t, err)
		if strings.Contains(strings.Join(rows.Rows, "\n"), "may be torn") != want {
			t.Errorf("%s\nEXPLAIN says %q", query, rows.Rows)
		}
	}
	const nested = "; ALTER VIEW credit AS SELECT * FROM base WHERE id IN (SELECT id FROM inner_view)"
	for _, c := range []struct {
		fixture.DaybookShape
		torn bool
	}{
		{fixture.DaybookShape{Name: "InnoDB", Kind: harness.MySQL, Setup: fixture.PlainCredit}, false},
		{fixture.DaybookShape{Name: "view of InnoDB", Kind: harness.MySQL, Setup: fixture.ViewedCredit}, false},
		{fixture.DaybookShape{Name: "MyISAM", Kind: harness.MySQL, Setup: fixture.PlainCredit + "; ALTER TABLE credit ENGINE=MyISAM"}, true},
		{fixture.DaybookShape{Name: "MEMORY", Kind: harness.MySQL, Setup: fixture.PlainCredit + "; ALTER TABLE credit ENGINE=MEMORY"}, true},
		{fixture.DaybookShape{Name: "view of a view of MyISAM", Kind: harness.MySQL, Setup: fixture.ViewedCredit + fixture.SpareCredit + " ENGINE=MyISAM; CREATE VIEW inner_view AS SELECT id FROM spare" + nested}, true},
		{fixture.DaybookShape{Name: "hidden view", Kind: harness.MySQL, Setup: fixture.ViewedCredit, ColumnRights: true}, true},
		{fixture.DaybookShape{Name: "foreign table", Kind: harness.Postgres, Setup: `CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
			CREATE FOREIGN TABLE base (id integer, amount integer) SERVER files OPTIONS (filename '/dev/null'); CREATE VIEW credit AS TABLE base`}, true},
	} {
		t.Run(c.Name, func(t *testing.T) {
			_, m := fixture.NewDaybook(t, c.DaybookShape, "")
			expectTorn(t, m.Live(), fixture.DaybookQuery, c.torn)
			expectTorn(t, m.Live(), alone, false)
			if c.ColumnRights {
				return
			}
			m.Exec(t, "CREATE SNAPSHOT OF books (debit, credit)")
			m.TakeSnapshot(t, "links")
			expectTorn(t, m.FromSnapshots(), fixture.DaybookQuery, c.torn)
			expectTorn(t, m.FromSnapshots(), alone, false)
		})
	}
	var report driver.Report
	_, m := fixture.NewDaybook(t, fixture.DaybookShape{Kind: harness.MySQL, Setup: fixture.PlainCredit + "; ALTER TABLE credit ENGINE=MyISAM"}, "")
	_, err := m.DB.ExecContext(driver.WithReport(t.Context(), &report), "INSERT INTO books.copied "+fixture.DaybookQuery)
	harness.Check(t, err)
	if !report.MayBeTorn {
		t.Error("the report of a write does not say that its reads may be torn")
	}
}

func TestAnotherDriversPoolIsNotTornByDDL(t *testing.T) {
	t.Parallel()
	for _, s := range []fixture.DaybookShape{truncatedOnPostgres, daybookShapes[4]} {
		l, _ := fixture.NewDaybook(t, s, "")
		gated(t, l)
		onPgx := l.Books
		onPgx.URL = "pgx:" + onPgx.URL
		m := harness.Open(t, "", onPgx, l.Links)
		harness.Check(t, interrupt(t, l, s.DDL, func() error { return readDaybook(t, m.Live()) }))
	}
}

func TestMaterializedViewRefreshedUnderALivePlan(t *testing.T) {
	t.Parallel()
	l, m := fixture.NewDaybook(t, fixture.DaybookShape{Kind: harness.Postgres, Setup: "CREATE MATERIALIZED VIEW credit AS SELECT 101 AS id, amount FROM debit"}, "")
	gated(t, l)
	harness.Check(t, interrupt(t, l, "UPDATE debit SET amount = 8; REFRESH MATERIALIZED VIEW credit", func() error {
		m.Live().Expect(t, fixture.DaybookQuery, "8|8")
		return nil
	}))
}

func TestSnapshotIsNotTornByDDL(t *testing.T) {
	t.Parallel()
	s := truncatedOnPostgres
	s.ColumnRights, s.Setup = true, s.Setup+"; CREATE VIEW a_gate AS SELECT pg_advisory_xact_lock_shared(1)::text AS opened; GRANT SELECT ON a_gate TO PUBLIC"
	l, m := fixture.NewDaybook(t, s, "")
	gate, err := l.Books.Begin("SELECT pg_advisory_xact_lock(1)")
	harness.Check(t, err)
	defer gate.Rollback()
	taken := startBeside(t, l.Books, func() error {
		_, err := m.TryExec(t.Context(), "CREATE SNAPSHOT OF books (a_gate, credit, debit)")
		return err
	})
	l.Books.Exec(t, s.DDL)
	harness.Check(t, gate.Rollback())
	harness.Check(t, taken())
	m.TakeSnapshot(t, "links")
	harness.Check(t, readDaybook(t, m.FromSnapshots()))
}
