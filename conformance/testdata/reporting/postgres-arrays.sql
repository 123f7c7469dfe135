SELECT id, tags[1], tags[0], tags[4], sizes[0], sizes[id], grid[1][2], grid[0][3], grid[1], codes[1], moods[2], seen[1] FROM item;
SELECT id, tags[2:3], tags[:1], tags[3:], sizes[0:1], sizes[5:9], grid[1:1], grid[:][2:2], grid[2][1:2], tags[NULL:2], tags[1:2][1:1] FROM item;
SELECT i.id, s.id, i.sizes[s.quantity], (i.sizes || s.quantity)[2:], s.quantity || i.sizes, i.sizes || i.sizes FROM item i JOIN sale s ON s.item_id = i.id;
SELECT id, cardinality(grid), array_length(tags, 1), array_length(grid, 2), array_lower(sizes, 1), array_upper(sizes, 1), array_ndims(grid), array_dims(grid) FROM item;
SELECT id, array_append(tags, name), array_prepend(id, sizes), array_cat(tags, '{x}'), array_cat(NULL, sizes), array_append(sizes, 1.5), array_append(NULL, id) FROM item;
SELECT id, array_position(tags, 'red'), array_position(tags, 'red', 2), array_position(sizes, NULL), array_positions(sizes, 2), array_positions(moods, 'sad') FROM item;
SELECT id, array_remove(tags, 'red'), array_remove(sizes, NULL), array_replace(sizes, 2, id), array_replace(tags, NULL, name), array_remove(sizes, 3) FROM item;
SELECT id, array_to_string(tags, ', '), array_to_string(sizes, '-', '?'), array_to_string(grid, ''), array_to_string(codes, '|'), array_to_string(seen, ';') FROM item;
SELECT string_to_array('a,b,,c', ','), string_to_array('abc', NULL), string_to_array('abc', ''), string_to_array('', ','), string_to_array('a,b', ',', 'b'), string_to_array(NULL, ',');
SELECT array_fill(7, ARRAY[2, 3]), array_fill('x'::text, '{2}', '{0}'), array_fill(NULL::int, ARRAY[0]), trim_array(ARRAY[1, 2, 3], 1), trim_array(ARRAY[[1, 2], [3, 4]], 1);
SELECT ARRAY[1, 2.5], ARRAY['a', NULL], ARRAY[[1, 2], [3, 4]], ARRAY[]::int[], ARRAY['2024-01-01']::date[], ARRAY[true, false], ARRAY[1, 'b']::text[], ARRAY[1.5::float8, 'NaN'];
SELECT ARRAY[interval '1 day 2 hours'], ARRAY['\x00ff'::bytea], ARRAY['{"a": 1}'::jsonb], ARRAY[timestamp '2024-01-01 10:00'], '{ 1, 02 }'::int[], '{1.50}'::numeric(4, 1)[];
SELECT ARRAY[1, 2] || ARRAY[[3, 4]], ARRAY[[1, 2]] || ARRAY[3, 4], ARRAY[[1]] || ARRAY[[2]], '[3:4]={1,2}'::int[] || 5, 0 || '[3:4]={1,2}'::int[], ARRAY[1] || '{2}';
SELECT i.id, s.id, ARRAY[i.id, s.id, s.quantity], ARRAY[i.name, s.region], ARRAY[i.sizes, i.sizes], ARRAY[i.mood, 'fine'] FROM item i JOIN sale s ON s.item_id = i.id;
SELECT id, sizes::text, sizes::numeric[], sizes::text[], moods::text[], codes::text[], tags::varchar(2)[], sizes::text::bigint[], concat(sizes, '!'), '{fine}'::mood[] FROM item;
SELECT id, tags @> '{red}', tags <@ ARRAY['red', 'blue'], tags && ARRAY['blue', name], sizes @> '{}', sizes @> sizes, grid @> ARRAY[4, 1], codes @> '{a}', moods && '{sad}' FROM item;
SELECT a.id, b.id, a.sizes = b.sizes, a.sizes < b.sizes, a.tags >= b.tags, a.grid <> b.grid, a.moods < b.moods, a.sizes IS DISTINCT FROM b.sizes FROM item a, item b;
SELECT id, 'red' = ANY (tags), 'red' <> ALL (tags), id > ALL (sizes), 2.0 = ANY (sizes), name LIKE ANY (tags[1:2]), mood >= ANY (moods), 'a' = ANY (codes), 4 = ANY (grid) FROM item;
SELECT id, sizes IN ('{3,1,2}', '{}'), coalesce(tags, '{none}'), nullif(sizes, '{}'), CASE WHEN id > 2 THEN sizes ELSE ARRAY[0.5] END, coalesce(codes, '{long}') FROM item;
SELECT id FROM item ORDER BY sizes, id;
SELECT id FROM item ORDER BY moods DESC, grid, id;
SELECT x FROM (VALUES (ARRAY[-1.5]), ('{-10}'), ('{0}'), ('{0.01}'), ('{NaN}'), ('{10,1}'), ('{10.0}'), ('{-1.55}'), ('{9}'), ('{NULL}'), ('{}')) v (x) ORDER BY x;
SELECT x FROM (VALUES (ARRAY[-1.5::float8]), ('{-Infinity}'), ('{0}'), ('{NaN}'), ('{1e300}'), ('{-2}')) v (x) ORDER BY x;
SELECT grid, count(*), min(sizes), max(tags), count(DISTINCT moods) FROM item GROUP BY grid ORDER BY grid;
SELECT DISTINCT i.moods FROM item i JOIN sale s ON s.item_id = i.id;
SELECT sizes FROM item UNION SELECT ARRAY[quantity] FROM sale UNION SELECT '{3,1,2}';
SELECT i.id, array_agg(s.quantity ORDER BY s.id), (array_agg(s.region ORDER BY s.id DESC))[1], array_agg(s.id) @> ARRAY[1] FROM item i JOIN sale s ON s.item_id = i.id GROUP BY i.id;
SELECT id, ARRAY(SELECT s.id FROM sale s WHERE s.item_id = item.id ORDER BY s.id DESC), ARRAY(SELECT day FROM sale ORDER BY id LIMIT 2), ARRAY(SELECT 1 WHERE false) FROM item;
SELECT id, ARRAY(SELECT DISTINCT t FROM unnest(tags) t ORDER BY t), id = ANY (ARRAY(SELECT item_id FROM sale)) FROM item;
SELECT i.id, s.id FROM item i JOIN sale s ON s.id = ANY (i.sizes);
SELECT i.id, s.id FROM item i LEFT JOIN sale s ON s.id = ANY (i.sizes) AND s.region = 'north';
SELECT i.id, s.id FROM sale s LEFT JOIN item i ON s.amount = ANY (i.sizes);
SELECT id, (SELECT sum(amount) FROM sale s WHERE s.id = ANY (item.sizes)) FROM item;
SELECT id FROM sale s WHERE EXISTS (SELECT 1 FROM item i WHERE s.id = ANY (i.sizes));
SELECT id, array_to_json(tags), to_json(grid), to_jsonb(seen), json_build_object('m', moods, 'c', codes), doc['b'][0], doc['a'], doc #> ARRAY['c', 'd'] FROM item;
-- args: [[1, 2], ["red"]]
SELECT id, sizes && $1, tags @> $2, $1::int[] || id FROM item;
-- invalid
SELECT ARRAY[[1], [2, 3]];
-- invalid
SELECT ARRAY[];
-- invalid
SELECT '{1,x}'::int[] WHERE false;
-- invalid
SELECT array_append(grid, 1) FROM item;
-- invalid
SELECT '[1:3]={1}'::int[];
-- invalid
SELECT name[1] FROM item;
SELECT s.id, greatest(sizes, ARRAY[s.quantity]), least(sizes, '{2,2}'), least(NULL, moods) FROM item i JOIN sale s ON s.item_id = i.id;
