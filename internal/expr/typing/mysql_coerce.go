package typing

import (
	"cmp"
	"math"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// mysqlTyped gives a parameter the type of its argument.
func mysqlTyped(e *expr.Expr) *expr.Expr {
	switch {
	case isBytesLiteral(e):
		return expr.Const(e.Value, e.Type)
	case !e.Type.Untyped || e.Type.Kind == value.Null:
		return e
	case e.Type.Kind == value.Text:
		return e.WithType(mysqlTextType)
	case e.Type.Kind == value.Bytes:
		return e.WithType(value.BytesType)
	case e.Type.Unsigned:
		return e.WithType(kernel.UnsignedType)
	}
	return e.WithType(expr.BareType(e.Type))
}

func cannotUse(e *expr.Expr, as string) error {
	return kernel.Unsupportedf("using a value of type %s as %s is not supported", e.Type, as)
}

// asString takes a byte slice that the application passed for text.
func asString(e *expr.Expr) *expr.Expr {
	if e.Op == expr.OpParam && e.Type.Kind == value.Bytes {
		return e.WithType(mysqlTextType)
	}
	if isBytesLiteral(e) {
		return e
	}
	return mysqlTyped(e)
}

// mysqlNumber is e as an Int, a Decimal or a Float.
func mysqlNumber(e *expr.Expr) (*expr.Expr, error) {
	if hasNumber(e) {
		n, err := ownNumber(e)
		if err != nil || e.Type.Enum == nil || e.Type.Quirks.Has(value.MariaDB) {
			return n, err
		}
		return coerce(n, floatType)
	}
	switch e = asString(e); e.Type.Kind {
	case value.Int, value.Decimal, value.Float:
		return e, nil
	case value.Null, value.Bool:
		return coerce(e, value.Int8Type)
	case value.Text:
		return expr.Call("mysql_double", floatType, e), nil
	}
	if isExtracted(e) {
		return extractedNumber(e), nil
	}
	return nil, cannotUse(e, "a number")
}

// mysqlAs converts e to a type that has no modifiers.
func mysqlAs(e *expr.Expr, to value.Type) (*expr.Expr, error) {
	to.Elapsed = to.Kind == value.Time
	switch e = asString(e); {
	case e.Type.Kind == value.Null && to.Kind == value.Text:
		return coerce(e, mysqlTextType)
	case e.Type.Kind == value.Null:
		return coerce(e, to)
	case to.Kind == value.Int && e.Type.Unsigned:
		return coerce(e, value.Int8Type)
	case e.Type.Kind == to.Kind && !to.Unsigned:
		return e, nil
	case to.Kind == value.Text:
		return mysqlAsText(e)
	case to.Kind == value.Bytes:
		return mysqlAsBytes(e)
	case kernel.IsNumber(to.Kind):
		return mysqlAsNumber(e, to)
	case kernel.IsNumber(e.Type.Kind) || e.Type.Kind == value.Bool || !kernel.Castable(e.Type.Kind, to.Kind):
		return nil, cannotUse(e, to.String())
	case to.Kind.IsCalendar():
		return mysqlAsDate(e, to)
	}
	return coerce(e, to)
}

// mysqlAsBytes encodes text as its member holds it.
func mysqlAsBytes(e *expr.Expr) (*expr.Expr, error) {
	text, err := mysqlAs(e, textType)
	switch collation := e.Type.Collation; {
	case err != nil:
		return nil, err
	case kernel.CharsetOf(collation) == "latin1":
		return expr.Call("latin1_bytes", value.BytesType, text), nil
	case otherCharset.MatchString(collation):
		return nil, kernel.Unsupportedf("the bytes of text in the collation %s are not supported", collation)
	}
	return expr.Call("mysql_binary", value.BytesType, text), nil
}

func mysqlAsText(e *expr.Expr) (*expr.Expr, error) {
	e = meeting(e, textType)
	switch t := e.Type; {
	case t.Kind == value.Text:
		return e, nil
	case t.Kind == value.Float && e.Op == expr.OpConst && e.Value.Float == 0 && math.Signbit(e.Value.Float):
		return nil, kernel.Unsupportedf("using a negative zero of type double as text, on which the servers differ, is not supported")
	case t.Quirks.Has(value.OwnText):
		return nil, kernel.Unsupportedf("using a BIT or ZEROFILL column as text is not supported")
	case t.Quirks.Has(value.FixedScale):
		return expr.Call("mysql_text", mysqlTextType, e), nil
	case t.Name == "year" && t.Kind == value.Int:
		return expr.Call("mysql_lpad", mysqlTextType, expr.CastOf(e, textType), intConst(4), expr.TextConst("0")), nil
	case t.Kind == value.Bool:
		return expr.CastOf(expr.CastOf(e, value.Int8Type), mysqlTextType), nil
	case t.Kind == value.Bytes || t.Kind == value.Opaque || t.Kind == value.Float && t.Size == 4:
		return nil, cannotUse(e, "text")
	case t.Kind == value.JSON:
		return jsonAsText(e), nil
	case t.Kind == value.Float || t.Kind == value.Date || hasClock(t.Kind):
		return expr.Call("mysql_text", mysqlTextType, asWall(e)), nil
	}
	return expr.CastOf(e, mysqlTextType), nil
}

func mysqlAsNumber(e *expr.Expr, to value.Type) (*expr.Expr, error) {
	if isExtracted(e) {
		e = expr.Call("mysql_json_number", textType, e)
	}
	if isWidestBit(e.Type) && to.Kind == value.Float {
		return nil, errWidestBit
	}
	e, err := ownNumber(e)
	if err != nil {
		return nil, err
	}
	if to.Kind != value.Float && isWideText(e.Type) {
		// The servers differ on how they read its digits.
		return nil, kernel.Unsupportedf("using text in the collation %s as an exact number is not supported", e.Type.Collation)
	}
	if e.Type.Kind != value.Text || to.Kind == value.Float {
		if e, err = mysqlNumber(e); err != nil {
			return nil, err
		}
	}
	switch e = unrounded(e); {
	case e.Type.Kind == to.Kind && (!to.Unsigned || e.Type.Unsigned):
		return e, nil
	case to.Kind == value.Int || to.Unsigned:
		return expr.Call("mysql_integer", to, e), nil
	case to.Kind == value.Decimal && e.Type.Kind != value.Int:
		return expr.Call("mysql_decimal", to, e), nil
	}
	return coerce(e, to)
}

// mysqlStrings converts a list to text, or to bytes if it has any.
func mysqlStrings(list []*expr.Expr) ([]*expr.Expr, error) {
	list, err := adoptLiterals(list...)
	if err != nil {
		return nil, err
	}
	t := textType
	if slices.ContainsFunc(list, func(e *expr.Expr) bool { return e.Type.Kind == value.Bytes && e.Op != expr.OpParam }) {
		t = value.BytesType
	}
	return expr.Each(list, func(e *expr.Expr) (*expr.Expr, error) { return mysqlAs(e, t) })
}

// mysqlComparands converts the operands that PostgreSQL's rules would refuse to compare.
func mysqlComparands(l, r *expr.Expr) (l2, r2 *expr.Expr, err error) {
	if err := cmp.Or(checkBesideTime(l, r), checkBesideText(l, r)); err != nil {
		return nil, nil, err
	}
	l, r = comparedCase(meeting(l, sentAgainst(r.Type))), comparedCase(meeting(r, sentAgainst(l.Type)))
	pair, err := quirkyComparands(asString(l), asString(r))
	if err != nil {
		return nil, nil, err
	}
	pair = wallsIfMixed(unextracted(pair[0], pair[1]), unextracted(pair[1], pair[0]))
	l, r = pair[0], pair[1]
	switch a, b := l.Type.Kind, r.Type.Kind; {
	case a == b || a == value.Null || b == value.Null:
		return l, r, nil
	case a == value.Text:
		r, l, err = againstText(r, l)
	case b == value.Text:
		l, r, err = againstText(l, r)
	case a == value.Bool && b != value.Int:
		l, err = mysqlNumber(l)
	case b == value.Bool && a != value.Int:
		r, err = mysqlNumber(r)
	case a.IsCalendar() && isZeroLiteral(r):
		r = zeroDateOf(l.Type)
	case b.IsCalendar() && isZeroLiteral(l):
		l = zeroDateOf(r.Type)
	}
	if err != nil {
		return nil, nil, err
	}
	return amongDates(l, r), amongDates(r, l), nil
}

// sentAgainst is the type that a time argument meets when it is compared with one of
// type t. The driver sends text, which a number then reads as a number.
func sentAgainst(t value.Type) value.Type {
	if kernel.IsNumber(t.Kind) {
		return textType
	}
	return t
}

// againstText converts text to what it is compared with. A constant keeps every
// digit against an exact number, so that the number's index stays usable.
func againstText(e, text *expr.Expr) (e2, text2 *expr.Expr, err error) {
	to := expr.BareType(e.Type)
	switch {
	case to.Kind == value.Bool:
		return againstText(expr.CastOf(e, value.Int8Type), text)
	case kernel.IsNumber(to.Kind) && to.Kind != value.Float && text.IsConstant():
		to = decimalType
	case kernel.IsNumber(to.Kind):
		to = floatType
	case to.Kind == value.Date && partlyZeroLiteral(text) != nil:
		return e, partlyZeroLiteral(text), nil
	case to.Kind.IsCalendar():
		e = asWall(e)
		return e, narrowed(orZeroDate("compared_zero_date", text, expr.Call("mysql_datetime", timestampType, text)), e.Type), nil
	case !hasOrder(to.Kind) || to.Kind == value.UUID && !text.IsConstant():
		return e, text, nil
	}
	if text, err = mysqlAs(text, to); err != nil {
		return nil, nil, err
	}
	if to.Kind != value.Float {
		text = narrowed(text, e.Type)
	}
	return e, text, nil
}

// narrowed gives a constant the type t, if it can have that.
func narrowed(e *expr.Expr, t value.Type) *expr.Expr {
	if e.Op != expr.OpConst {
		return e
	}
	if v, ok := value.Narrow(e.Value, expr.BareType(t)); ok {
		return expr.Const(v, expr.BareType(t))
	}
	return e
}

// mysqlAlike converts the text in a list that also has numbers or dates, since
// BETWEEN, GREATEST and LEAST compare all their operands in one way.
func mysqlAlike(list []*expr.Expr) ([]*expr.Expr, error) {
	list, err := adoptLiterals(list...)
	if err := cmp.Or(err, checkBesideText(list...)); err != nil {
		return nil, err
	}
	column := slices.IndexFunc(list, func(e *expr.Expr) bool { return !e.IsConstant() })
	met := make([]*expr.Expr, len(list))
	for i, e := range list {
		if column >= 0 {
			e = meeting(e, sentAgainst(list[column].Type))
		}
		met[i] = asString(e)
	}
	list = wallsIfMixed(met...)
	at := slices.IndexFunc(list, func(e *expr.Expr) bool {
		return e.Type.Kind != value.Text && e.Type.Kind != value.Null
	})
	return expr.Each(list, func(e *expr.Expr) (*expr.Expr, error) {
		if at < 0 || e.Type.Kind != value.Text || hasNumber(e) && kernel.IsNumber(list[at].Type.Kind) {
			return e, nil
		}
		_, e, err := againstText(mysqlTyped(list[at]), e)
		return e, err
	})
}

// mysqlUnify makes text of a list whose types have nothing else in common, and
// gives all decimals the greatest scale among them.
func (b Builder) mysqlUnify(what string, list []*expr.Expr) ([]*expr.Expr, value.Type, error) {
	list, err := expr.Each(list, func(e *expr.Expr) (*expr.Expr, error) {
		if e.Type.Kind == value.Bool {
			return mysqlNumber(e)
		}
		return asString(e), nil
	})
	if err == nil {
		err = checkChoice(what, list)
	}
	if err == nil {
		list, err = alikeBinaries(what, list)
	}
	if err != nil {
		return nil, value.Type{}, err
	}
	list = wallsIfMixed(list...)
	given := list
	t, mismatch := commonType(what, list)
	switch {
	case mismatch != nil || t.Kind == value.Text:
		if list, err = mysqlStrings(list); err != nil {
			return nil, t, err
		}
		t = expr.BareType(list[0].Type)
	case t.Kind == value.Float && staysFloat(list):
		t = float4Type
	case t.Kind == value.Float && !expr.All(list, func(e *expr.Expr) bool { return isOpen(e) || e.Type.Kind == value.Float }):
		t = floatType
	}
	for _, e := range list {
		t.Scale = max(t.Scale, leastScale(e.Type)*int32(kernel.OneIf(t.Kind == value.Decimal)))
	}
	t.Quirks = sharedQuirks(t, given)
	if scale, fixed := fixedScale(list...); fixed {
		t.Size, t.Scale, t.Quirks = 8, scale, value.FixedScale
	}
	list, err = expr.Each(list, func(e *expr.Expr) (*expr.Expr, error) {
		switch {
		case t.Quirks.Has(value.FixedScale) && e.Type.Kind == value.Float:
			return fixedFloat(e, t.Scale), nil
		case t.Kind == value.Float:
			return coerce(unrounded(e), expr.BareType(t))
		case t.Kind.IsCalendar() && e.Type.Kind == value.Date && t.Kind != value.Date:
			return mysqlAsDate(e, expr.BareType(t))
		}
		converted, err := coerce(e, expr.BareType(t))
		if err == nil && leastScale(e.Type) < t.Scale {
			converted = expr.Call("pad_scale", t, converted, intConst(int64(t.Scale)))
		}
		return converted, err
	})
	if err == nil {
		t, err = b.sharedType(t, list)
	}
	for _, e := range given {
		if hasClock(t.Kind) && hasClock(e.Type.Kind) {
			t.Scale = max(t.Scale, e.Type.Scale)
		}
	}
	if what == "CASE" {
		t = pickedType(t, given)
	}
	return list, t, err
}

// leastScale is how many decimals every value of t is known to have.
func leastScale(t value.Type) int32 {
	return max(t.Scale, 0) * int32(kernel.OneIf(t.Kind == value.Decimal))
}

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
	t, ok := declare(t, name)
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
		// A literal would keep the fraction and a cast would not, and both arrive so.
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
	e = asString(meeting(e, to))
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

// meeting tells a time.Time argument of the MySQL dialect what it is compared
// with or stored in. The driver sends it as text.
func meeting(e *expr.Expr, other value.Type) *expr.Expr {
	switch {
	case e.Op != expr.OpParam || !e.Type.Kind.IsCalendar():
		return e
	case other.Kind == value.Text || other.Kind == value.Bytes:
		return e.WithType(mysqlTextType)
	case other.Kind.IsCalendar():
		return e.WithType(value.Type{Kind: max(other.Kind, value.Timestamp), Home: other.Home})
	}
	return e
}

// wallsIfMixed takes instants on the zone's clock where other dates stand beside them.
func wallsIfMixed(list ...*expr.Expr) []*expr.Expr {
	if expr.All(list, func(e *expr.Expr) bool { return e.Type.Kind == value.TimestampTZ || e.Type.Kind == value.Null }) {
		return list
	}
	amongText := expr.All(list, func(e *expr.Expr) bool {
		return isForeignInstant(e.Type) || e.Type.Kind == value.Text || e.Type.Kind == value.Null
	})
	walls := make([]*expr.Expr, len(list))
	for i, e := range list {
		walls[i] = asWall(e)
		if amongText && isForeignInstant(e.Type) {
			walls[i] = expr.Call(kernel.ForeignWall, walls[i].Type, e)
		}
	}
	return walls
}

// isForeignInstant knows a choice among MySQL's timestamps, which has no name, by its zero dates.
func isForeignInstant(t value.Type) bool {
	return t.Kind == value.TimestampTZ && t.Home != "" && t.Name != "timestamp" && !t.Quirks.Has(value.ZeroDates)
}
