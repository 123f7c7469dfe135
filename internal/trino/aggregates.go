package trino

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// Aggregate writes the call of an aggregate.
func (w *Writer) Aggregate(a expr.Aggregate) Term {
	var operand Term
	if len(a.Args) == 1 {
		operand = w.Value(a.Args[0])
	}
	name, result := a.Name, operand
	switch {
	case len(a.Args) == 0 && name == "count":
		operand.SQL, result = "*", typed("", a.Type)
	case a.IsOrderedSet() || a.IsRegression() || a.MakesObject():
		return w.Refuse("the aggregate " + name)
	case name == expr.CountKeys:
		return w.Refuse("the aggregate dense_rank")
	case len(a.Args) != 1:
		return w.Refuse("the aggregate " + name + " of several values, or under a collation")
	case a.Args[0].Type.Kind == value.Float && (name != "count" && name != "first" || a.Distinct):
		return w.Refuse("the aggregate " + name + " of floats")
	case name == "count":
		result = typed("", a.Type)
	case name == "sum" && a.Type.Kind == value.Int:
		result = typed("", a.Type)
	case name == "sum" && a.Type.Kind == value.Decimal:
		result.whole = mostDigits - operand.scale
		operand = asDecimal(operand)
	case name == "first" && a.Filter == nil:
		// It is taken of a column that its group determines, or of a single row.
		name = "arbitrary"
	case !slices.Contains([]string{"min", "max", "bool_and", "bool_or"}, name):
		return w.Refuse("the aggregate " + name)
	}
	if a.Distinct {
		operand.SQL = "DISTINCT " + operand.SQL
	}
	result.SQL = name + "(" + operand.SQL + ")"
	if a.Filter != nil {
		result.SQL += " FILTER (WHERE " + w.Value(a.Filter).SQL + ")"
	}
	return result
}

var (
	rankings = []string{"row_number", "rank", "dense_rank"}
	units    = map[expr.FrameUnit]string{expr.FrameRows: "ROWS", expr.FrameRange: "RANGE"}
	sides    = map[expr.FrameSide]string{
		expr.UnboundedPreceding: "UNBOUNDED PRECEDING", expr.Preceding: "PRECEDING", expr.CurrentRow: "CURRENT ROW",
		expr.Following: "FOLLOWING", expr.UnboundedFollowing: "UNBOUNDED FOLLOWING",
	}
)

// Window writes a ranking, or an aggregate over rows or up to the current row's peers.
func (w *Writer) Window(c expr.WindowCall, partition []*expr.Expr, order []expr.SortKey) Term {
	over := w.Order(order)
	partition = slices.DeleteFunc(slices.Clone(partition), (*expr.Expr).IsConstant)
	if len(partition) > 0 {
		over = "PARTITION BY " + w.Keys(partition) + over
	}
	if slices.Contains(rankings, c.Name) {
		return typed(c.Name+"() OVER ("+over+")", value.Int8Type)
	}
	unit, supported := units[c.Frame.Unit]
	var bounds []string
	for _, bound := range []expr.FrameBound{c.Frame.Start, c.Frame.End} {
		text := sides[bound.Side]
		if bound.Offset != nil {
			supported = c.Frame.Unit == expr.FrameRows
			text = w.Value(bound.Offset).SQL + " " + text
		}
		bounds = append(bounds, text)
	}
	switch {
	case !supported || c.Frame.Exclude != expr.ExcludeNoOthers:
		return w.Refuse("that frame of the window function " + c.Name)
	case c.Filter != nil || expr.IsWindowFunction(c.Name):
		return w.Refuse("the window function " + c.Name)
	}
	t := w.Aggregate(c.Aggregate)
	t.SQL += " OVER (" + over + " " + unit + " BETWEEN " + strings.Join(bounds, " AND ") + ")"
	return t
}
