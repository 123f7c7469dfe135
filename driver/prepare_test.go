package driver_test

import "testing"

func TestPrepareSendsAMockNothing(t *testing.T) {
	db, _, _ := openMocks(t, "")
	tx, err := db.Begin()
	check(t, err)
	for _, text := range []string{
		"SELECT whatever FROM notes", "DELETE FROM customers WHERE id = $1", "UPDATE orders SET amount = $1",
		"SELECT c.name FROM customers c JOIN orders o ON o.customer_id = c.id WHERE soundex(c.name) = $1",
	} {
		_, err := db.Prepare(text)
		check(t, err)
		_, err = tx.Prepare(text)
		check(t, err)
	}
	check(t, tx.Rollback())
	if _, err := db.Prepare("SELECT c.nope FROM customers c, orders"); err == nil {
		t.Error("prepared a join on a column that is not declared")
	}
}
