SELECT ROW(1, 'a b', NULL, true, ''), ROW(), ROW(ROW(1, 'x"y'), ARRAY['a', 'b c']), (1.50, date '2024-01-01')::text;
SELECT s FROM sale s;
SELECT i, i.*, to_json(i), to_jsonb(i.*), row_to_json(i) FROM item i;
SELECT i.id, to_jsonb(s), s IS NULL, s IS NOT NULL, s::text FROM item i LEFT JOIN sale s ON s.item_id = i.id;
SELECT s.id, r, to_json(r), r IS NULL FROM sale s LEFT JOIN remark r ON r.sale_id = s.id;
SELECT s.id, r, s FROM sale s FULL JOIN remark r ON r.sale_id = s.id;
SELECT i.id, t, count(t.*) OVER () FROM item i LEFT JOIN (SELECT item_id, NULL::int AS n FROM sale WHERE id < 4) t ON t.item_id = i.id;
SELECT i.id, count(s.*), count(s), jsonb_agg(s ORDER BY s.id), array_agg(s ORDER BY s.id) FROM item i LEFT JOIN sale s ON s.item_id = i.id GROUP BY i.id;
SELECT count(DISTINCT (i.kind, s.region)), count(DISTINCT s), count((NULL, NULL)) FROM item i JOIN sale s ON s.item_id = i.id;
SELECT id, (home).city, (home).moods[1], (stops[1]).city, (stops[3]).moods, home IS NULL, home IS NOT NULL, to_json(stops), (item).name FROM item;
SELECT id, (home).* FROM item;
SELECT (x.r).* FROM (SELECT s AS r FROM sale s ORDER BY id LIMIT 3) x;
SELECT a.id, b.id, a.home = b.home, a.home < b.home, a.stops > b.stops FROM item a, item b;
SELECT home, count(*) FROM item GROUP BY home ORDER BY home;
SELECT id, home = '(Oslo,150,2020-01-02,{fine})'::place, ROW(name, id, NULL, moods)::place, coalesce(home, '(x,1,,)') FROM item;
SELECT r FROM (SELECT (region, quantity) AS r FROM sale) x ORDER BY r DESC;
SELECT DISTINCT (i.kind, s.region) FROM item i JOIN sale s ON s.item_id = i.id;
SELECT (kind, price) IS NULL, (kind, price) IS NOT NULL, ROW(item.*, 1)::text FROM item;
SELECT ROW(1, 2) UNION SELECT ROW(1, 2) UNION SELECT (id, quantity) FROM sale;
SELECT (SELECT jsonb_agg(x) FROM (SELECT s.id, s.day FROM sale s WHERE s.item_id = i.id ORDER BY s.id) x) FROM item i;
SELECT j.name, j.sid, j FROM (item i JOIN (SELECT id AS sid, item_id FROM sale) s ON s.item_id = i.id) j;
SELECT j.a, j.name, j.region FROM (sale s JOIN item i USING (id)) AS j (a) WHERE a < 4;
SELECT u.id, u.*, s.region FROM sale s FULL JOIN item i USING (id) AS u;
SELECT id, id BETWEEN SYMMETRIC 4 AND 2, id NOT BETWEEN SYMMETRIC 4 AND price FROM item;
-- invalid
SELECT i.id FROM (item i JOIN sale s ON s.item_id = i.id) j;
-- invalid
SELECT (home).nothing FROM item;
-- refused: "t" does not exist
SELECT to_json(t) FROM item;
