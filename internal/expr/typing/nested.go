package typing

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// This file has what all nested types share: input, a common type, order keys, text and
// JSON. Each is built from the same for the type's parts.

func isNested(e *expr.Expr) bool { return e.Type.Parts != nil && !isOpen(e) }

// PartType is the type that a value of type t has inside an array or a row.
func PartType(t value.Type) value.Type {
	part := expr.BareType(t)
	part.Home = ""
	if t.Kind == value.JSON && !t.IsJSONB() {
		part.Quirks = t.Quirks & value.Document
	}
	if t.Kind != value.Text {
		return part
	}
	part = collatedAs(part, t)
	part.Caseless, part.Enum, part.Quirks = t.Caseless, t.Enum, t.Quirks&(value.Document|value.MaybeDocument)
	if t.Padded {
		part.Padded, part.Length = true, t.Length
	}
	if t.Name == varcharType.Name || isBpchar(t) || t.Caseless || t.Enum.IsPostgres() {
		part.Name = t.Name
	}
	return part
}

// asWritten gives e's text the type t, without reading it.
func asWritten(e *expr.Expr, t value.Type) *expr.Expr {
	if e.Op == expr.OpParam {
		// Only a parameter of such a type takes a slice.
		e = e.WithType(value.Type{Kind: value.Opaque, Name: t.Name})
	}
	return expr.Call("as_written", t, e)
}

// input reads text, or an open expression, as a value of type t. The result's type is t
// without the length of any char in it.
func input(text *expr.Expr, t value.Type) (*expr.Expr, error) {
	switch {
	case isNullConst(text):
		return expr.NullOf(t), nil
	case t.Is(value.ArrayForm):
		return parseArray(text, func(element *expr.Expr) (*expr.Expr, error) { return input(element, t.Parts.Element) })
	case t.Is(value.RowForm):
		return parseRow(text, t)
	case hasBounds(t):
		return foldedInput(expr.Call("range_input", expr.BareType(t), asWritten(text, t)), text)
	case t.Is(value.NetworkForm):
		return foldedInput(expr.Call("network_input", expr.BareType(t), asWritten(text, t)), text)
	case t.Kind == value.Opaque:
		// Only its member knows how it would print the value.
		return nil, kernel.Unsupportedf("a constant of type %s is not supported", t)
	case t.Enum.IsPostgres():
		return asLabel(text, t)
	case kernel.IsTemporal(t.Kind):
		return typedText(text, t), nil
	case t.Padded:
		t = collatedAs(bpcharType, t)
	}
	return expr.CastOf(text, t), nil
}

var clockWords = regexp.MustCompile(`(?i)\b(now|today|tomorrow|yesterday)\b`)

// foldedInput computes e while planning, if it reads a short literal. A mistake in that is
// then found even if no row comes.
func foldedInput(e, text *expr.Expr) (*expr.Expr, error) {
	const longest = 4096
	if clockWords.MatchString(text.Value.Str) && e.Type.Holds(func(t value.Type) bool { return kernel.IsTemporal(t.Kind) }) {
		// The second argument only shows that the value depends on the clock.
		return expr.Call("as_written", e.Type, e, statementTime()), nil
	}
	if text.Op != expr.OpConst || len(text.Value.Str) > longest || !isKnownAtPlanning(e) {
		return e, nil
	}
	switch v, err := e.Constant(nil); {
	case errors.Is(err, kernel.ErrNoZone):
		return e, nil
	case err != nil:
		return nil, err
	default:
		return expr.Const(v, e.Type), nil
	}
}

// unifyNested is unify for a list in which some value is nested.
func (b Builder) unifyNested(what string, list []*expr.Expr) (_ []*expr.Expr, t value.Type, err error) {
	typed := slices.DeleteFunc(slices.Clone(list), isOpen)
	if len(typed) < len(list) {
		if _, t, err = b.unifyNested(what, typed); err != nil {
			return nil, t, err
		}
		list, err = expr.MapList(list, func(e *expr.Expr) (*expr.Expr, error) { return openAs(e, t) })
		if err != nil {
			return nil, t, err
		}
	}
	t = expr.BareType(list[0].Type)
	for _, e := range list {
		if !isNested(e) || t.Parts == nil || e.Type.Parts.Form != t.Parts.Form || len(e.Type.Parts.Fields) != len(t.Parts.Fields) {
			return nil, t, kernel.Unsupportedf("%s types %s and %s cannot be matched", what, t, e.Type)
		}
	}
	switch other := slices.IndexFunc(list, func(e *expr.Expr) bool { return expr.BareType(e.Type) != t }); {
	case other < 0:
		return list, t, nil
	case t.Is(value.ArrayForm):
		list, _, err = b.unifyElements(what, list, nil)
	case t.Is(value.RowForm):
		list, err = b.unifyFields(what, list)
	case t.Is(value.NetworkForm):
		list, err = expr.MapList(list, func(e *expr.Expr) (*expr.Expr, error) { return asNetwork(e, inetType), nil })
	default:
		err = fmt.Errorf("%s types %s and %s cannot be matched", what, t, list[other].Type)
	}
	if err != nil {
		return nil, t, err
	}
	return list, list[0].Type, nil
}

// openAs reads e as a value of the nested type t if it is open, and otherwise leaves it.
func openAs(e *expr.Expr, t value.Type) (*expr.Expr, error) {
	switch {
	case !isOpen(e):
		return e, nil
	case e.Type.Kind == value.Null:
		return e.WithType(t), nil
	}
	return input(e, t)
}

// openAsOther reads an open operand as a value of the other's nested type.
func openAsOther(l, r *expr.Expr) (left, right *expr.Expr, err error) {
	if left, err = openAs(l, r.Type); err == nil {
		right, err = openAs(r, l.Type)
	}
	return left, right, err
}

// keyCall applies a kernel that makes a key. It does not fold a constant, whose value a member
// may be sent.
func keyCall(name string, e *expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.OpFunc, Name: name, Type: value.BytesType, Args: []*expr.Expr{e}}
}

// nestedComparands is comparands where l or r is nested. It returns their order keys.
func (b Builder) nestedComparands(op string, l, r *expr.Expr) (left, right *expr.Expr, err error) {
	if b.mysql() {
		return nil, nil, noOperator(op, l, r)
	}
	if isNetwork(l) || isNetwork(r) {
		return networkKeys(op, l, r)
	}
	if l.Type.Is(value.RowForm) && r.Type.Untyped || l.Type.Untyped && r.Type.Is(value.RowForm) {
		return nil, nil, kernel.Unsupportedf("comparing a row with text of no type is not supported: cast the text to the row's type")
	}
	left, right, err = openAsOther(l, r)
	switch {
	case err != nil:
		return nil, nil, err
	case left.Type.Is(value.ArrayForm) && right.Type.Is(value.ArrayForm):
		return b.arrayKeys(op, left, right)
	case left.Type.Is(value.RowForm) && right.Type.Is(value.RowForm):
		return b.rowKeys(op, left, right)
	case isRange(left) && isRange(right) && left.Type.Name == right.Type.Name:
		return rangeKey(left), rangeKey(right), nil
	}
	return nil, nil, noOperator(op, l, r)
}

// nestedKey is comparisonKey for a nested value.
func (b Builder) nestedKey(ordering bool, e *expr.Expr) (*expr.Expr, error) {
	op := "="
	if ordering {
		op = "<"
	}
	key, _, err := b.nestedComparands(op, e, e)
	if err != nil {
		return nil, fmt.Errorf("values of type %s cannot be sorted, grouped or compared: %w", e.Type, err)
	}
	return key, nil
}

// InZone writes the instants inside e in the statement's time zone. A member or a snapshot
// may have written them in another.
func InZone(e *expr.Expr) *expr.Expr {
	switch t := e.Type; {
	case !t.NestsInstants():
	case t.Is(value.ArrayForm):
		return expr.Each(expr.EachArray, t, e, InZone(expr.ElementOf(e)))
	case t.Is(value.RowForm):
		fields := FieldsOf(e)
		for i, f := range fields {
			fields[i] = InZone(f)
		}
		return rowCall("row", t, Presence(e), fields)
	case hasBounds(t):
		return expr.Call("range_union", t, e)
	}
	return e
}

// outputText is the text that PostgreSQL prints for a nested value.
func outputText(e *expr.Expr) *expr.Expr { return expr.Call("as_written", textType, InZone(e)) }

// castText is what a cast to text makes of a nested value. Unlike its output, that has the
// mask of a single address.
func castText(e *expr.Expr) *expr.Expr {
	if isNetwork(e) {
		return expr.Call("network_text", textType, e)
	}
	return outputText(e)
}

// textInDocuments lists opaque types of PostgreSQL's own that are strings in JSON. Another
// may have a cast to JSON.
var textInDocuments = []string{
	"bit", "varbit", "money", "macaddr", "macaddr8", "oid", "timetz", "tsvector", "tsquery", "xml", "ltree",
	"point", "line", "lseg", "box", "path", "polygon", "circle",
}

// opaqueDocument is asDocumentItem for an Opaque. It returns JSON or text.
func opaqueDocument(e *expr.Expr) (*expr.Expr, error) {
	switch t := e.Type; {
	case t.Is(value.ArrayForm):
		body, err := document(expr.ElementOf(e))
		if err != nil {
			return nil, err
		}
		return expr.Each(expr.EachJSON, jsonType, e, body), nil
	case t.Is(value.RowForm):
		return rowDocument(e)
	case t.Parts != nil || slices.Contains(textInDocuments, t.Name):
		return outputText(e), nil
	}
	return nil, kernel.Unsupportedf("a value of type %s is not supported inside a document; cast it to text", e.Type)
}

// document is to_json of e.
func document(e *expr.Expr) (*expr.Expr, error) {
	item, err := asDocumentItem(e, false)
	if err != nil || item.Type.Kind == value.JSON {
		return item, err
	}
	return expr.Call("to_json", jsonType, item), nil
}

// assignNested is Assign for a column of a nested type. The member reads the text, and so
// checks it.
func (b Builder) assignNested(e *expr.Expr, to value.Type) (*expr.Expr, error) {
	if !b.mysql() && isNested(e) && e.Type.Is(value.ArrayForm) && to.Is(value.ArrayForm) && e.Type.Parts.Element.Kind != to.Parts.Element.Kind {
		body, err := b.Assign(expr.ElementOf(e), to.Parts.Element)
		if err != nil {
			return nil, err
		}
		return mapElements(e, body), nil
	}
	if isNetwork(e) && to.Is(value.NetworkForm) {
		return asNetwork(e, to), nil
	}
	plain := to
	plain.Parts = nil
	stored, err := b.Assign(e, plain)
	if err != nil || isNested(e) {
		return stored, err
	}
	return stored.WithType(expr.BareType(to)), nil
}

// isNestedOperator reports whether op between l and r is an operator of a nested type.
func isNestedOperator(op string, l, r *expr.Expr) bool {
	switch {
	case isArray(l) || isArray(r):
		return op == "||" || arrayTests[op] != ""
	case isRange(l) || isRange(r):
		return rangeTests[op] != "" || rangeArithmetic[op] != ""
	}
	return (isNetwork(l) || isNetwork(r)) && (op == "||" && isNetwork(l) != isNetwork(r) || networkTests[op] != "")
}

func (b Builder) nestedOperator(op string, l, r *expr.Expr) (*expr.Expr, error) {
	switch {
	case isArray(l) || isArray(r):
		return b.arrayOperator(op, l, r)
	case isRange(l) || isRange(r):
		return rangeOperator(op, l, r)
	case op == "||" && isNetwork(l) && (isOpen(r) || r.Type.Kind == value.Text):
		return b.concatenate(castText(l), r)
	case op == "||" && (isOpen(l) || l.Type.Kind == value.Text):
		return b.concatenate(l, castText(r))
	}
	left, right, err := networkKeys(op, l, r)
	if err != nil {
		return nil, err
	}
	return expr.Call(networkTests[op], value.BoolType, left, right), nil
}

// isNestedCall reports whether a call is of a function that makes or takes a nested value.
func isNestedCall(name string, args []*expr.Expr) bool {
	return isArrayFunction(name) || isRangeCall(name, args) || isNetworkCall(name, args) ||
		name == "row_to_json" && (len(args) == 1 || len(args) == 2) && isRow(args[0])
}

func (b Builder) nestedCall(name string, args []*expr.Expr) (*expr.Expr, error) {
	switch {
	case name == "row_to_json":
		return withLineFeeds(name, args)
	case isRangeCall(name, args):
		return b.rangeCall(name, args)
	case isNetworkCall(name, args):
		return b.networkCall(name, args)
	}
	return b.arrayCall(name, args)
}

// nestedCast is Cast to a range or a network type.
func (b Builder) nestedCast(e *expr.Expr, to value.Type) (*expr.Expr, error) {
	switch from := e.Type; {
	case isOpen(e):
		return openAs(e, to)
	case from.Kind == value.Text && !from.Enum.IsPostgres():
		return input(e, to)
	case isNetwork(e) && to.Is(value.NetworkForm):
		return asNetwork(e, to), nil
	case isRange(e) && from.Name == to.Name:
		return e, nil
	case isRange(e) && multirangeTypeOf(from) == to:
		return expr.Call("range_union", to, e), nil
	}
	return nil, kernel.CannotCast(e.Type, to)
}
