package exec

import (
	"context"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// Expand makes its Calls for each row of its input, and puts their rows side by side until
// the longest ends. It yields the input's columns in Keep, those of each call, and the
// number of the row among those of its input row.
type Expand struct {
	Input Node
	Calls []expr.SetCall
	Keep  []int
	// Outer keeps an input row for which the calls give none, with NULLs.
	Outer bool
}

// expandBytes is how much text ends a batch early.
const expandBytes = 1 << 20

// Inputs implements Node.
func (n *Expand) Inputs() []Node { return []Node{n.Input} }

func (n *Expand) open(ctx context.Context, r *run) (Iterator, error) {
	in, err := r.open(ctx, n.Input)
	if err != nil {
		return nil, err
	}
	it := &expandIterator{Iterator: in, node: n, ctx: ctx, env: r.Env, batch: &value.Batch{}}
	for _, call := range n.Calls {
		it.types = append(it.types, call.Types...)
	}
	it.types = append(it.types, value.Int8Type)
	it.made = make([]value.Value, len(it.types))
	rest := it.made
	for _, call := range n.Calls {
		it.calls = append(it.calls, setCall{start: call.Opener(r.Env), values: make([]value.Value, len(call.Args)), row: rest[:len(call.Types)]})
		rest = rest[len(call.Types):]
	}
	return it, nil
}

// setCall is one call of an Expand at work.
type setCall struct {
	start func(args []value.Value) (kernel.NextRow, error)
	// args has its arguments for the input's batch, and values those for the row at hand.
	args   *value.Batch
	values []value.Value
	// next is nil once its rows have ended. row is its part of the iterator's made.
	next kernel.NextRow
	row  []value.Value
}

type expandIterator struct {
	Iterator
	node  *Expand
	ctx   context.Context
	env   *expr.Env
	calls []setCall
	// made is the latest row of the columns that are added, and types has their types.
	made  []value.Value
	types []value.Type
	// The row at of batch has given ordinal rows so far.
	batch   *value.Batch
	at      int
	ordinal int64
}

func (it *expandIterator) Next() (*value.Batch, error) {
	for it.ctx.Err() == nil {
		if it.at == it.batch.N {
			if more, err := it.nextBatch(); !more {
				return nil, err
			}
		}
		added, sources, err := it.fill()
		if err != nil {
			return nil, err
		}
		if added.N > 0 {
			out := it.batch.Pick(it.node.Keep).Gather(sources)
			out.Cols = append(out.Cols, added.Cols...)
			return out, nil
		}
	}
	return nil, it.ctx.Err()
}

func (it *expandIterator) nextBatch() (more bool, _ error) {
	b, err := it.Iterator.Next()
	for i := 0; b != nil && err == nil && i < len(it.calls); i++ {
		it.calls[i].args, err = evalAll(it.env, it.node.Calls[i].Args, b)
	}
	if b == nil || err != nil {
		return false, err
	}
	it.batch, it.at = b, 0
	return true, nil
}

// fill makes rows until it has a batch of them, or the input's batch ends. sources has the
// input row of each.
func (it *expandIterator) fill() (added *value.Batch, sources []int32, _ error) {
	added = value.NewBatch(it.types, 0)
	for bytes := 0; it.at < it.batch.N && added.N < value.BatchRows && bytes < expandBytes; {
		found, err := it.step()
		if err != nil {
			return nil, nil, err
		}
		if found || it.node.Outer && it.ordinal == 0 {
			added.AppendRow(it.made)
			sources = append(sources, int32(it.at))
			bytes += value.RowBytes(it.made)
		}
		if !found {
			it.at, it.ordinal = it.at+1, 0
		}
	}
	return added, sources, nil
}

// step puts the next row for the input row at hand into made. If there is none, made is all NULLs.
func (it *expandIterator) step() (found bool, err error) {
	// To start a call may be to read a large value, even if no row comes of it.
	if it.ordinal == 0 && it.ctx.Err() != nil {
		return false, it.ctx.Err()
	}
	clear(it.made)
	for i := range it.calls {
		c := &it.calls[i]
		if it.ordinal == 0 {
			for arg, column := range c.args.Cols {
				c.values[arg] = column.Get(it.at)
			}
			if c.next, err = c.start(c.values); err != nil {
				return false, err
			}
		}
		if c.next == nil {
			continue
		}
		more, err := c.next(c.row)
		if err != nil {
			return false, err
		}
		if !more {
			c.next = nil
		}
		found = found || more
	}
	if found {
		it.ordinal++
		it.made[len(it.made)-1] = value.OfInt(it.ordinal)
	}
	return found, nil
}
