package dialects

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/capture/trigger/mysqltrigger"
	"github.com/mediator/mediator/internal/capture/trigger/pgtrigger"
	"github.com/mediator/mediator/internal/capture/trigger/sqlitetrigger"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/member/mysql"
	"github.com/mediator/mediator/internal/member/postgres"
	"github.com/mediator/mediator/internal/member/sqlite"
	"github.com/mediator/mediator/internal/syntax"
)

// kind is one kind of member, with all that is needed to open it.
type kind struct {
	syntax syntax.Dialect
	// names are its DSNs' schemes, and the values of the dialect setting that choose it.
	names []string
	// hints are the parts of a driver's name or import path that imply it.
	hints []string
	// newKind makes the code that speaks to one member.
	newKind func() dml.Kind
	// newReadOnly, if set, makes the dialect that connects a member which may not be written.
	newReadOnly func() dml.Kind
	// newCapture makes a member's capture, and installs nothing.
	newCapture func(*member.Member) capture.Capture
}

// kinds lists every kind of member. A driver implies the first one whose hints it matches.
var kinds = []kind{
	{
		syntax:      syntax.SQLite,
		names:       []string{"sqlite", "sqlite3"},
		hints:       []string{"sqlite"},
		newKind:     sqlite.New,
		newReadOnly: sqlite.NewReadOnly,
		newCapture:  sqlitetrigger.New,
	},
	{
		syntax:     syntax.MySQL,
		names:      []string{"mysql", "mariadb"},
		hints:      []string{"mysql", "mariadb"},
		newKind:    mysql.New,
		newCapture: mysqltrigger.New,
	},
	{
		syntax:     syntax.Postgres,
		names:      []string{"postgres", "postgresql"},
		hints:      []string{"postgres", "lib/pq", "pgx", "pgdriver", "sqlmock"},
		newKind:    postgres.New,
		newCapture: pgtrigger.New,
	},
}

// Errors advise the user with these texts, which should name every kind.
const (
	schemeAdvice = "it must start with postgres://, mysql://, sqlite: or the name of a registered driver and a colon, " +
		"as in postgres:host=db user=app or mysql:app@tcp(db)/sales"
	dialectChoices = "postgres, mysql or sqlite"
	dialectNames   = "postgres, mysql, mariadb or sqlite"
)

// findKind returns the first kind that passes the test, or nil.
func findKind(test func(kind) bool) *kind {
	if i := slices.IndexFunc(kinds, test); i >= 0 {
		return &kinds[i]
	}
	return nil
}

// kindNamed returns the kind that has a name, in any case, or nil.
func kindNamed(name string) *kind {
	return findKind(func(k kind) bool { return slices.Contains(k.names, strings.ToLower(name)) })
}

// kindOfDriver returns the kind that a driver's name or import path implies, or nil.
func kindOfDriver(driver string) *kind {
	implies := func(hint string) bool { return strings.Contains(driver, hint) }
	return findKind(func(k kind) bool { return slices.ContainsFunc(k.hints, implies) })
}

func kindOfSyntax(d syntax.Dialect) *kind {
	return findKind(func(k kind) bool { return k.syntax == d })
}
