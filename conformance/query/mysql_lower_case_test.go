//go:build linux

package query

import (
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestLowerCaseTableNamesJoin(t *testing.T) {
	t.Parallel()
	home := harness.StartMySQL(t, "Shop", "--lower-case-table-names=1")
	home.Alias = "my"
	home.Exec(t, "CREATE TABLE Orders (id int PRIMARY KEY, n int)", "INSERT INTO Orders VALUES (1, 5), (2, 6)")
	other := harness.NewMember(t, "other", harness.SQLite, "CREATE TABLE ids (k integer PRIMARY KEY)", "INSERT INTO ids VALUES (1)")
	m := harness.Open(t, harness.MySQLDialect, home, other)
	const join = "my.`Orders` JOIN other.ids ON k = `ORDERS`.id"
	m.ForPlans(t, join, func(t *testing.T, c harness.Client) {
		c.Expect(t, "SELECT n FROM "+join, "5")
		c.Expect(t, "SELECT `O`.n FROM `oRders` o JOIN other.ids ON k = id", "5")
		c.Expect(t, "SELECT n FROM my.`SHOP`.`Orders` JOIN other.ids ON k = id", "5")
	})
	m.Exec(t, "UPDATE "+join+" SET `Orders`.n = 7")
	m.Exec(t, "INSERT INTO my.`ORDERS` SELECT k + 2, 8 FROM other.ids")
	m.Exec(t, "DELETE FROM my.`Orders` WHERE id - 1 IN (SELECT k FROM other.ids)")
	home.Direct().Expect(t, "SELECT * FROM orders", "1|7", "3|8")
	harness.Open(t, "", other, home).Expect(t, `SELECT n FROM my."Orders" JOIN other.ids ON k = id`, "7")
}

// The shared server has a fixed offset. A private one follows its system's zone, which has summer time.
func TestMySQLSystemZone(t *testing.T) {
	t.Parallel()
	source := harness.StartMySQL(t, "d")
	source.Alias = "a"
	checkMySQLZone(t, source)
	harness.Open(t, "mediator.dialect=mysql", source, newOneRow(t)).Refuses(t, "SELECT UNIX_TIMESTAMP(wall) FROM "+zoneJoin, "2022-11-06 01:30:00 comes twice")
}
