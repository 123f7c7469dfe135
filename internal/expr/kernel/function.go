package kernel

import "github.com/mediator/mediator/internal/value"

// Function is a kernel: it computes an expr.OpFunc for one row.
type Function struct {
	// Run computes the result. It may be called from several goroutines at once, and while
	// planning, with a nil Env, if all arguments are known.
	Run func(c *Call) (value.Value, error)
	// NeverFails is set if no row can make Run fail, so that the planner may compute it
	// for rows that a later condition drops.
	NeverFails bool
	// SeesNulls is set if Run is called with NULL arguments too. Otherwise any NULL makes
	// the result NULL.
	SeesNulls bool
	// PatternArg is the position, from 1, of the argument that is a pattern, a format or a
	// unit, or 0 if there is none. A constant there is tried while planning, so that one
	// that we lack is refused even if no row comes.
	PatternArg int
}

// Call is one call of a function, for one row.
type Call struct {
	Env  *Env
	Name string
	// Result is the type that the function must return.
	Result value.Type
	// IsCast is set if the call computes a cast, and not a function.
	IsCast bool
	Site   Site
	Args   []value.Value
	// Repeats is set if the Call serves many rows, and an argument is large. See Recall.
	Repeats *Repeats
}

// Site is the expression in which a function is called.
type Site interface {
	// ArgType is the type of the i-th argument.
	ArgType(i int) value.Type
	// ReadsMySQL8 reports whether any part of it comes from MySQL 8, and not from MariaDB.
	ReadsMySQL8() bool
}

// Str returns the text or the bytes of argument i.
func (c *Call) Str(i int) string { return c.Args[i].Str }

// IntOr is argument i, or otherwise if the call has none.
func (c *Call) IntOr(i int, otherwise int64) int64 {
	if i < len(c.Args) {
		return c.Args[i].Int
	}
	return otherwise
}

// StrOr is IntOr for text.
func (c *Call) StrOr(i int, otherwise string) string {
	if i < len(c.Args) {
		return c.Str(i)
	}
	return otherwise
}

// Text is a result of the call's own Kind, which is Text, Bytes or JSON.
func (c *Call) Text(s string) value.Value { return value.Value{Kind: c.Result.Kind, Str: s} }

// Infallible makes a Function of a computation that cannot fail.
func Infallible(run func(c *Call) value.Value) Function {
	return Function{NeverFails: true, Run: func(c *Call) (value.Value, error) { return run(c), nil }}
}

// MergeTables returns one table with the entries of all. It panics if two of them share a
// name, which would hide one entry.
func MergeTables[T any](tables ...map[string]T) map[string]T {
	out := map[string]T{}
	for _, table := range tables {
		for name, entry := range table {
			if _, taken := out[name]; taken {
				panic("the function " + name + " is defined twice")
			}
			out[name] = entry
		}
	}
	return out
}

// Functions holds this package's kernels by their names. It is never changed.
var Functions = MergeTables(functionTables...)

// functionTables lists the tables of kernels. A new table must be added here.
var functionTables = []map[string]Function{
	// Package expr computes coalesce itself, since it skips arguments.
	{"coalesce": {NeverFails: true, SeesNulls: true}},
	{"greatest": greatestOrLeast(1), "least": greatestOrLeast(-1), FailName: {Run: raise}, SessionName: {Run: sessionName}},
	{"num_nulls": countNulls(true), "num_nonnulls": countNulls(false)},
	textFunctions, numberFunctions, powerFunctions, timeFunctions, fieldFunctions, regexFunctions, jsonFunctions,
	enumFunctions, letterFunctions, charFunctions, typedTimeFunctions, bytesFunctions,
	calendarFunctions, zoneFunctions, templateFunctions, encodingFunctions, editFunctions, mathFunctions,
	mysqlTextFunctions, mysqlNumberFunctions, mysqlTimeFunctions, mysqlJSONFunctions, mysqlCalendarFunctions,
	mysqlQuirkFunctions, mysqlZeroDateFunctions,
}

func countNulls(null bool) Function {
	return Function{NeverFails: true, SeesNulls: true, Run: func(c *Call) (value.Value, error) {
		var n int
		for _, v := range c.Args {
			n += OneIf(v.IsNull() == null)
		}
		return value.OfInt(int64(n)), nil
	}}
}

// greatestOrLeast makes GREATEST if sign is 1, and LEAST if it is -1. The first argument
// names a collation or is empty, and the rest are the values.
func greatestOrLeast(sign int) Function {
	return Function{NeverFails: true, SeesNulls: true, Run: func(c *Call) (value.Value, error) {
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

// Apply calls Run, but first deals with what all functions treat alike: NULLs, MySQL's
// zero dates and the limit on memory.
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
		if err := c.CheckRoom(c.argumentBytes()); err != nil {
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
