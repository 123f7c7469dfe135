package regex

import (
	"regexp"
	"strings"
)

// bareClass is a mistake that PCRE rejects: [:alpha:] for [[:alpha:]].
var bareClass = regexp.MustCompile(`^[:.=][^\]]*[:.=]\]`)

// bracket reads from after a [.
func (t *translator) bracket() {
	switch {
	case t.take("[:<:]]"):
		t.wordEdge(true)
		return
	case t.take("[:>:]]"):
		t.wordEdge(false)
		return
	case t.Perl && bareClass.MatchString(t.rest):
		t.fail("a named class is outside brackets")
	}
	s := set{negated: t.take("^")}
	for first := true; t.err == nil && (first || !t.take("]")); first = false {
		s.spans = append(s.spans, t.bracketItem()...)
		if len(s.spans) > maxSource/16 {
			t.err = errTooComplex
		}
	}
	if s.negated && t.StopAtNewline && !t.Perl {
		s.spans = append(s.spans, span{'\n', '\n'})
	}
	t.writeSet(s)
}

func (t *translator) seesRange() bool {
	return strings.HasPrefix(t.rest, "-") && !strings.HasPrefix(t.rest, "-]")
}

func (t *translator) bracketItem() []span {
	low, class := t.bracketEnd()
	high := low
	if t.seesRange() {
		t.next()
		var other []span
		if high, other = t.bracketEnd(); class != nil || other != nil || high < low || !t.Perl && t.seesRange() {
			t.fail("a range of characters is malformed")
		}
	}
	if class != nil || t.err != nil {
		return class
	}
	return t.withCases(span{low, high})
}

// bracketEnd reads a character that may bound a range, or else a class.
func (t *translator) bracketEnd() (rune, []span) {
	switch {
	case t.take("[:"):
		var name string
		name, t.rest, _ = strings.Cut(t.rest, ":]")
		class := t.class(name)
		if class == nil {
			t.fail("the class [:" + name + ":]")
		}
		return 0, class
	case t.take("[.") || t.take("[="):
		t.fail("a collating element")
	case t.take(`\`):
		return t.escaped()
	}
	return t.next(), nil
}
