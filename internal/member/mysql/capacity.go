package mysql

import (
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/member/gate"
)

const (
	// The session's max_user_connections is the account's own, if it has one.
	limitsSQL = "SELECT CONCAT(@@max_connections, ' ', @@max_user_connections) LIMIT 1"
	// Every user may see its own connections.
	userUsedSQL   = "SELECT CONCAT(COUNT(*)) FROM information_schema.processlist WHERE user = SUBSTRING_INDEX(USER(), '@', 1) LIMIT 1"
	serverUsedSQL = "SHOW GLOBAL STATUS LIKE 'Threads_connected'"
)

// Capacity implements member.CapacityReporter.
func (*dialect) Capacity(firstRow func(string) ([]string, error)) (gate.Capacity, error) {
	return askCapacity(firstRow)
}

// askCapacity returns what it has learnt even if it fails.
func askCapacity(firstRow func(string) ([]string, error)) (c gate.Capacity, err error) {
	ask := func(query string, into ...any) error {
		row, err := firstRow(query)
		if err == nil {
			_, err = fmt.Sscan(row[len(row)-1], into...)
		}
		return err
	}
	if err := ask(limitsSQL, &c.Server.Limit, &c.User.Limit); err != nil {
		return c, err
	}
	// MariaDB's -1 admits only administrators, who have no limit.
	if c.User.Limit = max(c.User.Limit, 0); c.User.Limit > 0 {
		if err := ask(userUsedSQL, &c.User.Used); err != nil {
			return c, err
		}
	}
	err = ask(serverUsedSQL, &c.Server.Used)
	return c, err
}

// isFull reports whether err is a refusal by max_connections, or by either kind of
// max_user_connections.
func isFull(err error) bool {
	number := ErrorNumber(err)
	return number == 1040 || number == 1203 || number == 1226 && strings.Contains(err.Error(), "max_user_connections")
}
