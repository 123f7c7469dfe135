package mysql

import "sync/atomic"

// catalogState is what a member's descriptions depend on, beside its catalog.
type catalogState struct {
	zeroDates bool
	// foldsNames is whether lower_case_table_names was set, when tables were last listed.
	foldsNames atomic.Bool
}

func (s *catalogState) KeepZeroDates() { s.zeroDates = true }

func (s *catalogState) FoldsNames() bool { return s.foldsNames.Load() }
