package trigger_test

import (
	"database/sql/driver"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"modernc.org/sqlite"

	"github.com/mediator/mediator/internal/member"
)

func TestCaptureSQLiteTypes(t *testing.T) {
	r := newCaptureRig(t, "sqlite")
	r.exec(`CREATE TABLE t (id INTEGER PRIMARY KEY, a REAL, b TEXT, c BLOB, d, e DECIMAL(10,2), f BOOLEAN, g TIMESTAMP, h DATE, i JSON,
		j INTEGER AS (id / 2), k TEXT AS (b || '!') STORED)`)
	r.install("a", "t")
	r.agree(`INSERT INTO t (id) VALUES (-9223372036854775808)`,
		`INSERT INTO t VALUES (1, 2, 'a' || char(0) || ',😀', x'00ff', 1.0, 1.5, 1, '2020-01-01 01:02:03.5+02:00', '2020-02-29', '{"a": 1}'),
			(2, 9e999, '', x'', 'n', 7, 0, 1600000000, NULL, NULL), (3, -9e999, 5, NULL, x'01', '0.10', 'true', 2459000.5, NULL, NULL),
			(4, 5e-324, CAST(x'ff' AS TEXT), zeroblob(3), 7, NULL, NULL, '2020-01-01T00:00:00Z', NULL, 3)`)
	random := rand.New(rand.NewPCG(2, 3))
	for range 500 {
		_, err := r.db.DB.Exec(`INSERT INTO t (a) VALUES (?)`, math.Float64frombits(random.Uint64()))
		r.must(err)
	}
	r.agree(`UPDATE t SET id = id + 5000`, `DELETE FROM t`)
	r.exec(`INSERT INTO t (a) VALUES ('not a number')`)
	r.resets(true)
}

func TestCaptureSQLiteWideTable(t *testing.T) {
	r := newCaptureRig(t, "sqlite")
	r.create("narrow")
	r.install("a", "narrow")
	r.exec("UPDATE narrow SET v = 0, s = '1'")
	columns := make([]string, 1100)
	for i := range columns {
		columns[i] = fmt.Sprintf("w%d INTEGER DEFAULT %[1]d", i)
	}
	r.exec("CREATE TABLE wide (" + strings.Join(columns, ", ") + ")")
	other := r.process(member.Spec{})
	other.install("b", "wide")
	other.agree("INSERT INTO wide DEFAULT VALUES")
	r.agree("DELETE FROM narrow")
}

// Each schema has a table t (id, a, b) in which small values soon conflict.
var conflictingSchemas = map[string]string{
	"rowid":         `CREATE TABLE t (id INTEGER PRIMARY KEY, a INTEGER UNIQUE, b TEXT COLLATE NOCASE UNIQUE)`,
	"hidden rowid":  `CREATE TABLE t (id INT NOT NULL UNIQUE, a INTEGER, b TEXT, _rowid_ INTEGER, UNIQUE (a, b))`,
	"without rowid": `CREATE TABLE t (id INTEGER, a INTEGER UNIQUE, b TEXT, PRIMARY KEY (b COLLATE NOCASE, id)) WITHOUT ROWID`,
	"declared":      `CREATE TABLE t (id INTEGER PRIMARY KEY ON CONFLICT REPLACE, a INTEGER UNIQUE ON CONFLICT IGNORE, b TEXT UNIQUE ON CONFLICT REPLACE)`,
	"defaults":      `CREATE TABLE t (id INTEGER PRIMARY KEY, a INTEGER NOT NULL DEFAULT (1 + 1) UNIQUE, b TEXT NOT NULL DEFAULT x UNIQUE)`,
	"generated":     `CREATE TABLE t (id INTEGER PRIMARY KEY, a INTEGER, b TEXT, g TEXT AS (a % 2 || b) UNIQUE)`,
	"expressions": `CREATE TABLE t (id INTEGER PRIMARY KEY, a INTEGER, b TEXT);
		CREATE UNIQUE INDEX "i(" ON t (lower("b") || ',)' DESC, /* , */ a>=2.5e0) WHERE t.a <> 0 -- why
		; CREATE UNIQUE INDEX j ON t (b COLLATE NOCASE) WHERE (a IS NULL)`,
	"own parent": `CREATE TABLE t (id INTEGER PRIMARY KEY, a INTEGER UNIQUE, b TEXT, p INTEGER REFERENCES t ON DELETE SET NULL ON UPDATE CASCADE);
		CREATE TRIGGER adopt AFTER INSERT ON t BEGIN UPDATE t SET p = (SELECT min(id) FROM t WHERE id <> NEW.id) WHERE id = NEW.id; END`,
	"other triggers": `CREATE TABLE t (id INTEGER PRIMARY KEY, a INTEGER UNIQUE, b TEXT, n INTEGER DEFAULT 0); CREATE TABLE audit (id);
		CREATE TRIGGER note BEFORE UPDATE ON t BEGIN INSERT INTO audit VALUES (OLD.id); SELECT RAISE(IGNORE) WHERE NEW.a = 3; END;
		CREATE TRIGGER touch AFTER UPDATE OF a, b ON t BEGIN UPDATE t SET n = n + 1 WHERE id = NEW.id; END;
		CREATE TRIGGER stop AFTER INSERT ON t WHEN NEW.a = 1 BEGIN SELECT RAISE(IGNORE); END`,
}

func TestCaptureSQLiteConflicts(t *testing.T) {
	for name, schema := range conflictingSchemas {
		for recursive := range 2 {
			t.Run(fmt.Sprint(name, " ", recursive), func(t *testing.T) {
				r := newCaptureRig(t, "sqlite")
				r.db.DB.SetMaxOpenConns(1)
				r.exec(schema, fmt.Sprint("PRAGMA recursive_triggers = ", recursive), "PRAGMA foreign_keys = 1")
				r.install("a", "t")
				random := rand.New(rand.NewPCG(4, uint64(recursive)))
				resets := 0
				for range 150 {
					statement := conflictingWrite(random)
					if _, err := r.db.DB.Exec(statement); err != nil && !strings.Contains(err.Error(), "constraint failed") {
						t.Fatalf("%s: %v", statement, err)
					}
					// Evictions that cascade within the table may cost a reset, but rarely.
					if name == "own parent" && resets < 15 && r.interrupted() {
						resets++
						r.install("a", "t")
					}
					r.same(statement)
				}
			})
		}
	}
}

// interrupted reports whether the next poll is a reset.
func (r *captureRig) interrupted() bool {
	_, deltas, err := pollAll(r.Context(), r.c, r.position, r.watches)
	r.must(err)
	return deltas[0].Reset != nil
}

func TestCaptureSQLiteEvictionOfOwnParent(t *testing.T) {
	for _, action := range []string{"CASCADE", "SET NULL"} {
		r := newCaptureRig(t, "sqlite")
		r.db.DB.SetMaxOpenConns(1)
		r.exec(`PRAGMA foreign_keys = 1`, `CREATE TABLE t (id INTEGER PRIMARY KEY, a INTEGER UNIQUE, p INTEGER REFERENCES t ON DELETE `+action+`)`,
			`INSERT INTO t VALUES (1, 1, NULL), (2, 2, 1), (3, 3, NULL), (4, 4, 3)`)
		r.install("a", "t")
		r.agree(`REPLACE INTO t VALUES (5, 3, NULL)`)
		_, _ = r.db.DB.Exec(`UPDATE OR REPLACE t SET a = 1, p = NULL WHERE id = 2`) // Some versions of SQLite refuse it.
		if !r.interrupted() {
			r.same(action)
		}
	}
}

func conflictingWrite(random *rand.Rand) string {
	one := func(of ...string) string { return of[random.IntN(len(of))] }
	id := func() string { return one("1", "2", "3", "4", "5", "-1") }
	a := func() string { return one("0", "1", "2", "'2'", "3", "4", "NULL") }
	b := func() string { return one("'x'", "'X'", "'y'", "'z'", "1", "NULL") }
	row := func() string { return "(" + one(id(), id(), "NULL") + ", " + a() + ", " + b() + ")" }
	clause := one("", "OR REPLACE", "OR REPLACE", "OR REPLACE", "OR IGNORE", "OR FAIL")
	insert := "INSERT " + clause + " INTO t (id, a, b) VALUES " + row() + ", " + row()
	update := "UPDATE " + clause + " t SET " + one("id = "+id(), "a = "+a(), "b = "+b(), "a = a + 1", "id = id + 1")
	return one(insert, insert, insert+" ON CONFLICT DO NOTHING", insert+" ON CONFLICT DO UPDATE SET b = excluded.b",
		update, update+" WHERE id = "+id(), update+" WHERE a = "+a(), "DELETE FROM t WHERE a = "+a())
}

func TestCaptureSQLiteTriggerOrder(t *testing.T) {
	r := newCaptureRig(t, "sqlite")
	r.create("t")
	r.install("a", "t")
	r.agree(`CREATE INDEX plain ON t (v)`)
	r.exec(`CREATE TRIGGER stop AFTER INSERT ON t BEGIN SELECT RAISE(IGNORE); END`)
	r.resets(true)
	r.install("a", "t")
	r.agree(`INSERT INTO t VALUES (3, 3, '')`, `VACUUM`, `INSERT INTO t VALUES (4, 4, '')`)
	if _, err := r.db.DB.Exec(`ALTER TABLE t DROP COLUMN s`); (err != nil) != r.c.BlocksDDL() {
		t.Fatalf("dropping a column gave %v", err)
	}
}

func TestCaptureSQLiteRefusals(t *testing.T) {
	r := newCaptureRig(t, "sqlite")
	r.create("t", "u", "v")
	r.exec(`CREATE VIRTUAL TABLE words USING fts5(word)`, `CREATE TABLE hidden (rowid, oid, _rowid_)`,
		`CREATE TABLE late (id INTEGER PRIMARY KEY, a INTEGER NOT NULL DEFAULT 1, g INTEGER AS (h * 2) UNIQUE, h INTEGER AS (A))`,
		`CREATE TABLE early (id INTEGER PRIMARY KEY); CREATE UNIQUE INDEX third ON early (id % 3)`,
		`CREATE TRIGGER there BEFORE INSERT ON t BEGIN DELETE FROM "U"; END`,
		`CREATE TRIGGER back AFTER DELETE ON u BEGIN UPDATE [t] SET v = 0; END`,
		`CREATE TRIGGER revive AFTER DELETE ON v BEGIN INSERT INTO v VALUES (OLD.id, 0, ''); END`)
	for name, cause := range map[string]string{"words": "virtual", "hidden": "rowid", "t": "there", "v": "revive", "late": "unique index", "early": "third"} {
		r.fails(r.c.Check(t.Context(), r.tables(name)[0]), name, cause)
	}
	r.must(r.c.Check(t.Context(), r.tables("u")[0]))
}

// rowsSeen counts the calls of the SQL function seen.
var rowsSeen atomic.Int64

func init() {
	sqlite.MustRegisterDeterministicScalarFunction("seen", 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		rowsSeen.Add(1)
		return args[0], nil
	})
}

func TestCaptureSQLiteScansNoTableForAWrite(t *testing.T) {
	const rows = 1000
	r := newCaptureRig(t, "sqlite")
	r.exec("CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER, s TEXT UNIQUE)", "CREATE UNIQUE INDEX by_v ON t (seen(v))",
		fmt.Sprintf("WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) INSERT INTO t SELECT i, i, i FROM n", rows))
	r.install("a", "t")
	rowsSeen.Store(0)
	r.agree("INSERT INTO t VALUES (0, 0, '0')", "REPLACE INTO t VALUES (1, 2, '3')", "REPLACE INTO t VALUES (4, 4, '4')", "UPDATE OR REPLACE t SET v = 6, s = '6' WHERE id = 5")
	if n := rowsSeen.Load(); n >= rows {
		t.Errorf("four writes looked at %d rows", n)
	}
}
