package logical

import (
	"maps"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
)

// leaf gives a node without inputs or expressions the methods that say so.
type leaf struct{}

// Inputs implements Node.
func (leaf) Inputs() []Node { return nil }

// Exprs implements Node.
func (leaf) Exprs() []*expr.Expr { return nil }

// Scan reads a table, whose i-th column has the number First+i.
type Scan struct {
	leaf
	// Member is nil for the mediator's own tables.
	Member *member.Member
	Table  *schema.Table
	First  int
	// Snapshot is set when the table is read from a snapshot.
	Snapshot bool
	Lock     syntax.Lock
	// Capacity is how many column numbers it has. Those past the table's own are
	// kept for expressions that the member computes.
	Capacity int
	// Optional is set once binding has passed an outer join that may fill the
	// table's columns with NULLs.
	Optional bool
}

// Locked reports whether s locks the rows that it reads.
func (s *Scan) Locked() bool { return s.Lock != syntax.Lock{} }

// IDs returns the numbers of the table's columns at the given positions.
func (s *Scan) IDs(positions []int) []int {
	ids := make([]int, len(positions))
	for i, at := range positions {
		ids[i] = s.First + at
	}
	return ids
}

// AppendPositions returns a copy of list, followed by the positions of the table's
// columns that are among ids and not in list.
func (s *Scan) AppendPositions(list []int, ids ColumnSet) []int {
	list = slices.Clone(list)
	for at := range s.Table.Columns {
		if ids[s.First+at] && !slices.Contains(list, at) {
			list = append(list, at)
		}
	}
	return list
}

// KeyAnd lists the positions of the table's key, then of its other columns among ids.
func (s *Scan) KeyAnd(ids ColumnSet) []int { return s.AppendPositions(s.Table.Key, ids) }

// Columns implements Node.
func (s *Scan) Columns() ColumnSet {
	set := make(ColumnSet, len(s.Table.Columns))
	for i := range s.Table.Columns {
		set[s.First+i] = true
	}
	return set
}

// WithInputs implements Node.
func (s *Scan) WithInputs([]Node) Node { return s }

// IndexScan reads the inner join of some tables through a join index. Only rewriting
// makes one.
type IndexScan struct {
	leaf
	Index *indexdef.Definition
	// Scans has the query's table for each of the index's relations.
	Scans []*Scan
	// Known are the index's own conditions, over the query's columns. Conds are the
	// query's conditions on these tables that remain to be checked.
	Known, Conds []*expr.Expr
	// Guards are constant conditions. The index holds all the rows needed only if
	// they are true for the statement's arguments.
	Guards []*expr.Expr
}

// Columns implements Node.
func (s *IndexScan) Columns() ColumnSet {
	set := ColumnSet{}
	for _, table := range s.Scans {
		maps.Copy(set, table.Columns())
	}
	return set
}

// Exprs implements Node.
func (s *IndexScan) Exprs() []*expr.Expr { return slices.Concat(s.Known, s.Conds, s.Guards) }

// WithInputs implements Node.
func (s *IndexScan) WithInputs([]Node) Node { return s }

// Values yields rows of constants as the columns IDs.
type Values struct {
	leaf
	Rows [][]*expr.Expr
	IDs  []int
}

// Columns implements Node.
func (v *Values) Columns() ColumnSet { return SetOf(v.IDs...) }

// Exprs implements Node.
func (v *Values) Exprs() []*expr.Expr { return slices.Concat(v.Rows...) }

// WithInputs implements Node.
func (v *Values) WithInputs([]Node) Node { return v }

// DomainScan yields the domain of the Attachment that has the same Domain. Each row
// has the number of a combination, then its values.
type DomainScan struct {
	leaf
	Domain int
	IDs    []int
}

// Columns implements Node.
func (s *DomainScan) Columns() ColumnSet { return SetOf(s.IDs...) }

// WithInputs implements Node.
func (s *DomainScan) WithInputs([]Node) Node { return s }

// WorkScan yields the rows that the Recursion around it yielded in its last round.
type WorkScan struct {
	leaf
	IDs []int
}

// Columns implements Node.
func (s *WorkScan) Columns() ColumnSet { return SetOf(s.IDs...) }

// WithInputs implements Node.
func (s *WorkScan) WithInputs([]Node) Node { return s }
