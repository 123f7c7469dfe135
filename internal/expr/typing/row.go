package typing

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

func isRow(e *expr.Expr) bool { return isNested(e) && e.Type.Is(value.RowForm) }

// Row makes a row of fields. Without names, they are called f1, f2 and so on. The row is
// NULL unless present is true, and its fields must then be NULL too. A nil present is true.
func (b Builder) Row(present *expr.Expr, names []string, fields []*expr.Expr) (*expr.Expr, error) {
	if b.mysql() {
		return nil, kernel.Unsupportedf("a row value outside a comparison or IN is not supported in the mysql dialect")
	}
	fields, err := expr.MapList(fields, b.Settle)
	if err != nil {
		return nil, err
	}
	described := make([]value.Field, len(fields))
	for i, f := range fields {
		described[i] = value.Field{Name: "f" + strconv.Itoa(i+1), Type: PartType(f.Type)}
		if names != nil {
			described[i].Name = names[i]
		}
	}
	if present == nil {
		present = boolConst(true)
	}
	return rowCall("row", value.RowOf(value.AnonymousRow, described), present, fields), nil
}

// rowCall applies a kernel that takes a row's presence and its fields.
func rowCall(name string, t value.Type, present *expr.Expr, fields []*expr.Expr) *expr.Expr {
	return expr.Call(name, t, append([]*expr.Expr{present}, fields...)...)
}

// withFields is a row like e whose fields are others, perhaps of other types.
func withFields(e *expr.Expr, like value.Type, fields []*expr.Expr, types []value.Type) *expr.Expr {
	described := slices.Clone(like.Parts.Fields)
	for i, t := range types {
		described[i].Type = PartType(t)
	}
	return rowCall("row", value.RowOf(like.Name, described), Presence(e), fields)
}

// isBuiltHere reports whether e is a row that is made of its arguments. Its fields need
// not be written as text and read again.
func isBuiltHere(e *expr.Expr) bool { return e.Op == expr.OpFunc && e.Name == "row" }

// Ingredients lists the presence and the fields that e is made of, if it makes a row.
func Ingredients(e *expr.Expr) []*expr.Expr {
	if !isBuiltHere(e) {
		return nil
	}
	return e.Args
}

// Presence is true unless e itself is NULL. A row whose fields are all NULL is present.
func Presence(e *expr.Expr) *expr.Expr {
	if isBuiltHere(e) {
		return e.Args[0]
	}
	return expr.Not(expr.IsNull(e))
}

// FieldsOf lists the fields of the row e.
func FieldsOf(e *expr.Expr) []*expr.Expr {
	if isBuiltHere(e) {
		return slices.Clone(e.Args[1:])
	}
	fields := make([]*expr.Expr, len(e.Type.Parts.Fields))
	for i, f := range e.Type.Parts.Fields {
		fields[i] = expr.Call("row_field", f.Type, e, intConst(int64(i+1)))
	}
	return fields
}

// Field is (e).name.
func (b Builder) Field(e *expr.Expr, name string) (*expr.Expr, error) {
	if !isRow(e) {
		return nil, kernel.Unsupportedf("the field %s of a value of type %s is not supported", name, e.Type)
	}
	at := slices.IndexFunc(e.Type.Parts.Fields, func(f value.Field) bool { return f.Name == name })
	if at < 0 {
		return nil, fmt.Errorf("column %q not found in data type %s", name, e.Type)
	}
	return FieldsOf(e)[at], nil
}

// eachField is FieldsOf for a row that is about to be computed once for each field.
func eachField(e *expr.Expr) ([]*expr.Expr, error) {
	fields := FieldsOf(e)
	return fields, checkRepeatable(fields...)
}

// parseRow reads text as a row of type t.
func parseRow(text *expr.Expr, t value.Type) (*expr.Expr, error) {
	described := slices.Clone(t.Parts.Fields)
	for i := range described {
		described[i].Type = textType
	}
	texts := asWritten(text, value.RowOf(value.AnonymousRow, described))
	row, err := convertFields(texts, t, input)
	if err != nil {
		return nil, err
	}
	return foldedInput(row, text)
}

// convertFields converts each field of the row e to its type in the row type to.
func convertFields(e *expr.Expr, to value.Type, convert func(*expr.Expr, value.Type) (*expr.Expr, error)) (*expr.Expr, error) {
	fields, err := eachField(e)
	if len(fields) != len(to.Parts.Fields) {
		return nil, kernel.CannotCast(e.Type, to)
	}
	types := make([]value.Type, len(fields))
	for i := 0; i < len(fields) && err == nil; i++ {
		if fields[i], err = convert(fields[i], to.Parts.Fields[i].Type); err == nil {
			types[i] = fields[i].Type
		}
	}
	if err != nil {
		return nil, err
	}
	return withFields(e, to, fields, types), nil
}

// unifyFields gives rows of one width the names of the first, and a common type for each field.
func (b Builder) unifyFields(what string, rows []*expr.Expr) (_ []*expr.Expr, err error) {
	fields := make([][]*expr.Expr, len(rows))
	for r, row := range rows {
		if fields[r], err = eachField(row); err != nil {
			return nil, err
		}
	}
	types := make([]value.Type, len(fields[0]))
	for i := range types {
		column := make([]*expr.Expr, len(rows))
		for r := range rows {
			column[r] = fields[r][i]
			if isNullConst(column[r]) {
				column[r] = expr.NullOf(value.Type{})
			}
		}
		if column, types[i], err = b.Unify(what, column); err != nil {
			return nil, err
		}
		for r := range rows {
			fields[r][i] = column[r]
		}
	}
	out := make([]*expr.Expr, len(rows))
	for r, row := range rows {
		out[r] = withFields(row, rows[0].Type, fields[r], types)
	}
	return out, nil
}

// rowKeys gives the keys by which op compares two row values. Unlike lists of values, they
// take two NULL fields for equal.
func (b Builder) rowKeys(op string, l, r *expr.Expr) (left, right *expr.Expr, _ error) {
	ls, leftErr := eachField(l)
	rs, rightErr := eachField(r)
	err := cmp.Or(leftErr, rightErr)
	if len(ls) != len(rs) {
		err = fmt.Errorf("a row of %d values cannot be compared with one of %d", len(ls), len(rs))
	}
	for i := 0; i < len(ls) && err == nil; i++ {
		ls[i], rs[i], err = b.comparands(op, ls[i], rs[i])
	}
	if err != nil {
		return nil, nil, err
	}
	return rowCall("row_key", value.BytesType, Presence(l), ls), rowCall("row_key", value.BytesType, Presence(r), rs), nil
}

// rowIsNull is IS NULL of a row, which asks that of every field. So does IS NOT NULL.
func rowIsNull(e *expr.Expr, not bool) (*expr.Expr, error) {
	tests, err := eachField(e)
	for i, f := range tests {
		tests[i] = expr.Not(Presence(f))
		if not {
			tests[i] = Presence(f)
		}
	}
	if not {
		return expr.And(append(tests, Presence(e))...), err
	}
	return expr.And(append(tests, boolConst(true))...), err
}

// RowBesideNull is IS [NOT] DISTINCT FROM between a row and NULL, and nil for anything else.
// It asks only whether the row is present, so the fields need not compare.
func RowBesideNull(op string, l, r *expr.Expr) *expr.Expr {
	if isNullConst(l) {
		l, r = r, l
	}
	switch {
	case !isRow(l) || !isNullConst(r):
		return nil
	case op == "is distinct from":
		return Presence(l)
	case op == "is not distinct from":
		return expr.Not(Presence(l))
	}
	return nil
}

func rowDocument(e *expr.Expr) (*expr.Expr, error) {
	fields, err := eachField(e)
	var pairs []*expr.Expr
	for i := 0; i < len(fields) && err == nil; i++ {
		fields[i], err = document(fields[i])
		pairs = append(pairs, expr.TextConst(e.Type.Parts.Fields[i].Name), fields[i])
	}
	if err != nil {
		return nil, err
	}
	return rowCall("row_json", jsonType, Presence(e), pairs), nil
}

// rowCast is a cast to a member's composite type.
func (b Builder) rowCast(e *expr.Expr, to value.Type) (*expr.Expr, error) {
	switch {
	case isOpen(e) || e.Type.Kind == value.Text:
		return input(e, to)
	case !isRow(e):
		return nil, kernel.CannotCast(e.Type, to)
	}
	return convertFields(e, to, func(field *expr.Expr, t value.Type) (*expr.Expr, error) {
		if field.Type.Kind == value.Text && !field.Type.Enum.IsPostgres() {
			return input(field, t)
		}
		return b.Assign(field, t)
	})
}
