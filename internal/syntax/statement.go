package syntax

// Statement is a parsed statement.
type Statement interface{ statement() }

// Option is one key of a USING clause or a WITH list. Key is in lower case.
// Value is decoded: INTERVAL '5' MINUTE arrives as "5 minute".
type Option struct{ Key, Value string }

// CreateIndex is CREATE JOIN INDEX.
type CreateIndex struct {
	Name        Ident
	IfNotExists bool
	From        []From
	Where       Expr
	Include     []SelectItem // columns, t.* or *
	With        []Option
}

// DropIndex is DROP JOIN INDEX.
type DropIndex struct {
	Name     Ident
	IfExists bool
}

// RefreshIndex is REFRESH JOIN INDEX.
type RefreshIndex struct{ Name Ident }

// CreateSnapshot is CREATE SNAPSHOT.
type CreateSnapshot struct {
	Member Ident
	Tables []Name
	With   []Option
}

// DropSnapshot is DROP SNAPSHOT.
type DropSnapshot struct{ ID int64 }

// DropSnapshots is DROP SNAPSHOTS OF.
type DropSnapshots struct{ Member Ident }

// CreateView is CREATE [OR REPLACE] VIEW.
type CreateView struct {
	Name        Name
	Columns     []Ident
	OrReplace   bool
	IfNotExists bool
	Query       *Query
}

// DropView is DROP VIEW of one view.
type DropView struct {
	Name     Name
	IfExists bool
}

// Write is what INSERT, UPDATE, DELETE and MERGE have in common.
type Write struct {
	With      []CTE
	Recursive bool
	Returning []SelectItem
}

// Insert is INSERT of Rows, or of a Query's result. A nil Expr in Rows stands
// for DEFAULT, and an empty row for nothing but defaults.
type Insert struct {
	Write
	Table    *Table
	Columns  []Ident
	Rows     [][]Expr
	Query    *Query
	Conflict *Conflict
}

// Conflict is ON CONFLICT, ON DUPLICATE KEY UPDATE or IGNORE.
type Conflict struct {
	// Columns is the unique key that is meant, or nil for any.
	Columns []Ident
	// Set is nil when the row is skipped.
	Set   []Assignment
	Where Expr
	// Row is the name by which the statement may refer to the row that was not inserted.
	// Proposed refers to it too.
	Row Ident
}

// Selection says which rows an UPDATE or a DELETE changes.
type Selection struct {
	// From holds the target, and what it is joined with.
	From []From
	// Joined is set on MySQL's forms with several tables. Otherwise the target
	// is the first of From.
	Joined  bool
	Where   Expr
	OrderBy []OrderItem
	Limit   Expr
}

// Update is UPDATE. If it is Joined, its target is the owner of Set's columns.
type Update struct {
	Write
	Selection
	Set []Assignment
}

// Assignment is one item of SET. A nil Value stands for DEFAULT.
type Assignment struct {
	Column Name
	Value  Expr
	// Width is set if Value is a Subquery of so many columns, which as many assignments in a
	// row share. This one takes the column at Place.
	Width, Place int
}

// Delete is DELETE. If it is Joined, Target names one table of From.
type Delete struct {
	Write
	Selection
	Target Name
}

// Merge is MERGE.
type Merge struct {
	Write
	Table   *Table
	Source  From
	On      Expr
	Clauses []MergeClause
}

// MergeClause is one WHEN of a MERGE. Set belongs to an update, and Columns and Values to
// an insert. A nil Expr in Values stands for DEFAULT.
type MergeClause struct {
	Matched   bool
	Condition Expr
	Action    MergeAction
	Set       []Assignment
	Columns   []Ident
	Values    []Expr
}

// MergeAction is what a clause of MERGE does to its rows.
type MergeAction uint8

// The actions of MERGE.
const (
	MergeNothing MergeAction = iota
	MergeUpdate
	MergeDelete
	MergeInsert
)

// WritingWith is a statement whose WITH holds a write. Main is the query or the write
// that follows the clause.
type WritingWith struct {
	With      []CTE
	Recursive bool
	Main      Statement
}

func (*Merge) statement()          {}
func (*WritingWith) statement()    {}
func (*Query) statement()          {}
func (*CreateIndex) statement()    {}
func (*DropIndex) statement()      {}
func (*RefreshIndex) statement()   {}
func (*CreateView) statement()     {}
func (*DropView) statement()       {}
func (*Insert) statement()         {}
func (*Update) statement()         {}
func (*Delete) statement()         {}
func (*CreateSnapshot) statement() {}
func (*DropSnapshot) statement()   {}
func (*DropSnapshots) statement()  {}

// Proposed qualifies the columns that MySQL's VALUES(column) reads. No
// statement can spell it.
var Proposed = Ident{Text: "\x00proposed", Quoted: true}
