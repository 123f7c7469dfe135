package mysqltrigger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/mysql"
)

// Lock names are short, and belong to the whole server.
const captureLock = "CONCAT('_mediator.', CRC32(IFNULL(DATABASE(), '')))"

const (
	installMode = "'NO_ENGINE_SUBSTITUTION'"
	// finishPatience bounds the retries of a trigger, once others of its table are in place.
	finishPatience = 10 * time.Second
	// sparePatience bounds the wait for a second connection.
	sparePatience = time.Second
)

var errCaptureLock = errors.New("another process is changing the capture of this database")

// Exclusive refuses a replica, and lifts the guards against large statements. It sets short lock
// timeouts. It also sets a lenient sql_mode, which the triggers keep whatever their writers' mode
// is. Through wait_timeout, the server takes the lock from a process that stalls.
func (in *installer) Exclusive(ctx context.Context, c *trigger.Contention, step func(member.Querier) error) error {
	conn, err := in.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := in.requireWritable(ctx, conn); err != nil {
		return err
	}
	const settings = "SET SESSION lock_wait_timeout = %s, innodb_lock_wait_timeout = %s, wait_timeout = %s, sql_mode = %s, sql_safe_updates = %s, sql_big_selects = %s"
	rows, err := member.TextRows(ctx, conn, "SELECT @@lock_wait_timeout, @@innodb_lock_wait_timeout, @@wait_timeout, @@sql_mode, CONNECTION_ID(),"+
		" @@sql_safe_updates + 0, @@sql_big_selects + 0")
	if err != nil {
		return err
	}
	was := rows[0]
	mode := "'" + was[3] + "'"
	defer member.Restore(ctx, conn, "DO RELEASE_LOCK("+captureLock+")", fmt.Sprintf(settings, was[0], was[1], was[2], mode, was[5], was[6]))
	if err := member.ExecAll(ctx, conn, fmt.Sprintf(settings, "1", "1", "20", installMode, "0", "1")); err != nil {
		return err
	}
	locked, err := member.TextColumn(ctx, conn, "SELECT GET_LOCK("+captureLock+", 2)")
	if err != nil {
		return err
	}
	if locked[0] != "1" {
		return errCaptureLock
	}
	return step(exclusive{Querier: mysql.InlineFallback{Querier: conn}, mode: mode, id: was[4], installer: in, contention: c, begun: new(bool)})
}

func (*installer) Busy(err error) bool {
	return errors.Is(err, errCaptureLock) || mysql.HasNumber(err, mysql.ErrLockWait, mysql.ErrDeadlock, mysql.ErrInterrupted, mysql.ErrSkipped)
}

// exclusive is Exclusive's connection, with the sql_mode that it came with.
type exclusive struct {
	member.Querier
	mode, id   string
	installer  *installer
	contention *trigger.Contention
	// begun is set once the step has made a trigger.
	begun *bool
}

// ExecContext keeps the waits of DDL short. A step that gave up between a table's triggers would
// have to make them all again, so there it retries just the statement.
func (x exclusive) ExecContext(ctx context.Context, statement string, args ...any) (result sql.Result, err error) {
	creates := strings.HasPrefix(statement, "CREATE TRIGGER ")
	if !creates && !strings.HasPrefix(statement, "DROP ") {
		return x.Querier.ExecContext(ctx, statement, args...)
	}
	var patience time.Duration
	if *x.begun {
		patience = finishPatience
	}
	interrupted := false
	err = x.contention.Retry(ctx, patience, x.installer.Busy, func() error {
		err := x.briefly(ctx, func() (err error) {
			result, err = x.Querier.ExecContext(ctx, statement, args...)
			return err
		})
		if interrupted && mysql.HasNumber(err, mysql.ErrTriggerExists) {
			return nil // It got its lock just as it was cut short.
		}
		interrupted = mysql.HasNumber(err, mysql.ErrInterrupted)
		if x.installer.Busy(err) {
			x.contention.Lose()
		}
		return err
	})
	*x.begun = *x.begun || creates && err == nil
	return result, err
}

// briefly bounds a statement's wait for a metadata lock. The servers' timeouts
// are whole seconds, and only MariaDB's may be 0, so a second connection cuts
// the wait short. In a pool that has none to spare, it lasts a second.
func (x exclusive) briefly(ctx context.Context, run func() error) error {
	mariaDB, err := x.installer.mariaDB(ctx, x.Querier)
	if err != nil {
		return err
	}
	wait := x.contention.Wait()
	if mariaDB && wait == 0 {
		if err := member.ExecAll(ctx, x.Querier, "SET SESSION lock_wait_timeout = 0"); err != nil {
			return err
		}
		return errors.Join(run(), member.ExecAll(ctx, x.Querier, "SET SESSION lock_wait_timeout = 1"))
	}
	if x.installer.db.Stats().MaxOpenConnections == 1 {
		return run()
	}
	// The watcher outlives ctx: the server goes on waiting when its client has left.
	watching, stop := context.WithTimeout(context.WithoutCancel(ctx), finishPatience)
	defer stop()
	connecting, cancel := context.WithTimeout(ctx, sparePatience)
	spare, err := x.installer.db.Conn(connecting)
	cancel()
	if err != nil {
		return run()
	}
	defer spare.Close()
	ended, watched := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(watched)
		x.cutShort(watching, spare, wait, ended)
	}()
	err = run()
	close(ended)
	<-watched
	return err
}

// cutShort interrupts x's statement if it is waiting for a lock after wait. An
// account needs no privilege to see and interrupt its own statements. The
// capture lock proves that a proxy has led both connections to one server.
func (x exclusive) cutShort(ctx context.Context, spare member.Querier, wait time.Duration, ended <-chan struct{}) {
	query := "SELECT 1 FROM information_schema.processlist WHERE id = " + x.id +
		" AND id = IS_USED_LOCK(" + captureLock + ") AND state LIKE 'Waiting for %'" +
		" AND (state LIKE '% lock' OR state LIKE '% flush')"
	for last := false; !last; wait = time.Millisecond {
		select {
		case <-ended:
			last = true
		case <-time.After(wait):
		}
		waiting, err := member.TextRows(ctx, spare, query)
		if err != nil {
			return
		}
		if len(waiting) > 0 {
			// If this fails, the statement's own timeout ends the wait.
			_ = member.ExecAll(ctx, spare, "KILL QUERY "+x.id)
			return
		}
	}
}
