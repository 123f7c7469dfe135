package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

var errReadOnly = errors.New("mediator.readonly is on, so it cannot be changed")

// Read opens the store at path, and needs only the right to read it. It returns ErrNone if there is
// no store.
func Read(ctx context.Context, path string) (*Store, error) {
	s := &Store{path: path, steps: migrations, readOnly: true}
	if err := s.openToRead(ctx); err != nil {
		if s.db != nil {
			_ = s.Close() // The first failure is the one to report.
		}
		return nil, s.wrap(err)
	}
	return s, nil
}

func (s *Store) openToRead(ctx context.Context) error {
	driver, err := Driver()
	if err != nil {
		return err
	}
	if s.file, err = filepath.Abs(s.path); err != nil {
		return err
	}
	if _, err := os.Stat(s.file); errors.Is(err, fs.ErrNotExist) {
		return ErrNone
	}
	if err := checkSize(s.file, leastPage); err != nil {
		return err
	}
	if s.db, err = sql.Open(driver, fileURI(s.file, "mode=ro")); err != nil {
		return err
	}
	if s.immutable, err = sql.Open(driver, fileURI(s.file, "mode=ro&immutable=1")); err != nil {
		return err
	}
	// An immutable connection would never notice a change, so none is kept.
	s.immutable.SetMaxIdleConns(0)
	return s.read(func(db *sql.DB) error {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer tx.Rollback()
		version, err := s.inspect(ctx, tx, s.file)
		if err != nil {
			return err
		}
		return s.identify(ctx, tx, version)
	})
}

// ReadShared opens the store in a PostgreSQL database, which may be a standby. It needs only the
// right to read the store, and returns ErrNone if there is none.
func ReadShared(ctx context.Context, server Server) (*Store, error) {
	s := &Store{db: server.DB, path: "in PostgreSQL", steps: sharedMigrations, server: &server, readOnly: true}
	s.hurried, s.hurry = context.WithCancel(context.Background())
	if err := s.identifyShared(ctx); err != nil {
		_ = server.Close() // The first failure is the one to report.
		return nil, s.wrap(err)
	}
	return s, nil
}

func (s *Store) identifyShared(ctx context.Context) error {
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted, ReadOnly: true})
	if err != nil {
		return err
	}
	defer tx.Rollback()
	version := 0
	_, hasTables, err := findShared(ctx, tx)
	if err == nil && hasTables {
		version, err = s.version(ctx, tx)
	}
	if err != nil {
		return err
	}
	return s.identify(ctx, tx, version)
}

// identify reads the ID of a read-only store. It takes the place of upgrade, since every format so
// far can be read as it is.
func (s *Store) identify(ctx context.Context, tx *sql.Tx, version int) (err error) {
	if version == 0 {
		return ErrNone
	}
	s.ID, err = s.meta(ctx, tx, "id")
	return err
}

// read runs work, which may be repeated, on the store as it is now.
//
// A file has its write-ahead log only while some writer has it open. Without one it is at rest, and
// a reader would have to create the log. The folder may forbid that, and the log would belong to
// the reader and keep the writer out. So a file at rest is read without locks, and the read counts
// only if the file has stayed at rest.
func (s *Store) read(work func(*sql.DB) error) error {
	const attempts = 5
	if s.immutable == nil {
		return work(s.db)
	}
	for range attempts {
		before := atRest(s.file)
		if before == nil {
			// The last writer may just have taken the log away.
			if err := work(s.db); err == nil || atRest(s.file) == nil {
				return err
			}
			continue
		}
		err := work(s.immutable)
		if after := atRest(s.file); after != nil && after.Size() == before.Size() && after.ModTime().Equal(before.ModTime()) {
			return err
		}
	}
	return fmt.Errorf("other processes have opened and closed it during each of %d reads", attempts)
}

// atRest describes a file that has no write-ahead log. It returns nil for any other.
func atRest(path string) fs.FileInfo {
	database, log, _ := files(path)
	if _, err := os.Stat(log); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	info, _ := os.Stat(database) // SQLite reports a file that has gone.
	return info
}
