package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/jsondoc"
	"github.com/mediator/mediator/internal/value"
)

var jsonFunctions = map[string]Function{
	"->":                     jsonPart(jsonStep),
	"->>":                    jsonPart(jsonStep),
	"#>":                     jsonPart(followListed),
	"#>>":                    jsonPart(followListed),
	"json_extract_path":      jsonPart(followArguments),
	"json_extract_path_text": jsonPart(followArguments),
	"?":                      ofIndexed(func(c *Call, d jsondoc.Indexed) (value.Value, error) { return value.OfBool(d.Has(c.Str(1))), nil }),
	"?|":                     hasKeys(true),
	"?&":                     hasKeys(false),
	"@>":                     {Run: containsJSON},
	"json_typeof":            ofJSON(func(_ *Call, d jsondoc.Doc) (value.Value, error) { return value.OfText(d.Kind().String()), nil }),
	"json_array_length": ofJSON(func(_ *Call, d jsondoc.Doc) (value.Value, error) {
		if d.Kind() != jsondoc.Array {
			return value.Value{}, fmt.Errorf("cannot get the array length of a JSON %s", d.Kind())
		}
		return value.OfInt(int64(len(d.Items()))), nil
	}),
	"jsonb_scalar": ofJSON(func(c *Call, d jsondoc.Doc) (value.Value, error) {
		if to := c.Result; d.Kind() == jsondoc.Boolean && to.Kind == value.Bool || d.Kind() == jsondoc.Number && to.Kind != value.Bool {
			return value.Parse(to, string(d))
		}
		return value.Value{}, fmt.Errorf("cannot cast jsonb %s to type %s", d.Kind(), c.Result)
	}),
	"jsonb_key": {Run: func(c *Call) (value.Value, error) {
		d, err := jsondoc.ParseNormal(c.Str(0))
		return value.OfBytes(d.Key()), err
	}},
	"document_key":      Infallible(documentKey),
	"document_concat":   {Run: joinDocumentsOrTexts},
	"json_line_feeds":   Infallible(withLineFeeds),
	"to_json":           withZoneOffsets(Infallible(func(c *Call) value.Value { return c.Text(string(jsonItems(c)[0])) })),
	"json_build_array":  withZoneOffsets(Function{NeverFails: true, SeesNulls: true, Run: func(c *Call) (value.Value, error) { return c.Text(string(jsondoc.ArrayOf(jsonItems(c)))), nil }}),
	"json_build_object": withZoneOffsets(Function{SeesNulls: true, Run: buildObject}),
}

func parseJSON(t value.Type, text string) (value.Value, error) {
	if t.IsJSONB() {
		d, err := jsondoc.ParseNormal(text)
		return value.Value{Kind: value.JSON, Str: string(d)}, err
	}
	_, err := jsondoc.Parse(text)
	return value.Value{Kind: value.JSON, Str: text}, err
}

// ofJSON makes a function whose first argument is a document.
func ofJSON(run func(c *Call, d jsondoc.Doc) (value.Value, error)) Function {
	return Function{Run: func(c *Call) (value.Value, error) {
		d, err := jsondoc.Parse(c.Str(0))
		if err != nil {
			return value.Value{}, err
		}
		return run(c, d)
	}}
}

// ofIndexed is ofJSON for a function that looks up parts, perhaps in one document for many rows.
func ofIndexed(run func(c *Call, d jsondoc.Indexed) (value.Value, error)) Function {
	unindexed := ofJSON(func(c *Call, d jsondoc.Doc) (value.Value, error) { return run(c, jsondoc.Indexed{Doc: d}) })
	return Function{Run: func(c *Call) (value.Value, error) {
		if d, ok := Recall(c, 0, jsondoc.ParseIndexed); ok {
			return run(c, d)
		}
		return unindexed.Run(c)
	}}
}

// jsonPart makes a function that returns a part of a document, as JSON or as text.
func jsonPart(find func(c *Call, d jsondoc.Indexed) (jsondoc.Doc, error)) Function {
	return ofIndexed(func(c *Call, whole jsondoc.Indexed) (value.Value, error) {
		d, err := find(c, whole)
		if err == nil && c.Site.ArgType(0).IsJSONB() {
			d, err = d.Normal()
		}
		switch asText := c.Result.Kind == value.Text; {
		case err != nil || d == "" || asText && d.Kind() == jsondoc.Null:
			return value.Value{}, err
		case asText:
			text, err := d.Text()
			return value.OfText(text), err
		}
		return c.Text(string(d)), nil
	})
}

func jsonStep(c *Call, d jsondoc.Indexed) (jsondoc.Doc, error) {
	if c.Args[1].Kind != value.Int {
		return d.Field(c.Str(1)), nil
	}
	if d.IsScalar() && c.Site.ArgType(0).IsJSONB() {
		d.Doc = jsondoc.ArrayOf([]jsondoc.Doc{d.Doc}) // jsonb stores a scalar as an array of one, and an index finds it.
	}
	return d.Item(c.Args[1].Int), nil
}

var textArrays = Memo[string, value.Array]{Make: value.ParseArray}

func followListed(c *Call, d jsondoc.Indexed) (jsondoc.Doc, error) {
	keys, err := textArrays.Get(c.Str(1))
	return follow(d, keys.Elements), err
}

func followArguments(c *Call, d jsondoc.Indexed) (jsondoc.Doc, error) {
	return follow(d, c.Args[1:]), nil
}

func follow(d jsondoc.Indexed, keys []value.Value) jsondoc.Doc {
	for _, key := range keys {
		switch index, err := strconv.ParseInt(strings.TrimLeft(key.Str, " \t\n\r\v\f"), 10, 32); {
		case key.IsNull():
			return ""
		case err == nil && d.Kind() == jsondoc.Array:
			d = jsondoc.Indexed{Doc: d.Item(index)}
		default:
			d = jsondoc.Indexed{Doc: d.Field(key.Str)}
		}
	}
	return d.Doc
}

// hasKeys makes the operator that tests for some of the keys in an array, or else for all
// of them.
func hasKeys(some bool) Function {
	return ofIndexed(func(c *Call, d jsondoc.Indexed) (value.Value, error) {
		keys, err := textArrays.Get(c.Str(1))
		decided := slices.ContainsFunc(keys.Elements, func(key value.Value) bool { return !key.IsNull() && d.Has(key.Str) == some })
		return value.OfBool(decided == some), err
	})
}

func containsJSON(c *Call) (value.Value, error) {
	whole, err := jsondoc.ParseNormal(c.Str(0))
	if err != nil {
		return value.Value{}, err
	}
	part, err := jsondoc.ParseNormal(c.Str(1))
	return value.OfBool(whole.Contains(part)), err
}

func jsonItems(c *Call) []jsondoc.Doc {
	items := make([]jsondoc.Doc, len(c.Args))
	for i, v := range c.Args {
		items[i] = jsondoc.Doc(AppendJSONItem(nil, v, c.Site.ArgType(i)))
	}
	return items
}

func buildObject(c *Call) (value.Value, error) {
	pairs := jsonItems(c)
	for i := 0; i < len(pairs); i += 2 {
		if k := c.Args[i].Kind; k == value.Null || k == value.JSON {
			return value.Value{}, errors.New("the key of a JSON object must be a scalar that is not NULL")
		}
		if pairs[i].Kind() != jsondoc.String {
			pairs[i] = jsondoc.Quote(string(pairs[i]))
		}
	}
	return c.Text(string(jsondoc.ObjectOf(pairs, " : "))), nil
}

// AppendJSONItem appends v, whose type is t, as PostgreSQL's to_json writes it.
func AppendJSONItem(buf []byte, v value.Value, t value.Type) []byte {
	switch s := OutputText(v, t); {
	case v.IsNull():
		return append(buf, "null"...)
	case v.Kind == value.Bool || v.Kind == value.JSON || IsNumber(v.Kind) && value.NumberPrefix(s) == s:
		return append(buf, s...)
	case v.Kind == value.Timestamp || v.Kind == value.TimestampTZ:
		return append(buf, jsondoc.Quote(jsonTimestamp(v))...)
	default:
		return append(buf, jsondoc.Quote(s)...)
	}
}

// documentKey is jsonb's key for a text that is a document. Any other text sorts after those.
func documentKey(c *Call) value.Value {
	d, err := jsondoc.ParseNormal(c.Str(0))
	if err != nil {
		return value.OfBytes("\xff" + c.Str(0))
	}
	return value.OfBytes(d.Key())
}

// joinDocumentsOrTexts is jsonb's || if both texts are documents, and else that of text. The
// last two arguments say which of them is a document even if it is a scalar.
func joinDocumentsOrTexts(c *Call) (value.Value, error) {
	if err := c.CheckRoom(len(c.Str(0)) + len(c.Str(1))); err != nil {
		return value.Value{}, err
	}
	var docs [2]jsondoc.Doc
	for i := range docs {
		d, err := jsondoc.Parse(c.Str(i))
		if err != nil || d.IsScalar() && c.Args[2+i].Int == 0 {
			return c.Text(c.Str(0) + c.Str(1)), nil
		}
		docs[i] = d
	}
	left, leftErr := docs[0].Normal()
	right, rightErr := docs[1].Normal()
	if err := cmp.Or(leftErr, rightErr); err != nil {
		return value.Value{}, err
	}
	joined, err := left.Concatenated(right)
	return c.Text(string(joined)), err
}

// withLineFeeds starts a line after each outermost comma of a document, if asked to.
func withLineFeeds(c *Call) value.Value {
	if c.Args[1].Int == 0 {
		return c.Args[0]
	}
	var out []byte
	depth, quoted, escaped := 0, false, false
	for _, ch := range []byte(c.Str(0)) {
		out = append(out, ch)
		switch {
		case escaped:
			escaped = false
		case ch == '"':
			quoted = !quoted
		case quoted:
			escaped = ch == '\\'
		case ch == '[' || ch == '{':
			depth++
		case ch == ']' || ch == '}':
			depth--
		case ch == ',' && depth == 1:
			out = append(out, "\n "...)
		}
	}
	return c.Text(string(out))
}
