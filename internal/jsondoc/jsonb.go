package jsondoc

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/value"
)

// ParseNormal is Parse and then Normal. Not every jsonb column is normal already: SQLite's is not.
func ParseNormal(text string) (Doc, error) {
	d, err := Parse(text)
	if err == nil {
		d, err = d.Normal()
	}
	if err != nil {
		return "", err
	}
	return d, nil
}

// Normal is d as PostgreSQL's jsonb writes it.
func (d Doc) Normal() (Doc, error) {
	if d.IsScalar() {
		return d.normalScalar()
	}
	r := normalizer{rest: string(d)}
	out, err := r.appendValue(make([]byte, 0, len(d)))
	return Doc(out), err
}

func (d Doc) normalScalar() (Doc, error) {
	switch d.Kind() {
	case String:
		text, err := d.Text()
		return Quote(text), err
	case Number:
		n, err := value.Parse(value.DecimalType, string(d))
		return Doc(n.String()), err
	}
	return d, nil
}

// normalizer reads a document in one pass. To cut out each part first would scan the
// innermost once for every level around it.
type normalizer struct{ rest string }

// take returns the next n bytes, and drops the punctuation after them.
func (r *normalizer) take(n int) Doc {
	token := r.rest[:n]
	r.rest = strings.TrimLeft(r.rest[n:], blanks+",:")
	return Doc(token)
}

func (r *normalizer) scalar() Doc {
	if r.rest[0] == '"' {
		return r.take(closingQuote(r.rest, 0) + 1)
	}
	return r.take(strings.IndexAny(r.rest, blanks+",]}"))
}

func (r *normalizer) appendValue(buf []byte) (_ []byte, err error) {
	var part Doc
	switch r.rest[0] {
	case '[':
		buf = append(buf, r.take(1)...)
		for comma := ""; r.rest[0] != ']'; comma = ", " {
			if buf, err = r.appendValue(append(buf, comma...)); err != nil {
				return nil, err
			}
		}
		part = r.take(1)
	case '{':
		part, err = r.object()
	default:
		part, err = r.scalar().normalScalar()
	}
	return append(buf, part...), err
}

func (r *normalizer) object() (Doc, error) {
	fields := map[string]Doc{}
	var field []byte
	for r.take(1); r.rest[0] != '}'; {
		name, err := r.scalar().Text()
		if err == nil {
			field, err = r.appendValue(field[:0])
		}
		if err != nil {
			return "", err
		}
		fields[name] = Doc(field)
	}
	r.take(1)
	var pairs []Doc
	shortFirst := func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(fields), shortFirst) {
		pairs = append(pairs, Quote(name), fields[name])
	}
	return ObjectOf(pairs, ": "), nil
}

// Key returns bytes that are ordered and equal as jsonb values are. d must be Normal.
func (d Doc) Key() string {
	if d == "[]" {
		return "" // PostgreSQL sorts it before the scalars, unless it is nested.
	}
	return string(d.appendKey(nil))
}

func (d Doc) appendKey(buf []byte) []byte {
	buf = append(buf, byte(d.Kind()))
	parts := d.Items()
	switch d.Kind() {
	case Number:
		return appendNumberKey(buf, string(d))
	case Object:
		for key, field := range d.Fields() {
			parts = append(parts, key, field)
		}
	case Null, String, Boolean:
		text, _ := d.Text() // Normal has read it.
		return append(append(buf, text...), 0)
	}
	buf = binary.BigEndian.AppendUint32(buf, uint32(len(parts)))
	for _, part := range parts {
		buf = part.appendKey(buf)
	}
	return buf
}

// appendNumberKey takes a number without an exponent.
func appendNumberKey(buf []byte, number string) []byte {
	digits, negative := strings.CutPrefix(number, "-")
	whole, fraction, _ := strings.Cut(digits, ".")
	start := len(buf)
	buf = binary.BigEndian.AppendUint32(buf, 1<<31|uint32(len(whole)))
	buf = append(append(append(buf, whole...), strings.TrimRight(fraction, "0")...), 0)
	for i := start; negative && i < len(buf); i++ {
		buf[i] = ^buf[i]
	}
	return buf
}

// Contains is jsonb's operator @>. Both must be Normal.
func (d Doc) Contains(part Doc) bool {
	if d.Kind() == Array && part.IsScalar() {
		part = ArrayOf([]Doc{part})
	}
	return d.contains(part)
}

func (d Doc) contains(part Doc) bool {
	if d.Kind() != part.Kind() {
		return false
	}
	if d.IsScalar() {
		return d == part || d.Kind() == Number && d.Key() == part.Key()
	}
	for key, wanted := range part.Fields() {
		name, _ := key.Text() // Normal has read the key.
		if !d.Field(name).contains(wanted) {
			return false
		}
	}
	items := d.Items()
	for _, wanted := range part.Items() {
		if !slices.ContainsFunc(items, func(item Doc) bool { return item.contains(wanted) }) {
			return false
		}
	}
	return true
}
