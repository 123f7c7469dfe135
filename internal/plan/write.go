package plan

import (
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// Write is a planned INSERT, UPDATE or DELETE. One of Insert, Direct and Keyed
// is set.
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
	// Returning computes Columns from each row written. Back lists the table's columns
	// that it needs.
	Returning []*expr.Expr
	Columns   []Column
	Back      []int
}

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
