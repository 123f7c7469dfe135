package expr

import (
	"fmt"
	"math"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

var mysqlBitOperators = map[string]string{"&": "mysql_and", "|": "mysql_or", "#": "mysql_xor", "<<": "mysql_shl", ">>": "mysql_shr"}

func mysqlUnary(op string, e *Expr) (*Expr, error) {
	switch op {
	case "+":
		return e, nil
	case "~":
		return mysqlBits("mysql_xor", e, Const(value.OfUnsigned(math.MaxUint64), kernel.UnsignedType))
	}
	return mysqlSigned("negate", e)
}

// mysqlSigned applies negate or abs.
func mysqlSigned(name string, e *Expr) (*Expr, error) {
	e, err := mysqlNumber(e)
	if err != nil {
		return nil, err
	}
	t := mysqlResultType(e, e)
	t.Unsigned, t.Scale = t.Unsigned && name == "abs", leastScale(e.Type)
	if e.Type.Quirks.Has(value.FixedScale) {
		return fixedFloat(apply(name, t, unrounded(fixedFloat(e, 0))), e.Type.Scale), nil
	}
	if name == "negate" && e.Type.Unsigned && !e.IsConstant() {
		return castOf(apply(name, t, e), value.Int8Type), nil
	}
	if name == "abs" {
		t.Quirks = e.Type.Quirks & value.NonNegative
	}
	if isRounded(e) {
		return apply("mysql_shown", t, apply(name, t, e.Args[0]), e.Args[1]), nil
	}
	return apply(name, t, e), nil
}

func mysqlBits(name string, l, r *Expr) (*Expr, error) {
	args, err := each([]*Expr{l, r}, func(e *Expr) (*Expr, error) {
		e, err := ownNumber(asString(e))
		switch {
		case err != nil:
			return nil, err
		case e.Type.Unsigned:
			return e, nil
		case e.Type.Kind == value.Float || e.Type.Kind == value.Text:
			// MySQL and MariaDB round these differently.
			return nil, cannotUse(e, "an operand of a bit operator")
		}
		return mysqlAs(e, value.Int8Type)
	})
	if err != nil {
		return nil, err
	}
	return apply(name, kernel.UnsignedType, args...), nil
}

func isInteger(e *Expr) bool { return e.Type.Kind == value.Int || e.Type.Unsigned }

// mysqlResultType is the type of arithmetic on two numbers.
func mysqlResultType(l, r *Expr) value.Type {
	switch {
	case l.Type.Kind == value.Float || r.Type.Kind == value.Float:
		return floatType
	case !isInteger(l) || !isInteger(r):
		return decimalType
	case l.Type.Unsigned || r.Type.Unsigned:
		return kernel.UnsignedType
	}
	return value.Int8Type
}

func (b Builder) mysqlBinary(op string, l, r *Expr) (*Expr, error) {
	if err := checkBesideTime(l, r); err != nil {
		return nil, err
	}
	_, arithmetic := arithmeticOps[op]
	switch name, bitwise := mysqlBitOperators[op]; {
	case bitwise:
		return mysqlBits(name, l, r)
	case op == "regexp":
		return b.mysqlCall(op, []*Expr{l, r})
	case op == "->" || op == "->>":
		return b.mysqlArrow(op, l, r)
	case op == "||":
		return b.mysqlCall("concat", []*Expr{l, r})
	case op == "+" && r.Type.Kind == value.Interval:
		return mysqlDateAdd("mysql_date_add", l, r)
	case op == "+" && l.Type.Kind == value.Interval:
		return mysqlDateAdd("mysql_date_add", r, l)
	case op == "-" && r.Type.Kind == value.Interval:
		return mysqlDateAdd("mysql_date_sub", l, r)
	case !arithmetic && op != "/" && op != "%" && op != "div":
		return nil, noOperator(op, l, r)
	}
	args, err := each([]*Expr{l, r}, mysqlNumber)
	if err != nil {
		return nil, fmt.Errorf("operator %s: %w", op, err)
	}
	return mysqlArithmetic(op, besideDecimal(args[0], args[1]), besideDecimal(args[1], args[0]))
}

func mysqlArithmetic(op string, l, r *Expr) (*Expr, error) {
	t := mysqlResultType(l, r)
	switch {
	case op == "div":
		return mysqlDiv(l, r)
	case t.Kind == value.Float && (isWidestBit(l.Type) || isWidestBit(r.Type)):
		return nil, errWidestBit
	case op == "*" && (isOfMySQL8(l) || isOfMySQL8(r)) && l.Op != OpCast && r.Op != OpCast && l.Type.Precision+r.Type.Precision > mysql8Digits:
		return nil, kernel.Unsupportedf("a product of type decimal with more than %d digits, which MySQL cuts, is not supported", mysql8Digits)
	case op == "-" && t.Kind == value.Decimal && !t.Unsigned && isOfMySQL8(l) && isUnsignedDecimal(l) && isUnsigned(r):
		return nil, kernel.Unsupportedf("subtracting from a DECIMAL UNSIGNED is not supported; cast it")
	case op == "/" && t.Kind != value.Float:
		t = decimalType
	case op == "%" && t.Unsigned && !l.Type.Unsigned:
		t = decimalType
	case op == "%" && t.Kind == value.Int:
		t.Quirks = l.Type.Quirks & value.NonNegative
	case t.Kind == value.Int && (isUnsigned(l) || isUnsigned(r)):
		t = unsignedResult(op, l, r)
	}
	args, err := each([]*Expr{unrounded(l), unrounded(r)}, func(e *Expr) (*Expr, error) { return asKind(e, bare(t)) })
	if err != nil {
		return nil, err
	}
	most, exceeds := mostDecimals(l, r), false
	if t.Kind == value.Decimal {
		scale := combineScales(op, intConst(int64(leastScale(l.Type))), intConst(int64(leastScale(r.Type)))).Value.Int
		t.Scale, exceeds = int32(min(scale, most)), scale > most
		if most == mysql8MaxScale && !t.Unsigned {
			t.Quirks |= value.MySQL8
		}
	}
	var e *Expr
	switch {
	case op == "/" && t.Kind == value.Decimal:
		e = &Expr{Op: OpFunc, Name: "mysql_divide", Type: t, Args: args}
	case op == "/" || op == "%":
		e = apply(op, t, args[0], apply("nonzero", bare(args[1].Type), args[1]))
	default:
		e = fold(&Expr{Op: arithmeticOps[op], Type: t, Args: args})
	}
	if scale, fixed := fixedScale(l, r); fixed && l.Op != OpParam && r.Op != OpParam {
		return fixedFloat(e, scale+int32(kernel.MySQLExtraScale*kernel.OneIf(op == "/"))), nil
	}
	if t.Kind != value.Decimal || op != "/" && !isRounded(l) && !isRounded(r) && !exceeds {
		return e, nil
	}
	scale := combineScales(op, shownScale(l), shownScale(r))
	if most == mysql8MaxScale {
		scale = leastInt(scale, intConst(most))
	}
	shown := &Expr{Op: OpFunc, Name: "mysql_shown", Type: t, Args: []*Expr{e, scale}}
	return shown, repeatable(l, r)
}

// MySQL computes with more digits of a quotient than it shows: 1/3*3 is 1.0000.
// So such a value is mysql_shown(exact, scale), and arithmetic reaches inside.
func isRounded(e *Expr) bool { return e.Op == OpFunc && e.Name == "mysql_shown" }

func unrounded(e *Expr) *Expr {
	if isRounded(e) {
		return e.Args[0]
	}
	return e
}

func shownScale(e *Expr) *Expr {
	switch {
	case isRounded(e):
		return e.Args[1]
	case isInteger(e) || e.Type.Precision > 0:
		return intConst(int64(leastScale(e.Type)))
	}
	return apply("scale", value.Int8Type, e)
}

// combineScales is the scale of a result, from those of its operands.
func combineScales(op string, l, r *Expr) *Expr {
	switch op {
	case "/":
		r = intConst(kernel.MySQLExtraScale)
	case "+", "-", "%":
		return apply("greatest", value.Int8Type, textConst(""), l, r)
	}
	return fold(&Expr{Op: OpAdd, Type: value.Int8Type, Args: []*Expr{l, r}})
}

func leastInt(l, r *Expr) *Expr { return apply("least", value.Int8Type, textConst(""), l, r) }

func mysqlDiv(l, r *Expr) (*Expr, error) {
	t := value.Int8Type
	if isUnsigned(l) || isUnsigned(r) {
		t = kernel.UnsignedType
	}
	ints := l.Type.Kind == value.Int && r.Type.Kind == value.Int
	if ints && t.Unsigned {
		t = unsignedResult("div", l, r)
	}
	if ints && !t.Unsigned {
		return apply("/", t, l, apply("nonzero", bare(r.Type), r)), nil
	}
	args, err := each([]*Expr{l, r}, func(e *Expr) (*Expr, error) { return mysqlAs(unrounded(e), decimalType) })
	if err != nil {
		return nil, err
	}
	return castOf(apply("div", decimalType, args[0], apply("nonzero", decimalType, args[1])), t), nil
}
