package typing

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/jsondoc"
	"github.com/mediator/mediator/internal/value"
)

// MariaDB, MySQL and SQLite have one type for JSON. In the postgres dialect its values keep
// their text, and stand in for jsonb wherever only that would do.

// isDeclaredJSON reports whether e is such a value, or a part of one.
func isDeclaredJSON(e *expr.Expr) bool {
	return !isOpen(e) && e.Type.Quirks.Has(value.Document) && !e.Type.Collated
}

// literalDocument returns the document that e spells, if it is a string literal, or else "".
func literalDocument(e *expr.Expr) jsondoc.Doc {
	if !isOpen(e) || e.Op != expr.OpConst || e.Type.Kind != value.Text {
		return ""
	}
	d, err := jsondoc.ParseNormal(e.Value.Str)
	if err != nil {
		return ""
	}
	return d
}

// isTextArgument reports whether e is an argument that may hold a document.
func isTextArgument(e *expr.Expr) bool {
	k := e.Type.Kind
	return isOpen(e) && e.Op == expr.OpParam && (k == value.Text || k == value.Bytes || k == value.Null)
}

// joinsDocuments reports whether l || r may join two documents, and not two texts.
func joinsDocuments(l, r *expr.Expr) bool {
	fits := func(e *expr.Expr) bool { return isOpen(e) || isDocument(e) }
	isStrict := func(e *expr.Expr) bool { return e.Type.IsJSONB() || isDeclaredJSON(e) && e.Type.Kind == value.JSON }
	if isStrict(l) || isStrict(r) {
		return fits(l) && fits(r)
	}
	merges := func(e *expr.Expr) bool {
		d := literalDocument(e)
		return isDocument(e) || isTextArgument(e) || d != "" && !d.IsScalar()
	}
	return (isDeclaredJSON(l) || isDeclaredJSON(r)) && merges(l) && merges(r)
}

// mayJoinTexts reports whether only the values tell if l || r joins documents. An argument may
// be any text, and so may coalesce(doc, 'none').
func mayJoinTexts(l, r *expr.Expr) bool {
	isKnown := func(e *expr.Expr) bool { return e.Op == expr.OpColumn || e.Op == expr.OpConst }
	return l.Type.Kind != value.JSON && r.Type.Kind != value.JSON && (!isKnown(l) || !isKnown(r))
}

// joinDocumentsOrTexts is l || r where mayJoinTexts.
func (b Builder) joinDocumentsOrTexts(l, r *expr.Expr) (*expr.Expr, error) {
	args, err := expr.MapList([]*expr.Expr{l, r}, func(e *expr.Expr) (*expr.Expr, error) { return coerce(e, textType) })
	if err != nil {
		return nil, err
	}
	t, err := b.inheritCollation(textType, l, r)
	t.Quirks |= value.Document
	return expr.Call("document_concat", t, args[0], args[1], boolConst(!isOpen(l)), boolConst(!isOpen(r))), err
}

// comparesDocuments reports whether l and r are compared as jsonb because one is declared as JSON.
func (b Builder) comparesDocuments(ordering bool, l, r *expr.Expr) bool {
	if !isDeclaredJSON(l) {
		l, r = r, l
	}
	switch {
	case b.mysql() || !isDeclaredJSON(l):
		return false
	case l.Type.Kind == value.JSON || r.Type.Kind == value.JSON:
		return isOpen(r) || isDocument(r)
	case ordering && b.ordersByLanguage():
		return false // jsonb has no order there, but text has.
	}
	return isDeclaredJSON(r) || isTextArgument(r) || literalDocument(r) != ""
}

// documentKeys gives the keys by which operands compare as jsonb. Among texts, one that is no
// document equals only itself.
func (b Builder) documentKeys(ordering bool, operands ...*expr.Expr) ([]*expr.Expr, error) {
	isStrict := slices.ContainsFunc(operands, func(e *expr.Expr) bool { return e.Type.Kind == value.JSON })
	if isStrict {
		docs, err := expr.MapList(operands, func(e *expr.Expr) (*expr.Expr, error) { return coerce(e, jsonbType) })
		if err != nil {
			return nil, err
		}
		return b.collated(ordering, docs...)
	}
	return expr.MapList(operands, func(e *expr.Expr) (*expr.Expr, error) {
		text, err := coerce(e, textType)
		if err != nil {
			return nil, err
		}
		return expr.Call("document_key", value.BytesType, text), nil
	})
}

// besideJSON makes JSON of the texts in list that are declared so, if another value is JSON.
func besideJSON(list []*expr.Expr) []*expr.Expr {
	if !slices.ContainsFunc(list, func(e *expr.Expr) bool { return e.Type.Kind == value.JSON }) {
		return list
	}
	list = slices.Clone(list)
	for i, e := range list {
		if isDeclaredJSON(e) {
			list[i], _ = asJSON(e)
		}
	}
	return list
}

// withLineFeeds is row_to_json or array_to_json, whose second argument asks for line feeds.
func withLineFeeds(name string, args []*expr.Expr) (*expr.Expr, error) {
	doc, err := document(args[0])
	switch {
	case err != nil || len(args) == 1:
		return doc, err
	case !isOpen(args[1]) && args[1].Type.Kind != value.Bool:
		return nil, noFunction(name, args)
	}
	wanted, err := coerce(args[1], value.BoolType)
	if err != nil {
		return nil, err
	}
	return expr.Call("json_line_feeds", jsonType, doc, wanted), nil
}
