package query

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// awkwardValues maps the column types of each kind to literals that a careless
// copy would change.
var awkwardValues = map[*harness.Kind]map[string][]string{
	harness.Postgres: {
		"smallint":         {"-32768", "0"},
		"bigint":           {"-9223372036854775808", "9223372036854775807"},
		"boolean":          {"true", "false"},
		"real":             {"0.7", "'NaN'", "'-Infinity'"},
		"double precision": {"'-0'", "'NaN'", "5e-324", "0.1"},
		"numeric":          {"1.500", "'NaN'", "100000000000000000000.01", "'Infinity'"},
		"numeric(12,2)":    {"-0.10", "9999999999.99"},
		"text":             {"''", "'007'", `'a''\ 🙂'`, "'1e3 '"},
		"char(4)":          {"'ab'", "''"},
		"bytea":            {"''", `'\x00ff80'`},
		"date":             {"'infinity'", "'0044-03-15 BC'", "'2024-02-29'"},
		"timestamp":        {"'-infinity'", "'2024-06-01 12:00:00.000001'", "'12345-01-01'"},
		"timestamptz":      {"'2024-06-01 12:00:00.999999+05:30'", "'1900-01-01 00:00:00+00'"},
		"time":             {"'24:00:00'", "'00:00:00.000001'"},
		"interval":         {"'1 mon -2 days 03:04:05.000006'", "'0'"},
		"uuid":             {"'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"},
		"json":             {`'{"b": 1,  "a": 1.0}'`, "'null'"},
		"jsonb":            {`'{"b": 1, "a": [1.10]}'`},
		"int[]":            {"'{}'", "'{{1,2},{3,NULL}}'"},
		"inet":             {"'127.0.0.1/8'"},
		"point":            {"'(1.5,2)'"},
	},
	harness.MySQL: {
		"tinyint(1)":      {"-2", "5"},
		"bigint":          {"-9223372036854775808", "9223372036854775807"},
		"bigint unsigned": {"18446744073709551615", "7"},
		"float":           {"0.7", "1e38"},
		"double":          {"0.1", "1.7976931348623157e308"},
		"decimal(65,30)":  {"12345678901234567890123456789012345.000000000000000000000000000001", "0"},
		"decimal(12,2)":   {"-0.10", "9999999999.99"},
		"varchar(20)":     {"''", "'007'", `'a''\ 🙂 '`, "concat('a', char(0), 'b')"},
		"varbinary(9)":    {"''", "x'00ff80'"},
		"bit(9)":          {"b'100000001'"},
		"date":            {"'0000-00-00'", "'9999-12-31'"},
		"datetime(6)":     {"'1000-01-01 00:00:00.000001'"},
		"timestamp NULL":  {"from_unixtime(1717243200)"},
		"time(6)":         {"'-838:59:59'", "'00:00:00.000001'"},
		"year":            {"2024"},
		"enum('b', 'a')":  {"'a'", "'b'"},
		"set('x', 'y')":   {"'x,y'", "''"},
		"json":            {`'{"a": [1, "x"]}'`},
	},
	harness.SQLite: {
		"integer":       {"-9223372036854775808", "9223372036854775807"},
		"real":          {"0.1", "9e999", "3"},
		"decimal(12,2)": {"-0.10", "12"},
		"boolean":       {"1", "0"},
		"text":          {"''", "'007'", `'a''\ 🙂'`, "'a' || char(0) || 'b'"},
		"blob":          {"x''", "x'00ff80'"},
		"date":          {"'2024-02-29'"},
		"timestamp":     {"1717243200", "'2024-06-02 08:00:00.000001'"},
		"":              {"1", "'1'", "1.5", "x'31'"},
	},
}

func TestSnapshotsKeepEveryValueExactly(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		x := harness.NewMember(t, "x", k)
		tables := map[string]string{}
		for typ := range awkwardValues[k] {
			tables[typ] = fmt.Sprint("t", len(tables))
			x.Exec(t, fmt.Sprintf("CREATE TABLE %s (id integer PRIMARY KEY, k %s)", tables[typ], typ))
		}
		store := harness.NewStore(t)
		m := harness.Open(t, store, x)
		m.TakeSnapshot(t, "x"+harness.WithHistory)
		for typ, literals := range awkwardValues[k] {
			tuples := []string{"(0, NULL)"}
			for i, literal := range literals {
				tuples = append(tuples, fmt.Sprintf("(%d, %s)", i+1, literal))
			}
			insert := "INSERT INTO " + tables[typ] + " VALUES " + strings.Join(tuples, ", ")
			if k == harness.MySQL {
				insert = "SET sql_mode = 'NO_BACKSLASH_ESCAPES'; " + insert
			}
			x.Exec(t, insert)
		}
		live := harness.Open(t, "", x).Live()
		expectAsLive := func(how string, c harness.Client, clause string) {
			for typ, table := range tables {
				query := "SELECT k FROM x." + table + " ORDER BY id"
				if diff := harness.DiffRows(harness.TypedRows(t, c, query+clause), harness.TypedRows(t, live, query), true); diff != "" {
					t.Errorf("%s, %s: %s", typ, how, diff)
				}
			}
		}
		expectAsLive("rolled", m.Client, harness.ExactlyAt(m.MarkTick(t, "x")))
		copied := m.TakeSnapshot(t, "x")
		harness.Check(t, m.DB.Close())
		expectAsLive("copied", harness.Open(t, store, x.Unreachable(t)).Client, harness.OnlySnapshot(copied))
	})
}

// The store's indexes must find what the executor's own comparison would.
func TestSnapshotsAreSearchedAsMembersAre(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		column  column
		filters []string
	}{
		{column{kind: harness.Postgres, typ: "numeric", values: values("1.50", "1.5", "10", "9", "-2", "'NaN'")},
			[]string{"= 1.500", "> 9", "< 1.5", "IN (10.0, -2)"}},
		{column{kind: harness.Postgres, typ: "double precision", values: values("0", "'-0'", "'NaN'", "1e300")}, []string{"= 0", "> 1", "= 'NaN'"}},
		{column{kind: harness.Postgres, typ: "char(4)", values: values("'ab'", "'AB'", "'abc'")}, []string{"= 'ab'", "> 'ab'"}},
		{column{kind: harness.Postgres, typ: "date", values: values("'infinity'", "'2024-02-29'", "'0044-03-15 BC'")},
			[]string{"> '2030-01-01'", "= '2024-02-29'", "< timestamp '2024-02-29 00:00:01'"}},
		{column{kind: harness.MySQL, typ: "bigint unsigned", values: values("7", "18446744073709551615")},
			[]string{"> 7", "= 18446744073709551615", "> -1", "= 7.0"}},
		{column{kind: harness.MySQL, typ: "decimal(12,2)", values: values("1.50", "10", "-2")}, []string{"= 1.5", "> 1.499", "= 1.501", "< 9"}},
		{column{kind: harness.MySQL, typ: "varchar(9)", values: values("'red'", "'RED'", "'red '", "'10'", "'9'")},
			[]string{"= 'red'", "< '9'", "LIKE 're%'"}},
		{column{kind: harness.SQLite, typ: "integer", values: values("1", "2", "NULL")}, []string{"= 2", "> 1.5", "IS NULL", "<> 1"}},
	} {
		t.Run(c.column.kind.Name+" "+c.column.typ, func(t *testing.T) {
			x := c.column.create(t, "x")
			x.Exec(t, "CREATE INDEX by_k ON t (k)")
			c.column.insert(t, x)
			x.Fill(t, "t", 200, "n + 100, NULL")
			m := harness.Open(t, "", x)
			m.TakeSnapshot(t, "x")
			queries := []string{
				"SELECT id FROM x.t WHERE k IS NOT NULL ORDER BY k DESC, id LIMIT 2",
				"SELECT r.id FROM x.t l JOIN x.t r ON r.k = l.k WHERE l.id = 1",
			}
			for _, filter := range c.filters {
				queries = append(queries, "SELECT id FROM x.t WHERE k "+filter)
			}
			for _, query := range queries {
				m.FromSnapshots().ExpectSame(t, m.Live().Query(t, query), query)
			}
		})
	}
}
