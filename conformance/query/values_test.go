package query

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// column is the column k of a table whose ids count its values from 1.
type column struct {
	kind *harness.Kind
	// typ is the column's type, and values are its literals.
	typ    string
	values []string
	// setup runs before the table is created.
	setup string
}

func (c column) create(t *testing.T, name string) harness.Member {
	m := harness.NewMember(t, name, c.kind)
	if c.setup != "" {
		m.Exec(t, c.setup)
	}
	m.Exec(t, "CREATE TABLE t (id integer PRIMARY KEY, k "+c.typ+")")
	return m
}

func (c column) insert(t *testing.T, m harness.Member) {
	prefix := ""
	if c.kind == harness.MySQL {
		prefix = "SET sql_mode = 'NO_BACKSLASH_ESCAPES'; "
	}
	for i, value := range c.values {
		m.Exec(t, fmt.Sprintf("%sINSERT INTO t VALUES (%d, %s)", prefix, i+1, value))
	}
}

func values(literals ...string) []string { return literals }

// forValuePlans runs test on the tables x.t and y.t under every plan, starting
// with an index that learns of their rows through change capture.
func forValuePlans(t *testing.T, x, y column, join string, padding int, test func(*testing.T, harness.Client)) {
	left, right := x.create(t, "x"), y.create(t, "y")
	if padding > 0 {
		left.Fill(t, "t", padding, "n + 100, NULL")
		right.Fill(t, "t", padding, "n + 100, NULL")
	}
	m := harness.Open(t, "", left, right)
	m.Exec(t, "CREATE JOIN INDEX early ON "+join+" INCLUDE (*)")
	x.insert(t, left)
	y.insert(t, right)
	t.Run("index of changes", func(t *testing.T) { test(t, m.Indexed()) })
	m.Exec(t, "DROP JOIN INDEX early")
	m.ForPlans(t, join, test)
}

func TestValuesJoinAcrossMembers(t *testing.T) {
	t.Parallel()
	const (
		big      = "100000000000000000000"
		maxUint  = "18446744073709551615"
		uuid     = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
		jobState = `CREATE TYPE "JobState" AS ENUM ('new', 'done')`
	)
	uuids := column{kind: harness.Postgres, typ: "uuid", values: values("'"+uuid+"'", "'00000000-0000-0000-0000-000000000000'")}
	uuidTexts := values("'not a uuid'", "'"+uuid+"'")
	for _, c := range []struct {
		name string
		x, y column
		// want holds both ids and both values of each pair that joins.
		want []string
	}{
		{"linguistic collation",
			column{kind: harness.Postgres, typ: `text COLLATE "und-x-icu"`, values: values("'Zed'", "'ant'")},
			column{kind: harness.SQLite, typ: "text", values: values("'Zed'", "'ant'")},
			[]string{"1|1|Zed|Zed", "2|2|ant|ant"}},
		{"padded char",
			column{kind: harness.Postgres, typ: "char(6)", values: values("'ab'")},
			column{kind: harness.SQLite, typ: "text", values: values("'ab'", "'abc'")},
			[]string{"1|1|ab|ab"}},
		{"instants in other zones",
			column{kind: harness.MySQL, typ: "timestamp NULL", values: values("from_unixtime(1717243200)", "from_unixtime(1717223400)")},
			column{kind: harness.Postgres, typ: "timestamptz", values: values("'2024-06-01 12:00:00+00'", "'2024-06-01 17:30:00+00'")},
			[]string{"1|1|2024-06-01 12:00:00|2024-06-01 12:00:00"}},
		{"decimals beyond a float",
			column{kind: harness.Postgres, typ: "numeric", values: values(big+".01", big+".02")},
			column{kind: harness.MySQL, typ: "decimal(30,2)", values: values(big + ".02")},
			[]string{"2|1|" + big + ".02|" + big + ".02"}},
		{"unsigned integers",
			column{kind: harness.MySQL, typ: "bigint unsigned", values: values("7", maxUint)},
			column{kind: harness.Postgres, typ: "numeric", values: values("7", "-1", maxUint)},
			[]string{"1|1|7|7", "2|3|" + maxUint + "|" + maxUint}},
		{"enum and text",
			column{kind: harness.Postgres, typ: `"JobState"`, values: values("'new'", "'done'"), setup: jobState},
			column{kind: harness.MySQL, typ: "varchar(10)", values: values("'done'", "'bogus'")},
			[]string{"2|1|done|done"}},
		{"uuid and MySQL text", uuids, column{kind: harness.MySQL, typ: "varchar(40)", values: uuidTexts},
			[]string{"1|2|" + uuid + "|" + uuid}},
		{"uuid and SQLite text", uuids, column{kind: harness.SQLite, typ: "text", values: uuidTexts},
			[]string{"1|2|" + uuid + "|" + uuid}},
	} {
		t.Run(c.name, func(t *testing.T) {
			// Rows of NULLs make looking a value up cheaper than scanning for it.
			const join, padding = "x.t l JOIN y.t r ON r.k = l.k", 1000
			forValuePlans(t, c.x, c.y, join, padding, func(t *testing.T, db harness.Client) {
				expectPairs(t, db, join, c.want)
				expectPairs(t, db, "y.t r JOIN x.t l ON l.k = r.k", c.want)
			})
		})
	}
}

// expectPairs checks the whole join, and then the join from each single row of
// either side, which sends that row's value to the other member.
func expectPairs(t *testing.T, c harness.Client, join string, pairs []string) {
	expect := func(filter string, args []any, want []string) {
		query := "SELECT l.id, r.id, l.k, r.k FROM " + join + filter
		// Whether a char(n) is delivered with its padding is not the point here.
		got := c.Query(t, query, args...).Rows
		for i := range got {
			got[i] = strings.ReplaceAll(got[i], "    |", "|")
		}
		if diff := harness.DiffRows(got, want, false); diff != "" {
			t.Errorf("%s %v\n%s", query, args, diff)
		}
	}
	expect("", nil, pairs)
	for side, filter := range []string{" WHERE l.id = $1", " WHERE r.id = $1"} {
		for id := 1; id <= 3; id++ {
			expect(filter, []any{id}, slices.DeleteFunc(slices.Clone(pairs), func(pair string) bool {
				return strings.Split(pair, "|")[side] != fmt.Sprint(id)
			}))
		}
	}
}

// forColumnPlans runs test on a column v.k, alone and joined by id to another
// member. It gets the FROM clause of either.
func forColumnPlans(t *testing.T, c column, test func(t *testing.T, db harness.Client, from string)) {
	const join = "x.t v JOIN y.t other ON other.id = v.id"
	ids := column{kind: c.kind.Other(), typ: "integer", values: slices.Repeat(values("0"), len(c.values))}
	forValuePlans(t, c, ids, join, 0, func(t *testing.T, db harness.Client) {
		test(t, db, " FROM "+join)
		if db.Plan == "live" {
			test(t, db, " FROM x.t v")
		}
	})
}

func TestValuesKeepTheirMeaning(t *testing.T) {
	t.Parallel()
	type question struct {
		selected, filter string
		want             []string
	}
	ids := func(filter string, want ...string) question { return question{"v.id", filter, want} }
	percents, escaped := values("'5%'", `'5\z'`), []question{ids(`v.k LIKE '5\%'`, "1"), ids(`v.k = '5\z'`, "2")}
	for _, c := range []struct {
		name      string
		column    column
		questions []question
	}{
		{"case-insensitive column", column{kind: harness.MySQL, typ: "varchar(10)", values: values("'red'", "'RED'", "'blue'")},
			[]question{ids("v.k = 'red'", "1"), ids("v.k <> 'red'", "2", "3")}},
		{"LIKE escape in PostgreSQL", column{kind: harness.Postgres, typ: "text", values: percents}, escaped},
		{"LIKE escape in MySQL", column{kind: harness.MySQL, typ: "text", values: percents}, escaped},
		{"LIKE escape in SQLite", column{kind: harness.SQLite, typ: "text", values: percents}, escaped},
		{"zero date", column{kind: harness.MySQL, typ: "date", values: values("'0000-00-00'", "'2020-05-05'", "NULL")},
			[]question{
				ids("v.k IS NULL", "1", "3"), ids("v.k IS NOT NULL", "2"), ids("v.k < '2021-01-01'", "2"),
				{"count(v.k), min(v.k)", "v.id > 0", []string{"1|2020-05-05 00:00:00"}},
			}},
		{"infinite date", column{kind: harness.Postgres, typ: "date", values: values("'infinity'", "'2020-01-01'")},
			[]question{ids("v.k > '2030-01-01'", "1")}},
		{"infinite instant", column{kind: harness.Postgres, typ: "timestamptz", values: values("'infinity'", "'2020-01-01'")},
			[]question{ids("v.k > '2030-01-01'", "1")}},
		{"tinyint(1) is a number", column{kind: harness.MySQL, typ: "tinyint(1)", values: values("0", "1", "5", "-2")},
			[]question{{"sum(v.k)", "v.id > 0", []string{"4"}}}},
		{"arrays", column{kind: harness.Postgres, typ: "int[]", values: values("'{}'", "NULL", "'{{1,2},{3,4}}'")},
			[]question{{"v.id, v.k", "v.id > 0", []string{"1|{}", "2|NULL", "3|{{1,2},{3,4}}"}}, ids("v.k IS NULL", "2")}},
	} {
		t.Run(c.name, func(t *testing.T) {
			forColumnPlans(t, c.column, func(t *testing.T, db harness.Client, from string) {
				for _, q := range c.questions {
					db.Expect(t, "SELECT "+q.selected+from+" WHERE "+q.filter, q.want...)
				}
			})
		})
	}
}

func TestFloatIsFoundByTheValueThatWasRead(t *testing.T) {
	t.Parallel()
	forColumnPlans(t, column{kind: harness.MySQL, typ: "float", values: values("0.7", "0.8")}, func(t *testing.T, db harness.Client, from string) {
		_, rows, err := harness.ReadRows(db.On.QueryContext(db.Context(t.Context()), "SELECT v.k"+from+" WHERE v.id = 1"))
		if err != nil || len(rows) != 1 {
			t.Fatalf("read %v, error %v", rows, err)
		}
		db.ExpectWith(t, "SELECT v.id"+from+" WHERE v.k = $1", rows[0], "1")
	})
}

func TestSQLiteTimestampHoldsAnIntegerAndText(t *testing.T) {
	t.Parallel()
	mixed := column{kind: harness.SQLite, typ: "timestamp", values: values("1717243200", "'2024-06-02 08:00:00'")}
	forColumnPlans(t, mixed, func(t *testing.T, db harness.Client, from string) {
		rows := db.Query(t, "SELECT v.k"+from+" ORDER BY v.id").Rows
		if len(rows) != 2 || rows[0] == "NULL" || rows[1] != "2024-06-02 08:00:00" {
			t.Errorf("read %q, want both values", rows)
		}
	})
}

func TestConcatenationIgnoresTheSQLMode(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"", "ANSI", "NO_BACKSLASH_ESCAPES"} {
		t.Run("mode "+mode, func(t *testing.T) {
			people := harness.NewMember(t, "people", harness.MySQL, "CREATE TABLE person (id integer PRIMARY KEY, g varchar(9), f varchar(9))",
				`INSERT INTO person VALUES (1, 'al', 'bo'), (2, 'al', 'ex'), (3, 'al', '\\')`)
			cfg := people.MySQLConfig(t)
			cfg.Params = map[string]string{"sql_mode": "'" + mode + "'"}
			people.URL = "mysql:" + cfg.FormatDSN()
			ids := harness.NewMember(t, "ids", harness.SQLite, "CREATE TABLE t (id integer PRIMARY KEY)", "INSERT INTO t VALUES (1), (2), (3)")
			const join = "people.person p JOIN ids.t ON t.id = p.id"
			harness.Open(t, "", people, ids).ForPlans(t, join, func(t *testing.T, c harness.Client) {
				c.Expect(t, "SELECT p.id FROM "+join+" WHERE g || f = 'albo'", "1")
				c.Expect(t, "SELECT p.id FROM "+join+` WHERE f = '\'`, "3")
			})
		})
	}
}
