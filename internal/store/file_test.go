package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/mediator/mediator/internal/migrate"
)

// filled opens a new store with one record of a few pages.
func filled(t *testing.T) *Store {
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
	check(t, err)
	t.Cleanup(func() { s.Close() })
	check(t, s.Apply(t.Context(), Edit{Put: map[string][]byte{"filler": []byte(strings.Repeat("x", 20_000))}}))
	return s
}

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func fails(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got %v, want an error with %q", err, word)
		}
	}
}

// later adds a step for each result, which leaves a record and cannot be taken twice.
func later(results ...error) migrate.Steps[*sql.Tx] {
	steps := slices.Clone(migrations)
	for i, result := range results {
		steps = append(steps, func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, fmt.Sprintf(`CREATE TABLE step%d(x); INSERT INTO mediator_records VALUES ('step%[1]d', 'done')`, i))
			return errors.Join(err, result)
		})
	}
	return steps
}

func TestProcessesMigrateAStoreOnce(t *testing.T) {
	old := filled(t)
	for path, want := range map[string][]string{old.path: {"filler", "step0", "step1"}, old.path + ".new": {"step0", "step1"}} {
		var group errgroup.Group
		for range 4 {
			group.Go(func() error {
				s, err := open(t.Context(), path, later(nil, nil))
				if err != nil {
					return err
				}
				defer s.Close()
				if names, err := s.Names(t.Context(), "", ""); err != nil || !slices.Equal(names, want) || (s.ID == old.ID) != (path == old.path) {
					return errors.Join(err, fmt.Errorf("store %s holds %q", s.ID, names))
				}
				return nil
			})
		}
		check(t, group.Wait())
	}
	fails(t, old.Apply(t.Context(), Edit{Delete: []string{"filler"}}), "newer release")
	fails(t, old.Save(t.Context(), Definition{View, "v", "postgres", "text"}), "newer release")
	fails(t, old.Delete(t.Context(), View, "v"), "newer release")
}

func TestFailedMigrationLeavesTheStoreAsItWas(t *testing.T) {
	s := filled(t)
	check(t, s.Close())
	before := contents(t, s.path)
	_, err := open(t.Context(), s.path, later(nil, errors.New("the step failed")))
	fails(t, err, "migrating", "the step failed")
	if contents(t, s.path) != before {
		t.Error("the file was changed")
	}
	s, err = Open(t.Context(), s.path)
	check(t, err)
	check(t, s.Close())
}

func TestNewerStoreIsRefusedUntouched(t *testing.T) {
	old := filled(t)
	check(t, old.Close())
	s, err := open(t.Context(), old.path, later(nil))
	check(t, err)
	// This is what a crash leaves: the new version is in the log alone.
	crashed := filepath.Join(t.TempDir(), "store.db")
	for _, suffix := range []string{"", "-wal"} {
		check(t, os.WriteFile(crashed+suffix, []byte(contents(t, s.path+suffix)), 0o600))
	}
	check(t, s.Close())
	for _, names := range [][]string{{s.path}, {crashed, crashed + "-wal"}} {
		var before []string
		for _, name := range names {
			before = append(before, contents(t, name))
		}
		_, err := Open(t.Context(), names[0])
		fails(t, err, fmt.Sprint("version ", s.steps.Latest()), "newer release")
		for i, name := range names {
			if contents(t, name) != before[i] {
				t.Errorf("%s was changed", name)
			}
		}
	}
}

func TestDamagedStoreIsRefusedUntouched(t *testing.T) {
	s := filled(t)
	check(t, s.Close())
	whole := contents(t, s.path)
	for _, data := range []string{
		whole[:1], whole[:99], whole[:512], whole[:4096], whole[:len(whole)-4096], whole[:len(whole)-512], whole[:len(whole)-1],
		strings.Repeat("text", 1024), whole[:100] + strings.Repeat("\xff", 3996) + whole[4096:],
	} {
		check(t, os.WriteFile(s.path, []byte(data), 0o600))
		_, err := Open(t.Context(), s.path)
		fails(t, err, s.path, "damaged", "backup")
		if contents(t, s.path) != data {
			t.Errorf("the file of %d bytes was changed", len(data))
		}
	}
}

func TestFileThatWasMadeByHandBecomesPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no modes")
	}
	s := filled(t)
	check(t, s.Close())
	for _, data := range []string{"", contents(t, s.path)} {
		path := filepath.Join(t.TempDir(), "store.db")
		check(t, errors.Join(os.WriteFile(path, []byte(data), 0o600), os.Chmod(path, 0o666)))
		s, err := Open(t.Context(), path)
		check(t, err)
		check(t, s.Save(t.Context(), Definition{View, "v", "postgres", "text"}))
		for _, suffix := range []string{"", "-wal", "-shm"} {
			info, err := os.Stat(path + suffix)
			check(t, err)
			if info.Mode().Perm() != 0o600 {
				t.Errorf("%s has the mode %v", info.Name(), info.Mode())
			}
		}
		check(t, s.Close())
	}
}
