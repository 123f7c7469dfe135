INSERT INTO item (id, name, qty) VALUES (5, ARRAY[1, 2]::text, (ARRAY[7, 8])[2]), (6, ROW(1, 'a b')::text, cardinality(ARRAY[(SELECT 1 FROM supply LIMIT 1)]));
UPDATE item SET name = ARRAY[code, label]::text, qty = (ARRAY[amount, qty])[item] FROM supply s WHERE s.item = item.id AND ROW(s.id, 1) < ROW(13, 0);
INSERT INTO pair (a, n) SELECT generate_series(amount, amount + 2), unnest(ARRAY[id, item]) FROM supply WHERE id = 11;
INSERT INTO heap SELECT n, part FROM supply, unnest(ARRAY[label, 'n']) WITH ORDINALITY t (part, n);
INSERT INTO pair (a, n) SELECT id, amount FROM supply RETURNING to_jsonb(pair), pair::text, ARRAY[a, n];
UPDATE pair p SET n = amount FROM supply s WHERE s.id = 10 + a RETURNING to_jsonb(p), row_to_json(s);
DELETE FROM pair p WHERE a::text = (SELECT min(item) FROM supply)::text RETURNING to_jsonb(p);
UPDATE item SET qty = floor(random()) + amount FROM supply s WHERE s.id = 11 RETURNING item.id, length(gen_random_uuid()::text), label, random() < 1 AS low;
INSERT INTO item (id, qty) SELECT item, amount FROM supply WHERE id IN (11, 14) ON CONFLICT (id) DO UPDATE SET qty = excluded.qty + floor(random()), name = length(gen_random_uuid()::text)
WHERE random() < item.id RETURNING id, qty, name, floor(random());
