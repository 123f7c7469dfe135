package jsondoc

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Path is one of MySQL's paths, such as $.a[0].
type Path []step

// step is an index or a key.
type step struct {
	key        string
	index      int64
	inArray    bool
	everything bool
}

var pathStep = regexp.MustCompile(`^(?:\.([\pL_$][\pL\pN_$]*)|\."([^"\\]*)"|\.(\*)|\[(\*|\d{1,9}|last(?:-\d{1,9})?)\])`)

// ParsePath reads keys, indexes, [last-n], .* and [*].
func ParsePath(text string) (Path, error) {
	var path Path
	rest, ok := strings.CutPrefix(text, "$")
	for ok && rest != "" {
		m := pathStep.FindStringSubmatch(rest)
		if m == nil {
			ok = false
			break
		}
		s := step{key: m[1] + m[2], inArray: m[4] != "", everything: m[3]+m[4] == "*"}
		digits, fromEnd := strings.CutPrefix(m[4], "last")
		s.index, _ = strconv.ParseInt(digits, 10, 64) // Without digits, it is 0.
		if fromEnd {
			s.index--
		}
		path, rest = append(path, s), rest[len(m[0]):]
	}
	if !ok {
		return nil, fmt.Errorf("the JSON path %.80q is not supported", text)
	}
	return path, nil
}

// IsWild reports whether p may find several values.
func (p Path) IsWild() bool { return slices.ContainsFunc(p, func(s step) bool { return s.everything }) }

// Find lists the values to which p leads in d. If literal is set, a key that is written
// with escapes matches nothing, as in MariaDB's JSON_EXTRACT.
func (p Path) Find(d Doc, literal bool) []Doc {
	found := []Doc{d}
	for _, s := range p {
		var next []Doc
		for _, from := range found {
			next = append(next, s.follow(from, literal)...)
		}
		found = next
	}
	return found
}

func (s step) follow(d Doc, literal bool) (found []Doc) {
	switch {
	case !s.inArray:
		for key, value := range d.Fields() {
			if s.everything || key.is(s.key) && (!literal || len(key) == len(s.key)+2) {
				found = append(found, value)
			}
		}
	case s.everything:
		return d.Items()
	case d.Kind() != Array && s.index == 0:
		return []Doc{d}
	default:
		if item := d.Item(s.index); item != "" {
			return []Doc{item}
		}
	}
	return found
}

// Spaced is d with a space after each comma and colon, and nowhere else.
func (d Doc) Spaced() Doc {
	out := make([]byte, 0, len(d))
	for i := 0; i < len(d); i++ {
		switch c := d[i]; c {
		case '"':
			start := i
			i = closingQuote(string(d), i)
			out = append(out, d[start:i+1]...)
		case ',', ':':
			out = append(out, c, ' ')
		case ' ', '\t', '\n', '\r':
		default:
			out = append(out, c)
		}
	}
	return Doc(out)
}

// QuoteMySQL makes a JSON string, as MariaDB writes one.
func QuoteMySQL(s string) Doc { return quote(s, `\u%04X`) }

// ContainsMySQL is JSON_CONTAINS, for which an array holds whatever any of its
// elements holds. Strings are compared as they are written.
func (d Doc) ContainsMySQL(part Doc) bool {
	switch {
	case d.Kind() == Array && part.Kind() == Array:
		return !slices.ContainsFunc(part.Items(), func(wanted Doc) bool { return !d.ContainsMySQL(wanted) })
	case d.Kind() == Array:
		return slices.ContainsFunc(d.Items(), func(item Doc) bool { return item.ContainsMySQL(part) })
	case d.Kind() != part.Kind():
		return false
	case d.Kind() == Number:
		x, _ := strconv.ParseFloat(string(d), 64) // Out of range, they are infinite.
		y, _ := strconv.ParseFloat(string(part), 64)
		return x-y < 1e-12 && y-x < 1e-12
	case d.IsScalar():
		return d == part
	}
	for key, wanted := range part.Fields() {
		name, _ := key.Text() // A key that cannot be read is not found.
		if found := (step{key: name}).follow(d, false); found == nil || !found[0].ContainsMySQL(wanted) {
			return false
		}
	}
	return true
}
