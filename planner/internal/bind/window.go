package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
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
	defer x.withoutSets("a window function")()
	x.windowed, x.clause = false, "another window function"

	w, err := x.windowOf(e.Over)
	if err != nil {
		return nil, err
	}
	if e.WithinGroup != nil || e.Name == "median" && x.binder.typed.Dialect == syntax.MySQL {
		return x.percentileOver(e, w)
	}
	spec := typing.WindowSpec{Name: e.Name, Distinct: e.Distinct, Order: w.Order, Frame: e.Over.Frame}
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
	spec.Args, shown = x.binder.typed.AggregateOperands(e.Name, spec.Args)
	call, err := x.binder.typed.Window(spec)
	if err != nil {
		return nil, err
	}
	w = x.addWindow(w)
	if call.Name != "avg" || call.Type.Kind != value.Decimal || x.binder.typed.Dialect != syntax.MySQL {
		return shown(x.resultOf(w, call)), nil
	}
	// MariaDB keeps more digits of an average than it shows, as it does after a division.
	return x.average(func(name string) (*expr.Expr, error) {
		spec.Name = name
		part, err := x.binder.typed.Window(spec)
		if err != nil {
			return nil, err
		}
		return x.resultOf(w, part), nil
	})
}

// percentileOver binds MariaDB's percentiles and MEDIAN, which read the whole partition of w.
func (x *exprBinder) percentileOver(e *syntax.Call, w *logical.Window) (*expr.Expr, error) {
	name, operands, order := e.Name, e.Args, e.WithinGroup
	if name == "median" && len(operands) == 1 && order == nil {
		half := &syntax.Literal{Kind: syntax.NumberLiteral, Text: "0.5"}
		name, operands, order = "percentile_cont", []syntax.Expr{half}, []syntax.OrderItem{{Expr: e.Args[0], NullsFirst: true}}
	}
	switch {
	case x.binder.typed.Dialect != syntax.MySQL || name != "percentile_cont" && name != "percentile_disc":
		return nil, unsupported(e.Name + " with both WITHIN GROUP and OVER")
	case len(operands) != 1 || len(order) != 1 || e.Distinct || e.Filter != nil:
		return nil, fmt.Errorf("%s takes one fraction and one key, and no DISTINCT or FILTER", e.Name)
	case e.Over.OrderBy != nil || e.Over.Frame != nil:
		return nil, fmt.Errorf("the window of %s takes only PARTITION BY", e.Name)
	}
	args, err := x.bindAll([]syntax.Expr{operands[0], order[0].Expr})
	if err != nil {
		return nil, err
	}
	a, shown, err := x.binder.typed.PercentileOver(name, args[0], args[1])
	if err != nil {
		return nil, err
	}
	key, err := x.binder.sortKey(a.Args[0])
	if err != nil {
		return nil, err
	}
	a.Order = []expr.SortKey{{Expr: key, Desc: order[0].Desc, NullsFirst: order[0].NullsFirst}}
	return shown(x.resultOf(x.addWindow(w), expr.WindowCall{Aggregate: a})), nil
}

// addWindow returns the block's window that has the same rows as w, and adds w if there is none.
func (x *exprBinder) addWindow(w *logical.Window) *logical.Window {
	if at := slices.IndexFunc(x.windows, func(other *logical.Window) bool { return sameRows(w, other) }); at >= 0 {
		return x.windows[at]
	}
	x.windows = append(x.windows, w)
	return w
}

// resultOf returns w's column for call, which it adds unless it has the same.
func (x *exprBinder) resultOf(w *logical.Window, call expr.WindowCall) *expr.Expr {
	key := windowKey(call)
	if at := slices.IndexFunc(w.Calls, func(c expr.WindowCall) bool { return windowKey(c) == key }); at >= 0 {
		return x.binder.columns.Ref(w.IDs[at])
	}
	label := logical.CallText(call.Aggregate, x.binder.columns.Format)
	if len(call.Args) == 0 && expr.IsWindowFunction(call.Name) {
		label = call.Name + "()"
	}
	result := x.binder.columns.New(label, call.Type)
	w.Calls = append(w.Calls, call)
	w.IDs = append(w.IDs, result.Index)
	return result
}

func windowKey(c expr.WindowCall) string {
	start, end := c.Frame.Start, c.Frame.End
	return fmt.Sprintln(logical.CallText(c.Aggregate, (*expr.Expr).Key), c.Frame.Unit, c.Frame.Exclude,
		start.Side, start.Offset.Key(), end.Side, end.Offset.Key())
}

// unaliased returns the select item that a window's key names in MySQL, else key.
func (x *exprBinder) unaliased(key syntax.Expr) syntax.Expr {
	ref, ok := key.(*syntax.ColumnRef)
	if !ok || len(ref.Name) > 1 || x.binder.typed.Dialect != syntax.MySQL {
		return key
	}
	for _, item := range x.items {
		if item.Expr != nil && strings.EqualFold(item.Label.Text, ref.Name[0].Text) {
			return item.Expr
		}
	}
	return key
}

// windowOf binds how a window partitions and orders its rows. As in a query's own
// clauses, a column hides an alias when grouping, and an alias a column when sorting.
func (x *exprBinder) windowOf(over *syntax.Window) (w *logical.Window, err error) {
	w = &logical.Window{}
	for _, item := range over.PartitionBy {
		if ref, ok := item.(*syntax.ColumnRef); ok && len(x.scope.candidates(ref.Name, x.binder.typed.Dialect)) != 1 {
			item = x.unaliased(item)
		}
		key, err := x.bindThen(item, x.binder.sortKey)
		if err != nil {
			return nil, fmt.Errorf("PARTITION BY: %w", err)
		}
		w.Partition = append(w.Partition, key)
	}
	order := slices.Clone(over.OrderBy)
	for i, item := range order {
		order[i].Expr = x.unaliased(item.Expr)
	}
	w.Order, err = x.sortKeys(order)
	return w, err
}

// sameRows reports whether two windows partition and order their rows alike.
func sameRows(w *logical.Window, other *logical.Window) bool {
	key := (*expr.Expr).Key
	return logical.ListText(w.Partition, key) == logical.ListText(other.Partition, key) &&
		logical.OrderText(w.Order, key) == logical.OrderText(other.Order, key)
}

// windowColumns returns the results of the block's windows.
func (blk *block) windowColumns() logical.ColumnSet {
	ids := logical.ColumnSet{}
	for _, w := range blk.windows {
		ids = ids.With(logical.SetOf(w.IDs...))
	}
	return ids
}

// finishRows puts HAVING, the windows and the subqueries above the block's rows.
func (blk *block) finishRows() {
	early, late := blk.subqueries, []logical.Attachment(nil)
	if len(blk.windows) > 0 {
		read := logical.ColumnsOf(blk.having)
		for _, w := range blk.windows {
			read = read.With(logical.ColumnsOf(w.Exprs()...))
		}
		early, late = splitByUse(blk.subqueries, read)
	}
	above := logical.JoinOf(blk.node)
	above.Attached = append(above.Attached, inLockstep(early)...)
	above.Conds = append(above.Conds, factored(blk.having)...)
	for _, w := range blk.windows {
		w.Input = above
		above = logical.JoinOf(w)
	}
	above.Attached = append(above.Attached, inLockstep(late)...)
	blk.node = above
	blk.subqueries, blk.having, blk.windows = nil, nil, nil
}

// applyDistinctOn applies DISTINCT ON.
func (blk *block) applyDistinctOn(b *binder) {
	w, position := logical.Numbered(b.columns, blk.node, blk.distinctOn, blk.order)
	blk.node = &logical.Join{Inner: []logical.Node{w}, Conds: []*expr.Expr{expr.Compare(expr.OpEq, position, logical.BigintConst(1))}}
}
