package member

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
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

// leaseRow is a holder's lease of a table. All leases of a table have the
// same tag, and the digest of its triggers' state when they were made.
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

func (l Ledger) exec(ctx context.Context, q Querier, text string, args ...any) error {
	_, err := q.ExecContext(ctx, l.sql(text), args...)
	return err
}

func (l Ledger) rows(ctx context.Context, q Querier, text string, args ...any) ([][]string, error) {
	return TextRows(ctx, q, l.sql(text), args...)
}

func (l Ledger) leases(ctx context.Context, q Querier) ([]leaseRow, error) {
	rows, err := l.rows(ctx, q, "SELECT schema_name, table_name, tag, trigger_state, notifies FROM {lease}")
	leases := make([]leaseRow, len(rows))
	for i, r := range rows {
		leases[i] = leaseRow{tableID{r[0], r[1]}, r[2], r[3], r[4] == "1"}
	}
	return leases, err
}

// hold makes a holder's leases exactly these, and points those of others at
// the same triggers.
func (l Ledger) hold(ctx context.Context, q Querier, lease Lease, held map[tableID]leaseRow) error {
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

func (l Ledger) release(ctx context.Context, q Querier, holders ...string) error {
	for _, holder := range holders {
		if err := l.exec(ctx, q, "DELETE FROM {lease} WHERE holder = ?", holder); err != nil {
			return err
		}
	}
	return nil
}

// renew also ends the other leases that have run out.
func (l Ledger) renew(ctx context.Context, q Querier, leases []Lease) error {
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

// mark replaces any marks that are not in the past, as the clock may be
// coarse or have been set back.
func (l Ledger) mark(ctx context.Context, q Querier, head string) error {
	now, err := l.rows(ctx, q, "SELECT {now}")
	if err != nil {
		return err
	}
	if err := l.exec(ctx, q, "DELETE FROM {mark} WHERE taken >= ?", now[0][0]); err != nil {
		return err
	}
	return l.exec(ctx, q, "INSERT INTO {mark} (taken, head) VALUES (?, ?)", now[0][0], head)
}

// TextRows runs a query and returns all its values as text, NULL as empty.
func TextRows(ctx context.Context, q Querier, query string, args ...any) ([][]string, error) {
	return asText(q.QueryContext(ctx, query, args...)) //nolint:rowserrcheck // asText checks it.
}

func asText(rows *sql.Rows, err error) ([][]string, error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	cells, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range cells {
		targets[i] = &cells[i]
	}
	var all [][]string
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = cell.String
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// TextColumn is TextRows for a query of one column.
func TextColumn(ctx context.Context, q Querier, query string, args ...any) ([]string, error) {
	rows, err := TextRows(ctx, q, query, args...)
	column := make([]string, len(rows))
	for i, row := range rows {
		column[i] = row[0]
	}
	return column, err
}

// ExecAll runs statements in turn, up to the first that fails.
func ExecAll(ctx context.Context, q Querier, statements ...string) error {
	for _, statement := range statements {
		if _, err := q.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
