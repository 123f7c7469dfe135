package member

import (
	"fmt"

	"github.com/mediator/mediator/internal/schema"
)

// AlwaysValid is the Valid of an operand whose Probe is exact.
const AlwaysValid = always

// Checker is a Dialect that has Unenforced columns.
type Checker interface {
	// Check is a condition that is true, or fails on a value of another type.
	Check(c schema.Column, ref string) string
	// Stray says which value made a check fail, if that is what err reports.
	Stray(err error) (string, bool)
}

// strayError makes a value that failed in the member the error that it is when read.
func (m *Member) strayError(err error) error {
	if checker, ok := m.dialect.(Checker); ok {
		if text, ok := checker.Stray(err); ok {
			return &reworded{text, fmt.Errorf("%w: %w", errDecode, err)}
		}
	}
	return err
}

// hidden reports whether a check hides the operand's column from its indexes.
func (o *Operand) hidden() bool {
	return o.Traits.Has(schema.Unenforced) && o.Probe != "" && o.Stray == ""
}

// unchecked is o in the forms that indexes serve. They suit a test for equality,
// and a value that is read, and so checked here.
func (r *renderer) unchecked(o Operand) Operand {
	if !o.hidden() {
		return o
	}
	c := o.Column
	c.Traits &^= schema.Unenforced
	return r.d.Operand(c, o.Present)
}

// sortChecks checks the rows that are sorted by unchecked columns. With an index
// and a limit, those are only the rows that are returned.
func (r *renderer) sortChecks(s *Select) string {
	sql := always
	if checker, ok := r.d.(Checker); ok {
		for _, key := range s.Order {
			if o, ok := r.sortKey(key.Expr); ok && o.hidden() {
				sql = and(sql, checker.Check(o.Column, o.Present))
			}
		}
	}
	return sql
}
