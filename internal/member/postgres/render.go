package postgres

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

func (dialect) Rules() render.Rules {
	return render.Rules{
		NullsClause: true, KeepsScale: true, Double: "%s::float8",
		Coerces: true, Defaults: true, DefaultRow: " DEFAULT VALUES",
		UpdateLock: " FOR UPDATE", ShareLock: " FOR SHARE",
	}
}

func (dialect) Quote(name string) string { return Quote(name) }

func (dialect) Placeholder(n int) (string, bool) { return "$" + strconv.Itoa(n), true }

func (d dialect) Read(c schema.Column, ref string) string {
	if c.Type.Kind == value.Opaque {
		// Unlike a cast, concat gives the type's own output. Unlike IS NULL,
		// num_nulls tells a row of NULLs from NULL.
		return "CASE WHEN num_nulls(" + ref + ") = 0 THEN concat(" + ref + ") END"
	}
	return d.Fetch(render.Operand{Column: c}, ref)
}

func (dialect) Fetch(o render.Operand, form string) string {
	switch t := o.Type; {
	case t.Kind == value.Interval:
		return binaryForm("interval_send", form)
	case o.Traits.Has(rounded):
		return binaryForm("float8send", form+"::float8")
	case t.Kind == value.Float && t.Size == 4:
		// Drivers parse it as a double, and rounding twice can miss.
		return form + "::float8"
	case t.Kind == value.Time:
		return form + "::text"
	}
	return form
}

func (d dialect) Operand(c schema.Column, ref string) render.Operand {
	o := render.Plain(c, ref)
	switch c.Type.Kind {
	case value.Text:
		return textOperand(c, ref)
	case value.Bool, value.Bytes, value.UUID:
		o.NoExtremes = true
	case value.Opaque:
		return render.Operand{Column: c, Present: "NULLIF(num_nulls(" + ref + "), 1)"}
	case value.JSON, value.Interval:
		return render.Operand{Column: c, Present: ref}
	}
	return o
}

func textOperand(c schema.Column, ref string) render.Operand {
	o := render.Operand{Column: c, Present: ref}
	if c.Traits.Has(recoded) {
		return o
	}
	o.Equal = ref
	isChar := c.Type.Name == "bpchar" && c.Type.Enum == nil
	switch {
	case isChar && !c.Type.Padded:
		// It keeps its trailing spaces, which a cast would drop.
		o.Equal = "textin(bpcharout(" + ref + "))"
	case isChar, c.Traits.Has(foreign):
		o.Equal = ref + "::text"
	}
	o.Sort = o.Equal
	if !c.Traits.Has(codePoint) {
		o.Sort = "(" + o.Equal + ` COLLATE "C")`
	}
	if c.Traits.Has(loose) {
		o.Equal = o.Sort
	}
	if c.Traits.Has(loose) || isChar || c.Type.Enum != nil && c.Type.Enum.Kind == value.PostgresEnum {
		o.Probe = ref
	}
	if !c.Traits.Has(bytewise) {
		o.Like = o.Equal
	}
	if c.Type.Padded && !c.Traits.Has(bytewise|loose) {
		o.PaddedLike = ref
	}
	o.Trimmed = "rtrim(" + o.Sort + ")"
	return o
}

// Collated gives an enum or a citext as its own type, which its indexes know.
func (dialect) Collated(o render.Operand, collation string, _ []value.Value) (render.Operand, bool) {
	t, ref := o.Type, o.Present
	own := render.Plain(o.Column, ref)
	own.Traits |= native
	switch {
	case o.Traits.Has(recoded | bytewise):
	case collation == kernel.EnumOrder && t.Enum != nil && t.Enum.Kind == value.PostgresEnum:
		return own, true
	case t.Caseless && !t.OwnEquality && collation == kernel.CitextCollation(t.Letters):
		own.Like = ref
		if !o.Traits.Has(codePoint) {
			own.Sort = "(" + ref + ` COLLATE "C")`
		}
		return own, true
	}
	return o, false
}

var errEncoding = errors.New("text that is not valid UTF-8, or that contains NUL, cannot be sent")

func (dialect) Floor(_ render.Operand, v value.Value) (value.Value, bool, error) {
	switch {
	case v.Kind == value.Text:
		before, _, hasNUL := strings.Cut(v.Str, "\x00")
		if !utf8.ValidString(before) {
			return v, false, errEncoding
		}
		return value.OfText(before), !hasNUL, nil
	case v.Kind == value.Time:
		v, equal := render.FloorTime(v, 0, value.Day, 1)
		return v, equal, nil
	case v.Kind.IsCalendar() && v.Int < value.MinTimestamp:
		return value.Value{Kind: v.Kind, Int: value.NegInfinity}, v.IsInfinite(), nil
	}
	return v, true, nil
}

// Probes is false for a label that an enum lacks, since the server would reject it.
func (dialect) Probes(o render.Operand, v value.Value) bool {
	if o.Type.Enum == nil {
		return true
	}
	_, known := o.Type.Enum.Number(v.Str)
	return known
}

var typeNames = map[value.Kind]string{
	value.Bool: "bool", value.Float: "float8", value.Decimal: "numeric", value.Text: "text", value.Bytes: "bytea", value.UUID: "uuid",
	value.Date: "date", value.Time: "time", value.Timestamp: "timestamp", value.TimestampTZ: "timestamptz",
}

func typeName(t value.Type) string {
	if t.Kind != value.Int {
		return typeNames[t.Kind]
	}
	if t.Size == 2 || t.Size == 4 {
		return "int" + strconv.Itoa(int(t.Size))
	}
	return "int8"
}

// ownType reports whether values are left untyped, to take the column's type.
func ownType(s render.Side) bool { return s.Probing || s.Operand.Traits.Has(native) }

func (d dialect) Literal(p *render.Params, s render.Side, v value.Value) string {
	if ownType(s) {
		return d.Value(p, v)
	}
	return d.Value(p, v) + "::" + typeName(s.Operand.Type)
}

func (dialect) Value(p *render.Params, v value.Value) string {
	switch v.Kind {
	case value.Null:
		return "NULL"
	case value.Int:
		return p.Add(v.Int)
	case value.Bytes:
		return p.Add(append([]byte{}, v.Str...))
	}
	return p.Add(v.String())
}

func (d dialect) Store(p *render.Params, _ schema.Column, v value.Value) (string, error) {
	if v.Kind.InStrs() && v.Kind != value.Bytes && !render.Portable(v.Str) {
		return "", errEncoding
	}
	return d.Value(p, v), nil
}

// genericKeys is the longest array for a prepared statement. After some runs the server plans such
// a statement for any arguments, and then searches the array for each row.
const genericKeys = 64

// assumedKeys is the length that the server assumes of an array. It would plan a
// statement with a shorter one anew each time, in the hope of a cheaper plan.
const assumedKeys = 10

func (d dialect) In(p *render.Params, sides []render.Side, columns [][]value.Value, not bool) string {
	if p.Prepared && len(sides) == 1 && len(columns[0]) < assumedKeys {
		return render.InList(d, p, sides, columns, not, "", "")
	}
	p.OneOff = p.OneOff || len(columns[0]) > genericKeys
	probing := slices.ContainsFunc(sides, func(s render.Side) bool { return s.Probing })
	forms, arrays := make([]string, len(sides)), make([]string, len(sides))
	for i, s := range sides {
		forms[i], arrays[i] = s.SQL, p.Add(arrayText(columns[i]))
		if !ownType(s) {
			arrays[i] += "::" + typeName(s.Operand.Type) + "[]"
		}
	}
	switch {
	case not:
		return forms[0] + " <> ALL(" + arrays[0] + ")"
	case len(sides) > 1 && !probing:
		return "(" + strings.Join(forms, ", ") + ") IN (SELECT * FROM unnest(" + strings.Join(arrays, ", ") + "))"
	}
	// A probe need only be a superset, and unnest cannot infer its type.
	var tests []string
	for i, s := range sides {
		if s.Probing == probing {
			tests = append(tests, forms[i]+" = ANY("+arrays[i]+")")
		}
	}
	return strings.Join(tests, " AND ")
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func arrayText(values []value.Value) string {
	b := append(make([]byte, 0, 8*len(values)+2), '{')
	for i, v := range values {
		if i > 0 {
			b = append(b, ',')
		}
		if v.Kind == value.Int {
			b = strconv.AppendInt(b, v.Int, 10)
		} else {
			b = append(append(append(b, '"'), arrayEscapes.Replace(v.String())...), '"')
		}
	}
	return string(append(b, '}'))
}

func (dialect) Like(p *render.Params, o render.Operand, pattern render.Pattern, not bool) (string, error) {
	if !utf8.ValidString(string(pattern)) {
		return "", errEncoding
	}
	// Only a known prefix lets an index serve.
	p.OneOff = true
	switch impossible := strings.Contains(string(pattern), "\x00"); {
	case impossible && not:
		return o.Present + " IS NOT NULL", nil
	case impossible:
		return "FALSE", nil
	case not:
		return o.Like + " NOT LIKE " + p.Add(string(pattern)) + "::text", nil
	}
	return o.Like + " LIKE " + p.Add(string(pattern)) + "::text", nil
}

func (dialect) Arithmetic(op string, t value.Type, l, r render.Operand) (render.Operand, bool) {
	name := typeName(t)
	as := func(o render.Operand) string {
		if typeName(o.Type) == name && o.Name != "" || strings.HasSuffix(o.Sort, "::"+name) {
			return o.Sort
		}
		return o.Sort + "::" + name
	}
	return render.Plain(schema.Column{Type: t}, "("+as(l)+" "+op+" "+as(r)+")"), true
}

func (dialect) Sum(o render.Operand, distinct bool, t value.Type) (string, value.Type, bool) {
	return render.SumSQL(o, distinct), t, true
}

// Quote quotes an identifier for PostgreSQL.
func Quote(name string) string { return syntax.Quote(syntax.Postgres, name) }
