//go:build linux

package capture

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	members "github.com/mediator/mediator/internal/member"
)

// The tests in replica_snapshots_test.go run these checks, so as to share their servers.

// copiedFamily has its children in a primary, which a replica copies.
type copiedFamily struct{ home, primary, replica harness.Member }

func newCopiedFamily(t *testing.T, primary, replica harness.Member) copiedFamily {
	primary.Alias, replica.Alias = "away", "away"
	f := copiedFamily{primary: primary, replica: replica, home: harness.NewMember(t, "home", harness.SQLite,
		"CREATE TABLE parent (id integer PRIMARY KEY, name varchar(40))", "INSERT INTO parent VALUES (1, 'ann'), (2, 'bob')")}
	primary.Exec(t, "CREATE TABLE child (id integer PRIMARY KEY, pid integer, name varchar(40))", "INSERT INTO child VALUES (10, 1, 'cy'), (20, 2, 'di')",
		"CREATE TABLE beat (n integer)", "INSERT INTO beat VALUES (0)")
	t.Cleanup(func() { primary.Exec(t, "DROP TABLE child, beat") })
	f.catchUp(t)
	return f
}

// catchUp waits until the replica has all commits so far, which also proves that
// replication still runs.
func (f copiedFamily) catchUp(t *testing.T) {
	t.Helper()
	f.primary.Exec(t, "UPDATE beat SET n = n + 1")
	want := f.primary.Direct().Query(t, "SELECT n FROM beat").Rows
	harness.Eventually(t, "the replica", func() string {
		a, err := f.replica.Direct().Try(t.Context(), "SELECT n FROM beat")
		if err != nil {
			return err.Error()
		}
		return harness.DiffRows(a.Rows, want, false)
	})
}

func (f copiedFamily) open(t *testing.T, away harness.Member, options string) fixture.Family {
	return fixture.OpenFamily(t, options, f.home, away)
}

// expectOnlyReads tries all that a user may ask of a server that is no primary.
func (f copiedFamily) expectOnlyReads(t *testing.T, away harness.Member, patterns ...string) {
	t.Helper()
	m := f.open(t, away, "")
	m.Refuses(t, fixture.FamilyIndex, append(patterns, "member away", "connect to the primary")...)
	m.Refuses(t, "CREATE SNAPSHOT OF away (child)"+harness.WithHistory, "replica|primary")
	m.Expect(t, fixture.ChildIDs, "10", "20")
	m.TakeSnapshot(t, "away (child)")
	m.FromSnapshots().Expect(t, fixture.ChildRows, "10", "20")
	harness.Check(t, m.DB.Close())
}

// expectLeasesLeftAlone has the primary's capture run out, and then sweeps the replica.
func (f copiedFamily) expectLeasesLeftAlone(t *testing.T, accounts ...harness.Member) {
	store := harness.NewStore(t)
	owner := f.open(t, f.primary, store)
	owner.Exec(t, fixture.FamilyIndex)
	harness.Check(t, owner.DB.Close())
	leases := strings.Replace(f.primary.Kind.LogTable, "log", "lease", 1)
	f.primary.Exec(t, "UPDATE "+leases+" SET expires = 0")
	f.catchUp(t)
	installed := f.replica.Installed(t)
	for _, away := range accounts {
		f.expectOnlyReads(t, away)
		_, err := harness.NewCommand("", away).Run(t, harness.Words("capture remove --force away")...)
		harness.ExpectError(t, "capture remove", err, "primary|recovery")
	}
	if f.replica.Kind == harness.MySQL {
		f.expectDoctorWritesNothing(t, store)
	}
	// A definition that came with the store is not used either.
	stored := f.open(t, f.replica, store)
	f.primary.Exec(t, fixture.AddEd)
	f.catchUp(t)
	stored.Expect(t, fixture.ChildIDs, "10", "20", "30")
	stored.Indexed().Refuses(t, fixture.ChildIDs, "primary")
	harness.Check(t, stored.DB.Close())

	f.replica.Direct().Expect(t, f.replica.Kind.InstalledQuery, installed...)
	if f.replica.Kind == harness.MySQL { // A standby has no rows of unlogged tables.
		f.replica.Direct().Expect(t, "SELECT expires FROM "+leases, "0")
	}
	f.primary.Exec(t, "DELETE FROM child WHERE id = 30")
	harness.NewCommand("", f.home, f.primary).Expect(t, harness.Words("capture remove --force"))
	f.catchUp(t)
	harness.ExpectNothingInstalled(t, f.replica)
}

func (f copiedFamily) expectDoctorWritesNothing(t *testing.T, store string) {
	output, err := harness.NewCommand(store, f.home, f.replica).Run(t, harness.Words("doctor away")...)
	harness.ExpectError(t, "doctor", err, "found 1 problem")
	harness.ExpectText(t, output, "PROBLEM: .*is a replica", "orphaned capture.*on the primary")
	for line := range strings.Lines(strings.TrimSpace(output)) {
		if !strings.HasPrefix(line, "--") {
			t.Errorf("doctor would have a replica run %s", line)
		}
	}
}

func checkCaptureBesideAStandby(t *testing.T, primary, standby harness.Member) {
	f := newCopiedFamily(t, primary, standby)
	f.expectOnlyReads(t, f.replica, "standby")
	harness.ExpectNothingInstalled(t, f.home, f.replica)
	f.expectLeasesLeftAlone(t, f.replica)
}

func checkCaptureBesideAReplica(t *testing.T, source, replica harness.Member) {
	// Neither account may see the channels, and one sees no threads either.
	for _, account := range []string{"documented", "least"} {
		source.Exec(t, "CREATE USER "+account+" IDENTIFIED BY '"+harness.Password+"'",
			"GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, TRIGGER, CREATE ROUTINE, ALTER ROUTINE, EXECUTE ON d.* TO "+account)
	}
	source.Exec(t, "GRANT PROCESS ON *.* TO documented")
	source.Exec(t, "SET GLOBAL log_bin_trust_function_creators = 1", "SET GLOBAL binlog_format = 'ROW'")
	replica.Exec(t, "SET GLOBAL log_bin_trust_function_creators = 1")
	f := newCopiedFamily(t, source, replica)
	accounts := []harness.Member{f.replica, f.replica.AsUser(t, "documented"), f.replica.AsUser(t, "least")}

	t.Run("is refused, running or stopped", func(t *testing.T) {
		for _, statement := range []string{"STOP REPLICA", "START REPLICA"} {
			replica.Exec(t, statement)
			f.expectOnlyReads(t, accounts[0], "is a replica", "RESET REPLICA ALL")
			for _, blind := range accounts[1:] {
				f.expectOnlyReads(t, blind, "looks like a replica", "REPLICATION CLIENT")
			}
		}
		harness.ExpectNothingInstalled(t, f.home, f.replica)
	})
	t.Run("is not swept", func(t *testing.T) { f.expectLeasesLeftAlone(t, accounts...) })
	t.Run("is refused to an administrator by read_only", func(t *testing.T) {
		source.Exec(t, "SET GLOBAL read_only = 1")
		defer source.Exec(t, "SET GLOBAL read_only = 0")
		f.expectOnlyReads(t, f.primary, "read_only")
		harness.ExpectNothingInstalled(t, f.home, f.primary)
	})
	t.Run("ends when its primary turns replica", f.checkTurningReplica)
}

func (f copiedFamily) checkTurningReplica(t *testing.T) {
	blind := f.primary.AsUser(t, "documented")
	harness.NewCommand("", blind).Expect(t, harness.Words("doctor"), "advice: without (REPLICATION CLIENT|SLAVE MONITOR)")
	seeing, guessing := f.open(t, f.primary, ""), f.open(t, blind, "")
	for _, m := range []fixture.Family{seeing, guessing} {
		m.Exec(t, fixture.FamilyIndex)
		m.ExpectChildren(t, "10", "20")
	}
	store := harness.NewStore(t)
	kept := f.open(t, f.primary, store)
	kept.Exec(t, fixture.FamilyIndex)
	harness.Check(t, kept.DB.Close())
	link := "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %s"
	if f.primary.IsMariaDB(t) {
		link = "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = %s"
	}
	f.primary.Exec(t, fmt.Sprintf(link, f.replica.ParsedURL(t).Port()))
	for _, m := range []fixture.Family{seeing, guessing} {
		harness.Eventually(t, "the index to go out of use", func() string {
			if _, err := m.Indexed().Try(t.Context(), fixture.ChildIDs); !strings.Contains(fmt.Sprint(err), members.ErrReplica.Error()) {
				return fmt.Sprint("the error is ", err)
			}
			return ""
		})
		m.Expect(t, fixture.ChildIDs, "10", "20")
	}
	kept = f.open(t, f.primary, store)
	kept.Await(t, "SELECT state FROM mediator.indexes", "failed")
	harness.Check(t, kept.DB.Close())
	f.primary.Exec(t, "RESET REPLICA ALL", fixture.AddEd)
	// Its checkpoint would lack what was replicated.
	f.open(t, f.primary, store).Await(t, "SELECT state, builds FROM mediator.indexes", "ready|1")
	harness.Eventually(t, "the index to return", func() string {
		a, err := seeing.Indexed().Try(t.Context(), fixture.ChildIDs)
		if err != nil {
			return err.Error()
		}
		return harness.DiffRows(a.Rows, []string{"10", "20", "30"}, false)
	})
	// To the other account the server still looks like a replica.
	if err := guessing.DB.Close(); err != nil && !errors.Is(err, members.ErrReplica) {
		t.Error(err)
	}
}
