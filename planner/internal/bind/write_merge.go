package bind

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// merge binds a MERGE. Its source joins the statement's source to the target, and picks
// the clause for each row. The values are computed later, each for its own clause's rows.
func (w *writeBinder) merge(s *syntax.Merge) error {
	b := w.binder
	w.addressTables()
	w.declareAll(s.Write)
	join := &syntax.Join{Left: s.Source, Right: s.Table, On: s.On}
	if slices.ContainsFunc(s.Clauses, func(c syntax.MergeClause) bool { return c.Action == syntax.MergeInsert }) {
		join.Kind = syntax.LeftJoin
	}
	from, both, err := b.fromList([]syntax.From{join}, nil, nil)
	if err != nil {
		return err
	}
	if err := w.mergeTarget(s, both); err != nil {
		return err
	}
	matched := cmp.Or(b.presence(w.target), logical.BoolConst(true))

	// A row that is not matched has only the source's columns.
	sourceOnly := &scope{sources: both.sources[:len(both.sources)-1], unqualified: both.unqualified[:len(both.unqualified)-1]}
	m, blk := &plan.Merge{Clauses: make([]plan.MergeClause, len(s.Clauses))}, &block{node: from}
	conds := make([]*expr.Expr, len(s.Clauses))
	inValues := make([][]logical.Attachment, len(s.Clauses))
	for i, c := range s.Clauses {
		x := b.inClause(sourceOnly, "MERGE")
		if c.Matched {
			x = b.inClause(both, "MERGE")
		}
		if conds[i], err = x.optionalCondition(c.Condition); err != nil {
			return err
		}
		blk.subqueries, x.subqueries = append(blk.subqueries, x.subqueries...), nil
		if m.Clauses[i], err = w.mergeClause(x, c); err != nil {
			return err
		}
		inValues[i] = x.subqueries
	}
	clause := logical.Choice(matched, firstClause(s.Clauses, conds, true), firstClause(s.Clauses, conds, false))
	for i, subqueries := range inValues {
		for _, a := range subqueries {
			guard(&a, expr.Compare(expr.OpEq, clause, logical.BigintConst(int64(i))))
			blk.subqueries = append(blk.subqueries, a)
		}
	}
	blk.finishRows()

	list := []*expr.Expr{clause}
	w.out.Merge = m
	if w.out.ChangesStored() {
		if w.out.Table.Key == nil {
			return fmt.Errorf("%s needs a primary key, or a unique key of NOT NULL columns, since MERGE writes it row by row", w.out.Table.Name)
		}
		w.target.stored.Lock, m.Key = syntax.Lock{Exclusive: true}, w.out.Table.Key
		list = append(list, b.columns.Refs(w.target.stored.IDs(m.Key))...)
	}
	place := func(id int) int {
		if at := slices.IndexFunc(list, func(e *expr.Expr) bool { return e.Op == expr.OpColumn && e.Index == id }); at >= 0 {
			return at
		}
		list = append(list, b.columns.Ref(id))
		return len(list) - 1
	}
	for _, c := range m.Clauses {
		mapColumns(c.Set.Values, place)
	}
	w.setSource(blk.node, list)
	return nil
}

// mergeTarget takes the last source of sc as the table to write.
func (w *writeBinder) mergeTarget(s *syntax.Merge, sc *scope) error {
	w.target = sc.sources[len(sc.sources)-1]
	if w.namesCTE(s.Table.Name) {
		return fmt.Errorf("%q cannot be written: WITH hides the table", w.target.name)
	}
	if err := w.resolveTarget(s.Table); err != nil {
		return err
	}
	w.useScan(w.target.stored)
	switch t := w.out.Table; {
	case s.Table.Columns != nil:
		return errors.New("the table that MERGE writes takes no aliases for its columns")
	case t.View:
		return unsupported("MERGE into a view")
	case t.Restricted:
		// A row that may be read but not locked would seem not to match.
		return unsupported("MERGE into a table under row-level security")
	}
	return nil
}

// firstClause computes the position of the first clause of one kind whose condition holds, or NULL.
func firstClause(clauses []syntax.MergeClause, conds []*expr.Expr, matched bool) *expr.Expr {
	first := expr.NullOf(value.Int8Type)
	for i, c := range slices.Backward(clauses) {
		switch position := logical.BigintConst(int64(i)); {
		case c.Matched != matched:
		case conds[i] == nil:
			first = position
		default:
			first = logical.Choice(conds[i], position, first)
		}
	}
	return first
}

func (w *writeBinder) mergeClause(x *exprBinder, c syntax.MergeClause) (out plan.MergeClause, err error) {
	out.Action = c.Action
	switch c.Action {
	case syntax.MergeUpdate:
		out.Set, err = w.assignments(x, c.Set, false)
	case syntax.MergeInsert:
		var in plan.Insert
		if in.Columns, err = w.namedColumns(c.Columns); err != nil {
			return out, err
		}
		out.Set.Values, err = w.insertRow(x, &in, c.Values)
		out.Set.Columns = in.Columns
	case syntax.MergeNothing, syntax.MergeDelete:
	}
	return out, err
}
