-- in own
CREATE TABLE part (id integer PRIMARY KEY, parent integer, item_id integer, code char(4), label varchar(10) COLLATE utf8mb4_bin, made datetime(3));
-- in own
INSERT INTO part VALUES (1, 3, 1, 'a', 'b', '2024-01-01 10:00:00.125'), (2, 1, 1, 'bb', 'B', NULL), (3, 2, 2, NULL, 'a', '2024-01-03'), (4, 1, 5, 'A', NULL, NULL);

-- live
SELECT s.id, i.* FROM sale s LEFT JOIN (SELECT id AS k, name, price, mood, doc, _latin1'x' AS x FROM item) i ON i.k = s.item_id;
-- live
SELECT s.id, p.* FROM sale s JOIN (SELECT part.*, _latin1'x' AS x FROM part) p ON p.item_id = s.item_id WHERE p.code = 'a' OR p.label = 'B' OR p.made = s.day;
-- live
SELECT i.mood, sum(s.amount) FROM sale s JOIN (SELECT id, mood, _latin1'x' FROM item) i ON i.id = s.item_id GROUP BY i.mood ORDER BY i.mood;
-- live
SELECT s.id, t.third FROM sale s JOIN (SELECT id, price / 7 AS third, _latin1'x' FROM item) t ON t.id = s.item_id WHERE t.third > 0.4;
-- live
SELECT id, (SELECT max(name) FROM item WHERE name <> _latin1'egg') AS last FROM sale WHERE item_id IN (SELECT id FROM item WHERE kind = _latin1'TOY');
-- live
SELECT id, id, name FROM item WHERE name > _latin1'c' UNION ALL SELECT id, quantity, NULL FROM sale;
-- live
WITH toys (n, cost) AS (SELECT id, price FROM item WHERE kind = 'toy')
SELECT s.id, (SELECT sum(cost) FROM toys WHERE _latin1'a' = 'a') AS total FROM sale s JOIN toys t ON t.n = s.item_id;
-- live
WITH RECURSIVE down (n) AS (SELECT 3 UNION ALL SELECT n - 1 FROM down WHERE n > _latin1'1') SELECT n, amount FROM down JOIN sale ON id = n;
-- live
SELECT s.id, x.parts FROM sale s JOIN (SELECT id, (SELECT count(*) FROM part p WHERE p.item_id = i.id AND p.code <> _latin1'bb') AS parts FROM item i) x ON x.id = s.item_id;
-- live
SELECT s.id, x.name FROM sale s JOIN (SELECT id, name FROM item WHERE name <> _latin1'x' ORDER BY name DESC LIMIT 4) x ON x.id = s.item_id;
-- live
WITH toys AS (SELECT * FROM item WHERE kind = 'toy') SELECT id, id FROM toys WHERE name > _latin1'c' UNION ALL SELECT id, quantity FROM sale;
-- live
SELECT s.id, x.* FROM sale s JOIN (WITH t AS (SELECT id AS k, doc FROM item WHERE name <> _latin1'x') SELECT k, json_length(doc) AS n, k > 1 AS late, doc FROM t) x ON x.k = s.id;

-- invalid
SELECT s.id FROM sale s JOIN (SELECT missing, _latin1'x' FROM item) i ON true;
-- refused: introducer.*it is correlated with an enclosing query, through a column such as s.item_id
SELECT (SELECT count(*) FROM part p WHERE p.item_id = s.item_id AND code = _latin1'a') FROM sale s;
-- refused: it uses a variable
SELECT * FROM sale, (SELECT @n := id FROM item) x;

-- live
SELECT s.id, x.n FROM sale s JOIN (SELECT id, 5--/**/1 AS n, _latin1'x' FROM item) x ON x.id = s.id;
