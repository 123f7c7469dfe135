package memory

import (
	"math"
	"sync/atomic"
)

// closed is what a closed Account holds. Late charges leave it far below zero.
const closed = math.MinInt64 / 2

// Account sums the charges of one piece of work, so that Close returns them all
// however the work ends. It is safe for concurrent use. A nil Account has no bound.
type Account struct {
	budget *Budget
	parent *Account
	// The first free bytes of held are not passed on to the parent.
	free int64
	held atomic.Int64
	// largest is the largest Charge within it, of those that have passed the allowance.
	largest atomic.Pointer[holder]
}

type holder struct {
	what  string
	bytes int
}

// work is the account that a is a part of, just beneath one of the budget's.
func (a *Account) work() *Account {
	for a.parent != nil && a.parent.parent != nil {
		a = a.parent
	}
	return a
}

// Sub opens an account within a, for a part of its work that may end sooner.
func (a *Account) Sub() *Account {
	if a == nil {
		return nil
	}
	return &Account{budget: a.budget, parent: a}
}

// Held is how many bytes are charged to a.
func (a *Account) Held() int64 {
	if a == nil {
		return 0
	}
	return max(0, a.held.Load())
}

// Close returns all that is charged to a and within it. Later charges do not count.
func (a *Account) Close() {
	if a == nil {
		return
	}
	if held := a.held.Swap(closed); held > closed/2 {
		a.parent.add(-a.passed(held))
	}
}

// passed returns the part of held that counts in the parent.
func (a *Account) passed(held int64) int64 {
	if a.free == 0 {
		return held
	}
	return max(0, held-a.free)
}

// add counts n bytes, and reports whether any of them reached the budget.
func (a *Account) add(n int64) bool {
	for ; a != nil && n != 0; a = a.parent {
		held := a.held.Add(n)
		if held < closed/2 {
			break
		}
		n = a.passed(held) - a.passed(held-n)
		if a.parent == nil {
			a.budget.used.Add(n)
			return true
		}
	}
	return false
}

// Grow charges n bytes until a is closed. The error names what.
func (a *Account) Grow(what string, n int) error {
	if a == nil {
		return nil
	}
	b, bytes := a.budget, int64(n)
	// A large charge asks first: counted even briefly, it would make others fail.
	if bytes > allowance && !b.makeRoom(bytes) {
		return b.refuse(a, what, bytes)
	}
	if a.add(bytes) && bytes > 0 && !b.makeRoom(0) {
		a.add(-bytes)
		return b.refuse(a, what, bytes)
	}
	return nil
}

// For starts a Charge. what names its holder in errors, as in "a sort".
func (a *Account) For(what string) Charge { return Charge{account: a, what: what} }

// Charge is what one holder has taken from an Account, for one goroutine at a time.
type Charge struct {
	account *Account
	what    string
	bytes   int
}

// Bytes is the size of the charge.
func (c *Charge) Bytes() int { return c.bytes }

// Grow adds n bytes, or returns some if n is negative. A failure changes nothing.
func (c *Charge) Grow(n int) error {
	err := c.account.Grow(c.what, n)
	if err == nil {
		c.resize(c.bytes + n)
	}
	return err
}

// Insist is Grow for what is already in memory and must not be lost to a passing
// statement: it fails only when it would with no statement running.
func (c *Charge) Insist(n int) error {
	err := c.Grow(n)
	if err != nil && !Lasting(err) {
		c.Set(c.bytes + n)
		return nil
	}
	return err
}

// try is Grow for a cache: it takes only room that is free.
func (c *Charge) try(n int) bool {
	if c.account != nil && !c.account.budget.fits(int64(n)) {
		return false
	}
	c.Set(c.bytes + n)
	return true
}

// Set makes the charge n bytes, without asking.
func (c *Charge) Set(n int) {
	c.account.add(int64(n - c.bytes))
	c.resize(n)
}

func (c *Charge) resize(n int) {
	if c.account != nil && max(n, c.bytes) > allowance {
		work := c.account.work()
		if h := work.largest.Load(); h == nil || h.what == c.what || h.bytes < n {
			work.largest.Store(&holder{c.what, n})
		}
	}
	c.bytes = n
}

// Release returns the charge.
func (c *Charge) Release() { c.Set(0) }
