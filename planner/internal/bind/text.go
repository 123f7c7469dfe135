package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// This file has what binding must know of the members' own kinds of text.

// typing returns the rules of types for SQL that is written in dialect d.
func (b *binder) typing(d syntax.Dialect) typing.Builder {
	return typing.Builder{Dialect: d, Collation: b.req.Collation, TypeNamed: b.typeNamed}
}

// typeNamed finds an enum, a citext or a composite type among the columns of the tables bound
// so far, or else of those to come, and among their elements. Any other is left to a member, as
// is a name that two different enums have.
func (b *binder) typeNamed(name string) (value.Type, bool) {
	var types []value.Type
	for id := b.columns.Count() - 1; id >= 0; id-- {
		if c := b.columns.At(id); c.Scan != nil {
			types = append(types, c.Type)
		}
	}
	if t, ok := typeAmong(types, name); ok {
		return t, true
	}
	for _, table := range b.req.Tables {
		if found, err := b.req.Resolve(table); err == nil && found.Table != nil {
			for _, c := range found.Table.Columns {
				types = append(types, c.Type)
			}
		}
	}
	return typeAmong(types, name)
}

func typeAmong(types []value.Type, name string) (found value.Type, ok bool) {
	for _, t := range types {
		if t.Is(value.ArrayForm) {
			t = t.Parts.Element
		}
		switch {
		case t.Is(value.RowForm) && name == t.Name:
			return t, true
		case !t.Caseless && !t.Enum.IsPostgres():
		case t.Caseless && name != t.Name, !t.Caseless && name != t.Enum.Name && name != t.Name:
		case !ok:
			found, ok = t, true
		case t.Enum != nil && found.Enum != nil && !slices.Equal(t.Enum.Labels, found.Enum.Labels):
			return value.Type{}, false
		}
	}
	return found, ok && !found.OwnEquality
}

// adoptCaseRules makes the constants that follow a column change case as its
// database does, so that lower(name) = lower('É') means what it does there.
func (b *binder) adoptCaseRules(column *expr.Expr) {
	if at := slices.IndexFunc(b.scans, func(s *logical.Scan) bool { return s.Table.Member == column.Type.Home }); at >= 0 {
		b.typed.Letters = b.scans[at].Table.Letters
	}
}

// noteCollation records text columns that their member would compare otherwise.
func (b *binder) noteCollation(operands ...*expr.Expr) {
	for _, e := range operands {
		b.noteCodePoints(e, false)
	}
}

func (b *binder) noteCodePoints(e *expr.Expr, ordering bool) {
	if ordering && e.Op == expr.OpCollate && strings.HasPrefix(e.Name, kernel.Citext) && b.typed.Collation == "" {
		e = e.Args[0]
	}
	if e.Op != expr.OpColumn || e.Type.Kind != value.Text || e.Type.Collation == "" {
		return
	}
	b.note(fmt.Sprintf("%s is compared by code point, not by its collation %s", b.columns.Format(e), e.Type.Collation))
}

// note adds a line to EXPLAIN, once.
func (b *binder) note(note string) {
	if !slices.Contains(b.notes, note) {
		b.notes = append(b.notes, note)
	}
}

// sortKey returns what to sort e by.
func (b *binder) sortKey(e *expr.Expr) (*expr.Expr, error) {
	key, err := b.typed.Ordered(e)
	if err == nil {
		b.usesLabels = b.usesLabels || key.UsesLabels()
		b.noteCodePoints(key, true)
	}
	return key, err
}

// groupKey returns what to group e by.
func (b *binder) groupKey(e *expr.Expr) (*expr.Expr, error) {
	key, err := b.typed.Grouped(e)
	if err == nil {
		b.noteCodePoints(key, false)
	}
	return key, err
}
