// Package sets has the kernels of the general functions that return rows: series, the
// elements of arrays, and the volatile functions, which return one row for each call.
package sets

import (
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// Functions holds the kernels by name.
var Functions = kernel.MergeTables(volatileFunctions, map[string]kernel.SetFunction{
	"generate_series":     {Open: series},
	"generate_subscripts": {Open: subscripts},
	"unnest":              {Open: unnest},
	"regexp_matches":      {Open: kernel.RegexpMatches},
	DistinctElements:      {Open: distinctElements},
	// one_row stands for an ordinary function in FROM, whose value it is given.
	"one_row": {SeesNulls: true, Open: func(c *kernel.Call) (kernel.NextRow, error) { return kernel.RowsOf(c.Args[0]), nil }},
})

// DistinctElements names the unnest that gives equal elements once.
const DistinctElements = "distinct_elements"

func unnest(c *kernel.Call) (kernel.NextRow, error) {
	a, err := c.Array(0)
	return kernel.RowsOf(a.Elements...), err
}

func distinctElements(c *kernel.Call) (kernel.NextRow, error) {
	a, err := c.Array(0)
	seen := map[string]bool{}
	var distinct []value.Value
	for _, v := range a.Elements {
		if key := string(value.AppendKey(nil, v)); !seen[key] {
			seen[key] = true
			distinct = append(distinct, v)
		}
	}
	return kernel.RowsOf(distinct...), err
}

// subscripts takes an array, a dimension, and perhaps whether to go backwards.
func subscripts(c *kernel.Call) (kernel.NextRow, error) {
	a, err := c.Env.SplitArray(c.Str(0))
	n := c.Args[1].Int
	if err != nil || n < 1 || n > int64(len(a.Dimensions)) {
		return kernel.RowsOf(), err
	}
	d := a.Dimensions[n-1]
	if c.IntOr(2, 0) != 0 {
		return integers(int64(d.Upper()), int64(d.Lower), -1), nil
	}
	return integers(int64(d.Lower), int64(d.Upper()), 1), nil
}
