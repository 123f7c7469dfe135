package store

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mediator/mediator/internal/memory"
)

// Memory holds Records that end with the process. Its zero value is empty.
type Memory struct {
	// Charge accounts for the records' memory.
	Charge memory.Charge

	mu      sync.RWMutex
	records map[string][]byte
}

// Get implements Records.
func (m *Memory) Get(_ context.Context, name string) ([]byte, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.records[name], nil
}

// Names implements Records.
func (m *Memory) Names(_ context.Context, prefix, from string) (names []string, _ error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for name := range m.records {
		if strings.HasPrefix(name, prefix) && name >= prefix+from {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// Apply implements Records.
func (m *Memory) Apply(_ context.Context, e Edit) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for name, want := range e.Expect {
		if !bytes.Equal(m.records[name], want) {
			return ErrConflict
		}
	}
	if err := m.Charge.Insist(m.growth(e)); err != nil {
		return err
	}
	for _, name := range e.Delete {
		delete(m.records, name)
	}
	if m.records == nil {
		m.records = map[string][]byte{}
	}
	maps.Copy(m.records, e.Put)
	return nil
}

// growth returns how many bytes e adds to m.
func (m *Memory) growth(e Edit) (added int) {
	size := func(name string, record []byte) int {
		const entryBytes = 64
		if record == nil {
			return 0
		}
		return entryBytes + len(name) + cap(record)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(e.Delete))) {
		if e.Put[name] == nil {
			added -= size(name, m.records[name])
		}
	}
	for name, record := range e.Put {
		added += size(name, record) - size(name, m.records[name])
	}
	return added
}
