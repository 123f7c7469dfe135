package exec

import (
	"context"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// Values yields constant rows, which may have no columns.
type Values struct{ Rows [][]*expr.Expr }

// Inputs implements Node.
func (*Values) Inputs() []Node { return nil }

func (n *Values) open(_ context.Context, r *run) (Iterator, error) {
	if len(n.Rows) == 0 {
		return Batches(), nil
	}
	b := &value.Batch{N: len(n.Rows), Cols: make([]*value.Vector, len(n.Rows[0]))}
	made := r.memory.For("VALUES")
	for c := range b.Cols {
		b.Cols[c] = value.NewVector(n.kind(c), b.N)
		for _, row := range n.Rows {
			v, err := row[c].Constant(r.Env)
			if err == nil && row[c].MakesText() {
				err = made.Grow(len(v.Str))
			}
			if err != nil {
				return nil, err
			}
			b.Cols[c].Append(v)
		}
	}
	return chargedIterator{Batches(b), &made}, nil
}

// kind is that of a column's first expression that is not a bare NULL.
func (n *Values) kind(column int) value.Kind {
	for _, row := range n.Rows {
		if k := row[column].Type.Kind; k != value.Null {
			return k
		}
	}
	return value.Null
}
