// Package memory shares one bound among a sql.DB's statements, indexes and
// caches. Holders charge estimates of what they keep, a batch at a time.
//
// The Budget is that bound. An Account sums what one piece of work holds, such as a
// statement or an index. A Charge is one holder's part of an account, such as a sort's.
// A Cache takes only room that is free, and drops entries when others need it.
package memory

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// allowance is what each statement may hold without asking, so that small ones
// share no counter, and still run when a large one has taken everything.
const allowance = 256 << 10

// Budget is the bound, and what is charged to it. It is safe for concurrent use.
type Budget struct {
	limit int64
	// used is the sum of the three accounts.
	used                     atomic.Int64
	statements, kept, caches Account

	mu    sync.Mutex
	sheds []func() bool
}

// NewBudget returns a Budget of so many bytes.
func NewBudget(limit int64) *Budget {
	b := &Budget{limit: limit}
	b.statements.budget, b.kept.budget, b.caches.budget = b, b, b
	return b
}

// Limit is the bound in bytes.
func (b *Budget) Limit() int64 { return b.limit }

// Used is how many bytes are charged.
func (b *Budget) Used() int64 { return b.used.Load() }

// Statement opens the account of one statement.
func (b *Budget) Statement() *Account {
	return &Account{budget: b, parent: &b.statements, free: allowance}
}

// Kept opens an account for what outlasts statements and cannot give way.
func (b *Budget) Kept() *Account { return b.kept.Sub() }

// cache opens the account of a Cache, which grows by Charge.try. When others
// lack room, shed is called until it reports that it had nothing left to drop.
func (b *Budget) cache(shed func() bool) *Account {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sheds = append(b.sheds, shed)
	return b.caches.Sub()
}

func (b *Budget) fits(n int64) bool { return b.used.Load()+n <= b.limit }

// makeRoom has caches give way for n more bytes, unless that cannot be enough.
func (b *Budget) makeRoom(n int64) bool {
	if b.fits(n) {
		return true
	}
	if !b.fits(n - b.caches.held.Load()) {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	// The newest cache goes first.
	for i := len(b.sheds) - 1; i >= 0 && !b.fits(n); {
		if !b.sheds[i]() {
			i--
		}
	}
	return b.fits(n)
}

// refusal is the failure of a charge.
type refusal struct {
	what                     string
	limit, own, kept, others int64
}

func (b *Budget) refuse(a *Account, what string, n int64) error {
	a = a.work()
	own := a.Held()
	// What takes the last bytes is seldom what has taken the most.
	if h := a.largest.Load(); h != nil && int64(h.bytes) > max(n, own/3) {
		what = h.what
	}
	e := &refusal{what: what, limit: b.limit, own: own + n, kept: b.kept.Held(), others: b.statements.Held()}
	if a.parent == &b.kept {
		e.kept = max(0, e.kept-own)
	} else {
		e.others = max(0, e.others-max(0, own-a.free))
	}
	return e
}

func (e *refusal) Error() string {
	return fmt.Sprintf("out of memory for %s: mediator.memory is %s, and this work needs at least %s beside %s of indexes and snapshots and %s of other work",
		e.what, size(e.limit), size(e.own), size(e.kept), size(e.others))
}

// Lasting reports whether err is a refusal that would stand even with no other
// statement running.
func Lasting(err error) bool {
	e, ok := errors.AsType[*refusal](err)
	return ok && e.own+e.kept > e.limit
}

func size(bytes int64) string {
	if bytes < 10<<20 {
		return fmt.Sprintf("%dkB", (bytes+1<<10-1)>>10)
	}
	return fmt.Sprintf("%dMB", (bytes+1<<20-1)>>20)
}

// Refused reports whether err is the failure of a charge.
func Refused(err error) bool {
	_, ok := errors.AsType[*refusal](err)
	return ok
}
