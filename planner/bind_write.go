package planner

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
	*binder
	out *plan.Write
	// target is the table as the statement names it, and first its first column.
	target source
	first  int
}

func (b *binder) write(s syntax.Statement) (*plan.Write, error) {
	w := &writeBinder{binder: b, out: &plan.Write{}}
	switch s := s.(type) {
	case *syntax.Insert:
		return w.out, w.insert(s)
	case *syntax.Update:
		return w.out, w.edit(s.Write, s.Selection, s.Set, nil)
	case *syntax.Delete:
		return w.out, w.edit(s.Write, s.Selection, nil, s.Target)
	}
	return nil, unsupported("this kind of write")
}

func (w *writeBinder) declareAll(s syntax.Write) {
	w.declare(&syntax.Query{With: s.With, Recursive: s.Recursive}, nil)
}

// undelegated keeps members from computing for us, until its result is called.
// They do so as they are read, which is before the rows are written.
func (w *writeBinder) undelegated() (restore func()) {
	was := w.delegates
	w.delegates = false
	return func() { w.delegates = was }
}

// resolveTarget makes sure that t is a member's table.
func (w *writeBinder) resolveTarget(t *syntax.Table) error {
	found, err := w.req.Resolve(t.Name)
	if err == nil && found.Member == nil {
		err = errors.New("mediator views and the mediator's own tables can only be queried")
	}
	w.out.Member, w.out.Table = found.Member, found.Table
	return err
}

// targetColumn finds a column to write by its name.
func (w *writeBinder) targetColumn(name syntax.Name) (int, error) {
	sc := &scope{sources: []source{w.target}, bare: [][]field{w.target.fields}}
	if len(sc.candidates(name, w.typed.Dialect)) != 1 {
		return 0, member.UnknownColumn.Mark(fmt.Errorf("column %q of table %s does not exist", name.String(), w.out.Table.Name))
	}
	return matching(w.target.fields, name.Last(), w.typed.Dialect)[0], nil
}

// storing converts e for a column.
func (w *writeBinder) storing(column int, e *expr.Expr) (_ *expr.Expr, err error) {
	c := w.out.Table.Columns[column]
	if c.Type.Kind == value.Timestamp && dml.RulesOf(w.out.Member).Instants {
		e = expr.InUTC(e)
	}
	if e, err = w.typed.Assign(e, c.Type); err != nil {
		return nil, fmt.Errorf("column %s: %w", c.Name, err)
	}
	return typing.Strictly(e), nil
}

// stores binds a value for a column. DEFAULT stays nil.
func (w *writeBinder) stores(x *exprBinder, column int, e syntax.Expr) (*expr.Expr, error) {
	if e == nil {
		return nil, nil
	}
	return x.then(e, func(e *expr.Expr) (*expr.Expr, error) { return w.storing(column, e) })
}

// maxAssigned bounds a value into which earlier assignments have been copied.
const maxAssigned = 10000

// assignments binds SET. In MySQL a value sees the assignments before it, in
// no certain order if tables are joined.
func (w *writeBinder) assignments(x *exprBinder, items []syntax.Assignment, joined bool) (set plan.Assignments, _ error) {
	fields, inTurn := w.target.fields, w.typed.Dialect == syntax.MySQL
	defer copy(fields, slices.Clone(fields))
	set.Copies = map[int]int{}
	for _, item := range items {
		column, err := w.targetColumn(item.Column)
		if err != nil {
			return set, err
		}
		delete(set.Copies, column)
		if from, ok := w.copied(x, column, item.Value); ok && (!inTurn || !slices.Contains(set.Columns, from)) {
			set.Copies[column] = from
		}
		e, err := w.stores(x, column, item.Value)
		if err != nil {
			return set, err
		}
		c := w.out.Table.Columns[column]
		switch at := slices.Index(set.Columns, column); {
		case at < 0:
			set.Columns, set.Values = append(set.Columns, column), append(set.Values, e)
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

// copied finds the target's column that e names, if that is declared as column is.
func (w *writeBinder) copied(x *exprBinder, column int, e syntax.Expr) (from int, ok bool) {
	if _, named := e.(*syntax.ColumnRef); !named {
		return 0, false
	}
	bound, err := x.then(e, func(e *expr.Expr) (*expr.Expr, error) { return e, nil })
	if err != nil || len(bound.Columns()) != 1 {
		return 0, false
	}
	if from, ok = w.local(bound.Columns()[0]); !ok {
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

// local is the position in the target of a column number, if it is the target's.
func (w *writeBinder) local(id int) (int, bool) {
	return id - w.first, id >= w.first && id < w.first+len(w.out.Table.Columns)
}

// returning binds RETURNING. It returns the columns of other tables that it reads.
func (w *writeBinder) returning(items []syntax.SelectItem, sc *scope) (others []*expr.Expr, _ error) {
	defer w.undelegated()()
	blk, out := &block{}, w.out
	if err := blk.bindItems(w.exprs(sc, "RETURNING"), items); err != nil {
		return nil, err
	}
	for _, f := range blk.fields {
		out.Columns = append(out.Columns, plan.Column{Name: f.name, Type: w.delivered(f.expr.Type)})
		out.Returning = append(out.Returning, f.expr.MapColumns(func(id int) int {
			if at, ok := w.local(id); ok {
				out.Back = append(out.Back, at)
				return at
			}
			others = append(others, w.columns.Ref(id))
			return len(out.Table.Columns) + len(others) - 1
		}))
	}
	if items != nil && out.Back == nil {
		out.Back = []int{0} // The rows are counted by it.
	}
	out.Back = sortedSet(out.Back)
	return others, nil
}

func sortedSet(lists ...[]int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// source plans the read of exprs from n. It is live, since an index locks nothing.
func (w *writeBinder) source(n logical.Node, exprs []*expr.Expr) error {
	rel := &relation{node: n}
	for _, e := range exprs {
		rel.fields = append(rel.fields, field{expr: e})
	}
	p := newBuilder(w.binder)
	w.out.Source = p.plan
	return p.finish(rel)
}

// fromSource moves the values that are not constant to the end of a source's
// list, and leaves in their place columns counted from first.
func fromSource(list, values []*expr.Expr, first int) []*expr.Expr {
	for i, e := range values {
		if e != nil && !e.IsConstant() {
			list, values[i] = append(list, e), expr.Column(first+len(list), e.Type)
		}
	}
	return list
}
