SET sql_mode = 'NO_ENGINE_SUBSTITUTION';
CREATE PROCEDURE `_mediator_write`(t VARBINARY(16), o BINARY(1), i LONGBLOB)
    MODIFIES SQL DATA
    SQL SECURITY INVOKER
IF t IS NOT NULL THEN INSERT INTO _mediator_log (tag, op, images) VALUES (t, o, i); END IF;

CREATE TABLE `_mediator_lease` (
  `holder` varbinary(200) NOT NULL,
  `schema_name` varbinary(256) NOT NULL,
  `table_name` varbinary(256) NOT NULL,
  `tag` varbinary(16) NOT NULL,
  `trigger_state` varbinary(32) NOT NULL,
  `notifies` int(11) NOT NULL,
  `expires` bigint(20) NOT NULL,
  PRIMARY KEY (`holder`,`schema_name`,`table_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

CREATE TABLE `_mediator_log` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `batch` bigint(20) NOT NULL DEFAULT 9223372036854775807,
  `tag` varbinary(16) NOT NULL,
  `op` binary(1) NOT NULL,
  `images` longblob DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `batch` (`batch`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

CREATE TABLE `_mediator_mark` (
  `taken` bigint(20) NOT NULL,
  `head` varbinary(32) NOT NULL,
  PRIMARY KEY (`taken`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

CREATE TABLE `_mediator_state` (
  `k` int(11) NOT NULL,
  `version` int(11) NOT NULL,
  `installation` varbinary(32) NOT NULL,
  `head` bigint(20) NOT NULL,
  `pruned` bigint(20) NOT NULL,
  PRIMARY KEY (`k`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

SET sql_mode = 'NO_ENGINE_SUBSTITUTION';
CREATE TRIGGER _mediator_812e4403rxxab3n4_delete AFTER DELETE ON `sample` FOR EACH ROW BEGIN
	DECLARE _mediator_old, _mediator_new, _mediator_images LONGBLOB;
	DECLARE _mediator_unchanged INT DEFAULT 0;
	DECLARE EXIT HANDLER FOR 1146, 1305 BEGIN END;
	BEGIN
		DECLARE EXIT HANDLER FOR SQLEXCEPTION, 1301 SET _mediator_images = NULL;
		SET _mediator_images = CONCAT(IFNULL(CONCAT('v', OLD.`id`), 'n'), ',', IF(OLD.`name` IS NULL, 'n', CONCAT('x', HEX(CONVERT(OLD.`name` USING utf8mb4)))), ',', IFNULL(CONCAT('v', OLD.`v1`), 'n'), ',', IFNULL(CONCAT('v', OLD.`v2`), 'n'), ',', IFNULL(CONCAT('v', OLD.`v3`), 'n'), ',', IF(OLD.`v4` IS NULL, 'n', CONCAT('v', JSON_EXTRACT(JSON_ARRAY((OLD.`v4` * 1e0)), '$[0]'))), ',', IF(OLD.`v5` IS NULL, 'n', CONCAT('v', JSON_EXTRACT(JSON_ARRAY((OLD.`v5` * 1e0)), '$[0]'))), ',', IFNULL(CONCAT('v', OLD.`v6`), 'n'), ',', IFNULL(CONCAT('v', OLD.`v7`), 'n'), ',', IF(OLD.`v8` IS NULL, 'n', CONCAT('x', HEX(CONVERT(OLD.`v8` USING utf8mb4)))), ',', IF(OLD.`v9` IS NULL, 'n', CONCAT('x', HEX(CONCAT(OLD.`v9`)))), ',', IFNULL(CONCAT('v', (OLD.`v10` + 0)), 'n'), ',', IFNULL(CONCAT('v', CAST(OLD.`v11` AS CHAR)), 'n'), ',', IFNULL(CONCAT('v', CAST(OLD.`v12` AS CHAR)), 'n'), ',', IFNULL(CONCAT('v', COALESCE(UNIX_TIMESTAMP(OLD.`v13`), IF(OLD.`v13` IS NULL, NULL, 0))), 'n'), ',', IFNULL(CONCAT('v', OLD.`v14`), 'n'), ',', IFNULL(CONCAT('v', (OLD.`v15` + 0)), 'n'), ',', IF(OLD.`v16` IS NULL, 'n', CONCAT('x', HEX(CONVERT(OLD.`v16` USING utf8mb4)))), ',', IF(OLD.`v17` IS NULL, 'n', CONCAT('x', HEX(CONVERT(OLD.`v17` USING utf8mb4)))), ',', IF(OLD.`v18` IS NULL, 'n', CONCAT('x', HEX(CONVERT(OLD.`v18` USING utf8mb4)))), ',');
	END;
	IF _mediator_unchanged = 0 THEN
		CALL _mediator_write ('812e4403rxxab3n4', 'D', _mediator_images);
	END IF;
END;

SET sql_mode = 'NO_ENGINE_SUBSTITUTION';
CREATE TRIGGER _mediator_812e4403rxxab3n4_insert AFTER INSERT ON `sample` FOR EACH ROW BEGIN
	DECLARE _mediator_old, _mediator_new, _mediator_images LONGBLOB;
	DECLARE _mediator_unchanged INT DEFAULT 0;
	DECLARE EXIT HANDLER FOR 1146, 1305 BEGIN END;
	BEGIN
		DECLARE EXIT HANDLER FOR SQLEXCEPTION, 1301 SET _mediator_images = NULL;
		SET _mediator_images = CONCAT(IFNULL(CONCAT('v', NEW.`id`), 'n'), ',', IF(NEW.`name` IS NULL, 'n', CONCAT('x', HEX(CONVERT(NEW.`name` USING utf8mb4)))), ',', IFNULL(CONCAT('v', NEW.`v1`), 'n'), ',', IFNULL(CONCAT('v', NEW.`v2`), 'n'), ',', IFNULL(CONCAT('v', NEW.`v3`), 'n'), ',', IF(NEW.`v4` IS NULL, 'n', CONCAT('v', JSON_EXTRACT(JSON_ARRAY((NEW.`v4` * 1e0)), '$[0]'))), ',', IF(NEW.`v5` IS NULL, 'n', CONCAT('v', JSON_EXTRACT(JSON_ARRAY((NEW.`v5` * 1e0)), '$[0]'))), ',', IFNULL(CONCAT('v', NEW.`v6`), 'n'), ',', IFNULL(CONCAT('v', NEW.`v7`), 'n'), ',', IF(NEW.`v8` IS NULL, 'n', CONCAT('x', HEX(CONVERT(NEW.`v8` USING utf8mb4)))), ',', IF(NEW.`v9` IS NULL, 'n', CONCAT('x', HEX(CONCAT(NEW.`v9`)))), ',', IFNULL(CONCAT('v', (NEW.`v10` + 0)), 'n'), ',', IFNULL(CONCAT('v', CAST(NEW.`v11` AS CHAR)), 'n'), ',', IFNULL(CONCAT('v', CAST(NEW.`v12` AS CHAR)), 'n'), ',', IFNULL(CONCAT('v', COALESCE(UNIX_TIMESTAMP(NEW.`v13`), IF(NEW.`v13` IS NULL, NULL, 0))), 'n'), ',', IFNULL(CONCAT('v', NEW.`v14`), 'n'), ',', IFNULL(CONCAT('v', (NEW.`v15` + 0)), 'n'), ',', IF(NEW.`v16` IS NULL, 'n', CONCAT('x', HEX(CONVERT(NEW.`v16` USING utf8mb4)))), ',', IF(NEW.`v17` IS NULL, 'n', CONCAT('x', HEX(CONVERT(NEW.`v17` USING utf8mb4)))), ',', IF(NEW.`v18` IS NULL, 'n', CONCAT('x', HEX(CONVERT(NEW.`v18` USING utf8mb4)))), ',');
	END;
	IF _mediator_unchanged = 0 THEN
		CALL _mediator_write ('812e4403rxxab3n4', 'I', _mediator_images);
	END IF;
END;

SET sql_mode = 'NO_ENGINE_SUBSTITUTION';
CREATE TRIGGER _mediator_812e4403rxxab3n4_update AFTER UPDATE ON `sample` FOR EACH ROW BEGIN
	DECLARE _mediator_old, _mediator_new, _mediator_images LONGBLOB;
	DECLARE _mediator_unchanged INT DEFAULT 0;
	DECLARE EXIT HANDLER FOR 1146, 1305 BEGIN END;
	BEGIN
		DECLARE EXIT HANDLER FOR SQLEXCEPTION, 1301 SET _mediator_images = NULL;
		SET _mediator_old = CONCAT(IFNULL(CONCAT('v', OLD.`id`), 'n'), ',', IF(OLD.`name` IS NULL, 'n', CONCAT('x', HEX(CONVERT(OLD.`name` USING utf8mb4)))), ',', IFNULL(CONCAT('v', OLD.`v1`), 'n'), ',', IFNULL(CONCAT('v', OLD.`v2`), 'n'), ',', IFNULL(CONCAT('v', OLD.`v3`), 'n'), ',', IF(OLD.`v4` IS NULL, 'n', CONCAT('v', JSON_EXTRACT(JSON_ARRAY((OLD.`v4` * 1e0)), '$[0]'))), ',', IF(OLD.`v5` IS NULL, 'n', CONCAT('v', JSON_EXTRACT(JSON_ARRAY((OLD.`v5` * 1e0)), '$[0]'))), ',', IFNULL(CONCAT('v', OLD.`v6`), 'n'), ',', IFNULL(CONCAT('v', OLD.`v7`), 'n'), ',', IF(OLD.`v8` IS NULL, 'n', CONCAT('x', HEX(CONVERT(OLD.`v8` USING utf8mb4)))), ',', IF(OLD.`v9` IS NULL, 'n', CONCAT('x', HEX(CONCAT(OLD.`v9`)))), ',', IFNULL(CONCAT('v', (OLD.`v10` + 0)), 'n'), ',', IFNULL(CONCAT('v', CAST(OLD.`v11` AS CHAR)), 'n'), ',', IFNULL(CONCAT('v', CAST(OLD.`v12` AS CHAR)), 'n'), ',', IFNULL(CONCAT('v', COALESCE(UNIX_TIMESTAMP(OLD.`v13`), IF(OLD.`v13` IS NULL, NULL, 0))), 'n'), ',', IFNULL(CONCAT('v', OLD.`v14`), 'n'), ',', IFNULL(CONCAT('v', (OLD.`v15` + 0)), 'n'), ',', IF(OLD.`v16` IS NULL, 'n', CONCAT('x', HEX(CONVERT(OLD.`v16` USING utf8mb4)))), ',', IF(OLD.`v17` IS NULL, 'n', CONCAT('x', HEX(CONVERT(OLD.`v17` USING utf8mb4)))), ',', IF(OLD.`v18` IS NULL, 'n', CONCAT('x', HEX(CONVERT(OLD.`v18` USING utf8mb4)))), ','), _mediator_new = CONCAT(IFNULL(CONCAT('v', NEW.`id`), 'n'), ',', IF(NEW.`name` IS NULL, 'n', CONCAT('x', HEX(CONVERT(NEW.`name` USING utf8mb4)))), ',', IFNULL(CONCAT('v', NEW.`v1`), 'n'), ',', IFNULL(CONCAT('v', NEW.`v2`), 'n'), ',', IFNULL(CONCAT('v', NEW.`v3`), 'n'), ',', IF(NEW.`v4` IS NULL, 'n', CONCAT('v', JSON_EXTRACT(JSON_ARRAY((NEW.`v4` * 1e0)), '$[0]'))), ',', IF(NEW.`v5` IS NULL, 'n', CONCAT('v', JSON_EXTRACT(JSON_ARRAY((NEW.`v5` * 1e0)), '$[0]'))), ',', IFNULL(CONCAT('v', NEW.`v6`), 'n'), ',', IFNULL(CONCAT('v', NEW.`v7`), 'n'), ',', IF(NEW.`v8` IS NULL, 'n', CONCAT('x', HEX(CONVERT(NEW.`v8` USING utf8mb4)))), ',', IF(NEW.`v9` IS NULL, 'n', CONCAT('x', HEX(CONCAT(NEW.`v9`)))), ',', IFNULL(CONCAT('v', (NEW.`v10` + 0)), 'n'), ',', IFNULL(CONCAT('v', CAST(NEW.`v11` AS CHAR)), 'n'), ',', IFNULL(CONCAT('v', CAST(NEW.`v12` AS CHAR)), 'n'), ',', IFNULL(CONCAT('v', COALESCE(UNIX_TIMESTAMP(NEW.`v13`), IF(NEW.`v13` IS NULL, NULL, 0))), 'n'), ',', IFNULL(CONCAT('v', NEW.`v14`), 'n'), ',', IFNULL(CONCAT('v', (NEW.`v15` + 0)), 'n'), ',', IF(NEW.`v16` IS NULL, 'n', CONCAT('x', HEX(CONVERT(NEW.`v16` USING utf8mb4)))), ',', IF(NEW.`v17` IS NULL, 'n', CONCAT('x', HEX(CONVERT(NEW.`v17` USING utf8mb4)))), ',', IF(NEW.`v18` IS NULL, 'n', CONCAT('x', HEX(CONVERT(NEW.`v18` USING utf8mb4)))), ','), _mediator_images = CONCAT(_mediator_old, ';', _mediator_new), _mediator_unchanged = (_mediator_old = _mediator_new) IS TRUE;
	END;
	IF _mediator_unchanged = 0 AND _mediator_images IS NOT NULL THEN BEGIN
		DECLARE EXIT HANDLER FOR 1054, 1146, 1267, 1301 SET _mediator_images = NULL;
		SELECT COUNT(*) INTO _mediator_unchanged FROM `sample` AS r WHERE r.`id` = OLD.`id` AND CONCAT(IFNULL(CONCAT('v', r.`id`), 'n'), ',', IF(r.`name` IS NULL, 'n', CONCAT('x', HEX(CONVERT(r.`name` USING utf8mb4)))), ',', IFNULL(CONCAT('v', r.`v1`), 'n'), ',', IFNULL(CONCAT('v', r.`v2`), 'n'), ',', IFNULL(CONCAT('v', r.`v3`), 'n'), ',', IF(r.`v4` IS NULL, 'n', CONCAT('v', JSON_EXTRACT(JSON_ARRAY((r.`v4` * 1e0)), '$[0]'))), ',', IF(r.`v5` IS NULL, 'n', CONCAT('v', JSON_EXTRACT(JSON_ARRAY((r.`v5` * 1e0)), '$[0]'))), ',', IFNULL(CONCAT('v', r.`v6`), 'n'), ',', IFNULL(CONCAT('v', r.`v7`), 'n'), ',', IF(r.`v8` IS NULL, 'n', CONCAT('x', HEX(CONVERT(r.`v8` USING utf8mb4)))), ',', IF(r.`v9` IS NULL, 'n', CONCAT('x', HEX(CONCAT(r.`v9`)))), ',', IFNULL(CONCAT('v', (r.`v10` + 0)), 'n'), ',', IFNULL(CONCAT('v', CAST(r.`v11` AS CHAR)), 'n'), ',', IFNULL(CONCAT('v', CAST(r.`v12` AS CHAR)), 'n'), ',', IFNULL(CONCAT('v', COALESCE(UNIX_TIMESTAMP(r.`v13`), IF(r.`v13` IS NULL, NULL, 0))), 'n'), ',', IFNULL(CONCAT('v', r.`v14`), 'n'), ',', IFNULL(CONCAT('v', (r.`v15` + 0)), 'n'), ',', IF(r.`v16` IS NULL, 'n', CONCAT('x', HEX(CONVERT(r.`v16` USING utf8mb4)))), ',', IF(r.`v17` IS NULL, 'n', CONCAT('x', HEX(CONVERT(r.`v17` USING utf8mb4)))), ',', IF(r.`v18` IS NULL, 'n', CONCAT('x', HEX(CONVERT(r.`v18` USING utf8mb4)))), ',') = _mediator_old LOCK IN SHARE MODE;
	END; END IF;
	IF _mediator_unchanged = 0 THEN
		CALL _mediator_write ('812e4403rxxab3n4', 'U', _mediator_images);
	END IF;
END;

INSERT INTO _mediator_state VALUES (1, 2, 'felpdubbgw4zqtfh', 26336928, 0);

INSERT INTO _mediator_log (batch, tag, op, images) VALUES (16421358, '812e4403rxxab3n4', 'I', 'v1,x616E6E,v-2,v-9223372036854775808,v18446744073709551615,v0.699999988079071,v0.1,v12345678901234567890123456789012345.000000000000000000000000000001,v-0.10,x,x,v257,v0000-00-00,v1000-01-01 00:00:00.000001,v1717243200,v-838:59:59.000000,v2024,x61,x782C79,x7B2261223A205B312C202278225D7D,');

INSERT INTO _mediator_log (batch, tag, op, images) VALUES (16421358, '812e4403rxxab3n4', 'I', 'v2,x626F62,v5,v9223372036854775807,v7,v9.999999680285692e37,v1.7976931348623157e308,v0.000000000000000000000000000000,v9999999999.99,x303037,x00FF80,v257,v9999-12-31,v1000-01-01 00:00:00.000001,v1717243200,v00:00:00.000001,v2024,x62,x,x7B2261223A205B312C202278225D7D,');

INSERT INTO _mediator_log (batch, tag, op, images) VALUES (16421358, '812e4403rxxab3n4', 'I', 'v3,x616E6E,v-2,v-9223372036854775808,v18446744073709551615,v0.699999988079071,v0.1,v12345678901234567890123456789012345.000000000000000000000000000001,v-0.10,x61275C20F09F998220,x,v257,v0000-00-00,v1000-01-01 00:00:00.000001,v1717243200,v-838:59:59.000000,v2024,x61,x782C79,x7B2261223A205B312C202278225D7D,');

INSERT INTO _mediator_log (batch, tag, op, images) VALUES (16421358, '812e4403rxxab3n4', 'I', 'v4,x6379,v5,v9223372036854775807,v7,v9.999999680285692e37,v1.7976931348623157e308,v0.000000000000000000000000000000,v9999999999.99,x610062,x00FF80,v257,v9999-12-31,v1000-01-01 00:00:00.000001,v1717243200,v00:00:00.000001,v2024,x62,x,x7B2261223A205B312C202278225D7D,');

INSERT INTO _mediator_log (batch, tag, op, images) VALUES (26336928, '812e4403rxxab3n4', 'U', 'v2,x626F62,v5,v9223372036854775807,v7,v9.999999680285692e37,v1.7976931348623157e308,v0.000000000000000000000000000000,v9999999999.99,x303037,x00FF80,v257,v9999-12-31,v1000-01-01 00:00:00.000001,v1717243200,v00:00:00.000001,v2024,x62,x,x7B2261223A205B312C202278225D7D,;v2,x6469,v5,v9223372036854775807,v7,v9.999999680285692e37,v1.7976931348623157e308,v0.000000000000000000000000000000,v9999999999.99,x303037,x00FF80,v257,v9999-12-31,v1000-01-01 00:00:00.000001,v1717243200,v00:00:00.000001,v2024,x62,x,x7B2261223A205B312C202278225D7D,');

INSERT INTO _mediator_log (batch, tag, op, images) VALUES (26336928, '812e4403rxxab3n4', 'D', 'v0,x6E756C6C73,n,n,n,n,n,n,n,n,n,n,n,n,n,n,n,n,n,n,');

INSERT INTO _mediator_log (batch, tag, op, images) VALUES (26336928, '812e4403rxxab3n4', 'I', 'v5,n,n,n,n,n,n,n,n,n,n,n,n,n,n,n,n,n,n,n,');

INSERT INTO _mediator_log (batch, tag, op, images) VALUES (9223372036854775807, '812e4403rxxab3n4', 'D', 'v3,x616E6E,v-2,v-9223372036854775808,v18446744073709551615,v0.699999988079071,v0.1,v12345678901234567890123456789012345.000000000000000000000000000001,v-0.10,x61275C20F09F998220,x,v257,v0000-00-00,v1000-01-01 00:00:00.000001,v1717243200,v-838:59:59.000000,v2024,x61,x782C79,x7B2261223A205B312C202278225D7D,');

INSERT INTO _mediator_lease (holder, schema_name, table_name, tag, trigger_state, notifies, expires) VALUES ('XU7AQRERYJ34VCSG3DX47DMDW5/history fb76db9642d1dbb775778e75783ec783', DATABASE(), 'sample', '812e4403rxxab3n4', (
  SELECT LEFT(SHA2(GROUP_CONCAT(LENGTH(DATABASE()), ':', DATABASE(), '6:sample', LENGTH(s), ':', s ORDER BY s SEPARATOR ''), 256), 32)
  FROM (SELECT CONCAT_WS(' ', trigger_name, UNIX_TIMESTAMP(created), CRC32(action_statement)) AS s
    FROM information_schema.triggers WHERE trigger_schema = DATABASE()) t), 0, 4952305036906337);

INSERT INTO _mediator_lease (holder, schema_name, table_name, tag, trigger_state, notifies, expires) VALUES ('XU7AQRERYJ34VCSG3DX47DMDW5/kept', DATABASE(), 'sample', '812e4403rxxab3n4', (
  SELECT LEFT(SHA2(GROUP_CONCAT(LENGTH(DATABASE()), ':', DATABASE(), '6:sample', LENGTH(s), ':', s ORDER BY s SEPARATOR ''), 256), 32)
  FROM (SELECT CONCAT_WS(' ', trigger_name, UNIX_TIMESTAMP(created), CRC32(action_statement)) AS s
    FROM information_schema.triggers WHERE trigger_schema = DATABASE()) t), 0, 4952305036851208);
