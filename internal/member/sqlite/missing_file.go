package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/zone"
)

// SQLite creates a file as it opens it. So that a mistyped path leaves none
// behind, a missing file is read as an empty database in memory until a
// statement comes that could create something.

// fileOf is the file that the part of a DSN before its parameters names.
func fileOf(path string) string {
	uri, isURI := strings.CutPrefix(path, "file:")
	if !isURI {
		return path
	}
	u, err := url.Parse("file:" + uri)
	if err != nil {
		return uri
	}
	if u.Opaque == "" {
		return u.Path
	}
	if plain, err := url.PathUnescape(u.Opaque); err == nil {
		return plain
	}
	return uri
}

func missing(file string) bool {
	_, err := os.Stat(file)
	return errors.Is(err, fs.ErrNotExist)
}

// absence says why a file has no tables, if it is not there or was never written.
func absence(file string) string {
	if whole, err := filepath.Abs(file); err == nil {
		file = whole
	}
	switch info, err := os.Stat(file); {
	case errors.Is(err, fs.ErrNotExist):
		return "the file " + file + " does not exist"
	case err == nil && info.Size() == 0:
		return "the file " + file + " is empty"
	}
	return ""
}

// createLate makes the pool create its file only when that is needed.
func createLate(pool *member.Pool, file, dsn string) {
	open := pool.Open
	pool.Open = func(z *zone.Zone) (*sql.DB, error) {
		db, err := open(z)
		if err != nil || !missing(file) {
			return db, err
		}
		defer db.Close()
		return sql.OpenDB(lateConnector{db.Driver(), file, dsn}), nil
	}
}

type lateConnector struct {
	driver    driver.Driver
	file, dsn string
}

func (c lateConnector) Driver() driver.Driver { return c.driver }

// Connect leaves it to the driver to report a folder that is missing.
func (c lateConnector) Connect(context.Context) (driver.Conn, error) {
	if !missing(c.file) || missing(filepath.Dir(c.file)) {
		return c.driver.Open(c.dsn)
	}
	empty, err := c.driver.Open(":memory:")
	if err != nil {
		return nil, err
	}
	if full, ok := empty.(fullConn); ok {
		return &lateConn{lateConnector: c, empty: full}, nil
	}
	if err := empty.Close(); err != nil {
		return nil, err
	}
	return c.driver.Open(c.dsn)
}

// fullConn is what we need of a driver's connection.
type fullConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.QueryerContext
	driver.ExecerContext
}

// lateConn is a connection to a file that was missing.
type lateConn struct {
	lateConnector
	// opened is nil until the file is needed, or is there.
	empty, opened fullConn
}

func (c *lateConn) open() (fullConn, error) {
	if c.opened == nil {
		conn, err := c.driver.Open(c.dsn)
		if err != nil {
			return nil, err
		}
		c.opened = conn.(fullConn)
	}
	return c.opened, nil
}

// createsNothing matches one statement that cannot change a database without tables.
var createsNothing = regexp.MustCompile(`(?i)^\s*((SELECT|WITH|VALUES|INSERT|REPLACE|UPDATE|DELETE)\b[^;]*|PRAGMA (schema|data)_version)[;\s]*$`)

// target is the connection for a statement.
func (c *lateConn) target(text string) (fullConn, error) {
	if c.opened == nil && createsNothing.MatchString(text) && missing(c.file) {
		return c.empty, nil
	}
	return c.open()
}

func (c *lateConn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	conn, err := c.target(text)
	if err != nil {
		return nil, err
	}
	return conn.QueryContext(ctx, text, args)
}

func (c *lateConn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	conn, err := c.target(text)
	if err != nil {
		return nil, err
	}
	return conn.ExecContext(ctx, text, args)
}

func (c *lateConn) PrepareContext(ctx context.Context, text string) (driver.Stmt, error) {
	conn, err := c.target(text)
	if err != nil {
		return nil, err
	}
	return conn.PrepareContext(ctx, text)
}

func (c *lateConn) Prepare(text string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), text)
}

func (c *lateConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	conn, err := c.open()
	if err != nil {
		return nil, err
	}
	return conn.BeginTx(ctx, options)
}

func (c *lateConn) Begin() (driver.Tx, error) {
	return c.BeginTx(context.Background(), driver.TxOptions{})
}

// IsValid keeps the connection out of the pool. There, a statement that was prepared on the empty
// database could still be in use once the file exists.
func (*lateConn) IsValid() bool { return false }

func (c *lateConn) Close() error {
	if c.opened == nil {
		return c.empty.Close()
	}
	return errors.Join(c.empty.Close(), c.opened.Close())
}
