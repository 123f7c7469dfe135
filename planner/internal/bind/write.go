package bind

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// writeBinder binds a write of one table.
type writeBinder struct {
	binder *binder
	out    *plan.Write
	// target is the table as the statement names it, and first its first column.
	target source
	first  int
	// source finds what to write. It is nil if the write reads nothing first.
	source *relation
	// targets lists the tables of all the statement's writes, if it has any inside WITH.
	targets []schema.TableName
}

func (w *writeBinder) statement(s syntax.Statement) error {
	switch s := s.(type) {
	case *syntax.Insert:
		return w.insert(s)
	case *syntax.Update:
		return w.edit(s.Write, s.Selection, s.Set, nil)
	case *syntax.Delete:
		return w.edit(s.Write, s.Selection, nil, s.Target)
	case *syntax.Merge:
		return w.merge(s)
	}
	return unsupported("this kind of write")
}

func (w *writeBinder) declareAll(s syntax.Write) {
	w.binder.declare(&syntax.Query{With: s.With, Recursive: s.Recursive}, nil)
}

// suspendDelegation turns delegation off until restore is called. A member computes a
// delegated expression as its table is read, which is before the rows are written.
func (w *writeBinder) suspendDelegation() (restore func()) {
	was := w.binder.delegates
	w.binder.delegates = false
	return func() { w.binder.delegates = was }
}

// resolveWritable makes sure that name means a member's table.
func resolveWritable(req plan.Request, name syntax.Name) (plan.Relation, error) {
	found, err := req.Resolve(name)
	if err == nil && found.Member == nil {
		err = errors.New("mediator views and the mediator's own tables can only be queried")
	}
	return found, err
}

func (w *writeBinder) resolveTarget(t *syntax.Table) error {
	found, err := resolveWritable(w.binder.req, t.Name)
	w.out.Member, w.out.Table = found.Member, found.Table
	return err
}

// targetColumn finds a column to write by its name.
func (w *writeBinder) targetColumn(name syntax.Name) (int, error) {
	sc := &scope{sources: []source{w.target}, unqualified: [][]field{w.target.fields}}
	if len(sc.candidates(name, w.binder.typed.Dialect)) != 1 {
		return 0, member.UnknownColumn.Mark(fmt.Errorf("column %q of table %s does not exist", name.String(), w.out.Table.Name))
	}
	return matching(w.target.fields, name.Last(), w.binder.typed.Dialect)[0], nil
}

// convertFor converts e for a column.
func (w *writeBinder) convertFor(column int, e *expr.Expr) (_ *expr.Expr, err error) {
	c := w.out.Table.Columns[column]
	if c.Type.Kind == value.Timestamp && dml.RulesOf(w.out.Member).Instants {
		e = expr.InUTC(e)
	}
	if e, err = w.assign(e, c.Type); err != nil {
		return nil, fmt.Errorf("column %s: %w", c.Name, err)
	}
	return typing.ForStorage(e), nil
}

// assign converts e to a column's type. The fields of a row are converted one by one, since
// the text of one type need not be that of another.
func (w *writeBinder) assign(e *expr.Expr, to value.Type) (_ *expr.Expr, err error) {
	typed := w.binder.typed
	if e.Type.Is(value.RowForm) && to.Is(value.RowForm) && e.Type.Name != to.Name && len(e.Type.Parts.Fields) == len(to.Parts.Fields) {
		fields := typing.FieldsOf(e)
		for i, f := range to.Parts.Fields {
			if fields[i].Type.Kind == value.Text {
				continue // It may be a literal without a type, which the member reads as the field's.
			}
			if fields[i], err = w.assign(fields[i], f.Type); err != nil {
				return nil, err
			}
		}
		if e, err = typed.Row(typing.Presence(e), nil, fields); err != nil {
			return nil, err
		}
	}
	return typed.Assign(e, to)
}

// bindValue binds a value for a column. DEFAULT stays nil.
func (w *writeBinder) bindValue(x *exprBinder, column int, e syntax.Expr) (*expr.Expr, error) {
	if e == nil {
		return nil, nil
	}
	return x.bindThen(e, func(e *expr.Expr) (*expr.Expr, error) { return w.convertFor(column, e) })
}

// assigned binds the value of item. row holds the columns of the subquery that it may share
// with the items before it.
func (w *writeBinder) assigned(x *exprBinder, column int, item syntax.Assignment, row *[]*expr.Expr) (_ *expr.Expr, err error) {
	if item.Width == 0 {
		return w.bindValue(x, column, item.Value)
	}
	if item.Place == 0 {
		if *row, err = x.scalar(item.Value.(*syntax.Subquery).Query, item.Width); err != nil {
			return nil, err
		}
	}
	return w.convertFor(column, (*row)[item.Place])
}

// maxAssigned bounds a value into which earlier assignments have been copied.
const maxAssigned = 10000

// assignments binds SET. In MySQL a value sees the assignments before it, in
// no certain order if tables are joined.
func (w *writeBinder) assignments(x *exprBinder, items []syntax.Assignment, joined bool) (set plan.Assignments, _ error) {
	fields, inTurn := w.target.fields, w.binder.typed.Dialect == syntax.MySQL
	// The loop makes a name mean the value assigned to it, which ends with this SET.
	defer copy(fields, slices.Clone(fields))
	set.Copies = map[int]int{}
	var row []*expr.Expr
	for _, item := range items {
		column, err := w.targetColumn(item.Column)
		if err != nil {
			return set, err
		}
		delete(set.Copies, column)
		if from, ok := w.copiedColumn(x, column, item.Value); ok && (!inTurn || !slices.Contains(set.Columns, from)) {
			set.Copies[column] = from
		}
		e, err := w.assigned(x, column, item, &row)
		if err != nil {
			return set, err
		}
		c := w.out.Table.Columns[column]
		switch at := slices.Index(set.Columns, column); {
		case at < 0:
			set.Columns = append(set.Columns, column)
			set.Values = append(set.Values, e)
		case inTurn:
			set.Values[at] = e
		default:
			return set, fmt.Errorf("SET names column %q twice", c.Name)
		}
		switch {
		case !inTurn:
		case e == nil || joined || logical.Size(e) > maxAssigned || w.dropsDigits(c):
			fields[column].expr = expr.Fail(unsupported("reading "+c.Name+" after this assignment to it").Error(), c.Type)
		default:
			fields[column].expr = w.asColumn(e, c.Type)
		}
	}
	// The member may assign in turn, and in another order.
	maps.DeleteFunc(set.Copies, func(to, from int) bool { return to != from && slices.Contains(set.Columns, from) })
	return set, nil
}

// dropsDigits reports whether the member cuts or rounds a time that is stored in c
// to fewer digits than another of the table's columns would keep.
func (w *writeBinder) dropsDigits(c schema.Column) bool {
	return slices.ContainsFunc(w.out.Table.Columns, func(other schema.Column) bool {
		timed := other.Type.Kind == value.Time || other.Type.Kind.IsCalendar() && other.Type.Kind != value.Date
		return timed && c.Type.Kind != value.Date && max(other.Tick, 1) < c.Tick
	})
}

// copiedColumn returns the target's column that e names, if it has the same type as column.
func (w *writeBinder) copiedColumn(x *exprBinder, column int, e syntax.Expr) (from int, ok bool) {
	if _, named := e.(*syntax.ColumnRef); !named {
		return 0, false
	}
	bound, err := x.bind(e)
	if err != nil || len(bound.Columns()) != 1 {
		return 0, false
	}
	if from, ok = w.targetPosition(bound.Columns()[0]); !ok {
		return 0, false
	}
	// The name may stand for what was computed from the column.
	if bound.Op != expr.OpColumn && bound != w.target.fields[from].expr {
		return 0, false
	}
	a, b := w.out.Table.Columns[from], w.out.Table.Columns[column]
	return from, a.Type == b.Type && a.Tick == b.Tick
}

// asColumn lets text that has been stored compare as its column does.
func (w *writeBinder) asColumn(e *expr.Expr, t value.Type) *expr.Expr {
	if t.Kind != value.Text {
		return e
	}
	t.Length, t.Padded = 0, false
	return &expr.Expr{Op: expr.OpCast, Type: t, Args: []*expr.Expr{e}}
}

// targetPosition is the position in the target of a column number, if it is the target's.
func (w *writeBinder) targetPosition(id int) (int, bool) {
	return id - w.first, id >= w.first && id < w.first+len(w.out.Table.Columns)
}

// returning binds RETURNING. It returns the columns of other tables that it reads.
func (w *writeBinder) returning(items []syntax.SelectItem, sc *scope) (others []*expr.Expr, err error) {
	defer w.suspendDelegation()()
	blk, out := &block{}, w.out
	x := w.binder.inClause(sc, "RETURNING")
	if err := blk.bindItems(x, items); err != nil {
		return nil, err
	}
	var results []int
	if out.Volatile, results, err = volatileCalls(x); err != nil {
		return nil, err
	}
	place := func(id int) int {
		if at, ok := w.targetPosition(id); ok {
			out.Back = append(out.Back, at)
			return at
		}
		if at := slices.Index(results, id); at >= 0 {
			return len(out.Table.Columns) + at
		}
		others = append(others, w.binder.columns.Ref(id))
		return len(out.Table.Columns) + len(results) + len(others) - 1
	}
	out.Columns = w.binder.plainResults(blk.fields)
	for _, f := range blk.fields {
		out.Returning = append(out.Returning, f.expr.MapColumns(place))
	}
	for _, call := range out.Volatile {
		mapColumns(call.Args, place)
	}
	if items != nil && out.Back == nil {
		out.Back = []int{0} // Some column must come back, so that the rows can be counted.
	}
	out.Back = sortedSet(out.Back)
	return others, nil
}

// volatileCalls returns what x has attached, and the column of each result. It is for a clause
// that is computed as rows are written, where no plan could run a subquery.
func volatileCalls(x *exprBinder) (calls []expr.SetCall, results []int, _ error) {
	for _, a := range x.subqueries {
		if !a.Volatile() || len(a.Expansion.IDs) != 1 {
			return nil, nil, unsupported("a subquery in " + x.clause)
		}
		calls, results = append(calls, a.Expansion.Calls[0]), append(results, a.Expansion.IDs[0])
	}
	return calls, results, nil
}

// mapColumns renumbers the columns of those exprs that are not nil.
func mapColumns(exprs []*expr.Expr, place func(id int) int) {
	for i, e := range exprs {
		if e != nil {
			exprs[i] = e.MapColumns(place)
		}
	}
}

func sortedSet(lists ...[]int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// setSource makes exprs over n the write's source.
func (w *writeBinder) setSource(n logical.Node, exprs []*expr.Expr) {
	w.source = &relation{node: n}
	for _, e := range exprs {
		w.source.fields = append(w.source.fields, field{expr: e})
	}
}

// fromSource moves the values that are not constant to the end of a source's
// list, and leaves in their place columns counted from first.
func fromSource(list, values []*expr.Expr, first int) []*expr.Expr {
	for i, e := range values {
		if e != nil && !e.IsConstant() {
			values[i] = expr.Column(first+len(list), e.Type)
			list = append(list, e)
		}
	}
	return list
}
