package trigger_test

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/member"
)

// account creates a login with no privileges, and a process that uses it.
func (r *captureRig) account() (string, *captureRig) {
	name, password := "user_"+strings.ToLower(rand.Text()[:10]), rand.Text()
	r.exec("CREATE USER " + name + r.pick(" PASSWORD '", " IDENTIFIED BY '", "") + password + "'")
	r.Cleanup(func() { r.exec(r.pick("DROP OWNED BY "+name+" CASCADE; ", "", "") + "DROP USER " + name) })
	u, err := url.Parse(r.db.URL)
	r.must(err)
	u.User = url.UserPassword(name, password)
	return name, r.process(member.Spec{DSN: u.String()})
}

func TestCapturePostgresTypes(t *testing.T) {
	r := newCaptureRig(t, "postgres")
	r.exec(`CREATE TYPE mood AS ENUM ('a b', 'c"d'); CREATE TYPE pair AS (x int, m mood); CREATE DOMAIN price AS numeric(8,2)`,
		`CREATE TABLE t (id int PRIMARY KEY, gone int, a bool, b smallint, c bigint, d real, e float8, f numeric, g price, h text, i char(5),
			j bytea, k date, l time, m timestamp, n timestamptz, o interval, p uuid, q json, r jsonb, s int[], u mood, v pair,
			w inet, x money, y tstzrange, z bit(3), aa timetz, ab float8[], ac text GENERATED ALWAYS AS (h || '!') STORED)`,
		`ALTER TABLE t DROP COLUMN gone`)
	r.install("a", "t")
	r.agree(`INSERT INTO t (id) VALUES (0)`,
		`BEGIN; SET LOCAL TimeZone = 'Asia/Kathmandu'; SET LOCAL DateStyle = 'German'; SET LOCAL extra_float_digits = -5;
		SET LOCAL IntervalStyle = sql_standard; SET LOCAL bytea_output = escape;
		INSERT INTO t VALUES (1, true, -32768, 9223372036854775807, 0.7, 0.1::float8 + 0.2, 100000000000000000000.010, 5, E'(a,"b")\\ \n''é😀', 'ab',
			'\x005c22ff', '2020-02-29', '23:59:59.999999', '2020-01-01 01:02:03.000004', '1890-06-01 12:00+00', '-1 year 2 days -00:00:03.5',
			'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11', '{"a":  "\u0000"}', '{"b": [1.0]}', '{{1,2},{3,NULL}}', 'c"d', ROW(1, 'a b'),
			'10.0.0.1', 12.5, '[2020-01-01,2021-01-01)', '101', '01:00+02', '{0.30000000000000004}'); COMMIT`,
		`INSERT INTO t (id, d, e, f, h, i, j, k, l, m, n, s) VALUES
			(2, 'NaN', '-Infinity', 'NaN', '', '', '', 'infinity', '24:00', '0044-03-15 BC', '-infinity', '{}'),
			(3, 1e-45, '-0', 0.000, 'NULL', ' ', '\x', '0001-01-01 BC', '00:00', '12020-01-01', '0044-03-15 BC', NULL)`,
		`UPDATE t SET id = id + 10`, `DELETE FROM t`)
	for _, change := range []string{
		`ALTER TYPE mood RENAME VALUE 'a b' TO 'e'`,
		`ALTER TYPE pair ADD ATTRIBUTE y int`,
		`ALTER TABLE t ALTER b TYPE smallint USING b + 1`,
		`ALTER TABLE t DISABLE TRIGGER ALL; INSERT INTO t (id) VALUES (1); ALTER TABLE t ENABLE ALWAYS TRIGGER _mediator_TAG_row, ENABLE ALWAYS TRIGGER _mediator_TAG_truncate`,
		`INSERT INTO t (id, j) VALUES (2, repeat('x', 34000000)::bytea); DELETE FROM t`,
		`CREATE TABLE child () INHERITS (t)`,
	} {
		t.Log(change)
		r.install("a", "t")
		r.exec(strings.ReplaceAll(change, "TAG", r.watches[0].Tag))
		r.resets(true)
	}
}

func TestCapturePostgresWrites(t *testing.T) {
	r := newCaptureRig(t, "postgres")
	r.exec(`CREATE TABLE p (id int PRIMARY KEY)`, `INSERT INTO p VALUES (1), (2)`,
		`CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, p int REFERENCES p ON DELETE CASCADE ON UPDATE CASCADE)`,
		`INSERT INTO t VALUES (1, 1), (2, 2)`)
	r.install("a", "t")
	r.agree(`UPDATE t SET id = 3 - id`, `UPDATE p SET id = 5 WHERE id = 1`, `DELETE FROM p WHERE id = 2`,
		`BEGIN; SET LOCAL session_replication_role = replica; INSERT INTO t VALUES (8, 8); COMMIT`)
	for _, change := range []string{`TRUNCATE t`, `ALTER TABLE t RENAME TO old; CREATE TABLE t (LIKE old)`, `ALTER TABLE t ENABLE ROW LEVEL SECURITY`} {
		r.install("a", "t")
		r.exec(change)
		if _, err := r.scrubbed(r.watches[0]); !errors.Is(err, capture.ErrReset) {
			t.Fatalf("after %s a fence gave %v", change, err)
		}
	}
}

func TestCapturePostgresPartitions(t *testing.T) {
	r := newCaptureRig(t, "postgres")
	r.exec(`CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id)`,
		`CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10)`,
		`CREATE TABLE high PARTITION OF t FOR VALUES FROM (10) TO (20) PARTITION BY RANGE (id)`,
		`CREATE TABLE leaf PARTITION OF high DEFAULT`)
	r.install("a", "t", "low")
	r.agree(`INSERT INTO t VALUES (1, 'a'), (11, 'b')`, `INSERT INTO leaf VALUES (12, 'c')`, `UPDATE t SET id = 13 WHERE id = 1`)
	for _, change := range []string{`TRUNCATE leaf`, `ALTER TABLE t DETACH PARTITION high`, `ALTER TABLE t ATTACH PARTITION high DEFAULT`} {
		r.exec(change)
		r.resets(true, false)
		r.install("a", "t", "low")
	}
	r.agree(`INSERT INTO high VALUES (15, 'd')`)
	r.exec(`CREATE TABLE odd (v text, id int NOT NULL)`, `ALTER TABLE t ATTACH PARTITION odd FOR VALUES FROM (20) TO (30)`)
	r.fails(r.c.Check(t.Context(), r.tables("t")[0]), "partition odd", "order")
	r.must(r.c.Release(t.Context(), "a"))
	r.clean()
}

func TestCapturePostgresRefusals(t *testing.T) {
	r := newCaptureRig(t, "postgres")
	r.create("secured", "parent")
	r.exec(`ALTER TABLE secured ENABLE ROW LEVEL SECURITY`, `CREATE TABLE child () INHERITS (parent)`,
		`CREATE UNLOGGED TABLE fast (id int)`, `CREATE MATERIALIZED VIEW kept AS SELECT 1 AS id`,
		`CREATE FOREIGN DATA WRAPPER nothing; CREATE SERVER nowhere FOREIGN DATA WRAPPER nothing; CREATE FOREIGN TABLE far (id int) SERVER nowhere`)
	for name, cause := range map[string]string{"secured": "row-level security", "parent": "inheritance", "fast": "unlogged", "kept": "view", "far": "foreign"} {
		r.fails(r.c.Check(t.Context(), r.tables(name)[0]), name, cause)
	}
	r.must(r.c.Check(t.Context(), r.tables("child")[0]))
}

func TestCapturePostgresPrivileges(t *testing.T) {
	r := newCaptureRig(t, "postgres")
	r.create("t")
	ownerName, owner := r.account()
	writerName, writer := r.account()
	r.exec("GRANT ALL ON t TO "+ownerName, "GRANT INSERT, UPDATE ON t TO "+writerName)
	_, err := owner.c.Install(t.Context(), hourLease("a"), owner.tables("t"))
	r.fails(err, "GRANT", ownerName)
	r.exec("ALTER TABLE t OWNER TO " + ownerName)
	_, err = owner.c.Install(t.Context(), hourLease("a"), owner.tables("t"))
	r.fails(err, "GRANT CREATE ON DATABASE")
	r.clean()

	r.exec("GRANT CREATE ON DATABASE "+r.db.Name+" TO "+ownerName, "CREATE PUBLICATION everything FOR ALL TABLES",
		"ALTER DEFAULT PRIVILEGES FOR ROLE "+ownerName+" GRANT ALL ON TABLES TO PUBLIC",
		"ALTER DEFAULT PRIVILEGES FOR ROLE "+ownerName+" GRANT ALL ON SCHEMAS TO "+writerName)
	owner.install("a", "t")
	r.must(member.ExecAll(t.Context(), writer.m.DB, "UPDATE t SET v = 0"))
	owner.same("a write by another role")
	_, err = r.c.Install(t.Context(), hourLease("b"), r.tables("t"))
	r.fails(err, "belongs to "+ownerName)
	if may := r.column("SELECT has_schema_privilege('" + writerName + "', '_mediator', 'USAGE') OR has_table_privilege('" + writerName + "', '_mediator.log', 'SELECT')"); may[0] != "false" {
		t.Fatal("another role may read the log")
	}
	r.must(errors.Join(owner.c.Tend(t.Context(), nil, 0), owner.c.Release(t.Context(), "a")))
	r.clean()
}

func TestCapturePostgresSparesOtherObjects(t *testing.T) {
	r := newCaptureRig(t, "postgres")
	r.create("t")
	r.install("a", "t")
	r.create("_mediator.kept")
	r.must(r.c.Release(t.Context(), "a"))
	if left := r.column("SELECT tablename FROM pg_tables WHERE schemaname = '_mediator'"); len(left) != 1 || left[0] != "kept" {
		t.Fatalf("the schema holds %q", left)
	}
}

func TestCapturePostgresNotify(t *testing.T) {
	r := newCaptureRig(t, "postgres")
	r.create("t")
	notifies := func() bool { return strings.Contains(strings.Join(r.traces(), " "), "_wake") }
	r.install("a", "t")
	if notifies() {
		t.Fatal("a table notifies unasked")
	}
	eager := r.process(member.Spec{Notify: true})
	eager.install("b", "t")
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	woken, ended := make(chan bool, 16), make(chan bool)
	go func() {
		defer close(ended)
		eager.m.Listen(ctx, func() { woken <- true })
	}()
	for _, cause := range []string{
		"SELECT 'the first connection'",
		"UPDATE t SET v = 0",
		"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'",
		"DELETE FROM t",
	} {
		r.exec(cause)
		select {
		case <-woken:
		case <-time.After(time.Minute):
			t.Fatalf("not woken by %s", cause)
		}
	}
	stop()
	<-ended
	r.must(eager.c.Release(t.Context(), "b"))
	if notifies() {
		t.Fatal("a table notifies after the lease that asked for it")
	}
	r.same("notifying")
}
