package nested

import (
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

const emptyRange = "empty"

func skipBlanks(text string) string { return strings.TrimLeft(text, " \t\n\v\f\r") }

// parseRanges reads PostgreSQL's text for a range or a multirange. Each bound is a Text or NULL.
func parseRanges(text string, multi bool) ([]Range, error) {
	cut, what := cutRange, "range"
	if multi {
		cut, what = cutMultirange, "multirange"
	}
	ranges, rest, ok := cut(nil, text)
	if !ok || skipBlanks(rest) != "" {
		return nil, fmt.Errorf("malformed %s literal: %.80q", what, text)
	}
	return ranges, nil
}

// cutRange appends the range that text starts with, unless that is the word for an empty one.
func cutRange(ranges []Range, text string) (_ []Range, rest string, ok bool) {
	text = skipBlanks(text)
	if n := len(emptyRange); len(text) >= n && strings.EqualFold(text[:n], emptyRange) {
		return ranges, text[n:], true
	}
	if text == "" || text[0] != '[' && text[0] != '(' {
		return nil, "", false
	}
	lower, rest, ok := value.CutField(text[1:], ",)]")
	if !ok || rest[0] != ',' {
		return nil, "", false
	}
	upper, rest, ok := value.CutField(rest[1:], ",)]")
	if !ok || rest[0] == ',' {
		return nil, "", false
	}
	return append(ranges, between(text[0], lower, upper, rest[0])), rest[1:], true
}

func cutMultirange(ranges []Range, text string) (_ []Range, rest string, ok bool) {
	rest, ok = strings.CutPrefix(skipBlanks(text), "{")
	for more := !strings.HasPrefix(skipBlanks(rest), "}"); ok && more; {
		ranges, rest, ok = cutRange(ranges, rest)
		rest, more = strings.CutPrefix(skipBlanks(rest), ",")
	}
	rest, closed := strings.CutPrefix(skipBlanks(rest), "}")
	return ranges, rest, ok && closed
}

// ofRanges makes the call's result. If that is no multirange, there must be at most one range.
func ofRanges(c *kernel.Call, ranges []Range) (value.Value, error) {
	texts, err := rangeTexts(c, ranges, c.Result.Parts.Element)
	switch {
	case err != nil:
		return value.Value{}, err
	case c.Result.Is(value.MultirangeForm):
		return c.Text("{" + strings.Join(texts, ",") + "}"), nil
	case len(texts) == 0:
		return c.Text(emptyRange), nil
	}
	return c.Text(texts[0]), nil
}

// rangeTexts writes each of some ranges over the type t.
func rangeTexts(c *kernel.Call, ranges []Range, t value.Type) ([]string, error) {
	room := kernel.Scratch{Env: c.Env, Name: c.Name}
	defer room.Release()
	texts := make([]string, len(ranges))
	for i, r := range ranges {
		lower, err := c.Env.WritePart(r.Lower.Value, t)
		if err != nil {
			return nil, err
		}
		upper, err := c.Env.WritePart(r.Upper.Value, t)
		if err != nil {
			return nil, err
		}
		opener, closer := byte('('), byte(')')
		if r.includesLower() {
			opener = '['
		}
		if r.includesUpper() {
			closer = ']'
		}
		text := append(value.AppendField([]byte{opener}, lower, "()[],"), ',')
		texts[i] = string(append(value.AppendField(text, upper, "()[],"), closer))
		if err := room.Grow(len(texts[i])); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

func (r Range) includesLower() bool { return !r.Lower.Value.IsNull() && r.Lower.Side == Below }

func (r Range) includesUpper() bool { return !r.Upper.Value.IsNull() && r.Upper.Side == Above }
