package physical

import (
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

// labeler names operators for EXPLAIN.
type labeler struct {
	columns *logical.ColumnTable
	byNode  map[exec.Node]string
}

// set gives op its label, and returns op.
func (l labeler) set(op exec.Node, label string) exec.Node {
	l.byNode[op] = label
	return op
}

func (l labeler) text(e *expr.Expr) string { return l.columns.Format(e) }

func (l labeler) list(exprs []*expr.Expr) string { return logical.ListText(exprs, l.text) }

func (l labeler) sort(order []expr.SortKey) string {
	return "sort by " + logical.OrderText(order, l.text)
}

func (l labeler) aggregate(a *logical.Aggregate) string {
	label := "group"
	if len(a.Calls) > 0 {
		label = "aggregate " + l.list(l.columns.Refs(a.CallIDs))
	}
	if len(a.Groups) > 0 {
		label += " by " + l.list(a.Groups)
	}
	return label
}

func (l labeler) window(w *logical.Window) string {
	label := "window " + l.list(l.columns.Refs(w.IDs))
	if len(w.Partition) > 0 {
		label += " for each " + l.list(w.Partition)
	}
	if len(w.Order) > 0 {
		label += " in order of " + logical.OrderText(w.Order, l.text)
	}
	return label
}

var joinNames = map[exec.JoinKind]string{exec.Inner: "join", exec.Left: "left join", exec.Full: "full join"}

// join labels op, whose smaller side has so many rows.
func (l labeler) join(op *exec.Join, conds []*expr.Expr, smallerSide float64) string {
	label := joinNames[op.Kind]
	if len(op.LeftKeys) == 0 && len(op.Alternatives) == 0 && smallerSide > 1 {
		label += " every pair"
	}
	if cond := expr.And(conds...); cond != nil {
		label += " on " + l.text(cond)
	}
	return label
}

func (l labeler) lookup(a logical.Attachment) string {
	return "look up " + l.text(a.Key) + " in " + l.text(a.Value)
}

// addKeys extends op's label by the keys that it sends to one more read.
func (l labeler) addKeys(op *exec.Bind, keys []*expr.Expr) {
	l.byNode[op] += " (" + l.list(keys) + ")"
}
