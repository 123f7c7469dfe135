package trigger_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/member"
)

func TestCaptureMySQLTypes(t *testing.T) {
	r := newCaptureRig(t, "mysql")
	r.db.DB.SetMaxOpenConns(1)
	r.exec(`CREATE TABLE t (id INT PRIMARY KEY, a TINYINT(1), b BIGINT UNSIGNED, c INT(6) ZEROFILL, d FLOAT, e DOUBLE, f DECIMAL(65,30),
		g VARCHAR(20), h CHAR(5), i TEXT CHARACTER SET latin1, j BLOB, k BINARY(3), l DATE, m TIME(6), n DATETIME(6), o TIMESTAMP(6) NULL,
		p YEAR, q BIT(64), r ENUM('x,y', 'é'), s SET('a', 'b'), u JSON, v POINT, w FLOAT(7,2), x VARCHAR(5) CHARACTER SET utf16,
		y TIMESTAMP NULL, z BIT(1), aa BIGINT AS (id * 2) VIRTUAL, ab VARCHAR(30) AS (CONCAT(g, '!')) STORED, ac INT INVISIBLE DEFAULT 4)`)
	if r.mariaDB() {
		r.exec(`ALTER TABLE t ADD ad UUID DEFAULT '123e4567-e89b-12d3-a456-426655440000', ADD ae INET6 DEFAULT '::1'`)
	}
	r.install("a", "t")
	const insert = `INSERT INTO t (id, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, u, v, w, x, y, z) VALUES `
	r.agree(`INSERT INTO t (id) VALUES (0)`,
		`SET time_zone = '-07:00', sql_mode = 'ANSI,STRICT_ALL_TABLES,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH'`,
		insert+`(1, -2, 18446744073709551615, 42, 0.7, 0.1e0 + 0.2e0, -100000000000000000000.01, 'a,;"\😀 ', 'ab', 'é€', X'00FF2C', X'01',
			'2020-02-29', '-838:59:58.000001', '9999-12-31 23:59:59.999999', '2021-03-14 02:30:00.5', 2155, 18446744073709551615, 'x,y', 'a,b',
			'{"a":  [1.0, "é"]}', POINT(1, 2), 1.1, 'ж', '2001-01-01', 1)`,
		`SET sql_mode = ''`,
		insert+`(2, 0, 0, 0, 1.17549e-38, -1.7976931348623157e308, 0, '', '', '', '', '', '0000-00-00', '00:00', '2020-00-01', '0000-00-00', 0, 0,
			'bogus', '', 'null', NULL, 0, '', '0000-00-00', 0), (3, 0, 0, 0, 16777217, -2.2250738585072014e-308, 0, 'n', '', '', '', '', NULL, NULL,
			NULL, NULL, 0, 0, NULL, '', NULL, NULL, 0, '', NULL, 0), (4, 0, 0, 0, 3.3e38, -0.00000000000000012345678901234567e0, 0, 'n', '', '', '', '',
			NULL, NULL, NULL, NULL, 0, 0, NULL, '', NULL, NULL, 0, '', NULL, 0)`,
		`SET sql_mode = TRADITIONAL`, `UPDATE t SET a = 7`, `UPDATE t SET id = id + 10`, `DELETE FROM t`)
}

func TestCaptureMySQLDoubles(t *testing.T) {
	r := newCaptureRig(t, "mysql")
	r.exec(`CREATE TABLE t (id INT PRIMARY KEY, d DOUBLE)`)
	r.install("a", "t")
	random := rand.New(rand.NewPCG(5, 6))
	rows := []string{"(0, -0e0)"}
	for len(rows) < 1000 {
		rows = append(rows, fmt.Sprintf("(%d, %.17e)", len(rows), math.Ldexp(random.Float64()-0.5, (random.IntN(2000)-1000)/(1+len(rows)%2*10))))
	}
	r.agree("INSERT INTO t VALUES " + strings.Join(rows, ", "))
}

func TestCaptureMySQLWrites(t *testing.T) {
	r := newCaptureRig(t, "mysql")
	r.exec(`CREATE TABLE t (id INT PRIMARY KEY, v INT UNIQUE, s VARCHAR(5))`, `INSERT INTO t VALUES (1, 1, 'a'), (2, 2, 'b'), (3, 3, 'c')`,
		`CREATE TABLE bare (k VARCHAR(5) PRIMARY KEY)`, `INSERT INTO bare VALUES ('a'), ('b')`,
		`CREATE TABLE child (id INT PRIMARY KEY, t INT, FOREIGN KEY (t) REFERENCES t (id))`, `INSERT INTO child VALUES (1, 3)`)
	r.install("a", "t", "bare", "child")
	r.agree(`UPDATE IGNORE t SET v = v + 1`, `UPDATE IGNORE t SET id = id + 1`, `UPDATE IGNORE bare SET k = 'b'`, `UPDATE bare SET k = UPPER(k)`,
		`UPDATE IGNORE child SET t = 99`, `INSERT IGNORE INTO child VALUES (2, 99)`, `INSERT IGNORE INTO t VALUES (1, 0, '') ON DUPLICATE KEY UPDATE v = 2`,
		`REPLACE INTO t VALUES (1, 2, 'r')`, `REPLACE INTO bare VALUES ('a')`, `UPDATE t, bare SET t.s = 'm', bare.k = CONCAT(bare.k, 'x')`,
		`UPDATE IGNORE t, bare SET t.v = 4`,
		`LOCK TABLES t WRITE, bare WRITE; UPDATE t SET s = 'l'; INSERT INTO bare VALUES ('l'); UNLOCK TABLES`, `DELETE IGNORE FROM t`)
	r.exec(`ALTER TABLE child ADD CONSTRAINT falls FOREIGN KEY (t) REFERENCES t (id) ON DELETE SET NULL`)
	r.resets(false, false, true)
	if r.mariaDB() {
		r.exec(`DROP PROCEDURE _mediator_write`, `DELETE FROM bare`)
		r.resets(true, true, true)
		r.install("a", "bare")
		r.agree(`INSERT INTO bare VALUES ('a')`)
	}
}

func TestCaptureMySQLHugeValue(t *testing.T) {
	r := newCaptureRig(t, "mysql")
	r.exec(`CREATE TABLE t (id INT PRIMARY KEY, b LONGBLOB)`)
	r.install("a", "t")
	for _, write := range []string{`INSERT INTO t VALUES (1, REPEAT('x', @@max_allowed_packet DIV 2 + 1))`, `UPDATE t SET id = 2`, `DELETE FROM t`} {
		r.exec(write)
		r.resets(true)
	}
}

func TestCaptureMySQLRefusals(t *testing.T) {
	r := newCaptureRig(t, "mysql")
	r.exec(`CREATE TABLE plain (id INT PRIMARY KEY) ENGINE = MyISAM`, `CREATE TABLE split (id INT PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 2`)
	causes := map[string]string{"plain": "InnoDB", "split": "partitioned"}
	if r.mariaDB() {
		r.exec(`CREATE TABLE past (id INT PRIMARY KEY) WITH SYSTEM VERSIONING`, `CREATE TABLE heap (id INT)`,
			`CREATE TABLE clock (id INT PRIMARY KEY, at DATETIME AS (NOW()) VIRTUAL)`)
		causes["past"], causes["heap"], causes["clock"] = "VERSIONED", "key", "virtual column at"
	}
	for name, cause := range causes {
		r.fails(r.c.Check(t.Context(), r.tables(name)[0]), name, cause)
	}
	elsewhere := newCaptureRig(t, "mysql")
	elsewhere.create("t")
	r.fails(r.c.Check(t.Context(), elsewhere.tables("t")[0]), "outside", elsewhere.db.Name)
}

func TestCaptureMySQLPrivileges(t *testing.T) {
	r := newCaptureRig(t, "mysql")
	r.create("t")
	r.exec(`CREATE TABLE child (id INT PRIMARY KEY, CONSTRAINT falls FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)`,
		`INSERT INTO child VALUES (1), (2)`)
	name, limited := r.account()
	limited.m.DB.SetMaxIdleConns(0) // A connection keeps the privileges that it began with.
	refused := func(advice ...string) {
		t.Helper()
		_, err := limited.c.Install(t.Context(), hourLease("a"), limited.tables("t"))
		r.fails(err, advice...)
		r.clean()
	}
	needsSuper := r.column("SELECT @@log_bin AND NOT @@log_bin_trust_function_creators")[0] == "1"
	grant := func(privileges string) { r.exec("GRANT " + privileges + " ON " + r.db.Name + ".* TO " + name) }
	for _, privileges := range []string{"SELECT", "CREATE", "DROP", "CREATE ROUTINE"} {
		grant(privileges)
		refused("GRANT", "TRIGGER")
	}
	grant("INSERT, UPDATE, DELETE")
	if needsSuper { // MySQL asks for it before it asks for TRIGGER.
		refused("GRANT SUPER", "log_bin_trust_function_creators")
		r.exec("GRANT SUPER ON *.* TO " + name)
	}
	refused("GRANT", "TRIGGER")
	grant("TRIGGER")
	limited.install("a", "t", "child")
	if !limited.watches[0].Blind {
		t.Fatal("TRUNCATE cannot be seen without PROCESS")
	}
	writerName, writer := r.account()
	r.exec("GRANT INSERT, DELETE ON " + r.db.Name + ".t TO " + writerName)
	r.must(member.ExecAll(t.Context(), writer.m.DB, "DELETE FROM t", "INSERT INTO t VALUES (3, 3, '')"))
	limited.agree("UPDATE t SET v = 0")
	r.must(errors.Join(limited.c.Tend(t.Context(), nil, 0), limited.c.Release(t.Context(), "a")))
	r.clean()
}

func TestCaptureMySQLKeepsSession(t *testing.T) {
	r := newCaptureRig(t, "mysql")
	r.create("t")
	session := func() []string {
		rows, err := member.TextRows(t.Context(), r.m.DB,
			"SELECT CONNECTION_ID(), @@sql_mode, @@lock_wait_timeout, @@innodb_lock_wait_timeout, RELEASE_ALL_LOCKS()")
		r.must(err)
		return rows[0]
	}
	before := session()
	r.install("a", "t")
	r.agree("DELETE FROM t")
	r.must(errors.Join(r.c.Tend(t.Context(), nil, 0), r.c.Release(t.Context(), "a")))
	if after := session(); !slices.Equal(before, after) {
		t.Fatalf("the session went from %q to %q", before, after)
	}
}
