package render

import (
	"cmp"
	"errors"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/schema"
)

// TextInliner is a Dialect that can write a computed column's strings into the statement.
type TextInliner interface {
	// Text writes a literal for s, which is Portable.
	Text(s string) string
}

var errNotJoined = errors.New("it computes a function of several tables only if they are joined by a condition that it can test")

func (r *Renderer) computedColumn(c *schema.Computed) string { return "(" + r.spell(c, nil) + ")" }

// subquery gives each argument one placeholder, so that GROUP BY recognizes an expression that holds it.
func (r *Renderer) subquery(c *schema.Computed) string { return r.spell(c, map[int]string{}) }

// Spell writes a subquery, whose holes are constants.
func (t Target) Spell(c *schema.Computed, env *expr.Env) (sql string, args []any, _ error) {
	r := t.Renderer(nil, env)
	text, err := r.Finish(r.subquery(c))
	return text.SQL, text.Args, err
}

// spell fills the holes of c. arguments, unless it is nil, remembers what was written for each argument.
func (r *Renderer) spell(c *schema.Computed, arguments map[int]string) string {
	var b strings.Builder
	for i, hole := range c.Holes {
		b.WriteString(c.Parts[i])
		if hole == schema.OuterValues {
			b.WriteString(cmp.Or(r.outerValues, "NULL"))
		} else if hole.Op == expr.OpColumn {
			_, ref, found := r.Column(hole.Index)
			if !found {
				r.Fail(errNotJoined)
			}
			b.WriteString(ref)
		} else if d, ok := r.Dialect.(TextInliner); ok && hole.Op == expr.OpConst && hole.Type.Untyped && Portable(hole.Value.Str) {
			// As a placeholder it would lose the match with an index on the expression.
			b.WriteString(d.Text(hole.Value.Str))
		} else if hole.Op == expr.OpParam && arguments != nil {
			if arguments[hole.Index] == "" {
				arguments[hole.Index] = r.Dialect.Value(&r.Params, r.Constant(hole))
			}
			b.WriteString(apart(c.Parts[i], arguments[hole.Index], c.Parts[i+1]))
		} else {
			b.WriteString(r.Dialect.Value(&r.Params, r.Constant(hole)))
		}
	}
	return b.String() + c.Parts[len(c.Holes)]
}

// apart returns a literal with the spaces that keep it from running into the text around it.
func apart(before, literal, after string) string {
	if before != "" && !strings.ContainsAny(before[len(before)-1:], " ([") {
		literal = " " + literal
	}
	if after != "" && !strings.ContainsAny(after[:1], " ,)]:") {
		literal += " "
	}
	return literal
}

// Trial writes the queries that ask a member about a computed column, without computing it for any
// row.
type Trial struct {
	r                  *Renderer
	expression, tables string
}

// Trial returns the Trial of an expression over some tables.
func (t Target) Trial(from []From, c *schema.Computed, env *expr.Env) (Trial, error) {
	r := t.Renderer(from, env)
	trial := Trial{r: r, expression: r.computedColumn(c), tables: r.tables()}
	return trial, r.Err
}

// String shows the expression in an error.
func (t Trial) String() string { return strings.ReplaceAll(t.expression, mark, "") }

// Query selects the expression. It is meant to be prepared and not run.
func (t Trial) Query() string {
	sql, _ := t.r.Params.resolve(t.r.Dialect, "SELECT "+t.expression+" FROM "+t.tables)
	return sql
}

// EmptySubquery returns a subquery that has the expression's type, and no rows.
func (t Trial) EmptySubquery() (sql string, args []any) {
	// Repeating the expression in WHERE makes the member refuse aggregates, and functions that
	// return a set.
	return t.r.Params.resolve(t.r.Dialect, "(SELECT "+t.expression+" FROM "+t.tables+" WHERE 1 = 0 AND "+t.expression+" IS NULL)")
}

// NullWithoutRow selects whether the expression is NULL where an outer join finds no row. c
// describes the expression's result.
func (t Trial) NullWithoutRow(c schema.Column) (sql string, args []any) {
	present := t.r.Dialect.Operand(c, t.expression).Present
	return t.r.Params.resolve(t.r.Dialect, "SELECT "+present+" IS NULL FROM (SELECT 1 AS one) t0 LEFT JOIN "+t.tables+" ON 1 = 0")
}
