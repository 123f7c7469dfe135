package mysql

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"reflect"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/mediator/mediator/internal/member"
)

// clockOf reads loc and timeTruncate. The driver has no getter for the second.
func clockOf(cfg *mysql.Config) member.Clock {
	c := member.Clock{Location: cmp.Or(cfg.Loc, time.UTC)}
	if unit := reflect.ValueOf(cfg).Elem().FieldByName("timeTruncate"); unit.CanInt() {
		c.Truncate = time.Duration(unit.Int())
	}
	return c
}

// wrappers bounds the search through connectors that wrap the driver's.
const wrappers = 8

// ClockOf finds the settings of a handle that we did not open. No API gives
// them, and asking the server would fail the statements that need no member.
func (*dialect) ClockOf(db *sql.DB) member.Clock {
	if cfg := configIn(reflect.ValueOf(db).Elem().FieldByName("connector"), wrappers); cfg != nil {
		return clockOf(cfg)
	}
	return member.Clock{Location: time.UTC}
}

// configIn looks only at what a connector never changes: its Config, its DSN,
// and the connector that it wraps.
func configIn(connector reflect.Value, depth int) *mysql.Config {
	for connector.Kind() == reflect.Interface || connector.Kind() == reflect.Pointer {
		connector = connector.Elem()
	}
	if connector.Kind() != reflect.Struct || depth == 0 {
		return nil
	}
	for i := range connector.NumField() {
		var cfg *mysql.Config
		switch field := connector.Field(i); {
		case field.Type() == reflect.TypeFor[*mysql.Config]():
			cfg = (*mysql.Config)(field.UnsafePointer())
		case field.Type() == reflect.TypeFor[driver.Connector]():
			cfg = configIn(field, depth-1)
		case field.Kind() == reflect.String && connector.Type().Field(i).Name == "dsn":
			cfg, _ = parseDSN(field.String()) // Another driver's DSN says nothing of loc.
		}
		if cfg != nil {
			return cfg
		}
	}
	return nil
}
