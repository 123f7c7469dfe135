package dialects_test

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/testdb"
	"github.com/mediator/mediator/internal/value"
)

func eachKind(t *testing.T, test func(t *testing.T, s site)) {
	for _, server := range servers {
		if server.settings == "" {
			t.Run(server.name, func(t *testing.T) { test(t, open(t, server.database, "")) })
		}
	}
}

func TestValuesReadAsStored(t *testing.T) {
	want := map[string]string{
		"postgres float4":     `"0" "0.699999988079071" "NaN" "Infinity" "-Infinity" "7" "7.038530691851209e-26"`,
		"postgres time":       `"00:00:00" "24:00:00" "12:00:00.5"`,
		"postgres date":       `"2020-05-05" "1999-12-31" "infinity" "-infinity" "0044-03-15 BC" "12000-01-01" "2021-01-01"`,
		"postgres interval":   `"1 mon" "-1 days +02:03:04.5"`,
		"postgres bytea":      `"\\x" "\\x00" "\\xff00" "\\x726564" "\\x5c783431"`,
		"postgres int[]":      `"{}" "{{1,2},{3,4}}"`,
		"postgres pair":       `"(,)" "(1,a)"`,
		"postgres inet":       `"10.0.0.1"`,
		"mysql bit(64)":       `"0" "7" "18446744073709551615"`,
		"mysql year":          `"0" "2007" "1999"`,
		"mysql float":         `"0" "0.699999988079071" "7" "16777216" "1.234567791249604e-20"`,
		"mysql date":          `"2020-05-05" "NULL" "NULL" "NULL" "NULL" "9999-12-31" "1000-01-01" "2021-01-01"`,
		"mysql time(3)":       `"00:00:00" "-00:00:00.5" "12:00:00.25"`,
		"mysql json":          `"{\"a\": \"é\"}" "null"`,
		"sqlite boolean":      `"false" "true" "true" "true" "false"`,
		"sqlite date":         `"2020-05-05" "2020-05-05" "2020-05-05"`,
		"sqlite timestamp":    `"2020-05-05 12:00:00" "2020-05-05 12:00:00" "2020-05-05 12:00:00" "2020-05-05 18:00:00"`,
		"sqlite ":             `"red" "7" "0.5" "A"`,
		"sqlite decimal text": `"100000000000000000000.01" "7"`,

		"mysql varchar(20) CHARSET sjis": `"red" "RED" "あ" "?"`,
		"mysql timestamp(3) NULL":        `"NULL" "2020-05-05 12:00:00.5+00" "2021-01-01 00:00:00+00"`,
		"sqlite decimal(10,2)": `"0.00" "7.00" "0.10" "0.30000000000000004" "19.99" "9007199254740993.00" ` +
			`"1000000000000000000000000000000.00" "-1000000000000000000000000000000.00" "Infinity"`,
	}
	eachServer(t, func(t *testing.T, s site, samples []sample) {
		s.createTypes(t)
		for i, sample := range samples {
			if want, ok := want[s.Syntax.String()+" "+sample.declared]; ok {
				all := s.readAll(t, s.fill(t, fmt.Sprint("t", i), sample))
				if got := strings.Join(lines(all.Pick([]int{1}))[:all.N/2-1], " "); got != want {
					t.Errorf("%s:\ngot  %s\nwant %s", sample.declared, got, want)
				}
			}
		}
	})
}

// many makes a table of n rows, at most a million.
func (s site) many(t testing.TB, n int) *schema.Table {
	label, day := "'k' || n", "DATE '2000-01-01' + n % 5000"
	switch s.Syntax {
	case syntax.MySQL:
		label, day = "CONCAT('k', n)", "DATE '2000-01-01' + INTERVAL n % 5000 DAY"
	case syntax.SQLite:
		day = "date('2000-01-01', '+' || (n % 5000) || ' days')"
	}
	s.raw.Exec(t, "CREATE TABLE d (n int)", "INSERT INTO d VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)",
		"CREATE TABLE many (id int PRIMARY KEY, part int NOT NULL, label varchar(20) NOT NULL, amount decimal(10, 2), day date)",
		fmt.Sprintf(`INSERT INTO many SELECT n, n %% 1000, %s, n / 4.0, %s FROM (SELECT a.n + 10 * b.n + 100 * c.n + 1000 * e.n + 10000 * f.n + 100000 * g.n AS n
			FROM d a, d b, d c, d e, d f, d g WHERE g.n * 100000 < %[3]d) x WHERE n < %[3]d`, label, day, n),
		"CREATE INDEX by_label ON many (label)", "CREATE INDEX by_part ON many (part, label)", "CREATE INDEX by_day ON many (day)")
	return s.describe(t, "many")
}

func TestManyKeys(t *testing.T) {
	eachKind(t, func(t *testing.T, s site) {
		table := s.many(t, 72000)
		if table.Rows < 20000 || table.Rows > 200000 {
			t.Errorf("72,000 rows are estimated at %.0f", table.Rows)
		}
		c := columns(table, 0)
		keys := s.readAll(t, table).Slice(0, 70000)
		// Neither a repeated key nor one in another case brings a row twice.
		twin := keys.Row(5)
		twin[2] = value.OfText("K5")
		extra := value.NewBatch([]value.Type{c[0].Type, c[1].Type, c[2].Type, c[3].Type, c[4].Type}, 1)
		extra.AppendRow(twin)
		keys = value.Concat([]*value.Batch{keys, extra})
		for _, key := range [][]int{{0}, {2}, {0, 1}, {1, 2}} {
			sel := &render.Select{From: []render.From{{Table: table}}, Output: c[:1]}
			for _, i := range key {
				sel.Keys = append(sel.Keys, c[i])
			}
			if got := ids(must(s.try(t, sel, keys.Pick(key)))(t)); len(got) != 70000 || len(slices.Compact(got)) != 70000 {
				t.Errorf("keys on %v found %d rows", key, len(got))
			}
		}
		list := []*expr.Expr{c[2]}
		for i := range 40000 {
			list = append(list, constant(keys.Cols[2].Get(i)))
		}
		if got := s.read(t, &render.Select{From: []render.From{{Table: table}}, Where: []*expr.Expr{node(expr.OpIn, value.BoolType, list...)}}); got.N != 40000 {
			t.Errorf("a long IN list found %d rows", got.N)
		}
	})
}

// planRecorder asks for the plan of each statement in place of its rows.
type planRecorder struct {
	*sql.DB
	explain string
	plan    string
}

func (p *planRecorder) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	rows, err := member.TextRows(ctx, p.DB, p.explain+query, args...)
	p.plan = fmt.Sprint(rows)
	if err != nil {
		return nil, err
	}
	return p.DB.QueryContext(ctx, query, args...)
}

func TestIndexesStayUsable(t *testing.T) {
	eachKind(t, func(t *testing.T, s site) {
		s.many(t, 20000)
		s.raw.Exec(t, map[syntax.Dialect]string{syntax.Postgres: "ANALYZE many", syntax.MySQL: "ANALYZE TABLE many", syntax.SQLite: "ANALYZE"}[s.Syntax])
		table := s.describe(t, "many")
		if table.Columns[1].Distinct < 500 || table.Columns[1].Distinct > 2500 {
			t.Errorf("1,000 values are estimated at %.0f", table.Columns[1].Distinct)
		}
		recorder := &planRecorder{DB: s.DB, explain: "EXPLAIN "}
		scans := regexp.MustCompile(`Seq Scan|Sort|t[12] +(ALL|index) [^]]*Using where|filesort`)
		if s.Syntax == syntax.SQLite {
			recorder.explain, scans = "EXPLAIN QUERY PLAN ", regexp.MustCompile(`SCAN t[12]|TEMP B-TREE`)
		}
		from, c, other := []render.From{{Table: table}}, columns(table, 0), columns(table, 5)
		keys := s.readAll(t, table).Slice(100, 110)
		check := func(sel render.Select, keys *value.Batch) {
			t.Helper()
			sel.Output = c
			if sel.From == nil {
				sel.From = from
			}
			q := must(s.Render(&sel))(t)
			found := must(drain(must(q.Run(t.Context(), recorder, nil, keys, nil))(t), q.Types()))(t)
			// SQLite calls a walk in key order a scan.
			plan := recorder.plan
			if sel.Limit != nil {
				plan = strings.ReplaceAll(plan, "SCAN", "")
			}
			if found.N == 0 || scans.MatchString(plan) {
				t.Errorf("%s\n%d rows by %s", q.SQL(nil), found.N, recorder.plan)
			}
		}
		where := func(e *expr.Expr) render.Select { return render.Select{Where: []*expr.Expr{e}} }
		label := expr.Compare(expr.OpEq, c[2], constant(value.OfText("k77")))
		check(where(label), nil)
		check(where(expr.Compare(expr.OpLt, node(expr.OpCast, value.DecimalType, c[0]), constant(value.OfDecimal(75, 1)))), nil)
		check(render.Select{Order: []expr.SortKey{{Expr: c[0], Desc: true, NullsFirst: true}}, Limit: constant(value.OfInt(5))}, nil)
		check(render.Select{Keys: c[2:3]}, keys.Pick([]int{2}))
		check(render.Select{Keys: c[1:3]}, keys.Pick([]int{1, 2}))
		check(render.Select{
			From:  []render.From{{Table: table}, {Table: table, First: 5, Left: true, On: []*expr.Expr{expr.Compare(expr.OpEq, c[2], other[2])}}},
			Where: []*expr.Expr{label},
		}, nil)
		if s.Syntax != syntax.SQLite {
			check(where(expr.Compare(expr.OpLt, node(expr.OpCast, value.TimestampTZType, c[4]), constant(parse(t, value.TimestampTZ, "2000-01-02 12:00")[0]))), nil)
		}
		if s.Syntax != syntax.Postgres {
			check(where(node(expr.OpLike, value.BoolType, c[2], constant(value.OfText("k1234%")))), nil)
		}
	})
}

func TestJoinsAcrossTypesAndCollations(t *testing.T) {
	eachServer(t, func(t *testing.T, s site, samples []sample) {
		s.createTypes(t)
		var tables []*schema.Table
		var rows []*value.Batch
		for i, sample := range samples {
			if strings.Contains(sample.pushes, "=") {
				table := s.fill(t, fmt.Sprint("t", i), sample)
				tables, rows = append(tables, table), append(rows, s.readAll(t, table))
			}
		}
		for i, left := range tables {
			for j, right := range tables {
				a, b := columns(left, 0)[1], columns(right, 3)[1]
				if a.Type.Kind == value.Int && b.Type.Kind == value.Decimal {
					a = node(expr.OpCast, value.DecimalType, a)
				}
				from := []render.From{{Table: left}, {Table: right, First: 3, On: []*expr.Expr{expr.Compare(expr.OpEq, a, b)}}}
				if a.Type.Kind != b.Type.Kind || a.Type.Kind == value.Bytes && s.Syntax == syntax.SQLite {
					continue
				}
				want, own := 0, must(a.Eval(&expr.Env{}, rows[i]))(t)
				for l := range rows[i].N {
					for r := range rows[j].N {
						if !own.IsNull(l) && keyOf(own.Get(l)) == keyOf(rows[j].Cols[1].Get(r)) {
							want++
						}
					}
				}
				if got, err := s.try(t, &render.Select{From: from}, nil); err != nil || got.N != want {
					t.Errorf("%+v = %+v: want %d rows, got %+v, %v", a.Type, b.Type, want, got, err)
				}
			}
		}
	})
}

func TestOneConnectionServesTransactionsAndSchemaChanges(t *testing.T) {
	eachKind(t, func(t *testing.T, s site) {
		s.Member = connect(t, member.Spec{Name: "m", DSN: s.raw.URL, MaxConns: 1})
		s.raw.Exec(t, "CREATE TABLE t (id int PRIMARY KEY, v int)", "INSERT INTO t VALUES (1, 10)")
		table := s.describe(t, "t")
		c := columns(table, 0)
		q := must(s.Render(&render.Select{From: []render.From{{Table: table}}, Output: c[1:], Where: []*expr.Expr{expr.Compare(expr.OpEq, c[0], expr.Param(0, value.Int8Type))}}))(t)
		expect := func(on member.Querier, want int64) {
			t.Helper()
			rows := must(q.Run(t.Context(), on, &expr.Env{Args: []value.Value{value.OfInt(1)}}, nil, nil))(t)
			if got := must(drain(rows, q.Types()))(t).Cols[0].Ints; !slices.Equal(got, []int64{want}) {
				t.Errorf("got %v, want %d", got, want)
			}
		}
		for _, v := range []int64{10, 11} {
			tx := must(s.Snapshot(t.Context(), nil))(t)
			expect(tx, v)
			s.raw.Exec(t, "UPDATE t SET v = v + 1")
			expect(tx, v)
			if err := tx.Commit(); err != nil {
				t.Fatal(err)
			}
			expect(s.DB, v+1)
		}
		if s.Syntax == syntax.Postgres {
			s.raw.Exec(t, "ALTER TABLE t ALTER v TYPE bigint")
			expect(s.DB, 12)
			must(s.DB.Exec("DEALLOCATE ALL"))(t)
			expect(s.DB, 12)
		}
		s.raw.Exec(t, "ALTER TABLE t DROP COLUMN v")
		if _, err := q.Run(t.Context(), s.DB, &expr.Env{Args: []value.Value{value.OfInt(1)}}, nil, nil); !s.SchemaChanged(err) || s.Unreachable(err) {
			t.Errorf("after dropping a column: %v", err)
		}
	})
}

func TestPreparedStatementsAreBounded(t *testing.T) {
	s := open(t, testdb.Postgres, "")
	s.Member = connect(t, member.Spec{Name: "m", DSN: s.raw.URL, MaxConns: 1})
	table := s.many(t, 400)
	where := []*expr.Expr{expr.Compare(expr.OpGe, columns(table, 0)[0], constant(value.OfInt(0)))}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for n := range 300 {
				got, err := s.try(t, &render.Select{From: []render.From{{Table: table}}, Where: where, Limit: constant(value.OfInt(int64(n)))}, nil)
				if err != nil || got.N != n {
					t.Errorf("LIMIT %d: %+v, %v", n, got, err)
				}
			}
		})
	}
	group.Wait()
	var prepared int
	if err := s.DB.QueryRow("SELECT count(*) FROM pg_prepared_statements").Scan(&prepared); err != nil || prepared == 0 || prepared > 128 {
		t.Errorf("%d statements are prepared: %v", prepared, err)
	}
}

func TestSQLiteRefusesValuesOfAnotherType(t *testing.T) {
	s := open(t, testdb.SQLite, "")
	s.raw.Exec(t, "CREATE TABLE t (n integer, s text, at timestamp)", "INSERT INTO t VALUES (1.5, x'00', 'soon')")
	table := s.describe(t, "t")
	from := []render.From{{Table: table}}
	for i, c := range columns(table, 0) {
		_, err := s.try(t, &render.Select{From: from, Output: []*expr.Expr{c}}, nil)
		if !s.SchemaChanged(err) || !strings.Contains(err.Error(), "member m: "+table.Columns[i].Name+": ") {
			t.Errorf("column %d: %v", i, err)
		}
	}
	sum := expr.Aggregate{Name: "sum", Type: value.DecimalType, Args: columns(table, 0)[:1]}
	if _, err := s.try(t, &render.Select{From: from, Aggregates: []expr.Aggregate{sum}}, nil); err == nil {
		t.Error("a float passed for an integer in a sum")
	}
}

func BenchmarkRead(b *testing.B) {
	for _, server := range servers {
		if server.settings != "" {
			continue
		}
		b.Run(server.name, func(b *testing.B) {
			s := open(b, server.database, "")
			table := s.many(b, 200000)
			q := must(s.Render(&render.Select{From: []render.From{{Table: table}}, Output: columns(table, 0)}))(b)
			b.Run("member", func(b *testing.B) {
				for b.Loop() {
					rows := must(q.Run(b.Context(), s.DB, nil, nil, nil))(b)
					for must(rows.Next())(b) != nil {
						continue
					}
				}
			})
			b.Run("by hand", func(b *testing.B) {
				type row struct {
					id, part      int64
					label, amount string
					day           time.Time
				}
				for b.Loop() {
					must(member.Collect(b.Context(), s.DB, func(r *row) []any { return []any{&r.id, &r.part, &r.label, &r.amount, &r.day} }, "SELECT * FROM many"))(b)
				}
			})
		})
	}
}
