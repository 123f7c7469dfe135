package kernel

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unsafe"

	"github.com/mediator/mediator/internal/value"
)

// ReadPart reads the text of an element, a field or a bound as a value of type t. NULL
// stays NULL.
func (env *Env) ReadPart(text value.Value, t value.Type) (value.Value, error) {
	if text.IsNull() {
		return text, nil
	}
	if t.Kind == value.TimestampTZ {
		v, err := value.ParseMoment(text.Str)
		if err != nil || v.Kind == value.TimestampTZ {
			return v, err
		}
		return env.instant(v)
	}
	v, err := value.Parse(t, text.Str)
	// Under IntervalStyle sql_standard, a leading sign is that of every field.
	if err == nil && t.Kind == value.Interval && text.Str[0] == '-' && strings.Contains(text.Str, " ") && v.String() != text.Str {
		return v, fmt.Errorf("the interval %.80q inside an array or a row is ambiguous: its member must have IntervalStyle = postgres", text.Str)
	}
	return v, err
}

// WritePart is the reverse of ReadPart.
func (env *Env) WritePart(v value.Value, t value.Type) (value.Value, error) {
	switch v.Kind {
	case value.Null:
		return v, nil
	case value.Bool:
		return value.OfText(v.String()[:1]), nil
	}
	v, err := env.WithZoneOffset(v)
	return value.OfText(OutputText(v, t)), err
}

// SplitArray takes apart an array into texts. It first checks that there is room for them,
// since a value is many times the size of a short element's text.
func (env *Env) SplitArray(text string) (value.Array, error) {
	room := Scratch{Env: env, Name: "taking an array apart"}
	defer room.Release()
	if err := room.Grow(strings.Count(text, ",") * int(unsafe.Sizeof(value.Value{}))); err != nil {
		return value.Array{}, err
	}
	return value.ParseArray(text)
}

// ReadArray takes apart an array whose elements are of the type element.
func (env *Env) ReadArray(text string, element value.Type) (value.Array, error) {
	a, err := env.SplitArray(text)
	for i := 0; i < len(a.Elements) && err == nil; i++ {
		a.Elements[i], err = env.ReadPart(a.Elements[i], element)
	}
	return a, err
}

// Array takes apart argument i, which is an array. A NULL one is empty.
func (c *Call) Array(i int) (value.Array, error) {
	if c.Args[i].IsNull() {
		return value.Array{}, nil
	}
	return c.Env.ReadArray(c.Str(i), c.Site.ArgType(i).Parts.Element)
}

// ErrArrayBounds is the failure of a subscript that no array can have.
var ErrArrayBounds = errors.New("array bounds are out of range")

// OfArray makes the call's result, which is an array. It does not change a.
func (c *Call) OfArray(a value.Array) (value.Value, error) {
	for _, d := range a.Dimensions {
		if d.Lower < math.MinInt32 || d.Upper() >= math.MaxInt32 {
			return value.Value{}, ErrArrayBounds
		}
	}
	texts, err := c.writeParts(a.Elements, func(int) value.Type { return c.Result.Parts.Element })
	if err != nil {
		return value.Value{}, err
	}
	return c.Text(value.Array{Dimensions: a.Dimensions, Elements: texts}.String()), nil
}

// OfRow makes the call's result, which is a row.
func (c *Call) OfRow(fields []value.Value) (value.Value, error) {
	texts, err := c.writeParts(fields, func(i int) value.Type { return c.Result.Parts.Fields[i].Type })
	if err != nil {
		return value.Value{}, err
	}
	return c.Text(value.RowString(texts)), nil
}

// writeParts also checks that there is room for the whole, in which quoting may double each part.
func (c *Call) writeParts(parts []value.Value, typeOf func(int) value.Type) (texts []value.Value, err error) {
	texts = make([]value.Value, len(parts))
	room := Scratch{Env: c.Env, Name: c.Name}
	defer room.Release()
	for i := 0; i < len(parts) && err == nil; i++ {
		if texts[i], err = c.Env.WritePart(parts[i], typeOf(i)); err == nil {
			err = room.Grow(2*len(texts[i].Str) + 1)
		}
	}
	return texts, err
}
