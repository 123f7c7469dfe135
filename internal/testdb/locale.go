package testdb

import "testing"

// PostgresIn creates a PostgreSQL database in UTF-8 with the locale that the
// clauses of CREATE DATABASE give.
func PostgresIn(t testing.TB, locale string) *Database {
	t.Helper()
	u := serverURL(t, "MEDIATOR_TEST_POSTGRES")
	admin, name := openAdmin(t, "postgres", u.String()), freshName()
	admin.Exec(t, "CREATE DATABASE "+name+" TEMPLATE template0 ENCODING 'UTF8' "+locale)
	t.Cleanup(func() { admin.Exec(t, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)") })
	u.Path = "/" + name
	return &Database{URL: u.String(), Name: name, DB: open(t, "postgres", u.String())}
}
