package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/migrate"
)

const (
	busyTimeout = 10 * time.Second
	// leastPage is SQLite's smallest page size, which divides the size of every SQLite file.
	leastPage = 512
)

// Driver returns the name of the registered SQLite driver.
func Driver() (string, error) {
	for _, name := range []string{"sqlite", "sqlite3"} {
		if slices.Contains(sql.Drivers(), name) {
			return name, nil
		}
	}
	return "", errors.New(`a store needs a SQLite driver: add import _ "modernc.org/sqlite"`)
}

// Open opens the store at path, and creates it if there is none.
func Open(ctx context.Context, path string) (*Store, error) { return open(ctx, path, migrations) }

func open(ctx context.Context, path string, steps migrate.Steps[*sql.Tx]) (*Store, error) {
	s := &Store{path: path, steps: steps}
	if err := s.open(ctx); err != nil {
		if s.db != nil {
			s.db.Close()
		}
		return nil, s.wrap(err)
	}
	return s, nil
}

func (s *Store) open(ctx context.Context) error {
	driver, err := Driver()
	if err != nil {
		return err
	}
	path, err := filepath.Abs(s.path)
	if err != nil {
		return err
	}
	// SQLite would create the file readable by all. If the file exists it must not be opened here,
	// since closing it would drop this process's locks on it.
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		f.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return err
	}
	// SQLite would take a very short file for an empty one.
	if err := checkSize(path, leastPage); err != nil {
		return err
	}
	if err := s.inspectReadOnly(ctx, driver, path); err != nil {
		return err
	}
	if s.db, err = sql.Open(driver, fileURI(path, "_txlock=immediate")); err != nil {
		return err
	}
	s.file = path
	s.db.SetMaxIdleConns(8)
	if info, err := os.Stat(path); err == nil && info.Size() == 0 {
		// If another process comes first, it has done the same.
		_, _ = s.db.ExecContext(ctx, shrinkable)
	}
	if err := s.prepare(ctx, path); err != nil {
		return err
	}
	// With a write-ahead log, taking a snapshot blocks no reader. The switch
	// fails at once if another process is opening the file too.
	for deadline := time.Now().Add(busyTimeout); ; time.Sleep(5 * time.Millisecond) {
		_, err = s.db.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
		if err == nil || !strings.Contains(err.Error(), "database is locked") || time.Now().After(deadline) {
			return err
		}
	}
}

func fileURI(path, option string) string {
	query := fmt.Sprintf("_busy_timeout=%d&%s", busyTimeout.Milliseconds(), option)
	return (&url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: query}).String()
}

// files returns the paths of a database and of the two files that SQLite keeps beside it.
func files(path string) (database, log, index string) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return path, path + "-wal", path + "-shm"
}

// inspectReadOnly inspects a file that has a write-ahead log, through a connection that cannot
// write. Closing any other connection would move the log into the file, even one that we then
// refuse.
func (s *Store) inspectReadOnly(ctx context.Context, driver, path string) error {
	_, log, _ := files(path)
	if info, err := os.Stat(log); err != nil || info.Size() == 0 {
		return nil
	}
	db, err := sql.Open(driver, fileURI(path, "mode=ro"))
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	_, err = s.inspect(ctx, tx, path)
	return err
}

// prepare brings the file to the latest format, or leaves it as it was.
func (s *Store) prepare(ctx context.Context, path string) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	version, err := s.inspect(ctx, tx, path)
	if err != nil {
		return err
	}
	makePrivate(path)
	return s.upgrade(ctx, tx, version)
}

// inspect returns the format of a store, or 0 for an empty file.
func (s *Store) inspect(ctx context.Context, tx *sql.Tx, path string) (int, error) {
	var objects, ours, page int64
	err := tx.QueryRowContext(ctx, `SELECT count(*), count(*) FILTER (WHERE name = 'mediator_meta'),
		(SELECT page_size FROM pragma_page_size) FROM sqlite_master`).Scan(&objects, &ours, &page)
	switch {
	case err != nil || objects == 0:
		return 0, err
	case ours == 0:
		return 0, errors.New("the file is a database of something else: give the store a file of its own")
	}
	// SQLite notices the loss of whole pages, but reads the lost end of the last page as zeros.
	if err := checkSize(path, page); err != nil {
		return 0, err
	}
	return s.version(ctx, tx)
}

func checkSize(path string, page int64) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size()%page != 0 {
		return damaged(fmt.Errorf("its %d bytes are no whole number of pages", info.Size()))
	}
	return nil
}

func damaged(cause error) error {
	return fmt.Errorf("the file is damaged, cut short or no store: restore a backup, or move it away to start afresh: %w", cause)
}

// makePrivate takes away other users' access to a file that was made by hand or copied. The files
// that SQLite creates later take its mode.
func makePrivate(path string) {
	database, log, index := files(path)
	for _, name := range []string{database, log, index} {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o077 != 0 {
			// This fails on another owner's file, and on a file system without modes.
			_ = os.Chmod(name, info.Mode().Perm()&^0o077)
		}
	}
}
