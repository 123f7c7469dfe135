-- in own
CREATE TABLE reading (id integer PRIMARY KEY, part integer, x double, r float, seen datetime(3), word varchar(5));
-- in own
INSERT INTO reading WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 100)
	SELECT n, n % 3, IF(n % 11, sin(n) * 1000, NULL), n / 7, TIMESTAMP '2024-01-01 00:00:00' + INTERVAL n * 7 HOUR, elt(n % 5, 'a', 'B', 'c', 'D') FROM t;
-- MariaDB
SELECT s.id, median(s.amount) OVER (PARTITION BY i.kind), percentile_cont(0.3) WITHIN GROUP (ORDER BY s.quantity DESC) OVER (),
	percentile_disc(0.5) WITHIN GROUP (ORDER BY s.amount) OVER (PARTITION BY s.region) FROM item i JOIN sale s ON s.item_id = i.id;
-- MariaDB
SELECT id, percentile_cont(0.37) WITHIN GROUP (ORDER BY x) OVER (PARTITION BY part), percentile_cont(1 / 3) WITHIN GROUP (ORDER BY x DESC) OVER (), median(r) OVER (), median(x) OVER () * 1000,
	percentile_disc(0.07) WITHIN GROUP (ORDER BY id) OVER (), percentile_disc(0) WITHIN GROUP (ORDER BY x) OVER (), percentile_disc(1) WITHIN GROUP (ORDER BY x DESC) OVER (),
	percentile_disc(0.3) WITHIN GROUP (ORDER BY word) OVER (), percentile_disc(0.5) WITHIN GROUP (ORDER BY seen) OVER (PARTITION BY part), concat(median(id) OVER ()) FROM reading;
-- MariaDB
SELECT region, median(sum(amount)) OVER () FROM sale GROUP BY region;
-- invalid
SELECT percentile_cont(1.5) WITHIN GROUP (ORDER BY amount) OVER () FROM sale;
-- invalid
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY amount) FROM sale;
-- invalid
SELECT median(amount) OVER (ORDER BY id) FROM sale;
-- invalid
SELECT sum(id) WITHIN GROUP (ORDER BY amount) OVER () FROM sale;

SELECT json_objectagg(name, price), json_objectagg(id, mood), json_objectagg(name, doc), json_objectagg(id, id > 2), json_objectagg(concat(name, '"'), kind) FROM item;
SELECT json_objectagg(kind, id), json_objectagg(price, name) FROM item WHERE kind IS NOT NULL;
SELECT json_objectagg(id, x), json_objectagg(id, seen) FROM reading WHERE id < 13;
SELECT i.id, (SELECT json_objectagg(i.name, i.id + s.id) FROM sale s WHERE s.item_id = i.id AND s.id < 6 AND s.quantity = 1) FROM item i;
-- MariaDB
SELECT json_objectagg(kind, id), json_objectagg(NULL, id), json_objectagg(id, NULL) FROM item;
-- MariaDB
SELECT s.id, json_objectagg(s.day, i.name) FROM item i JOIN sale s ON s.item_id = i.id GROUP BY s.id;
-- MySQL
SELECT i.id + 1, any_value(i.name), any_value(concat(i.mood, i.price)), any_value(max(s.id) + i.id) FROM item i JOIN sale s ON s.item_id = i.id GROUP BY i.id + 1;
-- MySQL
SELECT any_value(name), any_value(mood) FROM item WHERE any_value(id) > 1;
