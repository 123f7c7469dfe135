package bind

import (
	"maps"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// results describes rel's fields as a server of the application's dialect would.
func (b *binder) results(rel *relation) []plan.Column {
	filled := b.notNullColumns(rel.node)
	origins := origins{}
	origins.add(b.columns, rel.node, nil)
	columns := make([]plan.Column, len(rel.fields))
	for i, f := range rel.fields {
		c := plan.Column{Name: f.name, Type: f.expr.Type, NotNull: neverNull(f.expr, filled)}
		if t := &c.Type; b.req.Dialect == syntax.Postgres && (t.Kind == value.Decimal || t.Kind == value.Text && t.Enum == nil && !t.Caseless) {
			d := origins.declaration(f.expr)
			if c.Undeclared = d.modifiers == (modifiers{}); !c.Undeclared {
				t.Length, t.Precision, t.Scale = d.length, d.precision, d.scale
			}
			switch {
			case d.varchar:
				t.Name = "varchar"
			case t.Name == "varchar":
				t.Name, t.Length = "", 0
			}
		}
		c.Type = b.reportedType(c.Type)
		columns[i] = c
	}
	return columns
}

// plainResults gives the name and type of each field.
func (b *binder) plainResults(fields []field) (columns []plan.Column) {
	for _, f := range fields {
		columns = append(columns, plan.Column{Name: f.name, Type: b.reportedType(f.expr.Type)})
	}
	return columns
}

// declaration is what PostgreSQL reports of a text or a numeric beside its kind.
type declaration struct {
	varchar bool
	modifiers
}

type modifiers struct{ length, precision, scale int32 }

// origins says how the columns that are not a table's come about.
type origins map[int]origin

// origin lists the values that a column takes one of, or names the aggregate or window
// function that computes it. known remembers the declaration of values.
type origin struct {
	values   []*expr.Expr
	function string
	known    *declaration
}

// add notes the origins of the columns at and beneath n. within is the nearest
// Dependent above n, or nil.
func (o origins) add(columns *logical.ColumnTable, n logical.Node, within *logical.Dependent) {
	choiceOf := func(values ...*expr.Expr) origin {
		if within != nil {
			// An outer value reaches a subquery as a column of its own, which has no origin.
			values = logical.MapExprs(values, func(e *expr.Expr) *expr.Expr { return localize(columns, within, e) })
		}
		return origin{values: values}
	}
	switch n := n.(type) {
	case *logical.Compute:
		for i, id := range n.IDs {
			o[id] = choiceOf(n.Values[i])
		}
	case *logical.Aggregate:
		for i, id := range n.GroupIDs {
			o[id] = choiceOf(n.Groups[i])
		}
		for i, id := range n.CallIDs {
			if call := n.Calls[i]; call.Name == "first" {
				// It stands for a subquery, or a column that its group's key decides.
				o[id] = choiceOf(call.Args...)
			} else {
				o[id] = origin{function: call.Name}
			}
		}
	case *logical.Window:
		for i, id := range n.IDs {
			o[id] = origin{function: n.Calls[i].Name}
		}
	case *logical.Union:
		for i, id := range n.IDs {
			var values []*expr.Expr
			for _, branch := range n.Outputs {
				values = append(values, branch[i])
			}
			o[id] = choiceOf(values...)
		}
	case *logical.SharedScan:
		for i, id := range n.IDs {
			o[id] = origin{values: n.Of.Outputs[i : i+1]}
		}
		if _, known := o[n.Of.ID]; !known {
			o[n.Of.ID] = origin{}
			o.add(columns, n.Of.Root, nil)
		}
	case *logical.Dependent:
		within = n
	case *logical.Scan, *logical.IndexScan, *logical.Values, *logical.DomainScan, *logical.WorkScan, *logical.Recursion:
		// Their columns are declared by their types alone.
	case *logical.Join, *logical.FullJoin, *logical.Filter, *logical.Repeat, *logical.Top:
		// They make no column of text or decimals.
	default:
		panic(logical.Unexpected(n))
	}
	for _, in := range n.Inputs() {
		o.add(columns, in, within)
	}
}

// declaration follows PostgreSQL: a function's result has no modifiers, min and
// max take text, and a choice has what all its values share.
func (o origins) declaration(e *expr.Expr) declaration {
	t := e.Type
	own := declaration{t.Name == "varchar", modifiers{t.Length, t.Precision, t.Scale}}
	var values []*expr.Expr
	switch from, computed := o[e.Index]; {
	case e.Op == expr.OpColumn && computed && from.function != "":
		return declaration{varchar: own.varchar && from.function != "min" && from.function != "max"}
	case e.Op == expr.OpColumn && computed:
		if from.known == nil {
			// It is remembered, since nested choices may each name a column twice.
			from.known = new(o.shared(from.values))
			o[e.Index] = from
		}
		return *from.known
	case e.Op == expr.OpCase && len(e.Args) == 3 && e.Args[1].Op == expr.OpConst && slices.Contains(e.Args[0].Args, e.Args[2]):
		// This is nullif, which compares a varchar as text.
		if d := o.declaration(e.Args[2]); !d.varchar {
			return d
		}
		return declaration{}
	case e.Op == expr.OpCase:
		values = []*expr.Expr{e.Args[len(e.Args)-1]}
		for i := 1; i < len(e.Args); i += 2 {
			if e.Args[i].Name != "fail" {
				values = append(values, e.Args[i])
			}
		}
	case e.Op == expr.OpFunc && (e.Name == "coalesce" || e.Name == "greatest" || e.Name == "least"):
		values = e.Args
	case t.Kind == value.Decimal && t.Precision == 0:
		return declaration{}
	}
	if len(values) == 0 {
		return own
	}
	return o.shared(values)
}

func (o origins) shared(values []*expr.Expr) (shared declaration) {
	typed := false
	for i, v := range values {
		d := o.declaration(v)
		if i == 0 || d.modifiers == shared.modifiers {
			shared.modifiers = d.modifiers
		} else {
			shared.modifiers = modifiers{}
		}
		// The first value that is no literal decides between text and varchar.
		if !typed && (v.Op != expr.OpConst && v.Op != expr.OpParam || d.varchar) {
			typed, shared.varchar = true, d.varchar
		}
	}
	return shared
}

// reportedType is t as a server of the application's dialect would have it. A type
// that comes from a member of that dialect is so already.
func (b *binder) reportedType(t value.Type) value.Type {
	if t.Kind == value.Opaque && t.Name == "any" {
		// SQLite's mixture of values is held as their text.
		t.Name = b.typed.WithDriverName(value.TextType).Name
		return t
	}
	native := slices.ContainsFunc(b.scans, func(s *logical.Scan) bool {
		return s.Member != nil && s.Member.Name == t.Home && s.Member.Syntax == b.req.Dialect
	})
	if t.Name == "" || !native && t.Kind != value.Opaque {
		return b.typed.WithDriverName(t)
	}
	return t
}

// notNullColumns lists columns of n that are never NULL.
func (b *binder) notNullColumns(n logical.Node) logical.ColumnSet {
	set := logical.ColumnSet{}
	add := func(ids []int, exprs []*expr.Expr, input logical.ColumnSet) {
		for i, e := range exprs {
			set[ids[i]] = neverNull(e, input)
		}
	}
	switch n := n.(type) {
	case *logical.Scan:
		for i, c := range n.Table.Columns {
			// A band join may lack a table's row, and a zero date may be read as NULL.
			zeroes := c.Type.Kind.IsCalendar() && n.Member != nil && n.Member.Syntax != b.req.Dialect
			set[n.First+i] = c.NotNull && !n.Optional && !zeroes && b.req.Perspective == ""
		}
	case *logical.Join:
		for _, input := range n.Inner {
			maps.Copy(set, b.notNullColumns(input))
		}
	case *logical.Top:
		return b.notNullColumns(n.Input)
	case *logical.Window:
		set = b.notNullColumns(n.Input)
		for i, call := range n.Calls {
			set[n.IDs[i]] = slices.Contains([]string{"count", "row_number", "rank", "dense_rank"}, call.Name)
		}
	case *logical.Compute:
		set = b.notNullColumns(n.Input)
		add(n.IDs, n.Values, set)
	case *logical.Aggregate:
		add(n.GroupIDs, n.Groups, b.notNullColumns(n.Input))
		for i, call := range n.Calls {
			set[n.CallIDs[i]] = call.Name == "count" && b.req.Perspective == ""
		}
	case *logical.FullJoin, *logical.Union, *logical.Recursion, *logical.WorkScan, *logical.Values, *logical.Repeat,
		*logical.Dependent, *logical.DomainScan, *logical.Filter, *logical.IndexScan, *logical.SharedScan:
		// It is always safe to say that a column may be NULL.
	default:
		panic(logical.Unexpected(n))
	}
	return set
}

func neverNull(e *expr.Expr, filled logical.ColumnSet) bool {
	switch e.Op {
	case expr.OpColumn:
		return filled[e.Index]
	case expr.OpConst:
		return !e.Value.IsNull()
	case expr.OpIsNull, expr.OpSame:
		return true
	case expr.OpFunc:
		return e.Name == "coalesce" && slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return neverNull(arg, filled) })
	case expr.OpCast:
		if e.Type.Kind.IsCalendar() || e.Type.Kind == value.Time {
			return false
		}
	case expr.OpAnd, expr.OpOr, expr.OpNot, expr.OpEq, expr.OpNe, expr.OpLt, expr.OpLe, expr.OpGt, expr.OpGe,
		expr.OpIn, expr.OpAdd, expr.OpSub, expr.OpMul:
	default:
		return false
	}
	return !slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return !neverNull(arg, filled) })
}
