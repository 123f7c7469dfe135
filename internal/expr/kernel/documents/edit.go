package documents

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/jsondoc"
	"github.com/mediator/mediator/internal/value"
)

var editFunctions = map[string]kernel.Function{
	"jsonb_concat": editing(func(c *kernel.Call, d jsondoc.Doc) (jsondoc.Doc, error) {
		other, err := document(c, 1)
		if err != nil {
			return "", err
		}
		return d.Concatenated(other)
	}),
	"jsonb_delete":      editing(without),
	"jsonb_delete_path": editing(func(c *kernel.Call, d jsondoc.Doc) (jsondoc.Doc, error) { return editPath(c, d, jsondoc.Delete, "") }),
	"jsonb_set":         editing(putting(jsondoc.Replace, jsondoc.Set)),
	"jsonb_insert":      editing(putting(jsondoc.InsertBefore, jsondoc.InsertAfter)),
	"jsonb_set_lax":     {SeesNulls: true, Run: setLax},
	"json_strip_nulls":  editing(func(_ *kernel.Call, d jsondoc.Doc) (jsondoc.Doc, error) { return d.WithoutNulls() }),
	"jsonb_pretty":      editing(func(c *kernel.Call, d jsondoc.Doc) (jsondoc.Doc, error) { return joined(c, d.Pretty()) }),
	"json_object":       {Run: objectOfArrays},
}

// editor makes a new document of d, which is the first argument of c.
type editor func(c *kernel.Call, d jsondoc.Doc) (jsondoc.Doc, error)

func editing(edit editor) kernel.Function { return kernel.Function{Run: edit.run} }

func (edit editor) run(c *kernel.Call) (value.Value, error) {
	d, err := document(c, 0)
	if err == nil {
		d, err = edit(c, d)
	}
	return c.Text(string(d)), err
}

// joined puts pieces together, for as long as there is room.
func joined(c *kernel.Call, pieces iter.Seq[string]) (jsondoc.Doc, error) {
	room := kernel.Scratch{Env: c.Env, Name: c.Name}
	defer room.Release()
	var out strings.Builder
	for piece := range pieces {
		if err := room.Grow(len(piece)); err != nil {
			return "", err
		}
		out.WriteString(piece)
	}
	return jsondoc.Doc(out.String()), nil
}

var errDimensions = errors.New("wrong number of array subscripts")

// textList reads argument i, which is an array of text with one dimension.
func textList(c *kernel.Call, i int) ([]value.Value, error) {
	a, err := c.Env.SplitArray(c.Str(i))
	if len(a.Dimensions) > 1 {
		return nil, errDimensions
	}
	return a.Elements, err
}

// without is the operator -, with an index, a key, or an array of keys.
func without(c *kernel.Call, d jsondoc.Doc) (jsondoc.Doc, error) {
	switch c.Args[1].Kind {
	case value.Int:
		return d.WithoutItem(c.Args[1].Int)
	case value.Text:
		return d.Without(c.Str(1))
	}
	keys, err := textList(c, 1)
	if err != nil {
		return "", err
	}
	var names []string
	for _, key := range keys {
		if !key.IsNull() {
			names = append(names, key.Str)
		}
	}
	return d.Without(names...)
}

// editPath edits d at the path that is the second argument.
func editPath(c *kernel.Call, d jsondoc.Doc, edit jsondoc.Edit, with jsondoc.Doc) (jsondoc.Doc, error) {
	path, err := textList(c, 1)
	if err != nil {
		return "", err
	}
	return d.Edited(path, edit, with)
}

// putting makes a function of a document, a path, a new value, and a flag that picks the
// edit. A NULL for the new value is JSON's null.
func putting(ifFalse, ifTrue jsondoc.Edit) editor {
	return func(c *kernel.Call, d jsondoc.Doc) (_ jsondoc.Doc, err error) {
		with := jsondoc.Doc("null")
		if !c.Args[2].IsNull() {
			if with, err = document(c, 2); err != nil {
				return "", err
			}
		}
		if c.Args[3].Int != 0 {
			return editPath(c, d, ifTrue, with)
		}
		return editPath(c, d, ifFalse, with)
	}
}

// setLax is jsonb_set with a last argument that says what a NULL for the new value means.
func setLax(c *kernel.Call) (value.Value, error) {
	var edit editor
	switch treatment := c.Str(4); {
	case c.Args[0].IsNull() || c.Args[1].IsNull() || c.Args[3].IsNull():
		return value.Value{}, nil
	case !c.Args[2].IsNull() && !c.Args[4].IsNull(), treatment == "use_json_null":
		edit = putting(jsondoc.Replace, jsondoc.Set)
	case treatment == "delete_key":
		edit = func(c *kernel.Call, d jsondoc.Doc) (jsondoc.Doc, error) { return editPath(c, d, jsondoc.Delete, "") }
	case treatment == "return_target":
		edit = func(_ *kernel.Call, d jsondoc.Doc) (jsondoc.Doc, error) { return d, nil }
	case treatment == "raise_exception":
		return value.Value{}, errors.New("JSON value must not be null")
	default:
		return value.Value{}, errors.New(`null_value_treatment must be "delete_key", "return_target", "use_json_null" or "raise_exception"`)
	}
	return edit.run(c)
}

func objectOfArrays(c *kernel.Call) (value.Value, error) {
	texts, err := keysAndValues(c)
	if err != nil {
		return value.Value{}, err
	}
	pairs := make([]jsondoc.Doc, len(texts))
	for i, text := range texts {
		switch {
		case !text.IsNull():
			pairs[i] = jsondoc.Quote(text.Str)
		case i%2 == 0:
			return value.Value{}, errors.New("the key of a JSON object must not be NULL")
		default:
			pairs[i] = "null"
		}
	}
	return c.Text(string(jsondoc.ObjectOf(pairs, " : "))), nil
}

// keysAndValues lists keys and values in turn. The arguments are an array of pairs, or an
// array of keys and one of values.
func keysAndValues(c *kernel.Call) (pairs []value.Value, _ error) {
	if len(c.Args) == 1 {
		a, err := c.Env.SplitArray(c.Str(0))
		if n := len(a.Dimensions); n > 2 || n == 2 && a.Dimensions[1].Length != 2 || len(a.Elements)%2 == 1 {
			return nil, fmt.Errorf("the array %.80q does not consist of pairs of a key and a value", c.Str(0))
		}
		return a.Elements, err
	}
	keys, err := textList(c, 0)
	if err != nil {
		return nil, err
	}
	values, err := textList(c, 1)
	if err != nil {
		return nil, err
	}
	if len(keys) != len(values) {
		return nil, errors.New("the arrays of keys and of values differ in length")
	}
	for i, key := range keys {
		pairs = append(pairs, key, values[i])
	}
	return pairs, nil
}
