INSERT INTO item (id, name) VALUES (5, 'e'), (6, NULL);
INSERT INTO item VALUES (5, 'e', DEFAULT, DEFAULT, 1.005), (6, DEFAULT, 'f', 8, DEFAULT) RETURNING *;
INSERT INTO "item" AS "i" ("id", "name", "data", "seen") VALUES (5, 'O''Neil C:\new\table é😀', '\x0001ff', '2024-03-01 12:00:00.25+00:00') RETURNING i.name, data, "i"."seen";
INSERT INTO item (id, qty) VALUES (6, 7 / 2), (5, DEFAULT) RETURNING id, qty / 2 AS half, 'k' || id;
INSERT INTO item (id, qty) VALUES (5, DEFAULT) RETURNING 1;
INSERT INTO note DEFAULT VALUES RETURNING n, body;
INSERT INTO note (id, body) VALUES (DEFAULT, 'p'), (DEFAULT, 'q') RETURNING id, body, n;
INSERT INTO note (id, body) VALUES (DEFAULT, 'r') RETURNING id;
INSERT INTO note (id, body) VALUES (0, 'zero'), (DEFAULT, 's') RETURNING id, body;
INSERT INTO note (n) VALUES (DEFAULT), (DEFAULT);
INSERT INTO pair (a, b) VALUES (3, 'x'), (3, DEFAULT) ON CONFLICT DO NOTHING;
-- fails
INSERT INTO item (id) VALUES (5), (1);
-- fails
INSERT INTO item (id, qty) VALUES (5, DEFAULT), (6, NULL);
-- fails
INSERT INTO item (id, qty) VALUES (5, DEFAULT), (6, 0) RETURNING 1 / qty::int;
-- fails
INSERT INTO item (id, id) VALUES (5, DEFAULT);
INSERT INTO item (id, code, name) VALUES (5, 'a', 'new') ON CONFLICT (code) DO UPDATE SET name = excluded.name RETURNING id, name;
INSERT INTO item (id, code, name) VALUES (1, 'a', 'ant') ON CONFLICT (id) DO UPDATE SET name = excluded.name;
INSERT INTO item (id, code, name) VALUES (1, 'b', 'both') ON CONFLICT (code) DO UPDATE SET name = excluded.name RETURNING id;
INSERT INTO item AS i (id, qty) VALUES (7, 1), (2, 5), (1, 6), (8, 2), (9, 3), (3, 4) ON CONFLICT (id) DO UPDATE SET qty = i.qty + excluded.qty, price = i.qty RETURNING id, i.qty, price;
INSERT INTO item (id, qty) VALUES (1, 5), (2, 1), (5, 1) ON CONFLICT (id) DO UPDATE SET qty = excluded.qty WHERE item.qty < excluded.qty RETURNING id;
INSERT INTO item (id, qty) VALUES (1, DEFAULT), (2, 5) ON CONFLICT (id) DO UPDATE SET qty = excluded.qty, name = excluded.name;
INSERT INTO item (id, code) VALUES (5, 'a'), (6, 'a') ON CONFLICT (code) DO UPDATE SET code = 'z';
INSERT INTO item (id, code) VALUES (1, 'z'), (2, 'a') ON CONFLICT (id) DO UPDATE SET code = excluded.code;
INSERT INTO item (id, code) VALUES (5, NULL), (6, 'a'), (1, 'q'), (7, 'g'), (8, 'g') ON CONFLICT DO NOTHING RETURNING id;
INSERT INTO item (id, code) VALUES (5, 'e'), (6, 'a'), (7, 'e') ON CONFLICT (code) DO NOTHING;
INSERT INTO pair (a, n) VALUES (1, 10), (3, 30) ON CONFLICT (b, a) DO UPDATE SET n = excluded.n, b = pair.b::text;
INSERT INTO note (body, n) VALUES ('t', 1), ('p', 2), ('u', 3) ON CONFLICT (body) DO UPDATE SET n = excluded.n RETURNING body, n;
-- fails
INSERT INTO item (id, code) VALUES (5, 'e'), (1, 'z') ON CONFLICT (code) DO UPDATE SET name = 'wrong row';
-- fails
INSERT INTO item (id, code) VALUES (5, 'e'), (1, 'z') ON CONFLICT (code) DO NOTHING;
-- fails
INSERT INTO item (id, qty) VALUES (1, DEFAULT), (1, 2) ON CONFLICT (id) DO UPDATE SET name = 'twice';
-- fails
INSERT INTO item (id, qty) VALUES (5, DEFAULT), (5, 2) ON CONFLICT (id) DO UPDATE SET name = 'twice';
-- fails
INSERT INTO item (id) VALUES (5), (1), (4) ON CONFLICT (id) DO UPDATE SET qty = item.qty + 500;
-- fails
INSERT INTO item (id, name) VALUES (5, 'ant') ON CONFLICT (name) DO NOTHING;
INSERT INTO item (id, name, qty) SELECT id, label || '!', coalesce(amount, 0) / 3 FROM supply RETURNING id, name, qty;
INSERT INTO item (id, seen, price) SELECT id, '2024-01-02', NULL FROM supply WHERE amount > 5;
INSERT INTO item (id, name) SELECT s.id, i.name FROM supply s JOIN item i ON i.id = s.item;
INSERT INTO heap SELECT h.a + 1, s.label FROM heap h JOIN supply s ON s.item = h.a;
INSERT INTO heap SELECT 1, 'k' FROM supply;
INSERT INTO heap SELECT id FROM supply WHERE id < 0 RETURNING a;
WITH sums AS (SELECT item, sum(amount) AS n FROM supply WHERE item IS NOT NULL GROUP BY item) INSERT INTO item (id, qty) SELECT * FROM sums ON CONFLICT (id) DO UPDATE SET qty = item.qty + excluded.qty;
INSERT INTO item (id, qty) VALUES ((SELECT max(id) FROM supply), DEFAULT), (20, (SELECT count(*) FROM item));
-- fails
INSERT INTO item (id, qty) SELECT id, amount FROM supply;
UPDATE item SET name = 'ant' WHERE id = 1;
UPDATE item SET name = 'ant' WHERE id = 77;
UPDATE item SET qty = 2 WHERE id < 4;
UPDATE "item" AS "i" SET "name" = 'C:\new', data = '\x00' WHERE ("i"."name" = 'ant');
UPDATE item SET qty = DEFAULT, name = DEFAULT WHERE id > 2;
UPDATE item SET price = price * 1.5::numeric WHERE price > 2;
UPDATE item SET qty = qty / 2, name = name || '-' || code;
UPDATE item SET name = code, code = name::text WHERE id < 4;
UPDATE item SET (qty, name) = (qty + 1, 'z') WHERE name ILIKE 'AN%' RETURNING *;
UPDATE item SET id = id + 10::int, qty = id RETURNING id, qty;
UPDATE pair SET a = a + 5::int, b = b || a, n = a RETURNING *;
UPDATE heap SET a = 1 WHERE b = 'p';
UPDATE item SET qty = 2 WHERE id IN (SELECT item FROM supply);
UPDATE item i SET qty = (SELECT count(*) FROM supply s WHERE s.item = i.id);
UPDATE item SET qty = (SELECT max(qty) FROM item) - (SELECT min(amount) FROM supply) WHERE id < (SELECT max(a) FROM pair);
UPDATE item i SET qty = i.qty + s.amount, name = s.label FROM supply s WHERE s.item = i.id RETURNING i.id, qty, s.amount * 2;
WITH "_data" ("id", "price") AS (VALUES (1::BIGINT, 5.25::DOUBLE PRECISION), (2::BIGINT, 7.75::DOUBLE PRECISION)) UPDATE "item" AS "o" SET "price" = _data."price" FROM _data WHERE ("o"."id" = _data."id");
-- fails
UPDATE item SET qty = qty + (SELECT max(amount) * 2 FROM supply);
-- fails
UPDATE item SET qty = (SELECT amount FROM supply WHERE supply.item = item.id);
-- fails
UPDATE item SET qty = 10 / (3 - id::int);
DELETE FROM item WHERE name = 'ant';
DELETE FROM "item" AS "o" WHERE ("o"."id" = 1) RETURNING o.*;
DELETE FROM heap WHERE a = 1;
DELETE FROM item WHERE qty / 2 = 1 RETURNING id, name;
DELETE FROM item i USING supply s WHERE s.item = i.id RETURNING i.id, s.label;
DELETE FROM pair p WHERE NOT EXISTS (SELECT 1 FROM supply s WHERE s.amount = p.n);
DELETE FROM item WHERE id NOT IN (SELECT item FROM supply);
UPDATE item SET (qty, name) = (SELECT count(*), max(label) FROM supply WHERE supply.item = item.id), code = NULL;
UPDATE item SET (price, name) = (SELECT amount, label FROM supply WHERE supply.item = item.id AND supply.id <> 13);
INSERT INTO heap (a, b) VALUES (unnest(ARRAY[7, 8, 9]) + (SELECT min(id) FROM supply), unnest('{u,v}'::text[]));
