package value

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// MaxDimensions is PostgreSQL's limit.
const MaxDimensions = 6

// Array is an array taken apart. An empty one has no dimensions.
type Array struct {
	Dimensions []Dimension
	// Elements are those of all dimensions in one list. The last subscript varies fastest.
	Elements []Value
}

// Dimension is the first subscript in one dimension of an array, and how many there are.
type Dimension struct{ Lower, Length int }

// Upper is the last subscript.
func (d Dimension) Upper() int { return d.Lower + d.Length - 1 }

// ListOf returns the array of one dimension that starts at 1.
func ListOf(elements []Value) Array {
	if len(elements) == 0 {
		return Array{}
	}
	return Array{Dimensions: []Dimension{{1, len(elements)}}, Elements: elements}
}

var (
	arrayBounds = regexp.MustCompile(`^\s*(\[[-+]?\d+(:[-+]?\d+)?\]\s*)+=`)
	oneBound    = regexp.MustCompile(`\[(?:([-+]?\d+):)?([-+]?\d+)\]`)
)

// ParseArray reads PostgreSQL's text for an array. Each element is a Text or NULL.
func ParseArray(text string) (Array, error) {
	bounds := ""
	if !strings.HasPrefix(text, "{") {
		bounds = arrayBounds.FindString(text)
	}
	r := arrayReader{cursor: cursor{text[len(bounds):]}}
	r.skipBlanks()
	wellFormed := r.take('{') && r.list(0) && r.rest == ""

	a := Array{Elements: r.elements}
	for _, length := range r.lengths[:r.depth] {
		a.Dimensions = append(a.Dimensions, Dimension{1, length})
	}
	if !wellFormed || bounds != "" && !a.setBounds(bounds) {
		return Array{}, fmt.Errorf("malformed array literal: %.80q", text)
	}
	return a, nil
}

// setBounds applies a prefix such as [0:2]=, and reports whether it suits the elements.
func (a Array) setBounds(prefix string) bool {
	bounds := oneBound.FindAllStringSubmatch(prefix, MaxDimensions+1)
	if len(bounds) != len(a.Dimensions) {
		return false
	}
	for i, bound := range bounds {
		if bound[1] == "" {
			bound[1] = "1"
		}
		lower, lowerErr := strconv.ParseInt(bound[1], 10, 32)
		upper, upperErr := strconv.ParseInt(bound[2], 10, 32)
		a.Dimensions[i].Lower = int(lower)
		if lowerErr != nil || upperErr != nil || upper == math.MaxInt32 || int(upper) != a.Dimensions[i].Upper() {
			return false
		}
	}
	return true
}

type arrayReader struct {
	cursor
	elements []Value
	// lengths are those of the dimensions seen so far, and depth is how many
	// there are, once an element shows it. An array must be rectangular.
	lengths [MaxDimensions]int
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
		return level+1 < MaxDimensions && r.list(level+1)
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
	quoted := r.take('"')
	plain := func(b byte) bool { return b != '\\' && b != '"' && (quoted || b != '{' && b != '}' && b != ',') }
	text := r.while(plain)
	kept := 0 // Blanks up to the last escape are not trimmed.
	if strings.HasPrefix(r.rest, `\`) {
		out := []byte(text)
		for r.take('\\') {
			if r.rest == "" {
				return Value{}, false
			}
			out, r.rest = append(out, r.rest[0]), r.rest[1:]
			kept = len(out)
			out = append(out, r.while(plain)...)
		}
		text = string(out)
	}
	if quoted {
		return OfText(text), r.take('"')
	}
	for len(text) > kept && isBlank(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	if kept == 0 && strings.EqualFold(text, "null") {
		return Value{}, true
	}
	return OfText(text), text != ""
}

// Bounds writes the dimensions as array_dims does.
func (a Array) Bounds() string {
	var out strings.Builder
	for _, d := range a.Dimensions {
		fmt.Fprintf(&out, "[%d:%d]", d.Lower, d.Upper())
	}
	return out.String()
}

// String is PostgreSQL's text for an array whose elements are Texts or NULL.
func (a Array) String() string {
	var out []byte
	for _, d := range a.Dimensions {
		if d.Lower != 1 {
			out = append([]byte(a.Bounds()), '=')
		}
	}
	return string(a.AppendLists(out, '{', '}', AppendElement))
}

// AppendLists appends the elements with commas between them, and each dimension's runs
// between opener and closer.
func (a Array) AppendLists(buf []byte, opener, closer byte, element func([]byte, Value) []byte) []byte {
	buf = append(buf, opener)
	if len(a.Elements) == 0 {
		return append(buf, closer)
	}
	step := len(a.Elements) / a.Dimensions[0].Length
	for at := 0; at < len(a.Elements); at += step {
		if at > 0 {
			buf = append(buf, ',')
		}
		if len(a.Dimensions) == 1 {
			buf = element(buf, a.Elements[at])
		} else {
			buf = Array{a.Dimensions[1:], a.Elements[at : at+step]}.AppendLists(buf, opener, closer, element)
		}
	}
	return append(buf, closer)
}

var arrayEscapes = strings.NewReplacer(`"`, `\"`, `\`, `\\`)

// AppendElement appends a Text or NULL as it stands in an array.
func AppendElement(buf []byte, v Value) []byte {
	switch s := v.Str; {
	case v.IsNull():
		return append(buf, "NULL"...)
	case s == "" || strings.EqualFold(s, "NULL") || strings.ContainsAny(s, `"\{},`+blanks):
		return append(append(append(buf, '"'), arrayEscapes.Replace(s)...), '"')
	default:
		return append(buf, s...)
	}
}

var shapedArray = regexp.MustCompile(`^\s*(\[|\{\s*\{)`)

// HasShape reports whether the text of an array gives bounds or has several dimensions.
func HasShape(text string) bool { return shapedArray.MatchString(text) }
