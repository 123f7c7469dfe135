package exec

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

type oneBatch struct{ rows *value.Batch }

func (s oneBatch) Open(context.Context, *value.Batch) (Iterator, error) { return Batches(s.rows), nil }

// The context ends while the only batch is computed, so no operator can notice it.
func TestExpressionsStopWithinABatch(t *testing.T) {
	arrayType := value.Type{Kind: value.Opaque, Parts: &value.Parts{Form: value.ArrayForm, Element: value.Int8Type}}
	array := expr.Const(value.Value{Kind: value.Opaque, Str: "{" + strings.Repeat("1,", value.BatchRows) + "1}"}, arrayType)
	sum := &expr.Expr{Op: expr.OpAdd, Type: value.Int8Type, Args: []*expr.Expr{{Op: expr.OpColumn, Type: value.Int8Type}, expr.Param(0, value.Int8Type)}}
	rows := &value.Batch{N: 4, Cols: []*value.Vector{{Kind: value.Int, Ints: []int64{1, 2, 3, 4}}}}
	compare := func(op expr.Op) *expr.Expr {
		body := &expr.Expr{Op: op, Type: value.BoolType, Args: []*expr.Expr{sum, expr.ElementOf(array)}}
		return expr.Each(expr.EachAny, value.BoolType, array, body)
	}
	for name, e := range map[string]*expr.Expr{
		"call":   expr.Call("array_element", value.Int8Type, array, sum),
		"walk":   compare(expr.OpLt),
		"search": compare(expr.OpEq),
	} {
		ctx, cancel := context.WithCancel(t.Context())
		env := &expr.Env{Args: make([]value.Value, 1), Encode: func(int, value.Type) (value.Value, error) {
			cancel()
			return value.OfInt(1), nil
		}}
		it, err := Open(ctx, &Project{Input: &Scan{}, Exprs: []*expr.Expr{e}}, Inputs{Sources: []Source{oneBatch{rows}}, Env: env})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := it.Next(); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: the error is %v, want that of the context", name, err)
		}
		it.Close()
	}
}
