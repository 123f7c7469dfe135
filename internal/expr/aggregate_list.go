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
	// a colon. A NULL there is an error.
	Key func(buf []byte, v value.Value, t value.Type) []byte
	// SkipsNulls leaves out the rows whose first operand is NULL.
	SkipsNulls bool
	// Finish, if set, makes a's result of the whole list.
	Finish func(env *Env, a Aggregate, list string) (string, error)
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
	{"jsonb_object_agg", ""}:     {Open: "{", Separator: ",", Close: "}", Item: appendJSONBItem, Key: keyBefore(":"), Finish: sortedObject},
	{"json_objectagg", ""}:       {Open: "{", Separator: ", ", Close: "}", Item: appendOnlyItem, Key: appendMariaDBKey, SkipsNulls: true},
	{"json_objectagg", AsMySQL8}: {Open: "{", Separator: ",", Close: "}", Item: appendOnlyItem, Key: keyBefore(":"), Finish: sortedObject},

	{"range_agg", ""}:           {Open: "{", Separator: ",", Close: "}", Item: appendArrayItem, SkipsNulls: true, Finish: foldRanges("range_union")},
	{"range_intersect_agg", ""}: {Open: "{", Separator: ",", Close: "}", Item: appendArrayItem, SkipsNulls: true, Finish: foldRanges("range_intersection")},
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

// sortedObject rewrites an object as jsonb and MySQL 8 store it: shorter keys come first, and
// each has its last value. The values stay as they are.
func sortedObject(_ *Env, _ Aggregate, object string) (string, error) {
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

// foldRanges makes a List's Finish that combines an array of ranges with a kernel of two. It
// combines halves, so that a growing result is not read again for each range.
func foldRanges(name string) func(*Env, Aggregate, string) (string, error) {
	return func(env *Env, a Aggregate, list string) (string, error) {
		all, err := value.ParseArray(list)
		if err != nil {
			return "", err
		}
		var fold func(texts []value.Value) (*Expr, error)
		fold = func(texts []value.Value) (*Expr, error) {
			if len(texts) == 1 {
				return Const(value.Value{Kind: value.Opaque, Str: texts[0].Str}, a.Args[0].Type), nil
			}
			left, leftErr := fold(texts[:len(texts)/2])
			right, rightErr := fold(texts[len(texts)/2:])
			if err := cmp.Or(leftErr, rightErr); err != nil {
				return nil, err
			}
			v, err := (&Expr{Op: OpFunc, Name: name, Type: a.Type, Args: []*Expr{left, right}}).Constant(env)
			return Const(v, a.Type), err
		}
		// A single range is combined with itself, which gives it the result's type.
		if len(all.Elements) == 1 {
			all.Elements = append(all.Elements, all.Elements[0])
		}
		result, err := fold(all.Elements)
		if err != nil {
			return "", err
		}
		return result.Value.Str, nil
	}
}
