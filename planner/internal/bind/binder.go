package bind

import (
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/zone"
	"github.com/mediator/mediator/planner/internal/logical"
)

// binder resolves one statement's names and types.
type binder struct {
	req    plan.Request
	mode   Mode
	effort effort
	// typed follows the dialect of the text being bound, which a view may change.
	typed   typing.Builder
	columns *logical.ColumnTable
	scans   []*logical.Scan
	// ctes are those in sight, innermost last; views are those being expanded.
	ctes  []*cte
	views []*syntax.CreateView
	// literalZone is that of the innermost view, or nil.
	literalZone func() *zone.Zone
	notes       []string
	// beforeAggregate are the CTEs declared outside the aggregate being bound.
	beforeAggregate []*cte
	// recursing is the CTE whose recursive part is being bound. Only it may mention itself.
	recursing *cte
	// semiJoins holds the join inputs that stand for IN (subquery).
	semiJoins map[logical.Node]bool
	// root is the statement's own query, which a perspective applies to.
	root *syntax.Query
	// ranged and hidden are for plan.Plan, under the scalar perspective.
	ranged []int
	hidden int
	// delegates lets members compute what we cannot. oneOff is set when the type that a
	// member gave for such an expression holds only for the present arguments.
	delegates, oneOff bool
	// usesLabels is set once a value depends on the order of an enum's labels.
	usesLabels bool
	// shares is set once a CTE is shared that could be computed for each mention instead.
	shares bool
	// witnessed holds the items of FROM that need a witness. again is set when one has
	// been added, so that the statement must be bound anew.
	witnessed map[syntax.From]bool
	again     bool
	// keepsApart is set while the FROM of grouping sets is bound. Each field must then be a
	// column of its own, since it can be masked alone.
	keepsApart bool
	escapes    escapes
	// hasJSONTable is set once the binding depends on Mode.databaseCollation.
	hasJSONTable bool
	// hasPartial is set once a partial function is met, and delegated once a member computes one.
	hasPartial, delegated bool
}

func newBinder(req plan.Request, mode Mode) *binder {
	b := &binder{
		req:       req,
		columns:   &logical.ColumnTable{},
		semiJoins: map[logical.Node]bool{},
		effort:    effort{seen: map[*syntax.Query]bool{}},
		delegates: mode.Delegate,
		mode:      mode,
		witnessed: map[syntax.From]bool{},
	}
	b.typed = b.typing(req.Dialect)
	return b
}

func unsupported(what string) error {
	return refusal{fmt.Errorf("%s is not supported in a statement that the mediator plans", what)}
}

// query binds a query, which may read the columns of outer.
func (b *binder) query(q *syntax.Query, outer *scope) (*relation, error) {
	if q == b.root {
		return b.queryHere(q, outer)
	}
	return b.bodyOrEscape(q, outer, func() (*relation, error) { return b.queryHere(q, outer) })
}

func (b *binder) queryHere(q *syntax.Query, outer *scope) (*relation, error) {
	if unread, ok := q.Body.(*syntax.Unread); ok && q.Bare() {
		return nil, unread.Err
	}
	ctes, nested, apart := b.ctes, b.typed.Nested, b.keepsApart
	defer func() { b.ctes, b.typed.Nested, b.keepsApart = ctes, nested, apart }()
	b.typed.Nested = q != b.root
	defer b.enterQuery(q)()
	defer b.ascend()
	if err := b.descend(); err != nil {
		return nil, err
	}
	b.declare(q, outer)

	defer func(own []syntax.CTE) { b.escapes.ownCTEs = own }(b.escapes.ownCTEs)
	b.escapes.ownCTEs = nil
	if s, ok := q.Body.(*syntax.Select); ok {
		b.escapes.ownCTEs = q.With
		return b.selectBlock(q, s, outer)
	}
	if q.Locking != "" {
		return nil, unsupported(q.Locking + " on a set operation or a query in parentheses")
	}
	rel, err := b.body(q.Body, outer, q == b.root && b.req.Perspective == config.Projection)
	if err != nil {
		return nil, err
	}
	blk := &block{node: rel.node, fields: rel.fields}
	x := b.inClause(&scope{outer: outer, unqualified: [][]field{rel.fields}}, "ORDER BY")
	if err := blk.bindOrder(x, q.OrderBy); err != nil {
		return nil, err
	}
	blk.subqueries = x.subqueries
	if len(x.subqueries) > 0 {
		blk.finishRows()
	}
	n, err := b.top(blk, q)
	return &relation{node: n, fields: rel.fields}, err
}

// view binds a mediator view's body, which sees none of the statement's names.
func (b *binder) view(name string, found plan.Relation) (*relation, error) {
	v := found.View
	if slices.Contains(b.views, v) {
		return nil, fmt.Errorf("view %q refers to itself", name)
	}
	saved := *b
	defer func() {
		b.typed = saved.typed
		b.ctes = saved.ctes
		b.views = saved.views
		b.literalZone = saved.literalZone
	}()
	b.typed = b.typing(found.Dialect)
	b.ctes = nil
	b.views = append(b.views, v)
	b.literalZone = found.LiteralZone
	rel, err := b.query(v.Query, nil)
	if err != nil {
		return nil, fmt.Errorf("view %s: %w", name, err)
	}
	rel.fields, err = renamed(name, rel.fields, v.Columns)
	return rel, err
}

// readLiterals gives the literals of a view the meaning that they had when it was made.
// MySQL keeps them as text, and so reads them in the zone of each query.
func (b *binder) readLiterals(e *expr.Expr) (*expr.Expr, error) {
	if b.literalZone == nil || b.typed.Dialect != syntax.Postgres {
		return e, nil
	}
	return e.WithLiteralsIn(b.literalZone)
}
