package bind

import (
	"cmp"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// function binds a function in FROM, which may read the items of before.
func (b *binder) function(f *syntax.Function, before *scope) (*relation, source, error) {
	src := source{name: cmp.Or(f.Alias.Text, f.Calls[0].Call.Name)}
	x, calls := b.inClause(before, "a function in FROM"), separateCalls(f.Calls)
	sets, made := make([]typing.Set, len(calls)), make([]expr.SetCall, len(calls))
	for i, call := range calls {
		var err error
		if sets[i], err = x.tableCall(call); err != nil {
			return nil, src, err
		}
		made[i] = sets[i].Call
	}
	a := logical.Expand(b.columns, made...)
	rel := &relation{node: a.Alone()}
	if x.subqueries != nil {
		rel.node = &logical.Compute{Input: &logical.Join{Attached: append(x.subqueries, a)}}
	}

	columns := b.columns.Refs(a.Expansion.IDs)
	for i, set := range sets {
		results, err := set.Results(columns[:len(set.Call.Types)])
		if err != nil {
			return nil, src, err
		}
		columns = columns[len(set.Call.Types):]
		name := calls[i].Call.Name
		if len(calls) == 1 {
			name = src.name
			src.scalar = len(results) == 1 && !results[0].Type.Is(value.RowForm) && calls[i].Columns == nil && calls[i].Table == nil && !f.Ordinality
		}
		rel.fields = append(rel.fields, resultFields(name, set.Names, results)...)
	}
	ordinal := b.columns.Ref(a.Expansion.Ordinal)
	if f.Ordinality {
		rel.fields = append(rel.fields, field{name: "ordinality", expr: ordinal})
	}
	rel.fields = append(rel.fields, witness(ordinal))
	return rel, src, nil
}

func (x *exprBinder) tableCall(call syntax.FunctionCall) (typing.Set, error) {
	if call.Table == nil {
		return x.set(call)
	}
	args, err := x.bindAll(call.Call.Args)
	if err != nil {
		return typing.Set{}, err
	}
	x.binder.hasJSONTable = true
	return x.binder.typed.JSONTable(args[0], call.Table, x.binder.mode.databaseCollation)
}

// databaseCollation returns the default collation of a MariaDB member that the statement
// reads, the default member's first. It is empty if there is none.
func (b *binder) databaseCollation() (name string) {
	for _, s := range b.scans {
		if s.Table.Collation != "" && (name == "" || s.Member == b.req.Default) {
			name = s.Table.Collation
		}
	}
	return name
}

// separateCalls makes a call of its own for each array in unnest(a, b).
func separateCalls(calls []syntax.FunctionCall) (separate []syntax.FunctionCall) {
	for _, c := range calls {
		if c.Call.Name != "unnest" || len(c.Call.Args) < 2 || c.Columns != nil {
			separate = append(separate, c)
			continue
		}
		for array := range slices.Chunk(c.Call.Args, 1) {
			separate = append(separate, syntax.FunctionCall{Call: &syntax.Call{Name: c.Call.Name, Args: array}})
		}
	}
	return separate
}

// resultFields names the results of one call. A single one that has no name of its own
// gets name, unless it is a row, which gives its fields.
func resultFields(name string, names []string, results []*expr.Expr) (fields []field) {
	switch {
	case names == nil && results[0].Type.Is(value.RowForm):
		return fieldsOfRow(results[0])
	case names == nil:
		names = []string{name}
	}
	for i, e := range results {
		fields = append(fields, field{name: names[i], expr: e})
	}
	return fields
}

// lateralExpansion returns the expansion that n consists of, if it reads columns of left.
// It can then be attached to left's own rows, and stream.
func lateralExpansion(n logical.Node, left logical.ColumnSet) (logical.Attachment, bool) {
	if c, ok := n.(*logical.Compute); ok && len(c.IDs) == 0 {
		n = c.Input
	}
	j, ok := n.(*logical.Join)
	if !ok || len(j.Inner)+len(j.Conds) > 0 || len(j.Attached) != 1 || !j.Attached[0].DropsRows() {
		return logical.Attachment{}, false
	}
	return j.Attached[0], j.Attached[0].Reads().Overlaps(left)
}
