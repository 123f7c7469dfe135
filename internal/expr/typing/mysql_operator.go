package typing

import (
	"fmt"
	"math"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

var mysqlBitOperators = map[string]string{"&": "mysql_and", "|": "mysql_or", "#": "mysql_xor", "<<": "mysql_shl", ">>": "mysql_shr"}

func mysqlUnary(op string, e *expr.Expr) (*expr.Expr, error) {
	switch op {
	case "+":
		return e, nil
	case "~":
		return mysqlBits("mysql_xor", e, expr.Const(value.OfUnsigned(math.MaxUint64), kernel.UnsignedType))
	}
	return mysqlSigned("negate", e)
}

// mysqlSigned applies negate or abs.
func mysqlSigned(name string, e *expr.Expr) (*expr.Expr, error) {
	e, err := mysqlNumber(e)
	if err != nil {
		return nil, err
	}
	t := mysqlResultType(e, e)
	t.Unsigned, t.Scale = t.Unsigned && name == "abs", leastScale(e.Type)
	if e.Type.Quirks.Has(value.FixedScale) {
		return fixedFloat(expr.Call(name, t, unrounded(fixedFloat(e, 0))), e.Type.Scale), nil
	}
	if name == "negate" && e.Type.Unsigned && !e.IsConstant() {
		return expr.CastOf(expr.Call(name, t, e), value.Int8Type), nil
	}
	if name == "abs" {
		t.Quirks = e.Type.Quirks & value.NonNegative
	}
	if isRounded(e) {
		return expr.Call("mysql_shown", t, expr.Call(name, t, e.Args[0]), e.Args[1]), nil
	}
	return expr.Call(name, t, e), nil
}

func mysqlBits(name string, l, r *expr.Expr) (*expr.Expr, error) {
	args, err := expr.MapList([]*expr.Expr{l, r}, func(e *expr.Expr) (*expr.Expr, error) {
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
	return expr.Call(name, kernel.UnsignedType, args...), nil
}

func isInteger(e *expr.Expr) bool { return e.Type.Kind == value.Int || e.Type.Unsigned }

// mysqlResultType is the type of arithmetic on two numbers.
func mysqlResultType(l, r *expr.Expr) value.Type {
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

func (b Builder) mysqlBinary(op string, l, r *expr.Expr) (*expr.Expr, error) {
	if err := checkBesideTime(l, r); err != nil {
		return nil, err
	}
	_, arithmetic := arithmeticOps[op]
	switch name, bitwise := mysqlBitOperators[op]; {
	case bitwise:
		return mysqlBits(name, l, r)
	case op == "regexp":
		return b.mysqlCall(op, []*expr.Expr{l, r})
	case op == "->" || op == "->>":
		return b.mysqlArrow(op, l, r)
	case op == "||":
		return b.mysqlCall("concat", []*expr.Expr{l, r})
	case op == "+" && r.Type.Kind == value.Interval:
		return mysqlDateAdd("mysql_date_add", l, r)
	case op == "+" && l.Type.Kind == value.Interval:
		return mysqlDateAdd("mysql_date_add", r, l)
	case op == "-" && r.Type.Kind == value.Interval:
		return mysqlDateAdd("mysql_date_sub", l, r)
	case !arithmetic && op != "/" && op != "%" && op != "div":
		return nil, noOperator(op, l, r)
	}
	args, err := expr.MapList([]*expr.Expr{l, r}, mysqlNumber)
	if err != nil {
		return nil, fmt.Errorf("operator %s: %w", op, err)
	}
	return mysqlArithmetic(op, besideDecimal(args[0], args[1]), besideDecimal(args[1], args[0]))
}

func mysqlArithmetic(op string, l, r *expr.Expr) (*expr.Expr, error) {
	t := mysqlResultType(l, r)
	switch {
	case op == "div":
		return mysqlDiv(l, r)
	case t.Kind == value.Float && (isWidestBit(l.Type) || isWidestBit(r.Type)):
		return nil, errWidestBit
	case op == "*" && (isMySQL8(l) || isMySQL8(r)) && l.Op != expr.OpCast && r.Op != expr.OpCast && l.Type.Precision+r.Type.Precision > mysql8Digits:
		return nil, kernel.Unsupportedf("a product of type decimal with more than %d digits, which MySQL cuts, is not supported", mysql8Digits)
	case op == "-" && t.Kind == value.Decimal && !t.Unsigned && isMySQL8(l) && isUnsignedDecimal(l) && isUnsigned(r):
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
	args, err := expr.MapList([]*expr.Expr{unrounded(l), unrounded(r)}, func(e *expr.Expr) (*expr.Expr, error) { return asKind(e, expr.BareType(t)) })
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
	var e *expr.Expr
	switch {
	case op == "/" && t.Kind == value.Decimal:
		e = &expr.Expr{Op: expr.OpFunc, Name: "mysql_divide", Type: t, Args: args}
	case op == "/" || op == "%":
		e = expr.Call(op, t, args[0], expr.Call("nonzero", expr.BareType(args[1].Type), args[1]))
	default:
		e = expr.Fold(&expr.Expr{Op: arithmeticOps[op], Type: t, Args: args})
	}
	if scale, fixed := fixedScale(l, r); fixed && l.Op != expr.OpParam && r.Op != expr.OpParam {
		if op == "/" {
			scale += kernel.MySQLExtraScale
		}
		return fixedFloat(e, scale), nil
	}
	if t.Kind != value.Decimal || op != "/" && !isRounded(l) && !isRounded(r) && !exceeds {
		return e, nil
	}
	scale := combineScales(op, shownScale(l), shownScale(r))
	if most == mysql8MaxScale {
		scale = leastInt(scale, intConst(most))
	}
	shown := &expr.Expr{Op: expr.OpFunc, Name: "mysql_shown", Type: t, Args: []*expr.Expr{e, scale}}
	return shown, checkRepeatable(l, r)
}

// isRounded reports whether e is mysql_shown(exact, scale). MySQL computes with more
// digits of a quotient than it shows, so that 1/3*3 is 1.0000. Further arithmetic
// therefore uses the exact value inside.
func isRounded(e *expr.Expr) bool { return e.Op == expr.OpFunc && e.Name == "mysql_shown" }

func unrounded(e *expr.Expr) *expr.Expr {
	if isRounded(e) {
		return e.Args[0]
	}
	return e
}

func shownScale(e *expr.Expr) *expr.Expr {
	switch {
	case isRounded(e):
		return e.Args[1]
	case isInteger(e) || e.Type.Precision > 0:
		return intConst(int64(leastScale(e.Type)))
	}
	return expr.Call("scale", value.Int8Type, e)
}

// combineScales is the scale of a result, from those of its operands.
func combineScales(op string, l, r *expr.Expr) *expr.Expr {
	switch op {
	case "/":
		r = intConst(kernel.MySQLExtraScale)
	case "+", "-", "%":
		return expr.Call("greatest", value.Int8Type, expr.TextConst(""), l, r)
	}
	return expr.Fold(&expr.Expr{Op: expr.OpAdd, Type: value.Int8Type, Args: []*expr.Expr{l, r}})
}

func leastInt(l, r *expr.Expr) *expr.Expr {
	return expr.Call("least", value.Int8Type, expr.TextConst(""), l, r)
}

func mysqlDiv(l, r *expr.Expr) (*expr.Expr, error) {
	t := value.Int8Type
	if isUnsigned(l) || isUnsigned(r) {
		t = kernel.UnsignedType
	}
	ints := l.Type.Kind == value.Int && r.Type.Kind == value.Int
	if ints && t.Unsigned {
		t = unsignedResult("div", l, r)
	}
	if ints && !t.Unsigned {
		return expr.Call("/", t, l, expr.Call("nonzero", expr.BareType(r.Type), r)), nil
	}
	args, err := expr.MapList([]*expr.Expr{l, r}, func(e *expr.Expr) (*expr.Expr, error) { return mysqlAs(unrounded(e), decimalType) })
	if err != nil {
		return nil, err
	}
	return expr.CastOf(expr.Call("div", decimalType, args[0], expr.Call("nonzero", decimalType, args[1])), t), nil
}
