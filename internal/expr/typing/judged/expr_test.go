package judged

import (
	"database/sql/driver"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// sample is one row whose columns come from several members.
var sample = []struct {
	name string
	typ  value.Type
	text string
}{
	{"i", value.Int4Type, "0"},
	{"n", value.Int8Type, "5"},
	{"price", value.Type{Kind: value.Decimal, Precision: 10, Scale: 2}, "1.50"},
	{"f", value.Type{Kind: value.Float, Size: 4}, "0.7"},
	{"ok", value.BoolType, "t"},
	{"s", value.Type{Kind: value.Text, Home: "pg", Collation: "en_US.utf8"}, "red"},
	{"ci", value.Type{Kind: value.Text, Home: "my", Collation: "utf8mb4_general_ci"}, "RÉD "},
	{"ci2", value.Type{Kind: value.Text, Home: "my", Collation: "utf8mb4_general_ci"}, "red"},
	{"far", value.Type{Kind: value.Text, Home: "other", Collation: "utf8mb4_general_ci"}, "red"},
	{"ai", value.Type{Kind: value.Text, Home: "my", Collation: "utf8mb4_0900_ai_ci"}, "Straße"},
	{"tr", value.Type{Kind: value.Text, Home: "my", Collation: "utf8mb4_turkish_ci"}, "ı"},
	{"nc", value.Type{Kind: value.Text, Home: "sq", Collation: "nocase"}, "RÉD"},
	{"id", value.Type{Kind: value.UUID}, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
	{"d", value.DateType, "2024-03-01"},
	{"doc", value.Type{Kind: value.JSON}, "{}"},
	{"ints", value.Type{Kind: value.Opaque, Name: "_int4"}, "{1}"},
}

func sampleRow(t testing.TB, d syntax.Dialect, args ...driver.Value) (binder, *expr.Env, *value.Batch) {
	t.Helper()
	b, batch := binder{Builder: typing.Builder{Dialect: d}, names: map[string]*expr.Expr{}}, &value.Batch{N: 1}
	for i, c := range sample {
		v, err := value.Parse(c.typ, c.text)
		if err != nil {
			t.Fatal(err)
		}
		b.names[c.name], batch.Cols = expr.Column(i, c.typ), append(batch.Cols, value.Repeat(v.Kind, v, 1))
	}
	env := &expr.Env{Now: time.Date(2024, 3, 1, 23, 30, 0, 750e6, time.FixedZone("", -7200))}
	for _, arg := range args {
		v, hint, err := value.FromDriver(arg)
		if err != nil {
			t.Fatal(err)
		}
		env.Args, b.args = append(env.Args, v), append(b.args, hint)
	}
	return b, env, batch
}

// answer is an expression's value on the sample row, or its error.
func answer(t *testing.T, d syntax.Dialect, text string, args ...driver.Value) string {
	t.Helper()
	b, env, batch := sampleRow(t, d, args...)
	e, err := b.settled(parseExpr(t, d, text))
	if err != nil {
		return "error: " + err.Error()
	}
	v, err := e.Eval(env, batch)
	if err != nil {
		return "error: " + err.Error()
	}
	return v.Get(0).String()
}

func TestMeaning(t *testing.T) {
	for d, cases := range map[syntax.Dialect]map[string]string{
		syntax.Postgres: {
			`ci = 'red' OR ci = ci2 OR ci LIKE 'r%'`: "false",
			`s < 'Zed'`:                              "false",
			`s < 'Zed' COLLATE "en-US-x-icu"`:        "true",
			`s COLLATE "en_US" = 'RED'`:              "false",
			`s COLLATE "C" < 'Zed'`:                  "false",
			`greatest(s COLLATE "de_DE", 'Zed')`:     "Zed",
			`lower(ci COLLATE "C")`:                  "rÉd ",
			`lower(ci COLLATE "unicode")`:            "réd ",
			`ci COLLATE "unicode" ILIKE 'ré%'`:       "true",
			`s COLLATE "klingon" < 'x'`:              `error: collation "klingon" is not supported`,
			`s COLLATE "C" < ci COLLATE "de"`:        "error: illegal mix of collations C and de",
			`id = s`:                                 "false",
			`id = id::text`:                          "true",
			`n AND NOT i`:                            "true",
			`ok = 1 AND i = false AND ok <> n`:       "true",
			`d = timestamptz '2024-03-01 02:00+02'`:  "true",
			`current_date`:                           "2024-03-02",
			`now() - d`:                              "1 day 01:30:00.75",
			`i <> 0 AND n / i > 1`:                   "false",
			`i = 0 OR n / i > 1`:                     "true",
			`CASE WHEN i = 0 THEN n ELSE 1 / 0 END`:  "5",
			`coalesce(n, n / i)`:                     "5",
			`n / i`:                                  "error: division by zero",
			`repeat(s, 100000000)`:                   "error: the resulting text would be longer than 16777216 bytes",
			`md5(s, n)`:                              "error: function md5(text, bigint) is not supported",
			`s = n`:                                  "error: operator is not supported: text = bigint",
			`s ~ 'r'`:                                "true",
			`substring(s FROM 'r.')`:                 "re",
			`doc = doc`:                              "error: operator is not supported: json = json",
			`ints::text`:                             "error: cannot cast type _int4 to text",
			`coalesce(NULL, ints)`:                   "{1}",
			`s::int[]`:                               `error: malformed array literal: "red"`,
			`d + '1'`:                                "error: operator is not unique: date + unknown; add a cast",
			`s LIKE 'r\'`:                            "error: LIKE pattern must not end with escape character",
		},
		syntax.MySQL: {
			`ci = 'red' AND ci = ci2 AND ci IN ('x', 'Red')`: "1",
			`ci LIKE 'red_' AND ci NOT LIKE 'red'`:           "1",
			`concat(ci, '') = 'red'`:                         "1",
			`ci = far OR ci = s OR s = 'RED'`:                "0",
			`ai = 'STRASSE' AND ai <> 'strasse '`:            "1",
			`nc = 'rÉd' AND nc <> 'réd'`:                     "1",
			`ci COLLATE utf8mb4_bin = 'red'`:                 "0",
			`ci = ai`:                                        "error: illegal mix of collations utf8mb4_general_ci and utf8mb4_0900_ai_ci",
			`tr = 'I'`:                                       `error: collation "utf8mb4_turkish_ci" is not supported`,
			`ifnull(price / i, 0)`:                           "0.000000",
			`n / 3 * 3`:                                      "5.0000",
			`now()`:                                          "2024-03-02 01:30:00",
			`d + 1`:                                          "error: operator +: using a value of type date as a number is not supported",
		},
	} {
		for text, want := range cases {
			if got := answer(t, d, text); got != want {
				t.Errorf("%s: %s is %q, want %q", d, text, got, want)
			}
		}
	}
}

func TestArguments(t *testing.T) {
	for _, c := range []struct {
		text string
		arg  driver.Value
		want string
	}{
		{`f = $1`, 0.7, "true"},
		{`i < $1`, int64(1) << 40, "true"},
		{`i + $1`, int64(1) << 40, "error: parameter $1: integer out of range"},
		{`n = $1`, 5.5, `error: parameter $1: invalid input syntax for type bigint: "5.5"`},
		{`i = $1`, false, "true"},
		{`price < $1`, uint64(1) << 63, "true"},
		{`$1`, 2.5, "2.5"},
		{`$1 IS NULL`, nil, "true"},
		{`d = $1`, time.Date(2024, 3, 1, 23, 0, 0, 0, time.FixedZone("", -7*3600)), "true"},
	} {
		if got := answer(t, syntax.Postgres, c.text, c.arg); got != c.want {
			t.Errorf("%s with %v is %q, want %q", c.text, c.arg, got, c.want)
		}
	}
}

func TestNestingCannotExplode(t *testing.T) {
	text := strings.Repeat("nullif(", 40) + "n" + strings.Repeat(", 1)", 40)
	if got := answer(t, syntax.Postgres, text); !strings.Contains(got, "too complex") {
		t.Error(got)
	}
}

func TestKey(t *testing.T) {
	b, _, _ := sampleRow(t, syntax.Postgres)
	for texts, same := range map[[2]string]bool{
		{`i = n AND ok`, `ok AND n = i`}:         true,
		{`i > n`, `n < i`}:                       true,
		{`i > n`, `n > i`}:                       false,
		{`price + 1.0`, `price + 1.00`}:          false,
		{`n::numeric(5,1)`, `n::numeric(5,2)`}:   false,
		{`s::varchar(1)`, `s::varchar(2)`}:       false,
		{`s || NULL`, `s || 'NULL'`}:             false,
		{`s COLLATE "de"`, `s COLLATE "sv"`}:     false,
		{`i + 1`, `i + 1::int8`}:                 false,
		{`lower(s) IS NULL`, `upper(s) IS NULL`}: false,
	} {
		if got := b.must(t, texts[0]).Key() == b.must(t, texts[1]).Key(); got != same {
			t.Errorf("%q: same key is %t", texts, got)
		}
	}
}

func TestInspection(t *testing.T) {
	b, _, _ := sampleRow(t, syntax.Postgres)
	for _, c := range []struct {
		text                       string
		rejectsNullI, fails, bareI bool
	}{
		{`i + 1 > n`, true, true, false},
		{`i = 1 OR n = 1`, false, false, false},
		{`i = 1 OR i IS NOT NULL AND ok`, true, false, false},
		{`NOT (i = 1 AND n = 1)`, false, false, false},
		{`NOT (i = 1 OR n = 1)`, true, false, false},
		{`(i = 1) IS TRUE`, true, false, false},
		{`(i = 1) IS NOT TRUE`, false, false, false},
		{`coalesce(i, 1) = 1`, false, false, false},
		{`concat(i) = ''`, false, false, false},
		{`n IN (i, 1)`, false, false, false},
		{`i::int8::numeric`, true, false, true},
		{`i::int2`, true, true, false},
		{`i::real`, true, false, false},
		{`i::numeric(3,1)`, true, true, false},
	} {
		e := b.must(t, c.text)
		got := [3]bool{e.RejectsNull(func(column int) bool { return column == 0 }), e.CanFail(), e.BareColumn() != nil}
		if want := [3]bool{c.rejectsNullI, c.fails, c.bareI}; got != want {
			t.Errorf("%s: rejects NULL, can fail, is bare: %v, want %v", c.text, got, want)
		}
	}
}

func TestRewriteAndFormat(t *testing.T) {
	b, _, _ := sampleRow(t, syntax.Postgres, int64(1))
	e := b.must(t, `(n - (i - $1)) / 2 > 0 AND (s LIKE 'it''s%' OR n NOT IN (1, 2)) AND price IS NOT NULL`)
	moved := e.MapColumns(func(column int) int { return column + 1 })
	if got := moved.Columns(); !slices.Equal(got, []int{1, 2, 3, 6}) || len(expr.Conjuncts(moved)) != 3 {
		t.Errorf("columns %v", got)
	}
	want := `(n - (i - $1)) / 2 > 0 AND (s LIKE 'it''s%' OR NOT (n IN (1, 2))) AND price IS NOT NULL`
	if got := e.Format(func(column int) string { return sample[column].name }); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAggregates(t *testing.T) {
	for _, c := range []struct {
		dialect         syntax.Dialect
		name, arg, want string
		args            int
	}{
		{syntax.Postgres, "sum", "i", "bigint", 1},
		{syntax.Postgres, "sum", "n", "numeric", 1},
		{syntax.Postgres, "avg", "f", "double precision", 1},
		{syntax.Postgres, "every", "i", "boolean", 1},
		{syntax.Postgres, "max", "ci", "text", 1},
		{syntax.MySQL, "max", "ci", "text", 2},
		{syntax.MySQL, "sum", "ok", "numeric", 1},
		{syntax.Postgres, "sum", "s", "function sum(text) is not supported", 0},
		{syntax.Postgres, "min", "doc", "min: values of type json cannot be sorted, grouped or compared; cast them with ::jsonb", 0},
		{syntax.MySQL, "json_objectagg", "s", "function json_objectagg(text) is not supported", 0},
		{syntax.Postgres, "xmlagg", "s", "the aggregate xmlagg is not supported", 0},
	} {
		b, _, _ := sampleRow(t, c.dialect)
		a, err := b.Aggregate(c.name, []*expr.Expr{b.names[c.arg]}, false)
		got := a.Type.String()
		if err != nil {
			got = err.Error()
		}
		if got != c.want || len(a.Args) != c.args || !expr.IsAggregate(c.name) {
			t.Errorf("%s: %s(%s) is %s with %d arguments", c.dialect, c.name, c.arg, got, len(a.Args))
		}
	}
	for d, want := range map[syntax.Dialect]string{syntax.Postgres: "0.66666666666666666667", syntax.MySQL: "0.666667"} {
		b, _, _ := sampleRow(t, d)
		a, _ := b.Aggregate("avg", []*expr.Expr{b.names["price"]}, false)
		if got, err := expr.Average(a, value.OfDecimal(200, 2), 3); err != nil || got.String() != want {
			t.Errorf("%s: the average is %s, %v", d, got, err)
		}
	}
}

func TestAssign(t *testing.T) {
	short := value.Type{Kind: value.Text, Length: 3}
	for _, c := range []struct {
		text string
		to   value.Type
		want string
	}{
		{`'abc  '`, short, "abc"},
		{`'abcd'`, short, "value too long for a column of 3 characters"},
		{`s || s`, short, "redred"},
		{`'1.005'`, sample[2].typ, "1.01"},
		{`price`, value.Int4Type, "2"},
		{`true`, value.Type{Kind: value.Int, Size: 2}, "1"},
		{`'{2}'`, sample[15].typ, "{2}"},
		{`s`, value.Int4Type, "the column is of type integer but the expression is of type text"},
	} {
		b, env, batch := sampleRow(t, syntax.Postgres)
		e, err := b.with(func(a []*expr.Expr) (*expr.Expr, error) { return b.Assign(a[0], c.to) }, false, parseExpr(t, b.Dialect, c.text))
		var v *value.Vector
		if err == nil {
			v, err = e.Eval(env, batch)
		}
		if err != nil && err.Error() != c.want || err == nil && v.Get(0).String() != c.want {
			t.Errorf("%s as %s: %v, %v", c.text, c.to, v, err)
		}
	}
}
