-- MariaDB
SELECT s.id, t.* FROM sale s JOIN item i ON i.id = s.item_id, JSON_TABLE(i.doc, '$.b[*]' COLUMNS (n FOR ORDINALITY, v bigint PATH '$')) AS t;
-- MariaDB
SELECT i.id, t.v, t.k, t.has FROM item i LEFT JOIN json_table(i.doc, '$[*]' COLUMNS (v varchar(9) PATH '$' DEFAULT 'many' ON ERROR,
	k decimal(4, 2) PATH '$.k' DEFAULT '0' ON EMPTY NULL ON ERROR, has int EXISTS PATH '$.k')) t ON true;
-- args: ["[{\"id\": 1}, {\"id\": \"3\"}, {\"id\": null}]"]
SELECT s.region, i.name FROM json_table(?, '$[*]' COLUMNS (id int unsigned PATH '$.id')) t JOIN sale s ON s.id = t.id JOIN item i ON i.id = s.item_id;
SELECT t.* FROM sale s, json_table('[{"a": [1, 2], "b": [3]}, {"a": []}, {"b": [4, 5], "a": [[6, 7]]}]', '$[*]' COLUMNS (n FOR ORDINALITY,
	NESTED PATH '$.a[*]' COLUMNS (k FOR ORDINALITY, a int PATH '$', NESTED PATH '$[*]' COLUMNS (c int PATH '$')),
	one int PATH '$.b[*]' DEFAULT '9' ON ERROR, NESTED PATH '$.b[*]' COLUMNS (b int PATH '$'))) t WHERE s.id = 1;
-- MariaDB
SELECT t.* FROM sale s, json_table('[1, 1.5, -2.5, "12", "1.25", true, false, null, [1], {"a" : 1}, 1e2]', '$[*]' COLUMNS (j json PATH '$', i tinyint PATH '$',
	v varchar(4) PATH '$', c char(2) PATH '$', d decimal(4, 1) PATH '$', f double PATH '$', x text PATH '$.a' DEFAULT '"q"' ON EMPTY)) t WHERE s.id = 1;
-- MariaDB
SELECT t.*, concat(t.at, ' ', t.fine) FROM sale s, json_table('["2024-01-02", "1960-01-02T03:04:05.678", "2024-01-02 23:59"]', '$[*]'
	COLUMNS (d date PATH '$', at datetime PATH '$', fine datetime(2) PATH '$')) t WHERE s.id = 1;
SELECT t.* FROM sale s, json_table('[["18446744073709551615", "03:04:05"]]', '$[*]' COLUMNS (u bigint unsigned PATH '$[0]', c time PATH '$[1]')) t WHERE s.id = 1;
SELECT count(DISTINCT t.v), count(DISTINCT t.b) FROM sale s, json_table('["a", "A", "\\u00e9"]', '$[*]'
	COLUMNS (v varchar(5) PATH '$', b varchar(5) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin PATH '$')) t;
-- invalid
SELECT t.* FROM sale s, json_table('[{}]', '$[*]' COLUMNS (a int PATH '$.a' ERROR ON EMPTY)) t;
-- invalid
SELECT t.* FROM sale s, json_table('[[]]', '$[*]' COLUMNS (a int PATH '$' ERROR ON ERROR)) t;
-- invalid
SELECT t.* FROM sale s, json_table('[1]', '$[*]' COLUMNS (a int PATH '$', A int PATH '$')) t;
-- refused: column a of JSON_TABLE: "300" is no value of its type
SELECT t.* FROM item i, sale s, json_table('[300]', '$[*]' COLUMNS (a tinyint PATH '$')) t;
-- refused: the column a of JSON_TABLE is not supported with this type: blob
SELECT t.* FROM item i, sale s, json_table('[1]', '$[*]' COLUMNS (a blob PATH '$')) t;

-- MariaDB
SELECT s.id, concat(json_set(i.doc, '$.region', s.region, '$.c.d', s.amount)), concat(json_remove(i.doc, '$.b[0]')), json_depth(i.doc),
	concat(json_merge_patch(i.doc, json_object('a', s.quantity))), json_contains_path(i.doc, 'one', '$.a'), json_overlaps(i.doc, json_array(s.quantity))
	FROM item i JOIN sale s ON s.item_id = i.id;
-- MariaDB
SELECT s.id, json_set(i.doc, '$.region', s.region, '$.self', i.doc), json_merge_preserve(i.doc, json_object('a', s.quantity)) FROM item i JOIN sale s ON s.item_id = i.id;
-- MariaDB
SELECT i.id, json_set(i.doc, '$', 'X') = '"x"', json_set(i.doc, '$', 'X') = 'X', json_set(i.doc, '$', 12) + 1, json_set(i.doc, '$', 12) > 9, json_remove(i.doc, '$.a') LIKE '{%'
	FROM item i JOIN sale s ON s.item_id = i.id;
-- MariaDB
SELECT json_remove(i.doc, '$.a') AS d, count(*) FROM item i JOIN sale s ON s.item_id = i.id GROUP BY d ORDER BY d;
-- MariaDB
SELECT i.id, t.v = i.name, t.b = i.name FROM item i, sale s, json_table('["AXE"]', '$[*]' COLUMNS (v text PATH '$', b text COLLATE utf8mb4_bin PATH '$')) t WHERE s.id = 1;
-- live
SELECT s.id, JSON_SET(i.name, '$.a', 1), JSON_MERGE_PATCH(i.doc, '{"z": 1}'), JSON_OVERLAPS(i.doc, i.doc) FROM item i JOIN sale s ON s.item_id = i.id;
