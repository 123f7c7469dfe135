package bind

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// exprBinder binds the expressions of one clause.
type exprBinder struct {
	binder *binder
	scope  *scope
	clause string
	// grouping takes aggregate calls; it is nil where they are not allowed.
	grouping *grouping
	// aliases are result columns that a name may mean. They hide a table's column that is not a
	// group key, unless columnsFirst is set.
	aliases      []field
	columnsFirst bool
	// subqueries are those met so far, for the caller to attach.
	subqueries []logical.Attachment
	// repeatable are the block's expressions that hold subqueries, bound already.
	repeatable []boundText
	// windowed allows window functions, and windows collects them.
	windowed bool
	windows  []*logical.Window
	// takesSets allows functions that return rows.
	takesSets bool
	// items is the select list, whose aliases a window may name in MySQL.
	items []syntax.SelectItem
}

// inClause returns a binder for the expressions of a clause, which errors name.
func (b *binder) inClause(sc *scope, clause string) *exprBinder {
	return &exprBinder{binder: b, scope: sc, clause: clause}
}

func (x *exprBinder) condition(e syntax.Expr) (*expr.Expr, error) {
	return x.bindThen(e, x.binder.typed.Condition)
}

func (x *exprBinder) optionalCondition(e syntax.Expr) (*expr.Expr, error) {
	if e == nil {
		return nil, nil
	}
	return x.condition(e)
}

func (x *exprBinder) sortKeys(items []syntax.OrderItem) (keys []expr.SortKey, _ error) {
	for _, item := range items {
		e, err := x.bindThen(item.Expr, x.binder.sortKey)
		if err != nil {
			return nil, fmt.Errorf("ORDER BY: %w", err)
		}
		keys = append(keys, expr.SortKey{Expr: e, Desc: item.Desc, NullsFirst: item.NullsFirst})
	}
	return keys, nil
}

// settled binds e, and gives a literal of no certain type its default one.
func (x *exprBinder) settled(e syntax.Expr) (*expr.Expr, error) {
	return x.bindThen(e, x.binder.typed.Settle)
}

// bindThen binds e, and passes the result to next.
func (x *exprBinder) bindThen(e syntax.Expr, next func(*expr.Expr) (*expr.Expr, error)) (*expr.Expr, error) {
	bound, err := x.bind(e)
	if err != nil {
		return nil, err
	}
	return next(bound)
}

// bindAll binds operands, leaving nil ones nil.
func (x *exprBinder) bindAll(operands []syntax.Expr) (args []*expr.Expr, err error) {
	args = make([]*expr.Expr, len(operands))
	letters := x.binder.typed.Letters
	for i := 0; i < len(operands) && err == nil; i++ {
		if operands[i] != nil {
			args[i], err = x.bind(operands[i])
		}
	}
	// A column among the operands has changed the rules for upper and lower case. They
	// must also hold for the constants that came before it.
	for i := 0; i < len(operands) && err == nil && x.binder.typed.Letters != letters; i++ {
		if args[i] != nil && args[i].IsConstant() {
			args[i], err = x.bind(operands[i])
		}
	}
	return args, err
}

// apply binds operands and combines them.
func (x *exprBinder) apply(combine func(args []*expr.Expr) (*expr.Expr, error), operands ...syntax.Expr) (*expr.Expr, error) {
	args, err := x.bindAll(operands)
	if err != nil {
		return nil, err
	}
	e, err := combine(args)
	if err == nil && e.Type.Kind == value.Bool && e.Op != expr.OpIsNull {
		x.binder.noteCollation(e.Args...)
	}
	return e, err
}

func (x *exprBinder) bindHere(e syntax.Expr) (*expr.Expr, error) {
	if bound := x.boundBefore(e); bound != nil {
		return bound, nil
	}
	if q := asQuantified(e); q != nil {
		return x.quantified(q)
	}
	t := &x.binder.typed
	switch e := e.(type) {
	case *syntax.ColumnRef:
		column, err := x.column(e.Name)
		if err == nil {
			x.binder.adoptCaseRules(column)
		}
		return column, err
	case *syntax.Literal:
		return t.Literal(e)
	case *syntax.Param:
		if e.Index >= len(x.binder.req.Args) {
			return nil, errors.New("a definition cannot hold placeholders")
		}
		return expr.Param(e.Index, x.binder.req.Args[e.Index]), nil
	case *syntax.Unary:
		return x.bindThen(e.Arg, func(a *expr.Expr) (*expr.Expr, error) { return t.Unary(e.Op, a) })
	case *syntax.Binary:
		return x.binary(e)
	case *syntax.Is:
		return x.is(e)
	case *syntax.Between:
		return negated(e.Not)(x.between(e))
	case *syntax.Like:
		return negated(e.Not)(x.apply(func(a []*expr.Expr) (*expr.Expr, error) { return t.Like(a[0], a[1], a[2], e.Fold) }, e.Arg, e.Pattern, e.Escape))
	case *syntax.In:
		return negated(e.Not)(x.in(e))
	case *syntax.Case:
		return x.caseOf(e)
	case *syntax.Cast:
		return x.cast(e.Arg, e.Type)
	case *syntax.Collate:
		return x.bindThen(e.Arg, func(a *expr.Expr) (*expr.Expr, error) { return t.Collate(a, e.Collation) })
	case *syntax.Call:
		return x.call(e)
	case *syntax.Exists:
		return x.exists(e.Query)
	case *syntax.Subquery:
		values, err := x.scalar(e.Query, 1)
		if err != nil {
			return nil, err
		}
		return values[0], nil
	case *syntax.Quantified:
		return x.withArray(e)
	case *syntax.Array:
		return x.apply(func(items []*expr.Expr) (*expr.Expr, error) { return t.Array(items) }, e.Items...)
	case *syntax.ArraySubquery:
		return x.arraySubquery(e.Query)
	case *syntax.Subscripted:
		return x.subscripted(e)
	case *syntax.Row:
		return x.rowValue(e)
	case *syntax.WholeRow:
		row, err := x.wholeRow(e.Table)
		if row == nil && err == nil {
			err = member.UnknownTable.Mark(fmt.Errorf("%s.*: FROM has no table of that name", e.Table))
		}
		return row, err
	case *syntax.Field:
		return x.bindThen(e.Arg, func(row *expr.Expr) (*expr.Expr, error) { return t.Field(row, e.Name.Text) })
	default:
		return nil, unsupported(fmt.Sprintf("an expression of the kind %T", e))
	}
}

func (x *exprBinder) between(e *syntax.Between) (*expr.Expr, error) {
	return x.apply(func(a []*expr.Expr) (*expr.Expr, error) {
		within, err := x.binder.typed.Between(a[0], a[1], a[2])
		if err != nil || !e.Symmetric {
			return within, err
		}
		reversed, err := x.binder.typed.Between(a[0], a[2], a[1])
		if err != nil {
			return nil, err
		}
		return expr.Or(within, reversed), x.binder.countTerms(logical.Size(reversed))
	}, e.Arg, e.Low, e.High)
}

// negated returns a function that negates a bound condition if not is set.
func negated(not bool) func(*expr.Expr, error) (*expr.Expr, error) {
	return func(e *expr.Expr, err error) (*expr.Expr, error) {
		if not && err == nil {
			e = expr.Not(e)
		}
		return e, err
	}
}

func (x *exprBinder) column(name syntax.Name) (*expr.Expr, error) {
	d := x.binder.typed.Dialect
	if found := matching(x.aliases, name.Last(), d); len(name) == 1 && len(found) == 1 {
		alias, columns := x.aliases[found[0]].expr, x.scope.candidates(name, d)
		if len(columns) != 1 || !x.columnsFirst && !x.groupedBy(columns[0]) {
			return alias, nil
		}
	}
	column, err := x.scope.column(name, d)
	if err != nil && d == syntax.Postgres && x.scope.lacksColumn(name, d) {
		if row, err := x.wholeRow(name); row != nil || err != nil {
			return row, err
		}
	}
	return column, err
}

// groupedBy reports whether e is one of the block's group keys.
func (x *exprBinder) groupedBy(e *expr.Expr) bool {
	return x.grouping != nil && x.grouping.results[e.Key()] != nil
}

func (x *exprBinder) binary(e *syntax.Binary) (*expr.Expr, error) {
	if row, ok := e.Left.(*syntax.Row); ok && x.areLists(e.Right) {
		return x.compareWithRow(e.Op, row, e.Right)
	}
	if e.Op != "and" && e.Op != "or" {
		return x.apply(func(a []*expr.Expr) (*expr.Expr, error) {
			if test := typing.RowBesideNull(e.Op, a[0], a[1]); test != nil {
				return test, nil
			}
			return x.binder.typed.Binary(e.Op, a[0], a[1])
		}, withoutPathCast(e.Op, e.Left, e.Right)...)
	}
	var conds []*expr.Expr
	before := len(x.subqueries)
	for _, operand := range flatten(e, e.Op) {
		cond, err := x.condition(operand)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", strings.ToUpper(e.Op), err)
		}
		conds = append(conds, cond)
	}
	if e.Op == "and" {
		return expr.And(conds...), nil
	}
	x.guardSubqueries(before, conds, nil)
	return expr.Or(conds...), nil
}

// flatten lists the operands of a run of one operator, without recursing on it.
func flatten(e syntax.Expr, op string) []syntax.Expr {
	var out []syntax.Expr
	for pending := []syntax.Expr{e}; len(pending) > 0; {
		e, pending = pending[len(pending)-1], pending[:len(pending)-1]
		if b, ok := e.(*syntax.Binary); ok && b.Op == op {
			pending = append(pending, b.Right, b.Left)
		} else if e != nil {
			out = append(out, e)
		}
	}
	return out
}

func (x *exprBinder) in(e *syntax.In) (*expr.Expr, error) {
	if row, ok := e.Arg.(*syntax.Row); ok && x.areLists(e.List...) {
		return x.compareWithRow("=", row, e.List...)
	}
	return x.apply(func(a []*expr.Expr) (*expr.Expr, error) { return x.binder.typed.In(a[0], a[1:]) }, append([]syntax.Expr{e.Arg}, e.List...)...)
}

func (x *exprBinder) caseOf(e *syntax.Case) (*expr.Expr, error) {
	defer x.withoutSets("CASE")()
	n := len(e.Whens)
	operands := make([]syntax.Expr, 2*n, 2*n+2)
	for i, w := range e.Whens {
		operands[i], operands[n+i] = w.Cond, w.Result
	}
	before := len(x.subqueries)
	return x.apply(func(a []*expr.Expr) (*expr.Expr, error) {
		conds, operand := a[:n], a[2*n+1]
		for i := 0; operand != nil && i < n; i++ {
			var err error
			if conds[i], err = x.binder.typed.Binary("=", typing.WithAllDigits(operand), typing.WithAllDigits(conds[i])); err != nil {
				return nil, err
			}
		}
		x.guardSubqueries(before, conds, a[n:2*n+1])
		return x.binder.typed.Case(conds, a[n:2*n], a[2*n])
	}, append(operands, e.Else, e.Operand)...)
}

func (x *exprBinder) call(e *syntax.Call) (*expr.Expr, error) {
	switch {
	case e.Over != nil:
		return x.windowCall(e)
	case expr.IsWindowFunction(e.Name) && e.WithinGroup == nil:
		return nil, fmt.Errorf("the window function %s needs an OVER clause", e.Name)
	case expr.IsAggregate(e.Name) || e.WithinGroup != nil:
		return x.aggregate(e)
	case e.Star || e.Distinct || e.OrderBy != nil || e.Filter != nil:
		return nil, x.notAggregate(e)
	case e.Name == "any_value" && len(e.Args) == 1 && x.binder.typed.Dialect == syntax.MySQL:
		return x.anyValue(e)
	case e.Name == "grouping":
		return x.groupingCall(e)
	case x.binder.typed.ReturnsRows(e.Name) || x.binder.typed.IsVolatile(e.Name):
		return x.setCall(e)
	case e.Name == "enum_range":
		x.binder.usesLabels = true
	case e.Name == "coalesce":
		defer x.withoutSets("COALESCE")()
	}
	if bound, err := x.arrayCall(e); bound != nil || err != nil {
		return bound, err
	}
	return x.apply(func(a []*expr.Expr) (*expr.Expr, error) { return x.binder.typed.Call(e.Name, a) }, withoutPathCast(e.Name, e.Args...)...)
}
