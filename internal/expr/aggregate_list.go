package expr

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/jsondoc"
	"github.com/mediator/mediator/internal/value"
)

// List says how an aggregate that lists its values writes them.
type List struct {
	// Open and Close enclose the list. Separator stands between its items, unless the
	// aggregate TakesSeparator.
	Open, Separator, Close string
	// Item appends a value whose type is t. That is the first operand, or the second of an object.
	Item func(buf []byte, v value.Value, t value.Type) []byte
	// Indent stands between the separator and an item that is not NULL.
	Indent string

	// Key is set if the list is a JSON object. It appends a value of the first operand, and
	// a colon. A NULL there is an error, unless the list SkipsNullKeys.
	Key           func(buf []byte, v value.Value, t value.Type) []byte
	SkipsNullKeys bool
	// SortsKeys is set if the finished object goes through SortedObject.
	SortsKeys bool
}

// The values of an Aggregate's Variant.
const (
	// InLines is json_agg of rows or arrays, each of which starts a line.
	InLines = "lines"
	// AsMySQL8 is JSON_OBJECTAGG as MySQL 8 computes it.
	AsMySQL8 = "MySQL 8"
)

type listName struct{ name, variant string }

var lists = map[listName]List{
	{"string_agg", ""}:    {Item: appendPlainItem},
	{"group_concat", ""}:  {Item: appendPlainItem},
	{"array_agg", ""}:     {Open: "{", Separator: ",", Close: "}", Item: appendArrayItem},
	{"json_agg", ""}:      {Open: "[", Separator: ", ", Close: "]", Item: kernel.AppendJSONItem},
	{"json_agg", InLines}: {Open: "[", Separator: ", ", Close: "]", Item: kernel.AppendJSONItem, Indent: "\n "},
	{"jsonb_agg", ""}:     {Open: "[", Separator: ", ", Close: "]", Item: appendJSONBItem},
	{"json_arrayagg", ""}: {Open: "[", Separator: ",", Close: "]", Item: kernel.AppendJSONItem},

	{"json_object_agg", ""}:      {Open: "{ ", Separator: ", ", Close: " }", Item: kernel.AppendJSONItem, Key: keyBefore(" : ")},
	{"jsonb_object_agg", ""}:     {Open: "{", Separator: ",", Close: "}", Item: appendJSONBItem, Key: keyBefore(":"), SortsKeys: true},
	{"json_objectagg", ""}:       {Open: "{", Separator: ", ", Close: "}", Item: appendOnlyItem, Key: appendMariaDBKey, SkipsNullKeys: true},
	{"json_objectagg", AsMySQL8}: {Open: "{", Separator: ",", Close: "}", Item: appendOnlyItem, Key: keyBefore(":"), SortsKeys: true},
}

// IsList reports whether a lists its values.
func (a Aggregate) IsList() bool { return a.List().Item != nil }

// List says how a writes its values, if it IsList.
func (a Aggregate) List() List { return lists[listName{a.Name, a.Variant}] }

// MakesObject reports whether a's operands are the keys and the values of a JSON object.
func (a Aggregate) MakesObject() bool { return a.List().Key != nil }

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
		if t.Is(value.ArrayForm) {
			// The bounds, if it has any, stand once before the whole.
			return append(buf, v.Str[max(strings.IndexByte(v.Str, '{'), 0):]...)
		}
		v = value.OfText(kernel.OutputText(v, t))
	}
	return value.AppendElement(buf, v)
}

// appendOnlyItem appends the item of a JSON array that has just one.
func appendOnlyItem(buf []byte, v value.Value, _ value.Type) []byte {
	return append(buf, strings.TrimSuffix(strings.TrimPrefix(v.Str, "["), "]")...)
}

// keyBefore makes a List's Key, which quotes even a number.
func keyBefore(colon string) func([]byte, value.Value, value.Type) []byte {
	return func(buf []byte, v value.Value, t value.Type) []byte {
		key := jsondoc.Doc(kernel.AppendJSONItem(nil, v, t))
		if key.Kind() != jsondoc.String {
			key = jsondoc.Quote(string(key))
		}
		return append(append(buf, key...), colon...)
	}
}

func appendMariaDBKey(buf []byte, v value.Value, _ value.Type) []byte {
	return append(append(buf, jsondoc.QuoteMySQL(v.Str)...), ':')
}

// SortedObject rewrites an object as jsonb and MySQL 8 store it: shorter keys come first, and
// each has its last value. The values stay as they are.
func SortedObject(object string) (string, error) {
	fields := map[string]jsondoc.Doc{}
	for key, field := range jsondoc.Doc(object).Fields() {
		name, err := key.Text()
		if err != nil {
			return "", err
		}
		fields[name] = field
	}
	shortFirst := func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
	pairs := make([]jsondoc.Doc, 0, 2*len(fields))
	for _, name := range slices.SortedFunc(maps.Keys(fields), shortFirst) {
		pairs = append(pairs, jsondoc.Quote(name), fields[name])
	}
	return string(jsondoc.ObjectOf(pairs, ": ")), nil
}
