package bind

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// Grouping sets are one ordinary grouping over one reading of the input. Each row is joined
// with the numbers of all sets, and is grouped by that number and by its keys. A key is
// masked, that is NULL, for the sets that lack it.

// groupingSets is what a grouping knows of its sets.
type groupingSets struct {
	// keys are the distinct keys of all sets, and sets lists positions in keys.
	keys []*expr.Expr
	sets [][]int
	// number is the column that holds a set's number before the grouping, and result after it.
	number, result *expr.Expr
	// masked holds the Key of each key that some set lacks.
	masked map[string]bool
	// withRollup is set for MySQL's form, which gives no row for no input.
	withRollup bool
	// descending tells of each key whether it orders such a rollup from the highest down.
	descending []bool
}

// groupingCall is a call of grouping(). Its column stands for it until the keys are known.
type groupingCall struct {
	column *expr.Expr
	args   []*expr.Expr
}

// addSets groups by the sets of s, whose GroupBy has been bound as keys.
func (g *grouping) addSets(keys []*expr.Expr, s *syntax.Select) error {
	gs := &groupingSets{masked: map[string]bool{}, withRollup: s.WithRollup}
	g.sets = gs
	places := make([]int, len(keys))
	for i, key := range keys {
		if places[i] = gs.find(key); places[i] < 0 {
			places[i], gs.keys = len(gs.keys), append(gs.keys, withoutBoolCast(key))
			gs.descending = append(gs.descending, slices.Contains(s.GroupDesc, i))
		}
	}
	for _, written := range s.GroupingSets {
		var set []int
		for _, at := range written {
			set = append(set, places[at])
		}
		set = sortedSet(set)
		if !s.DistinctSets || !slices.ContainsFunc(gs.sets, func(other []int) bool { return slices.Equal(set, other) }) {
			gs.sets = append(gs.sets, set)
		}
	}
	if err := g.binder.countTerms(len(gs.sets) * len(gs.keys)); err != nil {
		return err
	}
	gs.number = g.binder.columns.New("grouping set", value.Int4Type)
	gs.result = g.addKey(gs.number)
	for i, key := range gs.keys {
		if err := g.addMasked(key, gs.has(gs.number, i)); err != nil {
			return err
		}
	}
	return nil
}

func (gs *groupingSets) find(key *expr.Expr) int {
	wanted := withoutBoolCast(key).Key()
	return slices.IndexFunc(gs.keys, func(known *expr.Expr) bool { return known.Key() == wanted })
}

// has returns the condition that the set whose number is in a column has a key. It returns
// nil if all sets have it.
func (gs *groupingSets) has(number *expr.Expr, key int) *expr.Expr {
	in := expr.Predicate(expr.OpIn, number)
	for i, set := range gs.sets {
		if slices.Contains(set, key) {
			in.Args = append(in.Args, intConst(i))
		}
	}
	if len(in.Args) > len(gs.sets) {
		return nil
	}
	return in
}

// lacks is 1 for the groups whose set lacks a key, and 0 for the others.
func (gs *groupingSets) lacks(key int) *expr.Expr {
	has := gs.has(gs.result, key)
	if has == nil {
		return intConst(0)
	}
	return logical.Choice(has, intConst(0), intConst(1))
}

// addMasked is add for a key that counts only where present is true. A nil present always is.
func (g *grouping) addMasked(e, present *expr.Expr) error {
	if present == nil {
		return g.add(e)
	}
	key, err := g.binder.groupKey(e)
	if err != nil {
		return err
	}
	result := g.addKey(logical.Choice(present, key, nil))
	if key != e {
		result = g.call(logical.AggregateOf("first", logical.Choice(present, e, nil)))
	}
	g.remember(e.Key(), result)
	g.sets.masked[e.Key()] = true
	return nil
}

// isKey reports whether every group has one value of e, which is not masked.
func (g *grouping) isKey(e *expr.Expr) bool {
	return g.results[e.Key()] != nil && (g.sets == nil || !g.sets.masked[e.Key()])
}

// groupingCall binds grouping(...).
func (x *exprBinder) groupingCall(e *syntax.Call) (*expr.Expr, error) {
	const maxArgs = 31
	switch {
	case x.grouping == nil:
		return nil, fmt.Errorf("grouping operations are not allowed in %s", x.clause)
	case len(e.Args) == 0 || len(e.Args) > maxArgs:
		return nil, fmt.Errorf("GROUPING takes 1 to %d arguments", maxArgs)
	}
	args, err := x.bindAll(e.Args)
	if err == nil {
		args, err = expr.MapList(args, x.binder.typed.Settle)
	}
	if err != nil {
		return nil, err
	}
	written := logical.ListText(args, (*expr.Expr).Key)
	for _, known := range x.grouping.groupingCalls {
		if logical.ListText(known.args, (*expr.Expr).Key) == written {
			return known.column, nil
		}
	}
	column := x.binder.columns.New("grouping("+logical.ListText(args, x.binder.columns.Format)+")", value.Int4Type)
	x.grouping.groupingCalls = append(x.grouping.groupingCalls, groupingCall{column, args})
	return column, nil
}

var errGroupingArgument = errors.New("arguments to GROUPING must be grouping expressions of the associated query level")

// resolveGroupingCalls says what the column of each call of grouping() is after the grouping.
func (g *grouping) resolveGroupingCalls() error {
	typed := typing.Builder{Dialect: syntax.Postgres}
	for _, call := range g.groupingCalls {
		bits := intConst(0)
		for _, arg := range call.args {
			if g.sets == nil && g.results[withoutBoolCast(arg).Key()] == nil || g.sets != nil && g.sets.find(arg) < 0 {
				return errGroupingArgument
			}
			if g.sets == nil {
				continue
			}
			doubled, err := typed.Binary("*", bits, intConst(2))
			if err == nil {
				bits, err = typed.Binary("+", doubled, g.sets.lacks(g.sets.find(arg)))
			}
			if err != nil {
				return err
			}
		}
		g.remember(call.column.Key(), bits)
	}
	return nil
}

// rollupOrder is the order in which MySQL gives the rows of WITH ROLLUP: by the keys, with
// each subtotal after the groups that it sums up.
func (g *grouping) rollupOrder() (order []expr.SortKey, _ error) {
	for i, e := range g.sets.keys {
		key, err := g.binder.sortKey(e)
		if err != nil {
			return nil, err
		}
		desc := g.sets.descending[i]
		order = append(order, expr.SortKey{Expr: g.sets.lacks(i)}, expr.SortKey{Expr: key, Desc: desc, NullsFirst: !desc})
	}
	return order, nil
}

// overSets returns the node of a grouping that has sets.
func (g *grouping) overSets() logical.Node {
	gs, groups := g.sets, g.node()
	input := logical.JoinOf(g.from)
	if g.foldsUp() {
		input = logical.JoinOf(g.finestGroups(groups))
	}
	var all, empty [][]*expr.Expr
	for i, set := range gs.sets {
		all = append(all, []*expr.Expr{intConst(i)})
		if len(set) == 0 && !gs.withRollup {
			empty = append(empty, all[i])
		}
	}
	input.Attached = append(input.Attached, logical.Attachment{Kind: exec.Left, Right: &logical.Values{Rows: all, IDs: []int{gs.number.Index}}})
	groups.Input = input
	if empty == nil {
		return groups
	}

	// An empty set has its row even for no input.
	columns := g.binder.columns
	results := &logical.Compute{IDs: append([]int{gs.result.Index}, g.callIDs...)}
	found := columns.Refs(columns.NewLike(results.IDs))
	groups.GroupIDs, groups.CallIDs = append([]int{found[0].Index}, g.groupIDs[1:]...), logical.IDsOf(found[1:])
	wanted := columns.New("empty set", value.Int4Type)
	results.Input = &logical.FullJoin{
		Left: groups, Right: &logical.Values{Rows: empty, IDs: []int{wanted.Index}},
		Conds: []*expr.Expr{expr.Compare(expr.OpEq, found[0], wanted)},
	}
	present := typing.Presence(found[0])
	results.Values = []*expr.Expr{logical.Choice(present, found[0], wanted)}
	for i, call := range g.calls {
		results.Values = append(results.Values, logical.OrEmpty(present, found[1+i], call))
	}
	return results
}

// foldsUp reports whether all sets can be computed from the groups of the finest. The input
// is then grouped once, perhaps by its member, and only those groups are copied for each set.
func (g *grouping) foldsUp() bool {
	gs := g.sets
	return len(gs.keys) > 0 && g.directArguments == nil &&
		slices.ContainsFunc(gs.sets, func(set []int) bool { return len(set) == len(gs.keys) }) &&
		!slices.ContainsFunc(g.calls, func(call expr.Aggregate) bool { return foldedBy(call) == "" })
}

// foldedBy names the aggregate that gives call's result from its results for parts of the
// rows. It is empty if there is none. A sum of floats depends on the order of its terms.
func foldedBy(call expr.Aggregate) string {
	switch {
	case call.Distinct || call.Order != nil || len(call.Args) > 1:
		return ""
	case call.Name == "count", call.Name == "sum" && (call.Type.Kind == value.Int || call.Type.Kind == value.Decimal):
		return "sum"
	case slices.Contains([]string{"min", "max", "bool_and", "bool_or", "first"}, call.Name):
		return call.Name
	}
	return ""
}

// finestGroups returns the grouping by all keys, and makes groups work on its rows.
func (g *grouping) finestGroups(groups *logical.Aggregate) logical.Node {
	finest := &grouping{binder: g.binder, from: g.from}
	// beneathMask applies f to a key or a value, and leaves its mask for the later grouping.
	beneathMask := func(e *expr.Expr, f func(*expr.Expr) *expr.Expr) *expr.Expr {
		switch {
		case e == g.sets.number:
			return e
		case logical.ColumnsOf(e).Has(g.sets.number.Index):
			return logical.Choice(e.Args[0], f(e.Args[1]), nil)
		}
		return f(e)
	}
	groups.Groups = logical.MapExprs(g.groups, func(e *expr.Expr) *expr.Expr { return beneathMask(e, finest.addKey) })
	groups.Calls = slices.Clone(g.calls)
	for i, call := range g.calls {
		var part *expr.Expr
		if call.Name == "first" {
			part = beneathMask(call.Args[0], func(e *expr.Expr) *expr.Expr { return finest.call(logical.AggregateOf("first", e)) })
		} else {
			part = finest.call(call)
		}
		groups.Calls[i] = expr.Aggregate{Name: foldedBy(call), Type: call.Type, Args: []*expr.Expr{part}, MySQL: call.MySQL}
	}
	return finest.node()
}
