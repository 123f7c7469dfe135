package api

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/lib/pq"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/internal/testhook"
)

func TestBadDSNIsRefusedByOpen(t *testing.T) {
	t.Parallel()
	address := harness.ClosedAddress(t)
	server := "app:" + harness.Password + "@" + address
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
		{"crm=mysql:app:" + harness.Password + "@tcp(" + address + "/crm", []string{"crm", "DSN|address"}},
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
		harness.ExpectError(t, c.dsn, err, c.patterns...)
		harness.ExpectNoPassword(t, fmt.Sprintf("%+v", err))
	}
}

func TestUnknownTableIsNamed(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		const join = "home.parent p JOIN away.ghost g ON g.pid = p.id"
		f := fixture.NewFamily(t, k, "")
		f.RefusesSafely(t, "SELECT * FROM away.ghost", "away", "ghost")
		f.RefusesSafely(t, "SELECT * FROM "+join, "away", "ghost")
		f.RefusesSafely(t, "DELETE FROM away.ghost", "away", "ghost")
		f.RefusesSafely(t, "CREATE JOIN INDEX haunted ON "+join, "away", "ghost")
		harness.ExpectNothingInstalled(t, f.Home, f.Away)

		f.Away.Exec(t, "CREATE TABLE ghost (pid integer)", "INSERT INTO ghost VALUES (2)")
		f.Expect(t, "SELECT p.name FROM "+join, "bob")
	})
}

func TestTableWithoutAKeyCannotBeIndexed(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		// A unique column that may be NULL does not tell rows apart.
		f.Away.Exec(t, "CREATE TABLE heap (pid integer, code integer UNIQUE)")
		f.RefusesSafely(t, "CREATE JOIN INDEX loose ON "+fixture.FamilyJoin+" JOIN away.heap h ON h.pid = p.id", "away", "heap", "key")
		f.Expect(t, harness.IndexNames)
		harness.ExpectNothingInstalled(t, f.Home, f.Away)
	})
}

func TestSelectRightsSufficeForAllButIndexes(t *testing.T) {
	t.Parallel()
	const denied = "denied|privilege"
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		admin := fixture.NewFamily(t, k, "")
		admin.Away.Exec(t, "CREATE TABLE diary (pid integer PRIMARY KEY)")
		f := admin.AsReader(t)
		f.Expect(t, fixture.FamilyNames, "ann|cy", "bob|di")
		f.RefusesSafely(t, "DELETE FROM away.child", "member away", denied)
		// MySQL hides a table from those who may not read it.
		f.RefusesSafely(t, "SELECT d.pid FROM home.parent p JOIN away.diary d ON d.pid = p.id", "away", "diary")

		for _, join := range []string{fixture.FamilyJoin, "away.child c JOIN home.parent p ON c.pid = p.id"} {
			f.RefusesSafely(t, "CREATE JOIN INDEX family ON "+join, "member away", denied)
			f.Expect(t, harness.IndexNames)
			harness.ExpectNothingInstalled(t, f.Home, f.Away)
		}
	})
}

func TestWrongPasswordNamesTheMember(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "").Reopen(t, func(u *url.URL) { u.User = url.UserPassword(u.User.Username(), harness.Password) })
		f.RefusesSafely(t, fixture.ChildIDs, "member away", "authentication|denied")
	})
}

func TestUnreachableMemberFailsOnlyWhatNeedsIt(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "").Reopen(t, func(u *url.URL) { u.Host = harness.ClosedAddress(t) })
		for _, statement := range []string{fixture.ChildIDs, "SELECT id FROM away.child", "DELETE FROM away.child", fixture.FamilyIndex} {
			f.RefusesSafely(t, statement, "member away", "refused")
		}
		harness.ExpectNothingInstalled(t, f.Home)
		f.Expect(t, "SELECT name FROM home.parent", "ann", "bob")
	})
}

func TestMembersOwnErrorIsReachable(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		const insert = "INSERT INTO away.child VALUES (10, 1, 'ed')"
		err := fixture.NewFamily(t, k, "").Attempt(t.Context(), insert)
		harness.ExpectError(t, insert, err, "member away: ", "duplicate")
		pgErr, isPostgres := errors.AsType[*pq.Error](err)
		myErr, isMySQL := errors.AsType[*mysql.MySQLError](err)
		if isDuplicate := isPostgres && pgErr.Code == "23505" || isMySQL && myErr.Number == 1062; !isDuplicate {
			t.Errorf("%#v does not lead to the driver's duplicate key error", err)
		}
	})
}

func TestIndexCanceledWhileBuildingLeavesNothing(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		defer f.SetHooks(testhook.Hooks{BeforeFetch: func(testhook.Fetch) { cancel() }})()
		if _, err := f.TryExec(ctx, fixture.FamilyIndex); !errors.Is(err, context.Canceled) {
			t.Errorf("error %v, want the context's", err)
		}
		f.Expect(t, harness.IndexNames)
		harness.ExpectNothingInstalled(t, f.Home, f.Away)

		f.Exec(t, fixture.FamilyIndex)
		f.ExpectChildren(t, "10", "20")
	})
}

func TestIndexWhoseFilterFailsLeavesNothing(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		f.RefusesSafely(t, fixture.FamilyIndex+" WHERE p.id / (c.id - 10) < 5", "division by zero")
		f.Expect(t, harness.IndexNames)
		harness.ExpectNothingInstalled(t, f.Home, f.Away)
	})
}
