SELECT i.kind, s.region, sum(s.amount), count(*), avg(s.quantity), grouping(i.kind, s.region) FROM item i JOIN sale s ON s.item_id = i.id GROUP BY ROLLUP (i.kind, s.region);
SELECT i.kind, s.region, min(s.day), count(DISTINCT s.quantity), grouping(s.region) FROM item i JOIN sale s ON s.item_id = i.id GROUP BY CUBE (1, 2) ORDER BY 5, 1, 2, 4;
SELECT region, day, item_id, count(amount), string_agg(id::text, ',' ORDER BY id) FROM sale GROUP BY GROUPING SETS ((region, day), item_id, (), ());
SELECT region, item_id, quantity, count(*) FROM sale GROUP BY region, ROLLUP ((item_id, quantity)), GROUPING SETS (region, CUBE (quantity));
SELECT region, count(*) FROM sale GROUP BY DISTINCT ROLLUP (region), ROLLUP (region);
SELECT region, count(*), sum(amount), grouping(region), array_agg(id) FROM sale WHERE id < 0 GROUP BY ROLLUP (region);
SELECT region, count(*), sum(amount) FROM sale WHERE id < 0 GROUP BY GROUPING SETS (region, (), ());
SELECT count(*) FROM sale GROUP BY ();
SELECT 1 AS one FROM sale WHERE false GROUP BY ();
SELECT coalesce(region, 'all') AS r, sum(quantity) FILTER (WHERE amount > 5) FROM sale GROUP BY ROLLUP (region) HAVING region IS NULL OR grouping(region) = 1;
SELECT * FROM (SELECT region, item_id, sum(quantity) FROM sale GROUP BY CUBE (region, item_id)) x WHERE region = 'north' OR item_id IS NULL;
SELECT quantity + 1, quantity, (quantity + 1) * 2, count(*) FROM sale GROUP BY GROUPING SETS (quantity + 1, quantity);
SELECT a, b, c, d, count(*) FROM (SELECT region AS a, region AS b, 'k' AS c, region || '!' AS d FROM sale) x GROUP BY GROUPING SETS (a, b, c, d);
SELECT 'x' AS c, region, count(*) FROM sale GROUP BY ROLLUP (c, region);
SELECT i.id, i.name, s.region, count(*) FROM item i JOIN sale s ON s.item_id = i.id GROUP BY i.id, ROLLUP (s.region);
SELECT mood, moods, doc, max(price) FROM item GROUP BY ROLLUP (mood, moods, doc) ORDER BY mood, moods, doc, 4;
SELECT region, item_id, sum(amount), rank() OVER (PARTITION BY grouping(region) + grouping(item_id), CASE WHEN grouping(item_id) = 0 THEN region END ORDER BY sum(amount))
	FROM sale GROUP BY ROLLUP (region, item_id);
SELECT i.id, x.* FROM item i, LATERAL (SELECT region, count(*), sum(quantity * i.id) FROM sale s WHERE s.item_id = i.id GROUP BY ROLLUP (region)) x;
SELECT region, (SELECT count(*) FROM item WHERE name < region), grouping(region) FROM sale GROUP BY ROLLUP (region);
SELECT region, grouping(region) FROM sale GROUP BY region;
SELECT DISTINCT region FROM sale GROUP BY CUBE (region, day);
-- invalid
SELECT i.name FROM item i GROUP BY ROLLUP (i.id);
-- invalid
SELECT grouping(day) FROM sale GROUP BY ROLLUP (region);
-- invalid
SELECT id FROM sale WHERE grouping(id) = 0 GROUP BY id;
SELECT s.quantity FROM item i JOIN sale s ON s.item_id = i.id ORDER BY s.quantity DESC NULLS LAST FETCH FIRST 1 ROW WITH TIES;
SELECT region FROM sale ORDER BY region OFFSET 2 FETCH FIRST 1 ROW WITH TIES;
SELECT region FROM sale ORDER BY region OFFSET 2 FETCH FIRST 0 ROWS WITH TIES;
SELECT i.id, x.* FROM item i, LATERAL (SELECT quantity FROM sale WHERE item_id = i.id ORDER BY amount DESC FETCH FIRST 1 ROW WITH TIES) x;
SELECT id FROM item UNION ALL SELECT id FROM sale ORDER BY 1 FETCH FIRST 3 ROWS WITH TIES;
-- invalid
SELECT id FROM sale FETCH FIRST 1 ROW WITH TIES;
