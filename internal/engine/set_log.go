package engine

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// logged is a change of a setting that the application has made.
type logged struct {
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

// setLog lists the changes in force, oldest first. It is never altered, so a
// transaction or a savepoint goes back to its settings by keeping one.
type setLog []*logged

// with adds c, and leaves out what c makes void.
func (l setLog) with(c *logged) setLog {
	return append(l.without(c.overrides), c)
}

func (l setLog) without(void func(*logged) bool) setLog {
	return slices.DeleteFunc(slices.Clone(l), void)
}

func (c *logged) overrides(old *logged) bool {
	switch {
	case c.routines != "":
		return c.routines == old.routines && c.source == old.source && c.addressed == old.addressed && c.Local == old.Local
	case old.Name == "", c.Local && !old.Local, c.addressed && (!old.addressed || old.source != c.source):
		return false
	case c.Name == outline.AllState:
		return true
	case c.Name == outline.AllSettings:
		return !old.identifies() && old.Name != outline.Constraints
	case c.Name == outline.Constraints:
		return old.Name == c.Name && (c.Constraint == nil || slices.Equal(c.Constraint, old.Constraint))
	}
	return c.Name == old.Name || c.Name == "session_authorization" && old.Name == "role"
}

// latest returns the change that gives a setting, known by any of the names, its
// value in all members. It is nil while the setting has its default.
func (l setLog) latest(names ...string) *logged {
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

func (c *logged) identifies() bool { return c.Name == "role" || c.Name == "session_authorization" }

// unread reports whether the value is yet to be read from its member.
func (c *logged) unread() bool { return c.Computed && c.unrepeatable == nil }

// variable reports whether c sets one of MySQL's user variables.
func (c *logged) variable() bool { return strings.HasPrefix(c.Name, "@") }

// custom reports whether the setting is the application's own invention.
func (c *logged) custom() bool { return isCustom(c.Name) }

func isCustom(name string) bool { return strings.Contains(name, ".") || strings.HasPrefix(name, "@") }

// restricts reports whether members may show other rows because of c.
func (c *logged) restricts() bool {
	if c.Reset || c.Name == "role" && c.Value == "none" {
		return false
	}
	return c.identifies() || c.custom() || c.Name == "" || c.Name == "row_security" || c.Name == "search_path"
}

// shapes reports whether c may change what names mean, or how values are read.
func (c *logged) shapes() bool {
	switch c.Name {
	case outline.Constraints, "application_name", "work_mem", "idle_in_transaction_session_timeout":
		return false
	}
	_, timeout := timeouts[c.Name]
	return !timeout && !c.custom()
}
