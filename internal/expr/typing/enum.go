package typing

import (
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

func checkLabels(t value.Type) error {
	if t.Enum.Labels == nil {
		return kernel.Unsupportedf("the order of the enum %s is not known: two members' labels differ, "+
			"or its snapshot is from before labels were kept and you can take a new one", t.Name)
	}
	return nil
}

// enumNumber is the number of e, which is an enum or a set.
func enumNumber(e *expr.Expr) (*expr.Expr, error) {
	const bits = 63
	if err := checkLabels(e.Type); err != nil {
		return nil, err
	}
	if enum := e.Type.Enum; enum.Kind == value.MySQLSet && len(enum.Labels) > bits {
		return expr.Call("enum_number", kernel.UnsignedType, e), nil
	}
	return expr.Call("enum_number", value.Int8Type, e), nil
}

// byLabels gives the keys that sort operands by the labels of the enum t.
func byLabels(t value.Type, operands ...*expr.Expr) ([]*expr.Expr, error) {
	key := value.Type{Kind: value.Bytes, Name: t.Name, Home: t.Home, Enum: t.Enum}
	return expr.MapList(operands, func(e *expr.Expr) (*expr.Expr, error) {
		return &expr.Expr{Op: expr.OpCollate, Name: kernel.EnumOrder, Type: key, Args: []*expr.Expr{e}}, checkLabels(t)
	})
}

// enumType is t as the type of an expression: a domain gives way to its enum.
func enumType(t value.Type) value.Type {
	enum := t.Enum
	if enum.Kind == value.PostgresEnumDomain {
		enum = value.NewEnum(value.PostgresEnum, enum.Name, enum.Labels)
	}
	return value.Type{Kind: value.Text, Name: t.Name, Home: t.Home, Enum: enum}
}

// asLabel makes text a value of the enum t, and fails on any that it lacks.
func asLabel(e *expr.Expr, t value.Type) (*expr.Expr, error) {
	e, err := coerce(e, textType)
	switch t = enumType(t); {
	case err != nil:
		return nil, err
	case t.Enum.Labels == nil && e.IsConstant(), e.Op == expr.OpConst && e.Value.IsNull():
		return e.WithType(t), nil
	case e.Op == expr.OpConst:
		_, err := kernel.LabelNumber(t, e.Value.Str)
		return e.WithType(t), err
	}
	return expr.Call("checked_label", t, e), checkLabels(t)
}

// sameLabels reports whether a and b are one enum, or its copies in two members.
func sameLabels(a, b value.Type) bool {
	if a.Enum == nil || b.Enum == nil || !slices.Equal(a.Enum.Labels, b.Enum.Labels) {
		return false
	}
	return a.Enum.Name == b.Enum.Name || a.Home != b.Home
}

// sharedEnum reports whether all operands have the labels of the first.
func sharedEnum(operands []*expr.Expr) bool {
	return expr.All(operands, func(e *expr.Expr) bool { return sameLabels(operands[0].Type, e.Type) })
}

// meetsAsText reports whether the enum t and other are taken as text. PostgreSQL
// has no such rule, but another member may know the labels only as text.
func meetsAsText(t value.Type, other *expr.Expr) bool {
	return !t.Enum.IsPostgres() || !other.IsConstant() && other.Type.Home != t.Home
}

// enumComparands applies PostgreSQL's rules to a comparison of the enum e.
func enumComparands(op string, e, other *expr.Expr) (e2, other2 *expr.Expr, err error) {
	t, ordering := e.Type, needsOrder(op)
	switch across := !other.IsConstant() && other.Type.Home != t.Home; {
	case t.Enum.Kind == value.PostgresEnumDomain && !across:
		return nil, nil, kernel.Unsupportedf("operator is not supported: %s on a domain over the enum %s; cast it to %[2]s", op, t.Name)
	case isOpen(other) && (ordering || t.Enum.IsPostgres()):
		other, err = asLabel(other, t)
	case sameLabels(t, other.Type):
	case across && ordering && t.Enum.IsPostgres() && other.Type.Enum != nil:
		err = fmt.Errorf("%w, since their labels differ", noOperator(op, e, other))
	case !meetsAsText(t, other), ordering && t.Enum.IsPostgres():
		err = noOperator(op, e, other)
	}
	return e, other, err
}

// widestEnum returns the enum of list that has the labels of all the others, in their
// order. Enums differ so while a migration adds a label member by member. If there is no
// such enum, the result has no order.
func widestEnum(list []*expr.Expr) value.Type {
	t := slices.MaxFunc(list, func(a, b *expr.Expr) int { return len(a.Type.Enum.Labels) - len(b.Type.Enum.Labels) }).Type
	for _, e := range list {
		labels := e.Type.Enum.Labels
		shared := slices.DeleteFunc(slices.Clone(t.Enum.Labels), func(label string) bool { return !slices.Contains(labels, label) })
		if labels == nil || !slices.Equal(shared, labels) {
			t.Enum = value.NewEnum(value.PostgresEnum, t.Enum.Name, nil)
			break
		}
	}
	return t
}

// unifyEnums is unify for a list of text that has an enum. It returns nil if the
// result is plain text.
func unifyEnums(what string, list []*expr.Expr) ([]*expr.Expr, value.Type, error) {
	typed := slices.DeleteFunc(slices.Clone(list), isOpen)
	at := slices.IndexFunc(typed, func(e *expr.Expr) bool { return e.Type.Enum != nil })
	if at < 0 {
		return nil, value.Type{}, nil
	}
	t := typed[at].Type
	for _, e := range typed {
		if !sameLabels(t, e.Type) && !meetsAsText(t, e) {
			return nil, t, fmt.Errorf("%s types %s and %s cannot be matched", what, t, e.Type)
		}
	}
	if !sharedEnum(typed) {
		if !t.Enum.IsPostgres() || !expr.All(typed, func(e *expr.Expr) bool { return e.Type.Enum != nil }) {
			return nil, t, nil
		}
		t = widestEnum(typed)
	}
	labels, err := expr.MapList(list, func(e *expr.Expr) (*expr.Expr, error) {
		if isOpen(e) {
			return asLabel(e, t)
		}
		if !sameLabels(e.Type, t) {
			return expr.CastOf(e, enumType(t)), nil
		}
		return e, nil
	})
	// MySQL's enums are text too, so an argument beside one need not be a label.
	if !t.Enum.IsPostgres() && (err != nil || slices.ContainsFunc(list, func(e *expr.Expr) bool { return e.Op == expr.OpParam })) {
		return nil, t, nil
	}
	if !expr.All(list, func(e *expr.Expr) bool { return e.Type.Enum == t.Enum }) {
		t = enumType(t)
	}
	return labels, t, err
}

// allLabels is the array of the labels of the enum t, in their order.
func (b Builder) allLabels(t value.Type) (*expr.Expr, error) {
	if err := checkLabels(t); err != nil {
		return nil, err
	}
	labels := make([]*expr.Expr, len(t.Enum.Labels))
	for i, label := range t.Enum.Labels {
		labels[i] = expr.TextConst(label).WithType(enumType(t))
	}
	return b.Array(labels)
}
