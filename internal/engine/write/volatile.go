package write

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// withVolatile makes each call once for each row of b. Their results become the columns
// from first on, and b's own columns move up.
func (w *Writer) withVolatile(calls []expr.SetCall, b *value.Batch, first int) (*value.Batch, error) {
	if calls == nil {
		return b, nil
	}

	// Until its call is made, a column holds any values, which nothing reads.
	env := w.query.Env()
	b = &value.Batch{N: b.N, Cols: slices.Concat(b.Cols[:first], slices.Repeat(b.Cols[:1], len(calls)), b.Cols[first:])}
	for i, call := range calls {
		args, err := w.evalAll(call.Args, b)
		if err != nil {
			return nil, err
		}
		start, made, row := call.Opener(env), value.NewBatch(call.Types, b.N), make([]value.Value, 1)
		for n := range b.N {
			next, err := start(args.Row(n))
			if err != nil {
				return nil, err
			}
			clear(row)
			if next != nil {
				if _, err := next(row); err != nil {
					return nil, err
				}
			}
			made.AppendRow(row)
		}
		b.Cols[first+i] = made.Cols[0]
	}
	return b, nil
}

// evalAll computes a column for each expression.
func (w *Writer) evalAll(exprs []*expr.Expr, b *value.Batch) (_ *value.Batch, err error) {
	out := &value.Batch{N: b.N, Cols: make([]*value.Vector, len(exprs))}
	for i := 0; i < len(exprs) && err == nil; i++ {
		out.Cols[i], err = exprs[i].Eval(w.query.Env(), b)
	}
	return out, err
}
