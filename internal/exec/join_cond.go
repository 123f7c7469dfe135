package exec

import (
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// condKeys computes the keys of ranges, addresses and arrays in a join's Cond once for each
// row, and not for each pair. A key takes far longer to make than to test.
type condKeys struct {
	// cond is Cond with a further column in the place of each key, and columns are the
	// join's own that it still reads.
	cond    *expr.Expr
	columns []int
	keys    []condKey
}

// condKey is an expression over one side of a join, and its values for the rows of batch.
type condKey struct {
	expr    *expr.Expr
	onBuild bool
	batch   *value.Batch
	values  *value.Vector
}

// condKeys returns nil if Cond has no key that reads just one side. width counts the
// columns of both.
func (n *Join) condKeys(width int) *condKeys {
	k := &condKeys{}
	k.cond = n.Cond.Rewrite(func(e *expr.Expr) *expr.Expr {
		if e.IsNestedKey() && e.Columns() != nil {
			columns := e.Columns()
			left, right := columns[len(columns)-1] < n.LeftWidth, columns[0] >= n.LeftWidth
			if right {
				e = e.MapColumns(func(c int) int { return c - n.LeftWidth })
			}
			if left || right {
				k.keys = append(k.keys, condKey{expr: e, onBuild: left == n.buildsLeft()})
				return expr.Column(width+len(k.keys)-1, e.Type)
			}
		}
		if e.Op == expr.OpEach {
			return e // A key in its body may be that of an element.
		}
		return nil
	})
	if k.keys == nil {
		return nil
	}
	for _, c := range k.cond.Columns() {
		if c < width {
			k.columns = append(k.columns, c)
		}
	}
	return k
}

// prepareKeys counts the pairs at hand, and reports whether j.keys can serve them. Keys are
// made once there have been more pairs than they would cost. A failure only ends their use,
// since it may be that of a row for which Cond never needs the key.
func (j *joinIterator) prepareKeys(width int) bool {
	worthwhile := 2 * j.build.rows.N
	if j.tested <= worthwhile && j.tested+len(j.found.probe) > worthwhile {
		j.keys = j.node.condKeys(width)
	}
	j.tested += len(j.found.probe)
	for i := 0; j.keys != nil && i < len(j.keys.keys); i++ {
		if j.computeKey(&j.keys.keys[i]) != nil {
			j.keys = nil
		}
	}
	return j.keys != nil
}

func (j *joinIterator) computeKey(k *condKey) (err error) {
	rows := j.probe
	if k.onBuild {
		rows = j.build.rows
	}
	if k.batch == rows {
		return nil
	}
	k.batch = rows
	if k.values, err = k.expr.Eval(j.env, rows); err != nil || !k.onBuild {
		return err
	}
	return j.held.charge.Grow(k.values.Bytes())
}

// of gathers the key for each of the pairs.
func (k condKey) of(p *pairs) *value.Vector {
	if k.onBuild {
		return k.values.Gather(p.build)
	}
	return k.values.Gather(p.probe)
}
