-- in other
CREATE TABLE event (id integer PRIMARY KEY, item_id integer, body text, extra json);
-- in other
INSERT INTO event VALUES (1, 1, '{"z": [1, {"k": null}], "a": "x", "n": 1.50}', '{"b": 2}'), (2, 1, '{}', '{"a": null}'), (3, 2, NULL, '{"tags": ["x", "y"]}');

SELECT i.id, e.* FROM item i, jsonb_each(i.doc) e WHERE i.id IN (1, 4, 5);
SELECT s.id, e.key, e.value, e.ordinality FROM sale s JOIN item i ON i.id = s.item_id, jsonb_each_text(i.doc) WITH ORDINALITY e WHERE i.id = 1;
SELECT i.id, e, e.value, e ->> 'k' FROM item i, jsonb_array_elements(i.doc) e WHERE jsonb_typeof(i.doc) = 'array';
SELECT i.id, t FROM item i LEFT JOIN LATERAL jsonb_array_elements_text(i.doc -> 'b') t ON true;
SELECT id, jsonb_object_keys(doc), jsonb_array_elements(doc -> 'b') FROM item WHERE id IN (1, 4, 5);
SELECT jsonb_each(doc), jsonb_each_text(doc), (jsonb_each(doc)).key FROM item WHERE id = 1;
SELECT s.id, e.* FROM sale s, json_each(' {"b" : [1, 2 ], "a":"\u00e9", "b":null} ') e, json_object_keys('{"k":1,"k":2}') k WHERE s.id = 1;
SELECT s.id, x.*, y.* FROM sale s, json_array_elements('[ 1.0, {"a" :1}, null]') x, json_array_elements_text('["a\n", null, [ ]]') y WHERE s.id = 1;
SELECT i.name, f.* FROM item i JOIN event e ON e.item_id = i.id, jsonb_each(e.body::jsonb) f;
SELECT i.name, f.* FROM item i JOIN event e ON e.item_id = i.id, json_each_text(e.extra) f;
SELECT i.name, s.region FROM item i, jsonb_array_elements_text(i.doc -> 'b') k JOIN sale s ON s.id = k::int;
-- args: ["[1, 3]"]
SELECT s.id FROM sale s WHERE s.id IN (SELECT value::int FROM jsonb_array_elements_text($1));
-- invalid
SELECT e.* FROM item i, jsonb_each(i.doc) e;
-- invalid
SELECT jsonb_array_elements(doc) FROM item WHERE id = 3;

SELECT i.id, r.* FROM item i, jsonb_to_record(i.doc) AS r(a numeric(4, 2), b integer[], c jsonb, d text) WHERE i.id IN (1, 4, 5);
SELECT i.name, r.* FROM item i, json_to_recordset('[{"id": 1, "at": "2024-01-02 03:04:05.678", "ok": true, "j": "\u0061", "t": {"a" : 1}, "c": "a"},
	{"id": 2, "id": "3", "j": [ 1 ], "t": 1e2, "ok": "no", "j2": null}, {}]') AS r(id int, at timestamp(1), ok boolean, j json, t text, c char(3), j2 jsonb) WHERE r.id = i.id;
SELECT r.* FROM item i, jsonb_to_recordset('[{"g": [[1, 2], [3, null]], "t": [1, [2], "a,\"b", null], "d": [{"a": 1}, "s"]}, {"g": "{5}", "t": [[], []], "d": []}]')
	AS r(g int[], t text[], d jsonb[]) WHERE i.id = 1;
SELECT r.*, i.home FROM item i, jsonb_to_record('{"p": {"city": "a \"b", "zip": 7, "moods": ["sad"]}, "q": [{"since": "2020-01-01"}, null, "(x,1,,)"], "m": "glad"}')
	AS r(p place, q place[], m mood) WHERE i.id = 1;
SELECT r FROM item i, jsonb_to_record(i.doc) AS r(a integer) WHERE i.id = 1;
SELECT i.id, r.* FROM item i JOIN event e ON e.item_id = i.id, json_to_record(e.body::json) r(a varchar(1), n float8, z json);
-- invalid
SELECT r.* FROM item i, jsonb_to_record('{"a": "abc"}') AS r(a varchar(2));
-- invalid
SELECT r.* FROM item i, jsonb_to_record('{"a": "{abc}"}') AS r(a varchar(2)[]);
-- invalid
SELECT r.* FROM item i, jsonb_to_record('{"a": [[1], [1, 2]]}') AS r(a int[]);
-- invalid
SELECT r.* FROM item i, jsonb_to_record('{"a": 1.5}') AS r(a int);
-- invalid
SELECT r.* FROM item i, jsonb_to_recordset('[1]') AS r(a int);
-- invalid
SELECT jsonb_to_record(doc) FROM item;

SELECT id, jsonb_populate_record(home, '{"zip": 9, "city": null, "other": 1}'), json_populate_record(home, NULL), (jsonb_populate_record(home, '{}')).city FROM item;
SELECT i.id, p.* FROM item i, jsonb_populate_record(NULL::place, '{"moods": ["fine"], "since": "2021-02-03"}') p;
SELECT i.id, p.* FROM item i, json_populate_recordset(i.home, '[{"zip": 1}, {}]') p;
SELECT id, jsonb_populate_recordset(home, '[{"city": "x y"}, {"city": null}]') FROM item;

SELECT i.doc || jsonb_build_object('region', s.region), i.doc - 'a', i.doc #- '{b,0}', jsonb_set(i.doc, '{c,d}', to_jsonb(s.amount)), jsonb_pretty(i.doc)
	FROM item i JOIN sale s ON s.item_id = i.id WHERE i.id IN (1, 5);
SELECT i.doc || e.body::jsonb, jsonb_strip_nulls(e.body::jsonb), e.body::jsonb - i.tags, e.body || '!' FROM item i JOIN event e ON e.item_id = i.id;

SELECT i.id, q FROM item i, jsonb_path_query(i.doc, '$.** ? (@ > $least)', '{"least": 1}') q;
SELECT s.id, jsonb_path_query(i.doc, '$.b[*] ? (@ <= $n)', jsonb_build_object('n', s.quantity)) FROM item i JOIN sale s ON s.item_id = i.id;
SELECT s.id FROM item i JOIN sale s ON s.item_id = i.id WHERE i.doc @? '$.b[*] ? (@ == 2)' OR i.doc @@ '$[2].k > 2';
-- args: ["$.z[*].k"]
SELECT i.id, e.id, jsonb_path_query_array(e.body::jsonb, $1) FROM item i JOIN event e ON e.item_id = i.id WHERE i.doc @@ '$.a == 1';
-- live
SELECT s.id FROM item i JOIN sale s ON s.item_id = i.id WHERE i.doc @? '$.keyvalue() ? (@.key == "a")';
-- refused: the method datetime\(\)
SELECT jsonb_path_query_first(to_jsonb(s.day) || i.doc, '$[0].datetime()') FROM item i JOIN sale s ON s.item_id = i.id;
-- args: ["$.b[*]"]
SELECT s.id, q, i.doc @? $1::jsonpath, jsonb_path_match(i.doc, CAST('$.a < 2' AS jsonpath)) FROM item i JOIN sale s ON s.item_id = i.id, jsonb_path_query(i.doc, $1::jsonpath) q;
