package txn_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"

	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
)

func TestFailedStepAbortsAPostgresTransaction(t *testing.T) {
	w := newWorld(t, syntax.Postgres)
	w.send("pg", update)
	// MySQL itself would carry on, but the application expects PostgreSQL's way.
	w.fails["my: "+read] = errRefused
	w.wantError(w.try("my", read), "member my: refused")
	if !w.tx.Failed() || member.FaultOf(w.tx.AbortedError()) != member.Aborted {
		t.Fatal("the transaction is not aborted")
	}
	w.wantError(w.commit(txn.RolledBack), "the transaction was rolled back, since it had failed: member my: refused")
	w.wantHeard("my: BEGIN", "my: "+read, "pg: ROLLBACK", "my: ROLLBACK")
}

func TestFailedStepIsUndoneAloneInAMySQLTransaction(t *testing.T) {
	w := newWorld(t, syntax.MySQL)
	w.must(w.try("pg", update))
	w.wantHeard("pg: BEGIN", "pg: SAVEPOINT _mediator_statement", "pg: "+update)
	w.fails["pg: "+read] = errRefused
	w.wantError(w.try("pg", read), "member pg: refused")
	w.wantHeard(
		"pg: RELEASE SAVEPOINT _mediator_statement; SAVEPOINT _mediator_statement",
		"pg: "+read,
		"pg: ROLLBACK TO SAVEPOINT _mediator_statement",
	)
	w.must(w.commit(txn.Committed))
	w.wantHeard("pg: COMMIT")
}

func TestSomeFailuresEndAMySQLTransaction(t *testing.T) {
	for name, c := range map[string]struct {
		cause error
		dead  bool
	}{
		"a deadlock":    {cause: member.Deadlock.New("deadlock")},
		"a lost branch": {cause: errRefused, dead: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, syntax.MySQL)
			w.send("my", update, "my2", read)
			w.fails["my2: "+lock], w.dead["my2"] = c.cause, c.dead
			w.wantError(w.try("my2", lock), c.cause.Error())
			w.wantHeard("my2: "+lock, "my: ROLLBACK", "my2: ROLLBACK")
			w.wantError(w.commit(txn.RolledBack), "since it had failed")
			w.wantHeard()
		})
	}
}

func TestMemberWithoutOwnTransactionsWaitsForTheRollback(t *testing.T) {
	w := newWorld(t, syntax.MySQL)
	w.member("my").Behavior.NoOwnTransactions = true
	w.send("my", update, "my2", read)
	w.fails["my2: "+lock] = member.Deadlock.New("deadlock")
	w.wantError(w.try("my2", lock), "deadlock")
	w.wantHeard("my2: "+lock, "my2: ROLLBACK")
	w.must(w.tx.Rollback(t.Context()))
	w.wantHeard("my: ROLLBACK")
}

func TestTransactionGoesOnAfterDDLHasCommitted(t *testing.T) {
	w := newWorld(t, syntax.MySQL)
	w.send("my", update)
	w.dead["my"] = true
	w.must(w.try("my", ddl))
	w.wantHeard("my: "+ddl, "my: ROLLBACK")

	w.dead["my"] = false
	w.must(w.try("my", update))
	w.wantHeard("my: BEGIN", "my: "+update)
	err := w.tx.Rollback(t.Context())
	w.wantError(err, "partial rollback: DDL in member my has committed itself")
	if !errors.Is(err, txn.ErrPartialCommit) {
		t.Errorf("%v does not match ErrPartialCommit", err)
	}
}

func TestStatementThatEndsItsBranchIsInDoubt(t *testing.T) {
	w := newWorld(t, syntax.MySQL)
	w.send("my", update)
	w.dead["my"] = true
	if err := w.try("my", "CALL commits_inside()"); !errors.Is(err, txn.ErrInDoubt) {
		t.Fatalf("the statement gave the error %v, want ErrInDoubt", err)
	}
	if err := w.commit(txn.RolledBack); !errors.Is(err, txn.ErrInDoubt) {
		t.Errorf("the commit gave the error %v, want ErrInDoubt", err)
	}
}

func TestStepEndsWithTheTransactionsContext(t *testing.T) {
	w := newWorld(t, syntax.Postgres)
	ctx, cancel := context.WithCancel(t.Context())
	stepCtx, step := txn.Begin(ctx, &w.config, w, w, sql.TxOptions{}).StartStep(t.Context())
	if stepCtx.Err() != nil {
		t.Fatal("the step's context has ended too early")
	}
	cancel()
	<-stepCtx.Done()
	if err := step.End(stepCtx.Err()); !errors.Is(err, context.Canceled) {
		t.Errorf("the step gave the error %v", err)
	}
}
