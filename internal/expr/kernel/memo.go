package kernel

import (
	"strings"
	"sync"
	"unsafe"

	"github.com/mediator/mediator/internal/value"
)

// Memo keeps what is costly to make and is asked for row after row, such as a
// compiled pattern. It forgets everything when it is full.
type Memo[K comparable, V any] struct {
	Make  func(K) (V, error)
	mutex sync.RWMutex
	known map[K]V
}

// Get returns what Make gives for key.
func (m *Memo[K, V]) Get(key K) (V, error) {
	const capacity = 64
	m.mutex.RLock()
	v, ok := m.known[key]
	m.mutex.RUnlock()
	if ok {
		return v, nil
	}
	v, err := m.Make(key)
	if err != nil {
		return v, err
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.known == nil || len(m.known) == capacity {
		m.known = map[K]V{}
	}
	m.known[key] = v
	return v, nil
}

// LargeBytes is the length from which a string is costly to read again for each row.
const LargeBytes = 256

// Repeats keeps what one Call has made of its large arguments, for the next rows of a
// batch. Like the Call, it belongs to one goroutine.
type Repeats struct{ args []repeated }

// repeated is the latest text of one argument.
type repeated struct {
	text string
	// made is nil until the text comes a second time, and stays so if that try fails.
	made  any
	tried bool
	held  Scratch
}

// NewRepeats returns the Repeats for c. They must be released.
func NewRepeats(c *Call) *Repeats {
	r := &Repeats{args: make([]repeated, len(c.Args))}
	for i := range r.args {
		r.args[i].held = Scratch{Env: c.Env, Name: c.Name}
	}
	return r
}

// Release gives back the memory that r was charged.
func (r *Repeats) Release() {
	for i := range r.args {
		r.args[i].held.Release()
	}
}

// Recall returns what prepare makes of argument i, if that is large and the same as in the
// row before. The caller must not change it. If the argument is new, or there is no room,
// or prepare fails, the caller has to do without.
func Recall[T any](c *Call, i int, prepare func(text string) (T, error)) (made T, ok bool) {
	text := c.Str(i)
	if c.Repeats == nil || len(text) < LargeBytes {
		return made, false
	}
	switch r := &c.Repeats.args[i]; {
	case text != r.text:
		r.held.Release()
		r.text, r.made, r.tried = text, nil, false
	case !r.tried:
		r.tried = true
		// Each part of an array or a document takes about one Value.
		err := r.held.Grow(2*len(text) + strings.Count(text, ",")*int(unsafe.Sizeof(value.Value{})))
		if err == nil {
			made, err = prepare(text)
		}
		if err != nil {
			r.held.Release()
			return made, false
		}
		r.made = made
	}
	made, ok = c.Repeats.args[i].made.(T)
	return made, ok
}
