//go:build linux

package api

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// connectionLimit is how many connections the servers of these tests allow.
const connectionLimit = 20

var smallTable = []string{"CREATE TABLE t (id integer PRIMARY KEY, n integer)", "INSERT INTO t VALUES (1, 0), (2, 0)"}

// limitedMember is a member whose URL is allowed few connections. Its DB is another client.
type limitedMember struct {
	harness.Member
	// connected counts the URL's connections.
	connected string
}

// newLimitedMember limits a user, or with ofDatabase a database.
func newLimitedMember(t *testing.T, k *harness.Kind, ofDatabase bool) limitedMember {
	m := harness.NewMember(t, "a", k, smallTable...)
	user := m.Name + "_few"
	r := limitedMember{m, "SELECT count(*) FROM pg_stat_activity WHERE usename = '" + user + "'"}
	if k == harness.MySQL {
		m.Exec(t, fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s' WITH MAX_USER_CONNECTIONS %d", user, harness.Password, connectionLimit), "GRANT ALL ON "+m.Name+".* TO "+user)
		t.Cleanup(func() { m.Exec(t, "DROP USER "+user) })
		r.connected = "SELECT count(*) FROM information_schema.processlist WHERE user = '" + user + "'"
	} else {
		limited := "ROLE " + user
		if ofDatabase {
			limited = "DATABASE " + m.Name
		}
		m.Exec(t, "CREATE USER "+user+" PASSWORD '"+harness.Password+"'", "GRANT ALL ON t TO "+user, fmt.Sprint("ALTER ", limited, " CONNECTION LIMIT ", connectionLimit))
		t.Cleanup(func() { m.Exec(t, "DROP OWNED BY "+user, "DROP USER "+user) })
	}
	r.Member = m.AsUser(t, user)
	return r
}

func startSmallServer(t *testing.T) limitedMember {
	m := harness.StartPostgres(t, fmt.Sprint("max_connections=", connectionLimit)).WithParams(t, "application_name=few")
	m.Alias = "a"
	m.Exec(t, smallTable...)
	return limitedMember{m, "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'few'"}
}

// openTwice opens a mediator in which the database is both a and b.
func (r limitedMember) openTwice(t *testing.T, options string) harness.Mediator {
	b := r.Member
	b.Alias = "b"
	return harness.Open(t, "mediator.dialect="+r.Kind.Name+"; "+options, r.Member, b)
}

func (r limitedMember) count() (n int, err error) {
	err = r.DB.QueryRow(r.connected).Scan(&n)
	return n, err
}

func (r limitedMember) awaitNone(t *testing.T) {
	t.Helper()
	harness.Eventually(t, "the connections close", func() string {
		if n, err := r.count(); n > 0 || err != nil {
			return fmt.Sprint(n, " are open: ", err)
		}
		return ""
	})
}

// peak runs work, and returns the most connections seen meanwhile.
func (r limitedMember) peak(t *testing.T, work func()) int {
	var done atomic.Bool
	var watcher errgroup.Group
	counts := []int{0}
	watcher.Go(func() error {
		for ; !done.Load(); time.Sleep(10 * time.Millisecond) {
			n, err := r.count()
			counts = append(counts, n)
			if err != nil {
				return err
			}
		}
		return nil
	})
	defer done.Store(true)
	work()
	done.Store(true)
	harness.Check(t, watcher.Wait())
	return slices.Max(counts)
}

func (r limitedMember) slowQuery(table string) string {
	if r.Kind == harness.MySQL {
		return "SELECT SLEEP(0.02) FROM " + table + " WHERE id = 1"
	}
	return "SELECT pg_sleep(0.02) FROM " + table + " WHERE id = 1"
}

// concurrently runs work in many goroutines at once, and fails if any does.
func concurrently(t *testing.T, goroutines int, work func(ctx context.Context, i int) error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	var all errgroup.Group
	for i := range goroutines {
		all.Go(func() error { return work(ctx, i) })
	}
	harness.Check(t, all.Wait())
}

func TestServersKeepRoomForOthers(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) limitedMember{
		"server":   startSmallServer,
		"role":     func(t *testing.T) limitedMember { return newLimitedMember(t, harness.Postgres, false) },
		"database": func(t *testing.T) limitedMember { return newLimitedMember(t, harness.Postgres, true) },
		"account":  func(t *testing.T) limitedMember { return newLimitedMember(t, harness.MySQL, false) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t)
			m := r.openTwice(t, "a.max_idle_time=100ms; b.max_idle_time=100ms")
			statements := []string{r.slowQuery("a.t"), r.slowQuery("b.t"), "UPDATE a.t SET n = n + 1 WHERE id = 2", "SELECT x.n FROM a.t x JOIN b.t y ON y.id = x.id"}
			peak := r.peak(t, func() {
				concurrently(t, 200, func(ctx context.Context, i int) error { return m.Attempt(ctx, statements[i%len(statements)]) })
			})
			// The server goes on counting a connection for a moment after it is closed.
			if peak < 2 || peak > connectionLimit*4/5 {
				t.Errorf("the mediator had %d of %d connections", peak, connectionLimit)
			}
			r.Direct().Expect(t, "SELECT n FROM t WHERE id = 2", "50")
			r.awaitNone(t)
		})
	}
}

func TestShareOfConnectionsMakesNoDeadlock(t *testing.T) {
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		r := newLimitedMember(t, k, false)
		m := r.openTwice(t, "")
		inTransaction := func(first string) func(context.Context, int) error {
			return func(ctx context.Context, i int) error {
				tx, err := m.DB.BeginTx(ctx, nil)
				if err != nil {
					return err
				}
				defer tx.Rollback()
				if err := (harness.Client{On: tx}).Attempt(ctx, first); err != nil {
					return err
				}
				if err := m.Attempt(ctx, "SELECT n FROM "+[]string{"a", "b"}[i%2]+".t"); err != nil {
					return err
				}
				return tx.Commit()
			}
		}
		t.Run("a second connection", func(t *testing.T) { concurrently(t, 100, inTransaction("SELECT n FROM a.t")) })
		t.Run("a second connection under a lock", func(t *testing.T) {
			concurrently(t, 12, inTransaction("UPDATE a.t SET n = n + 1 WHERE id = 1"))
		})
		t.Run("more transactions than the share", func(t *testing.T) {
			for range connectionLimit * 3 / 4 {
				_, tx := m.Begin(t)
				tx.Expect(t, "SELECT n FROM a.t WHERE id = 1", "12")
			}
		})
	})
}

func TestFullServerIsWaitedFor(t *testing.T) {
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		r := newLimitedMember(t, k, false)
		m := r.openTwice(t, "a.max_conns=50")
		// An explicit bound wins over the share, so these take all that there are.
		var held []*sql.Tx
		for range connectionLimit {
			tx, in := m.Begin(t)
			in.Expect(t, "SELECT id FROM a.t WHERE id = 1", "1")
			held = append(held, tx)
		}
		r.Direct().Expect(t, r.connected, strconv.Itoa(connectionLimit))
		harness.ExpectError(t, "one that holds none", r.openTwice(t, "").DB.Ping(), "too many connections|max_user_connections")

		brief, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		harness.ExpectError(t, "a wait past its deadline", m.Attempt(brief, r.slowQuery("a.t")), "deadline")

		time.AfterFunc(300*time.Millisecond, func() { held[0].Rollback(); held[1].Rollback() })
		concurrently(t, 20, func(ctx context.Context, i int) error {
			return m.Attempt(ctx, r.slowQuery([]string{"a.t", "b.t"}[i%2]))
		})
	})
}

func TestMaxLifetimeRenewsConnections(t *testing.T) {
	t.Parallel()
	m := harness.Open(t, "a.max_lifetime=50ms", harness.NewMember(t, "a", harness.Postgres))
	first := m.Query(t, "SELECT pg_backend_pid()").Rows
	harness.Eventually(t, "another connection answers", func() string {
		if slices.Equal(m.Query(t, "SELECT pg_backend_pid()").Rows, first) {
			return "the first does"
		}
		return ""
	})
}
