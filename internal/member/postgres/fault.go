package postgres

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"

	"github.com/mediator/mediator/internal/member"
)

var states = map[member.Fault]string{
	member.Duplicate: "23505", member.NoParent: "23503", member.HasChildren: "23503", member.CheckFailed: "23514",
	member.NullValue: "23502", member.TooLong: "22001", member.OutOfRange: "22003", member.Deadlock: "40P01",
	member.Serialization: "40001", member.LockTimeout: "55P03", member.ReadOnly: "25006", member.Aborted: "25P02",
	member.UnknownTable: "42P01", member.UnknownColumn: "42703", member.AmbiguousColumn: "42702", member.BadSyntax: "42601",
	member.Timeout: "57014", member.BadText: "22P02",
}

// stateOf reads the code from the errors of lib/pq and of pgx.
func stateOf(err error) string {
	var coded interface{ SQLState() string }
	if errors.As(err, &coded) {
		return coded.SQLState()
	}
	return ""
}

func (dialect) Fault(err error) member.Fault {
	state := stateOf(err)
	if state == states[member.NoParent] {
		// Only the message tells the two apart.
		if strings.Contains(err.Error(), "update or delete on table") {
			return member.HasChildren
		}
		return member.NoParent
	}
	if state == states[member.Timeout] && !strings.Contains(err.Error(), "statement timeout") {
		return 0 // A cancellation has the same code.
	}
	for fault, known := range states {
		if known == state {
			return fault
		}
	}
	return 0
}

// Present gives err the form that an application written for PostgreSQL expects. An error of lib/pq
// stays a *pq.Error, so that type assertions work.
func Present(err error) error {
	if own, prefix, ok := member.PlainError[*pq.Error](err); ok {
		if prefix == "" {
			return own
		}
		named := *own
		named.Message = prefix + own.Message
		return &named
	}
	state := cmp.Or(stateOf(err), states[member.FaultOf(err)])
	if state == "" {
		return err
	}
	return &codedError{Severity: "ERROR", Code: state, Message: err.Error(), cause: err}
}

// codedError gives a SQLSTATE to another error. GORM reads its fields as JSON.
type codedError struct {
	Severity, Code, Message string
	cause                   error
}

func (e *codedError) Error() string { return e.Message }

func (e *codedError) Unwrap() error { return e.cause }

func (e *codedError) SQLState() string { return e.Code }

func (e *codedError) Is(target error) bool {
	return e.Code == states[member.Aborted] && errors.Is(target, pq.ErrInFailedTransaction)
}

// As makes up an error of lib/pq or of pgx, unless the cause has the real one.
func (e *codedError) As(target any) bool {
	if errors.As(e.cause, target) {
		return true
	}
	if p, ok := target.(**pq.Error); ok {
		*p = &pq.Error{Severity: e.Severity, Code: pqerror.Code(e.Code), Message: e.Message}
		return true
	}
	// Reflection keeps pgx out of the builds that do not use it.
	slot := reflect.ValueOf(target).Elem()
	if slot.Type().String() != "*pgconn.PgError" {
		return false
	}
	slot.Set(reflect.New(slot.Type().Elem()))
	for field, text := range map[string]string{"Severity": e.Severity, "Code": e.Code, "Message": e.Message} {
		slot.Elem().FieldByName(field).SetString(text)
	}
	return true
}

// HasState reports whether err has one of the SQLSTATE codes. It works for the errors of lib/pq and
// of pgx.
func HasState(err error, states ...string) bool {
	var coded interface{ SQLState() string }
	return errors.As(err, &coded) && slices.Contains(states, coded.SQLState())
}
