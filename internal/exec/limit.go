package exec

import (
	"context"
	"fmt"
	"math"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// Limit skips Offset rows and yields at most Count. Both are constant Ints;
// nil or NULL means none, and a negative one is an error.
type Limit struct {
	Input         Node
	Count, Offset *expr.Expr
}

const noLimit = math.MaxInt

// Inputs implements Node.
func (n *Limit) Inputs() []Node { return []Node{n.Input} }

func (n *Limit) open(ctx context.Context, r *run) (Iterator, error) {
	skip, err := rowCount(r.Env, "OFFSET", n.Offset, 0)
	if err != nil {
		return nil, err
	}
	left, err := rowCount(r.Env, "LIMIT", n.Count, noLimit)
	if err != nil {
		return nil, err
	}
	// Even LIMIT 0 opens its input, since other Scans may wait for the Binds in it.
	in, err := r.open(ctx, n.Input)
	if err != nil {
		return nil, err
	}
	if left == 0 {
		in.Close()
	}
	return &limitIterator{Iterator: in, skip: skip, left: left}, nil
}

// rowCount computes the argument of a LIMIT or an OFFSET.
func rowCount(env *expr.Env, clause string, e *expr.Expr, otherwise int) (int, error) {
	if e == nil {
		return otherwise, nil
	}
	v, err := e.Constant(env)
	switch {
	case err != nil:
		return 0, err
	case v.IsNull():
		return otherwise, nil
	case v.Int < 0:
		return 0, fmt.Errorf("%s must not be negative", clause)
	}
	return int(min(v.Int, noLimit)), nil
}

type limitIterator struct {
	Iterator
	skip, left int
}

func (l *limitIterator) Next() (*value.Batch, error) {
	for l.left > 0 {
		b, err := l.Iterator.Next()
		if b == nil || err != nil {
			return nil, err
		}
		from := min(l.skip, b.N)
		n := min(l.left, b.N-from)
		l.skip -= from
		if l.left -= n; l.left == 0 {
			l.Close()
		}
		if n > 0 {
			return sliceRows(b, from, from+n), nil
		}
	}
	return nil, nil
}
