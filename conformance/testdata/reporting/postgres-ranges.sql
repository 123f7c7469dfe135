-- in own
CREATE TABLE offer (id integer PRIMARY KEY, during daterange, sizes int4range, big int8range, prices numrange, shift tsrange, open tstzrange,
	seasons datemultirange, steps int4range[]);
-- in own
INSERT INTO offer VALUES
	(1, '[2024-01-01,2024-01-03]', '[1,3)', '[1,5000000000]', '[1.0,12.50]', '[2024-01-01 08:00,2024-01-03 00:00)', '[2024-01-01 00:00+02,2024-02-01 00:00+02)',
		'{[2024-01-01,2024-01-02),[2024-02-01,)}', '{"[1,2]",empty,NULL}'),
	(2, '[2024-01-04,)', '(,5]', '(,)', '[1.00,12.5]', '(2024-01-03,infinity]', '(,2024-01-02 12:00+00]', '{}', '{}'),
	(3, 'empty', 'empty', 'empty', '(12.5,)', 'empty', 'empty', '{(,)}', '{"[4,9)"}'),
	(4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(5, '(,)', '[1,2]', '[2,3)', '[7.25,7.25]', '(,)', '[2023-12-31 22:00+00,2024-01-31 22:00+00)', '{[2024-01-03,2024-01-07)}', '{"[1,3)",empty,NULL}');

SELECT o.id, s.id FROM offer o JOIN sale s ON o.during @> s.day;
SELECT o.id, s.id FROM sale s LEFT JOIN offer o ON s.amount <@ o.prices AND o.sizes @> s.quantity;
SELECT o.id, s.id FROM offer o FULL JOIN sale s ON s.item_id = o.id AND o.seasons @> s.day;
SELECT o.id, s.id FROM offer o JOIN sale s ON tsrange(s.day, s.day + interval '30 hours') && o.shift;
SELECT o.id, s.id FROM offer o JOIN sale s ON o.open @> s.day::timestamptz OR int8range(s.id, s.id + 1) -|- o.big;
SELECT o.id, s.id FROM offer o JOIN sale s ON CASE WHEN s.id <= s.quantity THEN int4range(s.id, s.quantity, '[]') && o.sizes END;
SELECT o.id, s.id FROM offer o JOIN sale s ON o.sizes = int4range(s.item_id, s.item_id + 2) OR s.id <@ ANY (o.steps);
SELECT id FROM sale s WHERE NOT EXISTS (SELECT 1 FROM offer o WHERE o.during @> s.day AND o.id < 5 AND NOT upper_inf(o.during));
SELECT o.id, s.id, o.during * daterange(s.day, NULL), range_merge(o.sizes, int4range(s.id, 20)), upper(o.during) - s.day FROM offer o JOIN sale s ON s.item_id = o.id;
SELECT id, lower(during), upper(prices), lower(open), upper(seasons), isempty(shift), lower_inc(shift), upper_inf(big), open::text, (seasons - multirange(during))::text FROM offer;
SELECT id FROM offer ORDER BY prices DESC, sizes, id;
SELECT id FROM offer ORDER BY seasons, id;
SELECT id FROM offer ORDER BY steps, during, id;
SELECT count(*), min(id) FROM offer GROUP BY prices;
SELECT open, count(DISTINCT sizes), count(*) FROM offer GROUP BY open;
SELECT sizes FROM offer UNION SELECT int4range(id, id + 2) FROM sale UNION SELECT '[1,2]';
SELECT id, ARRAY[open, '[2024-05-01,)'], ROW(id, shift), to_json(open), jsonb_build_object('d', during), steps[1], steps @> ARRAY[sizes], coalesce(sizes, '(1,9)') FROM offer;
SELECT array_agg(during ORDER BY during), json_agg(open ORDER BY id), '{"(1,4]",EMPTY}'::int4range[] FROM offer;
SELECT id, r, lower(r) FROM offer, unnest(seasons) r;

SELECT id FROM offer WHERE during && '[2024-01-03,2024-01-04)' AND sizes @> 2;
SELECT id FROM offer WHERE NOT (during <@ '[2024-01-01,2024-02-01)') OR prices -|- numrange(0, 12.5, '[]');
SELECT id FROM offer WHERE sizes = '[1,2]' OR big <> 'empty' AND shift >> '(,2024-01-02)';
SELECT id FROM offer WHERE sizes IN ('empty', '[1,2]') AND prices IS DISTINCT FROM '[1,12.5]';
SELECT id FROM offer WHERE sizes NOT IN ('empty', '[1,2]') OR during > '[2024-01-01,2024-01-02]';
SELECT id FROM offer WHERE open @> timestamptz '2024-01-31 21:59+00' AND open &< '[2024-01-01,2024-03-01)' AND seasons && daterange('2024-01-05', NULL);
SELECT id FROM offer WHERE lower(during) < '2024-01-04' OR isempty(sizes) OR upper(prices) = 7.25;
SELECT id FROM offer WHERE int4range(id, id + 2, '[]') && sizes OR big @> id::bigint;
SELECT id FROM offer WHERE int4range(id, 9) IS NOT DISTINCT FROM '[1,9)' OR steps @> '{empty}' AND '[1,3)' = ANY (steps);
SELECT a.id, b.id FROM offer a JOIN offer b ON a.during && b.during AND a.id < b.id JOIN sale s ON s.id = a.id;
SELECT id FROM sale WHERE day <@ daterange('2024-01-01', '2024-02-01', '(]');
SELECT id FROM sale WHERE NOT numrange(1.25, 15, '(]') @> amount;
SELECT id FROM sale WHERE NOT quantity <@ 'empty'::int4range AND item_id <@ '(,)'::int4range;
SELECT id FROM sale WHERE quantity <@ 'empty'::int4range OR NOT day <@ NULL::daterange OR id <@ '{(,2),[5,6]}'::int4multirange;
SELECT id, during && '[yesterday,tomorrow]', shift && '[Jan 2 2024,now)', ARRAY[lower(during)] && '{today,"January 4, 2024"}' FROM offer WHERE open << '[today,)';
-- args: ["[2024-01-02,2024-01-05)", 2, null]
SELECT o.id, s.id FROM offer o JOIN sale s ON s.item_id = o.id WHERE o.during && $1 AND o.sizes @> $2::int AND s.id <@ int4range($2, $3);

-- invalid
SELECT int4range(quantity, id) FROM sale;
-- invalid
SELECT o.id FROM offer o JOIN sale s ON int4range(s.quantity, s.id) && o.sizes;
-- invalid
SELECT sizes + '[8,9)' FROM offer;
-- invalid
SELECT id FROM offer WHERE during @> '2024-01-01';
-- invalid
SELECT o.id FROM offer o JOIN sale s ON o.shift @> s.day;
