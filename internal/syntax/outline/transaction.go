package outline

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// This file finds the statements about transactions that must not simply go to one
// member. They would separate that member's part of the transaction from the rest.

// Control says what a script does about transactions.
type Control struct {
	// Any is set if one of its statements is about a transaction.
	Any bool
	// Open is set if it begins one that it does not end.
	Open bool
}

// SetsTransaction reads SET TRANSACTION, and reports in ok whether the statement is that.
// lasting is set for the forms that apply to all later transactions. The modes are spelled
// as in TxModes.
func (o *Outline) SetsTransaction() (modes []string, lasting, ok bool) {
	if o.Kind != KindOther {
		return nil, false, false
	}
	return setsTransaction(o.head())
}

func setsTransaction(c lex.Cursor) (modes []string, lasting, ok bool) {
	if !c.Accept("set") {
		return nil, false, false
	}
	if probe := c; c.Dialect == syntax.MySQL && !c.SeesLater("transaction") {
		if all := readAssignments(&probe); len(all) == 1 {
			mode, _ := all[0].nextMode()
			return []string{mode}, false, mode != ""
		}
	}
	if !c.Ahead(1).Is("characteristics") {
		lasting = c.AcceptAny("session", "local") && c.Dialect == syntax.MySQL
	}
	lasting = c.Accept("session", "characteristics", "as") || lasting
	if !c.Accept("transaction") {
		return nil, false, false
	}
	s := scanner{c, &facts{}}
	s.transactionModes()
	return s.txModes, lasting, s.Err == nil
}

// unsupportedForm names a statement about transactions that we do not understand.
func unsupportedForm(c lex.Cursor) string {
	switch {
	case c.Sees("prepare", "transaction") && !c.Ahead(2).Is("as", "(", "from"):
		return "PREPARE TRANSACTION"
	case c.Sees("commit", "prepared"), c.Sees("rollback", "prepared"), c.Sees("xa") && c.Ahead(1).Kind == lex.Word:
		return strings.ToUpper(c.Peek().Text + " " + c.Ahead(1).Text)
	case c.Sees("set", "statement") && c.Seek("for") && c.Ahead(1).In(transactionVerbs):
		return "SET STATEMENT FOR " + strings.ToUpper(c.Ahead(1).Text)
	}
	c.Pos = c.Start
	if _, _, understood := setsTransaction(c); understood || !c.Accept("set") {
		return ""
	}
	if probe := c; c.Dialect == syntax.MySQL {
		for _, a := range readAssignments(&probe) {
			if _, next := a.nextMode(); next {
				return "SET @@" + a.Name + " beside other assignments, or to a computed value,"
			}
		}
	}
	c.SkipAny("session", "local", "characteristics", "as")
	switch {
	case c.Sees("transaction", "snapshot"):
		return "SET TRANSACTION SNAPSHOT"
	case c.Sees("transaction"):
		return "this form of SET TRANSACTION"
	}
	return ""
}

var transactionVerbs = lex.Words("begin start commit end rollback abort savepoint release xa")

// MentionsTransaction reports whether any statement of a text begins like one about
// transactions. It is for a text that Scan refuses.
func MentionsTransaction(text string, d syntax.Dialect) bool {
	src, err := lex.Tokenize(text, 0, d)
	return err == nil && slices.ContainsFunc(splitStatements(src), func(s lex.Span) bool { return src.Tokens[s.Start].In(transactionVerbs) })
}

// EndsAutocommit reports whether the statement may leave a MySQL connection in
// a transaction that nobody began.
func (o *Outline) EndsAutocommit() bool {
	if o.Dialect != syntax.MySQL {
		return false
	}
	return slices.ContainsFunc(o.Settings(nil), func(s Setting) bool {
		switch s.Name {
		case "autocommit":
			on, _ := ParseBool(s.Value)
			return !on
		case "completion_type":
			return s.Value != "0" && lex.FoldASCII(s.Value) != "no_chain"
		}
		return false
	})
}
