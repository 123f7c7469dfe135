package expr

import (
	"slices"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// SetCall is a call of a function that returns rows. Package exec runs it.
//
// A volatile function is one too, with a single row. Its value is thus a column, which no
// rewrite can copy, fold, send to a member or put into an index.
type SetCall struct {
	// Name is that of its kernel in SetKernels.
	Name string
	Args []*Expr
	// Types are those of its columns.
	Types []value.Type
}

// Volatile reports whether c gives another value at each call.
func (c SetCall) Volatile() bool { return SetKernels[c.Name].Volatile }

// Map is a copy of c with f applied to each of its arguments.
func (c SetCall) Map(f func(*Expr) *Expr) SetCall {
	c.Args = slices.Clone(c.Args)
	for i, arg := range c.Args {
		c.Args[i] = f(arg)
	}
	return c
}

// AsExpr returns c in the form of an ordinary call, which can be named and compared, but not computed.
func (c SetCall) AsExpr() *Expr {
	return &Expr{Op: OpFunc, Name: c.Name, Type: c.Types[0], Args: c.Args}
}

// Opener returns a function that starts c for some values of its arguments. The rows of
// one start must be read before the next.
func (c SetCall) Opener(env *Env) func(args []value.Value) (kernel.NextRow, error) {
	fn := SetKernels[c.Name]
	call := &kernel.Call{Env: env, Name: c.Name, Result: c.Types[0], Site: c.AsExpr()}
	return func(args []value.Value) (kernel.NextRow, error) {
		if !fn.SeesNulls && slices.ContainsFunc(args, value.Value.IsNull) {
			return kernel.RowsOf(), nil
		}
		call.Args = args
		return fn.Open(call)
	}
}
