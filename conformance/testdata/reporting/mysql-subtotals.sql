SELECT i.kind, s.region, sum(s.amount), count(*), avg(s.quantity) FROM item i JOIN sale s ON s.item_id = i.id GROUP BY i.kind, s.region WITH ROLLUP;
SELECT ifnull(kind, 'all') AS k, mood, max(price), count(DISTINCT name) FROM item GROUP BY kind, mood WITH ROLLUP;
SELECT region, count(*) FROM sale WHERE id < 0 GROUP BY region WITH ROLLUP;
SELECT year(day) AS y, month(day) AS m, sum(quantity) AS total FROM sale GROUP BY y, m WITH ROLLUP HAVING total > 3 LIMIT 4;
SELECT id > 2 AS big, count(*), group_concat(name ORDER BY name) FROM item GROUP BY big WITH ROLLUP;
-- MariaDB
SELECT s.quantity FROM item i JOIN sale s ON s.item_id = i.id ORDER BY s.quantity DESC FETCH FIRST 1 ROW WITH TIES;
SELECT count(DISTINCT r), count(DISTINCT u), min(length(u)) FROM (SELECT rand() AS r, uuid() AS u FROM item i JOIN sale s ON s.item_id = i.id LIMIT 100) x;
WITH t AS (SELECT item_id, sum(amount) AS total FROM sale GROUP BY item_id)
	SELECT i.name, t.total, t.total / (SELECT sum(total) FROM t) AS share FROM item i JOIN t ON t.item_id = i.id;
-- MariaDB
SELECT i.kind, s.region, sum(s.amount) FROM item i JOIN sale s ON s.item_id = i.id GROUP BY 1 DESC, 2 ASC WITH ROLLUP;
-- MariaDB
SELECT i.kind, s.region, sum(s.amount) FROM item i JOIN sale s ON s.item_id = i.id GROUP BY i.kind, s.region DESC WITH ROLLUP;
-- A CTE that is read twice keeps the hidden digits of a quotient.
WITH c AS (SELECT id, id / 3 q FROM item) SELECT a.q * 3, b.q FROM c a JOIN c b USING (id) JOIN sale USING (id);
