package exec

import (
	"context"
	"fmt"
	"sync"

	"github.com/mediator/mediator/internal/value"
)

// keyExchange carries keys from Binds to bound Scans. It counts the goroutines
// that can make progress, so that a plan in which no Bind can ever reach a
// Scan fails instead of hanging.
type keyExchange struct {
	mu      sync.Mutex
	working int
	slots   map[int]*keySlot
	// serial lets only one goroutine work at a time. The rest wait for their turns in
	// queue.
	serial bool
	queue  []turn
}

// keySlot is where a Bind leaves the keys for one Source, and where its Scan waits for
// them.
type keySlot struct {
	settled bool
	waiting []turn
	keys    *value.Batch
	err     error
}

// turn is closed when a goroutine may go on.
type turn chan struct{}

func await(ctx context.Context, t turn) error {
	select {
	case <-t:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (x *keyExchange) startWork() turn {
	x.mu.Lock()
	defer x.mu.Unlock()
	t := make(turn)
	x.wakeLocked(t)
	return t
}

func (x *keyExchange) wakeLocked(t turn) {
	x.working++
	if x.serial {
		x.queue = append(x.queue, t)
	} else {
		close(t)
	}
}

func (x *keyExchange) stopWork() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.stopWorkLocked()
}

func (x *keyExchange) stopWorkLocked() {
	if x.working--; x.working <= 0 {
		for slot, s := range x.slots {
			if !s.settled {
				x.settleLocked(s, nil, fmt.Errorf("invalid plan: scan %d waits for keys that cannot come", slot))
			}
		}
	}
	if len(x.queue) > 0 {
		close(x.queue[0])
		x.queue = x.queue[1:]
	}
}

func (x *keyExchange) slotLocked(slot int) *keySlot {
	if x.slots == nil {
		x.slots = map[int]*keySlot{}
	}
	if x.slots[slot] == nil {
		x.slots[slot] = &keySlot{}
	}
	return x.slots[slot]
}

func (x *keyExchange) settleLocked(s *keySlot, keys *value.Batch, err error) {
	s.keys, s.err, s.settled = keys, err, true
	for _, t := range s.waiting {
		x.wakeLocked(t)
	}
}

// send hands over a slot's keys; nil means that there are none.
func (x *keyExchange) send(slot int, keys *value.Batch) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	s := x.slotLocked(slot)
	if s.settled {
		return fmt.Errorf("invalid plan: scan %d is bound twice", slot)
	}
	x.settleLocked(s, keys, nil)
	return nil
}

// receive waits for a slot's keys.
func (x *keyExchange) receive(ctx context.Context, slot int) (*value.Batch, error) {
	x.mu.Lock()
	s := x.slotLocked(slot)
	if s.settled {
		x.mu.Unlock()
		return s.keys, s.err
	}
	t := make(turn)
	s.waiting = append(s.waiting, t)
	x.stopWorkLocked()
	x.mu.Unlock()
	if err := await(ctx, t); err != nil {
		return nil, err
	}
	return s.keys, s.err
}
