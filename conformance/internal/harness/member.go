package harness

import (
	"database/sql"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/mediator/mediator/internal/testdb"
)

// Member is a database that a mediator can be opened over. Its methods reach it
// directly, as another application would.
type Member struct {
	testdb.Database
	// Alias is the name that statements know the member by. Name is the server's name for it.
	Alias string
	Kind  *Kind
}

// NewMember creates a database, and runs the statements of setup in it.
func NewMember(t testing.TB, name string, k *Kind, setup ...string) Member {
	t.Helper()
	m := Member{Database: *k.Create(t), Alias: name, Kind: k}
	m.Exec(t, setup...)
	return m
}

// Direct returns a client that reaches the member without a mediator.
func (m Member) Direct() Client { return Client{On: m.DB} }

// Begin runs statements in a transaction that it leaves open.
func (m Member) Begin(statements ...string) (*sql.Tx, error) {
	tx, err := m.DB.Begin()
	if err != nil {
		return nil, err
	}
	for _, statement := range statements {
		if _, err := tx.Exec(statement); err != nil {
			tx.Rollback()
			return nil, fmt.Errorf("%s: %s: %w", m.Alias, statement, err)
		}
	}
	return tx, nil
}

// Commit runs statements in one transaction. Any goroutine may call it.
func (m Member) Commit(statements ...string) error {
	tx, err := m.Begin(statements...)
	if err != nil {
		return err
	}
	return tx.Commit()
}

// Fill inserts a row for each n from 1 to count, computed by expressions.
func (m Member) Fill(t testing.TB, table string, count int, expressions string) {
	t.Helper()
	digits := "SELECT 0 AS d"
	for d := 1; d <= 9; d++ {
		digits += fmt.Sprint(" UNION ALL SELECT ", d)
	}
	sum, from := "1", []string{}
	for place := 1; place < count; place *= 10 {
		sum += fmt.Sprintf(" + %d * d%[1]d.d", place)
		from = append(from, fmt.Sprintf("(%s) d%d", digits, place))
	}
	m.Exec(t, fmt.Sprintf("INSERT INTO %s SELECT %s FROM (SELECT %s AS n FROM %s) s WHERE n <= %d ORDER BY n",
		table, expressions, sum, strings.Join(from, ", "), count), m.Kind.Analyze+table)
}

// ParsedURL returns a copy of the URL that the caller may change.
func (m Member) ParsedURL(t testing.TB) *url.URL {
	t.Helper()
	u, err := url.Parse(m.URL)
	Check(t, err)
	return u
}

// MySQLConfig describes a MySQL member to its own driver.
func (m Member) MySQLConfig(t testing.TB) *mysql.Config {
	t.Helper()
	u, cfg := m.ParsedURL(t), mysql.NewConfig()
	cfg.User = u.User.Username()
	cfg.Passwd, _ = u.User.Password()
	cfg.Net, cfg.Addr, cfg.DBName = "tcp", u.Host, m.Name
	return cfg
}

// OpenDB opens a DB of any driver, and closes it when the test ends.
func OpenDB(t testing.TB, driverName, dsn string) *sql.DB {
	db, err := sql.Open(driverName, dsn)
	Check(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

// WithParams returns m with further parameters in its URL, such as "a=1&b=2".
func (m Member) WithParams(t *testing.T, params string) Member {
	if params != "" {
		u := m.ParsedURL(t)
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&"+params, "&")
		m.URL = u.String()
	}
	return m
}

// InZone returns a PostgreSQL member whose sessions are in a time zone, both the
// mediator's and those of its DB.
func InZone(t *testing.T, m Member, zone string) Member {
	u := m.ParsedURL(t)
	parameters := u.Query()
	parameters.Set("timezone", zone)
	u.RawQuery = parameters.Encode()
	m.URL = u.String()
	m.DB = OpenDB(t, "postgres", m.URL)
	return m
}

// IsMariaDB reports whether the member's server is MariaDB.
func (m Member) IsMariaDB(t testing.TB) bool {
	return m.Kind == MySQL && strings.Contains(m.Direct().Query(t, "SELECT version()").Rows[0], "MariaDB")
}

// LogsBinary reports whether a MySQL server keeps a binary log.
func (m Member) LogsBinary(t *testing.T) bool {
	return m.Direct().Query(t, "SELECT @@log_bin + 0").Rows[0] == "1"
}
