package registry

import (
	"github.com/mediator/mediator/internal/store"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// Find returns the definition of a kind, store.Index or store.View, that id names, or nil.
func (r *Registry) Find(kind string, id syntax.Ident) *Definition {
	return r.definitions.find(kind, id)
}

// Exactly is Find for a name whose case counts.
func (r *Registry) Exactly(kind, name string) *Definition {
	return r.Find(kind, syntax.Ident{Text: name, Quoted: true})
}

// List returns the definitions of a kind, by name.
func (r *Registry) List(kind string) []*Definition { return r.definitions.list(kind) }

// View returns the mediator view that name means, or nil.
func (r *Registry) View(name syntax.Name) *Definition {
	if len(name) != 1 {
		return nil
	}
	return r.Find(store.View, name[0])
}

// ViewOutline returns the outline of the mediator view that name means, or nil.
func (r *Registry) ViewOutline(name syntax.Name) *outline.Outline {
	if d := r.View(name); d != nil {
		return d.Outline
	}
	return nil
}
