package snapshots

import (
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// storedColumn is part of a manifest, and so of the store's format. The fields from Hidden on came
// with version 2 of that format.
type storedColumn struct {
	Name      string  `json:"name"`
	Kind      string  `json:"kind"`
	TypeName  string  `json:"type"`
	Size      uint8   `json:"size,omitempty"`
	Unsigned  bool    `json:"unsigned,omitempty"`
	Padded    bool    `json:"padded,omitempty"`
	Length    int32   `json:"length,omitempty"`
	Precision int32   `json:"precision,omitempty"`
	Scale     int32   `json:"scale,omitempty"`
	Collation string  `json:"collation,omitempty"`
	NotNull   bool    `json:"not_null,omitempty"`
	Distinct  float64 `json:"distinct,omitempty"`

	Hidden       bool          `json:"hidden,omitempty"`
	OwnCollation bool          `json:"own_collation,omitempty"`
	Caseless     bool          `json:"caseless,omitempty"`
	Loose        bool          `json:"loose,omitempty"`
	Row          bool          `json:"row,omitempty"`
	Elapsed      bool          `json:"elapsed,omitempty"`
	Letters      value.Letters `json:"letters,omitempty"`
	Quirks       value.Quirks  `json:"quirks,omitempty"`
	Charset      string        `json:"charset,omitempty"`
	Enum         *storedEnum   `json:"enum,omitempty"`
	// Parts has the element of an array or a range, or the fields of a row.
	Form  value.Form     `json:"form,omitempty"`
	Parts []storedColumn `json:"parts,omitempty"`
}

type storedEnum struct {
	Kind   value.EnumKind `json:"kind"`
	Name   string         `json:"name,omitempty"`
	Labels []string       `json:"labels"`
}

var kindNames = map[value.Kind]string{
	value.Bool: "bool", value.Int: "int", value.Float: "float", value.Decimal: "decimal", value.Text: "text", value.Bytes: "bytes",
	value.Date: "date", value.Time: "time", value.Timestamp: "timestamp", value.TimestampTZ: "timestamptz",
	value.Interval: "interval", value.UUID: "uuid", value.JSON: "json", value.Opaque: "opaque",
}

func storedColumnOf(c schema.Column) storedColumn {
	t := c.Type
	out := storedColumn{
		Name: c.Name, Kind: kindNames[t.Kind], TypeName: t.Name, Size: t.Size, Unsigned: t.Unsigned, Padded: t.Padded,
		Length: t.Length, Precision: t.Precision, Scale: t.Scale, Collation: t.Collation, NotNull: c.NotNull, Distinct: c.Distinct,
		Hidden: c.Hidden, OwnCollation: t.OwnCollation, Caseless: t.Caseless, Loose: t.OwnEquality, Letters: t.Letters, Quirks: t.Quirks, Charset: t.Charset,
		Elapsed: t.Elapsed, Row: t.Row,
	}
	if e := t.Enum; e != nil {
		out.Enum = &storedEnum{e.Kind, e.Name, e.Labels}
	}
	if p := t.Parts; p != nil {
		out.Form = p.Form
		if p.Element.Kind != value.Null {
			out.Parts = []storedColumn{storedColumnOf(schema.Column{Type: p.Element})}
		}
		for _, f := range p.Fields {
			out.Parts = append(out.Parts, storedColumnOf(schema.Column{Name: f.Name, Type: f.Type}))
		}
	}
	return out
}

func (c storedColumn) kind() value.Kind {
	for kind, name := range kindNames {
		if name == c.Kind {
			return kind
		}
	}
	return value.Null
}

func (c storedColumn) describe(home string) schema.Column {
	t := value.Type{
		Kind: c.kind(), Name: c.TypeName, Size: c.Size, Unsigned: c.Unsigned, Padded: c.Padded,
		Length: c.Length, Precision: c.Precision, Scale: c.Scale, Collation: c.Collation,
		OwnCollation: c.OwnCollation, Caseless: c.Caseless, OwnEquality: c.Loose, Letters: c.Letters, Quirks: c.Quirks, Charset: c.Charset,
		Elapsed: c.Elapsed, Row: c.Row,
	}
	if e := c.Enum; e != nil {
		t.Enum = value.NewEnum(e.Kind, e.Name, e.Labels)
	}
	if c.Form != 0 {
		t.Parts = value.Nested(t.Name, c.parts()).Parts
	}
	return schema.Column{Name: c.Name, NotNull: c.NotNull, Hidden: c.Hidden, Distinct: c.Distinct, Type: t.AtHome(home)}
}

func (c storedColumn) parts() value.Parts {
	parts := value.Parts{Form: c.Form}
	for _, part := range c.Parts {
		if t := part.describe("").Type; c.Form == value.RowForm {
			parts.Fields = append(parts.Fields, value.Field{Name: part.Name, Type: t})
		} else {
			parts.Element = t
		}
	}
	return parts
}
