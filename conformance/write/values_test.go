package write

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestWrittenArgumentsStayData(t *testing.T) {
	t.Parallel()
	forForeignStockrooms(t, func(t *testing.T, s stockroom) {
		const hostile = `'); DELETE FROM item; -- \' " ? $1 é😀`
		places := func(text string) string {
			if s.oracle.Kind == harness.MySQL {
				return regexp.MustCompile(`\$\d`).ReplaceAllString(text, "?")
			}
			return text
		}
		when := time.Date(2024, 3, 1, 12, 0, 0, 250001000, time.UTC)
		insert := places("INSERT INTO item (id, name, price, seen, data, qty) VALUES ($1, $2, $3, $4, $5, DEFAULT)")
		s.write(t, false, insert, 5, hostile, 2.25, when, []byte{0, 39, 92, 255})
		s.write(t, false, insert, "6", nil, "3.75", nil, []byte{})
		s.write(t, false, strings.Replace(insert, "DEFAULT", "1", 1)+s.upsertOn("id")+", code = DEFAULT", 5, hostile, nil, nil, nil)
		s.write(t, false, places("UPDATE item SET code = DEFAULT, price = price * $1 WHERE name = $2"), 1.5, hostile)
		s.write(t, false, places("UPDATE item SET name = $1 WHERE seen = $2 AND id * 2 IN (SELECT amount FROM supply)"), hostile[1:], when)
	})
}

func TestWrittenNamesStayData(t *testing.T) {
	t.Parallel()
	const name = "a`\"'; -- ? $1"
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		quoted := map[*harness.Kind]string{harness.Postgres: `"` + strings.ReplaceAll(name, `"`, `""`) + `"`, harness.MySQL: "`" + strings.ReplaceAll(name, "`", "``") + "`"}
		dialect, upsert := harness.Postgres, " ON CONFLICT (id) DO UPDATE SET @ = excluded.@"
		if k == harness.Postgres {
			dialect, upsert = harness.MySQL, " ON DUPLICATE KEY UPDATE @ = VALUES(@)"
		}
		m := harness.NewMember(t, "odd", k, strings.ReplaceAll("CREATE TABLE @ (@ integer DEFAULT 1, id integer PRIMARY KEY)", "@", quoted[k]))
		db := harness.Open(t, "mediator.dialect="+dialect.Name, m)
		spell := strings.NewReplacer("@", quoted[dialect]).Replace
		db.Expect(t, spell("INSERT INTO @ VALUES (DEFAULT, 1), (4, 2) RETURNING @"), "1", "4")
		db.Exec(t, spell("INSERT INTO @ VALUES (6, 1), (8, 2), (9, 3)"+upsert))
		db.Exec(t, spell("UPDATE @ SET @ = @ / 2 WHERE id < 3"))
		db.Expect(t, spell("DELETE FROM @ RETURNING @"), "3", "4", "9")
	})
}

// TestWritesOfEveryType stores a row by each route that a value can take.
func TestWritesOfEveryType(t *testing.T) {
	t.Parallel()
	type column struct{ declared, first, second string }
	for k, columns := range map[*harness.Kind][]column{
		harness.Postgres: {
			{"boolean", "1", "0"}, {"smallint", "-32768", "5"}, {"real", "1.5", "0.25"}, {"double precision", "1e300", "0.1"},
			{"numeric", "12345678901234567890.125", "1"}, {"char(4)", "'ab'", "'c'"}, {"mood", "'sad'", "'glad'"},
			{"date", "'2024-02-29'", "'1999-01-01'"}, {"time", "'12:00:01'", "'00:00:00'"}, {"timestamptz(0)", "'2024-03-01 12:00:00.6'", "'2001-01-01'"},
			{"uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "'00000000-0000-0000-0000-000000000000'"},
			{"jsonb", `'{"b":1,"a":[2]}'`, "'null'"}, {"json", "'[1]'", "'2'"}, {"inet", "'10.0.0.1'", "'::1'"}, {"integer[]", "'{1,2}'", "'{}'"},
		},
		harness.MySQL: {
			{"tinyint(1)", "TRUE", "FALSE"}, {"bigint unsigned", "18446744073709551615", "1"}, {"float", "1.5", "0.25"}, {"double", "0.1", "2"},
			{"decimal(30,10)", "12345678901234567890.125", "1"}, {"char(4)", "'ab'", "'c'"}, {"enum('sad','glad')", "'sad'", "'glad'"},
			{"varchar(9) CHARACTER SET latin1", "'é'", "'E'"}, {"bit(8)", "5", "255"}, {"year", "2024", "1999"}, {"varbinary(4)", "'ab'", "''"},
			{"date", "'2024-02-29'", "'1999-01-01'"}, {"time(3)", "'12:00:01.5'", "'00:00:00'"},
			{"timestamp NULL", "'2024-03-01 12:00:00+02'", "'2001-01-01'"}, {"json", `'{"a": [2]}'`, "'null'"},
		},
	} {
		t.Run(k.Name, func(t *testing.T) {
			m, dialect, upsert := harness.NewMember(t, "typed", k), harness.Postgres, " ON CONFLICT (id) DO UPDATE SET v = excluded.v"
			// Counts of rows that stay as they are, and of those that an upsert changes.
			unchanged, changed := int64(2), int64(2)
			if k == harness.Postgres {
				m.Exec(t, "CREATE TYPE mood AS ENUM ('sad', 'glad')")
				dialect, upsert, unchanged, changed = harness.MySQL, " ON DUPLICATE KEY UPDATE v = VALUES(v)", 0, 4
			}
			db := harness.Open(t, "mediator.dialect="+dialect.Name, m)
			for i, c := range columns {
				m.Exec(t, fmt.Sprintf("CREATE TABLE t%d (id integer PRIMARY KEY, v %s)", i, c.declared))
				spell := strings.NewReplacer("TABLE", fmt.Sprint("typed.t", i), "FIRST", c.first, "SECOND", c.second).Replace
				count := func(text string, want int64) {
					t.Helper()
					if n, _ := db.Exec(t, spell(text)).RowsAffected(); n != want {
						t.Errorf("%s: %s\n%d rows, want %d", c.declared, spell(text), n, want)
					}
				}
				returned := db.Query(t, spell("INSERT INTO TABLE VALUES (1, FIRST), (2, SECOND) RETURNING v")).Rows
				if returned[0] == returned[1] {
					t.Errorf("%s: both rows hold %s", c.declared, returned[0])
				}
				db.Expect(t, spell("SELECT v FROM TABLE ORDER BY id"), returned...)
				count("INSERT INTO TABLE VALUES (1, FIRST), (2, SECOND)"+upsert, unchanged)
				count("INSERT INTO TABLE VALUES (1, SECOND), (2, FIRST)"+upsert, changed)
				db.Expect(t, spell("SELECT v FROM TABLE ORDER BY id DESC"), returned...)
				count("UPDATE TABLE SET v = FIRST WHERE id = 1", 1)
				count("UPDATE TABLE SET v = FIRST WHERE id = 1", unchanged/2)
				count("UPDATE TABLE SET v = FIRST", unchanged)
				db.Expect(t, spell("SELECT v FROM TABLE"), returned[0], returned[0])
			}
		})
	}
}

func TestWritesDoNotRestOnMySQLsSettings(t *testing.T) {
	t.Parallel()
	m := harness.NewMember(t, "lax", harness.MySQL, "CREATE TABLE t (id bigint unsigned AUTO_INCREMENT PRIMARY KEY, n tinyint, on_sale tinyint(1), at datetime)")
	address := m.ParsedURL(t)
	query := address.Query()
	query.Set("sql_mode", "'NO_AUTO_VALUE_ON_ZERO'")
	query.Set("auto_increment_increment", "3")
	address.RawQuery = query.Encode()
	m.URL = address.String()
	db := harness.Open(t, "", m)
	db.ExpectWith(t, "INSERT INTO t (id, n, on_sale, at) VALUES (DEFAULT, 1, TRUE, '2024-01-01 00:00:00.6'), (DEFAULT, 2, $1, NULL) RETURNING *", []any{false},
		"1|1|1|2024-01-01 00:00:01", "4|2|0|NULL")
	db.Refuses(t, "INSERT INTO t (n) VALUES (1), (300)", "out of range")
	db.Refuses(t, "UPDATE t SET n = n * 100", "out of range")
	db.Refuses(t, "INSERT INTO t (id) VALUES (NULL)", "not-null")
	db.Expect(t, "SELECT id, n FROM t", "1|1", "4|2")
}
