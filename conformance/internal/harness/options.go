package harness

import (
	"path/filepath"
	"testing"
)

const (
	MySQLDialect = "mediator.dialect=mysql"
	Multiwrite   = "mediator.multiwrite=besteffort"
)

const RarePolls = "mediator.poll=1h"

const ShortRetention = "mediator.poll=10ms; mediator.retention=100ms"

const StoreOption = "mediator.store="

func NewStore(t testing.TB) string { return StoreOption + filepath.Join(t.TempDir(), "store.db") }

func NewSharedStore(t testing.TB) string { return StoreOption + NewMember(t, "store", Postgres).URL }

// ForStores runs test with the DSN option of a file store, and with none.
func ForStores(t *testing.T, test func(t *testing.T, store string)) {
	t.Run("file", func(t *testing.T) { test(t, NewStore(t)) })
	t.Run("memory", func(t *testing.T) { test(t, "") })
}
