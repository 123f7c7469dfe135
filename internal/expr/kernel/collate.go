package kernel

import (
	"bytes"
	_ "embed"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/mediator/mediator/internal/value"
)

// Collation is an order of text.
type Collation struct {
	// Key gives bytes that sort as s does. It is nil for the order of code points.
	Key func(s string) string
	// Alike says which characters LIKE takes for one another. It is nil if none.
	Alike func(a, b rune) bool
}

// Each line of these files lists characters that the collation takes as equal. The
// first of them is their weight. The weight of an unlisted character is its code point.
var (
	//go:embed weights/general_ci.txt
	generalWeights string
	//go:embed weights/latin1_swedish_ci.txt
	swedishWeights string
)

var (
	collations sync.Map // by name

	generalCollation = regexp.MustCompile(`^(utf8|utf8mb3|utf8mb4|ascii)_general(_nopad)?_ci$`)
	binaryCollation  = regexp.MustCompile(`^(|c|posix|default|ucs_basic|pg_c_utf8|pg_unicode_fast|binary|c\.utf-?8)$`)
	localeCollation  = regexp.MustCompile(`^([a-z]{2,3}([-_][a-z]{4})?([-_][a-z]{2})?)(\.utf-?8|-x-icu)?$`)
)

// CheckCollation fails unless text can be ordered by the collation of this name.
func CheckCollation(name string) error {
	if strings.Contains(name, " ") {
		return noCollation(name) // Only our internal names, such as EnumOrder, have spaces.
	}
	_, err := FindCollation(name)
	return err
}

func noCollation(name string) error {
	return Unsupportedf("collation %q is not supported", name)
}

// FindCollation returns the collation of this name, or an error that wraps ErrUnsupported.
func FindCollation(name string) (Collation, error) {
	if known, ok := collations.Load(name); ok {
		c, _ := known.(Collation)
		return c, nil
	}
	c, ok := newCollation(strings.ToLower(name))
	if !ok {
		return Collation{}, noCollation(name)
	}
	collations.Store(name, c)
	return c, nil
}

// SortKey returns the Function that computes an expr.OpCollate of this name.
func SortKey(name string) (Function, error) {
	if name == EnumOrder {
		return enumKey, nil
	}
	order, err := FindCollation(name)
	if err != nil {
		return Function{}, err
	}
	return Infallible(func(c *Call) value.Value {
		if order.Key == nil {
			return value.OfBytes(c.Str(0))
		}
		return value.OfBytes(order.Key(c.Str(0)))
	}), nil
}

func newCollation(name string) (Collation, bool) {
	if strings.HasPrefix(name, Citext) {
		return newCitextCollation(name)
	}
	if c, ok := mysqlCollationNamed(name); ok {
		return c, true
	}
	if m := generalCollation.FindStringSubmatch(name); m != nil {
		return weighted(readWeights(generalWeights), m[2] == ""), true
	}
	switch {
	case binaryCollation.MatchString(name), name == EnumOrder:
		return Collation{}, true
	case name == "latin1_swedish_ci":
		return weighted(readWeights(swedishWeights), true), true
	case name == "nocase":
		return Collation{Key: lowerASCII, Alike: func(a, b rune) bool { return lowerRune(a) == lowerRune(b) }}, true
	case name == "unicode":
		name = "und"
	}
	m := localeCollation.FindStringSubmatch(name)
	if m == nil || IsMySQLCollation(name) {
		return Collation{}, false
	}
	tag, err := language.Parse(m[1])
	key := unicodeKeys(tag)
	// PostgreSQL breaks a language's ties by code point, so only the same text is equal.
	return Collation{Key: func(s string) string { return key(s) + "\x00\x00\x00" + s }}, err == nil
}

func lowerRune(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

func lowerASCII(s string) string { return shiftASCII(s, 'A', 'a') }

// shiftASCII moves the 26 letters that start at from to those that start at to.
func shiftASCII(s string, from, to byte) string {
	out := []byte(s)
	for i, b := range out {
		if b-from < 26 {
			out[i] = b - from + to
		}
	}
	return string(out)
}

// basicPlane merges the characters that MySQL's older collations cannot tell apart.
func basicPlane(r rune) rune {
	if r > 0xFFFF {
		return utf8.RuneError
	}
	return r
}

func readWeights(table string) func(rune) rune {
	weights := make([]uint16, 0x10000)
	for r := range weights {
		weights[r] = uint16(r)
	}
	for line := range strings.SplitSeq(table, "\n") {
		weight, size := utf8.DecodeRuneInString(line)
		for _, r := range line[size:] {
			weights[r] = uint16(weight)
		}
	}
	return func(r rune) rune { return rune(weights[basicPlane(r)]) }
}

// weighted makes a collation in which each character has one weight. If padded, text
// compares as if spaces followed it without end. The key then marks each space by whether
// the next other character sorts below or above a space, and the end of the text falls
// between those two marks.
func weighted(weigh func(rune) rune, padded bool) Collation {
	key := func(s string) string {
		out, spaces := make([]byte, 0, len(s)+2), 0
		for _, r := range s {
			if r = weigh(r); r == ' ' && padded {
				spaces++
				continue
			}
			if spaces > 0 {
				out, spaces = append(out, bytes.Repeat([]byte{' ', byte(2 * OneIf(r > ' '))}, spaces)...), 0
			}
			out = utf8.AppendRune(out, r)
		}
		if padded {
			out = append(out, ' ', 1)
		}
		return string(out)
	}
	return Collation{Key: key, Alike: func(a, b rune) bool { return weigh(a) == weigh(b) }}
}

// unicodeKeys returns a function that makes a language's sort keys. It pools collators,
// since each serves one goroutine at a time.
func unicodeKeys(tag language.Tag) func(string) string {
	type keyer struct {
		collator *collate.Collator
		buffer   collate.Buffer
	}
	pool := new(sync.Pool)
	return func(s string) string {
		k, ok := pool.Get().(*keyer)
		if !ok {
			k = &keyer{collator: collate.New(tag)}
		}
		defer pool.Put(k)
		k.buffer.Reset()
		return string(k.collator.KeyFromString(&k.buffer, s))
	}
}
