package plan

import (
	"iter"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/trino"
)

// Read is where the rows of one of a plan's slots come from. It is a *MemberRead,
// an *IndexRead, a *Copy, a *TrinoRead or an *OwnRead.
type Read interface{ isRead() }

func (*MemberRead) isRead() {}
func (*IndexRead) isRead()  {}
func (*Copy) isRead()       {}
func (*TrinoRead) isRead()  {}
func (*OwnRead) isRead()    {}

// ReadsOf lists p's reads of one type, in the order of their slots. p may be nil.
func ReadsOf[R Read](p *Plan) iter.Seq[R] {
	return func(yield func(R) bool) {
		if p == nil {
			return
		}
		for _, read := range p.Reads {
			if r, ok := read.(R); ok && !yield(r) {
				return
			}
		}
	}
}

// Queries lists the queries that p sends to m. p may be nil.
func (p *Plan) Queries(m *member.Member) (queries []*member.Query) {
	for r := range ReadsOf[*MemberRead](p) {
		if r.Member == m {
			queries = append(queries, r.Query)
		}
	}
	return queries
}

// Index returns p's read of a join index, or nil. A plan has at most one.
func (p *Plan) Index() *indexdef.Scan {
	for r := range ReadsOf[*IndexRead](p) {
		return r.Scan
	}
	return nil
}

// MemberRead is a query that a member runs.
type MemberRead struct {
	Member *member.Member
	Query  *member.Query
	// MaxKeys is the most keys worth sending; past it the read runs without.
	MaxKeys int
	// Locks is set when Query locks the rows that it reads.
	Locks bool
	// Brief is set when an index finds at most one row for each key, or without
	// keys, when it finds few rows.
	Brief bool
}

// IndexRead is a scan of a join index.
type IndexRead struct{ Scan *indexdef.Scan }

// TrinoRead is a query that Trino runs.
type TrinoRead struct{ Query *trino.Query }

// OwnRead is a read of some columns of one of the mediator's own tables.
type OwnRead struct {
	Table   *schema.Table
	Columns []int
}

// Copy is a read of some columns of a snapshot's table. It may leave out the
// rows beyond Ranges, and those whose Keys columns match no given key.
type Copy struct {
	Table         *schema.Table
	Columns, Keys []int
	Ranges        map[int]expr.Range
	Top           *Top
}

// Top says that only the first Count rows by a column without NULLs are needed,
// and their ties.
type Top struct {
	Column int
	Desc   bool
	Count  *expr.Expr
}
