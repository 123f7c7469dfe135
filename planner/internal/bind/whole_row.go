package bind

import (
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// The whole row of a source is NULL where an outer join has found none, which differs from
// a row of NULLs. A witness tells the two apart: it is a value that no real row has NULL in.

// witnessName is one that no statement can spell.
const witnessName = "\x00witness"

func witness(e *expr.Expr) field { return field{name: witnessName, expr: e, hidden: true} }

// wholeRow binds the name of a source as a value. It returns nil if no source has that name.
func (x *exprBinder) wholeRow(name syntax.Name) (*expr.Expr, error) {
	for sc := x.scope; sc != nil; sc = sc.outer {
		found := sc.qualified(name)
		if len(found) > 1 {
			return nil, fmt.Errorf("table reference %q is ambiguous", name.String())
		}
		if found == nil {
			continue
		}
		sc.lookups++
		src := found[0]
		if src.scalar {
			return src.fields[0].expr, nil
		}
		shown := &relation{fields: visible(src.fields)}
		if err := x.binder.countTerms(len(shown.fields)); err != nil {
			return nil, err
		}
		if _, joined := src.item.(*syntax.Join); joined {
			// PostgreSQL 15 makes a join's row of its columns, so that it is never NULL.
			return x.binder.typed.Row(nil, shown.names(), shown.exprs())
		}
		return x.binder.typed.Row(x.binder.presence(src), shown.names(), shown.exprs())
	}
	return nil, nil
}

// presence returns the condition that src has a row, or nil if it always has. If src lacks
// a witness, it has the statement bound again with one.
func (b *binder) presence(src source) *expr.Expr {
	if !src.optional && !b.mixedBands() {
		return nil
	}
	at := slices.IndexFunc(src.fields, func(f field) bool { return f.name == witnessName })
	if at < 0 && src.stored != nil {
		// A zero date may be read as NULL.
		at = slices.IndexFunc(src.stored.Table.Columns, func(c schema.Column) bool { return c.NotNull && !c.Type.Kind.IsCalendar() })
	}
	if at < 0 || at >= len(src.fields) {
		b.again = b.again || !b.witnessed[src.item]
		b.witnessed[src.item] = true
		return nil
	}
	return typing.Presence(src.fields[at].expr)
}

// withWitness adds a witness to the fields of an item of FROM, if one was found missing. An
// outer join computes it beneath itself, as it does any expression.
func (b *binder) withWitness(item syntax.From, fields []field) []field {
	if !b.witnessed[item] {
		return fields
	}
	return append(slices.Clip(fields), witness(logical.BoolConst(true)))
}

// rowValue binds ROW(...), in which t.* stands for the columns of t.
func (x *exprBinder) rowValue(e *syntax.Row) (*expr.Expr, error) {
	items, err := x.rowItems(e)
	if err != nil {
		return nil, err
	}
	return x.binder.typed.Row(nil, nil, items)
}

func (x *exprBinder) rowItems(e *syntax.Row) (items []*expr.Expr, _ error) {
	all, err := x.bindAll(e.Items)
	for i := 0; i < len(all) && err == nil; i++ {
		if _, star := e.Items[i].(*syntax.WholeRow); star && all[i].Type.Is(value.RowForm) {
			items = append(items, typing.FieldsOf(all[i])...)
		} else {
			items = append(items, all[i])
		}
	}
	return items, err
}

// fieldsOf expands (e).*.
func (x *exprBinder) fieldsOf(e syntax.Expr) ([]field, error) {
	row, err := x.bind(e)
	switch {
	case err != nil:
		return nil, err
	case !row.Type.Is(value.RowForm):
		return nil, kernel.Unsupportedf("the fields of a value of type %s are not supported", row.Type)
	}
	return fieldsOfRow(row), nil
}

func fieldsOfRow(row *expr.Expr) (fields []field) {
	for i, e := range typing.FieldsOf(row) {
		fields = append(fields, field{name: row.Type.Parts.Fields[i].Name, expr: e})
	}
	return fields
}
