package exec

import (
	"context"
	"errors"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// JoinKind says what a Join makes of a left row and its partners.
type JoinKind uint8

// The kinds of join.
const (
	Inner JoinKind = iota
	Left           // a row without partners is kept, with NULLs
	Semi           // the row, if it has a partner
	// Mark yields each left row and one Bool column, which takes the place of
	// the right's: LeftKeys IN (RightKeys), in three-valued logic. It has one
	// pair of keys and no Cond.
	Mark
	Full // as Left, then the right rows without partners
)

// Join is a hash join, or a nested loop when it has no keys. It opens both
// sides at once. Cond and Output count the left's columns, then the right's.
// Rows keep the order of the side that streams, then that of the other.
type Join struct {
	Kind                JoinKind
	Left, Right         Node
	LeftKeys, RightKeys []*expr.Expr
	// Alternatives take the place of LeftKeys and RightKeys. Two rows are partners if they
	// are equal in any one of these lists of keys.
	Alternatives []Keys
	Cond         *expr.Expr // or nil
	Output       []int
	// LeftWidth is the number of left columns, RightTypes those of the right.
	// Only Full needs LeftTypes.
	LeftWidth             int
	LeftTypes, RightTypes []value.Type
	// BuildLeft holds the left side in memory and streams the right, not the
	// other way round. Only Inner heeds it.
	BuildLeft bool
}

// Keys are pairs of expressions, one over each side of a Join.
type Keys struct{ Left, Right []*expr.Expr }

// Inputs implements Node.
func (n *Join) Inputs() []Node { return []Node{n.Left, n.Right} }

func (n *Join) buildsLeft() bool { return n.BuildLeft && n.Kind == Inner }

// rightAwaitsLeft reports whether the right side can do nothing until the left
// has ended. A goroutine for it would cost a short query a tenth of its time.
func (n *Join) rightAwaitsLeft() bool {
	right := n.Right
	for len(right.Inputs()) == 1 {
		right = right.Inputs()[0]
	}
	bind, binds := n.Left.(*Bind)
	scan, scans := right.(*Scan)
	return binds && scans && scan.Bound && slices.ContainsFunc(bind.Targets, func(t Target) bool { return t.Slot == scan.Slot })
}

func inSequence(first, second func() error) error {
	if err := first(); err != nil {
		return err
	}
	return second()
}

func (n *Join) check() error {
	switch {
	case len(n.LeftKeys) != len(n.RightKeys):
		return errors.New("invalid plan: a join's keys are not in pairs")
	case n.Kind == Mark && (len(n.LeftKeys) != 1 || n.Cond != nil):
		return errors.New("invalid plan: a mark join takes one pair of keys and no condition")
	case n.Kind == Semi && len(n.Output) > 0 && slices.Max(n.Output) >= n.LeftWidth:
		return errors.New("invalid plan: a semi join yields only left columns")
	}
	return nil
}

func (n *Join) open(ctx context.Context, r *run) (Iterator, error) {
	if err := n.check(); err != nil {
		return nil, err
	}
	j := &joinIterator{node: n, ctx: ctx, env: r.Env}
	probe, build := n.Left, n.Right
	if n.buildsLeft() {
		probe, build = build, probe
	}
	lists := n.Alternatives
	if lists == nil {
		lists = []Keys{{n.LeftKeys, n.RightKeys}}
	}
	var buildKeys [][]*expr.Expr
	for _, keys := range lists {
		if n.buildsLeft() {
			keys.Left, keys.Right = keys.Right, keys.Left
		}
		j.probeKeys, buildKeys = append(j.probeKeys, keys.Left), append(buildKeys, keys.Right)
	}
	const what = "a hash join"
	j.held.charge = r.memory.For(what)
	load := func() (err error) {
		if r.loop == nil || Varies(build) {
			j.sides, err = j.held.loadSides(ctx, r, build, buildKeys)
		} else {
			j.sides, err = r.loop.cachedSides(n, func() ([]*buildSide, error) {
				return NewQueue(r.loop.memory.For(what)).loadSides(ctx, r, build, buildKeys)
			})
		}
		return err
	}
	stream := func() (err error) {
		j.probeSide, err = r.open(ctx, probe)
		return err
	}
	var err error
	switch {
	case !n.rightAwaitsLeft():
		err = r.inParallel(load, stream)
	case n.buildsLeft():
		err = inSequence(load, stream)
	default:
		err = inSequence(stream, load)
	}
	if err != nil {
		return nil, err
	}
	if j.build = j.sides[0]; j.build.rows == nil {
		if n.Kind == Inner || n.Kind == Semi {
			j.Close()
			return Batches(), nil
		}
		j.build.rows = value.NewBatch(n.RightTypes, 0)
	}
	if n.Kind == Full {
		j.paired = make([]bool, j.build.rows.N)
	}
	if n.Cond != nil {
		j.condColumns = n.Cond.Columns()
	}
	return j, nil
}
