package bind

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/logical"
)

func (w *writeBinder) insert(s *syntax.Insert) error {
	if err := w.insertTarget(s); err != nil {
		return err
	}
	w.declareAll(s.Write)
	if s.Query != nil {
		return w.insertQuery(s.Query)
	}
	return w.insertRows(s.Rows)
}

// insertTarget binds the table first, and then the proposed row, so that their
// column numbers are those of a plan.Write.
func (w *writeBinder) insertTarget(s *syntax.Insert) error {
	defer w.suspendDelegation()()
	if err := w.resolveTarget(s.Table); err != nil {
		return err
	}

	// No CTE hides the table of an INSERT.
	defer func(ctes []*cte) { w.binder.ctes = ctes }(w.binder.ctes)
	w.binder.ctes = nil
	_, sc, err := w.binder.from(s.Table, &scope{})
	if err != nil {
		return err
	}
	in := &plan.Insert{}
	w.target, w.out.Insert = sc.sources[0], in
	if in.Columns, err = w.namedColumns(s.Columns); err != nil {
		return err
	}
	if s.Conflict != nil {
		if err := w.conflict(s.Conflict, sc); err != nil {
			return err
		}
	}
	_, err = w.returning(s.Returning, sc)
	if c := in.Conflict; c != nil {
		c.Reads = sortedSet(c.Reads, w.out.Back)
	}
	return err
}

// namedColumns finds the columns that an insert lists.
func (w *writeBinder) namedColumns(names []syntax.Ident) (columns []int, _ error) {
	for _, id := range names {
		column, err := w.targetColumn(syntax.Name{id})
		if err != nil {
			return nil, err
		}
		if slices.Contains(columns, column) {
			return nil, fmt.Errorf("INSERT names column %q twice", id.Text)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// settleColumns settles the columns for rows of n values. Without a list, PostgreSQL
// fills the first ones.
func (w *writeBinder) settleColumns(in *plan.Insert, n int) error {
	if in.Columns == nil {
		in.Columns = []int{}
		for column, c := range w.out.Table.Columns {
			if !c.Hidden && n > 0 && (len(in.Columns) < n || w.binder.typed.Dialect != syntax.Postgres) {
				in.Columns = append(in.Columns, column)
			}
		}
	}
	if n != len(in.Columns) {
		return fmt.Errorf("INSERT has %d values for %d columns", n, len(in.Columns))
	}
	return nil
}

// insertRow binds one row of values for the columns of in.
func (w *writeBinder) insertRow(x *exprBinder, in *plan.Insert, row []syntax.Expr) ([]*expr.Expr, error) {
	err := w.settleColumns(in, len(row))
	values := make([]*expr.Expr, len(row))
	for i := 0; i < len(row) && err == nil; i++ {
		values[i], err = w.bindValue(x, in.Columns[i], row[i])
	}
	return values, err
}

func (w *writeBinder) insertRows(rows [][]syntax.Expr) error {
	in, x := w.out.Insert, w.binder.inClause(&scope{}, "VALUES")
	x.takesSets = len(rows) == 1
	for _, row := range rows {
		values, err := w.insertRow(x, in, row)
		if err != nil {
			return err
		}
		in.Rows = append(in.Rows, values)
	}
	if len(x.subqueries) == 0 {
		return nil
	}
	blk := &block{node: &logical.Join{}, subqueries: x.subqueries}
	blk.finishRows()
	w.insertFrom(blk.node)
	return nil
}

func (w *writeBinder) insertQuery(q *syntax.Query) error {
	rel, err := w.binder.query(q, nil)
	if err != nil {
		return err
	}
	if err := w.settleColumns(w.out.Insert, len(rel.fields)); err != nil {
		return err
	}
	in, values := w.out.Insert, rel.exprs()
	for i, f := range rel.fields {
		if f.untyped != nil {
			values[i] = f.untyped
		}
		if values[i], err = w.convertFor(in.Columns[i], values[i]); err != nil {
			return err
		}
	}
	in.Rows = [][]*expr.Expr{values}
	w.insertFrom(rel.node)
	return nil
}

// insertFrom makes n the source of the values that are not constant.
func (w *writeBinder) insertFrom(n logical.Node) {
	var list []*expr.Expr
	for _, row := range w.out.Insert.Rows {
		list = fromSource(list, row, 0)
	}
	w.setSource(n, list)
}

func (w *writeBinder) conflict(s *syntax.Conflict, sc *scope) (err error) {
	t := w.out.Table
	c := &plan.Conflict{Any: s.Columns == nil}
	w.out.Insert.Conflict = c
	if t.View {
		return unsupported("an upsert into a view")
	}
	if c.Keys, err = w.conflictKeys(s.Columns); err != nil {
		return err
	}
	proposed := w.binder.scan(w.out.Member, t, "excluded").fields
	both := &scope{unqualified: sc.unqualified, sources: []source{w.target, {name: syntax.Proposed.Text, fields: proposed}}}
	if s.Row.Text != "" {
		both.sources = append(both.sources, source{name: s.Row.Text, fields: proposed})
	}
	x, set := w.binder.inClause(both, "an upsert"), slices.Clone(s.Set)
	for i, a := range set {
		if id := w.lastInsertID(a); id != nil {
			set[i].Value, c.TellsID = id, true
		}
	}
	if c.Set, err = w.assignments(x, set, false); err != nil {
		return err
	}
	if c.Where, err = x.optionalCondition(s.Where); err != nil {
		return err
	}
	var results []int
	if c.Volatile, results, err = volatileCalls(x); err != nil {
		return err
	}
	c.Reads = slices.Concat(slices.Concat(c.Keys...), t.Key, c.Set.Columns, []int{t.AutoColumn()})
	place := func(id int) int {
		if at := slices.Index(results, id); at >= 0 {
			return 2*len(t.Columns) + at
		}
		c.Reads = append(c.Reads, id)
		return id
	}
	mapColumns(c.Set.Values, place)
	if c.Where != nil {
		c.Where = c.Where.MapColumns(place)
	}
	for _, call := range c.Volatile {
		mapColumns(call.Args, place)
	}

	c.Proposed = slices.Concat(c.Keys...)
	for _, id := range c.Reads {
		if id >= len(t.Columns) {
			c.Proposed = append(c.Proposed, id-len(t.Columns))
		}
	}
	c.Proposed = sortedSet(c.Proposed)
	c.Reads = slices.DeleteFunc(sortedSet(c.Reads), func(id int) bool {
		_, stored := w.targetPosition(id)
		return !stored
	})
	return nil
}

// lastInsertID returns the id in MySQL's id = LAST_INSERT_ID(id), or nil.
func (w *writeBinder) lastInsertID(a syntax.Assignment) syntax.Expr {
	call, ok := a.Value.(*syntax.Call)
	if !ok || w.binder.typed.Dialect != syntax.MySQL || call.Name != "last_insert_id" || len(call.Args) != 1 {
		return nil
	}
	ref, ok := call.Args[0].(*syntax.ColumnRef)
	if !ok {
		return nil
	}
	if column, err := w.targetColumn(ref.Name); err != nil || column != w.out.Table.AutoColumn() {
		return nil
	}
	return ref
}

// conflictKeys finds the unique key of these columns, or all keys for none.
func (w *writeBinder) conflictKeys(names []syntax.Ident) (keys [][]int, _ error) {
	var columns []int
	var shown []string
	for _, id := range names {
		column, err := w.targetColumn(syntax.Name{id})
		if err != nil {
			return nil, err
		}
		columns = append(columns, column)
		shown = append(shown, id.Text)
	}
	for _, index := range w.out.Table.UniqueKeys() {
		switch {
		case names == nil:
			keys = append(keys, index.Columns)
		case slices.Equal(sortedSet(index.Columns), sortedSet(columns)):
			return [][]int{index.Columns}, nil
		}
	}
	if names != nil {
		return nil, errors.New("ON CONFLICT (" + strings.Join(shown, ", ") + ") matches no unique key of " + w.out.Table.Name)
	}
	return keys, nil
}
