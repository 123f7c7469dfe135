package expr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// Env is what one run of a statement gives its expressions.
type Env = kernel.Env

// ErrUnsupported is wrapped by the errors which say that we lack something that a server
// may have.
var ErrUnsupported = kernel.ErrUnsupported

// frame is the rows that an expression is computed for. Results are dense:
// position i of a result belongs to the frame's row i.
type frame struct {
	env   *Env
	batch *value.Batch
	rows  []int32 // nil for all of batch
	n     int
}

// narrow narrows f to the rows at some of its positions, given in order.
func (f frame) narrow(positions []int32) frame {
	if len(positions) < f.n {
		f.rows, f.n = compose(f.rows, positions), len(positions)
	}
	return f
}

// compose looks positions up in outer, which is the identity if nil.
func compose(outer, positions []int32) []int32 {
	if outer == nil {
		return positions
	}
	out := make([]int32, len(positions))
	for i, at := range positions {
		out[i] = outer[at]
	}
	return out
}

func sequence(n int) []int32 {
	out := make([]int32, n)
	for i := range out {
		out[i] = int32(i)
	}
	return out
}

// operand is the result of an expression: a vector or, if vec is nil, one value that
// serves every row.
type operand struct {
	vec *value.Vector
	val value.Value
}

func (o operand) get(i int) value.Value {
	if o.vec == nil {
		return o.val
	}
	return o.vec.Get(i)
}

func (o operand) allNull() bool {
	return o.vec == nil && o.val.IsNull() || o.vec != nil && o.vec.Kind == value.Null
}

func (o operand) isNull(i int) bool {
	return o.vec == nil && o.val.IsNull() || o.vec != nil && o.vec.IsNull(i)
}

// eitherNull marks the rows where a or b is NULL. Neither is allNull.
func eitherNull(a, b operand) []bool {
	if a.vec == nil || a.vec.Nulls == nil {
		a, b = b, a
	}
	switch {
	case a.vec == nil:
		return nil
	case b.vec == nil || b.vec.Nulls == nil:
		return a.vec.Nulls
	}
	out := slices.Clone(a.vec.Nulls)
	for i, null := range b.vec.Nulls {
		out[i] = out[i] || null
	}
	return out
}

// Eval computes e for every row of b. A column's Index is its position in b.
func (e *Expr) Eval(env *Env, b *value.Batch) (*value.Vector, error) {
	if b.N == 0 {
		return value.NewVector(e.Type.Kind, 0), nil
	}
	o, err := frame{env: env, batch: b, n: b.N}.eval(e)
	if err != nil {
		return nil, err
	}
	if o.vec == nil || o.vec.Kind == value.Null {
		return value.Repeat(e.Type.Kind, o.val, b.N), nil
	}
	return o.vec, nil
}

// Select lists the rows of b where the condition e is true.
func (e *Expr) Select(env *Env, b *value.Batch) ([]int32, error) {
	if b.N == 0 {
		return []int32{}, nil
	}
	return frame{env: env, batch: b, n: b.N}.filter(e)
}

// Constant computes an expression that IsConstant.
func (e *Expr) Constant(env *Env) (value.Value, error) {
	o, err := frame{env: env, n: 1}.eval(e)
	return o.get(0), err
}

// eval computes e for the rows of f, which must have at least one.
func (f frame) eval(e *Expr) (operand, error) {
	switch e.Op {
	case OpColumn:
		return f.column(e.Index)
	case OpConst:
		return operand{val: e.Value}, nil
	case OpParam:
		v, err := argumentOf(f.env, e)
		return operand{val: v}, err
	case OpAnd, OpOr:
		return f.evalAndOr(e)
	case OpCase:
		return f.evalCase(e)
	case OpIn:
		return f.in(e)
	case OpLike:
		return f.like(e)
	case OpFunc:
		return f.function(e)
	case OpEach:
		return f.each(e)
	case OpElement:
		return f.column(len(f.batch.Cols) - 1)
	case OpCast, OpNot, OpIsNull, OpCollate:
		return f.unary(e)
	}
	l, r, err := f.evalPair(e.Args[0], e.Args[1])
	switch {
	case err != nil:
		return operand{}, err
	case e.Op == OpSame:
		return notDistinct(l, r, f.n), nil
	case l.allNull() || r.allNull():
		return operand{}, nil
	case e.Op >= OpAdd:
		return f.arithmetic(e, l, r)
	case l.vec == nil && r.vec == nil:
		return operand{val: value.OfBool(holds(e.Op, value.Compare(l.val, r.val)))}, nil
	}
	return boolVector(matching(e.Op, l, r), eitherNull(l, r), f.n), nil
}

func (f frame) column(index int) (operand, error) {
	switch {
	case f.batch == nil:
		return operand{}, errors.New("a constant is needed where a column is used")
	case index < 0 || index >= len(f.batch.Cols):
		return operand{}, fmt.Errorf("column %d is not among the batch's %d", index, len(f.batch.Cols))
	case f.rows == nil:
		return operand{vec: f.batch.Cols[index]}, nil
	}
	return operand{vec: f.batch.Cols[index].Gather(f.rows)}, nil
}

func (f frame) evalPair(a, b *Expr) (l, r operand, err error) {
	if l, err = f.eval(a); err == nil {
		r, err = f.eval(b)
	}
	return l, r, err
}

func (f frame) unary(e *Expr) (operand, error) {
	arg, err := f.eval(e.Args[0])
	switch {
	case err != nil:
		return operand{}, err
	case e.Op == OpIsNull:
		return isNullVector(arg, f.n), nil
	case arg.allNull():
		return operand{}, nil
	case e.Op == OpCast:
		return f.cast(e, arg)
	case e.Op == OpCollate:
		return f.collate(e, arg)
	case arg.vec == nil:
		return operand{val: value.OfBool(arg.val.Int == 0)}, nil
	}
	out := make([]int64, f.n)
	for i, truth := range arg.vec.Ints {
		out[i] = truth ^ 1
	}
	return intOperand(value.Bool, out, arg.vec.Nulls), nil
}

// intOperand makes a vector of ints without copying them, and zeroes the slots of NULLs.
func intOperand(k value.Kind, ints []int64, nulls []bool) operand {
	return operand{vec: &value.Vector{Kind: k, Ints: zeroNulls(ints, nulls), Nulls: nulls}}
}

func zeroNulls[T int64 | float64](slots []T, nulls []bool) []T {
	for i, null := range nulls {
		if null {
			slots[i] = 0
		}
	}
	return slots
}

// argumentOf is the value of the OpParam e.
func argumentOf(env *Env, e *Expr) (value.Value, error) {
	if env == nil || e.Index < 0 || e.Index >= len(env.Args) {
		return value.Value{}, fmt.Errorf("there is no argument for parameter $%d", e.Index+1)
	}
	v, err := env.Argument(e.Index, e.Type)
	if err != nil {
		return value.Value{}, fmt.Errorf("parameter $%d: %w", e.Index+1, err)
	}
	return v, nil
}
