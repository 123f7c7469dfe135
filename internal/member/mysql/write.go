package mysql

import (
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/schema"
)

func (*dialect) WriteRules() dml.Rules {
	return dml.Rules{
		ZeroDates: true, Lock: " FOR UPDATE", LocksGaps: true, ChecksEachRow: true, NumbersNull: true, Step: "SELECT @@auto_increment_increment",
		CountsChanged: true,
	}
}

// Strict sets the mode in each server's own way. Each skips the other's comment.
func (*dialect) Strict(verb string) string {
	const mode = "sql_mode='STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO'"
	return "/*M! SET STATEMENT " + mode + " FOR */ " + verb + " /*+ SET_VAR(" + mode + ") */"
}

// tripwire overflows when 2 is added to it, and the error quotes it.
const tripwire = "9223372036854775806"

// Guard fails before any trigger sees an update. A plain INSERT would leave a
// shared lock on the row that it met, and two that went on to update that row
// would deadlock; this leaves an exclusive one.
func (*dialect) Guard(column string, _ []string) string {
	return fmt.Sprintf(" ON DUPLICATE KEY UPDATE %[1]s = %[2]s + IF(%[1]s IS NULL, 2, 3)", column, tripwire)
}

// Trap is a Guard that first leaves the row in variables, which outlast its failure.
func (d *dialect) Trap(p dml.Proposal) dml.Trap {
	sum, variables := "2", make([]string, len(p.Wanted))
	for i, c := range p.Wanted {
		variables[i] = fmt.Sprint("@_mediator_", i)
		sum += fmt.Sprintf(" + ((%s := CONCAT(%s)) IS NULL)", variables[i], d.Read(c, "VALUES("+Quote(c.Name)+")"))
	}
	trap := dml.Trap{
		Guard:  " ON DUPLICATE KEY UPDATE " + p.Column + " = " + tripwire + " + (" + sum + ")",
		Caught: "SELECT " + strings.Join(variables, ", "),
		Again:  "INSERT IGNORE",
	}
	if len(variables) > 0 {
		trap.Clear = "SET " + strings.Join(variables, " = NULL, ") + " = NULL"
	}
	return trap
}

func (*dialect) Repeats(err error) bool { return member.FaultOf(err) == member.Duplicate }

func (*dialect) Guarded(err error) bool {
	return ErrorNumber(err) == 1690 && strings.Contains(err.Error(), tripwire)
}

// hasReturning reports whether a server of this version has RETURNING.
func hasReturning(version string) bool {
	var major, minor int
	_, err := fmt.Sscanf(version, "%d.%d", &major, &minor)
	return err == nil && strings.Contains(version, "MariaDB") && (major > 10 || major == 10 && minor >= 5)
}

// describeDefault adds what the column gets when it is left out.
func (c columnRow) describeDefault(w *schema.Writing) {
	switch {
	case strings.Contains(c.extra, "auto_increment"):
		w.Auto = c.Name
	case strings.Contains(c.extra, "GENERATED"), strings.HasSuffix(c.fallback, ")"):
		w.Defaults[c.Name] = ""
	case c.fallback != " NULL":
		w.Defaults[c.Name] = "DEFAULT(" + Quote(c.Name) + ")"
	}
}
