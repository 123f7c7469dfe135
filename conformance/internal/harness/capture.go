package harness

import (
	"errors"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/mediator/mediator/internal/testhook"
)

// Installed lists the objects that capture has put in the member.
func (m Member) Installed(t testing.TB) []string {
	t.Helper()
	return m.Direct().Query(t, m.Kind.InstalledQuery).Rows
}

// ExpectNothingInstalled checks that capture has left no object in the members.
func ExpectNothingInstalled(t testing.TB, members ...Member) {
	t.Helper()
	for _, m := range members {
		if left := m.Installed(t); len(left) > 0 {
			t.Errorf("member %s holds %q", m.Alias, left)
		}
	}
}

// AwaitEmptyLog waits until m's change log has been pruned of every row.
func AwaitEmptyLog(t *testing.T, m Member) {
	t.Helper()
	m.Direct().Await(t, "SELECT count(*) FROM "+m.Kind.LogTable, "0")
}

// TriggerName matches the start of the name of one of capture's triggers.
var TriggerName = regexp.MustCompile(`^_mediator_[a-z0-9]{16}_`)

// FailPolls makes every poll of a member fail, until mend is called or the test
// ends. It returns once one has failed.
func (m Mediator) FailPolls(t *testing.T, member string) (mend func()) {
	t.Helper()
	var failed, mended atomic.Bool
	t.Cleanup(m.SetHooks(testhook.Hooks{BeforePoll: func(polled string) error {
		if polled != member || mended.Load() {
			return nil
		}
		failed.Store(true)
		return errors.New("the connection is lost")
	}}))
	AwaitFlag(t, "the listener polls", &failed)
	return func() { mended.Store(true) }
}
