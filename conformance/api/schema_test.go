package api

import (
	"database/sql"
	"slices"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestDDLFindsItsMember(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		for _, options := range []string{"", "mediator.default=home"} {
			f := fixture.NewSiblings(t, k, options)
			const self = " (id integer PRIMARY KEY, up integer, FOREIGN KEY (up) REFERENCES "
			f.Exec(t, "CREATE TABLE tree"+self+"tree (id))")
			f.Exec(t, "CREATE TABLE away.vine"+self+"vine (id), FOREIGN KEY (id) REFERENCES parent (id))")
			f.Exec(t, "CREATE INDEX vine_up ON vine (up)")
			f.Exec(t, "ALTER TABLE vine RENAME TO ivy")
			f.Exec(t, "INSERT INTO ivy VALUES (1, 1)")
			f.Home.Direct().Expect(t, "SELECT count(*) FROM tree", "0")
			f.Away.Direct().Expect(t, "SELECT * FROM ivy", "1|1")
			f.Refuses(t, "SELECT * FROM vine", "vine")

			// A name follows its table from one member to another.
			f.Exec(t, "DROP TABLE IF EXISTS never, ivy")
			f.Exec(t, "CREATE TABLE ivy (id integer)")
			f.Exec(t, "INSERT INTO ivy VALUES (2)")
			f.Home.Direct().Expect(t, "SELECT * FROM ivy", "2")
			f.Exec(t, "DROP TABLE home.ivy")
			f.Exec(t, "CREATE TABLE away.ivy (id integer)")
			f.Expect(t, "SELECT count(*) FROM ivy", "0")

			if k == harness.MySQL {
				f.Exec(t, "RENAME TABLE ivy TO spare, parent TO ivy, spare TO parent")
				f.Away.Direct().Expect(t, "SELECT * FROM ivy", "1")
				continue
			}
			f.Exec(t, "CREATE SCHEMA audit; CREATE TABLE audit.log (id integer); CREATE INDEX log_id ON audit.log (id); INSERT INTO audit.log VALUES (3)")
			f.Exec(t, "DROP INDEX audit.log_id")
			f.Home.Direct().Expect(t, "SELECT * FROM audit.log", "3")
		}
	})
}

func TestDDLThatNoMemberCanRunIsRefusedWithTheWayOut(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewSiblings(t, k, "")
		f.Exec(t, "CREATE TABLE pet (pid integer)")
		for _, ddl := range []string{
			"CREATE TABLE toy (pid integer REFERENCES parent (id))",
			"CREATE TABLE home.toy (pid integer, CONSTRAINT owned FOREIGN KEY (pid) REFERENCES away.parent (id))",
			"ALTER TABLE pet ADD FOREIGN KEY (pid) REFERENCES parent (id)",
		} {
			f.Refuses(t, ddl, `foreign key.* home\.(toy|pet) .* away\.parent`, "leave the constraint out", "DisableForeignKeyConstraintWhenMigrating")
		}
		f.Refuses(t, "DROP TABLE pet, parent", "home and away", "one statement for each")
		f.Expect(t, "SELECT member, name FROM mediator.tables", "home|pet", "away|parent")
	})
	f := fixture.NewFamily(t, harness.MySQL, "")
	for _, ddl := range []string{"CREATE TABLE away.toy (id serial)", "ALTER TABLE child ADD age integer", "DROP TABLE child", "TRUNCATE child"} {
		f.Refuses(t, ddl, "member away speaks mysql", "WithMember")
	}
}

func TestCatalogQueriesGoToTheirTable(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewSiblings(t, k, "")
		f.Home.Exec(t, "CREATE TABLE pet (name text)")
		schema := map[*harness.Kind]string{harness.Postgres: "public", harness.MySQL: f.Home.Name}[k]
		const columns = "SELECT column_name FROM information_schema.columns c WHERE c.table_schema = ? AND table_name = ?"
		for _, c := range []struct {
			schema, table string
			want          []string
		}{
			{schema, "pet", []string{"name"}}, {schema, "parent", []string{"id"}}, {schema, "nothing", nil},
			{"home", "pet", []string{"name"}}, {"away", "parent", []string{"id"}},
			{"home", "parent", nil}, {"away", "pet", nil}, {"elsewhere", "parent", nil},
		} {
			f.ExpectWith(t, columns, []any{c.schema, c.table}, c.want...)
		}
		here := "table_schema = " + map[*harness.Kind]string{harness.Postgres: "current_schema()", harness.MySQL: "database()"}[k]
		f.Expect(t, "SELECT table_name FROM information_schema.tables WHERE "+here+" AND table_name = 'parent'", "parent")
		f.Expect(t, "SELECT table_name FROM information_schema.tables WHERE "+here, "pet")
		f.Expect(t, "SELECT table_name FROM information_schema.tables WHERE "+here+" AND (table_name = 'parent' OR true)", "pet")
		f.Expect(t, "SELECT table_name FROM home.information_schema.tables WHERE "+here+" AND table_name = 'parent'")
		f.Expect(t, "SELECT table_name FROM away.information_schema.tables WHERE "+here, "parent")
	})
}

// replaceToy stands for any ALTER TABLE, in SQL that every member knows.
func replaceToy(columns, values string) []string {
	return []string{"DROP TABLE IF EXISTS toy", "CREATE TABLE toy (pid integer, " + columns + ")", "INSERT INTO toy VALUES (1, " + values + ")"}
}

func TestSchemaChangesAreNoticedAtOnce(t *testing.T) {
	t.Parallel()
	const join = " FROM parent p JOIN toy ON toy.pid = p.id"
	const named, all = "SELECT toy.v" + join, "SELECT toy.*" + join
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "mediator.default=home")
		f.Refuses(t, named, "toy")
		f.Away.Exec(t, replaceToy("v integer", "7")...)
		f.Expect(t, named, "7")
		f.Expect(t, all, "1|7")
		f.Exec(t, "CREATE VIEW toys AS "+all)

		f.Away.Exec(t, replaceToy("v decimal(9,1)", "1.5")...)
		f.Expect(t, named, "1.5")
		f.Exec(t, "UPDATE toy SET v = $1", 2.5)
		f.Away.Exec(t, replaceToy("v decimal(9,3)", "1.125")...)
		f.Exec(t, "UPDATE toy SET v = $1", 2.125)
		f.Expect(t, named, "2.125")

		f.Expect(t, all, "1|2.125")
		f.Away.Exec(t, "ALTER TABLE toy ADD w integer DEFAULT 3")
		f.Expect(t, all, "1|2.125|3")
		f.Away.Exec(t, "ALTER TABLE toy RENAME COLUMN v TO u")
		f.Refuses(t, named, `\bv\b`)
		f.Away.Exec(t, "ALTER TABLE toy DROP COLUMN u")
		f.Expect(t, all, "1|3")

		// The failure of a stale read would end a PostgreSQL transaction.
		tx, err := f.DB.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
		harness.Check(t, err)
		defer tx.Rollback()
		f.Away.Exec(t, replaceToy("v varchar(9)", "'007'")...)
		harness.Client{On: tx}.Expect(t, all, "1|007")
		harness.Check(t, tx.Commit())

		f.Away.Exec(t, "ALTER TABLE toy RENAME TO game")
		f.Refuses(t, named, "toy")
		f.Expect(t, "SELECT v FROM parent JOIN game ON pid = id", "007")
	})
}

func TestACachedPlanNeverReadsAColumnAsItsOldType(t *testing.T) {
	t.Parallel()
	const join = " FROM parent p JOIN toy ON toy.pid = p.id"
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		for _, c := range []struct{ column, literal, want string }{
			{"integer", "7", "7"}, {"bigint", "5000000000", "5000000000"}, {"varchar(3)", "'007'", "007"}, {"varchar(9)", "'0070000'", "0070000"},
			{"decimal(9,1)", "1.5", "1.5"}, {"text", "'01.50'", "01.50"}, {"decimal(9,3)", "1.125", "1.125"},
			{"double precision", "1.0625", "1.0625"}, {"integer", "8", "8"},
			{"date", "'2024-01-02'", "2024-01-02 00:00:00"}, {k.Timestamp, "'2024-01-02 03:04:05'", "2024-01-02 03:04:05"},
		} {
			f.Away.Exec(t, replaceToy("v "+c.column, c.literal)...)
			f.Expect(t, "SELECT v"+join, c.want)
		}
		for _, c := range []struct{ column, literal, want string }{
			{"integer", "7", "7"}, {"decimal(9,1)", "1.5", "1.5"}, {"decimal(9,3)", "1.125", "1.125"}, {"double precision", "1.0625", "1.0625"},
		} {
			f.Away.Exec(t, replaceToy("v "+c.column, c.literal)...)
			f.Expect(t, "SELECT sum(v)"+join, c.want)
		}
		for _, c := range []struct{ column, literal string }{{"integer", "2"}, {"decimal(9,1)", "1.3"}, {"decimal(9,3)", "1.251"}} {
			f.Away.Exec(t, replaceToy("v "+c.column, c.literal)...)
			f.Expect(t, "SELECT p.id"+join+" WHERE v > 1.25", "1")
		}
		for _, c := range []struct{ column, literal, want string }{{"integer", "3", "1"}, {"decimal(9,1)", "3.0", "1.5000000000000000"}} {
			f.Away.Exec(t, replaceToy("v "+c.column, c.literal)...)
			f.Expect(t, "SELECT v / 2"+join, c.want)
		}
	})
}

func TestSchemaChangesThatNoReadShowsAreNoticedSoon(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "mediator.dialect=mysql")
	const query = "SELECT p.id FROM parent p JOIN child c ON c.pid = p.id WHERE c.name > 'D'"
	f.Expect(t, query, "2")
	f.Away.Exec(t, "ALTER TABLE child MODIFY name varchar(40) COLLATE utf8mb4_bin")
	f.Await(t, query, "1", "2")

	f.Home.Exec(t, "CREATE TYPE mood AS ENUM ('calm')", `CREATE TABLE "Moods" (pid integer, m mood)`)
	const moods = "SELECT c.id FROM child c JOIN moods USING (pid) WHERE m = 'glad'"
	f.Expect(t, moods)
	f.Home.Exec(t, "ALTER TYPE mood ADD VALUE 'glad'", `INSERT INTO "Moods" VALUES (1, 'glad')`)
	f.Await(t, moods, "10")
}

func TestNamesThatDifferInCaseAreFoundApart(t *testing.T) {
	t.Parallel()
	f := fixture.NewSiblings(t, harness.Postgres, "")
	f.Home.Exec(t, `CREATE TABLE "Parent" (id integer)`, `INSERT INTO "Parent" VALUES (2)`)
	f.Expect(t, `SELECT id FROM "Parent"`, "2")
	f.Refuses(t, "SELECT id FROM parent", "ambiguous", "away.parent")
	f.Expect(t, `SELECT id FROM "parent"`, "1")
}

func TestDDLFindsAnIndexWithoutItsTable(t *testing.T) {
	t.Parallel()
	f := fixture.NewSiblings(t, harness.Postgres, "")
	f.Home.Exec(t, "CREATE TABLE pet (id integer)", "CREATE INDEX twin ON pet (id)", "CREATE INDEX near ON pet (id)")
	f.Away.Exec(t, "CREATE INDEX twin ON parent (id)", `CREATE INDEX "Far" ON parent (id)`, "CREATE SEQUENCE ids")
	f.Refuses(t, "DROP INDEX twin", `home\.twin or away\.twin`)
	f.Refuses(t, `DROP INDEX near, "Far"`, "one statement for each")
	f.Exec(t, `COMMENT ON INDEX "Far" IS 'x'`)
	f.Exec(t, `ALTER INDEX "Far" RENAME TO far`)
	f.Exec(t, "DROP INDEX IF EXISTS never, far")
	f.Exec(t, "ALTER SEQUENCE ids RESTART 7")
	f.Away.Direct().Expect(t, "SELECT indexname, nextval('ids') FROM pg_indexes WHERE schemaname = 'public' AND indexname <> 'parent_pkey'", "twin|7")

	f = fixture.NewSiblings(t, harness.MySQL, "")
	f.Away.Exec(t, "CREATE TRIGGER zero BEFORE INSERT ON parent FOR EACH ROW SET NEW.id = 0")
	f.Exec(t, "DROP TRIGGER IF EXISTS zero")
	harness.ExpectNothingInstalled(t, f.Away)

	f = fixture.NewFamily(t, harness.SQLite, "")
	f.Away.Exec(t, "CREATE INDEX far ON child (pid)")
	f.Exec(t, "DROP INDEX far")
	f = fixture.NewFamily(t, harness.MySQL, "")
	f.Away.Exec(t, "CREATE INDEX far ON child (pid)")
	f.Refuses(t, "DROP INDEX IF EXISTS far", "member away speaks mysql")
}

func TestPreparedStatementsFollowTheApplicationsDDL(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewSiblings(t, k, "")
		f.Exec(t, "CREATE TABLE toy (pid integer, v decimal(9,1))")
		f.Exec(t, "INSERT INTO toy VALUES (1, 1.5)")
		var prepared []*sql.Stmt
		for _, from := range []string{"toy", "toy JOIN parent ON id = pid"} {
			s, err := f.DB.Prepare("SELECT toy.* FROM " + from + " WHERE pid = ?")
			harness.Check(t, err)
			defer s.Close()
			prepared = append(prepared, s)
		}
		expect := func(want string) {
			t.Helper()
			// A text that comes again is prepared in its member too.
			for _, s := range slices.Repeat(prepared, 3) {
				a, err := harness.ReadAnswer(s.Query(1))
				harness.Check(t, err)
				harness.ExpectPrinted(t, a.Rows, "["+want+"]")
			}
		}
		expect("1|1.5")
		f.Exec(t, "ALTER TABLE toy "+map[*harness.Kind]string{harness.Postgres: "ALTER v TYPE", harness.MySQL: "MODIFY v"}[k]+" decimal(9,3)")
		expect("1|1.500")
		f.Verbatim("home").Exec(t, "ALTER TABLE toy ADD w integer DEFAULT 2")
		expect("1|1.500|2")

		tx, c := f.Begin(t)
		c.Exec(t, "ALTER TABLE toy DROP COLUMN v")
		c.Expect(t, "SELECT toy.* FROM toy JOIN parent ON id = pid", "1|2")
		if k == harness.Postgres {
			harness.Check(t, tx.Rollback())
			expect("1|1.500|2")
		} else {
			harness.Check(t, tx.Commit())
			expect("1|2")
		}
	})
}
