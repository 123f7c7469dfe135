package query

import (
	"crypto/rand"
	"net/url"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestInvisibleColumnsAreNamed(t *testing.T) {
	t.Parallel()
	home := harness.NewMember(t, "my", harness.MySQL,
		"CREATE TABLE v (id int INVISIBLE DEFAULT 0 PRIMARY KEY, tenant int INVISIBLE DEFAULT 7, name varchar(9))",
		"INSERT INTO v (id, tenant, name) VALUES (1, 10, 'a'), (2, 20, 'b')",
		"CREATE TABLE w (id int INVISIBLE AUTO_INCREMENT PRIMARY KEY, name varchar(9))")
	away := harness.NewMember(t, "pg", harness.Postgres, "CREATE TABLE p (id int PRIMARY KEY, tenant int, name text)", "INSERT INTO p VALUES (1, 10, 'b'), (2, 30, 'a'), (3, 40, 'c')")
	m := harness.Open(t, "", away, home)
	const join = "my.v JOIN pg.p ON p.id = v.id"
	m.ForPlans(t, join, func(t *testing.T, c harness.Client) {
		c.Expect(t, "SELECT * FROM "+join, "a|1|10|b", "b|2|30|a")
		c.Expect(t, "SELECT v.*, v.tenant FROM "+join+" WHERE v.tenant = p.tenant", "a|10")
		if c.Plan != "snapshot" {
			home.Exec(t, "UPDATE v SET tenant = 30 WHERE id = 2")
			c.Await(t, "SELECT v.id FROM "+join+" WHERE v.tenant = p.tenant", "1", "2")
			home.Exec(t, "UPDATE v SET tenant = 20 WHERE id = 2")
		}
	})
	m.Expect(t, "SELECT * FROM my.v NATURAL JOIN pg.p", "a|2|30", "b|1|10")
	m.Expect(t, "SELECT * FROM pg.p NATURAL JOIN my.v", "a|2|30", "b|1|10")
	m.Expect(t, "SELECT tenant, v.name FROM my.v JOIN pg.p USING (tenant)", "10|a")
	m.Expect(t, "SELECT x.label FROM my.v x (label) JOIN pg.p ON p.id = x.id", "a", "b")
	m.Refuses(t, "SELECT d.tenant FROM (SELECT * FROM my.v) d, pg.p", "does not exist")

	m.Exec(t, "INSERT INTO my.w SELECT name FROM pg.p WHERE id = 3")
	home.Direct().Expect(t, "SELECT id, name FROM w", "1|c")
	m.Exec(t, "UPDATE my.v SET tenant = p.tenant + 1 FROM pg.p WHERE p.id = v.id AND p.id = 2")
	home.Direct().Expect(t, "SELECT id, tenant FROM v", "1|10", "2|31")
	m.Exec(t, "DELETE FROM pg.p WHERE tenant IN (SELECT tenant FROM my.v)")
	away.Direct().Expect(t, "SELECT id FROM p", "2", "3")
}

func TestImplicitColumnsNeverBindOutward(t *testing.T) {
	t.Parallel()
	outer := harness.NewMember(t, "outside", harness.SQLite,
		"CREATE TABLE o (k integer PRIMARY KEY, _rowid int, my_row_id int, row_start int, ctid int, xmin int, tableoid int, oid int, secret int)",
		"INSERT INTO o VALUES (1, 1, 1, 1, 1, 1, 1, 1, 1), (2, 2, 2, 2, 2, 2, 2, 2, 2)")
	home := harness.NewMember(t, "my", harness.MySQL, "CREATE TABLE keyed (id int PRIMARY KEY, secret int)", "INSERT INTO keyed VALUES (2, 2)", "CREATE TABLE loose (n int)")
	away := harness.NewMember(t, "pg", harness.Postgres, "CREATE TABLE p (n int)")
	file := harness.NewMember(t, "sq", harness.SQLite, "CREATE TABLE keyed (id integer PRIMARY KEY)", "INSERT INTO keyed VALUES (2)", "CREATE TABLE loose (n int)")
	m := harness.Open(t, "", away, home, file, outer)
	m.Expect(t, "SELECT k FROM outside.o WHERE k IN (SELECT _rowid FROM my.keyed)", "2")
	m.Expect(t, "SELECT k FROM outside.o WHERE k IN (SELECT oid FROM sq.keyed)", "2")
	m.Expect(t, "SELECT k FROM outside.o JOIN sq.keyed x ON x.rowid = k", "2")
	for column, table := range map[string]string{"oid": "sq.loose", "my_row_id": "my.loose"} {
		m.Refuses(t, "DELETE FROM outside.o WHERE k NOT IN (SELECT "+column+" FROM "+table+")", "system column "+column)
	}
	// A member of the dialect runs the subquery, which so has the type of the system column.
	for column, typ := range map[string]string{"ctid": "tid", "xmin": "xid", "tableoid": "oid"} {
		m.Refuses(t, "DELETE FROM outside.o WHERE k NOT IN (SELECT "+column+" FROM pg.p)", "bigint = "+typ)
		m.Refuses(t, "SELECT p."+column+" FROM outside.o, pg.p", "system column "+column)
	}
	m.Expect(t, "SELECT xmin FROM outside.o LEFT JOIN pg.p ON n = k", "1", "2")

	if isMariaDB(t, home) {
		home.Exec(t, "CREATE TABLE kept (id int PRIMARY KEY) WITH SYSTEM VERSIONING", "INSERT INTO kept VALUES (2)")
		m.Expect(t, "SELECT k FROM outside.o WHERE k IN (SELECT id FROM my.kept WHERE row_start > '2001-01-01' AND row_end > row_start)", "2")
		m.Expect(t, "SELECT kept.* FROM my.kept JOIN outside.o ON k = id", "2")
	} else {
		home.Exec(t, "SET sql_generate_invisible_primary_key = ON; CREATE TABLE made (n int); SET sql_generate_invisible_primary_key = DEFAULT", "INSERT INTO made VALUES (5)")
		m.Exec(t, "UPDATE my.made SET n = 6 FROM outside.o WHERE k = made.my_row_id")
		m.Expect(t, "SELECT k, made.* FROM outside.o, my.made WHERE k IN (SELECT my_row_id FROM my.made)", "1|6")
	}

	// The catalog hides a column that the user may not read.
	user, password := home.Name, rand.Text()
	home.Exec(t, "CREATE USER "+user+" IDENTIFIED BY '"+password+"'", "GRANT SELECT (id) ON keyed TO "+user)
	t.Cleanup(func() { home.Exec(t, "DROP USER "+user) })
	limited, address := home, home.ParsedURL(t)
	address.User = url.UserPassword(user, password)
	limited.URL = address.String()
	m = harness.Open(t, "", outer, limited)
	m.Refuses(t, "DELETE FROM outside.o WHERE secret IN (SELECT secret FROM my.keyed)", "secret.*does not show")
	m.Expect(t, "SELECT k FROM outside.o WHERE EXISTS (SELECT 1 FROM my.keyed WHERE id = o.secret)", "2")
}
