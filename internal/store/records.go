package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// ErrConflict is the failure of an Edit whose expectation does not hold.
var ErrConflict = errors.New("another process changed the store")

// Records holds named byte strings, of which snapshots and checkpoints are made. No record is
// empty.
type Records interface {
	// Get returns nil for a missing record.
	Get(ctx context.Context, name string) ([]byte, error)
	// Names lists, in order, the records whose names start with prefix and are no less than
	// prefix+from.
	Names(ctx context.Context, prefix, from string) ([]string, error)
	// Apply makes all of an Edit or nothing of it.
	Apply(ctx context.Context, e Edit) error
}

// Edit changes records, provided that those in Expect have the given values. A nil value expects no
// record.
type Edit struct {
	Expect, Put map[string][]byte
	Delete      []string
}

const selectRecord = `SELECT value FROM mediator_records WHERE name = $1`

// Get implements Records.
func (s *Store) Get(ctx context.Context, name string) ([]byte, error) {
	found, err := collect(ctx, s, func(value *[]byte) []any { return []any{value} }, selectRecord, name)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// Names implements Records. Names are ASCII.
func (s *Store) Names(ctx context.Context, prefix, from string) ([]string, error) {
	return collect(ctx, s, func(name *string) []any { return []any{name} },
		`SELECT name FROM mediator_records WHERE name >= $1 AND name < $2 ORDER BY name`, prefix+from, prefix+"\x7f")
}

// Apply implements Records.
func (s *Store) Apply(ctx context.Context, e Edit) error {
	if len(e.Delete) > 0 {
		defer s.freed.Store(true)
	}
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for name, want := range e.Expect {
			var got []byte
			if err := tx.QueryRowContext(ctx, s.sql(selectRecord), name).Scan(&got); err != nil && !errors.Is(err, sql.ErrNoRows) {
				return err
			} else if !bytes.Equal(got, want) {
				return ErrConflict
			}
		}
		for names := range slices.Chunk(e.Delete, recordsPerStatement) {
			var args []any
			for _, name := range names {
				args = append(args, name)
			}
			if _, err := tx.ExecContext(ctx, s.sql(`DELETE FROM mediator_records WHERE name IN (`+placeholders(len(args), 1)+`)`), args...); err != nil {
				return err
			}
		}
		for names := range slices.Chunk(slices.Sorted(maps.Keys(e.Put)), recordsPerStatement) {
			var args []any
			for _, name := range names {
				args = append(args, name, e.Put[name])
			}
			insert := `INSERT INTO mediator_records VALUES ` + placeholders(len(names), 2) + ` ON CONFLICT (name) DO UPDATE SET value = excluded.value`
			if _, err := tx.ExecContext(ctx, s.sql(insert), args...); err != nil {
				return err
			}
		}
		return nil
	})
}

const recordsPerStatement = 100

// placeholders writes rows of width placeholders, each row in parentheses.
func placeholders(rows, width int) string {
	list := make([]string, rows*width)
	for i := range list {
		list[i] = "$" + strconv.Itoa(i+1)
		if i%width == 0 {
			list[i] = "(" + list[i]
		}
		if i%width == width-1 {
			list[i] += ")"
		}
	}
	return strings.Join(list, ", ")
}
