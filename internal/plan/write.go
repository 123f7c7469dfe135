package plan

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// Writes is a planned statement that writes one member. Its last part is the main statement,
// and any others are CTEs, in their order.
type Writes struct{ Parts []Part }

// Part is either a Write or a Query.
type Part struct {
	Write *Write
	Query *Plan
	// Rows stands for a CTE's result, which later parts read with an OwnRead.
	Rows *schema.Table
}

// Source returns the plan that p reads by, or nil.
func (p Part) Source() *Plan {
	if p.Write != nil {
		return p.Write.Source
	}
	return p.Query
}

// Reads lists what p reads.
func (p Part) Reads() []Read { return slices.Collect(ReadsOf[Read](p.Source())) }

// Columns describes p's result. It is nil for a write without RETURNING.
func (p Part) Columns() []Column {
	if p.Write != nil {
		return p.Write.Columns
	}
	return p.Query.Columns
}

// Write is a planned write of one table. One of Insert, Direct, Keyed and Merge is set.
//
// Expressions on a stored row call the table's i-th column i, and number the
// values that go with the row from there on.
type Write struct {
	Member *member.Member
	Table  *schema.Table
	// Source, if set, finds what to write.
	Source *Plan
	Insert *Insert
	// Direct is an UPDATE or DELETE that the member does by itself.
	Direct *dml.Edit
	Keyed  *Keyed
	Merge  *Merge
	// Returning computes Columns from each row written. Back lists the table's columns
	// that it needs.
	Returning []*expr.Expr
	Columns   []Column
	Back      []int
	// Volatile lists the volatile calls of Returning. Their results come between the row's
	// columns and the values that go with it.
	Volatile []expr.SetCall
}

// Inserts reports whether w may add rows.
func (w *Write) Inserts() bool { return w.Insert != nil || w.Merge.has(syntax.MergeInsert) }

// Deletes reports whether w may delete rows.
func (w *Write) Deletes() bool {
	return (w.Direct != nil || w.Keyed != nil) && w.Updated() == nil || w.Merge.has(syntax.MergeDelete)
}

// Updated lists the columns that w may change in stored rows.
func (w *Write) Updated() []int {
	switch {
	case w.Direct != nil:
		return w.Direct.Columns
	case w.Keyed != nil:
		return w.Keyed.Set.Columns
	case w.Merge != nil:
		return w.Merge.Columns(syntax.MergeUpdate)
	case w.Insert.Conflict != nil:
		return w.Insert.Conflict.Set.Columns
	}
	return nil
}

// ChangesStored reports whether w may update or delete rows.
func (w *Write) ChangesStored() bool { return w.Updated() != nil || w.Deletes() }

// Assignments gives Columns their Values. A nil value stands for DEFAULT.
type Assignments struct {
	Columns []int
	Values  []*expr.Expr
	// Copies maps a column that is only assigned a column of the stored row to that column.
	// The two may be the same.
	Copies map[int]int
}

// Insert inserts Rows, computed from each row of Source if there is one. A nil
// value stands for DEFAULT.
type Insert struct {
	Columns  []int
	Rows     [][]*expr.Expr
	Conflict *Conflict
}

// Conflict says what becomes of a row that repeats a unique key. The row that
// was proposed goes with the stored one.
type Conflict struct {
	// Keys are the unique keys that can conflict, in order. With Any, so can keys that
	// the table's description lacks.
	Keys [][]int
	Any  bool
	// Set has no columns when the row is skipped.
	Set   Assignments
	Where *expr.Expr
	// Volatile lists the volatile calls of Set and Where. Their results follow the proposed row.
	Volatile []expr.SetCall
	// Reads lists the stored columns that are needed.
	Reads []int
	// Proposed lists the columns of the proposed row that are needed.
	Proposed []int
	// TellsID is set by MySQL's id = LAST_INSERT_ID(id).
	TellsID bool
}

// Keyed updates the rows that Source finds or, if Set has no columns, deletes
// them. Source yields the table's columns in Reads, then values of the types in
// Extra, which go with the row.
type Keyed struct {
	Reads []int
	Extra []value.Type
	Set   Assignments
	// Ordered is set when the order of the rows counts.
	Ordered bool
}

// Merge gives each row of Source to one of Clauses. Source yields that clause's position,
// or NULL for none, then the matched row's columns in Key, then whatever else the clauses
// read. Their values are computed from the row of Source.
type Merge struct {
	Key     []int
	Clauses []MergeClause
}

// MergeClause is one WHEN of a MERGE. Set has the values of an update or an insert.
type MergeClause struct {
	Action syntax.MergeAction
	Set    Assignments
}

// has reports whether a clause takes the action. m may be nil.
func (m *Merge) has(action syntax.MergeAction) bool {
	return m != nil && slices.ContainsFunc(m.Clauses, func(c MergeClause) bool { return c.Action == action })
}

// Columns lists the columns to which the clauses of one action assign.
func (m *Merge) Columns(action syntax.MergeAction) (columns []int) {
	for _, c := range m.Clauses {
		if c.Action == action {
			columns = append(columns, c.Set.Columns...)
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}
