package render

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/expr/kernel/nested"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// We test arrays, ranges and addresses by their keys. This file gives a member the same tests
// on the values beneath the keys, so that its indexes can serve them.

// NestedReader is a Dialect whose server has PostgreSQL's arrays, ranges and addresses.
type NestedReader interface {
	// NestedCall writes what the kernel of this name computes, or returns "" if the server
	// does not compute that as we do.
	NestedCall(kernelName string, result value.Type, args []string) string
	// Typed gives an expression or an argument the type t. It returns "" for a type that it
	// cannot name.
	Typed(sql string, t value.Type) string
}

// keyed returns the value of which e is the key, or nil if e is no key.
func keyed(e *expr.Expr) *expr.Expr {
	if e.IsNestedKey() {
		return e.Args[0]
	}
	return nil
}

// nestedCall renders a function or an operator that takes an array, a range or an address.
func (r *Renderer) nestedCall(e *expr.Expr) (Operand, bool) {
	if len(e.Args) == 0 || e.Args[0].Type.Parts == nil && keyed(e.Args[0]) == nil || e.Type.Kind == value.Opaque || !hasPlainEquality(e.Type) {
		return Operand{}, false
	}
	sql := r.nestedValue(e)
	if e.Type.Kind == value.Text {
		// We do not know how its collation orders it.
		return Operand{Column: schema.Column{Type: value.TextType}, Present: sql, Equal: sql}, sql != "" && isPlainText(e.Type)
	}
	return r.Dialect.Operand(schema.Column{Type: expr.BareType(e.Type)}, sql), sql != ""
}

func isPlainText(t value.Type) bool {
	return t.Enum == nil && !t.Caseless && !t.OwnCollation && !t.Padded && t.Name != "bpchar"
}

// nestedValue writes e, which is nested or is part of an expression that is. It returns "" if
// the member cannot compute e.
func (r *Renderer) nestedValue(e *expr.Expr) string {
	reader, ok := r.Dialect.(NestedReader)
	switch {
	case !ok:
		return ""
	case e.IsConstant():
		return reader.Typed(r.nestedConstant(e), e.Type)
	case e.Op == expr.OpColumn:
		_, ref, _ := r.Column(e.Index)
		return ref
	case e.Op != expr.OpFunc:
		return ""
	}
	var args []string
	if len(e.Args) == 2 && keyed(e.Args[0]) != nil {
		args = r.keyedValues(e.Args[0], e.Args[1])
	} else {
		for _, arg := range e.Args {
			args = append(args, r.nestedArgument(reader, arg))
		}
	}
	if args == nil || slices.Contains(args, "") {
		return ""
	}
	return reader.NestedCall(e.Name, e.Type, args)
}

// nestedArgument is nestedValue for a value of any type.
func (r *Renderer) nestedArgument(reader NestedReader, e *expr.Expr) string {
	if e.Type.Parts != nil || e.IsConstant() {
		return r.nestedValue(e)
	}
	if o, ok := r.Operand(e); ok && o.Sort != "" && e.Type.Kind != value.Text {
		return reader.Typed(o.Sort, e.Type)
	}
	return ""
}

// nestedConstant writes a constant without a type.
func (r *Renderer) nestedConstant(e *expr.Expr) string {
	// Only a known value matches a partial index, or makes bounds of a network.
	r.Params.OneOff = true
	sql, err := r.Dialect.Store(&r.Params, schema.Column{Type: e.Type}, r.Constant(e))
	r.Fail(err)
	return sql
}

// keyedValues writes the values beneath two keys. It returns nil unless the member compares
// them as we do the keys.
func (r *Renderer) keyedValues(a, b *expr.Expr) []string {
	reader, ok := r.Dialect.(NestedReader)
	x, y := keyed(a), keyed(b)
	if !ok || x == nil || y == nil {
		return nil
	}
	write := func(e, _ *expr.Expr) string { return r.nestedArgument(reader, e) }
	switch {
	case a.Op == expr.OpEach:
		if !keepsElements(a.Args[1]) || !keepsElements(b.Args[1]) {
			return nil
		}
		write = r.arrayBeside
	case a.Name == nested.PointKey && !isOfBounds(x, y.Type), b.Name == nested.PointKey && !isOfBounds(y, x.Type):
		return nil
	}
	if both := []string{write(x, y), write(y, x)}; !slices.Contains(both, "") {
		return both
	}
	return nil
}

// isOfBounds reports whether e has the very type of the bounds of t, as the member demands.
func isOfBounds(e *expr.Expr, t value.Type) bool {
	return e.Type.Kind != value.Int || kernel.Width(e.Type) == kernel.Width(t.Parts.Element)
}

// compareNested is comparison for two keys.
func (r *Renderer) compareNested(op expr.Op, a, b *expr.Expr) (string, bool) {
	ordered := op != expr.OpEq && op != expr.OpNe
	if ordered && keyed(a).Type.Holds(func(t value.Type) bool { return t.Kind == value.Text }) {
		return "", false
	}
	both := r.keyedValues(a, b)
	if both == nil {
		return "", false
	}
	return both[0] + comparisons[op].sql + both[1], true
}
