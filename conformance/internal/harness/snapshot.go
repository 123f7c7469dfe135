package harness

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/driver"
)

// Pieces of statements on snapshots.
const (
	SnapshotIDs = "SELECT id FROM mediator.snapshots"
	WithHistory = " WITH (history = on)"
	NoRefresh   = "refresh = none"
)

// Snapshot is what CREATE SNAPSHOT returns.
type Snapshot struct {
	ID int64
	At time.Time
}

// String gives the id, as an answer holds it.
func (s Snapshot) String() string { return fmt.Sprint(s.ID) }

// TakeSnapshot runs CREATE SNAPSHOT OF what.
func (m Mediator) TakeSnapshot(t testing.TB, what string) (s Snapshot) {
	t.Helper()
	if err := m.DB.QueryRowContext(t.Context(), "CREATE SNAPSHOT OF "+what).Scan(&s.ID, &s.At); err != nil {
		t.Fatalf("CREATE SNAPSHOT OF %s\n%v", what, err)
	}
	return s
}

// DropSnapshot runs DROP SNAPSHOT.
func (m Mediator) DropSnapshot(t testing.TB, id int64) {
	t.Helper()
	m.Exec(t, fmt.Sprint("DROP SNAPSHOT ", id))
}

// MarkTick returns the time of a tick that has seen every commit to a member with
// history, and leaves no snapshot there.
func (m Mediator) MarkTick(t testing.TB, member string) time.Time {
	t.Helper()
	s := m.TakeSnapshot(t, member+WithHistory)
	m.DropSnapshot(t, s.ID)
	return s.At
}

// Using joins keys into a USING clause.
func Using(keys ...string) string { return " USING " + strings.Join(keys, " AND ") }

// CutAt is the key that asks for the data as of a time.
func CutAt(at time.Time) string {
	return "cut = '" + at.Format("2006-01-02T15:04:05.000000Z07:00") + "'"
}

// ExactlyAt is the clause that reads the data exactly as it was at a time.
func ExactlyAt(at time.Time) string { return Using(CutAt(at), "ocb = '0s'", "refresh = exact") }

// OnlySnapshot is the clause that reads s and no other snapshot.
func OnlySnapshot(s Snapshot) string { return Using(CutAt(s.At), "ocb = '0s'", NoRefresh) }

// Use returns what a report says of a member's snapshot.
func (a Answer) Use(t testing.TB, member string) driver.SnapshotUse {
	t.Helper()
	for _, use := range a.Report.Snapshots {
		if use.Member == member {
			if distance := use.TakenAt.Sub(a.Report.Cut); use.Distance != distance {
				t.Errorf("%+v lies %s from the cut", use, distance)
			}
			return use
		}
	}
	t.Fatalf("the report %+v has no snapshot of %s", a.Report, member)
	return driver.SnapshotUse{}
}

// ExpectRefresh checks how a member's snapshot was refreshed, and returns its Use.
func (a Answer) ExpectRefresh(t testing.TB, member, refresh string) driver.SnapshotUse {
	t.Helper()
	use := a.Use(t, member)
	if use.Refresh != refresh {
		t.Errorf("read %+v, want the refresh %q", use, refresh)
	}
	return use
}
