package jsonpath

import (
	"regexp"
	"strings"

	"github.com/mediator/mediator/internal/jsondoc"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	symbolToken
	wordToken
	numberToken
	stringToken
	variableToken
	// oddToken is all the rest of a path, from where we cannot read it.
	oddToken
)

type token struct {
	kind tokenKind
	text string
	// value is a number, or else the word, string or variable's name as a JSON string.
	value jsondoc.Doc
}

const (
	blanks     = " \t\n\r\f"
	wordLetter = `[^?%$.\[\]{}()|&!=<>@#,*:\-+/\\" \t\n\r\f]`
	quoted     = `"(?:[^"\\]|\\.)*"`
)

// tokenPatterns are tried in order. A number takes the letters after it along, and is then refused.
var tokenPatterns = []struct {
	kind    tokenKind
	pattern *regexp.Regexp
}{
	{numberToken, regexp.MustCompile(`^(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?` + wordLetter + `*`)},
	{stringToken, regexp.MustCompile(`^` + quoted)},
	{variableToken, regexp.MustCompile(`^\$(?:` + quoted + `|` + wordLetter + `+)`)},
	{wordToken, regexp.MustCompile(`^` + wordLetter + `+`)},
	{symbolToken, regexp.MustCompile(`^(?:&&|\|\||\*\*|<=|>=|==|!=|<>|[?%$.\[\]{}()!<>@,*\-+/])`)},
}

// cutToken splits the first token from text.
func cutToken(text string) (t token, rest string) {
	text = strings.TrimLeft(text, blanks)
	if text == "" {
		return token{}, ""
	}
	for _, candidate := range tokenPatterns {
		t = token{kind: candidate.kind, text: candidate.pattern.FindString(text)}
		if t.text == "" {
			continue
		}
		if !t.readValue() {
			break
		}
		return t, text[len(t.text):]
	}
	return token{kind: oddToken, text: text}, ""
}

// maxDigits bounds a number, which a short exponent can make very long.
const maxDigits = 1000

// plainEscape finds each escape. Its group is a character that stands for itself there,
// though JSON does not allow that.
var plainEscape = regexp.MustCompile(`\\(?:["\\bfnrtuvx]|(.))`)

func (t *token) readValue() (ok bool) {
	text := t.text
	if t.kind == variableToken {
		text = text[1:]
	}
	switch {
	case t.kind == numberToken:
	case text[0] != '"':
		t.value = jsondoc.Quote(text)
		return true
	default:
		text = plainEscape.ReplaceAllStringFunc(text, func(escape string) string {
			if plain := plainEscape.FindStringSubmatch(escape)[1]; plain != "" {
				return plain
			}
			return escape
		})
	}
	var err error
	t.value, err = jsondoc.ParseNormal(text)
	return err == nil && (t.kind != numberToken || len(t.value) <= maxDigits)
}
