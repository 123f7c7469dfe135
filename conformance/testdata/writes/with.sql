WITH moved AS (DELETE FROM item i USING supply s WHERE s.item = i.id RETURNING i.id, i.code)
INSERT INTO heap SELECT m.id + s.amount, m.code FROM moved m JOIN supply s ON s.item = m.id RETURNING *;
WITH gone AS (DELETE FROM item WHERE id < 3 RETURNING *) SELECT g.name, g.price, s.label FROM gone g JOIN supply s ON s.item = g.id;
WITH gone AS (DELETE FROM item RETURNING id) SELECT count(*) FROM gone;
WITH gone AS (DELETE FROM item) SELECT count(*) FROM item, supply;
WITH gone AS (DELETE FROM item RETURNING id) SELECT 1 AS one FROM gone, supply LIMIT 1;
WITH gone AS (DELETE FROM item RETURNING id) SELECT id FROM supply WHERE false;
WITH none AS (UPDATE item SET qty = 0 WHERE id > 9 RETURNING id) SELECT s.id, n.id FROM supply s LEFT JOIN none n ON n.id = s.item;
WITH u (k, fresh) AS (UPDATE item SET qty = qty + 5 WHERE id IN (SELECT item FROM supply) RETURNING id, qty) SELECT k, qty, fresh FROM u JOIN item ON id = k;
WITH u AS (UPDATE item SET qty = amount FROM supply s WHERE s.id - 10 = item.id AND amount > 0 RETURNING item.id, qty, label) SELECT a.label, b.qty FROM u a JOIN u b ON a.id < b.id;
WITH added AS (INSERT INTO item (id, code) SELECT id - 9, label FROM supply WHERE id IN (11, 14) ON CONFLICT DO NOTHING RETURNING id)
SELECT id, 'new' AS kind FROM added UNION ALL SELECT id, 'old' FROM item;
WITH u AS (UPDATE pair p SET n = s.amount FROM supply s WHERE s.item = p.a RETURNING a)
INSERT INTO pair (a, n) SELECT item, amount FROM supply WHERE item NOT IN (SELECT a FROM u);
WITH i AS (INSERT INTO item (id, name) SELECT id, label FROM supply RETURNING id, qty), p AS (INSERT INTO pair (a, n) SELECT id, qty FROM i RETURNING a)
INSERT INTO heap SELECT a, (SELECT count(*) FROM pair)::text FROM p;
WITH i AS (INSERT INTO item (id) SELECT id FROM supply RETURNING id) UPDATE item SET qty = (SELECT count(*) FROM i) RETURNING id, qty;
WITH i AS (INSERT INTO item (id) SELECT id FROM supply) DELETE FROM item;
WITH u AS (UPDATE item SET qty = 0 WHERE id IN (SELECT item FROM supply)), d AS (DELETE FROM item WHERE qty = 0 OR id = 4 RETURNING id) SELECT * FROM d;
WITH kept AS (INSERT INTO item (id, qty) SELECT DISTINCT item, amount FROM supply WHERE item > 0 ON CONFLICT (id) DO UPDATE SET qty = excluded.qty RETURNING id)
DELETE FROM item WHERE id NOT IN (SELECT id FROM kept);
WITH d AS (DELETE FROM heap RETURNING a) INSERT INTO heap SELECT sum(a), max(label) FROM d JOIN supply ON item = a;
WITH d AS (DELETE FROM item WHERE id IN (SELECT item FROM supply) RETURNING id) DELETE FROM pair WHERE a IN (SELECT id + 1 FROM d) RETURNING a, b;
WITH picked AS (SELECT id, random() AS r FROM supply), u AS (UPDATE item SET qty = 0 FROM picked p WHERE p.id - 10 = item.id RETURNING p.id, p.r)
SELECT count(*) FROM u JOIN picked USING (id, r);
WITH RECURSIVE up (n) AS (SELECT min(item) FROM supply UNION ALL SELECT n + 1 FROM up WHERE n < 3), d AS (DELETE FROM item WHERE id IN (SELECT n FROM up) RETURNING id)
SELECT id, n FROM d JOIN up ON n > id;
WITH item AS (WITH s AS (SELECT item FROM supply) DELETE FROM item WHERE id IN (TABLE s) RETURNING id) INSERT INTO item (id) SELECT id + 20 FROM item;
WITH d AS (DELETE FROM heap RETURNING a) MERGE INTO item USING (SELECT a + 3 AS k, count(*) AS n FROM d JOIN supply ON item = a GROUP BY a) s ON id = k
WHEN MATCHED THEN UPDATE SET qty = n WHEN NOT MATCHED THEN INSERT (id, qty) VALUES (k, n);
WITH i AS (INSERT INTO item (id) SELECT generate_series(20, 2600) RETURNING id) SELECT count(*), sum(amount) FROM i LEFT JOIN supply ON amount = i.id;
WITH d AS (DELETE FROM item WHERE id < 3 RETURNING ARRAY[id, qty] AS both_, ROW(id, code) AS r) SELECT both_[2], r::text, (SELECT count(*) FROM supply) FROM d;
-- fails
WITH d AS (DELETE FROM item WHERE id IN (SELECT item FROM supply)) INSERT INTO item (id) VALUES (1);
-- fails
WITH d AS (DELETE FROM item RETURNING id) SELECT 1 / (d.id - 4) FROM d, supply;
-- fails
WITH d AS (DELETE FROM pair RETURNING a) INSERT INTO item (id) SELECT a FROM d, supply;
-- fails
WITH d AS (DELETE FROM heap), u AS (UPDATE item SET qty = qty + 100) SELECT id FROM supply;
-- fails
WITH d AS (DELETE FROM item) SELECT * FROM d, supply;
-- fails
WITH RECURSIVE d AS (DELETE FROM item WHERE id IN (SELECT id FROM d) RETURNING id) SELECT * FROM d, supply;
-- fails
SELECT * FROM (WITH d AS (DELETE FROM item RETURNING id) SELECT * FROM d) x, supply;
-- fails
WITH a AS (WITH d AS (DELETE FROM item RETURNING id) SELECT * FROM d) SELECT * FROM a, supply;
-- fails
WITH m AS (MERGE INTO item i USING supply s ON s.id = i.id WHEN MATCHED THEN DELETE) SELECT 1;
