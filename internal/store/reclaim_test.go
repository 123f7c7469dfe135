package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

var megabyte = bytes.Repeat([]byte("0123456789abcdef"), 1<<16)

// fill stores records of a megabyte, and returns their names.
func fill(t *testing.T, s *Store, prefix string, count int) (names []string) {
	t.Helper()
	e := Edit{Put: map[string][]byte{}}
	for i := range count {
		names = append(names, fmt.Sprint(prefix, i))
		e.Put[names[i]] = megabyte
	}
	check(t, s.Apply(t.Context(), e))
	return names
}

func megabytesIn(t *testing.T, folder string) int {
	t.Helper()
	entries, err := os.ReadDir(folder)
	check(t, err)
	var size int64
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			size += info.Size()
		}
	}
	return int(size >> 20)
}

func TestFileGivesSpaceBack(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name  string
		kept  int
		older bool
	}{{"by a rewrite", 1, false}, {"in steps", 17, false}, {"of an earlier release", 17, true}} {
		t.Run(c.name, func(t *testing.T) {
			folder := t.TempDir()
			s, err := Open(t.Context(), filepath.Join(folder, "store.db"))
			check(t, err)
			defer s.Close()
			conn, err := s.db.Conn(t.Context())
			check(t, err)
			defer conn.Close()
			if c.older {
				check(t, s.runExclusively(t.Context(), conn, `PRAGMA auto_vacuum = NONE`, `VACUUM`))
			}
			if _, stepwise, err := fileUsage(t.Context(), conn); err != nil || stepwise == c.older {
				t.Fatalf("shrinkable: %t, error %v", stepwise, err)
			}
			other, err := Open(t.Context(), s.path)
			check(t, err)
			defer other.Close()
			dropped, kept := fill(t, s, "dropped", 10), fill(t, s, "kept", c.kept)
			check(t, s.Apply(t.Context(), Edit{Delete: dropped}))
			check(t, s.Reclaim(t.Context()))
			if got := megabytesIn(t, folder); got > c.kept+1 {
				t.Errorf("%d MB of records take %d MB", c.kept, got)
			}
			if _, stepwise, err := fileUsage(t.Context(), conn); err != nil || !stepwise {
				t.Errorf("it is not shrinkable; error %v", err)
			}
			for _, name := range kept {
				if got, err := other.Get(t.Context(), name); err != nil || !bytes.Equal(got, megabyte) {
					t.Fatalf("%s has changed; error %v", name, err)
				}
			}
			fill(t, other, "later", 1)
		})
	}
}

func TestExpiredRecordsGiveSpaceBackUnasked(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	s, err := Open(t.Context(), filepath.Join(folder, "store.db"))
	check(t, err)
	defer s.Close()
	check(t, s.Apply(t.Context(), Edit{Delete: fill(t, s, "expired", 3)}))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	var keeping sync.WaitGroup
	defer keeping.Wait()
	defer cancel()
	keeping.Go(func() { s.KeepSmall(ctx, func(err error) { t.Error(err) }) })
	for megabytesIn(t, folder) > 0 {
		check(t, ctx.Err())
		time.Sleep(50 * time.Millisecond)
	}
}

func TestReaderFollowsAFileAndLeavesNoTrace(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	path := filepath.Join(folder, "store.db")
	if _, err := Read(t.Context(), path); !errors.Is(err, ErrNone) {
		t.Fatalf("a missing file gives %v", err)
	}
	put := func(value string) *Store {
		s, err := Open(t.Context(), path)
		check(t, err)
		check(t, s.Apply(t.Context(), Edit{Put: map[string][]byte{"name": []byte(value)}}))
		return s
	}
	writer := put("first")
	_, err := writer.db.Exec(`UPDATE mediator_meta SET value = '1' WHERE name = 'format'`)
	check(t, errors.Join(err, writer.Close()))
	before, err := os.ReadFile(path)
	check(t, err)

	reader, err := Read(t.Context(), path)
	check(t, err)
	defer reader.Close()
	expect := func(want string) {
		t.Helper()
		if got, err := reader.Get(t.Context(), "name"); err != nil || string(got) != want || reader.ID != writer.ID {
			t.Errorf("got %q, want %q; error %v", got, want, err)
		}
	}
	expect("first")
	if err := reader.Apply(t.Context(), Edit{Delete: []string{"name"}}); !errors.Is(err, errReadOnly) {
		t.Errorf("a change gives %v", err)
	}
	after, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(folder); len(entries) != 1 || !bytes.Equal(before, after) {
		t.Errorf("the file has changed, or has company: %v", entries)
	}
	check(t, put("closed again").Close())
	expect("closed again")
	writer = put("still open")
	defer writer.Close()
	expect("still open")
}
