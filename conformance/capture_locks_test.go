package conformance

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/mediator/mediator/internal/testhook"
)

// pinned is a connection of the application's own, which has run some statements.
func (m member) pinned(t *testing.T, statements ...string) client {
	t.Helper()
	conn, err := m.DB.Conn(t.Context())
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	for _, statement := range statements {
		client{on: conn}.exec(t, statement)
	}
	return client{on: conn}
}

func TestCaptureQueuesNobodyBehindALongTransaction(t *testing.T) {
	// By then, attempts that wait have followed those that do not.
	const attempts = 6
	impatient := map[*kind]string{pg: "SET lock_timeout = '50ms'", my: "SET lock_wait_timeout = 1", sq: "PRAGMA busy_timeout = 3000"}
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, rarePolls)
		long, work := "UPDATE child SET pid = pid WHERE id = 10", []string{"SELECT * FROM child", "UPDATE child SET pid = 3 - pid WHERE id = 20"}
		if k == sq {
			// Without a write-ahead log, a reader is in the way of every commit.
			f.away.Exec(t, "PRAGMA journal_mode = DELETE")
			long, work = work[0], work[:1]
		}
		app := f.away.pinned(t, impatient[k])
		holder := f.away.pinned(t)
		beside := func(statement string) {
			var mu sync.Mutex
			var met []string
			defer f.setHooks(testhook.Hooks{MetLock: func(_ string, err error) {
				mu.Lock()
				defer mu.Unlock()
				met = append(met, err.Error())
			}})()
			holder.exec(t, "BEGIN")
			holder.exec(t, long)
			done := make(chan error, 1)
			go func() { done <- f.attempt(t.Context(), statement) }()
			var seen []string
			eventually(t, statement+" tries again and again", func() string {
				for _, s := range work {
					check(t, app.attempt(t.Context(), s))
				}
				mu.Lock()
				defer mu.Unlock()
				if seen = slices.Clone(met); len(seen) < attempts {
					return fmt.Sprint("after ", seen)
				}
				return ""
			})
			if len(done) > 0 {
				t.Fatalf("%s ended before the transaction: %v", statement, <-done)
			}
			holder.exec(t, "COMMIT")
			check(t, <-done)
			// The application's timeout can be no shorter than the server's there.
			if k == my && !strings.Contains(seen[attempts-1], "interrupted") {
				t.Errorf("a wait was left to the server's timeout: %s", seen[attempts-1])
			}
		}
		beside(familyIndex)
		f.expectChildren(t, "10", "20")

		trigger := f.away.direct().query(t, "SELECT * FROM ("+k.installed+") i ORDER BY 1").rows
		i := slices.IndexFunc(trigger, func(name string) bool { return strings.HasSuffix(name, "_row") || strings.HasSuffix(name, "_insert") })
		f.away.Exec(t, "DROP TRIGGER "+trigger[i]+map[*kind]string{pg: " ON child"}[k], addEd)
		beside("REFRESH JOIN INDEX family")
		f.expectChildren(t, "10", "20", "30")

		beside("DROP JOIN INDEX family")
		expectNothingInstalled(t, f.home, f.away)
	})
}

func TestCaptureComesAndGoesAmongOverlappingWriters(t *testing.T) {
	t.Parallel()
	forKinds(t, serverKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, "")
		f.away.Exec(t, addEd, addFlo)
		ctx, stop := context.WithTimeout(t.Context(), patience)
		var writers errgroup.Group
		defer func() {
			stop()
			check(t, writers.Wait())
		}()
		var commits atomic.Int64
		pause := map[*kind]string{pg: "SELECT pg_sleep(0.01)", my: "DO SLEEP(0.01)"}[k]
		for id := 10; id <= 40; id += 10 {
			writers.Go(func() (err error) {
				for ; err == nil && ctx.Err() == nil; commits.Add(1) {
					err = f.away.commit(fmt.Sprint("UPDATE child SET pid = 3 - pid WHERE id = ", id), pause)
				}
				return err
			})
		}
		eventually(t, "the writers are at work", func() string {
			if n := commits.Load(); n < 8 {
				return fmt.Sprint(n, " commits")
			}
			return ""
		})
		f.exec(t, familyIndex)
		f.indexed().expect(t, childIDs, "10", "20", "30", "40")
		f.exec(t, "DROP JOIN INDEX family")
		expectNothingInstalled(t, f.home, f.away)
	})
}
