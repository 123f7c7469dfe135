CREATE TABLE _mediator_state (k INTEGER PRIMARY KEY, version INTEGER NOT NULL, installation TEXT NOT NULL);

CREATE TABLE _mediator_mark (taken INTEGER PRIMARY KEY, head TEXT NOT NULL);

CREATE TABLE _mediator_lease (holder TEXT, schema_name TEXT, table_name TEXT, tag TEXT NOT NULL,
			trigger_state TEXT NOT NULL, notifies INTEGER NOT NULL, expires INTEGER NOT NULL,
			PRIMARY KEY (holder, schema_name, table_name)) WITHOUT ROWID;

CREATE TABLE _mediator_log (id INTEGER PRIMARY KEY, tag TEXT, op TEXT, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10);

CREATE TABLE _mediator_conflict (tag TEXT, writer, victim, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10);

CREATE INDEX _mediator_conflict_writer ON _mediator_conflict (tag, writer);

CREATE INDEX _mediator_conflict_victim ON _mediator_conflict (tag, victim);

CREATE TRIGGER _mediator_526181acqbzpylzc_before_insert BEFORE INSERT ON `sample` BEGIN
	DELETE FROM _mediator_conflict WHERE tag = '526181acqbzpylzc' AND writer = '';
	INSERT INTO _mediator_conflict (tag, writer, victim, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10)
		SELECT '526181acqbzpylzc', '', _mediator_row._rowid_, _mediator_row.`id`, _mediator_row.`name`, _mediator_row.`v1`, _mediator_row.`v2`, _mediator_row.`v3`, _mediator_row.`v4`, _mediator_row.`v5`, _mediator_row.`v6`, _mediator_row.`v7`, _mediator_row.`v8`, _mediator_row.`v9` FROM `sample` AS _mediator_row WHERE (_mediator_row._rowid_ = NEW._rowid_) AND _mediator_row._rowid_ IS NOT '';
END;

CREATE TRIGGER _mediator_526181acqbzpylzc_before_update BEFORE UPDATE ON `sample` BEGIN
	SELECT NEW.`id`, NEW.`name`, NEW.`v1`, NEW.`v2`, NEW.`v3`, NEW.`v4`, NEW.`v5`, NEW.`v6`, NEW.`v7`, NEW.`v8`, NEW.`v9` WHERE 0;
	INSERT INTO _mediator_log (tag, op) SELECT '526181acqbzpylzc', 'X' FROM _mediator_conflict WHERE tag = '526181acqbzpylzc' AND writer = OLD._rowid_ AND NOT EXISTS (SELECT 1 FROM `sample` AS _mediator_row WHERE _mediator_row._rowid_ = _mediator_conflict.victim);
	DELETE FROM _mediator_conflict WHERE tag = '526181acqbzpylzc' AND writer = OLD._rowid_;
	INSERT INTO _mediator_conflict (tag, writer, victim, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10)
		SELECT '526181acqbzpylzc', OLD._rowid_, _mediator_row._rowid_, _mediator_row.`id`, _mediator_row.`name`, _mediator_row.`v1`, _mediator_row.`v2`, _mediator_row.`v3`, _mediator_row.`v4`, _mediator_row.`v5`, _mediator_row.`v6`, _mediator_row.`v7`, _mediator_row.`v8`, _mediator_row.`v9` FROM `sample` AS _mediator_row WHERE (_mediator_row._rowid_ = NEW._rowid_) AND _mediator_row._rowid_ IS NOT OLD._rowid_;
END;

CREATE TRIGGER _mediator_526181acqbzpylzc_insert AFTER INSERT ON `sample` BEGIN
	INSERT INTO _mediator_log (tag, op, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10) SELECT '526181acqbzpylzc', 'D', c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10 FROM _mediator_conflict WHERE tag = '526181acqbzpylzc' AND writer = '' AND (victim = NEW._rowid_ OR NOT EXISTS (SELECT 1 FROM `sample` AS _mediator_row WHERE _mediator_row._rowid_ = _mediator_conflict.victim));
	DELETE FROM _mediator_conflict WHERE tag = '526181acqbzpylzc' AND victim IN (SELECT victim FROM _mediator_conflict WHERE tag = '526181acqbzpylzc' AND writer = '' AND (victim = NEW._rowid_ OR NOT EXISTS (SELECT 1 FROM `sample` AS _mediator_row WHERE _mediator_row._rowid_ = _mediator_conflict.victim)));
	DELETE FROM _mediator_conflict WHERE tag = '526181acqbzpylzc' AND writer = '';
	INSERT INTO _mediator_log (tag, op, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10) VALUES ('526181acqbzpylzc', 'I', NEW.`id`, NEW.`name`, NEW.`v1`, NEW.`v2`, NEW.`v3`, NEW.`v4`, NEW.`v5`, NEW.`v6`, NEW.`v7`, NEW.`v8`, NEW.`v9`);
END;

CREATE TRIGGER _mediator_526181acqbzpylzc_update AFTER UPDATE ON `sample` BEGIN
	INSERT INTO _mediator_log (tag, op, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10) SELECT '526181acqbzpylzc', 'D', c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10 FROM _mediator_conflict WHERE tag = '526181acqbzpylzc' AND writer = OLD._rowid_ AND (victim = NEW._rowid_ OR NOT EXISTS (SELECT 1 FROM `sample` AS _mediator_row WHERE _mediator_row._rowid_ = _mediator_conflict.victim));
	DELETE FROM _mediator_conflict WHERE tag = '526181acqbzpylzc' AND victim IN (SELECT victim FROM _mediator_conflict WHERE tag = '526181acqbzpylzc' AND writer = OLD._rowid_ AND (victim = NEW._rowid_ OR NOT EXISTS (SELECT 1 FROM `sample` AS _mediator_row WHERE _mediator_row._rowid_ = _mediator_conflict.victim)));
	DELETE FROM _mediator_conflict WHERE tag = '526181acqbzpylzc' AND writer = OLD._rowid_;
	UPDATE _mediator_conflict SET (victim, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10) = (NEW._rowid_, NEW.`id`, NEW.`name`, NEW.`v1`, NEW.`v2`, NEW.`v3`, NEW.`v4`, NEW.`v5`, NEW.`v6`, NEW.`v7`, NEW.`v8`, NEW.`v9`) WHERE tag = '526181acqbzpylzc' AND victim = OLD._rowid_;
	INSERT INTO _mediator_log (tag, op, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10) VALUES ('526181acqbzpylzc', 'D', OLD.`id`, OLD.`name`, OLD.`v1`, OLD.`v2`, OLD.`v3`, OLD.`v4`, OLD.`v5`, OLD.`v6`, OLD.`v7`, OLD.`v8`, OLD.`v9`);
	INSERT INTO _mediator_log (tag, op, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10) VALUES ('526181acqbzpylzc', 'N', NEW.`id`, NEW.`name`, NEW.`v1`, NEW.`v2`, NEW.`v3`, NEW.`v4`, NEW.`v5`, NEW.`v6`, NEW.`v7`, NEW.`v8`, NEW.`v9`);
END;

CREATE TRIGGER _mediator_526181acqbzpylzc_delete AFTER DELETE ON `sample` BEGIN
	INSERT INTO _mediator_log (tag, op) SELECT '526181acqbzpylzc', 'X' FROM _mediator_conflict WHERE tag = '526181acqbzpylzc' AND writer = OLD._rowid_ AND NOT EXISTS (SELECT 1 FROM `sample` AS _mediator_row WHERE _mediator_row._rowid_ = _mediator_conflict.victim);
	DELETE FROM _mediator_conflict WHERE tag = '526181acqbzpylzc' AND victim = OLD._rowid_;
	DELETE FROM _mediator_conflict WHERE tag = '526181acqbzpylzc' AND writer = OLD._rowid_;
	INSERT INTO _mediator_log (tag, op, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10) VALUES ('526181acqbzpylzc', 'D', OLD.`id`, OLD.`name`, OLD.`v1`, OLD.`v2`, OLD.`v3`, OLD.`v4`, OLD.`v5`, OLD.`v6`, OLD.`v7`, OLD.`v8`, OLD.`v9`);
END;

INSERT INTO _mediator_lease VALUES ('5RBRXKBXBJQUHH5ZX3DPWLPPTB/history 8bcb5ea7f7fe8ca983d9ba81e5e8c24c', 'main', 'sample', '526181acqbzpylzc', '1be1bce6ba118e569e6e359c8f075a7c', 0, 4952292097749000);

INSERT INTO _mediator_lease VALUES ('5RBRXKBXBJQUHH5ZX3DPWLPPTB/kept', 'main', 'sample', '526181acqbzpylzc', '1be1bce6ba118e569e6e359c8f075a7c', 0, 4952292097729000);

INSERT INTO _mediator_log VALUES (0, '', '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO _mediator_log VALUES (1, '526181acqbzpylzc', 'I', 1, 'ann', -9223372036854775808, 0.1, -0.1, 1, '', X'', '2024-02-29', 1717243200, 1);

INSERT INTO _mediator_log VALUES (2, '526181acqbzpylzc', 'I', 2, 'bob', 9223372036854775807, 9.0e+999, 12, 0, '007', X'00FF80', '2024-02-29', '2024-06-02 08:00:00.000001', '1');

INSERT INTO _mediator_log VALUES (3, '526181acqbzpylzc', 'I', 3, 'ann', -9223372036854775808, 3.0, -0.1, 1, 'a''\ 🙂', X'', '2024-02-29', 1717243200, 1.5);

INSERT INTO _mediator_log VALUES (4, '526181acqbzpylzc', 'I', 4, 'cy', 9223372036854775807, 0.1, 12, 0, CAST(X'610062' AS TEXT), X'00FF80', '2024-02-29', '2024-06-02 08:00:00.000001', X'31');

INSERT INTO _mediator_log VALUES (5, '526181acqbzpylzc', 'D', 2, 'bob', 9223372036854775807, 9.0e+999, 12, 0, '007', X'00FF80', '2024-02-29', '2024-06-02 08:00:00.000001', '1');

INSERT INTO _mediator_log VALUES (6, '526181acqbzpylzc', 'N', 2, 'di', 9223372036854775807, 9.0e+999, 12, 0, '007', X'00FF80', '2024-02-29', '2024-06-02 08:00:00.000001', '1');

INSERT INTO _mediator_log VALUES (7, '526181acqbzpylzc', 'D', 0, 'nulls', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO _mediator_log VALUES (8, '526181acqbzpylzc', 'I', 5, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO _mediator_log VALUES (9, '526181acqbzpylzc', 'D', 3, 'ann', -9223372036854775808, 3.0, -0.1, 1, 'a''\ 🙂', X'', '2024-02-29', 1717243200, 1.5);

INSERT INTO _mediator_state VALUES (1, 2, 'hwuso6x6sk3nmpln');
