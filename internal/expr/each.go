package expr

import (
	"slices"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/expr/kernel/nested"
	"github.com/mediator/mediator/internal/value"
)

// An OpEach computes its body for each element of an array, and makes one value of the
// results. So whatever single values can do, such as compare under a collation or cast,
// elements do by the same rules. These are the ways to make that value.
const (
	EachAny   = "any"       // whether a result is true, in three-valued logic
	EachAll   = "all"       // whether all are true, likewise
	EachArray = "each"      // an array of the results, with the same dimensions
	EachKey   = "array_key" // bytes that sort as that array would
	EachJSON  = "each_json" // a JSON array of the results, which are documents
)

// gatherers take the results, which stand in the place of the array's elements.
var gatherers = map[string]func(c *kernel.Call, results value.Array) (value.Value, error){
	EachAny:   quantifier(true),
	EachAll:   quantifier(false),
	EachArray: (*kernel.Call).OfArray,
	EachKey:   arrayKey,
	EachJSON: func(c *kernel.Call, results value.Array) (value.Value, error) {
		return c.Text(string(results.AppendLists(nil, '[', ']', nested.AppendDocument))), nil
	},
}

// ElementOf stands for each element of array in the body of an OpEach.
func ElementOf(array *Expr) *Expr { return &Expr{Op: OpElement, Type: array.Type.Parts.Element} }

// Each makes an OpEach whose value, of type t, comes about in the way that how names.
func Each(how string, t value.Type, array, body *Expr) *Expr {
	return &Expr{Op: OpEach, Name: how, Type: t, Args: []*Expr{array, body}}
}

// IsNestedKey reports whether e is the key by which its first argument is compared, and that
// is an array, a range, a value in a range, or an address.
func (e *Expr) IsNestedKey() bool {
	return e.Op == OpEach && e.Name == EachKey ||
		e.Op == OpFunc && (e.Name == nested.RangeKey || e.Name == nested.PointKey || e.Name == nested.NetworkKey)
}

// quantifier gives decisive if any result is that.
func quantifier(decisive bool) func(*kernel.Call, value.Array) (value.Value, error) {
	return func(_ *kernel.Call, results value.Array) (value.Value, error) {
		switch {
		case slices.ContainsFunc(results.Elements, func(v value.Value) bool { return !v.IsNull() && (v.Int != 0) == decisive }):
			return value.OfBool(decisive), nil
		case slices.ContainsFunc(results.Elements, value.Value.IsNull):
			return value.Value{}, nil
		}
		return value.OfBool(!decisive), nil
	}
}

// arrayKey orders as PostgreSQL does: by the elements, and then by the dimensions.
func arrayKey(c *kernel.Call, a value.Array) (value.Value, error) {
	var key []byte
	for _, v := range a.Elements {
		key = value.AppendOrderKey(key, v)
	}
	key = append(key, value.EndOfKeys, byte(len(a.Dimensions)))
	for _, d := range a.Dimensions {
		key = value.AppendOrderKey(key, value.OfInt(int64(d.Length)))
	}
	for _, d := range a.Dimensions {
		key = value.AppendOrderKey(key, value.OfInt(int64(d.Lower)))
	}
	return c.Text(string(key)), nil
}

// each computes an OpEach.
func (f frame) each(e *Expr) (operand, error) {
	arrays, err := f.eval(e.Args[0])
	if err != nil || arrays.allNull() {
		return operand{}, err
	}
	if s, ok := f.searchOf(e, OpEq, arrays); ok && e.Name == EachAny {
		return f.search(s, arrays, value.Bool, membership(true))
	}
	if s, ok := f.searchOf(e, OpNe, arrays); ok && e.Name == EachAll {
		return f.search(s, arrays, value.Bool, membership(false))
	}
	if arrays.vec != nil && arrays.isLarge() && e.Args[1].readsOnlyElements() {
		firsts, runOf := f.runs(arrays)
		out, err := f.narrow(firsts).walk(e, arrays.gather(firsts))
		return out.gather(runOf), err
	}
	return f.walk(e, arrays)
}

// walk computes the body of an OpEach for every element of every row. It takes a few rows
// at a time, so that their elements fill a batch.
func (f frame) walk(e *Expr, arrays operand) (operand, error) {
	w := &elementWalk{frame: f, each: e, columns: e.Args[1].Columns(), made: kernel.Scratch{Env: f.env, Name: e.Name}}
	defer w.made.Release()
	same := arrays.vec == nil && w.columns == nil
	if same {
		f.n = 1
	}
	w.out = value.NewVector(e.Type.Kind, f.n)
	for row := range f.n {
		if err := w.add(row, arrays.get(row)); err != nil {
			return operand{}, err
		}
		if len(w.owners) >= value.BatchRows || row == f.n-1 {
			if err := w.flush(); err != nil {
				return operand{}, err
			}
		}
	}
	if same {
		return operand{val: w.out.Get(0)}, nil
	}
	return operand{vec: w.out}, nil
}

// elementWalk is an OpEach at work.
type elementWalk struct {
	frame frame
	each  *Expr
	// columns are those that the body reads.
	columns []int
	// arrays holds the rows that wait for flush, with nil for NULL. owners has the row of
	// each of their elements.
	arrays []*value.Array
	owners []int32
	// last is the latest array that was read, and lastText its text.
	last     *value.Array
	lastText string

	out  *value.Vector
	made kernel.Scratch
}

func (w *elementWalk) add(row int, v value.Value) error {
	if v.IsNull() {
		w.arrays = append(w.arrays, nil)
		return nil
	}
	if w.last == nil || v.Str != w.lastText {
		a, err := w.frame.env.ReadArray(v.Str, w.each.Args[0].Type.Parts.Element)
		if err != nil {
			return err
		}
		w.last, w.lastText = &a, v.Str
	}
	w.arrays = append(w.arrays, w.last)
	for range w.last.Elements {
		w.owners = append(w.owners, int32(row))
	}
	return nil
}

// flush computes the values of the rows that wait.
func (w *elementWalk) flush() (err error) {
	if err := w.frame.env.Ended(); err != nil {
		return err
	}
	var results operand
	if len(w.owners) > 0 {
		if results, err = (frame{env: w.frame.env, batch: w.batch(), n: len(w.owners)}).eval(w.each.Args[1]); err != nil {
			return err
		}
	}
	call, next := &kernel.Call{Env: w.frame.env, Name: w.each.Name, Result: w.each.Type}, 0
	var own []value.Value
	for _, a := range w.arrays {
		if a == nil {
			w.out.AppendNull()
			continue
		}
		own = own[:0]
		for range a.Elements {
			own = append(own, results.get(next))
			next++
		}
		v, err := gatherers[call.Name](call, value.Array{Dimensions: a.Dimensions, Elements: own})
		if err == nil {
			err = w.made.Grow(len(v.Str))
		}
		if err != nil {
			return err
		}
		w.out.Append(v)
	}
	w.arrays, w.owners = w.arrays[:0], w.owners[:0]
	return nil
}

// batch has a row for each element that waits: the columns that the body reads, and last
// of all the element.
func (w *elementWalk) batch() *value.Batch {
	b := &value.Batch{N: len(w.owners)}
	if w.columns != nil {
		rows := compose(w.frame.rows, w.owners)
		b.Cols = make([]*value.Vector, len(w.frame.batch.Cols))
		for _, c := range w.columns {
			b.Cols[c] = w.frame.batch.Cols[c].Gather(rows)
		}
	}
	elements := value.NewVector(w.each.Args[0].Type.Parts.Element.Kind, b.N)
	for _, a := range w.arrays {
		for i := 0; a != nil && i < len(a.Elements); i++ {
			elements.Append(a.Elements[i])
		}
	}
	b.Cols = append(b.Cols, elements)
	return b
}
