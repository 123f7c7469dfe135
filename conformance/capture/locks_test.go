package capture

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/internal/testhook"
)

// ownConnection is a connection of the application's own, which has run some statements.
func ownConnection(t *testing.T, m harness.Member, statements ...string) harness.Client {
	t.Helper()
	conn, err := m.DB.Conn(t.Context())
	harness.Check(t, err)
	t.Cleanup(func() { conn.Close() })
	for _, statement := range statements {
		harness.Client{On: conn}.Exec(t, statement)
	}
	return harness.Client{On: conn}
}

// It is not parallel, since the application's lock timeout of 50ms leaves little room for other load.
func TestCaptureQueuesNobodyBehindALongTransaction(t *testing.T) {
	// The first attempts do not wait for the lock. After this many, some have waited.
	const attempts = 6
	impatient := map[*harness.Kind]string{harness.Postgres: "SET lock_timeout = '50ms'", harness.MySQL: "SET lock_wait_timeout = 1", harness.SQLite: "PRAGMA busy_timeout = 3000"}
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, harness.RarePolls)
		long, work := "UPDATE child SET pid = pid WHERE id = 10", []string{"SELECT * FROM child", "UPDATE child SET pid = 3 - pid WHERE id = 20"}
		if k == harness.SQLite {
			// Without a write-ahead log, a reader is in the way of every commit.
			f.Away.Exec(t, "PRAGMA journal_mode = DELETE")
			long, work = work[0], work[:1]
		}
		app := ownConnection(t, f.Away, impatient[k])
		holder := ownConnection(t, f.Away)
		beside := func(statement string) {
			var mu sync.Mutex
			var met []string
			defer f.SetHooks(testhook.Hooks{MetLock: func(_ string, err error) {
				mu.Lock()
				defer mu.Unlock()
				met = append(met, err.Error())
			}})()
			holder.Exec(t, "BEGIN")
			holder.Exec(t, long)
			done := make(chan error, 1)
			go func() { done <- f.Attempt(t.Context(), statement) }()
			var seen []string
			harness.Eventually(t, statement+" tries again and again", func() string {
				for _, s := range work {
					harness.Check(t, app.Attempt(t.Context(), s))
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
			holder.Exec(t, "COMMIT")
			harness.Check(t, <-done)
			// The application's timeout can be no shorter than the server's there.
			if k == harness.MySQL && !strings.Contains(seen[attempts-1], "interrupted") {
				t.Errorf("a wait was left to the server's timeout: %s", seen[attempts-1])
			}
		}
		beside(fixture.FamilyIndex)
		f.ExpectChildren(t, "10", "20")

		trigger := f.Away.Direct().Query(t, "SELECT * FROM ("+k.InstalledQuery+") i ORDER BY 1").Rows
		i := slices.IndexFunc(trigger, func(name string) bool { return strings.HasSuffix(name, "_row") || strings.HasSuffix(name, "_insert") })
		f.Away.Exec(t, "DROP TRIGGER "+trigger[i]+map[*harness.Kind]string{harness.Postgres: " ON child"}[k], fixture.AddEd)
		beside("REFRESH JOIN INDEX family")
		f.ExpectChildren(t, "10", "20", "30")

		beside("DROP JOIN INDEX family")
		harness.ExpectNothingInstalled(t, f.Home, f.Away)
	})
}

func TestCaptureComesAndGoesAmongOverlappingWriters(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		f.Away.Exec(t, fixture.AddEd, fixture.AddFlo)
		ctx, stop := context.WithTimeout(t.Context(), harness.Patience)
		var writers errgroup.Group
		defer func() {
			stop()
			harness.Check(t, writers.Wait())
		}()
		var commits atomic.Int64
		pause := map[*harness.Kind]string{harness.Postgres: "SELECT pg_sleep(0.01)", harness.MySQL: "DO SLEEP(0.01)"}[k]
		for id := 10; id <= 40; id += 10 {
			writers.Go(func() (err error) {
				for ; err == nil && ctx.Err() == nil; commits.Add(1) {
					err = f.Away.Commit(fmt.Sprint("UPDATE child SET pid = 3 - pid WHERE id = ", id), pause)
				}
				return err
			})
		}
		harness.Eventually(t, "the writers are at work", func() string {
			if n := commits.Load(); n < 8 {
				return fmt.Sprint(n, " commits")
			}
			return ""
		})
		f.Exec(t, fixture.FamilyIndex)
		f.Indexed().Expect(t, fixture.ChildIDs, "10", "20", "30", "40")
		f.Exec(t, "DROP JOIN INDEX family")
		harness.ExpectNothingInstalled(t, f.Home, f.Away)
	})
}
