SELECT i.name, s.id FROM item i JOIN sale s ON s.item_id = i.id WHERE s.day BETWEEN 'Jan 2, 2024' AND '1 February 2024';
SELECT i.name, s.id FROM item i JOIN sale s ON s.item_id = i.id WHERE s.day < 'yesterday' AND s.day < timestamptz 'tomorrow 9:00 am EST' AND s.day < 'now';
-- args: ["2024-Jan-03", "today"]
SELECT i.name, s.id FROM item i JOIN sale s ON s.item_id = i.id WHERE s.day >= $1 AND s.day < $2;
SELECT s.id, to_char(s.day, 'FMMonth FMDD, YYYY')::date, (to_char(s.day, 'DD Mon YYYY') || ' 3:00 pm Europe/Paris')::timestamptz FROM item i JOIN sale s ON s.item_id = i.id;
SELECT s.id, date_trunc('month', s.day) + interval '1 month - 1 day', interval '1 2:03' day to minute, s.day + interval '1-2' year to month FROM item i JOIN sale s ON s.item_id = i.id;
-- refused: depends on DateStyle
SELECT i.name, date '1/2/2024' FROM item i JOIN sale s ON s.item_id = i.id;
SELECT s.id, (s.day, interval '3 days') OVERLAPS (date '2024-01-02', date '2024-01-05') FROM item i JOIN sale s ON s.item_id = i.id;
SELECT s.id, current_user, session_user, user, current_role, current_schema, current_schema(), current_database() = current_catalog AS same FROM item i JOIN sale s ON s.item_id = i.id WHERE i.name <> current_user;
SELECT s.id, current_time IS NULL AS unknown, current_time::time = localtime AS same FROM item i JOIN sale s ON s.item_id = i.id;
SELECT s.id, regexp_match(i.name || s.region, '([aeiou])(.)'), (regexp_match(s.region, '.$'))[1] AS last, regexp_split_to_array(s.region, 'r|u') FROM item i JOIN sale s ON s.item_id = i.id;
SELECT s.id, regexp_matches(i.name || s.region, '([aeiou])(x)?', 'g') FROM item i JOIN sale s ON s.item_id = i.id;
SELECT s.id, m FROM item i JOIN sale s ON s.item_id = i.id, regexp_matches(s.region, 'O.', 'i') m;
SELECT s.id, m, n FROM item i JOIN sale s ON s.item_id = i.id, regexp_matches(s.region, 'o*', 'g') WITH ORDINALITY t(m, n);
SELECT s.id, regexp_split_to_table(i.name || ' ' || s.region, '\s+') FROM item i JOIN sale s ON s.item_id = i.id;
-- refused: regular expression
SELECT regexp_matches(i.name || s.region, '(a)\1') FROM item i JOIN sale s ON s.item_id = i.id;
SELECT s.id, format('%I.%-8I|%L', i.name, upper(i.name), s.region), quote_nullable(s.quantity), to_char(i.price - s.amount, 'FM9G990D00PR'),
	to_number(s.amount::text, '99.9'), log(2, i.price + s.id), width_bucket(s.id, i.sizes[1:2]) FROM item i JOIN sale s ON s.item_id = i.id;
