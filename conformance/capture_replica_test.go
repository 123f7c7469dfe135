//go:build linux

package conformance

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	members "github.com/mediator/mediator/internal/member"
)

// The checks of this file share the servers of the tests of snapshots.

// copiedFamily has its children in a primary, which a replica copies.
type copiedFamily struct{ home, primary, replica member }

func newCopiedFamily(t *testing.T, primary, replica member) copiedFamily {
	primary.name, replica.name = "away", "away"
	f := copiedFamily{primary: primary, replica: replica, home: newMember(t, "home", sq,
		"CREATE TABLE parent (id integer PRIMARY KEY, name varchar(40))", "INSERT INTO parent VALUES (1, 'ann'), (2, 'bob')")}
	primary.Exec(t, "CREATE TABLE child (id integer PRIMARY KEY, pid integer, name varchar(40))", "INSERT INTO child VALUES (10, 1, 'cy'), (20, 2, 'di')",
		"CREATE TABLE beat (n integer)", "INSERT INTO beat VALUES (0)")
	t.Cleanup(func() { primary.Exec(t, "DROP TABLE child, beat") })
	f.catchUp(t)
	return f
}

// catchUp also proves that replication still runs.
func (f copiedFamily) catchUp(t *testing.T) {
	t.Helper()
	f.primary.Exec(t, "UPDATE beat SET n = n + 1")
	want := f.primary.direct().query(t, "SELECT n FROM beat").rows
	eventually(t, "the replica", func() string {
		a, err := f.replica.direct().try(t.Context(), "SELECT n FROM beat")
		if err != nil {
			return err.Error()
		}
		return diffRows(a.rows, want, false)
	})
}

func (f copiedFamily) open(t *testing.T, away member, options string) family {
	return family{open(t, options, f.home, away), f.home, away}
}

// expectOnlyReads tries all that a user may ask of a server that is no primary.
func (f copiedFamily) expectOnlyReads(t *testing.T, away member, patterns ...string) {
	t.Helper()
	m := f.open(t, away, "")
	m.refuses(t, familyIndex, append(patterns, "member away", "connect to the primary")...)
	m.refuses(t, "CREATE SNAPSHOT OF away (child)"+withHistory, "replica|primary")
	m.expect(t, childIDs, "10", "20")
	m.take(t, "away (child)")
	m.copies().expect(t, childRows, "10", "20")
	check(t, m.db.Close())
}

// expectLeasesLeftAlone has the primary's capture run out, and then sweeps the replica.
func (f copiedFamily) expectLeasesLeftAlone(t *testing.T, accounts ...member) {
	store := newStore(t)
	owner := f.open(t, f.primary, store)
	owner.exec(t, familyIndex)
	check(t, owner.db.Close())
	leases := strings.Replace(f.primary.kind.log, "log", "lease", 1)
	f.primary.Exec(t, "UPDATE "+leases+" SET expires = 0")
	f.catchUp(t)
	installed := f.replica.installed(t)
	for _, away := range accounts {
		f.expectOnlyReads(t, away)
		_, err := operator{dsnOf("", away)}.run(t, args("capture remove --force away")...)
		expectError(t, "capture remove", err, "primary|recovery")
	}
	if f.replica.kind == my {
		f.expectDoctorWritesNothing(t, store)
	}
	// A definition that came with the store is not used either.
	stored := f.open(t, f.replica, store)
	f.primary.Exec(t, addEd)
	f.catchUp(t)
	stored.expect(t, childIDs, "10", "20", "30")
	stored.indexed().refuses(t, childIDs, "primary")
	check(t, stored.db.Close())

	f.replica.direct().expect(t, f.replica.kind.installed, installed...)
	if f.replica.kind == my { // A standby has no rows of unlogged tables.
		f.replica.direct().expect(t, "SELECT expires FROM "+leases, "0")
	}
	f.primary.Exec(t, "DELETE FROM child WHERE id = 30")
	operator{dsnOf("", f.home, f.primary)}.expect(t, args("capture remove --force"))
	f.catchUp(t)
	expectNothingInstalled(t, f.replica)
}

func (f copiedFamily) expectDoctorWritesNothing(t *testing.T, store string) {
	output, err := operator{dsnOf(store, f.home, f.replica)}.run(t, args("doctor away")...)
	expectError(t, "doctor", err, "found 1 problem")
	expectText(t, output, "PROBLEM: .*is a replica", "orphaned capture.*on the primary")
	for line := range strings.Lines(strings.TrimSpace(output)) {
		if !strings.HasPrefix(line, "--") {
			t.Errorf("doctor would have a replica run %s", line)
		}
	}
}

func checkCaptureBesideAStandby(t *testing.T, primary, standby member) {
	f := newCopiedFamily(t, primary, standby)
	f.expectOnlyReads(t, f.replica, "standby")
	expectNothingInstalled(t, f.home, f.replica)
	f.expectLeasesLeftAlone(t, f.replica)
}

// as is m for another account.
func (m member) as(t *testing.T, account string) member {
	u := m.url(t)
	u.User = url.UserPassword(account, secret)
	m.URL = u.String()
	return m
}

func checkCaptureBesideAReplica(t *testing.T, source, replica member) {
	// Neither account may see the channels, and one sees no threads either.
	for _, account := range []string{"documented", "least"} {
		source.Exec(t, "CREATE USER "+account+" IDENTIFIED BY '"+secret+"'",
			"GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, TRIGGER, CREATE ROUTINE, ALTER ROUTINE, EXECUTE ON d.* TO "+account)
	}
	source.Exec(t, "GRANT PROCESS ON *.* TO documented")
	source.Exec(t, "SET GLOBAL log_bin_trust_function_creators = 1", "SET GLOBAL binlog_format = 'ROW'")
	replica.Exec(t, "SET GLOBAL log_bin_trust_function_creators = 1")
	f := newCopiedFamily(t, source, replica)
	accounts := []member{f.replica, f.replica.as(t, "documented"), f.replica.as(t, "least")}

	t.Run("is refused, running or stopped", func(t *testing.T) {
		for _, statement := range []string{"STOP REPLICA", "START REPLICA"} {
			replica.Exec(t, statement)
			f.expectOnlyReads(t, accounts[0], "is a replica", "RESET REPLICA ALL")
			for _, blind := range accounts[1:] {
				f.expectOnlyReads(t, blind, "looks like a replica", "REPLICATION CLIENT")
			}
		}
		expectNothingInstalled(t, f.home, f.replica)
	})
	t.Run("is not swept", func(t *testing.T) { f.expectLeasesLeftAlone(t, accounts...) })
	t.Run("is refused to an administrator by read_only", func(t *testing.T) {
		source.Exec(t, "SET GLOBAL read_only = 1")
		defer source.Exec(t, "SET GLOBAL read_only = 0")
		f.expectOnlyReads(t, f.primary, "read_only")
		expectNothingInstalled(t, f.home, f.primary)
	})
	t.Run("ends when its primary turns replica", f.checkTurningReplica)
}

func (f copiedFamily) checkTurningReplica(t *testing.T) {
	blind := f.primary.as(t, "documented")
	operator{dsnOf("", blind)}.expect(t, args("doctor"), "advice: without (REPLICATION CLIENT|SLAVE MONITOR)")
	seeing, guessing := f.open(t, f.primary, ""), f.open(t, blind, "")
	for _, m := range []family{seeing, guessing} {
		m.exec(t, familyIndex)
		m.expectChildren(t, "10", "20")
	}
	store := newStore(t)
	kept := f.open(t, f.primary, store)
	kept.exec(t, familyIndex)
	check(t, kept.db.Close())
	link := "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %s"
	if f.primary.isMariaDB(t) {
		link = "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = %s"
	}
	f.primary.Exec(t, fmt.Sprintf(link, f.replica.url(t).Port()))
	for _, m := range []family{seeing, guessing} {
		eventually(t, "the index to go out of use", func() string {
			if _, err := m.indexed().try(t.Context(), childIDs); !strings.Contains(fmt.Sprint(err), members.ErrReplica.Error()) {
				return fmt.Sprint("the error is ", err)
			}
			return ""
		})
		m.expect(t, childIDs, "10", "20")
	}
	kept = f.open(t, f.primary, store)
	kept.await(t, "SELECT state FROM mediator.indexes", "failed")
	check(t, kept.db.Close())
	f.primary.Exec(t, "RESET REPLICA ALL", addEd)
	// Its checkpoint would lack what was replicated.
	f.open(t, f.primary, store).await(t, "SELECT state, builds FROM mediator.indexes", "ready|1")
	eventually(t, "the index to return", func() string {
		a, err := seeing.indexed().try(t.Context(), childIDs)
		if err != nil {
			return err.Error()
		}
		return diffRows(a.rows, []string{"10", "20", "30"}, false)
	})
	// To the other account the server still looks like a replica.
	if err := guessing.db.Close(); err != nil && !errors.Is(err, members.ErrReplica) {
		t.Error(err)
	}
}
