package trigger

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// ErrImage says that an image is not in its member's format.
var ErrImage = errors.New("a changed row is malformed or too long")

// ImageFormat is how a kind of member writes rows into its log.
type ImageFormat struct {
	// Cut appends the fields of text's first image, and returns what follows it.
	Cut func(fields []string, text string) (_ []string, rest string, _ error)
	// Field returns what the driver would give for a field, or nil for NULL.
	Field func(field string) (any, error)
	// Decode is the decoder of direct reads, so that both give identical values.
	Decode func(value.Type, any, *value.Vector) error
}

// CutCommas cuts an image whose fields each end in a comma and hold none. A
// semicolon comes before the next image.
func CutCommas(fields []string, text string) (_ []string, rest string, _ error) {
	image, rest, _ := strings.Cut(text, ";")
	for image != "" {
		end := strings.IndexByte(image, ',')
		if end < 1 {
			return nil, "", ErrImage
		}
		fields, image = append(fields, image[:end]), image[end+1:]
	}
	return fields, rest, nil
}

// imageReader decodes images, for one goroutine.
type imageReader struct {
	format   ImageFormat
	focus    *capture.Focus
	fields   []string
	focusRow []value.Value
	scratch  value.Vector
}

// next decodes text's first image, which has the given columns, or all if columns is nil. The row
// is nil if the focus does not want it.
func (r *imageReader) next(t *schema.Table, columns []int, text string) (row []value.Value, rest string, err error) {
	if r.fields, rest, err = r.format.Cut(r.fields[:0], text); err != nil {
		return nil, "", err
	}
	if width := cmp.Or(len(columns), len(t.Columns)); len(r.fields) != width {
		return nil, "", fmt.Errorf("a changed row has %d columns, not %d", len(r.fields), width)
	}
	if r.focus != nil {
		if len(r.focusRow) != len(t.Columns) {
			r.focusRow = make([]value.Value, len(t.Columns))
		}
		for _, c := range r.focus.Columns {
			if r.focusRow[c], err = r.value(&t.Columns[c], r.fields[capture.PlaceOf(columns, c)]); err != nil {
				return nil, "", err
			}
		}
		if !r.focus.Wants(r.focusRow) {
			return nil, rest, nil
		}
	}
	row = make([]value.Value, len(r.fields))
	for i, field := range r.fields {
		c := i
		if columns != nil {
			c = columns[i]
		}
		if row[i], err = r.value(&t.Columns[c], field); err != nil {
			return nil, "", err
		}
	}
	return row, rest, nil
}

func (r *imageReader) value(c *schema.Column, text string) (value.Value, error) {
	v := &r.scratch
	field, err := r.format.Field(text)
	if field != nil && err == nil {
		*v = value.Vector{Kind: c.Type.Kind, Ints: v.Ints[:0], Floats: v.Floats[:0], Strs: v.Strs[:0]}
		err = r.format.Decode(c.Type, field, v)
	}
	switch {
	case err != nil:
		return value.Value{}, fmt.Errorf("column %s: %w", c.Name, err)
	case field == nil && c.Type.Kind == value.TimestampTZ && c.Type.Quirks.Has(value.ZeroDates) && c.Traits.Has(schema.StoredNotNull):
		// In MariaDB's triggers the zero TIMESTAMP has no UNIX_TIMESTAMP.
		return value.Value{Kind: value.TimestampTZ, Int: value.ZeroDate}, nil
	case field == nil:
		return value.Value{}, nil
	}
	return v.Get(0), nil
}
