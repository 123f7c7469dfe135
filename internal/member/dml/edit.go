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

// CheckEdit says why the member cannot do c by itself exactly, if it cannot.
func CheckEdit(m *member.Member, t *schema.Table, c *Edit) error {
	r, rules := newStatement(m, t, nil), RulesOf(m)
	if len(c.Back) > 0 && (!rules.Returns && (!t.Writing.Returns || len(c.Columns) > 0) || sparesUnchanged(m, c)) {
		return fmt.Errorf("member %s cannot return these rows", m.Name)
	}
	r.edit(m, c)
	return r.Err
}

// sparesUnchanged reports whether the count is right only if the rows that would
// stay as they are are left alone.
func sparesUnchanged(m *member.Member, c *Edit) bool {
	return len(c.Columns) > 0 && c.CountsChanged && !RulesOf(m).CountsChanged && !m.Behavior.NoQuestions
}

// Changing narrows c to the rows that it changes, if that saves counting them: c
// meets at most one, so a count of 1 is the answer. It is nil otherwise.
func (w *TableWriter) Changing(c *Edit) *Edit {
	free := func(column int) bool {
		return !slices.ContainsFunc(c.Where, func(e *expr.Expr) bool { return fixes(e, column) })
	}
	single := slices.ContainsFunc(w.Table.Indexes, func(i schema.Index) bool { return i.Unique && !slices.ContainsFunc(i.Columns, free) })
	if !single || !w.Counts(c) {
		return nil
	}
	r, narrow := w.renderer(), *c
	// The statement would hold each value twice.
	if slices.ContainsFunc(c.Values, func(e *expr.Expr) bool { return e != nil && e.IsConstant() && len(r.Constant(e).Str) > maxBytes }) {
		return nil
	}
	narrow.CountsChanged, narrow.Where = true, append(slices.Clip(c.Where), r.differs(c))
	if r.Err != nil || CheckEdit(w.Member, w.Table, &narrow) != nil {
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

// Counts reports whether Edit must count the rows before it writes them, since
// the member would leave out those that stay as they are. That needs a transaction.
func (w *TableWriter) Counts(c *Edit) bool {
	return len(c.Columns) > 0 && !c.CountsChanged && RulesOf(w.Member).CountsChanged && !w.Member.Behavior.NoQuestions
}

// EditSQL is the statement by which Edit writes.
func (w *TableWriter) EditSQL(c *Edit) (string, error) {
	r := w.renderer()
	text, _, err := w.finish(r, r.edit(w.Member, c)+render.Clause(" RETURNING ", r.reads(c.Back)))
	return text, err
}

// Edit does what CheckEdit allows. With hold, the rows that stay as they are
// are locked too, until the transaction ends.
func (w *TableWriter) Edit(ctx context.Context, c *Edit, hold bool) (Written, error) {
	met, lock := []int64{0}, RulesOf(w.Member).Lock
	if r, counts := w.renderer(), w.Counts(c); counts || hold && lock != "" && sparesUnchanged(w.Member, c) {
		// PostgreSQL locks no rows that it counts.
		item := "0"
		if counts {
			item = "count(*)"
		}
		_, err := w.query(ctx, r, "SELECT "+item+" FROM "+r.table+r.where(c.Where)+lock, nil, &met)
		if err != nil || counts && met[len(met)-1] == 0 {
			return Written{}, err
		}
	}
	r := w.renderer()
	out, err := w.send(ctx, r, r.edit(w.Member, c), c.Back)
	return Written{Count: max(out.Count, met[len(met)-1]), Rows: out.Rows}, err
}

func (r *statement) where(conds []*expr.Expr) string {
	if sql := r.Conditions(conds, render.Exact); sql != render.Always {
		return " WHERE " + sql
	}
	return ""
}

func (r *statement) edit(m *member.Member, c *Edit) string {
	if len(c.Columns) == 0 {
		return "DELETE FROM " + r.table + r.where(c.Where)
	}
	items := make([]string, len(c.Values))
	for i, e := range c.Values {
		index := c.Columns[i]
		column := r.t.Columns[index]
		earlier := func(index int) bool { return slices.Contains(c.Columns[:i], index) }
		items[i] = r.name(index) + " = "
		switch {
		case e == nil:
			items[i] += r.stored(index, Cell{Default: true})
		case e.IsConstant():
			items[i] += r.stored(index, Cell{Value: fitTime(column, r.Constant(e), r.cuts)})
		case r.Dialect.Rules().AssignsInTurn && slices.ContainsFunc(e.Columns(), earlier):
			r.Fail(fmt.Errorf("cannot compute %s there exactly: it would see an earlier assignment of the same statement", e.Format(r.ColumnName)))
		default:
			items[i] += r.computed(column, e)
		}
	}
	conds := c.Where
	if sparesUnchanged(m, c) {
		conds = append(slices.Clip(conds), r.differs(c))
	}
	if r.Err != nil {
		return ""
	}
	return r.verb(m, "UPDATE") + " " + r.table + render.Clause(" SET ", items) + r.where(conds)
}

// differs is true of the rows that c changes.
func (r *statement) differs(c *Edit) *expr.Expr {
	var differences []*expr.Expr
	for i, e := range c.Values {
		column := r.t.Columns[c.Columns[i]]
		switch {
		case e == nil:
			r.Fail(fmt.Errorf("cannot tell there whether DEFAULT changes %s", column.Name))
			continue
		case e.IsConstant():
			e = expr.Const(fitTime(column, r.Constant(e), r.cuts), e.Type)
		}
		differences = append(differences, expr.Not(expr.Compare(expr.OpSame, expr.Column(c.Columns[i], column.Type), e)))
	}
	return expr.Or(differences...)
}

// computed is a value that depends on the row.
func (r *statement) computed(c schema.Column, e *expr.Expr) string {
	source := e
	if e.Op == expr.OpCast && e.Type.Kind == c.Type.Kind && e.Type.Size == c.Type.Size && e.Type.Length == c.Type.Length &&
		e.Type.Precision == c.Type.Precision && e.Type.Scale == c.Type.Scale && r.Dialect.Rules().Coerces {
		source = e.Args[0] // The member fits the value to the column as this cast does.
	}
	if source.Op == expr.OpColumn && source.Type.Kind == c.Type.Kind {
		from, ref, ok := r.Column(source.Index)
		if ok && from.Tick == c.Tick && (from.Type.Name == c.Type.Name || r.takesAnyText(c) && from.Type.Enum == nil) {
			return ref
		}
	}
	o, ok := r.Operand(source)
	if !ok || o.Sort == "" || (!render.ExactNumber(o.Type) || !render.ExactNumber(c.Type)) && (o.Type.Kind != value.Bool || c.Type.Kind != value.Bool) {
		r.Refuse("compute", e)
	}
	return o.Sort
}

// takesAnyText reports whether c stores whatever text it is given as it is.
func (r *statement) takesAnyText(c schema.Column) bool {
	rounder, rounds := r.Dialect.(Rounder)
	return c.Type.Kind == value.Text && c.Type.Enum == nil && (!rounds || rounder.Keeps(c, value.OfText("007")) == nil)
}
