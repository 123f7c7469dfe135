package result

import (
	"cmp"
	"database/sql"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lib/pq/oid"

	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/value"
)

// ColumnType describes a result column. Each Has field says whether what it
// names is known.
type ColumnType struct {
	DatabaseName                       string
	ScanType                           reflect.Type
	Length, Precision, Scale           int64
	Nullable                           bool
	HasLength, HasDecimal, HasNullable bool
}

func (f Format) describe(c plan.Column) ColumnType {
	if f.MySQL {
		return describeForMySQL(c)
	}
	if c.Undeclared {
		c.Type.Length, c.Type.Precision = 0, 0
	}
	return f.describeForPostgres(c.Type)
}

// builtIn holds the type names that lib/pq knows. It knows no type of a user or an extension.
var builtIn = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for _, name := range oid.TypeName {
		names[name] = true
	}
	return names
})

// What both of PostgreSQL's drivers report of a type that declares no length or precision.
const noLength, noPrecision, noScale = -5, 65535, 65531

func (f Format) describeForPostgres(t value.Type) ColumnType {
	c := ColumnType{DatabaseName: t.DatabaseName(), ScanType: t.ScanType()}
	switch c.DatabaseName {
	case "INT2":
		c.ScanType = reflect.TypeFor[int16]()
	case "INT4":
		c.ScanType = reflect.TypeFor[int32]()
	case "FLOAT4":
		c.ScanType = reflect.TypeFor[float32]()
	case "UNSIGNED BIGINT":
		c.ScanType = reflect.TypeFor[sql.Null[uint64]]()
		return c
	case "TEXT", "BYTEA":
		c.Length, c.HasLength = math.MaxInt64, true
	case "VARCHAR", "BPCHAR":
		c.Length, c.HasLength = cmp.Or(int64(t.Length), noLength), true
	case "BIT", "VARBIT":
		c.Length, c.HasLength = int64(t.Length), t.Length > 0
	case "NUMERIC":
		c.Precision, c.Scale, c.HasDecimal = noPrecision, noScale, true
		if t.Precision > 0 {
			c.Precision, c.Scale = int64(t.Precision), int64(t.Scale)
		}
	}
	bytes := c.ScanType == reflect.TypeFor[[]byte]() && t.Kind != value.Bytes
	switch {
	case f.Pgx && t.Kind == value.Decimal:
		c.ScanType = reflect.TypeFor[float64]()
	case f.Pgx && (bytes || t.Kind == value.Time):
		c.ScanType = reflect.TypeFor[string]()
	case f.Pgx:
	case c.DatabaseName == "TIMETZ":
		c.ScanType = reflect.TypeFor[time.Time]()
	case c.DatabaseName == "BIT" || c.DatabaseName == "VARBIT" || c.DatabaseName == "TEXT" || c.DatabaseName == "VARCHAR":
		c.ScanType = reflect.TypeFor[string]()
	case bytes || t.Kind == value.Text:
		c.ScanType = reflect.TypeFor[any]()
	}
	if !f.Pgx && (t.Kind != value.Opaque || t.Parts != nil) && !builtIn()[c.DatabaseName] {
		c.DatabaseName = ""
	}
	return c
}

// mysqlIntegers holds the scan types of columns that are NOT NULL.
var mysqlIntegers = map[string]reflect.Type{
	"TINYINT": reflect.TypeFor[int8](), "UNSIGNED TINYINT": reflect.TypeFor[uint8](),
	"SMALLINT": reflect.TypeFor[int16](), "UNSIGNED SMALLINT": reflect.TypeFor[uint16](), "YEAR": reflect.TypeFor[uint16](),
	"MEDIUMINT": reflect.TypeFor[int32](), "UNSIGNED MEDIUMINT": reflect.TypeFor[uint32](),
	"INT": reflect.TypeFor[int32](), "UNSIGNED INT": reflect.TypeFor[uint32](),
	"BIGINT": reflect.TypeFor[int64](), "UNSIGNED BIGINT": reflect.TypeFor[uint64](),
}

var mysqlTexts = []string{"CHAR", "VARCHAR", "TEXT", "ENUM", "SET", "JSON"}

// mysqlName returns a type's name on the wire, where all sizes of TEXT share one, as do those of BLOB.
func mysqlName(t value.Type) string {
	switch name := t.DatabaseName(); {
	case strings.HasSuffix(name, "INT") && !strings.HasPrefix(name, "UNSIGNED") && (t.Unsigned || t.Quirks.Has(value.NonNegative)):
		return "UNSIGNED " + name
	case strings.HasSuffix(name, "TEXT"), strings.HasSuffix(name, "BLOB"):
		return name[len(name)-len("TEXT"):]
	case name == "UUID", name == "INET4", name == "INET6":
		return "CHAR"
	case strings.Contains(name, "POINT"), strings.Contains(name, "LINESTRING"), strings.Contains(name, "POLYGON"), strings.HasPrefix(name, "GEOM"):
		return "GEOMETRY"
	default:
		return name
	}
}

func describeForMySQL(column plan.Column) ColumnType {
	t := column.Type
	c := ColumnType{DatabaseName: mysqlName(t), Nullable: !column.NotNull, HasNullable: true}
	filled, nullable := reflect.TypeFor[string](), reflect.TypeFor[sql.NullString]()
	switch integer := mysqlIntegers[c.DatabaseName]; {
	case c.DatabaseName == "UNSIGNED BIGINT":
		filled, nullable = integer, reflect.TypeFor[sql.Null[uint64]]()
	case integer != nil:
		filled, nullable = integer, reflect.TypeFor[sql.NullInt64]()
	case t.Kind == value.Bytes, c.DatabaseName == "BIT", t.Kind == value.Opaque && !slices.Contains(mysqlTexts, c.DatabaseName):
		filled, nullable = reflect.TypeFor[[]byte](), reflect.TypeFor[[]byte]()
	case t.Kind == value.Float:
		filled, nullable = reflect.TypeFor[float64](), reflect.TypeFor[sql.NullFloat64]()
		if t.Size == 4 {
			filled = reflect.TypeFor[float32]()
		}
		c.Precision, c.Scale, c.HasDecimal = math.MaxInt64, math.MaxInt64, true
		if t.Quirks.Has(value.FixedScale) {
			c.Scale = int64(t.Scale)
		}
	case t.Kind == value.Decimal:
		const most = 65
		c.Precision, c.Scale, c.HasDecimal = cmp.Or(int64(t.Precision), most), int64(max(t.Scale, 0)), true
	case t.Kind.IsCalendar():
		filled, nullable = reflect.TypeFor[sql.NullTime](), reflect.TypeFor[sql.NullTime]()
	}
	if t.Kind == value.Time || t.Kind == value.Timestamp || t.Kind == value.TimestampTZ {
		c.Precision, c.Scale, c.HasDecimal = int64(t.Scale), int64(t.Scale), true
	}
	c.ScanType = filled
	if c.Nullable {
		c.ScanType = nullable
	}
	return c
}
