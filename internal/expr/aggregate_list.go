package expr

import (
	"strings"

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

var arrayEscapes = strings.NewReplacer(`"`, `\"`, `\`, `\\`)

func appendArrayItem(buf []byte, v value.Value, t value.Type) []byte {
	switch s := kernel.OutputText(v, t); {
	case v.Kind == value.Bool:
		return append(buf, s[0])
	case v.IsNull():
		return append(buf, "NULL"...)
	case s == "" || strings.EqualFold(s, "NULL") || strings.ContainsAny(s, "\"\\{}, \t\n\r\v\f"):
		return append(append(append(buf, '"'), arrayEscapes.Replace(s)...), '"')
	default:
		return append(buf, s...)
	}
}

// appendJSONBItem writes a float as the numeric that jsonb makes of it.
func appendJSONBItem(buf []byte, v value.Value, t value.Type) []byte {
	if v.Kind == value.Float {
		v, _ = value.Parse(value.DecimalType, kernel.OutputText(v, t)) // Every float's text is a numeric's.
	}
	return kernel.AppendJSONItem(buf, v, t)
}
