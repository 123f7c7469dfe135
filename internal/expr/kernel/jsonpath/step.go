package jsonpath

import (
	"fmt"
	"math"
	"strconv"

	"github.com/mediator/mediator/internal/jsondoc"
)

func chain(first, second step) step {
	return func(w *walk, in *item, next sink) error {
		if err := w.tick(); err != nil {
			return err
		}
		return first(w, in, func(found *item) error { return second(w, found, next) })
	}
}

// unwrapping applies s to each element of an array in lax mode.
func unwrapping(s step) step {
	return func(w *walk, in *item, next sink) error {
		if !w.lax || in.Kind() != jsondoc.Array {
			return s(w, in, next)
		}
		return w.each(in.children(), func(element *item) error { return s(w, element, next) })
	}
}

func itself(_ *walk, in *item, next sink) error { return next(in) }

func root(w *walk, _ *item, next sink) error { return next(w.root) }

func current(w *walk, _ *item, next sink) error { return next(w.current) }

func lastSubscript(w *walk, _ *item, next sink) error { return next(integer(w.last)) }

func integer(n int) *item { return &item{Doc: jsondoc.Doc(strconv.Itoa(n))} }

func literal(d jsondoc.Doc) step {
	scalar := &item{Doc: d}
	return func(_ *walk, _ *item, next sink) error { return next(scalar) }
}

func variable(name jsondoc.Doc) step {
	return func(w *walk, _ *item, next sink) error {
		if w.Variables == "" {
			return next(&item{Doc: "null"})
		}
		if v := w.variables.field(name); v != nil {
			return next(v)
		}
		return fmt.Errorf("could not find the JSON path variable %.80s", name)
	}
}

func member(key jsondoc.Doc) step {
	return unwrapping(func(w *walk, in *item, next sink) error {
		if v := in.field(key); v != nil {
			return next(v)
		}
		return w.missing("the JSON %s does not contain the key %.80s", in.Kind(), key)
	})
}

var allMembers = unwrapping(func(w *walk, in *item, next sink) error {
	if in.Kind() != jsondoc.Object {
		return w.missing("the JSON path step .* cannot be applied to a JSON %s", in.Kind())
	}
	return w.each(in.children(), next)
})

// ofArray makes a step that works on the elements of an array. In lax mode, any other item
// is an array of one.
func ofArray(name string, run func(w *walk, in *item, elements []*item, next sink) error) step {
	return func(w *walk, in *item, next sink) error {
		switch {
		case in.Kind() == jsondoc.Array:
			return run(w, in, in.children(), next)
		case w.lax:
			return run(w, in, []*item{in}, next)
		}
		return w.missing("the JSON path step %s cannot be applied to a JSON %s", name, in.Kind())
	}
}

var allElements = ofArray("[*]", func(w *walk, _ *item, elements []*item, next sink) error { return w.each(elements, next) })

// span is one subscript, or a range of them if to is set.
type span struct{ from, to step }

func subscripts(spans []span) step {
	return ofArray("[n]", func(w *walk, in *item, elements []*item, next sink) error {
		defer func(was int) { w.last = was }(w.last)
		w.last = len(elements) - 1
		for _, s := range spans {
			from, err := w.subscript(s.from, in)
			to := from
			if err == nil && s.to != nil {
				to, err = w.subscript(s.to, in)
			}
			if err == nil && (from < 0 || from > to || to >= len(elements)) {
				err = w.missing("the JSON path's array subscript is out of bounds")
			}
			from, to = max(from, 0), min(to, len(elements)-1)
			if err == nil && from <= to {
				err = w.each(elements[from:to+1], next)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// deepest is the level last in .**{last}, and the upper level of a plain .**.
const deepest = math.MaxInt32

// descendants is .**, which gives the items at some levels below in. From the level last,
// it gives the scalars.
func descendants(from, to int) step {
	var below func(w *walk, in *item, level int, next sink) error
	below = func(w *walk, in *item, level int, next sink) error {
		if level > to {
			return nil
		}
		return w.each(in.children(), func(child *item) error {
			if level >= from || from == deepest && to == deepest && child.IsScalar() {
				if err := next(child); err != nil {
					return err
				}
			}
			return below(w, child, level+1, next)
		})
	}
	return func(w *walk, in *item, next sink) error {
		defer func(was bool) { w.lenient = was }(w.lenient)
		w.lenient = true
		if from == 0 {
			// A silent search goes on into a container after a mismatch of the container itself.
			if err := next(in); err != nil && (!w.Silent || !isMismatch(err) || in.IsScalar()) {
				return err
			}
		}
		return below(w, in, 1, next)
	}
}

func filter(test predicate) step {
	return unwrapping(func(w *walk, in *item, next sink) error {
		outer := w.current
		w.current = in
		truth, err := test(w, in)
		w.current = outer
		if err != nil || truth != True {
			return err
		}
		return next(in)
	})
}

// methods are the steps that are written as calls.
var methods = map[string]step{
	"type":    func(_ *walk, in *item, next sink) error { return next(&item{Doc: jsondoc.Quote(in.Kind().String())}) },
	"size":    ofArray(".size()", func(_ *walk, _ *item, elements []*item, next sink) error { return next(integer(len(elements))) }),
	"abs":     numberMethod("abs"),
	"floor":   numberMethod("floor"),
	"ceiling": numberMethod("ceil"),
	"double":  unwrapping(double),
}
