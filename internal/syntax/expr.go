package syntax

// Expr is an expression. Parentheses leave no node.
type Expr interface{ expr() }

// ColumnRef names a column, with up to three qualifiers.
type ColumnRef struct{ Name Name }

// LiteralKind says how to read a Literal's text.
type LiteralKind uint8

// The kinds of literal.
const (
	NullLiteral   LiteralKind = iota
	BoolLiteral               // "true" or "false"
	NumberLiteral             // decimal digits, with a sign, point or exponent
	StringLiteral
	BytesLiteral // the bytes themselves
)

// Literal is a constant, decoded. A typed one, such as DATE '2024-01-01' or
// INTERVAL '1 day', is a Cast of a string.
type Literal struct {
	Kind LiteralKind
	Text string
	// Form is how a BytesLiteral was written.
	Form BytesForm
}

// BytesForm is one of MySQL's ways to write bytes. Some are numbers where their
// context asks for one.
type BytesForm uint8

// The forms of bytes.
const (
	BinaryString BytesForm = iota // _binary'a' is never a number
	HexNumber                     // 0x61
	BitNumber                     // b'1' or 0b1
	HexString                     // x'61' is a number to MySQL, and not to MariaDB
)

// Param is a placeholder. Index counts from 0 into the Params of the statement's
// outline.Outline.
type Param struct{ Index int }

// Unary is "-", "+", "~" or "not".
type Unary struct {
	Op  string
	Arg Expr
}

// Binary is an infix operator, named by its meaning whatever the dialect:
// "and", "or", "xor", "=", "<>", "<", "<=", ">", ">=", "is distinct from",
// "is not distinct from", "+", "-", "*", "/", "%", "div", "^" (power), "||"
// (concatenation), "&", "|", "#" (bitwise xor), "<<", ">>", "~", "~*", "!~",
// "!~*", "regexp", "->", "->>", and any other symbol as written.
type Binary struct {
	Op          string
	Left, Right Expr
}

// Is is IS [NOT] NULL, TRUE or FALSE. IS UNKNOWN arrives as IS NULL.
type Is struct {
	Arg  Expr
	What string // "null", "true" or "false"
	Not  bool
}

// Between is [NOT] BETWEEN.
type Between struct {
	Arg, Low, High Expr
	Not, Symmetric bool
}

// Like is [NOT] LIKE or ILIKE. Escape is nil without an ESCAPE clause.
type Like struct {
	Arg, Pattern, Escape Expr
	Fold, Not            bool
}

// In is [NOT] IN, of a list or of a subquery.
type In struct {
	Arg   Expr
	List  []Expr
	Query *Query
	Not   bool
}

// Quantified compares with ANY or ALL of a subquery or of an array.
type Quantified struct {
	Op    string
	All   bool
	Arg   Expr
	Query *Query
	Array Expr
}

// Exists is EXISTS.
type Exists struct{ Query *Query }

// Subquery is a scalar subquery.
type Subquery struct{ Query *Query }

// ArraySubquery is ARRAY of a subquery.
type ArraySubquery struct{ Query *Query }

// WholeRow is t.* inside an expression.
type WholeRow struct{ Table Name }

// Field is (Arg).Name.
type Field struct {
	Arg  Expr
	Name Ident
}

// Subscripted is a value with one or more pairs of brackets after it.
type Subscripted struct {
	Arg        Expr
	Subscripts []Subscript
}

// Subscript is [Low] or, if it is a Slice, [Low:High]. A slice may lack either bound.
type Subscript struct {
	Low, High Expr
	Slice     bool
}

// Row is ROW(...), or a parenthesized list of two or more values.
type Row struct{ Items []Expr }

// Array is ARRAY[...].
type Array struct{ Items []Expr }

// Case is CASE, with an Operand in its simple form.
type Case struct {
	Operand Expr
	Whens   []When
	Else    Expr
}

// When is one branch of a Case.
type When struct{ Cond, Result Expr }

// Cast is CAST, CONVERT, :: or a typed literal.
type Cast struct {
	Arg  Expr
	Type TypeName
	// Using is set for CONVERT(x USING utf8mb4), which takes more types than a cast to CHAR.
	Using bool
}

// TypeName is a type as written: its words in lower case with single spaces
// ("double precision", "timestamp with time zone"), and its modifiers.
type TypeName struct {
	Name  string
	Args  []int
	Array bool
}

// Collate is COLLATE.
type Collate struct {
	Arg       Expr
	Collation string
}

// Call is a function or aggregate call, its name in lower case. Keyword forms
// arrive as plain calls: extract('year', x), substring(x, from, count),
// btrim, ltrim and rtrim(x, chars), position(haystack, needle) or in MySQL strpos,
// timezone(zone, x), overlaps(a, b, c, d),
// current_date(). MySQL's TRIM(... FROM x), which removes a
// string and not a set, is trim_both, trim_leading or trim_trailing(x, what),
// its INTERVAL n unit is interval(n, 'unit'), and the last argument of its
// group_concat is always the separator.
type Call struct {
	Name     string
	Args     []Expr
	Star     bool
	Distinct bool
	OrderBy  []OrderItem
	// WithinGroup has the keys of an ordered-set aggregate.
	WithinGroup []OrderItem
	Filter      Expr
	Over        *Window
}

// Window is an OVER clause, with a named window already filled in.
type Window struct {
	PartitionBy []Expr
	OrderBy     []OrderItem
	Frame       *Frame
}

// Frame is a window's frame.
type Frame struct {
	Unit       string // "rows", "range" or "groups"
	Start, End Bound
	Exclude    string // "current row", "group", "ties" or empty
}

// Bound is one end of a Frame. Without an Offset it is unbounded, unless it
// is the current row.
type Bound struct {
	Side   string // "preceding", "current" or "following"
	Offset Expr
}

func (*ColumnRef) expr()  {}
func (*Literal) expr()    {}
func (*Param) expr()      {}
func (*Unary) expr()      {}
func (*Binary) expr()     {}
func (*Is) expr()         {}
func (*Between) expr()    {}
func (*Like) expr()       {}
func (*In) expr()         {}
func (*Quantified) expr() {}
func (*Exists) expr()     {}
func (*Subquery) expr()   {}
func (*Row) expr()        {}
func (*Array) expr()      {}
func (*Case) expr()       {}
func (*Cast) expr()       {}
func (*Collate) expr()    {}
func (*Call) expr()       {}

func (*ArraySubquery) expr() {}
func (*WholeRow) expr()      {}
func (*Field) expr()         {}
func (*Subscripted) expr()   {}
