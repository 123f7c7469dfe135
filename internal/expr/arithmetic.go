package expr

import (
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// arithmetic first tries a fast loop over whole vectors. The loop gives up at anything
// doubtful, such as an overflow in the slot of a NULL. The rows are then computed one by
// one, which finds out whether there is a real error.
func (f frame) arithmetic(e *Expr, l, r operand) (operand, error) {
	if l.vec != nil || r.vec != nil {
		loop := scaledLoop
		if e.Type.Kind == value.Float {
			loop = floatLoop
		}
		if out, ok := loop(e, l, r, f.n); ok {
			return out, nil
		}
	}
	return f.rowByRow(e, []operand{l, r}, kernel.Function{Run: func(c *kernel.Call) (value.Value, error) {
		return kernel.Calculate(e.Op.operator(), e.Type, c.Args[0], c.Args[1])
	}})
}

// intsOf returns o's integers and a mask for indexing them. The mask of a constant is 0,
// so that its one integer serves every row.
func intsOf(o operand) (ints []int64, mask int) {
	if o.vec == nil {
		return []int64{o.val.Int}, 0
	}
	return o.vec.Ints, -1
}

// scaleOf is the scale of o's integers, if it is held in integers.
func scaleOf(o operand) (scale int32, ok bool) {
	if o.vec == nil {
		if o.val.Kind == value.Decimal {
			scale = o.val.Scale
		}
		return scale, o.val.Big == nil
	}
	return o.vec.Scale, o.vec.Bigs == nil
}

// aligned gives the integers of both operands at the greater of their scales.
func aligned(l, r operand) (xs, ys []int64, ok bool) {
	lScale, lOK := scaleOf(l)
	rScale, rOK := scaleOf(r)
	xs, _ = intsOf(l)
	ys, _ = intsOf(r)
	switch {
	case !lOK || !rOK:
		return nil, nil, false
	case lScale < rScale:
		xs, ok = scaledUp(xs, rScale-lScale)
		return xs, ys, ok
	case rScale < lScale:
		ys, ok = scaledUp(ys, lScale-rScale)
		return xs, ys, ok
	}
	return xs, ys, true
}

func scaledUp(xs []int64, digits int32) ([]int64, bool) {
	factor, ok := value.ScaleUp(1, digits)
	if !ok {
		return nil, false
	}
	return intLoop(OpMul, xs, []int64{factor}, len(xs))
}

func scaledLoop(e *Expr, l, r operand, n int) (operand, bool) {
	lScale, lOK := scaleOf(l)
	rScale, rOK := scaleOf(r)
	xs, _ := intsOf(l)
	ys, _ := intsOf(r)
	scale, ok := lScale+rScale, lOK && rOK
	if e.Op != OpMul {
		xs, ys, ok = aligned(l, r)
		scale = max(lScale, rScale)
	}
	if !ok || scale > value.MaxScale {
		return operand{}, false
	}
	ints, ok := intLoop(e.Op, xs, ys, n)
	out := intOperand(e.Type.Kind, ints, eitherNull(l, r))
	out.vec.Scale = scale
	return out, ok && allFit(ints, e.Type)
}

func allFit(ints []int64, t value.Type) bool {
	if kernel.Width(t) == 8 && !t.Unsigned {
		return true
	}
	least, greatest := t.IntRange()
	if t.Unsigned {
		least = 0
	}
	for _, n := range ints {
		if n < least || n > greatest {
			return false
		}
	}
	return true
}

// intLoop computes n results. An operand of one slot serves every row.
func intLoop(op Op, xs, ys []int64, n int) (out []int64, ok bool) {
	out = make([]int64, n)
	xMask, yMask := -kernel.OneIf(len(xs) > 1), -kernel.OneIf(len(ys) > 1)
	var overflow int64
	switch op {
	case OpAdd:
		for i := range out {
			x, y := xs[i&xMask], ys[i&yMask]
			out[i] = x + y
			overflow |= (x ^ (x + y)) & (y ^ (x + y))
		}
	case OpSub:
		for i := range out {
			x, y := xs[i&xMask], ys[i&yMask]
			out[i] = x - y
			overflow |= (x ^ y) & (x ^ (x - y))
		}
	default:
		for i := range out {
			product, fits := kernel.Multiply(xs[i&xMask], ys[i&yMask])
			out[i] = product
			overflow |= -int64(kernel.OneIf(!fits))
		}
	}
	return out, overflow >= 0
}

func floatLoop(e *Expr, l, r operand, n int) (operand, bool) {
	op := e.Op.operator()
	xs, ys := []float64{l.val.Float}, []float64{r.val.Float}
	if l.vec != nil {
		xs = l.vec.Floats
	}
	if r.vec != nil {
		ys = r.vec.Floats
	}
	out := make([]float64, n)
	xMask, yMask := -kernel.OneIf(len(xs) > 1), -kernel.OneIf(len(ys) > 1)
	for i := range out {
		var err error
		if out[i], err = kernel.CalculateFloats(op, e.Type.Size, xs[i&xMask], ys[i&yMask]); err != nil {
			return operand{}, false
		}
	}
	nulls := eitherNull(l, r)
	return operand{vec: &value.Vector{Kind: value.Float, Floats: zeroNulls(out, nulls), Nulls: nulls}}, true
}

// operator returns the kernel's Operator for OpAdd, OpSub or OpMul.
func (op Op) operator() kernel.Operator {
	switch op {
	case OpAdd:
		return kernel.Plus
	case OpSub:
		return kernel.Minus
	}
	return kernel.Times
}
