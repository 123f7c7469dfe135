package jsonpath

import (
	"math"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/jsondoc"
	"github.com/mediator/mediator/internal/value"
)

func (it *item) number() (value.Value, error) {
	if it.Kind() != jsondoc.Number {
		return value.Value{}, mismatchf("the JSON path needs a number, and finds a JSON %s", it.Kind())
	}
	return value.Parse(value.DecimalType, string(it.Doc))
}

// single is the number that items consist of.
func single(items []*item) (value.Value, error) {
	if len(items) != 1 {
		return value.Value{}, mismatchf("the JSON path needs a single number, and finds %d items", len(items))
	}
	return items[0].number()
}

var decimalOperators = map[string]kernel.Operator{"+": kernel.Plus, "-": kernel.Minus, "*": kernel.Times}

// compute applies one of SQL's operators or functions on numerics, and passes on the result.
func compute(name string, next sink, args ...value.Value) (err error) {
	var result value.Value
	if op, ok := decimalOperators[name]; ok {
		result, err = kernel.CalculateDecimals(op, args[0], args[1])
	} else {
		result, err = kernel.Functions[name].Run(&kernel.Call{Name: name, Result: value.DecimalType, Args: args})
	}
	if err != nil {
		return mismatch(err.Error())
	}
	return next(&item{Doc: jsondoc.Doc(result.String())})
}

func arithmetic(op string, left, right step) step {
	return func(w *walk, in *item, next sink) error {
		ls, err := w.operands(left, in)
		if err != nil {
			return err
		}
		rs, err := w.operands(right, in)
		if err != nil {
			return err
		}
		l, err := single(ls)
		if err != nil {
			return err
		}
		r, err := single(rs)
		if err != nil {
			return err
		}
		return compute(op, next, l, r)
	}
}

// signed is a unary plus or minus, which applies to each item. *ends says whether no step
// follows. A probe then skips the items that are no numbers.
func signed(negative bool, operand step, ends *bool) step {
	return func(w *walk, in *item, next sink) error {
		items, err := w.operands(operand, in)
		if err != nil {
			return err
		}
		return w.each(items, func(it *item) error {
			switch n, err := it.number(); {
			case err != nil && w.probing && *ends:
				return nil
			case err != nil:
				return err
			case negative:
				return compute("negate", next, n)
			}
			return next(it)
		})
	}
}

func numberMethod(kernelName string) step {
	return unwrapping(func(_ *walk, in *item, next sink) error {
		n, err := in.number()
		if err != nil {
			return err
		}
		return compute(kernelName, next, n)
	})
}

// double leaves a number as it is, and reads a string as a float.
func double(_ *walk, in *item, next sink) error {
	text, _ := in.Text() // Normal has read it.
	if lower := strings.ToLower(text); in.Kind() == jsondoc.String && strings.HasPrefix(strings.TrimLeft(lower, " +-"), "0x") {
		return kernel.Unsupportedf("a hexadecimal number in the JSON path method double() is not supported")
	}
	f, err := value.Parse(value.Float8Type, text)
	switch {
	case err != nil || math.IsNaN(f.Float) || kernel.IsInf(f.Float):
		return mismatchf("the JSON path method double() cannot be applied to %.80s", in.Doc)
	case in.Kind() == jsondoc.Number:
		return next(in)
	}
	n, err := jsondoc.Doc(strconv.FormatFloat(f.Float, 'g', 15, 64)).Normal()
	if err != nil {
		return err
	}
	return next(&item{Doc: n})
}

// subscript computes a subscript, and drops its fraction.
func (w *walk) subscript(s step, in *item) (int, error) {
	items, err := w.collect(s, in)
	if err == nil {
		_, err = single(items)
	}
	if err != nil {
		return 0, err
	}
	whole, _, _ := strings.Cut(string(items[0].Doc), ".")
	n, err := strconv.ParseInt(whole, 10, 32)
	if err != nil {
		return 0, mismatch("the JSON path's array subscript is out of integer range")
	}
	return int(n), nil
}
