package jsonpath

import (
	"errors"
	"fmt"

	"github.com/mediator/mediator/internal/jsondoc"
)

// item is a value that a step gives. It is taken apart at most once.
type item struct {
	jsondoc.Doc
	// parts are an array's elements or an object's values, and keys are that object's keys.
	parts []*item
	keys  []jsondoc.Doc
}

func (it *item) children() []*item {
	if it.parts != nil || it.IsScalar() {
		return it.parts
	}
	for _, element := range it.Items() {
		it.parts = append(it.parts, &item{Doc: element})
	}
	for key, field := range it.Fields() {
		it.keys, it.parts = append(it.keys, key), append(it.parts, &item{Doc: field})
	}
	return it.parts
}

// field is the value of a key, which is written as a JSON string, or nil.
func (it *item) field(key jsondoc.Doc) *item {
	values := it.children()
	for i := range it.keys {
		if it.keys[i] == key {
			return values[i]
		}
	}
	return nil
}

// sink takes the items that a step gives.
type sink func(*item) error

// step gives next what it finds in the item in.
type step func(w *walk, in *item, next sink) error

// walk is one search.
type walk struct {
	Query
	lax             bool
	root, variables *item
	// current is @, and last is the last subscript of the array at hand.
	current *item
	last    int
	// lenient is set where a part that is missing is no error.
	lenient bool
	// probing is set while only the existence of an item matters.
	probing bool
	// work counts the steps so far, and depth the calls of each that are under way.
	work, depth int
}

func (p *Path) walk(q Query) *walk {
	return &walk{Query: q, lax: !p.strict, lenient: !p.strict, root: &item{Doc: q.Doc}, variables: &item{Doc: q.Variables}}
}

// maxWork bounds a search, since a short path can ask for exponential work, and a kernel
// cannot be cancelled.
const maxWork = 50_000_000

// maxDepth keeps the stack small, where filters descend into a deep document again and again.
const maxDepth = 20_000

func (w *walk) tick() error {
	if w.work++; w.work > maxWork {
		return fmt.Errorf("the JSON path takes more than %d steps", maxWork)
	}
	return nil
}

// each passes on some items.
func (w *walk) each(items []*item, next sink) (err error) {
	if w.depth == maxDepth {
		return errors.New("the JSON path descends too deeply")
	}
	w.depth++
	defer func() { w.depth-- }()
	for i := 0; i < len(items) && err == nil; i++ {
		if err = w.tick(); err == nil {
			err = next(items[i])
		}
	}
	return err
}

// missing is the error, if there is to be one, for a part that the document lacks.
func (w *walk) missing(format string, args ...any) error {
	if w.lenient {
		return nil
	}
	return mismatchf(format, args...)
}

// collect lists what s finds. After an error, it has the items found until then.
func (w *walk) collect(s step, in *item) (items []*item, err error) {
	const itemBytes = 16
	defer func(was bool) { w.probing = was }(w.probing)
	w.probing = false
	err = s(w, in, func(found *item) error {
		items = append(items, found)
		return w.Room.Grow(itemBytes)
	})
	return items, err
}

// operands is collect, but in lax mode gives the elements of each array.
func (w *walk) operands(s step, in *item) ([]*item, error) {
	return w.collect(chain(s, unwrapping(itself)), in)
}

var errFound = errors.New("an item was found")

// exists stops at the first item in lax mode. In strict mode, a later error counts too.
func (w *walk) exists(s step, in *item) (bool, error) {
	if !w.lax {
		items, err := w.collect(s, in)
		return items != nil, err
	}
	defer func(was bool) { w.probing = was }(w.probing)
	w.probing = true
	err := s(w, in, func(*item) error { return errFound })
	if errors.Is(err, errFound) {
		return true, nil
	}
	return false, err
}
