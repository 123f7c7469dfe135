// Package jsonpath follows PostgreSQL's SQL/JSON paths into jsonb documents.
//
// A path is a chain of steps. Each step is given an item, and passes any number of items to
// the next. A predicate gives true, false or unknown instead. In lax mode, an array stands for
// its elements where a step wants something else, and a part that is missing is no error.
package jsonpath

import (
	"errors"
	"fmt"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/jsondoc"
)

// Path is a parsed path. Goroutines may share it.
type Path struct {
	strict bool
	first  step
}

// Query is what a path is applied to. Its documents must be Normal.
type Query struct {
	Doc jsondoc.Doc
	// Variables is an object. If it is missing, each variable is null.
	Variables jsondoc.Doc
	// Silent ends the search without an error where the document does not suit the path.
	Silent bool
	// Room is charged for the items that are held.
	Room *kernel.Scratch
}

// All lists the items that p finds. A silent search that fails gives those found until then.
func (p *Path) All(q Query) ([]jsondoc.Doc, error) {
	w := p.walk(q)
	items, err := w.collect(p.first, w.root)
	if q.Silent && isMismatch(err) {
		err = nil
	}
	docs := make([]jsondoc.Doc, len(items))
	for i, found := range items {
		docs[i] = found.Doc
	}
	return docs, err
}

// Exists reports whether p finds anything. It is Unknown if a silent search fails.
func (p *Path) Exists(q Query) (Truth, error) {
	w := p.walk(q)
	found, err := w.exists(p.first, w.root)
	if q.Silent && isMismatch(err) {
		return Unknown, nil
	}
	return truthOf(found), err
}

// Match is the result of a path that is a predicate.
func (p *Path) Match(q Query) (Truth, error) {
	found, err := p.All(q)
	switch {
	case err != nil:
		return Unknown, err
	case len(found) == 1 && found[0].Kind() == jsondoc.Boolean:
		return truthOf(found[0] == "true"), nil
	case len(found) == 1 && found[0] == "null", q.Silent:
		return Unknown, nil
	}
	return Unknown, errors.New("the JSON path does not give a single boolean")
}

// mismatch is the error for a document that does not suit the path. It makes a predicate
// unknown. Any other error ends the search.
type mismatch string

func (m mismatch) Error() string { return string(m) }

func mismatchf(format string, args ...any) error { return mismatch(fmt.Sprintf(format, args...)) }

func isMismatch(err error) bool {
	var m mismatch
	return errors.As(err, &m)
}
