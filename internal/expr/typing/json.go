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
	case e.Type.Kind == value.Text && e.Type.Quirks.Has(value.Document):
		return expr.CastOf(e, value.Type{Kind: value.JSON, Quirks: value.Document}), true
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

var jsonOperators = []string{"->", "->>", "#>", "#>>", "@>", "<@", "?", "?|", "?&", "#-", "@?"}

// isJSONOperator reports whether op between l and r is one of JSON's.
func isJSONOperator(op string, l, r *expr.Expr) bool {
	switch op {
	case "||":
		return joinsDocuments(l, r)
	case "-", "@@":
		return isDocument(l)
	}
	return slices.Contains(jsonOperators, op)
}

func (b Builder) jsonOperator(op string, l, r *expr.Expr) (e *expr.Expr, err error) {
	switch {
	case op == "@>" || op == "<@":
		return jsonContains(op, l, r)
	case op == "||" && mayJoinTexts(l, r):
		return b.joinDocumentsOrTexts(l, r)
	case operatorCalls[op] != "":
		e, err = b.resolveJSON(operatorCalls[op], []*expr.Expr{l, r})
	default:
		e, err = b.jsonLookup(op, l, r)
	}
	if e == nil && err == nil {
		return nil, noOperator(op, l, r)
	}
	return e, err
}

// jsonLookup applies an operator whose right side is a key, an index or a list of them. It
// returns nil if the operands do not fit.
func (b Builder) jsonLookup(op string, l, r *expr.Expr) (_ *expr.Expr, err error) {
	doc, ok := asJSON(l)
	switch k := r.Type.Kind; {
	case !ok:
		return nil, nil
	case isOpen(r):
		r, err = coerce(r, textType)
	case op[0] == '#' || op == "?|" || op == "?&":
		r, err = keyList(r)
	case k != value.Text && (k != value.Int || op == "?"):
		return nil, nil
	}
	if r == nil || err != nil {
		return nil, err
	}
	return b.jsonAccess(op, doc, r)
}

func (b Builder) jsonAccess(op string, doc *expr.Expr, keys ...*expr.Expr) (*expr.Expr, error) {
	t := expr.BareType(doc.Type)
	t.Quirks = doc.Type.Quirks & value.Document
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

// documentType is json or jsonb, as the name of a function says.
func documentType(name string) value.Type {
	if strings.Contains(name, "jsonb") {
		return value.JSONBType
	}
	return jsonType
}

// jsonCall applies a function whose name starts with json_ or jsonb_, or to_json or to_jsonb.
func (b Builder) jsonCall(name string, args []*expr.Expr) (*expr.Expr, error) {
	if e, err := b.resolveJSON(name, args); e != nil || err != nil {
		return e, err
	}
	t := documentType(name)
	function := strings.Replace(name, "jsonb", "json", 1)
	if function == "to_json" || strings.HasPrefix(function, "json_build_") {
		return b.jsonBuild(name, function, t, args)
	}
	if function == "json_populate_record" {
		return b.populateRecord(name, args)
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
	case !e.Type.IsJSONB() && (e.Type.Kind != value.JSON || !isDeclaredJSON(e)):
		return e
	case to.Kind == value.Bool:
		return expr.Call("jsonb_scalar", value.BoolType, e)
	case kernel.IsNumber(to.Kind):
		return expr.Call("jsonb_scalar", decimalType, e)
	}
	return e
}
