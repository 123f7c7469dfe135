package bind

import (
	"errors"
	"fmt"
	"math"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// block is a SELECT being bound. Its expressions start out over FROM's columns
// and aggregate calls' results, and move onto each grouping that follows.
type block struct {
	node   logical.Node
	fields []field
	// selected are the fields that are bare columns, under those columns' names.
	selected   []field
	having     *expr.Expr
	order      []expr.SortKey
	distinctOn []*expr.Expr
	// selectedKeys are the positions in order of the keys of selected arrays and rows.
	selectedKeys []int
	// subqueries are those in its expressions, until finishRows attaches them.
	subqueries []logical.Attachment
	windows    []*logical.Window
}

func (b *binder) selectBlock(q *syntax.Query, s *syntax.Select, outer *scope) (*relation, error) {
	return b.block(q, s, outer, false)
}

// block binds a SELECT. With opaque, what FROM's subqueries compute is not
// merged into its expressions.
func (b *binder) block(q *syntax.Query, s *syntax.Select, outer *scope, opaque bool) (*relation, error) {
	scans, mentions := b.scans, b.selfMentions()
	b.keepsApart = s.GroupingSets != nil
	from, sc, err := b.fromList(s.From, s.Where, outer)
	b.keepsApart = false
	if err != nil {
		return nil, err
	}
	if opaque {
		from = logical.JoinOf(b.materialize(from, sc, func(*expr.Expr) bool { return true }))
	}
	blk, g := &block{node: from}, &grouping{binder: b, from: from}
	x := b.inClause(sc, "SELECT")
	x.grouping, x.windowed, x.items = g, true, s.Items
	x.takesSets = true
	if err := blk.bindGrouped(g, x, s); err != nil {
		return nil, err
	}
	if err := blk.bindHaving(x, s.Having); err != nil {
		return nil, err
	}
	if err := blk.bindOrder(x, q.OrderBy); err != nil {
		return nil, err
	}
	for _, item := range s.DistinctOn {
		key, err := blk.key(x, item, "DISTINCT ON")
		if err != nil {
			return nil, err
		}
		blk.distinctOn = append(blk.distinctOn, key)
	}
	if !blk.orderSuitsDistinct() {
		return nil, errors.New("SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
	}
	if s.WithRollup && q.OrderBy == nil && !s.Distinct {
		if blk.order, err = g.rollupOrder(); err != nil {
			return nil, err
		}
	}
	if err := g.resolveGroupingCalls(); err != nil {
		return nil, err
	}
	blk.subqueries, blk.windows = x.subqueries, x.windows
	if len(g.calls) > 0 && b.readsItself(s.From...) {
		return nil, b.misplacedMention("beside an aggregate")
	}
	if b.typed.Dialect == syntax.MySQL && len(blk.windows) > 0 && b.readsItself(s.From...) {
		return nil, b.misplacedMention("beside a window function")
	}
	if logical.ColumnsOf(blk.having).With(logical.ColumnsOf(g.groups...)).Overlaps(blk.windowColumns()) {
		return nil, errors.New("window functions are not allowed in GROUP BY or HAVING")
	}
	grouped := len(s.GroupBy) > 0 || s.GroupingSets != nil || len(g.calls) > 0 || s.Having != nil
	if err := b.lock(q, sc, grouped || s.Distinct || s.DistinctOn != nil); err != nil {
		return nil, err
	}
	if grouped {
		err := blk.liftOver(g, "must appear in GROUP BY or be used in an aggregate")
		if err != nil && !opaque && len(blk.subqueries) > 0 {
			// A subquery may name a group key that was merged in from a derived table, and
			// so seem to read the columns inside that key. Binding again without merging tells.
			b.scans = scans
			if b.recursing != nil {
				b.recursing.mentions = mentions
			}
			return b.block(q, s, outer, true)
		}
		if err != nil {
			return nil, err
		}
	}
	if q == b.root && b.req.Perspective == config.Scalar {
		if q, err = blk.applyScalarPerspective(g, q, s); err != nil {
			return nil, err
		}
	}
	if s.DistinctOn != nil && blk.sortsBeforeSets() {
		return nil, unsupported("DISTINCT ON beside a set-returning function that is not among the sort keys")
	}
	blk.finishRows()
	if s.DistinctOn != nil {
		blk.applyDistinctOn(b)
	} else if s.Distinct {
		if err := blk.distinct(b); err != nil {
			return nil, err
		}
	}
	n, err := b.top(blk, q)
	return &relation{node: n, fields: blk.fields}, err
}

func (blk *block) bindItems(x *exprBinder, items []syntax.SelectItem) error {
	// Items share no subquery among themselves: one may be computed before a
	// grouping, and the other after.
	var repeatable []boundText
	defer func() { x.repeatable = append(x.repeatable, repeatable...) }()
	for _, item := range items {
		if len(blk.fields) >= maxColumns {
			return fmt.Errorf("a select list has more than %d columns", maxColumns)
		}
		if item.Expr == nil {
			fields, err := x.star(item)
			if err == nil {
				err = x.binder.countTerms(len(fields))
			}
			if err != nil {
				return err
			}
			blk.fields = append(blk.fields, fields...)
			continue
		}
		open, err := x.bindRepeatable(item.Expr, &repeatable)
		if err != nil {
			return err
		}
		f := field{name: item.Label.Text}
		if f.expr, err = x.binder.typed.Settle(open); err != nil {
			return err
		}
		if open.IsConstant() {
			f.untyped = open
		}
		if ref, ok := item.Expr.(*syntax.ColumnRef); ok {
			blk.selected = append(blk.selected, field{name: ref.Name.Last().Text, expr: f.expr})
		}
		blk.fields = append(blk.fields, f)
	}
	return nil
}

// star expands *, t.* or (x).*.
func (x *exprBinder) star(item syntax.SelectItem) ([]field, error) {
	if item.FieldsOf != nil {
		return x.fieldsOf(item.FieldsOf)
	}
	return x.scope.star(item.Table)
}

func (blk *block) bindHaving(x *exprBinder, having syntax.Expr) (err error) {
	defer x.withoutSets("HAVING")()
	if x.binder.typed.Dialect == syntax.MySQL {
		x.aliases = blk.fields
	}
	blk.having, err = x.optionalCondition(having)
	return err
}

func (blk *block) distinct(b *binder) error {
	g := &grouping{binder: b, from: logical.JoinOf(blk.node), strict: true}
	for _, f := range blk.fields {
		if err := g.add(f.expr); err != nil {
			return fmt.Errorf("DISTINCT: %w", err)
		}
	}
	// After GROUP BY such a key is a column of its own, which does not show whose key it is.
	for _, at := range blk.selectedKeys {
		g.addKey(blk.order[at].Expr)
	}
	return blk.liftOver(g, "must appear in the select list of SELECT DISTINCT to be used in ORDER BY")
}

// liftOver rewrites the block's expressions over the result of g.
func (blk *block) liftOver(g *grouping, complaint string) (err error) {
	input := g.from.Columns()
	lift := func(e *expr.Expr) *expr.Expr {
		e, stray := g.lift(e, input)
		if stray != nil && err == nil {
			err = fmt.Errorf("column %q %s", g.binder.columns.Format(stray), complaint)
		}
		return e
	}
	g.resolveDirectArguments(lift)
	blk.having = lift(blk.having)
	blk.order = logical.MapOrder(blk.order, lift)
	blk.distinctOn = logical.MapExprs(blk.distinctOn, lift)
	for i, a := range blk.subqueries {
		blk.subqueries[i] = a.MapExprs(lift)
	}
	for i, w := range blk.windows {
		blk.windows[i] = w.MapExprs(lift)
	}
	for i, f := range blk.fields {
		blk.fields[i].expr = lift(f.expr)
	}
	blk.node = g.node()
	if g.sets != nil {
		blk.node = g.overSets()
	}
	return err
}

// top applies ORDER BY, LIMIT and OFFSET.
func (b *binder) top(blk *block, q *syntax.Query) (logical.Node, error) {
	t := &logical.Top{Input: blk.node}
	for _, k := range blk.order {
		if !k.Expr.IsConstant() {
			t.Order = append(t.Order, k)
		}
	}
	var err error
	if t.Limit, err = b.rowCount(q.Limit, "LIMIT"); err != nil {
		return nil, err
	}
	if t.Offset, err = b.rowCount(q.Offset, "OFFSET"); err != nil {
		return nil, err
	}
	if t.Order == nil && t.Limit == nil && t.Offset == nil {
		return blk.node, nil
	}
	if t.Needed, err = rowsNeeded(t.Limit, t.Offset); err == nil && q.WithTies {
		err = b.keepTies(t)
	}
	return t, err
}

// keepTies replaces t's limit by a condition on the rank of each row, which ties share.
func (b *binder) keepTies(t *logical.Top) error {
	call, err := typing.Builder{Dialect: syntax.Postgres}.Window(typing.WindowSpec{Name: "rank", Order: t.Order})
	rank := b.columns.New("rank()", value.Int8Type)
	ranked := &logical.Window{Input: t.Input, Order: t.Order, Calls: []expr.WindowCall{call}, IDs: []int{rank.Index}}
	within := expr.And(expr.Compare(expr.OpGt, t.Limit, logical.BigintConst(0)), expr.Compare(expr.OpLe, rank, t.Needed))
	failure := expr.Fail("the count of WITH TIES must not be negative or NULL", value.BoolType)
	valid := expr.Compare(expr.OpGe, t.Limit, logical.BigintConst(0))
	t.Input = &logical.Join{Inner: []logical.Node{ranked}, Conds: []*expr.Expr{logical.Choice(valid, within, failure)}}
	t.Limit, t.Needed = nil, nil
	return err
}

// rowsNeeded is limit plus offset. Each is capped, since the largest limit is
// how some applications ask for none.
func rowsNeeded(limit, offset *expr.Expr) (*expr.Expr, error) {
	if limit == nil || offset == nil {
		return limit, nil
	}
	typed := typing.Builder{Dialect: syntax.Postgres}
	capped := func(e *expr.Expr) (*expr.Expr, error) {
		return typed.Call("least", []*expr.Expr{e, expr.Const(value.OfInt(math.MaxInt64/2), value.Int8Type)})
	}
	limit, err := capped(limit)
	if err != nil {
		return nil, err
	}
	if offset, err = capped(offset); err != nil {
		return nil, err
	}
	return typed.Binary("+", limit, offset)
}

func (b *binder) rowCount(e syntax.Expr, clause string) (*expr.Expr, error) {
	if e == nil {
		return nil, nil
	}
	n, err := b.inClause(&scope{}, clause).bind(e)
	if err == nil {
		n, err = b.typed.Count(n)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", clause, err)
	}
	if !n.IsConstant() {
		return nil, fmt.Errorf("%s must be a constant or an argument", clause)
	}
	return n, nil
}
