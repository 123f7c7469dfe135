package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// List says how an aggregate that lists its values writes them.
type List struct {
	// Separator is for the aggregates that do not take one as their second operand.
	Open, Separator, Close string
	// Item appends a value of the aggregate's first operand, whose type is t.
	Item func(buf []byte, v value.Value, t value.Type) []byte
}

var lists = map[string]List{
	"string_agg":    {Item: appendPlainItem},
	"group_concat":  {Item: appendPlainItem},
	"array_agg":     {"{", ",", "}", appendArrayItem},
	"json_agg":      {"[", ", ", "]", kernel.AppendJSONItem},
	"jsonb_agg":     {"[", ", ", "]", appendJSONBItem},
	"json_arrayagg": {"[", ",", "]", kernel.AppendJSONItem},
}

// IsList reports whether a lists its values.
func (a Aggregate) IsList() bool { return a.List().Item != nil }

// List is the form of an aggregate that IsList.
func (a Aggregate) List() List { return lists[a.Name] }

func (a Aggregate) takesSeparator() bool { return a.Name == "string_agg" || a.Name == "group_concat" }

func (b Builder) stringAgg(args []*Expr) ([]*Expr, value.Type, error) {
	t := value.TextType
	if slices.ContainsFunc(args, func(e *Expr) bool { return !isOpen(e) && e.Type.Kind == value.Bytes }) {
		t = value.BytesType
	}
	if !all(args, func(e *Expr) bool { return isOpen(e) || e.Type.Kind == t.Kind && !e.Type.Enum.IsPostgres() }) {
		return nil, t, noFunction("string_agg", args)
	}
	args, err := each(args, func(e *Expr) (*Expr, error) { return coerce(e, t) })
	if err == nil {
		t, err = b.inherit(t, args...)
	}
	return args, t, err
}

// groupConcat makes one operand of all the arguments before the separator.
func (b Builder) groupConcat(args []*Expr) ([]*Expr, value.Type, error) {
	last := len(args) - 1
	if err := repeatable(args...); err != nil {
		return nil, value.Type{}, err
	}
	item, err := b.mysqlConcat("concat", args[:last])
	if err != nil {
		return nil, value.Type{}, fmt.Errorf("group_concat: %w", err)
	}
	separator, err := mysqlAs(args[last], value.TextType)
	return []*Expr{item, separator}, item.Type, err
}

// listed is aggregated for arrays and JSON. It refuses the values whose text
// there it cannot be sure of.
func (b Builder) listed(name string, e *Expr) (*Expr, value.Type, error) {
	if b.mysql() && e.Type.Kind == value.Bool {
		return e, value.Type{Kind: value.JSON}, nil
	}
	e, err := b.Settle(e)
	if err == nil && name != "array_agg" {
		e, err = nested(e, name == "jsonb_agg")
	}
	if err != nil {
		return nil, value.Type{}, err
	}
	switch t := e.Type; {
	case t.Kind == value.Opaque:
	case name == "array_agg":
		return e, value.Type{Kind: value.Opaque, Name: "_" + arrayElementName(t)}, nil
	case name == "json_agg":
		return e, value.Type{Kind: value.JSON}, nil
	case name == "jsonb_agg":
		return e, value.Type{Kind: value.JSON, Name: "jsonb"}, nil
	case name == "json_arrayagg" && (t.Kind == value.Int || t.Kind == value.Decimal || t.Kind == value.JSON):
		return e, value.Type{Kind: value.JSON}, nil
	case name == "json_arrayagg" && t.Kind != value.Float:
		if t.Padded {
			e = castOf(e, value.TextType)
		}
		e, err = mysqlAs(e, value.TextType)
		return e, value.Type{Kind: value.JSON}, err
	}
	return nil, value.Type{}, noFunction(name, []*Expr{e})
}

func arrayElementName(t value.Type) string {
	if t.Name == "varchar" || t.Name == "jsonb" || isSpaced(t) || t.Caseless || t.Enum.IsPostgres() {
		return t.Name
	}
	element := bare(t)
	element.Padded = t.Padded
	return strings.ToLower(element.DatabaseName())
}

func appendPlainItem(buf []byte, v value.Value, _ value.Type) []byte { return append(buf, v.Str...) }

var arrayEscapes = strings.NewReplacer(`"`, `\"`, `\`, `\\`)

func appendArrayItem(buf []byte, v value.Value, t value.Type) []byte {
	switch s := kernel.OutputText(v, t); {
	case v.Kind == value.Bool:
		return append(buf, s[0])
	case v.IsNull():
		return append(buf, "NULL"...)
	case s == "" || strings.EqualFold(s, "NULL") || strings.ContainsAny(s, "\"\\{}, \t\n\r\v\f"):
		return append(append(append(buf, '"'), arrayEscapes.Replace(s)...), '"')
	default:
		return append(buf, s...)
	}
}

// appendJSONBItem writes a float as the numeric that jsonb makes of it.
func appendJSONBItem(buf []byte, v value.Value, t value.Type) []byte {
	if v.Kind == value.Float {
		v, _ = value.Parse(value.DecimalType, kernel.OutputText(v, t)) // Every float's text is a numeric's.
	}
	return kernel.AppendJSONItem(buf, v, t)
}
