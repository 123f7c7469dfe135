package bind

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/logical"
)

// edit binds an UPDATE or, without items, a DELETE. The member does it by itself
// if it can do so exactly.
func (w *writeBinder) edit(s syntax.Write, sel syntax.Selection, items []syntax.Assignment, deleted syntax.Name) error {
	w.addressTables()
	w.declareAll(s)
	from, sc, err := w.binder.fromList(sel.From, sel.Where, nil)
	if err != nil {
		return err
	}
	if err := w.findTarget(sel, sc, items, deleted); err != nil {
		return err
	}
	x, blk := w.binder.inClause(sc, "UPDATE or DELETE"), &block{node: from}
	if blk.order, err = x.sortKeys(sel.OrderBy); err != nil {
		return err
	}
	set, err := w.assignments(x, items, sel.Joined)
	if err != nil {
		return err
	}
	others, err := w.returning(s.Returning, sc)
	if err != nil {
		return err
	}
	out, target := w.out, w.target.scans[0]
	why := errors.New("it reads other rows, or has ORDER BY or LIMIT")
	alone := len(from.Inner) == 1 && from.Inner[0] == logical.Node(target) && len(from.Attached)+len(x.subqueries) == 0
	// Only their keys keep the rows of two writes apart.
	needsKeys := w.sharesTarget() && out.Table.Key != nil
	if alone && !needsKeys && w.first == 0 && !w.binder.delegates && blk.order == nil && sel.Limit == nil {
		direct := &dml.Edit{
			Columns: set.Columns, Values: set.Values, Where: from.Conds, Back: out.Back,
			CountsChanged: w.binder.typed.Dialect == syntax.MySQL,
		}
		if why = dml.CheckEdit(out.Member, out.Table, direct); why == nil {
			out.Direct = direct
			return nil
		}
	}
	if out.Table.Key == nil {
		return fmt.Errorf("%s needs a primary key, or a unique key of NOT NULL columns, since the statement must write it row by row: %w", out.Table.Name, why)
	}
	target.Lock = syntax.Lock{Exclusive: true}
	blk.subqueries = x.subqueries
	blk.finishRows()
	n, err := w.binder.top(blk, &syntax.Query{Limit: sel.Limit})
	if err != nil {
		return err
	}
	w.writeByKey(n, &plan.Keyed{Set: set, Ordered: len(blk.order) > 0}, others)
	return nil
}

// addressTables gives a key to the tables that have only an address.
func (w *writeBinder) addressTables() {
	resolve := w.binder.req.Resolve
	w.binder.req.Resolve = func(name syntax.Name) (plan.Relation, error) {
		found, err := resolve(name)
		if found.Table != nil {
			found.Table = found.Table.Addressed()
		}
		return found, err
	}
}

// sharesTarget reports whether another write of the statement has the same table.
func (w *writeBinder) sharesTarget() bool {
	at := slices.IndexFunc(w.targets, w.out.Table.Is)
	return at >= 0 && slices.ContainsFunc(w.targets[at+1:], w.out.Table.Is)
}

// useScan takes the target's description from its scan, less what its member computes.
func (w *writeBinder) useScan(s *logical.Scan) {
	bound := *s.Table
	bound.Columns = slices.DeleteFunc(slices.Clone(bound.Columns), func(c schema.Column) bool { return c.Computed != nil })
	w.out.Table, w.first = &bound, s.First
}

// writeByKey makes the write go row by row. Its source reads the rows of n, with the values
// that go with them.
func (w *writeBinder) writeByKey(n logical.Node, k *plan.Keyed, extra []*expr.Expr) {
	t := w.out.Table
	switch {
	case k.Set.Columns == nil:
		// A deleted row can only be returned from what was read of it.
		k.Reads = sortedSet(t.Key, w.out.Back)
	case w.binder.typed.Dialect == syntax.MySQL:
		// MySQL counts only the rows that change, so the old values are needed.
		k.Reads = sortedSet(t.Key, k.Set.Columns)
	default:
		k.Reads = sortedSet(t.Key)
	}
	var list []*expr.Expr
	for _, column := range k.Reads {
		list = append(list, w.binder.columns.Ref(w.first+column))
	}
	extra = fromSource(extra, k.Set.Values, len(t.Columns))
	for _, e := range extra {
		k.Extra = append(k.Extra, e.Type)
	}
	w.out.Keyed = k
	w.setSource(n, append(list, extra...))
}

// findTarget picks the table to write among those of FROM.
func (w *writeBinder) findTarget(sel syntax.Selection, sc *scope, items []syntax.Assignment, deleted syntax.Name) error {
	found := sc.sources[:1]
	switch {
	case deleted != nil:
		if found = sc.qualified(deleted); len(found) != 1 {
			return fmt.Errorf("DELETE %s: FROM has %d tables of that name", deleted, len(found))
		}
	case sel.Joined:
		for _, item := range items {
			if _, err := sc.column(item.Column, w.binder.typed.Dialect); err != nil {
				return err
			}
		}
		found = slices.DeleteFunc(slices.Clone(sc.sources), func(src source) bool {
			own := &scope{sources: []source{src}, unqualified: [][]field{src.fields}}
			return !slices.ContainsFunc(items, func(a syntax.Assignment) bool { return own.candidates(a.Column, w.binder.typed.Dialect) != nil })
		})
		if len(found) != 1 {
			return unsupported("UPDATE of several tables at once")
		}
	}
	w.target = found[0]
	for _, t := range tablesOf(sel.From...) {
		if cmp.Or(t.Alias.Text, t.Name.Last().Text) != w.target.name || w.namesCTE(t.Name) {
			continue
		}
		if err := w.resolveTarget(t); err != nil {
			return err
		}
		// Two members may each have a table of that name.
		if scans := w.target.scans; len(scans) == 1 && scans[0].Member == w.out.Member && scans[0].Table.TableName == w.out.Table.TableName {
			w.useScan(scans[0])
			return nil
		}
	}
	return fmt.Errorf("%q cannot be written: it is a subquery, or WITH hides the table", w.target.name)
}

func (w *writeBinder) namesCTE(name syntax.Name) bool {
	return len(name) == 1 && slices.ContainsFunc(w.binder.ctes, func(c *cte) bool {
		return matching([]field{{name: c.Name.Text}}, name[0], w.binder.typed.Dialect) != nil
	})
}

func tablesOf(items ...syntax.From) (tables []*syntax.Table) {
	for _, item := range items {
		switch item := item.(type) {
		case *syntax.Table:
			tables = append(tables, item)
		case *syntax.Join:
			tables = append(tables, tablesOf(item.Left, item.Right)...)
		}
	}
	return tables
}
