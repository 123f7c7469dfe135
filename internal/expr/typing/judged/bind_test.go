package judged

import (
	"errors"
	"fmt"
	"testing"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/syntax/parse"
	"github.com/mediator/mediator/internal/value"
)

// binder builds expressions from SQL text, as the planner does.
type binder struct {
	typing.Builder
	names map[string]*expr.Expr
	args  []value.Type
}

func parseExpr(t testing.TB, d syntax.Dialect, text string) syntax.Expr {
	t.Helper()
	outlined, err := outline.Scan("SELECT "+text, d)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	statement, err := parse.Statement(outlined)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return statement.(*syntax.Query).Body.(*syntax.Select).Items[0].Expr
}

func (b binder) must(t testing.TB, text string) *expr.Expr {
	t.Helper()
	e, err := b.settled(parseExpr(t, b.Dialect, text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return e
}

func (b binder) settled(e syntax.Expr) (*expr.Expr, error) {
	return b.with(func(a []*expr.Expr) (*expr.Expr, error) { return b.Settle(a[0]) }, false, e)
}

func (b binder) with(build func([]*expr.Expr) (*expr.Expr, error), not bool, operands ...syntax.Expr) (*expr.Expr, error) {
	args := make([]*expr.Expr, len(operands))
	for i, operand := range operands {
		var err error
		if args[i], err = b.bind(operand); err != nil {
			return nil, err
		}
	}
	e, err := build(args)
	if err == nil && not {
		e = expr.Not(e)
	}
	return e, err
}

func (b binder) bind(e syntax.Expr) (*expr.Expr, error) {
	switch e := e.(type) {
	case nil:
		return nil, nil
	case *syntax.ColumnRef:
		if named := b.names[e.Name.Last().Text]; named != nil {
			return named, nil
		}
		return nil, errors.New("unknown column " + e.Name.String())
	case *syntax.Literal:
		return b.Literal(e)
	case *syntax.Param:
		return expr.Param(e.Index, b.args[e.Index]), nil
	case *syntax.Unary:
		return b.with(func(a []*expr.Expr) (*expr.Expr, error) { return b.Unary(e.Op, a[0]) }, false, e.Arg)
	case *syntax.Binary:
		return b.with(func(a []*expr.Expr) (*expr.Expr, error) { return b.Binary(e.Op, a[0], a[1]) }, false, e.Left, e.Right)
	case *syntax.Is:
		return b.with(func(a []*expr.Expr) (*expr.Expr, error) { return b.Is(a[0], e.What, e.Not) }, false, e.Arg)
	case *syntax.Between:
		return b.with(func(a []*expr.Expr) (*expr.Expr, error) { return b.Between(a[0], a[1], a[2]) }, e.Not, e.Arg, e.Low, e.High)
	case *syntax.Like:
		return b.with(func(a []*expr.Expr) (*expr.Expr, error) { return b.Like(a[0], a[1], a[2], e.Fold) }, e.Not, e.Arg, e.Pattern, e.Escape)
	case *syntax.In:
		return b.with(func(a []*expr.Expr) (*expr.Expr, error) { return b.In(a[0], a[1:]) }, e.Not, append([]syntax.Expr{e.Arg}, e.List...)...)
	case *syntax.Cast:
		return b.with(func(a []*expr.Expr) (*expr.Expr, error) { return b.Cast(a[0], e.Type) }, false, e.Arg)
	case *syntax.Collate:
		return b.with(func(a []*expr.Expr) (*expr.Expr, error) { return b.Collate(a[0], e.Collation) }, false, e.Arg)
	case *syntax.Call:
		return b.with(func(a []*expr.Expr) (*expr.Expr, error) { return b.Call(e.Name, a) }, false, e.Args...)
	case *syntax.Array:
		return b.with(b.Array, false, e.Items...)
	case *syntax.Row:
		return b.with(func(a []*expr.Expr) (*expr.Expr, error) { return b.Row(nil, nil, a) }, false, e.Items...)
	case *syntax.Field:
		return b.with(func(a []*expr.Expr) (*expr.Expr, error) { return b.Field(a[0], e.Name.Text) }, false, e.Arg)
	case *syntax.Quantified:
		return b.with(func(a []*expr.Expr) (*expr.Expr, error) { return b.Quantified(e.Op, e.All, a[0], a[1]) }, false, e.Arg, e.Array)
	case *syntax.Subscripted:
		operands := []syntax.Expr{e.Arg}
		for _, s := range e.Subscripts {
			operands = append(operands, s.Low, s.High)
		}
		return b.with(func(a []*expr.Expr) (*expr.Expr, error) {
			var subscripts []typing.Subscript
			for i, s := range e.Subscripts {
				subscripts = append(subscripts, typing.Subscript{Low: a[1+2*i], High: a[2+2*i], Slice: s.Slice})
			}
			return b.Subscripted(a[0], subscripts)
		}, false, operands...)
	case *syntax.Case:
		n := len(e.Whens)
		operands := make([]syntax.Expr, 2*n)
		for i, when := range e.Whens {
			operands[i], operands[n+i] = when.Cond, when.Result
		}
		return b.with(func(a []*expr.Expr) (*expr.Expr, error) { return b.Case(a[:n], a[n:2*n], a[2*n]) }, false, append(operands, e.Else)...)
	}
	return nil, fmt.Errorf("cannot bind %T", e)
}
