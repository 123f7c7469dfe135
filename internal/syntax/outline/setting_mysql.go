package outline

import (
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

func mysqlSettings(c *lex.Cursor) (found []Setting, only bool) {
	if !c.Accept("set") {
		return filledVariables(c), false
	}
	switch {
	case c.Accept("session", "transaction") || c.Accept("local", "transaction"):
		found = sessionModes(c, "transaction_", "SET SESSION TRANSACTION ")
		return found, found != nil
	case c.Sees("role") && !c.Ahead(1).Is("=", ":="):
		return []Setting{{Name: "role", Value: c.Ahead(1).Text, SQL: spelledSpan(c.Source, c.Range())}}, true
	case c.Sees("default", "role") || c.Sees("resource", "group") || c.SeesLater("transaction") || c.Peek().Is("password", "statement"):
		return nil, false
	}
	only = true
	for _, a := range readAssignments(c) {
		if a.global || serverBound[a.Name] {
			only = false
		} else {
			found = append(found, a.Setting)
		}
	}
	return found, only && found != nil
}

// serverBound holds the variables whose values have a meaning in only one server.
var serverBound = lex.Words("gtid_next gtid_seq_no gtid_domain_id server_id pseudo_thread_id insert_id last_insert_id identity")

// assignment is one item of MySQL's SET.
type assignment struct {
	Setting
	// global is set if it changes the whole server. unscoped is set for @@name without a
	// scope.
	global, unscoped bool
}

func readAssignments(c *lex.Cursor) (all []assignment) {
	global := false // A scope holds for the later names that have none.
	for _, item := range commaParts(c) {
		if item.Peek().Is("names", "charset") || item.Sees("character", "set") || item.Sees("char", "set") {
			all = append(all, assignment{Setting: Setting{Name: "names", SQL: "SET " + spelledSpan(c.Source, item.Range())}})
			continue
		}
		if scope := item.Peek(); item.AcceptAny("global", "persist", "persist_only", "session", "local") {
			global = !scope.Is("session", "local")
		}
		a := readVariable(&item, global)
		item.AcceptAny("=", ":=")
		start, first := item.Pos, item.Peek()
		value, constant := readConstant(&item)
		// A word may be a function, unless it is the value of a server's variable.
		clears := strings.HasPrefix(a.Name, "@") && first.Is("null")
		word := first.IsName() && !clears && (strings.HasPrefix(a.Name, "@") || first.CallsBare(syntax.MySQL))
		a.Conditional = c.ExecutableAt >= 0
		constant = constant && item.Done() && !word
		if constant {
			a.Value, a.Reset = value, clears || first.Is("default")
		}
		a.Computed = !constant || a.Conditional
		if !a.Computed {
			a.SQL = "SET " + MySQLVariable(a.Name) + " = " + spelledSpan(c.Source, lex.Span{Start: start, End: item.End})
		}
		all = append(all, a)
	}
	return all
}

// readVariable reads what an assignment sets.
func readVariable(c *lex.Cursor, global bool) (a assignment) {
	if c.Peek().Kind != lex.Variable {
		a.Name, a.global = strings.ToLower(c.DottedName().String()), global
		return a
	}
	name := c.Next().Text
	if t := c.Peek(); (t.Kind == lex.Quoted || t.Kind == lex.String) && t.Start == c.Ahead(-1).End {
		name += c.Next().Text
	}
	a.Name = strings.ToLower(name)
	if rest, system := strings.CutPrefix(a.Name, "@@"); system {
		switch scope, name, _ := strings.Cut(rest, "."); scope {
		case "session", "local":
			a.Name = name
		case "global", "persist", "persist_only":
			a.Name, a.global = name, true
		default:
			a.Name, a.unscoped = rest, true
		}
	}
	return a
}

// MySQLVariable is the SQL for the variable that a Setting names.
func MySQLVariable(name string) string {
	if own, ok := strings.CutPrefix(name, "@"); ok {
		return "@" + syntax.Quote(syntax.MySQL, own)
	}
	return "@@SESSION." + syntax.Quote(syntax.MySQL, name)
}

// filledVariables finds the user variables that a statement other than SET may set.
func filledVariables(c *lex.Cursor) (found []Setting) {
	listed := c.Sees("call")
	for !c.Done() {
		if t := c.Peek(); t.Kind != lex.Variable || strings.HasPrefix(t.Text, "@@") {
			listed = c.At(c.Start).Is("call") || t.Is("into") || listed && t.Is(",")
			c.Next()
		} else if name := readVariable(c, false).Name; listed || c.Sees(":=") {
			found = append(found, Setting{Name: name, Computed: true})
		}
	}
	return found
}

// nextMode returns the mode that the assignment gives the next transaction alone, and
// whether it is such an assignment. The mode is empty if the value is not a constant.
func (a assignment) nextMode() (mode string, ok bool) {
	if !a.unscoped {
		return "", false
	}
	switch a.Name {
	case "transaction_isolation", "tx_isolation":
		if a.Reset {
			return "", true
		}
		return strings.ReplaceAll(lex.FoldASCII(a.Value), "-", " "), true
	case "transaction_read_only", "tx_read_only":
		switch on, known := ParseBool(a.Value); {
		case !known:
			return "", true
		case on:
			return "read only", true
		}
		return "read write", true
	}
	return "", false
}
