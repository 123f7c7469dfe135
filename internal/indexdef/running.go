package indexdef

import (
	"context"
	"errors"
	"time"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
)

// ErrUnusable is wrapped by the error of a read that the index cannot answer
// now. No row has been returned, so the query can still run live.
var ErrUnusable = errors.New("cannot answer")

// Definer binds an index to its tables as they are at the time of the call.
type Definer func(context.Context) (*Definition, error)

// The states of an index.
const (
	Building = "building"
	Ready    = "ready"
	Failed   = "failed"
	// Stalled is a ready index that has been failing to advance for a while.
	Stalled = "stalled"
)

// Status describes an index.
type Status struct {
	Name, State string
	// Definition is nil until the index's tables have been described.
	Definition    *Definition
	Tuples, Bytes int
	Staleness     time.Duration
	// These count from when the sql.DB was opened. Loading a checkpoint is not a build.
	Builds, Subqueries, Scrubbed int64
	// Err is what keeps the index from being built or from advancing.
	Err error
}

// Request is one run of a Scan.
type Request struct {
	Scan *Scan
	Env  *expr.Env
	// Began is when the statement began, and Freshness how much older the
	// answer may be.
	Began     time.Time
	Freshness time.Duration
	// Wrote tells when this sql.DB last wrote to a member.
	Wrote func(*member.Member) time.Time
	// Patience bounds the wait for the index to catch up. Zero is no bound. A read with
	// a bound does not wait for a backlog at all.
	Patience time.Duration
	// Observer hears of the work done.
	Observer Observer
}

// Observer is told what a read does. Its methods may be called concurrently.
type Observer interface {
	// Asked reports one statement, and the rows that it returned.
	Asked(m *member.Member, rows int)
	Scrubbed(rows int)
	// Answered reports how stale the answer may be.
	Answered(staleness time.Duration)
}
