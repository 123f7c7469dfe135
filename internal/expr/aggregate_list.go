package expr

import (
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// List says how an aggregate that lists its values writes them.
type List struct {
	// Open and Close enclose the list. Separator stands between its items, unless the
	// aggregate TakesSeparator.
	Open, Separator, Close string
	// Item appends a value of the aggregate's first operand, whose type is t.
	Item func(buf []byte, v value.Value, t value.Type) []byte
}

var lists = map[string]List{
	"string_agg":    {Item: appendPlainItem},
	"group_concat":  {Item: appendPlainItem},
	"array_agg":     {"{", ",", "}", appendArrayItem},
	"json_agg":      {"[", ", ", "]", kernel.AppendJSONItem},
	"jsonb_agg":     {"[", ", ", "]", appendJSONBItem},
	"json_arrayagg": {"[", ",", "]", kernel.AppendJSONItem},
}

// IsList reports whether a lists its values.
func (a Aggregate) IsList() bool { return a.List().Item != nil }

// List says how a writes its values, if it IsList.
func (a Aggregate) List() List { return lists[a.Name] }

// TakesSeparator reports whether a's second operand is the text between its items.
func (a Aggregate) TakesSeparator() bool { return a.Name == "string_agg" || a.Name == "group_concat" }

func appendPlainItem(buf []byte, v value.Value, _ value.Type) []byte { return append(buf, v.Str...) }

// appendJSONBItem writes a float as the numeric that jsonb makes of it.
func appendJSONBItem(buf []byte, v value.Value, t value.Type) []byte {
	if v.Kind == value.Float {
		v, _ = value.Parse(value.DecimalType, kernel.OutputText(v, t)) // Every float's text is a numeric's.
	}
	return kernel.AppendJSONItem(buf, v, t)
}

func appendArrayItem(buf []byte, v value.Value, t value.Type) []byte {
	switch v.Kind {
	case value.Null:
	case value.Bool:
		v = value.OfText(v.String()[:1])
	default:
		v = value.OfText(kernel.OutputText(v, t))
	}
	return value.AppendElement(buf, v)
}
