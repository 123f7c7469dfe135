package postgres

import (
	"database/sql/driver"
	"errors"
	"reflect"

	"github.com/lib/pq"
	"github.com/lib/pq/oid"
)

var errVersion = errors.New("this version of lib/pq is not supported")

// internals are what a connection of lib/pq knows and does not export.
type internals struct {
	// pid is the process that the server named in its greeting.
	pid *int
	// lastName is the number of the last statement prepared, which is its name.
	lastName *int
	config   *pq.Config
	// status is 'I' outside a transaction.
	status reflect.Value
}

func internalsOf(conn driver.Conn) (internals, error) {
	own := internals{
		pid: field[int](conn, "pid"), lastName: field[int](conn, "namei"), config: field[pq.Config](conn, "cfg"),
		status: reflect.Indirect(reflect.ValueOf(conn)).FieldByName("txnStatus"),
	}
	if own.pid == nil || own.lastName == nil || own.config == nil || !own.status.CanUint() {
		return own, errVersion
	}
	return own, nil
}

func (own internals) inTransaction() bool { return own.status.Uint() != 'I' }

func parameterTypes(s driver.Stmt) ([]oid.Oid, error) {
	types := field[[]oid.Oid](s, "paramTyps")
	if types == nil {
		return nil, errVersion
	}
	return *types, nil
}

// field returns a pointer to the named field of the struct that of points to. It returns nil if
// there is no such field of type T.
func field[T any](of any, name string) *T {
	f := reflect.Indirect(reflect.ValueOf(of)).FieldByName(name)
	if !f.IsValid() || f.Type() != reflect.TypeFor[T]() {
		return nil
	}
	return (*T)(f.Addr().UnsafePointer())
}
