package value

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"
)

// Form says how the values of a type are made of other values.
type Form uint8

// The forms. Their numbers are stored in snapshots.
const (
	ArrayForm      Form = iota + 1 // elements of one type, in up to six dimensions
	RowForm                        // named fields
	RangeForm                      // two bounds of one type
	MultirangeForm                 // ranges over one type of bound
	NetworkForm                    // an address and the length of its mask
)

// Parts describes the inside of an Opaque type, whose values are then PostgreSQL's text
// for them. It is immutable, and equal ones are one pointer, so that types compare with ==.
type Parts struct {
	Form Form
	// Element is the type of an array's elements, or of a range's bounds.
	Element Type
	Fields  []Field
}

// Field is one field of a row.
type Field struct {
	Name string
	Type Type
}

// knownParts holds a weak pointer to each Parts in use.
var knownParts = struct {
	sync.Mutex
	byKey map[string]weak.Pointer[Parts]
}{byKey: map[string]weak.Pointer[Parts]{}}

// Nested returns the type that has this name and these parts. The caller must not change
// the fields afterwards.
func Nested(name string, parts Parts) Type {
	// The addresses in the key stay in use for as long as its Parts does.
	key := fmt.Sprintf("%#v", parts)
	knownParts.Lock()
	defer knownParts.Unlock()
	p := knownParts.byKey[key].Value()
	if p == nil {
		p = &parts
		knownParts.byKey[key] = weak.Make(p)
		runtime.AddCleanup(p, forgetParts, key)
	}
	return Type{Kind: Opaque, Name: name, Parts: p, Row: parts.Form == RowForm}
}

func forgetParts(key string) {
	knownParts.Lock()
	defer knownParts.Unlock()
	if knownParts.byKey[key].Value() == nil {
		delete(knownParts.byKey, key)
	}
}

// AnonymousRow names the type of a row that is of no table or composite type.
const AnonymousRow = "record"

// ArrayOf returns the type of an array of element.
func ArrayOf(element Type) Type {
	return Nested("_"+strings.ToLower(element.DatabaseName()), Parts{Form: ArrayForm, Element: element})
}

// RowOf returns the type of a row.
func RowOf(name string, fields []Field) Type {
	return Nested(name, Parts{Form: RowForm, Fields: fields})
}

// builtinParts lists PostgreSQL's own types that have parts and are neither arrays nor rows.
var builtinParts = map[string]Parts{
	"int4range": {Form: RangeForm, Element: Int4Type}, "int4multirange": {Form: MultirangeForm, Element: Int4Type},
	"int8range": {Form: RangeForm, Element: Int8Type}, "int8multirange": {Form: MultirangeForm, Element: Int8Type},
	"numrange": {Form: RangeForm, Element: DecimalType}, "nummultirange": {Form: MultirangeForm, Element: DecimalType},
	"daterange": {Form: RangeForm, Element: DateType}, "datemultirange": {Form: MultirangeForm, Element: DateType},
	"tsrange": {Form: RangeForm, Element: TimestampType}, "tsmultirange": {Form: MultirangeForm, Element: TimestampType},
	"tstzrange": {Form: RangeForm, Element: TimestampTZType}, "tstzmultirange": {Form: MultirangeForm, Element: TimestampTZType},
	"inet": {Form: NetworkForm}, "cidr": {Form: NetworkForm},
}

// BuiltinNested returns PostgreSQL's range, multirange or network type of this name.
func BuiltinNested(name string) (Type, bool) {
	parts, ok := builtinParts[name]
	if !ok {
		return Type{}, false
	}
	return Nested(name, parts), true
}

// Is reports whether t has parts of this form.
func (t Type) Is(form Form) bool { return t.Parts != nil && t.Parts.Form == form }

// Holds reports whether test is true of t, or of a type anywhere inside it.
func (t Type) Holds(test func(Type) bool) bool {
	return test(t) || t.Parts != nil && (t.Parts.Element.Holds(test) ||
		slices.ContainsFunc(t.Parts.Fields, func(f Field) bool { return f.Type.Holds(test) }))
}

// NestsInstants reports whether t has instants inside it. Its text then depends on the time zone.
func (t Type) NestsInstants() bool {
	return t.Parts != nil && t.Holds(func(part Type) bool { return part.Kind == TimestampTZ })
}

// AtHome returns t as a type of the member home, as are the texts inside it.
func (t Type) AtHome(home string) Type {
	t.Home = home
	if !t.Is(ArrayForm) && !t.Is(RowForm) {
		return t
	}
	moved := func(part Type) Type {
		if part.Kind != Text && part.Kind != Opaque {
			return part
		}
		return part.AtHome(home)
	}
	parts := Parts{Form: t.Parts.Form, Element: moved(t.Parts.Element)}
	for _, f := range t.Parts.Fields {
		parts.Fields = append(parts.Fields, Field{f.Name, moved(f.Type)})
	}
	t.Parts = Nested(t.Name, parts).Parts
	return t
}

// Layout is String, followed by all that decides how the text of t's parts is read.
func (t Type) Layout() string {
	switch {
	case t.Is(ArrayForm):
		return t.Parts.Element.Layout() + "[]"
	case !t.Is(RowForm):
		return t.String()
	}
	var fields strings.Builder
	for _, f := range t.Parts.Fields {
		fmt.Fprintf(&fields, "%q %s,", f.Name, f.Type.Layout())
	}
	return t.Name + "(" + fields.String() + ")"
}
