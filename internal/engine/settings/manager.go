package settings

import (
	"slices"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/engine/conns"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/zone"
)

// Config is what the settings of all sessions of one engine have in common.
type Config struct {
	// Dialect is the application's.
	Dialect syntax.Dialect
	// Zone is mediator.timezone, or nil.
	Zone    *zone.Zone
	Effects *EffectsCache
}

// Manager keeps the connections of one session in step with its settings. It is for
// one goroutine at a time.
type Manager struct {
	config  *Config
	conns   *conns.Set
	catalog *catalog.Scope
	// log has the changes in force, and changes counts all that were ever made.
	log     Log
	changes int
	// watches are the calls of functions whose settings the log may yet lack.
	watches []*watch
	// limits are those of the statement under way.
	limits member.Limits
	// nextModes are those that SET TRANSACTION has given to the next transaction.
	nextModes []string
	// discarded is set when the application has asked for the end of the session's state.
	discarded  bool
	departures departuresCache
}

// NewManager returns the Manager of a session that has set nothing.
func NewManager(config *Config, held *conns.Set, scope *catalog.Scope) *Manager {
	return &Manager{config: config, conns: held, catalog: scope}
}

// Reset forgets all settings. The caller discards the connections that have them.
func (s *Manager) Reset() { *s = Manager{config: s.config, conns: s.conns, catalog: s.catalog} }

// Log returns the changes in force.
func (s *Manager) Log() Log { return s.log }

// Discarded reports whether a statement such as DISCARD ALL has asked for a Reset.
func (s *Manager) Discarded() bool { return s.discarded }

// Stateful reports whether the session has a transaction, a pinned connection or a
// setting. It may then see other rows than a new connection would.
func (s *Manager) Stateful() bool { return s.conns.Tx != nil || s.conns.HasPinned() || len(s.log) > 0 }

// StartStatement finds the limits of the next statement. It returns the statement's
// timeout and the fault by which that is reported, which is 0 if there is no timeout.
func (s *Manager) StartStatement(query bool) (time.Duration, member.Fault) {
	limits, fault := s.log.limits(s.config.Dialect, query)
	s.limits = limits
	return limits.Statement, fault
}

// Hosts lists the members that may run a SET, the default one first. A member whose
// sessions we do not follow is among them only if it is the default one.
func (s *Manager) Hosts() (members []*member.Member) {
	c := s.catalog.Shared()
	for _, m := range c.All {
		switch {
		case m.Syntax != s.config.Dialect:
		case m == c.Default:
			members = slices.Insert(members, 0, m)
		case m.HasSessions():
			members = append(members, m)
		}
	}
	return members
}
