package judged

import (
	"slices"
	"testing"
)

var (
	jsonScalars = list(`null; true; false; 0; -0.00; 1; 1.50; -12.5e1; 1E2; 100; "a"; "12"; ""; "é\u00e9\n\/\ud83d\ude00\u001b"`)
	jsonDocs    = slices.Concat(jsonScalars, list(`[]; {}; [[]]; ["a"]; [1,2 ]; [2,1.0,[1,"a"],{"a":1}]; [[1]]; {"a":1}; {"a":1.0,"b":[1]}; {"a":null}; `+
		` { "bb" : {"a":[ 1, {"é":"x, y:\"]"} ],"0":true} , "a":"z","c":{} } `))
	oddJSON = list(`{"a":1,"a":{"b":2}}; {"\u0061":5}; "\u0000"; ["\ud83d"]; {a}; [1,]; 01; 1 2`)
)

func cast(literals []string, to string) []string {
	out := make([]string, len(literals))
	for i, literal := range literals {
		out[i] = literal + "::" + to
	}
	return out
}

func TestPostgresJudgesJSON(t *testing.T) {
	j := postgres(t, `^$`, `^$`)
	texts := j.quoted(slices.Concat(jsonDocs, oddJSON[:2])...)
	binary := cast(texts, "jsonb")
	both := slices.Concat(cast(texts, "json"), binary, list(`NULL::jsonb`))
	j.cross(t, `a::jsonb;a::json::jsonb::json::text`, append(j.quoted(oddJSON...), texts...))
	j.cross(t, `a -> b;a ->> b`, both, list(`'a'; 'bb'::text; '0'; 0; -1; 2; NULL`))
	j.cross(t, `a #> b;a #>> b`, both, list(`'{}'; '{bb,a,-1,é}'; '{0}'; '{bb,0}'; '{2," 1"}'; '{a,NULL}'`))
	j.cross(t, `json_typeof(a::json);jsonb_typeof(a);json_array_length(a::json);jsonb_array_length(a);json_extract_path(a::json, 'bb', 'a');`+
		`jsonb_extract_path_text(a, 'bb', 'a', '1');jsonb_exists(a, 'a');a ? 'a';a ?| '{a,q,NULL}';a ?& '{a,b,NULL}';a ?& '{}';a::int;a::numeric(4,1);a::float8;a::bool;`+
		`a @> '{"a":1}';'[1]' <@ a;a IN ('1.0', '{}');coalesce(a -> 'a', '[ 1]');nullif(a, 'null');a -> 'bb' -> 'a' ->> 1`, binary)
	j.cross(t, `a @> b;a = b;a < b`, binary, binary)
	j.refusing(`^$`).cross(t, `to_jsonb(a);json_build_array(a, 1);jsonb_build_array(a);json_build_object('k', a, 'j', NULL);jsonb_build_object('kk', 1, 1.50, a, true, 2, 'kk', 3)`,
		slices.Concat(pgNumbers[2:], pgTexts[3:5], pgTexts[7:], pgTimes[3:14], list(`true; '{"b":1, "a":2}'::json; '\x41'::bytea; E'"\\\001'::text`)))
	j.crossArguments(t, `'{"0":1,"a":2}'::jsonb ->> $1;'["a",0]'::jsonb @> $1;'{"a":[5]}'::json #> $1`, nil, "a", int64(0), []byte(`["a"]`), "{a,0}")
}

func TestMariaDBJudgesJSON(t *testing.T) {
	j := mariaDB(t).refusing(`outside JSON_EXTRACT`)
	docs := j.quoted(slices.Concat(jsonDocs, oddJSON[:2], []string{""})...)
	j.cross(t, `json_extract(a, b);json_unquote(json_extract(a, b));json_value(a, b);json_length(a, b);json_keys(a, b)`, docs,
		j.quoted(list(`$; $.a; $."bb".a[1].é; $[0]; $[2][last]; $[last-1]; $[0].a; $[*]; $.*; $.bb.*[*]; $[*].a; $.a.b`)...))
	j.cross(t, `json_valid(a)`, append(j.quoted(oddJSON[4:]...), docs...))
	j.cross(t, `json_type(a);json_length(a);json_keys(a);json_quote(a);json_unquote(a);json_contains(a, '1', '$.a');json_extract(a, '$') + 1;`+
		`CAST(json_extract(a, '$') AS SIGNED);CAST(json_extract(a, '$') AS DECIMAL(6,1));json_extract(a, '$') IN ('a', '1');json_extract(a, '$') LIKE '"A%';`+
		`json_unquote(a) = 'A';json_value(a, '$') = 'A';json_value(a COLLATE utf8mb4_bin, '$') = 'A';ifnull(json_extract(a, '$.a'), 'x');`+
		`json_extract(a, '$') BETWEEN 1 AND 20;json_extract(a, '$') BETWEEN '1' AND 'b';json_extract(a, '$') IN (1, 12);json_extract(a, '$') IS NULL`, docs)
	j.cross(t, `json_extract(a, '$') = b;b < json_extract(a, '$')`, docs, list(`'a'; 'A'; 'true'; '1.5'; 12; 1.5; true; 0`))
	j.cross(t, `json_contains(a, b)`, docs[:len(jsonDocs)], docs[:len(jsonDocs)])
	j.cross(t, `json_array(a, 1);json_object('k', a, a, NULL)`, slices.Concat(myNumbers, myTexts, myTimes, list(`'"\\\Z/'; json_object('a', json_array()); 1 < 2`)))
}

func TestPostgresJudgesJSONEdits(t *testing.T) {
	j := postgres(t, `^$`, `^$`)
	texts := j.quoted(slices.Concat(jsonDocs[:1], jsonDocs[9:], oddJSON[:2], list(`[{"a":null,"b":{"c":null}}, null, "a", "b"]`))...)
	docs := append(cast(texts, "jsonb"), `NULL::jsonb`)
	paths := list(`'{}'; '{a}'; '{q}'; '{0}'; '{-1}'; '{9}'; '{-9}'; '{bb,a,1,é}'; '{bb,a," 1"}'; '{bb,a,x}'; '{a,b}'; '{2,2,0}'; '{a,NULL}'; '{{a}}'; '{c,k}'::text[]; NULL`)
	j.cross(t, `a || b`, docs, docs)
	j.cross(t, `a - b`, docs, list(`'a'; 'bb'::text; '0'; 0; -1; 2; -9; 1::smallint; '{a,b,NULL}'::text[]; '{}'::text[]; '{{a}}'::text[]; '{c}'::varchar[]; NULL`))
	j.cross(t, `a #- b;jsonb_set(a, b, '1.0');jsonb_set(a, b, '{"z":1,"y":[]}', false);jsonb_insert(a, b, '"n"');jsonb_insert(a, b, '[]', true)`, docs, paths)
	j.cross(t, `jsonb_set_lax(a, '{a}', b, true, c);jsonb_set_lax(a, '{q}', b)`, list(`'{"a":1}'::jsonb; '1'::jsonb; NULL::jsonb`), list(`'2'::jsonb; NULL`),
		list(`'delete_key'; 'return_target'; 'use_json_null'; 'raise_exception'; 'other'; NULL`))
	j.cross(t, `json_strip_nulls(a::json);jsonb_strip_nulls(a::jsonb);jsonb_pretty(a::jsonb);a::jsonb || '{"k":1}';'[0]' || a::jsonb;a::jsonb #> '{bb,a}'::text[]`, texts)
	arrays := list(`'{}'; '{b,1,a,NULL,b,"q\""}'; '{{a,1},{b,2}}'; '{{a,1,b,2}}'; '{a}'; '{NULL,1}'; '{k,v}'::text[]; NULL::text[]`)
	j.cross(t, `json_object(a);jsonb_object(a)`, arrays)
	j.cross(t, `json_object(a, b);jsonb_object(a, b)`, arrays, arrays)
	j.crossArguments(t, `'{"0":1,"a":2}'::jsonb - $1;'["a",0]'::jsonb || $1;'{"a":[5]}'::jsonb #- $1;jsonb_set('{"a":1}', '{a}', $1)`, nil, "a", int64(0), []byte(`["a"]`), "{a,0}")
}

func TestPostgresJudgesJSONPaths(t *testing.T) {
	j := postgres(t, `^$`, `^$`)
	docs := cast(j.quoted(list(`null; 1.50; "abc"; true; []; {}; [1, "2", null, [3, -4.5], {"a": 5}]; [[1], [[2]]]; [2, 1]; `+
		`{"a": 1, "b": [1, 2, 3], "c": {"a": "Éa\nb", "d": null}, "k y": "1e2"}; {"a": [{"b": 1}, {"b": "x"}, {"c": 2}], "b": 2}`)...), "jsonb")
	paths := list(`$; $.a; $."k y"; $.a.b; $.*; $[*]; $[*][*]; $[0]; $[last]; $[1 to last - 1, 0]; $[-1]; $[5 to 1]; $[0.9]; $["a"]; $[1e10]; $.b[$.a]; ` +
		`$.**; $.**{1}; $.**{2 to last}; $.**{last}; $.**.a; $.**.abs(); $.size(); $.*.type(); $[*].abs(); $.floor(); $.**.ceiling(); $.double(); $."k y".double(); ` +
		`$.a + 1; 7 / $[0]; $.a % 0; 1 - 2 * 3.0; -$[*]; (-$[*]).type(); +$.b; $ == 1.5; $[*] > 1; $[*] != null; $[*] <= null; $.a == $.b; $ < "b"; $ >= false; $ == $; ` +
		`$[*] ? (@ > 1); $ ? (@.a == 1 && @.b[*] > 2).c; $.a ? (@.b == 1 || !(@.c < 2)); $[*] ? ((@ > 1) is unknown); $ ? (exists(@.a.b)); !exists($.a); ` +
		`$.** ? (@ starts with "a"); $ starts with $s; $.** ? (@ like_regex "^é.$" flag "im"); $.c.a like_regex "a.b"; $.c.a like_regex "a.b" flag "s"; ` +
		`$ like_regex "." flag "q"; $[*] like_regex "^\\d\d?$"; $[*] ? (@ == $n); $l[1]; $none; ($.a > 0).type(); $.a[*] ? (@.b ? (@ > 0) == $.b - 1); "\u00e9\/"; $.TYPE(); $.last`)
	for _, path := range paths {
		paths = append(paths, "strict "+path)
	}
	j.cross(t, `jsonb_path_exists_opr(a, b);a @@ b;jsonb_path_query_array(a, b, '{"n": 1, "s": "ab", "l": [1, 2]}');jsonb_path_query_array(a, b, '{}', true)`, docs, j.quoted(paths...))
	j.cross(t, `jsonb_path_exists(a, b);jsonb_path_match(a, b);jsonb_path_query_first(a, b)`, docs[5:],
		append(j.quoted(list(`lax $.a; strict $.a; $.a > 0; $.a > "x"; $[*]; $x; ; $.; $ ? (1); $.a == (1 == 1); last; $[1,]; 1a; TRUE; $ && $`)...), "NULL"))
	j.cross(t, `a @? '$.a[*] ? (@.b > 0)'`, docs)
	j.cross(t, `jsonb_path_exists('1', '$', a, b);jsonb_exists_any('{"k": 1}', '{k}') AND b`, list(`'{}'; '[]'; NULL`), list(`true; NULL`))
	j.crossArguments(t, `'{"a":2}'::jsonb @? $1;jsonb_path_query_first('{"a":2}', $1)`, nil, "$.a", "$.b", "$.")
}

func TestMariaDBJudgesJSONEdits(t *testing.T) {
	j := mariaDB(t).refusing(`a key twice|nested documents`)
	docs := append(j.quoted(slices.Concat(jsonDocs[:1], jsonDocs[6:7], jsonDocs[10:11], jsonDocs[13:], oddJSON[:2], list(`{"a":{"b":null,"c":1},"z":[]}; [{"b":[],"a":1},{"a":1.0},2]; {"z":3,"a":1}; [true,null,"a"]`))...), "NULL")
	paths := append(j.quoted(list(`$; $.a; $."q r"; $."bb".a[1].é; $.bb.a[5]; $[0]; $[1]; $[2][0]; $[0].a; $[0][0]; $[0][1]; $.a[0]; $.a[1]; $.a.b; $.c.k`)...), "NULL")
	j.cross(t, `json_set(a, b, 7);json_insert(a, b, 7);json_replace(a, b, 7);json_array_append(a, b, 7);json_remove(a, b);json_contains_path(a, 'one', b)`, docs, paths)
	j.cross(t, `json_depth(a);json_set(a, '$.n', json_object(), '$.n.m', 1);json_remove(a, '$[0]', '$[0]');json_contains_path(a, 'ALL', '$.a', '$.*');`+
		`json_contains_path(a, 'one', '$.q', '$[*]');json_array(json_set(a, '$.a', 1))`, append(docs, "''"))
	j.cross(t, `json_set('{}', '$.k', a)`, slices.Concat(myNumbers, myTexts, myTimes, list(`'"\\\Z/'; json_extract('[1,[2 ]]', '$'); 1 < 2`)))
	j.cross(t, `json_unquote(json_set(a, '$', 'X')) = 'x';json_length(json_insert(a, '$[9]', 1));concat(json_replace(a, '$', 'X')) = '"x"';`+
		`json_extract(json_set(a, '$.a', 12), '$.a') + 1;ifnull(json_remove(a, '$'), 'none')`, docs)
	j.cross(t, `json_merge_patch(a, b);json_merge_preserve(a, b);json_merge_patch(a, b, '{"a":2}');json_overlaps(a, b)`, docs, docs)
}
