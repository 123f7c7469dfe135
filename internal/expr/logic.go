package expr

import (
	"slices"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// filter lists the positions of f where e is true.
func (f frame) filter(e *Expr) ([]int32, error) {
	switch {
	case e.Op == OpAnd:
		return f.filterAll(e.Args)
	case e.Op == OpOr:
		return f.filterAny(e.Args)
	case e.Op == OpIsNull:
		return f.filterNulls(e.Args[0], true)
	case e.Op == OpNot && e.Args[0].Op == OpIsNull:
		return f.filterNulls(e.Args[0].Args[0], false)
	case e.Op >= OpEq && e.Op <= OpGe:
		l, r, err := f.evalPair(e.Args[0], e.Args[1])
		if err != nil || l.allNull() || r.allNull() {
			return []int32{}, err
		}
		if l.vec == nil && r.vec == nil {
			return sequence(f.n * kernel.OneIf(holds(e.Op, value.Compare(l.val, r.val)))), nil
		}
		return withoutNulls(matching(e.Op, l, r), eitherNull(l, r)), nil
	}
	o, err := f.eval(e)
	switch {
	case err != nil:
		return nil, err
	case o.vec != nil:
		return matchConstant(OpNe, o.vec.Ints, 0), nil
	case o.val.Int != 0:
		return sequence(f.n), nil
	}
	return []int32{}, nil
}

func (f frame) filterNulls(e *Expr, wanted bool) ([]int32, error) {
	o, err := f.eval(e)
	if err != nil || o.vec == nil || o.vec.Nulls == nil {
		return sequence(f.n * kernel.OneIf(wanted == (o.vec == nil && o.val.IsNull()))), err
	}
	kept := []int32{}
	for i, null := range o.vec.Nulls {
		if null == wanted {
			kept = append(kept, int32(i))
		}
	}
	return kept, nil
}

func (f frame) filterAll(conds []*Expr) ([]int32, error) {
	kept, err := f.filter(conds[0])
	for _, cond := range conds[1:] {
		if err != nil || len(kept) == 0 {
			break
		}
		var next []int32
		next, err = f.narrow(kept).filter(cond)
		kept = compose(kept, next)
	}
	return kept, err
}

func (f frame) filterAny(conds []*Expr) ([]int32, error) {
	open, passed := sequence(f.n), make([]uint8, f.n)
	for _, cond := range conds {
		hits, err := f.narrow(open).filter(cond)
		if err != nil {
			return nil, err
		}
		for _, at := range hits {
			passed[open[at]] = 1
		}
		if open = matchConstant(OpEq, passed, 0); len(open) == 0 {
			break
		}
	}
	return matchConstant(OpEq, passed, 1), nil
}

func withoutNulls(positions []int32, nulls []bool) []int32 {
	if nulls == nil {
		return positions
	}
	return slices.DeleteFunc(positions, func(at int32) bool { return nulls[at] })
}

// boolVector is a Bool vector that is true at positions, unless NULL there.
func boolVector(positions []int32, nulls []bool, n int) operand {
	out := make([]int64, n)
	for _, at := range positions {
		out[at] = 1
	}
	return intOperand(value.Bool, out, nulls)
}

func isNullVector(o operand, n int) operand {
	if o.vec == nil {
		return operand{val: value.OfBool(o.val.IsNull())}
	}
	out := make([]int64, n)
	for i, null := range o.vec.Nulls {
		out[i] = int64(kernel.OneIf(null))
	}
	return intOperand(value.Bool, out, nil)
}

// evalAndOr computes AND or OR, each operand on the rows still undecided.
func (f frame) evalAndOr(e *Expr) (operand, error) {
	decisive := int64(kernel.OneIf(e.Op == OpOr))
	out := value.Repeat(value.Bool, value.OfBool(e.Op == OpAnd), f.n)
	nulls := make([]bool, f.n)
	open := sequence(f.n)
	for _, arg := range e.Args {
		o, err := f.narrow(open).eval(arg)
		if err != nil {
			return operand{}, err
		}
		truth, mask := intsOf(o)
		kept := 0
		for i, at := range open {
			if o.isNull(i) {
				nulls[at] = true
			} else if truth[i&mask] == decisive {
				out.Ints[at], nulls[at] = decisive, false
				continue
			}
			open[kept] = at
			kept++
		}
		open = open[:kept]
		if kept == 0 {
			break
		}
	}
	return intOperand(value.Bool, out.Ints, nilIfNoNulls(nulls)), nil
}

// nilIfNoNulls returns nulls, or nil if it marks no row.
func nilIfNoNulls(nulls []bool) []bool {
	if !slices.Contains(nulls, true) {
		return nil
	}
	return nulls
}

// merger assembles one result from parts computed for different rows.
type merger struct {
	values *value.Vector
	source []int32 // for each row, its place in values
	open   []int32 // the rows that have no value yet
}

func newMerger(k value.Kind, n int) *merger {
	return &merger{values: value.NewVector(k, 0), source: make([]int32, n), open: sequence(n)}
}

// set gives the rows their values from o.
func (m *merger) set(rows []int32, o operand) {
	base, step := int32(m.values.Len()), int32(1)
	if o.vec == nil {
		m.values.Append(o.val)
		step = 0
	} else {
		m.values.AppendVector(o.vec)
	}
	for i, at := range rows {
		m.source[at] = base + int32(i)*step
	}
}

// markDone takes the rows at these positions of open off that list.
func (m *merger) markDone(positions []int32) {
	for _, at := range positions {
		m.open[at] = -1
	}
	kept := 0
	for _, row := range m.open {
		m.open[kept] = row
		kept += kernel.OneIf(row >= 0)
	}
	m.open = m.open[:kept]
}

func (m *merger) result() operand { return operand{vec: m.values.Gather(m.source)} }

// evalCase computes CASE, each result only for the rows that reach it.
func (f frame) evalCase(e *Expr) (operand, error) {
	m := newMerger(e.Type.Kind, f.n)
	for args := e.Args; len(m.open) > 0; args = args[min(2, len(args)):] {
		var hits []int32
		rows, result := m.open, args[0]
		if len(args) > 1 {
			var err error
			if hits, err = f.narrow(m.open).filter(args[0]); err != nil {
				return operand{}, err
			}
			rows, result = compose(m.open, hits), args[1]
		}
		if len(rows) == 0 {
			continue
		}
		o, err := f.narrow(rows).eval(result)
		if err != nil || len(rows) == f.n {
			return o, err
		}
		m.set(rows, o)
		if len(rows) == len(m.open) {
			break
		}
		m.markDone(hits)
	}
	return m.result(), nil
}

func (f frame) coalesce(e *Expr) (operand, error) {
	m := newMerger(e.Type.Kind, f.n)
	for _, arg := range e.Args {
		o, err := f.narrow(m.open).eval(arg)
		if err != nil {
			return operand{}, err
		}
		var still []int32
		for i, at := range m.open {
			if o.isNull(i) {
				still = append(still, at)
			}
		}
		if still == nil && len(m.open) == f.n {
			return o, nil
		}
		m.set(m.open, o)
		m.open = still
		if still == nil {
			break
		}
	}
	return m.result(), nil
}
