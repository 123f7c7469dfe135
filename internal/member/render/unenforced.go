package render

import "github.com/mediator/mediator/internal/schema"

// AlwaysValid is the Valid of an operand whose Probe is exact.
const AlwaysValid = Always

// Checker is a Dialect that has Unenforced columns.
type Checker interface {
	// Check writes a condition that is true, or that fails on a value of another type.
	Check(c schema.Column, ref string) string
}

// hiddenByCheck reports whether a check hides the operand's column from its indexes.
func (o *Operand) hiddenByCheck() bool {
	return o.Traits.Has(schema.Unenforced) && o.Probe != "" && o.Stray == ""
}

// unchecked returns o without its check, in the forms that indexes serve. That is safe in a test
// for equality, and for a value that is selected, since decoding checks it.
func (r *Renderer) unchecked(o Operand) Operand {
	if !o.hiddenByCheck() {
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
			if o, ok := r.sortKey(key.Expr); ok && o.hiddenByCheck() {
				sql = and(sql, checker.Check(o.Column, o.Present))
			}
		}
	}
	return sql
}
