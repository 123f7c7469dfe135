package driver

import (
	"context"

	"github.com/mediator/mediator/internal/engine"
)

type callKey struct{}

// callOf returns the member, options and report that ctx gives to a statement.
func callOf(ctx context.Context) engine.Call {
	call, _ := ctx.Value(callKey{}).(engine.Call)
	return call
}

// WithMember makes statements go to the named member verbatim, in its own SQL.
func WithMember(ctx context.Context, name string) context.Context {
	call := callOf(ctx)
	call.Member = name
	return context.WithValue(ctx, callKey{}, call)
}

// WithOptions gives statements USING keys, as in "plan = index AND freshness =
// '1s'". They override those of outer contexts and the DSN, and a statement's
// own override them.
func WithOptions(ctx context.Context, keys string) context.Context {
	call := callOf(ctx)
	call.Options = call.Options.With(keys)
	return context.WithValue(ctx, callKey{}, call)
}

// WithReport makes each statement overwrite r. The report is complete once the
// statement's rows are closed. Statements that run at the same time need a
// Report each.
func WithReport(ctx context.Context, r *Report) context.Context {
	call := callOf(ctx)
	call.OnReport = nil
	if r != nil {
		call.OnReport = r.copyFrom
	}
	return context.WithValue(ctx, callKey{}, call)
}
