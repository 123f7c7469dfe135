package mysql

import (
	"github.com/go-sql-driver/mysql"

	"github.com/mediator/mediator/internal/member"
)

// codes lists the servers' errors for each fault. The first is the one to give
// an application.
var codes = []struct {
	fault  member.Fault
	number uint16
	state  string
}{
	{member.Duplicate, 1062, "23000"}, {member.Duplicate, 1022, "23000"}, {member.Duplicate, 1586, "23000"},
	{member.NoParent, 1452, "23000"}, {member.NoParent, 1216, "23000"},
	{member.HasChildren, 1451, "23000"}, {member.HasChildren, 1217, "23000"},
	{member.CheckFailed, 3819, "HY000"}, {member.CheckFailed, 4025, "23000"},
	{member.NullValue, 1048, "23000"}, {member.NullValue, 1364, "HY000"},
	{member.TooLong, 1406, "22001"},
	{member.OutOfRange, 1264, "22003"}, {member.OutOfRange, 1690, "22003"},
	{member.Deadlock, 1213, "40001"},
	// A deadlock is the one error on which MySQL's applications try again.
	{member.Serialization, 1213, "40001"}, {member.Serialization, 1020, "HY000"},
	{member.LockTimeout, 1205, "HY000"}, {member.LockTimeout, 3572, "HY000"},
	{member.ReadOnly, 1792, "25006"},
	{member.UnknownTable, 1146, "42S02"}, {member.UnknownColumn, 1054, "42S22"}, {member.AmbiguousColumn, 1052, "23000"},
	{member.BadSyntax, 1064, "42000"},
	{member.Timeout, 3024, "HY000"}, {member.MariaDBTimeout, 1969, "70100"},
}

func (*dialect) Fault(err error) member.Fault {
	number := ErrorNumber(err)
	for _, c := range codes {
		if c.number == number {
			return c.fault
		}
	}
	return 0
}

// Present gives err the form that an application written for MySQL expects. An error of the driver
// stays a *mysql.MySQLError, so that type assertions work.
func Present(err error) error {
	if own, prefix, ok := member.PlainError[*mysql.MySQLError](err); ok {
		return &mysql.MySQLError{Number: own.Number, SQLState: own.SQLState, Message: prefix + own.Message}
	}
	fault := member.FaultOf(err)
	for _, c := range codes {
		if c.fault != fault {
			continue
		}
		made := &mysql.MySQLError{Number: c.number, SQLState: [5]byte([]byte(c.state)), Message: err.Error()}
		if fault == member.Duplicate || fault == member.NoParent || fault == member.HasChildren {
			// GORM knows these by a type assertion alone, which no wrapper passes.
			return made
		}
		return &numberedError{made, err}
	}
	return err
}

// numberedError gives a MySQL error's number to another error.
type numberedError struct {
	made  *mysql.MySQLError
	cause error
}

func (e *numberedError) Error() string { return e.cause.Error() }

// Unwrap puts the cause first, since it may hold the driver's real error.
func (e *numberedError) Unwrap() []error { return []error{e.cause, e.made} }

func (*dialect) CannotPrepare(err error) bool { return ErrorNumber(err) == 1295 }
