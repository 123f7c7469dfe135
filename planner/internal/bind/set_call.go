package bind

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/logical"
)

// A call of a function that returns rows, or of a volatile one, becomes an attachment as a
// subquery does. Its value is a column of that attachment.

// setCall binds such a call inside an expression.
func (x *exprBinder) setCall(e *syntax.Call) (*expr.Expr, error) {
	if !x.takesSets && !x.binder.typed.IsVolatile(e.Name) {
		return nil, fmt.Errorf("the set-returning function %s is not allowed in %s", e.Name, x.clause)
	}
	set, err := x.set(syntax.FunctionCall{Call: e})
	if err != nil {
		return nil, err
	}
	columns := x.binder.columns.Refs(x.attachCall(set.Call).IDs)
	results, err := set.Results(columns)
	switch {
	case err != nil:
		return nil, err
	case len(results) == 1:
		return results[0], nil
	}
	return x.binder.typed.Row(typing.Presence(columns[0]), set.Names, results)
}

func (x *exprBinder) set(call syntax.FunctionCall) (typing.Set, error) {
	args, err := x.bindAll(withoutPathCast(call.Call.Name, call.Call.Args...))
	if err != nil {
		return typing.Set{}, err
	}
	return x.binder.typed.Set(typing.SetSpec{Name: call.Call.Name, Args: args, Columns: call.Columns})
}

// attachCall returns the expansion that makes call. Calls that are alike share one, unless
// they are volatile.
func (x *exprBinder) attachCall(call expr.SetCall) *logical.Expansion {
	key := call.AsExpr().Key()
	for _, a := range x.subqueries {
		if a.DropsRows() && a.Expansion.Calls[0].AsExpr().Key() == key {
			return a.Expansion
		}
	}
	a := logical.Expand(x.binder.columns, call)
	x.subqueries = append(x.subqueries, a)
	return a.Expansion
}

// withoutSets forbids functions that return rows, until the result is called.
func (x *exprBinder) withoutSets(clause string) (restore func()) {
	took, outer := x.takesSets, x.clause
	if took {
		x.takesSets, x.clause = false, clause
	}
	return func() { x.takesSets, x.clause = took, outer }
}

// inLockstep orders the attachments of a select list as PostgreSQL computes them. The
// functions that return rows advance side by side, except that one in the arguments of
// another comes first. Whatever they do not read is computed for the rows that they give.
func inLockstep(all []logical.Attachment) []logical.Attachment {
	wanted := logical.ColumnSet{}
	for _, a := range all {
		if a.DropsRows() {
			maps.Copy(wanted, a.Columns())
		}
	}
	feed, rest := splitByUse(all, wanted)

	// An even place is that of a set, and the odd one after it that of what reads the set.
	type placed struct {
		logical.Attachment
		place int
	}
	var ordered []placed
	for _, a := range feed {
		place, reads := 1, a.Reads()
		for _, before := range ordered {
			if before.Columns().Overlaps(reads) {
				place = max(place, before.place|1)
			}
		}
		if a.DropsRows() {
			place++
		}
		ordered = append(ordered, placed{a, place})
	}
	slices.SortStableFunc(ordered, func(a, b placed) int { return cmp.Compare(a.place, b.place) })

	var out []logical.Attachment
	for i, a := range ordered {
		out = appendBeside(out, a.Attachment, i > 0 && a.DropsRows() && a.place == ordered[i-1].place)
	}
	for i, a := range rest {
		out = appendBeside(out, a, i > 0 && a.Volatile() && rest[i-1].Volatile())
	}
	return out
}

// appendBeside appends a or, with beside, adds its calls to those of the last attachment.
func appendBeside(list []logical.Attachment, a logical.Attachment, beside bool) []logical.Attachment {
	if !beside {
		return append(list, a)
	}
	last := &list[len(list)-1]
	both := *last.Expansion
	both.Calls, both.IDs = slices.Concat(both.Calls, a.Expansion.Calls), slices.Concat(both.IDs, a.Expansion.IDs)
	last.Expansion = &both
	return list
}

// sortsBeforeSets reports whether the block has functions that return rows, none of which its
// keys read. Whether PostgreSQL calls those before or after DISTINCT ON depends on its plan.
func (blk *block) sortsBeforeSets() bool {
	keys := logical.ColumnsOf(blk.distinctOn...)
	for _, k := range blk.order {
		keys.AddColumnsOf(k.Expr)
	}
	feed, rest := splitByUse(blk.subqueries, keys)
	return !slices.ContainsFunc(feed, logical.Attachment.DropsRows) && slices.ContainsFunc(rest, logical.Attachment.DropsRows)
}
