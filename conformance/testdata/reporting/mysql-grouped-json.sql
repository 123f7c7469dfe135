-- in other
CREATE TABLE product (id integer PRIMARY KEY, attrs json);
-- in other
INSERT INTO product VALUES (1, '{"c": "red"}'), (2, '{"c":"red"}'), (3, '{"c": "Red"}'), (4, '{"c": 10}'), (5, '{"c": 9}'), (6, '{}');

-- MariaDB
SELECT json_extract(p.attrs, '$.c') AS c, count(*) FROM product p, item i GROUP BY json_extract(p.attrs, '$.c');
-- MariaDB
SELECT json_extract(p.attrs, '$.c') AS c, count(*) FROM product p, item i GROUP BY 1 ORDER BY 1;
-- MariaDB
SELECT p.id FROM product p JOIN item i ON i.id = 1 ORDER BY json_extract(p.attrs, '$.c'), p.id;
