package exec

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/mediator/mediator/internal/exec/keytable"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

// A recursion past either limit most likely has no end.
const (
	maxRounds        = 1_000_000
	maxRecursiveRows = 10_000_000
)

const recursionName = "a recursive query"

// Recursion yields the rows of Anchor, then runs Step on the rows yielded last
// until it makes none. With Keys, a row whose keys came before is dropped. The
// Scans in Step are not bound, and are read once.
type Recursion struct {
	Anchor, Step Node
	Keys         []*expr.Expr
}

// Inputs implements Node.
func (n *Recursion) Inputs() []Node { return []Node{n.Anchor, n.Step} }

// Work yields the rows that the Recursion around it yielded last.
type Work struct{}

// Inputs implements Node.
func (*Work) Inputs() []Node { return nil }

func (*Work) open(_ context.Context, r *run) (Iterator, error) { return Batches(r.loop.last...), nil }

// Varies reports whether n's rows may differ from one round of a Recursion to the next.
func Varies(n Node) bool {
	switch n := n.(type) {
	case *Work, *Domain, *Correlate:
		return true
	case *Shared:
		return false
	case *Expand:
		if slices.ContainsFunc(n.Calls, expr.SetCall.Volatile) {
			return true
		}
	}
	return slices.ContainsFunc(n.Inputs(), Varies)
}

// loop is what the rounds of one Recursion share.
type loop struct {
	last  []*value.Batch
	reads map[Node]*value.Batch
	// memory is charged for what outlasts a round.
	memory *memory.Account

	mu     sync.Mutex // guards hashed
	hashed map[*Join][]*buildSide
}

// read loads the Scans and Shareds beneath n.
func (l *loop) read(ctx context.Context, r *run, n Node) error {
	switch n.(type) {
	case *Scan, *Shared:
		it, err := n.open(ctx, r)
		if err == nil {
			l.reads[n], err = Collect(it, l.memory.For(recursionName))
		}
		return err
	}
	for _, in := range n.Inputs() {
		if err := l.read(ctx, r, in); err != nil {
			return err
		}
	}
	return nil
}

// cachedSides returns the build sides of j from an earlier round, or else loads them.
func (l *loop) cachedSides(j *Join, load func() ([]*buildSide, error)) (sides []*buildSide, err error) {
	l.mu.Lock()
	sides = l.hashed[j]
	l.mu.Unlock()
	if sides == nil {
		sides, err = load()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.hashed[j] = sides
	}
	return sides, err
}

func (n *Recursion) open(ctx context.Context, r *run) (Iterator, error) {
	it := &recursionIterator{node: n, ctx: ctx, run: r, loop: loop{reads: map[Node]*value.Batch{}, hashed: map[*Join][]*buildSide{}}}
	it.loop.memory = r.memory.Sub()
	it.madeCharge = it.loop.memory.For(recursionName)
	err := r.inParallel(
		func() error { return it.loop.read(ctx, r, n.Step) },
		func() (err error) {
			it.current, err = r.open(ctx, n.Anchor)
			return err
		},
	)
	return it, err
}

// recursionIterator starts a round only when its rows are asked for, so that a
// LIMIT can end a recursion that has no end of its own.
type recursionIterator struct {
	current      Iterator // the present round
	node         *Recursion
	ctx          context.Context
	run          *run
	loop         loop
	seen         keytable.Table
	made         []*value.Batch
	rounds, rows int
	// round is the present round's account, and lastCharge is for the rows that it reads.
	round                  *memory.Account
	madeCharge, lastCharge memory.Charge
}

func (it *recursionIterator) Next() (*value.Batch, error) {
	for it.ctx.Err() == nil {
		b, err := it.current.Next()
		switch {
		case err != nil:
			return nil, err
		case b == nil && it.made == nil:
			return nil, nil
		case b == nil:
			err = it.nextRound()
		default:
			b, err = it.keep(b)
		}
		if b != nil || err != nil {
			return b, err
		}
	}
	return nil, it.ctx.Err()
}

// keep drops the rows of b that came before, and saves the rest for the next round. It
// returns them, or nil if there are none.
func (it *recursionIterator) keep(b *value.Batch) (*value.Batch, error) {
	if len(it.node.Keys) > 0 {
		keys, err := evalAll(it.run.Env, it.node.Keys, b)
		if err != nil {
			return nil, err
		}
		known := it.seen.Len()
		ids, err := it.seen.Add(keys)
		if err != nil || it.seen.Len() == known {
			return nil, err
		}
		b = b.Gather(keytable.FirstRows(ids, known, it.seen.Len()))
		// The table keeps the text of its keys.
		if err := it.loop.memory.Grow(recursionName, it.seen.Growth()+b.TextBytes()); err != nil {
			return nil, err
		}
	}
	if it.rows += b.N; it.rows > maxRecursiveRows || it.rounds > maxRounds {
		return nil, fmt.Errorf("a recursive query made more than %d rows or %d rounds: does it have an end?", maxRecursiveRows, maxRounds)
	}
	if err := it.madeCharge.Grow(b.Bytes()); err != nil {
		return nil, err
	}
	it.made = append(it.made, b)
	return b, nil
}

func (it *recursionIterator) nextRound() error {
	it.loop.last, it.made = it.made, nil
	it.lastCharge.Release()
	it.lastCharge, it.madeCharge = it.madeCharge, it.loop.memory.For(recursionName)
	it.round.Close()
	it.round = it.loop.memory.Sub()
	it.rounds++
	round := &run{Inputs: it.run.Inputs, ctx: it.run.ctx, cancel: it.run.cancel, keys: keyExchange{working: 1}, loop: &it.loop, memory: it.round}
	rows, err := round.open(it.ctx, it.node.Step)
	if err == nil {
		it.current = rows
	}
	return err
}

func (it *recursionIterator) Close() {
	it.current.Close()
	it.loop.memory.Close()
}
