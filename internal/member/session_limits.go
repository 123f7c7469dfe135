package member

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/syntax"
)

// Limits are an application's settings that bind members of every dialect. A zero
// field leaves the connection's own setting.
type Limits struct {
	ReadOnly bool
	// Statement bounds a statement, and Lock each wait for a lock.
	Statement, Lock time.Duration
	// Zone is spelled for the member.
	Zone string
}

// Limited is what a connection has been told.
type Limited struct {
	Limits
	// busy is SQLite's busy timeout from before, in milliseconds.
	busy int64
}

// Heeds returns the part of l that m can be told.
func (m *Member) Heeds(l Limits) Limits {
	if m.Syntax == syntax.SQLite {
		return Limits{Statement: l.Statement, Lock: l.Lock}
	}
	return l
}

// Limit takes a connection from the limits that it has to others.
func (m *Member) Limit(ctx context.Context, q Querier, has *Limited, want Limits) (err error) {
	switch m.Syntax {
	case syntax.Postgres:
		err = limitPostgres(ctx, q, has.Limits, want)
	case syntax.MySQL:
		err = m.limitMySQL(ctx, q, &has.Limits, want)
	default:
		err = limitSQLite(ctx, q, has, want)
	}
	if err != nil {
		return fmt.Errorf("applying the connection's read-only mode, timeouts and zone: %w", m.Wrap(err))
	}
	has.Limits = want
	return nil
}

func limitPostgres(ctx context.Context, q Querier, has, want Limits) error {
	var calls []string
	var args []any
	set := func(name string, changed, reset bool, value any) {
		if !changed {
			return
		}
		args = append(args, fmt.Sprint(value))
		if reset {
			args[len(args)-1] = nil
		}
		calls = append(calls, fmt.Sprintf("pg_catalog.set_config('%s', $%d, false)", name, len(args)))
	}
	set("default_transaction_read_only", has.ReadOnly != want.ReadOnly, !want.ReadOnly, "on")
	set("statement_timeout", has.Statement != want.Statement, want.Statement == 0, want.Statement.Milliseconds())
	set("lock_timeout", has.Lock != want.Lock, want.Lock == 0, want.Lock.Milliseconds())
	set("TimeZone", has.Zone != want.Zone, want.Zone == "", want.Zone)
	_, err := q.ExecContext(ctx, "SELECT "+strings.Join(calls, ", "), args...)
	return err
}

// limitMySQL keeps the connection's own values in variables, since DEFAULT would
// give the server's. MySQL and MariaDB each skip the other's comments.
func (m *Member) limitMySQL(ctx context.Context, q Querier, has *Limits, want Limits) error {
	set := func(kept, name string, was, is bool, value string) error {
		kept = "@_mediator_" + kept
		if !is {
			value = kept
		}
		if !was {
			if _, err := q.ExecContext(ctx, "SET "+kept+" = "+name); err != nil {
				return err
			}
		}
		_, err := q.ExecContext(ctx, "SET "+name+" = "+value)
		return err
	}
	const (
		readOnly  = "/*!50720 @@SESSION.transaction_read_only */ /*M! @@SESSION.tx_read_only */"
		statement = "/*!50708 @@SESSION.max_execution_time */ /*M! @@SESSION.max_statement_time */"
	)
	if has.ReadOnly != want.ReadOnly {
		if err := set("read_only", readOnly, has.ReadOnly, want.ReadOnly, "1"); err != nil {
			return err
		}
		has.ReadOnly = want.ReadOnly
	}
	if d := want.Statement; has.Statement != d {
		value := fmt.Sprintf("/*!50708 %d */ /*M! %.3f */", d.Milliseconds(), d.Seconds())
		if err := set("statement", statement, has.Statement != 0, d != 0, value); err != nil {
			return err
		}
		has.Statement = d
	}
	if d := want.Lock; has.Lock != d {
		seconds := fmt.Sprint(int64((d + time.Second - 1) / time.Second))
		for _, name := range []string{"innodb_lock_wait_timeout", "lock_wait_timeout"} {
			if err := set(name, "@@SESSION."+name, has.Lock != 0, d != 0, seconds); err != nil {
				return err
			}
		}
		has.Lock = d
	}
	if has.Zone == want.Zone {
		return nil
	}
	err := set("zone", "@@SESSION.time_zone", has.Zone != "", want.Zone != "", zoneLiteral(want.Zone))
	if err != nil && !m.Unreachable(err) && ctx.Err() == nil {
		// A server without zone tables knows no names. Our statements do not depend on its zone.
		return set("zone", "@@SESSION.time_zone", true, false, "")
	}
	return err
}

func zoneLiteral(zone string) string { return fmt.Sprintf("_latin1 X'%x'", zone) }

// SetZoneSQL gives a MySQL connection a zone.
func SetZoneSQL(zone string) string { return "SET time_zone = " + zoneLiteral(zone) }

// limitSQLite bounds the wait for a lock, which no context can end.
func limitSQLite(ctx context.Context, q Querier, has *Limited, want Limits) error {
	if has.Limits == (Limits{}) {
		own, err := Collect(ctx, q, func(n *int64) []any { return []any{n} }, "PRAGMA busy_timeout")
		if err != nil {
			return err
		}
		has.busy = cmp.Or(own...)
	}
	wait := cmp.Or(want.Lock.Milliseconds(), has.busy)
	if want.Statement != 0 {
		wait = min(wait, want.Statement.Milliseconds())
	}
	_, err := q.ExecContext(ctx, fmt.Sprint("PRAGMA busy_timeout = ", wait))
	return err
}
