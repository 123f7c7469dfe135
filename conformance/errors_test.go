package conformance

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/testhook"
)

const secret = "hunter2-Secret"

func expectNoPassword(t *testing.T, text string, members ...member) {
	t.Helper()
	passwords := []string{secret}
	for _, m := range members {
		if password, ok := m.url(t).User.Password(); ok {
			passwords = append(passwords, password)
		}
	}
	for _, password := range passwords {
		if strings.Contains(text, password) {
			t.Errorf("a password shows in: %s", text)
		}
	}
}

// refusesSafely also checks that the error shows no password.
func (f family) refusesSafely(t *testing.T, statement string, patterns ...string) {
	t.Helper()
	err := f.attempt(t.Context(), statement)
	expectError(t, statement, err, patterns...)
	expectNoPassword(t, fmt.Sprintf("%+v", err), f.home, f.away)
}

// reopen reaches the children's member under another URL.
func (f family) reopen(t *testing.T, change func(*url.URL)) family {
	t.Helper()
	u, away := f.away.url(t), f.away
	change(u)
	away.URL = u.String()
	return family{open(t, "", f.home, away), f.home, away}
}

// closedAddress returns a loopback address that refuses connections. It is the
// calling end of a connection, so no server can take it during the test.
func closedAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	conn, err := net.Dial("tcp", listener.Addr().String())
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn.LocalAddr().String()
}

// asReader reaches the children's member as a user who may only select from
// the table child.
func (f family) asReader(t *testing.T) family {
	t.Helper()
	user := f.away.Name + "_reader"
	create, drop := "CREATE USER "+user+" IDENTIFIED BY '"+secret+"'", []string{"DROP USER " + user}
	if f.away.kind == pg {
		create, drop = "CREATE USER "+user+" PASSWORD '"+secret+"'", []string{"DROP OWNED BY " + user, drop[0]}
	}
	f.away.Exec(t, create)
	t.Cleanup(func() { f.away.Exec(t, drop...) })
	f.away.Exec(t, "GRANT SELECT ON child TO "+user)
	return f.reopen(t, func(u *url.URL) { u.User = url.UserPassword(user, secret) })
}

func TestBadDSNIsRefusedByOpen(t *testing.T) {
	t.Parallel()
	address := closedAddress(t)
	server := "app:" + secret + "@" + address
	crm := "crm=postgres://" + server + "/crm"
	for _, c := range []struct {
		dsn      string
		patterns []string
	}{
		{"", []string{"member"}},
		{"postgres://" + server + "/crm", []string{"name"}},
		{"crm=", []string{"crm"}},
		{"crm=oracle://" + server + "/crm", []string{"crm", "oracle"}},
		{"crm=postgres://" + server + "x/crm", []string{"crm", "port|URL"}},
		{"crm=mysql:app:" + secret + "@tcp(" + address + "/crm", []string{"crm", "DSN|address"}},
		{"crm='postgres://" + server + "/crm", []string{"crm", "quot"}},
		{crm + "; " + crm, []string{"crm", "twice|duplicate|already|more than once"}},
		{crm + "; crm.colour=red", []string{"crm", "colour"}},
		{crm + "; crm.max_conns=many", []string{"crm", "max_conns"}},
		{crm + "; sales.notify=on", []string{"sales"}},
		{crm + "; mediator.default=sales", []string{"sales"}},
		{crm + "; mediator.poll=soon", []string{"poll"}},
		{crm + "; mediator.dialect=oracle", []string{"dialect", "oracle"}},
	} {
		db, err := sql.Open("mediator", c.dsn)
		if err == nil {
			db.Close()
		}
		expectError(t, c.dsn, err, c.patterns...)
		expectNoPassword(t, fmt.Sprintf("%+v", err))
	}
}

func TestUnknownTableIsNamed(t *testing.T) {
	t.Parallel()
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		const join = "home.parent p JOIN away.ghost g ON g.pid = p.id"
		f := newFamily(t, k, "")
		f.refusesSafely(t, "SELECT * FROM away.ghost", "away", "ghost")
		f.refusesSafely(t, "SELECT * FROM "+join, "away", "ghost")
		f.refusesSafely(t, "DELETE FROM away.ghost", "away", "ghost")
		f.refusesSafely(t, "CREATE JOIN INDEX haunted ON "+join, "away", "ghost")
		expectNothingInstalled(t, f.home, f.away)

		f.away.Exec(t, "CREATE TABLE ghost (pid integer)", "INSERT INTO ghost VALUES (2)")
		f.expect(t, "SELECT p.name FROM "+join, "bob")
	})
}

func TestTableWithoutAKeyCannotBeIndexed(t *testing.T) {
	t.Parallel()
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, "")
		// A unique column that may be NULL does not tell rows apart.
		f.away.Exec(t, "CREATE TABLE heap (pid integer, code integer UNIQUE)")
		f.refusesSafely(t, "CREATE JOIN INDEX loose ON "+familyJoin+" JOIN away.heap h ON h.pid = p.id", "away", "heap", "key")
		f.expect(t, indexNames)
		expectNothingInstalled(t, f.home, f.away)
	})
}

func TestSelectRightsSufficeForAllButIndexes(t *testing.T) {
	t.Parallel()
	const denied = "denied|privilege"
	forKinds(t, serverKinds, func(t *testing.T, k *kind) {
		admin := newFamily(t, k, "")
		admin.away.Exec(t, "CREATE TABLE diary (pid integer PRIMARY KEY)")
		f := admin.asReader(t)
		f.expect(t, familyNames, "ann|cy", "bob|di")
		f.refusesSafely(t, "DELETE FROM away.child", "member away", denied)
		// MySQL hides a table from those who may not read it.
		f.refusesSafely(t, "SELECT d.pid FROM home.parent p JOIN away.diary d ON d.pid = p.id", "away", "diary")

		for _, join := range []string{familyJoin, "away.child c JOIN home.parent p ON c.pid = p.id"} {
			f.refusesSafely(t, "CREATE JOIN INDEX family ON "+join, "member away", denied)
			f.expect(t, indexNames)
			expectNothingInstalled(t, f.home, f.away)
		}
	})
}

func TestWrongPasswordNamesTheMember(t *testing.T) {
	t.Parallel()
	forKinds(t, serverKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, "").reopen(t, func(u *url.URL) { u.User = url.UserPassword(u.User.Username(), secret) })
		f.refusesSafely(t, childIDs, "member away", "authentication|denied")
	})
}

func TestUnreachableMemberFailsOnlyWhatNeedsIt(t *testing.T) {
	t.Parallel()
	forKinds(t, serverKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, "").reopen(t, func(u *url.URL) { u.Host = closedAddress(t) })
		for _, statement := range []string{childIDs, "SELECT id FROM away.child", "DELETE FROM away.child", familyIndex} {
			f.refusesSafely(t, statement, "member away", "refused")
		}
		expectNothingInstalled(t, f.home)
		f.expect(t, "SELECT name FROM home.parent", "ann", "bob")
	})
}

func TestMembersOwnErrorIsReachable(t *testing.T) {
	t.Parallel()
	forKinds(t, serverKinds, func(t *testing.T, k *kind) {
		const insert = "INSERT INTO away.child VALUES (10, 1, 'ed')"
		err := newFamily(t, k, "").attempt(t.Context(), insert)
		expectError(t, insert, err, "member away: ", "duplicate")
		pgErr, isPostgres := errors.AsType[*pq.Error](err)
		myErr, isMySQL := errors.AsType[*mysql.MySQLError](err)
		if isDuplicate := isPostgres && pgErr.Code == "23505" || isMySQL && myErr.Number == 1062; !isDuplicate {
			t.Errorf("%#v does not lead to the driver's duplicate key error", err)
		}
	})
}

func TestIndexCanceledWhileBuildingLeavesNothing(t *testing.T) {
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, "")
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		defer f.setHooks(testhook.Hooks{BeforeFetch: func(testhook.Fetch) { cancel() }})()
		if _, err := f.tryExec(ctx, familyIndex); !errors.Is(err, context.Canceled) {
			t.Errorf("error %v, want the context's", err)
		}
		f.expect(t, indexNames)
		expectNothingInstalled(t, f.home, f.away)

		f.exec(t, familyIndex)
		f.expectChildren(t, "10", "20")
	})
}

func TestIndexWhoseFilterFailsLeavesNothing(t *testing.T) {
	t.Parallel()
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, "")
		f.refusesSafely(t, familyIndex+" WHERE p.id / (c.id - 10) < 5", "division by zero")
		f.expect(t, indexNames)
		expectNothingInstalled(t, f.home, f.away)
	})
}
