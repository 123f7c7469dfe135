package session

import (
	"cmp"
	"database/sql"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/driver"
	"github.com/mediator/mediator/internal/testdb"
)

var settingsTables = map[*harness.Kind]string{
	harness.Postgres: `CREATE TABLE t (id int PRIMARY KEY, n int, s varchar(20), code text DEFAULT 'ab', f float8 DEFAULT 0.1::float8 + 0.2, b bytea DEFAULT 'a',
		span interval DEFAULT '1 day', d date DEFAULT '2023-01-01', at timestamptz DEFAULT '2023-01-01 12:00Z')`,
	harness.MySQL: `CREATE TABLE t (id int PRIMARY KEY, n int, s varchar(20), code char(4) DEFAULT 'ab', d date DEFAULT '2023-01-01',
		at timestamp NULL DEFAULT '2023-01-01 12:00:00')`,
	harness.SQLite: "CREATE TABLE t (id integer PRIMARY KEY, n integer, s text)",
}

const settingsJoin = "m.t JOIN side.one ON one.k = t.n"

// settingsWorld is a member m with 50 rows in t, which all join the row of another member.
type settingsWorld struct{ m, side harness.Member }

func newSettingsWorld(t *testing.T, k *harness.Kind, before ...string) settingsWorld {
	m := harness.NewMember(t, "m", k, append(before, settingsTables[k])...)
	rows := make([]string, 50)
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d, 1, 'José')", i+1)
	}
	m.Exec(t, "INSERT INTO t (id, n, s) VALUES "+strings.Join(rows, ", "))
	return settingsWorld{m, harness.NewMember(t, "side", harness.SQLite, "CREATE TABLE one (k integer PRIMARY KEY)", "INSERT INTO one VALUES (1)")}
}

// connect reaches m as spec says, in m's dialect.
func (w settingsWorld) connect(t *testing.T, spec driver.Member) harness.Mediator {
	spec.Name = w.m.Alias
	config := driver.Config{Members: []driver.Member{spec, {Name: w.side.Alias, DSN: w.side.URL}}}
	if w.m.Kind == harness.MySQL {
		config.Dialect = "mysql"
	}
	connector, err := driver.NewConnector(config)
	harness.Check(t, err)
	return harness.Adopt(t, sql.OpenDB(connector))
}

// dsns gives m with a setting to the mediator, and to a driver.
func (w settingsWorld) dsns(t *testing.T, s hostileSetting) (ours, driverName, theirs string) {
	switch s.kind {
	case harness.Postgres:
		ours = w.m.WithParams(t, s.name+"="+url.PathEscape(strings.Trim(s.value, "'"))).URL
		if s.name == "client_encoding" || s.name == "DateStyle" {
			return "pgx:" + ours, "pgx", ours // lib/pq takes neither.
		}
		return ours, "postgres", ours
	case harness.MySQL:
		cfg := w.m.MySQLConfig(t)
		cfg.Params = map[string]string{s.name: s.value}
		return "mysql:" + cfg.FormatDSN(), "mysql", cfg.FormatDSN()
	}
	theirs = w.m.Name + "?_pragma=busy_timeout(30000)&_pragma=synchronous(off)&_pragma=" + s.name + "(" + s.value + ")"
	return "sqlite:" + theirs, "sqlite", theirs
}

// work reads, writes, indexes and copies m. Each step must be right, or fail as
// excuse says. writer stands for another program.
func (w settingsWorld) work(t *testing.T, db harness.Mediator, writer *sql.DB, excuse string) {
	t.Helper()
	excused := func(what string, err error) bool {
		t.Helper()
		if err != nil && (excuse == "" || !regexp.MustCompile("(?i)"+excuse).MatchString(err.Error())) {
			t.Errorf("%s\n%v", what, err)
		}
		return err != nil
	}
	run := func(statement string) bool {
		t.Helper()
		return !excused(statement, db.Attempt(t.Context(), statement))
	}
	agrees := func(c harness.Client) {
		t.Helper()
		const query = "SELECT t.id, t.s FROM " + settingsJoin + " WHERE t.s LIKE 'Jos_%'"
		if got, err := c.Try(t.Context(), query); !excused(query, err) {
			if diff := harness.DiffRows(got.Rows, w.m.Direct().Query(t, "SELECT id, s FROM t").Rows, false); diff != "" {
				t.Errorf("plan %s: %s", c.Plan, diff)
			}
		}
	}
	agrees(db.Live())
	if w.m.Kind != harness.SQLite {
		uncommitted, err := w.m.Begin("INSERT INTO t (id, n, s) VALUES (999, 1, 'José')")
		harness.Check(t, err)
		agrees(db.Live())
		harness.Check(t, uncommitted.Rollback())
	}
	indexed := run("CREATE JOIN INDEX i ON " + settingsJoin + " INCLUDE (*)")
	if run("UPDATE m.t SET s = 'Josè' WHERE n IN (SELECT k FROM side.one) AND id > 0") {
		w.m.Direct().Expect(t, "SELECT count(*) FROM t WHERE "+w.exactly("s", "Josè"), "50")
	}
	// The triggers must neither fail under the writer's settings, nor log anything else.
	other := w.m
	other.DB = writer
	excused("another program's write", other.Commit("UPDATE t SET id = 51 WHERE id = 1"))
	w.m.Exec(t, "UPDATE t SET s = 'Josy' WHERE id = 2")
	agrees(db.Live())
	if indexed {
		agrees(db.Indexed())
		db.Expect(t, "SELECT builds FROM mediator.indexes", "1")
		run("DROP JOIN INDEX i")
	}
	if run("CREATE SNAPSHOT OF m") && run("CREATE SNAPSHOT OF side") {
		agrees(db.FromSnapshots())
	}
	w.m.Exec(t, "UPDATE t SET id = 1 WHERE id = 51", "UPDATE t SET s = 'José'")
}

func (w settingsWorld) exactly(column, text string) string {
	if w.m.Kind == harness.MySQL {
		return fmt.Sprintf("HEX(%s) = '%X'", column, text)
	}
	return column + " = '" + text + "'"
}

// expectSameJoined expects an expression to be the same alone and joined. Unless pinned,
// the join may be refused by the setting's name.
func (s hostileSetting) expectSameJoined(t *testing.T, db harness.Client, pinned bool) {
	t.Helper()
	if s.probe == "" {
		return
	}
	alone := db.Query(t, "SELECT "+s.probe+" FROM m.t WHERE t.id = 3")
	query := "SELECT " + s.probe + " FROM " + settingsJoin + " WHERE t.id = 3"
	joined, err := db.Try(t.Context(), query)
	switch {
	case err != nil && pinned:
		t.Errorf("%s\n%v", query, err)
	case err != nil:
		harness.ExpectError(t, query, err, "member m", s.name)
	case !slices.Equal(joined.Rows, alone.Rows):
		t.Errorf("%s is %q alone and %q joined", s.probe, alone.Rows, joined.Rows)
	}
}

func (s hostileSetting) applies(t *testing.T, m harness.Member) bool {
	if s.kind != harness.MySQL {
		return true
	}
	return (s.only == "" || m.IsMariaDB(t)) && len(m.Direct().Query(t, "SHOW SESSION VARIABLES WHERE variable_name = '"+s.name+"'").Rows) > 0
}

func TestHostileSettingsChangeNoAnswer(t *testing.T) {
	t.Parallel()
	for _, s := range hostileSettings {
		t.Run(s.kind.Name+" "+s.name+"="+s.value, func(t *testing.T) {
			t.Parallel()
			var before []string
			if s.name == "encoding" { // Only a new file takes it.
				before = append(before, "PRAGMA encoding = "+s.value)
			}
			w := newSettingsWorld(t, s.kind, before...)
			if !s.applies(t, w.m) {
				t.Skip("the other server has it")
			}
			ours, driverName, theirs := w.dsns(t, s)
			hostile := harness.OpenDB(t, driverName, theirs)
			if s.probe != "" {
				query := "SELECT " + s.probe + " FROM t WHERE id = 3"
				if plain := w.m.Direct().Query(t, query).Rows; slices.Equal(plain, harness.Client{On: hostile}.Query(t, query).Rows) {
					t.Errorf("the value is not hostile: %s stays %q", s.probe, plain)
				}
			}
			named := s.name + "|" + cmp.Or(s.stops, s.name)
			t.Run("in the DSN", func(t *testing.T) {
				db, excuse := w.connect(t, driver.Member{DSN: ours}), s.stops
				// An encoding that the DSN asks for stays, and no text is safe under it.
				if strings.EqualFold(strings.Trim(s.value, "'"), "latin1") {
					excuse = named
				}
				s.expectSameJoined(t, db.Client, false)
				w.work(t, db, hostile, excuse)
			})
			t.Run("borrowed", func(t *testing.T) {
				db := w.connect(t, driver.Member{DB: hostile})
				s.expectSameJoined(t, db.Client, false)
				w.work(t, db, hostile, named)
			})
			if s.probe != "" && s.name != "DateStyle" && s.name != "TimeZone" && s.name != "time_zone" {
				t.Run("by SET", func(t *testing.T) {
					conn, err := w.connect(t, driver.Member{DSN: w.m.URL}).DB.Conn(t.Context())
					harness.Check(t, err)
					defer conn.Close()
					session := harness.Client{On: conn}
					s.expectSameJoined(t, session, true)
					session.Exec(t, "SET "+s.name+" = "+s.value)
					s.expectSameJoined(t, session, false)
				})
			}
			if s.kind == harness.Postgres && fixture.ListedSettings(t, harness.Postgres)[s.name] == "pinned" {
				t.Run("in the database", func(t *testing.T) {
					w.m.Exec(t, "ALTER DATABASE "+w.m.Name+" SET "+s.name+" = "+s.value)
					db := w.connect(t, driver.Member{DSN: w.m.URL})
					s.expectSameJoined(t, db.Client, true)
					w.work(t, db, hostile, "")
				})
			}
		})
	}
}

func TestSettingsOfTheDSNStayForWhatPassesThrough(t *testing.T) {
	t.Parallel()
	w := newSettingsWorld(t, harness.MySQL)
	db := w.connect(t, driver.Member{DSN: w.m.WithParams(t, "div_precision_increment=6&sql_safe_updates=1&"+sqlMode("ANSI_QUOTES")).URL})
	db.Expect(t, `SELECT "n" / 3 FROM m.t WHERE id = 1`, "0.333333")
	db.Refuses(t, "DELETE FROM m.t", "safe update")
	db.Expect(t, "SELECT count(*) FROM "+settingsJoin, "50")
	db.Exec(t, "CREATE VIEW thirds AS SELECT t.n / 3 AS third FROM "+settingsJoin)
	db.Refuses(t, "SELECT third FROM thirds", "div_precision_increment = '6'", "SET div_precision_increment = 4")
	db.Refuses(t, `DELETE FROM m.t WHERE id > 0 AND "s" = 's' AND n IN (SELECT k FROM side.one)`, "ANSI_QUOTES")
	db.TakeSnapshot(t, "m")
	db.TakeSnapshot(t, "side")
	db.FromSnapshots().Refuses(t, "SELECT avg(t.n) FROM "+settingsJoin, "div_precision_increment")
}

func TestSettingsThatBearOnArguments(t *testing.T) {
	t.Parallel()
	w := newSettingsWorld(t, harness.MySQL)
	db := w.connect(t, driver.Member{DSN: w.m.WithParams(t, "collation=utf8mb4_bin&"+sqlMode("NO_BACKSLASH_ESCAPES")).URL})
	const like = "SELECT count(*) FROM " + settingsJoin + " WHERE LOWER(t.s) LIKE ? AND DATE_FORMAT(t.d, '%Y-%m') = '2023-01'"
	db.ExpectWith(t, like, []any{"jos%"}, "50")
	_, err := db.Try(t.Context(), like, `jos\%`)
	harness.ExpectError(t, like, err, "NO_BACKSLASH_ESCAPES")
	db.Refuses(t, "SELECT CASE WHEN t.n = 1 THEN 'a' END = 'A' FROM "+settingsJoin, "collation_connection")
}

func TestPlannedWritesHeedAReadOnlyMember(t *testing.T) {
	t.Parallel()
	for k, param := range map[*harness.Kind]string{harness.Postgres: "default_transaction_read_only=on", harness.SQLite: "_pragma=query_only(1)"} {
		w := newSettingsWorld(t, k)
		db := w.connect(t, driver.Member{DSN: w.m.WithParams(t, param).URL})
		db.Refuses(t, "UPDATE m.t SET s = 'x' FROM side.one WHERE one.k = t.n", "read.?only")
		db.Refuses(t, "INSERT INTO m.t (id) SELECT k + 50 FROM side.one", "read.?only")
		db.Exec(t, "INSERT INTO side.one SELECT id FROM m.t WHERE id = 2")
		w.m.Direct().Expect(t, "SELECT count(*), max(s) FROM t", "50|José")
	}
}

func TestBorrowedPoolThatChangesIsNoticed(t *testing.T) {
	t.Parallel()
	w := newSettingsWorld(t, harness.MySQL)
	pool := harness.OpenDB(t, "mysql", w.m.MySQLConfig(t).FormatDSN())
	pool.SetMaxOpenConns(1)
	db := w.connect(t, driver.Member{DB: pool})
	const query = "SELECT t.id FROM " + settingsJoin
	db.Query(t, query)
	harness.Client{On: pool}.Exec(t, "SET sql_select_limit = 20")
	harness.Eventually(t, query, func() string {
		if err := db.Attempt(t.Context(), query); err == nil || !strings.Contains(err.Error(), "sql_select_limit") {
			return fmt.Sprint("the error is ", err)
		}
		return ""
	})
	harness.Client{On: pool}.Exec(t, "SET sql_select_limit = DEFAULT")
	db.Expect(t, "SELECT count(*) FROM "+settingsJoin, "50")
}

func TestPgxOnALatin1Database(t *testing.T) {
	t.Parallel()
	latin1 := &harness.Kind{Name: "postgres", Analyze: "ANALYZE ", Create: testdb.PostgresLatin1}
	m := harness.NewMember(t, "m", latin1, settingsTables[harness.Postgres], "INSERT INTO t (id, n, s) VALUES (1, 1, 'José')")
	w := settingsWorld{m, harness.NewMember(t, "side", harness.SQLite, "CREATE TABLE one (k integer PRIMARY KEY, s text)", "INSERT INTO one VALUES (1, 'José')")}
	const join = "m.t JOIN side.one ON one.s = t.s"
	db := w.connect(t, driver.Member{DSN: "pgx:" + m.URL})
	db.ForPlans(t, join, func(t *testing.T, c harness.Client) { c.Expect(t, "SELECT t.s FROM "+join, "José") })
	db.Exec(t, "INSERT INTO m.t (id, s) SELECT 2, s FROM side.one")
	db.Exec(t, "INSERT INTO m.t (id, s) VALUES (3, $1)", "José")
	m.Direct().Expect(t, "SELECT DISTINCT s, length(s) FROM t", "José|4")

	borrowed := w.connect(t, driver.Member{DB: harness.OpenDB(t, "pgx", m.URL)})
	borrowed.Refuses(t, "SELECT t.s FROM "+join, "client_encoding = 'LATIN1'", "UTF8")
	borrowed.Refuses(t, "INSERT INTO m.t (id, s) SELECT 4, s FROM side.one", "client_encoding")
}

func TestOpaqueValuesPrintAlikeUnderEveryPlan(t *testing.T) {
	t.Parallel()
	const hostile = "IntervalStyle = iso_8601; bytea_output = escape; extra_float_digits = -3; DateStyle = 'German'; TimeZone = 'Asia/Kathmandu'"
	columns := []struct{ declared, value, setting string }{
		{"interval[]", `{"1 day 2 hours"}`, "IntervalStyle=iso_8601"},
		{"pair", `("1 day",)`, "IntervalStyle=sql_standard"},
		{"bytea[]", `{a}`, "bytea_output=escape"},
		{"point", "(0.30000000000000004,1)", "extra_float_digits=0"},
		{"daterange", "[2023-01-02,2023-03-04)", "DateStyle=German"},
		{"tstzmultirange", `{["2023-01-02 00:00Z",)}`, "TimeZone=America/New_York"},
	}
	for _, c := range columns {
		t.Run(c.declared, func(t *testing.T) {
			t.Parallel()
			w := newSettingsWorld(t, harness.Postgres, "CREATE TYPE pair AS (a interval, b int)")
			w.m.Exec(t, "ALTER TABLE t ADD v "+c.declared+" DEFAULT '"+c.value+"'", "DELETE FROM t WHERE id > 1",
				"ALTER DATABASE "+w.m.Name+" SET IntervalStyle = postgres_verbose", "ALTER DATABASE "+w.m.Name+" SET bytea_output = escape")
			const index = "CREATE JOIN INDEX i ON " + settingsJoin + " INCLUDE (*)"
			db := w.connect(t, driver.Member{DSN: w.m.URL})
			db.Exec(t, index)
			harness.Check(t, w.m.Commit("SET LOCAL "+strings.ReplaceAll(hostile, "; ", "; SET LOCAL "), "INSERT INTO t (id, n) VALUES (2, 1)"))
			alone := db.Query(t, "SELECT t.id, t.v FROM m.t").Rows
			db.Live().Expect(t, "SELECT t.id, t.v FROM "+settingsJoin, alone...)
			db.Indexed().Expect(t, "SELECT t.id, t.v FROM "+settingsJoin, alone...)

			other := w.connect(t, driver.Member{DSN: "pgx:" + w.m.WithParams(t, c.setting).URL})
			name, _, _ := strings.Cut(c.setting, "=")
			other.Refuses(t, index, "column v", name)
		})
	}
}

func TestInfiniteIntervalsAreRefusedUnderEveryPlan(t *testing.T) {
	t.Parallel()
	w := newSettingsWorld(t, harness.Postgres)
	if testdb.PostgresMajor(t, &w.m.Database) < 17 {
		t.Skip("the server has no infinite intervals")
	}
	db := w.connect(t, driver.Member{DSN: w.m.URL})
	db.Exec(t, "CREATE JOIN INDEX i ON "+settingsJoin+" INCLUDE (*)")
	w.m.Exec(t, "UPDATE t SET span = 'infinity' WHERE id = 1", "UPDATE t SET span = '-infinity' WHERE id = 2")
	for _, c := range []harness.Client{db.Live(), db.Indexed(), db.Client} {
		c.Refuses(t, "SELECT t.span FROM "+settingsJoin+" WHERE t.id = 1", "infinity")
		c.Refuses(t, "SELECT t.span FROM "+settingsJoin+" WHERE t.id = 2", "infinity")
	}
	db.Refuses(t, "SELECT 1 FROM "+settingsJoin+" WHERE t.id = 3 AND t.span < 'infinity'", "infinity is not supported")
	db.Refuses(t, "CREATE SNAPSHOT OF m", "infinity")
	db.Expect(t, "SELECT count(*) FROM "+settingsJoin, "50")
}
