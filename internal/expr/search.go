package expr

import (
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/expr/kernel/nested"
	"github.com/mediator/mediator/internal/value"
)

// searchRows is how many rows must search one array, on average, to repay hashing it.
const searchRows = 4

// search is an OpEach that looks for a value of each row among the keys of the elements.
type search struct {
	each        *Expr
	sought, key *Expr
}

// searchOf returns the OpEach e as a search, if its body is the comparison op, and hashing
// arrays would pay.
func (f frame) searchOf(e *Expr, op Op, arrays operand) (_ search, ok bool) {
	body := e.Args[1]
	if body.Op != op || f.n < searchRows || !arrays.isLarge() {
		return search{}, false
	}
	s := search{each: e, sought: body.Args[0], key: body.Args[1]}
	if s.sought.hasElement() {
		s.sought, s.key = s.key, s.sought
	}
	firsts, _ := f.runs(arrays)
	return s, !s.sought.hasElement() && s.key.readsOnlyElements() && len(firsts)*searchRows <= f.n
}

func (e *Expr) hasElement() (found bool) {
	e.Walk(func(n *Expr) bool {
		found = found || n.Op == OpElement
		return !found
	})
	return found
}

// hashedArray has the offset of the first element with each key. NULL is a key too.
type hashedArray struct {
	dimensions []value.Dimension
	offsets    map[string]int
	buf        []byte
}

func (h *hashedArray) find(v value.Value) (offset int, found bool) {
	h.buf = value.AppendKey(h.buf[:0], v)
	offset, found = h.offsets[string(h.buf)]
	return offset, found
}

// hash reads an array, and charges held for what it keeps.
func (s search) hash(env *Env, text string, held *kernel.Scratch) (*hashedArray, error) {
	const entryBytes = 48
	t := s.each.Args[0].Type.Parts.Element
	a, err := env.ReadArray(text, t)
	h := &hashedArray{dimensions: a.Dimensions, offsets: map[string]int{}}
	if err != nil || len(a.Elements) == 0 {
		return h, err
	}
	elements := value.NewVector(t.Kind, len(a.Elements))
	for _, v := range a.Elements {
		elements.Append(v)
	}
	keys, err := s.key.Eval(env, &value.Batch{N: len(a.Elements), Cols: []*value.Vector{elements}})
	for i := 0; i < len(a.Elements) && err == nil; i++ {
		if _, found := h.find(keys.Get(i)); !found {
			h.offsets[string(h.buf)] = i
			err = held.Grow(entryBytes + len(h.buf))
		}
	}
	return h, err
}

// search gives each row whose array is not NULL the value that answer makes, of the kind k.
func (f frame) search(s search, arrays operand, k value.Kind, answer func(*hashedArray, value.Value) (value.Value, error)) (operand, error) {
	sought, err := f.eval(s.sought)
	if err != nil {
		return operand{}, err
	}
	out, held := value.NewVector(k, f.n), kernel.Scratch{Env: f.env, Name: "searching an array"}
	defer held.Release()
	var h *hashedArray
	for row := range f.n {
		if arrays.isNull(row) {
			out.AppendNull()
			continue
		}
		if h == nil || arrays.changesAt(row) {
			held.Release()
			if err := f.env.Ended(); err != nil {
				return operand{}, err
			}
			if h, err = s.hash(f.env, arrays.get(row).Str, &held); err != nil {
				return operand{}, err
			}
		}
		v, err := answer(h, sought.get(row))
		if err != nil {
			return operand{}, err
		}
		out.Append(v)
	}
	return operand{vec: out}, nil
}

// membership answers = ANY if present is true, and <> ALL if it is false.
func membership(present bool) func(*hashedArray, value.Value) (value.Value, error) {
	return func(h *hashedArray, sought value.Value) (value.Value, error) {
		_, found := h.find(sought)
		_, hasNull := h.find(value.Value{})
		if len(h.offsets) > 0 && sought.IsNull() || !found && hasNull {
			return value.Value{}, nil
		}
		return value.OfBool(found == present), nil
	}
}

// position computes array_position, whose only argument is an OpEach that marks the
// elements that are sought.
func (f frame) position(e *Expr, fn kernel.Function) (operand, error) {
	each := e.Args[0]
	arrays, err := f.eval(each.Args[0])
	if err != nil || arrays.allNull() {
		return operand{}, err
	}
	if s, ok := f.searchOf(each, OpSame, arrays); ok {
		return f.search(s, arrays, value.Int, firstSubscript)
	}
	marks, err := f.walk(each, arrays)
	if err != nil {
		return operand{}, err
	}
	return f.rowByRow(e, []operand{marks}, fn)
}

func firstSubscript(h *hashedArray, sought value.Value) (value.Value, error) {
	if len(h.dimensions) > 1 {
		return value.Value{}, nested.ErrSearchDimensions
	}
	if offset, found := h.find(sought); found {
		return value.OfInt(int64(h.dimensions[0].Lower + offset)), nil
	}
	return value.Value{}, nil
}
