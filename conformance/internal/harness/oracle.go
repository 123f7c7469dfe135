package harness

import (
	"database/sql"
	"strings"
	"testing"
)

// LoadFile runs the statements of a file in testdata, each after prefix.
func (m Member) LoadFile(t testing.TB, file, prefix string) {
	t.Helper()
	for _, s := range ReadStatements(t, file+".sql") {
		m.Exec(t, prefix+strings.ReplaceAll(s.Text, "{timestamp}", m.Kind.Timestamp))
	}
}

// CompareByCodePoint makes the tables created from now on compare text as
// planned queries do, which an oracle must.
func (m Member) CompareByCodePoint(t testing.TB) {
	t.Helper()
	if m.Kind == MySQL {
		m.Exec(t, "ALTER DATABASE "+m.Name+" COLLATE utf8mb4_bin; USE "+m.Name)
	}
}

// Oracle returns a client that reads the member directly, with times as the mediator
// gives them: parsed, and in UTC.
func (m Member) Oracle(t testing.TB) Client {
	t.Helper()
	u := m.ParsedURL(t)
	options := u.Query()
	options.Set("timezone", "UTC")
	u.RawQuery = options.Encode()
	dsn := u.String()
	if m.Kind == MySQL {
		cfg := m.MySQLConfig(t)
		cfg.ParseTime = true
		dsn = cfg.FormatDSN()
	}
	db, err := sql.Open(m.Kind.Name, dsn)
	Check(t, err)
	return Adopt(t, db).Client
}

// SkipUnlessMariaDB skips the test unless c reaches MariaDB. The mysql dialect follows
// MariaDB where the two servers differ, so only MariaDB can judge those cases.
func (c Client) SkipUnlessMariaDB(t testing.TB) {
	t.Helper()
	if version := c.Query(t, "SELECT version()").Rows[0]; !strings.Contains(version, "MariaDB") {
		t.Skipf("the server is not MariaDB: %s", version)
	}
}

// Answers asks each query once, for the tests of several placements to share.
func (c Client) Answers(t testing.TB, queries []Statement) []Answer {
	t.Helper()
	all := make([]Answer, len(queries))
	for i, q := range queries {
		all[i] = c.Query(t, q.Text)
	}
	return all
}
