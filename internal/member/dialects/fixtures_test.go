package dialects_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dialects"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/testdb"
	"github.com/mediator/mediator/internal/value"
)

// sample is a column type and awkward values of it, as SQL separated by |.
type sample struct {
	declared, values string
	// pushes lists what must be pushed down: = for equality and keys, < for
	// order, g for grouping and top-N, m for min and max, s for sum, l for LIKE.
	pushes string
}

const (
	words      = `'red'|'RED'|'red '|'réd'|'Zed'|'ant'|''|' '|'5%'|'5_'|'a*[b]?'|'it''s'|'10'|'9'|'?'|'red!'`
	emoji      = words + `|'red😀'|'😀'|'ｚ'`
	number     = "=<gms"
	ordered    = "=<gm"
	text       = "=<gml"
	pgDates    = `'2020-05-05'|'1999-12-31'|'infinity'|'-infinity'|'0044-03-15 BC'|'12000-01-01'|'2021-01-01'`
	pgInstants = pgDates + `|'2020-05-05 12:00:00.000001'|'1850-01-01 00:00:00+00'`
	myDates    = `'2020-05-05'|'0000-00-00'|'2020-00-00'|'2020-05-00'|'0000-01-01'|'9999-12-31'|'1000-01-01'|'2021-01-01'`
)

var postgresSamples = []sample{
	{"bool", "true|false", "=<g"},
	{"int2", "0|-32768|32767|7", number},
	{"int4", "0|-2147483648|2147483647|7|8", number},
	{"int8", "0|'-9223372036854775808'|9223372036854775807|9223372036854775806|7", number},
	{"positive", "1|7", number},
	{"numeric(30,2)", "0|7|-0.01|100000000000000000000.01|100000000000000000000.02", number},
	{"numeric", "0|7.5|'NaN'|'Infinity'|'-Infinity'|1e-40|1e70", number},
	{"float4", "0|0.7|'NaN'|'Infinity'|'-Infinity'|7|'7.038531e-26'", ordered},
	{"float8", "0|0.7|0.30000000000000004|'NaN'|'Infinity'|'-Infinity'|1e300|5e-324", ordered},
	{"text", emoji + `|'5\z'|'"{a,b}"'|'NULL'`, text},
	{`varchar(20) COLLATE "en-x-icu"`, emoji, text},
	{`text COLLATE "C"`, emoji, text},
	{"text COLLATE folded", emoji, text},
	{"char(8)", emoji + `|E'red\t'`, text},
	{"citext", emoji, text},
	{"name", words, text},
	{`"JobState"`, "'new'|'done'|'Zed'", text},
	{"state", "'new'|'done'", text},
	{"bytea", `''|'\x00'|'\xff00'|'red'|'\x5c783431'`, "=<g"},
	{"uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'|'00000000-0000-0000-0000-000000000000'", "=<g"},
	{"date", pgDates, ordered},
	{"timestamp", pgInstants, ordered},
	{"timestamptz", pgInstants, ordered},
	{"time", "'00:00'|'24:00'|'12:00:00.5'", ordered},
	{"interval", "'1 mon'|'-1 day 02:03:04.5'", ""},
	{"json", `'{"a": 1}'|'null'`, ""},
	{"int[]", "'{}'|'{{1,2},{3,4}}'", ""},
	{"pair", "'(,)'|'(1,a)'", ""},
	{"inet", "'10.0.0.1'", ""},
}

var mysqlSamples = []sample{
	{"tinyint(1)", "0|1|5|-2", number},
	{"int", "0|-2147483648|2147483647|7|8", number},
	{"int(6) unsigned zerofill", "0|4294967295|7", number},
	{"bigint", "0|-9223372036854775808|9223372036854775807|9223372036854775806|7", number},
	{"bigint unsigned", "0|7|18446744073709551615|18446744073709551614", number},
	{"bit(5)", "0|7|31", number},
	{"bit(64)", "0|7|18446744073709551615", number},
	{"year", "0|2007|1999", number},
	{"decimal(30,2)", "0|7|-0.01|100000000000000000000.01|100000000000000000000.02", number},
	{"decimal(65,30)", "0|7.5|1e-30|99999999999999999999999999999999999.5", ordered},
	{"float", "0|0.7|7|16777217|1.2345678e-20", ordered},
	{"double", "0|0.7|0.30000000000000004|1.7976931348623157e308|-1e300", ordered},
	{"double(8,2)", "0|0.7|7", ordered},
	{"varchar(255)", emoji + `|X'355c7a'|X'72656409'|X'72656400'`, text},
	{"varchar(20) COLLATE utf8mb4_bin", emoji, text},
	{"varchar(20) COLLATE utf8mb4_unicode_ci", emoji, text},
	{"varchar(20) COLLATE NO_PAD", emoji, text},
	{"varchar(20) CHARSET latin1", words + "|'€'|'å'", text},
	{"varchar(20) CHARSET utf8mb3", words, text},
	{"varchar(20) CHARSET utf16", emoji, text},
	{"varchar(20) CHARSET sjis", "'red'|'RED'|'あ'|'?'", text},
	{"char(8)", emoji + "|X'72656409'", text},
	{"text", emoji + "|CONCAT(REPEAT('x', 2000), 'b')|CONCAT(REPEAT('x', 2000), 'a')", "=<ml"},
	{"enum('red','ant','2','1','')", "'red'|'ant'|'2'|'1'|''", text},
	{"set('red','ant','9')", "'red'|'red,ant'|''|'9'", text},
	{"varbinary(8)", "''|X'00'|X'ff00'|'red'|'red '", ordered},
	{"binary(4)", "''|X'ff00'|'red'", ordered},
	{"date", myDates, ordered},
	{"datetime", myDates + "|'2020-05-05 12:00:00'|'2021-03-14 02:30:00'", ordered},
	{"datetime(6)", myDates + "|'2020-05-05 12:00:00.000001'", ordered},
	{"timestamp NULL", "'0000-00-00'|'2020-05-05 12:00:00'|'1970-01-02'|'2038-01-18'|'2021-01-01'", ordered},
	{"timestamp(3) NULL", "'0000-00-00'|'2020-05-05 12:00:00.5'|'2021-01-01'", ordered},
	{"time", "'00:00'|'-838:59:59'|'838:59:59'|'12:00:00'|'100:00:00'", ordered},
	{"time(6)", "'00:00'|'-00:00:00.5'|'12:00:00.5'|'100:00:00'", ordered},
	{"time(3)", "'00:00'|'-00:00:00.5'|'12:00:00.25'", ordered},
	{"datetime(3)", myDates + "|'2020-05-05 12:00:00.25'", ordered},
	{"json", `'{"a": "é"}'|'null'`, ""},
	{"point", "POINT(1, 2)", ""},
}

var sqliteSamples = []sample{
	{"boolean", "0|1|5|'true'|'F'", "=<g"},
	{"integer", "0|-7|9223372036854775807|9223372036854775806|7", "=<gm"},
	{"int", "0|-7|7|8|4294967297", number},
	{"decimal(10,2)", "0|7|0.1|0.1 + 0.2|'19.99'|9007199254740993|1e30|-1e30|9e999", ordered},
	{"decimal text", "'100000000000000000000.01'|'7'", ""},
	{"real", "0|0.7|7|9e999|-9e999|1e300", ordered},
	{"text", emoji + `|'5\z'`, text},
	{"text COLLATE NOCASE", emoji, text},
	{"varchar(20) COLLATE RTRIM", emoji, text},
	{"string", "'red'|'1a'|'Zed'|' '", text},
	{"blob", "x''|x'00'|x'ff00'|'red'|x'726564'|'zed'", ordered},
	{"date", "'2020-05-05'|'2020-05-05 00:00:00+02:00'|1588636800", ""},
	{"timestamp", "'2020-05-05 12:00:00'|'2020-05-05T14:00:00+02:00'|1588680000|2458975.25", ""},
	{"", "'red'|7|0.5|x'41'", ""},
	{"any", "7|8|-1", number},
	{"json", `'{"a": 1}'|7|x'7b7d'`, ""},
}

// server is a kind of member, with session settings that must not matter.
type server struct {
	name     string
	database func(testing.TB) *testdb.Database
	settings string
	samples  []sample
}

var servers = []server{
	{"postgres", testdb.Postgres, "", postgresSamples},
	{"postgres odd", testdb.Postgres, "TimeZone=Asia/Kolkata&IntervalStyle=sql_standard&extra_float_digits=0&bytea_output=escape", postgresSamples},
	{"mysql", testdb.MySQL, "", mysqlSamples},
	{"mysql odd", testdb.MySQL, "charset=latin1&loc=America%2FLos_Angeles&time_zone='%2B05:30'&sql_mode=" +
		"'ANSI,TRADITIONAL,ONLY_FULL_GROUP_BY,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH,HIGH_NOT_PRECEDENCE'", mysqlSamples},
	{"sqlite", testdb.SQLite, "", sqliteSamples},
}

// site is a member and the database behind it.
type site struct {
	*member.Member
	raw *testdb.Database
}

func open(t testing.TB, database func(testing.TB) *testdb.Database, settings string) site {
	t.Helper()
	raw := database(t)
	dsn := raw.URL
	if strings.Contains(dsn, "?") {
		dsn += "&" + settings
	} else {
		dsn += "?" + settings
	}
	return site{connect(t, member.Spec{Name: "m", DSN: dsn}), raw}
}

func connect(t testing.TB, s member.Spec) *member.Member {
	t.Helper()
	m := must(dialects.Open(s))(t)
	t.Cleanup(func() {
		if err := m.Close(); err != nil {
			t.Error(err)
		}
	})
	return m
}

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func eachServer(t *testing.T, test func(t *testing.T, s site, samples []sample)) {
	for _, server := range servers {
		t.Run(server.name, func(t *testing.T) { test(t, open(t, server.database, server.settings), server.samples) })
	}
}

func (s site) describe(t testing.TB, name string) *schema.Table {
	t.Helper()
	return must(s.Describe(t.Context(), s.DB, "", name))(t)
}

// fill makes a table (id, a, b) with each value in two rows, and an index on a.
func (s site) fill(t *testing.T, name string, sample sample) *schema.Table {
	t.Helper()
	values := append(strings.Split(sample.values, "|"), "NULL")
	var rows []string
	for i := range 2 * len(values) {
		rows = append(rows, fmt.Sprintf("(%d, %s, %s)", i, values[i%len(values)], values[(i+i/len(values))%len(values)]))
	}
	declared, prelude := sample.declared, ""
	if s.Syntax == syntax.MySQL {
		var noPad string
		if err := s.raw.DB.QueryRow("SELECT IF(VERSION() LIKE '%Maria%', 'utf8mb4_nopad_bin', 'utf8mb4_0900_bin')").Scan(&noPad); err != nil {
			t.Fatal(err)
		}
		declared, prelude = strings.ReplaceAll(declared, "NO_PAD", noPad), "SET sql_mode = '', time_zone = '+00:00'; "
	}
	s.raw.Exec(t, fmt.Sprintf("%sCREATE TABLE %s (id integer PRIMARY KEY, a %s, b %[3]s); INSERT INTO %[2]s VALUES %[4]s", prelude, name, declared, strings.Join(rows, ", ")))
	if sample.pushes != "" && (declared != "text" || s.Syntax != syntax.MySQL) {
		s.raw.Exec(t, fmt.Sprintf("CREATE INDEX %s_a ON %[1]s (a)", name))
	}
	return s.describe(t, name)
}

func (s site) createTypes(t *testing.T) {
	if s.Syntax == syntax.Postgres {
		s.raw.Exec(t, "CREATE EXTENSION citext", "CREATE DOMAIN positive AS int CHECK (VALUE > 0)",
			`CREATE TYPE "JobState" AS ENUM ('new', 'done', 'Zed')`, `CREATE DOMAIN state AS "JobState"`, "CREATE TYPE pair AS (n int, s text)",
			"CREATE COLLATION folded (provider = icu, locale = 'und-u-ks-level1', deterministic = false)")
	}
}

func columns(table *schema.Table, first int) []*expr.Expr {
	var all []*expr.Expr
	for i, c := range table.Columns {
		all = append(all, expr.Column(first+i, c.Type))
	}
	return all
}

func drain(rows *member.Rows, types []value.Type) (*value.Batch, error) {
	defer rows.Close()
	all := value.NewBatch(types, 0)
	for {
		b, err := rows.Next()
		if b == nil {
			return all, err
		}
		for i := range b.N {
			all.AppendRow(b.Row(i))
		}
	}
}

func (s site) try(t testing.TB, sel *render.Select, keys *value.Batch) (*value.Batch, error) {
	q, err := s.Render(sel)
	if err != nil {
		return nil, err
	}
	chunks := []*value.Batch{nil}
	if keys != nil {
		chunks = q.Split(keys)
	}
	results := []*value.Batch{value.NewBatch(q.Types(), 0)}
	for _, chunk := range chunks {
		rows, err := q.Run(t.Context(), s.DB, &expr.Env{}, chunk, nil)
		if err == nil {
			chunk, err = drain(rows, q.Types())
		}
		if err != nil {
			return nil, fmt.Errorf("%.600s: %w", q.SQL(nil), err)
		}
		results = append(results, chunk)
	}
	return value.Concat(results), nil
}

func (s site) read(t testing.TB, sel *render.Select) *value.Batch {
	t.Helper()
	return must(s.try(t, sel, nil))(t)
}

func (s site) readAll(t testing.TB, table *schema.Table) *value.Batch {
	t.Helper()
	all := columns(table, 0)
	return s.read(t, &render.Select{From: []render.From{{Table: table}}, Output: all, Order: []expr.SortKey{{Expr: all[0]}}})
}

// lines prints each row.
func lines(b *value.Batch) []string {
	out := make([]string, b.N)
	for i := range out {
		out[i] = strings.Trim(fmt.Sprintf("%q", b.Row(i)), "[]")
	}
	return out
}

func constant(v value.Value) *expr.Expr { return expr.Const(v, value.Type{Kind: v.Kind}) }

func node(op expr.Op, t value.Type, args ...*expr.Expr) *expr.Expr {
	return &expr.Expr{Op: op, Type: t, Args: args}
}

func parse(t testing.TB, kind value.Kind, texts ...string) []value.Value {
	t.Helper()
	values := make([]value.Value, len(texts))
	for i, s := range texts {
		values[i] = must(value.Parse(value.Type{Kind: kind}, s))(t)
	}
	return values
}
