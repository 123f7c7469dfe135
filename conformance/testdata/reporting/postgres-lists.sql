SELECT i.id, json_agg(s ORDER BY s.id), jsonb_agg(s ORDER BY s.id), json_agg(to_json(s) ORDER BY s.id) FROM item i LEFT JOIN sale s ON s.item_id = i.id GROUP BY i.id;
SELECT json_agg(i ORDER BY id), json_agg(tags ORDER BY id), json_agg(grid ORDER BY grid NULLS FIRST), json_agg(home ORDER BY id DESC), json_agg((id, name) ORDER BY id), jsonb_agg(seen ORDER BY id) FROM item i;
SELECT json_agg(DISTINCT sizes), jsonb_agg(DISTINCT sizes), json_agg(DISTINCT home), jsonb_agg(DISTINCT moods), json_agg(DISTINCT (kind, mood)) FROM item;
SELECT id, json_agg(sizes) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING), json_agg(sizes) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING EXCLUDE CURRENT ROW) FROM item;
SELECT i.name, (SELECT coalesce(json_agg(t ORDER BY t.id), '[]') FROM (SELECT id, day FROM sale WHERE item_id = i.id) t) FROM item i;

SELECT i.kind, array_agg(ARRAY[s.id, s.quantity] ORDER BY s.id), array_agg(DISTINCT ARRAY[s.region::text, 'a b']) FROM item i JOIN sale s ON s.item_id = i.id GROUP BY ROLLUP (i.kind);
SELECT array_agg(grid) FILTER (WHERE id IN (1, 5)), array_agg(grid) FILTER (WHERE id = 2), array_agg(sizes ORDER BY id) FILTER (WHERE id < 3), array_agg(seen) FILTER (WHERE id = 1),
	array_agg(stops) FILTER (WHERE id = 1), array_agg(tags) FILTER (WHERE false), (array_agg(sizes ORDER BY id) FILTER (WHERE id < 3))[2][1] FROM item;
SELECT array_agg(i.sizes) FROM item i, sale s WHERE i.id = 5;
SELECT i.id, ARRAY(SELECT ARRAY[s.id, i.id] FROM sale s WHERE s.item_id = i.id ORDER BY s.id DESC) FROM item i;
SELECT id, array_agg(sizes) OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING) FROM item WHERE id < 4;
-- invalid
SELECT array_agg(sizes) FROM item WHERE id IN (1, 4);
-- invalid
SELECT array_agg(sizes) FROM item WHERE id = 3;
-- invalid
SELECT array_agg(sizes ORDER BY id) FROM item WHERE id IN (1, 3);
-- invalid
SELECT array_agg(sizes) FROM item WHERE id IN (1, 5);
-- invalid
SELECT array_agg('{{{{{{1}}}}}}'::integer[]) FROM item;

SELECT i.kind, json_object_agg(i.name, s.amount ORDER BY s.id), jsonb_object_agg(i.name, s.amount ORDER BY s.id), jsonb_object_agg(s.id, s), json_object_agg(s.day, i.tags ORDER BY s.id)
	FROM item i JOIN sale s ON s.item_id = i.id GROUP BY ROLLUP (i.kind);
SELECT json_object_agg(price, doc ORDER BY id), jsonb_object_agg(price, doc ORDER BY id), json_object_agg(mood, home ORDER BY id), jsonb_object_agg(id > 2, seen ORDER BY id),
	jsonb_object_agg(id * 1e19::float8, 1e20::float8 / id), json_object_agg(name || '"\é', NULL ORDER BY id), jsonb_object_agg(name::char(5), '{"b":1,  "a":2}'::json),
	json_object_agg(timestamptz '2024-01-01 00:00+02' + id * interval '1 day', 'x' ORDER BY id), jsonb_object_agg(id * interval '1 day', price::real) FROM item WHERE id <> 3;
SELECT json_object_agg(DISTINCT region, quantity), jsonb_object_agg(DISTINCT region, quantity), json_object_agg(id, id) FILTER (WHERE false) FROM sale WHERE region IS NOT NULL;
SELECT id, json_object_agg(name, price) OVER w, jsonb_object_agg(kind, id) FILTER (WHERE kind IS NOT NULL) OVER w FROM item WINDOW w AS (ORDER BY id ROWS 2 PRECEDING);
SELECT i.id, (SELECT jsonb_object_agg(s.id, s.region) FROM sale s WHERE s.item_id = i.id) ->> '1' FROM item i;
-- invalid
SELECT json_object_agg(region, id) FROM sale;
-- invalid
SELECT jsonb_object_agg(region, id) FROM sale;
-- invalid
SELECT json_object_agg(sizes, id) FROM item WHERE id = 1;
-- invalid
SELECT jsonb_object_agg(doc, id) FROM item WHERE id = 3;
-- invalid
SELECT json_object_agg(id) FROM item;
-- refused: xmlagg
SELECT xmlagg(i.name || s.region) FROM item i JOIN sale s ON s.item_id = i.id;

-- in own
CREATE TABLE stay (id integer PRIMARY KEY, item_id integer, nights daterange, prices numrange, hours tstzmultirange);
-- in own
INSERT INTO stay VALUES (1, 1, '[2024-01-01,2024-01-05)', '[1.0,5]', '{[2024-01-01 10:00+02,2024-01-02 00:00+00),[2024-02-01 00:00+00,)}'), (2, 1, '[2024-01-05,2024-01-07)', '(2,9.50)', '{(,2024-03-01 00:00+00]}'),
	(3, 1, '[2024-02-01,)', '(,7)', NULL), (4, 2, 'empty', NULL, '{}'), (5, 3, NULL, '[1,1]', NULL);
SELECT item_id, range_agg(nights)::text, range_intersect_agg(nights), range_agg(prices)::text, range_intersect_agg(prices), range_agg(hours)::text, range_intersect_agg(hours)::text, range_agg(DISTINCT nights)::text,
	json_agg(nights ORDER BY id), json_object_agg(prices, id ORDER BY id) FILTER (WHERE prices IS NOT NULL) FROM stay GROUP BY ROLLUP (item_id);
SELECT s.id, range_agg(int4range(s.id * 2, s.id * 2 + i.id)) OVER (ORDER BY s.id ROWS 3 PRECEDING EXCLUDE CURRENT ROW)::text FROM item i JOIN sale s ON s.item_id = i.id;
-- invalid
SELECT range_agg(id) FROM stay;
