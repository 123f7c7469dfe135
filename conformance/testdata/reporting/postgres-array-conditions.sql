SELECT id FROM item WHERE tags @> '{red}' AND sizes <@ ARRAY[1, 2, 3];
SELECT id FROM item WHERE NOT tags && ARRAY['blue', NULL] AND sizes <> '{}';
SELECT id FROM item WHERE moods @> '{sad}' OR codes @> '{"abc "}' OR seen && '{infinity}';
SELECT id FROM item WHERE codes && '{"a  ",toolong}' OR moods = '{fine}';
SELECT id FROM item WHERE sizes = '{10,11,3}' OR sizes > '{3}' OR tags < '{a}';
SELECT id FROM item WHERE sizes IN ('[0:2]={10,11,3}', '{}') OR tags IS NOT DISTINCT FROM NULL;
SELECT id FROM item WHERE 'red' = ANY (tags) AND 5000000000 <> ALL (sizes);
SELECT id FROM item WHERE NOT 'blue' = ANY (tags);
SELECT id FROM item WHERE NOT 1 = ANY (sizes) OR 2.0 = ANY (sizes) AND 'fine' = ANY (moods);
SELECT id FROM item WHERE 'a ' = ANY (codes) OR 'a '::text = ANY (codes);
SELECT id FROM item WHERE cardinality(tags) = 3 AND array_length(sizes, 1) > 2 AND grid[1][2] = 2;
SELECT id FROM item WHERE tags[1] = 'red' AND sizes[id] < 3 OR tags[2] > 'c' OR codes[1] = 'a ' OR moods[1] = 'fine';
SELECT id FROM item WHERE sizes && grid OR tags[3] IS NULL AND tags[1] LIKE 'r%';
SELECT tags[1], sizes[1], cardinality(sizes), count(*), max(seen[1]) FROM item GROUP BY 1, 2, 3;
SELECT id FROM item ORDER BY sizes[1] DESC, tags @> '{red}', id LIMIT 3;
SELECT a.id, b.id FROM item a JOIN (SELECT item_id AS id, array_agg(id::int) AS ids FROM sale GROUP BY 1) b ON a.sizes && b.ids;
-- args: [["red"], 2, "blue"]
SELECT i.id, s.id FROM item i JOIN sale s ON s.item_id = i.id WHERE i.tags @> $1 AND $2 = ANY (i.sizes) AND $3 = ANY (i.tags);
