package engine

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// This file refuses what would stay in a session that a pooler gives to its next client.

// sessionNeed is why a statement needs a session of its own. The zero one has no such need.
type sessionNeed struct {
	// state is what it would leave, and instead what to do about it.
	state, instead string
}

func (n sessionNeed) refusal(m *member.Member) error {
	if n == (sessionNeed{}) || !m.SharesSessions() {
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

func settingsNeed(settings ...outline.Setting) sessionNeed {
	for _, s := range settings {
		switch {
		case s.Local || s.Reset || slices.Contains(portableSettings, s.Name):
		case s.Name == "application_name": // PgBouncer leaves it to the next client that has none.
			return sessionNeed{"the setting application_name", "put it in the member's URL"}
		default:
			return sessionNeed{"the setting " + cmp.Or(s.Name, "made by set_config"), "use SET LOCAL or set_config(..., true) in a transaction"}
		}
	}
	return sessionNeed{}
}

func routinesNeed(names string, settings []outline.Setting) sessionNeed {
	need := settingsNeed(settings...)
	if need != (sessionNeed{}) {
		need.state += ", which " + names + " makes,"
	}
	return need
}

// limitsNeed is for the settings of an application in another dialect.
func limitsNeed(l member.Limits) sessionNeed {
	if l == (member.Limits{Zone: l.Zone}) {
		return sessionNeed{}
	}
	return sessionNeed{"the connection's timeouts and read-only mode", "use a context's deadline and a read-only transaction"}
}

var (
	lockNeed = sessionNeed{"an advisory lock", "use pg_advisory_xact_lock in a transaction"}
	// sessionLock finds one in the body of a DO block.
	sessionLock = regexp.MustCompile(`(?i)\bpg_(try_)?advisory_lock(_shared)?\s*\(`)
)

func locksInBlock(o *outline.Outline) bool {
	return o.Kind == outline.KindOther && o.Has("do") && sessionLock.MatchString(o.Text)
}

// stateNeed is for all that a statement leaves other than settings.
func stateNeed(o *outline.Outline) sessionNeed {
	if locksInBlock(o) {
		return lockNeed
	}
	if !o.Session || o.OnlySets {
		return sessionNeed{}
	}
	for _, part := range o.Parts() {
		if one, err := outline.Scan(part.Text, o.Dialect); err == nil && one.Parts() == nil {
			if need := stateNeed(one); need != (sessionNeed{}) {
				return need
			}
		}
	}
	switch {
	case o.Calls("pg_advisory_lock*", "pg_try_advisory_lock*"):
		return lockNeed
	case o.Calls("setseed"):
		return sessionNeed{"the seed", "leave out setseed"}
	case o.Parts() != nil, o.HasPair("commit", "drop"):
		return sessionNeed{}
	case isDDL(o) || o.HasPair("into", "temp") || o.HasPair("into", "temporary"):
		return sessionNeed{"a temporary table or view", "use CREATE TEMPORARY TABLE ... ON COMMIT DROP in a transaction"}
	case o.Kind == outline.KindOther && o.Has("listen", "prepare", "load"):
		return sessionNeed{"a LISTEN, PREPARE or LOAD", "do without it"}
	case o.Has("declare") && o.HasPair("with", "hold"):
		return sessionNeed{"a cursor WITH HOLD", "declare one without that in a transaction"}
	case o.Sets || o.Has("declare"):
		return sessionNeed{}
	}
	return sessionNeed{"what the statement leaves in its session", "use SET LOCAL in a transaction"}
}
