package trigger_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/internal/member"
)

const (
	cascading = " ON DELETE CASCADE ON UPDATE CASCADE"
	nulling   = " ON DELETE SET NULL ON UPDATE CASCADE"
)

// newChain has tables a, b and c, of which each cascades to the next.
func newChain(t *testing.T) *captureRig {
	t.Parallel()
	r := newCaptureRig(t, "mysql")
	r.exec(`CREATE TABLE a (id INT PRIMARY KEY, code INT UNIQUE, v INT)`,
		`CREATE TABLE b (id INT PRIMARY KEY, a INT, v INT, CONSTRAINT b_a FOREIGN KEY (a) REFERENCES a (id)`+cascading+`)`,
		`CREATE TABLE c (id INT PRIMARY KEY, b INT, v INT, CONSTRAINT c_b FOREIGN KEY (b) REFERENCES b (id)`+cascading+`)`, fillChain)
	return r
}

const fillChain = `DELETE FROM c; DELETE FROM b; DELETE FROM a; INSERT INTO a VALUES (1, 1, 0), (2, 2, 0), (3, 3, 0);
	INSERT INTO b VALUES (1, 1, 0), (2, 1, 0), (3, 2, 0), (4, 3, 0), (5, NULL, 0);
	INSERT INTO c VALUES (1, 1, 0), (2, 1, 0), (3, 2, 0), (4, 3, 0), (5, 4, 0), (6, 5, 0)`

func TestCascadeOfEveryFormOfWrite(t *testing.T) {
	r := newChain(t)
	r.db.DB.SetMaxOpenConns(1)
	r.exec(`CREATE TABLE pin (c INT PRIMARY KEY, b INT, FOREIGN KEY (c) REFERENCES c (id), FOREIGN KEY (b) REFERENCES b (id))`)
	r.install("a", "c", "b")
	const pin = `INSERT INTO pin VALUES (3, 2); `
	for _, write := range []string{
		`DELETE FROM a WHERE id = 1`, `DELETE FROM a ORDER BY v, id DESC LIMIT 2`, `UPDATE a SET id = id + 10`, `UPDATE b SET id = id + 10, a = 3`,
		`UPDATE a SET v = 1, id = id`, `BEGIN; DELETE FROM a WHERE id = 1; SAVEPOINT s; DELETE FROM a; ROLLBACK TO s; COMMIT`,
		`REPLACE INTO a VALUES (1, 2, 0)`, `REPLACE INTO a VALUES (3, 3, 0)`,
		`INSERT INTO a VALUES (7, 1, 0), (8, 2, 0) ON DUPLICATE KEY UPDATE id = VALUES(id)`,
		`INSERT IGNORE INTO a VALUES (7, 1, 0) ON DUPLICATE KEY UPDATE id = 2`,
		`UPDATE IGNORE a SET id = id + 1`, `UPDATE IGNORE a SET id = id + 10, code = 3`,
		pin + `DELETE IGNORE FROM a`, pin + `UPDATE IGNORE b SET id = id + 10`, pin + `DELETE IGNORE a FROM a JOIN b ON b.a = a.id`,
		pin + `DELETE IGNORE a FROM b STRAIGHT_JOIN a ON b.a = a.id`, pin + `UPDATE IGNORE a STRAIGHT_JOIN b ON b.a = a.id SET b.id = b.id + 10`,
		`DELETE FROM a WHERE id IN (SELECT a FROM b JOIN c ON c.b = b.id WHERE c.id < 5)`,
		`DELETE a, b, c FROM a STRAIGHT_JOIN b ON b.a = a.id STRAIGHT_JOIN c ON c.b = b.id WHERE c.id <> 2`,
		`DELETE a, b, c FROM c STRAIGHT_JOIN b ON c.b = b.id STRAIGHT_JOIN a ON b.a = a.id WHERE c.id <> 2`,
		`UPDATE a STRAIGHT_JOIN b ON b.a = a.id SET a.id = a.id + 10, b.v = 1`, `UPDATE b STRAIGHT_JOIN a ON b.a = a.id SET a.id = a.id + 10, b.v = 1`,
		`LOCK TABLES a WRITE; DELETE FROM a WHERE id = 1; UPDATE a SET id = 9 WHERE id = 2; UNLOCK TABLES`,
		`LOCK TABLES a WRITE, b WRITE, c WRITE; SELECT * FROM c; DELETE FROM a WHERE id = 1; DELETE FROM c WHERE id = 4; DELETE FROM b; UNLOCK TABLES`,
		`SET sql_select_limit = 0; DELETE FROM a WHERE id = 3; SET sql_select_limit = 1; DELETE FROM a; SET sql_select_limit = DEFAULT`,
		`SET sql_safe_updates = 1, sql_mode = 'ANSI,TRADITIONAL'; DELETE FROM a WHERE id = 1; SET sql_safe_updates = 0, sql_mode = DEFAULT`,
		`/*M! SET STATEMENT foreign_key_checks = 0 FOR */ DELETE /*+ SET_VAR(foreign_key_checks = OFF) */ FROM a WHERE id = 1`,
		`SET foreign_key_checks = 0; DELETE FROM a WHERE id = 1; UPDATE b SET id = 9 WHERE id = 3; SET foreign_key_checks = 1;
			UPDATE a SET id = 1 WHERE id = 3; DELETE FROM a`,
	} {
		r.agree(write, `DELETE FROM pin; `+fillChain)
	}
	r.exec(pin + `BEGIN`)
	for _, write := range []string{`DELETE FROM a ORDER BY id DESC`, `UPDATE a SET id = 9 ORDER BY id DESC`, `REPLACE INTO a VALUES (1, 3, 0)`} {
		if _, err := r.db.DB.Exec(write); err == nil {
			t.Fatalf("%s did not fail after its first cascade", write)
		}
	}
	r.agree(`DELETE FROM a WHERE id = 2; COMMIT`)
	r.must(r.c.Release(t.Context(), "a"))
	r.clean()
}

func TestCascadeAfterTheApplicationsTriggers(t *testing.T) {
	r := newChain(t)
	r.exec(`CREATE TRIGGER adopt BEFORE DELETE ON b FOR EACH ROW UPDATE c SET b = IF(id = 1, 5, b), v = 1 WHERE b = OLD.id`,
		`CREATE TRIGGER count AFTER UPDATE ON b FOR EACH ROW UPDATE c SET v = v + 1 WHERE b = NEW.id`,
		`CREATE TRIGGER tidy AFTER DELETE ON a FOR EACH ROW DELETE FROM b WHERE a IS NULL`)
	r.install("a", "c")
	r.agree(`UPDATE b SET id = 9 WHERE id = 2`, `DELETE FROM b WHERE id = 1`, `DELETE FROM a WHERE id = 1`)
	for range 2 {
		r.exec(`DROP TRIGGER IF EXISTS shift`, `CREATE TRIGGER shift BEFORE UPDATE ON b FOR EACH ROW SET NEW.id = NEW.id + 100`)
		r.resets(true)
		r.install("a", "c")
		r.agree(`UPDATE b SET v = 1`)
	}
}

func TestCascadeFromTheChildsOwnTriggers(t *testing.T) {
	r := newChain(t)
	r.exec(`CREATE TRIGGER count AFTER INSERT ON c FOR EACH ROW UPDATE b SET v = v + 1 WHERE id = NEW.b`,
		`CREATE TRIGGER prune AFTER DELETE ON c FOR EACH ROW DELETE FROM b WHERE id = OLD.b`)
	r.install("a", "b", "c")
	r.agree(`INSERT INTO c VALUES (7, 1, 0)`, `DELETE FROM c WHERE id = 1`, `DELETE FROM c`)
}

func TestCascadeOfTextKeys(t *testing.T) {
	t.Parallel()
	r := newCaptureRig(t, "mysql")
	r.exec(`CREATE TABLE p (k VARCHAR(9), n BINARY(2), PRIMARY KEY (k, n)) CHARSET latin1 COLLATE latin1_german1_ci`,
		`CREATE TABLE m (k VARCHAR(20), n BINARY(2), PRIMARY KEY (k, n), FOREIGN KEY (k, n) REFERENCES p (k, n)`+cascading+`)
			CHARSET latin1 COLLATE latin1_german1_ci`,
		`CREATE TABLE t (id INT PRIMARY KEY, k VARCHAR(9) CHARSET latin1 COLLATE latin1_german1_ci, n BINARY(2), d DOUBLE DEFAULT 0.1, f FLOAT DEFAULT 0.7,
			at TIMESTAMP(6) NOT NULL DEFAULT '2020-01-01' ON UPDATE CURRENT_TIMESTAMP(6), twice INT AS (id * 2) VIRTUAL, j JSON, long_text LONGTEXT,
			FOREIGN KEY (k, n) REFERENCES m (k, n) ON DELETE SET NULL ON UPDATE SET NULL)`,
		`INSERT INTO p VALUES ('ab', 'x'), ('cd', 'x'), ('ef', 'x'), ('gh', 'x')`, `INSERT INTO m VALUES ('AB', 'x'), ('Cd ', 'x'), ('éf', 'x'), ('gh', 'x')`,
		`INSERT INTO t (id, k, n, j, long_text) VALUES (1, 'äb', 'x', '[1.0]', REPEAT('é', 70000)), (2, 'cd', 'x', NULL, ''), (3, 'EF', 'x', NULL, NULL),
			(4, 'gh', 'x', NULL, ';:,')`)
	r.install("a", "t", "m")
	r.agree(`UPDATE p SET k = 'AB' WHERE k = 'ab'`, `UPDATE p SET n = 'y' WHERE k = 'cd'`, `UPDATE p SET k = 'Éf' WHERE k = 'ef'`,
		`UPDATE p SET k = 'gh ' WHERE k = 'gh'`, `DELETE FROM p`)
}

func TestCascadeWithHostileNames(t *testing.T) {
	t.Parallel()
	r := newCaptureRig(t, "mysql")
	const name = "\"'``; -- ?%s */ \\é.x"
	sql := strings.NewReplacer("{p}", "`p"+name+"`", "{k}", "`k"+name+"`").Replace
	r.exec(sql(`CREATE TABLE {p} (_mediator_token INT PRIMARY KEY, {k} INT, UNIQUE KEY {k} ({k}))`),
		sql(`CREATE TABLE old (_mediator_rows INT PRIMARY KEY, {k} INT, CONSTRAINT {p} FOREIGN KEY ({k}) REFERENCES {p} ({k})`+cascading+`)`),
		sql(`INSERT INTO {p} VALUES (1, 1)`), `INSERT INTO old VALUES (1, 1)`)
	r.install("a", "old")
	r.agree(sql(`UPDATE {p} SET {k} = 2`), sql(`DELETE FROM {p}`))
}

func TestCascadeWithinOneTable(t *testing.T) {
	t.Parallel()
	r := newCaptureRig(t, "mysql")
	r.exec(`CREATE TABLE t (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES t (id)`+cascading+`)`, `INSERT INTO t VALUES (1, NULL)`)
	for id := 2; id <= 20; id++ {
		r.exec(fmt.Sprintf("INSERT INTO t VALUES (%d, %d)", id, id-1))
	}
	r.install("a", "t")
	if _, err := r.db.DB.Exec(`DELETE FROM t WHERE id = 1`); err == nil {
		t.Fatal("InnoDB followed 19 levels")
	}
	r.agree(`DELETE FROM t WHERE id = 7`, `UPDATE t SET up = 6 WHERE id = 1`, `DELETE FROM t WHERE id = 3`, `INSERT INTO t VALUES (1, 1)`, `DELETE FROM t`)
}

func TestCascadeThatCannotBeRecordedResets(t *testing.T) {
	t.Parallel()
	r := newCaptureRig(t, "mysql")
	r.exec(`CREATE TABLE p (id INT PRIMARY KEY, v INT)`, `INSERT INTO p VALUES (1, 0), (2, 0), (3, 0)`,
		`CREATE TABLE derived (id INT PRIMARY KEY, p INT, g INT AS (p + 1) VIRTUAL, FOREIGN KEY (p) REFERENCES p (id)`+cascading+`)`,
		`CREATE TABLE huge (id INT PRIMARY KEY, p INT, b LONGBLOB, FOREIGN KEY (p) REFERENCES p (id)`+cascading+`)`,
		`CREATE TABLE bush (id INT PRIMARY KEY, l INT, r INT, FOREIGN KEY (l) REFERENCES bush (id) ON DELETE CASCADE,
			FOREIGN KEY (r) REFERENCES bush (id) ON DELETE CASCADE)`,
		`INSERT INTO derived (id, p) VALUES (1, 1)`, `INSERT INTO huge VALUES (1, 2, REPEAT('x', @@max_allowed_packet DIV 2 + 1))`,
		`INSERT INTO bush (id, l) VALUES (1, NULL), (2, 1), (3, 2), (4, 3), (5, 4), (6, 5), (7, 6), (8, 7), (9, 8), (10, 9), (11, 10)`)
	var err error
	r.watches, err = r.c.Install(t.Context(), hourLease("a"), r.tables("derived", "huge", "bush"))
	r.must(err)
	r.poll()
	for write, want := range map[string][]bool{
		`UPDATE p SET v = 1, id = IF(id = 3, 4, id)`: {false, false, false},
		`UPDATE p SET id = 9 WHERE id = 1`:           {true, false, false},
		`DELETE FROM p WHERE id = 2`:                 {false, true, false},
		`DELETE FROM bush WHERE id = 1`:              {false, false, true},
	} {
		r.exec(write)
		r.resets(want...)
	}
}

func TestCascadeRefusals(t *testing.T) {
	t.Parallel()
	r, elsewhere := newCaptureRig(t, "mysql"), newCaptureRig(t, "mysql")
	elsewhere.create("far")
	r.db.DB.SetMaxOpenConns(1)
	r.exec(`SET foreign_key_checks = 0 /*!80400 , restrict_fk_on_non_standard_key = OFF */`,
		`CREATE TABLE p (id INT PRIMARY KEY, loose INT, e ENUM('a', 'b') UNIQUE, at TIMESTAMP NULL UNIQUE, KEY (loose))`)
	for i, c := range []struct{ columns, reference, cause string }{
		{"k INT", "p (loose) ON DELETE CASCADE", "not unique"},
		{"k INT", elsewhere.db.Name + ".far (id) ON DELETE CASCADE", "another database"},
		{"k INT", "gone (id) ON DELETE CASCADE", "missing"},
		{"k ENUM('b', 'a')", "p (e) ON UPDATE CASCADE", "different types"},
		{"k TIMESTAMP NULL", "p (at) ON DELETE CASCADE", "time zone"},
		{"k INT, g INT AS (k + 1) VIRTUAL", "p (id) ON DELETE SET NULL", "g is generated"},
		{"k INT, FOREIGN KEY (k) REFERENCES p (id) ON DELETE CASCADE", "p (id) ON DELETE SET NULL", "shares"},
	} {
		name := fmt.Sprint("t", i)
		r.exec(fmt.Sprintf("CREATE TABLE %s (id INT PRIMARY KEY, %s, CONSTRAINT falls%d FOREIGN KEY (k) REFERENCES %s)", name, c.columns, i, c.reference))
		_, err := r.c.Install(t.Context(), hourLease("a"), r.tables(name))
		r.fails(err, fmt.Sprint("falls", i), c.cause)
	}
	r.exec(`CREATE TABLE deep (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES t1 (id) ON DELETE CASCADE)`,
		`CREATE TABLE spared (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES t1 (id) ON UPDATE CASCADE)`,
		`CREATE TABLE heap (k INT, FOREIGN KEY (k) REFERENCES p (id) ON DELETE CASCADE)`)
	r.fails(r.c.Check(t.Context(), r.tables("deep")[0]), "falls1", "another database")
	r.fails(r.c.Check(t.Context(), r.tables("heap")[0]), "add a primary key")
	r.must(r.c.Check(t.Context(), r.tables("spared")[0]))
	r.clean()
	r.exec(`DROP TABLE t1`)
}

func TestCascadeNoticesSchemaChanges(t *testing.T) {
	r := newChain(t)
	r.db.DB.SetMaxOpenConns(1)
	r.create("top", "u")
	const unchecked = `SET foreign_key_checks = 0; %s; SET foreign_key_checks = 1`
	for _, change := range []string{
		`DROP TRIGGER _mediator_TAG_before_delete_2`,
		`DROP TRIGGER _mediator_TAG_after_update_1`,
		`ALTER TABLE c RENAME COLUMN v TO w`,
		`ALTER TABLE b RENAME COLUMN a TO up`,
		`ALTER TABLE b RENAME COLUMN id TO k`,
		`RENAME TABLE b TO middle`,
		fmt.Sprintf(unchecked, `ALTER TABLE a ADD FOREIGN KEY (code) REFERENCES top (id) ON DELETE CASCADE`),
		`ALTER TABLE b DROP FOREIGN KEY b_a`,
		fmt.Sprintf(unchecked, `ALTER TABLE b ADD CONSTRAINT b_a FOREIGN KEY (up) REFERENCES a (id)`+cascading),
		// The catalog tells the time of an ALTER TABLE in whole seconds.
		`DO SLEEP(1); ALTER TABLE b DROP FOREIGN KEY b_a; ` + fmt.Sprintf(unchecked, `ALTER TABLE b ADD CONSTRAINT b_a FOREIGN KEY (up) REFERENCES a (id)`+cascading),
		`DROP TABLE c`,
	} {
		t.Log(change)
		r.install("a", "c", "u")
		r.agree(`DELETE FROM top; DELETE FROM a; DELETE FROM b; INSERT INTO top (id) VALUES (1), (2), (3); ` + fillChain)
		r.exec(strings.ReplaceAll(change, "TAG", r.watches[0].Tag))
		r.resets(true, false)
		r.exec(`UPDATE a SET id = 9 WHERE id = 3`, `DELETE FROM a WHERE id = 2`)
		if strings.HasSuffix(change, "middle") {
			r.exec(`RENAME TABLE middle TO b`)
		}
		r.must(r.c.Expire(t.Context()))
		r.exec(`LOCK TABLES a WRITE; DELETE FROM a WHERE id = 9; UNLOCK TABLES`)
	}
	r.must(r.c.Release(t.Context(), "a"))
	r.clean()
}

func TestCascadeTriggersGoWithTheirLastLease(t *testing.T) {
	r := newChain(t)
	other := r.process(member.Spec{})
	other.install("parent", "b")
	alone := r.traces()
	r.install("first", "c")
	r.install("second", "a", "c")
	r.must(r.c.Release(t.Context(), "first"))
	r.agree(`DELETE FROM a WHERE id = 1`)
	r.must(r.c.Release(t.Context(), "second"))
	if left := r.traces(); !slices.Equal(slices.Sorted(slices.Values(left)), slices.Sorted(slices.Values(alone))) {
		t.Fatalf("%q are left, want %q", left, alone)
	}
	other.agree(`DELETE FROM a WHERE id = 2`)
	r.exec(`DROP TABLE _mediator_log`, `DELETE FROM a`, `UPDATE _mediator_lease SET expires = 0`)
	r.must(r.c.Expire(t.Context()))
	r.clean()
}

// A BEFORE trigger of the test's own, which runs after capture's, holds the
// delete between the reading of the children and the cascade.
func TestCascadeLocksAsInnoDBWill(t *testing.T) {
	r := newChain(t)
	r.exec(`CREATE TABLE d (id INT PRIMARY KEY, code INT, FOREIGN KEY (code) REFERENCES a (code) ON DELETE CASCADE)`, `INSERT INTO d VALUES (1, 1)`)
	r.install("a", "c", "d")
	gate, arrived := "'"+r.db.Name+" gate'", "'"+r.db.Name+" arrived'"
	r.exec(`CREATE TRIGGER hold BEFORE DELETE ON a FOR EACH ROW DO GET_LOCK(` + arrived + `, 0), GET_LOCK(` + gate + `, 120)`)
	probe, err := r.db.DB.Conn(t.Context())
	r.must(err)
	defer probe.Close()
	r.must(member.ExecAll(t.Context(), probe, `DO GET_LOCK(`+gate+`, 0)`, `SET innodb_lock_wait_timeout = 1`))
	done := make(chan error, 1)
	go func() {
		_, err := r.db.DB.Exec(`SET TRANSACTION ISOLATION LEVEL READ COMMITTED; DELETE FROM a WHERE id = 1`)
		done <- err
	}()
	for len(done) == 0 && r.column(`SELECT IS_FREE_LOCK(` + arrived + `)`)[0] == "1" {
		time.Sleep(5 * time.Millisecond)
	}
	for statement, waits := range map[string]bool{
		`SELECT v FROM c WHERE id = 3 LOCK IN SHARE MODE`: true,
		`INSERT INTO c VALUES (9, 2, 0)`:                  true,
		`INSERT INTO d VALUES (9, 1)`:                     true,
		`UPDATE c SET v = 1 WHERE id = 4`:                 false,
		`INSERT INTO d VALUES (8, 2)`:                     false,
	} {
		if _, err := probe.ExecContext(t.Context(), statement); (err != nil) != waits || waits && !strings.Contains(err.Error(), "1205") {
			t.Errorf("%s gave %v, want it to wait: %v", statement, err, waits)
		}
	}
	r.must(errors.Join(member.ExecAll(t.Context(), probe, `DO RELEASE_ALL_LOCKS()`), <-done))
	r.exec(`DROP TRIGGER hold`)
	r.same("the delete")
}

func TestCascadeReadsCurrentRows(t *testing.T) {
	r := newChain(t)
	r.install("a", "c")
	old, err := r.db.DB.Begin()
	r.must(err)
	defer old.Rollback()
	r.must(member.ExecAll(t.Context(), old, `SELECT * FROM c`))
	r.agree(`UPDATE c SET v = 1`, `INSERT INTO c VALUES (9, 2, 0)`, `UPDATE b SET a = 1 WHERE id = 5`)
	r.must(member.ExecAll(t.Context(), old, `DELETE FROM a WHERE id = 1`))
	r.must(old.Commit())
	r.same("a delete under an older snapshot")
}

// Only a read fails on a table that is newer than its snapshot; a cascade does not.
func TestCascadeToARebuiltTableSucceeds(t *testing.T) {
	r := newChain(t)
	r.create("u")
	r.install("a", "c")
	old, err := r.db.DB.Begin()
	r.must(err)
	defer old.Rollback()
	r.must(member.ExecAll(t.Context(), old, `SELECT * FROM u`))
	r.exec(`ALTER TABLE c FORCE, ALGORITHM = COPY`)
	r.install("a", "c")
	r.must(errors.Join(member.ExecAll(t.Context(), old, `DELETE FROM a WHERE id = 1`), old.Commit()))
	r.resets(true)
}
