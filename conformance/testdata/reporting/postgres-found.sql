-- The key by which an array sorts is a column of its own after GROUP BY.
SELECT DISTINCT i.tags FROM item i JOIN sale s ON s.item_id = i.id GROUP BY i.tags, s.region ORDER BY 1;
SELECT DISTINCT ROW(i.kind, s.region) FROM item i JOIN sale s ON s.item_id = i.id GROUP BY ROW(i.kind, s.region), s.day ORDER BY 1;
-- A grouped row can be taken apart.
SELECT to_json(ROW(i.kind, s.region)), count(*) FROM item i JOIN sale s ON s.item_id = i.id GROUP BY ROW(i.kind, s.region);
SELECT to_jsonb(r), r IS NULL, count(*) FROM item i LEFT JOIN remark r ON r.sale_id = i.id GROUP BY r;
-- A row is told from NULL even if its fields do not compare.
SELECT s.id, d IS DISTINCT FROM NULL, NULL IS NOT DISTINCT FROM d
	FROM sale s LEFT JOIN (SELECT id, doc::json AS doc FROM item) d ON d.id = s.item_id;
-- An aggregate that holds a subquery or a volatile function is the same one in each clause.
SELECT DISTINCT ON (count(*) FILTER (WHERE random() < 2)) i.id FROM item i JOIN sale s ON s.item_id = i.id
	GROUP BY i.id ORDER BY count(*) FILTER (WHERE random() < 2), 1;
SELECT DISTINCT max((SELECT min(body) FROM remark WHERE sale_id = s.id)) FROM item i JOIN sale s ON s.item_id = i.id
	GROUP BY i.id ORDER BY max((SELECT min(body) FROM remark WHERE sale_id = s.id));
-- Positions follow the bounds of a literal or an argument.
SELECT s.id, array_position('[0:1]={1,2}'::integer[], s.quantity), cardinality('{{1},{2}}'::integer[]) FROM item i JOIN sale s ON s.item_id = i.id;
-- args: ["{1,2}"]
SELECT s.id, array_position($1::integer[], s.quantity) FROM item i JOIN sale s ON s.item_id = i.id;
-- args: ["[5:6]={1,2}"]
SELECT s.id, array_position($1::integer[], s.quantity) FROM item i JOIN sale s ON s.item_id = i.id;
-- invalid
SELECT array_position('{{1},{2}}'::integer[], s.quantity) FROM item i JOIN sale s ON s.item_id = i.id;
-- SQLite is sent a fraction for a column of integers, beside a condition that checks that column.
SELECT s.id FROM item i JOIN sale s ON s.item_id = i.id WHERE s.quantity > 1 AND s.quantity = 1.5;
SELECT i.id, s.id FROM item i LEFT JOIN sale s ON s.quantity = i.price AND s.region = i.name WHERE i.id = 5;
