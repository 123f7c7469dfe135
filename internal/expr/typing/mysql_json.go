package typing

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

var mysqlJSONCalls = map[string][]signature{
	"json_extract":  {sig(kernel.JSONExtractName, jsonType, textType, textType)},
	"json_value":    {sig("mysql_json_value", textType, textType, textType)},
	"json_keys":     optional(sig("mysql_json_keys", jsonType, textType, textType)),
	"json_length":   optional(sig("mysql_json_length", value.Int8Type, textType, textType)),
	"json_contains": optional(sig("mysql_json_contains", value.Int8Type, textType, textType, textType)),
	"json_valid":    {sig("mysql_json_valid", value.Int8Type, textType)},
	"json_type":     {sig("mysql_json_type", textType, textType)},
	"json_unquote":  {sig("mysql_json_unquote", textType, textType)},
	"json_quote":    {sig("mysql_json_quote", textType, textType)},

	"json_set":            {sig("mysql_json_set", jsonType, textType, textType, jsonType)},
	"json_insert":         {sig("mysql_json_insert", jsonType, textType, textType, jsonType)},
	"json_replace":        {sig("mysql_json_replace", jsonType, textType, textType, jsonType)},
	"json_array_append":   {sig("mysql_json_array_append", jsonType, textType, textType, jsonType)},
	"json_remove":         {sig("mysql_json_remove", jsonType, textType, textType)},
	"json_merge_patch":    {sig("mysql_json_merge_patch", jsonType, textType, textType)},
	"json_merge_preserve": {sig("mysql_json_merge_preserve", jsonType, textType, textType)},
	"json_contains_path":  {sig("mysql_json_contains_path", value.Int8Type, textType, textType, textType)},
	"json_overlaps":       {sig("mysql_json_overlaps", value.Int8Type, textType, textType)},
	"json_depth":          {sig("mysql_json_depth", value.Int8Type, textType)},
}

// jsonTextType is that of JSON_UNQUOTE, whatever it is given.
var jsonTextType = value.Type{Kind: value.Text, Collation: "utf8mb4_bin"}

func (b Builder) mysqlJSONCall(name string, args []*expr.Expr) (*expr.Expr, error) {
	if _, ok := mariaDBJSONCalls[name]; ok {
		return b.mariaDBJSONCall(name, args)
	}
	fitting := b.bestFits(mysqlJSONCalls[name], args)
	if fitting == nil || name == "json_quote" && !isOpen(args[0]) && args[0].Type.Kind != value.Text {
		return nil, noFunction(name, args)
	}
	if k := args[0].Type.Kind; !args[0].IsConstant() && (k != value.Text && k != value.JSON || args[0].Type.Enum != nil && name != "json_quote") {
		// MySQL rejects what MariaDB turns into text.
		return nil, kernel.Unsupportedf("%s of a value of type %s is not supported", name, args[0].Type)
	}
	s := fitting[0]
	args, err := expr.MapList(args, func(e *expr.Expr) (*expr.Expr, error) { return mysqlAs(e, textType) })
	if err != nil {
		return nil, err
	}
	t, source := s.result, args[0].Type
	switch {
	case name == "json_unquote" || name == "json_quote":
		t = jsonTextType
	case name == "json_type":
		t = mysqlTextType
	case t.Kind != value.Int:
		t.Collated, t.Collation, t.Home = source.Collated, source.Collation, source.Home
	}
	// It is not folded, so that comparisons can tell JSON_EXTRACT from other JSON.
	return checkPattern(&expr.Expr{Op: expr.OpFunc, Name: s.kernel, Type: t, Args: args})
}

// mysqlArrow is -> or ->>, which MySQL has and MariaDB spells out.
func (b Builder) mysqlArrow(op string, l, r *expr.Expr) (*expr.Expr, error) {
	e, err := b.mysqlJSONCall("json_extract", []*expr.Expr{l, r})
	if err != nil || op == "->" {
		return e, err
	}
	return b.mysqlJSONCall("json_unquote", []*expr.Expr{e})
}

func isExtracted(e *expr.Expr) bool { return e.Op == expr.OpFunc && e.Name == kernel.JSONExtractName }

// jsonAsText keeps the collation of the text that a document was taken from.
func jsonAsText(e *expr.Expr) *expr.Expr {
	return expr.CastOf(e, value.Type{Kind: value.Text, Collated: e.Type.Collated, Collation: e.Type.Collation, Home: e.Type.Home})
}

// comparedJSONExtract returns a JSON_EXTRACT as a comparison with other sees it: as a
// string without its quotes, or as a number. Any other e stays as it is.
func comparedJSONExtract(e, other *expr.Expr) *expr.Expr {
	switch k := other.Type.Kind; {
	case !isExtracted(e):
	case k == value.Text:
		text := jsonAsText(e)
		return expr.Call("mysql_json_unquote", text.Type, text)
	case kernel.IsNumber(k) || k == value.Bool:
		return extractedNumber(e)
	}
	return e
}

func extractedNumber(e *expr.Expr) *expr.Expr {
	return expr.Call("mysql_double", floatType, expr.Call("mysql_json_number", textType, e))
}

// mysqlJSONBuild is JSON_OBJECT or JSON_ARRAY.
func mysqlJSONBuild(name string, args []*expr.Expr) (*expr.Expr, error) {
	if name == "json_object" && len(args)%2 == 1 {
		return nil, noFunction(name, args)
	}
	args = slices.Clone(args)
	for i, arg := range args {
		var err error
		switch arg = asString(arg); {
		case isWideText(arg.Type):
			// MariaDB then quotes the numbers beside it.
			err = kernel.Unsupportedf("text in the collation %s is not supported inside a document", arg.Type.Collation)
		case name == "json_object" && i%2 == 0:
			args[i], err = mysqlAs(arg, textType)
		case arg.Type.Quirks.Has(value.Document | value.MaybeDocument):
			args[i], err = asDocumentItem(arg, false)
		case kernel.IsNumber(arg.Type.Kind):
			if arg, err = documentText(arg); err == nil {
				args[i] = expr.CastOf(arg, jsonType)
			}
		case arg.Type.Kind == value.Bool && arg.Op != expr.OpParam, arg.Type.Kind == value.JSON:
			args[i] = arg
		case arg.Type.Kind == value.Bool:
			args[i], err = mysqlNumber(arg)
		default:
			args[i], err = documentText(arg)
		}
		if err != nil {
			return nil, err
		}
	}
	return expr.Call("mysql_"+name, value.Type{Kind: value.JSON, Collation: mysqlTextType.Collation}, args...), nil
}

// documentNumber drops the leading zeros of a YEAR or ZEROFILL column, which only
// MariaDB writes into a document.
func documentNumber(e *expr.Expr) *expr.Expr {
	switch t := e.Type; {
	case t.Name == "year" && t.Quirks.Has(value.MariaDB):
		return expr.Call("json_year", value.Int8Type, e)
	case t.Name == "year":
		return expr.CastOf(e, value.Int8Type)
	case t.Quirks.Has(value.OwnText) && !t.Quirks.Has(value.MariaDB) && t.Name != "" && t.Name != "bit" && t.Kind != value.Float:
		t.Name, t.Quirks = "", 0
		return expr.CastOf(e, t)
	}
	return e
}

// listSubject returns e as IN and BETWEEN compare it with a list. Unlike =, they leave the
// quotes on a JSON string, and see all the digits of a FLOAT(m,d).
func listSubject(e *expr.Expr, list []*expr.Expr) *expr.Expr {
	if isExtracted(e) && slices.ContainsFunc(list, func(item *expr.Expr) bool { return asString(item).Type.Kind == value.Text }) {
		return jsonAsText(e)
	}
	return WithAllDigits(e)
}

// asDocumentItem returns e as a value inside a document. MariaDB's JSON, which is text
// elsewhere, is a document there and not a string.
func asDocumentItem(e *expr.Expr, jsonb bool) (*expr.Expr, error) {
	if e.Type.Kind == value.Opaque {
		var err error
		if e, err = opaqueDocument(e); err != nil {
			return nil, err
		}
	}
	switch {
	case e.Type.Quirks.Has(value.MaybeDocument):
		return nil, kernel.Unsupportedf("text that may be MariaDB's JSON is not supported inside a document; cast it")
	case jsonb && (e.Type.Kind == value.JSON || e.Type.Quirks.Has(value.Document)):
		return coerce(e, value.JSONBType)
	case !e.Type.Quirks.Has(value.Document):
		return e, nil
	}
	return expr.CastOf(e, jsonType), nil
}
