package member

import (
	"context"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/value"
)

// Part is a read with one chunk from Split, or with nil for no key condition.
type Part struct {
	Query *Query
	Keys  *value.Batch
}

// RunTogether sends reads as one statement, so that they see one state at any
// isolation level, and returns the rows of each.
func (m *Member) RunTogether(ctx context.Context, on Querier, env *expr.Env, parts []Part) ([]*value.Batch, error) {
	reads, keys := make([]*render.Read, len(parts)), make([]*value.Batch, len(parts))
	for i, p := range parts {
		reads[i], keys[i] = p.Query.Read, p.Keys
	}
	whole, err := m.SQL.Together(env, reads, keys)
	if err != nil {
		return nil, m.Wrap(err)
	}
	result, span, err := m.send(ctx, on, whole.Text) //nolint:rowserrcheck // Next checks it.
	if err != nil {
		return nil, m.Wrap(err)
	}
	rows := m.newRows(result, span, whole.Types, nil)
	defer rows.Close()
	batches := []*value.Batch{value.NewBatch(whole.Types, 0)}
	b, err := rows.Next()
	for ; b != nil; b, err = rows.Next() {
		if err := env.Account().Grow("a buffered read of member "+m.Name, b.Bytes()); err != nil {
			return nil, err
		}
		batches = append(batches, b)
	}
	if err != nil {
		return nil, err
	}
	all, chosen := value.Concat(batches), make([][]int32, len(parts))
	for row := range int32(all.N) {
		part := all.Cols[0].Ints[row]
		chosen[part] = append(chosen[part], row)
	}
	out, places := make([]*value.Batch, len(parts)), all.Cols[1].Ints
	for i := range parts {
		slices.SortFunc(chosen[i], func(a, b int32) int { return int(places[a] - places[b]) })
		out[i] = all.Pick(whole.Columns[i]).Gather(chosen[i])
	}
	return out, nil
}
