package txn_test

import (
	"database/sql"
	"errors"
	"io"
	"testing"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/syntax"
)

func TestOrderOfCommit(t *testing.T) {
	for _, c := range []struct {
		name       string
		isolation  sql.IsolationLevel
		statements []string
		want       []string
	}{
		{name: "no member has joined"},
		{
			name:       "readers come before the writer",
			statements: []string{"pg", update, "my", read, "pg2", read},
			want:       []string{"my: COMMIT", "pg2: COMMIT", "pg: COMMIT"},
		},
		{
			name:       "locks are kept until the write can be seen",
			statements: []string{"my", lock, "pg", update, "pg2", read},
			want:       []string{"pg2: COMMIT", "pg: COMMIT", "my: COMMIT"},
		},
		{
			name:       "a serializable reader comes first even with locks",
			isolation:  sql.LevelSerializable,
			statements: []string{"pg", update, "pg2", lock},
			want:       []string{"pg2: COMMIT", "pg: COMMIT"},
		},
		{
			name:       "writers come in the order of their first writes",
			statements: []string{"pg", read, "my", update, "pg", update, "my", update},
			want:       []string{"my: COMMIT", "pg: COMMIT"},
		},
		{
			name:       "a caller of functions is asked only if another commit follows",
			statements: []string{"pg", call, "pg2", call},
			want:       []string{"pg: did calls write?", "pg: COMMIT", "pg2: COMMIT"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, syntax.Postgres)
			w.config.Multiwrite = true
			w.begin(sql.TxOptions{Isolation: c.isolation})
			w.send(c.statements...)
			w.must(w.commit(txn.Committed))
			w.wantHeard(c.want...)
		})
	}
}

func TestFailureDuringCommit(t *testing.T) {
	conflict := &pq.Error{Code: "40001", Message: "could not serialize access"}
	threeWriters := []string{"my", update, "pg", update, "pg2", update}
	for _, c := range []struct {
		name       string
		statements []string
		callsWrote string
		failing    string
		cause      error

		wantHeard []string
		wantText  string
		// partial, inDoubt and showsCause say what errors.Is must find.
		partial, inDoubt, showsCause bool
	}{
		{
			name: "a reader fails", statements: []string{"my", update, "pg", read}, failing: "pg", cause: conflict,
			wantHeard: []string{"pg: COMMIT", "my: ROLLBACK"},
			wantText:  "member pg: " + conflict.Error(), showsCause: true,
		},
		{
			name: "a reader gives no answer", statements: []string{"my", update, "pg", read}, failing: "pg", cause: io.ErrUnexpectedEOF,
			wantHeard: []string{"pg: COMMIT", "my: ROLLBACK"},
			wantText:  "member pg: unexpected EOF", showsCause: true,
		},
		{
			name: "the only writer fails after a reader", statements: []string{"pg", update, "my", read}, failing: "pg", cause: errRefused,
			wantHeard: []string{"my: COMMIT", "pg: COMMIT"},
			wantText:  "member pg: refused", showsCause: true,
		},
		{
			name: "the only writer gives no answer", statements: []string{"pg", update}, failing: "pg", cause: io.ErrUnexpectedEOF,
			wantHeard: []string{"pg: COMMIT"},
			wantText:  "member pg gave no answer, and may have committed all the same: member pg: the connection was lost", inDoubt: true,
		},
		{
			name: "the second writer fails", statements: threeWriters, failing: "pg", cause: errRefused,
			wantHeard: []string{"my: COMMIT", "pg: COMMIT", "pg2: ROLLBACK"},
			wantText:  "partial commit: the transaction committed in my, and not in pg, pg2: member pg: refused", partial: true, showsCause: true,
		},
		{
			name: "a conflict is hidden from retry loops", statements: threeWriters, failing: "pg2", cause: conflict,
			wantHeard: []string{"my: COMMIT", "pg: COMMIT", "pg2: COMMIT"},
			wantText: "partial commit: the transaction committed in my, pg, and not in pg2: " +
				"member pg2: the transaction was at odds with a concurrent one",
			partial: true,
		},
		{
			name: "the second writer gives no answer", statements: threeWriters, failing: "pg", cause: io.ErrUnexpectedEOF,
			wantHeard: []string{"my: COMMIT", "pg: COMMIT", "pg2: ROLLBACK"},
			wantText: "partial commit: the transaction committed in my, and not in pg2: " +
				"member pg gave no answer, and may have committed all the same: member pg: the connection was lost",
			partial: true, inDoubt: true,
		},
		{
			name: "an earlier function has written", statements: []string{"pg", call, "pg2", call}, callsWrote: "pg", failing: "pg2", cause: errRefused,
			wantHeard: []string{"pg: did calls write?", "pg: COMMIT", "pg2: COMMIT"},
			wantText:  "partial commit: the transaction committed in pg, and not in pg2: member pg2: refused", partial: true, showsCause: true,
		},
		{
			name: "an earlier function has only read", statements: []string{"pg", call, "pg2", call}, failing: "pg2", cause: errRefused,
			wantHeard: []string{"pg: did calls write?", "pg: COMMIT", "pg2: COMMIT"},
			wantText:  "member pg2: refused", showsCause: true,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, syntax.Postgres)
			w.config.Multiwrite = true
			w.send(c.statements...)
			w.callsWrote[c.callsWrote] = true
			w.fails[c.failing+": COMMIT"] = c.cause
			err := w.commit(txn.Incomplete)
			w.wantHeard(c.wantHeard...)
			if err.Error() != c.wantText {
				t.Errorf("got the error\n\t%v, want\n\t%s", err, c.wantText)
			}
			for target, want := range map[error]bool{txn.ErrPartialCommit: c.partial, txn.ErrInDoubt: c.inDoubt, c.cause: c.showsCause} {
				if errors.Is(err, target) != want {
					t.Errorf("errors.Is(err, %q) is %t", target, !want)
				}
			}
			if want := c.partial || c.inDoubt; txn.IsFinal(err) != want {
				t.Errorf("IsFinal is %t", !want)
			}
		})
	}
}

func TestLostLocksStopTheCommit(t *testing.T) {
	w := newWorld(t, syntax.Postgres)
	w.send("my", lock, "pg", update)
	w.dead["my"] = true
	w.wantError(w.commit(txn.RolledBack), "member my: it has lost the transaction and its locks")
	w.wantHeard("my: ROLLBACK", "pg: ROLLBACK")
}

func TestFailedCheckStopsTheCommit(t *testing.T) {
	w := newWorld(t, syntax.Postgres)
	w.send("my", read, "pg", update)
	w.fails["pg: before commit"] = errRefused
	w.wantError(w.commit(txn.RolledBack), "the transaction was rolled back, since it had failed: member pg: refused")
	w.wantHeard("my: ROLLBACK", "pg: ROLLBACK")
}

func TestRollbackReachesEveryBranch(t *testing.T) {
	w := newWorld(t, syntax.Postgres)
	w.send("pg", update, "my", read, "pg2", read)
	w.fails["pg: ROLLBACK"] = io.ErrUnexpectedEOF
	w.fails["my: ROLLBACK"] = errRefused
	// The lost connection is left out, since its server rolls back by itself.
	if err := w.tx.Rollback(t.Context()); err == nil || err.Error() != "member my: refused" {
		t.Errorf("got the error %v, want only that of my", err)
	}
	w.wantHeard("pg: ROLLBACK", "my: ROLLBACK", "pg2: ROLLBACK")
}

func TestEventsComeWhenBranchesEnd(t *testing.T) {
	w := newWorld(t, syntax.Postgres)
	w.send("my", read, "pg", ddl, "pg2", lock)
	w.wantEvents()
	w.must(w.commit(txn.Committed))
	w.wantEvents("wrote pg", "altered pg", "wrote pg2")
}
