package dml

import (
	"context"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// Edit is an UPDATE of one table or, without Columns, a DELETE. Expressions
// call the table's i-th column i.
type Edit struct {
	Columns []int
	// Values all see the row as it was. A nil one stands for DEFAULT.
	Values []*expr.Expr
	Where  []*expr.Expr
	// Back lists the columns to return.
	Back []int
	// CountsChanged leaves the rows that stay as they were out of the count.
	CountsChanged bool
}

// CheckEdit says why the member cannot do the edit by itself exactly. It returns nil if it can.
func CheckEdit(m *member.Member, t *schema.Table, edit *Edit) error {
	s, rules := newStatement(m, t, nil), RulesOf(m)
	if len(edit.Back) > 0 && (!rules.Returns && (!t.Writing.Returns || len(edit.Columns) > 0) || sparesUnchanged(m, edit)) {
		return fmt.Errorf("member %s cannot return these rows", m.Name)
	}
	s.edit(m, edit)
	return s.renderer.Err
}

// sparesUnchanged reports whether the edit must leave out the rows that it would not change, for
// the member's count to be right.
func sparesUnchanged(m *member.Member, edit *Edit) bool {
	return len(edit.Columns) > 0 && edit.CountsChanged && !RulesOf(m).CountsChanged && !m.Behavior.NoQuestions
}

// Changing narrows the edit to the rows that it changes, if that saves counting them first. It does
// when the edit matches at most one row, since a count of 1 is then the answer. Otherwise Changing
// returns nil.
func (w *TableWriter) Changing(edit *Edit) *Edit {
	free := func(column int) bool {
		return !slices.ContainsFunc(edit.Where, func(e *expr.Expr) bool { return fixes(e, column) })
	}
	single := slices.ContainsFunc(w.Table.Indexes, func(i schema.Index) bool { return i.Unique && !slices.ContainsFunc(i.Columns, free) })
	if !single || !w.Counts(edit) {
		return nil
	}
	s, narrow := w.newStatement(), *edit
	// The statement would hold each value twice.
	if slices.ContainsFunc(edit.Values, func(e *expr.Expr) bool {
		return e != nil && e.IsConstant() && len(s.renderer.Constant(e).Str) > maxBytes
	}) {
		return nil
	}
	narrow.CountsChanged, narrow.Where = true, append(slices.Clip(edit.Where), s.differs(edit))
	if s.renderer.Err != nil || CheckEdit(w.Member, w.Table, &narrow) != nil {
		return nil
	}
	return &narrow
}

// fixes reports whether a condition leaves the column at most one value.
func fixes(e *expr.Expr, column int) bool {
	if e.Op != expr.OpEq {
		return false
	}
	side, other := e.Args[0], e.Args[1]
	if side.IsConstant() {
		side, other = other, side
	}
	if side.Op == expr.OpCast && render.Widens(side) {
		side = side.Args[0]
	}
	return side.Op == expr.OpColumn && side.Index == column && other.IsConstant()
}

// Counts reports whether Edit must count the rows before it writes them, since the member would
// leave unchanged rows out of its count. Counting first needs a transaction.
func (w *TableWriter) Counts(edit *Edit) bool {
	return len(edit.Columns) > 0 && !edit.CountsChanged && RulesOf(w.Member).CountsChanged && !w.Member.Behavior.NoQuestions
}

// EditSQL returns the statement by which Edit writes.
func (w *TableWriter) EditSQL(edit *Edit) (string, error) {
	s := w.newStatement()
	text, _, err := w.finish(s, s.edit(w.Member, edit)+render.Clause(" RETURNING ", s.reads(edit.Back)))
	return text, err
}

// Edit runs an edit that CheckEdit allows. With hold, it also locks the rows that stay unchanged,
// until the transaction ends.
func (w *TableWriter) Edit(ctx context.Context, edit *Edit, hold bool) (Written, error) {
	met, lock := []int64{0}, RulesOf(w.Member).Lock
	counts := w.Counts(edit)
	if counts || hold && lock != "" && sparesUnchanged(w.Member, edit) {
		// PostgreSQL locks no rows that it counts.
		item := "0"
		if counts {
			item = "count(*)"
		}
		s := w.newStatement()
		_, err := w.query(ctx, s, "SELECT "+item+" FROM "+s.table+s.where(edit.Where)+lock, nil, &met)
		if err != nil || counts && met[len(met)-1] == 0 {
			return Written{}, err
		}
	}
	s := w.newStatement()
	out, err := w.send(ctx, s, s.edit(w.Member, edit), edit.Back)
	return Written{Count: max(out.Count, met[len(met)-1]), Rows: out.Rows}, err
}

func (s *statement) where(conds []*expr.Expr) string {
	if sql := s.renderer.Conditions(conds, render.Exact); sql != render.Always {
		return " WHERE " + sql
	}
	return ""
}

func (s *statement) edit(m *member.Member, edit *Edit) string {
	if len(edit.Columns) == 0 {
		return "DELETE FROM " + s.table + s.where(edit.Where)
	}
	items := make([]string, len(edit.Values))
	for i, e := range edit.Values {
		index := edit.Columns[i]
		column := s.t.Columns[index]
		earlier := func(index int) bool { return slices.Contains(edit.Columns[:i], index) }
		items[i] = s.name(index) + " = "
		switch {
		case e == nil:
			items[i] += s.stored(index, Cell{Default: true})
		case e.IsConstant():
			items[i] += s.stored(index, Cell{Value: fitTime(column, s.renderer.Constant(e), s.cuts)})
		case s.renderer.Dialect.Rules().AssignsInTurn && slices.ContainsFunc(e.Columns(), earlier):
			s.renderer.Fail(fmt.Errorf("cannot compute %s there exactly: it would see an earlier assignment of the same statement", e.Format(s.renderer.ColumnName)))
		default:
			items[i] += s.computed(column, e)
		}
	}
	conds := edit.Where
	if sparesUnchanged(m, edit) {
		conds = append(slices.Clip(conds), s.differs(edit))
	}
	if s.renderer.Err != nil {
		return ""
	}
	return s.verb(m, "UPDATE") + " " + s.table + render.Clause(" SET ", items) + s.where(conds)
}

// differs returns a condition that is true of the rows that the edit changes.
func (s *statement) differs(edit *Edit) *expr.Expr {
	var differences []*expr.Expr
	for i, e := range edit.Values {
		column := s.t.Columns[edit.Columns[i]]
		switch {
		case e == nil:
			s.renderer.Fail(fmt.Errorf("cannot tell there whether DEFAULT changes %s", column.Name))
			continue
		case e.IsConstant():
			e = expr.Const(fitTime(column, s.renderer.Constant(e), s.cuts), e.Type)
		}
		differences = append(differences, expr.Not(expr.Compare(expr.OpSame, expr.Column(edit.Columns[i], column.Type), e)))
	}
	return expr.Or(differences...)
}

// computed writes a value for c that depends on the row.
func (s *statement) computed(c schema.Column, e *expr.Expr) string {
	source := e
	if e.Op == expr.OpCast && e.Type.Kind == c.Type.Kind && e.Type.Size == c.Type.Size && e.Type.Length == c.Type.Length &&
		e.Type.Precision == c.Type.Precision && e.Type.Scale == c.Type.Scale && s.renderer.Dialect.Rules().Coerces {
		source = e.Args[0] // The member fits the value to the column as this cast does.
	}
	if source.Op == expr.OpColumn && source.Type.Kind == c.Type.Kind {
		from, ref, ok := s.renderer.Column(source.Index)
		if ok && from.Tick == c.Tick && (from.Type.Name == c.Type.Name || s.takesAnyText(c) && from.Type.Enum == nil) {
			return ref
		}
	}
	o, ok := s.renderer.Operand(source)
	if !ok || o.Sort == "" || (!render.ExactNumber(o.Type) || !render.ExactNumber(c.Type)) && (o.Type.Kind != value.Bool || c.Type.Kind != value.Bool) {
		s.renderer.Refuse("compute", e)
	}
	return o.Sort
}

// takesAnyText reports whether c stores whatever text it is given as it is.
func (s *statement) takesAnyText(c schema.Column) bool {
	rounder, rounds := s.renderer.Dialect.(Rounder)
	return c.Type.Kind == value.Text && c.Type.Enum == nil && (!rounds || rounder.Keeps(c, value.OfText("007")) == nil)
}
