package memory

import "sync"

// Cache keeps two generations: what was not used while the newer one filled is
// dropped. It takes only room that is free, and gives way when others lack some.
type Cache[K comparable, V any] struct {
	maxEntries, maxBytes int

	mu           sync.RWMutex
	newer, older map[K]V
	// charge covers both, and bytes is newer's part of it.
	charge Charge
	bytes  int
}

// NewCache returns a Cache of at most so many entries and bytes.
func NewCache[K comparable, V any](b *Budget, what string, entries, bytes int) *Cache[K, V] {
	c := &Cache[K, V]{maxEntries: entries / 2, maxBytes: bytes / 2}
	c.charge = b.cache(c.shed).For(what)
	return c
}

// Get looks key up. An entry that is known but not fresh is in the older generation,
// and will soon be dropped unless it is Put again.
func (c *Cache[K, V]) Get(key K) (v V, fresh, known bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if v, fresh = c.newer[key]; fresh {
		return v, true, true
	}
	v, known = c.older[key]
	return v, false, known
}

// Put keeps v, if there is room for its bytes.
func (c *Cache[K, V]) Put(key K, v V, bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.newer) >= c.maxEntries || c.bytes+bytes > c.maxBytes {
		c.ageLocked()
	}
	if c.admitLocked(bytes) {
		if c.newer == nil {
			c.newer = map[K]V{}
		}
		c.newer[key] = v
	}
}

// Admit reports whether there is room for an entry to grow by so many bytes.
func (c *Cache[K, V]) Admit(bytes int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.admitLocked(bytes)
}

func (c *Cache[K, V]) admitLocked(bytes int) bool {
	if !c.charge.try(bytes) {
		// Others hold the rest of the budget, so the cache turns over within its part.
		c.ageLocked()
		if !c.charge.try(bytes) {
			return false
		}
	}
	c.bytes += bytes
	return true
}

// ageLocked drops the older generation, and begins a new one.
func (c *Cache[K, V]) ageLocked() {
	c.charge.Set(c.bytes)
	c.newer, c.older, c.bytes = nil, c.newer, 0
}

// shed gives up a generation, and reports whether the cache held anything.
func (c *Cache[K, V]) shed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	held := c.charge.Bytes() > 0
	c.ageLocked()
	return held
}
