package sqlite

import (
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/schema"
)

func (dialect) WriteRules() dml.Rules {
	return dml.Rules{Returns: true, Skips: true, NumbersNull: true, Instants: true}
}

func (dialect) Strict(verb string) string { return verb }

func (dialect) Guard(_ string, key []string) string { return dml.OnConflict(key) + " DO NOTHING" }

// Trap fails with an overflow on a conflict. The count of rows would not tell a conflict from a
// trigger's RAISE(IGNORE).
func (d dialect) Trap(p dml.Proposal) dml.Trap {
	return dml.Trap{
		Guard: fmt.Sprintf("%s DO UPDATE SET %[2]s = %[2]s WHERE abs(-9223372036854775807 - (%[2]s IS %[2]s))", dml.OnConflict(p.Key), p.Column),
		Again: "INSERT", AgainGuard: d.Guard(p.Column, p.Key),
	}
}

func (dialect) Guarded(err error) bool { return strings.Contains(err.Error(), "integer overflow") }

func (dialect) Repeats(err error) bool { return member.FaultOf(err) == member.Duplicate }

// describeDefault adds what the column gets when it is left out.
func (c columnRow) describeDefault(w *schema.Writing) {
	switch {
	case c.generated:
		w.Defaults[c.Name] = ""
	case c.fallback != "":
		// Its text may end in a comment.
		w.Defaults[c.Name] = "(" + c.fallback + "\n)"
	}
}
