package judged

import "testing"

func TestPostgresJudgesArraysAndRows(t *testing.T) {
	j := postgres(t, `^$`, `^$`)
	ints := list(`NULL::int[]; '{}'::int[]; '{1}'::int[]; '{2,NULL,1,2}'::int[]; '[-1:1]={1,2,3}'::int[]; '{1,2,3}'::int[]; ` +
		`'{{1,2,3},{4,5,6}}'::int[]; '[0:0][2:4]={{1,2,3}}'::int[]; '{{{1},{2}},{{3},{NULL}}}'::int[]`)
	small := list(`NULL::int; -1; 0; 1; 2; 4`)
	t.Run("pairs", func(t *testing.T) {
		j.cross(t, `a = b;a < b;a >= b;a IS DISTINCT FROM b;a @> b;a <@ b;a && b;a || b;ARRAY[a, b];coalesce(a, b);nullif(a, b);a IN (b, '{1}')`, ints, ints)
	})
	t.Run("elements", func(t *testing.T) {
		j.cross(t, `a[b];a[1][b];a[:b];a[b:];a[1:2][b:b];a[b:2][2];a || b;b || a;b = ANY (a);b < ALL (a);array_length(a, b);array_lower(a, b);`+
			`array_upper(a, b);array_position(a, b);array_positions(a, b);array_remove(a, b);array_replace(a, b, 9);array_replace(a, 2, b);`+
			`trim_array(a, b);array_fill(b, coalesce(a[1:2], ARRAY[1]));array_append(a, b + 0.5)`, ints, small)
		j.cross(t, `array_position(a, 2, b)`, ints, small[1:])
		j.cross(t, `cardinality(a);array_ndims(a);array_dims(a);a::text;a::numeric(3, 1)[];a::text[];to_json(a);to_jsonb(a);array_to_string(a, ',', '?');a IS NULL`, ints)
	})
	t.Run("text", func(t *testing.T) {
		values := list(`NULL::text; ''::text; 'null'::text; 'a b'::text; '"\'::text; '{,}'::text; '(é)'::text; 'x '::char(3); 1.50; 1e-7::float8; ` +
			`0.1::real; 'NaN'::numeric; true; '\x00'::bytea; '0044-03-15 BC'::date; '2024-01-01 10:00+02'::timestamptz; 'infinity'::timestamp; ` +
			`'24:00'::time; '-1 day +2 hours'::interval; '{"k": [1, "v"]}'::jsonb; 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid`)
		j.cross(t, `ARRAY[a];(ARRAY[a, NULL])[1];ROW(a, 1);ROW(ROW(a), ARRAY[a]);ARRAY[ROW(a)];(ROW(a)).f1;to_json(ROW(a, ARRAY[a]));`+
			`to_jsonb(ARRAY[ROW(a)]);array_to_string(ARRAY[a, a], '|');ROW(a, 1) IS NULL;ROW(a) IS NOT NULL;ARRAY[a] @> ARRAY[a];ARRAY[ROW(a)] = ARRAY[ROW(a)]`, values)
		texts := j.quoted("", "a", "a,b", ",,", "é,é", "NULL")
		j.cross(t, `string_to_array(a, b);string_to_array(a, ',', b);string_to_array(a, NULL, b)`, texts, texts)
	})
	t.Run("input", func(t *testing.T) {
		j.cross(t, `a::text[];a::int[]`, j.quoted(`{}`, ` { 1 , 2 } `, `{1,}`, `{"1"}`, `{1 2}`, `{\1}`, `{NULL,null}`, `{"NULL"}`, `{{1},{2,3}}`, `{1,{2}}`,
			`[2]={1,2}`, `[1:1]={1,2}`, `[2:1]={}`, `[1:1][0:1]={{1,2}}`, `1`, `{1}}`, `{"a"b}`, `{{{{{{{1}}}}}}}`))
	})
}
