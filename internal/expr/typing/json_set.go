package typing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// jsonSets are the functions that turn a document into rows.
var jsonSets = map[string]setFunction{
	"json_each": jsonParts("key", "value"), "jsonb_each": jsonParts("key", "value"),
	"json_each_text": jsonParts("key", "value"), "jsonb_each_text": jsonParts("key", "value"),
	"json_array_elements": jsonParts("value"), "jsonb_array_elements": jsonParts("value"),
	"json_array_elements_text": jsonParts("value"), "jsonb_array_elements_text": jsonParts("value"),
	"json_object_keys": jsonParts(), "jsonb_object_keys": jsonParts(),
	"json_to_record": Builder.toRecords, "jsonb_to_record": Builder.toRecords,
	"json_to_recordset": Builder.toRecords, "jsonb_to_recordset": Builder.toRecords,
	"json_populate_recordset": Builder.populateRecords, "jsonb_populate_recordset": Builder.populateRecords,
	"jsonb_path_query": Builder.pathQuery,
}

// documentArgument returns the last of n arguments of a function, as the json or jsonb
// that its name asks for.
func documentArgument(name string, args []*expr.Expr, n int) (*expr.Expr, error) {
	if len(args) != n {
		return nil, noFunction(name, args)
	}
	doc, ok, err := asDocument(args[n-1], documentType(name))
	if !ok {
		return nil, noFunction(name, args)
	}
	return doc, err
}

// jsonParts makes a function that gives the parts of one document, in columns of these names.
func jsonParts(names ...string) setFunction {
	return func(_ Builder, call SetSpec) (Set, error) {
		doc, err := documentArgument(call.Name, call.Args, 1)
		if err != nil {
			return Set{}, err
		}
		t := documentType(call.Name)
		if names == nil || strings.HasSuffix(call.Name, "_text") {
			t = textType
		}
		set := setOf(strings.Replace(call.Name, "jsonb", "json", 1), t, doc)
		set.Names = names
		if len(names) == 2 {
			set.Call.Types = []value.Type{textType, t}
		}
		return set, call.undeclared()
	}
}

func (b Builder) toRecords(call SetSpec) (Set, error) {
	doc, err := documentArgument(call.Name, call.Args, 1)
	if err != nil {
		return Set{}, err
	}
	if call.Columns == nil {
		return Set{}, fmt.Errorf("%s must stand in FROM, with a column definition list such as AS t(a integer, b text)", call.Name)
	}
	var fields []value.Field
	for _, column := range call.Columns {
		t, err := b.declaredType(column.Type)
		if err != nil {
			return Set{}, err
		}
		if slices.ContainsFunc(fields, func(f value.Field) bool { return f.Name == column.Name.Text }) {
			return Set{}, fmt.Errorf("column name %q specified more than once", column.Name.Text)
		}
		fields = append(fields, value.Field{Name: column.Name.Text, Type: t})
	}
	_, kind, _ := strings.Cut(call.Name, "_to_")
	base := expr.NullOf(value.RowOf(value.AnonymousRow, fields))
	set := Set{Call: expr.SetCall{Name: "json_" + kind, Args: []*expr.Expr{base, doc}}}
	for _, f := range fields {
		set.Names, set.Call.Types = append(set.Names, f.Name), append(set.Call.Types, textType)
	}
	set.results = func(texts []*expr.Expr) (results []*expr.Expr, err error) {
		results = make([]*expr.Expr, len(texts))
		for i := 0; i < len(texts) && err == nil; i++ {
			results[i], err = b.Cast(texts[i], call.Columns[i].Type)
		}
		return results, err
	}
	return set, nil
}

// declaredType is the type that name means, with the lengths of the texts inside it.
func (b Builder) declaredType(name syntax.TypeName) (value.Type, error) {
	e, err := b.Cast(expr.Column(0, textType), syntax.TypeName{Name: name.Name, Args: name.Args})
	if err != nil {
		return value.Type{}, err
	}
	t := e.Type
	if t.Is(value.RowForm) {
		t, err = b.compositeType(t)
	}
	if name.Array {
		t = value.ArrayOf(t)
	}
	return t, err
}

// compositeType returns the row type t as its member declares it. The type of a computed
// row lacks the modifiers by which text is rounded when it is read.
func (b Builder) compositeType(t value.Type) (value.Type, error) {
	declared, known := value.Type{}, false
	if b.TypeNamed != nil {
		declared, known = b.TypeNamed(t.Name)
	}
	switch {
	case !known || !declared.Is(value.RowForm) || len(declared.Parts.Fields) != len(t.Parts.Fields):
		return t, kernel.Unsupportedf("filling a row of type %s from JSON is not supported; use jsonb_to_record", t)
	case declared.Holds(func(part value.Type) bool { return hasClock(part.Kind) || part.Kind == value.Interval }):
		// The catalog does not tell how many decimals they keep.
		return t, kernel.Unsupportedf("filling a row of type %s, which holds times, from JSON is not supported; use jsonb_to_record", t)
	}
	return declared, nil
}

// populateArguments checks the row and the document of json_populate_record or its kin.
func (b Builder) populateArguments(name string, args []*expr.Expr) (base, doc *expr.Expr, err error) {
	if doc, err = documentArgument(name, args, 2); err != nil {
		return nil, nil, err
	}
	if !isRow(args[0]) {
		return nil, nil, noFunction(name, args)
	}
	t, err := b.compositeType(args[0].Type)
	return expr.Call("as_written", t, args[0]), doc, err
}

func (b Builder) populateRecord(name string, args []*expr.Expr) (*expr.Expr, error) {
	base, doc, err := b.populateArguments(name, args)
	if err != nil {
		return nil, err
	}
	return input(expr.Call("json_populate_record", textType, base, doc), base.Type)
}

func (b Builder) populateRecords(call SetSpec) (Set, error) {
	base, doc, err := b.populateArguments(call.Name, call.Args)
	if err != nil {
		return Set{}, err
	}
	set := setOf("json_populate_recordset", textType, base, doc)
	set.results = func(texts []*expr.Expr) ([]*expr.Expr, error) {
		row, err := input(texts[0], base.Type)
		return []*expr.Expr{row}, err
	}
	return set, call.undeclared()
}

func (b Builder) pathQuery(call SetSpec) (Set, error) {
	args, err := b.fitJSON(jsonCalls["jsonb_path_query_array"][0], call.Args)
	if args == nil {
		return Set{}, cmp.Or(err, noFunction(call.Name, call.Args))
	}
	return setOf("jsonb_path_query", jsonbType, args...), call.undeclared()
}
