package mysql

import (
	"errors"
	"slices"

	"github.com/go-sql-driver/mysql"
)

// These are numbers of the server's errors, for HasNumber.
const (
	ErrDatabaseDenied  = 1044
	ErrTableDenied     = 1142
	ErrColumnDenied    = 1143
	ErrNoSuchTable     = 1146
	ErrLockWait        = 1205
	ErrDeadlock        = 1213
	ErrPrivilegeDenied = 1227
	ErrInterrupted     = 1317
	ErrOptionPrevents  = 1290
	ErrTriggerExists   = 1359
	ErrNoSuchTrigger   = 1360
	ErrRoutineDenied   = 1370
	ErrNeedsSuper      = 1419
	errTooManyPrepared = 1461
	ErrStatementBinlog = 1665
	ErrReadOnlySession = 1792
	ErrReadOnlyEngine  = 1836
)

// HasNumber reports whether err is a server's error with one of the numbers.
func HasNumber(err error, numbers ...uint16) bool {
	var e *mysql.MySQLError
	return errors.As(err, &e) && slices.Contains(numbers, e.Number)
}

// ErrorNumber returns the server's number for err, or 0 if err does not come from the server.
func ErrorNumber(err error) uint16 {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	return 0
}

// isRefusal reports whether err is the server's answer about a table, such as that it is missing or
// forbidden. A failed wait for the table's lock does not count, and may have ended the transaction.
func isRefusal(err error) bool {
	return ErrorNumber(err) != 0 && !HasNumber(err, ErrDeadlock, ErrLockWait)
}
