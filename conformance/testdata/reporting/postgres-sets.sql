SELECT * FROM generate_series(1, 10, 3);
SELECT g, ordinality FROM generate_series(5, 1, -2) WITH ORDINALITY g;
SELECT * FROM generate_series(0.5, 2, 0.75) a (x), generate_series(2147483646, 2147483647) b, generate_series(1, NULL + 1) c RIGHT JOIN (SELECT 1 AS one) o ON true;
SELECT * FROM generate_series(9223372036854775806, 9223372036854775807);
SELECT d::date, coalesce(sum(s.amount * i.price), 0) FROM generate_series('2024-01-01'::date, '2024-01-07', '1 day') d
	LEFT JOIN sale s ON s.day = d::date LEFT JOIN item i ON i.id = s.item_id GROUP BY d ORDER BY d;
SELECT m FROM generate_series(timestamp '2024-01-31', '2024-05-01', interval '1 month') m;
SELECT d FROM generate_series((SELECT min(day) FROM sale), (SELECT max(day) FROM sale), interval '20 days') d;
SELECT id, unnest(tags) FROM item;
SELECT id, unnest(tags) AS t, unnest(sizes) + 1 AS s, generate_series(1, 2) FROM item;
SELECT generate_series(1, 2), generate_series(1, generate_series(1, 3));
SELECT unnest(tags) AS tag, count(*) FROM item GROUP BY 1 ORDER BY 2 DESC, 1;
SELECT upper(unnest(tags)), sum(s.amount) FROM item i JOIN sale s ON s.item_id = i.id GROUP BY upper(unnest(tags));
SELECT kind, unnest(array_agg(id ORDER BY id)), count(*) OVER () FROM item GROUP BY kind;
SELECT DISTINCT unnest(tags) FROM item ORDER BY unnest(tags);
SELECT id, unnest(sizes) AS n FROM item ORDER BY id DESC, n LIMIT 4;
SELECT i.id, t.* FROM item i, unnest(i.tags) WITH ORDINALITY t (tag, n);
SELECT i.id, t, s.id FROM item i LEFT JOIN LATERAL unnest(i.tags) t ON true LEFT JOIN sale s ON s.item_id = i.id;
SELECT i.id, t.tag, t FROM item i LEFT JOIN unnest(i.tags) WITH ORDINALITY t (tag, n) ON t.tag <> 'red';
SELECT i.id, n, s.region FROM item i CROSS JOIN unnest(i.sizes) n JOIN sale s ON s.id = n;
SELECT i.id, x.* FROM item i, LATERAL (SELECT unnest(i.sizes) AS n, i.name) x;
SELECT i.id, x.* FROM item i LEFT JOIN LATERAL (SELECT unnest(i.sizes) AS n, 1 AS one) x ON true;
SELECT s.id, n FROM item i JOIN sale s ON s.item_id = i.id, generate_series(1, s.quantity) n WHERE n > i.id;
SELECT * FROM unnest(ARRAY[1, 2, 3], ARRAY['a', 'b']) WITH ORDINALITY;
SELECT * FROM ROWS FROM (generate_series(1, 2), unnest(ARRAY['x', 'y', 'z'])) AS t (a, b);
SELECT id, p.* FROM item, unnest(stops) p;
SELECT id, (unnest(stops)).city, unnest(grid) FROM item;
SELECT id, n, sizes[n] FROM item, generate_subscripts(sizes, 1) n;
SELECT generate_subscripts(grid, 2, true), string_to_table('a,b', ',') FROM item;
SELECT id, (SELECT sum(n) FROM unnest(sizes) n), EXISTS (SELECT t FROM unnest(tags) t WHERE t LIKE 'b%') FROM item;
SELECT id FROM sale WHERE id IN (SELECT unnest(sizes) FROM item);
SELECT id, u, l.* FROM item, upper(name) u, LATERAL length(u) l (n);
SELECT generate_series(1, 1000000000000) LIMIT 3;
WITH RECURSIVE r (n, path) AS (SELECT 1, ARRAY[1] UNION ALL SELECT s, path || s FROM r, generate_series(n + 1, 4) s WHERE s <> ALL (path)) SELECT * FROM r;
-- args: [[3, 1, 77, 3]]
SELECT k.n, s.region, i.name FROM unnest($1::int[]) WITH ORDINALITY k (id, n) JOIN sale s USING (id) JOIN item i ON i.id = s.item_id ORDER BY k.n;
-- args: [2, 4]
SELECT * FROM generate_series($1::int, $2);
-- invalid
SELECT * FROM generate_series(1, 3, 0);
-- refused: unnest is not allowed in WHERE
SELECT id FROM item WHERE unnest(sizes) = 1;
-- refused: unnest is not allowed in CASE
SELECT CASE WHEN id > 1 THEN unnest(sizes) END FROM item;
-- refused: unnest is not allowed in
SELECT sum(unnest(sizes)) FROM item;
SELECT count(DISTINCT r), count(*), bool_and(r >= 0 AND r < 1) FROM (SELECT random() AS r FROM item i JOIN sale s ON s.item_id = i.id) x;
SELECT count(DISTINCT r), bool_and(r = r) FROM (SELECT id, gen_random_uuid() AS r FROM item) i JOIN sale s ON s.item_id = i.id;
SELECT count(DISTINCT u) FROM (SELECT generate_series(1, 3), gen_random_uuid() AS u FROM item) x;
SELECT count(DISTINCT (SELECT random() + s.item_id)), count(DISTINCT (SELECT random())) FROM sale s;
SELECT count(DISTINCT x.r) FROM sale s, LATERAL (SELECT random() AS r WHERE s.region = s.region) x;
SELECT count(*) FROM (SELECT i.id FROM item i JOIN sale s ON s.item_id = i.id ORDER BY random() LIMIT 3) x;
SELECT count(*) FROM item WHERE random() BETWEEN 0 AND 1 AND clock_timestamp() >= now();
WITH r AS (SELECT id, random() AS x FROM item) SELECT count(*) FROM r a JOIN r b ON a.x = b.x;
WITH t AS (SELECT item_id, sum(amount) AS total FROM sale GROUP BY item_id)
	SELECT i.name, t.total, t.total / (SELECT sum(total) FROM t) FROM item i JOIN t ON t.item_id = i.id;
WITH sold AS (SELECT i.name, s.* FROM item i JOIN sale s ON s.item_id = i.id), twice AS (SELECT a.name, b.id FROM sold a JOIN sold b USING (region))
	SELECT * FROM twice UNION ALL SELECT name, (SELECT count(*) FROM twice x WHERE x.id < twice.id) FROM twice;
WITH RECURSIVE e AS (SELECT id, item_id FROM sale), r AS (SELECT id FROM e WHERE id = 1 UNION SELECT e.id FROM r JOIN e ON e.item_id = r.id) SELECT * FROM r a, r b;
WITH RECURSIVE n AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM n) (SELECT i FROM n LIMIT 2) UNION ALL (SELECT i FROM n LIMIT 3);
-- live
WITH t AS (SELECT id, name FROM item) SELECT a.id, to_tsvector(b.name)::text FROM t a JOIN t b USING (id);
-- A subquery does not fail on the rows that CASE keeps from it.
SELECT s.id, CASE WHEN jsonb_typeof(doc) = 'array' THEN (SELECT count(*) FROM jsonb_array_elements(doc)) END FROM item i JOIN sale s ON s.item_id = i.id;
SELECT s.id, CASE jsonb_typeof(doc) WHEN 'string' THEN 'none' WHEN 'array' THEN (SELECT string_agg(e, ',') FROM jsonb_array_elements_text(doc) e)
	ELSE (SELECT min(k) FROM jsonb_object_keys(doc) k) END FROM item i JOIN sale s ON s.item_id = i.id;
SELECT s.id FROM item i JOIN sale s ON s.item_id = i.id
	WHERE CASE WHEN jsonb_typeof(doc) <> 'object' THEN false WHEN EXISTS (SELECT 1 FROM jsonb_each(doc)) THEN true END;
SELECT s.id FROM item i JOIN sale s ON s.item_id = i.id WHERE jsonb_typeof(doc) = 'array' AND EXISTS (SELECT 1 FROM jsonb_array_elements(doc) e WHERE e = '1');
SELECT i.id, CASE WHEN count(*) > 1 AND rank() OVER (ORDER BY i.id) > 1 THEN (SELECT sum(n / (i.id - 1)) FROM unnest(i.sizes) n) END
	FROM item i JOIN sale s ON s.item_id = i.id GROUP BY i.id;
-- A volatile CTE is computed once, wherever its one mention stands.
WITH c AS (SELECT random() r) SELECT count(DISTINCT (SELECT r FROM c WHERE s.id > 0)) FROM sale s, item;
WITH RECURSIVE c AS (SELECT random() r FROM item WHERE id = 1),
	t (n, r) AS (SELECT 1, NULL::float8 FROM sale WHERE id = 1 UNION ALL SELECT n + 1, c.r FROM t, c WHERE n < 5) SELECT count(DISTINCT r) FROM t;
WITH c AS NOT MATERIALIZED (SELECT id, (SELECT random()) r FROM sale) SELECT count(*) FROM c a JOIN c b USING (id, r), item;
-- refused: DISTINCT ON beside a set-returning function
SELECT DISTINCT ON (s.id) s.id, generate_series(1, s.quantity) FROM item i JOIN sale s ON s.item_id = i.id ORDER BY s.id;
SELECT DISTINCT ON (s.id) s.id, generate_series(1, s.quantity) FROM item i JOIN sale s ON s.item_id = i.id ORDER BY s.id, 2 DESC;
SELECT s.id FROM item i JOIN sale s ON s.item_id = i.id WHERE jsonb_typeof(doc) <> 'array' OR EXISTS (SELECT 1 FROM jsonb_array_elements(doc) e WHERE e = '1');
-- The labels of an enum fill the gaps, although its table comes later.
SELECT m, count(s.id) FROM unnest(enum_range(NULL::mood)) m LEFT JOIN item i ON i.mood = m LEFT JOIN sale s ON s.item_id = i.id GROUP BY m ORDER BY m;
SELECT m, i.id FROM unnest(ARRAY['glad', 'sad']::mood[]) m, item i JOIN sale s ON s.item_id = i.id WHERE i.mood < m;
SELECT i.id FROM item i WHERE EXISTS (SELECT FROM sale s WHERE s.item_id = i.id) AND NOT EXISTS (SELECT FROM remark WHERE sale_id = i.id);
