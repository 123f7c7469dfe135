-- in own
CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
-- in own
CREATE TYPE place AS (city text, zip integer, since date, moods mood[]);
-- in own
CREATE TABLE item (id integer PRIMARY KEY, name text NOT NULL, kind text, price numeric(8, 2), mood mood, tags text[], sizes integer[],
	grid integer[][], moods mood[], codes char(3)[], home place, stops place[], seen timestamptz[], doc jsonb);
-- in own
INSERT INTO item VALUES
	(1, 'axe', 'tool', 12.50, 'glad', '{red,"big one",NULL,"q\"\\"}', '{3,1,2}', '{{1,2},{3,4}}', '{glad,sad}', '{a,bc}',
		'(Oslo,150,2020-01-02,"{fine}")', ARRAY['(Rome,1,,)'::place, NULL, '("a,b",,,{})'], '{"2024-03-31 00:30+00"}', '{"a": 1, "b": [1, 2], "c": {"d": null}}'),
	(2, 'bell', 'toy', 3.00, 'sad', '{red,blue,red}', '{2,2,NULL}', '[0:0][2:3]={{5,6}}', '{fine}', '{}',
		'("",,,)', '{}', '{infinity,NULL}', '[1, "x", {"k": 2.50}]'),
	(3, 'cup', NULL, NULL, NULL, '{}', '{}', NULL, '{}', NULL, '(,,,)', NULL, NULL, '"text"'),
	(4, 'drum', 'toy', 3.00, 'fine', NULL, NULL, '{}', NULL, '{NULL,abc}', NULL, NULL, '{}', NULL),
	(5, 'egg', 'food', 0.25, 'sad', '{"",NULL,"NULL"}', '[0:2]={10,11,3}', '{{1,2},{3,4}}', '{glad,sad}', NULL,
		'(Oslo,150,2020-01-02,"{fine}")', NULL, NULL, '{}');
-- in other
CREATE TABLE sale (id integer PRIMARY KEY, item_id integer, region varchar(10), day date, quantity integer, amount decimal(8, 2));
-- in other
INSERT INTO sale VALUES
	(1, 1, 'north', '2024-01-01', 2, 25.00), (2, 1, 'south', '2024-01-01', 1, 12.50), (3, 2, 'north', '2024-01-03', 5, 15.00),
	(4, 2, NULL, '2024-01-06', NULL, NULL), (5, 3, 'south', '2024-02-01', 1, 7.25), (6, 9, 'east', '2024-02-02', 4, 1.00),
	(7, NULL, 'north', NULL, 3, 9.75), (8, 5, 'north', '2024-01-03', 5, 1.25), (10, 1, 'north', '2024-03-01', 2, 25.00);
-- in other
CREATE TABLE remark (sale_id integer, body varchar(20));
-- in other
INSERT INTO remark VALUES (1, 'late'), (1, NULL), (3, 'a,b'), (NULL, NULL);
