package trigger

import (
	"context"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/member"
)

// Ledger reads and writes the tables that every kind of member has:
//
//	state(version, installation, ...)
//	lease(holder, schema_name, table_name, tag, trigger_state, notifies, expires)
//	mark(taken, head)
type Ledger struct {
	// Prefix comes before each table's name.
	Prefix string
	// Now is the member's clock, in microseconds from 1970.
	Now string
	// Numbered is set when placeholders are $1, $2, and so on.
	Numbered bool
}

type tableID struct{ schema, name string }

// leaseRow is a holder's lease of a table. All leases of a table have the same tag, and the same
// digest of the state that its triggers had when they were made.
type leaseRow struct {
	tableID
	tag, triggers string
	notify        bool
}

func (l Ledger) sql(text string) string {
	text = strings.NewReplacer("{now}", "("+l.Now+")", "{", l.Prefix, "}", "").Replace(text)
	for n := 1; l.Numbered && strings.Contains(text, "?"); n++ {
		text = strings.Replace(text, "?", "$"+strconv.Itoa(n), 1)
	}
	return text
}

func (l Ledger) exec(ctx context.Context, q member.Querier, text string, args ...any) error {
	_, err := q.ExecContext(ctx, l.sql(text), args...)
	return err
}

func (l Ledger) rows(ctx context.Context, q member.Querier, text string, args ...any) ([][]string, error) {
	return member.TextRows(ctx, q, l.sql(text), args...)
}

func (l Ledger) leases(ctx context.Context, q member.Querier) ([]leaseRow, error) {
	rows, err := l.rows(ctx, q, "SELECT schema_name, table_name, tag, trigger_state, notifies FROM {lease}")
	leases := make([]leaseRow, len(rows))
	for i, r := range rows {
		leases[i] = leaseRow{tableID{r[0], r[1]}, r[2], r[3], r[4] == "1"}
	}
	return leases, err
}

// hold makes a holder's leases exactly these, and points other holders' leases at the same
// triggers.
func (l Ledger) hold(ctx context.Context, q member.Querier, lease capture.Lease, held map[tableID]leaseRow) error {
	if err := l.release(ctx, q, lease.Holder); err != nil {
		return err
	}
	for _, row := range held {
		err := l.exec(ctx, q, "UPDATE {lease} SET tag = ?, trigger_state = ? WHERE schema_name = ? AND table_name = ?",
			row.tag, row.triggers, row.schema, row.name)
		if err != nil {
			return err
		}
		notifies := 0
		if row.notify {
			notifies = 1
		}
		err = l.exec(ctx, q, `INSERT INTO {lease} (holder, schema_name, table_name, tag, trigger_state, notifies, expires)
			VALUES (?, ?, ?, ?, ?, ?, {now} + ?)`,
			lease.Holder, row.schema, row.name, row.tag, row.triggers, notifies, lease.TTL.Microseconds())
		if err != nil {
			return err
		}
	}
	return nil
}

func (l Ledger) release(ctx context.Context, q member.Querier, holders ...string) error {
	for _, holder := range holders {
		if err := l.exec(ctx, q, "DELETE FROM {lease} WHERE holder = ?", holder); err != nil {
			return err
		}
	}
	return nil
}

// renew extends the leases, and ends the other leases that have run out.
func (l Ledger) renew(ctx context.Context, q member.Querier, leases []capture.Lease) error {
	expire, holders := "DELETE FROM {lease} WHERE expires < {now}", []any{}
	for _, lease := range leases {
		err := l.exec(ctx, q, "UPDATE {lease} SET expires = {now} + ? WHERE holder = ?", lease.TTL.Microseconds(), lease.Holder)
		if err != nil {
			return err
		}
		expire, holders = expire+" AND holder <> ?", append(holders, lease.Holder)
	}
	return l.exec(ctx, q, expire, holders...)
}

// mark records the head of the log with the present time. It replaces any marks that are not in the
// past, as the clock may be coarse or have been set back.
func (l Ledger) mark(ctx context.Context, q member.Querier, head string) error {
	now, err := l.rows(ctx, q, "SELECT {now}")
	if err != nil {
		return err
	}
	if err := l.exec(ctx, q, "DELETE FROM {mark} WHERE taken >= ?", now[0][0]); err != nil {
		return err
	}
	return l.exec(ctx, q, "INSERT INTO {mark} (taken, head) VALUES (?, ?)", now[0][0], head)
}
