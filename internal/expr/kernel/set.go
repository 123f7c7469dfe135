package kernel

import "github.com/mediator/mediator/internal/value"

// SetFunction is the kernel of a function that returns rows. A volatile function, whose
// value differs from call to call, is one that returns exactly one row.
type SetFunction struct {
	// Open starts one call. c.Result is the type of the first column. c and its Args stay
	// unchanged until the call's last row has been read.
	Open func(c *Call) (NextRow, error)
	// SeesNulls is set if Open is called with NULL arguments too. Otherwise any NULL gives no rows.
	SeesNulls bool
	Volatile  bool
}

// NextRow puts the next row's values into row, or reports that no row is left.
type NextRow func(row []value.Value) (more bool, err error)

// RowsOf returns rows of one column.
func RowsOf(values ...value.Value) NextRow {
	return func(row []value.Value) (bool, error) {
		if len(values) == 0 {
			return false, nil
		}
		row[0], values = values[0], values[1:]
		return true, nil
	}
}
