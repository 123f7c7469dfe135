package harness

import (
	"path/filepath"
	"testing"
)

// Options of a mediator's DSN, for Open. A semicolon joins them.
const (
	MySQLDialect = "mediator.dialect=mysql"
	Multiwrite   = "mediator.multiwrite=besteffort"
	// RarePolls leaves an index idle unless a query or a notification wakes it.
	RarePolls = "mediator.poll=1h"
	// ShortRetention has logs pruned and leases expire while a test waits.
	ShortRetention = "mediator.poll=10ms; mediator.retention=100ms"
	// StoreOption takes a file's path or a database's URL after it.
	StoreOption = "mediator.store="
)

// NewStore returns the option for a store in a new file.
func NewStore(t testing.TB) string { return StoreOption + filepath.Join(t.TempDir(), "store.db") }

// NewSharedStore returns the option for a store in a new PostgreSQL database.
func NewSharedStore(t testing.TB) string { return StoreOption + NewMember(t, "store", Postgres).URL }

// ForStores runs test with the DSN option of a file store, and with none.
func ForStores(t *testing.T, test func(t *testing.T, store string)) {
	t.Run("file", func(t *testing.T) { test(t, NewStore(t)) })
	t.Run("memory", func(t *testing.T) { test(t, "") })
}
