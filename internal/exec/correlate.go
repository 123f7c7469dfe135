package exec

import (
	"context"
	"slices"

	"github.com/mediator/mediator/internal/exec/keytable"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// Correlate reads all of its input and numbers the distinct combinations of
// Values, NULLs included. It hands them to the Domains of its Slot, and yields
// the input with each row's number as one more column.
type Correlate struct {
	Input  Node
	Values []*expr.Expr
	Slot   int
	// PerRow gives each row a number of its own, whatever its values.
	PerRow bool
}

// Inputs implements Node.
func (n *Correlate) Inputs() []Node { return []Node{n.Input} }

func (n *Correlate) open(ctx context.Context, r *run) (Iterator, error) {
	const what = "a correlated subquery"
	held, charge := NewQueue(r.memory.For(what)), r.memory.For(what)
	var set keytable.Set
	var rows int32
	err := r.drain(ctx, n.Input, func(b *value.Batch) error {
		values, err := evalAll(r.Env, n.Values, b)
		if err != nil {
			return err
		}
		if n.PerRow {
			numbers := allRows(b.N)
			for i := range numbers {
				numbers[i] += rows
			}
			values.Cols, rows = append(values.Cols, intVector(numbers)), rows+int32(b.N)
		}
		ids, err := set.Add(n.withTexts(values), &charge)
		if err != nil {
			return err
		}
		return held.Add(&value.Batch{N: b.N, Cols: append(slices.Clip(b.Cols), intVector(ids))})
	})
	if err != nil {
		return nil, err
	}
	domain := set.Rows
	if domain != nil {
		domain = &value.Batch{N: domain.N, Cols: append([]*value.Vector{intVector(allRows(domain.N))}, domain.Cols[:len(n.Values)]...)}
	}
	return held, r.keys.send(n.Slot, domain)
}

// withTexts adds a column with the text of each value that can equal another and still
// differ from it, as 1.0 and 1.00 do.
func (n *Correlate) withTexts(b *value.Batch) *value.Batch {
	for c, e := range n.Values {
		if k := e.Type.Kind; k == value.Decimal || k == value.Float || k == value.Interval {
			text := value.NewVector(value.Text, b.N)
			for i := range b.N {
				text.Append(value.OfText(b.Cols[c].Get(i).String()))
			}
			b.Cols = append(b.Cols, text)
		}
	}
	return b
}

func intVector(ns []int32) *value.Vector {
	v := value.NewVector(value.Int, len(ns))
	for _, n := range ns {
		v.AppendInt(int64(n))
	}
	return v
}

// Domain yields the combinations of the Correlate with its Slot: the number of
// each, then its values.
type Domain struct{ Slot int }

// Inputs implements Node.
func (*Domain) Inputs() []Node { return nil }

func (n *Domain) open(ctx context.Context, r *run) (Iterator, error) {
	rows, err := r.keys.receive(ctx, n.Slot)
	return Batches(rows), err
}
