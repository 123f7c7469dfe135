package expr

import (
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

	MySQL bool
}

var (
	CommonAggregates = strings.Fields(`count sum avg min max bool_and bool_or every bit_and bit_or bit_xor
		stddev stddev_pop stddev_samp variance var_pop var_samp`)
	PostgresAggregates = strings.Fields("string_agg array_agg json_agg jsonb_agg")
	MySQLAggregates    = strings.Fields("group_concat json_arrayagg std")
	refusedAggregates  = strings.Fields(`json_object_agg jsonb_object_agg json_objectagg xmlagg range_agg range_intersect_agg
		corr covar_pop covar_samp regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy
		regr_syy mode percentile_cont percentile_disc`)
	allAggregates = slices.Concat(CommonAggregates, PostgresAggregates, MySQLAggregates, refusedAggregates)

	PostgresAggregateAliases = map[string]string{"every": "bool_and", "stddev": "stddev_samp", "variance": "var_samp"}
	MySQLAggregateAliases    = map[string]string{"every": "bool_and", "stddev": "stddev_pop", "std": "stddev_pop", "variance": "var_pop"}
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
	case a.MySQL && a.Name == "bit_and":
		return value.OfUnsigned(1<<64 - 1)
	case a.MySQL && BitAggregates[a.Name] != nil:
		return value.OfUnsigned(0)
	}
	return value.Value{}
}

// Keys is the index from which Args are what min, max and DISTINCT compare.
// That is the operands themselves unless others follow them, as under a collation.
func (a Aggregate) Keys() int {
	operands := 1
	if a.TakesSeparator() {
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
	case a.TakesSeparator():
		return 1
	case a.Name == "first" || a.IsList():
		return 0
	}
	return len(a.Args)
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
	case a.MySQL:
		return kernel.Rescale(kernel.MySQLQuotient(sum, n), min(sum.DecimalScale()+kernel.MySQLExtraScale, kernel.MySQLMaxScale), kernel.HalfAway), nil
	default:
		return kernel.DivideDecimals(sum, n)
	}
}
