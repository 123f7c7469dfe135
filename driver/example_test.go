package driver_test

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/mediator/mediator/driver"
)

// One query joins the tables of two databases. In these examples, newShop makes two SQLite
// files: crm has the customers Ann and Bob, and sales has their three orders.
func Example() {
	shop := newShop()
	defer shop.remove()

	db, err := sql.Open("mediator", "crm=sqlite:"+shop.crm+"; sales=sqlite:"+shop.sales)
	must(err)
	defer db.Close()

	rows, err := db.Query(`SELECT c.name, sum(o.amount)
		FROM crm.customers c JOIN sales.orders o ON o.customer_id = c.id
		GROUP BY c.name ORDER BY c.name`)
	must(err)
	defer rows.Close()
	for rows.Next() {
		var name, total string
		must(rows.Scan(&name, &total))
		fmt.Println(name, total)
	}
	must(rows.Err())
	// Output:
	// Ann 25
	// Bob 7
}

// A join index answers queries on its join, and follows the changes to its tables.
func Example_joinIndex() {
	shop := newShop()
	defer shop.remove()
	db, err := sql.Open("mediator", shop.dsn())
	must(err)
	defer db.Close()

	_, err = db.Exec(`CREATE JOIN INDEX shop ON crm.customers c JOIN sales.orders o ON o.customer_id = c.id
		INCLUDE (c.name, o.amount)`)
	must(err)
	_, err = db.Exec(`INSERT INTO sales.orders VALUES (4, 2, 10)`)
	must(err)

	// Without USING, the driver would use the index only where that looks cheaper.
	var report driver.Report
	var total string
	must(db.QueryRowContext(driver.WithReport(context.Background(), &report), `SELECT sum(o.amount)
		FROM crm.customers c JOIN sales.orders o ON o.customer_id = c.id
		WHERE c.name = 'Bob' USING plan = index`).Scan(&total))
	fmt.Println(total, "from the index", report.Index)
	// Output: 17 from the index shop
}

// A snapshot keeps a member's tables as they were when it was taken.
func Example_snapshot() {
	shop := newShop()
	defer shop.remove()
	db, err := sql.Open("mediator", shop.dsn())
	must(err)
	defer db.Close()

	_, err = db.Exec(`CREATE SNAPSHOT OF sales`)
	must(err)
	_, err = db.Exec(`DELETE FROM sales.orders WHERE id = 3`)
	must(err)

	var now, then int
	must(db.QueryRow(`SELECT count(*) FROM sales.orders`).Scan(&now))
	must(db.QueryRow(`SELECT count(*) FROM sales.orders USING plan = snapshot`).Scan(&then))
	fmt.Println(now, "orders now, and", then, "in the snapshot")
	// Output: 2 orders now, and 3 in the snapshot
}

// A member can be a pool that the application has already opened.
func ExampleNewConnector() {
	shop := newShop()
	defer shop.remove()
	crm, err := sql.Open("sqlite", shop.crm)
	must(err)
	defer crm.Close()

	connector, err := driver.NewConnector(driver.Config{Members: []driver.Member{
		{Name: "crm", DB: crm},
		{Name: "sales", DSN: "sqlite:" + shop.sales},
	}})
	must(err)
	db := sql.OpenDB(connector)
	defer db.Close()

	var name string
	must(db.QueryRow(`SELECT c.name FROM sales.orders o JOIN crm.customers c ON c.id = o.customer_id
		WHERE o.id = $1`, 3).Scan(&name))
	fmt.Println(name)
	// Output: Bob
}

func ExampleParseDSN() {
	config, err := driver.ParseDSN("crm=sqlite:crm.db; sales=sqlite:sales.db; sales.max_conns=4; mediator.poll=1s")
	must(err)
	for _, member := range config.Members {
		fmt.Println(member.Name, member.DSN, member.MaxConns)
	}
	fmt.Println(config.Poll)
	// Output:
	// crm sqlite:crm.db 0
	// sales sqlite:sales.db 4
	// 1s
}

func ExampleWithReport() {
	shop := newShop()
	defer shop.remove()
	db, err := sql.Open("mediator", shop.dsn())
	must(err)
	defer db.Close()

	var report driver.Report
	var name string
	must(db.QueryRowContext(driver.WithReport(context.Background(), &report), `SELECT c.name
		FROM sales.orders o JOIN crm.customers c ON c.id = o.customer_id WHERE o.id = 3`).Scan(&name))
	fmt.Println(name, "by the plan", report.Plan)
	fmt.Println("rows from sales:", report.Members["sales"].Rows)
	// Output:
	// Bob by the plan live
	// rows from sales: 1
}

// Options in a context reach queries whose text an ORM writes.
func ExampleWithOptions() {
	shop := newShop()
	defer shop.remove()
	db, err := sql.Open("mediator", shop.dsn())
	must(err)
	defer db.Close()

	// Answer from a snapshot that is at most ten minutes old, and take one if there is none.
	ctx := driver.WithOptions(context.Background(), "max_age = '10m'")

	var report driver.Report
	var orders int
	must(db.QueryRowContext(driver.WithReport(ctx, &report), `SELECT count(*) FROM sales.orders`).Scan(&orders))
	fmt.Println(orders, "orders by the plan", report.Plan)
	// Output: 3 orders by the plan snapshot
}

func ExampleWithMember() {
	shop := newShop()
	defer shop.remove()
	db, err := sql.Open("mediator", shop.dsn())
	must(err)
	defer db.Close()

	// GLOB and typeof are SQLite's own, and the table has the name that it has there.
	ctx := driver.WithMember(context.Background(), "crm")
	var name, kind string
	must(db.QueryRowContext(ctx, `SELECT name, typeof(id) FROM customers WHERE name GLOB 'A*'`).Scan(&name, &kind))
	fmt.Println(name, kind)
	// Output: Ann integer
}
