package nested

import (
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/jsondoc"
	"github.com/mediator/mediator/internal/value"
)

var rowFunctions = map[string]kernel.Function{
	"row": ofFields(func(c *kernel.Call, fields []value.Value) (value.Value, error) { return c.OfRow(fields) }),
	"row_key": ofFields(func(c *kernel.Call, fields []value.Value) (value.Value, error) {
		var key []byte
		for _, f := range fields {
			key = value.AppendOrderKey(key, f)
		}
		return c.Text(string(key)), nil
	}),
	// row_json takes a name and a document for each field.
	"row_json": ofFields(func(c *kernel.Call, pairs []value.Value) (value.Value, error) {
		object := []byte{'{'}
		for i := 0; i < len(pairs); i += 2 {
			if i > 0 {
				object = append(object, ',')
			}
			object = AppendDocument(append(append(object, jsondoc.Quote(pairs[i].Str)...), ':'), pairs[i+1])
		}
		return c.Text(string(append(object, '}'))), nil
	}),
	// row_field takes a row, and the number of a field from 1.
	"row_field": {Run: func(c *kernel.Call) (value.Value, error) {
		fields, err := value.ParseRow(c.Str(0), len(c.Site.ArgType(0).Parts.Fields))
		if err != nil {
			return value.Value{}, err
		}
		return c.Env.ReadPart(fields[c.Args[1].Int-1], c.Result)
	}},
	// as_written gives a value another type, and keeps its text.
	"as_written": kernel.Infallible(func(c *kernel.Call) value.Value { return c.Text(c.Str(0)) }),
}

// ofFields makes a function whose first argument says whether there is a row at all, and
// whose others are its fields.
func ofFields(run func(*kernel.Call, []value.Value) (value.Value, error)) kernel.Function {
	return kernel.Function{SeesNulls: true, Run: func(c *kernel.Call) (value.Value, error) {
		if c.Args[0].Int == 0 {
			return value.Value{}, nil
		}
		return run(c, c.Args[1:])
	}}
}

// AppendDocument appends a JSON value, or null for NULL.
func AppendDocument(buf []byte, document value.Value) []byte {
	if document.IsNull() {
		return append(buf, "null"...)
	}
	return append(buf, document.Str...)
}
