package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "modernc.org/sqlite"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDefinitionsOutliveTheProcess(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a store?#%.db")
	s, err := Open(t.Context(), path)
	check(t, err)
	kept := Definition{View, "it's", "mysql", "CREATE VIEW `it's` AS SELECT 2"}
	for _, d := range []Definition{{View, "it's", "postgres", "older"}, kept, {Index, "it's", "postgres", "dropped"}} {
		check(t, s.Save(t.Context(), d))
	}
	check(t, s.Delete(t.Context(), Index, "it's"))
	check(t, s.Close())

	again, err := Open(t.Context(), path)
	check(t, err)
	defer again.Close()
	if got, err := again.Definitions(t.Context()); err != nil || !slices.Equal(got, []Definition{kept}) || again.ID != s.ID {
		t.Errorf("got %v, error %v, ids %q and %q", got, err, s.ID, again.ID)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
		t.Errorf("the file is not private: %v, error %v", info.Mode(), err)
	}
}

func TestForeignFilesAreRefusedUntouched(t *testing.T) {
	for want, setup := range map[string]string{
		"newer release":   `CREATE TABLE mediator_meta(name, value); INSERT INTO mediator_meta VALUES ('format', '99')`,
		"file of its own": `CREATE TABLE customers(id)`,
	} {
		path := filepath.Join(t.TempDir(), "store.db")
		db, err := sql.Open("sqlite", path)
		check(t, err)
		_, err = db.Exec(setup)
		check(t, err)
		check(t, db.Close())
		before, err := os.ReadFile(path)
		check(t, err)
		if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
		if after, err := os.ReadFile(path); err != nil || !bytes.Equal(before, after) {
			t.Errorf("the file was changed; error %v", err)
		}
	}
}

// A write that has begun ignores its context, so one whose context has ended must not begin.
func TestWriteDoesNotBeginAfterItsContextEnds(t *testing.T) {
	s := filled(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.Apply(ctx, Edit{Put: map[string][]byte{"late": {1}}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v, want the context's", err)
	}
	if got, err := s.Get(t.Context(), "late"); got != nil || err != nil {
		t.Errorf("got record %v, error %v, want neither", got, err)
	}
}
