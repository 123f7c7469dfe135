package mysql

import (
	"math"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// columnRow is what the catalog says of a column.
type columnRow struct {
	schema.Column
	declared, collation, extra, fallback string
	length, precision, scale             int64
	fraction                             int
}

// knownTypes are those that we compute with. Any other is opaque.
var knownTypes = map[string]value.Type{
	"tinyint": {Kind: value.Int, Size: 2}, "smallint": {Kind: value.Int, Size: 2}, "year": {Kind: value.Int, Size: 2},
	"mediumint": {Kind: value.Int, Size: 4}, "int": {Kind: value.Int, Size: 4}, "bigint": {Kind: value.Int, Size: 8}, "bit": {Kind: value.Int, Size: 8},
	"float": {Kind: value.Float, Size: 4}, "double": {Kind: value.Float, Size: 8}, "decimal": {Kind: value.Decimal},
	"char": {Kind: value.Text}, "varchar": {Kind: value.Text}, "enum": {Kind: value.Text}, "set": {Kind: value.Text},
	"tinytext": {Kind: value.Text}, "text": {Kind: value.Text}, "mediumtext": {Kind: value.Text}, "longtext": {Kind: value.Text},
	"binary": {Kind: value.Bytes}, "varbinary": {Kind: value.Bytes},
	"tinyblob": {Kind: value.Bytes}, "blob": {Kind: value.Bytes}, "mediumblob": {Kind: value.Bytes}, "longblob": {Kind: value.Bytes},
	"date": {Kind: value.Date}, "time": {Kind: value.Time, Elapsed: true}, "datetime": {Kind: value.Timestamp}, "timestamp": {Kind: value.TimestampTZ},
	"json": {Kind: value.JSON}, "uuid": {Kind: value.UUID, Quirks: value.OwnOrder},
}

func (c columnRow) column(s settings) schema.Column {
	name := strings.ToLower(c.Type.Name)
	t, known := knownTypes[name]
	if !known || c.declared == "year(2)" {
		t = value.Type{Kind: value.Opaque}
	}
	t.Name = name
	c.Type, c.Hidden = t, strings.Contains(c.extra, "INVISIBLE")
	switch t.Kind {
	case value.Int, value.Decimal, value.Float:
		c.describeNumber(s)
	case value.Date, value.Time, value.Timestamp, value.TimestampTZ:
		c.describeTime(s)
	case value.Text:
		c.describeText(s)
	}
	if s.zeroDates && !s.mariaDB() {
		c.Type.Quirks |= value.MySQL8
		if t.Kind.IsCalendar() && s.noZeros {
			c.Type.Quirks |= value.RejectsZeros
		}
		if t.Kind == value.Decimal && strings.Contains(c.declared, "unsigned") {
			c.Type.Quirks |= value.NonNegative
		}
	}
	if name == "binary" {
		c.Type.Length = int32(c.length)
	}
	// A sort key spends up to 4 bytes on its length.
	if t.Kind.InStrs() && c.length+4 > s.sortLength {
		c.Traits |= long
	}
	if (t.Kind == value.Text || t.Kind == value.JSON) && s.charset != "utf8mb4" {
		c.Traits |= recoded
	}
	return c.Column
}

func (c *columnRow) describeNumber(s settings) {
	t := &c.Type
	unsigned := strings.Contains(c.declared, "unsigned") || t.Name == "bit" || t.Name == "year"
	switch {
	case t.Kind == value.Decimal:
		t.Precision, t.Scale = int32(c.precision), int32(c.scale)
	case t.Kind == value.Float && strings.Contains(c.declared, "("):
		t.Scale, t.Quirks = int32(c.scale), value.FixedScale
		c.Traits |= inexact
	case t.Kind == value.Float && t.Size == 4:
		c.Traits |= inexact
	case t.Name == "bigint" && unsigned, t.Name == "bit" && c.precision == 64:
		*t = value.Type{Kind: value.Decimal, Unsigned: true, Precision: 20, Name: t.Name}
	case t.Kind == value.Int && unsigned:
		t.Quirks = value.NonNegative
		if t.Name == "smallint" || t.Name == "int" {
			t.Size *= 2
		}
	}
	if t.Name == "bit" {
		t.Length = int32(c.precision)
	}
	if t.Name == "bit" || strings.Contains(c.declared, "zerofill") {
		t.Quirks |= value.OwnText
	}
	if s.zeroDates && (t.Name == "year" || t.Quirks.Has(value.OwnText)) {
		t.Quirks |= s.flavor()
	}
}

func (c *columnRow) describeTime(s settings) {
	t := &c.Type
	c.Tick, t.Scale = int64(math.Pow10(6-c.fraction)), int32(c.fraction)
	if t.Kind == value.Time {
		return
	}
	if s.zeroDates {
		t.Quirks = value.ZeroDates | s.flavor()
	}
	if s.zeroDates && c.NotNull && t.Kind != value.TimestampTZ {
		t.Quirks |= value.ZeroIsNull
	}
	if !c.NotNull && t.Kind == value.TimestampTZ && s.mariaDB() {
		c.Traits |= HidesZero
	}
	if c.NotNull {
		c.NotNull, c.Traits = false, c.Traits|schema.StoredNotNull
	}
}

func (c *columnRow) describeText(s settings) {
	t, collation := &c.Type, strings.TrimSpace(c.collation)
	switch t.Name {
	case "char", "varchar":
		t.Length = int32(c.length)
	case "enum":
		t.Enum, t.Quirks = value.NewEnum(value.MySQLEnum, "", parseLabels(c.declared)), s.flavor()
	case "set":
		labels := parseLabels(c.declared)
		if slices.Contains(labels, "") {
			labels = nil // A value's text does not show whether it has that one.
		}
		t.Enum, t.Quirks = value.NewEnum(value.MySQLSet, "", labels), s.flavor()
	}
	if s.zeroDates && t.Enum == nil && strings.Contains(c.declared, "COMPRESSED") {
		t.Quirks |= value.OwnNumber // MariaDB reads the number from the compressed bytes.
	}
	c.length *= 4
	c.Family = collation
	if collation != "utf8mb4_0900_bin" && collation != "utf8mb4_nopad_bin" {
		t.Collation = collation
	} else if t.Name == "varchar" {
		c.Traits |= codePoint
	}
	if t.Name == "char" && s.pads {
		c.Traits |= padded
	}
}

var labelEscapes = strings.NewReplacer(`''`, `'`, `\\`, `\`, `\n`, "\n", `\r`, "\r", `\0`, "\x00")

// parseLabels reads enum('a','b'). It returns nil if two labels look the same, since the catalog
// shows ? for every character beyond U+FFFF.
func parseLabels(declared string) (labels []string) {
	_, rest, _ := strings.Cut(declared, "(")
	seen := map[string]bool{}
	for strings.HasPrefix(rest, "'") {
		end := 1
		for end < len(rest) && (rest[end] != '\'' || strings.HasPrefix(rest[end:], "''")) {
			if rest[end] == '\'' {
				end++
			}
			end++
		}
		if end+1 >= len(rest) {
			return nil
		}
		label := labelEscapes.Replace(rest[1:end])
		if seen[label] {
			return nil
		}
		labels, seen[label] = append(labels, label), true
		if rest[end+1] == ')' {
			return labels
		}
		rest = strings.TrimPrefix(rest[end+1:], ",")
	}
	return nil
}
