package driver_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"
	"github.com/lib/pq"

	"github.com/mediator/mediator/driver"
)

const (
	customers = "customers (id bigint primary key, name text, referrer bigint)"
	orders    = "orders (id bigint primary key, customer_id bigint, amount decimal(10,2), placed timestamp)"
	purchases = "SELECT c.name, o.amount FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.id < $1"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// strictMock matches whole statements and watches pings. It must be used up.
func strictMock(t *testing.T, dsn string) (*sql.DB, sqlmock.Sqlmock) {
	t.Helper()
	handle, mock, err := sqlmock.NewWithDSN(dsn, sqlmock.QueryMatcherOption(sqlmock.QueryMatcherEqual), sqlmock.MonitorPingsOption(true))
	check(t, err)
	t.Cleanup(func() {
		defer handle.Close()
		check(t, mock.ExpectationsWereMet())
	})
	return handle, mock
}

func closeLater(t *testing.T, db *sql.DB) *sql.DB {
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

// openMocks has customers in a PostgreSQL mock, and orders in a MySQL one.
func openMocks(t *testing.T, options string) (db *sql.DB, crm, sales sqlmock.Sqlmock) {
	t.Helper()
	_, crm = strictMock(t, "crm")
	_, sales = strictMock(t, "sales")
	db, err := sql.Open("mediator", "crm=sqlmock:crm; sales=sqlmock:sales; sales.dialect=mysql;"+
		"crm.tables=notes, "+customers+"; sales.tables="+orders+";"+options)
	check(t, err)
	return closeLater(t, db), crm, sales
}

func borrow(t *testing.T, members ...driver.Member) *sql.DB {
	t.Helper()
	connector, err := driver.NewConnector(driver.Config{Members: members})
	check(t, err)
	return closeLater(t, sql.OpenDB(connector))
}

// expectRows runs a query of two columns, with one argument.
func expectRows(t *testing.T, run func(string, ...any) (*sql.Rows, error), query, want string) {
	t.Helper()
	rows, err := run(query, 9)
	check(t, err)
	defer rows.Close()
	var got []string
	for rows.Next() {
		var a, b string
		check(t, rows.Scan(&a, &b))
		got = append(got, a+"|"+b)
	}
	check(t, rows.Err())
	if strings.Join(got, " ") != want {
		t.Errorf("rows %q, want %s", got, want)
	}
}

func expectPurchases(crm, sales sqlmock.Sqlmock) {
	sales.ExpectQuery("SELECT t1.`customer_id`, t1.`amount` FROM `orders` t1 WHERE t1.`id` < 9 AND t1.`customer_id` IS NOT NULL").
		WillReturnRows(sqlmock.NewRows([]string{"customer_id", "amount"}).AddRow(3, "1.50").AddRow(1, 2.25).AddRow(2, 4))
	crm.ExpectQuery(`SELECT t1."id", t1."name" FROM "customers" t1 WHERE t1."id" = ANY($1::int8[])`).WithArgs("{3,1,2}").
		WillReturnRows(sqlmock.NewRows([]string{"id", "name"}).AddRow(1, "ann").AddRow(3, "cy"))
}

func TestMocksSeeOnlyWhatTheApplicationSends(t *testing.T) {
	db, crm, sales := openMocks(t, "")
	_, err := db.Exec("EXPLAIN "+purchases, 9)
	check(t, err)
	for range 20 {
		expectPurchases(crm, sales)
		expectRows(t, db.Query, purchases+" ORDER BY 1", "ann|2.25 cy|1.50")
	}

	// A statement for one member of the application's dialect needs no columns.
	crm.ExpectQuery("SELECT a, b FROM notes WHERE a = $1").WithArgs(1).WillReturnRows(sqlmock.NewRows([]string{"a", "b"}).AddRow(1, "x"))
	stmt, err := db.Prepare("SELECT a, b FROM notes WHERE a = $1")
	check(t, err)
	defer stmt.Close()
	var a, b string
	check(t, stmt.QueryRow(1).Scan(&a, &b))
	if a+b != "1x" {
		t.Errorf("row %s|%s, want 1|x", a, b)
	}
	for _, statement := range []string{"DELETE FROM drafts", "SET search_path = x", "DROP TABLE drafts"} {
		crm.ExpectExec(statement).WillReturnResult(sqlmock.NewResult(0, 1))
		_, err = db.Exec(strings.Replace(statement, "drafts", "crm.drafts", 1))
		check(t, err)
	}

	sales.ExpectExec("INSERT INTO `orders` (`id`, `customer_id`) VALUES (5, 1)").WillReturnResult(sqlmock.NewResult(0, 1))
	_, err = db.Exec("INSERT INTO orders (id, customer_id) VALUES ($1, $2)", 5, 1)
	check(t, err)

	// A write of several steps begins no transaction.
	sales.ExpectQuery("SELECT t1.`id` FROM `orders` t1").WillReturnRows(sqlmock.NewRows([]string{"id"}).AddRow(5))
	crm.ExpectExec(`INSERT INTO "customers" ("id") VALUES ($1)`).WithArgs(5).WillReturnResult(sqlmock.NewResult(0, 1))
	_, err = db.Exec("INSERT INTO customers (id) SELECT id FROM orders")
	check(t, err)

	crm.ExpectPing()
	sales.ExpectPing()
	check(t, db.Ping())
}

func TestMocksJoinATransactionWhenItReachesThem(t *testing.T) {
	db, crm, sales := openMocks(t, "")
	done := sqlmock.NewResult(0, 1)
	crm.ExpectBegin()
	crm.ExpectExec("SAVEPOINT sp1").WillReturnResult(done)
	crm.ExpectExec("DELETE FROM notes").WillReturnResult(done)
	sales.ExpectBegin()
	sales.ExpectExec("SAVEPOINT sp1").WillReturnResult(done)
	expectPurchases(crm, sales)
	crm.ExpectCommit()
	sales.ExpectCommit()

	tx, err := db.Begin()
	check(t, err)
	for _, statement := range []string{"SAVEPOINT sp1", "DELETE FROM notes"} {
		_, err = tx.Exec(statement)
		check(t, err)
	}
	expectRows(t, tx.Query, purchases+" ORDER BY 1", "ann|2.25 cy|1.50")
	check(t, tx.Commit())
}

func TestMocksErrorsComeBack(t *testing.T) {
	for _, dialect := range []string{"postgres", "mysql"} {
		t.Run(dialect, func(t *testing.T) {
			db, crm, _ := openMocks(t, "mediator.dialect="+dialect)
			for _, failure := range []error{errors.New("boom"), &pq.Error{Code: "42P01"}} {
				crm.ExpectBegin()
				crm.ExpectExec("DELETE FROM notes").WillReturnError(failure)
				crm.ExpectRollback()
				tx, err := db.Begin()
				check(t, err)
				if _, err := tx.ExecContext(driver.WithMember(context.Background(), "crm"), "DELETE FROM notes"); !errors.Is(err, failure) {
					t.Errorf("error %v, want %v", err, failure)
				}
				check(t, tx.Rollback())
			}
		})
	}
}

func TestSharedMockIsReadInOneOrder(t *testing.T) {
	const query = `SELECT c.name, r.name FROM orders o JOIN customers c ON c.id = o.customer_id JOIN customers r ON r.id = o.id
		UNION ALL SELECT name, name FROM customers UNION ALL SELECT 'n', count(*)::text FROM orders`
	var first []string
	for range 30 {
		var sent []string
		record := sqlmock.QueryMatcherFunc(func(_, text string) error {
			sent = append(sent, text)
			return nil
		})
		handle, mock, err := sqlmock.New(sqlmock.QueryMatcherOption(record))
		check(t, err)
		for i := range 5 {
			// Reads that ran side by side would end out of turn.
			mock.ExpectQuery("").WillDelayFor(time.Duration(i%2) * 100 * time.Microsecond).WillReturnRows(sqlmock.NewRows([]string{"a", "b"}))
		}
		db := borrow(t, driver.Member{Name: "crm", DB: handle, Tables: []string{customers}},
			driver.Member{Name: "sales", DB: handle, Tables: []string{orders}})
		_, err = db.Exec(query)
		check(t, err)
		if first == nil {
			first = sent
		}
		if len(sent) < 3 || !slices.Equal(sent, first) {
			t.Fatalf("statements %q, and before that %q", sent, first)
		}
	}
}

func TestDeclaredTypesTakeGoValues(t *testing.T) {
	placed := time.Date(2024, 5, 6, 7, 8, 9, 0, time.UTC)
	for dialect, price := range map[string]any{"postgres": "2.50", "mysql": []byte("2.50"), "sqlite": 2.5} {
		handle, mock, err := sqlmock.New()
		check(t, err)
		db := borrow(t, driver.Member{Name: "m", DB: handle, Dialect: dialect, Tables: []string{
			"t (a integer not null, b varchar(9) unique, c decimal(6,2), d double precision, e boolean, f date, g timestamp, h json, primary key (a, b))",
		}})
		mock.ExpectQuery("SELECT").WillReturnRows(sqlmock.NewRows(strings.Split("abcdefgh", "")).
			AddRow(1, "x", price, 0.5, true, placed.Truncate(24*time.Hour), placed, `{"k": 1}`))
		var (
			a       int
			b, c, h string
			d       float64
			e       bool
			f, g    time.Time
		)
		check(t, db.QueryRow("SELECT * FROM t USING plan = live").Scan(&a, &b, &c, &d, &e, &f, &g, &h))
		if got := fmt.Sprintln(a, b, c, d, e, f.Format(time.DateOnly), g.Equal(placed), h); got != "1 x 2.50 0.5 true 2024-05-06 true {\"k\": 1}\n" {
			t.Errorf("%s: %s", dialect, got)
		}
	}
}

func TestWhatMocksCannotDoIsNamed(t *testing.T) {
	db, _, _ := openMocks(t, "")
	for statement, want := range map[string]string{
		"SELECT 1 FROM notes n JOIN orders o ON o.id = n.id":                       "crm.tables=notes (",
		"CREATE JOIN INDEX i ON orders o JOIN customers c ON c.id = o.customer_id": "a mock cannot",
		"CREATE SNAPSHOT OF crm": "a mock cannot",
		"SELECT soundex(c.name) FROM orders o JOIN customers c ON c.id = o.id": "soundex",
	} {
		if _, err := db.Exec(statement); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "not expected") {
			t.Errorf("%s\nerror %v, want %q", statement, err, want)
		}
	}
	for tables, want := range map[string]string{
		"t ()":                       "column's name",
		"(a int)":                    "table's name",
		"t (a)":                      "a type",
		"t (a int default 1)":        "default",
		"t (a int, a text)":          "twice",
		"t (a int), t (b int)":       "twice",
		"t (a int, primary key (b))": "column b",
		"t (a int); b=postgres://h/d; b.tables=u (a int)": "only a sqlmock member",
	} {
		if _, err := sql.Open("mediator", "a=sqlmock:a; a.tables="+tables); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\nerror %v, want %q", tables, err, want)
		}
	}
}
