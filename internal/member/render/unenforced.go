package render

import "github.com/mediator/mediator/internal/schema"

// AlwaysValid is the Valid of an operand whose Probe is exact.
const AlwaysValid = Always

// Checker is a Dialect that has Unenforced columns.
type Checker interface {
	// Check is a condition that is true, or fails on a value of another type.
	Check(c schema.Column, ref string) string
}

// hidden reports whether a check hides the operand's column from its indexes.
func (o *Operand) hidden() bool {
	return o.Traits.Has(schema.Unenforced) && o.Probe != "" && o.Stray == ""
}

// unchecked is o in the forms that indexes serve. They suit a test for equality,
// and a value that is read, and so checked here.
func (r *Renderer) unchecked(o Operand) Operand {
	if !o.hidden() {
		return o
	}
	c := o.Column
	c.Traits &^= schema.Unenforced
	return r.Dialect.Operand(c, o.Present)
}

// sortChecks checks the rows that are sorted by unchecked columns. With an index
// and a limit, those are only the rows that are returned.
func (r *Renderer) sortChecks(s *Select) string {
	sql := Always
	if checker, ok := r.Dialect.(Checker); ok {
		for _, key := range s.Order {
			if o, ok := r.sortKey(key.Expr); ok && o.hidden() {
				sql = and(sql, checker.Check(o.Column, o.Present))
			}
		}
	}
	return sql
}
