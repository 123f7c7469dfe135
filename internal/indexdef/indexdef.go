// Package indexdef describes join indexes and the work done on them. The
// planner writes these descriptions and package scrub carries them out. All
// are immutable once made.
//
// A join index stores the result of an inner join of tables. Each table is a relation
// of the index. Each row of the result is a tuple, which holds the key of a row of every
// relation, and any included columns. The index's position is the point in each member's
// changes up to which it is right. To scrub a member's answer is to undo the changes
// since that position, so that the answer agrees with the index.
package indexdef

import (
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/zone"
)

// Definition is a join index, bound to its tables as they are now.
type Definition struct {
	Name      string
	Relations []Relation
	// Conds holds the join conditions and filters.
	Conds []*expr.Expr
	// Zone is the time zone of Conds, or nil if they depend on none.
	Zone *zone.Zone
	// Build computes all tuples.
	Build Program
	// Tuples estimates their number.
	Tuples float64
}

// Relation is one table of the join. Conds call its i-th column First+i.
type Relation struct {
	Member *member.Member
	Table  *schema.Table
	First  int
	// Stored lists the columns that the index holds: the key, then the included.
	Stored []int
	// Watched lists Stored, then the other columns that Conds read. A change
	// to no such column is ignored.
	Watched []int
	// Extend computes the tuples of new rows, given by their Watched columns.
	Extend Program
	// Probe looks up rows by their keys, to see whether they are still there.
	Probe *Fetch
}

// Program is a plan that yields the Stored columns of each relation in turn.
type Program struct {
	Root exec.Node
	// Fetches has an entry for each slot; nil stands for the new rows.
	Fetches []*Fetch
}

// Fetch is a read of one relation, to be scrubbed to the index's position.
type Fetch struct {
	Relation int
	Query    *member.Query
	// Columns lists the table's columns that Query returns, the key first.
	// The fields below refer to them by position.
	Columns []int
	// Filter holds the conditions on its rows, and Recheck those of them that
	// the member does not apply exactly. Either may be nil.
	Filter, Recheck *expr.Expr
	// Keys lists the columns that the given keys must match.
	Keys []int
	// MaxKeys is the most keys worth sending; past it the table is scanned.
	MaxKeys int
}

// Scan is how one query reads an index.
type Scan struct {
	Index *Definition
	// Guards are constant conditions that are all true when, with the given
	// arguments, the query's filter implies the index's.
	Guards []*expr.Expr
	// Access has an entry for each relation.
	Access []Access
	Top    *Top
	Output []Output
}

// Access says how one relation narrows the tuples and what it is asked.
type Access struct {
	// Stored is a condition on the Stored columns, by position, or nil.
	Stored *expr.Expr
	// Bounds limit some of those columns, in order. Stored implies them, and they only
	// make the search faster.
	Bounds []Bounds
	// Fetch is nil when the index holds all that is needed. If First, it runs
	// at once and its rows narrow the tuples. Otherwise it runs when they are
	// known, by key and with no filter, so that a missing row shows.
	Fetch *Fetch
	First bool
	// Residual is a condition on the rows fetched by key, or nil.
	Residual *expr.Expr
}

// Bounds is the range of the stored column at a position.
type Bounds struct {
	Position int
	expr.Range
}

// Top says that only the first Count tuples are needed, in the order of a
// relation's first key column, ties included.
type Top struct {
	Relation int
	Desc     bool
	Count    *expr.Expr
}

// Output is one result column: a position in a relation's Fetch or in its
// Stored columns.
type Output struct {
	Relation, Position int
	Fetched            bool
}
