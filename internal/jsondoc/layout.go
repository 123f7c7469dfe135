package jsondoc

import (
	"iter"
	"strings"
)

// tokens yields d's scalars and punctuation, without the space between them.
func (d Doc) tokens() iter.Seq[Doc] {
	return func(yield func(Doc) bool) {
		for rest := string(d); rest != ""; rest = strings.TrimLeft(rest, blanks) {
			end := strings.IndexAny(rest, `[]{},:"`+blanks)
			switch {
			case end < 0:
				end = len(rest)
			case rest[0] == '"':
				end = closingQuote(rest, 0) + 1
			case end == 0:
				end = 1
			}
			if !yield(Doc(rest[:end])) {
				return
			}
			rest = rest[end:]
		}
	}
}

// Depth counts the levels of d, of which a scalar and an empty array have one.
func (d Doc) Depth() (deepest int) {
	level := 1
	for token := range d.tokens() {
		switch token {
		case "]", "}":
			level--
		case "[", "{":
			deepest = max(deepest, level)
			level++
		default:
			deepest = max(deepest, level)
		}
	}
	return deepest
}

// Pretty yields the pieces of d as jsonb_pretty writes it.
func (d Doc) Pretty() iter.Seq[string] {
	return func(yield func(string) bool) {
		level, startsLine := 0, false
		for token := range d.tokens() {
			if token == "]" || token == "}" {
				level, startsLine = level-1, true
			}
			if startsLine && !yield("\n"+strings.Repeat("    ", level)) {
				return
			}
			startsLine = token == "[" || token == "{" || token == ","
			switch token {
			case "[", "{":
				level++
			case ":":
				token = ": "
			}
			if !yield(string(token)) {
				return
			}
		}
	}
}

// WithoutNulls drops the fields that are null, at every level. As PostgreSQL does for json,
// it also drops all space, and writes each string anew.
func (d Doc) WithoutNulls() (Doc, error) {
	out, err := d.appendWithoutNulls(nil)
	return Doc(out), err
}

func (d Doc) appendWithoutNulls(buf []byte) (_ []byte, err error) {
	if d.Kind() == String {
		text, err := d.Text()
		return append(buf, Quote(text)...), err
	}
	if d.IsScalar() {
		return append(buf, d...), nil
	}
	parts, afterEven := d.Items(), byte(',')
	for key, field := range d.Fields() {
		if field.Kind() != Null {
			parts, afterEven = append(parts, key, field), ':'
		}
	}
	buf = append(buf, d[0])
	for i := 0; i < len(parts) && err == nil; i++ {
		if i > 0 {
			buf = append(buf, [...]byte{',', afterEven}[i%2])
		}
		buf, err = parts[i].appendWithoutNulls(buf)
	}
	return append(buf, d[len(d)-1]), err
}
