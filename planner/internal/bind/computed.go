package bind

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/logical"
)

// maxComputed is how many column numbers a table keeps for what its member computes.
const maxComputed = 64

// perRow are the functions that act, or differ, at each call. A member calls them
// for the rows of a table, which are not the rows of the result.
var perRow = []string{
	"random", "random_normal", "rand", "random_bytes", "gen_random_uuid", "gen_random_bytes", "uuid", "uuid_short", "uuidv4", "uuidv7",
	"uuid_generate_v1", "uuid_generate_v4", "sys_guid", "nextval", "setval", "set_config", "last_insert_id", "pg_notify", "get_lock", "release_lock",
}

func isPerRow(name string) bool {
	return slices.Contains(perRow, name) || strings.Contains(name, "advisory_")
}

// bind binds an expression. One that we cannot compute is delegated to the member of
// the columns that it reads. If it reads none, the expression around it is tried next.
func (x *exprBinder) bind(e syntax.Expr) (*expr.Expr, error) {
	defer x.binder.ascend()
	if err := x.binder.descend(); err != nil {
		return nil, err
	}
	bound, lacking := x.bindHere(e)
	if lacking == nil {
		bound = x.preferMember(e, bound)
		x.binder.usesLabels = x.binder.usesLabels || bound.UsesLabels()
		return x.binder.readLiterals(expr.WithHome(bound))
	}
	if !errors.Is(lacking, expr.ErrUnsupported) || !x.binder.delegates {
		return bound, lacking
	}
	bound, err := x.delegate(e)
	if _, named := errors.AsType[*member.Error](err); named {
		return nil, err
	}
	switch {
	case err != nil:
		// lacking is not wrapped, or the expression around e would be tried in vain.
		return nil, refusal{fmt.Errorf("%s, and no member can compute it: %w", lacking.Error(), err)}
	case bound == nil:
		return nil, lacking
	}
	return bound, nil
}

// delegate makes e a column that a member computes. It returns nil if e reads no column.
func (x *exprBinder) delegate(e syntax.Expr) (*expr.Expr, error) {
	t, err := syntax.Spell(e, x.binder.typed.Dialect)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(t.Calls, expr.IsAggregate) {
		return nil, errors.New("it holds an aggregate")
	}
	if i := slices.IndexFunc(t.Calls, isPerRow); i >= 0 {
		return nil, fmt.Errorf("%s would not be called once for each row of the result", t.Calls[i])
	}
	c := &schema.Computed{Parts: t.Parts}
	if c.Holes, err = x.bindAll(t.Holes); err != nil {
		return nil, err
	}
	var owners []*logical.Scan
	for i, hole := range c.Holes {
		if _, named := t.Holes[i].(*syntax.ColumnRef); !named {
			continue
		}
		if hole.Op != expr.OpColumn || x.binder.columns.At(hole.Index).Scan == nil {
			return nil, errors.New("it reads a column that is computed here")
		}
		if s := x.binder.columns.At(hole.Index).Scan; !slices.Contains(owners, s) {
			owners = append(owners, s)
		}
	}
	if owners == nil {
		return nil, nil
	}
	probe, err := x.binder.probeOf(c, owners)
	if err != nil {
		return nil, err
	}
	// It goes with the innermost table, should another be of an outer query.
	return x.binder.computedColumn(slices.MaxFunc(owners, func(a, b *logical.Scan) int { return a.First - b.First }), probe)
}

func (b *binder) probeOf(c *schema.Computed, owners []*logical.Scan) (member.Probe, error) {
	p := member.Probe{Member: owners[0].Member, Computed: c, Optional: owners[0].Optional}
	for _, s := range owners {
		switch {
		case s.Snapshot:
			return p, errors.New("a query on snapshots reads no member")
		case s.Member != p.Member:
			return p, errors.New("its columns are of several members")
		case s.Member == nil || s.Member.Syntax != b.typed.Dialect:
			return p, fmt.Errorf("the member of %s does not speak the statement's dialect", s.Table.Name)
		case s.Optional && len(owners) > 1:
			return p, errors.New("it reads several tables, and an outer join may lack one")
		}
		p.From = append(p.From, render.From{Table: s.Table, First: s.First})
	}
	return p, nil
}

func computedText(c *schema.Computed, hole func(*expr.Expr) string) (text string) {
	for i, h := range c.Holes {
		text += c.Parts[i] + hole(h)
	}
	return text + c.Parts[len(c.Holes)]
}

// computedColumn adds the probe's expression to the table of s, unless it is there.
func (b *binder) computedColumn(s *logical.Scan, probe member.Probe) (*expr.Expr, error) {
	c := probe.Computed
	key := computedText(c, (*expr.Expr).Key)
	at := slices.IndexFunc(s.Table.Columns, func(known schema.Column) bool {
		return known.Computed != nil && computedText(known.Computed, (*expr.Expr).Key) == key
	})
	if at >= 0 && !s.Optional {
		return b.columns.Ref(s.First + at), nil
	}
	col, err := b.req.Probe(probe)
	if err != nil {
		return nil, err
	}
	// In MySQL the type of a result follows the values of the arguments.
	hasArgs := slices.ContainsFunc(c.Holes, func(h *expr.Expr) bool { return h.Op == expr.OpParam })
	b.oneOff = b.oneOff || hasArgs && (s.Optional || b.typed.Dialect == syntax.MySQL)
	if at >= 0 {
		return b.columns.Ref(s.First + at), nil
	}
	at = len(s.Table.Columns)
	if at == s.Capacity {
		return nil, fmt.Errorf("a member computes at most %d expressions for each table", maxComputed)
	}
	col.Name = computedText(c, b.columns.Format)
	widened := *s.Table
	widened.Columns = append(slices.Clip(widened.Columns), col)
	s.Table = &widened
	b.columns.Set(s.First+at, logical.Column{Label: col.Name, Type: col.Type, Scan: s})
	return b.columns.Ref(s.First + at), nil
}

// markOptional notes that an outer join may make up rows for the tables of n.
func markOptional(n logical.Node) {
	for _, s := range logical.ScansOf(n) {
		s.Optional = true
	}
}

// computedFrom returns the columns from which a member computes id, or nil.
func (b *binder) computedFrom(id int) (columns []*expr.Expr) {
	if c, _ := b.columns.Stored(id); c.Computed != nil {
		for _, hole := range c.Computed.Holes {
			if hole.Op == expr.OpColumn {
				columns = append(columns, hole)
			}
		}
	}
	return columns
}

// notAggregate returns the error for a call that is written as an aggregate, and is none of ours.
func (x *exprBinder) notAggregate(e *syntax.Call) error {
	t := x.binder.typed
	args, err := x.bindAll(e.Args)
	if err != nil {
		return err
	}
	if _, err := t.Call(e.Name, args); errors.Is(err, expr.ErrUnsupported) && !t.ReturnsRows(e.Name) && !t.IsVolatile(e.Name) {
		return unsupported("the aggregate " + e.Name)
	}
	return fmt.Errorf("%s is not an aggregate, so it takes no *, DISTINCT, ORDER BY or FILTER", e.Name)
}
