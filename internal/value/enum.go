package value

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"weak"
)

// EnumKind says which server's rules an Enum follows.
type EnumKind uint8

// The kinds of Enum.
const (
	// PostgresEnum is a type of its own, which no text function takes.
	PostgresEnum EnumKind = iota
	// PostgresEnumDomain is a domain over one. It sorts, but has no operators.
	PostgresEnumDomain
	// MySQLEnum is text that also has a number.
	MySQLEnum
	// MySQLSet is some labels, split by commas. Its number has a bit for each.
	MySQLSet
)

// Enum lists the labels that a Text can be, in their order. It is immutable, and
// equal ones are one pointer, so that types compare with ==.
type Enum struct {
	Kind EnumKind
	// Name is the type's own, if it has one.
	Name string
	// Labels is nil if they are not known.
	Labels []string

	numbers map[string]int
}

// enums holds a weak pointer to each Enum in use.
var enums = struct {
	sync.Mutex
	byKey map[string]weak.Pointer[Enum]
}{byKey: map[string]weak.Pointer[Enum]{}}

// NewEnum returns the one Enum that has this kind, name and labels. The caller must not
// change labels afterwards.
func NewEnum(kind EnumKind, name string, labels []string) *Enum {
	key := fmt.Sprintf("%d %q %t %q", kind, name, labels == nil, labels)
	enums.Lock()
	defer enums.Unlock()
	if e := enums.byKey[key].Value(); e != nil {
		return e
	}
	e := &Enum{Kind: kind, Name: name, Labels: labels, numbers: make(map[string]int, len(labels))}
	for i, label := range labels {
		if _, repeated := e.numbers[label]; !repeated {
			e.numbers[label] = i + 1
		}
	}
	enums.byKey[key] = weak.Make(e)
	runtime.AddCleanup(e, forgetEnum, key)
	return e
}

func forgetEnum(key string) {
	enums.Lock()
	defer enums.Unlock()
	if enums.byKey[key].Value() == nil {
		delete(enums.byKey, key)
	}
}

// IsPostgres reports whether e, which may be nil, is one of PostgreSQL's.
func (e *Enum) IsPostgres() bool { return e != nil && e.Kind <= PostgresEnumDomain }

// Number is what a value sorts by: its label's place counted from 1, or a set's
// bits. MySQL's empty text has the number 0 unless it is an ENUM's label.
func (e *Enum) Number(s string) (n uint64, known bool) {
	if e.Kind != MySQLSet {
		place, ok := e.numbers[s]
		return uint64(place), ok || s == "" && e.Kind == MySQLEnum
	}
	if s == "" {
		return 0, true
	}
	for label := range strings.SplitSeq(s, ",") {
		place, ok := e.numbers[label]
		if !ok {
			return 0, false
		}
		n |= 1 << (place - 1)
	}
	return n, true
}
