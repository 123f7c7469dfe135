package bind

import (
	"errors"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/logical"
)

// Bound is a bound query. Nothing changes it, so several plans can be made from it.
type Bound struct {
	Tree *logical.Query
	// Results describes Tree's outputs as a server of the application's dialect would.
	// PlainResults has only their names and types, without what the tree tells of
	// NULLs and declared lengths.
	Results, PlainResults []plan.Column
	// Delegates is set when members were allowed to compute what the mediator cannot.
	Delegates bool
	// Escapes is set when a member runs a subquery whole. RunsOnce is set when such a subquery is
	// volatile, so that no plan may run it on trial.
	Escapes, RunsOnce bool
	// Shares is set when Mode.Inline would give another tree.
	Shares bool

	// These become the fields of plan.Plan that have the same names.
	Notes              []string
	Ranged             []int
	Hidden             int
	OneOff, UsesLabels bool
}

// Mode chooses among the ways to bind a statement.
type Mode struct {
	// Delegate lets members compute what the mediator cannot.
	Delegate bool
	// Inline computes a CTE for each mention, unless it is volatile or MATERIALIZED.
	Inline bool
	// Whole lets members run subqueries, and delegates no expression.
	Whole bool
	// Own delegates nothing that the mediator can compute for most values.
	Own bool
	// prefersMember delegates partial functions.
	prefersMember bool
	// escape lets members run the subqueries that cannot be bound.
	escape bool
	// correlate also lets them run correlated ones, for which an enclosing subquery is the better way.
	correlate bool
	// databaseCollation is that of JSON_TABLE's text, which is known once the tables are.
	databaseCollation string
}

// Query binds a query.
func Query(req plan.Request, q *syntax.Query, mode Mode) (bound *Bound, _ error) {
	err := bindWith(req, mode, func(b *binder) error {
		b.root = q
		rel, err := b.query(q, nil)
		if err == nil {
			bound = b.finish(rel)
		}
		return err
	})
	return bound, err
}

// View checks a view's definition.
func View(req plan.Request, v *syntax.CreateView) error {
	return bindWith(req, Mode{Delegate: req.Probe != nil}, func(b *binder) error {
		rel, err := b.view(v.Name.String(), plan.Relation{View: v, Dialect: req.Dialect, LiteralZone: req.LiteralZone})
		if err != nil {
			return err
		}
		return distinctNames(v.Name.String(), rel.fields)
	})
}

// bindWith calls bind with a new binder, and again while that learns of a better way.
func bindWith(req plan.Request, mode Mode, bind func(*binder) error) error {
	witnessed, inline := map[syntax.From]bool{}, mode.Inline
	for {
		b := newBinder(req, mode)
		b.witnessed = witnessed
		err := bind(b)
		_, fromMember := errors.AsType[*member.Error](err)
		// Where delegating may mend the failure, the caller tries that first.
		final := err != nil && !fromMember && (mode.Delegate || mode.Whole || !errors.Is(err, expr.ErrUnsupported))
		switch {
		case b.hasJSONTable && mode.databaseCollation == "" && b.databaseCollation() != "":
			mode.databaseCollation = b.databaseCollation()
		case err == nil && b.again:
		case err == nil && b.hasPartial && !mode.prefersMember:
			mode.prefersMember = true
		case final && b.shares:
			// The columns of a shared CTE are no longer their tables', which a member could compute with.
			mode.Inline = true
		case final && b.escapes.wanted && !mode.escape:
			mode.Delegate, mode.Inline, mode.escape = !mode.Whole, inline, true
		case final && b.escapes.correlated && !mode.correlate:
			mode.Inline, mode.correlate = inline, true
		default:
			return b.escapes.explain(err)
		}
	}
}

// finish ends the binding of a statement whose result is rel.
func (b *binder) finish(rel *relation) *Bound {
	outputs := rel.exprs()
	if b.req.Bands != nil && b.req.Dialect == syntax.Postgres {
		outputs = logical.MapExprs(outputs, typing.InZone)
	}
	dropUnreadColumns(rel.node, outputs)
	return &Bound{
		Shares:       b.shares,
		Tree:         &logical.Query{Root: rel.node, Outputs: outputs, Columns: b.columns, Scans: b.scans},
		Results:      b.results(rel),
		PlainResults: b.plainResults(rel.fields),
		Delegates:    b.delegates || b.delegated || b.escapes.sent,
		Escapes:      b.escapes.sent,
		RunsOnce:     b.escapes.volatile,
		Notes:        b.notes,
		Ranged:       b.ranged,
		Hidden:       b.hidden,
		OneOff:       b.oneOff,
		UsesLabels:   b.usesLabels,
	}
}
