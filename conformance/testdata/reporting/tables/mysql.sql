-- in own
CREATE TABLE item (id integer PRIMARY KEY, name varchar(20) NOT NULL, kind varchar(10), price decimal(8, 2), mood enum('sad', 'fine', 'glad'), doc json);
-- in own
INSERT INTO item VALUES (1, 'axe', 'tool', 12.50, 'glad', '{"a": 1, "b": [1, 2], "c": {"d": null}}'), (2, 'bell', 'toy', 3.00, 'sad', '[1, "x", {"k": 2.5}]'),
	(3, 'cup', NULL, NULL, NULL, '"text"'), (4, 'drum', 'toy', 3.00, 'fine', NULL), (5, 'egg', 'food', 0.25, 'sad', '{}');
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
