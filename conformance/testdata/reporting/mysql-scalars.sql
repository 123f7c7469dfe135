SELECT s.id, current_user, current_user(), user(), session_user(), database() = schema() AS same FROM item i JOIN sale s ON s.item_id = i.id;
SELECT s.id, quote(concat(i.name, s.region)), period_diff(date_format(s.day, '%Y%m'), 202312), time_format(maketime(s.id, i.id, 0), '%H:%i') FROM item i JOIN sale s ON s.item_id = i.id;
-- refused: timediff
SELECT timediff(s.day, CAST(s.day AS datetime)) FROM item i JOIN sale s ON s.item_id = i.id;
