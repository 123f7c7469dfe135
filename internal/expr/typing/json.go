package typing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

var jsonType = value.Type{Kind: value.JSON}

// asJSON returns e as JSON, if it is that or a text column, which is how MariaDB and
// SQLite store JSON.
func asJSON(e *expr.Expr) (*expr.Expr, bool) {
	switch {
	case isOpen(e), e.Type.Enum.IsPostgres():
		return nil, false
	case e.Type.Kind == value.Text && e.Type.Home != "":
		return expr.CastOf(e, jsonType), true
	}
	return e, e.Type.Kind == value.JSON
}

// asDocument is e as json or as jsonb, if it can be either.
func asDocument(e *expr.Expr, t value.Type) (doc *expr.Expr, ok bool, err error) {
	if !isOpen(e) {
		if e, ok = asJSON(e); !ok {
			return nil, false, nil
		}
	}
	doc, err = coerce(e, t)
	return doc, true, err
}

var jsonOperators = []string{"->", "->>", "#>", "#>>", "@>", "<@", "?", "?|", "?&"}

func (b Builder) jsonOperator(op string, l, r *expr.Expr) (*expr.Expr, error) {
	if op == "@>" || op == "<@" {
		return jsonContains(op, l, r)
	}
	doc, ok := asJSON(l)
	isList := op[0] == '#' || op == "?|" || op == "?&"
	switch k := r.Type.Kind; {
	case !ok:
	case isList && k == value.Opaque && (r.Type.Name == "_text" || r.Type.Name == "_varchar"), !isList && k == value.Text && !isOpen(r):
		return b.jsonAccess(op, doc, r)
	case k == value.Int && !isOpen(r) && op[0] == '-':
		return b.jsonAccess(op, doc, r)
	case isOpen(r):
		key, err := coerce(r, textType)
		if err != nil {
			return nil, err
		}
		return b.jsonAccess(op, doc, key)
	}
	return nil, noOperator(op, l, r)
}

func (b Builder) jsonAccess(op string, doc *expr.Expr, keys ...*expr.Expr) (*expr.Expr, error) {
	t := expr.BareType(doc.Type)
	switch {
	case op[0] == '?':
		t = value.BoolType
	case strings.HasSuffix(op, ">>") || strings.HasSuffix(op, "_text"):
		t = textType
	}
	return expr.Call(op, t, append([]*expr.Expr{doc}, keys...)...), nil
}

func jsonContains(op string, l, r *expr.Expr) (*expr.Expr, error) {
	whole, wholeFits, err := asDocument(l, value.JSONBType)
	if err != nil && r.Type.Kind == value.JSON {
		return nil, err
	}
	part, partFits, err := asDocument(r, value.JSONBType)
	switch {
	case !wholeFits || !partFits || isOpen(l) && r.Type.Kind != value.JSON:
		return nil, noOperator(op, l, r)
	case err != nil:
		return nil, err
	case op == "<@":
		whole, part = part, whole
	}
	return expr.Call("@>", value.BoolType, whole, part), nil
}

// jsonInspectors are the functions of one document, with the types of their results.
var jsonInspectors = map[string]value.Type{"json_typeof": textType, "json_array_length": value.Int4Type}

// jsonCall applies a function whose name starts with json_ or jsonb_, or to_json or to_jsonb.
func (b Builder) jsonCall(name string, args []*expr.Expr) (*expr.Expr, error) {
	t := jsonType
	if strings.Contains(name, "jsonb") {
		t = value.JSONBType
	}
	function := strings.Replace(name, "jsonb", "json", 1)
	if function == "to_json" || strings.HasPrefix(function, "json_build_") {
		return b.jsonBuild(name, function, t, args)
	}
	isPath := function == "json_extract_path" || function == "json_extract_path_text"
	result, ofOne := jsonInspectors[function]
	n := len(args)
	if known := ofOne && n == 1 || isPath && n > 1 || name == "jsonb_exists" && n == 2; !known {
		return nil, noFunction(name, args)
	}
	doc, ok, err := asDocument(args[0], t)
	switch {
	case err != nil:
		return nil, err
	case !ok || !expr.All(args[1:], func(e *expr.Expr) bool { return isOpen(e) || e.Type.Kind == value.Text }):
		return nil, noFunction(name, args)
	case ofOne:
		return expr.Call(function, result, doc), nil
	case !isPath:
		function = "?"
	}
	keys, err := expr.MapList(args[1:], func(e *expr.Expr) (*expr.Expr, error) { return coerce(e, textType) })
	if err != nil {
		return nil, err
	}
	return b.jsonAccess(function, doc, keys...)
}

func (b Builder) jsonBuild(name, function string, t value.Type, args []*expr.Expr) (*expr.Expr, error) {
	_, known := expr.Kernels[function]
	switch {
	case !known || function == "to_json" && len(args) != 1:
		return nil, noFunction(name, args)
	case function == "json_build_object" && len(args)%2 == 1:
		return nil, fmt.Errorf("the arguments of %s must be pairs of a key and a value", name)
	}
	args, err := expr.MapList(args, b.Settle)
	for i := 0; i < len(args) && err == nil; i++ {
		if isKey := function == "json_build_object" && i%2 == 0; !isKey {
			args[i], err = asDocumentItem(args[i], false)
		} else if args[i].Type.Kind == value.Opaque {
			err = kernel.Unsupportedf("a key of type %s in %s is not supported", args[i].Type, name)
		}
	}
	if err != nil {
		return nil, err
	}
	return coerce(expr.Call(function, jsonType, args...), t)
}

// jsonbAs extracts a jsonb scalar that is cast to a number or a boolean. The caller
// converts the result to the exact type. Anything else stays as it is.
func jsonbAs(e *expr.Expr, to value.Type) *expr.Expr {
	switch {
	case !e.Type.IsJSONB():
		return e
	case to.Kind == value.Bool:
		return expr.Call("jsonb_scalar", value.BoolType, e)
	case kernel.IsNumber(to.Kind):
		return expr.Call("jsonb_scalar", decimalType, e)
	}
	return e
}

// jsonSets are the functions that turn a document into rows.
var jsonSets = map[string]setFunction{}

// isJSONOperator reports whether op between l and r is one of JSON's.
func isJSONOperator(op string, _, _ *expr.Expr) bool { return slices.Contains(jsonOperators, op) }
