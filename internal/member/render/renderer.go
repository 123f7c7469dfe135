package render

import (
	"fmt"
	"strconv"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// Renderer writes one statement, or rates one expression by writing it and
// discarding the text. What it can write never depends on a constant's value,
// so a rating made without arguments holds for all of them.
type Renderer struct {
	Dialect Dialect
	from    []From
	// env is nil while rating, when every constant stands for NULL.
	env *expr.Env
	// Params collects the statement's arguments.
	Params Params
	// Qualifier, if set, names the only table in place of its alias.
	Qualifier string
	// outerValues is the array of the keys for a correlated subquery.
	outerValues string
	// nesting counts the enclosing conditions that serve as values.
	nesting int
	// Err is the first failure. The text is worthless once it is set.
	Err error
}

// Fail records err, unless an earlier failure has been recorded.
func (r *Renderer) Fail(err error) {
	if r.Err == nil {
		r.Err = err
	}
}

// Constant computes an expression that has no columns. It returns NULL while rating, and on
// failure.
func (r *Renderer) Constant(e *expr.Expr) value.Value {
	if r.env == nil {
		return value.Value{}
	}
	v, err := e.Constant(r.env)
	if err != nil {
		r.Fail(err)
		return value.Value{}
	}
	return v
}

func alias(table int) string { return "t" + strconv.Itoa(table+1) }

// TableName returns t's quoted name, with its schema if it has one.
func (r *Renderer) TableName(t *schema.Table) string {
	if t.Schema == "" {
		return r.Dialect.Quote(t.Name)
	}
	return r.Dialect.Quote(t.Schema) + "." + r.Dialect.Quote(t.Name)
}

// Column finds a column. Its reference is always qualified: a bare name could
// be taken for an output column in ORDER BY.
func (r *Renderer) Column(index int) (c schema.Column, ref string, ok bool) {
	for i, f := range r.from {
		if index < f.First || index >= f.First+len(f.Table.Columns) {
			continue
		}
		c, ref = f.Table.Columns[index-f.First], r.Qualifier
		c.NotNull = c.NotNull && !f.Left
		if c.Computed != nil {
			return c, r.computedColumn(c.Computed), true
		}
		if ref == "" {
			ref = alias(i)
		}
		return c, ref + "." + r.Dialect.Quote(c.Name), true
	}
	return schema.Column{}, "", false
}

// Text is a statement that is ready to be sent.
type Text struct {
	SQL  string
	Args []any
	// Prepare is set when the statement is worth keeping prepared.
	Prepare bool
}

// Finish turns what r has written into a statement. It returns r's first failure.
func (r *Renderer) Finish(marked string) (Text, error) {
	sql, args := r.Params.resolve(r.Dialect, marked)
	return Text{SQL: sql, Args: args, Prepare: r.Params.Prepared && !r.Params.OneOff}, r.Err
}

// Refuse fails the statement because the member cannot do something with e exactly. The verb says
// what.
func (r *Renderer) Refuse(verb string, e *expr.Expr) {
	r.Fail(fmt.Errorf("cannot %s %s there exactly", verb, e.Format(r.ColumnName)))
}

// ColumnName returns a column's name, for errors.
func (r *Renderer) ColumnName(index int) string {
	c, _, _ := r.Column(index)
	return c.Name
}
