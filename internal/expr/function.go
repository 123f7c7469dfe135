package expr

import (
	"maps"
	"slices"

	"github.com/mediator/mediator/internal/value"
)

// function is how an OpFunc is computed. Its name means one thing in every
// dialect; where MySQL's meaning differs, that has a name of its own.
type function struct {
	run func(c *call) (value.Value, error)
	// safe is set if run never fails.
	safe bool
	// seesNulls is set if run is called with NULL arguments too. Otherwise any
	// NULL makes the result NULL.
	seesNulls bool
	// trial counts from 1 to the argument that is a pattern, a format or a unit.
	// A constant there is tried at once, so that it is refused even if no row comes.
	trial int
}

// call is one row's arguments.
type call struct {
	env  *Env
	expr *Expr
	args []value.Value
}

func (c *call) str(i int) string { return c.args[i].Str }

// intOr is argument i, or otherwise if the call has none.
func (c *call) intOr(i int, otherwise int64) int64 {
	if i < len(c.args) {
		return c.args[i].Int
	}
	return otherwise
}

// strOr is intOr for text.
func (c *call) strOr(i int, otherwise string) string {
	if i < len(c.args) {
		return c.str(i)
	}
	return otherwise
}

// text is a result of the call's own Kind, which is Text, Bytes or JSON.
func (c *call) text(s string) value.Value { return value.Value{Kind: c.expr.Type.Kind, Str: s} }

// safely makes a function that cannot fail.
func safely(run func(c *call) value.Value) function {
	return function{safe: true, run: func(c *call) (value.Value, error) { return run(c), nil }}
}

func merged[T any](tables ...map[string]T) map[string]T {
	out := map[string]T{}
	for _, table := range tables {
		maps.Copy(out, table)
	}
	return out
}

var functions = merged(functionTables...)

var functionTables = []map[string]function{
	// frame.coalesce computes this one, since it skips arguments.
	{"coalesce": {safe: true, seesNulls: true}},
	{"greatest": extreme(1), "least": extreme(-1), failName: {run: fail}},
	{"num_nulls": countNulls(true), "num_nonnulls": countNulls(false)},
	textFunctions, numberFunctions, powerFunctions, timeFunctions, fieldFunctions, regexFunctions, jsonFunctions,
	enumFunctions, letterFunctions, charFunctions,
	calendarFunctions, zoneFunctions, templateFunctions, encodingFunctions, editFunctions, mathFunctions,
	mysqlTextFunctions, mysqlNumberFunctions, mysqlTimeFunctions, mysqlJSONFunctions, mysqlCalendarFunctions,
}

func countNulls(null bool) function {
	return function{safe: true, seesNulls: true, run: func(c *call) (value.Value, error) {
		var n int
		for _, v := range c.args {
			n += bit(v.IsNull() == null)
		}
		return value.OfInt(int64(n)), nil
	}}
}

// extreme picks among its arguments after the first, which names a collation or is empty.
func extreme(sign int) function {
	return function{safe: true, seesNulls: true, run: func(c *call) (value.Value, error) {
		order, err := findCollation(c.str(0))
		var best, bestKey value.Value
		for _, v := range c.args[1:] {
			key := v
			if v.IsNull() {
				continue
			}
			if c.str(0) == EnumOrder {
				n, err := labelNumber(c.expr.Type, v.Str)
				if err != nil {
					return value.Value{}, err
				}
				key = value.OfUnsigned(n)
			} else if order.key != nil {
				key.Str = order.key(v.Str)
			}
			if best.IsNull() || value.Compare(key, bestKey) == sign {
				best, bestKey = v, key
			}
		}
		return best, err
	}}
}

func (f frame) function(e *Expr) (operand, error) {
	fn, ok := functions[e.Name]
	switch {
	case !ok:
		return operand{}, unsupportedf("function %s is not supported", e.Name)
	case e.Name == "coalesce":
		return f.coalesce(e)
	}
	args := make([]operand, len(e.Args))
	held := scratch{env: f.env, name: e.Name}
	defer held.release()
	for i, arg := range e.Args {
		var err error
		if args[i], err = f.eval(arg); err == nil && arg.MakesText() {
			err = held.grow(args[i].bytes())
		}
		if err != nil {
			return operand{}, err
		}
	}
	return f.rowByRow(e, args, fn)
}

// rowByRow calls fn for each row: only once if args are all constant, and once
// for each entry if all that varies is a small dictionary.
func (f frame) rowByRow(e *Expr, args []operand, fn function) (operand, error) {
	c := &call{env: f.env, expr: e, args: make([]value.Value, len(args))}
	var varying []int
	for i, arg := range args {
		if c.args[i] = arg.val; arg.vec != nil {
			varying = append(varying, i)
		}
	}
	switch {
	case varying == nil:
		v, err := fn.apply(c)
		return operand{val: v}, err
	case len(varying) == 1 && fn.safe && !fn.seesNulls && hasSmallDictionary(args[varying[0]].vec):
		return f.entryByEntry(e, args, varying[0], fn)
	}
	out, made := value.NewVector(e.Type.Kind, f.n), scratch{env: f.env, name: e.Name}
	defer made.release()
	for row := range f.n {
		for _, i := range varying {
			c.args[i] = args[i].vec.Get(row)
		}
		v, err := fn.apply(c)
		if err == nil {
			err = made.grow(len(v.Str))
		}
		if err != nil {
			return operand{}, err
		}
		out.Append(v)
	}
	return operand{vec: out}, nil
}

func (f frame) entryByEntry(e *Expr, args []operand, coded int, fn function) (operand, error) {
	v := args[coded].vec
	args[coded].vec = &value.Vector{Kind: v.Kind, Strs: v.Strs}
	entries, err := frame{env: f.env, n: len(v.Strs)}.rowByRow(e, args, fn)
	if err != nil {
		return operand{}, err
	}
	codes := v.Codes
	if v.Nulls != nil {
		codes = slices.Clone(codes)
		for i, null := range v.Nulls {
			codes[i] |= -int32(bit(null))
		}
	}
	return operand{vec: entries.vec.Gather(codes)}, nil
}

func (fn function) apply(c *call) (value.Value, error) {
	if !fn.seesNulls {
		for i := range c.args {
			if c.args[i].Kind == value.Null {
				return value.Value{}, nil
			}
		}
	}
	// A long list of arguments may hold one large value many times.
	if len(c.args) > fewArguments {
		if err := c.fits(c.argumentBytes()); err != nil {
			return value.Value{}, err
		}
	}
	for i := range c.args {
		if c.args[i].Kind.IsCalendar() && c.args[i].IsZeroDate() {
			return onZeroDate(fn, c, c.args[i])
		}
	}
	return fn.run(c)
}
