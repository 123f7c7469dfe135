package catalog

import "github.com/mediator/mediator/internal/member"

// Scope is the catalog of one session. That is the shared one, except while the session
// may see other tables than the rest do, because of a search path, a temporary table or
// uncommitted DDL. It then has a private one. A Scope is for one goroutine at a time.
type Scope struct {
	shared  *Catalog
	private *Catalog
}

// NewScope returns a Scope that uses the shared catalog.
func NewScope(shared *Catalog) *Scope { return &Scope{shared: shared} }

// Shared returns the catalog that all sessions have in common.
func (s *Scope) Shared() *Catalog { return s.shared }

// Current returns the catalog in which the session looks its tables up.
func (s *Scope) Current() *Catalog {
	if s.private != nil {
		return s.private
	}
	return s.shared
}

// IsPrivate reports whether the session has a catalog of its own. What is derived
// from that one must not be shared with other sessions.
func (s *Scope) IsPrivate() bool { return s.private != nil }

// MakePrivate gives the session a catalog of its own, unless it has one.
func (s *Scope) MakePrivate() {
	if s.private == nil {
		s.private = s.shared.Fork()
	}
}

// DropPrivate takes the session back to the shared catalog.
func (s *Scope) DropPrivate() { s.private = nil }

// Forget drops what both catalogs know of m's tables.
func (s *Scope) Forget(m *member.Member) {
	s.shared.Forget(m)
	s.ForgetPrivate(m)
}

// ForgetPrivate drops what the private catalog, if there is one, knows of the tables
// of m, or of all members if m is nil.
func (s *Scope) ForgetPrivate(m *member.Member) {
	if s.private != nil {
		s.private.Forget(m)
	}
}
