// Package jsondoc reads JSON in place. SQL hands a document's parts back as they
// were written, with their digits, escapes and duplicate keys, which decoding
// into Go values would lose.
//
// A Doc is the text of a document, or of a part of one. Its normal form is the text that
// PostgreSQL's jsonb gives it. A Path is one of MySQL's ways into a document.
package jsondoc

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Doc is the text of one valid JSON value, without space around it. The empty
// Doc stands for a part that is missing.
type Doc string

// Kind is a JSON type. The kinds are in the order in which jsonb sorts.
type Kind uint8

// The kinds.
const (
	Missing Kind = iota
	Null
	String
	Number
	Boolean
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"missing", "null", "string", "number", "boolean", "array", "object"}[k]
}

const blanks = " \t\n\r"

// Parse returns text as a Doc, if it is valid JSON.
func Parse(text string) (Doc, error) {
	if !json.Valid([]byte(text)) || !utf8.ValidString(text) {
		return "", fmt.Errorf("invalid input syntax for type json: %.80q", text)
	}
	return Doc(strings.Trim(text, blanks)), nil
}

// Kind is d's type.
func (d Doc) Kind() Kind {
	if d == "" {
		return Missing
	}
	switch d[0] {
	case 'n':
		return Null
	case '"':
		return String
	case 't', 'f':
		return Boolean
	case '[':
		return Array
	case '{':
		return Object
	}
	return Number
}

// IsScalar reports whether d is neither an array nor an object.
func (d Doc) IsScalar() bool { return d.Kind() < Array }

// cut splits the first value from text, and drops the punctuation after it.
func cut(text string) (first Doc, rest string) {
	end := 0
scan:
	for depth := 0; end < len(text); end++ {
		switch text[end] {
		case '"':
			end = closingQuote(text, end)
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case ',', ':', ' ', '\t', '\n', '\r':
			if depth == 0 {
				break scan
			}
		}
	}
	return Doc(text[:end]), strings.TrimLeft(text[end:], blanks+",:")
}

func closingQuote(text string, opening int) int {
	i := opening + 1
	for ; text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i
}

// inside is what d encloses, if it is of kind k.
func (d Doc) inside(k Kind) string {
	if d.Kind() != k {
		return ""
	}
	return strings.TrimLeft(string(d[1:len(d)-1]), blanks)
}

// Parts is what is left to read of an array's elements, or of an object's keys and values.
type Parts struct{ rest string }

// Parts starts to read what d encloses.
func (d Doc) Parts() *Parts { return &Parts{d.inside(Array) + d.inside(Object)} }

// Next is the next part. It is missing after the last.
func (p *Parts) Next() (part Doc) {
	part, p.rest = cut(p.rest)
	return part
}

// Items are an array's elements. Any other Doc has none.
func (d Doc) Items() []Doc {
	var items []Doc
	for rest := d.inside(Array); rest != ""; {
		var item Doc
		item, rest = cut(rest)
		items = append(items, item)
	}
	return items
}

// Item is the element at i, which counts from the end if negative.
func (d Doc) Item(i int64) Doc { return itemAt(d.Items(), i) }

func itemAt(items []Doc, i int64) Doc {
	if i < 0 {
		i += int64(len(items))
	}
	if i < 0 || i >= int64(len(items)) {
		return ""
	}
	return items[i]
}

// Fields are an object's keys and values as written. Any other Doc has none.
func (d Doc) Fields() iter.Seq2[Doc, Doc] {
	return func(yield func(key, value Doc) bool) {
		for rest := d.inside(Object); rest != ""; {
			var key, value Doc
			key, rest = cut(rest)
			value, rest = cut(rest)
			if !yield(key, value) {
				return
			}
		}
	}
}

// Field is the last value that has the given key.
func (d Doc) Field(name string) (found Doc) {
	for key, value := range d.Fields() {
		if key.is(name) {
			found = value
		}
	}
	return found
}

func (d Doc) is(s string) bool {
	text, err := d.Text()
	return err == nil && d.Kind() == String && text == s
}

// Has is jsonb's operator ?. It reports whether name is a key of d, one of its elements,
// or d itself.
func (d Doc) Has(name string) bool {
	return d.is(name) || d.Field(name) != "" || slices.ContainsFunc(d.Items(), func(item Doc) bool { return item.is(name) })
}

// Text is a string's content, or any other value as written.
func (d Doc) Text() (string, error) {
	if d.Kind() != String {
		return string(d), nil
	}
	var out []byte
	for rest := string(d[1 : len(d)-1]); ; {
		plain, escape, found := strings.Cut(rest, `\`)
		if !found && out == nil {
			return plain, nil
		}
		out = append(out, plain...)
		if !found {
			return string(out), nil
		}
		var r rune
		r, rest = unescape(escape)
		if utf16.IsSurrogate(r) && strings.HasPrefix(rest, `\u`) {
			var low rune
			if low, rest = unescape(rest[1:]); utf16.DecodeRune(r, low) != utf8.RuneError {
				r = utf16.DecodeRune(r, low)
			}
		}
		if r == 0 || utf16.IsSurrogate(r) {
			return "", fmt.Errorf(`the JSON escape \u%04x cannot be converted to text`, r)
		}
		out = utf8.AppendRune(out, r)
	}
}

// The characters that have a short escape, and its letters.
const escaped, escapes = "\"\\\b\f\n\r\t/", `"\bfnrt/`

// unescape reads from after a backslash.
func unescape(s string) (r rune, rest string) {
	if s[0] != 'u' {
		return rune(escaped[strings.IndexByte(escapes, s[0])]), s[1:]
	}
	n, _ := strconv.ParseUint(s[1:5], 16, 16) // Parse has checked the digits.
	return rune(n), s[5:]
}

// Quote makes a JSON string, as PostgreSQL writes one.
func Quote(s string) Doc { return quote(s, `\u%04x`) }

func quote(s, control string) Doc {
	buf := append(make([]byte, 0, len(s)+2), '"')
	for _, c := range []byte(s) {
		switch short := strings.IndexByte(escaped, c); {
		case short >= 0 && c != '/':
			buf = append(buf, '\\', escapes[short])
		case c < ' ':
			buf = fmt.Appendf(buf, control, c)
		default:
			buf = append(buf, c)
		}
	}
	return Doc(append(buf, '"'))
}

// ArrayOf makes an array.
func ArrayOf(items []Doc) Doc { return enclose('[', items, ", ", ']') }

// ObjectOf makes an object from pairs, in which keys and values alternate. colon is
// written between each key and its value.
func ObjectOf(pairs []Doc, colon string) Doc { return enclose('{', pairs, colon, '}') }

func enclose(open byte, parts []Doc, afterEven string, end byte) Doc {
	buf := []byte{open}
	for i, part := range parts {
		if i > 0 {
			buf = append(buf, [...]string{", ", afterEven}[i%2]...)
		}
		buf = append(buf, part...)
	}
	return Doc(append(buf, end))
}
