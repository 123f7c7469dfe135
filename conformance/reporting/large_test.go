package reporting

import (
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestLongArrays(t *testing.T) {
	t.Parallel()
	s := newSite(t, harness.Postgres, harness.MySQL, "mediator.memory=16MB", nil)
	const join = " FROM item i JOIN sale s ON s.item_id = i.id"
	long := "'{" + strings.Repeat("0,", 5000) + "1}'::int[]"
	for _, query := range []string{
		"SELECT cardinality(" + long + "), (" + long + ")[5001], s.id" + join + " WHERE ARRAY[i.id] && " + long,
		"SELECT s.id, sum(n)" + join + ", unnest(" + long + ") n WHERE i.id = ANY (" + long + ") GROUP BY 1",
	} {
		s.queries = append(s.queries, harness.Statement{Text: query})
	}
	s.compareAll(t)
	s.Live().Refuses(t, "SELECT (('{' || repeat('0,', 1000000) || s.id || '}')::int[])[i.id]"+join, "memory")
}

// One large value stands beside many rows, or several take turns in runs.
func TestRepeatedLargeValues(t *testing.T) {
	t.Parallel()
	s := newSite(t, harness.Postgres, harness.MySQL, "", nil)
	const from = ` FROM (SELECT i.id, CASE i.id WHEN 2 THEN NULL WHEN 3 THEN '{}' WHEN 4 THEN '[-1:0]={7,7}' || array_agg(g ORDER BY g)
			ELSE array_agg(nullif(g % 150, i.id * 9) ORDER BY g) END a,
			jsonb_object_agg(g, g * i.id) o, json_agg(nullif(g, i.id) ORDER BY g) l
			FROM item i, generate_series(1, 200) g WHERE i.id IN (SELECT item_id FROM sale) OR i.id < 5 GROUP BY i.id) big,
		LATERAL (SELECT nullif(n, 5) k FROM generate_series(-2 + 0 * id, 220, 7) n) ks`
	long := "'{" + strings.Repeat("1.0,-0,NaN,", 40) + "12.00}'"
	for _, list := range []string{
		"a[k], a[k:k + 1], cardinality(a), array_length(a, k), (a::bigint[])[k], trim_array(a, least(abs(k), cardinality(a)))",
		"k = ANY (a), k <> ALL (a), k <> ANY (a), k = ALL (a), k < ANY (a), 12 = ANY (a), k::text = ANY (a::text[]), k * 1.0 = ANY (a)",
		"array_position(a, k), array_position(a, k, 100), array_positions(a, k), array_position(a::text[], k::text)",
		"k = ANY (" + long + "::numeric[]), (k + 2)::float8 <> ALL (" + long + "::float8[]), array_position(" + long + "::numeric[], k::numeric)",
		"a && ARRAY[k], ARRAY[k, 300] && a, a @> ARRAY[k, k], a <@ ARRAY[k], ARRAY[k] <@ a",
		"o -> k::text, o ->> k::text, o ->> '7', o -> k, jsonb_exists(o, k::text), l ->> k, l ->> -k, l ->> k::text, l::jsonb -> k, json_array_length(l)",
		"o #> ARRAY[k::text], l #>> ARRAY[k::text], l #> ARRAY[k::text, '0'], jsonb_exists_any(o, ARRAY[k::text, 'x']), to_jsonb(repeat('x', 300)) -> (k / 9)",
	} {
		s.queries = append(s.queries, harness.Statement{Text: "SELECT id, k, " + list + from})
	}
	s.compareAll(t)
}
