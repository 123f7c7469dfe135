package planner

import (
	"maps"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// delivered is t as a server of the application's dialect would have it. A type
// that comes from a member of that dialect is so already.
func (b *binder) delivered(t value.Type) value.Type {
	native := slices.ContainsFunc(b.scans, func(s *scan) bool {
		return s.member != nil && s.member.Name == t.Home && s.member.Syntax == b.req.Dialect
	})
	if t.Name == "" || !native && t.Kind != value.Opaque {
		return b.typed.Translated(t)
	}
	return t
}

// filled lists columns of n that are never NULL.
func (b *binder) filled(n node) columnSet {
	set := columnSet{}
	add := func(ids []int, exprs []*expr.Expr, input columnSet) {
		for i, e := range exprs {
			set[ids[i]] = neverNull(e, input)
		}
	}
	switch n := n.(type) {
	case *scan:
		for i, c := range n.table.Columns {
			// A band join may lack a table's row, and a zero date may be read as NULL.
			zeroes := c.Type.Kind.IsCalendar() && n.member != nil && n.member.Syntax != b.req.Dialect
			set[n.first+i] = c.NotNull && !n.optional && !zeroes && b.req.Perspective == ""
		}
	case *join:
		for _, input := range n.inputs {
			maps.Copy(set, b.filled(input))
		}
	case *top:
		return b.filled(n.input)
	case *window:
		return b.filled(n.input)
	case *compute:
		set = b.filled(n.input)
		add(n.ids, n.exprs, set)
	case *aggregate:
		add(n.groupIDs, n.groups, b.filled(n.input))
		for i, call := range n.calls {
			set[n.callIDs[i]] = call.Name == "count" && b.req.Perspective == ""
		}
	}
	return set
}

func neverNull(e *expr.Expr, filled columnSet) bool {
	switch e.Op {
	case expr.OpColumn:
		return filled[e.Index]
	case expr.OpConst:
		return !e.Value.IsNull()
	case expr.OpIsNull, expr.OpSame:
		return true
	case expr.OpCast:
		if e.Type.Kind.IsCalendar() || e.Type.Kind == value.Time {
			return false
		}
	case expr.OpAnd, expr.OpOr, expr.OpNot, expr.OpEq, expr.OpNe, expr.OpLt, expr.OpLe, expr.OpGt, expr.OpGe,
		expr.OpIn, expr.OpAdd, expr.OpSub, expr.OpMul:
	default:
		return false
	}
	return !slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return !neverNull(arg, filled) })
}
