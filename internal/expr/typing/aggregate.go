package typing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// Aggregate checks an aggregate call. The last argument of group_concat is its separator.
func (b Builder) Aggregate(name string, args []*expr.Expr, distinct bool) (expr.Aggregate, error) {
	canonical, supported := expr.CanonicalAggregate(b.Dialect, name)
	if !supported {
		return expr.Aggregate{}, kernel.Unsupportedf("the aggregate %s is not supported", name)
	}
	a := expr.Aggregate{Name: canonical, Type: value.Int8Type, Distinct: distinct, MySQL: b.mysql()}
	var compared []*expr.Expr
	var err error
	switch n := len(args); {
	case a.IsOrderedSet():
		err = kernel.Unsupportedf("the aggregate %s is not supported without WITHIN GROUP", name)
	case name == "count" && n == 0 && !distinct:
	case name == "count" && n > 1 && distinct && b.mysql():
		if compared, err = expr.MapList(args, b.Settle); err == nil {
			a.Args = compared[:1:1]
		}
	case name == "string_agg" && n == 2:
		a.Args, a.Type, err = b.stringAgg(args)
		compared = a.Args
	case name == "group_concat" && n >= 2:
		if a.Args, a.Type, err = b.groupConcat(args); err == nil {
			compared, err = expr.MapList(args[:n-1], b.Settle)
		}
	case a.IsRegression() && n == 2:
		a.Args, a.Type, err = regressionOperands(a, args)
		compared = a.Args
	case name == "json_objectagg" && n == 2 && !distinct:
		return b.mysqlObjectAgg(a, args[0], args[1])
	case a.MakesObject() && n == 2 && !b.mysql():
		if compared, err = expr.MapList(args, b.Settle); err == nil {
			a.Args, a.Type, err = objectOperands(name, compared[0], compared[1])
		}
	case n == 1 && !a.TakesSeparator() && !a.IsRegression() && !a.MakesObject():
		a.Args = make([]*expr.Expr, 1)
		a.Args[0], a.Type, err = b.aggregateOperand(a, args[0])
		compared = a.Args
		if a.IsList() && args[0].Type.Kind == value.Opaque && !isOpen(args[0]) {
			// Its text or its JSON would be sorted otherwise.
			compared = args
		}
		if name == "json_agg" && isArrayOrRow(args[0].Type) {
			a.Variant = expr.InLines
		}
	default:
		err = noFunction(name, args)
	}
	if err != nil {
		return expr.Aggregate{}, err
	}
	if !distinct && name != "min" && name != "max" {
		return a, nil
	}
	// PostgreSQL sorts what a list makes distinct, and so does group_concat.
	ordering := name == "min" || name == "max" || a.IsList() || a.TakesSeparator()
	keys, err := expr.MapList(compared, func(e *expr.Expr) (*expr.Expr, error) { return b.comparisonKey(ordering, e) })
	if err != nil {
		return expr.Aggregate{}, fmt.Errorf("%s: %w", name, err)
	}
	if !slices.Equal(keys, a.Args) {
		a.Args = append(a.Args, keys...)
	}
	return a, nil
}

// aggregateOperand converts the only operand of an aggregate, and returns the type of the
// result.
func (b Builder) aggregateOperand(a expr.Aggregate, e *expr.Expr) (*expr.Expr, value.Type, error) {
	switch {
	case a.Name == "bool_and" || a.Name == "bool_or":
		e, err := b.Condition(e)
		return e, value.BoolType, err
	case a.Name == "range_agg" || a.Name == "range_intersect_agg":
		return rangeOperand(a.Name, e)
	case a.IsList():
		return b.listOperand(a.Name, e)
	case a.IsBitwise():
		return b.bitwiseOperand(a.Name, e)
	case a.Name == "sum" || a.Name == "avg" || a.IsVariance():
		return b.sumOperand(a, e)
	}
	e, err := b.Settle(e)
	if err != nil || a.Name == "count" {
		return e, value.Int8Type, err
	}
	if isNetwork(e) {
		e = asNetwork(e, inetType) // A cidr has no min and max of its own.
	}
	t := e.Type
	switch {
	case t.Is(value.RowForm), isRange(e):
		return nil, t, noFunction(a.Name, []*expr.Expr{e})
	case t.Enum == nil:
	case b.mysql():
		t.Enum, t.Quirks = nil, t.Quirks|value.OwnNumber
	case t.Enum.Kind == value.PostgresEnumDomain:
		return nil, t, kernel.Unsupportedf("%s of a domain over the enum %s is not supported; cast it to %[2]s", a.Name, t.Name)
	}
	return e, t, nil
}

func (b Builder) bitwiseOperand(name string, e *expr.Expr) (*expr.Expr, value.Type, error) {
	if b.mysql() {
		e, err := mysqlBits("mysql_or", e, intConst(0))
		return e, kernel.UnsignedType, err
	}
	e, err := b.Settle(e)
	switch {
	case err != nil:
		return nil, value.Type{}, err
	case e.Type.Kind != value.Int:
		return nil, value.Type{}, noFunction(name, []*expr.Expr{e})
	}
	return e, expr.BareType(e.Type), nil
}

// sumOperand is aggregateOperand for sums, averages and variances.
func (b Builder) sumOperand(a expr.Aggregate, e *expr.Expr) (*expr.Expr, value.Type, error) {
	settle := b.Settle
	if b.mysql() {
		settle = mysqlNumber
	}
	e, err := settle(e)
	if err != nil {
		return nil, value.Type{}, err
	}
	switch k := e.Type.Kind; {
	case (k == value.Interval || k == value.Time) && !a.IsVariance():
		e, err = coerce(e, intervalType)
		return e, intervalType, err
	case !kernel.IsNumber(k):
		return nil, value.Type{}, noFunction(a.Name, []*expr.Expr{e})
	case a.IsVariance() && b.mysql():
		// The type's Scale is the decimals to show, or 0 for all.
		t := floatType
		if k != value.Float {
			t.Scale = leastScale(e.Type) + kernel.MySQLExtraScale
		}
		e, err = mysqlAs(e, floatType)
		return e, t, err
	}
	return e, b.sumType(a.Name != "sum", e.Type), nil
}

func (b Builder) sumType(average bool, t value.Type) value.Type {
	switch {
	case t.Kind == value.Float && (average || b.mysql()):
		return floatType
	case t.Kind == value.Float:
		return expr.BareType(t)
	case b.mysql():
		scale := leastScale(t)
		if average {
			scale += kernel.MySQLExtraScale
		}
		return value.Type{Kind: value.Decimal, Name: "decimal", Scale: scale, Quirks: t.Quirks & value.MySQL8}
	case t.Kind == value.Int && kernel.Width(t) < 8 && !average:
		return value.Int8Type
	}
	return decimalType
}

func (b Builder) stringAgg(args []*expr.Expr) ([]*expr.Expr, value.Type, error) {
	t := value.TextType
	if slices.ContainsFunc(args, func(e *expr.Expr) bool { return !isOpen(e) && e.Type.Kind == value.Bytes }) {
		t = value.BytesType
	}
	if !expr.All(args, func(e *expr.Expr) bool { return isOpen(e) || e.Type.Kind == t.Kind && !e.Type.Enum.IsPostgres() }) {
		return nil, t, noFunction("string_agg", args)
	}
	args, err := expr.MapList(args, func(e *expr.Expr) (*expr.Expr, error) { return coerce(e, t) })
	if err == nil {
		t, err = b.inheritCollation(t, args...)
	}
	return args, t, err
}

// listOperand is aggregateOperand for the aggregates that make an array or JSON. It
// refuses a value unless we are sure how the server writes it there.
func (b Builder) listOperand(name string, e *expr.Expr) (*expr.Expr, value.Type, error) {
	if b.mysql() && e.Type.Kind == value.Bool {
		return e, value.Type{Kind: value.JSON}, nil
	}
	e, err := b.Settle(e)
	if err == nil && name != "array_agg" {
		e, err = asDocumentItem(e, name == "jsonb_agg")
	}
	if err != nil {
		return nil, value.Type{}, err
	}
	switch t := e.Type; {
	case name == "array_agg" && (t.Name == "oidvector" || t.Name == "int2vector"):
		// These are arrays with a text of their own.
	case name == "array_agg":
		return InZone(e), ArrayTypeOf(t), nil
	case t.Kind == value.Opaque:
	case name == "json_agg":
		return e, value.Type{Kind: value.JSON}, nil
	case name == "jsonb_agg":
		return e, value.Type{Kind: value.JSON, Name: "jsonb"}, nil
	case name == "json_arrayagg" && (t.Kind == value.Int || t.Kind == value.Decimal || t.Kind == value.JSON):
		return e, value.Type{Kind: value.JSON}, nil
	case name == "json_arrayagg" && t.Kind != value.Float:
		if t.Padded {
			e = expr.CastOf(e, value.TextType)
		}
		e, err = mysqlAs(e, value.TextType)
		return e, value.Type{Kind: value.JSON}, err
	}
	return nil, value.Type{}, noFunction(name, []*expr.Expr{e})
}

func isArrayOrRow(t value.Type) bool { return t.Is(value.ArrayForm) || t.Is(value.RowForm) }

// objectOperands converts the operands of json_object_agg or jsonb_object_agg, and returns
// the type of the result.
func objectOperands(name string, key, item *expr.Expr) ([]*expr.Expr, value.Type, error) {
	t := jsonType
	if name == "jsonb_object_agg" {
		t = value.JSONBType
	}
	key, keyErr := asDocumentItem(key, false)
	item, itemErr := asDocumentItem(item, t.IsJSONB())
	if keyErr == nil && key.Type.Kind == value.JSON {
		keyErr = fmt.Errorf("%s: a key must be a scalar, not an array, a row or JSON", name)
	}
	return []*expr.Expr{key, item}, t, cmp.Or(keyErr, itemErr)
}

func isNumeric(e *expr.Expr) bool { return isOpen(e) || kernel.IsNumber(e.Type.Kind) }

// regressionOperands converts the operands of corr and its like, and returns the type of the
// result.
func regressionOperands(a expr.Aggregate, args []*expr.Expr) ([]*expr.Expr, value.Type, error) {
	t := floatType
	if a.Counts() {
		t = value.Int8Type
	}
	if !expr.All(args, isNumeric) {
		return nil, t, noFunction(a.Name, args)
	}
	args, err := expr.MapList(args, func(e *expr.Expr) (*expr.Expr, error) { return coerce(e, floatType) })
	return args, t, err
}

// rangeOperand is aggregateOperand for the union and the intersection of ranges or multiranges.
func rangeOperand(name string, e *expr.Expr) (*expr.Expr, value.Type, error) {
	typeName := e.Type.Name
	if name == "range_agg" && e.Type.Is(value.RangeForm) {
		typeName = strings.TrimSuffix(typeName, "range") + "multirange"
	}
	t, _ := value.BuiltinNested(typeName)
	if !isNested(e) || !t.Is(value.RangeForm) && !t.Is(value.MultirangeForm) {
		return nil, t, noFunction(name, []*expr.Expr{e})
	}
	return e, t, nil
}
