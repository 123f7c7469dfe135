package member

import (
	"fmt"
	"strconv"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// renderer writes one statement, or rates one expression by writing it and
// discarding the text. What it can write never depends on a constant's value,
// so a rating made without arguments holds for all of them.
type renderer struct {
	d    Renderer
	from []From
	// env is nil while rating, when every constant stands for NULL.
	env    *expr.Env
	params Params
	// qualifier, if set, names the only table in place of its alias.
	qualifier string
	// nesting counts the enclosing conditions that serve as values.
	nesting int
	err     error
}

func (r *renderer) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *renderer) constant(e *expr.Expr) value.Value {
	if r.env == nil {
		return value.Value{}
	}
	v, err := e.Constant(r.env)
	if err != nil {
		r.fail(err)
		return value.Value{}
	}
	return v
}

func alias(table int) string { return "t" + strconv.Itoa(table+1) }

func (r *renderer) tableName(t *schema.Table) string {
	if t.Schema == "" {
		return r.d.Quote(t.Name)
	}
	return r.d.Quote(t.Schema) + "." + r.d.Quote(t.Name)
}

// column finds a column. Its reference is always qualified: a bare name could
// be taken for an output column in ORDER BY.
func (r *renderer) column(index int) (c schema.Column, ref string, ok bool) {
	for i, f := range r.from {
		if index < f.First || index >= f.First+len(f.Table.Columns) {
			continue
		}
		c, ref = f.Table.Columns[index-f.First], r.qualifier
		c.NotNull = c.NotNull && !f.Left
		if c.Computed != nil {
			return c, r.spelled(c.Computed), true
		}
		if ref == "" {
			ref = alias(i)
		}
		return c, ref + "." + r.d.Quote(c.Name), true
	}
	return schema.Column{}, "", false
}

// operand gives e, or what e widens without changing any value or their order.
// So the operand's Kind may be narrower than e's.
func (r *renderer) operand(e *expr.Expr) (Operand, bool) {
	switch {
	case e.IsConstant():
		return r.constantOperand(e)
	case e.Op == expr.OpColumn:
		c, ref, ok := r.column(e.Index)
		if !ok {
			return Operand{}, false
		}
		return r.d.Operand(c, ref), true
	case e.Op == expr.OpCast && (widens(e) || e.Args[0].Name == kernel.PadChar && !e.Type.Padded && e.Type.Length == 0):
		return r.operand(e.Args[0])
	case e.Op == expr.OpCast && e.Type.Kind != value.Bool:
		return r.conversion(e)
	case arithmetic[e.Op] != "":
		return r.arithmetic(e)
	case e.Op == expr.OpCase:
		return r.choice(e)
	case e.Op == expr.OpFunc && e.Name == kernel.PadChar:
		o, ok := r.operand(e.Args[0])
		return Operand{Column: o.Column, Present: o.Present, Like: o.PaddedLike}, ok
	case e.Op == expr.OpFunc:
		return r.access(e)
	case e.Type.Kind == value.Bool:
		return r.truth(e)
	}
	return Operand{}, false
}

func (r *renderer) conversion(cast *expr.Expr) (Operand, bool) {
	o, ok := r.operand(cast.Args[0])
	switch to := cast.Type; {
	case !ok || o.Sort == "":
	case o.Trimmed != "" && to.Padded && to.Length == 0:
		return Plain(schema.Column{Type: value.TextType, Family: "trimmed"}, o.Trimmed), true
	case o.Type.Kind == value.Bool && to.Kind == value.Int:
		return Plain(schema.Column{Type: value.Int4Type}, "(CASE "+o.Sort+" WHEN TRUE THEN 1 WHEN FALSE THEN 0 END)"), true
	case exactNumber(o.Type) && to.Kind == value.Float && to.Size != 4:
		return Plain(schema.Column{Type: value.Float8Type}, fmt.Sprintf(r.d.Rules().Double, o.Sort)), true
	}
	return Operand{}, false
}

func exactNumber(t value.Type) bool { return t.Kind == value.Int || t.Kind == value.Decimal }

func widens(cast *expr.Expr) bool {
	from, to := cast.Args[0].Type, cast.Type
	switch {
	case from.Kind == value.Int && to.Kind == value.Int:
		_, narrow := from.IntRange()
		_, wide := to.IntRange()
		return narrow <= wide
	case from.Kind == value.Int && to.Kind == value.Decimal:
		return to.Precision == 0 && !to.Unsigned
	}
	return from.Kind != value.Bool && cast.BareColumn() != nil
}

func (r *renderer) constantOperand(e *expr.Expr) (Operand, bool) {
	t := value.Type{Kind: e.Type.Kind, Size: e.Type.Size}
	if t.Kind != value.Int && t.Kind != value.Decimal && t.Kind != value.Bool {
		return Operand{}, false
	}
	if t.Kind == value.Decimal {
		t.Precision, t.Scale = literalDigits(e)
	}
	o := Operand{Column: schema.Column{Type: t}}
	return Plain(o.Column, r.d.Literal(&r.params, Side{Operand: &o}, r.constant(e))), true
}

// literalDigits is 0 for a decimal that is known only when the statement runs.
func literalDigits(e *expr.Expr) (precision, scale int32) {
	if e.Op == expr.OpCast && widens(e) {
		e = e.Args[0]
	}
	switch {
	case e.Type.Kind == value.Int:
		return IntDigits, 0
	case e.Op == expr.OpConst && e.Value.Kind == value.Decimal && Finite(e.Value):
		scale = e.Value.DecimalScale()
		return max(int32(e.Value.Decimal().NumDigits()), scale), scale
	}
	return 0, 0
}

var arithmetic = map[expr.Op]string{expr.OpAdd: "+", expr.OpSub: "-", expr.OpMul: "*"}

func (r *renderer) arithmetic(e *expr.Expr) (Operand, bool) {
	if !exactNumber(e.Type) || e.Type.Unsigned {
		return Operand{}, false
	}
	left, leftOK := r.operand(e.Args[0])
	right, rightOK := r.operand(e.Args[1])
	if !leftOK || !rightOK || left.Sort == "" || right.Sort == "" {
		return Operand{}, false
	}
	return r.d.Arithmetic(arithmetic[e.Op], value.Type{Kind: e.Type.Kind, Size: e.Type.Size}, left, right)
}

// choice renders a CASE. Its conditions must be exact, whatever surrounds it.
func (r *renderer) choice(e *expr.Expr) (Operand, bool) {
	kind := e.Type.Kind
	if kind != value.Int && kind != value.Bool && (kind != value.Decimal || !r.d.Rules().KeepsScale) {
		return Operand{}, false
	}
	sql := "CASE"
	for i, arg := range e.Args {
		last := i == len(e.Args)-1
		if i%2 == 0 && !last {
			when, fit := r.condition(arg, true)
			if fit != Exact {
				return Operand{}, false
			}
			sql += " WHEN " + when
			continue
		}
		result, ok := r.operand(arg)
		if !ok || result.Sort == "" {
			return Operand{}, false
		}
		if i%2 == 0 {
			sql += " ELSE " + result.Sort
		} else {
			sql += " THEN " + result.Sort
		}
	}
	o := Plain(schema.Column{Type: value.Type{Kind: kind, Size: e.Type.Size}}, "("+sql+" END)")
	o.NoExtremes = kind == value.Bool
	return o, true
}

// truth renders a condition as a value. That writes it twice, hence the limit.
func (r *renderer) truth(e *expr.Expr) (Operand, bool) {
	if r.nesting == 2 {
		return Operand{}, false
	}
	r.nesting++
	yes, yesFit := r.condition(e, true)
	no, noFit := r.condition(e, false)
	r.nesting--
	o := Plain(schema.Column{Type: value.BoolType}, "(CASE WHEN "+yes+" THEN TRUE WHEN "+no+" THEN FALSE END)")
	o.NoExtremes = true
	return o, yesFit == Exact && noFit == Exact
}
