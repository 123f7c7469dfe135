package value

import (
	"fmt"
	"regexp"
	"strings"
)

// maxDimensions is PostgreSQL's limit.
const maxDimensions = 6

var arrayBounds = regexp.MustCompile(`^\s*(\[[-+]?\d+(:[-+]?\d+)?\]\s*)+=`)

// ParseArray reads PostgreSQL's text for an array. The elements of all
// dimensions come in one list, each a Text or NULL.
func ParseArray(text string) (elements []Value, err error) {
	r := arrayReader{cursor: cursor{text[len(arrayBounds.FindString(text)):]}}
	r.skipBlanks()
	if !r.take('{') || !r.list(0) || r.rest != "" {
		return nil, fmt.Errorf("malformed array literal: %.80q", text)
	}
	return r.elements, nil
}

type arrayReader struct {
	cursor
	elements []Value
	// lengths are those of the dimensions seen so far, and depth is how many
	// there are, once an element shows it. An array must be rectangular.
	lengths [maxDimensions]int
	depth   int
}

func isBlank(b byte) bool { return b == ' ' || '\t' <= b && b <= '\r' }

func (r *arrayReader) skipBlanks() { r.while(isBlank) }

// list reads from after an opening brace.
func (r *arrayReader) list(level int) bool {
	defer r.skipBlanks()
	r.skipBlanks()
	if r.take('}') {
		return level == 0
	}
	n := 0
	for more := true; more; more = r.take(',') {
		r.skipBlanks()
		n++
		if !r.item(level) {
			return false
		}
	}
	if r.lengths[level] == 0 {
		r.lengths[level] = n
	}
	return r.lengths[level] == n && r.take('}')
}

func (r *arrayReader) item(level int) bool {
	if r.take('{') {
		return level+1 < maxDimensions && r.list(level+1)
	}
	if r.depth == 0 {
		r.depth = level + 1
	}
	v, ok := r.element()
	r.elements = append(r.elements, v)
	r.skipBlanks()
	return ok && r.depth == level+1
}

func (r *arrayReader) element() (Value, bool) {
	quoted, ends := r.take('"'), `"{},`
	if quoted {
		ends = `"`
	}
	var out []byte
	kept := 0 // Blanks up to the last escape are not trimmed.
	for r.rest != "" && strings.IndexByte(ends, r.rest[0]) < 0 {
		if r.take('\\') {
			kept = len(out) + 1
			if r.rest == "" {
				return Value{}, false
			}
		}
		out, r.rest = append(out, r.rest[0]), r.rest[1:]
	}
	if quoted {
		return OfText(string(out)), r.take('"')
	}
	for len(out) > kept && isBlank(out[len(out)-1]) {
		out = out[:len(out)-1]
	}
	if kept == 0 && strings.EqualFold(string(out), "null") {
		return Value{}, true
	}
	return OfText(string(out)), len(out) > 0
}
