package render

import (
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// arrayBeside writes an array that is compared with other. A constant takes the type of that.
func (r *Renderer) arrayBeside(e, other *expr.Expr) string {
	own, others := e.Type.Parts.Element, other.Type.Parts.Element
	switch {
	case e.IsConstant() && fitsElements(own, others):
		return r.nestedConstant(e)
	case e.IsConstant(), !hasPlainEquality(own):
	case other.IsConstant(), e.Type.Name == other.Type.Name && own.Enum == others.Enum && own.Collation == others.Collation:
		return r.nestedValue(e)
	}
	return ""
}

// keepsElements reports whether a key is made of the elements by their own type's equality.
func keepsElements(key *expr.Expr) bool {
	switch {
	case key.Op == expr.OpCollate:
		return key.Args[0].Type.Caseless && key.Name == kernel.CitextCollation(key.Args[0].Type.Letters) && keepsElements(key.Args[0])
	case key.Op == expr.OpCast:
		return key.Args[0].Type.Name == "bpchar" && key.Type.Kind == value.Text && keepsElements(key.Args[0])
	case key.IsNestedKey():
		return keepsElements(key.Args[0])
	}
	return key.Op == expr.OpElement
}

// hasPlainEquality reports whether we know that a member compares values of type t as we do.
func hasPlainEquality(t value.Type) bool {
	switch t.Kind {
	case value.Text:
		return !t.OwnEquality && !t.Collated && t.Charset == "" && t.Name != "name"
	case value.Opaque:
		return t.Is(value.RangeForm) || t.Is(value.NetworkForm)
	}
	return t.Kind != value.JSON && t.Kind != value.Interval
}

// fitsElements reports whether each value of type t stays the same as one of the type element.
func fitsElements(t, element value.Type) bool {
	switch {
	case t.Kind != element.Kind || !hasPlainEquality(t):
		return false
	case t.Kind == value.Int:
		return kernel.Width(t) <= kernel.Width(element)
	case t.Kind == value.Float:
		return kernel.Width(t) == kernel.Width(element)
	case t.Kind == value.Text:
		return t.Enum == element.Enum && t.Caseless == element.Caseless && (t.Name == "bpchar") == (element.Name == "bpchar")
	}
	return t.Kind != value.Opaque || t.Name == element.Name
}

// quantified renders constant = ANY (array), and its like with <> and ALL.
func (r *Renderer) quantified(e *expr.Expr) (string, bool) {
	reader, ok := r.Dialect.(NestedReader)
	array, test := e.Args[0], e.Args[1]
	if !ok || test.Op != expr.OpEq && test.Op != expr.OpNe || !keepsElements(test.Args[1]) {
		return "", false
	}
	sought, element := test.Args[0], array.Type.Parts.Element
	if sought.Op == expr.OpCollate || sought.IsNestedKey() {
		sought = sought.Args[0]
	}
	if !sought.IsConstant() || !hasPlainEquality(element) || sought.Type.Kind != element.Kind {
		return "", false
	}
	constant := r.nestedConstant(sought)
	switch {
	case element.Kind != value.Text:
		constant = reader.Typed(constant, sought.Type)
	case element.Enum != nil || element.Name == "bpchar" || element.Caseless != sought.Type.Caseless:
		// The constant would take the elements' type, which is not the one that we compare in.
		return "", false
	}
	elements := r.nestedValue(array)
	return constant + comparisons[test.Op].sql + e.Name + "(" + elements + ")", constant != "" && elements != ""
}
