package snapshot

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

const (
	bulkRows  = 2000
	halfABulk = bulkRows * fixture.BulkWidth / 2
)

func TestDroppingASnapshotBreaksNoRunningQuery(t *testing.T) {
	t.Parallel()
	harness.ForStores(t, func(t *testing.T, store string) {
		const count = 10_000
		f := fixture.NewFamily(t, harness.SQLite, store)
		f.Away.Exec(t, "CREATE TABLE many (id integer PRIMARY KEY)")
		f.Away.Fill(t, "many", count, "n")
		s := f.TakeSnapshot(t, "away")
		// The second branch has not begun to read when its snapshot is dropped.
		rows, err := f.DB.QueryContext(t.Context(), "SELECT id FROM away.many UNION ALL SELECT id FROM away.child"+harness.OnlySnapshot(s))
		harness.Check(t, err)
		defer rows.Close()
		if !rows.Next() {
			t.Fatalf("no first row: %v", rows.Err())
		}
		f.DropSnapshot(t, s.ID)
		f.Expect(t, harness.SnapshotIDs)
		f.Away.Exec(t, "DELETE FROM many")
		f.TakeSnapshot(t, "away")
		f.Exec(t, "DROP SNAPSHOTS OF away")
		_, rest, err := harness.ReadRows(rows, nil)
		if err != nil || len(rest) != count+1 {
			t.Errorf("read %d more rows, want %d; error %v", len(rest), count+1, err)
		}
	})
}

func TestReadersGoOnWhileSnapshotsComeAndGo(t *testing.T) {
	t.Parallel()
	harness.ForStores(t, func(t *testing.T, store string) {
		b := fixture.NewBooks(t, harness.Postgres)
		m := harness.Open(t, store, b.Books)
		const renew = "CREATE SNAPSHOT OF books WITH (keep = 1)"
		m.Exec(t, renew)
		renewer := func() error {
			_, err := m.TryExec(t.Context(), renew)
			return err
		}
		r := harness.Reader{Answers: 60, Read: func(ctx context.Context) (string, error) {
			a, err := m.FromSnapshots().Try(ctx, "SELECT count(*) FROM books.debit d JOIN books.credit c ON c.amount = d.amount")
			return harness.DiffRows(a.Rows, []string{fmt.Sprint(fixture.Bookings * fixture.Bookings)}, false), err
		}}
		harness.ExpectNoViolations(t, harness.UnderLoad(t, []func() error{b.Write, renewer, renewer}, []harness.Reader{r, r}))
	})
}

func TestUnfinishedSnapshotIsUnseenAndBlocksNoReader(t *testing.T) {
	t.Parallel()
	harness.ForStores(t, func(t *testing.T, store string) {
		f, p := fixture.NewProxiedFamily(t, harness.Postgres, store)
		first := f.TakeSnapshot(t, "away")
		size := fixture.AddBulk(t, f.Away, bulkRows)
		f.Away.Exec(t, fixture.AddEd)
		expectOnlyTheFirst := func() {
			t.Helper()
			f.Expect(t, harness.SnapshotIDs, first.String())
			f.FromSnapshots().Expect(t, fixture.ChildRows, "10", "20")
		}
		// interrupt calls do in the middle of a copy, and returns the copy's error.
		interrupt := func(ctx context.Context, do func()) error {
			defer p.Resume()
			p.HoldAfter(halfABulk)
			var copying errgroup.Group
			copying.Go(func() error { return f.Attempt(ctx, "CREATE SNAPSHOT OF away") })
			p.AwaitHold(t)
			expectOnlyTheFirst()
			do()
			return copying.Wait()
		}

		harness.ExpectError(t, "a copy whose member goes down", interrupt(t.Context(), p.Cut), "member away")
		expectOnlyTheFirst()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if err := interrupt(ctx, func() { cancel(); p.Resume() }); !errors.Is(err, context.Canceled) {
			t.Errorf("error %v, want the context's", err)
		}
		expectOnlyTheFirst()
		harness.Check(t, interrupt(t.Context(), func() {
			f.DropSnapshot(t, f.TakeSnapshot(t, "home").ID)
			p.Resume()
		}))
		f.FromSnapshots().Expect(t, fixture.BulkSize, size)
	})
}

// expectOneSnapshot runs a query many times at once, and checks that all read
// the same snapshot of away.
func expectOneSnapshot(t *testing.T, f fixture.Family, query string, want ...string) {
	t.Helper()
	answers := make([]harness.Answer, 8)
	var queries errgroup.Group
	for i := range answers {
		queries.Go(func() (err error) {
			answers[i], err = f.Try(t.Context(), query)
			return err
		})
	}
	harness.Check(t, queries.Wait())
	for _, a := range answers {
		if got, first := a.Use(t, "away").ID, answers[0].Use(t, "away").ID; got != first {
			t.Errorf("one query read snapshot %d, another %d", first, got)
		}
		if diff := harness.DiffRows(a.Rows, want, false); diff != "" {
			t.Error(diff)
		}
	}
}

func TestConcurrentQueriesShareOneRefresh(t *testing.T) {
	t.Parallel()
	const origins = "SELECT origin FROM mediator.snapshots"
	f, p := fixture.NewProxiedFamily(t, harness.Postgres, "")
	size := fixture.AddBulk(t, f.Away, bulkRows)
	expectOneSnapshot(t, f, fixture.BulkSize+harness.Using("max_age = '1h'"), size)
	f.Expect(t, origins, "full")
	if sent := p.BytesSent(); sent > 3*halfABulk {
		t.Errorf("the member sent %d bytes for a table of %d", sent, 2*halfABulk)
	}

	f.TakeSnapshot(t, "away"+harness.WithHistory)
	f.Away.Exec(t, "DELETE FROM bulk WHERE id > 2")
	expectOneSnapshot(t, f, fixture.BulkSize+harness.ExactlyAt(f.MarkTick(t, "away")), "2|3")
	f.Expect(t, origins, "full", "create", "exact")
}
