package exec

import (
	"context"
	"errors"
	"testing"

	"github.com/mediator/mediator/internal/value"
)

// counting yields 0, 1, 2 and so on, until at returns an error or it has n.
type counting struct {
	n, next int64
	at      func(int64) error
}

func (c *counting) Next() (*value.Batch, error) {
	if err := c.at(c.next); err != nil || c.next == c.n {
		return nil, err
	}
	c.next++
	return ints(c.next - 1)[0], nil
}

func (*counting) Close() {}

func TestOverlapKeepsOrderAndEndsWithEitherSide(t *testing.T) {
	const n, trouble = 1000, 500
	fine := func(int64) error { return nil }
	from := func(f func() error) func(int64) error {
		return func(i int64) error {
			if i < trouble {
				return nil
			}
			return f()
		}
	}
	fails, panics := from(func() error { return errors.New("broken") }), from(func() error { panic("broken") })
	for name, c := range map[string]struct{ input, reader func(int64) error }{
		"neither": {fine, fine}, "input fails": {fails, fine}, "input panics": {panics, fine}, "reader fails": {fine, fails}, "reader panics": {fine, panics},
	} {
		t.Run(name, func(t *testing.T) {
			r, input, seen := &run{}, &counting{n: n, at: c.input}, int64(0)
			r.ctx, r.cancel = context.WithCancelCause(t.Context())
			defer r.cancel(nil)
			err := r.overlap(r.ctx, input, func(b *value.Batch) error {
				if got := b.Cols[0].Ints[0]; got != seen {
					t.Errorf("batch %d came as number %d", got, seen)
				}
				seen++
				return c.reader(seen)
			})
			if name != "neither" {
				wantError(t, err, "broken")
				if input.next == n {
					t.Error("the input was read to its end")
				}
			} else if err != nil || seen != n {
				t.Errorf("got %d batches and error %v", seen, err)
			}
		})
	}
}
