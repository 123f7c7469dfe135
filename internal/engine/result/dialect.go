package result

import (
	"database/sql"
	"database/sql/driver"
	"reflect"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// InDialect gives the values of rows the Go types that a driver of dialect d would.
func InDialect(rows Rows, d syntax.Dialect) Rows {
	return dialectRows{rows, d == syntax.MySQL}
}

type dialectRows struct {
	Rows
	mysql bool
}

func (r dialectRows) Next(dest []driver.Value) error {
	if err := r.Rows.Next(dest); err != nil || !r.mysql {
		return err
	}
	// Scanners written for MySQL's driver expect text as bytes, and have never met a bool.
	for i, v := range dest {
		switch v := v.(type) {
		case string:
			dest[i] = []byte(v)
		case bool:
			dest[i] = value.OfBool(v).Int
		}
	}
	return nil
}

// ColumnType names the Go type that ORMs put in a map. Bytes that are text would
// show there as numbers, and in JSON as base64.
func (r dialectRows) ColumnType(i int) ColumnType {
	c := r.Rows.ColumnType(i)
	switch c.ScanType {
	case reflect.TypeFor[[]byte](), reflect.TypeFor[any]():
		switch c.DatabaseName {
		case "NUMERIC", "DECIMAL", "JSON", "JSONB", "UUID", "BPCHAR":
			c.ScanType = reflect.TypeFor[sql.NullString]()
		}
	case reflect.TypeFor[bool]():
		if r.mysql {
			c.ScanType = reflect.TypeFor[sql.NullInt64]()
		}
	}
	return c
}
