package syntax_test

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/testdb"
)

// firstColumn returns the labels of a result, and its first column.
func firstColumn(db *sql.DB, query string) (labels, values []string, err error) {
	rows, err := db.Query(query)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	if labels, err = rows.Columns(); err != nil {
		return nil, nil, err
	}
	for rows.Next() {
		var value sql.NullString
		if err := rows.Scan(&value); err != nil {
			return nil, nil, err
		}
		values = append(values, value.String)
	}
	return labels, values, rows.Err()
}

// operators makes random runs of operators without parentheses.
type operators struct{ prefix, infix, postfix []string }

func (o operators) run(r *rand.Rand) string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	var parts []string
	for i := range 3 + r.IntN(2) {
		parts = append(parts, when(i > 0, pick(o.infix...)), when(r.IntN(4) == 0, pick(o.prefix...)),
			pick("a", "b", "c", "d"), when(r.IntN(4) == 0, pick(o.postfix...)))
	}
	return strings.Join(parts, " ")
}

// comparePrecedence requires the server to make the same of a run of operators
// as of our tree for it, written with every parenthesis.
func comparePrecedence(t *testing.T, db *sql.DB, d syntax.Dialect, ops operators, query string, spell *strings.Replacer) {
	t.Helper()
	const runs = 1000
	r, compared := rand.New(rand.NewPCG(1, 2)), 0
	for range runs {
		text := ops.run(r)
		_, want, err := firstColumn(db, fmt.Sprintf(query, text))
		if err != nil {
			continue
		}
		statement, err := readStatement("select "+text, d)
		if err != nil {
			// MariaDB takes runs of predicates that MySQL rejects, as we do.
			if d != syntax.MySQL || !strings.Contains(err.Error(), "needs parentheses") {
				t.Errorf("%s: %v", text, err)
			}
			continue
		}
		grouped := spell.Replace(strings.TrimPrefix(new(printer).statement(statement), "SELECT "))
		if _, got, err := firstColumn(db, fmt.Sprintf(query, grouped)); err != nil || !slices.Equal(got, want) {
			t.Errorf("the server does not read %s as %s (%v)", text, grouped, err)
		}
		compared++
	}
	if compared < runs/3 {
		t.Errorf("only %d of %d runs were valid", compared, runs)
	}
}

// TestPostgresPrecedence defines every operator on booleans, so that any run
// has a type, and compares the expressions that EXPLAIN prints.
func TestPostgresPrecedence(t *testing.T) {
	pg := testdb.Postgres(t)
	pg.Exec(t, "CREATE TABLE t (a bool, b bool, c bool, d bool, e bool[])",
		"CREATE FUNCTION one(bool) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN true; END'",
		"CREATE FUNCTION two(bool, bool) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN true; END'")
	symbols := strings.Fields("+ - * / % ^ || -> ~ & # <<")
	for _, op := range append(strings.Fields("~~ !~~ ~~*"), symbols...) {
		pg.Exec(t, "CREATE OPERATOR "+op+" (LEFTARG = bool, RIGHTARG = bool, FUNCTION = two)")
	}
	for _, op := range strings.Fields("+ - ~") {
		pg.Exec(t, "CREATE OPERATOR "+op+" (RIGHTARG = bool, FUNCTION = one)")
	}
	comparePrecedence(t, pg.DB, syntax.Postgres, operators{
		prefix: strings.Fields("not - + ~"),
		infix: append(symbols, "and", "or", "=", "<", "<>", "like", "not like", "ilike", "is distinct from",
			"between a and", "not between a = b and"),
		postfix: []string{"is null", "is not true", "notnull", "in (a, b)", "not in (c)", "= any (e)", "|| all (e)", "::bool"},
	}, "EXPLAIN (VERBOSE, COSTS OFF) SELECT %s FROM t", strings.NewReplacer())
}

func TestMySQLPrecedence(t *testing.T) {
	my := testdb.MySQL(t)
	my.Exec(t, "CREATE TABLE n (i int)", "INSERT INTO n VALUES (0), (1), (2), (5), (NULL)",
		"CREATE TABLE t AS SELECT a.i a, b.i b, c.i c, d.i d FROM n a, n b, n c, n d")
	comparePrecedence(t, my.DB, syntax.MySQL, operators{
		prefix: strings.Fields("not ! - + ~"),
		infix: append(strings.Fields("+ - * div % mod ^ | & << >> and && or || xor = < <> <=> like regexp"),
			"not like", "between a and", "not between a + b and"),
		postfix: []string{"is null", "is not true", "in (a, b)", "not in (c, 1)"},
	}, "SELECT %s FROM t ORDER BY a, b, c, d", strings.NewReplacer("#", "^", "is not distinct from", "<=>"))
}

func compareLabels(t *testing.T, db *testdb.Database, d syntax.Dialect, list string) {
	t.Helper()
	db.Exec(t, "CREATE TABLE t (a int, s varchar(9), d timestamp)")
	query := "SELECT " + list + " FROM t"
	want, _, err := firstColumn(db.DB, query)
	if err != nil {
		t.Fatal(err)
	}
	for i, item := range selectItems(t, query, d) {
		if item.Label.Text != want[i] {
			t.Errorf("%s is labelled %q, want %q", new(printer).item(item), item.Label.Text, want[i])
		}
	}
}

func TestPostgresLabels(t *testing.T) {
	compareLabels(t, testdb.Postgres(t), syntax.Postgres, `A, t.a, (a), a B, a "B", 1, 'x', null, true, -a, a + 1, a::text,
		1::int, 1::bigint::text, cast(1 as double precision), 1::float(3), 1::decimal, 'a'::char(2), 'a'::character varying,
		'{}'::int[], (a + 1)::boolean, date '2024-01-01', interval '1' day, timestamp with time zone '2024-01-01', b'1',
		LOWER(s), lower(s)::text, coalesce(a, 1), nullif(a, 1), s collate "C", case when true then 1 end,
		case when true then 1 else a end, case when true then 1 end::text, exists (select 1), not exists (select 1),
		(select max(a) from t), (select 1), (select 1)::text, (select 1 x union select 1), (values (1)), array[1], (1, 2),
		extract(year from d), trim(s), trim(leading from s), substring(s from 1), position('a' in s), d at time zone 'UTC',
		current_date, current_user, a in (1), a is null, row_number() over ()`)
}

func TestMySQLLabels(t *testing.T) {
	compareLabels(t, testdb.MySQL(t), syntax.MySQL, "A, t.a, (a), `s`, a B, a 'b c', 1, (1), -1, 1.50, 'x', ' y', null, -a, a  +  1, "+
		"(a+1), LOWER( s ), cast(a as char), case when a then 1 end, exists (select 1), date '2024-01-01', 0x41, +a, a in (1)")
}

// TestLiterals has each server, and SQLite after a rewrite, decode what we do.
func TestLiterals(t *testing.T) {
	for d, c := range map[syntax.Dialect]struct {
		open     func(testing.TB) *testdb.Database
		literals []string
	}{
		syntax.Postgres: {testdb.Postgres, []string{`'C:\new''s'`, `E'\b\f\n\r\t\v\1\18\x4g\xg\u00e9\U0001F600\'''\\'`,
			"E'a' -- c\n'\\n'", `$x$ $$ '$x$`, `U&'\D83D\DE00\+0000e9\\'`, `u&'*0061\' UESCAPE '*'`}},
		syntax.MySQL: {testdb.MySQL, []string{`'\0\b\f\n\r\t\Z\z\%\_\\\'\"'''`, `"a""'" /* c */ 'b'`, "x'4142'", "0x141",
			"b'1000001'", `_binary'\0a'`, "n'é'"}},
	} {
		t.Run(d.String(), func(t *testing.T) {
			servers := map[syntax.Dialect]*testdb.Database{d: c.open(t), syntax.SQLite: testdb.SQLite(t)}
			for _, literal := range c.literals {
				if d == syntax.Postgres && testdb.PostgresMajor(t, servers[d]) > 15 {
					literal = strings.ReplaceAll(literal, `\v`, "") // It has become an escape since.
				}
				for to, server := range servers {
					checkLiteral(t, server.DB, "select "+literal, d, to)
				}
			}
		})
	}
}

func checkLiteral(t *testing.T, db *sql.DB, query string, from, to syntax.Dialect) {
	t.Helper()
	o, err := outline.Scan(query, from)
	if err != nil {
		t.Fatal(err)
	}
	rewritten, _, err := o.Rewrite(to, nil)
	if err != nil {
		t.Fatal(err)
	}
	ours := selectItems(t, query, from)[0].Expr.(*syntax.Literal).Text
	if _, theirs, err := firstColumn(db, rewritten); err != nil || theirs[0] != ours {
		t.Errorf("%s: we read %q, %s reads %q (%v)", query, ours, to, theirs, err)
	}
}
