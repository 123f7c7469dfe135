package sqlite

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

func (dialect) Rules() render.Rules {
	// A value counts for 16 bytes or more and may be sent twice, so a chunk stays
	// within the 32,766 arguments of a statement.
	return render.Rules{ChunkBytes: 240 << 10, NullsLow: true, NullsClause: true, Double: "CAST(%s AS REAL)", DefaultRow: " DEFAULT VALUES"}
}

func (dialect) Quote(name string) string { return Quote(name) }

func (dialect) Placeholder(int) (string, bool) { return "?", false }

// Read hides the declared type of a time, by which drivers would parse its text.
func (dialect) Read(c schema.Column, ref string) string {
	if c.Type.Kind.IsCalendar() || c.Type.Kind == value.Time || c.Type.Kind == value.Bool {
		return "+" + ref
	}
	return ref
}

func (dialect) Fetch(_ render.Operand, form string) string { return form }

func (dialect) Operand(c schema.Column, ref string) render.Operand {
	o := operand(c, ref)
	if c.Traits.Has(schema.Unenforced) && o.Equal != "" {
		return checkedOperand(o, ref)
	}
	return o
}

// operand assumes that the column's values are of its type.
func operand(c schema.Column, ref string) render.Operand {
	o := render.Operand{Column: c, Present: ref}
	if c.Traits.Has(mixed) {
		return o
	}
	switch c.Type.Kind {
	case value.Int, value.Float, value.Decimal:
		o.Equal, o.Sort = ref, ref
	case value.Bool:
		o.Equal = fmt.Sprintf("(CASE typeof(%[1]s) WHEN 'text' THEN lower(%[1]s) IN ('%s') ELSE %[1]s <> 0 END)", ref, strings.Join(trueWords, "', '"))
		o.Sort = o.Equal
	case value.Text:
		o.Equal = ref + " COLLATE BINARY"
		if c.Type.Collation == "nocase" {
			o.Probe = ref
		}
		if c.Traits.Has(numericText) {
			o.Sort = "+" + o.Equal
			o.Family += " numeric"
		} else {
			o.Sort = o.Equal
		}
		o.Like = ref
		if c.Traits.Has(utf16) {
			o.Sort = ""
		}
	case value.Bytes:
		if !c.Traits.Has(utf16) {
			// Text often finds its way into a blob column. It sorts before every blob.
			o.Equal, o.Probe, o.Stray = "CAST("+ref+" AS BLOB)", ref, ref+" < x''"
			o.Sort = o.Equal
		}
	}
	return o
}

func (dialect) Collated(render.Operand, string, []value.Value) (render.Operand, bool) {
	return render.Operand{}, false
}

func (dialect) Probes(render.Operand, value.Value) bool { return true }

func (dialect) Floor(o render.Operand, v value.Value) (value.Value, bool, error) {
	switch {
	case v.Kind == value.Float && math.IsNaN(v.Float):
		return value.OfFloat(math.Inf(1)), false, nil
	case v.Kind == value.Decimal:
		v, equal := floorStored(v)
		return v, equal, nil
	case v.Kind == value.Text && o.Traits.Has(utf16) && !utf8.ValidString(v.Str):
		return v, false, errEncoding
	}
	return v, true, nil
}

// floorStored rounds a decimal down to what SQLite can store: an integer or a float. We read a
// float as its shortest digits, so those must not exceed the decimal.
func floorStored(v value.Value) (value.Value, bool) {
	if n, ok := value.Narrow(v, value.Int8Type); ok {
		return n, true
	}
	// Text beyond the range of floats parses as an infinity.
	f, _ := strconv.ParseFloat(v.String(), 64)
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return value.OfFloat(math.Inf(1)), false
	case size >= 1<<52 && size < 1<<63:
		return render.FloorInt(v, math.MinInt64, math.MaxInt64)
	}
	read, _ := value.Parse(value.DecimalType, value.OfFloat(f).String()) // A float's text is a decimal's.
	order := value.Compare(read, v)
	if order > 0 {
		if f = math.Nextafter(f, math.Inf(-1)); f >= 1<<62 && f < 1<<63 {
			return render.FloorInt(v, math.MinInt64, math.MaxInt64)
		}
	}
	return value.OfFloat(f), order == 0
}

// Literal casts a fraction that is compared with a column of integers. SQLite would otherwise
// put it in the column's place in the other conditions, whose checks of types it would fail.
func (d dialect) Literal(p *render.Params, s render.Side, v value.Value) string {
	if v.Kind == value.Float && s.Operand != nil && s.Operand.Type.Kind == value.Int {
		return "CAST(" + d.Value(p, v) + " AS REAL)"
	}
	return d.Value(p, v)
}

// uncast writes the literals of a list, where one cast could give its type to the others.
type uncast struct{ dialect }

func (d uncast) Literal(p *render.Params, _ render.Side, v value.Value) string { return d.Value(p, v) }

// Value writes what it safely can into the statement, whose arguments are limited.
func (dialect) Value(p *render.Params, v value.Value) string {
	switch v.Kind {
	case value.Null, value.Int:
		return v.String()
	case value.Bool:
		return strconv.FormatInt(v.Int, 10)
	case value.Float:
		return p.Add(v.Float)
	case value.Bytes:
		return "x'" + hex.EncodeToString([]byte(v.Str)) + "'"
	}
	if s := v.String(); render.Portable(s) {
		return quoteText(s)
	}
	return p.Add(v.Str)
}

func (d dialect) Store(p *render.Params, c schema.Column, v value.Value) (string, error) {
	v, err := storable(c, v)
	if err != nil {
		return "", err
	}
	return d.Value(p, v), nil
}

// In selects from the rows of a composite key, since only then does an index serve.
func (d dialect) In(p *render.Params, sides []render.Side, columns [][]value.Value, not bool) string {
	return render.InList(uncast{d}, p, sides, columns, not, "SELECT * FROM (VALUES ", ")")
}

var errEncoding = errors.New("text that is not valid UTF-8, or a pattern that contains NUL, cannot be sent")

// Like uses GLOB, since SQLite's LIKE ignores case.
func (d dialect) Like(p *render.Params, o render.Operand, pattern render.Pattern, not bool) (string, error) {
	if !render.Portable(string(pattern)) {
		return "", errEncoding
	}
	test := " GLOB " + d.Value(p, value.OfText(pattern.Translate("*", "?", "*?[", "[", "]")))
	if not {
		test = " NOT" + test
	}
	if o.Traits.Has(schema.Unenforced) {
		test += " AND " + d.Check(o.Column, o.Like)
	}
	return o.Like + test, nil
}

// Arithmetic is never exact: integers overflow into floats, and decimals are floats.
func (dialect) Arithmetic(string, value.Type, render.Operand, render.Operand) (render.Operand, bool) {
	return render.Operand{}, false
}

func (dialect) Sum(o render.Operand, distinct bool, t value.Type) (string, value.Type, bool) {
	if distinct || t.Kind == value.Int {
		return render.SumSQL(o, distinct), t, o.Type.Kind == value.Int
	}
	term := o.Sort
	if o.Traits.Has(schema.Unenforced) {
		term = o.Present // A split sum shows any term that is no integer.
	}
	return splitSumSQL(term), value.Type{Kind: value.Decimal, Name: splitSum}, o.Type.Kind == value.Int
}

// Quote quotes an identifier for SQLite.
func Quote(name string) string { return syntax.Quote(syntax.SQLite, name) }
