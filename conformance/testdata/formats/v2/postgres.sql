CREATE SCHEMA _mediator;

CREATE UNLOGGED TABLE _mediator.lease (holder text NOT NULL, schema_name text NOT NULL, table_name text NOT NULL, tag text NOT NULL, trigger_state text NOT NULL, notifies integer NOT NULL, expires bigint NOT NULL, PRIMARY KEY (holder, schema_name, table_name));

CREATE UNLOGGED TABLE _mediator.log (xid xid8 NOT NULL DEFAULT pg_current_xact_id(), tag text NOT NULL, op "char" NOT NULL, o text, n text);

CREATE UNLOGGED TABLE _mediator.mark (taken bigint NOT NULL, head text NOT NULL, PRIMARY KEY (taken));

CREATE UNLOGGED TABLE _mediator.state (k integer NOT NULL, version integer NOT NULL, installation text NOT NULL, log oid NOT NULL, pruned xid8, horizon pg_snapshot, released text, CHECK ((k = 1)), PRIMARY KEY (k));

CREATE INDEX log_xid_idx ON _mediator.log USING btree (xid);

CREATE TYPE _mediator.image_23 AS (c1 text, c2 text, c3 text, c4 text, c5 text, c6 text, c7 text, c8 text, c9 text, c10 text, c11 text, c12 text, c13 text, c14 text, c15 text, c16 text, c17 text, c18 text, c19 text, c20 text, c21 text, c22 text, c23 text);

CREATE OR REPLACE FUNCTION _mediator.epoch(installation text)
 RETURNS text
 LANGUAGE plpgsql
 STABLE
 SET search_path TO 'pg_catalog', 'pg_temp'
AS $function$
BEGIN
	RETURN concat(installation, '.', pg_relation_filenode(to_regclass('_mediator.log')), '.',
		CASE WHEN NOT pg_is_in_recovery() THEN left(pg_walfile_name('0/1'), 8) END);
END$function$;

CREATE OR REPLACE FUNCTION _mediator.storage(rel oid, tag text)
 RETURNS text
 LANGUAGE plpgsql
 STABLE
 SET plan_cache_mode TO 'force_generic_plan'
 SET enable_seqscan TO 'off'
 SET jit TO 'off'
 SET search_path TO 'pg_catalog', 'pg_temp'
AS $function$
BEGIN
	RETURN (WITH RECURSIVE tree (oid) AS (
		SELECT rel UNION ALL SELECT i.inhrelid FROM tree t JOIN pg_inherits i ON i.inhparent = t.oid)
	SELECT string_agg((
		SELECT concat_ws(' ', c.oid, c.relnamespace::regnamespace, c.relname, pg_relation_filenode(c.oid), c.relrowsecurity,
			ARRAY(SELECT concat(g.oid, g.tgenabled, g.xmin) FROM pg_trigger g WHERE g.tgrelid = c.oid
				AND g.tgname IN (concat('_mediator_', tag, '_row')::name, concat('_mediator_', tag, '_truncate')::name) ORDER BY g.oid))
		FROM pg_class c WHERE c.oid = t.oid), ',' ORDER BY t.oid)
	FROM tree t);
END$function$;

CREATE OR REPLACE FUNCTION _mediator.shape(rel oid)
 RETURNS text
 LANGUAGE plpgsql
 STABLE
 SET plan_cache_mode TO 'force_generic_plan'
 SET enable_seqscan TO 'off'
 SET jit TO 'off'
 SET search_path TO 'pg_catalog', 'pg_temp'
AS $function$
BEGIN
	RETURN (WITH RECURSIVE types (oid) AS (
		SELECT atttypid FROM pg_attribute WHERE attrelid = rel AND attnum > 0 AND atttypid >= 16384
		UNION SELECT part FROM types u, LATERAL (
			SELECT unnest(ARRAY[t.typelem, t.typbasetype]
				|| ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0)
				|| ARRAY(SELECT rngsubtype FROM pg_range WHERE rngtypid = t.oid))
			FROM pg_type t WHERE t.oid = u.oid) p (part) WHERE part >= 16384)
	SELECT concat(
		ARRAY(SELECT ROW(attnum, attname, atttypid, atttypmod, attnotnull, attcollation)::text
			FROM pg_attribute WHERE attrelid = rel AND attnum > 0 ORDER BY attnum),
		ARRAY(SELECT DISTINCT ROW(indkey, indisprimary)::text FROM pg_index WHERE indrelid = rel AND indisunique AND indisvalid ORDER BY 1),
		ARRAY(SELECT concat(u.oid,
				ARRAY(SELECT ROW(e.oid, e.enumlabel)::text FROM pg_enum e WHERE e.enumtypid = u.oid ORDER BY e.oid),
				ARRAY(SELECT atttypid FROM pg_attribute
					WHERE attrelid = (SELECT typrelid FROM pg_type t WHERE t.oid = u.oid) ORDER BY attnum))
			FROM types u ORDER BY u.oid),
		(SELECT released FROM _mediator.state),
		(SELECT string_agg(md5(p.prosrc), '') FROM pg_trigger g JOIN pg_proc p ON p.oid = g.tgfoid
			WHERE g.tgrelid = rel AND p.proname = '_mediator_capture' AND p.prosrc <> '
DECLARE
	op "char" := left(TG_OP, 1);
	o text;
	n text;
BEGIN
	IF to_regclass(''_mediator.log'') IS NULL THEN
		RETURN NULL;
	END IF;
	BEGIN
		o := concat(OLD);
		n := concat(NEW);
		IF octet_length(o) > 67108864 OR octet_length(n) > 67108864 THEN
			RAISE program_limit_exceeded;
		END IF;
	EXCEPTION WHEN OTHERS THEN
		op := ''X'';
		o := NULL;
		n := NULL;
	END;
	IF op <> ''U'' OR o <> n THEN
		INSERT INTO _mediator.log (tag, op, o, n) VALUES (TG_ARGV[0], op, o, n);
	END IF;
	RETURN NULL;
END')));
END$function$;

CREATE OR REPLACE FUNCTION _mediator.digest(state text)
 RETURNS text
 LANGUAGE plpgsql
 STABLE
 SET search_path TO 'pg_catalog', 'pg_temp'
AS $function$
BEGIN
	RETURN left(encode(sha256(convert_to(coalesce(state, ''), 'UTF8')), 'hex'), 24);
END$function$;

CREATE OR REPLACE FUNCTION _mediator.entries(since text, watches text, thorough boolean, most integer, room bigint)
 RETURNS TABLE(head text, old_image text, new_image text)
 LANGUAGE plpgsql
 STABLE
 SET plan_cache_mode TO 'force_generic_plan'
 SET enable_seqscan TO 'off'
 SET jit TO 'off'
 SET enable_bitmapscan TO 'off'
 SET search_path TO 'pg_catalog', 'pg_temp'
AS $function$
DECLARE
	s _mediator.state;
	w text[];
	watch text;
	tags text[];
	p pg_snapshot;
	present pg_snapshot := pg_current_snapshot();
	unseen xid8[];
	bounds xid8[];
	passed bigint;
	bytes bigint;
BEGIN
	IF pg_is_in_recovery() THEN
		head := '!';
		RETURN NEXT;
		RETURN;
	END IF;
	SELECT * INTO s FROM _mediator.state WHERE k = 1;
	FOREACH watch IN ARRAY string_to_array(watches, ',') LOOP
		w := string_to_array(watch, ':');
		IF (w[2] = s.installation AND w[4] = _mediator.digest(_mediator.storage(w[3]::oid, w[1]))
			AND (NOT thorough OR w[5] = _mediator.digest(_mediator.shape(w[3]::oid)))) IS NOT TRUE THEN
			head := w[1] || 'A';
			RETURN NEXT;
		ELSIF w[6] IS NULL THEN
			tags := tags || w[1];
		END IF;
	END LOOP;
	IF since = '' AND thorough THEN
		RETURN;
	END IF;
	IF split_part(since, '/', 1) = _mediator.epoch(s.installation) THEN
		p := split_part(since, '/', 2);
		unseen := ARRAY(SELECT pg_snapshot_xip(p));
	END IF;
	IF p IS NULL OR s.log <> to_regclass('_mediator.log')::oid
		OR pg_snapshot_xmax(p) > pg_snapshot_xmax(present) OR pg_snapshot_xmax(p) <= s.pruned
		OR EXISTS (SELECT FROM unnest(unseen) x WHERE x <= s.pruned AND pg_visible_in_snapshot(x, s.horizon)) THEN
		head := '!';
		RETURN NEXT;
		RETURN;
	END IF;
	IF most = 0 OR tags IS NULL THEN
		RETURN;
	END IF;
	bounds := ARRAY(SELECT x FROM pg_snapshot_xip(present) x WHERE x >= pg_snapshot_xmax(p)) || pg_snapshot_xmax(present);
	SELECT count(*), sum(coalesce(octet_length(o) + octet_length(n), 0)) FILTER (WHERE tag = ANY (tags)) INTO passed, bytes
		FROM (SELECT tag, o, n FROM (
		SELECT l.* FROM unnest(unseen) x, LATERAL (SELECT * FROM _mediator.log WHERE xid = x OFFSET 0) l WHERE pg_visible_in_snapshot(x, present)
		UNION ALL SELECT l.* FROM (SELECT lag(x, 1, '0') OVER (ORDER BY x), x FROM unnest(bounds) x) r (low, high),
			LATERAL (SELECT * FROM _mediator.log WHERE xid >= pg_snapshot_xmax(p) AND xid > low AND xid < high OFFSET 0) l) l LIMIT most + 1) f;
	IF passed > most OR bytes > room THEN
		head := '>';
		RETURN NEXT;
	ELSIF bytes IS NOT NULL THEN
		RETURN QUERY SELECT concat(tag, op), o, n FROM (
		SELECT l.* FROM unnest(unseen) x, LATERAL (SELECT * FROM _mediator.log WHERE xid = x OFFSET 0) l WHERE pg_visible_in_snapshot(x, present)
		UNION ALL SELECT l.* FROM (SELECT lag(x, 1, '0') OVER (ORDER BY x), x FROM unnest(bounds) x) r (low, high),
			LATERAL (SELECT * FROM _mediator.log WHERE xid >= pg_snapshot_xmax(p) AND xid > low AND xid < high OFFSET 0) l) l WHERE tag = ANY (tags);
	END IF;
END$function$;

CREATE OR REPLACE FUNCTION public._mediator_capture()
 RETURNS trigger
 LANGUAGE plpgsql
 SECURITY DEFINER
 SET extra_float_digits TO '3'
 SET "DateStyle" TO 'ISO, MDY'
 SET "IntervalStyle" TO 'postgres'
 SET bytea_output TO 'hex'
 SET "TimeZone" TO 'UTC'
 SET lc_monetary TO 'C'
 SET search_path TO 'pg_catalog', 'pg_temp'
AS $function$
DECLARE
	op "char" := left(TG_OP, 1);
	o text;
	n text;
BEGIN
	IF to_regclass('_mediator.log') IS NULL THEN
		RETURN NULL;
	END IF;
	BEGIN
		o := concat(OLD);
		n := concat(NEW);
		IF octet_length(o) > 67108864 OR octet_length(n) > 67108864 THEN
			RAISE program_limit_exceeded;
		END IF;
	EXCEPTION WHEN OTHERS THEN
		op := 'X';
		o := NULL;
		n := NULL;
	END;
	IF op <> 'U' OR o <> n THEN
		INSERT INTO _mediator.log (tag, op, o, n) VALUES (TG_ARGV[0], op, o, n);
	END IF;
	RETURN NULL;
END$function$;

CREATE TRIGGER _mediator_758476adaalac42p_row AFTER INSERT OR DELETE OR UPDATE ON public.sample FOR EACH ROW EXECUTE FUNCTION _mediator_capture('758476adaalac42p');
ALTER TABLE sample ENABLE ALWAYS TRIGGER _mediator_758476adaalac42p_row;

CREATE TRIGGER _mediator_758476adaalac42p_truncate AFTER TRUNCATE ON public.sample FOR EACH STATEMENT EXECUTE FUNCTION _mediator_capture('758476adaalac42p');
ALTER TABLE sample ENABLE ALWAYS TRIGGER _mediator_758476adaalac42p_truncate;

INSERT INTO _mediator.state VALUES (1, 2, 'u2xm2wcl7xlwlnzu', '_mediator.log'::regclass, NULL, NULL);

INSERT INTO _mediator.log (tag, op, o, n) VALUES ('758476adaalac42p', 'I', '', E'(1,ann,-32768,-9223372036854775808,t,0.7,-0,1.500,-0.10,"","ab  ","\\\\x",infinity,-infinity,"2024-06-01 06:30:00.999999+00",24:00:00,"1 mon -2 days +03:04:05.000006",a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,"{""b"": 1,  ""a"": 1.0}","{""a"": [1.10], ""b"": 1}",{},127.0.0.1/8,"(1.5,2)")');

INSERT INTO _mediator.log (tag, op, o, n) VALUES ('758476adaalac42p', 'I', '', E'(2,bob,0,9223372036854775807,f,NaN,NaN,NaN,9999999999.99,007,"    ","\\\\x00ff80","0044-03-15 BC","2024-06-01 12:00:00.000001","1900-01-01 00:00:00+00",00:00:00.000001,00:00:00,a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,null,"{""a"": [1.10], ""b"": 1}","{{1,2},{3,NULL}}",127.0.0.1/8,"(1.5,2)")');

INSERT INTO _mediator.log (tag, op, o, n) VALUES ('758476adaalac42p', 'I', '', E'(3,ann,-32768,-9223372036854775808,t,-Infinity,5e-324,100000000000000000000.01,-0.10,"a''\\\\ 🙂","ab  ","\\\\x",2024-02-29,"12345-01-01 00:00:00","2024-06-01 06:30:00.999999+00",24:00:00,"1 mon -2 days +03:04:05.000006",a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,"{""b"": 1,  ""a"": 1.0}","{""a"": [1.10], ""b"": 1}",{},127.0.0.1/8,"(1.5,2)")');

INSERT INTO _mediator.log (tag, op, o, n) VALUES ('758476adaalac42p', 'I', '', E'(4,cy,0,9223372036854775807,f,0.7,0.1,Infinity,9999999999.99,"1e3 ","    ","\\\\x00ff80",infinity,-infinity,"1900-01-01 00:00:00+00",00:00:00.000001,00:00:00,a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,null,"{""a"": [1.10], ""b"": 1}","{{1,2},{3,NULL}}",127.0.0.1/8,"(1.5,2)")');

INSERT INTO _mediator.log (tag, op, o, n) VALUES ('758476adaalac42p', 'U', E'(2,bob,0,9223372036854775807,f,NaN,NaN,NaN,9999999999.99,007,"    ","\\\\x00ff80","0044-03-15 BC","2024-06-01 12:00:00.000001","1900-01-01 00:00:00+00",00:00:00.000001,00:00:00,a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,null,"{""a"": [1.10], ""b"": 1}","{{1,2},{3,NULL}}",127.0.0.1/8,"(1.5,2)")', E'(2,di,0,9223372036854775807,f,NaN,NaN,NaN,9999999999.99,007,"    ","\\\\x00ff80","0044-03-15 BC","2024-06-01 12:00:00.000001","1900-01-01 00:00:00+00",00:00:00.000001,00:00:00,a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,null,"{""a"": [1.10], ""b"": 1}","{{1,2},{3,NULL}}",127.0.0.1/8,"(1.5,2)")');

INSERT INTO _mediator.log (tag, op, o, n) VALUES ('758476adaalac42p', 'D', '(0,nulls,,,,,,,,,,,,,,,,,,,,,)', '');

INSERT INTO _mediator.log (tag, op, o, n) VALUES ('758476adaalac42p', 'I', '', '(5,,,,,,,,,,,,,,,,,,,,,,)');

INSERT INTO _mediator.log (tag, op, o, n) VALUES ('758476adaalac42p', 'D', E'(3,ann,-32768,-9223372036854775808,t,-Infinity,5e-324,100000000000000000000.01,-0.10,"a''\\\\ 🙂","ab  ","\\\\x",2024-02-29,"12345-01-01 00:00:00","2024-06-01 06:30:00.999999+00",24:00:00,"1 mon -2 days +03:04:05.000006",a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,"{""b"": 1,  ""a"": 1.0}","{""a"": [1.10], ""b"": 1}",{},127.0.0.1/8,"(1.5,2)")', '');

INSERT INTO _mediator.lease (holder, schema_name, table_name, tag, trigger_state, notifies, expires) VALUES ('7ZA3SZSVIK7FUKZHCS54F7UUWL/history c33fe989a157da41bddc1b5683f02a56', 'public', 'sample', '758476adaalac42p', (
  SELECT left(encode(sha256(string_agg(concat('6:public6:sample', length(s), ':', s), '' ORDER BY oid)::bytea), 'hex'), 32)
  FROM pg_trigger, concat(oid, tgenabled, xmin) s WHERE tgrelid = 'sample'::regclass), 0, 4952305036251659);

INSERT INTO _mediator.lease (holder, schema_name, table_name, tag, trigger_state, notifies, expires) VALUES ('7ZA3SZSVIK7FUKZHCS54F7UUWL/kept', 'public', 'sample', '758476adaalac42p', (
  SELECT left(encode(sha256(string_agg(concat('6:public6:sample', length(s), ':', s), '' ORDER BY oid)::bytea), 'hex'), 32)
  FROM pg_trigger, concat(oid, tgenabled, xmin) s WHERE tgrelid = 'sample'::regclass), 0, 4952305036140518);
