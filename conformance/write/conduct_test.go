package write

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// twins is a member that is written with the help of another's table src, and
// an oracle that has it all.
type twins struct {
	stockroom
	contents []string
}

const srcTable = `CREATE TABLE src (id integer PRIMARY KEY, k varchar(20), n integer);
	INSERT INTO src VALUES (1, 'Ann', 10), (2, 'bob', 20), (3, NULL, 30), (4, 'ANN', 40)`

func newTwins(t *testing.T, k *harness.Kind, setup string, contents ...string) twins {
	dialect := k
	if k == harness.SQLite {
		dialect = harness.Postgres
	}
	s := stockroom{target: harness.NewMember(t, "store", k, setup), oracle: harness.NewMember(t, "oracle", k, setup, srcTable)}
	s.Mediator = harness.Open(t, "mediator.dialect="+dialect.Name, s.target, harness.NewMember(t, "depot", k.Other(), srcTable))
	return twins{s, contents}
}

// same runs writes on both sides, and compares their results and the tables. One that starts with ! must fail.
func (w twins) same(t *testing.T, statements ...string) {
	t.Helper()
	for _, text := range statements {
		w.sameOn(t, w.Client, text)
		w.expectSameContents(t, text)
	}
}

func (w twins) sameOn(t *testing.T, c harness.Client, text string) {
	t.Helper()
	text, fails := strings.CutPrefix(text, "!")
	want, wantErr := w.effect(t, w.oracle.Direct(), text, nil)
	got, err := w.effect(t, c, text, nil)
	if (wantErr != nil) != fails || (err != nil) != fails || !fails && got != want {
		t.Errorf("%s\n got %.300s, %v\nwant %.300s, %v", text, got, err, want, wantErr)
	}
}

func (w twins) expectSameContents(t *testing.T, after string) {
	t.Helper()
	for _, query := range w.contents {
		if diff := harness.DiffRows(w.target.Direct().Query(t, query).Rows, w.oracle.Direct().Query(t, query).Rows, false); diff != "" {
			t.Fatalf("after %s\n%s: %s", after, query, diff)
		}
	}
}

// pgTrigger is a PostgreSQL trigger on the table t.
func pgTrigger(name, when, body string) string {
	return fmt.Sprintf("; CREATE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s; END $$;"+
		"CREATE TRIGGER %[1]s %[3]s EXECUTE FUNCTION %[1]s()", name, body, when)
}

const (
	keyedTable = "CREATE TABLE t (id integer PRIMARY KEY, k varchar(20), n integer); CREATE TABLE log (what varchar(40))"
	fromSrc    = "INSERT INTO t SELECT id, k, n FROM src WHERE id > 0 ORDER BY id "
	oneOfSrc   = "INSERT INTO t SELECT id, k, n FROM src WHERE id = 1 "
	addUp      = "ON CONFLICT (id) DO UPDATE SET n = t.n + excluded.n, k = excluded.k"
)

var tableAndLog = []string{"SELECT * FROM t", "SELECT * FROM log"}

func TestUpsertFiresInsertTriggersOnce(t *testing.T) {
	t.Parallel()
	const before = "BEFORE INSERT ON t FOR EACH ROW"
	upserts := []string{
		oneOfSrc + addUp, oneOfSrc + "ON CONFLICT (id) DO NOTHING", fromSrc + "ON CONFLICT DO NOTHING", "DELETE FROM t WHERE id > 3",
		fromSrc + addUp + " RETURNING id, k, n", fromSrc + addUp + " WHERE excluded.n > 25", fromSrc + "ON CONFLICT (id) DO NOTHING RETURNING id",
	}
	for name, setup := range map[string]string{
		"files rows elsewhere": keyedTable + pgTrigger("f", before, "INSERT INTO log VALUES (NEW.id); RETURN NULL"),
		"files rows in a child": keyedTable + "; INSERT INTO t VALUES (2, 'own', 0); CREATE TABLE child () INHERITS (t); INSERT INTO child VALUES (2, 'child', 0)" +
			pgTrigger("f", before, "IF NEW.id = 2 THEN RETURN NEW; END IF; INSERT INTO child VALUES (NEW.*); RETURN NULL"),
		"skips a stored key":  keyedTable + "; INSERT INTO t VALUES (2, 'x', 1)" + pgTrigger("f", before, "IF NEW.id = 2 THEN RETURN NULL; END IF; RETURN NEW"),
		"changes key and row": keyedTable + pgTrigger("f", before, "INSERT INTO log VALUES (NEW.id); NEW.id = NEW.id + 1; NEW.n = NEW.n * 2; RETURN NEW"),
		"on a partition": `CREATE TABLE t (id integer PRIMARY KEY, k varchar(20), n integer) PARTITION BY RANGE (id); CREATE TABLE log (what text);
			CREATE TABLE p (n integer, k varchar(20), id integer NOT NULL); ALTER TABLE t ATTACH PARTITION p DEFAULT` +
			pgTrigger("f", "BEFORE INSERT ON p FOR EACH ROW", "INSERT INTO log VALUES (NEW.id); NEW.k = upper(NEW.k) || '\"(,'; RETURN NEW"),
	} {
		t.Run(name, func(t *testing.T) { newTwins(t, harness.Postgres, setup, tableAndLog...).same(t, upserts...) })
	}
	t.Run("makes two keys one", func(t *testing.T) {
		newTwins(t, harness.Postgres, keyedTable+pgTrigger("f", before, "NEW.id = 1; RETURN NEW"), tableAndLog...).same(t, "!"+fromSrc+addUp, oneOfSrc+addUp)
	})
	t.Run("comes later", func(t *testing.T) {
		w := newTwins(t, harness.Postgres, keyedTable, tableAndLog...)
		w.same(t, oneOfSrc+addUp)
		for _, m := range []harness.Member{w.target, w.oracle} {
			m.Exec(t, "SELECT 1"+pgTrigger("f", before, "INSERT INTO log VALUES (NEW.id); RETURN NULL"))
		}
		w.same(t, fromSrc+addUp)
	})
	t.Run("sqlite", func(t *testing.T) {
		newTwins(t, harness.SQLite, keyedTable+`; INSERT INTO t VALUES (2, 'x', 1);
			CREATE TRIGGER f BEFORE INSERT ON t BEGIN INSERT INTO log VALUES (NEW.id); SELECT RAISE(IGNORE) WHERE NEW.id IN (2, 3); END`,
			tableAndLog...).same(t, upserts...)
	})
	t.Run("mysql", func(t *testing.T) {
		const update = "ON DUPLICATE KEY UPDATE t.n = t.n + VALUES(n), t.k = VALUES(k)"
		newTwins(t, harness.MySQL, keyedTable+`; CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW BEGIN
			INSERT INTO log VALUES (NEW.id); SET NEW.id = NEW.id + 1, NEW.n = NEW.n * 2, NEW.k = CONCAT(NEW.k, 'é'); END;
			CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW INSERT INTO log VALUES ('update')`, tableAndLog...).same(t,
			oneOfSrc+update, oneOfSrc+update, fromSrc+update, fromSrc+"ON DUPLICATE KEY UPDATE t.n = t.n",
			strings.Replace(fromSrc, "INSERT", "INSERT IGNORE", 1), "UPDATE t JOIN src USING (id) SET t.n = t.n")
	})
}

func TestUpsertFollowsEveryKindOfKey(t *testing.T) {
	t.Parallel()
	const (
		byK     = "ON CONFLICT (k) DO UPDATE SET n = t.n + excluded.n"
		threeOf = "INSERT INTO t SELECT id + 10, k, n FROM src WHERE id < 4 ORDER BY id "
	)
	for name, c := range map[string]struct {
		setup      string
		statements []string
	}{
		"NULLS NOT DISTINCT": {"CREATE TABLE t (id integer, k text UNIQUE NULLS NOT DISTINCT, n integer)", []string{
			fromSrc + byK, fromSrc + byK + " RETURNING *", fromSrc + "ON CONFLICT (k) DO NOTHING", "INSERT INTO t (n) SELECT n FROM src WHERE id = 1 " + byK,
			"!INSERT INTO t SELECT id, NULL, n FROM src " + byK,
		}},
		"beside a deferrable key": {"CREATE TABLE t (id integer PRIMARY KEY, k text, n integer UNIQUE DEFERRABLE); INSERT INTO t VALUES (2, '', 10), (3, '', 20)", []string{
			"!" + oneOfSrc + addUp, fromSrc + "ON CONFLICT (id) DO UPDATE SET n = excluded.n", fromSrc + "ON CONFLICT (id) DO NOTHING",
			fromSrc + "ON CONFLICT (id) DO UPDATE SET n = 50 - excluded.n", "!" + fromSrc + "ON CONFLICT (n) DO NOTHING",
			"!" + threeOf + "ON CONFLICT DO NOTHING",
		}},
		"beside an exclusion and a partial index": {`CREATE TABLE t (id integer PRIMARY KEY, k text, n integer, EXCLUDE (n WITH =));
			CREATE UNIQUE INDEX ON t (lower(k)) WHERE id < 10; INSERT INTO t VALUES (1, 'x', 20)`, []string{
			"!" + fromSrc + addUp, "!" + fromSrc + "ON CONFLICT (id) DO NOTHING",
			"INSERT INTO t SELECT id, k, n FROM src WHERE id < 4 ORDER BY id ON CONFLICT (id) DO UPDATE SET n = excluded.n, k = excluded.k",
			fromSrc + "ON CONFLICT DO NOTHING",
		}},
		"citext": {"CREATE EXTENSION citext; CREATE TABLE t (id integer, k citext UNIQUE, n integer)", []string{
			"!" + fromSrc + byK, fromSrc + "ON CONFLICT (k) DO NOTHING", "INSERT INTO t SELECT id, upper(k), n FROM src WHERE id < 4 " + byK,
		}},
		"generated": {"CREATE TABLE t (id integer, k text, n integer, low text GENERATED ALWAYS AS (lower(k)) STORED UNIQUE)", []string{
			threeOf + "ON CONFLICT (low) DO UPDATE SET n = t.n + 1", threeOf + "ON CONFLICT (low) DO UPDATE SET n = t.n + 1",
		}},
		"rule that drops": {keyedTable + "; CREATE RULE r AS ON INSERT TO t DO INSTEAD NOTHING", []string{fromSrc + addUp}},
		"rule that files": {keyedTable + "; CREATE RULE r AS ON INSERT TO t DO INSTEAD INSERT INTO log VALUES (NEW.k)", []string{"!" + fromSrc + addUp, fromSrc}},
	} {
		t.Run(name, func(t *testing.T) { newTwins(t, harness.Postgres, c.setup, "SELECT * FROM t").same(t, c.statements...) })
	}
	t.Run("mysql", func(t *testing.T) {
		const update = "ON DUPLICATE KEY UPDATE t.n = t.n + VALUES(n)"
		newTwins(t, harness.MySQL, `CREATE TABLE t (id integer, secret integer DEFAULT 5 INVISIBLE, k varchar(20) UNIQUE, n integer)`,
			"SELECT id, secret, k, n FROM t").same(t, fromSrc+update, fromSrc+update)
		newTwins(t, harness.MySQL, `CREATE TABLE t (id integer PRIMARY KEY, k varchar(20), n integer, odd integer AS (n % 20) STORED UNIQUE)`,
			"SELECT * FROM t").same(t, "INSERT INTO t (id, k, n) SELECT id, k, n FROM src ORDER BY id ON DUPLICATE KEY UPDATE t.k = VALUES(k)")
	})
}

func TestKeyedWritesAreOneStatementWhereThatShows(t *testing.T) {
	t.Parallel()
	const rows = "; INSERT INTO t SELECT g, g + 1, g FROM generate_series(1, 700) g"
	t.Run("deferrable key", func(t *testing.T) {
		w := newTwins(t, harness.Postgres, "CREATE TABLE t (id integer PRIMARY KEY DEFERRABLE, up integer, n integer)"+rows, "SELECT * FROM t")
		const shift = "UPDATE t SET id = t.id + 1 FROM src WHERE src.id = 1"
		w.same(t, shift, "UPDATE t SET id = 900 - t.id, n = src.n FROM src WHERE src.id = 1 RETURNING t.id, up, src.k", "!UPDATE t SET id = src.id FROM src WHERE src.id = 1")
		tx, c := w.Begin(t)
		w.sameOn(t, c, shift)
		harness.Check(t, tx.Commit())
		w.expectSameContents(t, shift)
	})
	t.Run("foreign key to itself", func(t *testing.T) {
		newTwins(t, harness.Postgres, "CREATE TABLE t (id integer, up integer, n integer, PRIMARY KEY (id, n), UNIQUE (id))"+rows+
			"; ALTER TABLE t DROP CONSTRAINT t_id_key, ADD FOREIGN KEY (up, n) REFERENCES t NOT VALID; UPDATE t SET n = 0, up = nullif(id - 1, 0)", "SELECT * FROM t").
			same(t, "DELETE FROM t USING src WHERE src.id = 1")
	})
	t.Run("statement trigger and awkward values", func(t *testing.T) {
		newTwins(t, harness.Postgres, `CREATE DOMAIN code AS varchar(3); CREATE TYPE mood AS ENUM ('low', 'high'); CREATE TABLE log (what text);
			CREATE TABLE t (id integer PRIMARY KEY, up integer DEFAULT 3, n integer, c code, m mood, b bytea, s text, f real, j json, at timestamptz, i interval)`+rows+
			pgTrigger("f", "AFTER UPDATE OR DELETE ON t FOR EACH STATEMENT", "INSERT INTO log VALUES (TG_OP); RETURN NULL"), tableAndLog...).same(t,
			`UPDATE t SET up = DEFAULT, n = nullif(t.id % 2, 0), c = src.k, m = 'high', b = '\x00ff5c', s = t.id || '"\,{NULL}', f = 0.1, j = '{"a":  1.0}',
				at = '2020-01-02 03:04:05.678901+02', i = '1 mon -2 days 3 s' FROM src WHERE src.id = 1`,
			"!UPDATE t SET c = src.k || 'long' FROM src WHERE src.id = 1", "DELETE FROM t USING src WHERE src.id = 1 AND t.id > 5")
	})
}

func TestKeyedWritesReportWhatTriggersDid(t *testing.T) {
	t.Parallel()
	const table = "CREATE TABLE t (k varchar(20) PRIMARY KEY, id integer, n integer); CREATE TABLE log (what text); INSERT INTO t VALUES ('a', 1, 0), ('b', 2, 0), ('c', 3, 0)"
	statements := []string{
		"UPDATE t SET n = src.n FROM src WHERE src.id = t.id", "UPDATE t SET n = t.n + src.n FROM src WHERE src.id = t.id RETURNING t.k, t.n",
		"DELETE FROM t WHERE id IN (SELECT id FROM src WHERE id < 3) RETURNING k, n", "DELETE FROM t WHERE id IN (SELECT id FROM src)",
	}
	newTwins(t, harness.Postgres, table+pgTrigger("f", "BEFORE UPDATE OR DELETE ON t FOR EACH ROW",
		"IF OLD.id = 2 THEN RETURN NULL; ELSIF TG_OP = 'DELETE' THEN RETURN OLD; END IF; NEW.k = NEW.k || '+'; RETURN NEW"), tableAndLog...).same(t, statements...)
	newTwins(t, harness.SQLite, table+`; CREATE TRIGGER f BEFORE UPDATE ON t BEGIN SELECT RAISE(IGNORE) WHERE OLD.id = 2; END;
		CREATE TRIGGER g BEFORE DELETE ON t BEGIN SELECT RAISE(IGNORE) WHERE OLD.id = 2; END`, tableAndLog...).same(t, statements...)
	newTwins(t, harness.Postgres, table+"; CREATE RULE soft AS ON DELETE TO t DO INSTEAD UPDATE t SET n = -1 WHERE k = OLD.k", tableAndLog...).
		same(t, statements[0], "!"+statements[2], statements[3])
}

func TestKeyedWritesRefuseWhatTheyCannotName(t *testing.T) {
	t.Parallel()
	w := newTwins(t, harness.Postgres, keyedTable+`; CREATE TABLE child () INHERITS (t); ALTER TABLE child ALTER k DROP NOT NULL;
		INSERT INTO t VALUES (1, 'a', 1); INSERT INTO child VALUES (1, 'b', 2); CREATE VIEW v AS SELECT * FROM ONLY t`+
		pgTrigger("f", "INSTEAD OF INSERT OR UPDATE OR DELETE ON v FOR EACH ROW", "INSERT INTO log VALUES (TG_OP); RETURN NEW"), tableAndLog...)
	w.Refuses(t, "DELETE FROM t USING src WHERE src.id = t.id AND t.n = 1", "needs a primary key")
	w.Refuses(t, "UPDATE v SET n = src.n FROM src WHERE src.id = v.id", "needs a primary key")
	w.Refuses(t, "INSERT INTO v SELECT * FROM src ON CONFLICT DO NOTHING", "upsert into a view")
	w.same(t, "INSERT INTO v SELECT * FROM src", fromSrc+addUp)
}

func TestKeyedDeleteFollowsThePolicyForDelete(t *testing.T) {
	t.Parallel()
	store := harness.NewMember(t, "store", harness.Postgres, keyedTable, "INSERT INTO t SELECT g, '', g FROM generate_series(1, 4) g", "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
		"CREATE POLICY r ON t FOR SELECT USING (true)", "CREATE POLICY w ON t FOR UPDATE USING (id = 4)", "CREATE POLICY d ON t FOR DELETE USING (id < 4)")
	depot := harness.NewMember(t, "depot", harness.SQLite, srcTable)
	m := harness.Open(t, "", store.WithRights(t, "SELECT, UPDATE, DELETE ON t"), depot)
	const remove = "DELETE FROM t USING src WHERE src.id = t.id AND src.id IN (%s) RETURNING t.id"
	m.Expect(t, fmt.Sprintf(remove, "1, 4"), "1")
	m.Expect(t, "UPDATE t SET n = src.n FROM src WHERE src.id = t.id RETURNING t.id", "4")
	tx, c := m.Begin(t)
	c.Refuses(t, fmt.Sprintf(remove, "2"), "policies of t for DELETE and for UPDATE differ")
	harness.Check(t, tx.Rollback())
	tx, err := m.DB.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	harness.Check(t, err)
	harness.Client{On: tx}.Expect(t, fmt.Sprintf(remove, "2, 4"), "2")
	harness.Check(t, tx.Commit())
	_, owner := harness.Open(t, "", store, depot).Begin(t)
	owner.Expect(t, fmt.Sprintf(remove, "3, 4"), "3", "4")
}

func TestKeyedWritesReachRowsThatLackTheirKey(t *testing.T) {
	t.Parallel()
	if harness.NewMember(t, "probe", harness.Postgres).Direct().Query(t, "SELECT current_setting('server_version_num')::int >= 180000").Rows[0] != "true" {
		t.Skip("NOT NULL cannot be left unvalidated before PostgreSQL 18")
	}
	newTwins(t, harness.Postgres, `CREATE TABLE t (id integer UNIQUE, n integer); INSERT INTO t VALUES (1, 10), (NULL, 10), (NULL, 10), (2, 20), (NULL, 99);
		ALTER TABLE t ADD NOT NULL id NOT VALID`, "SELECT * FROM t").same(t,
		"UPDATE t SET n = t.n + src.n FROM src WHERE src.id = 2 AND t.id = 2 RETURNING t.*", "DELETE FROM t USING src WHERE src.n = t.n AND src.id = 1 RETURNING t.*",
		"!UPDATE t SET n = src.n FROM src WHERE src.id = 1", "DELETE FROM t WHERE n > (SELECT min(n) FROM src)")
}

func TestUpsertHeedsTriggersThatTheAccountCannotSee(t *testing.T) {
	t.Parallel()
	w := newTwins(t, harness.MySQL, keyedTable+"; CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW SET NEW.n = NEW.n * 2", tableAndLog...)
	w.Mediator = harness.Open(t, "mediator.dialect=mysql", w.target.WithRights(t, "SELECT, INSERT, UPDATE ON t"), harness.NewMember(t, "depot", harness.SQLite, srcTable))
	const upsert = fromSrc + "ON DUPLICATE KEY UPDATE t.n = t.n + VALUES(n)"
	w.same(t, upsert, upsert)
}

func TestUpsertCarriesEveryTypePastATrigger(t *testing.T) {
	t.Parallel()
	const values = `1, 1.50, 0.1, 0.1, '2020-01-02', '2020-01-02 03:04:05.678', '2020-01-02 03:04:05', '03:04:05', 'é', '{"a": 1}', NULL`
	columns := strings.Fields("d f g day at ts clock s j nothing")
	set := func(format string) string {
		var items []string
		for _, c := range columns {
			items = append(items, fmt.Sprintf(format, c))
		}
		return strings.Join(items, ", ")
	}
	const table = `CREATE TABLE t (id integer PRIMARY KEY, d decimal(9,2), f float4, g float8, day date, at %s(3), ts %s NULL, clock time, s text, j json, nothing integer);
		INSERT INTO t (id, nothing) VALUES (1, 1)`
	newTwins(t, harness.MySQL, fmt.Sprintf(table, "datetime", "timestamp")+"; CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW SET NEW.d = NEW.d * 2", "SELECT * FROM t").
		same(t, "INSERT INTO t SELECT "+values+" FROM src WHERE id = 1 ON DUPLICATE KEY UPDATE "+set("%s = VALUES(%[1]s)"))
	w := newTwins(t, harness.Postgres, fmt.Sprintf(table, "timestamp", "timestamptz")+pgTrigger("f", "BEFORE INSERT ON t FOR EACH ROW", "NEW.d = NEW.d * 2; RETURN NEW")+
		pgTrigger("g", "BEFORE UPDATE ON t FOR EACH ROW", "RETURN NEW"), "SELECT * FROM t")
	onPgx := w.target
	onPgx.URL = "pgx:" + onPgx.URL
	w.Mediator = harness.Open(t, "", onPgx, harness.NewMember(t, "depot", harness.SQLite, srcTable))
	w.same(t, "INSERT INTO t SELECT "+values+" FROM src WHERE id = 1 ON CONFLICT (id) DO UPDATE SET "+set("%s = excluded.%[1]s"))
}

func TestMySQLUpsertOnAPostgresTableWithTriggers(t *testing.T) {
	t.Parallel()
	store := harness.NewMember(t, "store", harness.Postgres, "CREATE TABLE t (id integer PRIMARY KEY, k text UNIQUE, n integer); INSERT INTO t VALUES (1, 'x', 10), (9, 'bob', 0)"+
		pgTrigger("f", "BEFORE INSERT OR UPDATE ON t FOR EACH ROW", "NEW.k = lower(NEW.k); RETURN NEW"))
	m := harness.Open(t, "mediator.dialect=mysql", store, harness.NewMember(t, "depot", harness.SQLite, srcTable))
	count, err := m.Exec(t, "INSERT INTO t SELECT id, upper(k), n FROM src WHERE id < 4 ORDER BY id ON DUPLICATE KEY UPDATE n = VALUES(n)").RowsAffected()
	harness.Check(t, err)
	if count != 3 {
		t.Errorf("an unchanged, a changed and a new row count for %d", count)
	}
	store.Direct().Expect(t, "SELECT * FROM t", "1|x|10", "9|bob|20", "3|NULL|30")
}
