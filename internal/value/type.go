package value

import (
	"reflect"
	"strings"
	"time"
)

// Kind is a family of types that share a representation.
type Kind uint8

// The kinds.
const (
	Null        Kind = iota // a NULL Value, or the type of a bare NULL
	Bool                    // Int: 0 or 1
	Int                     // Int
	Float                   // Float; a 4-byte one is held widened
	Decimal                 // Int and Scale where that fits, else Big
	Text                    // Str, without CHAR padding
	Bytes                   // Str
	Date                    // Int: microseconds from 1970 to its midnight
	Time                    // Int: microseconds from midnight
	Timestamp               // Int: microseconds from 1970 on a wall clock
	TimestampTZ             // Int: microseconds from 1970 in UTC
	Interval                // Span
	UUID                    // Str: lower case, with hyphens
	JSON                    // Str: the member's own text
	Opaque                  // Str: the member's own bytes; without Parts it can only be selected
)

// Type is a Kind with what was declared about it. Only Kind affects how values
// are stored, and how Compare orders them.
type Type struct {
	Kind Kind
	// Size is the width in bytes of an Int (2, 4, 8) or a Float (4, 8).
	Size uint8
	// Unsigned marks a Decimal that stands for a 64-bit unsigned integer.
	Unsigned bool
	// Padded marks a Text that is delivered padded to Length.
	Padded bool
	// Untyped marks a string literal or a parameter whose context has not yet
	// given it a type.
	Untyped bool
	// Collated marks a Text whose Collation the statement asked for with COLLATE.
	Collated bool
	// OwnCollation marks a Text whose column declares its Collation.
	OwnCollation bool
	// Caseless marks PostgreSQL's citext, which compares in lower case.
	Caseless bool
	// OwnEquality marks a Text whose equality only its member knows.
	OwnEquality bool
	// Letters says how a Text changes case in its Home.
	Letters Letters
	// Row marks an Opaque of a composite type, whose fields IS NULL looks at.
	Row bool
	// Elapsed marks a Time that may lie outside a day, as MySQL's does.
	Elapsed bool
	// Quirks are those of a MySQL column.
	Quirks Quirks
	// Length is that of a text, and Precision and Scale are those of a decimal. They are 0
	// if undeclared. MySQL's times have a Scale too: their decimals of a second.
	Length, Precision, Scale int32
	// Name is the member's own name for the type, if it came from one.
	Name string
	// Home is the member that the type comes from, if any. Collation is empty if text is
	// compared by code point there.
	Collation, Home string
	// Charset is the encoding in which a Text's Home stores it. It is empty for UTF-8.
	Charset string
	// Enum is set on a Text that is an enum or a set.
	Enum *Enum
	// Parts is set on an Opaque whose inside we know: an array, a row, a range or an address.
	Parts *Parts
}

// Letters is a locale's idea of upper and lower case.
type Letters uint8

// The kinds of Letters.
const (
	SimpleLetters  Letters = iota // each character has one of the other case, as in C.UTF-8
	ASCIILetters                  // only A to Z have a case, as in C
	FullLetters                   // ß becomes SS, as in ICU
	UnknownLetters                // any other locale, such as Turkish
)

// The common types.
var (
	BoolType        = Type{Kind: Bool}
	Int4Type        = Type{Kind: Int, Size: 4}
	Int8Type        = Type{Kind: Int, Size: 8}
	Float8Type      = Type{Kind: Float, Size: 8}
	DecimalType     = Type{Kind: Decimal}
	TextType        = Type{Kind: Text}
	BytesType       = Type{Kind: Bytes}
	TimestampTZType = Type{Kind: TimestampTZ}
	DateType        = Type{Kind: Date}
	TimeType        = Type{Kind: Time}
	TimestampType   = Type{Kind: Timestamp}
	IntervalType    = Type{Kind: Interval}
	JSONBType       = Type{Kind: JSON, Name: "jsonb"}
)

// IsJSONB reports whether t is PostgreSQL's jsonb. Unlike json, that has a normal form and
// an order.
func (t Type) IsJSONB() bool { return t.Kind == JSON && t.Name == JSONBType.Name }

var kindNames = [...]string{
	Null: "unknown", Bool: "boolean", Int: "bigint", Float: "double precision", Decimal: "numeric",
	Text: "text", Bytes: "bytea", Date: "date", Time: "time", Timestamp: "timestamp",
	TimestampTZ: "timestamptz", Interval: "interval", UUID: "uuid", JSON: "json", Opaque: "opaque",
}

func (k Kind) String() string { return kindNames[k] }

// String names the type for a reader.
func (t Type) String() string {
	switch {
	case t.Kind == Int && t.Size == 2:
		return "smallint"
	case t.Kind == Int && t.Size == 4:
		return "integer"
	case t.Kind == Float && t.Size == 4:
		return "real"
	case t.Unsigned:
		return "bigint unsigned"
	case t.Padded:
		return "character"
	case t.Caseless:
		return "citext"
	case t.Is(ArrayForm):
		return t.Parts.Element.String() + "[]"
	case t.Kind == Opaque && t.Name != "", t.IsJSONB(), t.Kind == Text && t.Enum.IsPostgres():
		return t.Name
	}
	return t.Kind.String()
}

var databaseNames = map[string]string{
	"unknown": "TEXT", "boolean": "BOOL", "smallint": "INT2", "integer": "INT4", "bigint": "INT8",
	"real": "FLOAT4", "double precision": "FLOAT8", "character": "BPCHAR", "bigint unsigned": "UNSIGNED BIGINT",
}

// DatabaseName is the name that sql.ColumnType reports.
func (t Type) DatabaseName() string {
	if t.Name != "" {
		return strings.ToUpper(t.Name)
	}
	if name, ok := databaseNames[t.String()]; ok {
		return name
	}
	return strings.ToUpper(t.String())
}

// ScanType is a Go type that values of t can be scanned into.
func (t Type) ScanType() reflect.Type {
	switch t.Kind {
	case Bool:
		return reflect.TypeFor[bool]()
	case Int:
		return reflect.TypeFor[int64]()
	case Float:
		return reflect.TypeFor[float64]()
	case Null, Text:
		return reflect.TypeFor[string]()
	case Date, Time, Timestamp, TimestampTZ:
		return reflect.TypeFor[time.Time]()
	}
	if t.Unsigned {
		return reflect.TypeFor[uint64]()
	}
	return reflect.TypeFor[[]byte]()
}

// IntRange gives the least and the greatest value of an Int type.
func (t Type) IntRange() (least, greatest int64) {
	bits := 63
	if t.Size != 0 {
		bits = int(t.Size)*8 - 1
	}
	least = -1 << bits
	return least, ^least
}
