package expr

import (
	"cmp"
	"math"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// outcomes has a bit for each of less, equal and greater that satisfies an Op.
var outcomes = [...]uint8{OpEq: 0b010, OpNe: 0b101, OpLt: 0b001, OpLe: 0b011, OpGt: 0b100, OpGe: 0b110}

func holds(op Op, order int) bool { return outcomes[op]>>(order+1)&1 != 0 }

// matching lists the positions where a comparison holds. At least one operand
// is a vector and neither is allNull. NULL positions may be among those listed.
func matching(op Op, l, r operand) []int32 {
	if l.vec == nil {
		op, l, r = mirrored(op), r, l
	}
	v, c := l.vec, r.val
	if v.Kind == value.Decimal || v.SortsAsInts() && !c.IsDisplaced() && (r.vec == nil || r.vec.SortsAsInts()) {
		if xs, ys, ok := aligned(l, r); ok && r.vec == nil {
			return matchConstant(op, xs, ys[0])
		} else if ok {
			return matchInts(op, xs, ys)
		}
	}
	switch {
	case r.vec != nil:
		nulls := eitherNull(l, r)
		return matchEach(v.Len(), func(i int) bool {
			return (nulls == nil || !nulls[i]) && holds(op, value.CompareAt(v, i, r.vec, i))
		})
	case v.Kind == value.Float && !math.IsNaN(c.Float):
		return matchConstant(op, v.Floats, c.Float)
	case v.Kind.InStrs() && v.Codes == nil:
		return matchConstant(op, v.Strs, c.Str)
	case v.Kind.InStrs():
		return matchStrs(v, func(s string) bool { return holds(op, cmp.Compare(s, c.Str)) })
	}
	return matchEach(v.Len(), func(i int) bool { return !v.IsNull(i) && holds(op, value.Compare(v.Get(i), c)) })
}

// matchConstant lists the positions where xs[i] op c holds. Its loops have no branches,
// for speed. It computes >, >= and <> by negating the other three, which makes NaN the
// greatest float, as it is in SQL.
func matchConstant[T cmp.Ordered](op Op, xs []T, c T) []int32 {
	out, n := make([]int32, len(xs)), 0
	negate := kernel.OneIf(op == OpNe || op == OpGt || op == OpGe)
	switch op {
	case OpEq, OpNe:
		for i, x := range xs {
			out[n] = int32(i)
			n += kernel.OneIf(x == c) ^ negate
		}
	case OpLt, OpGe:
		for i, x := range xs {
			out[n] = int32(i)
			n += kernel.OneIf(x < c) ^ negate
		}
	default:
		for i, x := range xs {
			out[n] = int32(i)
			n += kernel.OneIf(x <= c) ^ negate
		}
	}
	return out[:n]
}

func matchInts(op Op, xs, ys []int64) []int32 {
	out, n, wanted := make([]int32, len(xs)), 0, outcomes[op]
	for i, x := range xs {
		out[n] = int32(i)
		n += int(wanted >> (kernel.OneIf(x >= ys[i]) + kernel.OneIf(x > ys[i])) & 1)
	}
	return out[:n]
}

func matchEach(count int, match func(i int) bool) []int32 {
	out, n := make([]int32, count), 0
	for i := range count {
		out[n] = int32(i)
		n += kernel.OneIf(match(i))
	}
	return out[:n]
}

func hasSmallDictionary(v *value.Vector) bool { return v.Codes != nil && len(v.Strs) < len(v.Codes) }

// matchStrs tests each entry of a small dictionary once.
func matchStrs(v *value.Vector, match func(string) bool) []int32 {
	if !hasSmallDictionary(v) {
		return matchEach(v.Len(), func(i int) bool { return match(v.Str(i)) })
	}
	matches := make([]uint8, len(v.Strs))
	for code, s := range v.Strs {
		matches[code] = uint8(kernel.OneIf(match(s)))
	}
	out, n := make([]int32, len(v.Codes)), 0
	for i, code := range v.Codes {
		out[n] = int32(i)
		n += int(matches[code])
	}
	return out[:n]
}

// notDistinct computes IS NOT DISTINCT FROM.
func notDistinct(l, r operand, n int) operand {
	switch {
	case l.allNull():
		return isNullVector(r, n)
	case r.allNull():
		return isNullVector(l, n)
	case l.vec == nil && r.vec == nil:
		return operand{val: value.OfBool(value.Compare(l.val, r.val) == 0)}
	}
	out := boolVector(matching(OpEq, l, r), nil, n)
	for i, null := range eitherNull(l, r) {
		if null {
			out.vec.Ints[i] = int64(kernel.OneIf(l.isNull(i) && r.isNull(i)))
		}
	}
	return out
}
