package bind

import (
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// sharing is a CTE that is computed once, with the names of its columns and the tables
// that it reads.
type sharing struct {
	def    *logical.Shared
	fields []field
	scans  []*logical.Scan
}

// share returns the first mention of c, whose body is rel. If c is to be computed once,
// that is a scan of its rows, and later mentions are too.
func (b *binder) share(c *cte, rel *relation) (*relation, error) {
	// One mention may be computed many times, in a correlated subquery or a recursion.
	volatile := logical.CallsVolatile(rel.node)
	if c.Mentions < 2 && !volatile {
		return rel, nil
	}
	if len(logical.FreeColumns(rel.node, rel.exprs()...)) > 0 || logical.ReadsWork(rel.node) {
		if volatile && c.Mentions > 1 {
			return nil, unsupported(fmt.Sprintf("reading %s twice, since it depends on an outer query and has a volatile function,", c.Name.Text))
		}
		return rel, nil
	}
	optional := !volatile && !c.Materialized
	if optional && (c.NotMaterialized || b.mode.Inline || slices.ContainsFunc(rel.exprs(), b.hasHiddenDigits)) {
		return rel, nil
	}
	b.shares = b.shares || optional
	def := &logical.Shared{Name: c.Name.Text, ID: b.columns.New(c.Name.Text, value.Type{}).Index, Root: rel.node, Outputs: rel.exprs()}
	c.sharing = &sharing{def: def, fields: rel.fields, scans: logical.ScansOf(rel.node)}
	return b.sharedScan(c.sharing), nil
}

// hasHiddenDigits reports whether e may have digits that MySQL computes with, and that a column
// would not keep. A quotient has more than it shows.
func (b *binder) hasHiddenDigits(e *expr.Expr) bool {
	return b.typed.Dialect == syntax.MySQL && e.Op != expr.OpColumn && (e.Type.Kind == value.Decimal || e.Type.Kind == value.Float)
}

func (b *binder) sharedScan(s *sharing) *relation {
	// The first mention may have been in a binding that was given up.
	for _, scan := range s.scans {
		if !slices.Contains(b.scans, scan) {
			b.scans = append(b.scans, scan)
		}
	}
	rel := &relation{fields: b.newColumnsLike(s.fields)}
	rel.node = &logical.SharedScan{Of: s.def, IDs: rel.ids(), Scans: s.scans}
	return rel
}

// dropUnreadColumns makes NULLs of the columns of shared CTEs that no mention reads.
func dropUnreadColumns(root logical.Node, outputs []*expr.Expr) {
	read := logical.ColumnsOf(outputs...)
	mentions := map[*logical.Shared][]*logical.SharedScan{}
	logical.WalkAll(root, func(n logical.Node) {
		read.AddColumnsOf(n.Exprs()...)
		if s, ok := n.(*logical.SharedScan); ok {
			read.AddColumnsOf(s.Of.Outputs...)
			mentions[s.Of] = append(mentions[s.Of], s)
		}
	})
	for def, scans := range mentions {
		for i, e := range def.Outputs {
			if !slices.ContainsFunc(scans, func(s *logical.SharedScan) bool { return read[s.IDs[i]] }) {
				def.Outputs[i] = expr.NullOf(e.Type)
			}
		}
	}
}
