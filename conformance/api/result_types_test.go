package api

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// columnDescription is all that a program can learn of a query's one column.
type columnDescription struct{ name, scan, size, values string }

func describeColumn(t testing.TB, c harness.Client, query string) (d columnDescription, _ error) {
	rows, err := c.On.QueryContext(c.Context(t.Context()), query)
	if err != nil {
		return d, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	harness.Check(t, err)
	typ := types[0]
	d = columnDescription{name: typ.DatabaseTypeName(), scan: fmt.Sprint(typ.ScanType(), " ", fmt.Sprint(typ.Nullable())), size: fmt.Sprint(typ.Length()) + " " + fmt.Sprint(typ.DecimalSize())}
	for rows.Next() {
		var v any
		harness.Check(t, rows.Scan(&v))
		switch v := v.(type) {
		case nil:
			d.values += "NULL; "
			if nullable, known := typ.Nullable(); nullable || !known {
				continue
			}
		case time.Time:
			d.values += v.Format("2006-01-02 15:04:05.999999 -07:00; ")
		case []byte, string:
			d.values += fmt.Sprintf("%T %q; ", v, v)
		default:
			d.values += fmt.Sprintf("%T %v; ", v, v)
		}
		if err := rows.Scan(reflect.New(typ.ScanType()).Interface()); err != nil {
			d.values += "(not of its scan type) "
		}
	}
	return d, rows.Err()
}

// typedColumns are declarations, each with a value.
var typedColumns = map[*harness.Kind][]string{
	harness.Postgres: {
		"bool=true", "smallint=1", "int=1", "bigint=1", "real=0.7", "float8=0.7", "numeric=1.50", "numeric(9,3)=1.5", "text='a'", "varchar='a'",
		"varchar(9)='a'", "char(4)='a'", "name='a'", `"char"='a'`, "bytea='a'", "date='2022-03-01'", "time='12:00:01.5'", "timetz='12:00:01+05:30'",
		"timestamp='2022-03-01 12:00'", "timestamptz='2022-03-01 12:00Z'", "interval='1 day 2 hours'", "uuid='00000000-0000-0000-0000-000000000001'",
		`json='{"a":1}'`, `jsonb='{"a":1}'`, "xml='<a/>'", "inet='10.0.0.1'", "int[]='{1}'", "text[]='{a}'", "bit(3)='101'", "varbit(5)='10'",
		"money=1", "oid=7", "point='(1,2)'", "int4range='[1,3)'", "mood='low'", "short='a'",
	},
	harness.MySQL: {
		"tinyint=1", "bool=true", "tinyint unsigned=1", "smallint=1", "smallint unsigned=1", "mediumint=1", "mediumint unsigned=1", "int=1", "int unsigned=1",
		"bigint=1", "bigint unsigned=18446744073709551615", "float=0.7", "double=0.7", "double(6,2)=0.7", "decimal(9,3)=1.5", "decimal(5,2) zerofill=1.5", "bit(1)=1", "bit(12)=258", "year=2022",
		"char(4)='a'", "varchar(9)='a'", "tinytext='a'", "text='a'", "longtext='a'", "binary(2)='a'", "varbinary(9)='a'", "blob='a'", "mediumblob='a'",
		"enum('a','b')='a'", "set('a','b')='a,b'", `json='{"a": 1}'`, "date='2022-03-01'", "time='12:00:01'", "time(3)='-30:00:01.5'",
		"datetime='2022-03-01 12:00'", "datetime(3)='2022-03-01 12:00:00.5'", "timestamp='2022-03-01 12:00'", "point=point(1,2)",
	},
}

// typedExpressions are over the columns i, s, c, d, f and at, which are NOT NULL.
var typedExpressions = map[*harness.Kind]string{
	harness.Postgres: `1; 1.5; 'a'; NULL; true; i + 1; i * 1.5; i / 2; -i; i > 0; f * 2; d + 1; s || 'a'; upper(s); length(s); lower(c); c || ''; CAST(s AS text); CAST(c AS text);
		CAST(i AS text); CAST(i AS varchar(5)); CAST(s AS varchar); CAST(s AS char(3)); CAST(i AS bigint); CAST(i AS smallint); CAST(i AS real); CAST(d AS numeric);
		CAST(i AS numeric(8,2)); CAST(at AS date); CAST(at AS time); CAST(at AS timestamptz); at + interval '1 day'; at - at; date_trunc('day', at); extract(year FROM at);
		date_part('year', at); to_jsonb(i); to_json(i); jsonb_build_object('a', i); json_build_object('a', i); to_jsonb(i) -> 0; to_jsonb(s) ->> 0; coalesce(s, 'a'); coalesce(s, s);
		coalesce(c, c); coalesce(d, d); coalesce(i, 0); nullif(s, 'b'); greatest(i, 2); CASE WHEN i > 0 THEN s ELSE s END; CASE WHEN i > 0 THEN d END; round(d); round(f); abs(i); md5(s);
		count(*); sum(i); sum(d); sum(f); avg(i); min(s); max(c); max(i); max(d); max(at); bool_and(i > 0); string_agg(s, ','); jsonb_agg(i); json_agg(i); row_number() OVER ();
		lag(s) OVER (); first_value(d) OVER ()`,
	harness.MySQL: `1; 1.5; 'a'; i + 1; i > 0; i IS NULL; f * 2; count(*); max(i); max(s); max(at); sum(f); i / 2; sum(i); avg(i); d + 1; concat(s, 'a'); length(s); CAST(i AS char);
		CAST(i AS unsigned); CAST(i AS decimal(8,2)); CAST(at AS date); CAST(at AS time); date(at); at + INTERVAL 1 DAY; year(at); coalesce(i, 0); ifnull(s, 'a');
		timediff(at, at); row_number() OVER (); json_object('a', i)`,
}

func typedTable(k *harness.Kind) (setup, columns []string) {
	timestamp := "datetime"
	if k == harness.Postgres {
		timestamp, setup = "timestamp", []string{"CREATE TYPE mood AS ENUM ('low')", "CREATE DOMAIN short AS varchar(3)"}
	}
	declared := "id int PRIMARY KEY, k int, i int NOT NULL, s varchar(9) NOT NULL, c char(4) NOT NULL, d decimal(9,3) NOT NULL, f double precision NOT NULL, at " + timestamp + " NOT NULL"
	const fixed = "1, 3, 'a', 'a', 1.5, 0.5, '2022-03-01 12:00'"
	full, sparse := "1, "+fixed, "2, "+fixed
	for i, column := range typedColumns[k] {
		typ, sample, _ := strings.Cut(column, "=")
		declared += fmt.Sprintf(", may%d %s NULL, must%[1]d %[2]s NOT NULL", i, typ)
		full, sparse = full+", "+sample+", "+sample, sparse+", NULL, "+sample
		columns = append(columns, fmt.Sprintf("may%d /* %s */", i, typ))
		if k == harness.MySQL {
			columns = append(columns, fmt.Sprintf("must%d /* %s */", i, typ))
		}
	}
	return append(setup, "CREATE TABLE t ("+declared+")", "INSERT INTO t VALUES ("+full+"), ("+sparse+")"), columns
}

func TestResultsHaveTheTypesOfTheMembersDriver(t *testing.T) {
	t.Parallel()
	for _, r := range []access{throughPq, throughBorrowedPgx, inTokyo} {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			setup, columns := typedTable(r.kind)
			h := r.setUp(t, r.kind, setup...)
			queries := map[string]columnDescription{}
			add := func(item, rest string) {
				// Passing through is the member's own driver, with scan types that suit ORMs.
				want, err := describeColumn(t, h.Client, "SELECT "+item+" FROM home.t"+rest)
				harness.Check(t, err)
				queries["SELECT "+item+" FROM "+joinedToOne+rest] = want
			}
			for _, column := range columns {
				add(column, " ORDER BY id")
			}
			for item := range strings.SplitSeq(typedExpressions[r.kind], ";") {
				add(strings.TrimSpace(item), "")
			}
			h.ForPlans(t, joinedToOne, func(t *testing.T, c harness.Client) {
				for query, want := range queries {
					if got, err := describeColumn(t, c, query); err != nil || !want.allows(got, r.kind, !strings.Contains(query, "/*")) {
						t.Errorf("%s\n got %q, %v\nwant %q", query[7:strings.Index(query, " FROM home")], got, err, want)
					}
				}
			})
		})
	}
}

// allows compares two descriptions. It ignores what the mediator cannot know, and what no
// program can rely on.
func (want columnDescription) allows(got columnDescription, k *harness.Kind, computed bool) bool {
	if _, err := strconv.Atoi(want.name); err == nil {
		got.name = want.name // pgx gives the number of a type that it does not know.
	}
	switch {
	case k == harness.MySQL && computed:
		// The servers differ in the widths of their results. A scan type must hold the values.
		return got.values == want.values
	case k == harness.MySQL && strings.HasPrefix(want.scan, "sql.NullTime"):
		got.scan = strings.Replace(got.scan, "true true", want.scan[len("sql.NullTime "):], 1)
	case strings.HasSuffix(want.name, "BIT") && k == harness.Postgres:
		got.size = want.size
	}
	return got == want
}

func TestResultsOfOtherMembersHaveTheTypesOfTheDialect(t *testing.T) {
	t.Parallel()
	h := inUTC.setUp(t, harness.Postgres, "CREATE TABLE t (id int PRIMARY KEY, k int, c char(4), s varchar(9), n int, u bigint unsigned, d decimal(9,3), b blob)",
		"INSERT INTO t VALUES (1, 1, 'a', 'a', 1, NULL, 1.5, 'a')")
	server := harness.NewMember(t, "server", harness.Postgres).Direct()
	h.ForPlans(t, joinedToOne, func(t *testing.T, c harness.Client) {
		for column, twin := range map[string]string{"c": "'a'::char(4)", "s": "'a'::text", "n": "1", "d": "1.5::numeric(9,3)", "b": "'a'::bytea"} {
			want, err := describeColumn(t, server, "SELECT "+twin)
			harness.Check(t, err)
			got, err := describeColumn(t, c, "SELECT "+column+" FROM "+joinedToOne)
			harness.Check(t, err)
			if got.name != want.name || got.size != want.size || got.values != want.values {
				t.Errorf("%s: got %q, want %q", column, got, want)
			}
		}
		if got, err := describeColumn(t, c, "SELECT u FROM "+joinedToOne); err != nil || got.values != "NULL; " || !strings.HasPrefix(got.scan, "sql.Null[uint64]") {
			t.Errorf("a BIGINT UNSIGNED that is NULL: %q, %v", got, err)
		}
	})
}

func TestSubqueryKeepsItsColumnsLength(t *testing.T) {
	t.Parallel()
	a := harness.NewMember(t, "a", harness.Postgres, "CREATE TABLE e (id integer PRIMARY KEY, k integer, v varchar(9), n numeric(6, 2))", "INSERT INTO e VALUES (1, 1, 'a', 1)")
	m := harness.Open(t, "", a, harness.NewMember(t, "b", harness.SQLite, "CREATE TABLE one (k integer PRIMARY KEY)", "INSERT INTO one VALUES (1)"))
	for _, item := range []string{"(SELECT v)", "(SELECT n)", "(SELECT max(x.v) FROM (SELECT v) x)"} {
		want, err := describeColumn(t, harness.Client{On: a.DB}, "SELECT "+item+" FROM e")
		harness.Check(t, err)
		got, err := describeColumn(t, m.Client, "SELECT "+item+" FROM a.e JOIN b.one ON one.k = e.k")
		harness.Check(t, err)
		if got.name != want.name || got.size != want.size {
			t.Errorf("%s is %+v, want %+v", item, got, want)
		}
	}
}
