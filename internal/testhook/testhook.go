// Package testhook lets tests force interleavings and switch safeguards off.
// Each engine has its own Switch, which is empty outside tests.
package testhook

import (
	"sync/atomic"
	"time"
)

// Hooks are called on the goroutine that does the work, with no lock held.
type Hooks struct {
	// NoScrub takes members' answers as they come, and believes them.
	NoScrub bool
	// NoHold leaves the tables of a live plan open to DDL between its reads.
	NoHold bool
	// BeforeFetch runs before a join index asks a member for rows.
	BeforeFetch func(Fetch)
	// Published runs after a join index has published new tuples, and before
	// it takes further changes.
	Published func(index string)
	// BeforePoll runs before a follower polls. An error fails that poll as a
	// lost connection would.
	BeforePoll func(member string) error
	// MetLock runs after an attempt to change capture has given way to a lock.
	MetLock func(member string, err error)
	// Lease, if not 0, is how long capture outlives a process.
	Lease time.Duration
}

// Fetch describes one subquery of a join index.
type Fetch struct {
	Index, Member, Table string
	// Maintenance tells building and upkeep from answering a query.
	Maintenance bool
}

// Switch holds the hooks of one engine. A nil one has none.
type Switch struct{ current atomic.Pointer[Hooks] }

// Set installs h until restore is called.
func (s *Switch) Set(h Hooks) (restore func()) {
	old := s.current.Swap(&h)
	return func() { s.current.Store(old) }
}

// Get returns the installed hooks.
func (s *Switch) Get() Hooks {
	if s != nil {
		if h := s.current.Load(); h != nil {
			return *h
		}
	}
	return Hooks{}
}
