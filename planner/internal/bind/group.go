package bind

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// grouping collects the keys and aggregate calls of GROUP BY or DISTINCT.
type grouping struct {
	binder *binder
	from   *logical.Join
	// strict forbids columns that the keys merely determine.
	strict   bool
	groups   []*expr.Expr
	groupIDs []int
	// explicitKeys counts the groups that GROUP BY itself gives.
	explicitKeys int
	calls        []expr.Aggregate
	callIDs      []int
	// results maps an expression's Key to the column that holds it afterwards.
	results map[string]*expr.Expr
	// sets is nil for a plain GROUP BY.
	sets            *groupingSets
	groupingCalls   []groupingCall
	directArguments []directArgument
	// fromAnyRow are the columns that ANY_VALUE reads.
	fromAnyRow logical.ColumnSet
}

func (g *grouping) node() *logical.Aggregate {
	return &logical.Aggregate{Input: g.from, Groups: g.groups, GroupIDs: g.groupIDs, Calls: g.calls, CallIDs: g.callIDs}
}

func (g *grouping) remember(key string, result *expr.Expr) *expr.Expr {
	if g.results == nil {
		g.results = map[string]*expr.Expr{}
	}
	g.results[key] = result
	return result
}

// add groups by e. Under a collation, a group's first spelling stands for it.
func (g *grouping) add(e *expr.Expr) error {
	e = withoutBoolCast(e)
	key, err := g.binder.groupKey(e)
	if err != nil {
		return err
	}
	if result := g.addKey(key); key.Op == expr.OpCollate {
		e = key.Args[0]
	} else if text := typing.WithoutCollate(key); g.results[text.Key()] == nil {
		// Comparisons drop a COLLATE that asks for code points.
		g.remember(text.Key(), result)
	}
	g.keepFirst(e)
	return nil
}

// keepFirst lets a group's first value of e stand for all. Whatever takes a row apart reads the
// values that it was made of, so those are kept too.
func (g *grouping) keepFirst(e *expr.Expr) {
	if g.results[e.Key()] == nil {
		g.remember(e.Key(), g.call(expr.Aggregate{Name: "first", Type: e.Type, Args: []*expr.Expr{e}}))
	}
	for _, part := range typing.Ingredients(e) {
		if !part.IsConstant() {
			g.keepFirst(part)
		}
	}
}

// withoutBoolCast gives the boolean of which the mysql dialect has made a number. It makes
// none in a condition, which must find the same key.
func withoutBoolCast(e *expr.Expr) *expr.Expr {
	if e.Op == expr.OpCast && e.Type.Kind == value.Int && e.Args[0].Type.Kind == value.Bool {
		return e.Args[0]
	}
	return e
}

func (g *grouping) addKey(e *expr.Expr) *expr.Expr {
	if known := g.results[e.Key()]; known != nil {
		return known
	}
	result := g.binder.columns.New(g.binder.columns.Format(e), e.Type)
	g.groups = append(g.groups, e)
	g.groupIDs = append(g.groupIDs, result.Index)
	return g.remember(e.Key(), result)
}

// call returns the column that holds an aggregate's result.
func (g *grouping) call(a expr.Aggregate) *expr.Expr {
	g.binder.usesLabels = g.binder.usesLabels || slices.ContainsFunc(a.Args, (*expr.Expr).UsesLabels)
	key := logical.CallText(a, (*expr.Expr).Key)
	if known := g.results[key]; known != nil {
		return known
	}
	result := g.binder.columns.New(logical.CallText(a, g.binder.columns.Format), a.Type)
	g.calls = append(g.calls, a)
	g.callIDs = append(g.callIDs, result.Index)
	return g.remember(key, result)
}

// lift rewrites e over the grouping's result, given the columns of its input.
// stray is one of those that has no single value in a group.
func (g *grouping) lift(e *expr.Expr, input logical.ColumnSet) (lifted, stray *expr.Expr) {
	lifted = e.Rewrite(func(sub *expr.Expr) *expr.Expr {
		switch {
		case sub.IsConstant():
			return sub
		case sub.Op == expr.OpCollate:
			// LIKE needs the text beneath it, and not its sort key.
			return nil
		case g.results[sub.Key()] != nil:
			return g.results[sub.Key()]
		case sub.Op != expr.OpColumn || !input[sub.Index]:
			return nil
		case g.determines(sub.Index):
			return g.addKey(sub)
		case g.determinesComputed(sub.Index) || g.fromAnyRow.Has(sub.Index):
			return g.call(logical.AggregateOf("first", sub))
		}
		stray = sub
		return sub
	})
	return lifted, stray
}

// determines reports whether the groups include the key of id's table.
func (g *grouping) determines(id int) bool {
	s := g.binder.columns.At(id).Scan
	if g.strict || s == nil || s.Table.Key == nil {
		return false
	}
	return !slices.ContainsFunc(s.Table.Key, func(k int) bool { return !g.isKey(g.binder.columns.Ref(s.First + k)) })
}

// determinesComputed reports whether a member computes id from grouped columns alone.
func (g *grouping) determinesComputed(id int) bool {
	columns := g.binder.computedFrom(id)
	return !g.strict && columns != nil && !slices.ContainsFunc(columns, func(c *expr.Expr) bool { return !g.isKey(c) })
}
