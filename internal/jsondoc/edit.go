package jsondoc

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/value"
)

// The edits of this file are jsonb's. They take Normal documents, and give Normal ones.

// pairs lists an object's keys and values in turn.
func (d Doc) pairs() (pairs []Doc) {
	for key, field := range d.Fields() {
		pairs = append(pairs, key, field)
	}
	return pairs
}

// Concatenated is the operator ||. It merges two objects, and makes one array of anything else.
func (d Doc) Concatenated(other Doc) (Doc, error) {
	if d.Kind() == Object && other.Kind() == Object {
		return ObjectOf(append(d.pairs(), other.pairs()...), ": ").Normal()
	}
	return ArrayOf(append(d.asItems(), other.asItems()...)), nil
}

// asItems are an array's elements, or else d alone.
func (d Doc) asItems() []Doc {
	if d.Kind() == Array {
		return d.Items()
	}
	return []Doc{d}
}

var errDeleteFromScalar = errors.New("cannot delete from a JSON scalar")

// Without drops the fields of an object, or the strings of an array, that are among names.
func (d Doc) Without(names ...string) (Doc, error) {
	dropped := map[Doc]bool{}
	for _, name := range names {
		dropped[Quote(name)] = true
	}
	switch d.Kind() {
	case Array:
		return ArrayOf(slices.DeleteFunc(d.Items(), func(item Doc) bool { return dropped[item] })), nil
	case Object:
		var kept []Doc
		for key, field := range d.Fields() {
			if !dropped[key] {
				kept = append(kept, key, field)
			}
		}
		return ObjectOf(kept, ": "), nil
	}
	return "", errDeleteFromScalar
}

// WithoutItem drops the element at i, which counts from the end if negative.
func (d Doc) WithoutItem(i int64) (Doc, error) {
	if d.Kind() == Object {
		return "", errors.New("cannot delete from a JSON object by an integer index")
	}
	return d.Edited([]value.Value{value.OfText(strconv.FormatInt(i, 10))}, Delete, "")
}

// Edit says what to do at the end of a path.
type Edit uint8

// The edits.
const (
	Delete  Edit = iota
	Replace      // a value that is there
	Set          // replace, or else add
	InsertBefore
	InsertAfter
)

func (e Edit) adds() bool { return e >= Set }

// Edited is d with an edit at the end of path, whose steps are Texts or NULL.
func (d Doc) Edited(path []value.Value, edit Edit, with Doc) (Doc, error) {
	switch {
	case d.IsScalar() && edit == Delete:
		return "", errDeleteFromScalar
	case d.IsScalar():
		return "", errors.New("cannot set a path in a JSON scalar")
	case len(path) == 0, (d == "[]" || d == "{}") && !edit.adds():
		return d, nil
	}
	return editor{path, edit, with}.apply(d, 0)
}

type editor struct {
	path []value.Value
	edit Edit
	with Doc
}

func (e editor) apply(d Doc, level int) (Doc, error) {
	switch {
	case e.path[level].IsNull():
		return "", fmt.Errorf("path element at position %d is null", level+1)
	case d.Kind() == Array:
		items, err := e.inArray(d.Items(), level)
		return ArrayOf(items), err
	case d.Kind() == Object:
		return e.inObject(d, level)
	}
	return d, nil
}

func (e editor) inArray(items []Doc, level int) (_ []Doc, err error) {
	index, err := strconv.ParseInt(strings.TrimLeft(e.path[level].Str, " \t\n\r\v\f"), 10, 32)
	if err != nil {
		return nil, fmt.Errorf("path element at position %d is not an integer: %.80q", level+1, e.path[level].Str)
	}
	if index < 0 {
		index += int64(len(items))
	}
	i, last := int(index), level == len(e.path)-1
	switch missing := i < 0 || i >= len(items); {
	case missing && last && e.edit.adds():
		items = slices.Insert(items, min(max(i, 0), len(items)), e.with)
	case missing:
	case !last:
		items[i], err = e.apply(items[i], level+1)
	case e.edit == Delete:
		items = slices.Delete(items, i, i+1)
	case e.edit == InsertBefore:
		items = slices.Insert(items, i, e.with)
	case e.edit == InsertAfter:
		items = slices.Insert(items, i+1, e.with)
	default:
		items[i] = e.with
	}
	return items, err
}

func (e editor) inObject(d Doc, level int) (_ Doc, err error) {
	pairs, key, last := d.pairs(), Quote(e.path[level].Str), level == len(e.path)-1
	i := 0
	for i < len(pairs) && pairs[i] != key {
		i += 2
	}
	switch missing := i == len(pairs); {
	case missing && last && e.edit.adds():
		return ObjectOf(append(pairs, key, e.with), ": ").Normal()
	case missing:
	case !last:
		pairs[i+1], err = e.apply(pairs[i+1], level+1)
	case e.edit == Delete:
		pairs = slices.Delete(pairs, i, i+2)
	case e.edit == InsertBefore || e.edit == InsertAfter:
		err = fmt.Errorf("cannot replace the existing key %.80s", key)
	default:
		pairs[i+1] = e.with
	}
	return ObjectOf(pairs, ": "), err
}
