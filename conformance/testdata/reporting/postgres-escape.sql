-- in own
CREATE AGGREGATE product (numeric) (sfunc = numeric_mul, stype = numeric);
-- in own
CREATE FUNCTION words(list text[]) RETURNS SETOF text LANGUAGE sql IMMUTABLE AS 'SELECT unnest(list)';
-- in own
CREATE FUNCTION cheaper(than numeric, most integer DEFAULT 9) RETURNS TABLE (id integer, mood mood) LANGUAGE sql STABLE
	AS 'SELECT id, mood FROM item WHERE price < than ORDER BY id LIMIT most';
-- in own
CREATE FUNCTION evens(n integer) RETURNS SETOF integer LANGUAGE sql AS 'SELECT 2 * generate_series(1, n)';
-- in own
CREATE TABLE part (id integer PRIMARY KEY, parent integer, item_id integer, code char(4), label text COLLATE "C", words tsvector);
-- in own
INSERT INTO part VALUES (1, 3, 1, 'a', 'b', 'z y'), (2, 1, 1, 'bb', 'B', 'a'), (3, 2, 2, NULL, 'a', 'm'), (4, 1, 5, 'a', NULL, NULL);

-- live
SELECT s.id, p.* FROM sale s JOIN (SELECT item_id, product(id) AS total FROM part GROUP BY item_id) p ON p.item_id = s.item_id WHERE p.total > 2;
-- live
SELECT s.id, i.* FROM sale s LEFT JOIN (SELECT * FROM item TABLESAMPLE bernoulli (100) REPEATABLE (1)) i ON i.id = s.item_id;
-- live
SELECT i.mood, sum(s.amount) FROM sale s JOIN (SELECT id, mood FROM ONLY item) i ON i.id = s.item_id WHERE i.mood > 'sad' GROUP BY 1 ORDER BY 1;
-- live
SELECT s.id, p.code, p.code = 'a ', p.label FROM sale s JOIN (SELECT * FROM ONLY part) p ON p.item_id = s.item_id ORDER BY p.label, s.id;
-- live
SELECT s.id, x.* FROM sale s JOIN (SELECT id AS k, name, upper(name) AS name, 1 + 1, xmlelement(name item, kind)::text FROM item) x ON x.k = s.id;
-- live
SELECT s.id, c FROM sale s LEFT JOIN (SELECT * FROM cheaper(than => 5)) c ON c.id = s.item_id;
-- live
SELECT s.id, c.mood FROM sale s JOIN cheaper(5) c ON c.id = s.item_id;
-- live
SELECT s.id, e FROM sale s JOIN evens(3) e ON e = s.id;
-- live
SELECT s.id, w.* FROM sale s JOIN (SELECT id, words(tags) FROM item) w ON w.id = s.item_id;
-- live
SELECT s.id, w.running FROM sale s JOIN (SELECT id, product(price) OVER (ORDER BY id) AS running FROM item) w ON w.id = s.item_id;
-- live
SELECT id, (SELECT product(price) FROM item), (SELECT id FROM cheaper(than => 1)) FROM sale WHERE item_id IN (SELECT id FROM ONLY item WHERE kind = 'toy');
-- live
SELECT id FROM sale WHERE EXISTS (SELECT FROM item WHERE price > 5) AND NOT EXISTS (SELECT FROM item WHERE price > 50) AND id <> ALL (SELECT id FROM ONLY part);
-- live
SELECT id, ARRAY(SELECT id FROM part ORDER BY words DESC), (SELECT string_agg(code, '/') FROM (SELECT code FROM ONLY part ORDER BY id DESC) p, sale WHERE sale.id = 1) FROM sale;
-- live
SELECT product(price), NULL, '2024-05-06' FROM item UNION ALL SELECT amount, quantity, day FROM sale UNION ALL SELECT price, id, NULL::date FROM ONLY item ORDER BY 1, 2, 3;
-- live
(SELECT id FROM ONLY item ORDER BY id DESC LIMIT 2) INTERSECT (SELECT id FROM sale) EXCEPT (SELECT product(id) FROM part WHERE id = 4);
-- live
WITH RECURSIVE walk (id, depth) AS (SELECT 1, 0 UNION ALL SELECT p.id, depth + 1 FROM part p JOIN walk w ON p.parent = w.id)
	SEARCH DEPTH FIRST BY id SET place CYCLE id SET looped USING path
SELECT w.id, w.depth, w.looped, w.path::text IS NULL, s.amount FROM (SELECT id, depth, looped, path::text FROM walk) w JOIN sale s ON s.id = w.id;
-- live
WITH RECURSIVE walk AS (SELECT 1 AS id UNION ALL SELECT p.id FROM part p JOIN walk w ON p.parent = w.id) CYCLE id SET looped USING path
SELECT a.id, a.looped, b.looped, s.amount FROM walk a JOIN walk b USING (id) JOIN sale s USING (id);
-- live
WITH RECURSIVE down (n) AS (SELECT 3 UNION ALL SELECT n - 1 FROM down, (SELECT 1 FROM ONLY part LIMIT 1) p WHERE n > 1) SELECT n, amount FROM down JOIN sale ON id = n;
-- live
WITH toys (n, cost) AS (SELECT id, price FROM item WHERE kind = 'toy'), item AS (SELECT cost + n AS cost FROM toys)
SELECT s.id, (SELECT product(cost) FROM item) FROM sale s JOIN toys t ON t.n = s.item_id;
-- live
WITH drawn AS (SELECT id, random() AS r FROM ONLY item) SELECT count(*), bool_and(a.r = b.r) FROM drawn a JOIN drawn b USING (id) JOIN sale s ON s.item_id = a.id;
-- live
SELECT s.id, x.total FROM sale s JOIN (SELECT id, (SELECT product(p.id) FROM part p WHERE p.item_id = i.id) AS total FROM item i) x ON x.id = s.item_id;
-- live
SELECT * FROM (SELECT s.id, total FROM sale s JOIN (SELECT kind, product(price) AS total, min(id) AS id FROM item GROUP BY kind) k USING (id)) x ORDER BY id LIMIT 2;
-- live
SELECT s.id, f.n FROM sale s JOIN (SELECT n FROM xmltable('/a/b' PASSING '<a><b>1</b><b>3</b></a>' COLUMNS n integer PATH '.')) f ON f.n = s.id;
-- live
WITH RECURSIVE walk AS (SELECT 1 AS id UNION ALL SELECT p.id FROM part p JOIN walk w ON p.parent = w.id) CYCLE id SET looped USING path
SELECT w.*, s.amount FROM (SELECT * FROM walk) w JOIN sale s USING (id);
-- live
SELECT s.id, x.both FROM sale s JOIN (SELECT a.id, a.words || b.words AS both FROM part a, part b WHERE b.id < 3) x ON x.id = s.id;

-- live
SELECT id, (SELECT product(p.id) FROM part p WHERE p.item_id = s.item_id), (SELECT count(*) FROM ONLY item WHERE s.region IS NULL OR price < amount) FROM sale s;
-- live
SELECT s.id, c.* FROM sale s, cheaper(s.amount, 2) c WHERE c.id <> s.id AND c.mood = 'sad';
-- live
SELECT s.id, x.* FROM sale s LEFT JOIN LATERAL (SELECT name, s.day + i.id AS due, s.region || '"\{,}' AS tag FROM ONLY item i WHERE i.id > s.item_id ORDER BY name DESC LIMIT 2) x ON x.name <> 'drum';
-- live
SELECT s.id, w, (SELECT max(f.id) FROM ONLY item f WHERE f.mood < i.mood AND f.doc <> i.doc) FROM sale s JOIN item i ON i.id = s.item_id LEFT JOIN words(i.tags) w ON true;
-- live
SELECT id FROM sale s WHERE EXISTS (SELECT FROM ONLY part WHERE item_id = s.item_id) AND s.id NOT IN (SELECT parent FROM ONLY part WHERE id = s.item_id);
-- live
SELECT region, ARRAY(SELECT name FROM ONLY item WHERE name < s.region ORDER BY name DESC), count(*) FROM sale s GROUP BY region;
-- live
WITH toys AS (SELECT * FROM item WHERE kind = 'toy')
SELECT id, (SELECT count(*) FROM remark r WHERE r.sale_id <= (SELECT product(t.id) FROM toys t WHERE t.id <= s.id + r.sale_id)) FROM sale s ORDER BY id LIMIT 4;
-- live
SELECT s.id, (SELECT product(p.id) FROM part p WHERE p.item_id = s.item_id) FROM sale s WHERE s.id > 100;
-- live
SELECT s.id, x.n FROM sale s FULL JOIN (WITH t AS (SELECT id FROM ONLY item) SELECT id, count(*) OVER () AS n FROM t /* $1 */ -- )
) x ON x.id = s.id + 3;
-- live
SELECT i.kind, s.region, sum(s.amount) FROM sale s JOIN (SELECT * FROM ONLY item) i ON i.id = s.item_id GROUP BY CUBE (i.kind, s.region);
-- live
SELECT i.id, c.id, p.id FROM sale s JOIN item i ON i.id = s.item_id, cheaper(i.price) c JOIN part p ON p.id = c.id WHERE s.id = 1 AND i.id = 1;

-- invalid
SELECT (SELECT missing FROM ONLY item WHERE id = s.id) FROM sale s;
-- invalid
SELECT s.id FROM sale s JOIN (SELECT missing FROM ONLY item) i ON true;
-- invalid
SELECT s.id FROM sale s JOIN (SELECT name, product(price) FROM item) i ON true;
-- refused: TABLESAMPLE is not supported.*no member can run the subquery: its tables are in members own and other
SELECT * FROM (SELECT i.id FROM item i TABLESAMPLE system (100), sale s) x;
-- refused: ONLY is not supported.*does not speak the statement's dialect
SELECT * FROM item, (SELECT id FROM ONLY sale) x;
-- refused: words\(.*it returns rows
SELECT words(i.tags) FROM item i JOIN sale s ON s.item_id = i.id;
-- refused: product\(.*it is an aggregate
SELECT s.region, product(i.price) FROM item i JOIN sale s ON s.item_id = i.id GROUP BY s.region;
-- refused: the aggregate product is not supported
SELECT s.region, product(DISTINCT i.price) FROM item i JOIN sale s ON s.item_id = i.id GROUP BY s.region;
-- refused: it shares drawn with the rest of the statement
WITH drawn AS (SELECT id, random() AS r FROM item) SELECT (SELECT product(r::numeric) FROM drawn), r FROM drawn JOIN sale USING (id);
-- refused: it locks rows
SELECT * FROM sale, (SELECT id FROM ONLY item FOR UPDATE) x;
-- refused: cannot be locked
SELECT x.id FROM sale, (SELECT id FROM ONLY item) x FOR UPDATE OF x;
-- refused: it calls nextval
SELECT * FROM sale, (SELECT nextval('numbers') FROM ONLY item) x;
-- refused: it is correlated with an enclosing query, through a column such as s.id, and is volatile
SELECT * FROM sale s, evens(s.id::integer);
-- refused: it is correlated with the column p.code, whose type or collation cannot be sent
SELECT (SELECT count(*) FROM ONLY item WHERE name > p.code) FROM part p JOIN sale s USING (id);
-- refused: it cannot be sent the outer values
WITH RECURSIVE up (n) AS (SELECT id FROM sale UNION SELECT (SELECT parent FROM ONLY part WHERE id = up.n) FROM up) SELECT * FROM up;

-- live
SELECT s.id, (SELECT id FROM ONLY item WHERE 'north '::char(6) = s.r AND id = 1) FROM (SELECT id, (region || ' ')::varchar r FROM sale) s;
-- live
SELECT (SELECT count(*) FROM ONLY item WHERE item IS NOT NULL) FROM (SELECT item_id AS item FROM sale WHERE id = 1) s;
-- live
SELECT id, (SELECT count(*) FROM ONLY item region WHERE region.id > 0 AND region::text = 'north') FROM sale;
-- live
SELECT id, (SELECT max(id || substring('north' FROM region::text)) FROM (SELECT id FROM ONLY item) AS region) FROM sale;
-- live
SELECT id, (SELECT max(item::text) FROM ONLY item WHERE id = 3) FROM sale;
-- live
SELECT s.id, (SELECT max(item::text) FROM ONLY item WHERE id = 3) FROM sale s JOIN item ON item.id = s.item_id;
-- refused: it is correlated with the column code, whose type or collation cannot be sent
SELECT (SELECT count(*) FROM ONLY item code WHERE code IS NULL AND code.id = s.id) FROM part p JOIN sale s USING (id);
-- live
SELECT s.id, (SELECT xmlagg(xmlelement(name a, i.name))::text FROM item i WHERE i.id = s.item_id),
	(SELECT concat_ws(',', VARIADIC tags)::varchar || '.' FROM item WHERE id = 1) FROM sale s;
-- refused: VARIADIC is not supported
SELECT concat_ws(s.region, VARIADIC i.tags) FROM item i JOIN sale s ON s.item_id = i.id;
-- refused: the function xmlelement is not supported
SELECT xmlelement(name a, i.name, s.region) FROM item i JOIN sale s ON s.item_id = i.id;
