-- arrays
SELECT array_agg(small ORDER BY o.id), array_agg(exact ORDER BY o.id), array_agg(single ORDER BY o.id), array_agg(wide ORDER BY o.id),
  array_agg(span ORDER BY o.id), array_agg(clock ORDER BY o.id), array_agg(instant ORDER BY o.id), array_agg(o.day ORDER BY o.id),
  array_agg(flag ORDER BY o.id), array_agg(code ORDER BY o.id), array_agg(words ORDER BY o.id), array_agg(raw ORDER BY o.id),
  array_agg(tag ORDER BY o.id), array_agg(doc ORDER BY o.id), array_agg(bin ORDER BY o.id)
FROM {oddities};

-- json
SELECT json_agg(small ORDER BY o.id), json_agg(exact ORDER BY o.id), json_agg(single ORDER BY o.id), json_agg(wide ORDER BY o.id),
  json_agg(span ORDER BY o.id), json_agg(clock ORDER BY o.id), json_agg(instant ORDER BY o.id), json_agg(o.day ORDER BY o.id),
  json_agg(flag ORDER BY o.id), json_agg(code ORDER BY o.id), json_agg(words ORDER BY o.id), json_agg(raw ORDER BY o.id),
  json_agg(tag ORDER BY o.id), json_agg(doc ORDER BY o.id), json_agg(bin ORDER BY o.id), json_agg(instant::timestamp ORDER BY o.id)
FROM {oddities};

-- jsonb
SELECT jsonb_agg(exact ORDER BY o.id), jsonb_agg(single ORDER BY o.id), jsonb_agg(wide ORDER BY o.id), jsonb_agg(instant ORDER BY o.id),
  jsonb_agg(code ORDER BY o.id), jsonb_agg(words ORDER BY o.id), jsonb_agg(bin ORDER BY o.id), jsonb_agg(doc ORDER BY o.id)
FROM {oddities};

-- strings
SELECT string_agg(code, '|' ORDER BY o.id), string_agg(raw, '\x2c' ORDER BY o.id), string_agg(words, NULL ORDER BY o.id) FROM {oddities};

-- totals
SELECT sum(span), avg(span), sum(clock), avg(clock), bit_and(small), bit_or(small), bit_xor(small), stddev(small), max(span), min(span)
FROM {oddities};

-- sliding over infinities and scales
SELECT o.id, sum(exact) OVER w, avg(exact) OVER w, variance(exact) OVER w, stddev_pop(exact) OVER w, sum(single) OVER w,
  avg(single) OVER w, var_pop(wide) OVER w, stddev(single) OVER w, sum(span) OVER w, avg(span) OVER w, bool_and(flag) OVER w, max(wide) OVER w
FROM {oddities} WINDOW w AS (ORDER BY o.id ROWS 1 PRECEDING);

-- values of any type
SELECT o.id, lag(doc) OVER w, lead(host) OVER w, first_value(code) OVER w, nth_value(tag, 2) OVER w, lag(single) OVER w, lag(code) OVER w
FROM {oddities} WINDOW w AS (ORDER BY o.id);

-- ranges
SELECT o.id, count(*) OVER (ORDER BY small RANGE BETWEEN 40000 PRECEDING AND 1 FOLLOWING),
  count(*) OVER (ORDER BY exact RANGE BETWEEN 1 PRECEDING AND 1.5 FOLLOWING),
  count(*) OVER (ORDER BY exact RANGE BETWEEN 'inf' PRECEDING AND 'inf' PRECEDING),
  count(*) OVER (ORDER BY wide DESC RANGE BETWEEN 'inf' PRECEDING AND 'inf' FOLLOWING),
  count(*) OVER (ORDER BY wide RANGE BETWEEN 'inf' PRECEDING AND 'inf' PRECEDING),
  count(*) OVER (ORDER BY single RANGE BETWEEN 0.3 PRECEDING AND 1 FOLLOWING),
  count(*) OVER (ORDER BY span RANGE BETWEEN '1 day' PRECEDING AND '1 hour' FOLLOWING),
  count(*) OVER (ORDER BY clock RANGE BETWEEN '1 day 30 minutes' PRECEDING AND '1 hour' FOLLOWING),
  count(*) OVER (ORDER BY instant RANGE BETWEEN '1 mon' PRECEDING AND '1 second' FOLLOWING),
  count(*) OVER (ORDER BY o.day DESC RANGE BETWEEN '1 day' PRECEDING AND '1 day' FOLLOWING)
FROM {oddities};
