package render

import (
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// Target is a member as far as writing its SQL goes. Its methods Condition, Groups, Orders,
// Aggregates and Binds tell the planner what the member computes exactly as we do. Their argument
// from says which columns an expression refers to.
type Target struct {
	Dialect Dialect
	// Prepared is set when the member keeps our statements prepared.
	Prepared bool
}

// Renderer starts a statement on some tables. With a nil env it can only rate.
func (t Target) Renderer(from []From, env *expr.Env) *Renderer {
	return &Renderer{Dialect: t.Dialect, from: from, env: env, Params: Params{Prepared: t.Prepared}}
}

// Condition rates a condition of WHERE or ON.
func (t Target) Condition(from []From, e *expr.Expr) Fit {
	_, fit := t.Renderer(from, nil).condition(e, true)
	return fit
}

// Groups reports whether the member can group by e.
func (t Target) Groups(from []From, e *expr.Expr) bool {
	_, ok := t.Renderer(from, nil).group(e)
	return ok
}

// Orders reports whether the member can sort by e.
func (t Target) Orders(from []From, e *expr.Expr) bool {
	_, ok := t.Renderer(from, nil).sortKey(e)
	return ok
}

// Aggregates reports whether the member can compute a.
func (t Target) Aggregates(from []From, a expr.Aggregate) bool {
	_, ok := t.Renderer(from, nil).aggregate(a)
	return ok
}

// Binds reports whether the column can be one of a Select's Keys.
func (t Target) Binds(c schema.Column) bool { return t.Dialect.Operand(c, "c").Equal != "" }

// output is one item of a select list, and the type as which it decodes.
type output struct {
	sql string
	t   value.Type
}

func (r *Renderer) group(e *expr.Expr) (output, bool) {
	o, ok := r.Operand(e)
	if !ok || e.IsConstant() || o.Equal == "" || o.Long || o.Type.Kind != e.Type.Kind {
		return output{}, false
	}
	o = r.unchecked(o)
	return output{r.Dialect.Fetch(o, o.Equal), o.Type}, true
}

func (r *Renderer) sortKey(e *expr.Expr) (Operand, bool) {
	o, _, ok := r.against(e, nil)
	return o, ok && !e.IsConstant() && o.Sort != "" && !o.Long
}

func (r *Renderer) aggregate(a expr.Aggregate) (output, bool) {
	if a.Filter != nil || a.Order != nil {
		return output{}, false
	}
	if len(a.Args) == 0 {
		return output{"count(*)", a.Type}, a.Name == "count"
	}
	o, ok := r.Operand(a.Args[0])
	if !ok || len(a.Args) > 1 {
		return output{}, false
	}
	switch a.Name {
	case "count":
		if a.Distinct {
			return output{"count(DISTINCT " + o.Equal + ")", a.Type}, o.Equal != "" && !o.Long
		}
		return output{"count(" + o.Present + ")", a.Type}, true
	case "min", "max":
		o = r.unchecked(o)
		// A literal need not come back in the form in which columns hold its type.
		ok = o.Sort != "" && !o.NoExtremes && o.Type.Kind == a.Type.Kind && !a.Args[0].IsConstant()
		return output{r.Dialect.Fetch(o, a.Name+"("+o.Sort+")"), o.Type}, ok
	case "sum":
		// A sum of floats depends on the order of its terms.
		if o.Sort != "" && ExactNumber(o.Type) && ExactNumber(a.Type) {
			sql, t, ok := r.Dialect.Sum(o, a.Distinct, a.Type)
			return output{sql, t}, ok
		}
	}
	return output{}, false
}

// SumSQL writes a plain call of sum.
func SumSQL(o Operand, distinct bool) string {
	if distinct {
		return "sum(DISTINCT " + o.Sort + ")"
	}
	return "sum(" + o.Sort + ")"
}
