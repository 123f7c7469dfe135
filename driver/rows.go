package driver

import (
	"context"
	"database/sql/driver"
	"reflect"

	"github.com/mediator/mediator/internal/engine/result"
)

type rows struct {
	result.Rows
	ctx context.Context
}

func (r rows) Next(dest []driver.Value) (err error) {
	defer guard(&err)
	return withCause(r.ctx, r.Rows.Next(dest))
}

func (r rows) ColumnTypeDatabaseTypeName(i int) string { return r.ColumnType(i).DatabaseName }

func (r rows) ColumnTypeScanType(i int) reflect.Type { return r.ColumnType(i).ScanType }

func (r rows) ColumnTypeLength(i int) (int64, bool) {
	t := r.ColumnType(i)
	return t.Length, t.HasLength
}

func (r rows) ColumnTypeNullable(i int) (nullable, ok bool) {
	t := r.ColumnType(i)
	return t.Nullable, t.HasNullable
}

func (r rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	t := r.ColumnType(i)
	return t.Precision, t.Scale, t.HasDecimal
}
