package syntax

import "strings"

// Query is a query with the clauses that apply to its whole result.
type Query struct {
	With      []CTE
	Recursive bool
	Body      Body
	OrderBy   []OrderItem
	Limit     Expr // nil without one, and for LIMIT ALL
	Offset    Expr
	WithTies  bool
	Locking   string  // "FOR UPDATE" and the like
	LockOf    []Ident // the tables that it names, if any
}

// Lock is what a locking clause asks for. The zero Lock locks nothing.
type Lock struct {
	Shared, Exclusive bool
	Wait              string // "NOWAIT", "SKIP LOCKED" or empty
}

// Lock reads q's locking clause. PostgreSQL's weaker key locks count as the plain ones.
func (q *Query) Lock() (l Lock) {
	l.Exclusive = strings.HasPrefix(q.Locking, "FOR UPDATE") || strings.HasPrefix(q.Locking, "FOR NO KEY")
	l.Shared = q.Locking != "" && !l.Exclusive
	for _, wait := range []string{"NOWAIT", "SKIP LOCKED"} {
		if strings.HasSuffix(q.Locking, " "+wait) {
			l.Wait = wait
		}
	}
	return l
}

// Body is a *Select, *SetOp, *Values or a parenthesized *Query.
type Body interface{ body() }

// Select is one query block.
type Select struct {
	Distinct   bool
	DistinctOn []Expr
	Items      []SelectItem
	From       []From
	Where      Expr
	GroupBy    []Expr
	// GroupDesc lists the positions in GroupBy that DESC follows, which orders MariaDB's rollup.
	GroupDesc []int
	// GroupingSets lists positions in GroupBy. It is nil for a plain GROUP BY.
	GroupingSets [][]int
	// DistinctSets is GROUP BY DISTINCT, and WithRollup is MySQL's way to ask for its sets.
	DistinctSets, WithRollup bool
	Having                   Expr
}

// SetOp is UNION, INTERSECT or EXCEPT.
type SetOp struct {
	Op          string // in upper case
	All         bool
	Left, Right Body
}

// Values is a VALUES list.
type Values struct{ Rows [][]Expr }

// SelectItem is an expression, or a star when Expr is nil.
type SelectItem struct {
	Expr  Expr
	Table Name // what qualifies a star
	// FieldsOf is x in (x).*, which is a star too.
	FieldsOf Expr
	// Label names the result column: the alias, else what the dialect's own
	// server would call it.
	Label   Ident
	Aliased bool
}

// OrderItem is one sort key. NullsFirst already holds the dialect's default.
type OrderItem struct {
	Expr       Expr
	Desc       bool
	NullsFirst bool
}

// From is a *Table, *Derived, *Function or *Join.
type From interface{ from() }

// Table names a table, a view or a CTE.
type Table struct {
	Name    Name
	Alias   Ident // empty without one
	Columns []Ident
}

// Derived is a subquery in FROM.
type Derived struct {
	Query   *Query
	Alias   Ident
	Columns []Ident
	Lateral bool
}

// Function is a function in FROM or, with several Calls, ROWS FROM.
type Function struct {
	Calls      []FunctionCall
	Ordinality bool
	Alias      Ident
	Columns    []Ident
}

// FunctionCall is one call in FROM. Columns gives the types of a function that returns records.
type FunctionCall struct {
	Call    *Call
	Columns []ColumnDefinition
	// Table is set for MySQL's JSON_TABLE, whose Call has the document as its argument.
	Table *JSONTable
}

// JSONTable is a path whose values make rows, and the columns of those.
type JSONTable struct {
	Path    string
	Columns []JSONColumn
}

// JSONColumn is one item after COLUMNS. If it is Nested, it has nothing else.
type JSONColumn struct {
	ColumnDefinition
	Unsigned           bool
	Collation          string
	Ordinality, Exists bool
	Path               string
	OnEmpty, OnError   JSONFallback
	Nested             *JSONTable
}

// JSONFallback is ERROR, DEFAULT or else NULL, before ON EMPTY or ON ERROR.
type JSONFallback struct {
	Error   bool
	Default *string
}

// ColumnDefinition is a name with a type.
type ColumnDefinition struct {
	Name Ident
	Type TypeName
}

// JoinKind says which side of a join keeps its unmatched rows.
type JoinKind uint8

// The kinds of join. A cross join is an InnerJoin without a condition.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
)

// Join joins two items of FROM.
type Join struct {
	Kind        JoinKind
	Left, Right From
	On          Expr
	Using       []Ident
	Natural     bool
	// Alias and Columns follow a join in parentheses, and UsingAlias follows its USING.
	Alias, UsingAlias Ident
	Columns           []Ident
}

func (*Query) body()  {}
func (*Select) body() {}
func (*SetOp) body()  {}
func (*Values) body() {}

func (*Table) from()    {}
func (*Derived) from()  {}
func (*Function) from() {}
func (*Join) from()     {}

// Bare reports whether q is nothing but its body.
func (q *Query) Bare() bool {
	return q.With == nil && q.OrderBy == nil && q.Limit == nil && q.Offset == nil && q.Locking == ""
}
