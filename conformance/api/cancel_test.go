package api

import (
	"context"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"modernc.org/sqlite"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

const (
	crowdSize    = 5000
	crowdJoin    = "home.parent p JOIN away.crowd c ON c.pid = p.id"
	crowdWeights = "SELECT p.name, c.weight FROM " + crowdJoin
)

// pace stands in for the process list that SQLite lacks. Reading a crowd's weight
// there calls the function paced, which counts its calls and can be made slow.
var pace struct {
	calls atomic.Int64
	slow  atomic.Bool
}

func init() {
	sqlite.MustRegisterDeterministicScalarFunction("paced", 1, func(_ *sqlite.FunctionContext, args []sqldriver.Value) (sqldriver.Value, error) {
		pace.calls.Add(1)
		if pace.slow.Load() {
			time.Sleep(20 * time.Millisecond)
		}
		return args[0], nil
	})
}

// slowFamily is a family with an index on the large table crowd, and two views that take
// for ever to read. It has one connection to each member, so one that leaks blocks the
// next statement.
type slowFamily struct{ fixture.Family }

func newCrowd(t *testing.T, k *harness.Kind) slowFamily {
	c := slowFamily{fixture.NewFamily(t, k, "home.max_conns=1; away.max_conns=1; mediator.memory=256MB; "+harness.RarePolls)}
	c.Away.Exec(t, "CREATE TABLE crowd (id integer PRIMARY KEY, pid integer)")
	c.Away.Fill(t, "crowd", crowdSize, "n, 1 + n % 2")
	const cube = " FROM crowd a CROSS JOIN crowd b CROSS JOIN crowd c"
	weight := "DEFAULT 1"
	if k == harness.SQLite {
		weight = "AS (paced(id)) VIRTUAL"
	}
	c.Away.Exec(t, "ALTER TABLE crowd ADD weight integer "+weight,
		"CREATE VIEW crowd_rows AS SELECT a.pid, b.id, c.weight"+cube,
		"CREATE VIEW crowd_search AS SELECT a.pid"+cube+" WHERE a.weight + b.weight + c.weight < 0")
	c.Exec(t, "CREATE JOIN INDEX crowded ON "+crowdJoin)
	return c
}

// obstruct blocks every read of the table until the test ends.
func (c slowFamily) obstruct(t *testing.T) {
	if c.Away.Kind == harness.SQLite {
		pace.slow.Store(true)
		t.Cleanup(func() { pace.slow.Store(false) })
		return
	}
	lock := tableLocks("crowd")[c.Away.Kind]
	conn, err := c.Away.DB.Conn(t.Context())
	harness.Check(t, err)
	harness.Client{On: conn}.Exec(t, lock[0])
	t.Cleanup(func() {
		_, err := conn.ExecContext(context.Background(), lock[1])
		harness.Check(t, errors.Join(err, conn.Close()))
	})
}

// work lists what the member is doing with the table and its views.
func (c slowFamily) work(t *testing.T) string {
	if c.Away.Kind == harness.SQLite {
		before := pace.calls.Load()
		time.Sleep(50 * time.Millisecond)
		if pace.calls.Load() == before {
			return ""
		}
		return "SQLite computes rows"
	}
	return strings.Join(c.Away.Direct().Query(t, map[*harness.Kind]string{
		harness.Postgres: `SELECT query FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
			AND state = 'active' AND (query LIKE '%crowd%' OR wait_event_type = 'Lock') AND query NOT LIKE 'autovacuum%'`,
		harness.MySQL: `SELECT info FROM information_schema.processlist WHERE db = database() AND id <> connection_id() AND info LIKE '%crowd%'`,
	}[c.Away.Kind]).Rows, "\n")
}

// pollWaits reports whether a poll is held up. MySQL locks the log with the table, and
// a poll serves all statements, so that it outlasts the one that waits for it.
func (c slowFamily) pollWaits(t *testing.T) bool {
	return c.Away.Kind == harness.MySQL && len(c.Away.Direct().Query(t, `SELECT id FROM information_schema.processlist
		WHERE db = database() AND state LIKE '%metadata lock' AND info LIKE '%mediator_state%'`).Rows) > 0
}

func (c slowFamily) expectRest(t *testing.T, after string) {
	t.Helper()
	harness.Eventually(t, "the member rests after "+after, func() string { return c.work(t) })
	c.Live().Expect(t, fixture.ChildIDs, "10", "20")
}

// manualContext is a context that the test ends, with an error of its choice.
type manualContext struct {
	context.Context
	done chan struct{}
	err  error
}

func (e manualContext) Done() <-chan struct{} { return e.done }

func (e manualContext) Err() error {
	select {
	case <-e.done:
		return e.err
	default:
		return nil
	}
}

// interrupt cancels a statement that the member is seen to work on, and then
// lets a second one run into its deadline.
func (c slowFamily) interrupt(t *testing.T, on harness.Client, statement string) {
	t.Helper()
	for _, why := range []error{context.Canceled, context.DeadlineExceeded} {
		ctx, result := manualContext{context.Background(), make(chan struct{}), why}, make(chan error, 1)
		go func() { result <- on.Attempt(ctx, statement) }()
		func() {
			defer close(ctx.done)
			harness.Eventually(t, statement, func() string {
				if len(result) > 0 {
					t.Fatalf("%s\nended by itself: %v", statement, <-result)
				}
				if c.work(t) == "" && !c.pollWaits(t) {
					return "the member does nothing"
				}
				return ""
			})
		}()
		if err := outcomeOf(t, statement, result); !errors.Is(err, why) {
			t.Errorf("%s\nerror %v, want %v", statement, err, why)
		}
		c.expectRest(t, statement)
	}
}

func outcomeOf(t *testing.T, what string, result <-chan error) error {
	t.Helper()
	select {
	case err := <-result:
		return err
	case <-time.After(harness.Patience):
		t.Fatalf("%s\ndoes not end", what)
		return nil
	}
}

func TestMembersStopWorkingForAStatementThatHasEnded(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		t.Parallel()
		c := newCrowd(t, k)
		t.Run("while they compute", func(t *testing.T) {
			c.interrupt(t, c.Verbatim("away"), "SELECT pid FROM crowd_search")
			c.interrupt(t, c.Live(), "SELECT p.name FROM home.parent p JOIN away.crowd_search s ON s.pid = p.id")
			c.interrupt(t, c.Client, "CREATE SNAPSHOT OF away (crowd_search)")
		})
		t.Run("while they are held up", func(t *testing.T) {
			c.obstruct(t)
			c.interrupt(t, c.Client, "SELECT weight FROM away.crowd")
			c.interrupt(t, c.Live(), crowdWeights)
			c.interrupt(t, c.Live(), crowdWeights+" JOIN away.crowd d ON d.id = c.weight + p.id")
			c.interrupt(t, c.Indexed().Within("1h"), crowdWeights)
			c.interrupt(t, c.Client, crowdWeights+harness.Using("max_age = '1ms'"))
			// An index read after a write waits for a poll, and would not reach the table.
			c.interrupt(t, c.Client, "UPDATE away.crowd SET pid = 3 WHERE weight > 0")
			c.interrupt(t, c.Client, "CREATE JOIN INDEX weighty ON "+crowdJoin+" INCLUDE (*)")
		})
		t.Run("when its rows are closed", func(t *testing.T) {
			for _, q := range []struct {
				harness.Client
				text string
			}{
				{c.Verbatim("away"), "SELECT * FROM crowd_rows"},
				{c.Live(), "SELECT r.id, r.weight FROM away.crowd_rows r"},
				{c.Live(), "SELECT r.weight FROM away.crowd_rows r UNION ALL SELECT id FROM home.parent"},
				{c.Indexed(), crowdWeights},
				{c.Client, crowdWeights + harness.Using("max_age = '1h'")},
			} {
				rows, err := c.DB.QueryContext(q.Context(context.Background()), q.text)
				harness.Check(t, err)
				if !rows.Next() {
					t.Errorf("%s\nno first row: %v", q.text, rows.Err())
				}
				closed := make(chan error, 1)
				go func() { closed <- rows.Close() }()
				harness.Check(t, outcomeOf(t, q.text, closed))
				c.expectRest(t, q.text)
			}
		})
		c.Expect(t, harness.IndexNames, "crowded")
		c.Indexed().Expect(t, "SELECT count(*) FROM "+crowdJoin, fmt.Sprint(crowdSize))
	})
}

// A statement that MariaDB kills while it parses a table's triggers leaves them
// broken in the server's cache, and the next writes to the table fail.
func TestCancellationSparesTheTriggersOfATableThatIsBeingOpened(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "")
	f.Live().Expect(t, fixture.ChildIDs, "10", "20")
	slowToParse := strings.Repeat("SET @n = OLD.id + 1;", 8000)
	f.Away.Exec(t, "CREATE TRIGGER slow BEFORE DELETE ON child FOR EACH ROW BEGIN "+slowToParse+" END")
	const running = "SELECT 1 FROM information_schema.processlist WHERE db = database() AND id <> connection_id() AND info LIKE '%child%'"
	for _, statement := range []string{"SELECT name FROM child", "UPDATE child SET name = 'x' WHERE id = 0"} {
		for range 3 {
			f.Away.Exec(t, "FLUSH TABLES child")
			ctx, cancel := context.WithCancel(t.Context())
			result := make(chan error, 1)
			go func() { result <- f.Verbatim("away").Attempt(ctx, statement) }()
			for len(result) == 0 && len(f.Away.Direct().Query(t, running).Rows) == 0 {
				time.Sleep(time.Millisecond)
			}
			cancel()
			if err := outcomeOf(t, statement, result); err != nil && !errors.Is(err, context.Canceled) {
				t.Fatal(err)
			}
			harness.Eventually(t, "the statement ends", func() string { return strings.Join(f.Away.Direct().Query(t, running).Rows, "") })
			f.Away.Exec(t, "UPDATE child SET name = name WHERE id = 10")
		}
	}
}
