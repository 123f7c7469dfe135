package run

import (
	"context"
	"errors"
	"slices"

	"github.com/mediator/mediator/internal/change"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/snapdef"
	"github.com/mediator/mediator/internal/value"
)

// ranges holds, for each aggregate column of an answer and each of its rows,
// the least and the greatest value seen.
type ranges struct {
	plan     *plan.Plan
	rows     map[string]int
	min, max [][]value.Value
}

func (r *ranges) groupKeys(b *value.Batch) *value.Batch {
	return &value.Batch{N: b.N, Cols: b.Cols[len(b.Cols)-r.plan.Hidden:]}
}

func (r *ranges) widen(b *value.Batch) {
	keys := r.groupKeys(b)
	for row := range b.N {
		at, wanted := r.rows[string(change.Key(nil, keys, r.plan.Hidden, row))]
		for i := 0; wanted && i < len(r.min); i++ {
			v := b.Cols[r.plan.Ranged[i]].Get(row)
			if least := &r.min[i][at]; !v.IsNull() && (least.IsNull() || value.Compare(v, *least) < 0) {
				*least = v
			}
			if most := &r.max[i][at]; !v.IsNull() && (most.IsNull() || value.Compare(v, *most) > 0) {
				*most = v
			}
		}
	}
}

// combinations lists each choice of one of every member's snapshots around the cut.
func combinations(chosen []snapdef.Copy) [][]snapdef.Copy {
	all := [][]snapdef.Copy{nil}
	for _, one := range chosen {
		var longer [][]snapdef.Copy
		for _, start := range all {
			for _, next := range one.Around {
				longer = append(longer, append(slices.Clip(start), next))
			}
		}
		all = longer
	}
	return all
}

// withRanges gives each aggregate column of p's answer its range over the
// snapshots around the cut.
func (q *Query) withRanges(ctx context.Context, p *plan.Plan, it exec.Iterator) ([]plan.Column, exec.Iterator, error) {
	answer, err := exec.Collect(it, q.call.memory.For("perspective = scalar"))
	if err != nil {
		return nil, nil, err
	}
	r := &ranges{plan: p}
	if answer != nil {
		r.rows = change.Keys(r.groupKeys(answer), p.Hidden)
		for range p.Ranged {
			r.min = append(r.min, make([]value.Value, answer.N))
			r.max = append(r.max, make([]value.Value, answer.N))
		}
		r.widen(answer)
		// The last combination is the one that has been run.
		all := combinations(q.snapshots.chosen)
		for _, chosen := range all[:len(all)-1] {
			if err := q.runVariant(ctx, chosen, r); err != nil {
				return nil, nil, err
			}
		}
	}
	var columns []plan.Column
	out := &value.Batch{N: len(r.rows)}
	for i, c := range p.Columns[:len(p.Columns)-p.Hidden] {
		at := slices.Index(p.Ranged, i)
		columns = append(columns, c)
		if at >= 0 {
			columns = append(columns, plan.Column{Name: c.Name + "_min", Type: c.Type}, plan.Column{Name: c.Name + "_max", Type: c.Type})
		}
		if answer == nil {
			continue
		}
		out.Cols = append(out.Cols, answer.Cols[i])
		if at >= 0 {
			out.Cols = append(out.Cols, vectorOf(c.Type.Kind, r.min[at]), vectorOf(c.Type.Kind, r.max[at]))
		}
	}
	return columns, exec.Batches(out), nil
}

func (q *Query) runVariant(ctx context.Context, chosen []snapdef.Copy, r *ranges) error {
	stats, own := q.stats, q.snapshots
	q.stats, q.snapshots = nil, &snapshotSet{places: own.places, chosen: chosen, variant: true}
	defer func() { q.stats, q.snapshots = stats, own }()
	p, it, err := q.runOnSnapshots(ctx)
	if err != nil {
		return err
	}
	account := q.call.memory.Sub()
	defer account.Close()
	rows, err := exec.Collect(it, account.For("perspective = scalar"))
	if !slices.EqualFunc(p.Columns, r.plan.Columns, func(a, b plan.Column) bool { return a.Type.Kind == b.Type.Kind }) {
		return errors.New("perspective = scalar: the snapshots around the cut give the columns different types; narrow ocb")
	}
	if rows != nil {
		r.widen(rows)
	}
	return err
}

func vectorOf(kind value.Kind, values []value.Value) *value.Vector {
	v := value.NewVector(kind, len(values))
	for _, x := range values {
		v.Append(x)
	}
	return v
}
