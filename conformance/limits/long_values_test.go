package limits

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestLongValuesReachMySQL(t *testing.T) {
	t.Parallel()
	// Twice this is more than MariaDB's packet.
	const size = 9 << 20
	data, text := strings.Repeat("\xff\x00'", size/3), strings.Repeat("é'\\", size/4)
	const joined = " AND k IN (SELECT k FROM away.one)"
	for _, dialect := range harness.ServerKinds {
		t.Run(dialect.Name, func(t *testing.T) {
			home := harness.NewMember(t, "home", harness.MySQL, "CREATE TABLE t (id int PRIMARY KEY, k int, b longblob, s longtext, l longtext CHARACTER SET latin1)")
			away := harness.NewMember(t, "away", harness.SQLite, "CREATE TABLE one (k integer PRIMARY KEY)", "INSERT INTO one VALUES (1)")
			m := harness.Open(t, "mediator.dialect="+dialect.Name, home, away)
			for column, v := range map[string]any{"b": []byte(data), "s": text, "l": text[:1<<16]} {
				m.Exec(t, "INSERT INTO home.t (id, k, "+column+") SELECT 1, k, ? FROM away.one", v)
				home.Direct().ExpectWith(t, "SELECT id FROM t WHERE "+column+" = ?", []any{v}, "1")
				m.ExpectWith(t, "SELECT t.id FROM home.t JOIN away.one o ON o.k = t.k WHERE t."+column+" = ?", []any{v}, "1")
				m.Exec(t, "DELETE FROM home.t WHERE "+column+" = ?"+joined, v)
				home.Direct().Expect(t, "SELECT count(*) FROM t", "0")
			}
			writes := []string{"UPDATE home.t SET b = ? WHERE id = 1" + joined, "UPDATE home.t SET b = ? WHERE id = 1", "UPDATE home.t SET b = ?"}
			if dialect == harness.Postgres {
				writes = append(writes, "INSERT INTO home.t (id, b) VALUES (1, ?) ON CONFLICT (id) DO UPDATE SET b = excluded.b")
			}
			for _, write := range writes {
				home.Direct().Exec(t, "REPLACE INTO t (id, k) VALUES (1, 1)")
				if _, err := m.TryExec(t.Context(), write, []byte(data)); err != nil {
					t.Errorf("%s: %v", write, err)
				}
				home.Direct().Expect(t, "SELECT length(b) FROM t", fmt.Sprint(size))
			}
		})
	}
}
