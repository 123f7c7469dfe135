package api

import (
	"net/url"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// forSavedFiles runs test for each dialect and kind of member, which makes both
// passthrough and planned statements. save turns text into a file from Windows.
func forSavedFiles(t *testing.T, test func(t *testing.T, f fixture.Family, save func(string) string)) {
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		for dialect, as := range map[*harness.Kind]encoding.Encoding{harness.Postgres: unicode.UTF8BOM, harness.MySQL: unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
			t.Run("in "+dialect.Name, func(t *testing.T) {
				f.Away.Exec(t, "DELETE FROM child WHERE id > 20")
				f.Mediator = harness.Open(t, "mediator.dialect="+dialect.Name, f.Home, f.Away)
				test(t, f, func(text string) string {
					saved, err := as.NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
					harness.Check(t, err)
					return saved
				})
			})
		}
	})
}

func TestStatementsFromFiles(t *testing.T) {
	t.Parallel()
	forSavedFiles(t, func(t *testing.T, f fixture.Family, save func(string) string) {
		f.Exec(t, save("-- It's new; really\nINSERT INTO away.child\n\u00a0\u00a0VALUES (30, 1, 'é;\n\u00a0‘a’');\n\n-- The end\n"))
		f.Away.Direct().Expect(t, "SELECT name FROM child WHERE id = 30", "é;\r\n\u00a0‘a’")
		for _, from := range []string{"away.child c", fixture.FamilyJoin} {
			query := save("/* Find;\nit */\nSELECT\u00a0c.id, 'a\nb' -- two lines\nFROM " + from + "\nWHERE c.name = 'é;\n\u00a0‘a’' ;;\n-- Done")
			f.Expect(t, query, "30|a\r\nb")
			prepared, err := f.DB.Prepare(query)
			harness.Check(t, err)
			harness.Check(t, prepared.Close())
			f.Refuses(t, save("SELECT c.id\nFROM "+from+"\nWHERE c.name = ‘cy’"), "curly quote", "line 3, column 16")
		}
		f.Verbatim("away").Expect(t, save("SELECT id\nFROM child WHERE id = 10;\n"), "10")
	})
}

func TestScriptsFromFiles(t *testing.T) {
	t.Parallel()
	forSavedFiles(t, func(t *testing.T, f fixture.Family, save func(string) string) {
		f.Exec(t, save("-- One member\nINSERT INTO away.child VALUES (30, 1, 'a;\nb');\n\nUPDATE away.child SET pid = 2 WHERE id = 30; -- it's moved\n"))
		f.Exec(t, save("BEGIN;\nINSERT INTO away.child SELECT 40, id, name FROM home.parent WHERE id = 1;\nCOMMIT;\n"+
			"BEGIN;\nDELETE FROM away.child;\nROLLBACK;\n"+fixture.FamilyIndex+";\nCREATE VIEW kin AS SELECT c.id, c.pid, c.name FROM "+fixture.FamilyJoin+";\n"))
		f.Indexed().Expect(t, "SELECT * FROM kin WHERE id > 20", "30|2|a;\r\nb", "40|1|ann")
		f.Exec(t, save("DROP VIEW kin;\nDROP JOIN INDEX family"))

		const clash = "INSERT INTO away.child VALUES (50, 1, 'ed');\nINSERT INTO away.child SELECT 10, id, 'flo' FROM home.parent;\nDELETE FROM away.child;"
		if strings.HasSuffix(t.Name(), harness.Postgres.Name) {
			f.Refuses(t, save(clash), "rolled back", "line 2", "member away")
			f.Expect(t, fixture.ChildIDs, "10", "20", "30", "40")
			// Two members cannot be written in one transaction.
			f.Refuses(t, save("UPDATE home.parent SET name = name;\n"+clash), "stopped after 2 of its 4 statements", "line 3", "member away")
		} else {
			f.Refuses(t, save(clash), "stopped after 1 of its 3 statements", "line 2", "member away")
		}
		f.Refuses(t, save("DELETE FROM away.child;\nDELETE FROM home.ghost;"), "ghost")
		_, err := f.Try(t.Context(), save("DELETE FROM away.child;\n"+fixture.ChildIDs))
		harness.ExpectError(t, "a script as a query", err, "needs Exec")
		tx, c := f.Begin(t)
		c.Exec(t, save("DELETE FROM away.child WHERE pid IN (SELECT id FROM home.parent);\nINSERT INTO away.child VALUES (60, 1, 'gus');"))
		harness.Check(t, tx.Rollback())
		f.Expect(t, fixture.ChildIDs, "10", "20", "30", "40", "50")
	})
}

func TestUnreadableFilesNameTheCause(t *testing.T) {
	t.Parallel()
	db := harness.Open(t, "", harness.NewMember(t, "home", harness.SQLite, "CREATE TABLE t (name text)"))
	db.Refuses(t, "S\x00E\x00L\x00E\x00C\x00T\x00", "UTF-16")
	db.Refuses(t, "INSERT INTO t VALUES ('caf\xe9')", "UTF-8", "column 23")
	db.Refuses(t, "DELETE FROM t;\nDELIMITER //\n", "mysql client", "line 2")
	db.Expect(t, "SELECT count(*) FROM t -- caf\xe9", "0")
}

func TestPasswordsWithSpecialCharacters(t *testing.T) {
	t.Parallel()
	const password = `p@ss/w#o?r%d; it's "é":(x)=&`
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "").AsReader(t)
		u, cfg := f.Away.ParsedURL(t), f.Away.MySQLConfig(t)
		user := u.User.Username()
		f.Away.Exec(t, "ALTER USER "+user+map[*harness.Kind]string{harness.Postgres: " PASSWORD '", harness.MySQL: " IDENTIFIED BY '"}[k]+strings.ReplaceAll(password, "'", "''")+"'")
		escaped, inQuery := *u, *u
		escaped.User, inQuery.User, cfg.Passwd = url.UserPassword(user, password), nil, password
		inQuery.RawQuery += "&" + url.Values{"user": {user}, "password": {password}}.Encode()
		own := "mysql:" + cfg.FormatDSN()
		if k == harness.Postgres {
			own = "postgres:sslmode=disable host=" + u.Hostname() + " port=" + u.Port() + " dbname=" + f.Away.Name + " user=" + user +
				" password='" + strings.ReplaceAll(password, "'", `\'`) + "'"
		}
		for _, dsn := range []string{escaped.String(), inQuery.String(), own} {
			f.Away.URL = "'" + strings.ReplaceAll(dsn, "'", "''") + "'"
			harness.Open(t, "", f.Home, f.Away).Expect(t, fixture.ChildIDs, "10", "20")
		}
	})
}
