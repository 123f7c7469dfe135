package exec

import (
	"context"
	"slices"

	"github.com/mediator/mediator/internal/exec/storage"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// pairs lists rows of the probe batch, ascending, each with a build row.
type pairs struct{ probe, build []int32 }

func (p *pairs) resize(n int) {
	p.probe, p.build = storage.Resized(p.probe, n), storage.Resized(p.build, n)
}

func (p *pairs) truncate(n int) { p.probe, p.build = p.probe[:n], p.build[:n] }

func (p *pairs) add(probe, build int32) {
	p.probe, p.build = append(p.probe, probe), append(p.build, build)
}

// eachOnce reports whether p lists each of n probe rows exactly once.
func (p *pairs) eachOnce(n int) bool {
	if len(p.probe) != n {
		return false
	}
	for i, row := range p.probe {
		if int(row) != i {
			return false
		}
	}
	return true
}

// joinIterator streams the probe side. Each step pairs some probe rows with
// the build rows of their keys, drops the pairs that fail Cond, and applies
// the join's kind to the rest.
type joinIterator struct {
	probeSide Iterator // the probe side
	node      *Join
	ctx       context.Context
	env       *expr.Env
	// sides and probeKeys have one entry for each alternative; build is the first.
	sides       []*buildSide
	build       *buildSide
	probeKeys   [][]*expr.Expr
	condColumns []int
	// tested counts the pairs that Cond has seen. keys is nil until they are many.
	tested int
	keys   *condKeys
	// held is charged for the sides, unless a Recursion keeps them.
	held Queue

	probe *value.Batch
	ids   []int32 // of probe's keys
	// otherIDs are the ids of probe's keys in the further alternatives. candidates are the
	// present row's partners by all of them.
	otherIDs   [][]int32
	candidates []int32
	// The next step starts at this probe row, after so many of its partners.
	row, partnersDone int
	matched           int32 // the last probe row that had a partner

	found, kept pairs
	// For Full, paired marks the build rows that had a partner, and unpaired is the
	// next to look at once the probe side has ended.
	paired   []bool
	unpaired int
}

func (j *joinIterator) Next() (*value.Batch, error) {
	for j.ctx.Err() == nil {
		if j.row == len(j.ids) {
			b, err := j.probeSide.Next()
			if err != nil {
				return nil, err
			}
			if b == nil {
				return j.nextUnpaired(), nil
			}
			keys, ids, err := j.build.find(j.env, j.probeKeys[0], b)
			j.otherIDs = storage.Resized(j.otherIDs, len(j.sides)-1)
			for i := 0; i < len(j.otherIDs) && err == nil; i++ {
				_, j.otherIDs[i], err = j.sides[i+1].find(j.env, j.probeKeys[i+1], b)
			}
			if err != nil {
				return nil, err
			}
			if j.node.Kind == Mark {
				return j.marked(b, j.build.contains(keys.Cols[0], ids)), nil
			}
			j.probe, j.ids, j.row, j.matched = b, ids, 0, noRow
		}
		if out, err := j.step(); out != nil || err != nil {
			return out, err
		}
	}
	return nil, j.ctx.Err()
}

func (j *joinIterator) Close() {
	j.probeSide.Close()
	j.held.Close()
}

// nextUnpaired returns the next build rows that a Full join has not yet yielded, or nil.
func (j *joinIterator) nextUnpaired() *value.Batch {
	var rows []int32
	for ; j.unpaired < len(j.paired) && len(rows) < value.BatchRows; j.unpaired++ {
		if !j.paired[j.unpaired] {
			rows = append(rows, int32(j.unpaired))
		}
	}
	if rows == nil {
		return nil
	}
	out := &value.Batch{N: len(rows), Cols: make([]*value.Vector, len(j.node.Output))}
	for i, c := range j.node.Output {
		if c < j.node.LeftWidth {
			out.Cols[i] = value.NewVector(j.node.LeftTypes[c].Kind, 0).Gather(slices.Repeat([]int32{noRow}, len(rows)))
		} else {
			out.Cols[i] = j.build.rows.Cols[c-j.node.LeftWidth].Gather(rows)
		}
	}
	return out
}

func (j *joinIterator) marked(b *value.Batch, marks *value.Vector) *value.Batch {
	out := &value.Batch{N: b.N, Cols: make([]*value.Vector, len(j.node.Output))}
	for i, c := range j.node.Output {
		out.Cols[i] = marks
		if c < j.node.LeftWidth {
			out.Cols[i] = b.Cols[c]
		}
	}
	return out
}

// step returns the next rows, or nil if it found none.
func (j *joinIterator) step() (*value.Batch, error) {
	from := j.row
	if len(j.sides) == 1 && j.build.starts == nil {
		j.pairOnce()
	} else {
		j.pairMany()
	}
	if err := j.applyCond(); err != nil {
		return nil, err
	}
	result := &j.found
	for i := 0; j.node.Kind == Full && i < len(result.build); i++ {
		j.paired[result.build[i]] = true
	}
	if j.node.Kind != Inner {
		j.applyKind(from)
		result = &j.kept
	}
	if len(result.probe) == 0 {
		return nil, nil
	}
	out := &value.Batch{N: len(result.probe), Cols: make([]*value.Vector, len(j.node.Output))}
	whole := result.eachOnce(j.probe.N)
	for i, c := range j.node.Output {
		out.Cols[i] = j.column(c, result, whole)
	}
	return out, nil
}

// pairOnce pairs the whole probe batch when a row needs at most one partner.
func (j *joinIterator) pairOnce() {
	j.found.resize(len(j.ids))
	probe, build, n := j.found.probe, j.found.build, 0
	for row, id := range j.ids {
		// Without a branch, since matches are hard to predict.
		probe[n], build[n] = int32(row), id
		n += int(uint32(^id) >> 31)
	}
	j.found.truncate(n)
	j.row = len(j.ids)
}

// pairMany pairs probe rows until a batch is full. A row without partners
// takes room too, since a Left join yields it.
func (j *joinIterator) pairMany() {
	j.found.truncate(0)
	for room := value.BatchRows; room > 0 && j.row < len(j.ids); {
		var rest []int32
		if j.node.Kind != Semi || int(j.matched) != j.row {
			rest = j.partnersOfRow()[j.partnersDone:]
		}
		n := min(len(rest), room)
		for _, partner := range rest[:n] {
			j.found.add(int32(j.row), partner)
		}
		room -= max(n, 1)
		j.partnersDone += n
		if n == len(rest) {
			j.row, j.partnersDone = j.row+1, 0
		}
	}
}

// partnersOfRow lists the build rows that share a key with the present probe row.
func (j *joinIterator) partnersOfRow() []int32 {
	rows := j.build.rowsOf(j.ids[j.row : j.row+1])
	if len(j.otherIDs) == 0 {
		return rows
	}
	if j.partnersDone == 0 {
		j.candidates = append(j.candidates[:0], rows...)
		for i, ids := range j.otherIDs {
			j.candidates = append(j.candidates, j.sides[i+1].rowsOf(ids[j.row:j.row+1])...)
		}
		slices.Sort(j.candidates)
		j.candidates = slices.Compact(j.candidates)
	}
	return j.candidates
}

func (j *joinIterator) applyCond() error {
	p := &j.found
	if j.node.Cond == nil || len(p.probe) == 0 {
		return nil
	}
	// Only the columns that Cond reads are gathered; the others stay nil.
	b := &value.Batch{N: len(p.probe), Cols: make([]*value.Vector, len(j.probe.Cols)+len(j.build.rows.Cols))}
	whole := p.eachOnce(j.probe.N)
	cond, columns := j.node.Cond, j.condColumns
	if j.prepareKeys(len(b.Cols)) {
		cond, columns = j.keys.cond, j.keys.columns
		for _, key := range j.keys.keys {
			b.Cols = append(b.Cols, key.of(p))
		}
	}
	for _, c := range columns {
		b.Cols[c] = j.column(c, p, whole)
	}
	sel, err := cond.Select(j.env, b)
	if err != nil {
		return err
	}
	for i, at := range sel {
		p.probe[i], p.build[i] = p.probe[at], p.build[at]
	}
	p.truncate(len(sel))
	return nil
}

// applyKind makes an outer or Semi join's rows from the pairs of a step that
// began at probe row from.
func (j *joinIterator) applyKind(from int) {
	j.kept.resize(min(len(j.ids), value.BatchRows))
	j.kept.truncate(0)
	next := max(int32(from), j.matched+1)
	keepUnmatched := func(before int32) {
		for ; j.node.Kind != Semi && next < before; next++ {
			j.kept.add(next, noRow)
		}
	}
	for i, row := range j.found.probe {
		keepUnmatched(row)
		if j.node.Kind != Semi || row != j.matched {
			j.kept.add(row, j.found.build[i])
		}
		j.matched, next = row, row+1
	}
	keepUnmatched(int32(j.row))
}

// column gathers column c of the pairs. whole says that they list each row of the probe
// batch once, so that its columns need no copy.
func (j *joinIterator) column(c int, p *pairs, whole bool) *value.Vector {
	left := c < j.node.LeftWidth
	if !left {
		c -= j.node.LeftWidth
	}
	switch {
	case left == j.node.buildsLeft():
		return j.build.rows.Cols[c].Gather(p.build)
	case whole:
		return j.probe.Cols[c]
	}
	return j.probe.Cols[c].Gather(p.probe)
}
