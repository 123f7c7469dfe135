package typing

import (
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/datetext"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

var (
	int2Type    = value.Type{Kind: value.Int, Size: 2}
	float4Type  = value.Type{Kind: value.Float, Size: 4}
	charType    = value.Type{Kind: value.Text, Name: "bpchar", Padded: true, Length: 1}
	varcharType = value.Type{Kind: value.Text, Name: "varchar"}
)

var postgresTypes = map[string]value.Type{
	"bool": value.BoolType, "boolean": value.BoolType,
	"int2": int2Type, "smallint": int2Type,
	"int": value.Int4Type, "int4": value.Int4Type, "integer": value.Int4Type,
	"int8": value.Int8Type, "bigint": value.Int8Type,
	"real": float4Type, "float4": float4Type,
	"float": floatType, "float8": floatType, "double precision": floatType,
	"numeric": decimalType, "decimal": decimalType, "dec": decimalType,
	"text": {Kind: value.Text, Name: "text"}, "varchar": varcharType, "character varying": varcharType, "char varying": varcharType,
	"char": charType, "character": charType, "bpchar": bpcharType,
	"bytea": value.BytesType, "uuid": {Kind: value.UUID}, "json": jsonType, "jsonb": value.JSONBType,
	"date": dateType, "time": timeType, "time without time zone": timeType, "interval": intervalType,
	"timestamp": timestampType, "timestamp without time zone": timestampType,
	"timestamptz": instantType, "timestamp with time zone": instantType,
}

func noType(name syntax.TypeName) error {
	switch {
	case name.Array:
		return kernel.Unsupportedf("a cast to %s[] is not supported", name.Name)
	case len(name.Args) > 0:
		return kernel.Unsupportedf("a cast to %s with the modifiers %v is not supported", name.Name, name.Args)
	}
	return kernel.Unsupportedf("a cast to %s is not supported", name.Name)
}

// withModifiers adds the modifiers of name, such as a length, to its type t. It reports
// false for those that t does not take.
func withModifiers(t value.Type, name syntax.TypeName) (value.Type, bool) {
	const maxLength = 10 << 20
	if len(name.Args) == 0 {
		return t, !name.Array
	}
	n, single := name.Args[0], len(name.Args) == 1 && !name.Array
	switch {
	case t.Kind == value.Decimal && !t.Unsigned && len(name.Args) <= 2:
		scale := modifier(name, 1)
		t.Precision, t.Scale = int32(n), int32(scale)
		return t, !name.Array && n >= 1 && max(n, scale) <= kernel.MaxResultScale
	case t.Kind == value.Text && name.Name != "text":
		t.Length, t.Padded = int32(n), isChar(t)
		return t, single && n >= 1 && n <= maxLength
	case name.Name == "float":
		t.Size = 4
		if n > 24 {
			t.Size = 8
		}
		return t, single && n >= 1 && n <= 53
	}
	return t, single && hasClock(t.Kind)
}

// modifier returns modifier i of name, or 0 if it does not have that many.
func modifier(name syntax.TypeName, i int) int {
	if i < len(name.Args) {
		return name.Args[i]
	}
	return 0
}

func hasClock(k value.Kind) bool {
	return k == value.Time || k == value.Timestamp || k == value.TimestampTZ
}

// Cast is CAST(e AS name).
func (b Builder) Cast(e *expr.Expr, name syntax.TypeName) (*expr.Expr, error) {
	if b.mysql() {
		return b.mysqlCast(e, name)
	}
	if name.Array {
		return b.arrayCast(e, name)
	}
	if t, nested := value.BuiltinNested(name.Name); nested && name.Args == nil {
		return b.nestedCast(e, t)
	}
	if words := strings.Fields(name.Name); len(words) > 1 && words[0] == "interval" || name.Name == "interval" && len(name.Args) == 1 {
		return b.intervalCast(e, words[1:], name.Args)
	}
	t, known := postgresTypes[name.Name]
	if !known {
		return b.memberCast(e, name)
	}
	t, ok := withModifiers(t, name)
	switch e = withoutZonedTime(e, t); {
	case !ok:
		return nil, noType(name)
	case t.Kind == value.Text:
		return b.textCast(e, t)
	case e.Type.Enum.IsPostgres(), t.Kind == value.Bytes && e.Type.Charset != "":
		return nil, kernel.CannotCast(e.Type, t)
	case e.Type.Kind == value.Text && !isOpen(e) && kernel.IsTemporal(t.Kind):
		e = typedText(e, t)
	}
	e, err := b.convert(jsonbAs(e, t), t)
	if err == nil && hasClock(t.Kind) && len(name.Args) == 1 {
		e = expr.Call("round_seconds", t, e, intConst(int64(name.Args[0])))
	}
	return e, err
}

// intervalCast casts to an interval that has fields, such as DAY TO HOUR, or a precision.
func (b Builder) intervalCast(e *expr.Expr, fields []string, precision []int) (*expr.Expr, error) {
	if len(fields) == 0 {
		fields = []string{"second"}
	}
	// Only in a literal do the fields say what bare numbers mean.
	if isOpen(e) && e.Op == expr.OpConst && e.Type.Kind == value.Text {
		text, ok := datetext.WithUnits(e.Value.Str, fields)
		if !ok {
			return nil, kernel.Unsupportedf("INTERVAL %.80q %s is not supported: write its units", text, strings.ToUpper(strings.Join(fields, " ")))
		}
		e = expr.Const(value.OfText(text), e.Type)
	}
	e, err := b.Cast(e, syntax.TypeName{Name: "interval"})
	if err != nil {
		return nil, err
	}
	digits := int64(6)
	if len(precision) > 0 {
		digits = int64(precision[0])
	}
	return expr.Call("interval_fields", intervalType, e, expr.TextConst(fields[len(fields)-1]), intConst(digits)), nil
}

// memberCast casts to an enum, to citext or to a composite type.
func (b Builder) memberCast(e *expr.Expr, name syntax.TypeName) (*expr.Expr, error) {
	if b.TypeNamed == nil || name.Array || len(name.Args) > 0 {
		return nil, noType(name)
	}
	t, known := b.TypeNamed(name.Name)
	switch {
	case !known:
		return nil, noType(name)
	case t.Is(value.RowForm):
		return b.rowCast(e, t)
	case t.Caseless:
		e, err := b.textCast(e, textType)
		if err != nil {
			return nil, err
		}
		return expr.CastOf(e, collatedAs(value.Type{Kind: value.Text, Name: t.Name, Caseless: true}, t)), nil
	case sameLabels(e.Type, t):
		return expr.CastOf(e, enumType(t)), nil
	case !isOpen(e) && (e.Type.Kind != value.Text || e.Type.Enum.IsPostgres() && e.Type.Home == t.Home):
		return nil, kernel.CannotCast(e.Type, t)
	}
	return asLabel(asPatternSubject(e), t)
}

// textCast casts to text, varchar or char.
func (b Builder) textCast(e *expr.Expr, to value.Type) (*expr.Expr, error) {
	if isNested(e) {
		e = castText(e)
	}
	t, err := b.inheritCollation(to, e)
	if err != nil {
		return nil, err
	}
	if isBpchar(to) {
		e = withPadding(e)
	} else if isBpchar(e.Type) {
		e = trimmed(e)
	}
	switch from := e.Type; {
	case isOpen(e) && to.Length == 0:
		return coerce(e, t)
	case isOpen(e):
		if e, err = coerce(e, textType); err != nil {
			return nil, err
		}
	case !kernel.Castable(from.Kind, value.Text):
		return nil, kernel.CannotCast(from, to)
	case from.Kind == value.Text && from.Enum == nil && from.Name == to.Name && from.Length == to.Length:
		return e, nil
	}
	return expr.CastOf(e, t), nil
}

// convert is coerce for a type that may declare a length or a precision.
func (b Builder) convert(e *expr.Expr, to value.Type) (*expr.Expr, error) {
	plain, err := b.inheritCollation(expr.BareType(to), e)
	if err != nil {
		return nil, err
	}
	if to.Kind != value.Decimal || isOpen(e) {
		if e, err = coerce(e, plain); err != nil {
			return nil, err
		}
	}
	switch to.Kind {
	case value.Text:
		plain.Length, plain.Padded = to.Length, to.Padded
	case value.Decimal:
		plain.Precision, plain.Scale, plain.Unsigned = to.Precision, to.Scale, to.Unsigned
	}
	switch {
	case !kernel.Castable(e.Type.Kind, to.Kind) && e.Type.Kind != to.Kind:
		return nil, kernel.CannotCast(e.Type, to)
	case e.Type.Kind == to.Kind && plain.Length == 0 && plain.Precision == 0 && e.Type.Precision == 0 && !e.Type.Padded && !plain.Padded && e.Type.Unsigned == plain.Unsigned:
		return e, nil
	}
	return expr.CastOf(e, plain), nil
}

// Assign converts e for storing in a column of type to.
func (b Builder) Assign(e *expr.Expr, to value.Type) (*expr.Expr, error) {
	var err error
	switch from := e.Type.Kind; {
	case to.Parts != nil:
		return b.assignNested(e, to)
	case to.Kind == value.Text && isNested(e) && !b.mysql():
		e = castText(e)
	case b.mysql():
		e, err = mysqlStored(e, to)
	case isBpchar(to):
		return coerce(withPadding(e), bpcharType)
	case to.Kind == value.JSON && isDeclaredJSON(e):
	case !isOpen(e) && from == value.Text && to.Kind != value.Text && to.Kind != value.UUID:
		err = fmt.Errorf("the column is of type %s but the expression is of type %s", to, e.Type)
	}
	switch {
	case err != nil:
		return nil, err
	case to.Kind != value.Text:
		return b.convert(e, to)
	}
	// A cast would cut text short in silence. The member checks what depends on the row.
	if e, err = coerce(e, textType); err != nil || to.Length == 0 || !e.IsConstant() {
		return e, err
	}
	return expr.Call("fit_length", textType, e, intConst(int64(to.Length))), nil
}

var mysqlTypeNames = map[value.Kind]string{
	value.Null: "NULL", value.Bool: "TINYINT", value.Int: "BIGINT", value.Float: "DOUBLE", value.Decimal: "DECIMAL",
	value.Text: "VARCHAR", value.Bytes: "VARBINARY", value.Timestamp: "DATETIME", value.TimestampTZ: "TIMESTAMP", value.UUID: "CHAR",
}

// WithDriverName gives a type the name that the dialect's own driver would report. It is for
// computed types, and for those from a member of another dialect.
func (b Builder) WithDriverName(t value.Type) value.Type {
	own := strings.ToLower(t.Name)
	switch name, known := mysqlTypeNames[t.Kind]; {
	case t.Unsigned:
		t.Name = "UNSIGNED BIGINT"
	case b.mysql() && t.Kind == value.Text && t.Padded:
		t.Name, t.Padded = "CHAR", false
	case b.mysql() && t.Kind == value.Float && t.Size == 4:
		t.Name = "FLOAT"
	case b.mysql() && known:
		t.Name = name
	case b.mysql() && t.Kind == value.JSON:
		t.Name = "JSON"
	case t.Kind == value.Text && own == "char" && t.Length > 0:
		t.Name, t.Padded = "BPCHAR", true
	case own == "varchar" && t.Home != "":
		// Programs know another dialect's varchar as TEXT.
		t.Name, t.Length = "TEXT", 0
	case t.Kind == value.Text && !t.Padded && (own == "varchar" || t.Length > 0):
		t.Name = "VARCHAR"
	case own == "name" && t.Home == "":
		t.Name = "NAME"
	case t.Kind == value.Opaque || t.IsJSONB():
	default:
		t.Name = ""
		t.Name = t.DatabaseName()
	}
	return t
}
