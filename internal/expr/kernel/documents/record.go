package documents

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/jsondoc"
	"github.com/mediator/mediator/internal/value"
)

// These kernels take a base row and a document. The type of the base says which fields to
// look for, and its values stand in for keys that are missing. They give text, as the input
// of each type reads it.

var recordFunctions = map[string]kernel.Function{
	"json_populate_record": {SeesNulls: true, Run: func(c *kernel.Call) (value.Value, error) {
		base := baseOf(c)
		if c.Args[1].IsNull() {
			return base, nil
		}
		d, err := document(c, 1)
		if err != nil {
			return value.Value{}, err
		}
		return rowInput(c, d, c.Site.ArgType(0), base)
	}},
}

var recordSets = map[string]kernel.SetFunction{
	// These two have a column for each field, and the third has one for the whole row.
	"json_record":    {SeesNulls: true, Open: record},
	"json_recordset": {SeesNulls: true, Open: recordset},
	"json_populate_recordset": {SeesNulls: true, Open: func(c *kernel.Call) (kernel.NextRow, error) {
		next, err := recordset(c)
		fields := make([]value.Value, len(c.Site.ArgType(0).Parts.Fields))
		return func(row []value.Value) (bool, error) {
			more, err := next(fields)
			if more && err == nil {
				row[0] = value.OfText(value.RowString(fields))
			}
			return more, err
		}, err
	}},
}

func baseOf(c *kernel.Call) value.Value {
	if c.Args[0].IsNull() {
		return value.Value{}
	}
	return value.OfText(c.Str(0))
}

func record(c *kernel.Call) (kernel.NextRow, error) {
	if c.Args[1].IsNull() {
		return records(c, "[{}]"), nil
	}
	d, err := document(c, 1)
	return records(c, "["+d+"]"), err
}

func recordset(c *kernel.Call) (kernel.NextRow, error) {
	if c.Args[1].IsNull() {
		return kernel.RowsOf(), nil
	}
	d, err := document(c, 1)
	if err == nil {
		err = expect(jsondoc.Array, d)
	}
	return records(c, d), err
}

func records(c *kernel.Call, array jsondoc.Doc) kernel.NextRow {
	objects := array.Parts()
	return func(row []value.Value) (bool, error) {
		object := objects.Next()
		if object == "" {
			return false, nil
		}
		fields, err := fieldInputs(c, object, c.Site.ArgType(0), baseOf(c))
		copy(row, fields)
		return true, err
	}
}

// fieldInputs gives the text for each field of the row type t.
func fieldInputs(c *kernel.Call, object jsondoc.Doc, t value.Type, base value.Value) ([]value.Value, error) {
	texts, err := make([]value.Value, len(t.Parts.Fields)), expect(jsondoc.Object, object)
	if err == nil && !base.IsNull() {
		texts, err = value.ParseRow(base.Str, len(texts))
	}
	for i := 0; i < len(texts) && err == nil; i++ {
		f := t.Parts.Fields[i]
		if d := object.Field(f.Name); d != "" {
			texts[i], err = input(c, d, f.Type, texts[i])
		}
	}
	return texts, err
}

// input gives the text for a value of type t, or NULL.
func input(c *kernel.Call, d jsondoc.Doc, t value.Type, base value.Value) (value.Value, error) {
	switch kind := d.Kind(); {
	case kind == jsondoc.Null:
		return value.Value{}, nil
	case kind != jsondoc.String && t.Is(value.ArrayForm):
		return arrayInput(c, d, t.Parts.Element)
	case kind != jsondoc.String && t.Is(value.RowForm):
		return rowInput(c, d, t, base)
	}
	text, err := d.Text()
	if t.Kind == value.JSON && d.Kind() == jsondoc.String {
		text = string(jsondoc.Quote(text))
	}
	if err == nil {
		err = checkLengths(text, t)
	}
	return value.OfText(text), err
}

// checkLengths fails for text that the cast to t would cut short.
func checkLengths(text string, t value.Type) (err error) {
	var parts []value.Value
	switch {
	case t.Kind == value.Text && t.Length > 0 && utf8.RuneCountInString(strings.TrimRight(text, " ")) > int(t.Length):
		return fmt.Errorf("value too long for type %s", kernel.CastTarget(t))
	case t.Is(value.ArrayForm):
		var a value.Array
		a, err = value.ParseArray(text)
		parts = a.Elements
	case t.Is(value.RowForm):
		parts, err = value.ParseRow(text, len(t.Parts.Fields))
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		partType := t.Parts.Element
		if t.Is(value.RowForm) {
			partType = t.Parts.Fields[i].Type
		}
		if !parts[i].IsNull() {
			err = checkLengths(parts[i].Str, partType)
		}
	}
	return err
}

func rowInput(c *kernel.Call, object jsondoc.Doc, t value.Type, base value.Value) (value.Value, error) {
	fields, err := fieldInputs(c, object, t, base)
	if err == nil {
		err = c.CheckRoom(2 * value.RowBytes(fields))
	}
	if err != nil {
		return value.Value{}, err
	}
	return value.OfText(value.RowString(fields)), nil
}

// arrayInput takes as many dimensions as there are arrays around the first element.
func arrayInput(c *kernel.Call, d jsondoc.Doc, element value.Type) (_ value.Value, err error) {
	var a value.Array
	level := []jsondoc.Doc{d}
	for len(level) > 0 && (a.Dimensions == nil || level[0].Kind() == jsondoc.Array) {
		if len(a.Dimensions) == value.MaxDimensions {
			return value.Value{}, fmt.Errorf("an array has at most %d dimensions", value.MaxDimensions)
		}
		length := len(level[0].Items())
		a.Dimensions = append(a.Dimensions, value.Dimension{Lower: 1, Length: length})
		if level, err = nextLevel(level, length); err != nil {
			return value.Value{}, err
		}
	}
	a.Elements = make([]value.Value, len(level))
	for i := 0; i < len(level) && err == nil; i++ {
		a.Elements[i], err = input(c, level[i], element, value.Value{})
	}
	if err == nil {
		err = c.CheckRoom(2 * value.RowBytes(a.Elements))
	}
	if err != nil {
		return value.Value{}, err
	}
	return value.OfText(a.String()), nil
}

// nextLevel lists the elements of arrays, each of which must have so many.
func nextLevel(arrays []jsondoc.Doc, length int) (all []jsondoc.Doc, _ error) {
	for _, array := range arrays {
		if err := expect(jsondoc.Array, array); err != nil {
			return nil, err
		}
		items := array.Items()
		if len(items) != length {
			return nil, errors.New("malformed JSON array: the arrays inside it differ in length")
		}
		all = append(all, items...)
	}
	return all, nil
}
