package trigger

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"
)

// lockWaits are how long successive attempts wait for a lock. The application queues behind an
// attempt that waits. But among writers that overlap, an attempt that does not wait never gets its
// turn. After the last wait, the list starts again.
var lockWaits = [...]time.Duration{
	0, 0, 0, 2 * time.Millisecond, 4 * time.Millisecond, 8 * time.Millisecond,
	16 * time.Millisecond, 32 * time.Millisecond, 64 * time.Millisecond, 128 * time.Millisecond,
}

// restFactor is how many times as long as it waited a failed attempt then leaves to the
// application.
const restFactor = 10

// Contention is what the attempts of one step have learnt of the locks in its way.
type Contention struct {
	// Holders names the transactions that the last attempt lost to, on a member
	// that tells.
	Holders []string
	losses  int
	rest    time.Duration
}

// Wait returns how long this attempt may wait for a lock that the application needs.
func (c *Contention) Wait() time.Duration { return lockWaits[c.losses%len(lockWaits)] }

// Lose notes that such a wait has failed.
func (c *Contention) Lose() {
	c.rest = restFactor * c.Wait()
	c.losses++
}

// Retry repeats attempt while it fails with an error that busy accepts, until patience runs out. It
// pauses for at least as long as each attempt took.
func (c *Contention) Retry(ctx context.Context, patience time.Duration, busy func(error) bool, attempt func() error) error {
	deadline := time.Now().Add(patience)
	for {
		began := time.Now()
		c.rest = 0
		err := attempt()
		if err == nil || !busy(err) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ctx.Err(), err)
		case <-time.After(max(time.Since(began), c.rest) + rand.N(50*time.Millisecond)):
		}
	}
}
