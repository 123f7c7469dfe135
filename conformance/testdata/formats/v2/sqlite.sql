CREATE TABLE _mediator_state (k INTEGER PRIMARY KEY, version INTEGER NOT NULL, installation TEXT NOT NULL);

CREATE TABLE _mediator_mark (taken INTEGER PRIMARY KEY, head TEXT NOT NULL);

CREATE TABLE _mediator_lease (holder TEXT, schema_name TEXT, table_name TEXT, tag TEXT NOT NULL,
			trigger_state TEXT NOT NULL, notifies INTEGER NOT NULL, expires INTEGER NOT NULL,
			PRIMARY KEY (holder, schema_name, table_name)) WITHOUT ROWID;

CREATE TABLE _mediator_log (id INTEGER PRIMARY KEY, tag TEXT, op TEXT, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10);

CREATE TABLE _mediator_conflict (tag TEXT, writer, victim, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10);

CREATE INDEX _mediator_conflict_writer ON _mediator_conflict (tag, writer);

CREATE INDEX _mediator_conflict_victim ON _mediator_conflict (tag, victim);

CREATE TRIGGER _mediator_69cf8a70dlv3b7xg_before_insert BEFORE INSERT ON `sample` BEGIN
	DELETE FROM _mediator_conflict WHERE tag = '69cf8a70dlv3b7xg' AND writer = '';
	INSERT INTO _mediator_conflict (tag, writer, victim, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10)
		SELECT '69cf8a70dlv3b7xg', '', _mediator_row._rowid_, _mediator_row.`id`, _mediator_row.`name`, _mediator_row.`v1`, _mediator_row.`v2`, _mediator_row.`v3`, _mediator_row.`v4`, _mediator_row.`v5`, _mediator_row.`v6`, _mediator_row.`v7`, _mediator_row.`v8`, _mediator_row.`v9` FROM `sample` AS _mediator_row WHERE (_mediator_row._rowid_ = NEW._rowid_) AND _mediator_row._rowid_ IS NOT '';
END;

CREATE TRIGGER _mediator_69cf8a70dlv3b7xg_before_update BEFORE UPDATE ON `sample` BEGIN
	SELECT NEW.`id`, NEW.`name`, NEW.`v1`, NEW.`v2`, NEW.`v3`, NEW.`v4`, NEW.`v5`, NEW.`v6`, NEW.`v7`, NEW.`v8`, NEW.`v9` WHERE 0;
	INSERT INTO _mediator_log (tag, op) SELECT '69cf8a70dlv3b7xg', 'X' FROM _mediator_conflict WHERE tag = '69cf8a70dlv3b7xg' AND writer = OLD._rowid_ AND NOT EXISTS (SELECT 1 FROM `sample` AS _mediator_row WHERE _mediator_row._rowid_ = _mediator_conflict.victim);
	DELETE FROM _mediator_conflict WHERE tag = '69cf8a70dlv3b7xg' AND writer = OLD._rowid_;
	INSERT INTO _mediator_conflict (tag, writer, victim, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10)
		SELECT '69cf8a70dlv3b7xg', OLD._rowid_, _mediator_row._rowid_, _mediator_row.`id`, _mediator_row.`name`, _mediator_row.`v1`, _mediator_row.`v2`, _mediator_row.`v3`, _mediator_row.`v4`, _mediator_row.`v5`, _mediator_row.`v6`, _mediator_row.`v7`, _mediator_row.`v8`, _mediator_row.`v9` FROM `sample` AS _mediator_row WHERE (_mediator_row._rowid_ = NEW._rowid_) AND _mediator_row._rowid_ IS NOT OLD._rowid_;
END;

CREATE TRIGGER _mediator_69cf8a70dlv3b7xg_insert AFTER INSERT ON `sample` BEGIN
	INSERT INTO _mediator_log (tag, op, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10) SELECT '69cf8a70dlv3b7xg', 'D', c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10 FROM _mediator_conflict WHERE tag = '69cf8a70dlv3b7xg' AND writer = '' AND (victim = NEW._rowid_ OR NOT EXISTS (SELECT 1 FROM `sample` AS _mediator_row WHERE _mediator_row._rowid_ = _mediator_conflict.victim));
	DELETE FROM _mediator_conflict WHERE tag = '69cf8a70dlv3b7xg' AND victim IN (SELECT victim FROM _mediator_conflict WHERE tag = '69cf8a70dlv3b7xg' AND writer = '' AND (victim = NEW._rowid_ OR NOT EXISTS (SELECT 1 FROM `sample` AS _mediator_row WHERE _mediator_row._rowid_ = _mediator_conflict.victim)));
	DELETE FROM _mediator_conflict WHERE tag = '69cf8a70dlv3b7xg' AND writer = '';
	INSERT INTO _mediator_log (tag, op, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10) VALUES ('69cf8a70dlv3b7xg', 'I', NEW.`id`, NEW.`name`, NEW.`v1`, NEW.`v2`, NEW.`v3`, NEW.`v4`, NEW.`v5`, NEW.`v6`, NEW.`v7`, NEW.`v8`, NEW.`v9`);
END;

CREATE TRIGGER _mediator_69cf8a70dlv3b7xg_update AFTER UPDATE ON `sample` BEGIN
	INSERT INTO _mediator_log (tag, op, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10) SELECT '69cf8a70dlv3b7xg', 'D', c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10 FROM _mediator_conflict WHERE tag = '69cf8a70dlv3b7xg' AND writer = OLD._rowid_ AND (victim = NEW._rowid_ OR NOT EXISTS (SELECT 1 FROM `sample` AS _mediator_row WHERE _mediator_row._rowid_ = _mediator_conflict.victim));
	DELETE FROM _mediator_conflict WHERE tag = '69cf8a70dlv3b7xg' AND victim IN (SELECT victim FROM _mediator_conflict WHERE tag = '69cf8a70dlv3b7xg' AND writer = OLD._rowid_ AND (victim = NEW._rowid_ OR NOT EXISTS (SELECT 1 FROM `sample` AS _mediator_row WHERE _mediator_row._rowid_ = _mediator_conflict.victim)));
	DELETE FROM _mediator_conflict WHERE tag = '69cf8a70dlv3b7xg' AND writer = OLD._rowid_;
	UPDATE _mediator_conflict SET (victim, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10) = (NEW._rowid_, NEW.`id`, NEW.`name`, NEW.`v1`, NEW.`v2`, NEW.`v3`, NEW.`v4`, NEW.`v5`, NEW.`v6`, NEW.`v7`, NEW.`v8`, NEW.`v9`) WHERE tag = '69cf8a70dlv3b7xg' AND victim = OLD._rowid_;
	INSERT INTO _mediator_log (tag, op, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10) VALUES ('69cf8a70dlv3b7xg', 'D', OLD.`id`, OLD.`name`, OLD.`v1`, OLD.`v2`, OLD.`v3`, OLD.`v4`, OLD.`v5`, OLD.`v6`, OLD.`v7`, OLD.`v8`, OLD.`v9`);
	INSERT INTO _mediator_log (tag, op, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10) VALUES ('69cf8a70dlv3b7xg', 'N', NEW.`id`, NEW.`name`, NEW.`v1`, NEW.`v2`, NEW.`v3`, NEW.`v4`, NEW.`v5`, NEW.`v6`, NEW.`v7`, NEW.`v8`, NEW.`v9`);
END;

CREATE TRIGGER _mediator_69cf8a70dlv3b7xg_delete AFTER DELETE ON `sample` BEGIN
	INSERT INTO _mediator_log (tag, op) SELECT '69cf8a70dlv3b7xg', 'X' FROM _mediator_conflict WHERE tag = '69cf8a70dlv3b7xg' AND writer = OLD._rowid_ AND NOT EXISTS (SELECT 1 FROM `sample` AS _mediator_row WHERE _mediator_row._rowid_ = _mediator_conflict.victim);
	DELETE FROM _mediator_conflict WHERE tag = '69cf8a70dlv3b7xg' AND victim = OLD._rowid_;
	DELETE FROM _mediator_conflict WHERE tag = '69cf8a70dlv3b7xg' AND writer = OLD._rowid_;
	INSERT INTO _mediator_log (tag, op, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10) VALUES ('69cf8a70dlv3b7xg', 'D', OLD.`id`, OLD.`name`, OLD.`v1`, OLD.`v2`, OLD.`v3`, OLD.`v4`, OLD.`v5`, OLD.`v6`, OLD.`v7`, OLD.`v8`, OLD.`v9`);
END;

INSERT INTO _mediator_lease VALUES ('Z2FADUMPFIXTDRJCR2OYWNXWJD/history 8bcb5ea7f7fe8ca983d9ba81e5e8c24c', 'main', 'sample', '69cf8a70dlv3b7xg', '3608ec4e5a85fd8bbf94e9c802285132', 0, 4952288295968000);

INSERT INTO _mediator_lease VALUES ('Z2FADUMPFIXTDRJCR2OYWNXWJD/kept', 'main', 'sample', '69cf8a70dlv3b7xg', '3608ec4e5a85fd8bbf94e9c802285132', 0, 4952288295955000);

INSERT INTO _mediator_log VALUES (0, '', '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO _mediator_log VALUES (1, '69cf8a70dlv3b7xg', 'I', 1, 'ann', -9223372036854775808, 0.1, -0.1, 1, '', X'', '2024-02-29', 1717243200, 1);

INSERT INTO _mediator_log VALUES (2, '69cf8a70dlv3b7xg', 'I', 2, 'bob', 9223372036854775807, 9.0e+999, 12, 0, '007', X'00FF80', '2024-02-29', '2024-06-02 08:00:00.000001', '1');

INSERT INTO _mediator_log VALUES (3, '69cf8a70dlv3b7xg', 'I', 3, 'ann', -9223372036854775808, 3.0, -0.1, 1, 'a''\ 🙂', X'', '2024-02-29', 1717243200, 1.5);

INSERT INTO _mediator_log VALUES (4, '69cf8a70dlv3b7xg', 'I', 4, 'cy', 9223372036854775807, 0.1, 12, 0, CAST(X'610062' AS TEXT), X'00FF80', '2024-02-29', '2024-06-02 08:00:00.000001', X'31');

INSERT INTO _mediator_log VALUES (5, '69cf8a70dlv3b7xg', 'D', 2, 'bob', 9223372036854775807, 9.0e+999, 12, 0, '007', X'00FF80', '2024-02-29', '2024-06-02 08:00:00.000001', '1');

INSERT INTO _mediator_log VALUES (6, '69cf8a70dlv3b7xg', 'N', 2, 'di', 9223372036854775807, 9.0e+999, 12, 0, '007', X'00FF80', '2024-02-29', '2024-06-02 08:00:00.000001', '1');

INSERT INTO _mediator_log VALUES (7, '69cf8a70dlv3b7xg', 'D', 0, 'nulls', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO _mediator_log VALUES (8, '69cf8a70dlv3b7xg', 'I', 5, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO _mediator_log VALUES (9, '69cf8a70dlv3b7xg', 'D', 3, 'ann', -9223372036854775808, 3.0, -0.1, 1, 'a''\ 🙂', X'', '2024-02-29', 1717243200, 1.5);

INSERT INTO _mediator_state VALUES (1, 1, 'umxycs6ifkmwc6jr');
