package expr

import "github.com/mediator/mediator/internal/value"

// shortList is the longest IN list that is not worth hashing.
const shortList = 3

// valueSet is a constant IN list.
type valueSet struct {
	ints    map[int64]struct{}
	strs    map[string]struct{} // strings, and the keys of other kinds
	hasNull bool
}

func (f frame) in(e *Expr) (operand, error) {
	arg, err := f.eval(e.Args[0])
	if err != nil {
		return operand{}, err
	}
	if len(e.Args)-1 > shortList && !arg.allNull() && arg.vec != nil {
		set, err := setOf(f.env, e)
		if err != nil {
			return operand{}, err
		}
		if set != nil {
			return set.lookUp(arg.vec), nil
		}
	}
	return f.inEach(arg, e.Args[1:])
}

func (f frame) inEach(arg operand, list []*Expr) (operand, error) {
	if arg.vec == nil && !arg.allNull() {
		arg = operand{vec: value.Repeat(arg.val.Kind, arg.val, f.n)}
	}
	found, unknown := make([]int64, f.n), make([]bool, f.n)
	for _, item := range list {
		o, err := f.eval(item)
		if err != nil {
			return operand{}, err
		}
		if arg.allNull() || o.allNull() {
			unknown = value.Repeat(value.Null, value.Value{}, f.n).Nulls
			continue
		}
		nulls := eitherNull(arg, o)
		for _, at := range withoutNulls(matching(OpEq, arg, o), nulls) {
			found[at] = 1
		}
		for i, null := range nulls {
			unknown[i] = unknown[i] || null
		}
	}
	for i, truth := range found {
		unknown[i] = unknown[i] && truth == 0
	}
	return intOperand(value.Bool, found, nilIfNoNulls(unknown)), nil
}

// setOf hashes the list of the IN e, once for the statement. It is nil if the
// list is not constant.
func setOf(env *Env, e *Expr) (*valueSet, error) {
	if env == nil {
		return newValueSet(env, e.Args[1:])
	}
	if known, ok := env.Sets.Load(e); ok {
		set, _ := known.(*valueSet)
		return set, nil
	}
	set, err := newValueSet(env, e.Args[1:])
	if err == nil {
		env.Sets.Store(e, set)
	}
	return set, err
}

func newValueSet(env *Env, list []*Expr) (*valueSet, error) {
	if !All(list, (*Expr).IsConstant) {
		return nil, nil
	}
	set := &valueSet{ints: map[int64]struct{}{}, strs: map[string]struct{}{}}
	for _, item := range list {
		v, err := item.Constant(env)
		if err == nil && item.MakesText() {
			err = env.Account().Grow("an IN list", len(v.Str))
		}
		switch {
		case err != nil:
			return nil, err
		case v.IsNull():
			set.hasNull = true
		case v.Kind.InInts():
			set.ints[v.Int] = struct{}{}
		case v.Kind.InStrs():
			set.strs[v.Str] = struct{}{}
		default:
			set.strs[string(value.AppendKey(nil, v))] = struct{}{}
		}
	}
	return set, nil
}

func (s *valueSet) lookUp(v *value.Vector) operand {
	out := boolVector(s.matches(v), v.Nulls, v.Len())
	if s.hasNull {
		nulls := make([]bool, v.Len())
		for i, truth := range out.vec.Ints {
			nulls[i] = truth == 0
		}
		out.vec.Nulls = nilIfNoNulls(nulls)
	}
	return out
}

func (s *valueSet) matches(v *value.Vector) []int32 {
	switch {
	case v.Kind.InInts():
		return matchEach(v.Len(), func(i int) bool {
			_, ok := s.ints[v.Ints[i]]
			return ok
		})
	case v.Kind.InStrs():
		return matchStrs(v, func(text string) bool {
			_, ok := s.strs[text]
			return ok
		})
	}
	var key []byte
	return matchEach(v.Len(), func(i int) bool {
		key = v.AppendKey(key[:0], i)
		_, ok := s.strs[string(key)]
		return ok
	})
}
