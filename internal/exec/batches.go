package exec

import (
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// noRow is the row number for which Gather gives NULLs.
const noRow = -1

// Batches yields the given batches in slices of at most value.BatchRows,
// skipping nil and empty ones.
func Batches(b ...*value.Batch) Iterator { return &batchList{rest: b} }

type batchList struct {
	current slicer
	rest    []*value.Batch
}

func (l *batchList) Next() (*value.Batch, error) {
	for {
		if b := l.current.next(); b != nil || len(l.rest) == 0 {
			return b, nil
		}
		l.current, l.rest = slicer{batch: l.rest[0]}, l.rest[1:]
	}
}

func (l *batchList) Close() { *l = batchList{} }

// slicer cuts one batch, which may be nil, into batches of at most value.BatchRows.
type slicer struct {
	batch *value.Batch
	from  int
}

func (s *slicer) next() *value.Batch {
	if s.batch == nil || s.from == s.batch.N {
		return nil
	}
	from := s.from
	s.from = min(from+value.BatchRows, s.batch.N)
	return sliceRows(s.batch, from, s.from)
}

func sliceRows(b *value.Batch, from, to int) *value.Batch {
	if to-from == b.N {
		return b
	}
	return b.Slice(from, to)
}

// evalAll computes one column for each expression.
func evalAll(env *expr.Env, exprs []*expr.Expr, b *value.Batch) (*value.Batch, error) {
	out := &value.Batch{N: b.N, Cols: make([]*value.Vector, len(exprs))}
	made := env.Account().For("computed columns")
	defer made.Release()
	for i, e := range exprs {
		var err error
		if out.Cols[i], err = e.Eval(env, b); err == nil && e.MakesText() {
			err = made.Grow(out.Cols[i].Bytes())
		}
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}
