package write

import (
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// A unique index may tell apart what its column takes for equal, and the reverse.
func TestUpsertFollowsIndexCollation(t *testing.T) {
	t.Parallel()
	const blind = "CREATE COLLATION \"bl ind\" (provider = icu, locale = 'und-u-ks-level1', deterministic = false);"
	for _, c := range []struct {
		name  string
		kind  *harness.Kind
		setup string
	}{
		{"stricter", harness.SQLite, "CREATE TABLE t (id integer PRIMARY KEY, c text COLLATE NOCASE, n integer); CREATE UNIQUE INDEX u ON t (c COLLATE BINARY)"},
		{"looser", harness.SQLite, "CREATE TABLE t (id integer PRIMARY KEY, c text, n integer, UNIQUE (c COLLATE NOCASE))"},
		{"primary", harness.SQLite, "CREATE TABLE t (id integer, c text COLLATE NOCASE NOT NULL, n integer, PRIMARY KEY (c COLLATE BINARY))"},
		{"stricter", harness.Postgres, blind + `CREATE TABLE t (id integer PRIMARY KEY, c text COLLATE "bl ind", n integer); CREATE UNIQUE INDEX u ON t (c COLLATE "C")`},
		{"looser", harness.Postgres, blind + `CREATE TABLE t (id integer PRIMARY KEY, c text, n integer); CREATE UNIQUE INDEX u ON t (c COLLATE "bl ind")`},
		{"both", harness.Postgres, blind + `CREATE TABLE t (id integer PRIMARY KEY, c text UNIQUE, n integer); CREATE UNIQUE INDEX u ON t (c COLLATE "bl ind")`},
		{"citext", harness.Postgres, "CREATE EXTENSION citext; CREATE TABLE t (id integer PRIMARY KEY, c citext, n integer); CREATE UNIQUE INDEX u ON t (c text_ops)"},
		{"self-referring", harness.Postgres, `CREATE EXTENSION citext; CREATE TABLE t (id integer UNIQUE, c citext NOT NULL, n integer, up integer REFERENCES t (id));
			CREATE UNIQUE INDEX u ON t (c text_ops)`},
	} {
		t.Run(c.kind.Name+"/"+c.name, func(t *testing.T) {
			t.Parallel()
			setup := append(strings.Split(c.setup, ";"), "INSERT INTO t (id, c, n) VALUES (1, 'a', 0), (2, 'b', 0)")
			target, oracle := harness.NewMember(t, "store", c.kind, setup...), harness.NewMember(t, "oracle", c.kind, setup...)
			source := harness.NewMember(t, "depot", harness.MySQL, "CREATE TABLE one (k integer)", "INSERT INTO one VALUES (1)")
			m := harness.Open(t, "", target, source)
			for _, rows := range []string{
				"SELECT 3 AS id, 'A' AS c, 1 AS n UNION ALL SELECT 4, 'b', 2",
				"SELECT 5 AS id, 'a' AS c, 10 AS n",
				"SELECT 6 AS id, 'A' AS c, 100 AS n",
				"SELECT 7 AS id, 'B' AS c, 1000 AS n UNION ALL SELECT 8, 'a', 2000 UNION ALL SELECT 9, 'c', 3000",
			} {
				const action = " WHERE true ORDER BY id ON CONFLICT (c) DO UPDATE SET n = t.n + excluded.n"
				oracle.Exec(t, "INSERT INTO t (id, c, n) SELECT id, c, n FROM ("+rows+") r"+action)
				m.Exec(t, "INSERT INTO store.t (id, c, n) SELECT id, c, n FROM ("+rows+") r CROSS JOIN depot.one"+action)
				const all = "SELECT id, c, n FROM t ORDER BY id"
				target.Direct().Expect(t, all, oracle.Direct().Query(t, all).Rows...)
			}
			oracle.Exec(t, "UPDATE t SET n = -1 WHERE id = 1")
			m.Exec(t, "UPDATE store.t SET n = -k FROM depot.one WHERE id + 0 * n = k")
			target.Direct().Expect(t, "SELECT id, n FROM t", oracle.Direct().Query(t, "SELECT id, n FROM t").Rows...)
		})
	}
}
