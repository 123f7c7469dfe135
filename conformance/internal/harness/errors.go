package harness

import (
	sqldriver "database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/lib/pq"
	"modernc.org/sqlite"
)

// ExpectState checks err's SQLSTATE in each way that PostgreSQL's applications read it.
func ExpectState(t *testing.T, err error, state string) {
	t.Helper()
	var fields struct{ Code string }
	text, failure := json.Marshal(err)
	Check(t, errors.Join(failure, json.Unmarshal(text, &fields)))
	if own, ok := errors.AsType[*pq.Error](err); !ok || string(own.Code) != state || fields.Code != state {
		t.Errorf("error %v has the fields %s, want the code %s", err, text, state)
	}
}

// ExpectFinal checks that err is the error kind, and that nothing in it would make
// an application retry.
func ExpectFinal(t *testing.T, err, kind error, patterns ...string) {
	t.Helper()
	ExpectError(t, "the statement", err, patterns...)
	var state interface{ SQLState() string }
	switch {
	case !errors.Is(err, kind):
		t.Errorf("error %v is not %v", err, kind)
	case errors.As(err, new(*pq.Error)), errors.As(err, new(*pgconn.PgError)), errors.As(err, new(*mysql.MySQLError)), errors.As(err, &state),
		errors.Is(err, sqldriver.ErrBadConn), errors.Is(err, mysql.ErrInvalidConn), errors.Is(err, io.EOF),
		regexp.MustCompile(`(?i)40001|40P01|1213|deadlock|could not serialize|bad connection`).MatchString(err.Error()):
		t.Errorf("a retry loop could act on %#v", err)
	}
}

// CodeOf is err's code in the application's dialect.
func CodeOf(err error, dialect *Kind) string {
	if own, ok := errors.AsType[*pq.Error](err); ok && dialect == Postgres {
		return string(own.Code)
	}
	if own, ok := errors.AsType[*mysql.MySQLError](err); ok && dialect == MySQL {
		return fmt.Sprint(own.Number)
	}
	return ""
}

// WrapsDriverError reports whether err leads to an error of the driver for k.
func WrapsDriverError(err error, k *Kind) bool {
	pgErr, isPostgres := errors.AsType[*pq.Error](err)
	_, isMySQL := errors.AsType[*mysql.MySQLError](err)
	_, isSQLite := errors.AsType[*sqlite.Error](err)
	switch k {
	case Postgres:
		// An error that the mediator made up names no routine of the server.
		return isPostgres && pgErr.Routine != ""
	case MySQL:
		return isMySQL
	}
	return isSQLite
}
