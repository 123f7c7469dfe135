package logical

import (
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// Expansion calls functions that return rows, once for each row of an attachment's left
// side. Their rows are put side by side, and the shorter are filled up with NULLs.
type Expansion struct {
	Calls []expr.SetCall
	// IDs are the columns of all Calls in turn. Ordinal numbers the rows of one left row, from 1.
	IDs     []int
	Ordinal int
}

// Expand returns the attachment that makes the calls. It drops a left row for which they
// give no row, unless they are volatile and so always give one.
func Expand(columns *ColumnTable, calls ...expr.SetCall) Attachment {
	e := &Expansion{Calls: calls}
	for _, call := range calls {
		for _, t := range call.Types {
			e.IDs = append(e.IDs, columns.New(columns.Format(call.AsExpr()), t).Index)
		}
	}
	e.Ordinal = columns.New("ordinality", value.Int8Type).Index
	a := Attachment{Kind: exec.Inner, Right: &Join{}, Expansion: e}
	if !slices.ContainsFunc(calls, func(c expr.SetCall) bool { return !c.Volatile() }) {
		a.Kind = exec.Left
	}
	return a
}

// Alone returns the rows of an expansion as a node, which no join merges with its own inputs.
func (a Attachment) Alone() Node { return &Compute{Input: &Join{Attached: []Attachment{a}}} }

// DropsRows reports whether a may lose a row of its left side, as only an expansion can.
func (a Attachment) DropsRows() bool { return a.Expansion != nil && a.Kind == exec.Inner }

// Volatile reports whether a calls a volatile function. It must then stay where it is,
// since another place would have other rows to call it for.
func (a Attachment) Volatile() bool {
	return a.Expansion != nil && slices.ContainsFunc(a.Expansion.Calls, expr.SetCall.Volatile)
}

// IsVolatile reports whether n may give other rows each time that it is computed. It leaves
// out the subqueries that are computed once for the statement.
func IsVolatile(n Node) bool {
	j, ok := n.(*Join)
	if !ok {
		return slices.ContainsFunc(n.Inputs(), IsVolatile)
	}
	return slices.ContainsFunc(j.Inner, IsVolatile) || slices.ContainsFunc(j.Attached, func(a Attachment) bool {
		return a.Volatile() || !a.Single && a.Kind != exec.Mark && IsVolatile(a.Right)
	})
}

// CallsVolatile is IsVolatile, but also counts the subqueries in n's expressions.
func CallsVolatile(n Node) (found bool) {
	Walk(n, func(n Node) {
		if j, ok := n.(*Join); ok && slices.ContainsFunc(j.Attached, Attachment.Volatile) {
			found = true
		}
	})
	return found || IsVolatile(n)
}

// args lists the arguments of all calls. e may be nil.
func (e *Expansion) args() (all []*expr.Expr) {
	if e != nil {
		for _, call := range e.Calls {
			all = append(all, call.Args...)
		}
	}
	return all
}

func (e *Expansion) mapArgs(f func(*expr.Expr) *expr.Expr) *Expansion {
	out := *e
	out.Calls = slices.Clone(e.Calls)
	for i, call := range e.Calls {
		out.Calls[i] = call.Map(f)
	}
	return &out
}
