package driver

import (
	"database/sql/driver"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// pgxName returns the name of an argument's type if package pgx declares it.
// Importing pgx would put it in every application's build.
func pgxName(arg any) string {
	if t := reflect.TypeOf(arg); t != nil && strings.HasSuffix(t.PkgPath(), "github.com/jackc/pgx/v5") {
		return t.Name()
	}
	return ""
}

// CheckNamedValue converts nothing: which driver's rules apply is known only
// once the statement is routed.
func (c *conn) CheckNamedValue(arg *driver.NamedValue) error {
	switch pgxName(arg.Value) {
	case "QueryExecMode", "QueryResultFormats", "QueryResultFormatsByOID":
		return driver.ErrRemoveArgument
	}
	return nil
}

// spread turns a lone pgx.NamedArgs into named arguments.
func spread(args []driver.NamedValue) []driver.NamedValue {
	if len(args) != 1 || !strings.HasSuffix(pgxName(args[0].Value), "NamedArgs") {
		return args
	}
	byName := reflect.ValueOf(args[0].Value).Convert(reflect.TypeFor[map[string]any]()).Interface().(map[string]any)
	named := make([]driver.NamedValue, len(byName))
	for i, name := range slices.Sorted(maps.Keys(byName)) {
		named[i] = driver.NamedValue{Name: name, Ordinal: i + 1, Value: byName[name]}
	}
	return named
}
