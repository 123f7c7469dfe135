package jsonpath

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/regex"
	"github.com/mediator/mediator/internal/value"
)

// maxTokens bounds the depth of the calls that read a path and follow it.
const maxTokens = 10000

// Parse reads a path. letters is the locale of like_regex. Each error is an
// ErrUnsupported, since a server may read what we cannot.
func Parse(text string, letters value.Letters) (*Path, error) {
	p := &parser{source: text, letters: letters}
	p.token, p.rest = cutToken(text)
	path := &Path{strict: p.accept("strict")}
	if !path.strict {
		p.accept("lax")
	}
	path.first = p.disjunction().asStep()
	if p.kind != endToken {
		p.unexpected()
	}
	return path, p.err
}

// parser stands at its token. After an error, that is the end.
type parser struct {
	token
	source, rest string
	letters      value.Letters
	err          error
	tokens       int
	// filters and brackets count those around the token. @ needs the one, and last the other.
	filters, brackets int
}

// term is either a step or a predicate.
type term struct {
	step      step
	predicate predicate
	// ends, if set, is to be cleared when a step is added.
	ends *bool
}

func (t term) asStep() step {
	if t.predicate != nil {
		return asStep(t.predicate)
	}
	return t.step
}

func (p *parser) refuse(what string) {
	if p.err == nil {
		p.err = kernel.Unsupportedf("the JSON path %.80q is malformed or is not supported: %.80s", p.source, what)
	}
	p.token, p.rest = token{}, ""
}

func (p *parser) unexpected() {
	if p.kind == endToken {
		p.refuse("it ends too soon")
	}
	p.refuse("at " + p.text)
}

func (p *parser) next() token {
	t := p.token
	p.token, p.rest = cutToken(p.rest)
	if p.tokens++; p.tokens > maxTokens {
		p.refuse("it is too long")
	}
	return t
}

// keyword is the token as a symbol or a keyword, whose case does not matter.
func (t token) keyword() string {
	if t.kind != symbolToken && t.kind != wordToken || len(strings.ToLower(t.text)) != len(t.text) {
		return ""
	}
	return strings.ToLower(t.text)
}

func (p *parser) accept(keyword string) bool {
	if p.keyword() != keyword {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(keyword string) {
	if !p.accept(keyword) {
		p.unexpected()
	}
}

func (p *parser) stepOf(t term) step {
	if t.step == nil {
		p.refuse("a condition stands where a value must")
	}
	return t.step
}

func (p *parser) predicateOf(t term) predicate {
	if t.predicate == nil {
		p.refuse("a value stands where a condition must")
	}
	return t.predicate
}

func (p *parser) disjunction() term { return p.connected("||", True, p.conjunction) }

func (p *parser) conjunction() term { return p.connected("&&", False, p.condition) }

func (p *parser) connected(op string, decisive Truth, operand func() term) term {
	t := operand()
	for p.accept(op) {
		t = term{predicate: connective(decisive, p.predicateOf(t), p.predicateOf(operand()))}
	}
	return t
}

func (p *parser) condition() term {
	if p.accept("!") {
		if p.keyword() == "exists" {
			return term{predicate: not(p.exists())}
		}
		return term{predicate: not(p.predicateOf(p.parenthesized()))}
	}
	if p.keyword() == "exists" {
		return term{predicate: p.exists()}
	}
	left := p.sum()
	switch holds, compares := comparisons[p.keyword()]; {
	case compares:
		p.next()
		return term{predicate: comparison(holds, p.stepOf(left), p.stepOf(p.sum()))}
	case p.accept("starts"):
		p.expect("with")
		if p.kind != stringToken && p.kind != variableToken {
			p.unexpected()
		}
		return term{predicate: startsWith(p.stepOf(left), p.primary())}
	case p.accept("like_regex"):
		return term{predicate: likeRegex(p.stepOf(left), p.regex())}
	}
	return left
}

func (p *parser) exists() predicate {
	p.next()
	return exists(p.stepOf(p.parenthesized()))
}

func (p *parser) parenthesized() term {
	p.expect("(")
	if p.err != nil {
		return term{}
	}
	defer p.expect(")")
	return p.disjunction()
}

func (p *parser) stringValue() string {
	if p.kind != stringToken {
		p.unexpected()
	}
	text, _ := p.next().value.Text() // The token has been read.
	return text
}

func (p *parser) regex() *regex.Regexp {
	pattern, flags := p.stringValue(), ""
	if p.accept("flag") {
		flags = p.stringValue()
	}
	has := func(flag string) bool { return strings.Contains(flags, flag) }
	re, err := regex.Compile(pattern, regex.Options{
		ASCII: p.letters == value.ASCIILetters, Fold: has("i"), Literal: has("q"), StopAtNewline: !has("s"), Multiline: has("m"),
	})
	switch {
	case strings.Trim(flags, "iqsm") != "":
		p.refuse("like_regex with the flags " + flags)
	case p.letters == value.UnknownLetters:
		p.refuse("like_regex in the database's locale")
	case err != nil:
		p.refuse("like_regex: " + err.Error())
	}
	return re
}

func (p *parser) sum() term { return p.calculated(p.product, "+", "-") }

func (p *parser) product() term { return p.calculated(p.unary, "*", "/", "%") }

func (p *parser) calculated(operand func() term, operators ...string) term {
	t := operand()
	for slices.Contains(operators, p.keyword()) {
		op := p.next().text
		t = term{step: arithmetic(op, p.stepOf(t), p.stepOf(operand()))}
	}
	return t
}

func (p *parser) unary() term {
	if sign := p.keyword(); sign == "+" || sign == "-" {
		p.next()
		ends := true
		return term{step: signed(sign == "-", p.stepOf(p.unary()), &ends), ends: &ends}
	}
	if p.keyword() != "(" {
		return p.accessors(term{step: p.primary()})
	}
	t := p.parenthesized()
	if p.accept("is") {
		p.expect("unknown")
		return term{predicate: isUnknown(p.predicateOf(t))}
	}
	return p.accessors(t)
}

func (p *parser) primary() step {
	switch {
	case p.kind == numberToken || p.kind == stringToken:
		return literal(p.next().value)
	case p.kind == variableToken:
		return variable(p.next().value)
	case p.text == "true" || p.text == "false" || p.text == "null":
		word := p.next().value
		return literal(word[1 : len(word)-1])
	case p.accept("$"):
		return root
	case p.filters > 0 && p.accept("@"):
		return current
	case p.brackets > 0 && p.accept("last"):
		return lastSubscript
	}
	p.unexpected()
	return nil
}

// accessors adds to t the steps that follow it.
func (p *parser) accessors(t term) term {
	for {
		var s step
		switch {
		case p.accept("."):
			s = p.afterDot()
		case p.accept("["):
			s = p.subscripts()
			p.expect("]")
		case p.accept("?"):
			p.filters++
			s = filter(p.predicateOf(p.parenthesized()))
			p.filters--
		default:
			return t
		}
		if t.ends != nil {
			*t.ends = false
		}
		t = term{step: chain(t.asStep(), s)}
	}
}

func (p *parser) afterDot() step {
	switch {
	case p.accept("*"):
		return allMembers
	case p.accept("**"):
		return descendants(p.levels())
	case p.kind != wordToken && p.kind != stringToken:
		p.unexpected()
	}
	name := p.next()
	if !p.accept("(") {
		return member(name.value)
	}
	if methods[name.keyword()] == nil {
		p.refuse("the method " + name.text + "()")
	}
	p.expect(")")
	return methods[name.keyword()]
}

func (p *parser) levels() (from, to int) {
	if !p.accept("{") {
		return 0, deepest
	}
	defer p.expect("}")
	from = p.level()
	if p.accept("to") {
		return from, p.level()
	}
	return from, from
}

func (p *parser) level() int {
	if p.accept("last") {
		return deepest
	}
	n, err := strconv.ParseUint(p.text, 10, 30)
	if err != nil {
		p.unexpected()
	}
	p.next()
	return int(n)
}

func (p *parser) subscripts() step {
	if p.accept("*") {
		return allElements
	}
	p.brackets++
	var spans []span
	for more := true; more; more = p.accept(",") {
		s := span{from: p.stepOf(p.sum())}
		if p.accept("to") {
			s.to = p.stepOf(p.sum())
		}
		spans = append(spans, s)
	}
	p.brackets--
	return subscripts(spans)
}
