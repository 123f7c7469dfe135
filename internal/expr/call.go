package expr

import (
	"slices"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// uncheckedRows is how many calls with small values are made between two checks of whether
// the run has ended.
const uncheckedRows = 32

// function computes an OpFunc.
func (f frame) function(e *Expr) (operand, error) {
	fn, ok := Kernels[e.Name]
	switch {
	case !ok:
		return operand{}, kernel.Unsupportedf("function %s is not supported", e.Name)
	case e.Name == "coalesce":
		return f.coalesce(e)
	case e.Name == "array_position" && len(e.Args) == 1 && e.Args[0].Op == OpEach:
		return f.position(e, fn)
	}
	args := make([]operand, len(e.Args))
	held := kernel.Scratch{Env: f.env, Name: e.Name}
	defer held.Release()
	for i, arg := range e.Args {
		var err error
		if args[i], err = f.eval(arg); err == nil && arg.MakesText() {
			err = held.Grow(args[i].bytes())
		}
		if err != nil {
			return operand{}, err
		}
	}
	return f.rowByRow(e, args, fn)
}

// rowByRow calls fn for each row. If all of args are constant, it calls fn only once. If
// the only one that varies has a small dictionary, it calls fn once for each entry. If
// one is large, it calls fn once for each run of equal rows.
func (f frame) rowByRow(e *Expr, args []operand, fn kernel.Function) (operand, error) {
	c := &kernel.Call{Env: f.env, Name: e.Name, Result: e.Type, IsCast: e.Op == OpCast, Site: e, Args: make([]value.Value, len(args))}
	var varying []int
	for i, arg := range args {
		c.Args[i] = arg.val
		if arg.vec != nil {
			varying = append(varying, i)
		}
	}
	switch {
	case varying == nil:
		v, err := fn.Apply(c)
		return operand{val: v}, err
	case len(varying) == 1 && fn.NeverFails && !fn.SeesNulls && hasSmallDictionary(args[varying[0]].vec):
		return f.entryByEntry(e, args, varying[0], fn)
	}
	large := f.n > 1 && slices.ContainsFunc(args, operand.isLarge)
	if large {
		if firsts, runOf := f.runs(args...); len(firsts) < f.n {
			return f.runByRun(e, args, fn, firsts, runOf)
		}
		c.Repeats = kernel.NewRepeats(c)
		defer c.Repeats.Release()
	}
	out, made := value.NewVector(e.Type.Kind, f.n), kernel.Scratch{Env: f.env, Name: e.Name}
	defer made.Release()
	for row := range f.n {
		for _, i := range varying {
			c.Args[i] = args[i].vec.Get(row)
		}
		v, err := fn.Apply(c)
		if err == nil {
			err = made.Grow(len(v.Str))
		}
		if err == nil && (large || row%uncheckedRows == 0 || len(v.Str) >= kernel.LargeBytes) {
			err = f.env.Ended()
		}
		if err != nil {
			return operand{}, err
		}
		out.Append(v)
	}
	return operand{vec: out}, nil
}

// runByRun calls fn for the first row of each run, and gives every row the result of its run.
func (f frame) runByRun(e *Expr, args []operand, fn kernel.Function, firsts, runOf []int32) (operand, error) {
	for i, arg := range args {
		args[i] = arg.gather(firsts)
	}
	out, err := frame{env: f.env, n: len(firsts)}.rowByRow(e, args, fn)
	return out.gather(runOf), err
}

// entryByEntry calls fn for each dictionary entry of args[coded], and gives every row the
// result of its entry.
func (f frame) entryByEntry(e *Expr, args []operand, coded int, fn kernel.Function) (operand, error) {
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
			codes[i] |= -int32(kernel.OneIf(null))
		}
	}
	return operand{vec: entries.vec.Gather(codes)}, nil
}

func (f frame) cast(e *Expr, arg operand) (operand, error) {
	from, to := e.Args[0].Type, e.Type
	switch v := arg.vec; {
	case v == nil:
	case from.Kind == value.Int && to.Kind == value.Float && kernel.Width(to) == 8:
		floats := make([]float64, len(v.Ints))
		for i, n := range v.Ints {
			floats[i] = float64(n)
		}
		return operand{vec: &value.Vector{Kind: value.Float, Floats: floats, Nulls: v.Nulls}}, nil
	case from.Kind == value.Date && to.Kind == value.Timestamp && slices.ContainsFunc(v.Ints, isBetweenDays):
		// A partly zero date has another form as a timestamp.
	case lossless(from, to) && (from.Kind != value.Int || to.Kind != value.Float):
		relabelled := *v
		relabelled.Kind = to.Kind
		return operand{vec: &relabelled}, nil
	}
	return f.rowByRow(e, []operand{arg}, kernel.Function{NeverFails: !e.failsItself(), Run: func(c *kernel.Call) (value.Value, error) {
		if e.Name == TypedText {
			return c.Env.ParseTyped(to, c.Str(0))
		}
		return c.Env.Cast(c.Args[0], from, to)
	}})
}

func (f frame) collate(e *Expr, arg operand) (operand, error) {
	key, err := kernel.SortKey(e.Name)
	if err != nil {
		return operand{}, err
	}
	return f.rowByRow(e, []operand{arg}, key)
}

// like matches character by character, so under a collation it reads the text
// beneath OpCollate and not the sort keys.
func (f frame) like(e *Expr) (operand, error) {
	text, pattern, err := f.evalPair(uncollated(e.Args[0]), uncollated(e.Args[1]))
	if err != nil || text.allNull() || pattern.allNull() {
		return operand{}, err
	}
	m := kernel.LikeMatcher{Bytes: uncollated(e.Args[0]).Type.Kind == value.Bytes}
	if e.Args[0].Op == OpCollate {
		c, err := kernel.FindCollation(e.Args[0].Name)
		if err != nil {
			return operand{}, err
		}
		m.Alike = c.Alike
	}
	if text.vec != nil && pattern.vec == nil && !kernel.EndsInEscape(pattern.val.Str) {
		return boolVector(matchStrs(text.vec, m.Compile(pattern.val.Str)), text.vec.Nulls, f.n), nil
	}
	return f.rowByRow(e, []operand{text, pattern}, kernel.Function{Run: func(c *kernel.Call) (value.Value, error) {
		if kernel.EndsInEscape(c.Str(1)) {
			return value.Value{}, kernel.ErrLikeEscape
		}
		return value.OfBool(m.Match(c.Str(0), c.Str(1))), nil
	}})
}

func uncollated(e *Expr) *Expr {
	if e.Op == OpCollate {
		return e.Args[0]
	}
	return e
}

func (o operand) bytes() int {
	if o.vec == nil {
		return len(o.val.Str)
	}
	return o.vec.Bytes()
}

func isBetweenDays(date int64) bool { return date%value.Day != 0 }
