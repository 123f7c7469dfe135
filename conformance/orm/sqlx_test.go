package orm

import (
	"database/sql"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

type sqlxCustomer struct {
	ID          int64
	Name, Email string
	Active      bool
	Avatar      []byte
	CreatedAt   *time.Time   `db:"created_at"`
	DeletedAt   sql.NullTime `db:"deleted_at"`
}

func TestSQLX(t *testing.T) {
	t.Parallel()
	forShops(t, func(t *testing.T, s fixture.Spread) {
		db := sqlx.NewDb(s.DB, s.Dialect.Name)
		t.Run("reads", func(t *testing.T) { sqlxReads(t, s, db) })
		t.Run("writes", func(t *testing.T) { sqlxWrites(t, s, db) })
		t.Run("transactions", func(t *testing.T) { sqlxTransactions(t, s, db) })
	})
}

func sqlxReads(t *testing.T, s fixture.Spread, db *sqlx.DB) {
	const from = " FROM orders o JOIN customers c ON c.id = o.customer_id "
	var orders []struct {
		Total    float64
		Customer struct {
			Name   string
			Active bool
		}
	}
	page, err := db.Preparex(db.Rebind(`SELECT o.total, c.name AS "customer.name", c.active "customer.active"` + from + "ORDER BY o.id LIMIT ? OFFSET ?"))
	harness.Check(t, err)
	defer page.Close()
	for i, want := range []string{"[{5.5 {Ann true}} {20 {Ann true}}]", "[{7.25 {Bob false}}]", "[]"} {
		harness.Check(t, page.Select(&orders, 2, 2*i))
		harness.ExpectPrinted(t, orders, want)
	}

	var count int
	query, args, err := sqlx.In("SELECT count(*)"+from+"WHERE c.name IN (?) AND total > ?", []string{"Ann", "Bob"}, 6)
	harness.Check(t, err)
	harness.Check(t, db.Get(&count, db.Rebind(query), args...))
	harness.ExpectPrinted(t, count, "2")
	named, err := db.PrepareNamed("SELECT count(*)" + from + "WHERE c.id = :id OR o.id = :id")
	harness.Check(t, err)
	defer named.Close()
	harness.Check(t, named.Get(&count, sqlxCustomer{ID: 2}))
	harness.ExpectPrinted(t, count, "2")
	if s.Dialect == harness.Postgres {
		harness.Check(t, db.Get(&count, "SELECT count(*)"+from+"WHERE c.id = ANY($1)", pq.Array([]int64{2, 3})))
		harness.ExpectPrinted(t, count, "1")
	}
	harness.ExpectPrinted(t, db.Get(&count, "SELECT o.id"+from+"WHERE c.id = 3"), sql.ErrNoRows.Error())
}

func sqlxWrites(t *testing.T, s fixture.Spread, db *sqlx.DB) {
	const insert = "INSERT INTO customers (name, email, active, avatar, created_at) VALUES (:name, :email, :active, :avatar, :created_at)"
	made := sqlxCustomer{Name: awkwardName, Email: "di@example.com", Active: true, Avatar: awkwardBytes, CreatedAt: &awkwardTime}
	upsert := insert + " ON DUPLICATE KEY UPDATE name = VALUES(name)"
	if s.Dialect == harness.Postgres {
		upsert = insert + " ON CONFLICT (email) DO UPDATE SET name = excluded.name"
		query, args, err := db.BindNamed(insert+" RETURNING id", made)
		harness.Check(t, err)
		harness.Check(t, db.Get(&made.ID, query, args...))
	} else {
		result, err := db.NamedExec(insert, made)
		harness.Check(t, err)
		made.ID, err = result.LastInsertId()
		harness.Check(t, err)
	}
	var read sqlxCustomer
	harness.Check(t, db.Get(&read, db.Rebind("SELECT * FROM customers WHERE id = ?"), made.ID))
	if read.Name != made.Name || !read.Active || string(read.Avatar) != string(made.Avatar) || !read.CreatedAt.Equal(awkwardTime) || read.DeletedAt.Valid {
		t.Errorf("read %+v, want %+v", read, made)
	}

	_, err := db.NamedExec(upsert, []sqlxCustomer{{Name: "Di", Email: made.Email}, {Name: "Ed", Email: "ed@example.com"}})
	harness.Check(t, err)
	s.Member("crm").Direct().Expect(t, "SELECT name FROM customers WHERE id > 3 ORDER BY id", "Di", "Ed")
	harness.Affects(t, 2)(db.Exec(db.Rebind("UPDATE orders SET total = total + ? WHERE customer_id = ?"), 0.25, 1))
	harness.Affects(t, 1)(db.Exec("DELETE FROM orders WHERE customer_id NOT IN (SELECT id FROM customers)"))
	s.Member("shop").Direct().Expect(t, "SELECT total FROM orders", "5.75", "20.25", "7.25")
}

func sqlxTransactions(t *testing.T, s fixture.Spread, db *sqlx.DB) {
	tx, err := db.Beginx()
	harness.Check(t, err)
	defer tx.Rollback()
	c := harness.Client{On: tx}
	c.Exec(t, "SAVEPOINT first")
	c.Exec(t, "INSERT INTO orders (customer_id, total) VALUES (3, 1)")
	c.Exec(t, "ROLLBACK TO SAVEPOINT first")
	c.Exec(t, "INSERT INTO orders (customer_id, total) VALUES (3, 2)")
	var totals []string
	harness.Check(t, tx.Select(&totals, "SELECT total FROM orders JOIN customers c ON c.id = customer_id WHERE name = 'Cy'"))
	harness.ExpectPrinted(t, totals, "[2.00]")
	harness.Check(t, tx.Commit())
	s.Member("shop").Direct().Expect(t, "SELECT total FROM orders WHERE customer_id = 3", "2.00")
}
