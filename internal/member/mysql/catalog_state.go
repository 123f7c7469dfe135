package mysql

import "sync/atomic"

// catalogState is what a member's descriptions depend on, beside its catalog.
type catalogState struct {
	zeroDates bool
	// foldsNames says whether lower_case_table_names was set when tables were last listed.
	foldsNames atomic.Bool
	// version is the server's version when a table was last described.
	version atomic.Pointer[string]
}

// remembered gives the settings that are known without asking.
func (s *catalogState) remembered() settings {
	known := settings{zeroDates: s.zeroDates}
	if version := s.version.Load(); version != nil {
		known.version = *version
	}
	return known
}

// CutsFractions reports whether the server drops the digits of a second that a
// column lacks. MySQL rounds them.
func (s *catalogState) CutsFractions() bool { return s.remembered().mariaDB() }

func (s *catalogState) KeepZeroDates() { s.zeroDates = true }

func (s *catalogState) FoldsNames() bool { return s.foldsNames.Load() }
