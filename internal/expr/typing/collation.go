package typing

import (
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// mysqlTextType is the type of MySQL's own text, such as a literal: it has the
// connection's collation and no Home, so that any column's collation prevails.
var mysqlTextType = value.Type{Kind: value.Text, Collation: "utf8mb4_general_ci"}

// Collate asks for a collation. The result is a cast whose type says which.
func (b Builder) Collate(e *expr.Expr, name string) (*expr.Expr, error) {
	if err := kernel.CheckCollation(name); err != nil {
		return nil, err
	}
	var err error
	cast := &expr.Expr{Op: expr.OpCast}
	if isOpen(e) {
		cast.Name = openCollate
		e, err = coerce(e, value.TextType)
	}
	if err != nil {
		return nil, err
	}
	if e.Type.Kind != value.Text || e.Type.Enum.IsPostgres() && !b.mysql() {
		return nil, kernel.Unsupportedf("collations are not supported by type %s", e.Type)
	}
	t := e.Type
	if err := checkCharset(t, name); err != nil && b.mysql() {
		return nil, err
	}
	t.Collated, t.Collation, t.Enum = true, name, nil
	t.Caseless = t.Caseless && !b.mysql()
	if !t.Padded {
		t.Length = 0
	}
	cast.Type, cast.Args = t, []*expr.Expr{WithoutCollate(e)}
	return cast, nil
}

// WithoutCollate drops the cast that Collate made.
func WithoutCollate(e *expr.Expr) *expr.Expr {
	if e.Op != expr.OpCast || !e.Type.Collated {
		return e
	}
	from, to := e.Args[0].Type, e.Type
	if from.Kind == value.Text && from.Padded == to.Padded && (to.Length == 0 || to.Length == from.Length) {
		return e.Args[0]
	}
	return e
}

// collationStrength ranks how strongly a type decides the collation. Among several
// operands, the strongest wins.
func collationStrength(t value.Type) int {
	switch {
	case t.Kind != value.Text:
		return 0
	case t.Collated:
		return 4
	case t.Home != "" || t.Collation == "":
		return 3
	case t.Collation != mysqlTextType.Collation:
		return 2
	}
	return 1
}

// inheritCollation gives the text type t the collation that args agree on. Other types
// stay as they are.
func (b Builder) inheritCollation(t value.Type, args ...*expr.Expr) (value.Type, error) {
	if t.Kind != value.Text {
		return t, nil
	}
	var best value.Type
	if b.mysql() {
		best = mysqlTextType
	}
	for _, arg := range args {
		switch next := arg.Type; {
		case !b.mysql() && !next.Collated && arg.IsConstant():
		case collationStrength(next) > collationStrength(best):
			best = next
		case collationStrength(next) == collationStrength(best):
			var err error
			if best, err = b.reconcileCollations(best, next); err != nil {
				return t, err
			}
		}
	}
	return collatedAs(t, best), nil
}

// reconcileCollations picks between the collations of two types of equal strength.
func (b Builder) reconcileCollations(x, y value.Type) (value.Type, error) {
	switch {
	case x.Collated && x.Collation == y.Collation:
		return x, nil
	case x.Collated:
		return x, fmt.Errorf("illegal mix of collations %s and %s", x.Collation, y.Collation)
	case (x.Home == y.Home || !b.mysql()) && x.OwnCollation != y.OwnCollation:
		// In PostgreSQL the database's collation gives way to a column's.
		if y.OwnCollation {
			x = y
		}
		return x, nil
	case x.Collation == y.Collation && (x.Home == y.Home || x.OwnCollation && !b.mysql()), x.OwnEquality:
		return x, nil
	case y.OwnEquality:
		return y, nil
	case !b.mysql() && y.Home == "":
		return x, nil
	case !b.mysql() && x.Home == "":
		return y, nil
	case !b.mysql() || x.Home != y.Home || !kernel.IsMySQLCollation(x.Collation) || !kernel.IsMySQLCollation(y.Collation):
		return value.TextType, nil
	}
	switch prevailingCollation(x.Collation, y.Collation) {
	case x.Collation:
		return x, nil
	case y.Collation:
		return y, nil
	}
	return x, kernel.Unsupportedf("illegal mix of collations %s and %s", x.Collation, y.Collation)
}

// collationName is the collation that operands compare in, or empty for the
// order of code points. Unless ordering, only equality matters.
func (b Builder) collationName(ordering bool, operands ...*expr.Expr) (string, error) {
	for _, e := range operands {
		if ordering && b.mysql() && e.Type.Quirks.Has(value.OwnOrder) {
			return "", kernel.Unsupportedf("the order of MariaDB's %s is not supported", e.Type)
		}
		if ordering && e.Type.IsJSONB() && b.ordersByLanguage() {
			return "", kernel.Unsupportedf("the order of jsonb under the collation %s is not supported", b.Collation)
		}
	}
	if operands[0].Type.Kind != value.Text {
		return "", nil
	}
	if ordering && !b.mysql() && sharedEnum(operands) {
		return kernel.EnumOrder, checkLabels(operands[0].Type)
	}
	t, err := b.inheritCollation(textType, operands...)
	if err != nil {
		return "", err
	}
	citext := b.citextAmong(operands)
	// A citext whose equality only its member knows can still be compared as plain text.
	if t.OwnEquality && (citext != nil || !t.Collated && !strings.HasPrefix(t.Collation, "citext")) {
		return "", cannotCompare(t)
	}
	name := b.chosenCollation(t, ordering)
	order, err := kernel.FindCollation(name)
	if err != nil || order.Key == nil || !ordering && order.Alike == nil {
		name = ""
	}
	if citext != nil {
		name = strings.TrimSpace(kernel.CitextCollation(citext.Type.Letters) + " " + name)
	}
	return name, err
}

func cannotCompare(t value.Type) error {
	return kernel.Unsupportedf("comparing text in the collation %s is not supported", t.Collation)
}

// chosenCollation is the collation of text of type t, or empty.
func (b Builder) chosenCollation(t value.Type, ordering bool) string {
	switch {
	case t.Collated && t.Collation == "default":
		return b.Collation
	case t.Collated, b.mysql() && kernel.IsMySQLCollation(t.Collation):
		return t.Collation
	case b.Collation == "", t.OwnCollation && !ordering:
		return ""
	case t.OwnCollation:
		return t.Collation
	}
	return b.Collation
}

// citextAmong returns one of operands that is citext, if they are compared as that type,
// or else nil.
func (b Builder) citextAmong(operands []*expr.Expr) (found *expr.Expr) {
	for _, e := range operands {
		switch {
		case !e.Type.Caseless && (!b.mysql() || !e.IsConstant() || e.Type.Collated):
			return nil
		case e.Type.Caseless && (found == nil || found.Type.Home == ""):
			found = e
		}
	}
	return found
}

// collated replaces operands of one Kind with their sort keys, where their collation needs
// that. It does the same for jsonb.
func (b Builder) collated(ordering bool, operands ...*expr.Expr) ([]*expr.Expr, error) {
	name, err := b.collationName(ordering, operands...)
	if name == kernel.EnumOrder {
		return byLabels(operands[0].Type, operands...)
	}
	return inCollation(name, operands), err
}

func inCollation(name string, operands []*expr.Expr) []*expr.Expr {
	out := make([]*expr.Expr, len(operands))
	for i, e := range operands {
		out[i] = WithoutCollate(e)
		if name != "" {
			out[i] = &expr.Expr{Op: expr.OpCollate, Name: name, Type: value.BytesType, Args: []*expr.Expr{out[i]}}
		} else if e.Type.IsJSONB() {
			out[i] = expr.Call("jsonb_key", value.BytesType, e)
		}
	}
	return out
}
