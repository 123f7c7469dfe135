// Package plan holds what the planner is given and what it returns, so that the engine
// and the planner need not know each other's insides.
//
// A Request goes in, and a Plan or a Write comes out. A Plan is a tree of operators
// whose leaves are slots. A slot is a place in Plan.Reads, and the Read there says where
// the leaf's rows come from. A plan is live if it reads only members, and no join index
// or snapshot.
package plan

import (
	"errors"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/internal/zone"
)

// ErrNoIndex is the failure of plan = index on a query that no index serves.
var ErrNoIndex = errors.New("plan = index, but no join index can answer this query")

// Request is all that a plan depends on, beside its statement.
type Request struct {
	Dialect syntax.Dialect
	// Collation orders text where no COLLATE names one. Empty means code points.
	Collation string
	// Resolve finds what a name in FROM means.
	Resolve func(syntax.Name) (Relation, error)
	// Tables lists the names in the statement's FROMs, whose columns' types a cast may name.
	Tables []syntax.Name
	// LiteralZone gives the zone in which a view that is being created reads its literals.
	LiteralZone func() *zone.Zone
	// Args holds the types of the statement's arguments.
	Args []value.Type
	// Arrays says where in Args the elements of each array argument follow.
	Arrays map[int]Span
	// Default is the member that gets a subquery without tables, or nil.
	Default *member.Member
	// Probe, if set, describes an expression or a subquery that only its member can compute.
	Probe func(member.Probe) (schema.Column, error)
	// Indexes lists the join indexes that may be read. With ForceIndex, one must be.
	Indexes    []*indexdef.Definition
	ForceIndex bool
	// Memory, if set, is charged for the plan.
	Memory *memory.Account
	// Current reports whether the statement accepts no staleness of an index.
	Current func(*indexdef.Definition) bool
	// Bands, if set, says that tables are read from snapshots. It has the band of each
	// member's snapshot, by the member's name.
	Bands map[string]Band
	// Perspective is config.Projection, config.Scalar or neither. Variant asks
	// for every group of a scalar query, in no order.
	Perspective string
	Variant     bool
}

// Span is a run of arguments that are the elements of an array.
type Span struct {
	First, Count int
	// Shaped is set if the array has bounds of its own, or several dimensions.
	Shaped bool
}

// Band says how near a snapshot is to the time that a query asks for.
type Band struct {
	// Inner is set if it is near enough to be joined as it is.
	Inner bool
	// Rank orders the snapshots to start a join from, the lowest first.
	Rank int
}

// Relation is a member's table, one of the mediator's own tables (which has no
// Member), or a mediator view in the dialect it was written in.
type Relation struct {
	Member  *member.Member
	Table   *schema.Table
	View    *syntax.CreateView
	Dialect syntax.Dialect
	// LiteralZone gives the zone in which a view's literals without an offset are read.
	LiteralZone func() *zone.Zone
}

// Plan is a planned query. It is immutable, and many statements may run it.
type Plan struct {
	Root    exec.Node
	Columns []Column
	// Reads says what each of Root's slots reads.
	Reads []Read
	// Unindexed says why an index that matches is not used.
	Unindexed string
	Guess     *Guess
	// LiveBeatsPoll is set when running live costs less than the Index's wait for a poll.
	LiveBeatsPoll bool
	// Under the scalar perspective, Ranged lists the aggregate columns, and the
	// last Hidden columns are the keys of the groups.
	Ranged []int
	Hidden int
	// OneOff is set when it holds only for the arguments that it was made with.
	OneOff bool
	// UsesLabels is set when it depends on the order of an enum's labels.
	UsesLabels bool
	// Labels and Notes are for EXPLAIN.
	Labels map[exec.Node]string
	Notes  []string
}

// Column is one result column.
type Column struct {
	Name string
	Type value.Type
	// NotNull is set if no value can be NULL.
	NotNull bool
	// Undeclared is set if the length, precision and scale of Type are not reported.
	Undeclared bool
}

// Guess marks a plan that reads only the first rows of the table it sorts by,
// hoping that enough of them survive the joins. Its answer stands if it has
// Count rows, or if the read in Slot was not cut short. That read's limit is
// one more argument, after the statement's own.
type Guess struct {
	Slot int
	// Count is the query's LIMIT, and Need that plus its OFFSET.
	Count, Need *expr.Expr
	// Factor estimates how many rows must be read for each that survives.
	Factor float64
	// Otherwise is the plan without a guess.
	Otherwise *Plan
}
