package treetest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

// Format prints a tree with one node on each line, indented under its parent. A column
// that is no table's own is followed by its number, since several may share a label.
func Format(q *logical.Query) string {
	p := &printer{columns: q.Columns}
	p.line(0, "select "+p.list(q.Outputs))
	p.node(1, q.Root)
	return p.out.String()
}

type printer struct {
	columns *logical.ColumnTable
	out     strings.Builder
}

func (p *printer) line(depth int, text string) {
	fmt.Fprintf(&p.out, "%s%s\n", strings.Repeat("  ", depth), text)
}

func (p *printer) node(depth int, n logical.Node) {
	p.line(depth, p.heading(n))
	j, ok := n.(*logical.Join)
	if !ok {
		for _, in := range n.Inputs() {
			p.node(depth+1, in)
		}
		return
	}
	for _, in := range j.Inner {
		p.node(depth+1, in)
	}
	for _, a := range j.Attached {
		p.line(depth+1, p.attachment(a))
		if a.Expansion == nil {
			p.node(depth+2, a.Right)
		}
	}
}

func (p *printer) heading(n logical.Node) string {
	switch n := n.(type) {
	case *logical.Scan:
		return "scan " + n.Table.Name
	case *logical.IndexScan:
		return "index " + n.Index.Name + p.clause("where", n.Conds...) + p.clause("if", n.Guards...)
	case *logical.Values:
		return "values " + p.ids(n.IDs) + p.rows(n.Rows)
	case *logical.DomainScan:
		return "domain " + p.ids(n.IDs)
	case *logical.WorkScan:
		return "last round " + p.ids(n.IDs)
	case *logical.SharedScan:
		return "shared " + n.Of.Name + " " + p.ids(n.IDs)
	case *logical.Join:
		return "join" + p.clause("where", n.Conds...) + p.clause("fixed", p.columns.Refs(n.Fixed.Sorted())...)
	case *logical.FullJoin:
		return "full join" + p.clause("on", n.Conds...)
	case *logical.Filter:
		return "filter " + p.list(n.Conds)
	case *logical.Compute:
		return "compute " + p.ids(n.IDs) + p.clause("as", n.Values...)
	case *logical.Aggregate:
		return "aggregate " + p.ids(slices.Concat(n.GroupIDs, n.CallIDs)) + p.clause("by", n.Groups...)
	case *logical.Window:
		return "window " + p.ids(n.IDs) + p.clause("for each", n.Partition...) + p.order(n.Order)
	case *logical.Union:
		return "union " + p.ids(n.IDs) + p.rows(n.Outputs)
	case *logical.Recursion:
		return "recursion " + p.ids(n.IDs) + p.clause("distinct by", n.Keys...)
	case *logical.Repeat:
		return "repeat " + p.text(n.Times)
	case *logical.Top:
		return "top" + p.order(n.Order) + p.clause("limit", n.Limit) + p.clause("offset", n.Offset)
	case *logical.Dependent:
		return "dependent " + p.ids(n.IDs)
	default:
		panic(logical.Unexpected(n))
	}
}

func (p *printer) attachment(a logical.Attachment) string {
	switch {
	case a.Kind == exec.Mark:
		return "look up " + p.text(a.Key) + " in " + p.text(a.Value)
	case a.Expansion != nil:
		return "expand " + p.ids(a.Expansion.IDs)
	case a.Single:
		return "attach one row" + p.clause("on", a.Conds...)
	}
	return "attach" + p.clause("for each", a.Outer...) + p.clause("on", a.Conds...)
}

func (p *printer) text(e *expr.Expr) string {
	return e.Format(func(id int) string {
		c := p.columns.At(id)
		if c.Scan != nil {
			return c.Label
		}
		return fmt.Sprintf("%s#%d", c.Label, id)
	})
}

func (p *printer) list(exprs []*expr.Expr) string { return "[" + logical.ListText(exprs, p.text) + "]" }

func (p *printer) ids(ids []int) string { return p.list(p.columns.Refs(ids)) }

// clause prints exprs after a word. It prints nothing for none, or for a nil one.
func (p *printer) clause(word string, exprs ...*expr.Expr) string {
	if len(exprs) == 0 || exprs[0] == nil {
		return ""
	}
	return " " + word + " " + p.list(exprs)
}

func (p *printer) rows(rows [][]*expr.Expr) string {
	text := " of"
	for _, row := range rows {
		text += " " + p.list(row)
	}
	return text
}

func (p *printer) order(order []expr.SortKey) string {
	if len(order) == 0 {
		return ""
	}
	return " order [" + logical.OrderText(order, p.text) + "]"
}
