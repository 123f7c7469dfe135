package mysql

import (
	"errors"
	"slices"

	"github.com/go-sql-driver/mysql"
)

// The server's error numbers.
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

func HasNumber(err error, numbers ...uint16) bool {
	var e *mysql.MySQLError
	return errors.As(err, &e) && slices.Contains(numbers, e.Number)
}
