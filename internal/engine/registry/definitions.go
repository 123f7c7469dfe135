package registry

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/mediator/mediator/internal/store"
	"github.com/mediator/mediator/internal/syntax"
)

// definitions holds the indexes and views in memory. It is safe for concurrent use.
type definitions struct {
	mu  sync.RWMutex
	all []*Definition
	// busy has a channel for each name being defined, closed when that ends.
	busy map[string]chan struct{}
}

func (d *definitions) load(ctx context.Context, st *store.Store) error {
	stored, err := st.Definitions(ctx)
	if err != nil {
		return err
	}
	all := make([]*Definition, len(stored))
	for i, s := range stored {
		if all[i], err = readDefinition(s); err != nil {
			return err
		}
	}
	d.all = all
	return nil
}

// differing returns the definitions that only one of d and stored has.
func (d *definitions) differing(stored []store.Definition) (list []store.Definition) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for _, own := range d.all {
		if at := slices.Index(stored, own.Definition); at >= 0 {
			stored = slices.Delete(stored, at, at+1)
		} else {
			list = append(list, own.Definition)
		}
	}
	return append(list, stored...)
}

// find returns the definition that id names, or nil.
func (d *definitions) find(kind string, id syntax.Ident) (found *Definition) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for _, def := range d.all {
		if def.Kind == kind && def.Name == id.Text {
			return def
		}
		if def.Kind == kind && !id.Quoted && strings.EqualFold(def.Name, id.Text) {
			found = def
		}
	}
	return found
}

func (d *definitions) list(kind string) []*Definition {
	d.mu.RLock()
	defer d.mu.RUnlock()
	list := slices.DeleteFunc(slices.Clone(d.all), func(def *Definition) bool { return def.Kind != kind })
	slices.SortFunc(list, func(a, b *Definition) int { return strings.Compare(a.Name, b.Name) })
	return list
}

// replace puts next in the place of old. Either may be nil.
func (d *definitions) replace(old, next *Definition) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.all = slices.DeleteFunc(d.all, func(def *Definition) bool { return def == old })
	if next != nil {
		d.all = append(d.all, next)
	}
}

// tryLock returns either unlock, or a channel that is closed when name may be free.
func (d *definitions) tryLock(name string) (unlock func(), other <-chan struct{}) {
	name = strings.ToLower(name)
	d.mu.Lock()
	defer d.mu.Unlock()
	if other := d.busy[name]; other != nil {
		return nil, other
	}
	if d.busy == nil {
		d.busy = map[string]chan struct{}{}
	}
	done := make(chan struct{})
	d.busy[name] = done
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.busy, name)
		close(done)
	}, nil
}
