MERGE INTO item i USING (SELECT DISTINCT item, amount, label FROM supply WHERE item > 0) s ON s.item = i.id
WHEN MATCHED THEN UPDATE SET qty = qty + s.amount WHEN NOT MATCHED THEN INSERT (id, name, qty) VALUES (s.item, label, amount);
MERGE INTO item USING supply s ON s.id - 10 = item.id
WHEN MATCHED AND amount > 50 THEN DELETE WHEN MATCHED AND price > 2 THEN DO NOTHING WHEN MATCHED AND name IS NULL THEN UPDATE SET name = label, qty = DEFAULT
WHEN MATCHED THEN UPDATE SET (name, code) = (code, name) WHEN NOT MATCHED THEN INSERT VALUES (id, DEFAULT, label);
-- fails
MERGE INTO item i USING supply s ON s.item = i.id WHEN MATCHED THEN UPDATE SET qty = s.amount;
-- fails
MERGE INTO item i USING supply s ON s.item = i.id WHEN MATCHED AND s.id = 12 THEN DELETE WHEN MATCHED THEN UPDATE SET qty = 0;
MERGE INTO item i USING supply s ON s.item = i.id WHEN MATCHED AND s.id = 13 THEN DO NOTHING WHEN MATCHED THEN UPDATE SET qty = qty;
MERGE INTO item i USING supply s ON s.item = i.id WHEN MATCHED AND s.id <> 12 THEN DELETE;
MERGE INTO item i USING supply s ON s.item = i.id WHEN MATCHED THEN DO NOTHING WHEN NOT MATCHED THEN DO NOTHING;
MERGE INTO item i USING supply s ON s.item = i.id AND i.qty > 1 WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id);
MERGE INTO item i USING supply s ON false WHEN MATCHED THEN DELETE WHEN NOT MATCHED AND amount > 5 THEN INSERT (id, qty) VALUES (id, amount)
WHEN NOT MATCHED THEN INSERT (name, id) VALUES (label, -id);
MERGE INTO item i USING (SELECT max(amount) AS n FROM supply) s ON true WHEN MATCHED THEN UPDATE SET price = n / 7.0;
MERGE INTO item i USING supply s ON s.id = 14 AND i.qty < s.amount WHEN MATCHED THEN UPDATE SET id = i.id + 100 WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id);
MERGE INTO item i USING supply s ON s.id - 10 = i.id WHEN MATCHED AND amount = 2 THEN UPDATE SET qty = 0 WHEN MATCHED THEN UPDATE SET qty = 800 / (amount - 2);
MERGE INTO item i USING (VALUES (1, 'p'), (7, (SELECT min(label) FROM supply))) v (id, name) ON v.id = i.id WHEN MATCHED THEN UPDATE SET name = v.name WHEN NOT MATCHED THEN INSERT (id, name) VALUES (id, name);
MERGE INTO item i USING generate_series((SELECT min(amount) FROM supply), 2500) g ON g = i.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id, qty) VALUES (g, g % 9);
WITH totals AS (SELECT item, sum(amount) AS total FROM supply WHERE item IS NOT NULL GROUP BY item)
MERGE INTO pair p USING totals t ON p.a = t.item WHEN MATCHED THEN UPDATE SET n = coalesce(n, 0) + total WHEN NOT MATCHED THEN INSERT (a, n) VALUES (item, total);
MERGE INTO item i USING pair p JOIN supply s ON s.id = p.a + 10 AND p.b = 'x' ON i.id = p.a + 3
WHEN MATCHED THEN UPDATE SET name = p.b || label WHEN NOT MATCHED THEN INSERT (id, name) VALUES (a + 3, b);
MERGE INTO item i USING item o ON i.id = o.id + 1 WHEN MATCHED AND EXISTS (SELECT 1 FROM supply WHERE item = o.id) THEN UPDATE SET qty = o.qty + (SELECT count(*) FROM supply WHERE item = i.id)
WHEN NOT MATCHED THEN INSERT (id, qty) VALUES (o.id + 1, (SELECT max(amount) FROM supply));
MERGE INTO heap h USING supply s ON h.a = s.item WHEN NOT MATCHED THEN INSERT VALUES (item, label);
MERGE INTO note n USING supply s ON n.body = s.label WHEN NOT MATCHED AND s.id = 11 THEN INSERT DEFAULT VALUES WHEN NOT MATCHED AND s.id = 14 THEN INSERT (body) VALUES (label);
MERGE INTO item i USING supply s ON s.id - 10 = i.id WHEN MATCHED AND i.id = 1 THEN DELETE WHEN MATCHED AND i.id = 2 THEN UPDATE SET code = 'a' WHEN NOT MATCHED THEN INSERT (id, code) VALUES (s.id, 'b');
MERGE INTO item i USING supply s ON s.id - 10 = i.id WHEN MATCHED THEN UPDATE SET name = left(to_jsonb(s)::text, 30), qty = floor(random()) WHEN NOT MATCHED THEN INSERT (id, qty) VALUES (s.id, length(gen_random_uuid()::text));
-- fails
MERGE INTO item i USING supply s ON s.id - 10 = i.id WHEN MATCHED THEN UPDATE SET name = 'lost' WHEN NOT MATCHED THEN INSERT (id, qty) VALUES (s.id, 1000);
-- fails
MERGE INTO item i USING supply s ON s.id - 10 = i.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id) VALUES (s.item);
-- fails
MERGE INTO item i USING supply s ON s.amount = i.id + 100 WHEN NOT MATCHED AND item = 2 THEN INSERT (id) VALUES (50);
-- fails
MERGE INTO item i USING supply s ON s.item = i.id WHEN NOT MATCHED THEN INSERT (id, qty) VALUES (s.id, i.qty);
-- fails
MERGE INTO item i USING supply s ON s.item = i.id WHEN MATCHED THEN DELETE WHEN MATCHED AND true THEN DO NOTHING;
-- fails
MERGE INTO item i USING supply s ON s.id - 10 = i.id WHEN MATCHED THEN UPDATE SET qty = id;
-- fails
MERGE INTO item i USING supply s ON s.id - 10 = i.id WHEN MATCHED THEN UPDATE SET qty = sum(amount);
-- fails
MERGE INTO item i USING supply s ON s.item = i.id;
MERGE INTO item i USING (SELECT DISTINCT item, amount FROM supply) s ON s.item = i.id
	WHEN MATCHED AND s.amount <> 2 THEN UPDATE SET qty = (SELECT 80 / (s.amount - 2) FROM supply WHERE id = 11);
