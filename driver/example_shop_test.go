package driver_test

import (
	"database/sql"
	"log"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite"
)

// shop is two SQLite files for the examples: crm has customers, and sales has their orders.
type shop struct{ dir, crm, sales string }

func newShop() shop {
	dir, err := os.MkdirTemp("", "shop")
	must(err)
	s := shop{dir: dir, crm: filepath.Join(dir, "crm.db"), sales: filepath.Join(dir, "sales.db")}
	fill(s.crm, `CREATE TABLE customers (id integer PRIMARY KEY, name text);
		INSERT INTO customers VALUES (1, 'Ann'), (2, 'Bob')`)
	fill(s.sales, `CREATE TABLE orders (id integer PRIMARY KEY, customer_id integer, amount integer);
		INSERT INTO orders VALUES (1, 1, 20), (2, 1, 5), (3, 2, 7)`)
	return s
}

func fill(file, script string) {
	db, err := sql.Open("sqlite", file)
	must(err)
	_, err = db.Exec(script)
	must(err)
	must(db.Close())
}

func (s shop) dsn() string { return "crm=sqlite:" + s.crm + "; sales=sqlite:" + s.sales }

func (s shop) remove() { must(os.RemoveAll(s.dir)) }

// must ends the example if there is an error.
func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
