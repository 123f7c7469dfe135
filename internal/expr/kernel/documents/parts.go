package documents

import (
	"fmt"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/jsondoc"
	"github.com/mediator/mediator/internal/value"
)

var partSets = map[string]kernel.SetFunction{
	"json_array_elements":      partsOf(jsondoc.Array, asJSON),
	"json_array_elements_text": partsOf(jsondoc.Array, asText),
	"json_each":                partsOf(jsondoc.Object, asText, asJSON),
	"json_each_text":           partsOf(jsondoc.Object, asText, asText),
	"json_object_keys":         partsOf(jsondoc.Object, asText),
}

func asJSON(d jsondoc.Doc) (value.Value, error) {
	return value.Value{Kind: value.JSON, Str: string(d)}, nil
}

func asText(d jsondoc.Doc) (value.Value, error) {
	if d.Kind() == jsondoc.Null {
		return value.Value{}, nil
	}
	text, err := d.Text()
	return value.OfText(text), err
}

// partsOf makes a function that gives a row for each element of an array, or for each key
// and value of an object. columns make the row's values of those.
func partsOf(kind jsondoc.Kind, columns ...func(jsondoc.Doc) (value.Value, error)) kernel.SetFunction {
	return kernel.SetFunction{Open: func(c *kernel.Call) (kernel.NextRow, error) {
		d, err := document(c, 0)
		if err == nil {
			err = expect(kind, d)
		}
		if err != nil {
			return nil, err
		}
		parts := d.Parts()
		return func(row []value.Value) (more bool, err error) {
			part := [2]jsondoc.Doc{parts.Next()}
			if part[0] == "" {
				return false, nil
			}
			if kind == jsondoc.Object {
				part[1] = parts.Next()
			}
			for i := 0; i < len(columns) && err == nil; i++ {
				row[i], err = columns[i](part[i])
			}
			return true, err
		}, nil
	}}
}

func expect(kind jsondoc.Kind, d jsondoc.Doc) error {
	if d.Kind() != kind {
		return fmt.Errorf("cannot take a JSON %s apart as an %s: %.80s", d.Kind(), kind, d)
	}
	return nil
}
