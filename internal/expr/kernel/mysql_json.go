package kernel

import (
	"errors"
	"strings"

	"github.com/mediator/mediator/internal/jsondoc"
	"github.com/mediator/mediator/internal/value"
)

var mysqlJSONFunctions = map[string]Function{
	JSONExtractName: atPath(1, true, func(c *Call, found []jsondoc.Doc, wild bool) (value.Value, error) {
		if wild {
			return c.Text(string(jsondoc.ArrayOf(found).Spaced())), nil
		}
		return c.Text(string(found[0].Spaced())), nil
	}),
	"mysql_json_value": atPath(1, false, func(_ *Call, found []jsondoc.Doc, _ bool) (value.Value, error) {
		for _, d := range found {
			if d.Kind() == jsondoc.Null {
				break
			} else if d.IsScalar() {
				return scalarText(d)
			}
		}
		return value.Value{}, nil
	}),
	"mysql_json_keys": atPath(1, false, jsonKeys),
	"mysql_json_length": atPath(1, false, func(_ *Call, found []jsondoc.Doc, _ bool) (value.Value, error) {
		n := len(found[0].Items()) + OneIf(found[0].IsScalar())
		for range found[0].Fields() {
			n++
		}
		return value.OfInt(int64(n)), nil
	}),
	"mysql_json_contains": atPath(2, false, func(c *Call, found []jsondoc.Doc, _ bool) (value.Value, error) {
		part, err := jsondoc.Parse(c.Str(1))
		return value.OfInt(int64(OneIf(found[0].ContainsMySQL(part)))), err
	}),
	"mysql_json_valid": Infallible(func(c *Call) value.Value {
		_, err := jsondoc.Parse(c.Str(0))
		return value.OfInt(int64(OneIf(err == nil)))
	}),
	"mysql_json_type": atPath(1, false, func(c *Call, found []jsondoc.Doc, _ bool) (value.Value, error) {
		switch d := found[0]; {
		case d.Kind() != jsondoc.Number:
			return value.OfText(strings.ToUpper(d.Kind().String())), nil
		case strings.Contains(string(d), "."), c.Site.ArgType(0).Quirks.Has(value.MySQL8) && strings.ContainsAny(string(d), "eE"):
			return value.OfText("DOUBLE"), nil
		}
		return value.OfText("INTEGER"), nil
	}),
	"mysql_json_unquote": {Run: func(c *Call) (value.Value, error) {
		if !strings.HasPrefix(strings.TrimLeft(c.Str(0), " \t\n\r"), `"`) {
			return c.Args[0], nil
		}
		d, err := jsondoc.Parse(c.Str(0))
		if err != nil {
			return value.Value{}, err
		}
		return scalarText(d)
	}},
	"mysql_json_number": ofJSON(func(_ *Call, d jsondoc.Doc) (value.Value, error) { return scalarText(d) }),
	"mysql_json_quote":  Infallible(func(c *Call) value.Value { return value.OfText(string(jsondoc.QuoteMySQL(c.Str(0)))) }),
	"mysql_json_array": {NeverFails: true, SeesNulls: true, Run: func(c *Call) (value.Value, error) {
		return c.Text(string(jsondoc.ArrayOf(mysqlJSONItems(c)))), nil
	}},
	"mysql_json_object": {NeverFails: true, SeesNulls: true, Run: func(c *Call) (value.Value, error) {
		pairs := mysqlJSONItems(c)
		for i := 0; i < len(pairs); i += 2 {
			pairs[i] = jsondoc.QuoteMySQL(c.Str(i))
		}
		return c.Text(string(jsondoc.ObjectOf(pairs, ": "))), nil
	}},
}

var jsonPaths = Memo[string, jsondoc.Path]{Make: jsondoc.ParsePath}

// atPath makes a function that works on what a JSON path finds in its first argument. The
// path is argument at, and may be left out. extracts is set for JSON_EXTRACT, which alone
// takes wildcards. If the path finds nothing, the result is NULL, except for
// JSON_CONTAINS.
func atPath(at int, extracts bool, run func(c *Call, found []jsondoc.Doc, wild bool) (value.Value, error)) Function {
	return Function{PatternArg: at + 1, Run: func(c *Call) (value.Value, error) {
		path, err := jsonPaths.Get(c.StrOr(at, "$"))
		switch {
		case err != nil:
			return value.Value{}, unsupportedError(err.Error())
		case path.IsWild() && !extracts:
			return value.Value{}, Unsupportedf("a * in a JSON path is not supported outside JSON_EXTRACT")
		case c.Str(0) == "" && c.Site.ArgType(0).Quirks.Has(value.MySQL8):
			return value.Value{}, errEmptyDocument
		case c.Str(0) == "":
			return value.Value{}, nil
		}
		d, err := jsondoc.Parse(c.Str(0))
		if err != nil {
			return value.Value{}, err
		}
		found := path.Find(d, extracts)
		switch {
		case found == nil && c.Name == "mysql_json_contains":
			return value.OfInt(0), nil
		case found == nil:
			return value.Value{}, nil
		}
		return run(c, found, path.IsWild())
	}}
}

// scalarText returns a JSON scalar as text, with 1 and 0 for the booleans.
func scalarText(d jsondoc.Doc) (value.Value, error) {
	if d.Kind() == jsondoc.Boolean {
		if d == "true" {
			return value.OfText("1"), nil
		}
		return value.OfText("0"), nil
	}
	text, err := d.Text()
	return value.OfText(text), err
}

func jsonKeys(c *Call, found []jsondoc.Doc, _ bool) (value.Value, error) {
	if found[0].Kind() != jsondoc.Object {
		return value.Value{}, nil
	}
	var keys []jsondoc.Doc
	seen := map[jsondoc.Doc]bool{}
	for key := range found[0].Fields() {
		if !seen[key] {
			keys, seen[key] = append(keys, key), true
		}
	}
	return c.Text(string(jsondoc.ArrayOf(keys))), nil
}

func mysqlJSONItems(c *Call) []jsondoc.Doc {
	items := make([]jsondoc.Doc, len(c.Args))
	for i, v := range c.Args {
		switch v.Kind {
		case value.Null:
			items[i] = "null"
		case value.Text:
			items[i] = jsondoc.QuoteMySQL(v.Str)
		default:
			items[i] = jsondoc.Doc(v.String())
		}
	}
	return items
}

var errEmptyDocument = errors.New("invalid JSON text: the document is empty")

// JSONExtractName names the kernel of MySQL's JSON_EXTRACT, whose result is compared by
// rules of its own.
const JSONExtractName = "mysql_json_extract"
