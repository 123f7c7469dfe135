package lex

import (
	"strings"

	"github.com/mediator/mediator/internal/syntax"
)

const (
	operatorBytes = "+-*/<>=~!@#%^&|`?"
	// maxOperator is PostgreSQL's limit on the length of an operator.
	maxOperator = 63
)

func (l *lexer) placeholder() bool {
	end := l.pos + 1
	switch c := l.Text[l.pos]; {
	case c == '$' && isDigit(l.byteAt(end)):
		end = l.skip(end, isDigit)
		if l.Dialect == syntax.MySQL && l.inWord(end) {
			return false
		}
		l.numbered = true
	case l.isQuestionPlaceholder(l.pos):
		if isDigit(l.byteAt(end)) {
			l.fail(l.pos, "a placeholder such as ?1 is not supported: write $1")
		}
		l.sawQuestionMark = true
	case l.isNamedPlaceholder():
		end = l.wordEnd(end)
	default:
		return false
	}
	if l.err == nil {
		l.emitAsWritten(Param, end)
	}
	return true
}

// isQuestionPlaceholder tells a placeholder from jsonb's operators ?, ?| and
// ?&. No placeholder is ever followed by a string.
func (l *lexer) isQuestionPlaceholder(i int) bool {
	if l.byteAt(i) != '?' || l.Dialect == syntax.MySQL {
		return l.byteAt(i) == '?'
	}
	if l.has(i, "?|") || l.has(i, "?&") {
		i++
	}
	operand := l.skip(i+1, isSpace)
	return !l.numbered && !l.has(operand, "'") && !l.has(operand, "array[")
}

func (l *lexer) isNamedPlaceholder() bool {
	before := l.byteAt(l.pos - 1)
	if !isLetter(l.byteAt(l.pos+1)) || !l.inWord(l.pos+1) || IsWordByte(before) && !l.afterOddSpace() || before == '\'' || before == '"' {
		return false
	}
	if l.Text[l.pos] == ':' {
		return len(l.open) == 0 || !l.open[len(l.open)-1].subscript
	}
	return l.Text[l.pos] == '@' && l.Dialect == syntax.Postgres
}

func (l *lexer) mysqlSymbol() {
	if l.Text[l.pos] == '@' {
		end := l.skip(l.pos, func(c byte) bool { return c == '@' })
		l.emitAsWritten(Variable, l.skip(end, func(c byte) bool { return IsWordByte(c) || c == '.' }))
		return
	}
	for _, symbol := range [...]string{"<=>", "->>", "<=", ">=", "<>", "!=", "<<", ">>", "&&", "||", ":=", "->"} {
		if l.has(l.pos, symbol) {
			l.emitAsWritten(Symbol, l.pos+len(symbol))
			return
		}
	}
	l.emitAsWritten(Symbol, l.pos+1)
}

func (l *lexer) postgresSymbol() {
	end := l.pos + 1
	switch {
	case l.has(l.pos, "::") || l.has(l.pos, ":="):
		end++
	case strings.IndexByte(operatorBytes, l.Text[l.pos]) >= 0:
		for end-l.pos < maxOperator && l.continuesOperator(end) {
			end++
		}
		// Only an operator with an unusual character may end in a sign.
		if operator := l.Text[l.pos:end]; ConsistsOf(operator, "+-*/<>=") {
			end = l.pos + max(1, len(strings.TrimRight(operator, "+-")))
		}
	}
	l.emitAsWritten(Symbol, end)
}

func (l *lexer) continuesOperator(i int) bool {
	c := l.byteAt(i)
	if c == '@' && isLetter(l.byteAt(i+1)) {
		return strings.IndexByte("<@^", l.Text[i-1]) >= 0
	}
	return strings.IndexByte(operatorBytes, c) >= 0 &&
		!l.has(i, "--") && !l.has(i, "/*") && !l.isQuestionPlaceholder(i)
}
