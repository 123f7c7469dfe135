package result

import (
	"database/sql/driver"
	"io"
)

// Rows is a result. Close must be called.
type Rows interface {
	driver.RowsNextResultSet
	ColumnType(i int) ColumnType
}

// Drain counts rows and closes them.
func Drain(rows Rows) (n int64, err error) {
	dest := make([]driver.Value, len(rows.Columns()))
	for err = rows.Next(dest); err == nil; err = rows.Next(dest) {
		n++
	}
	if err == io.EOF { //nolint:errorlint // A wrapped one is a lost connection.
		return n, rows.Close()
	}
	rows.Close()
	return n, err
}
