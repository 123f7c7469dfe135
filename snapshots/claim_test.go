package snapshots

import (
	"errors"
	"testing"
	"time"

	"github.com/mediator/mediator/internal/store"
)

func TestClaimIsTakenOverOnlyFromASilentHolderWhoseWorkThenFails(t *testing.T) {
	records := &store.Memory{}
	first, second := &claim{records: records, name: "c"}, &claim{records: records, name: "c"}
	commit := func(expect map[string][]byte) error { return records.Apply(t.Context(), store.Edit{Expect: expect}) }
	_, err := first.hold(t.Context(), func(expect map[string][]byte) error {
		if held, err := second.hold(t.Context(), commit); held || err != nil {
			t.Errorf("a claim with a pulse was taken: %v", err)
		}
		second.seen = time.Now().Add(-second.life())
		if held, err := second.hold(t.Context(), commit); !held || err != nil {
			t.Errorf("a silent claim was not taken: %v", err)
		}
		return commit(expect)
	})
	if !errors.Is(err, store.ErrConflict) {
		t.Errorf("the first holder's work gave %v", err)
	}
	if left, _ := records.Names(t.Context(), "", ""); left != nil {
		t.Errorf("%q are left", left)
	}
}
