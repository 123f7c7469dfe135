package sqlite

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// numeral matches the text that a column of numeric affinity turns into a number.
var numeral = regexp.MustCompile(`^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$`)

// convertsText reports whether c stores a numeral as a number.
func convertsText(c schema.Column) bool {
	name := c.Type.Name
	return name != untyped && name != "" && !textAffinity(name) && (strings.Contains(name, "int") || !strings.Contains(name, "blob"))
}

// storable gives what to send so that c reads back as v.
func storable(c schema.Column, v value.Value) (value.Value, error) {
	switch {
	case v.Kind == value.Float && math.IsNaN(v.Float), v.Kind == value.Decimal && !render.Finite(v):
		return v, member.OutOfRange.New(fmt.Sprintf("%s is out of range", v))
	case v.Kind == value.Decimal && !textAffinity(c.Type.Name):
		return number(v)
	case v.Kind == value.TimestampTZ && !v.IsInfinite() && v.Time().Year() > 0:
		return value.OfText(v.Time().Format("2006-01-02 15:04:05.999999-07:00")), nil
	case v.Kind.InStrs() && v.Kind != value.Bytes && convertsText(c) && numeral.MatchString(v.Str):
		return v, keepsNumeral(c, v.Str)
	}
	return v, nil
}

// number gives the integer or the float that reads back as the decimal v.
func number(v value.Value) (value.Value, error) {
	stored, equal := floorStored(v)
	if !equal {
		return v, member.OutOfRange.New(fmt.Sprintf("SQLite would round %.80s, since it keeps numbers as 8-byte integers or floats: "+
			"declare the column as DECIMAL TEXT to keep every digit", v.String()))
	}
	return stored, nil
}

// keepsNumeral fails unless the number that c makes of s reads back as s or, in JSON, as its value.
func keepsNumeral(c schema.Column, s string) error {
	v, err := value.Parse(value.DecimalType, strings.TrimSpace(s))
	if err == nil {
		v, err = number(v)
	}
	if err == nil && (c.Type.Kind == value.JSON || c.Type.Kind == value.Opaque && v.String() == s) {
		return nil
	}
	return fmt.Errorf("SQLite would turn the text %.80q into a number, since the column is declared as %s: declare it as TEXT", s, c.Type.Name)
}

// Doubts implements dml.Rounder.
func (dialect) Doubts(v value.Value) bool {
	switch v.Kind {
	case value.Float:
		return math.IsNaN(v.Float)
	case value.Decimal:
		_, equal := floorStored(v)
		return !equal
	case value.Text:
		return numeral.MatchString(v.Str)
	}
	return false
}

// Keeps implements dml.Rounder.
func (dialect) Keeps(c schema.Column, v value.Value) (err error) {
	switch kind := c.Type.Kind; {
	case v.Kind == value.Float:
		_, err = storable(c, v)
	case kind == value.Float, v.Kind == value.Text && !convertsText(c):
	case v.Kind == value.Decimal:
		err = keepsNumber(c, v)
	case kind == value.Text, kind == value.Bytes:
		err = keepsNumeral(c, v.Str)
	default:
		if v, err = value.Parse(value.DecimalType, strings.TrimSpace(v.Str)); err == nil {
			err = keepsNumber(c, v)
		}
	}
	return err
}

// keepsNumber fails unless v reads back as it is, or as c's declared scale rounds it.
func keepsNumber(c schema.Column, v value.Value) error {
	_, err := number(v)
	if err == nil || c.Type.Kind != value.Decimal || c.Type.Precision == 0 {
		return err
	}
	var rounded apd.Decimal
	if _, failure := apd.BaseContext.WithPrecision(uint32(c.Type.Precision)).Quantize(&rounded, v.Decimal(), -c.Type.Scale); failure != nil {
		return err
	}
	given, _ := v.Decimal().Float64() // Both are within a float's range, or differ.
	meant, _ := rounded.Float64()
	if _, exact := floorStored(value.OfBig(&rounded)); exact && given == meant {
		return nil
	}
	return err
}
