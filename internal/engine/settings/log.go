package settings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// Change is a change of a setting that the application has made.
type Change struct {
	outline.Setting
	// number rises with each change of a session.
	number int
	// source is the member that ran the statement, or nil if none could.
	source *member.Member
	// addressed is set if the application meant it for source alone.
	addressed bool
	// unrepeatable is why no other connection can be given it.
	unrepeatable error
	// routines names the functions that have made it, if they compute its name.
	routines string
}

// Log lists the changes in force, oldest first. A Log is never altered, so a transaction
// or a savepoint can go back to its settings by keeping one.
type Log []*Change

// with adds c, and leaves out the changes that c overrides.
func (l Log) with(c *Change) Log {
	return append(l.without(c.overrides), c)
}

func (l Log) without(drop func(*Change) bool) Log {
	return slices.DeleteFunc(slices.Clone(l), drop)
}

func (c *Change) overrides(old *Change) bool {
	switch {
	case c.routines != "":
		return c.routines == old.routines && c.source == old.source && c.addressed == old.addressed && c.Local == old.Local
	case old.Name == "", c.Local && !old.Local, c.addressed && (!old.addressed || old.source != c.source):
		return false
	case c.Name == outline.AllState:
		return true
	case c.Name == outline.AllSettings:
		return !old.setsIdentity() && old.Name != outline.Constraints
	case c.Name == outline.Constraints:
		return old.Name == c.Name && (c.Constraint == nil || slices.Equal(c.Constraint, old.Constraint))
	}
	return c.Name == old.Name || c.Name == "session_authorization" && old.Name == "role"
}

// latest returns the change that gives a setting, known by any of the names, its
// value in all members. It is nil while the setting has its default.
func (l Log) latest(names ...string) *Change {
	for _, c := range slices.Backward(l) {
		if !c.addressed && slices.Contains(names, c.Name) {
			if c.Reset {
				return nil
			}
			return c
		}
	}
	return nil
}

// Addresses reports whether a change was meant for m alone.
func (l Log) Addresses(m *member.Member) bool {
	return slices.ContainsFunc(l, func(c *Change) bool { return c.addressed && c.source == m })
}

// CheckSnapshots fails if a setting may change which rows the session sees. Snapshots
// would ignore it, since they hold every row that the mediator's own connections see.
func (l Log) CheckSnapshots() error {
	at := slices.IndexFunc(l, (*Change).affectsRows)
	if at < 0 {
		return nil
	}
	remedy := "reset it"
	if l[at].isVariable() {
		remedy = "set it to NULL"
	}
	return fmt.Errorf("snapshots would bypass the setting %q of this connection: read live, or %s", l[at].Name, remedy)
}

func (c *Change) setsIdentity() bool { return c.Name == "role" || c.Name == "session_authorization" }

// unread reports whether the value is yet to be read back from its source.
func (c *Change) unread() bool { return c.Computed && c.unrepeatable == nil }

// isVariable reports whether c sets one of MySQL's user variables.
func (c *Change) isVariable() bool { return strings.HasPrefix(c.Name, "@") }

// isCustom reports whether a setting is the application's own invention.
func isCustom(name string) bool { return strings.Contains(name, ".") || strings.HasPrefix(name, "@") }

// affectsRows reports whether members may show other rows because of c.
func (c *Change) affectsRows() bool {
	if c.Reset || c.Name == "role" && c.Value == "none" {
		return false
	}
	return c.setsIdentity() || isCustom(c.Name) || c.Name == "" || c.Name == "row_security" || c.Name == "search_path"
}

// affectsCatalog reports whether c may change what names mean, or how values are read.
func (c *Change) affectsCatalog() bool {
	switch c.Name {
	case outline.Constraints, "application_name", "work_mem", "idle_in_transaction_session_timeout":
		return false
	}
	_, timeout := timeouts[c.Name]
	return !timeout && !isCustom(c.Name)
}

// Lasts reports whether a setting outlives its transaction.
func Lasts(s outline.Setting) bool { return !s.Local }
