package harness

import (
	"database/sql"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/mediator/mediator/internal/testdb"
)

// Member is a database under the name that a mediator knows it by. Its methods
// reach it directly, as another application would.
type Member struct {
	testdb.Database
	Alias string
	Kind  *Kind
}

func NewMember(t testing.TB, name string, k *Kind, setup ...string) Member {
	t.Helper()
	m := Member{Database: *k.Create(t), Alias: name, Kind: k}
	m.Exec(t, setup...)
	return m
}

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

// Installed lists the objects that capture has put in the member.
func (m Member) Installed(t testing.TB) []string {
	t.Helper()
	return m.Direct().Query(t, m.Kind.InstalledQuery).Rows
}

func ExpectNothingInstalled(t testing.TB, members ...Member) {
	t.Helper()
	for _, m := range members {
		if left := m.Installed(t); len(left) > 0 {
			t.Errorf("member %s holds %q", m.Alias, left)
		}
	}
}

func OpenDB(t testing.TB, driverName, dsn string) *sql.DB {
	db, err := sql.Open(driverName, dsn)
	Check(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func (m Member) WithParams(t *testing.T, params string) Member {
	if params != "" {
		u := m.ParsedURL(t)
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&"+params, "&")
		m.URL = u.String()
	}
	return m
}

// InZone is m with sessions in a zone, also those that the test opens itself.
func InZone(t *testing.T, m Member, zone string) Member {
	u := m.ParsedURL(t)
	parameters := u.Query()
	parameters.Set("timezone", zone)
	u.RawQuery = parameters.Encode()
	m.URL = u.String()
	db, err := sql.Open("postgres", m.URL)
	Check(t, err)
	t.Cleanup(func() { db.Close() })
	m.DB = db
	return m
}

// mariaDB reports whether the member is one, and so has RETURNING.
func (m Member) IsMariaDB(t testing.TB) bool {
	return m.Kind == MySQL && strings.Contains(m.Direct().Query(t, "SELECT version()").Rows[0], "MariaDB")
}

func (m Member) LogsBinary(t *testing.T) bool {
	return m.Direct().Query(t, "SELECT @@log_bin + 0").Rows[0] == "1"
}

func AwaitEmptyLog(t *testing.T, m Member) {
	t.Helper()
	m.Direct().Await(t, "SELECT count(*) FROM "+m.Kind.LogTable, "0")
}

var TriggerName = regexp.MustCompile(`^_mediator_[a-z0-9]{16}_`)
