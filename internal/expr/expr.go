package expr

import "github.com/mediator/mediator/internal/value"

// Op is what an Expr computes. An Op means the same in every dialect: package
// typing turns a dialect's rules into explicit casts and choices of Op or function.
type Op uint8

// The operations. Operands of comparisons, In and arithmetic on numbers have
// one Kind.
const (
	OpColumn  Op = iota // column Index
	OpConst             // Value
	OpParam             // argument Index, converted to Type
	OpCast              // Args[0] as Type
	OpAnd               // of two or more Args
	OpOr                // of two or more Args
	OpNot               //
	OpEq                //
	OpNe                //
	OpLt                //
	OpLe                //
	OpGt                //
	OpGe                //
	OpSame              // IS NOT DISTINCT FROM
	OpIsNull            //
	OpIn                // Args[0] IN (Args[1:])
	OpLike              // Args[0] LIKE Args[1]: by code point, with \ as the escape
	OpCase              // pairs of condition and result, then the ELSE
	OpAdd               // on numbers; overflow of Type is an error
	OpSub               //
	OpMul               //
	OpCollate           // the Bytes by which Args[0] sorts in collation Name
	OpFunc              // function Name: everything else, division included
	OpEach              // Args[1] for each element of the array Args[0], gathered as Name says
	OpElement           // the element at hand, in the body of the nearest OpEach
)

// Expr is an immutable typed expression.
type Expr struct {
	Op    Op
	Type  value.Type
	Args  []*Expr
	Index int
	Value value.Value
	Name  string
}

// SortKey is one key of an ordering.
type SortKey struct {
	Expr       *Expr
	Desc       bool
	NullsFirst bool
}

// Range holds constants that bound a column. The column equals one of Equal, or lies
// between Low and High inclusively. Any of them may be nil. The constants in Equal may be
// of a wider type than the column.
type Range struct {
	Equal     []*Expr
	Low, High *Expr
}
