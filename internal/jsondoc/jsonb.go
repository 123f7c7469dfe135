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
	switch d.Kind() {
	case String:
		text, err := d.Text()
		return Quote(text), err
	case Number:
		n, err := value.Parse(value.DecimalType, string(d))
		return Doc(n.String()), err
	case Array:
		items, err := normal(d.Items())
		return ArrayOf(items), err
	case Object:
		return d.normalObject()
	}
	return d, nil
}

func normal(docs []Doc) (_ []Doc, err error) {
	for i := 0; i < len(docs) && err == nil; i++ {
		docs[i], err = docs[i].Normal()
	}
	return docs, err
}

func (d Doc) normalObject() (Doc, error) {
	fields := map[string]Doc{}
	for key, field := range d.Fields() {
		name, err := key.Text()
		if err != nil {
			return "", err
		}
		if fields[name], err = field.Normal(); err != nil {
			return "", err
		}
	}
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
