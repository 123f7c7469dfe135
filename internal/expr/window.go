package expr

import "github.com/mediator/mediator/internal/value"

// WindowCall is a window function, or an aggregate with OVER. lag and lead have
// three Args: the value, the offset and the default.
type WindowCall struct {
	Aggregate
	Frame WindowFrame
}

// windowArities holds the fewest and the most arguments of each window function.
var windowArities = map[string][2]int{
	"row_number": {0, 0}, "rank": {0, 0}, "dense_rank": {0, 0}, "percent_rank": {0, 0}, "cume_dist": {0, 0},
	"ntile": {1, 1}, "lag": {1, 3}, "lead": {1, 3}, "first_value": {1, 1}, "last_value": {1, 1}, "nth_value": {2, 2},
}

// IsWindowFunction reports whether a function needs OVER.
func IsWindowFunction(name string) bool {
	_, ok := windowArities[name]
	return ok
}

// WindowArity returns the fewest and the most arguments of a window function.
func WindowArity(name string) (fewest, most int) {
	arity := windowArities[name]
	return arity[0], arity[1]
}

// Map is a copy of c with f applied to each of its expressions.
func (c WindowCall) Map(f func(*Expr) *Expr) WindowCall {
	c.Aggregate = c.Aggregate.Map(f)
	for _, bound := range []*FrameBound{&c.Frame.Start, &c.Frame.End} {
		if bound.Offset != nil {
			bound.Offset = f(bound.Offset)
		}
	}
	return c
}

// Exprs lists c's expressions.
func (c WindowCall) Exprs() []*Expr { return visitedBy(c.Map) }

// Fraction returns part divided by whole, as the result of percent_rank or cume_dist.
func (c WindowCall) Fraction(part, whole int) value.Value {
	return roundAsShown(float64(part)/float64(max(whole, 1)), c.Type.Scale)
}
