package exec

import (
	"context"

	"github.com/mediator/mediator/internal/exec/keytable"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// Bind reads all of its input, hands keys from it to bound Scans elsewhere in
// the plan, and then yields the input unchanged.
type Bind struct {
	Input   Node
	Targets []Target
}

// Target is one bound Scan, and how to compute its keys.
type Target struct {
	Slot int
	Keys []*expr.Expr
	// Twins compute a second key from each row, if they are not nil. Both keys are sent.
	Twins []*expr.Expr
}

// Inputs implements Node.
func (n *Bind) Inputs() []Node { return []Node{n.Input} }

func (n *Bind) open(ctx context.Context, r *run) (Iterator, error) {
	// The run keeps the keys to its end.
	held, charge := NewQueue(r.memory.For("the rows that give a join its keys")), r.memory.For("the keys of a join")
	sets := make([]keytable.Set, len(n.Targets))
	err := r.drain(ctx, n.Input, func(b *value.Batch) error {
		for i, t := range n.Targets {
			for _, exprs := range [...][]*expr.Expr{t.Keys, t.Twins} {
				if exprs == nil {
					continue
				}
				keys, err := evalAll(r.Env, exprs, b)
				if err != nil {
					return err
				}
				if sel, some := rowsWithoutNulls(keys); some {
					keys = keys.Gather(sel)
				}
				if _, err := sets[i].Add(keys, &charge); err != nil {
					return err
				}
			}
		}
		return held.Add(b)
	})
	if err != nil {
		return nil, err
	}
	for i, t := range n.Targets {
		if err := r.keys.send(t.Slot, sets[i].Rows); err != nil {
			return nil, err
		}
	}
	return held, nil
}

// rowsWithoutNulls lists the rows of b that hold no NULL. If b is sure to hold none at
// all, it makes no list, and listed is false.
func rowsWithoutNulls(b *value.Batch) (sel []int32, listed bool) {
	for _, v := range b.Cols {
		if v.Nulls == nil {
			continue
		}
		if !listed {
			sel, listed = allRows(b.N), true
		}
		kept := sel[:0]
		for _, row := range sel {
			if !v.Nulls[row] {
				kept = append(kept, row)
			}
		}
		sel = kept
	}
	return sel, listed
}

func allRows(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}
