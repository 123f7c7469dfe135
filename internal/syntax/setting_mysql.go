package syntax

import "strings"

func (c *cursor) mysqlSettings() (found []Setting, only bool) {
	if !c.accept("set") {
		return c.filledVariables(), false
	}
	switch {
	case c.accept("session", "transaction") || c.accept("local", "transaction"):
		found = c.lastingModes("transaction_", "SET SESSION TRANSACTION ")
		return found, found != nil
	case c.sees("role") && !c.ahead(1).is("=", ":="):
		return []Setting{{Name: "role", Value: c.ahead(1).text, SQL: c.spelled(span{c.start, c.end})}}, true
	case c.sees("default", "role") || c.sees("resource", "group") || c.finds("transaction") || c.peek().is("password", "statement"):
		return nil, false
	}
	only = true
	for _, a := range c.assignments() {
		if a.shared || serverBound[a.Name] {
			only = false
		} else {
			found = append(found, a.Setting)
		}
	}
	return found, only && found != nil
}

// serverBound variables identify something in one server.
var serverBound = words("gtid_next gtid_seq_no gtid_domain_id server_id pseudo_thread_id insert_id last_insert_id identity")

// assignment is one item of MySQL's SET.
type assignment struct {
	Setting
	// shared is set if it changes the server, and unscoped for a bare @@name.
	shared, unscoped bool
}

func (c *cursor) assignments() (all []assignment) {
	shared := false // A scope holds for the later names that have none.
	for _, item := range c.commaParts() {
		if item.peek().is("names", "charset") || item.sees("character", "set") || item.sees("char", "set") {
			all = append(all, assignment{Setting: Setting{Name: "names", SQL: "SET " + c.spelled(span{item.start, item.end})}})
			continue
		}
		if scope := item.peek(); item.acceptAny("global", "persist", "persist_only", "session", "local") {
			shared = !scope.is("session", "local")
		}
		a := item.variable(shared)
		item.acceptAny("=", ":=")
		start, first := item.pos, item.peek()
		value, constant := item.constant()
		// A word may be a function, unless it is the value of a server's variable.
		clears := strings.HasPrefix(a.Name, "@") && first.is("null")
		word := first.isName() && !clears && (strings.HasPrefix(a.Name, "@") || first.in(niladic[MySQL]))
		a.Conditional = c.executable >= 0
		constant = constant && item.done() && !word
		if constant {
			a.Value, a.Reset = value, clears || first.is("default")
		}
		if a.Computed = !constant || a.Conditional; !a.Computed {
			a.SQL = "SET " + MySQLVariable(a.Name) + " = " + c.spelled(span{start, item.end})
		}
		all = append(all, a)
	}
	return all
}

// variable reads what an assignment sets.
func (c *cursor) variable(shared bool) (a assignment) {
	if c.peek().kind != variableToken {
		a.Name, a.shared = strings.ToLower(c.dottedName().String()), shared
		return a
	}
	name := c.next().text
	if t := c.peek(); (t.kind == quotedToken || t.kind == stringToken) && t.start == c.ahead(-1).end {
		name += c.next().text
	}
	a.Name = strings.ToLower(name)
	if rest, system := strings.CutPrefix(a.Name, "@@"); system {
		switch scope, name, _ := strings.Cut(rest, "."); scope {
		case "session", "local":
			a.Name = name
		case "global", "persist", "persist_only":
			a.Name, a.shared = name, true
		default:
			a.Name, a.unscoped = rest, true
		}
	}
	return a
}

// MySQLVariable is the SQL for the variable that a Setting names.
func MySQLVariable(name string) string {
	if own, ok := strings.CutPrefix(name, "@"); ok {
		return "@" + Quote(MySQL, own)
	}
	return "@@SESSION." + Quote(MySQL, name)
}

// filledVariables finds the user variables that a statement other than SET may set.
func (c *cursor) filledVariables() (found []Setting) {
	listed := c.sees("call")
	for !c.done() {
		if t := c.peek(); t.kind != variableToken || strings.HasPrefix(t.text, "@@") {
			listed = c.at(c.start).is("call") || t.is("into") || listed && t.is(",")
			c.next()
		} else if name := c.variable(false).Name; listed || c.sees(":=") {
			found = append(found, Setting{Name: name, Computed: true})
		}
	}
	return found
}

// nextMode is the mode that the assignment gives the next transaction alone.
// It is empty if the value is not a constant.
func (a assignment) nextMode() (mode string, ok bool) {
	if !a.unscoped {
		return "", false
	}
	switch a.Name {
	case "transaction_isolation", "tx_isolation":
		if a.Reset {
			return "", true
		}
		return strings.ReplaceAll(foldASCII(a.Value), "-", " "), true
	case "transaction_read_only", "tx_read_only":
		switch on, known := Truth(a.Value); {
		case !known:
			return "", true
		case on:
			return "read only", true
		}
		return "read write", true
	}
	return "", false
}
