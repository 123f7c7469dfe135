package expr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// Aggregate is one aggregate call.
type Aggregate struct {
	// Name is "count", "sum", "avg", "min", "max" or another aggregate's own.
	Name string
	Type value.Type
	// Args are the operands, none for count(*), and then any Keys.
	Args     []*Expr
	Distinct bool
	// Order is the order in which rows are taken in.
	Order []SortKey
	// Filter picks the rows to take in. It may be nil.
	Filter *Expr

	mysql bool
}

var (
	commonAggregates = strings.Fields(`count sum avg min max bool_and bool_or every bit_and bit_or bit_xor
		stddev stddev_pop stddev_samp variance var_pop var_samp`)
	postgresAggregates = strings.Fields("string_agg array_agg json_agg jsonb_agg")
	mysqlAggregates    = strings.Fields("group_concat json_arrayagg std")
	refusedAggregates  = strings.Fields(`json_object_agg jsonb_object_agg json_objectagg xmlagg range_agg range_intersect_agg
		corr covar_pop covar_samp regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy
		regr_syy mode percentile_cont percentile_disc`)
	allAggregates = slices.Concat(commonAggregates, postgresAggregates, mysqlAggregates, refusedAggregates)

	postgresAggregateAliases = map[string]string{"every": "bool_and", "stddev": "stddev_samp", "variance": "var_samp"}
	mysqlAggregateAliases    = map[string]string{"every": "bool_and", "stddev": "stddev_pop", "std": "stddev_pop", "variance": "var_pop"}
)

// IsAggregate reports whether a function is an aggregate, supported or not.
func IsAggregate(name string) bool { return slices.Contains(allAggregates, name) }

// Map is a copy of a with f applied to each of its expressions.
func (a Aggregate) Map(f func(*Expr) *Expr) Aggregate {
	a.Args, a.Order = slices.Clone(a.Args), slices.Clone(a.Order)
	for i, arg := range a.Args {
		a.Args[i] = f(arg)
	}
	for i, key := range a.Order {
		a.Order[i].Expr = f(key.Expr)
	}
	if a.Filter != nil {
		a.Filter = f(a.Filter)
	}
	return a
}

// Exprs lists a's expressions.
func (a Aggregate) Exprs() []*Expr { return mapped(a.Map) }

// mapped lists the expressions that a Map method visits.
func mapped[T any](visit func(func(*Expr) *Expr) T) (all []*Expr) {
	visit(func(e *Expr) *Expr {
		all = append(all, e)
		return e
	})
	return all
}

// Empty is a's result over no rows.
func (a Aggregate) Empty() value.Value {
	switch {
	case a.Name == "count":
		return value.OfInt(0)
	case a.mysql && a.Name == "bit_and":
		return value.OfUnsigned(1<<64 - 1)
	case a.mysql && bitAggregates[a.Name] != nil:
		return value.OfUnsigned(0)
	}
	return value.Value{}
}

// Keys is the index from which Args are what min, max and DISTINCT compare.
// That is the operands themselves unless others follow them, as under a collation.
func (a Aggregate) Keys() int {
	operands := 1
	if a.takesSeparator() {
		operands = 2
	}
	if len(a.Args) > operands {
		return operands
	}
	return 0
}

// Strict counts the leading Args in which a NULL makes a skip the row.
func (a Aggregate) Strict() int {
	switch {
	case a.takesSeparator():
		return 1
	case a.Name == "first" || a.IsList():
		return 0
	}
	return len(a.Args)
}

// Aggregate checks an aggregate call. The last argument of group_concat is its separator.
func (b Builder) Aggregate(name string, args []*Expr, distinct bool) (Aggregate, error) {
	own, aliases := postgresAggregates, postgresAggregateAliases
	if b.mysql() {
		own, aliases = mysqlAggregates, mysqlAggregateAliases
	}
	if !slices.Contains(commonAggregates, name) && !slices.Contains(own, name) {
		return Aggregate{}, kernel.Unsupportedf("the aggregate %s is not supported", name)
	}
	a := Aggregate{Name: cmp.Or(aliases[name], name), Type: value.Int8Type, Distinct: distinct, mysql: b.mysql()}
	var compared []*Expr
	var err error
	switch n := len(args); {
	case name == "count" && n == 0 && !distinct:
	case name == "count" && n > 1 && distinct && b.mysql():
		if compared, err = each(args, b.Settle); err == nil {
			a.Args = compared[:1:1]
		}
	case name == "string_agg" && n == 2:
		a.Args, a.Type, err = b.stringAgg(args)
		compared = a.Args
	case name == "group_concat" && n >= 2:
		if a.Args, a.Type, err = b.groupConcat(args); err == nil {
			compared, err = each(args[:n-1], b.Settle)
		}
	case n == 1 && !a.takesSeparator():
		a.Args = make([]*Expr, 1)
		a.Args[0], a.Type, err = b.aggregated(a, args[0])
		compared = a.Args
	default:
		err = noFunction(name, args)
	}
	if err != nil {
		return Aggregate{}, err
	}
	if !distinct && name != "min" && name != "max" {
		return a, nil
	}
	// PostgreSQL sorts what a list makes distinct, and so does group_concat.
	ordering := name == "min" || name == "max" || a.IsList() || a.takesSeparator()
	keys, err := each(compared, func(e *Expr) (*Expr, error) { return b.key(ordering, e) })
	if err != nil {
		return Aggregate{}, fmt.Errorf("%s: %w", name, err)
	}
	if !slices.Equal(keys, a.Args) {
		a.Args = append(a.Args, keys...)
	}
	return a, nil
}

// aggregated gives the operand of an aggregate that has one, and the type of its result.
func (b Builder) aggregated(a Aggregate, e *Expr) (*Expr, value.Type, error) {
	switch {
	case a.Name == "bool_and" || a.Name == "bool_or":
		e, err := b.Condition(e)
		return e, value.BoolType, err
	case a.IsList():
		return b.listed(a.Name, e)
	case bitAggregates[a.Name] != nil:
		return b.bitAggregated(a.Name, e)
	case a.Name == "sum" || a.Name == "avg" || a.isSpread():
		return b.totalled(a, e)
	}
	e, err := b.Settle(e)
	if err != nil || a.Name == "count" {
		return e, value.Int8Type, err
	}
	t := e.Type
	switch {
	case t.Enum == nil:
	case b.mysql():
		t.Enum, t.Quirks = nil, t.Quirks|value.OwnNumber
	case t.Enum.Kind == value.PostgresEnumDomain:
		return nil, t, kernel.Unsupportedf("%s of a domain over the enum %s is not supported; cast it to %[2]s", a.Name, t.Name)
	}
	return e, t, nil
}

func (b Builder) bitAggregated(name string, e *Expr) (*Expr, value.Type, error) {
	if b.mysql() {
		e, err := mysqlBits("mysql_or", e, intConst(0))
		return e, kernel.UnsignedType, err
	}
	e, err := b.Settle(e)
	switch {
	case err != nil:
		return nil, value.Type{}, err
	case e.Type.Kind != value.Int:
		return nil, value.Type{}, noFunction(name, []*Expr{e})
	}
	return e, bare(e.Type), nil
}

// totalled is aggregated for sums, averages and spreads.
func (b Builder) totalled(a Aggregate, e *Expr) (*Expr, value.Type, error) {
	settle := b.Settle
	if b.mysql() {
		settle = mysqlNumber
	}
	e, err := settle(e)
	if err != nil {
		return nil, value.Type{}, err
	}
	switch k := e.Type.Kind; {
	case (k == value.Interval || k == value.Time) && !a.isSpread():
		e, err = coerce(e, intervalType)
		return e, intervalType, err
	case !kernel.IsNumber(k):
		return nil, value.Type{}, noFunction(a.Name, []*Expr{e})
	case a.isSpread() && b.mysql():
		// The type's Scale is the decimals to show, or 0 for all.
		t := floatType
		if k != value.Float {
			t.Scale = leastScale(e.Type) + kernel.MySQLExtraScale
		}
		e, err = mysqlAs(e, floatType)
		return e, t, err
	}
	return e, b.totalType(a.Name != "sum", e.Type), nil
}

func (b Builder) totalType(average bool, t value.Type) value.Type {
	switch {
	case t.Kind == value.Float && (average || b.mysql()):
		return floatType
	case t.Kind == value.Float:
		return bare(t)
	case b.mysql():
		return value.Type{Kind: value.Decimal, Name: "decimal", Scale: leastScale(t) + int32(kernel.MySQLExtraScale*kernel.OneIf(average)), Quirks: t.Quirks & value.MySQL8}
	case t.Kind == value.Int && kernel.Width(t) < 8 && !average:
		return value.Int8Type
	}
	return decimalType
}

// Average finishes the avg a, from a sum that is a Decimal, a Float or an Interval.
func Average(a Aggregate, sum value.Value, count int64) (value.Value, error) {
	switch n := value.OfDecimal(count, 0); {
	case count == 0 || sum.IsNull():
		return value.Value{}, nil
	case sum.Kind == value.Float:
		return value.OfFloat(sum.Float / float64(count)), nil
	case sum.Kind == value.Interval:
		return kernel.ScaleSpan(sum.Span, func(part float64) float64 { return part / float64(count) })
	case a.mysql:
		return kernel.Rescale(kernel.MySQLQuotient(sum, n), min(sum.DecimalScale()+kernel.MySQLExtraScale, kernel.MySQLMaxScale), kernel.HalfAway), nil
	default:
		return kernel.DivideDecimals(sum, n)
	}
}
