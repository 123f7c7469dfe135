package syntax

import "strings"

// The names of settings that are no variable of a server.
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
	Constraint Name
}

// Argument gives the text of a statement's argument, if it is a plain one.
type Argument func(index int) (text string, ok bool)

// Settings lists the changes that the statement or script makes, in order.
func (o *Outline) Settings(arg Argument) (all []Setting) {
	if !o.Sets {
		return nil
	}
	for _, statement := range o.src.statements() {
		statement = span{max(statement.start, o.body.start), min(statement.end, o.body.end)}
		found, _ := o.src.settings(statement, arg)
		all = append(all, found...)
	}
	return all
}

// settings reads one statement. With only, it does nothing else.
func (s *source) settings(statement span, arg Argument) (found []Setting, only bool) {
	c := s.cursor(statement)
	switch {
	case c.peek().is("create", "alter", "prepare", "declare", "explain"):
		return nil, false // What they hold does not run now.
	case s.dialect == MySQL:
		return c.mysqlSettings()
	}
	return c.postgresSettings(arg)
}

// spelled is the text of a range of tokens, without comments.
func (s *source) spelled(over span) string {
	var out strings.Builder
	for i := over.start; i < over.end; i++ {
		if i > over.start && s.tokens[i-1].end < s.tokens[i].start {
			out.WriteByte(' ')
		}
		out.WriteString(s.spelling(s.tokens[i]))
	}
	return out.String()
}

// commaParts cuts what is left at its commas.
func (c *cursor) commaParts() (items []cursor) {
	for !c.done() {
		start := c.pos
		c.seek(",")
		items = append(items, c.cursor(span{start, c.pos}))
		c.accept(",")
	}
	return items
}

// constant reads a string, a signed number or a name.
func (c *cursor) constant() (text string, ok bool) {
	sign := ""
	if c.peek().is("-", "+") && c.ahead(1).kind == numberToken {
		sign = c.next().text
	}
	t := c.next()
	return sign + t.text, t.kind == stringToken || t.kind == numberToken || t.isName()
}

// lastingModes turns the modes of all later transactions into settings, whose
// names and SQL begin as given.
func (c *cursor) lastingModes(name, sql string) (found []Setting) {
	s := scanner{*c, &facts{}}
	if s.transactionModes(); s.err != nil {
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

// Truth reads the value of a setting that is on or off.
func Truth(text string) (on, ok bool) {
	switch foldASCII(strings.Trim(text, spaces)) {
	case "on", "1", "t", "tr", "tru", "true", "y", "ye", "yes":
		return true, true
	case "of", "off", "0", "f", "fa", "fal", "fals", "false", "n", "no":
		return false, true
	}
	return false, false
}
