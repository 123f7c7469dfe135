package typing

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// Set is a call of a function that returns rows, or of a volatile one.
type Set struct {
	Call expr.SetCall
	// Names are those of its results. They are nil for a single result that has no name of its own.
	Names []string
	// results, if set, computes the results from the call's columns. It must give NULLs for NULLs.
	results func(columns []*expr.Expr) ([]*expr.Expr, error)
}

// Results returns the values of s, given the columns of its Call.
func (s Set) Results(columns []*expr.Expr) ([]*expr.Expr, error) {
	if s.results == nil {
		return columns, nil
	}
	return s.results(columns)
}

// setOf makes the Set of a kernel that has one column.
func setOf(kernelName string, t value.Type, args ...*expr.Expr) Set {
	return Set{Call: expr.SetCall{Name: kernelName, Args: args, Types: []value.Type{t}}}
}

// SetSpec is a call whose arguments are bound, but whose types are not yet checked.
type SetSpec struct {
	Name string
	Args []*expr.Expr
	// Columns is the list after a function in FROM that gives the types of its results.
	Columns []syntax.ColumnDefinition
}

// setFunction checks a call of one function.
type setFunction func(b Builder, call SetSpec) (Set, error)

// postgresSets are the functions that return rows, by their names in SQL.
var postgresSets = kernel.MergeTables(jsonSets, regexSets,
	map[string]setFunction{
		"generate_series":     Builder.series,
		"generate_subscripts": Builder.subscripts,
		"unnest":              Builder.unnest,
		"string_to_table":     elementsOf("string_to_array"),
	},
)

// volatileCalls are the functions that give another value at each call. None takes arguments.
var volatileCalls = [...]map[string]Set{
	syntax.Postgres: {
		"random":          setOf("random", floatType),
		"gen_random_uuid": setOf("gen_random_uuid", value.Type{Kind: value.UUID}),
		"clock_timestamp": setOf("clock_timestamp", instantType),
	},
	syntax.MySQL: {
		"rand":    setOf("random", floatType),
		"uuid":    setOf("mysql_uuid", mysqlTextType),
		"sysdate": {Call: setOf("clock_timestamp", instantType).Call, results: mysqlWallClock},
	},
}

func mysqlWallClock(columns []*expr.Expr) ([]*expr.Expr, error) {
	wall, err := coerce(columns[0], timestampType)
	return []*expr.Expr{expr.Call("trunc_seconds", timestampType, wall, intConst(0))}, err
}

// IsVolatile reports whether a function gives another value at each call.
func (b Builder) IsVolatile(name string) bool {
	_, ok := volatileCalls[b.Dialect][name]
	return ok
}

// ReturnsRows reports whether a function is one that returns a set.
func (b Builder) ReturnsRows(name string) bool { return !b.mysql() && postgresSets[name] != nil }

// Set checks a call of a function that ReturnsRows or IsVolatile. Any other function gives
// its value as a single row, as it does in FROM.
func (b Builder) Set(call SetSpec) (Set, error) {
	switch {
	case b.IsVolatile(call.Name) && len(call.Args) == 0:
		return volatileCalls[b.Dialect][call.Name], call.undeclared()
	case b.IsVolatile(call.Name):
		return Set{}, noFunction(call.Name, call.Args)
	case b.ReturnsRows(call.Name):
		return postgresSets[call.Name](b, call)
	}
	e, err := b.Call(call.Name, call.Args)
	if err == nil {
		e, err = b.Settle(e)
	}
	if err != nil {
		return Set{}, err
	}
	return setOf("one_row", e.Type, e), call.undeclared()
}

// undeclared fails if the call has a list of types, which only some functions take.
func (call SetSpec) undeclared() error {
	if call.Columns != nil {
		return kernel.Unsupportedf("a column definition list after %s is not supported", call.Name)
	}
	return nil
}

func (b Builder) unnest(call SetSpec) (Set, error) {
	if len(call.Args) == 1 {
		call.Args = []*expr.Expr{rangesAsArray(call.Args[0])}
	}
	switch {
	case len(call.Args) == 1 && isOpen(call.Args[0]):
		return Set{}, fmt.Errorf("the type of the array in %s is not known: cast it, as in $1::integer[]", call.Name)
	case len(call.Args) != 1 || !isArray(call.Args[0]):
		return Set{}, noFunction(call.Name, call.Args)
	}
	return setOf("unnest", call.Args[0].Type.Parts.Element, call.Args[0]), call.undeclared()
}

// elementsOf makes a function that returns the elements of another function's array.
func elementsOf(name string) setFunction {
	return func(b Builder, call SetSpec) (Set, error) {
		array, err := b.Call(name, call.Args)
		if err != nil {
			return Set{}, fmt.Errorf("%s: %w", call.Name, err)
		}
		call.Args = []*expr.Expr{array}
		return b.unnest(call)
	}
}

func (b Builder) subscripts(call SetSpec) (Set, error) {
	if len(call.Args) == 0 || !isArray(call.Args[0]) {
		return Set{}, noFunction(call.Name, call.Args)
	}
	fitting := b.bestFits(optional(sig(call.Name, value.Int4Type, anyInt, value.BoolType)), call.Args[1:])
	if fitting == nil {
		return Set{}, noFunction(call.Name, call.Args)
	}
	rest, err := b.convertArguments(fitting[0], call.Args[1:])
	return setOf("generate_subscripts", value.Int4Type, append(call.Args[:1:1], rest...)...), cmp.Or(err, call.undeclared())
}

func (b Builder) series(call SetSpec) (Set, error) {
	args := call.Args
	if len(args) == 2 {
		args = append(slices.Clip(args), expr.Const(value.OfInt(1), value.Int4Type))
	}
	if len(args) != 3 {
		return Set{}, noFunction(call.Name, call.Args)
	}
	t, step := seriesTypes(args)
	fitting := b.bestFits([]signature{sig(call.Name, t, t, t, step)}, args)
	if fitting == nil {
		return Set{}, noFunction(call.Name, call.Args)
	}
	args, err := b.convertArguments(fitting[0], args)
	return setOf("generate_series", t, args...), cmp.Or(err, call.undeclared())
}

// seriesTypes picks the types of a series' values and of its step. As in PostgreSQL, a
// series of dates is one of instants.
func seriesTypes(args []*expr.Expr) (t, step value.Type) {
	has := func(test func(value.Type) bool) bool {
		return slices.ContainsFunc(args, func(e *expr.Expr) bool { return test(e.Type) })
	}
	typed := func(k value.Kind) bool { return has(func(t value.Type) bool { return t.Kind == k && !t.Untyped }) }
	switch {
	case typed(value.Timestamp) && !typed(value.TimestampTZ):
		return timestampType, intervalType
	case has(func(t value.Type) bool { return t.Kind.IsCalendar() || t.Kind == value.Interval }):
		return instantType, intervalType
	case typed(value.Decimal):
		return decimalType, decimalType
	case has(func(t value.Type) bool { return t.Kind == value.Int && kernel.Width(t) == 8 && !t.Untyped }):
		return value.Int8Type, value.Int8Type
	case has(func(t value.Type) bool { return t.Kind == value.Int && t.Untyped }) && !typed(value.Int):
		return value.Int8Type, value.Int8Type
	}
	return value.Int4Type, value.Int4Type
}
