package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/regex"
	"github.com/mediator/mediator/internal/value"
)

// regexFunctions all take a text and a pattern as their first arguments.
var regexFunctions = map[string]Function{
	"regexp_like":      postgresRegex(2, regexpLike),
	"regexp_count":     postgresRegex(3, regexpCount),
	"regexp_instr":     postgresRegex(5, regexpInstr),
	"regexp_substr":    postgresRegex(4, regexpSubstr),
	"regexp_substring": postgresRegex(2, func(_ *Call, s search) (value.Value, error) { return s.part(1, 1, 1) }),
	"regexp_replace":   {PatternArg: 2, Run: regexpReplace},

	"regexp_match":          postgresRegex(2, regexpMatch),
	"regexp_split_to_array": postgresRegex(2, regexpSplit),
	"similar_to_escape":     {Run: similarToEscape},

	"mysql_regexp": mysqlRegex(regexpLike),
	"mysql_regexp_instr": mysqlRegex(func(_ *Call, s search) (value.Value, error) {
		match, err := s.nth(1, 1, 0)
		return s.position(match, 0), err
	}),
	"mysql_regexp_substr": mysqlRegex(func(_ *Call, s search) (value.Value, error) {
		part, err := s.part(1, 1, 0)
		return value.OfText(part.Str), err
	}),
	"mysql_regexp_replace": mysqlRegex(func(c *Call, s search) (value.Value, error) { return s.replace(c.Str(2), 1, 0) }),
}

type patternKey struct {
	pattern string
	regex.Options
}

var patterns = Memo[patternKey, *regex.Regexp]{Make: func(k patternKey) (*regex.Regexp, error) { return regex.Compile(k.pattern, k.Options) }}

// search is a text and a pattern to look for in it.
type search struct {
	patternKey
	re   *regex.Regexp
	text string
}

func (s search) refusal(cause error) error {
	if cause == nil {
		return nil
	}
	return Unsupportedf("the regular expression %.80q is malformed or is not supported: %v", s.pattern, cause)
}

func newSearch(c *Call, o regex.Options, flags string) (search, error) {
	err := o.SetFlags(flags)
	s := search{patternKey: patternKey{c.Str(1), o}, text: c.Str(0)}
	if err == nil {
		s.re, err = patterns.Get(s.patternKey)
	}
	return s, s.refusal(err)
}

// asciiOnly reports whether the call knows no letters beyond ASCII.
func (c *Call) asciiOnly() bool { return c.Result.Letters == value.ASCIILetters }

// postgresRegex makes a function whose argument at flagsAt, if given, holds flags.
func postgresRegex(flagsAt int, run func(*Call, search) (value.Value, error)) Function {
	return Function{PatternArg: 2, Run: func(c *Call) (value.Value, error) {
		s, err := newSearch(c, regex.Options{ASCII: c.asciiOnly()}, c.StrOr(flagsAt, ""))
		if err != nil {
			return value.Value{}, err
		}
		return run(c, s)
	}}
}

// mysqlRegex makes a function whose last argument holds flags.
func mysqlRegex(run func(*Call, search) (value.Value, error)) Function {
	return Function{PatternArg: 2, Run: func(c *Call) (value.Value, error) {
		s, err := newSearch(c, regex.Options{Perl: true, StopAtNewline: true}, c.Str(len(c.Args)-1))
		if err != nil {
			return value.Value{}, err
		}
		return run(c, s)
	}}
}

func regexpLike(_ *Call, s search) (value.Value, error) {
	matches, err := s.re.Matches(s.text)
	return value.OfBool(matches), s.refusal(err)
}

var errRegexParameter = errors.New("a position, count or option of a regular expression function is out of range")

// each visits the matches from the character start on, while visit asks for more.
func (s search) each(start int64, groups bool, visit func(match []int) bool) error {
	if start < 1 {
		return errRegexParameter
	}
	if start > 1 && start-1 > runeCount(s.text) {
		return nil
	}
	for from := runeOffset(s.text, start-1); from <= len(s.text); {
		match, err := s.re.Find(s.text, from, groups)
		if match == nil || err != nil || !visit(match) {
			return s.refusal(err)
		}
		from = s.after(match)
	}
	return nil
}

// after is where to look for the next match. An empty match must not be found again.
func (s search) after(match []int) int {
	if match[0] < match[1] {
		return match[1]
	}
	_, size := utf8.DecodeRuneInString(s.text[match[1]:])
	return match[1] + max(size, 1)
}

// nth gives the offsets of a group of match n, or nil. A pattern without groups
// is its own first group.
func (s search) nth(start, n, group int64) ([]int, error) {
	if n < 1 || group < 0 {
		return nil, errRegexParameter
	}
	if group == 1 && s.re.Groups() == 0 {
		group = 0
	}
	var found []int
	err := s.each(start, group > 0, func(match []int) bool {
		if n--; n == 0 && group < int64(len(match)/2) && match[2*group] >= 0 {
			found = match[2*group:]
		}
		return n > 0
	})
	return found, err
}

func (s search) part(start, n, group int64) (value.Value, error) {
	match, err := s.nth(start, n, group)
	if match == nil {
		return value.Value{}, err
	}
	return value.OfText(s.text[match[0]:match[1]]), err
}

func (s search) position(match []int, end int64) value.Value {
	if match == nil {
		return value.OfInt(0)
	}
	return value.OfInt(runeCount(s.text[:match[end]]) + 1)
}

func regexpCount(c *Call, s search) (value.Value, error) {
	var n int64
	err := s.each(c.IntOr(2, 1), false, func([]int) bool { n++; return true })
	return value.OfInt(n), err
}

func regexpSubstr(c *Call, s search) (value.Value, error) {
	return s.part(c.IntOr(2, 1), c.IntOr(3, 1), c.IntOr(5, 0))
}

func regexpInstr(c *Call, s search) (value.Value, error) {
	end := c.IntOr(4, 0)
	if end != 0 && end != 1 {
		return value.Value{}, errRegexParameter
	}
	match, err := s.nth(c.IntOr(2, 1), c.IntOr(3, 1), c.IntOr(6, 0))
	return s.position(match, end), err
}

func regexpMatch(c *Call, s search) (value.Value, error) {
	match, err := s.re.Find(s.text, 0, s.re.Groups() > 0)
	if match == nil || err != nil {
		return value.Value{}, s.refusal(err)
	}
	return s.captured(c, match)
}

// captured returns the array of a match's groups, or of the whole match if it has none.
func (s search) captured(c *Call, match []int) (value.Value, error) {
	if s.re.Groups() > 0 {
		match = match[2:]
	}
	groups := make([]value.Value, len(match)/2)
	for i := range groups {
		if match[2*i] >= 0 {
			groups[i] = value.OfText(s.text[match[2*i]:match[2*i+1]])
		}
	}
	return c.OfArray(value.ListOf(groups))
}

// RegexpMatches opens regexp_matches, which gives every match if its flags have a g.
func RegexpMatches(c *Call) (NextRow, error) {
	flags := c.StrOr(2, "")
	s, err := newSearch(c, regex.Options{ASCII: c.asciiOnly()}, strings.ReplaceAll(flags, "g", ""))
	from := 0
	return func(row []value.Value) (bool, error) {
		if from > len(s.text) {
			return false, nil
		}
		match, err := s.re.Find(s.text, from, s.re.Groups() > 0)
		if match == nil || err != nil {
			return false, s.refusal(err)
		}
		if from = s.after(match); !strings.Contains(flags, "g") {
			from = len(s.text) + 1
		}
		row[0], err = s.captured(c, match)
		return true, err
	}, err
}

// regexpSplit ignores an empty match at either end of the text, or right after another match.
func regexpSplit(c *Call, s search) (value.Value, error) {
	const pieceBytes = 64
	room := Scratch{Env: c.Env, Name: c.Name}
	defer room.Release()
	var pieces []value.Value
	var roomErr error
	done := 0
	err := s.each(1, false, func(match []int) bool {
		if match[0] < len(s.text) && match[1] > done {
			pieces, done = append(pieces, value.OfText(s.text[done:match[0]])), match[1]
			roomErr = room.Grow(pieceBytes)
		}
		return roomErr == nil
	})
	if err = cmp.Or(err, roomErr); err != nil {
		return value.Value{}, err
	}
	return c.OfArray(value.ListOf(append(pieces, value.OfText(s.text[done:]))))
}

// regexpReplace takes the replacement, then flags, or else a start, an occurrence and flags.
func regexpReplace(c *Call) (value.Value, error) {
	flags, start, n := c.StrOr(5, ""), c.IntOr(3, 1), c.IntOr(4, 1)
	if len(c.Args) == 4 && c.Args[3].Kind == value.Text {
		flags, start, n = c.Str(3), 1, int64(OneIf(!strings.Contains(c.Str(3), "g")))
	}
	s, err := newSearch(c, regex.Options{ASCII: c.asciiOnly()}, strings.ReplaceAll(flags, "g", ""))
	if err != nil {
		return value.Value{}, err
	}
	return s.replace(c.Str(2), start, n)
}

var groupReference = regexp.MustCompile(`\\[1-9]`)

// replace replaces match n, or all if n is 0. MariaDB stops at an empty match.
func (s search) replace(with string, start, n int64) (value.Value, error) {
	if n < 0 {
		return value.Value{}, errRegexParameter
	}
	var out strings.Builder
	done, seen, limit := 0, int64(0), max(maxTextBytes, len(s.text))
	err := s.each(start, groupReference.MatchString(with), func(match []int) bool {
		if seen++; seen < n || s.Perl && match[0] == match[1] {
			return seen < n
		}
		out.WriteString(s.text[done:match[0]])
		s.expand(&out, with, match, limit)
		done = match[1]
		return n == 0 && out.Len() <= limit
	})
	if out.Len() > limit {
		err = errTextTooLong
	}
	return value.OfText(out.String() + s.text[done:]), err
}

// expand writes a replacement, with the groups that it refers to.
func (s search) expand(out *strings.Builder, with string, match []int, limit int) {
	for out.Len() <= limit {
		plain, rest, escaped := strings.Cut(with, `\`)
		out.WriteString(plain)
		if !escaped || rest == "" && s.Perl {
			return
		}
		with = rest[min(1, len(rest)):]
		switch {
		case rest == "":
			out.WriteByte('\\')
		case '1' <= rest[0] && rest[0] <= '9', rest[0] == '0' && s.Perl:
			if at := 2 * int(rest[0]-'0'); at < len(match) && match[at] >= 0 {
				out.WriteString(s.text[match[at]:match[at+1]])
			}
		case rest[0] == '&' && !s.Perl:
			out.WriteString(s.text[match[0]:match[1]])
		case rest[0] == '\\' || s.Perl:
			out.WriteByte(rest[0])
		default:
			out.WriteString(`\` + rest[:1])
		}
	}
}

var similarSymbols = map[rune]string{'%': ".*", '_': ".", '(': "(?:", '\\': `\\`, '.': `\.`, '^': `\^`, '$': `\$`}

// similarToEscape turns a pattern of SIMILAR TO into a regular expression.
func similarToEscape(c *Call) (value.Value, error) {
	escape := c.StrOr(1, `\`)
	if runeCount(escape) > 1 {
		return value.Value{}, fmt.Errorf("invalid escape string %q: it must be one character", escape)
	}
	var out strings.Builder
	// depth counts open brackets. A ] is itself while nothing but ^ has followed the first.
	escaped, depth, opened := false, 0, 0
	for _, r := range c.Str(0) {
		switch {
		case escaped && r == '"' && depth == 0:
			return value.Value{}, Unsupportedf("an escaped quote in a pattern of SIMILAR TO is not supported")
		case escaped:
			out.WriteString(`\` + string(r))
			escaped = false
		case string(r) == escape:
			escaped = true
		case r == '\\' || depth == 0 && similarSymbols[r] != "":
			out.WriteString(similarSymbols[r])
		default:
			if r == ']' && depth > 0 && strings.TrimPrefix(out.String()[opened:], "^") != "" {
				depth--
			}
			out.WriteRune(r)
			if r == '[' {
				if depth++; depth == 1 {
					opened = out.Len()
				}
			}
		}
	}
	return value.OfText("^(?:" + out.String() + ")$"), nil
}
