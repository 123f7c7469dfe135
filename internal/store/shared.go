package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// sharedSchema holds a store in PostgreSQL.
const sharedSchema = "_mediator_store"

// Server is the PostgreSQL database of a shared store.
type Server struct {
	DB *sql.DB
	// Explain takes the password out of an error.
	Explain func(error) error
	Close   func() error
}

// OpenShared opens the store in a PostgreSQL database, and makes one if there is none.
func OpenShared(ctx context.Context, server Server) (*Store, error) {
	s := &Store{db: server.DB, path: "in PostgreSQL", steps: sharedMigrations, server: &server}
	s.hurried, s.hurry = context.WithCancel(context.Background())
	if err := s.prepareShared(ctx); err != nil {
		_ = server.Close() // The first failure is the one to report.
		return nil, s.wrap(err)
	}
	return s, nil
}

func (s *Store) prepareShared(ctx context.Context) error {
	tx, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	// Replicas of an application often start together. The key spells "mediator".
	if _, err := tx.ExecContext(ctx, `SELECT pg_catalog.pg_advisory_xact_lock(7882817148054810482)`); err != nil {
		return err
	}
	hasSchema, hasTables, err := findShared(ctx, tx)
	version := 0
	switch {
	case err != nil:
	case hasTables:
		version, err = s.version(ctx, tx)
	case !hasSchema:
		if _, err = tx.ExecContext(ctx, "CREATE SCHEMA "+sharedSchema); err != nil {
			err = fmt.Errorf("%w; a new store needs GRANT CREATE ON DATABASE, or a schema %s that the account owns", err, sharedSchema)
		}
	}
	if err != nil {
		return err
	}
	return s.upgrade(ctx, tx, version)
}

func findShared(ctx context.Context, tx *sql.Tx) (hasSchema, hasTables bool, err error) {
	err = tx.QueryRowContext(ctx, `SELECT count(*) > 0, count(c.oid) > 0 FROM pg_catalog.pg_namespace n
		LEFT JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid AND c.relname = 'mediator_meta' WHERE n.nspname = $1`, sharedSchema).Scan(&hasSchema, &hasTables)
	return hasSchema, hasTables, err
}

// inPostgres adapts a statement that is written for a file. Names sort by byte.
var inPostgres = strings.NewReplacer(" mediator_", " "+sharedSchema+".mediator_", "BLOB", "BYTEA", "name TEXT", `name TEXT COLLATE "C"`)

func (s *Store) sql(statement string) string {
	if s.server == nil {
		return statement
	}
	return inPostgres.Replace(statement)
}

// begin starts a transaction in which each statement sees the latest commits.
func (s *Store) begin(ctx context.Context) (*sql.Tx, error) {
	if s.server == nil {
		return s.db.BeginTx(ctx, nil)
	}
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return nil, err
	}
	// Writers take turns, so the server must end the transaction of a process that has been paused.
	if _, err := tx.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = '20s'`); err != nil {
		tx.Rollback()
		return nil, err
	}
	return tx, nil
}
