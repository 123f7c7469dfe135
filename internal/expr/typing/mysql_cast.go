package typing

import (
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

var mysqlTypes = map[string]value.Type{
	"signed": value.Int8Type, "signed integer": value.Int8Type, "signed int": value.Int8Type,
	"integer": value.Int8Type, "int": value.Int8Type,
	"unsigned": kernel.UnsignedType, "unsigned integer": kernel.UnsignedType, "unsigned int": kernel.UnsignedType,
	"decimal": {Kind: value.Decimal, Precision: 10}, "dec": {Kind: value.Decimal, Precision: 10},
	"double": floatType, "double precision": floatType, "real": floatType, "float": float4Type,
	"char": textType, "character": textType, "nchar": textType, "varchar": textType, "binary": value.BytesType,
	"date": dateType, "time": {Kind: value.Time, Elapsed: true}, "datetime": timestampType, "timestamp": timestampType,
}

func (b Builder) mysqlCast(e *expr.Expr, name syntax.TypeName) (*expr.Expr, error) {
	t, known := mysqlTypes[name.Name]
	t, ok := withModifiers(t, name)
	if !known || !ok {
		return nil, noType(name)
	}
	if e = asString(e); t.Kind == value.Text && isBytesLiteral(e) {
		var err error
		if e, err = literalText(e, mysqlTextType); err != nil {
			return nil, err
		}
	}
	if t.Kind == value.Bytes && e.Type.Quirks.Has(value.OwnOrder) {
		return nil, cannotUse(e, "bytes")
	}
	if t.Kind == value.Int && e.Type.Quirks.Has(value.NonNegative) {
		return expr.CastOf(e, t), nil
	}
	if t.Kind == value.Int && e.Type.Unsigned {
		return expr.Call("mysql_integer", t, e), nil
	}
	if isExtracted(e) && (t.Kind == value.Int || t.Unsigned) {
		e = jsonAsText(e)
	}
	if t.Kind.IsCalendar() {
		e = withoutRejectedZero(e)
	}
	plain := expr.BareType(t)
	plain.Unsigned = t.Unsigned
	if t.Kind == value.Decimal {
		e = unrounded(e)
	}
	e, err := mysqlAs(e, plain)
	switch {
	case err != nil:
		return nil, err
	case t.Kind == value.Text:
		// The result has the connection's collation, as a literal has.
		text := mysqlTextType
		text.Length = t.Length
		return expr.CastOf(e, text), nil
	case t.Kind == value.Time && name.Args == nil && e.Value.Int%value.Second != 0:
		// A literal would keep the fraction and a cast would not, and the parser gives both as a cast.
		return nil, kernel.Unsupportedf("a TIME constant with a fraction of a second is not supported; use CAST('%s' AS TIME(6))", e.Value)
	case hasClock(t.Kind) && name.Name != "timestamp":
		// Only the literal TIMESTAMP '...' has that name, and it keeps its digits.
		t.Scale = int32(min(modifier(name, 0), 6))
		return expr.Call("trunc_seconds", t, e, intConst(int64(t.Scale))), nil
	}
	return b.convert(e, t)
}

// mysqlStored prepares e for a column as strict mode does: text must be wholly
// of the column's type, so the usual cast reads it.
func mysqlStored(e *expr.Expr, to value.Type) (*expr.Expr, error) {
	e = asString(timeArgumentFor(e, to))
	if stored, err := quirkyStored(e, to); stored != nil || err != nil {
		return stored, err
	}
	switch {
	case to.Kind.IsCalendar() && isZeroLiteral(e):
		return zeroDateOf(to), nil
	case isForeignInstant(to) && e.Type.Kind == value.Text:
		return expr.Call("foreign_instant", instantType, e), nil
	case roundsIntoDays(to) && (e.Type.Kind == value.Text || e.Type.Kind == value.Timestamp):
		date, err := mysqlAs(e, dateType)
		if err != nil {
			return nil, err
		}
		return expr.Call("coalesce", dateType, expr.Call("carried_date", dateType, e), date), nil
	case to.Kind == value.Text || to.Kind == value.Bytes, to.Kind.IsCalendar() && (e.Type.Kind == value.Text || e.Type.Kind == value.Date):
		return mysqlAs(e, expr.BareType(to))
	case to.Kind == value.Opaque && e.Type.Kind == value.Text && (e.Op == expr.OpConst || e.Op == expr.OpParam):
		return e.WithType(value.Type{Kind: value.Text, Untyped: true}), nil
	case e.Type.Kind == value.Bool && to.Kind != value.Bool:
		return mysqlNumber(e)
	}
	return unrounded(e), nil
}

// quirkyStored prepares e for a column that reads it in a way of its own. It returns
// nil for any other.
func quirkyStored(e *expr.Expr, to value.Type) (*expr.Expr, error) {
	isString := e.Type.Kind == value.Text || e.Type.Kind == value.Bytes
	switch {
	case to.Name == "bit" && kernel.IsNumber(to.Kind) && isString:
		return expr.Call("mysql_bits", kernel.UnsignedType, e), nil
	case to.Name == "year" && to.Kind == value.Int && e.Type.Kind == value.Text && !hasOwnNumber(e):
		return expr.Call("stored_year", textType, e), nil
	case (kernel.IsNumber(to.Kind) || to.Kind == value.Bool) && hasOwnNumber(e):
		return ownNumber(e)
	case to.Kind == value.Text && isBytesLiteral(e):
		return literalText(e, to)
	case to.Enum != nil && !to.Enum.IsPostgres() && (kernel.IsNumber(e.Type.Kind) || e.Type.Kind == value.Bool):
		if !isInteger(e) && e.Type.Kind != value.Bool || to.Enum.Labels == nil {
			return nil, cannotUse(e, "the number of a label")
		}
		return expr.Call("enum_label", value.Type{Kind: value.Text, Enum: to.Enum}, e), nil
	}
	return nil, nil
}

// ForStorage makes e fail on a division by zero and on text that is not wholly a
// number, as MySQL does in a value that is to be stored.
func ForStorage(e *expr.Expr) *expr.Expr {
	return e.Rewrite(func(n *expr.Expr) *expr.Expr {
		if readsNumber(n) {
			text := ForStorage(n.Args[0])
			return expr.Call(n.Name, n.Type, expr.Call("wholly_number", text.Type, text))
		}
		if n.Op != expr.OpFunc || len(n.Args) != 2 {
			return nil
		}
		name, divisor := n.Name, n.Args[1]
		switch {
		case name == "mysql_divide":
			name = "mysql_divide_strictly"
		case (name == "/" || name == "%" || name == "div") && divisor.Op == expr.OpFunc && divisor.Name == "nonzero":
			divisor = divisor.Args[0]
		default:
			return nil
		}
		return &expr.Expr{Op: expr.OpFunc, Name: name, Type: n.Type, Args: []*expr.Expr{ForStorage(n.Args[0]), ForStorage(divisor)}}
	})
}

// readsNumber reports whether e takes the number that text starts with.
func readsNumber(e *expr.Expr) bool {
	if e.Op != expr.OpFunc || e.Name != "mysql_double" && e.Name != "mysql_decimal" && e.Name != "mysql_integer" {
		return false
	}
	return e.Args[0].Type.Kind == value.Text && e.Args[0].Name != "mysql_json_number"
}
