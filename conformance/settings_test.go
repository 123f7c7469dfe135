package conformance

import (
	"cmp"
	"database/sql"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/driver"
	"github.com/mediator/mediator/internal/testdb"
)

var settingsTables = map[*kind]string{
	pg: `CREATE TABLE t (id int PRIMARY KEY, n int, s varchar(20), code text DEFAULT 'ab', f float8 DEFAULT 0.1::float8 + 0.2, b bytea DEFAULT 'a',
		span interval DEFAULT '1 day', d date DEFAULT '2023-01-01', at timestamptz DEFAULT '2023-01-01 12:00Z')`,
	my: `CREATE TABLE t (id int PRIMARY KEY, n int, s varchar(20), code char(4) DEFAULT 'ab', d date DEFAULT '2023-01-01',
		at timestamp NULL DEFAULT '2023-01-01 12:00:00')`,
	sq: "CREATE TABLE t (id integer PRIMARY KEY, n integer, s text)",
}

const settingsJoin = "m.t JOIN side.one ON one.k = t.n"

// settingsWorld is a member m with 50 rows in t, which all join the row of another member.
type settingsWorld struct{ m, side member }

func newSettingsWorld(t *testing.T, k *kind, before ...string) settingsWorld {
	m := newMember(t, "m", k, append(before, settingsTables[k])...)
	rows := make([]string, 50)
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d, 1, 'José')", i+1)
	}
	m.Exec(t, "INSERT INTO t (id, n, s) VALUES "+strings.Join(rows, ", "))
	return settingsWorld{m, newMember(t, "side", sq, "CREATE TABLE one (k integer PRIMARY KEY)", "INSERT INTO one VALUES (1)")}
}

// connect reaches m as spec says, in m's dialect.
func (w settingsWorld) connect(t *testing.T, spec driver.Member) mediator {
	spec.Name = w.m.name
	config := driver.Config{Members: []driver.Member{spec, {Name: w.side.name, DSN: w.side.URL}}}
	if w.m.kind == my {
		config.Dialect = "mysql"
	}
	connector, err := driver.NewConnector(config)
	check(t, err)
	return adopt(t, sql.OpenDB(connector))
}

// dsns gives m with a setting to the mediator, and to a driver.
func (w settingsWorld) dsns(t *testing.T, s hostileSetting) (ours, driverName, theirs string) {
	switch s.kind {
	case pg:
		ours = w.m.withParams(t, s.name+"="+url.PathEscape(strings.Trim(s.value, "'"))).URL
		if s.name == "client_encoding" || s.name == "DateStyle" {
			return "pgx:" + ours, "pgx", ours // lib/pq takes neither.
		}
		return ours, "postgres", ours
	case my:
		cfg := w.m.mysqlConfig(t)
		cfg.Params = map[string]string{s.name: s.value}
		return "mysql:" + cfg.FormatDSN(), "mysql", cfg.FormatDSN()
	}
	theirs = w.m.Name + "?_pragma=busy_timeout(30000)&_pragma=synchronous(off)&_pragma=" + s.name + "(" + s.value + ")"
	return "sqlite:" + theirs, "sqlite", theirs
}

func openDirectly(t *testing.T, driverName, dsn string) *sql.DB {
	db, err := sql.Open(driverName, dsn)
	check(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

// work reads, writes, indexes and copies m. Each step must be right, or fail as
// excuse says. writer stands for another program.
func (w settingsWorld) work(t *testing.T, db mediator, writer *sql.DB, excuse string) {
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
		return !excused(statement, db.attempt(t.Context(), statement))
	}
	agrees := func(c client) {
		t.Helper()
		const query = "SELECT t.id, t.s FROM " + settingsJoin + " WHERE t.s LIKE 'Jos_%'"
		if got, err := c.try(t.Context(), query); !excused(query, err) {
			if diff := diffRows(got.rows, w.m.direct().query(t, "SELECT id, s FROM t").rows, false); diff != "" {
				t.Errorf("plan %s: %s", c.plan, diff)
			}
		}
	}
	agrees(db.live())
	if w.m.kind != sq {
		uncommitted, err := w.m.begin("INSERT INTO t (id, n, s) VALUES (999, 1, 'José')")
		check(t, err)
		agrees(db.live())
		check(t, uncommitted.Rollback())
	}
	indexed := run("CREATE JOIN INDEX i ON " + settingsJoin + " INCLUDE (*)")
	if run("UPDATE m.t SET s = 'Josè' WHERE n IN (SELECT k FROM side.one) AND id > 0") {
		w.m.direct().expect(t, "SELECT count(*) FROM t WHERE "+w.exactly("s", "Josè"), "50")
	}
	// The triggers must neither fail under the writer's settings, nor log anything else.
	other := w.m
	other.DB = writer
	excused("another program's write", other.commit("UPDATE t SET id = 51 WHERE id = 1"))
	w.m.Exec(t, "UPDATE t SET s = 'Josy' WHERE id = 2")
	agrees(db.live())
	if indexed {
		agrees(db.indexed())
		db.expect(t, "SELECT builds FROM mediator.indexes", "1")
		run("DROP JOIN INDEX i")
	}
	if run("CREATE SNAPSHOT OF m") && run("CREATE SNAPSHOT OF side") {
		agrees(db.copies())
	}
	w.m.Exec(t, "UPDATE t SET id = 1 WHERE id = 51", "UPDATE t SET s = 'José'")
}

func (w settingsWorld) exactly(column, text string) string {
	if w.m.kind == my {
		return fmt.Sprintf("HEX(%s) = '%X'", column, text)
	}
	return column + " = '" + text + "'"
}

// expectSameJoined expects an expression to be the same alone and joined. Unless pinned,
// the join may be refused by the setting's name.
func (s hostileSetting) expectSameJoined(t *testing.T, db client, pinned bool) {
	t.Helper()
	if s.probe == "" {
		return
	}
	alone := db.query(t, "SELECT "+s.probe+" FROM m.t WHERE t.id = 3")
	query := "SELECT " + s.probe + " FROM " + settingsJoin + " WHERE t.id = 3"
	joined, err := db.try(t.Context(), query)
	switch {
	case err != nil && pinned:
		t.Errorf("%s\n%v", query, err)
	case err != nil:
		expectError(t, query, err, "member m", s.name)
	case !slices.Equal(joined.rows, alone.rows):
		t.Errorf("%s is %q alone and %q joined", s.probe, alone.rows, joined.rows)
	}
}

func (s hostileSetting) applies(t *testing.T, m member) bool {
	if s.kind != my {
		return true
	}
	return (s.only == "" || m.isMariaDB(t)) && len(m.direct().query(t, "SHOW SESSION VARIABLES WHERE variable_name = '"+s.name+"'").rows) > 0
}

func TestHostileSettingsChangeNoAnswer(t *testing.T) {
	t.Parallel()
	for _, s := range hostileSettings {
		t.Run(s.kind.name+" "+s.name+"="+s.value, func(t *testing.T) {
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
			hostile := openDirectly(t, driverName, theirs)
			if s.probe != "" {
				query := "SELECT " + s.probe + " FROM t WHERE id = 3"
				if plain := w.m.direct().query(t, query).rows; slices.Equal(plain, client{on: hostile}.query(t, query).rows) {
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
				s.expectSameJoined(t, db.client, false)
				w.work(t, db, hostile, excuse)
			})
			t.Run("borrowed", func(t *testing.T) {
				db := w.connect(t, driver.Member{DB: hostile})
				s.expectSameJoined(t, db.client, false)
				w.work(t, db, hostile, named)
			})
			if s.probe != "" && s.name != "DateStyle" && s.name != "TimeZone" && s.name != "time_zone" {
				t.Run("by SET", func(t *testing.T) {
					conn, err := w.connect(t, driver.Member{DSN: w.m.URL}).db.Conn(t.Context())
					check(t, err)
					defer conn.Close()
					session := client{on: conn}
					s.expectSameJoined(t, session, true)
					session.exec(t, "SET "+s.name+" = "+s.value)
					s.expectSameJoined(t, session, false)
				})
			}
			if s.kind == pg && listedSettings(t, pg)[s.name] == "pinned" {
				t.Run("in the database", func(t *testing.T) {
					w.m.Exec(t, "ALTER DATABASE "+w.m.Name+" SET "+s.name+" = "+s.value)
					db := w.connect(t, driver.Member{DSN: w.m.URL})
					s.expectSameJoined(t, db.client, true)
					w.work(t, db, hostile, "")
				})
			}
		})
	}
}

func TestSettingsOfTheDSNStayForWhatPassesThrough(t *testing.T) {
	t.Parallel()
	w := newSettingsWorld(t, my)
	db := w.connect(t, driver.Member{DSN: w.m.withParams(t, "div_precision_increment=6&sql_safe_updates=1&"+sqlMode("ANSI_QUOTES")).URL})
	db.expect(t, `SELECT "n" / 3 FROM m.t WHERE id = 1`, "0.333333")
	db.refuses(t, "DELETE FROM m.t", "safe update")
	db.expect(t, "SELECT count(*) FROM "+settingsJoin, "50")
	db.exec(t, "CREATE VIEW thirds AS SELECT t.n / 3 AS third FROM "+settingsJoin)
	db.refuses(t, "SELECT third FROM thirds", "div_precision_increment = '6'", "SET div_precision_increment = 4")
	db.refuses(t, `DELETE FROM m.t WHERE id > 0 AND "s" = 's' AND n IN (SELECT k FROM side.one)`, "ANSI_QUOTES")
	db.take(t, "m")
	db.take(t, "side")
	db.copies().refuses(t, "SELECT avg(t.n) FROM "+settingsJoin, "div_precision_increment")
}

func TestSettingsThatBearOnArguments(t *testing.T) {
	t.Parallel()
	w := newSettingsWorld(t, my)
	db := w.connect(t, driver.Member{DSN: w.m.withParams(t, "collation=utf8mb4_bin&"+sqlMode("NO_BACKSLASH_ESCAPES")).URL})
	const like = "SELECT count(*) FROM " + settingsJoin + " WHERE LOWER(t.s) LIKE ? AND DATE_FORMAT(t.d, '%Y-%m') = '2023-01'"
	db.expectWith(t, like, []any{"jos%"}, "50")
	_, err := db.try(t.Context(), like, `jos\%`)
	expectError(t, like, err, "NO_BACKSLASH_ESCAPES")
	db.refuses(t, "SELECT CASE WHEN t.n = 1 THEN 'a' END = 'A' FROM "+settingsJoin, "collation_connection")
}

func TestPlannedWritesHeedAReadOnlyMember(t *testing.T) {
	t.Parallel()
	for k, param := range map[*kind]string{pg: "default_transaction_read_only=on", sq: "_pragma=query_only(1)"} {
		w := newSettingsWorld(t, k)
		db := w.connect(t, driver.Member{DSN: w.m.withParams(t, param).URL})
		db.refuses(t, "UPDATE m.t SET s = 'x' FROM side.one WHERE one.k = t.n", "read.?only")
		db.refuses(t, "INSERT INTO m.t (id) SELECT k + 50 FROM side.one", "read.?only")
		db.exec(t, "INSERT INTO side.one SELECT id FROM m.t WHERE id = 2")
		w.m.direct().expect(t, "SELECT count(*), max(s) FROM t", "50|José")
	}
}

func TestBorrowedPoolThatChangesIsNoticed(t *testing.T) {
	t.Parallel()
	w := newSettingsWorld(t, my)
	pool := openDirectly(t, "mysql", w.m.mysqlConfig(t).FormatDSN())
	pool.SetMaxOpenConns(1)
	db := w.connect(t, driver.Member{DB: pool})
	const query = "SELECT t.id FROM " + settingsJoin
	db.query(t, query)
	client{on: pool}.exec(t, "SET sql_select_limit = 20")
	eventually(t, query, func() string {
		if err := db.attempt(t.Context(), query); err == nil || !strings.Contains(err.Error(), "sql_select_limit") {
			return fmt.Sprint("the error is ", err)
		}
		return ""
	})
	client{on: pool}.exec(t, "SET sql_select_limit = DEFAULT")
	db.expect(t, "SELECT count(*) FROM "+settingsJoin, "50")
}

func TestPgxOnALatin1Database(t *testing.T) {
	t.Parallel()
	latin1 := &kind{name: "postgres", analyze: "ANALYZE ", create: testdb.PostgresLatin1}
	m := newMember(t, "m", latin1, settingsTables[pg], "INSERT INTO t (id, n, s) VALUES (1, 1, 'José')")
	w := settingsWorld{m, newMember(t, "side", sq, "CREATE TABLE one (k integer PRIMARY KEY, s text)", "INSERT INTO one VALUES (1, 'José')")}
	const join = "m.t JOIN side.one ON one.s = t.s"
	db := w.connect(t, driver.Member{DSN: "pgx:" + m.URL})
	db.forPlans(t, join, func(t *testing.T, c client) { c.expect(t, "SELECT t.s FROM "+join, "José") })
	db.exec(t, "INSERT INTO m.t (id, s) SELECT 2, s FROM side.one")
	db.exec(t, "INSERT INTO m.t (id, s) VALUES (3, $1)", "José")
	m.direct().expect(t, "SELECT DISTINCT s, length(s) FROM t", "José|4")

	borrowed := w.connect(t, driver.Member{DB: openDirectly(t, "pgx", m.URL)})
	borrowed.refuses(t, "SELECT t.s FROM "+join, "client_encoding = 'LATIN1'", "UTF8")
	borrowed.refuses(t, "INSERT INTO m.t (id, s) SELECT 4, s FROM side.one", "client_encoding")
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
			w := newSettingsWorld(t, pg, "CREATE TYPE pair AS (a interval, b int)")
			w.m.Exec(t, "ALTER TABLE t ADD v "+c.declared+" DEFAULT '"+c.value+"'", "DELETE FROM t WHERE id > 1",
				"ALTER DATABASE "+w.m.Name+" SET IntervalStyle = postgres_verbose", "ALTER DATABASE "+w.m.Name+" SET bytea_output = escape")
			const index = "CREATE JOIN INDEX i ON " + settingsJoin + " INCLUDE (*)"
			db := w.connect(t, driver.Member{DSN: w.m.URL})
			db.exec(t, index)
			check(t, w.m.commit("SET LOCAL "+strings.ReplaceAll(hostile, "; ", "; SET LOCAL "), "INSERT INTO t (id, n) VALUES (2, 1)"))
			alone := db.query(t, "SELECT t.id, t.v FROM m.t").rows
			db.live().expect(t, "SELECT t.id, t.v FROM "+settingsJoin, alone...)
			db.indexed().expect(t, "SELECT t.id, t.v FROM "+settingsJoin, alone...)

			other := w.connect(t, driver.Member{DSN: "pgx:" + w.m.withParams(t, c.setting).URL})
			name, _, _ := strings.Cut(c.setting, "=")
			other.refuses(t, index, "column v", name)
		})
	}
}

func TestInfiniteIntervalsAreRefusedUnderEveryPlan(t *testing.T) {
	t.Parallel()
	w := newSettingsWorld(t, pg)
	if testdb.PostgresMajor(t, &w.m.Database) < 17 {
		t.Skip("the server has no infinite intervals")
	}
	db := w.connect(t, driver.Member{DSN: w.m.URL})
	db.exec(t, "CREATE JOIN INDEX i ON "+settingsJoin+" INCLUDE (*)")
	w.m.Exec(t, "UPDATE t SET span = 'infinity' WHERE id = 1", "UPDATE t SET span = '-infinity' WHERE id = 2")
	for _, c := range []client{db.live(), db.indexed(), db.client} {
		c.refuses(t, "SELECT t.span FROM "+settingsJoin+" WHERE t.id = 1", "infinity")
		c.refuses(t, "SELECT t.span FROM "+settingsJoin+" WHERE t.id = 2", "infinity")
	}
	db.refuses(t, "SELECT 1 FROM "+settingsJoin+" WHERE t.id = 3 AND t.span < 'infinity'", "infinity is not supported")
	db.refuses(t, "CREATE SNAPSHOT OF m", "infinity")
	db.expect(t, "SELECT count(*) FROM "+settingsJoin, "50")
}
