// Package store is the mediator's own database: a SQLite file, or a schema in PostgreSQL. Several
// processes may have either open.
//
// A store in PostgreSQL is called shared. A store holds definitions, which are the statements that
// created indexes and views, and records, which are named byte strings. An Edit changes several
// records at once, provided that others have the values that it expects. Memory holds the records
// of a mediator that has no store.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mediator/mediator/internal/member/wire"
	"github.com/mediator/mediator/internal/migrate"
)

// firstFormat creates the tables of format 1. A new store starts there, and is migrated like any
// other.
var firstFormat = []string{
	`CREATE TABLE mediator_meta(name TEXT PRIMARY KEY, value TEXT NOT NULL)`,
	`CREATE TABLE mediator_definitions(kind TEXT NOT NULL, name TEXT NOT NULL, dialect TEXT NOT NULL,
		statement TEXT NOT NULL, PRIMARY KEY (kind, name))`,
	`CREATE TABLE mediator_records(name TEXT NOT NULL PRIMARY KEY, value BLOB NOT NULL)`,
}

// Each kind of store has a migration for each format after the first. They run in one transaction.
// A read-only process runs none; see identify.
var (
	migrations       = migrate.Steps[*sql.Tx]{keepRecords}
	sharedMigrations = migrate.Steps[*sql.Tx]{keepRecords}
)

// keepRecords leads to version 2, which adds to the records of snapshots. Those
// of version 1 are read as they are.
func keepRecords(context.Context, *sql.Tx) error { return nil }

// patience bounds each use of a server, which may have stalled. closingPatience bounds it after
// Hurry.
const patience, closingPatience = time.Minute, 3 * time.Second

// ErrNone is the failure to open a store that has not been created.
var ErrNone = errors.New("it does not exist yet")

// Store is an open store. It is safe for concurrent use.
type Store struct {
	db   *sql.DB
	path string
	// file is the absolute path, if the store is a file.
	file string
	// readOnly refuses every change. A read-only file also has immutable, a handle that takes no
	// locks; see read.
	readOnly  bool
	immutable *sql.DB
	// server is nil for a file.
	server *Server
	steps  migrate.Steps[*sql.Tx]
	// writing admits one of this process's writers at a time. SQLite would make the others poll.
	writing *semaphore.Weighted
	// freed is set when records have been deleted since Reclaim last looked.
	freed atomic.Bool
	// hurried ends when Hurry is called. It is nil for a file.
	hurried context.Context
	hurry   context.CancelFunc
	givenUp atomic.Bool
	// ID stays the same for the life of the store.
	ID string
}

// Shared reports whether the store is on a server.
func (s *Store) Shared() bool { return s.server != nil }

func (s *Store) wrap(err error) error {
	switch {
	case err == nil:
		return nil
	case s.server != nil:
		err = s.server.Explain(err)
	case strings.Contains(err.Error(), "malformed"), strings.Contains(err.Error(), "not a database"):
		// Drivers share SQLite's messages, and no error type.
		err = damaged(err)
	}
	return fmt.Errorf("store %s: %w", s.path, err)
}

// upgrade brings a store of some version, 0 for none, to the latest, and commits.
func (s *Store) upgrade(ctx context.Context, tx *sql.Tx, version int) (err error) {
	s.writing = semaphore.NewWeighted(1)
	if version == 0 {
		if err := s.initialize(ctx, tx); err != nil {
			return err
		}
		version = 1
	}
	err = s.steps.Run(ctx, tx, version, func(version int) error {
		_, err := tx.ExecContext(ctx, s.sql(`UPDATE mediator_meta SET value = $1 WHERE name = 'format'`), strconv.Itoa(version))
		return err
	})
	if err != nil {
		return err
	}
	if s.ID, err = s.meta(ctx, tx, "id"); err != nil {
		return err
	}
	return tx.Commit()
}

func (s *Store) initialize(ctx context.Context, tx *sql.Tx) error {
	for _, statement := range firstFormat {
		if _, err := tx.ExecContext(ctx, s.sql(statement)); err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, s.sql(`INSERT INTO mediator_meta VALUES ('format', '1'), ('id', $1)`), rand.Text())
	return err
}

// rowQuerier is a transaction or a connection.
type rowQuerier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// version reads the store's format. In a shared store that also keeps other writers out, until tx
// ends.
func (s *Store) version(ctx context.Context, tx rowQuerier) (int, error) {
	stored, err := s.meta(ctx, tx, "format")
	if err != nil {
		return 0, err
	}
	return migrate.Parse(stored, s.steps.Latest())
}

func (s *Store) meta(ctx context.Context, tx rowQuerier, name string) (value string, err error) {
	query := `SELECT value FROM mediator_meta WHERE name = $1`
	if s.Shared() && !s.readOnly {
		query += " FOR UPDATE"
	}
	if err = tx.QueryRowContext(ctx, s.sql(query), name).Scan(&value); errors.Is(err, sql.ErrNoRows) {
		err = damaged(fmt.Errorf("it has no %s", name))
	}
	return value, err
}

// write runs a transaction, unless a newer release has migrated the store since it was opened. It
// does not begin if ctx has ended. Once begun it runs to its end, so that its caller knows whether
// it took effect.
func (s *Store) write(ctx context.Context, work func(context.Context, *sql.Tx) error) (err error) {
	if s.readOnly {
		return s.wrap(errReadOnly)
	}
	if err := s.writing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.writing.Release(1)
	defer func() { err = s.wrap(err) }()
	ctx, cancel := s.bounded(context.WithoutCancel(ctx))
	defer cancel()
	tx, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if _, err := s.version(ctx, tx); err != nil {
		return err
	}
	if err := work(ctx, tx); err != nil {
		return err
	}
	return tx.Commit()
}

func (s *Store) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.server == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	if s.givenUp.Load() {
		cancel()
	}
	stop := wire.After(s.hurried, closingPatience, func() {
		s.givenUp.Store(true)
		cancel()
	})
	return ctx, func() {
		stop()
		cancel()
	}
}

// Hurry announces that Close is near. From then on, a server that takes long over anything is given
// up.
func (s *Store) Hurry() {
	if s.hurry != nil {
		s.hurry()
	}
}

// collect reads a query's rows into the fields that targets gives.
func collect[T any](ctx context.Context, s *Store, targets func(*T) []any, query string, args ...any) (all []T, _ error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	err := s.read(func(db *sql.DB) error {
		rows, err := db.QueryContext(ctx, s.sql(query), args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for all = nil; rows.Next(); {
			var one T
			if err := rows.Scan(targets(&one)...); err != nil {
				return err
			}
			all = append(all, one)
		}
		return rows.Err()
	})
	if err != nil {
		return nil, s.wrap(err)
	}
	return all, nil
}

// Close closes the file or the connections.
func (s *Store) Close() error {
	if s.server != nil {
		return s.wrap(s.server.Close())
	}
	if s.immutable != nil {
		_ = s.immutable.Close() // It keeps no connection.
	}
	return s.wrap(s.db.Close())
}
