package expr

import (
	"slices"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// Walk visits e, which may be nil, and then the arguments of each node for
// which visit returns true.
func (e *Expr) Walk(visit func(*Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}

// Columns lists the columns that e reads, in order and once each.
func (e *Expr) Columns() []int {
	var columns []int
	e.Walk(func(n *Expr) bool {
		if n.Op == OpColumn {
			columns = append(columns, n.Index)
		}
		return true
	})
	slices.Sort(columns)
	return slices.Compact(columns)
}

// IsConstant reports whether e has one value throughout a statement.
func (e *Expr) IsConstant() bool {
	if e.Op == OpEach {
		return e.Args[0].IsConstant() && e.Args[1].readsOnlyElements()
	}
	return e.Op != OpColumn && e.Op != OpElement && e.Name != kernel.FailName && All(e.Args, (*Expr).IsConstant)
}

func (e *Expr) readsOnlyElements() bool {
	return e.Op != OpColumn && e.Name != kernel.FailName && All(e.Args, (*Expr).readsOnlyElements)
}

// All reports whether holds is true of each of args.
func All(args []*Expr, holds func(*Expr) bool) bool {
	return !slices.ContainsFunc(args, func(e *Expr) bool { return !holds(e) })
}

// Rewrite copies e from the top down. Where replace returns an expression, that
// takes the place of the whole subtree. Unchanged subtrees are shared.
func (e *Expr) Rewrite(replace func(*Expr) *Expr) *Expr {
	if e == nil {
		return nil
	}
	if r := replace(e); r != nil {
		return r
	}
	out := e
	for i, arg := range e.Args {
		r := arg.Rewrite(replace)
		if r != arg && out == e {
			out = e.WithType(e.Type)
			out.Args = slices.Clone(e.Args)
		}
		if r != arg {
			out.Args[i] = r
		}
	}
	return out
}

// WithType returns a shallow copy of e that has the type t. It converts nothing.
func (e *Expr) WithType(t value.Type) *Expr {
	out := *e
	out.Type = t
	return &out
}

// MapColumns renumbers e's columns.
func (e *Expr) MapColumns(to func(int) int) *Expr {
	return e.Rewrite(func(n *Expr) *Expr {
		if n.Op != OpColumn {
			return nil
		}
		out := *n
		out.Index = to(n.Index)
		return &out
	})
}

// RejectsNull reports whether the condition e provably is not true when all the
// columns that isNull picks are NULL.
func (e *Expr) RejectsNull(isNull func(column int) bool) bool {
	return nullColumns(isNull).never(true, e)
}

// nullColumns reasons about rows in which some columns are NULL.
type nullColumns func(column int) bool

// never reports whether the condition e cannot have the given outcome.
func (n nullColumns) never(outcome bool, e *Expr) bool {
	switch e.Op {
	case OpAnd, OpOr:
		cannot := func(arg *Expr) bool { return n.never(outcome, arg) }
		if (e.Op == OpAnd) == outcome {
			return slices.ContainsFunc(e.Args, cannot)
		}
		return All(e.Args, cannot)
	case OpNot:
		return n.never(!outcome, e.Args[0])
	case OpIsNull:
		return !outcome && n.makeNull(e.Args[0])
	case OpSame:
		other := e.Args[1]
		return outcome && other.Op == OpConst && !other.Value.IsNull() && n.makeNull(e.Args[0])
	}
	return n.makeNull(e)
}

// makeNull reports whether e is sure to be NULL when those columns are.
func (n nullColumns) makeNull(e *Expr) bool {
	switch e.Op {
	case OpColumn:
		return n(e.Index)
	case OpConst:
		return e.Value.IsNull()
	case OpSame, OpIsNull, OpCase:
		return false
	case OpAnd, OpOr:
		return All(e.Args, n.makeNull)
	case OpEach:
		return n.makeNull(e.Args[0])
	case OpIn:
		return len(e.Args) > 1 && n.makeNull(e.Args[0])
	case OpFunc:
		if Kernels[e.Name].SeesNulls {
			return e.Name == "coalesce" && All(e.Args, n.makeNull)
		}
	}
	return slices.ContainsFunc(e.Args, n.makeNull)
}

// CanFail reports whether computing e may raise an error on some row.
func (e *Expr) CanFail() bool {
	return e.failsItself() || slices.ContainsFunc(e.Args, (*Expr).CanFail)
}

func (e *Expr) failsItself() bool {
	switch e.Op {
	case OpAdd, OpSub, OpMul:
		return e.Type.Kind != value.Decimal || e.Type.Unsigned
	case OpCast:
		from, to := e.Args[0].Type, e.Type
		return !lossless(from, to) && !convertsByZone(e) && to.Kind != value.Text && (from.Kind != value.Int || to.Kind != value.Float && to.Kind != value.Bool)
	case OpLike:
		pattern := uncollated(e.Args[1])
		return !pattern.IsConstant() || kernel.EndsInEscape(pattern.Value.Str)
	case OpFunc:
		return !Kernels[e.Name].NeverFails
	case OpEach:
		return true
	}
	return false
}

// BareColumn is the column beneath any lossless casts, which value.Narrow can
// undo. It is nil if e is anything else.
func (e *Expr) BareColumn() *Expr {
	for e.Op == OpCast && lossless(e.Args[0].Type, e.Type) {
		e = e.Args[0]
	}
	if e.Op != OpColumn {
		return nil
	}
	return e
}

// lossless reports whether a cast always succeeds and keeps values distinct and
// in order.
func lossless(from, to value.Type) bool {
	switch to.Kind {
	case value.Int:
		return from.Kind == value.Bool || from.Kind == value.Int && kernel.Width(from) <= kernel.Width(to)
	case value.Float:
		return from.Kind == value.Float && kernel.Width(from) <= kernel.Width(to) || from.Kind == value.Int && kernel.Width(from) < kernel.Width(to)
	case value.Decimal:
		return (from.Kind == value.Int || from.Kind == value.Decimal) && to.Precision == 0 && (!to.Unsigned || from.Unsigned)
	case value.Text:
		return (from.Kind == value.Text || from.Kind == value.UUID) && to.Length == 0 && (!to.Padded || from.Padded)
	case value.Timestamp:
		return from.Kind == value.Date || from.Kind == value.Timestamp
	}
	return from.Kind == to.Kind && (from.IsJSONB() || !to.IsJSONB())
}

// ArgType implements kernel.Site.
func (e *Expr) ArgType(i int) value.Type { return e.Args[i].Type }

// ReadsMySQL8 reports whether e is computed from a column of MySQL 8, as opposed to
// MariaDB.
func (e *Expr) ReadsMySQL8() bool {
	return e.Type.Quirks.Has(value.MySQL8) || slices.ContainsFunc(e.Args, (*Expr).ReadsMySQL8)
}

// MakesText reports whether computing e may allocate strings, which are then charged to
// the statement's memory.
func (e *Expr) MakesText() bool { return e.Op > OpParam && e.Type.Kind.InStrs() }

// UsesLabels reports whether e's value depends on the order of an enum's labels, or on the
// fields of a member's composite type. Either can change while its tables do not.
func (e *Expr) UsesLabels() bool {
	switch e.Name {
	case kernel.EnumOrder, "enum_number":
		return true
	case "row_field":
		return e.Args[0].Type.Name != value.AnonymousRow || e.Args[0].UsesLabels()
	case "greatest", "least":
		return e.Type.Enum != nil
	}
	return slices.ContainsFunc(e.Args, (*Expr).UsesLabels)
}

// ReadsClock reports whether e depends on when it is computed.
func (e *Expr) ReadsClock() bool {
	return e.Op == OpFunc && e.Name == "now" || slices.ContainsFunc(e.Args, (*Expr).ReadsClock)
}

// ReadsSession reports whether e depends on the user, the database or the schema of its session.
func (e *Expr) ReadsSession() bool {
	return e.Op == OpFunc && e.Name == kernel.SessionName || slices.ContainsFunc(e.Args, (*Expr).ReadsSession)
}
