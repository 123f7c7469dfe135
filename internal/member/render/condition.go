package render

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// The conditions that are true of every row, and of none.
const (
	Always = "1 = 1"
	Never  = "1 = 0"
)

// condition writes SQL that is true where e has the wanted truth value, and may be false or NULL
// elsewhere. Pushing NOT down in this way keeps a superset a superset. The SQL can stand beside AND
// without parentheses.
func (r *Renderer) condition(e *expr.Expr, want bool) (string, Fit) {
	if e.IsConstant() {
		v := r.Constant(e)
		return verdict(!v.IsNull() && (v.Int != 0) == want), Exact
	}
	if plain, err := e.WithoutZone(r.env); err != nil {
		r.Fail(err)
	} else if plain != e {
		return r.condition(plain, want)
	}
	if bounds := r.asBounds(e); bounds != nil {
		return r.condition(bounds, want)
	}
	var sql string
	var ok bool
	switch e.Op {
	case expr.OpNot:
		return r.condition(e.Args[0], !want)
	case expr.OpAnd, expr.OpOr:
		return r.junction(e.Args, want, (e.Op == expr.OpAnd) == want)
	case expr.OpEq, expr.OpNe, expr.OpLt, expr.OpLe, expr.OpGt, expr.OpGe:
		op := e.Op
		if !want {
			op = comparisons[op].negated
		}
		sql, ok = r.comparison(op, e.Args[0], e.Args[1])
	case expr.OpSame:
		return r.same(e.Args[0], e.Args[1], want)
	case expr.OpIsNull:
		sql, ok = r.isNull(e.Args[0], want)
	case expr.OpIn:
		return r.in(e.Args[0], e.Args[1:], want)
	case expr.OpLike:
		sql, ok = r.like(e.Args[0], e.Args[1], want)
	case expr.OpCast:
		if from := e.Args[0]; from.Type.Kind == value.Int {
			return r.condition(expr.Compare(expr.OpNe, from, expr.Const(value.OfInt(0), from.Type)), want)
		}
	case expr.OpFunc:
		var o Operand
		o, ok = r.function(e)
		sql = o.Equal
		if !want {
			sql = "NOT " + sql
		}
	case expr.OpEach:
		sql, ok = r.quantified(e)
		if !want {
			sql = "NOT (" + sql + ")"
		}
	case expr.OpColumn, expr.OpCase:
		sql, ok = r.comparison(expr.OpEq, e, expr.Const(value.OfBool(want), value.BoolType))
	}
	if !ok {
		return Always, Unfit
	}
	return sql, Exact
}

func verdict(holds bool) string {
	if holds {
		return Always
	}
	return Never
}

// junction writes the condition that all of the parts, or any one of them, have the wanted truth
// value.
func (r *Renderer) junction(parts []*expr.Expr, want, all bool) (string, Fit) {
	sqls := make([]string, len(parts))
	worst, best := Exact, Unfit
	for i, part := range parts {
		var fit Fit
		sqls[i], fit = r.condition(part, want)
		worst, best = min(worst, fit), max(best, fit)
	}
	switch {
	case !all:
		return or(sqls...), worst
	case worst == Unfit:
		return and(sqls...), min(best, Superset)
	}
	return and(sqls...), worst
}

func and(parts ...string) string {
	if slices.Contains(parts, Never) {
		return Never
	}
	if parts = slices.DeleteFunc(parts, func(s string) bool { return s == Always }); len(parts) == 0 {
		return Always
	}
	return joinInGroups(parts, " AND ")
}

func or(parts ...string) string {
	if slices.Contains(parts, Always) {
		return Always
	}
	switch parts = slices.DeleteFunc(parts, func(s string) bool { return s == Never }); len(parts) {
	case 0:
		return Never
	case 1:
		return parts[0]
	}
	return "(" + joinInGroups(parts, " OR ") + ")"
}

// joinInGroups joins parts in parenthesized groups. SQLite counts each operator of a run as one
// level of nesting, and allows 1000.
func joinInGroups(parts []string, operator string) string {
	const run = 100
	if len(parts) <= run {
		return strings.Join(parts, operator)
	}
	var groups []string
	for group := range slices.Chunk(parts, run) {
		groups = append(groups, "("+strings.Join(group, operator)+")")
	}
	return joinInGroups(groups, operator)
}

func (r *Renderer) isNull(e *expr.Expr, want bool) (string, bool) {
	if e.IsConstant() {
		return verdict(r.Constant(e).IsNull() == want), true
	}
	if e.Op == expr.OpCollate {
		e = e.Args[0]
	}
	if e.IsNestedKey() {
		e = e.Args[0]
	}
	o, ok := r.Operand(e)
	if want {
		return o.Present + " IS NULL", ok
	}
	return o.present(), ok
}

func (o *Operand) present() string { return o.Present + " IS NOT NULL" }

func (r *Renderer) same(a, b *expr.Expr, want bool) (string, Fit) {
	op := expr.OpEq
	if !want {
		op = expr.OpNe
	}
	compared, ok := r.comparison(op, a, b)
	null := func(e *expr.Expr, want bool) string {
		sql, testable := r.isNull(e, want)
		ok = ok && testable
		return sql
	}
	var sql string
	if want {
		sql = or(compared, and(null(a, true), null(b, true)))
	} else {
		sql = or(compared, and(null(a, true), null(b, false)), and(null(a, false), null(b, true)))
	}
	if !ok {
		return Always, Unfit
	}
	return sql, Exact
}

func (r *Renderer) like(e, pattern *expr.Expr, want bool) (string, bool) {
	if !pattern.IsConstant() {
		return "", false
	}
	if e.Op == expr.OpCollate && pattern.Op != expr.OpCollate {
		pattern = &expr.Expr{Op: expr.OpCollate, Type: e.Type, Name: e.Name, Args: []*expr.Expr{pattern}}
	}
	o, values, ok := r.against(e, []*expr.Expr{pattern})
	if !ok || o.Like == "" || pattern.Op == expr.OpCollate && e.Op != expr.OpCollate {
		return "", false
	}
	v := values[0]
	if v.IsNull() {
		return Never, true
	}
	if err := Pattern(v.Str).check(); err != nil {
		r.Fail(err)
		return Never, true
	}
	sql, err := r.Dialect.Like(&r.Params, o, Pattern(v.Str), !want)
	r.Fail(err)
	return sql, true
}

func (r *Renderer) in(e *expr.Expr, list []*expr.Expr, want bool) (string, Fit) {
	if e.IsConstant() || e.IsNestedKey() || slices.ContainsFunc(list, func(item *expr.Expr) bool { return !item.IsConstant() }) {
		parts := make([]*expr.Expr, len(list))
		for i, item := range list {
			parts[i] = expr.Compare(expr.OpEq, e, item)
		}
		return r.junction(parts, want, !want)
	}
	o, values, ok := r.against(e, list)
	if !ok || o.Equal == "" {
		return Always, Unfit
	}
	kept := values[:0]
	for _, v := range values {
		if v.IsNull() && !want {
			return Never, Exact
		}
		if v, ok := equalTo(r.Dialect, &o, v); ok {
			kept = append(kept, v)
		}
	}
	switch {
	case want:
		return r.membership([]Operand{o}, [][]value.Value{kept}), Exact
	case len(kept) == 0:
		return o.present(), Exact
	}
	return r.Dialect.In(&r.Params, []Side{{Operand: &o, SQL: o.Equal}}, [][]value.Value{kept}, true), Exact
}

// equalTo returns v as the operand would hold it, or false if the operand cannot hold it.
func equalTo(d Dialect, o *Operand, v value.Value) (value.Value, bool) {
	if v.IsNull() {
		return v, false
	}
	v, equal, err := floor(d, o, v)
	return v, equal && err == nil
}

// membership tests that the operands equal one of the rows, which are given by column. Where it
// must, it tests twice: once in a way that indexes serve, and once exactly.
func (r *Renderer) membership(operands []Operand, columns [][]value.Value) string {
	if len(columns[0]) == 0 {
		return Never
	}
	probes, exact := make([]Side, len(operands)), make([]Side, len(operands))
	var guards, strays []string
	probing, recheck := false, false
	for i := range operands {
		o := &operands[i]
		exact[i] = Side{Operand: o, SQL: o.Equal}
		probes[i] = exact[i]
		if o.Probe == "" || slices.ContainsFunc(columns[i], func(v value.Value) bool { return !r.Dialect.Probes(*o, v) }) {
			continue
		}
		if o.Slack != 0 {
			least, greatest := slices.MinFunc(columns[i], value.Compare), slices.MaxFunc(columns[i], value.Compare)
			guards = append(guards, r.probe(o, expr.OpGe, least), r.probe(o, expr.OpLe, greatest))
			continue
		}
		probes[i], probing = Side{Operand: o, SQL: o.Probe, Probing: true}, true
		if o.Valid != "" {
			guards = append(guards, o.Valid)
		} else {
			recheck = true
		}
		if o.Stray != "" {
			strays = append(strays, o.Stray)
		}
	}
	if probing {
		guards = slices.Insert(guards, 0, or(append([]string{r.oneOf(probes, columns)}, strays...)...))
	}
	if !probing || recheck {
		guards = append(guards, r.oneOf(exact, columns))
	}
	return and(guards...)
}

func (r *Renderer) oneOf(sides []Side, columns [][]value.Value) string {
	if len(columns[0]) > 1 {
		return r.Dialect.In(&r.Params, sides, columns, false)
	}
	parts := make([]string, len(sides))
	for i, s := range sides {
		parts[i] = s.SQL + " = " + r.Dialect.Literal(&r.Params, s, columns[i][0])
	}
	return and(parts...)
}

// Conditions joins conditions by AND. It fails the statement if one has a worse fit than least.
func (r *Renderer) Conditions(all []*expr.Expr, least Fit) string {
	parts := make([]string, len(all))
	for i, e := range all {
		var fit Fit
		if parts[i], fit = r.condition(e, true); fit < least {
			r.Refuse("test", e)
		}
	}
	return and(parts...)
}
