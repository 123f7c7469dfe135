package regex

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxSource bounds a translation, in which a class takes thousands of bytes.
const maxSource = 4 << 20

var errTooComplex = errors.New("it is too complex")

// translation is a pattern in Go's syntax. Every character in it is spelled as
// a set, so that none of Go's own ideas of case or class apply.
type translation struct {
	Options
	source string
	sets   []set
	groups int
	// What the pattern has: a quantifier that prefers fewer, a |, a capturing
	// group inside another group, a word boundary, PCRE's $.
	lazy, branches, nested, boundaries, perlEnd bool
}

type translator struct {
	translation
	rest  string
	out   strings.Builder
	depth int
	// repeatable is set if a quantifier may follow what was written last.
	repeatable bool
	// inWord is set if what was written last always ends in a character of a word.
	inWord bool
	err    error
}

var (
	leadingOptions = regexp.MustCompile(`^\(\?(-?[a-z]+)\)`)
	bounds         = regexp.MustCompile(`^\{(\d+)(,(\d*))?\}`)
	wordAhead      = regexp.MustCompile(`^([\pL0-9_]|\\[wd])([^*?{]|$)`)
)

func translate(pattern string, o Options) (translation, error) {
	t := translator{translation: translation{Options: o}, rest: pattern}
	if m := leadingOptions.FindStringSubmatch(pattern); m != nil && !o.Literal {
		t.rest, t.err = pattern[len(m[0]):], t.SetFlags(m[1])
	}
	for t.rest != "" && t.err == nil {
		t.step()
		if t.out.Len() > maxSource {
			t.err = errTooComplex
		}
	}
	if t.depth != 0 {
		t.fail("parentheses are not balanced")
	}
	t.source = t.out.String()
	return t.translation, t.err
}

// SetFlags applies the letters of (?i), or of a function's flags.
func (o *Options) SetFlags(flags string) error {
	if o.Perl && flags == "-i" {
		o.Fold = false
		return nil
	}
	for _, flag := range flags {
		switch {
		case flag == 'i':
			o.Fold = true
		case flag == 's':
			o.StopAtNewline, o.Multiline = false, false
		case o.Perl || !strings.ContainsRune("cqnmpw", flag):
			return fmt.Errorf("the option %q", flag)
		case flag == 'c':
			o.Fold = false
		case flag == 'q':
			o.Literal = true
		default:
			o.StopAtNewline, o.Multiline = flag != 'w', flag != 'p'
		}
	}
	return nil
}

func (t *translator) fail(reason string) {
	if t.err == nil {
		t.err = errors.New(reason)
	}
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	if size == 0 {
		t.fail("it ends too early")
	}
	return r
}

func (t *translator) take(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

// writeZeroWidth writes a piece of the pattern that matches no character.
func (t *translator) writeZeroWidth(source string) {
	t.out.WriteString(source)
	t.repeatable, t.inWord = false, false
}

func (t *translator) writeSet(s set) {
	t.writeZeroWidth(s.String())
	t.sets, t.repeatable = append(t.sets, s), true
}

func (t *translator) literal(r rune) {
	t.writeSet(set{spans: t.withCases(span{r, r})})
	t.inWord = t.isWord(r)
}

func (t *translator) step() {
	if m := bounds.FindStringSubmatch(t.rest); m != nil && !t.Literal {
		t.bounded(m)
		return
	}
	switch r := t.next(); {
	case t.Literal:
		t.literal(r)
	case r == '*' || r == '+' || r == '?':
		t.quantifier(string(r), r == '+')
	case r == '{' && t.rest != "" && (!t.Perl && unicode.IsDigit(rune(t.rest[0])) || t.Perl && t.rest[0] == ','):
		t.fail("a count of repetitions is malformed")
	case r == '(':
		t.open()
	case r == ')':
		if t.depth--; t.depth < 0 {
			t.fail("parentheses are not balanced")
		}
		t.writeZeroWidth(")")
		t.repeatable = true
	case r == '|', (r == '^' || r == '$') && !t.Multiline:
		t.branches, t.perlEnd = t.branches || r == '|', t.perlEnd || r == '$' && t.Perl
		t.writeZeroWidth(string(r))
	case r == '^' || r == '$':
		t.writeZeroWidth("(?m:" + string(r) + ")")
	case r == '.' && t.StopAtNewline:
		t.writeSet(set{spans: []span{{'\n', '\n'}}, negated: true})
	case r == '.':
		t.writeSet(set{spans: []span{{0, unicode.MaxRune}}})
	case r == '[':
		t.bracket()
	case r == '\\':
		t.escape()
	default:
		t.literal(r)
	}
}

func (t *translator) bounded(m []string) {
	const postgresLimit = 255
	t.rest = t.rest[len(m[0]):]
	least, _ := strconv.Atoi(m[1]) // Out of range, it is the greatest int.
	most, _ := strconv.Atoi(m[3])
	if m[3] != "" && most < least || !t.Perl && max(least, most) > postgresLimit {
		t.fail("a count of repetitions is out of range")
	}
	if (m[2] == "" || most == 0 && m[3] != "") && strings.HasPrefix(t.rest, "?") && !t.Perl {
		t.fail("a lazy quantifier with one count")
	}
	source := strconv.Itoa(least) + m[2][:min(len(m[2]), 1)]
	if m[3] != "" {
		source += strconv.Itoa(most)
	}
	t.quantifier("{"+source+"}", least > 0)
}

func (t *translator) quantifier(source string, atLeastOnce bool) {
	if !t.repeatable {
		t.fail("a quantifier has nothing to repeat")
	}
	if t.take("?") {
		source, t.lazy = source+"?", true
	}
	t.out.WriteString(source)
	t.repeatable, t.inWord = false, t.inWord && atLeastOnce
}

func (t *translator) open() {
	t.depth++
	switch {
	case t.take("?:"):
		t.writeZeroWidth("(?:")
	case t.take("?"):
		t.fail("lookaround, or another group that starts with (?")
	default:
		t.groups, t.nested = t.groups+1, t.nested || t.depth > 1
		t.writeZeroWidth("(")
	}
}

var (
	postgresAnchors = map[byte]string{'A': `\A`, 'Z': `\z`, 'y': `\b`, 'Y': `\B`}
	perlAnchors     = map[byte]string{'A': `\A`, 'z': `\z`, 'Z': `$`, 'b': `\b`, 'B': `\B`}
)

func (t *translator) escape() {
	anchors := postgresAnchors
	if t.Perl {
		anchors = perlAnchors
	}
	switch {
	case t.rest != "" && anchors[t.rest[0]] != "":
		anchor := anchors[byte(t.next())]
		t.boundaries = t.boundaries || strings.EqualFold(anchor, `\b`)
		t.perlEnd = t.perlEnd || anchor == "$"
		t.writeZeroWidth(anchor)
	case !t.Perl && t.take("m"):
		t.wordEdge(true)
	case !t.Perl && t.take("M"):
		t.wordEdge(false)
	default:
		isWordClass := strings.HasPrefix(t.rest, "w") || strings.HasPrefix(t.rest, "d")
		if r, spans := t.escaped(); spans != nil {
			t.writeSet(set{spans: spans})
			t.inWord = isWordClass
		} else {
			t.literal(r)
		}
	}
}

// wordEdge is the start or the end of a word. Go has only \b for both, which
// is the same where the pattern itself shows on which side the word is.
func (t *translator) wordEdge(start bool) {
	if start && (!wordAhead.MatchString(t.rest) || t.ASCII && t.rest[0] > unicode.MaxASCII) || !start && !t.inWord {
		t.fail("the start or end of a word that is not next to a letter; use a word boundary")
	}
	t.boundaries = true
	t.writeZeroWidth(`\b`)
}

var (
	classEscapes = map[rune]string{'d': "digit", 's': "space", 'w': "word"}
	charEscapes  = map[rune]rune{'a': '\a', 'e': 0x1B, 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
	postgresHex  = regexp.MustCompile(`^(?:x([[:xdigit:]]+)|u([[:xdigit:]]{4})|U([[:xdigit:]]{8}))`)
	perlHex      = regexp.MustCompile(`^x(?:([[:xdigit:]]{1,2})|\{([[:xdigit:]]+)\})`)
)

// escaped reads what follows a backslash: a character, or else a class.
func (t *translator) escaped() (rune, []span) {
	hex := postgresHex
	if t.Perl {
		hex = perlHex
	}
	if m := hex.FindStringSubmatch(t.rest); m != nil {
		t.rest = t.rest[len(m[0]):]
		n, err := strconv.ParseInt(strings.Join(m[1:], ""), 16, 32)
		if err != nil || !utf8.ValidRune(rune(n)) {
			t.fail(`\` + m[0] + " is not a character")
		}
		return rune(n), nil
	}
	switch r := t.next(); {
	case r > unicode.MaxASCII && !t.Perl && IsAlphanumeric(r):
		t.fail(`the escape \` + string(r))
	case r > unicode.MaxASCII || !IsAlphanumeric(r):
		return r, nil
	case classEscapes[r] != "":
		return 0, t.class(classEscapes[r])
	case classEscapes[unicode.ToLower(r)] != "":
		return 0, complement(t.class(classEscapes[unicode.ToLower(r)]))
	case charEscapes[r] != 0:
		return charEscapes[r], nil
	case r == 'b' && !t.Perl:
		return '\b', nil
	default:
		t.fail(`the escape \` + string(r))
	}
	return 0, nil
}
