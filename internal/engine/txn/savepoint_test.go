package txn_test

import (
	"testing"

	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/syntax"
)

var a, b = syntax.Ident{Text: "a"}, syntax.Ident{Text: "b"}

func TestSavepointsReachMembersThatJoinLater(t *testing.T) {
	w, ctx := newWorld(t, syntax.Postgres), t.Context()
	w.send("pg", read)
	w.must(w.tx.Savepoint(ctx, a))
	w.must(w.tx.Savepoint(ctx, b))
	w.wantHeard(`pg: SAVEPOINT "a"`, `pg: SAVEPOINT "b"`)
	w.must(w.try("my", update))
	w.wantHeard("my: BEGIN", "my: SAVEPOINT `a`", "my: SAVEPOINT `b`", "my: "+update)

	w.must(w.tx.RollbackTo(ctx, a))
	w.wantHeard(`pg: ROLLBACK TO SAVEPOINT "a"`, "my: ROLLBACK TO SAVEPOINT `a`")
	w.wantEvents("restored settings 1")
	w.wantError(w.tx.RollbackTo(ctx, b), `savepoint "b" does not exist`)

	w.must(w.tx.Release(ctx, a))
	w.wantHeard(`pg: RELEASE SAVEPOINT "a"`, "my: RELEASE SAVEPOINT `a`")
	w.wantError(w.tx.RollbackTo(ctx, a), `savepoint "a" does not exist`)
}

func TestRollbackToSavepointForgetsWriterAndFailure(t *testing.T) {
	w := newWorld(t, syntax.Postgres)
	w.must(w.tx.Savepoint(t.Context(), a))
	w.send("pg", ddl)
	w.wantError(w.try("pg2", update), "cannot also write")
	if !w.tx.Failed() {
		t.Fatal("the refusal did not abort the transaction")
	}
	w.must(w.tx.RollbackTo(t.Context(), a))
	w.wantEvents("restored settings 1", "altered pg")
	w.send("pg2", update)
	w.must(w.commit(txn.Committed))
}

func TestRepeatedSavepointName(t *testing.T) {
	for application, keepsEarlier := range map[syntax.Dialect]bool{syntax.Postgres: true, syntax.MySQL: false} {
		w, ctx := newWorld(t, application), t.Context()
		w.send("my", read)
		w.must(w.tx.Savepoint(ctx, a))
		w.must(w.tx.Savepoint(ctx, a))
		w.must(w.tx.Release(ctx, a))
		w.wantHeard("my: SAVEPOINT `a`", "my: SAVEPOINT `_mediator_1`", "my: RELEASE SAVEPOINT `_mediator_1`")
		if err := w.tx.RollbackTo(ctx, a); (err == nil) != keepsEarlier {
			t.Errorf("in %s, a rollback to the earlier savepoint gave the error %v", application, err)
		}
	}
}

func TestRollbackToSavepointEndsReadOnlyMode(t *testing.T) {
	w, ctx := newWorld(t, syntax.Postgres), t.Context()
	w.must(w.tx.Savepoint(ctx, a))
	w.must(w.tx.SetModes(ctx, []string{"read only"}, nil))
	w.must(w.try("pg", read))
	// The branch must turn read-only inside the savepoint, or the rollback could not undo that.
	w.wantHeard("pg: BEGIN", `pg: SAVEPOINT "a"`, "pg: SET TRANSACTION READ ONLY", "pg: "+read)
	w.must(w.tx.RollbackTo(ctx, a))
	if w.options["pg"].ReadOnly || w.tx.Options().ReadOnly {
		t.Errorf("the branch began with %v, and the transaction has %v", w.options["pg"], w.tx.Options())
	}
}

func TestFailedSavepointAbortsEveryBranch(t *testing.T) {
	w := newWorld(t, syntax.MySQL)
	w.send("my", update, "my2", read)
	w.fails["my2: SAVEPOINT `a`"] = errRefused
	w.wantError(w.tx.Savepoint(t.Context(), a), "member my2: refused")
	w.wantHeard("my: SAVEPOINT `a`", "my2: SAVEPOINT `a`", "my: ROLLBACK", "my2: ROLLBACK")
	w.wantError(w.commit(txn.RolledBack), "since it had failed: member my2: refused")
	w.wantHeard()
}

func TestSavepointsNeedATransaction(t *testing.T) {
	var none *txn.Transaction
	for _, err := range []error{none.Savepoint(t.Context(), a), none.Release(t.Context(), a), none.RollbackTo(t.Context(), a)} {
		if err == nil || err.Error() != "savepoints need an open transaction" {
			t.Errorf("got the error %v", err)
		}
	}
}
