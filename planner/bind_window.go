package planner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// windowCall binds a call with OVER, and returns the column of its result.
func (x *exprBinder) windowCall(e *syntax.Call) (*expr.Expr, error) {
	switch {
	case !x.windowed:
		return nil, fmt.Errorf("window functions are not allowed in %s", x.clause)
	case e.OrderBy != nil:
		return nil, unsupported("ORDER BY in the arguments of a window function")
	}
	defer func(clause string) { x.windowed, x.clause = true, clause }(x.clause)
	x.windowed, x.clause = false, "another window function"

	w, err := x.windowOf(e.Over)
	if err != nil {
		return nil, err
	}
	spec := expr.WindowSpec{Name: e.Name, Distinct: e.Distinct, Order: w.order, Frame: e.Over.Frame}
	if spec.Args, err = x.bindAll(e.Args); err != nil {
		return nil, err
	}
	if spec.Filter, err = x.optionalCondition(e.Filter); err != nil {
		return nil, err
	}
	if f := spec.Frame; f != nil {
		offsets, err := x.bindAll([]syntax.Expr{f.Start.Offset, f.End.Offset})
		if err != nil {
			return nil, err
		}
		spec.Start, spec.End = offsets[0], offsets[1]
	}
	var shown func(*expr.Expr) *expr.Expr
	spec.Args, shown = x.typed.Totalling(e.Name, spec.Args)
	call, err := x.typed.Window(spec)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(x.windows, w.sameRows); at >= 0 {
		w = x.windows[at]
	} else {
		x.windows = append(x.windows, w)
	}
	if call.Name != "avg" || call.Type.Kind != value.Decimal || x.typed.Dialect != syntax.MySQL {
		return shown(x.resultOf(w, call)), nil
	}
	// MariaDB computes on with more digits than an average shows, as after a division.
	return x.average(func(name string) (*expr.Expr, error) {
		spec.Name = name
		part, err := x.typed.Window(spec)
		if err != nil {
			return nil, err
		}
		return x.resultOf(w, part), nil
	})
}

// resultOf returns w's column for call, which it adds unless it has the same.
func (x *exprBinder) resultOf(w *window, call expr.WindowCall) *expr.Expr {
	key := windowKey(call)
	if at := slices.IndexFunc(w.calls, func(c expr.WindowCall) bool { return windowKey(c) == key }); at >= 0 {
		return x.ref(w.ids[at])
	}
	label := callText(call.Aggregate, x.format)
	if len(call.Args) == 0 && expr.IsWindowFunction(call.Name) {
		label = call.Name + "()"
	}
	result := x.newColumn(label, call.Type)
	w.calls, w.ids = append(w.calls, call), append(w.ids, result.Index)
	return result
}

func windowKey(c expr.WindowCall) string {
	start, end := c.Frame.Start, c.Frame.End
	return fmt.Sprintln(callText(c.Aggregate, (*expr.Expr).Key), c.Frame.Unit, start.Side, start.Offset.Key(), end.Side, end.Offset.Key())
}

// unaliased returns the select item that a window's key names in MySQL, else key.
func (x *exprBinder) unaliased(key syntax.Expr) syntax.Expr {
	ref, ok := key.(*syntax.ColumnRef)
	if !ok || len(ref.Name) > 1 || x.typed.Dialect != syntax.MySQL {
		return key
	}
	for _, item := range x.items {
		if item.Expr != nil && strings.EqualFold(item.Label.Text, ref.Name[0].Text) {
			return item.Expr
		}
	}
	return key
}

// windowOf binds how a window parts and orders its rows. As in a query's own
// clauses, a column hides an alias when grouping, and an alias a column when sorting.
func (x *exprBinder) windowOf(over *syntax.Window) (w *window, err error) {
	w = &window{}
	for _, item := range over.PartitionBy {
		if ref, ok := item.(*syntax.ColumnRef); ok && len(x.scope.candidates(ref.Name, x.typed.Dialect)) != 1 {
			item = x.unaliased(item)
		}
		key, err := x.then(item, x.ordered)
		if err != nil {
			return nil, fmt.Errorf("PARTITION BY: %w", err)
		}
		w.partition = append(w.partition, key)
	}
	order := slices.Clone(over.OrderBy)
	for i, item := range order {
		order[i].Expr = x.unaliased(item.Expr)
	}
	w.order, err = x.sortKeys(order)
	return w, err
}

// sameRows reports whether two windows partition and order their rows alike.
func (w *window) sameRows(other *window) bool {
	key := (*expr.Expr).Key
	return joined(w.partition, ", ", key) == joined(other.partition, ", ", key) && orderText(w.order, key) == orderText(other.order, key)
}

// numbering returns n with the position of each row in its partition, from 1.
func (b *binder) numbering(n node, partition []*expr.Expr, order []expr.SortKey) (*window, *expr.Expr) {
	// A call of row_number with no frame is always valid.
	call, _ := typing.Builder{Dialect: syntax.Postgres}.Window(expr.WindowSpec{Name: "row_number", Order: order})
	position := b.newColumn("row_number()", value.Int8Type)
	return &window{input: n, partition: partition, order: order, calls: []expr.WindowCall{call}, ids: []int{position.Index}}, position
}

// windowColumns returns the results of the block's windows.
func (blk *block) windowColumns() columnSet {
	ids := columnSet{}
	for _, w := range blk.windows {
		ids = ids.with(setOf(w.ids...))
	}
	return ids
}

// finishRows puts HAVING, the windows and the subqueries above the block's rows.
func (blk *block) finishRows() {
	early, late := blk.marks, []attachment(nil)
	if len(blk.windows) > 0 {
		read := columnsOf(blk.having)
		for _, w := range blk.windows {
			read = read.with(columnsOf(w.exprs()...))
		}
		early, late = feeding(blk.marks, read)
	}
	above := joinOf(blk.node)
	above.attached, above.conds = append(above.attached, early...), append(above.conds, conjuncts(blk.having)...)
	for _, w := range blk.windows {
		w.input = above
		above = joinOf(w)
	}
	above.attached = append(above.attached, late...)
	blk.node, blk.marks, blk.having, blk.windows = above, nil, nil, nil
}

// firstOfEach applies DISTINCT ON.
func (blk *block) firstOfEach(b *binder) {
	w, position := b.numbering(blk.node, blk.distinctOn, blk.order)
	blk.node = &join{inputs: []node{w}, conds: []*expr.Expr{expr.Compare(expr.OpEq, position, bigConst(1))}}
}
