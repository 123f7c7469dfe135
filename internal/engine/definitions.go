package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/store"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/syntax/parse"
)

// definition is a join index or a mediator view. It is immutable.
type definition struct {
	store.Definition
	dialect  syntax.Dialect
	tree     syntax.Statement
	tables   []outline.TableRef
	wildcard bool
	outline  *outline.Outline
	// options holds an index's WITH.
	options config.Options
}

// definitions holds the indexes and views of one sql.DB.
type definitions struct {
	mu  sync.RWMutex
	all []*definition
	// busy has a channel for each name being defined, closed when that ends.
	busy map[string]chan struct{}
}

func newDefinition(o *outline.Outline, tree syntax.Statement) (d *definition, err error) {
	d = &definition{Definition: store.Definition{Dialect: o.Dialect.String(), Statement: o.Text}, dialect: o.Dialect, tree: tree, tables: o.Tables, wildcard: o.Wildcard, outline: o}
	switch tree := tree.(type) {
	case *syntax.CreateView:
		d.Kind, d.Name = store.View, tree.Name.Last().Text
	case *syntax.CreateIndex:
		d.Kind, d.Name = store.Index, tree.Name.Text
		if at := slices.IndexFunc(tree.With, func(o syntax.Option) bool { return o.Key != "freshness" }); at >= 0 {
			return nil, fmt.Errorf("unknown key %q in WITH: a join index takes freshness", tree.With[at].Key)
		}
		d.options, err = optionsOf(tree.With)
	default:
		err = fmt.Errorf("%q defines neither an index nor a view", o.Text)
	}
	return d, err
}

func (d *definitions) load(ctx context.Context, st *store.Store) error {
	stored, err := st.Definitions(ctx)
	if err != nil {
		return err
	}
	all := make([]*definition, len(stored))
	for i, s := range stored {
		if all[i], err = readDefinition(s); err != nil {
			return err
		}
	}
	d.all = all
	return nil
}

func readDefinition(s store.Definition) (d *definition, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("the stored %s %s: %w", s.Kind, s.Name, err)
		}
	}()
	dialect, err := ParseDialect(s.Dialect)
	if err != nil {
		return nil, err
	}
	outline, err := outline.Scan(s.Statement, dialect)
	if err != nil {
		return nil, err
	}
	tree, err := parse.Statement(outline)
	if err != nil {
		return nil, err
	}
	if d, err = newDefinition(outline, tree); err == nil {
		d.Definition = s
	}
	return d, err
}

// sameAs holds of two nils too.
func (d *definition) sameAs(other *definition) bool {
	return d == other || d != nil && other != nil && d.Definition == other.Definition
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

func (d *definitions) exactly(kind, name string) *definition {
	return d.find(kind, syntax.Ident{Text: name, Quoted: true})
}

// find returns the definition that id names, or nil.
func (d *definitions) find(kind string, id syntax.Ident) (found *definition) {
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

func (d *definitions) list(kind string) []*definition {
	d.mu.RLock()
	defer d.mu.RUnlock()
	list := slices.DeleteFunc(slices.Clone(d.all), func(def *definition) bool { return def.Kind != kind })
	slices.SortFunc(list, func(a, b *definition) int { return strings.Compare(a.Name, b.Name) })
	return list
}

// replace puts next in the place of old. Either may be nil.
func (d *definitions) replace(old, next *definition) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.all = slices.DeleteFunc(d.all, func(def *definition) bool { return def == old }); next != nil {
		d.all = append(d.all, next)
	}
}

// lock waits until no other statement is defining name.
func (d *definitions) lock(ctx context.Context, name string) (unlock func(), err error) {
	for {
		unlock, other := d.tryLock(name)
		if unlock != nil {
			return unlock, nil
		}
		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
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
