package exec

import (
	"context"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// Repeat yields each row as often as the Int that Times computes for it, which may be
// never.
type Repeat struct {
	Input Node
	Times *expr.Expr
}

// Inputs implements Node.
func (n *Repeat) Inputs() []Node { return []Node{n.Input} }

func (n *Repeat) open(ctx context.Context, r *run) (Iterator, error) {
	in, err := r.open(ctx, n.Input)
	if err != nil {
		return nil, err
	}
	return &repeatIterator{Iterator: in, times: n.Times, env: r.Env}, nil
}

type repeatIterator struct {
	Iterator
	times *expr.Expr
	env   *expr.Env
	batch *value.Batch
	// counts holds the times of the batch's rows; row has been yielded done times.
	counts []int64
	row    int
	done   int64
}

func (it *repeatIterator) Next() (_ *value.Batch, err error) {
	for {
		var rows []int32
		for it.row < len(it.counts) && len(rows) < value.BatchRows {
			if it.done++; it.done <= it.counts[it.row] {
				rows = append(rows, int32(it.row))
			} else {
				it.row, it.done = it.row+1, 0
			}
		}
		if rows != nil {
			return it.batch.Gather(rows), nil
		}
		if it.batch, err = it.Iterator.Next(); it.batch == nil || err != nil {
			return nil, err
		}
		counts, err := it.times.Eval(it.env, it.batch)
		if err != nil {
			return nil, err
		}
		it.counts, it.row = counts.Ints, 0
	}
}
