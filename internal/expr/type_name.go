package expr

import (
	"strings"

	"github.com/mediator/mediator/internal/value"
)

var mysqlTypeNames = map[value.Kind]string{
	value.Null: "NULL", value.Bool: "TINYINT", value.Int: "BIGINT", value.Float: "DOUBLE", value.Decimal: "DECIMAL",
	value.Text: "VARCHAR", value.Bytes: "VARBINARY", value.Timestamp: "DATETIME", value.TimestampTZ: "TIMESTAMP", value.UUID: "CHAR",
}

// Translated gives a computed type, or that of a member of another dialect, the
// name that the dialect's own driver would.
func (b Builder) Translated(t value.Type) value.Type {
	own := strings.ToLower(t.Name)
	switch name, known := mysqlTypeNames[t.Kind]; {
	case t.Unsigned:
		t.Name = "UNSIGNED BIGINT"
	case b.mysql() && t.Kind == value.Text && t.Padded:
		t.Name, t.Padded = "CHAR", false
	case b.mysql() && t.Kind == value.Float && t.Size == 4:
		t.Name = "FLOAT"
	case b.mysql() && known:
		t.Name = name
	case b.mysql() && t.Kind == value.JSON:
		t.Name = "JSON"
	case t.Kind == value.Text && own == "char" && t.Length > 0:
		t.Name, t.Padded = "BPCHAR", true
	case own == "varchar" && t.Home != "":
		// Programs know another dialect's varchar as TEXT.
		t.Name, t.Length = "TEXT", 0
	case t.Kind == value.Text && !t.Padded && (own == "varchar" || t.Length > 0):
		t.Name = "VARCHAR"
	case t.Kind == value.Opaque || t.IsJSONB():
	default:
		t.Name = ""
		t.Name = t.DatabaseName()
	}
	return t
}
