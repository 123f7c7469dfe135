package syntax

import (
	"slices"
	"strings"
)

// This file finds the statements about transactions that must not simply go to
// one member, whose part of the transaction they would separate from the rest.

// Control says what a script does about transactions.
type Control struct {
	// Any is set if one of its statements is about a transaction.
	Any bool
	// Open is set if it begins one that it does not end.
	Open bool
}

// SetsTransaction reads SET TRANSACTION, and with lasting, the forms that set
// the modes of all later transactions. Modes are as in TxModes.
func (o *Outline) SetsTransaction() (modes []string, lasting, ok bool) {
	if o.Kind != KindOther {
		return nil, false, false
	}
	return o.head().setsTransaction()
}

func (c cursor) setsTransaction() (modes []string, lasting, ok bool) {
	if !c.accept("set") {
		return nil, false, false
	}
	if probe := c; c.dialect == MySQL && !c.finds("transaction") {
		if all := probe.assignments(); len(all) == 1 {
			mode, _ := all[0].nextMode()
			return []string{mode}, false, mode != ""
		}
	}
	if !c.ahead(1).is("characteristics") {
		lasting = c.acceptAny("session", "local") && c.dialect == MySQL
	}
	lasting = c.accept("session", "characteristics", "as") || lasting
	if !c.accept("transaction") {
		return nil, false, false
	}
	s := scanner{c, &facts{}}
	s.transactionModes()
	return s.txModes, lasting, s.err == nil
}

// unsupported names a statement about transactions that we do not understand.
func (c cursor) unsupported() string {
	switch {
	case c.sees("prepare", "transaction") && !c.ahead(2).is("as", "(", "from"):
		return "PREPARE TRANSACTION"
	case c.sees("commit", "prepared"), c.sees("rollback", "prepared"), c.sees("xa") && c.ahead(1).kind == wordToken:
		return strings.ToUpper(c.peek().text + " " + c.ahead(1).text)
	case c.sees("set", "statement") && c.seek("for") && c.ahead(1).in(transactionVerbs):
		return "SET STATEMENT FOR " + strings.ToUpper(c.ahead(1).text)
	}
	c.pos = c.start
	if _, _, understood := c.setsTransaction(); understood || !c.accept("set") {
		return ""
	}
	if probe := c; c.dialect == MySQL {
		for _, a := range probe.assignments() {
			if _, next := a.nextMode(); next {
				return "SET @@" + a.Name + " beside other assignments, or to a computed value,"
			}
		}
	}
	c.skipAny("session", "local", "characteristics", "as")
	switch {
	case c.sees("transaction", "snapshot"):
		return "SET TRANSACTION SNAPSHOT"
	case c.sees("transaction"):
		return "this form of SET TRANSACTION"
	}
	return ""
}

var transactionVerbs = words("begin start commit end rollback abort savepoint release xa")

// MentionsTransaction reports whether any statement of a text that Scan refuses
// begins like one about transactions.
func MentionsTransaction(text string, d Dialect) bool {
	src, err := lex(text, 0, d)
	return err == nil && slices.ContainsFunc(src.statements(), func(s span) bool { return src.tokens[s.start].in(transactionVerbs) })
}

// EndsAutocommit reports whether the statement may leave a MySQL connection in
// a transaction that nobody began.
func (o *Outline) EndsAutocommit() bool {
	if o.Dialect != MySQL {
		return false
	}
	return slices.ContainsFunc(o.Settings(nil), func(s Setting) bool {
		switch s.Name {
		case "autocommit":
			on, _ := Truth(s.Value)
			return !on
		case "completion_type":
			return s.Value != "0" && foldASCII(s.Value) != "no_chain"
		}
		return false
	})
}
