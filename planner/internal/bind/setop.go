package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// body binds one operand of a set operation. With copies, a UNION gains a
// column that counts the branches which gave each row.
func (b *binder) body(body syntax.Body, outer *scope, copies bool) (*relation, error) {
	defer b.ascend()
	if err := b.descend(); err != nil {
		return nil, err
	}
	if q, ok := body.(*syntax.Query); ok {
		return b.query(q, outer)
	}
	return b.bodyOrEscape(body, outer, func() (*relation, error) { return b.bodyHere(body, outer, copies) })
}

func (b *binder) bodyHere(body syntax.Body, outer *scope, copies bool) (*relation, error) {
	switch body := body.(type) {
	case *syntax.Unread:
		return nil, body.Err
	case *syntax.Select:
		return b.selectBlock(&syntax.Query{}, body, outer)
	case *syntax.Values:
		return b.values(body, outer)
	default:
		return b.setOp(body.(*syntax.SetOp), outer, copies)
	}
}

// operands lists the branches of a run of one kind of UNION.
func operands(op *syntax.SetOp) []syntax.Body {
	list := []syntax.Body{op.Right}
	for op.Op == "UNION" {
		left, ok := op.Left.(*syntax.SetOp)
		if !ok || left.Op != op.Op || left.All != op.All {
			break
		}
		op = left
		list = append(list, op.Right)
	}
	list = append(list, op.Left)
	slices.Reverse(list)
	return list
}

func intConst(n int) *expr.Expr { return expr.Const(value.OfInt(int64(n)), value.Int4Type) }

func (b *binder) setOp(op *syntax.SetOp, outer *scope, copies bool) (*relation, error) {
	all := &branches{}
	for i, operand := range operands(op) {
		mentions := b.selfMentions()
		if err := all.add(b, operand, outer); err != nil {
			return nil, err
		}
		subtracts := op.Op != "UNION" && op.All || op.Op == "EXCEPT" && i > 0
		if subtracts && b.selfMentions() > mentions && b.typed.Dialect == syntax.Postgres {
			return nil, b.misplacedMention("within " + op.Op)
		}
	}
	rel, err := all.union(b, op.Op)
	if err != nil {
		return nil, err
	}
	u, fields := rel.node.(*logical.Union), rel.fields
	if op.Op == "UNION" && op.All {
		return &relation{node: u, fields: fields}, nil
	}

	// The other operations group equal rows, and count where they came from.
	branch := b.columns.New("branch", value.Int4Type)
	u.IDs = append(u.IDs, branch.Index)
	for i := range u.Outputs {
		u.Outputs[i] = append(u.Outputs[i], intConst(i))
	}
	g := &grouping{binder: b, from: logical.JoinOf(u), strict: true}
	for i, f := range fields {
		if err := g.add(f.expr); err != nil {
			return nil, fmt.Errorf("%s: %w", op.Op, err)
		}
		fields[i].expr = g.results[f.expr.Key()]
	}
	if op.Op != "UNION" {
		n, err := b.intersectOrExcept(op, g, branch)
		return &relation{node: n, fields: fields}, err
	}
	if copies {
		count := expr.Aggregate{Name: "count", Type: value.Int8Type, Args: []*expr.Expr{branch}, Distinct: true}
		fields = append(fields, field{name: "copies", expr: g.call(count)})
	}
	return &relation{node: g.node(), fields: fields}, nil
}

// intersectOrExcept finishes INTERSECT or EXCEPT, whose branch is 0 on the left and 1 on
// the right.
func (b *binder) intersectOrExcept(op *syntax.SetOp, g *grouping, branch *expr.Expr) (logical.Node, error) {
	typed := typing.Builder{Dialect: syntax.Postgres}
	right := g.call(expr.Aggregate{Name: "sum", Type: value.Int8Type, Args: []*expr.Expr{branch}})
	left, err := typed.Binary("-", g.call(expr.Aggregate{Name: "count", Type: value.Int8Type}), right)
	if err != nil {
		return nil, err
	}
	var times *expr.Expr
	switch {
	case op.Op == "INTERSECT":
		times, err = typed.Call("least", []*expr.Expr{left, right})
	case op.All:
		times, err = typed.Binary("-", left, right)
	default:
		return &logical.Join{Inner: []logical.Node{g.node()}, Conds: []*expr.Expr{expr.Compare(expr.OpEq, right, intConst(0))}}, nil
	}
	if err != nil {
		return nil, err
	}
	if op.All {
		return &logical.Repeat{Input: g.node(), Times: times}, nil
	}
	return &logical.Join{Inner: []logical.Node{g.node()}, Conds: []*expr.Expr{expr.Compare(expr.OpGt, times, intConst(0))}}, nil
}

// unified gives each column of rows one type, in place, and numbers the columns.
func (b *binder) unified(what string, names []string, rows [][]*expr.Expr) ([]field, error) {
	if at := slices.IndexFunc(rows, func(row []*expr.Expr) bool { return len(row) != len(names) }); at >= 0 {
		return nil, fmt.Errorf("%s has %d columns in one part and %d in another", what, len(names), len(rows[at]))
	}
	fields := make([]field, len(names))
	for i, name := range names {
		column := make([]*expr.Expr, len(rows))
		for r, row := range rows {
			column[r] = row[i]
		}
		column, t, err := b.typed.Unify(what, column)
		if err != nil {
			return nil, err
		}
		for r, row := range rows {
			if row[i], err = b.readLiterals(column[r]); err != nil {
				return nil, err
			}
		}
		fields[i] = field{name: name, expr: b.columns.New(name, t)}
	}
	return fields, nil
}

func (b *binder) values(v *syntax.Values, outer *scope) (*relation, error) {
	all, constant := &branches{}, true
	for i := range v.Rows[0] {
		all.names = append(all.names, "column"+strconv.Itoa(i+1))
	}
	for _, row := range v.Rows {
		x := b.inClause(&scope{outer: outer}, "VALUES")
		exprs, err := x.bindAll(row)
		if err != nil {
			return nil, err
		}
		constant = constant && len(logical.ColumnsOf(exprs...)) == 0
		all.nodes = append(all.nodes, &logical.Join{Attached: x.subqueries})
		all.exprs = append(all.exprs, exprs)
	}
	rel, err := all.union(b, "VALUES")
	if err == nil && constant {
		rel.node = &logical.Values{Rows: all.exprs, IDs: rel.ids()}
	}
	return rel, err
}

// branches collects the operands of a set operation.
type branches struct {
	names []string
	nodes []logical.Node
	exprs [][]*expr.Expr
}

func (s *branches) add(b *binder, body syntax.Body, outer *scope) error {
	rel, err := b.body(body, outer, false)
	if err != nil {
		return err
	}
	if s.names == nil {
		s.names = rel.names()
	}
	var exprs []*expr.Expr
	for _, f := range rel.fields {
		exprs = append(exprs, cmp.Or(f.untyped, f.expr))
	}
	s.nodes = append(s.nodes, rel.node)
	s.exprs = append(s.exprs, exprs)
	return nil
}

// union returns all rows of the branches, whose node is a *union.
func (s *branches) union(b *binder, what string) (*relation, error) {
	fields, err := b.unified(what, s.names, s.exprs)
	rel := &relation{fields: fields}
	if err == nil {
		rel.node = &logical.Union{Branches: s.nodes, Outputs: s.exprs, IDs: rel.ids()}
	}
	return rel, err
}
