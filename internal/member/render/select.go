package render

import (
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
)

// Select is a read from one member. Its result is Output, then Aggregates.
// Expressions without columns are computed here and sent as values.
type Select struct {
	From  []From
	Where []*expr.Expr
	// Keys are columns that must match one of the key rows given when it runs.
	Keys   []*expr.Expr
	Output []*expr.Expr
	// Grouped makes Output the GROUP BY list.
	Grouped    bool
	Aggregates []expr.Aggregate
	Order      []expr.SortKey
	Limit      *expr.Expr // a constant Int, or nil; NULL means no limit
	// Lock applies to the rows read, of every table.
	Lock syntax.Lock
}

// From is one table of a Select, joined to those before it. Expressions call
// its i-th column First+i.
type From struct {
	Table *schema.Table
	First int
	// Left makes it a LEFT JOIN. An inner join's conditions are in On or Where.
	Left bool
	On   []*expr.Expr
}

// Fit says how well a member can compute an expression.
type Fit uint8

// The fits.
const (
	// Unfit expressions must be computed by the mediator.
	Unfit Fit = iota
	// Superset conditions let through at least the right rows in the member. The mediator checks
	// them again.
	Superset
	// Exact expressions give the same values in the member as in the mediator.
	Exact
)
