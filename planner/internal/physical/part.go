package physical

import (
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

// part is a node's result while it is being planned.
type part struct {
	// remote is set while a member's read may still take over work. Otherwise stream is.
	remote *remote
	stream stream
	// columns holds those that it can yield, and rows estimates its rows.
	columns logical.ColumnSet
	rows    float64
}

// stream is an operator, and the column that each of its positions holds.
type stream struct {
	node exec.Node
	ids  []int
}

func (s stream) part(rows float64) *part {
	return &part{stream: s, columns: logical.SetOf(s.ids...), rows: rows}
}

// locate rewrites e from column numbers to positions in s.
func (s stream) locate(e *expr.Expr) *expr.Expr {
	if e == nil {
		return nil
	}
	return e.MapColumns(func(id int) int { return slices.Index(s.ids, id) })
}

func (s stream) locateAll(exprs []*expr.Expr) []*expr.Expr { return logical.MapExprs(exprs, s.locate) }

// partsOf lists the parts whose columns e reads.
func partsOf(parts []*part, e *expr.Expr) []int {
	var read []int
	ids := e.Columns()
	for i, in := range parts {
		if slices.ContainsFunc(ids, in.columns.Has) {
			read = append(read, i)
		}
	}
	return read
}

// linkedParts gives each part a number, which it shares with the parts that
// equalities among conds link it to.
func linkedParts(parts []*part, conds []*expr.Expr) []int {
	group := make([]int, len(parts))
	for i := range group {
		group[i] = i
	}
	for _, c := range conds {
		pair := partsOf(parts, c)
		if c.Op != expr.OpEq || len(pair) != 2 {
			continue
		}
		to, from := group[pair[0]], group[pair[1]]
		for i := range group {
			if group[i] == from {
				group[i] = to
			}
		}
	}
	return group
}
