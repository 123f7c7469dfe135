package driver_test

import (
	"testing"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/mediator/mediator/driver"
)

func TestOnlyTheDefaultMockHearsOfSettings(t *testing.T) {
	firstDB, first := strictMock(t, "settings first")
	secondDB, second := strictMock(t, "settings second")
	db := borrow(t, driver.Member{Name: "a", DB: firstDB, Dialect: "postgres"}, driver.Member{Name: "b", DB: secondDB, Dialect: "postgres"})
	done := sqlmock.NewResult(0, 0)
	statements := []string{"SET LOCAL ROLE ann", "SET statement_timeout = 100000", "SELECT set_config('app.n', now()::text, true)"}
	first.ExpectBegin()
	for _, statement := range statements {
		first.ExpectExec(statement).WillReturnResult(done)
	}
	first.ExpectCommit()
	second.ExpectBegin()
	second.ExpectExec("DELETE FROM t").WillReturnResult(done)
	second.ExpectCommit()

	tx, err := db.Begin()
	check(t, err)
	for _, statement := range append(statements, "DELETE FROM b.t") {
		_, err := tx.Exec(statement)
		check(t, err)
	}
	check(t, tx.Commit())
	check(t, first.ExpectationsWereMet())
	check(t, second.ExpectationsWereMet())
}
