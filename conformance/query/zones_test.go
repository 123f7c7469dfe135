package query

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/driver"
)

// zoneMoments lie around changes of the clocks in New York, São Paulo and on Lord Howe Island.
var zoneMoments = []string{
	"2022-03-01 02:00:00", "2022-03-12 07:30:00", "2022-03-13 02:30:00", "2022-03-13 03:15:00", "2022-03-13 06:59:59", "2022-03-13 07:00:00",
	"2022-11-05 05:30:00", "2022-11-06 01:30:00", "2022-11-06 05:30:00", "2022-11-06 06:30:00", "2022-11-06 07:30:00", "2022-02-13 07:30:00",
	"2017-10-15 00:00:00", "2017-10-15 12:00:00", "2022-10-01 15:45:00", "2022-12-31 23:59:59.5",
}

const zoneJoin = "a.e JOIN b.one ON one.k = e.k"

func newEvents(t *testing.T, name string) harness.Member {
	m := harness.NewMember(t, name, harness.Postgres, "CREATE TABLE e (id serial PRIMARY KEY, k integer DEFAULT 1, at timestamptz, wall timestamp, day date, written text)")
	for _, moment := range slices.Concat(zoneMoments, []string{"1880-06-01 12:00:00", "1965-04-25 07:30:00", "2090-07-01 03:00:00"}) {
		m.Exec(t, fmt.Sprintf("INSERT INTO e (at, wall, day, written) VALUES ('%[1]s+00', '%[1]s', '%[1]s', '%[1]s')", moment))
	}
	m.Exec(t, "INSERT INTO e DEFAULT VALUES")
	return m
}

func newOneRow(t *testing.T) harness.Member {
	return harness.NewMember(t, "b", harness.SQLite, "CREATE TABLE one (k integer PRIMARY KEY)", "INSERT INTO one VALUES (1)")
}

var zoneValues = []string{
	"at", "at::text", "at::date", "at::timestamp", "at::time::text", "wall::timestamptz", "day::timestamptz", "written::timestamptz", "at || ''",
	"concat(at, '!')", "concat_ws(',', at, wall)", "format('%s %L', at, at)", "to_json(at)::text", "json_build_object('at', at)::text",
	"jsonb_build_array(at, wall)::text", "coalesce(wall, at)", "greatest(at, wall)", "at - wall", "at = wall", "at > day",
	"extract(hour FROM at)", "extract(day FROM at)", "extract(epoch FROM at)", "extract(timezone FROM at)", "extract(timezone_hour FROM at)",
	"extract(timezone_minute FROM at)", "date_part('dow', at)", "date_trunc('hour', at)", "date_trunc('day', at)", "date_trunc('month', at)",
	"date_trunc('week', day)", "date_trunc('day', at, 'asia/tokyo')", "date_bin('1 day', at, '2022-01-01')",
	"to_char(at, 'YYYY-MM-DD HH24:MI TZ tz OF FMOF TZH:TZM')", "to_char(wall, 'HH24 TZ OF')", "to_char(day, 'DD HH24 OF')",
	"to_timestamp(written, 'YYYY-MM-DD HH24:MI')", "to_timestamp(left(written, 16) || ' +02', 'YYYY-MM-DD HH24:MI TZH')",
	"age(at, '2022-11-06 01:45-04')", "age(at, day)", "age(at)", "make_timestamptz(2022, 3, 13, id % 5, 30, 0)",
	"at + interval '1 day'", "at - interval '1 day'", "at + interval '24 hours'", "at + interval '1 month 1 day 1 hour'", "at - interval '1 month'",
	"at AT TIME ZONE 'Europe/Paris'", "day AT TIME ZONE 'UTC'", "(wall AT TIME ZONE 'UTC')::text", "timestamptz '2022-11-06 01:30'",
	"localtimestamp - (now() AT TIME ZONE 'UTC')", "current_date - now()::date", "array_agg(at) OVER (ORDER BY id ROWS 1 PRECEDING)",
	"(json_agg(at) OVER (ORDER BY id ROWS 1 PRECEDING))::text", "at::timestamp(0)", "at::timestamptz(0)", "at::varchar(13)",
	"count(*) OVER (ORDER BY at RANGE interval '1 day' PRECEDING)",
}

var zoneConditions = []string{
	"at >= '2022-03-01'", "at < '2022-11-06 01:30'", "at = '2022-03-13 02:00'", "at > date '2022-03-13'", "at::date = '2022-11-05'",
	"wall >= timestamptz '2022-03-13 07:20Z'", "wall < timestamptz '2022-03-13 07:20Z'", "wall <> timestamptz '2022-03-13 07:30Z'",
	"NOT (wall > timestamptz '2022-11-06 05:45Z')", "wall < now()", "day >= timestamptz '2017-10-15 02:30Z'",
	"wall IN (timestamptz '2022-03-13 07:30Z', timestamptz '2022-03-01 07:00Z')", "wall NOT IN (timestamptz '2022-03-13 07:15Z', timestamptz '2022-03-01 07:00Z')",
	"at::timestamp = '2022-11-06 01:30'", "at::timestamp <= '2022-11-06 01:15'", "at::timestamp > '2022-03-13 02:30'", "at IN ('2022-02-28 21:00', '2022-11-06 01:30')",
	"at = ANY('{2022-02-28 21:00,2022-11-06 01:30}')", "at IS DISTINCT FROM '2022-02-28 21:00'", "(at, id) > ('2022-03-01', 0)",
}

// expectAsAlone compares values and conditions in a join with the oracle's on e alone.
func expectAsAlone(t *testing.T, c, oracle harness.Client, values, conditions []string) {
	t.Helper()
	for _, v := range values {
		query := "SELECT id, " + v + " FROM "
		c.Expect(t, query+zoneJoin, oracle.Query(t, query+"e").Rows...)
	}
	for _, cond := range conditions {
		c.Expect(t, "SELECT id FROM "+zoneJoin+" WHERE "+cond, oracle.Query(t, "SELECT id FROM e WHERE "+cond).Rows...)
	}
}

func TestEveryPlanComputesInTheMembersZone(t *testing.T) {
	t.Parallel()
	a := harness.InZone(t, newEvents(t, "a"), "America/New_York")
	harness.Open(t, "", a, newOneRow(t)).ForPlans(t, zoneJoin, func(t *testing.T, c harness.Client) {
		expectAsAlone(t, c, a.Direct(), zoneValues, zoneConditions)
		const monthly = "SELECT date_trunc('month', at)::text, count(*) FROM %s WHERE at >= $1 GROUP BY 1"
		c.ExpectWith(t, fmt.Sprintf(monthly, zoneJoin), []any{"2022-03-01"}, a.Direct().Query(t, fmt.Sprintf(monthly, "e"), "2022-03-01").Rows...)
	})
}

func TestZonesAsPostgresNamesThem(t *testing.T) {
	t.Parallel()
	events, one := newEvents(t, "a"), newOneRow(t)
	for _, zone := range []string{
		"UTC", "Etc/GMT+5", "america/sao_paulo", "Australia/Lord_Howe", "Japan", "-7", "5.75", "+05:30", "MSK-3", "<-0030>0:30", "INTERVAL '-08:00'",
		"CET-1CEST,M3.5.0,M10.5.0/3", "AAA5BBB",
	} {
		t.Run(zone, func(t *testing.T) {
			a := harness.InZone(t, events, zone)
			expectAsAlone(t, harness.Open(t, "", a, one).Live(), a.Direct(), []string{strings.Join(slices.Concat(zoneValues, zoneConditions), ", ")}, zoneConditions[:8])
		})
	}
}

func TestUnknownZoneFailsOnlyWhatDependsOnIt(t *testing.T) {
	t.Parallel()
	a := harness.InZone(t, newEvents(t, "a"), "AAA5BBB,J60,J300")
	m := harness.Open(t, "", a, newOneRow(t))
	m.Refuses(t, "SELECT at::date FROM "+zoneJoin, "AAA5BBB,J60,J300", "mediator.timezone")
	m.Refuses(t, "SELECT id FROM "+zoneJoin+" WHERE at > '2022-03-01'", "AAA5BBB,J60,J300")
	expectAsAlone(t, m.Live(), a.Direct(), []string{"at", "extract(epoch FROM at)", "at + interval '1 hour'", "wall::date"}, []string{"at > '2022-03-01 00:00Z'"})
}

func TestConfiguredZone(t *testing.T) {
	t.Parallel()
	events, one := newEvents(t, "a"), newOneRow(t)
	for option, setting := range map[string]string{"america/new_york": "America/New_York", "+05:30": "5.5"} {
		m, oracle := harness.Open(t, "mediator.timezone="+option, harness.InZone(t, events, "Asia/Tokyo"), one), harness.InZone(t, events, setting).Direct()
		expectAsAlone(t, m.Live(), oracle, []string{"at::text"}, zoneConditions)
		m.Expect(t, "SELECT at::text FROM a.e", oracle.Query(t, "SELECT at::text FROM e").Rows...)
	}
	for _, option := range []string{"mediator.timezone=Mars/Olympus", "mediator.timezone=Local", "mediator.timezone=+25:00", "mediator.collation=klingon"} {
		_, err := sql.Open("mediator", harness.DSNOf(option, one))
		harness.ExpectError(t, option, err, `(timezone|collation).*(Mars|Local|25:00|klingon)`)
	}
}

func TestResultsComeInTheZone(t *testing.T) {
	t.Parallel()
	a := harness.InZone(t, newEvents(t, "a"), "America/New_York")
	var alone, joined time.Time
	harness.Check(t, a.DB.QueryRow("SELECT at FROM e WHERE id = 1").Scan(&alone))
	harness.Check(t, harness.Open(t, "", a, newOneRow(t)).DB.QueryRow("SELECT at FROM "+zoneJoin+" WHERE id = 1").Scan(&joined))
	if joined.String() != alone.String() {
		t.Errorf("joined it is %s, and alone %s", joined, alone)
	}
}

func TestSetTimeZoneBindsPlannedStatements(t *testing.T) {
	t.Parallel()
	a := newEvents(t, "a")
	m := harness.Open(t, "", a, newOneRow(t))
	conn, err := m.DB.Conn(t.Context())
	harness.Check(t, err)
	defer conn.Close()
	c := harness.Client{On: conn}
	for _, statement := range []string{
		"SET TIME ZONE 'America/New_York'", "BEGIN", "SET LOCAL TIME ZONE -3", "COMMIT", "SET TIME ZONE INTERVAL '+05:45' HOUR TO MINUTE",
		"BEGIN", "SET timezone = 'asia/tokyo'", "ROLLBACK", "SELECT set_config('timezone', 'UTC+3', false)", "RESET timezone",
	} {
		c.Exec(t, statement)
		expectAsAlone(t, c, c, []string{"at::text"}, []string{"at >= '2022-03-01'"})
	}
}

func TestMembersInOtherZonesGiveNoMix(t *testing.T) {
	t.Parallel()
	a := newEvents(t, "a")
	first := harness.InZone(t, harness.NewMember(t, "first", harness.Postgres), "America/New_York")
	m := harness.Open(t, "", first, harness.InZone(t, a, "Asia/Tokyo"), newOneRow(t))
	expectAsAlone(t, m.Live(), harness.InZone(t, a, "America/New_York").Direct(), append(zoneValues[:4:4], "to_hex(id::int8)", "unistr(written)"), zoneConditions)
	m.Refuses(t, "SELECT to_char(at, 'TMDay') FROM "+zoneJoin, "Asia/Tokyo", "America/New_York")
}

func TestPlannedWritesAndIndexesUseTheZone(t *testing.T) {
	t.Parallel()
	a, one, store := harness.InZone(t, newEvents(t, "a"), "America/New_York"), newOneRow(t), harness.NewStore(t)
	const filter = " WHERE at < '2022-03-01' AND wall::timestamptz >= '2022-01-01'"
	same := func(m harness.Mediator, oracle harness.Member) {
		t.Helper()
		m.Indexed().Expect(t, "SELECT id FROM "+zoneJoin+filter, oracle.Direct().Query(t, "SELECT id FROM e"+filter).Rows...)
	}
	m := harness.Open(t, store, a, one)
	m.Exec(t, "CREATE JOIN INDEX early ON "+zoneJoin+filter)
	same(m, a)
	m.Exec(t, "INSERT INTO a.e (k, at, wall, day, written) SELECT k, '2022-02-28 23:00', timestamptz '2022-03-01 04:00Z', timestamptz '2022-03-01 04:00Z', 'new' FROM b.one")
	a.Direct().Expect(t, "SELECT at, wall, day FROM e WHERE written = 'new'", "2022-03-01 04:00:00|2022-02-28 23:00:00|2022-02-28 00:00:00")
	same(m, a)
	harness.Check(t, m.DB.Close())

	// The checkpoint is of another zone.
	m = harness.Open(t, store+"; mediator.timezone=UTC", a, one)
	same(m, harness.InZone(t, a, "UTC"))
	harness.Check(t, m.DB.Close())

	harness.Open(t, "", a, one).Exec(t, "DELETE FROM a.e WHERE at >= '2022-03-01' AND k IN (SELECT k FROM b.one)")
	a.Direct().Expect(t, "SELECT max(at) FROM e", "2022-03-01 04:00:00")
}

func TestZoneIsRememberedWhileItsMemberIsDown(t *testing.T) {
	t.Parallel()
	direct, one, store := harness.InZone(t, newEvents(t, "a"), "America/New_York"), newOneRow(t), harness.NewStore(t)
	a, p := direct.Proxied(t)
	m := harness.Open(t, store, a, one)
	m.TakeSnapshot(t, "a")
	m.TakeSnapshot(t, "b")
	harness.Check(t, m.DB.Close())
	p.Cut()
	expectAsAlone(t, harness.Open(t, store, a, one).FromSnapshots(), direct.Direct(), zoneValues[:4], zoneConditions[:2])

	m = harness.Open(t, "", a, one, newEvents(t, "c"))
	const others = " FROM c.e JOIN b.one ON one.k = e.k WHERE id = 1"
	m.Expect(t, "SELECT at, wall::date"+others, "2022-03-01 02:00:00|2022-03-01 00:00:00")
	m.Refuses(t, "SELECT at::date"+others, "time zone", "mediator.timezone", "member a")
	p.Resume()
	m.Expect(t, "SELECT at::date"+others, "2022-02-28 00:00:00")
}

func TestZoneIsFoundOnAPoolOfOne(t *testing.T) {
	t.Parallel()
	a, one := harness.InZone(t, newEvents(t, "a"), "America/New_York"), newOneRow(t)
	want := a.Direct().Query(t, "SELECT at::text FROM e").Rows
	harness.Open(t, "a.max_conns=1", a, one).Expect(t, "SELECT at::text FROM "+zoneJoin, want...)

	a.DB.SetMaxOpenConns(1)
	connector, err := driver.NewConnector(driver.Config{Members: []driver.Member{{Name: "a", DB: a.DB}, {Name: "b", DSN: one.URL}}})
	harness.Check(t, err)
	_, tx := harness.Adopt(t, sql.OpenDB(connector)).Begin(t)
	tx.Exec(t, "UPDATE a.e SET k = 1")
	tx.Expect(t, "SELECT at::text FROM "+zoneJoin, want...)
}

func TestComparisonWithTheClockIsStillSent(t *testing.T) {
	t.Parallel()
	a := harness.InZone(t, newEvents(t, "a"), "America/New_York")
	got := harness.Open(t, "", a, newOneRow(t)).Expect(t, "SELECT id FROM "+zoneJoin+" WHERE wall > now() + interval '1 day'", "19")
	if rows := got.Report.Members["a"].Rows; rows != 1 {
		t.Errorf("the member sent %d rows", rows)
	}
}

func TestViewsFollowTheZoneOfTheirReader(t *testing.T) {
	t.Parallel()
	a := newEvents(t, "a")
	m := harness.Open(t, "", a, newOneRow(t))
	m.Exec(t, "CREATE VIEW days AS SELECT id, at::date AS day FROM "+zoneJoin)
	const first = "SELECT day::text FROM days WHERE id = 1"
	m.Expect(t, first, "2022-03-01")
	tx, c := m.Begin(t)
	c.Exec(t, "SET LOCAL TIME ZONE 'America/New_York'")
	c.Expect(t, first, "2022-02-28")
	harness.Check(t, tx.Commit())
	m.Expect(t, first, "2022-03-01")
}

func TestViewsKeepTheLiteralsOfTheirMaker(t *testing.T) {
	t.Parallel()
	a, one := newEvents(t, "a"), newOneRow(t)
	west := harness.InZone(t, a, "America/New_York")
	settings := "mediator.store=" + filepath.Join(t.TempDir(), "store.db")
	const body = " AS SELECT id, at FROM %s WHERE at < '2022-03-01' AND at > '2022-02-20'::timestamptz UNION ALL SELECT 0, '2022-03-01'"
	const query = "SELECT id, extract(epoch FROM at)::bigint FROM early ORDER BY 1"
	maker := harness.Open(t, settings, west, one)
	maker.Exec(t, "CREATE VIEW early"+fmt.Sprintf(body, zoneJoin))
	west.Exec(t, "CREATE VIEW own"+fmt.Sprintf(body, "e"))

	want := []string{"0|1646110800", "1|1646100000"}
	a.Direct().Expect(t, strings.Replace(query, "early", "own", 1), want...)
	maker.Expect(t, query, want...)
	harness.Open(t, settings+"; mediator.timezone=Asia/Tokyo", a, one).Expect(t, query, want...)
}

func TestMySQLWritesAndSettingsUseTheZone(t *testing.T) {
	t.Parallel()
	a := harness.NewMember(t, "a", harness.MySQL, "CREATE TABLE e (id integer PRIMARY KEY, k integer, at timestamp NULL, wall datetime)")
	one := newOneRow(t)
	m := harness.Open(t, "mediator.dialect=mysql", a, one)
	m.Exec(t, "INSERT INTO a.e SELECT 1, k, '2022-03-01 02:00:00', NULL FROM b.one")
	m.Exec(t, "UPDATE "+zoneJoin+" SET wall = at + INTERVAL 1 HOUR WHERE at = '2022-03-01 02:00:00'")
	a.Direct().Expect(t, "SELECT CONCAT(at), CONCAT(wall) FROM e", "2022-03-01 02:00:00|2022-03-01 03:00:00")

	values, conditions := []string{"at", "CONCAT(at)", "UNIX_TIMESTAMP(wall)"}, []string{"at < '2022-03-01'"}
	conn, err := m.DB.Conn(t.Context())
	harness.Check(t, err)
	defer conn.Close()
	c := harness.Client{On: conn}
	for _, zone := range []string{"'-08:00'", "'SYSTEM'", "CONCAT('+09', ':00')", "DEFAULT"} {
		c.Exec(t, "SET time_zone = "+zone)
		expectAsAlone(t, c, c, values, conditions)
	}
	west := harness.Open(t, "mediator.dialect=mysql; mediator.timezone=-03:00", a, one)
	expectAsAlone(t, west.Client, west.Client, values, conditions)
	// The server has no zone tables, and keeps its own zone.
	harness.Open(t, "mediator.dialect=mysql; mediator.timezone=Asia/Tokyo", a, one).Expect(t, "SELECT CONCAT(at) FROM "+zoneJoin, "2022-03-01 05:30:00")
}

func TestMySQLTextMeetsAForeignInstantInUTCUnlessAZoneIsChosen(t *testing.T) {
	t.Parallel()
	first, a, one := harness.NewMember(t, "first", harness.MySQL), newEvents(t, "a"), newOneRow(t)
	for option, text := range map[string]string{"": "2022-03-01 02:00:00", "; mediator.timezone=+05:30": "2022-03-01 07:30:00"} {
		m := harness.Open(t, "mediator.dialect=mysql"+option, first, a, one)
		m.Exec(t, "UPDATE "+zoneJoin+" SET at = '"+text+"' WHERE id = 2")
		a.Direct().Expect(t, "SELECT at FROM e WHERE id = 2", "2022-03-01 02:00:00")
		m.ForPlans(t, zoneJoin, func(t *testing.T, c harness.Client) {
			c.Expect(t, "SELECT id FROM "+zoneJoin+" WHERE at = '"+text+"'", "1", "2")
			c.ExpectWith(t, "SELECT at BETWEEN ? AND ?, at IN (?, '2001-01-01') FROM "+zoneJoin+" WHERE id = 1", []any{text, text, text}, "1|1")
		})
	}
}

func TestMySQLComputesOnItsSessionsClock(t *testing.T) {
	t.Parallel()
	checkMySQLZone(t, harness.NewMember(t, "a", harness.MySQL))
}

func checkMySQLZone(t *testing.T, a harness.Member) {
	a.Exec(t, "CREATE TABLE e (id integer AUTO_INCREMENT PRIMARY KEY, k integer DEFAULT 1, at timestamp NULL, wall datetime, day date)")
	for _, moment := range zoneMoments[:len(zoneMoments)-1] {
		harness.Check(t, a.Commit("SET time_zone = '+00:00'", fmt.Sprintf("INSERT INTO e (at, wall, day) VALUES ('%[1]s', '%[1]s', '%.10[1]s')", moment), "SET time_zone = DEFAULT"))
	}
	values := []string{
		"at", "CONCAT(at)", "DATE(at)", "HOUR(at)", "CAST(at AS DATETIME)", "DATE_FORMAT(at, '%d %H:%i')", "at + INTERVAL 1 DAY", "at = wall", "at > day",
		"COALESCE(at, wall)", "COALESCE(wall, at)", "GREATEST(at, wall)", "TIMESTAMPDIFF(MINUTE, at, wall)", "DATEDIFF(at, day)", "UNIX_TIMESTAMP(at)", "UNIX_TIMESTAMP(IF(id = 8, NULL, wall))",
		"UNIX_TIMESTAMP(day)", "FROM_UNIXTIME(1667712600 + id * 1200)", "TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), NOW())", "CURDATE() = DATE(NOW())",
		"UTC_DATE() = DATE(UTC_TIMESTAMP())", "UNIX_TIMESTAMP() - UNIX_TIMESTAMP(NOW())", "JSON_UNQUOTE(JSON_EXTRACT(JSON_ARRAY(DATE(at)), '$[0]'))",
	}
	conditions := []string{
		"at >= '2022-03-01'", "at = '2022-03-01 07:30:00'", "at < '2022-11-06 01:15:00'", "at BETWEEN '2022-03-13' AND '2022-03-13 12:29:59'",
		"at IN ('2022-03-01 07:30:00', '2022-02-28 21:00:00')", "wall = '2022-03-13 02:30:00'", "wall > '2022-03-13 02:45:00'", "at < NOW()", "at > wall", "day = '2022-03-13'",
	}
	m := harness.Open(t, "mediator.dialect=mysql", a, newOneRow(t))
	m.ForPlans(t, zoneJoin, func(t *testing.T, c harness.Client) { expectAsAlone(t, c, m.Verbatim("a"), values, conditions) })
}

func TestTimesThatPostgresRejects(t *testing.T) {
	t.Parallel()
	a := harness.NewMember(t, "a", harness.Postgres, "CREATE TABLE e (id integer PRIMARY KEY, k integer, t time)", "INSERT INTO e VALUES (1, 1, '10:00')")
	m := harness.Open(t, "", a, newOneRow(t))
	expressions := []string{"t < '25:00'", "t = '-01:00'", "(k * 25 || ':00')::time", "make_time(24, 0, k)", "make_date(2022, 2, 28 + k)"}
	for name, texts := range map[string]string{
		"time":        "25:00:00|24:00:00|24:00:00.1|-01:00|+01:00|23:59:60|23:59:60.5|12:60|12:00:61|12:00:60|838:00:00|10:00+16|2022-02-30 10:00|2022-01-01 25:00|10:00 x",
		"date":        "2022-02-29|0000-01-01|0000-00-00|2022-00-10|2022-13-01|2022-01-01 25:00|4714-11-23 BC|4714-11-24 BC|2022-01-01 x|2022-01-01T",
		"timestamp":   "2022-01-01 24:00:01|2022-01-01 24:00|2022-01-01 -1:00|2022-01-01 23:59:60.5|2022-01-01 10:61|294277-01-01|2022-01-01 10:00+02 junk",
		"timestamptz": "2022-01-01 10:00+16|2022-01-01 10:00+15:59|2022-01-01 10:00+02:60|4714-11-24 00:00+01 BC|2022-01-01 10:00+02:",
		"interval":    "1 day 2 days|10:61|1:2:61|2147483648 days|178956971 years|1-12|1 fortnight|P|1 hour 10:00|ago|9223372036854775807 seconds",
	} {
		for text := range strings.SplitSeq(texts, "|") {
			expressions = append(expressions, "'"+text+"'::"+name)
		}
	}
	for _, e := range expressions {
		query := "SELECT (" + e + ")::text FROM "
		alone, rejected := a.Direct().Try(t.Context(), query+"e")
		if rejected == nil {
			m.Expect(t, query+zoneJoin, alone.Rows...)
		} else if joined, err := m.Try(t.Context(), query+zoneJoin); err == nil {
			t.Errorf("%s gives %q joined, and alone %v", e, joined.Rows, rejected)
		}
	}
}
