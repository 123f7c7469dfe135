-- in own
CREATE TABLE reading (id integer PRIMARY KEY, item_id integer, x float8, y float8, r real, took interval, at time, seen timestamptz, word text COLLATE "C", code char(3), share float8);
-- in own
INSERT INTO reading SELECT n, n % 4, CASE WHEN n % 11 > 0 THEN sin(n) * 1000 END, CASE WHEN n % 7 > 0 THEN n / 3.0 + cos(n) END, n / 7.0,
	make_interval(months => n % 5, days => n % 13, secs => n * 1234.567), time '00:00' + n * interval '13 minutes 1.5 seconds',
	timestamptz '2024-03-30 00:00+00' + n % 9 * interval '7 hours', (ARRAY['a', 'B', 'b', 'A', NULL, 'b c'])[n * n % 7], n % 3, n % 4 / 3.0 FROM generate_series(1, 100) n;
-- in own
CREATE TABLE extreme (id integer PRIMARY KEY, part integer, x float8, y float8);
-- in own
INSERT INTO extreme VALUES (1, 1, 'inf', 1), (2, 1, 2, 3), (3, 2, 1, 2), (4, 2, '-inf', 5), (5, 2, 3, 'nan'), (6, 3, 5, 1), (7, 3, 5, 2), (8, 4, 1, 7), (9, 4, 2, 7),
	(10, 5, '-0', '-0'), (11, 6, NULL, 1), (12, 7, 1, 1), (13, 7, 2, 'inf'), (14, 8, 1e200, 1), (15, 8, -1e200, 2);

SELECT i.kind, percentile_cont(0.5) WITHIN GROUP (ORDER BY s.amount), percentile_disc(0.5) WITHIN GROUP (ORDER BY s.amount), mode() WITHIN GROUP (ORDER BY s.region)
	FROM item i JOIN sale s ON s.item_id = i.id GROUP BY i.kind;
SELECT f, percentile_cont(f) WITHIN GROUP (ORDER BY x), percentile_cont(f) WITHIN GROUP (ORDER BY r DESC), percentile_cont(f) WITHIN GROUP (ORDER BY took),
	percentile_cont(f) WITHIN GROUP (ORDER BY took DESC), percentile_cont(f) WITHIN GROUP (ORDER BY at), percentile_disc(f) WITHIN GROUP (ORDER BY id),
	percentile_disc(f) WITHIN GROUP (ORDER BY word DESC NULLS LAST), percentile_disc(f) WITHIN GROUP (ORDER BY seen)
	FROM reading, (SELECT n / 100.0 AS f FROM generate_series(0, 100, 7) n UNION ALL SELECT 1 UNION ALL SELECT NULL FROM sale WHERE id = 1) f GROUP BY f;
SELECT item_id, percentile_cont(ARRAY[0.9, 0.1, NULL, 0.333]) WITHIN GROUP (ORDER BY y), percentile_cont(ARRAY[0.25, 0.75]::real[]) WITHIN GROUP (ORDER BY took),
	percentile_cont(ARRAY[0.1]::real[]) WITHIN GROUP (ORDER BY y), percentile_disc('[0:1][1:2]={{0,1},{0.5,NULL}}'::float8[]) WITHIN GROUP (ORDER BY word),
	percentile_disc(ARRAY[0, 1]) WITHIN GROUP (ORDER BY seen), percentile_disc(ARRAY[0.5]) WITHIN GROUP (ORDER BY code), percentile_disc('{}'::float8[]) WITHIN GROUP (ORDER BY x),
	percentile_cont(NULL::float8[]) WITHIN GROUP (ORDER BY x) FROM reading GROUP BY item_id;
SELECT mode() WITHIN GROUP (ORDER BY mood), mode() WITHIN GROUP (ORDER BY mood DESC), percentile_disc(0.6) WITHIN GROUP (ORDER BY mood), percentile_disc(ARRAY[0, 1]) WITHIN GROUP (ORDER BY mood),
	mode() WITHIN GROUP (ORDER BY grid), percentile_disc(0.5) WITHIN GROUP (ORDER BY sizes), mode() WITHIN GROUP (ORDER BY home), mode() WITHIN GROUP (ORDER BY doc DESC),
	mode() WITHIN GROUP (ORDER BY price > 1), mode() WITHIN GROUP (ORDER BY 'a'::text), percentile_cont(0.5) WITHIN GROUP (ORDER BY 7) FROM item;
SELECT item_id, mode() WITHIN GROUP (ORDER BY word), mode() WITHIN GROUP (ORDER BY code DESC), mode() WITHIN GROUP (ORDER BY upper(word) COLLATE "C") FILTER (WHERE id > 50),
	percentile_cont(0.5) WITHIN GROUP (ORDER BY 1 / item_id) FILTER (WHERE item_id > 0) FROM reading GROUP BY item_id;
-- args: [0.3, [0.2, 0.8]]
SELECT percentile_cont($1) WITHIN GROUP (ORDER BY s.quantity), percentile_disc($2::float8[]) WITHIN GROUP (ORDER BY s.day) FROM item i JOIN sale s ON s.item_id = i.id;
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY amount), percentile_disc(ARRAY[2]) WITHIN GROUP (ORDER BY day), mode() WITHIN GROUP (ORDER BY region) FROM sale WHERE id < 0;
SELECT i.kind, s.region, percentile_cont(0.4) WITHIN GROUP (ORDER BY s.amount), mode() WITHIN GROUP (ORDER BY i.name), regr_count(s.amount, s.quantity), rank(5) WITHIN GROUP (ORDER BY s.quantity)
	FROM item i JOIN sale s ON s.item_id = i.id GROUP BY CUBE (i.kind, s.region);
SELECT share, code, percentile_cont(share) WITHIN GROUP (ORDER BY x), percentile_disc(coalesce(share, 0.5)) WITHIN GROUP (ORDER BY id) FROM reading GROUP BY ROLLUP (share, code);
SELECT item_id, code, rank(item_id * 20) WITHIN GROUP (ORDER BY id) FROM reading GROUP BY ROLLUP (item_id, code);
SELECT regr_count(id, id), corr(id, id), rank(1) WITHIN GROUP (ORDER BY id), dense_rank(1) WITHIN GROUP (ORDER BY id), mode() WITHIN GROUP (ORDER BY id) FROM sale WHERE id < 0 GROUP BY ROLLUP (region);
SELECT i.id, (SELECT percentile_cont(i.id / 5.0) WITHIN GROUP (ORDER BY s.amount) FROM sale s WHERE s.item_id = i.id), (SELECT regr_count(s.amount, s.id) FROM sale s WHERE s.item_id = i.id),
	(SELECT dense_rank(i.id) WITHIN GROUP (ORDER BY s.quantity) FROM sale s WHERE s.item_id > i.id * 2), (SELECT cume_dist(2) WITHIN GROUP (ORDER BY s.quantity) FROM sale s WHERE s.item_id = i.id),
	(SELECT mode() WITHIN GROUP (ORDER BY s.region) FROM sale s WHERE s.item_id = i.id) FROM item i;
SELECT id FROM sale WHERE amount > (SELECT percentile_cont(0.75) WITHIN GROUP (ORDER BY price) FROM item);
SELECT percentile_cont((SELECT min(price) FROM item)) WITHIN GROUP (ORDER BY amount), (SELECT mode() WITHIN GROUP (ORDER BY s.quantity)) FROM sale s;
SELECT i.id, percentile_disc(i.price / 20) WITHIN GROUP (ORDER BY s.id) FROM item i, sale s GROUP BY i.id;
SELECT DISTINCT region, percentile_disc(0.5) WITHIN GROUP (ORDER BY quantity) AS median, rank() OVER (ORDER BY percentile_cont(0.5) WITHIN GROUP (ORDER BY amount)) FROM sale
	GROUP BY region HAVING mode() WITHIN GROUP (ORDER BY quantity) > 0 ORDER BY percentile_disc(0.5) WITHIN GROUP (ORDER BY quantity), region;
-- invalid
SELECT percentile_cont(1.5) WITHIN GROUP (ORDER BY amount) FROM sale;
-- invalid
SELECT percentile_cont(-1) WITHIN GROUP (ORDER BY amount) FROM sale WHERE id < 0;
-- invalid
SELECT percentile_disc(ARRAY[0.5, 'NaN']::float8[]) WITHIN GROUP (ORDER BY amount) FROM sale;
-- invalid
SELECT percentile_cont(id / 10.0) WITHIN GROUP (ORDER BY amount) FROM sale;
-- invalid
SELECT rank(id) WITHIN GROUP (ORDER BY amount) FROM sale GROUP BY region;
-- invalid
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY day) FROM sale;
-- invalid
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY sum(amount)) FROM sale;
-- invalid
SELECT percentile_cont(min(0.5)) WITHIN GROUP (ORDER BY amount) FROM sale;
-- invalid
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY amount, id) FROM sale;
-- invalid
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY amount) OVER () FROM sale;
-- invalid
SELECT rank() WITHIN GROUP (ORDER BY amount) OVER () FROM sale;
-- invalid
SELECT sum(id) WITHIN GROUP (ORDER BY amount) FROM sale;
-- invalid
SELECT mode(id) FROM sale;
-- invalid
SELECT percentile_cont(0.5, id) OVER () FROM sale;
-- invalid
SELECT rank(1, 2) WITHIN GROUP (ORDER BY amount) FROM sale;
-- invalid
SELECT id FROM sale WHERE mode() WITHIN GROUP (ORDER BY amount) > 1;

SELECT h, rank(h) WITHIN GROUP (ORDER BY quantity), dense_rank(h) WITHIN GROUP (ORDER BY quantity DESC), percent_rank(h) WITHIN GROUP (ORDER BY quantity NULLS FIRST),
	cume_dist(h) WITHIN GROUP (ORDER BY quantity DESC NULLS LAST), dense_rank('north', h) WITHIN GROUP (ORDER BY region DESC, quantity),
	cume_dist(NULL, h) WITHIN GROUP (ORDER BY region, quantity) FILTER (WHERE id > 2), percent_rank(h) WITHIN GROUP (ORDER BY id) FILTER (WHERE false)
	FROM sale, (VALUES (0), (2), (2.5), (5), (NULL)) v (h) GROUP BY h;
SELECT rank('glad') WITHIN GROUP (ORDER BY mood), dense_rank('fine') WITHIN GROUP (ORDER BY mood DESC), rank(ARRAY[3]) WITHIN GROUP (ORDER BY sizes), cume_dist('cup') WITHIN GROUP (ORDER BY name) FROM item;

SELECT item_id, corr(y, x ORDER BY id), covar_pop(y, x ORDER BY id), covar_samp(y, x ORDER BY id), regr_count(y, x), regr_avgx(y, x ORDER BY id), regr_avgy(y, x ORDER BY id),
	regr_sxx(y, x ORDER BY id), regr_syy(y, x ORDER BY id), regr_sxy(y, x ORDER BY id), regr_slope(y, r ORDER BY id DESC), regr_intercept(y, id ORDER BY id), regr_r2(y, x ORDER BY id),
	corr(DISTINCT share, id % 7), regr_count(DISTINCT share, id % 7), corr(y, NULL), regr_slope(y, x ORDER BY x) FILTER (WHERE x > 0) FROM reading GROUP BY ROLLUP (item_id);
SELECT id, corr(y, x) OVER w, covar_pop(y, x) OVER w, covar_samp(y, x) OVER w, regr_count(y, x) OVER w, regr_avgx(y, x) OVER w, regr_avgy(y, x) OVER w, regr_sxx(y, x) OVER w,
	regr_syy(y, x) OVER w, regr_sxy(y, x) OVER w, regr_slope(y, x) OVER w, regr_intercept(y, x) OVER w, regr_r2(y, x) OVER w FROM extreme WHERE part < 8 WINDOW w AS (PARTITION BY part ORDER BY id);
SELECT id, corr(y, x) OVER w, regr_slope(y, id) OVER w, regr_count(y, x) OVER w FROM reading WINDOW w AS (PARTITION BY item_id ORDER BY id ROWS BETWEEN 3 PRECEDING AND 2 FOLLOWING);
-- invalid
SELECT corr(y, x) FROM extreme WHERE part = 8;
-- invalid
SELECT corr(region, id) FROM sale;
-- invalid
SELECT corr(id) FROM sale;
