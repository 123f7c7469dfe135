package typing

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
)

// No call may panic or give a value of another kind than its type, whatever it is passed.
func TestCallsSurviveAwkwardArguments(t *testing.T) {
	const tries = 200
	both := list(`NULL; ''; '%'; '$'; '"'; 'day'; 'YYYY'; 'FM'; '{'; '[1]'; '9.9'; '2024-01-01'; '-:'; 0; -1; 3; 1e300; 1.5; 9223372036854775807; -9223372036854775807; ` +
		`true; i; price; f; s; ci; id; d; doc; ints; now(); TIME '10:00:00'`)
	names := slices.Concat(keysOf(postgresCalls), keysOf(postgresTimeCalls), keysOf(mysqlCalls), keysOf(mysqlClockCalls), keysOf(mysqlJSONCalls),
		keysOf(mysqlByteCalls), keysOf(kernel.MySQLFields), keysOf(kernel.Functions), strings.Fields(`field sha2 space log to_jsonb jsonb_build_object json_object json_array`))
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
