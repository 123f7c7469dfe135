package testdb

import (
	"testing"

	_ "github.com/lib/pq" // Registers "postgres".
)

// Postgres creates a PostgreSQL database in UTF-8 that sorts by code point and
// knows the case of all letters.
func Postgres(t testing.TB) *Database {
	t.Helper()
	return postgresWith(t, "ENCODING 'UTF8' LC_COLLATE 'C' LC_CTYPE 'C.UTF-8'")
}

// PostgresLatin1 creates one in LATIN1.
func PostgresLatin1(t testing.TB) *Database {
	t.Helper()
	return postgresWith(t, "ENCODING 'LATIN1' LOCALE 'C'")
}

// PostgresIn creates a PostgreSQL database in UTF-8 with the locale that the
// clauses of CREATE DATABASE give.
func PostgresIn(t testing.TB, locale string) *Database {
	t.Helper()
	return postgresWith(t, "ENCODING 'UTF8' "+locale)
}

func postgresWith(t testing.TB, options string) *Database {
	t.Helper()
	u := serverURL(t, "MEDIATOR_TEST_POSTGRES")
	admin, name := openAdmin(t, "postgres", u.String()), freshName()
	admin.Exec(t, "CREATE DATABASE "+name+" TEMPLATE template0 "+options)
	t.Cleanup(func() { admin.Exec(t, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)") })
	u.Path = "/" + name
	return &Database{URL: u.String(), Name: name, DB: open(t, "postgres", u.String())}
}

// PostgresMajor returns the major version of db's server.
func PostgresMajor(t testing.TB, db *Database) (major int) {
	t.Helper()
	if err := db.DB.QueryRow("SELECT current_setting('server_version_num')::int / 10000").Scan(&major); err != nil {
		t.Fatal(err)
	}
	return major
}
