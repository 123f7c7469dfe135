package driver_test

import (
	"database/sql"
	"fmt"
	"log"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/mediator/mediator/driver"
)

// One mock stands for two members. docs/learn/testing.md shows this example.
func Example_sqlmock() {
	handle, mock, _ := sqlmock.New()
	connector, err := driver.NewConnector(driver.Config{Members: []driver.Member{
		{Name: "crm", DB: handle, Tables: []string{"customers (id bigint primary key, name text)"}},
		{Name: "sales", DB: handle, Tables: []string{"orders (id bigint primary key, customer_id bigint, amount numeric)"}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	db := sql.OpenDB(connector)
	defer db.Close()

	mock.ExpectQuery(`FROM "orders"`).WithArgs(7).
		WillReturnRows(sqlmock.NewRows([]string{"customer_id", "amount"}).AddRow(1, "19.90"))
	mock.ExpectQuery(`FROM "customers"`).WithArgs(1).
		WillReturnRows(sqlmock.NewRows([]string{"id", "name"}).AddRow(1, "Ann"))

	var name, amount string
	err = db.QueryRow(`SELECT c.name, o.amount FROM orders o JOIN customers c ON c.id = o.customer_id
		WHERE o.id = $1`, 7).Scan(&name, &amount)
	fmt.Println(name, amount, err, mock.ExpectationsWereMet())
	// Output: Ann 19.90 <nil> <nil>
}
