package expr

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// Aggregate is one aggregate call.
type Aggregate struct {
	// Name is "count", "sum", "avg", "min", "max" or another aggregate's own.
	Name string
	// Variant picks among the forms in which an aggregate writes its List. It is mostly empty.
	Variant string
	Type    value.Type
	// Args are the operands, of which count(*) has none. Any keys follow them: see
	// FirstKey.
	Args     []*Expr
	Distinct bool
	// Order is the order in which rows are taken in.
	Order []SortKey
	// Filter picks the rows to take in. It may be nil.
	Filter *Expr

	// MySQL is set if the call follows MySQL's rules and not PostgreSQL's.
	MySQL bool
}

// CountKeys names the aggregate that counts the rows that it takes in, even those whose
// keys are NULL. With Distinct it counts as GROUP BY groups.
const CountKeys = "count_keys"

// The names of the aggregates. Those that we lack are listed too, so that a call of one
// is refused as an aggregate.
var (
	commonAggregates = strings.Fields(`count sum avg min max bool_and bool_or every bit_and bit_or bit_xor
		stddev stddev_pop stddev_samp variance var_pop var_samp`)
	postgresAggregates = slices.Concat(strings.Fields("string_agg array_agg json_agg jsonb_agg json_object_agg jsonb_object_agg range_agg range_intersect_agg"),
		slices.Collect(maps.Keys(regressions)), orderedSetAggregates)
	mysqlAggregates   = strings.Fields("group_concat json_arrayagg json_objectagg std")
	refusedAggregates = []string{"xmlagg"}
	allAggregates     = slices.Concat(commonAggregates, postgresAggregates, mysqlAggregates, refusedAggregates)

	postgresAggregateAliases = map[string]string{"every": "bool_and", "stddev": "stddev_samp", "variance": "var_samp"}
	mysqlAggregateAliases    = map[string]string{"every": "bool_and", "stddev": "stddev_pop", "std": "stddev_pop", "variance": "var_pop"}
)

// CanonicalAggregate returns the Name of the aggregate that a dialect calls by name. It
// reports false if the dialect has no such aggregate, or we lack it.
func CanonicalAggregate(d syntax.Dialect, name string) (string, bool) {
	own, aliases := postgresAggregates, postgresAggregateAliases
	if d == syntax.MySQL {
		own, aliases = mysqlAggregates, mysqlAggregateAliases
	}
	return cmp.Or(aliases[name], name), slices.Contains(commonAggregates, name) || slices.Contains(own, name)
}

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
func (a Aggregate) Exprs() []*Expr { return visitedBy(a.Map) }

// visitedBy lists the expressions that a Map method visits.
func visitedBy[T any](visit func(func(*Expr) *Expr) T) (all []*Expr) {
	visit(func(e *Expr) *Expr {
		all = append(all, e)
		return e
	})
	return all
}

// Counts reports whether a's result is the number of rows that it takes in.
func (a Aggregate) Counts() bool {
	return a.Name == "count" || a.Name == "regr_count" || a.Name == CountKeys
}

// Empty is a's result over no rows.
func (a Aggregate) Empty() value.Value {
	switch {
	case a.Counts():
		return value.OfInt(0)
	case a.MySQL && a.Name == "bit_and":
		return value.OfUnsigned(1<<64 - 1)
	case a.MySQL && a.IsBitwise():
		return value.OfUnsigned(0)
	}
	return value.Value{}
}

// FirstKey is the index of the first of the Args that min, max and DISTINCT compare. It is
// 0 if they compare the operands themselves. Under a collation they compare sort keys,
// which follow the operands.
func (a Aggregate) FirstKey() int {
	operands := 1
	if a.TakesSeparator() || a.MakesObject() || a.IsRegression() {
		operands = 2
	}
	if len(a.Args) > operands {
		return operands
	}
	return 0
}

// StrictArgs counts the leading Args that must not be NULL. The aggregate skips a row that
// has a NULL in any of them.
func (a Aggregate) StrictArgs() int {
	switch {
	case a.TakesSeparator() || a.IsOrderedSet() || a.List().SkipsNulls:
		return 1
	case a.Name == "first" || a.Name == CountKeys || a.IsList():
		return 0
	}
	return len(a.Args)
}

// Average divides the sum of the avg a by its count. The sum is a Decimal, a Float or an
// Interval.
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
