//go:build linux

package capture

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// replication is a table of a primary, seen through its replica.
type replication struct {
	harness.Mediator
	primary, replica harness.Member
	rows             int
}

func newReplication(t *testing.T, primary, replica harness.Member) *replication {
	replica.Alias = "copy"
	primary.Exec(t, "CREATE TABLE t (id integer PRIMARY KEY)")
	return &replication{Mediator: harness.Open(t, "", replica), primary: primary, replica: replica}
}

// add commits a row, and returns a time before that.
func (r *replication) add(t *testing.T) time.Time {
	r.rows++
	before := time.Now()
	r.primary.Exec(t, fmt.Sprintf("INSERT INTO t VALUES (%d)", r.rows))
	return before
}

// catchesUp waits until a snapshot is dated after the last commit, with the primary idle.
func (r *replication) catchesUp(t *testing.T) {
	t.Helper()
	r.add(t)
	since := time.Now()
	harness.Eventually(t, "a snapshot of the present", func() string {
		if s := r.TakeSnapshot(t, "copy WITH (keep = 1)"); s.At.Before(since) {
			return "it is of " + s.At.String()
		}
		// A MySQL replica does not know of a commit that is on its way.
		a, err := r.FromSnapshots().Try(t.Context(), "SELECT count(*) FROM copy.t")
		if err != nil {
			return err.Error()
		}
		return harness.DiffRows(a.Rows, []string{strconv.Itoa(r.rows)}, false)
	})
}

// staysBehind checks that a snapshot without a new row is not dated after it.
func (r *replication) staysBehind(t *testing.T, arrived func()) {
	t.Helper()
	r.add(t)
	committed := time.Now()
	arrived()
	if s := r.TakeSnapshot(t, "copy"); s.At.After(committed) {
		t.Errorf("the snapshot is dated %s, but lacks a commit from before %s", s.At, committed)
	}
	r.FromSnapshots().Expect(t, "SELECT count(*) FROM copy.t", strconv.Itoa(r.rows-1))
	r.Refuses(t, "SELECT count(*) FROM copy.t USING max_age = '1us'", "member copy is a replica", "max_age")
}

func TestSnapshotOfAStandbyIsDatedByItsReplay(t *testing.T) {
	t.Parallel()
	primary, standby := harness.StartStandby(t)
	r := newReplication(t, primary, standby)
	r.catchesUp(t)
	r.Refuses(t, "CREATE SNAPSHOT OF copy"+harness.WithHistory, "replica", "history")
	t.Run("capture", func(t *testing.T) { checkCaptureBesideAStandby(t, primary, standby) })

	standby.Exec(t, "SELECT pg_wal_replay_pause()")
	standby.Direct().Await(t, "SELECT pg_get_wal_replay_pause_state()", "paused")
	r.staysBehind(t, func() {})
	standby.Exec(t, "SELECT pg_wal_replay_resume()")
	r.catchesUp(t)

	standby.Exec(t, "ALTER SYSTEM SET primary_conninfo = ''", "SELECT pg_reload_conf()")
	standby.Direct().Await(t, "SELECT count(*) FROM pg_stat_wal_receiver", "0")
	r.staysBehind(t, func() {})

	// A schedule counts from when it copied, and not from the snapshot's date. Otherwise it
	// would copy without end.
	r.Exec(t, "DROP SNAPSHOTS OF copy")
	first := r.TakeSnapshot(t, "copy WITH (every = '1h')")
	r.Expect(t, "SELECT id FROM mediator.snapshots", first.String())
}

func TestMySQLReplica(t *testing.T) {
	t.Parallel()
	source, replica := harness.StartReplica(t)
	t.Run("capture", func(t *testing.T) { checkCaptureBesideAReplica(t, source, replica) })
	t.Run("a snapshot is dated by its replay", func(t *testing.T) {
		r := newReplication(t, source, replica)
		r.catchesUp(t)
		replica.Exec(t, "STOP REPLICA SQL_THREAD")
		r.staysBehind(t, func() {})
		replica.Exec(t, "START REPLICA")
		r.catchesUp(t)
		replica.Exec(t, "STOP REPLICA IO_THREAD")
		r.staysBehind(t, func() {})
		replica.Exec(t, "START REPLICA")
		r.catchesUp(t)

		replica.Exec(t, "STOP REPLICA")
		if _, err := replica.DB.Exec("CHANGE MASTER TO MASTER_DELAY = 3600"); err != nil {
			replica.Exec(t, "CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 3600")
		}
		replica.Exec(t, "START REPLICA")
		r.staysBehind(t, func() {
			harness.Eventually(t, "the delay", func() string {
				if status := replica.Direct().Query(t, "SHOW REPLICA STATUS").Rows[0]; !strings.Contains(status, "_DELAY seconds") {
					return status
				}
				return ""
			})
		})

		replica.Exec(t, "CREATE USER reader@'127.0.0.1' IDENTIFIED BY 'reads'", "GRANT SELECT ON d.* TO reader@'127.0.0.1'", "SET GLOBAL read_only = 1")
		reader := r.replica
		reader.URL = "mysql://reader:reads@" + replica.ParsedURL(t).Host + "/d"
		harness.Open(t, "", reader).Refuses(t, "SELECT * FROM copy.t USING max_age = '1h'", "cannot tell how far", "REPLICATION CLIENT")
	})
	t.Run("long rows are dumped", func(t *testing.T) { checkLongRowsAreDumped(t, source) })
}
