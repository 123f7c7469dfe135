package mysql

import (
	"context"
	"database/sql/driver"
	"fmt"
	"time"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/wire"
)

// kill ends a connection, using another one outside the pool. KILL QUERY would miss a statement
// that the server has yet to begin. Users may always kill their own connections.
func kill(ctx context.Context, base driver.Connector, victim identity) {
	if victim.id == 0 {
		return
	}
	conn, own, err := connect(ctx, base)
	if err != nil {
		return
	}
	defer conn.Close()
	if own.run != victim.run {
		return
	}
	if own.mariaDB {
		awaitOpened(ctx, conn, victim.id)
	}
	// It fails if the connection has ended by itself.
	_, _ = conn.ExecContext(ctx, fmt.Sprint("KILL CONNECTION ", victim.id), nil)
}

// openingSQL finds a statement that may be about to open a table. The server
// ends a wait for a table's lock within a second of its client leaving. A write
// is not left to that, since it could commit meanwhile.
const openingSQL = `SELECT 'opening' FROM information_schema.processlist WHERE id = %d AND command <> 'Sleep' AND (
	state IS NULL OR LENGTH(state) = 0 OR state REGEXP '^(starting|init|checking permissions|opening tables|filling schema table)$|query cache'
	OR state REGEXP 'metadata lock$|table flush$' AND info REGEXP '^[([:space:]]*(SELECT|WITH|SHOW)') LIMIT 1`

const openingPatience = 3 * time.Second

// awaitOpened returns once a connection is not opening tables. Killed while it
// parses a table's triggers, MariaDB (seen in 10.11.19) keeps them in its cache
// as broken, and fails other connections' writes until the table is flushed.
func awaitOpened(ctx context.Context, conn wire.Driver, id uint64) {
	deadline := time.Now().Add(openingPatience)
	for pause := time.Millisecond; time.Now().Before(deadline); pause = min(2*pause, 50*time.Millisecond) {
		if _, err := member.FirstRow(ctx, conn, fmt.Sprintf(openingSQL, id)); err != nil {
			return
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}
