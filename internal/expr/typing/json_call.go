package typing

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel/jsonpath"
	"github.com/mediator/mediator/internal/value"
)

// jsonSignature is the way to call a function whose parameters may be documents or arrays of text.
type jsonSignature struct {
	signature
	// defaults stand in for the last arguments.
	defaults []*expr.Expr
}

func jsonSig(s signature, defaults ...*expr.Expr) jsonSignature { return jsonSignature{s, defaults} }

var (
	jsonbType = value.JSONBType
	// pathType stands for jsonpath, whose values the kernels take as text.
	pathType = value.Type{Kind: value.Text, Name: "jsonpath"}
)

// pathSig is the signature of a function that takes a document, a path, its variables, and
// whether to be silent.
func pathSig(kernelName string, result value.Type) []jsonSignature {
	noVariables := expr.Const(value.Value{Kind: value.JSON, Str: "{}"}, jsonbType)
	return []jsonSignature{jsonSig(sig(kernelName, result, jsonbType, pathType, jsonbType, value.BoolType), noVariables, boolConst(false))}
}

// jsonCalls are the functions that edit a document, or follow a path into it.
var jsonCalls = map[string][]jsonSignature{
	"jsonb_concat": {jsonSig(sig("jsonb_concat", jsonbType, jsonbType, jsonbType))},
	"jsonb_delete": {
		jsonSig(sig("jsonb_delete", jsonbType, jsonbType, textType)),
		jsonSig(sig("jsonb_delete", jsonbType, jsonbType, value.Int4Type)),
		jsonSig(sig("jsonb_delete", jsonbType, jsonbType, textArrayType)),
	},
	"jsonb_delete_path": {jsonSig(sig("jsonb_delete_path", jsonbType, jsonbType, textArrayType))},
	"jsonb_set":         {jsonSig(sig("jsonb_set", jsonbType, jsonbType, textArrayType, jsonbType, value.BoolType), boolConst(true))},
	"jsonb_insert":      {jsonSig(sig("jsonb_insert", jsonbType, jsonbType, textArrayType, jsonbType, value.BoolType), boolConst(false))},
	"jsonb_set_lax": {jsonSig(sig("jsonb_set_lax", jsonbType, jsonbType, textArrayType, jsonbType, value.BoolType, textType),
		boolConst(true), expr.TextConst("use_json_null"))},
	"jsonb_pretty":      {jsonSig(sig("jsonb_pretty", textType, jsonbType))},
	"json_strip_nulls":  {jsonSig(sig("json_strip_nulls", jsonType, jsonType))},
	"jsonb_strip_nulls": {jsonSig(sig("json_strip_nulls", jsonType, jsonbType))},
	"json_object":       jsonObjects,
	"jsonb_object":      jsonObjects,

	"jsonb_path_exists":      pathSig("jsonb_path_exists", value.BoolType),
	"jsonb_path_match":       pathSig("jsonb_path_match", value.BoolType),
	"jsonb_path_query_array": pathSig("jsonb_path_query_array", jsonbType),
	"jsonb_path_query_first": pathSig("jsonb_path_query_first", jsonbType),
	"jsonb_path_exists_opr":  {jsonSig(sig("@?", value.BoolType, jsonbType, pathType))},
	"jsonb_path_match_opr":   {jsonSig(sig("@@", value.BoolType, jsonbType, pathType))},
	"jsonb_exists_any":       {jsonSig(sig("?|", value.BoolType, jsonbType, textArrayType))},
	"jsonb_exists_all":       {jsonSig(sig("?&", value.BoolType, jsonbType, textArrayType))},
}

var jsonObjects = []jsonSignature{
	jsonSig(sig("json_object", jsonType, textArrayType)),
	jsonSig(sig("json_object", jsonType, textArrayType, textArrayType)),
}

// fitJSON returns args as the parameters of s, or nil if they do not fit.
func (b Builder) fitJSON(s jsonSignature, args []*expr.Expr) (_ []*expr.Expr, err error) {
	missing := len(s.params) - len(args)
	if missing < 0 || missing > len(s.defaults) {
		return nil, nil
	}
	args = slices.Concat(args, s.defaults[len(s.defaults)-missing:])
	for i, t := range s.params {
		if args[i], err = b.jsonArgument(args[i], t); args[i] == nil || err != nil {
			return nil, err
		}
	}
	return args, nil
}

// jsonArgument returns e as a value of type t, or nil if it cannot be one.
func (b Builder) jsonArgument(e *expr.Expr, t value.Type) (*expr.Expr, error) {
	switch {
	case t.Kind == value.JSON:
		doc, _, err := asDocument(e, t)
		return doc, err
	case t == pathType:
		return b.jsonPath(e)
	case t == textArrayType:
		return keyList(e)
	case isOpen(e) || e.Type.Kind == t.Kind && !e.Type.Enum.IsPostgres():
		return coerce(e, t)
	}
	return nil, nil
}

// jsonPath returns a literal or an argument as the text of a path. Its type tells the kernel
// the locale of like_regex.
func (b Builder) jsonPath(e *expr.Expr) (*expr.Expr, error) {
	if !isOpen(e) {
		return nil, nil
	}
	path, err := coerce(e, value.Type{Kind: value.Text, Letters: b.Letters})
	if err == nil && path.Op == expr.OpConst && !isNullConst(path) {
		_, err = jsonpath.Parse(path.Value.Str, b.Letters)
	}
	return path, err
}

// keyList is TextArray, but also takes a text[] of an old snapshot, whose type has no parts.
func keyList(e *expr.Expr) (*expr.Expr, error) {
	if t := e.Type; !isOpen(e) && t.Kind == value.Opaque && t.Parts == nil && (t.Name == "_text" || t.Name == "_varchar") {
		return e, nil
	}
	return TextArray(e)
}

// resolveJSON applies one of jsonCalls. It returns nil if args fit none of its signatures.
func (b Builder) resolveJSON(name string, args []*expr.Expr) (*expr.Expr, error) {
	for _, s := range jsonCalls[name] {
		switch fitted, err := b.fitJSON(s, args); {
		case err != nil:
			return nil, err
		case fitted != nil && s.result.Kind == value.JSON:
			return coerce(expr.Call(s.kernel, s.result, fitted...), documentType(name))
		case fitted != nil:
			return expr.Call(s.kernel, s.result, fitted...), nil
		}
	}
	return nil, nil
}

// isDocument reports whether e is JSON by its type. Operators that text has too ask for that.
func isDocument(e *expr.Expr) bool {
	return !isOpen(e) && (e.Type.Kind == value.JSON || e.Type.Quirks.Has(value.Document))
}

// operatorCalls has the function that each of these operators stands for.
var operatorCalls = map[string]string{
	"||": "jsonb_concat", "-": "jsonb_delete", "#-": "jsonb_delete_path", "@?": "jsonb_path_exists_opr", "@@": "jsonb_path_match_opr",
}
