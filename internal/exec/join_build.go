package exec

import (
	"context"

	"github.com/mediator/mediator/internal/exec/keytable"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

// buildSide is the side of a join that is held in memory.
type buildSide struct {
	rows  *value.Batch
	table keytable.Table
	// The rows of key id are byKey[starts[id]:starts[id+1]]. Both are nil when
	// no two rows share a key: then a key's id is its row.
	starts, byKey []int32
}

// loadSides reads n through q, and hashes it by each list of keys. All of it
// stays charged to q.
func (q *Queue) loadSides(ctx context.Context, r *run, n Node, lists [][]*expr.Expr) ([]*buildSide, error) {
	err := r.drain(ctx, n, q.Add)
	if err != nil {
		return nil, err
	}
	rows, sides := q.takeAll(), make([]*buildSide, len(lists))
	for i, keys := range lists {
		sides[i] = &buildSide{rows: rows}
		if rows != nil && err == nil {
			err = sides[i].hash(r.Env, keys, &q.charge)
		}
	}
	return sides, err
}

func (s *buildSide) hash(env *expr.Env, keyExprs []*expr.Expr, charge *memory.Charge) error {
	keys, err := evalAll(env, keyExprs, s.rows)
	if err != nil {
		return err
	}
	// The table is made at once, so it is charged by a guess beforehand.
	guess, text := keyBytes*keys.N*len(keyExprs), 0
	for i, e := range keyExprs {
		if e.MakesText() {
			text += keys.Cols[i].Bytes()
		}
	}
	if err := charge.Grow(guess + text); err != nil {
		return err
	}
	ids, err := s.table.Add(keys)
	if err != nil {
		return err
	}
	if s.table.Len() < len(ids) {
		s.groupByKey(ids)
	}
	return charge.Grow(s.table.Growth() + 4*(len(s.starts)+len(s.byKey)) - guess)
}

// groupByKey is a counting sort of the rows.
func (s *buildSide) groupByKey(ids []int32) {
	s.starts, s.byKey = make([]int32, s.table.Len()+1), make([]int32, len(ids))
	for _, id := range ids {
		s.starts[id]++
	}
	for id := range s.table.Len() {
		s.starts[id+1] += s.starts[id]
	}
	for row := len(ids) - 1; row >= 0; row-- {
		s.starts[ids[row]]--
		s.byKey[s.starts[ids[row]]] = int32(row)
	}
}

// find returns the id of each probe row's key.
func (s *buildSide) find(env *expr.Env, keyExprs []*expr.Expr, probe *value.Batch) (keys *value.Batch, ids []int32, err error) {
	if keys, err = evalAll(env, keyExprs, probe); err != nil {
		return nil, nil, err
	}
	if s.table.Len() > 0 {
		ids, err = s.table.Find(keys)
		return keys, ids, err
	}
	ids = make([]int32, probe.N)
	for i := range ids {
		ids[i] = keytable.Absent
	}
	return keys, ids, nil
}

// rowsOf lists the rows of a key. The key's id comes as a slice of one element, which is
// itself the answer when no two rows share a key.
func (s *buildSide) rowsOf(id []int32) []int32 {
	switch {
	case id[0] == keytable.Absent:
		return nil
	case s.starts == nil:
		return id
	}
	return s.byKey[s.starts[id[0]]:s.starts[id[0]+1]]
}

// contains computes key IN (the build side's keys), given the key's ids.
func (s *buildSide) contains(key *value.Vector, ids []int32) *value.Vector {
	marks := value.NewVector(value.Bool, len(ids))
	empty := s.table.Len() == 0
	holdsNull := !empty && s.table.HoldsNull()
	for i, id := range ids {
		switch {
		case id != keytable.Absent:
			marks.AppendInt(1)
		case holdsNull || !empty && key.IsNull(i):
			marks.AppendNull()
		default:
			marks.AppendInt(0)
		}
	}
	return marks
}
