package bind

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/logical"
)

// A subquery that we cannot bind escapes: its text goes to the member that has its tables, and
// it is read like a view of that member. The smallest subquery that the member accepts is taken.

// escapes is what a binder has found out about the subqueries that it cannot bind.
type escapes struct {
	// wanted is set once a subquery has failed in a way that escaping may mend.
	wanted bool
	// correlated is set once one has failed for lack of its outer values, which could be sent.
	correlated bool
	// stranded says why no member can run the subquery that has failed.
	stranded error
	// mentioned are the CTEs whose mentions are being bound.
	mentioned []*cte
	// ownCTEs are those of the SELECT that is being bound.
	ownCTEs []syntax.CTE
	// sent is set once a subquery has escaped, and volatile once a volatile one has.
	sent, volatile bool
}

// refusal is the error for what a server may accept, and we do not.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func isRefusal(err error) bool {
	_, refused := errors.AsType[refusal](err)
	_, unread := errors.AsType[*syntax.Error](err)
	return refused || unread || errors.Is(err, expr.ErrUnsupported)
}

// errUndescribed ends the check of a prepared statement, for which no member runs anything.
var errUndescribed = errors.New("the columns of a subquery are known only when the statement runs")

// explain adds to the statement's failure why no member could take the subquery.
func (e *escapes) explain(err error) error {
	if e.stranded == nil || !isRefusal(err) {
		return err
	}
	return fmt.Errorf("%w, and no member can run the subquery: %w", err, e.stranded)
}

// mayEscape reports whether a member might accept a subquery on which binding fails with err.
func (b *binder) mayEscape(err error) bool {
	_, fromMember := errors.AsType[*member.Error](err)
	self, isSelf := errors.AsType[selfMention](err)
	return b.req.Probe != nil && !fromMember && member.FaultOf(err) == 0 && !errors.Is(err, catalog.ErrUnknown) &&
		(!isSelf || !self.of.binding) && !errors.Is(err, errUndescribed) && !memory.Refused(err) && !b.effort.exceeded()
}

// orEscape binds a subquery with bind or, if that fails, lets it escape. source gives its text,
// which may be nil.
func (b *binder) orEscape(source func() *syntax.Source, outer *scope, bind func() (*relation, error)) (rel *relation, escaped bool, _ error) {
	scans := b.scans
	rel, failure := bind()
	if failure == nil || !b.mayEscape(failure) {
		return rel, false, failure
	}
	s := source()
	if s == nil || s.Tail != "" {
		return nil, false, failure
	}
	b.escapes.wanted = true
	if !b.mode.escape {
		return nil, false, failure
	}
	b.scans = scans
	rel, err := b.escape(s, outer)
	_, fromMember := errors.AsType[*member.Error](err)
	switch {
	case err == nil:
		b.escapes.stranded = nil
		return rel, true, nil
	case errors.Is(err, errUndescribed):
		return nil, false, err
	case b.escapes.stranded == nil || fromMember:
		b.escapes.stranded = err
	}
	return nil, false, failure
}

// bodyOrEscape is orEscape for a query, or for an operand of a set operation.
func (b *binder) bodyOrEscape(body syntax.Body, outer *scope, bind func() (*relation, error)) (*relation, error) {
	rel, escaped, err := b.orEscape(func() *syntax.Source { return syntax.BodySource(body) }, outer, bind)
	if escaped {
		b.leaveUntyped(body, rel.fields)
	}
	return rel, err
}

// leaveUntyped lets the bare constants of a select list take their types from a set operation
// or an INSERT, although the member has settled them.
func (b *binder) leaveUntyped(body syntax.Body, fields []field) {
	if q, ok := body.(*syntax.Query); ok {
		body = q.Body
	}
	s, ok := body.(*syntax.Select)
	if !ok || slices.ContainsFunc(s.Items, func(item syntax.SelectItem) bool { return item.Expr == nil }) {
		return
	}
	for i, item := range s.Items {
		switch item.Expr.(type) {
		case *syntax.Literal, *syntax.Param:
			if open, err := b.inClause(&scope{}, "SELECT").bind(item.Expr); err == nil {
				fields[i].untyped = open
			}
		}
	}
}

// cteOrEscape binds the CTE that name means, if any. A recursive one can escape only as a whole.
func (b *binder) cteOrEscape(name syntax.Name) (*relation, error) {
	c := b.findCTE(name)
	if c == nil {
		return b.cte(name)
	}
	b.escapes.mentioned = append(b.escapes.mentioned, c)
	defer func() { b.escapes.mentioned = b.escapes.mentioned[:len(b.escapes.mentioned)-1] }()
	rel, escaped, err := b.orEscape(func() *syntax.Source {
		if c.binding || !slices.Contains(c.visibleCTEs, c) {
			return nil
		}
		return &syntax.Source{Text: "SELECT * FROM " + syntax.Quote(b.typed.Dialect, c.Name.Text), Params: func() []int { return nil }}
	}, c.outer, func() (*relation, error) { return b.cte(name) })
	if escaped {
		rel, err = b.share(c, rel)
	}
	if err == nil {
		b.hideAdded(c, rel.fields)
	}
	return rel, err
}

// hideAdded follows PostgreSQL, whose * shows the columns of SEARCH and CYCLE only in the query
// that the WITH belongs to.
func (b *binder) hideAdded(c *cte, fields []field) {
	if c.Query == nil || slices.ContainsFunc(b.escapes.ownCTEs, func(own syntax.CTE) bool { return own.Query == c.Query }) {
		return
	}
	if unread, ok := c.Query.Body.(*syntax.Unread); ok {
		for i := len(fields) - unread.Source.Added; i < len(fields); i++ {
			fields[i].hidden = true
		}
	}
}

// functionOrEscape binds a function in FROM.
func (b *binder) functionOrEscape(f *syntax.Function, before *scope) (rel *relation, src source, err error) {
	rel, escaped, err := b.orEscape(func() *syntax.Source { return syntax.SourceOf(f) }, before, func() (rel *relation, err error) {
		rel, src, err = b.function(f, before)
		return rel, err
	})
	if escaped {
		// The failed binding has named the source.
		src.scalar = len(rel.fields) == 1 && (rel.fields[0].name == src.name || f.Columns != nil)
	}
	return rel, src, err
}

// escape makes a table of the subquery s, or says why it cannot.
func (b *binder) escape(s *syntax.Source, outer *scope) (*relation, error) {
	if b.req.Bands != nil {
		return nil, errors.New("a query on snapshots reads no member")
	}
	p, err := b.pack(s)
	if err != nil {
		return nil, err
	}
	correlation := p.outerColumn(outer)
	p.Doubtful = correlation != nil
	if err := p.checkLookalikes(outer); err != nil {
		return nil, err
	}
	correlated := p.rowLookalikes(p.outlines[0], outer) != nil
	if !correlated {
		err = p.probe()
		fault := member.FaultOf(err)
		correlated = correlation != nil && (fault == member.UnknownColumn || fault == member.UnknownTable)
	}
	if correlated {
		err = fmt.Errorf("it is correlated with an enclosing query, through a column such as %s", correlation)
		b.escapes.correlated = b.typed.Dialect == syntax.Postgres
		if b.mode.correlate {
			err = p.correlate(outer, err)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case p.View == nil:
		return nil, errUndescribed
	}
	if err := p.checkShared(); err != nil {
		return nil, err
	}
	// In MySQL the type of a result follows the values of the arguments.
	b.oneOff = b.oneOff || p.LiteralZone != nil || p.View.Subquery.Text.Holes != nil && b.typed.Dialect == syntax.MySQL
	b.escapes.sent = true
	if p.View.IsVolatile() {
		b.escapes.volatile = true
		for _, c := range b.escapes.mentioned {
			c.Materialized = true
		}
	}
	return b.scanSubquery(p), nil
}

func (b *binder) scanSubquery(p *parcel) *relation {
	rel := b.scan(p.member, p.View, p.View.Name)
	j := logical.JoinOf(rel.node)
	rel.node = j
	if p.Outer != nil {
		// The Compute keeps the condition here, where decorrelation will put the outer values.
		j.Conds = []*expr.Expr{expr.Compare(expr.OpEq, p.key, rel.fields[p.View.Subquery.Key].expr)}
		rel.node = &logical.Compute{Input: j}
	}
	if p.Ordered {
		rel.node = &logical.Top{Input: rel.node, Order: []expr.SortKey{{Expr: rel.fields[len(p.Names)].expr}}}
	}
	rel.fields = rel.fields[:len(p.Names)]
	for i, name := range p.Names {
		id := rel.fields[i].expr.Index
		column := b.columns.At(id)
		column.Label, rel.fields[i].name = p.View.Name+"."+name, name
		b.columns.Set(id, column)
	}
	return rel
}
