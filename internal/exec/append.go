package exec

import (
	"context"

	"github.com/mediator/mediator/internal/value"
)

// Append yields the rows of each of its Parts in turn. It opens all of them at once.
type Append struct{ Parts []Node }

// Inputs implements Node.
func (n *Append) Inputs() []Node { return n.Parts }

func (n *Append) open(ctx context.Context, r *run) (Iterator, error) {
	all := make(appendIterator, len(n.Parts))
	var openRange func(from, to int) error
	openRange = func(from, to int) (err error) {
		if middle := (from + to) / 2; middle > from {
			return r.inParallel(func() error { return openRange(from, middle) }, func() error { return openRange(middle, to) })
		}
		all[from], err = r.open(ctx, n.Parts[from])
		return err
	}
	if err := openRange(0, len(all)); err != nil {
		return nil, err
	}
	return &all, nil
}

type appendIterator []Iterator

func (a *appendIterator) Next() (*value.Batch, error) {
	for ; len(*a) > 0; *a = (*a)[1:] {
		if b, err := (*a)[0].Next(); b != nil || err != nil {
			return b, err
		}
		(*a)[0].Close()
		(*a)[0] = nil
	}
	return nil, nil
}

func (a *appendIterator) Close() {
	for _, it := range *a {
		it.Close()
	}
	*a = nil
}
