package txn_test

import (
	"database/sql"
	"testing"

	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/syntax"
)

func TestMemberJoinsOnce(t *testing.T) {
	w := newWorld(t, syntax.Postgres)
	options := sql.TxOptions{Isolation: sql.LevelRepeatableRead}
	w.begin(options)
	w.must(w.try("my", read))
	w.must(w.try("my", update))
	w.wantHeard("my: BEGIN", "my: "+read, "my: "+update)
	if w.options["my"] != options {
		t.Errorf("the branch began with %v, want %v", w.options["my"], options)
	}
}

func TestSecondWriterIsRefused(t *testing.T) {
	w := newWorld(t, syntax.MySQL)
	w.send("my", update)
	w.wantError(w.try("my2", update), "has written to member my and cannot also write to member my2")
	w.wantHeard()

	// The refusal costs only its statement, and the second member may still be read.
	w.send("my2", read, "my", update)
	w.must(w.commit(txn.Committed))
	w.wantHeard("my2: COMMIT", "my: COMMIT")
}

func TestDDLMayNotSplitWrites(t *testing.T) {
	for _, earlier := range []string{"pg", "my"} {
		w := newWorld(t, syntax.Postgres)
		w.config.Multiwrite = true
		w.send(earlier, update)
		w.wantError(w.try("my", ddl), "member my commits on DDL")
		w.wantHeard()
	}
}

func TestReadOnlyIsEnforcedForMembersThatIgnoreIt(t *testing.T) {
	w := newWorld(t, syntax.MySQL)
	w.begin(sql.TxOptions{ReadOnly: true})
	w.wantError(w.try("lite", update), "cannot write to member lite in a read-only transaction")
	w.wantHeard()

	// A server gets the write and judges it, since the table may be temporary.
	w.must(w.try("my", update))
	w.wantHeard("my: BEGIN", "my: "+update)
}

func TestTurningReadOnlyMidway(t *testing.T) {
	w := newWorld(t, syntax.Postgres)
	w.send("pg", read, "my", read)
	w.must(w.tx.SetModes(t.Context(), []string{"read only"}, nil))
	w.wantHeard("pg: SET TRANSACTION READ ONLY")
	w.wantError(w.try("my", update), "cannot write to member my in a read-only transaction")
	w.wantHeard()
}
