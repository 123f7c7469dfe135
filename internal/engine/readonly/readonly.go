// Package readonly has the rules of the option mediator.readonly.
//
// A statement that is meant to write is refused by its text. Any other runs in a
// read-only transaction, so that the member refuses what functions and views would
// write. The read-only mode of a member's session would do that too, but it would stay
// behind on a pooler's connection or on a borrowed one.
package readonly

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

const isOn = "mediator.readonly is on"

// Forbidden returns the error for something that the option does not allow.
func Forbidden(what string) error {
	return member.ReadOnly.New(isOn + ", and does not allow " + what)
}

// Explain adds to a member's refusal of a write that the option is behind it.
func Explain(err error) error {
	if member.FaultOf(err) != member.ReadOnly || strings.Contains(err.Error(), isOn) {
		return err
	}
	return fmt.Errorf("%s: %w", isOn, err)
}

// SettingNames lists each dialect's names for the setting that makes all transactions
// of a connection read-only.
var SettingNames = map[syntax.Dialect][]string{
	syntax.Postgres: {"default_transaction_read_only"},
	syntax.MySQL:    {"transaction_read_only", "tx_read_only"},
}

// Check refuses text that would write, or would turn the read-only mode off.
func Check(o *outline.Outline, arguments outline.Argument) error {
	if change := o.FirstChange(); change != "" {
		return Forbidden(change)
	}
	for _, s := range o.Settings(arguments) {
		on, _ := outline.ParseBool(s.Value)
		switch {
		case s.Name == "":
			return Forbidden("a setting whose name is computed")
		case isSetting(s.Name) && (!on || s.Reset || s.Computed):
			return Forbidden("turning " + s.Name + " off")
		}
	}
	return nil
}

func isSetting(name string) bool {
	return slices.Contains(SettingNames[syntax.Postgres], name) || slices.Contains(SettingNames[syntax.MySQL], name)
}

// CheckVerbatim is Check for text that goes to m as it is.
func CheckVerbatim(m *member.Member, o *outline.Outline) error {
	switch err := Check(o, nil); {
	case err != nil || !m.ReadOnly:
		return err
	case o.Control.Any:
		return Forbidden("a script for one member that begins or ends transactions")
	// SQLite ends comments and quotes by rules of its own, and so may find statements where we find none.
	case m.Syntax == syntax.SQLite && strings.Contains(o.Text, ";"):
		return Forbidden("a semicolon inside text for SQLite alone: send one statement a call, with its values as arguments")
	}
	return nil
}

// NeedsGuard reports whether a statement that is sent to m outside a transaction must
// get a read-only transaction of its own. A mere setting gets none. Neither does MySQL's
// SHOW WARNINGS, which asks about the statement before it.
func NeedsGuard(m *member.Member, o *outline.Outline) bool {
	if !m.WritesGuarded() {
		return false
	}
	plain := o.OnlySets || o.ReadOnly && m.Syntax == syntax.MySQL
	return !plain || len(o.Tables) > 0 || o.MayWrite
}

// CheckUnwritten fails if tx has written, and is called before a commit. PostgreSQL before
// 16 lets a read-only transaction write large objects, and lets a function reset its mode.
func CheckUnwritten(ctx context.Context, m *member.Member, tx *sql.Tx) error {
	if !m.WritesGuarded() || m.Syntax != syntax.Postgres {
		return nil
	}
	wrote, err := m.CallsWrote(ctx, tx)
	if err == nil && wrote {
		return m.Wrap(Forbidden("what a function has written, which is rolled back"))
	}
	return err
}
