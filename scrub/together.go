package scrub

import (
	"cmp"
	"context"
	"sync"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/indexdef"
)

// together runs n jobs at once, the first on the caller's goroutine. It returns the error of the
// first job, in order, that has failed.
func together(n int, job func(i int) error) error {
	errs := make([]error, n)
	var others sync.WaitGroup
	for i := 1; i < n; i++ {
		others.Go(func() { errs[i] = capture.CatchPanic(func() error { return job(i) }) })
	}
	errs[0] = capture.CatchPanic(func() error { return job(0) })
	others.Wait()
	return cmp.Or(errs...)
}

// inParallel runs the fetches at once, and cancels the others when one fails.
func (r *fetcher) inParallel(ctx context.Context, fetches []*indexdef.Fetch, brief bool, run func(context.Context, *indexdef.Fetch) error) error {
	switch len(fetches) {
	case 0:
		return nil
	case 1:
		return run(ctx, fetches[0])
	}
	group, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	err := together(len(fetches), func(i int) error {
		own := group
		if brief {
			own = r.build.def.Relations[fetches[i].Relation].Member.Brief(ctx, group)
		}
		err := capture.CatchPanic(func() error { return run(own, fetches[i]) })
		if err != nil {
			cancel(err)
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		return context.Cause(group)
	}
	return err
}
