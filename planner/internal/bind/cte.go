package bind

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// cte is an item of WITH. It is bound anew for each mention, unless it is shared.
type cte struct {
	syntax.CTE
	// outer and visibleCTEs are the columns and CTEs in sight where it stands.
	outer       *scope
	visibleCTEs []*cte
	// binding is set while its body is bound. If it is recursive, work then holds its
	// columns once they are known, and mentions counts its mentions of itself.
	binding  bool
	work     []field
	mentions int
	sharing  *sharing
	// relations is how many its body has. They count against the limit at each mention.
	relations int
	// isPart is set if it runs as a part of its own, in a statement that writes. rows stands
	// for its result once that part is bound.
	isPart bool
	rows   *schema.Table
}

// selfMention is the failure of a CTE that mentions itself where it cannot.
type selfMention struct{ of *cte }

func (e selfMention) Error() string {
	return fmt.Sprintf("recursive query %q must be a UNION whose first part does not mention it, with no ORDER BY or LIMIT", e.of.Name.Text)
}

// declare brings q's CTEs into sight.
func (b *binder) declare(q *syntax.Query, outer *scope) {
	before := len(b.ctes)
	b.ctes = slices.Clip(b.ctes)
	for _, c := range q.With {
		b.ctes = append(b.ctes, &cte{CTE: c, outer: outer, visibleCTEs: b.ctes})
	}
	for i := before; q.Recursive && i < len(b.ctes); i++ {
		b.ctes[i].visibleCTEs = b.ctes
	}
}

// cte binds the CTE that name means, if any.
func (b *binder) cte(name syntax.Name) (*relation, error) {
	if c := b.findCTE(name); c != nil {
		return b.mention(c)
	}
	return nil, nil
}

func (b *binder) findCTE(name syntax.Name) *cte {
	for _, c := range slices.Backward(b.ctes) {
		if len(name) == 1 && matching([]field{{name: c.Name.Text}}, name[0], b.typed.Dialect) != nil {
			return c
		}
	}
	return nil
}

func (b *binder) mention(c *cte) (*relation, error) {
	switch {
	case c.isPart:
		return b.partScan(c)
	case c.work != nil && c != b.recursing:
		return nil, fmt.Errorf("recursive query %q cannot mention itself in an expression's subquery, or in another recursive part", c.Name.Text)
	case c.work != nil:
		c.mentions++
		rel := &relation{fields: b.newColumnsLike(c.work)}
		rel.node = &logical.WorkScan{IDs: rel.ids()}
		return rel, nil
	case c.binding:
		return nil, selfMention{c}
	case c.sharing != nil:
		b.effort.relations += c.relations
		return b.sharedScan(c.sharing), nil
	}
	defer func(ctes []*cte) { b.ctes, c.binding, c.work = ctes, false, nil }(b.ctes)
	b.ctes, c.binding = c.visibleCTEs, true
	if slices.Contains(b.beforeAggregate, c) {
		// What its body names has no say in which query the aggregate belongs to.
		for sc := c.outer; sc != nil; sc = sc.outer {
			defer func(named int) { sc.lookups = named }(sc.lookups)
		}
	}
	scans, relations := b.scans, b.effort.relations
	rel, err := b.query(c.Query, c.outer)
	if errors.Is(err, selfMention{c}) {
		b.scans = scans
		rel, err = b.recursive(c)
	} else if err == nil {
		rel.fields, err = b.nameColumns(c, rel.fields)
	}
	if err != nil {
		return nil, err
	}
	c.relations = b.effort.relations - relations
	return b.share(c, rel)
}

// nameColumns gives fields the names that c lists. MySQL wants a name for each, and no two alike.
func (b *binder) nameColumns(c *cte, fields []field) ([]field, error) {
	fields, err := renamed(c.Name.Text, fields, c.Columns)
	switch {
	case err != nil || b.typed.Dialect != syntax.MySQL:
		return fields, err
	case c.Columns != nil && len(c.Columns) < len(fields):
		return nil, fmt.Errorf("%q has %d columns, but %d names are given", c.Name.Text, len(fields), len(c.Columns))
	}
	return fields, distinctNames(c.Name.Text, fields)
}

// selfMentions counts the mentions of itself that the recursive part being bound has made.
func (b *binder) selfMentions() int {
	if b.recursing == nil {
		return 0
	}
	return b.recursing.mentions
}

// misplacedMention is the error for a mention where a round's result would depend
// on rows that it does not see: it reads only those of the round before.
func (b *binder) misplacedMention(where string) error {
	return fmt.Errorf("recursive query %q cannot mention itself %s", b.recursing.Name.Text, where)
}

// readsItself reports whether FROM, outside its subqueries, names the CTE being iterated.
func (b *binder) readsItself(from ...syntax.From) bool {
	return slices.ContainsFunc(from, func(item syntax.From) bool {
		switch item := item.(type) {
		case *syntax.Join:
			return b.readsItself(item.Left, item.Right)
		case *syntax.Table:
			return b.recursing != nil && b.findCTE(item.Name) == b.recursing
		}
		return false
	})
}

// newColumnsLike returns new columns with the names and types of fields.
func (b *binder) newColumnsLike(fields []field) []field {
	out := make([]field, len(fields))
	for i, f := range fields {
		out[i] = field{name: f.name, expr: b.columns.New(f.name, f.expr.Type)}
	}
	return out
}

// recursive binds a CTE that mentions itself.
func (b *binder) recursive(c *cte) (*relation, error) {
	q := c.Query
	op, ok := q.Body.(*syntax.SetOp)
	if !ok || op.Op != "UNION" || q.OrderBy != nil || q.Limit != nil || q.Offset != nil {
		return nil, selfMention{c}
	}
	b.declare(q, c.outer)
	anchors, steps := &branches{}, operands(op)
	for ; len(steps) > 0; steps = steps[1:] {
		scans := b.scans
		if err := anchors.add(b, steps[0], c.outer); errors.Is(err, selfMention{c}) && len(anchors.nodes) > 0 {
			b.scans = scans
			break
		} else if err != nil {
			return nil, err
		}
	}
	if len(steps) > 1 && b.typed.Dialect == syntax.Postgres {
		return nil, fmt.Errorf("recursive query %q may mention itself only in its last part", c.Name.Text)
	}
	anchor, err := anchors.union(b, "UNION")
	if err != nil {
		return nil, err
	}
	if anchor.fields, err = b.nameColumns(c, anchor.fields); err != nil {
		return nil, err
	}
	r, err := b.recursiveParts(c, anchor, steps)
	if err != nil {
		return nil, err
	}
	rel := &relation{node: r, fields: b.newColumnsLike(c.work)}
	r.IDs = rel.ids()
	for i := 0; !op.All && i < len(r.IDs); i++ {
		key, err := b.groupKey(rel.fields[i].expr)
		if err != nil {
			return nil, fmt.Errorf("UNION: %w", err)
		}
		r.Keys = append(r.Keys, key)
	}
	return rel, nil
}

// recursiveParts binds the parts of a recursive CTE after its anchor. Where one makes
// a column wider than it read it, all are bound again with the wider type.
func (b *binder) recursiveParts(c *cte, anchor *relation, steps []syntax.Body) (*logical.Recursion, error) {
	defer func(outer *cte) { b.recursing = outer }(b.recursing)
	c.work, b.recursing = anchor.fields, c
	for scans := b.scans; ; b.scans = scans {
		all := &branches{names: anchor.names(), nodes: []logical.Node{anchor.node}, exprs: [][]*expr.Expr{anchor.exprs()}}
		for _, step := range steps {
			c.mentions = 0
			if err := all.add(b, step, c.outer); err != nil {
				return nil, err
			}
			if c.mentions != 1 {
				return nil, fmt.Errorf("each part of recursive query %q after the first that mentions it must do so once", c.Name.Text)
			}
		}
		whole, err := all.union(b, "UNION")
		if err != nil {
			return nil, err
		}
		settled := true
		for i, f := range whole.fields {
			read, made := c.work[i].expr.Type, f.expr.Type
			// MySQL would round each new value to the anchor's type.
			if read.Kind != made.Kind || b.typed.Dialect == syntax.MySQL && read.Kind == value.Decimal && read.Scale != made.Scale {
				return nil, fmt.Errorf("column %q of recursive query %q is %s in the first part and %s overall: cast both parts to one type",
					f.name, c.Name.Text, read, made)
			}
			settled = settled && read == made
		}
		c.work = whole.fields
		if settled {
			u := whole.node.(*logical.Union)
			part := func(from, to int) *logical.Union {
				return &logical.Union{Branches: u.Branches[from:to], Outputs: u.Outputs[from:to], IDs: u.IDs}
			}
			return &logical.Recursion{Anchor: part(0, 1), Step: part(1, len(u.Branches))}, nil
		}
	}
}
