package outline

import (
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// The names of the settings that are not variables of a server.
const (
	// AllSettings is what RESET ALL resets, and AllState what DISCARD ALL does.
	AllSettings = "all settings"
	AllState    = "all state"
	// Constraints is what SET CONSTRAINTS sets.
	Constraints = "deferred constraints"
)

// Setting is one change that a statement makes to its connection's settings.
type Setting struct {
	// Name is in lower case, with an @ before a MySQL user variable. It is empty
	// if the statement computes it.
	Name string
	// Local is set if the change ends with the transaction.
	Local bool
	// Reset is set if the default returns. Otherwise Value is the new value
	// without quotes, or the first of a list.
	Reset bool
	Value string
	// SQL makes the same change on another connection. It is empty for
	// set_config, which Name and Value describe, and if Computed is set.
	SQL string
	// Computed is set if only the member that ran the statement knows the value.
	Computed bool
	// Conditional is set if that member may have skipped the change.
	Conditional bool
	// Constraint is the one that SET CONSTRAINTS names, if any.
	Constraint syntax.Name
}

// Argument gives the text of a statement's argument, if it is a plain one.
type Argument func(index int) (text string, ok bool)

// Settings lists the changes that the statement or script makes, in order.
func (o *Outline) Settings(arg Argument) (all []Setting) {
	if !o.Sets {
		return nil
	}
	for _, statement := range splitStatements(o.src) {
		statement = lex.Span{Start: max(statement.Start, o.body.Start), End: min(statement.End, o.body.End)}
		found, _ := readSettings(o.src, statement, arg)
		all = append(all, found...)
	}
	return all
}

// readSettings lists the settings that one statement changes. only reports that it does
// nothing else.
func readSettings(s *lex.Source, statement lex.Span, arg Argument) (found []Setting, only bool) {
	c := s.Over(statement)
	switch {
	case c.Peek().Is("create", "alter", "prepare", "declare", "explain"):
		return nil, false // What they hold does not run now.
	case s.Dialect == syntax.MySQL:
		return mysqlSettings(&c)
	}
	return postgresSettings(&c, arg)
}

// sessionModes turns the modes that a statement gives all later transactions into
// settings. name and sql are the prefixes of each setting's Name and SQL.
func sessionModes(c *lex.Cursor, name, sql string) (found []Setting) {
	s := scanner{*c, &facts{}}
	s.transactionModes()
	if s.Err != nil {
		return nil
	}
	for _, mode := range s.txModes {
		switch mode {
		case "read only":
			found = append(found, Setting{Name: name + "read_only", Value: "on", SQL: sql + "READ ONLY"})
		case "read write":
			found = append(found, Setting{Name: name + "read_only", Value: "off", SQL: sql + "READ WRITE"})
		case "deferrable":
			found = append(found, Setting{Name: name + "deferrable", Value: "on", SQL: sql + "DEFERRABLE"})
		case "not deferrable":
			found = append(found, Setting{Name: name + "deferrable", Value: "off", SQL: sql + "NOT DEFERRABLE"})
		default:
			found = append(found, Setting{Name: name + "isolation", Value: mode, SQL: sql + "ISOLATION LEVEL " + strings.ToUpper(mode)})
		}
	}
	return found
}

// ParseBool reads the value of a setting that is on or off.
func ParseBool(text string) (on, ok bool) {
	switch lex.FoldASCII(strings.Trim(text, lex.Spaces)) {
	case "on", "1", "t", "tr", "tru", "true", "y", "ye", "yes":
		return true, true
	case "of", "off", "0", "f", "fa", "fal", "fals", "false", "n", "no":
		return false, true
	}
	return false, false
}
