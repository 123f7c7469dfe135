package bind

import (
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// maxInlined is the size past which a derived table's expression is computed
// once, since nested copies of it would grow exponentially.
const maxInlined = 32

// fromList binds FROM and WHERE.
func (b *binder) fromList(items []syntax.From, where syntax.Expr, outer *scope) (*logical.Join, *scope, error) {
	all, sc := &logical.Join{}, &scope{outer: outer}
	for _, item := range items {
		n, s, err := b.from(item, sc)
		if err != nil {
			return nil, nil, err
		}
		if sc, err = sc.joinedWith(s); err != nil {
			return nil, nil, err
		}
		all = b.innerJoin(all, n)
	}
	if err := b.filter(all, where, sc, "WHERE"); err != nil {
		return nil, nil, err
	}
	return b.bandJoin(all), sc, nil
}

// filter adds a condition to j.
func (b *binder) filter(j *logical.Join, cond syntax.Expr, sc *scope, clause string) error {
	x := b.inClause(sc, clause)
	for _, term := range flatten(cond, "and") {
		if in := asQuantified(term); in != nil && in.Op == "=" && !in.All {
			if err := x.semiJoin(j, in); err != nil {
				return err
			}
			continue
		}
		e, err := x.condition(term)
		if err != nil {
			return err
		}
		j.Conds = append(j.Conds, factored(b.findingZeroDates(e, clause == "WHERE"))...)
	}
	j.Attached = append(j.Attached, x.subqueries...)
	return nil
}

// findingZeroDates lets IS NULL of a date that is NOT NULL find the zero date. MySQL
// does so in a plain term of WHERE, and MariaDB also in ON and under OR.
func (b *binder) findingZeroDates(cond *expr.Expr, plain bool) *expr.Expr {
	switch {
	case b.typed.Dialect != syntax.MySQL:
	case cond.Op == expr.OpAnd || cond.Op == expr.OpOr:
		out := *cond
		out.Args = slices.Clone(cond.Args)
		for i, arg := range cond.Args {
			out.Args[i] = b.findingZeroDates(arg, plain && cond.Op == expr.OpAnd)
		}
		return &out
	case cond.Op == expr.OpIsNull && cond.Args[0].Op == expr.OpColumn:
		c, _ := b.columns.Stored(cond.Args[0].Index)
		if q := c.Type.Quirks; q.Has(value.ZeroIsNull) && (plain || q.Has(value.MariaDB)) {
			return typing.IsNullOrZeroDate(cond.Args[0])
		}
	}
	return cond
}

// from binds an item of FROM, which the items of before precede.
func (b *binder) from(item syntax.From, before *scope) (logical.Node, *scope, error) {
	defer b.ascend()
	if err := b.descend(); err != nil {
		return nil, nil, err
	}
	if j, ok := item.(*syntax.Join); ok && j.Alias.Text == "" {
		return b.join(j, before)
	}
	outer := before.outer
	b.effort.relations++
	if b.effort.relations > maxRelations {
		return nil, nil, fmt.Errorf("the statement reads more than %d tables and subqueries, its views included", maxRelations)
	}
	var (
		rel   *relation
		src   source
		names []syntax.Ident
		err   error
	)
	switch item := item.(type) {
	case *syntax.Table:
		rel, src, err = b.table(item)
		names = item.Columns
	case *syntax.Derived:
		if item.Lateral {
			rel, err = b.query(item.Query, before)
		} else {
			rel, err = b.query(item.Query, outer)
		}
		src.name, names = item.Alias.Text, item.Columns
	case *syntax.Function:
		rel, src, err = b.functionOrEscape(item, before)
		names = item.Columns
	case *syntax.Join:
		rel, err = b.aliasedJoin(item, before)
		src.name, names = item.Alias.Text, item.Columns
	}
	if err != nil {
		return nil, nil, err
	}
	src.item = item
	if src.fields, err = renamed(src.name, b.withWitness(item, rel.fields), names); err != nil {
		return nil, nil, err
	}
	for i := range src.fields {
		src.fields[i].untyped = nil
	}
	src.scans = logical.ScansOf(rel.node)
	sc := &scope{outer: outer, sources: []source{src}, unqualified: [][]field{src.fields}}
	return b.asInput(rel.node, sc), sc, nil
}

// asInput returns n, whose fields are those of sc, as an input of a join. The join merges
// with it unless it must stay a block of its own.
func (b *binder) asInput(n logical.Node, sc *scope) logical.Node {
	fields, always := sc.sources[0].fields, func(*expr.Expr) bool { return true }
	_, isTable := n.(*logical.Scan)
	j, isJoin := n.(*logical.Join)
	switch {
	case b.keepsApart && !isTable:
		return b.separateColumns(n, fields)
	case b.mixedBands() && (!isTable || b.witnessed[sc.sources[0].item]):
		// A band join may make it optional.
	case isJoin && slices.ContainsFunc(j.Attached, logical.Attachment.Volatile):
		// Its volatile functions are called for its own rows, and not for those of the join.
	default:
		return b.materialize(n, sc, func(e *expr.Expr) bool { return logical.Size(e) > maxInlined })
	}
	return &logical.Compute{Input: b.materialize(n, sc, always)}
}

// separateColumns gives each of fields a column of n that no other has.
func (b *binder) separateColumns(n logical.Node, fields []field) logical.Node {
	c, own := &logical.Compute{Input: n}, n.Columns()
	for i, f := range fields {
		if f.expr.Op == expr.OpColumn && own[f.expr.Index] {
			delete(own, f.expr.Index)
			continue
		}
		fields[i].expr = b.columns.New(f.name, f.expr.Type)
		c.IDs, c.Values = append(c.IDs, fields[i].expr.Index), append(c.Values, f.expr)
	}
	if len(c.IDs) == 0 && !b.mixedBands() && !logical.IsVolatile(n) {
		return n
	}
	return c
}

// table binds a name in FROM.
func (b *binder) table(t *syntax.Table) (*relation, source, error) {
	src := source{name: t.Name.Last().Text}
	if t.Alias.Text != "" {
		src.name = t.Alias.Text
	}
	if rel, err := b.cteOrEscape(t.Name); rel != nil || err != nil {
		return rel, src, err
	}
	found, err := b.req.Resolve(t.Name)
	if err != nil {
		return nil, src, err
	}
	if found.View != nil {
		rel, err := b.view(t.Name.String(), found)
		return rel, src, err
	}
	if t.Alias.Text == "" {
		src.owners = []string{found.Table.Member, found.Table.Schema}
	}
	rel := b.scan(found.Member, found.Table, src.name)
	src.stored = b.scans[len(b.scans)-1]
	return rel, src, nil
}

func (b *binder) scan(m *member.Member, t *schema.Table, alias string) *relation {
	s := &logical.Scan{Member: m, Table: t, First: b.columns.Count(), Snapshot: b.req.Bands != nil}
	b.scans = append(b.scans, s)
	if t.Caveat != "" {
		b.note(t.Caveat)
	}
	rel := &relation{node: s}
	for i, c := range t.Columns {
		if c.Type.Kind == value.JSON && b.typed.Dialect == syntax.Postgres && m != nil && m.Syntax != syntax.Postgres {
			c.Type.Quirks |= value.Document // It is that member's only type for JSON, and so stands in for jsonb.
		}
		b.columns.Add(logical.Column{Label: alias + "." + c.Name, Type: c.Type, Scan: s})
		e := b.columns.Ref(s.First + i)
		if c.Type.Quirks.Has(value.ZeroDates) && b.typed.Dialect != syntax.MySQL {
			e = typing.WithoutZeroDates(e) // It is a snapshot or a view that applications of both dialects share.
		}
		rel.fields = append(rel.fields, field{name: c.Name, expr: e, hidden: c.Hidden})
	}
	if b.delegates || b.mode.prefersMember {
		b.columns.Add(make([]logical.Column, maxComputed)...)
	}
	s.Capacity = b.columns.Count() - s.First
	return rel
}

// materialize turns the chosen expressions of sc into columns above n.
func (b *binder) materialize(n logical.Node, sc *scope, chosen func(*expr.Expr) bool) logical.Node {
	c, own := &logical.Compute{Input: n}, n.Columns()
	made := map[*expr.Expr]*expr.Expr{}
	lists := slices.Clone(sc.unqualified)
	for _, src := range sc.sources {
		lists = append(lists, src.fields)
	}
	for _, fields := range lists {
		for i, f := range fields {
			if f.expr.Op == expr.OpColumn && own[f.expr.Index] || !chosen(f.expr) {
				continue
			}
			if made[f.expr] == nil {
				made[f.expr] = b.columns.New(f.name, f.expr.Type)
				own[made[f.expr].Index] = true
				c.IDs = append(c.IDs, made[f.expr].Index)
				c.Values = append(c.Values, f.expr)
			}
			fields[i].expr = made[f.expr]
		}
	}
	if len(c.IDs) == 0 {
		return n
	}
	return c
}
