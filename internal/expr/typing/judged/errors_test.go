package judged

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

func TestUnsupportedIsToldFromWrong(t *testing.T) {
	names := map[string]*expr.Expr{"o": expr.Column(0, value.Type{Kind: value.Opaque, Name: "inet"}), "s": expr.Column(1, value.TextType)}
	for _, c := range []struct {
		dialect     syntax.Dialect
		unsupported bool
		texts       string
	}{
		{syntax.Postgres, true, `soundex(s); lower(1); o = o; -o; o::text; s::macaddr; s::point[]; s COLLATE "x y"; o LIKE s; coalesce(o, s)`},
		{syntax.MySQL, true, `soundex(s); o + 1; concat(o); CAST(s AS YEAR); s + INTERVAL '1 2' DAY_MICROSECOND`},
		{syntax.Postgres, true, `now() AT TIME ZONE 'MSK'; now() AT TIME ZONE '+02'; now() AT TIME ZONE 'Mars/Olympus'; to_char(now(), 'TMMonth'); to_char(now(), 'TMDay'); ` +
			`to_char(1, 'L999'); to_date(s, 'YYYY-WW'); format('%d', s); encode(s::bytea, 'base32'); s ~ '(?=x)'; o -> 'k'; o @> '{x}'; s::jsonb @? '$.keyvalue()'; jsonb_path_match_tz('1', '$')`},
		{syntax.MySQL, true, `json_extract(s, '$**.k'); json_value(s, '$[*]'); json_extract(s, '$.a', '$.b'); convert_tz(now(), '+00:00', 'Europe/Paris'); ` +
			`convert_tz(now(), 'SYSTEM', '+00:00'); str_to_date(s, s); str_to_date(s, '%j'); sha2(s, 1); CAST(s AS JSON); s REGEXP '(x)\\1'`},
		{syntax.Postgres, false, `'x'::int; NOT s; coalesce(s, 1)`},
	} {
		for _, text := range list(c.texts) {
			_, err := binder{Builder: typing.Builder{Dialect: c.dialect}, names: names}.settled(parseExpr(t, c.dialect, text))
			if err == nil || errors.Is(err, expr.ErrUnsupported) != c.unsupported {
				t.Errorf("%s: %v", text, err)
			}
		}
	}
}

func TestFailWaitsForItsRow(t *testing.T) {
	b := binder{Builder: typing.Builder{Dialect: syntax.Postgres}, names: map[string]*expr.Expr{"n": expr.Column(0, value.Int8Type), "f": expr.Fail("too many", value.Int8Type)}}
	if e := b.must(t, "f + 1"); e.IsConstant() || !e.CanFail() {
		t.Errorf("%s passes for harmless", e.Key())
	}
	e := b.must(t, "CASE WHEN n > 1 THEN f + 1 ELSE n END")
	for n, fails := range map[int64]bool{1: false, 2: true} {
		_, err := e.Eval(&expr.Env{}, &value.Batch{N: 3, Cols: []*value.Vector{value.Repeat(value.Int, value.OfInt(n), 3)}})
		if (err != nil) != fails || fails && err.Error() != "too many" {
			t.Errorf("n = %d: %v", n, err)
		}
	}
}

// No call may panic or give a value of another kind than its type, whatever it is passed.
func TestCallsSurviveAwkwardArguments(t *testing.T) {
	const tries = 200
	both := list(`NULL; ''; '%'; '$'; '"'; 'day'; 'YYYY'; 'FM'; '{'; '[1]'; '9.9'; '2024-01-01'; '-:'; 0; -1; 3; 1e300; 1.5; 9223372036854775807; -9223372036854775807; ` +
		`true; i; price; f; s; ci; id; d; doc; ints; now(); TIME '10:00:00'`)
	names := slices.Concat(typing.SignedFunctions(), keysOf(kernel.MySQLFields), keysOf(expr.Kernels),
		strings.Fields(`field sha2 space log to_jsonb jsonb_build_object json_object json_array`))
	for d, own := range map[syntax.Dialect][]string{
		syntax.Postgres: list(`'infinity'::timestamp; '294000-01-01'::date; 'NaN'::numeric; 'inf'::float8; interval '-2147483648 days'; '\xff'::bytea; '[]'::jsonb`),
		syntax.MySQL:    list(`x'ff'; 18446744073709551615; json_extract(doc, '$'); DATE '0001-01-01'; 1 / 3`),
	} {
		b, env, batch := sampleRow(t, d)
		var pool []*expr.Expr
		for _, text := range slices.Concat(both, own) {
			e, err := b.bind(parseExpr(t, d, text))
			if err != nil {
				t.Fatalf("%s: %v", text, err)
			}
			pool = append(pool, e)
		}
		r := rand.New(rand.NewPCG(7, 8))
		for _, name := range names {
			for range tries {
				args := make([]*expr.Expr, r.IntN(5))
				for i := range args {
					args[i] = pool[r.IntN(len(pool))]
				}
				e, err := b.Call(name, args)
				if err != nil {
					continue
				}
				if v, err := e.Eval(env, batch); err == nil && (v.Kind != e.Type.Kind || !v.IsNull(0) && v.Get(0).Kind != v.Kind) {
					t.Errorf("%s gave a value of kind %s", e.Key(), v.Kind)
				}
			}
		}
	}
}

func keysOf[T any](table map[string]T) []string { return slices.Sorted(maps.Keys(table)) }
