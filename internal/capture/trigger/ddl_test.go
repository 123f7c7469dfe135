package trigger_test

import (
	"context"
	"database/sql"
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// underDDL keeps a MySQL table locked by a RENAME that changes nothing, until
// end is called. Locks are taken in the order of the names, and the last is held.
func (r *captureRig) underDDL(table string) (end func()) {
	r.Helper()
	r.exec("CREATE TABLE IF NOT EXISTS zz (id INTEGER)")
	blocker, err := r.db.DB.BeginTx(r.Context(), nil)
	r.must(err)
	r.must(member.ExecAll(r.Context(), blocker, "DELETE FROM zz"))
	renamed := make(chan error, 1)
	go func() {
		renamed <- member.ExecAll(r.Context(), r.db.DB, "RENAME TABLE "+table+" TO spare, spare TO "+table+", zz TO spare, spare TO zz")
	}()
	for r.waiters() == 0 {
		time.Sleep(time.Millisecond)
	}
	return func() {
		r.Helper()
		r.must(blocker.Rollback())
		r.must(<-renamed)
	}
}

func (r *captureRig) waiters() int {
	return len(r.column("SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND state = 'Waiting for table metadata lock'"))
}

// lockHolder begins a transaction that has written the table held.
func (r *captureRig) lockHolder() *sql.Tx {
	r.Helper()
	tx, err := r.m.DB.BeginTx(r.Context(), nil)
	r.must(err)
	r.must(member.ExecAll(r.Context(), tx, "DELETE FROM held"))
	return tx
}

func TestTransactionFindsATableUnderDDL(t *testing.T) {
	t.Parallel()
	r := newCaptureRig(t, "mysql")
	r.create("held", "t")
	r.exec("CREATE INDEX by_v ON t (v)")
	want, tx := r.tables("t")[0].TableName, r.lockHolder()
	defer func() { r.must(tx.Rollback()) }()
	defer r.underDDL("t")()
	if names, err := r.m.Tables(r.Context(), tx); !slices.Contains(names, want) {
		t.Errorf("the tables are %v, %v", names, err)
	}
	if has, err := r.m.HasDependent(r.Context(), tx, "index", "by_v"); !has && err == nil {
		t.Error("the table's index is said not to exist")
	}
}

// paused stops before the query that makes left 0, until it is told to go on.
type paused struct {
	member.Querier
	left int
	at   chan struct{}
}

func (p *paused) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if p.left--; p.left == 0 {
		p.at <- struct{}{}
		<-p.at
	}
	return p.Querier.QueryContext(ctx, query, args...)
}

func TestDescriptionIsWholeWheneverDDLBegins(t *testing.T) {
	t.Parallel()
	r := newCaptureRig(t, "mysql")
	r.create("held", "t")
	r.exec("ALTER TABLE t ENGINE = MyISAM")
	want := r.tables("t")[0]
	for before, reached := 1, true; reached; before++ {
		tx := r.lockHolder()
		q, described := &paused{tx, before, make(chan struct{})}, make(chan error, 1)
		var got *schema.Table
		go func() {
			var err error
			got, err = r.m.Describe(r.Context(), q, "", "t")
			described <- errors.Join(err, tx.Rollback())
		}()
		var err error
		select {
		case <-q.at:
			end := r.underDDL("t")
			for q.at <- struct{}{}; len(described) == 0 && r.waiters() < 2; {
				time.Sleep(time.Millisecond)
			}
			end()
			err = <-described
		case err = <-described:
			reached = false
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("DDL before query %d: got %+v, %v; want %+v", before, got, err, want)
		}
	}
}

// Triggers that outlived the log would fail every write.
func TestCaptureKeepsTheLogForATableUnderDDL(t *testing.T) {
	t.Parallel()
	r := newCaptureRig(t, "mysql")
	r.create("t")
	r.install("a", "t")
	end := r.underDDL("t")
	ctx, cancel := context.WithTimeout(r.Context(), 300*time.Millisecond)
	defer cancel()
	if err := r.c.Release(ctx, "a"); err == nil {
		t.Error("capture is said to be removed from a locked table")
	}
	end()
	r.exec("UPDATE t SET v = v + 1")
	r.must(r.c.Release(r.Context(), "a"))
	r.clean()
}
