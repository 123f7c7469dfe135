-- Within an expression of ORDER BY, a table's column hides a result column of its name.
SELECT -quantity AS quantity, s.id FROM item i JOIN sale s ON s.item_id = i.id ORDER BY quantity + 0, s.id;
SELECT -quantity AS quantity, s.id FROM item i JOIN sale s ON s.item_id = i.id ORDER BY quantity, s.id;
SELECT -quantity AS n, s.id FROM item i JOIN sale s ON s.item_id = i.id ORDER BY n + 0, s.id;
SELECT s.id, i.id FROM item i LEFT JOIN (SELECT id FROM sale WHERE id <> 2) s USING (id) ORDER BY id IS NULL, 2;
