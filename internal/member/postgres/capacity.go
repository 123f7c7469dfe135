package postgres

import (
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/member/gate"
)

// capacitySQL gives the session's process, and then each limit and its use. A
// superuser has only the server's limit, and leaves its reserve alone all the same.
const capacitySQL = `SELECT pg_catalog.pg_backend_pid()::text, pg_catalog.concat_ws(' ',
 pg_catalog.current_setting('max_connections')::int - pg_catalog.current_setting('superuser_reserved_connections')::int
  - coalesce(pg_catalog.current_setting('reserved_connections', true)::int, 0), used.server,
 CASE WHEN r.rolsuper THEN 0 ELSE greatest(r.rolconnlimit, 0) END, used.role,
 CASE WHEN r.rolsuper THEN 0 ELSE greatest(d.datconnlimit, 0) END, used.db)
FROM pg_catalog.pg_roles r, pg_catalog.pg_database d, LATERAL (
 SELECT count(*), count(*) FILTER (WHERE usesysid = r.oid), count(*) FILTER (WHERE datid = d.oid)
 FROM pg_catalog.pg_stat_get_activity(NULL) WHERE datid IS NOT NULL AND usesysid IS NOT NULL) used(server, role, db)
WHERE r.rolname = session_user AND d.datname = pg_catalog.current_database()`

// Capacity implements member.CapacityReporter.
func (dialect) Capacity(firstRow func(string) ([]string, error)) (gate.Capacity, error) {
	_, c, err := askCapacity(firstRow)
	return c, err
}

func askCapacity(firstRow func(string) ([]string, error)) (pid string, c gate.Capacity, _ error) {
	row, err := firstRow(capacitySQL)
	if err != nil {
		return "", c, err
	}
	_, err = fmt.Sscan(row[1], &c.Server.Limit, &c.Server.Used, &c.User.Limit, &c.User.Used, &c.Database.Limit, &c.Database.Used)
	return row[0], c, err
}

// isFull reports whether the server, or PgBouncer, has refused one more connection.
func isFull(err error) bool {
	return HasState(err, "53300") || HasState(err, "08P01") && strings.Contains(err.Error(), "no more connections allowed")
}
