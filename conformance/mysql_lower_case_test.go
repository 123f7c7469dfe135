//go:build linux

package conformance

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// foldingMember is on a server of its own, which has lower_case_table_names = 1.
func foldingMember(t *testing.T, setup ...string) member {
	p := newServerPair(t)
	mysqld := serverProgram(t, os.Getenv("MEDIATOR_TEST_MYSQLD"), "mariadbd", "/usr/sbin/mariadbd", "mysqld")
	options := []string{"--no-defaults", "--datadir=" + p.dir + "/data", "--tmpdir=" + p.dir, "--innodb-buffer-pool-size=16M",
		"--innodb-flush-log-at-trx-commit=0", "--innodb-use-native-aio=0", "--skip-name-resolve", "--lower-case-table-names=1"}
	if strings.Contains(p.run(t, mysqld, "--version"), "MariaDB") {
		options = append(options, "--innodb-log-file-size=8M")
		install := serverProgram(t, filepath.Dir(mysqld)+"/mariadb-install-db", "mariadb-install-db")
		p.run(t, slices.Concat([]string{install}, options, []string{"--skip-test-db"})...)
	} else {
		options = append(options, "--skip-log-bin", "--mysqlx=OFF")
		p.run(t, slices.Concat([]string{mysqld}, options, []string{"--initialize-insecure"})...)
	}
	script := p.write(t, "init.sql", "CREATE DATABASE Shop;\nCREATE USER admin@'127.0.0.1' IDENTIFIED BY '"+p.password+"';\n"+
		"GRANT ALL ON *.* TO admin@'127.0.0.1';\n")
	port := unusedPort(t)
	m := reachServer(t, my, "mysql://admin:"+p.password+"@127.0.0.1:"+port+"/Shop", "admin:"+p.password+"@tcp(127.0.0.1:"+port+")/Shop")
	p.serve(t, m, syscall.SIGKILL, slices.Concat([]string{mysqld}, options,
		[]string{"--bind-address=127.0.0.1", "--port=" + port, "--socket=" + p.dir + "/socket", "--init-file=" + script})...)
	m.name = "my"
	m.Exec(t, setup...)
	return m
}

func TestLowerCaseTableNamesJoin(t *testing.T) {
	t.Parallel()
	home := foldingMember(t, "CREATE TABLE Orders (id int PRIMARY KEY, n int)", "INSERT INTO Orders VALUES (1, 5), (2, 6)")
	other := newMember(t, "other", sq, "CREATE TABLE ids (k integer PRIMARY KEY)", "INSERT INTO ids VALUES (1)")
	m := open(t, trialDialect, home, other)
	const join = "my.`Orders` JOIN other.ids ON k = `ORDERS`.id"
	m.forPlans(t, join, func(t *testing.T, c client) {
		c.expect(t, "SELECT n FROM "+join, "5")
		c.expect(t, "SELECT `O`.n FROM `oRders` o JOIN other.ids ON k = id", "5")
		c.expect(t, "SELECT n FROM my.`SHOP`.`Orders` JOIN other.ids ON k = id", "5")
	})
	m.exec(t, "UPDATE "+join+" SET `Orders`.n = 7")
	m.exec(t, "INSERT INTO my.`ORDERS` SELECT k + 2, 8 FROM other.ids")
	m.exec(t, "DELETE FROM my.`Orders` WHERE id - 1 IN (SELECT k FROM other.ids)")
	home.direct().expect(t, "SELECT * FROM orders", "1|7", "3|8")
	open(t, "", other, home).expect(t, `SELECT n FROM my."Orders" JOIN other.ids ON k = id`, "7")
}
