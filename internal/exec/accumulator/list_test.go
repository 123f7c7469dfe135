package accumulator

import (
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

func TestListsAreBounded(t *testing.T) {
	arrayAgg := expr.Aggregate{Name: "array_agg", Type: value.Type{Kind: value.Opaque}, Args: []*expr.Expr{expr.Column(0, value.Int8Type)}}
	l := newListing(arrayAgg, nil, &memory.Charge{})
	l.Grow(1)
	l.addedBytes, l.resultBytes = maxListBytes-1, maxListBytes-1
	addErr := l.Add([]int32{0}, []*value.Vector{value.Repeat(value.Int, value.OfInt(1), 1)})
	_, resultErr := l.Result(0)
	for step, err := range map[string]error{"Add": addErr, "Result": resultErr} {
		if err == nil || !strings.Contains(err.Error(), "array_agg exceed") {
			t.Errorf("%s: got error %v, want one about the size of array_agg", step, err)
		}
	}
}
