// Package kernel computes SQL's functions, casts, arithmetic and collations on
// single values.
//
// A kernel is the Function that stands under one name in Functions. It does not check
// types: package typing has picked it, and converted the arguments to what it takes.
// Where MySQL means something else by a function than PostgreSQL does, its kernel has a
// name of its own, which starts with mysql_.
package kernel

import (
	"maps"

	"github.com/mediator/mediator/internal/value"
)

// Function is how an OpFunc is computed. Its name means one thing in every
// dialect; where MySQL's meaning differs, that has a name of its own.
type Function struct {
	Run func(c *Call) (value.Value, error)
	// Safe is set if run never fails.
	Safe bool
	// SeesNulls is set if run is called with NULL arguments too. Otherwise any
	// NULL makes the result NULL.
	SeesNulls bool
	// Trial counts from 1 to the argument that is a pattern, a format or a unit.
	// A constant there is tried at once, so that it is refused even if no row comes.
	Trial int
}

// Call is one call of a function, for one row.
type Call struct {
	Env  *Env
	Name string
	// Result is the type that it must give.
	Result value.Type
	// Casts is set when it stands for a cast, and has no name.
	Casts bool
	Site  Site
	Args  []value.Value
}

// Site is the expression in which a function is called.
type Site interface {
	// ArgType is the type of the i-th argument.
	ArgType(i int) value.Type
	// ReadsMySQL8 reports whether any part of it comes from MySQL 8, and not from MariaDB.
	ReadsMySQL8() bool
}

func (c *Call) Str(i int) string { return c.Args[i].Str }

// intOr is argument i, or otherwise if the call has none.
func (c *Call) intOr(i int, otherwise int64) int64 {
	if i < len(c.Args) {
		return c.Args[i].Int
	}
	return otherwise
}

// strOr is intOr for text.
func (c *Call) strOr(i int, otherwise string) string {
	if i < len(c.Args) {
		return c.Str(i)
	}
	return otherwise
}

// text is a result of the call's own Kind, which is Text, Bytes or JSON.
func (c *Call) text(s string) value.Value { return value.Value{Kind: c.Result.Kind, Str: s} }

// Safely makes a function that cannot fail.
func Safely(run func(c *Call) value.Value) Function {
	return Function{Safe: true, Run: func(c *Call) (value.Value, error) { return run(c), nil }}
}

func Merge[T any](tables ...map[string]T) map[string]T {
	out := map[string]T{}
	for _, table := range tables {
		maps.Copy(out, table)
	}
	return out
}

var Functions = Merge(functionTables...)

var functionTables = []map[string]Function{
	// frame.coalesce computes this one, since it skips arguments.
	{"coalesce": {Safe: true, SeesNulls: true}},
	{"greatest": extreme(1), "least": extreme(-1), FailName: {Run: fail}},
	{"num_nulls": countNulls(true), "num_nonnulls": countNulls(false)},
	textFunctions, numberFunctions, powerFunctions, timeFunctions, fieldFunctions, regexFunctions, JSONFunctions,
	enumFunctions, letterFunctions, charFunctions,
	calendarFunctions, zoneFunctions, templateFunctions, encodingFunctions, editFunctions, mathFunctions,
	mysqlTextFunctions, mysqlNumberFunctions, mysqlTimeFunctions, mysqlJSONFunctions, mysqlCalendarFunctions,
}

func countNulls(null bool) Function {
	return Function{Safe: true, SeesNulls: true, Run: func(c *Call) (value.Value, error) {
		var n int
		for _, v := range c.Args {
			n += OneIf(v.IsNull() == null)
		}
		return value.OfInt(int64(n)), nil
	}}
}

// extreme picks among its arguments after the first, which names a collation or is empty.
func extreme(sign int) Function {
	return Function{Safe: true, SeesNulls: true, Run: func(c *Call) (value.Value, error) {
		order, err := FindCollation(c.Str(0))
		var best, bestKey value.Value
		for _, v := range c.Args[1:] {
			key := v
			if v.IsNull() {
				continue
			}
			if c.Str(0) == EnumOrder {
				n, err := LabelNumber(c.Result, v.Str)
				if err != nil {
					return value.Value{}, err
				}
				key = value.OfUnsigned(n)
			} else if order.Key != nil {
				key.Str = order.Key(v.Str)
			}
			if best.IsNull() || value.Compare(key, bestKey) == sign {
				best, bestKey = v, key
			}
		}
		return best, err
	}}
}

func (fn Function) Apply(c *Call) (value.Value, error) {
	if !fn.SeesNulls {
		for i := range c.Args {
			if c.Args[i].Kind == value.Null {
				return value.Value{}, nil
			}
		}
	}
	// A long list of arguments may hold one large value many times.
	if len(c.Args) > fewArguments {
		if err := c.fits(c.argumentBytes()); err != nil {
			return value.Value{}, err
		}
	}
	for i := range c.Args {
		if c.Args[i].Kind.IsCalendar() && c.Args[i].IsZeroDate() {
			return onZeroDate(fn, c, c.Args[i])
		}
	}
	return fn.Run(c)
}

var charFunctions = map[string]Function{
	PadChar: Safely(func(c *Call) value.Value {
		return value.OfText(value.Type{Padded: true, Length: int32(c.Args[1].Int)}.Pad(c.Str(0)))
	}),
}

// PadChar names the function that gives a char its trailing spaces.
const PadChar = "pad_char"
