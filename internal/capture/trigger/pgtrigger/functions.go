package pgtrigger

import (
	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/capture/trigger"
)

// Readers are STABLE, so they see the calling statement's snapshot. Their
// plans are made once in a session, and use indexes however small the log was.
const readerSettings = " STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off"

// partitionTree lists rel and all below it, without locking any of them.
const partitionTree = `tree (oid) AS (
		SELECT rel UNION ALL SELECT i.inhrelid FROM tree t JOIN pg_inherits i ON i.inhparent = t.oid)`

// committedRows selects, as l, the log's rows of the transactions that have ended between
// the snapshots p and present. It passes over the open ones, whose rows may be many.
const committedRows = `(
		SELECT l.* FROM unnest(unseen) x, LATERAL (SELECT * FROM _mediator.log WHERE xid = x OFFSET 0) l WHERE pg_visible_in_snapshot(x, present)
		UNION ALL SELECT l.* FROM (SELECT lag(x, 1, '0') OVER (ORDER BY x), x FROM unnest(bounds) x) r (low, high),
			LATERAL (SELECT * FROM _mediator.log WHERE xid >= pg_snapshot_xmax(p) AND xid > low AND xid < high OFFSET 0) l) l`

// logFunctions read the log. They stand in the schema _mediator.
var logFunctions = []logFunction{
	// epoch changes when the log is replaced or emptied by hand, and when a
	// promotion or a recovery to a point in time starts a new timeline.
	{"epoch", `(installation text) RETURNS text STABLE`, `
BEGIN
	RETURN concat(installation, '.', pg_relation_filenode(to_regclass('_mediator.log')), '.',
		CASE WHEN NOT pg_is_in_recovery() THEN left(pg_walfile_name('0/1'), 8) END);
END`},

	// storage is the part of a fingerprint that fences check too. A trigger's
	// xmin shows that it was disabled even when it is enabled again.
	{"storage", `(rel oid, tag text) RETURNS text` + readerSettings, `
BEGIN
	RETURN (WITH RECURSIVE ` + partitionTree + `
	SELECT string_agg((
		SELECT concat_ws(' ', c.oid, c.relnamespace::regnamespace, c.relname, pg_relation_filenode(c.oid), c.relrowsecurity,
			ARRAY(SELECT concat(g.oid, g.tgenabled, g.xmin) FROM pg_trigger g WHERE g.tgrelid = c.oid
				AND g.tgname IN (concat('_mediator_', tag, '_row')::name, concat('_mediator_', tag, '_truncate')::name) ORDER BY g.oid))
		FROM pg_class c WHERE c.oid = t.oid), ',' ORDER BY t.oid)
	FROM tree t);
END`},

	// shape is the rest: columns, keys, and all that decides how a value prints.
	{"shape", `(rel oid) RETURNS text` + readerSettings, `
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
			WHERE g.tgrelid = rel AND p.proname = '_mediator_capture' AND p.prosrc <> ` + pq.QuoteLiteral(captureFunction.body) + `)));
END`},

	{"digest", `(state text) RETURNS text STABLE`, `
BEGIN
	RETURN left(encode(sha256(convert_to(coalesce(state, ''), 'UTF8')), 'hex'), 24);
END`},

	// entries returns the entries since a position, which has the form epoch/snapshot/run. It
	// returns a backlog instead if they are more than most, or their images are larger than room.
	// With a most of 0 it only checks. Each of the watches has the form
	// tag:installation:oid:storage:shape, and may end in :unread.
	{"entries", `(since text, watches text, thorough boolean, most int, room bigint)
		RETURNS TABLE (head text, old_image text, new_image text)` + readerSettings + ` SET enable_bitmapscan = off`, `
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
		head := '` + trigger.LostEntry + `';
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
		head := '` + trigger.LostEntry + `';
		RETURN NEXT;
		RETURN;
	END IF;
	IF most = 0 OR tags IS NULL THEN
		RETURN;
	END IF;
	bounds := ARRAY(SELECT x FROM pg_snapshot_xip(present) x WHERE x >= pg_snapshot_xmax(p)) || pg_snapshot_xmax(present);
	SELECT count(*), sum(coalesce(octet_length(o) + octet_length(n), 0)) FILTER (WHERE tag = ANY (tags)) INTO passed, bytes
		FROM (SELECT tag, o, n FROM ` + committedRows + ` LIMIT most + 1) f;
	IF passed > most OR bytes > room THEN
		head := '` + trigger.BacklogEntry + `';
		RETURN NEXT;
	ELSIF bytes IS NOT NULL THEN
		RETURN QUERY SELECT concat(tag, op), o, n FROM ` + committedRows + ` WHERE tag = ANY (tags);
	END IF;
END`},
}
