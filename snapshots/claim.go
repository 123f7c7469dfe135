package snapshots

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/mediator/mediator/internal/store"
	"github.com/mediator/mediator/internal/testhook"
)

// claim lets one process at a time take a series' scheduled snapshots. Its holder keeps changing a
// second record, the pulse. Other processes go by how long they have seen the pulse unchanged, and
// so need no common clock.
type claim struct {
	records store.Records
	name    string
	hooks   *testhook.Switch
	// pulse is another process's last pulse, and seen is when we first saw it.
	pulse []byte
	seen  time.Time
}

// life returns how long a claim outlasts its last pulse.
func (c *claim) life() time.Duration { return cmp.Or(c.hooks.Get().Lease, 30*time.Second) }

func (c *claim) pulseRecord() string { return c.name + "/pulse" }

// hold runs work, unless another process has the claim. Whatever work stores must expect the given
// records, which change if the claim is taken over.
func (c *claim) hold(ctx context.Context, work func(expect map[string][]byte) error) (held bool, _ error) {
	pulse, err := c.records.Get(ctx, c.pulseRecord())
	if err != nil {
		return false, err
	}
	if !bytes.Equal(pulse, c.pulse) {
		c.pulse, c.seen = pulse, time.Now()
	}
	if pulse != nil && time.Since(c.seen) < c.life() {
		return false, nil
	}
	ours := map[string][]byte{c.name: []byte(rand.Text())}
	if err := c.beat(ctx, map[string][]byte{c.pulseRecord(): pulse}, ours); errors.Is(err, store.ErrConflict) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	beating, stop := context.WithCancel(ctx)
	var heart sync.WaitGroup
	heart.Go(func() {
		for ticks := time.Tick(c.life() / 5); ; {
			select {
			case <-beating.Done():
				return
			case <-ticks:
				_ = c.beat(beating, ours, ours) // If the claim is lost, so is the work.
			}
		}
	})
	defer func() {
		stop()
		heart.Wait()
		// If this fails, the claim runs out.
		_ = c.records.Apply(context.WithoutCancel(ctx), store.Edit{Expect: ours, Delete: []string{c.name, c.pulseRecord()}})
	}()
	return true, work(ours)
}

func (c *claim) beat(ctx context.Context, expect, ours map[string][]byte) error {
	return c.records.Apply(ctx, store.Edit{Expect: expect, Put: withRecord(ours, c.pulseRecord(), []byte(rand.Text()))})
}
