package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/mediator/mediator/driver"
)

const (
	numbersSQL = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) `
	shopJoin   = `sales.orders o
  JOIN crm.customers c ON c.id = o.customer_id
  JOIN catalog.products p ON p.id = o.product_id`
	oneCustomer = `SELECT o.id, c.name AS customer, p.name AS product, o.amount
FROM ` + shopJoin + `
WHERE c.id = 42 ORDER BY o.id`
)

var demoMembers = []struct{ name, setup string }{
	{"crm", `CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL);` +
		fmt.Sprintf(numbersSQL, 2000) + `INSERT INTO customers SELECT i, 'Customer ' || i FROM n`},
	{"catalog", `CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT NOT NULL);` +
		fmt.Sprintf(numbersSQL, 500) + `INSERT INTO products SELECT i, 'Product ' || i FROM n`},
	{"sales", `CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL, product_id INTEGER NOT NULL, amount INTEGER NOT NULL);
		CREATE INDEX orders_customer ON orders (customer_id);` +
		fmt.Sprintf(numbersSQL, 10000) + `INSERT INTO orders SELECT i, i % 2000 + 1, i * 7 % 499 + 1, 100 FROM n`},
}

type demo struct {
	out io.Writer
	db  *sql.DB
}

func runDemo(ctx context.Context, out io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "mediator-demo")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	fileOf := func(member string) string {
		return filepath.Join(dir, member+".db") + "?_pragma=journal_mode(WAL)&_pragma=synchronous(OFF)&_pragma=busy_timeout(10000)"
	}
	var dsn []string
	for _, m := range demoMembers {
		dsn = append(dsn, m.name+"='sqlite:"+strings.ReplaceAll(fileOf(m.name), "'", "''")+"'")
	}
	db, err := sql.Open("mediator", strings.Join(dsn, "; "))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	for _, m := range demoMembers {
		if _, err := db.ExecContext(driver.WithMember(ctx, m.name), m.setup); err != nil {
			return err
		}
	}
	d := demo{out, db}
	for _, step := range []struct{ title, sql string }{
		{"Three SQLite databases, opened as one.", `SELECT member, name FROM mediator.tables`},
		{"A join index holds the keys of every joined row.", "CREATE JOIN INDEX shop ON " + shopJoin},
		{"", `SELECT name, state, tuples, bytes FROM mediator.indexes`},
		{"Plain SQL joins the three.", oneCustomer},
		{"Its plan finds the keys in the index, and fetches just those rows.", "EXPLAIN " + oneCustomer},
	} {
		if err := d.show(ctx, step.title, step.sql); err != nil {
			return err
		}
	}
	return d.checkUnderWriter(ctx, fileOf("sales"))
}

// show prints a statement and its rows.
func (d demo) show(ctx context.Context, title, statement string) error {
	if title != "" {
		fmt.Fprintf(d.out, "# %s\n\n", title)
	}
	fmt.Fprintf(d.out, "%s;\n\n", statement)
	if strings.HasPrefix(statement, "CREATE") {
		_, err := d.db.ExecContext(ctx, statement)
		return err
	}
	rows, err := d.db.QueryContext(ctx, statement) //nolint:rowserrcheck // printRows checks it.
	if err != nil {
		return err
	}
	defer fmt.Fprintln(d.out)
	return printRows(clipped{newTable(d.out, "    ")}, rows)
}

// clipped is a printer that leaves out the change log's half of each statement in a plan, which is
// long and the same in all.
type clipped struct{ printer }

func (c clipped) add(row []cell) error {
	if read, _, fenced := strings.Cut(row[0].text, " UNION ALL "); fenced {
		row[0].text = read + " UNION ALL <changes since the index's position>"
	}
	return c.printer.add(row)
}
