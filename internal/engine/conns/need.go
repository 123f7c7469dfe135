package conns

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// Need is why a statement needs a server session of its own, which a pooler in transaction
// mode would hand to its next client. The zero Need is no such reason.
type Need struct {
	// state is what the statement would leave behind, and instead is the advice to give.
	state, instead string
}

func (n Need) refusal(m *member.Member) error {
	if n == (Need{}) || !m.SharesSessions() {
		return nil
	}
	return m.Wrap(fmt.Errorf("it is behind a pooler in transaction mode, where %s would be lost to this connection and reach other clients: "+
		"%s, or give the member the server's own address or a pool in session mode", n.state, n.instead))
}

// portableSettings are those that a pooler carries from session to session for
// each client, and those that leave nothing behind.
var portableSettings = []string{
	"client_encoding", "datestyle", "standard_conforming_strings", "timezone",
	"transaction_isolation", "transaction_read_only", "transaction_deferrable", outline.AllSettings, outline.AllState, outline.Constraints,
}

// SettingsNeed returns the need of the first setting that has one.
func SettingsNeed(settings ...outline.Setting) Need {
	for _, s := range settings {
		switch {
		case s.Local || s.Reset || slices.Contains(portableSettings, s.Name):
		case s.Name == "application_name": // PgBouncer leaves it to the next client that has none.
			return Need{"the setting application_name", "put it in the member's URL"}
		default:
			return Need{"the setting " + cmp.Or(s.Name, "made by set_config"), "use SET LOCAL or set_config(..., true) in a transaction"}
		}
	}
	return Need{}
}

// RoutinesNeed is SettingsNeed for settings that the named functions make.
func RoutinesNeed(names string, settings []outline.Setting) Need {
	need := SettingsNeed(settings...)
	if need != (Need{}) {
		need.state += ", which " + names + " makes,"
	}
	return need
}

// LimitsNeed returns the need of the limits for a member of another dialect than the application's.
func LimitsNeed(l member.Limits) Need {
	if l == (member.Limits{Zone: l.Zone}) {
		return Need{}
	}
	return Need{"the connection's timeouts and read-only mode", "use a context's deadline and a read-only transaction"}
}

var (
	lockNeed = Need{"an advisory lock", "use pg_advisory_xact_lock in a transaction"}
	// sessionLock finds an advisory lock in the body of a DO block.
	sessionLock = regexp.MustCompile(`(?i)\bpg_(try_)?advisory_lock(_shared)?\s*\(`)
)

// LocksInBlock reports whether o is a DO block that takes an advisory lock for its session.
func LocksInBlock(o *outline.Outline) bool {
	return o.Kind == outline.KindOther && o.Has("do") && sessionLock.MatchString(o.Text)
}

// StateNeed returns the need of all that o leaves behind other than settings.
func StateNeed(o *outline.Outline) Need {
	if LocksInBlock(o) {
		return lockNeed
	}
	if !o.Session || o.OnlySets {
		return Need{}
	}
	for _, part := range o.Parts() {
		if one, err := outline.Scan(part.Text, o.Dialect); err == nil && one.Parts() == nil {
			if need := StateNeed(one); need != (Need{}) {
				return need
			}
		}
	}
	switch {
	case o.Calls("pg_advisory_lock*", "pg_try_advisory_lock*"):
		return lockNeed
	case o.Calls("setseed"):
		return Need{"the seed", "leave out setseed"}
	case o.Parts() != nil, o.HasPair("commit", "drop"):
		return Need{}
	case o.IsDDL() || o.HasPair("into", "temp") || o.HasPair("into", "temporary"):
		return Need{"a temporary table or view", "use CREATE TEMPORARY TABLE ... ON COMMIT DROP in a transaction"}
	case o.Kind == outline.KindOther && o.Has("listen", "prepare", "load"):
		return Need{"a LISTEN, PREPARE or LOAD", "do without it"}
	case o.Has("declare") && o.HasPair("with", "hold"):
		return Need{"a cursor WITH HOLD", "declare one without that in a transaction"}
	case o.Sets || o.Has("declare"):
		return Need{}
	}
	return Need{"what the statement leaves in its session", "use SET LOCAL in a transaction"}
}
