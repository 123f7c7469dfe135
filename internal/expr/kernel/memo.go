package kernel

import "sync"

// Memo keeps what is costly to make and is asked for row after row, such as a
// compiled pattern. It forgets everything when it is full.
type Memo[K comparable, V any] struct {
	Make  func(K) (V, error)
	mutex sync.RWMutex
	known map[K]V
}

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
