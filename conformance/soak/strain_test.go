//go:build linux

package soak

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// These faults break nothing. They are what other programs and administrators do on an ordinary day.

// Bulk rows lie above all items of the model, in a lane that joins nothing.
const (
	firstBulkID = 1000
	updateBulk  = "UPDATE items SET hue = hue + 1, stamp = stamp + 1 WHERE id >= 1000"
	deleteBulk  = "DELETE FROM items WHERE id >= 1000"
)

func (r *run) insertBulk(random *rand.Rand, at int) (statements []string) {
	const perStatement = 1000
	for first := range (r.bulkRows/2 + random.IntN(r.bulkRows/2)) / perStatement {
		rows := make([]string, perStatement)
		for i := range rows {
			id := firstBulkID + first*perStatement + i
			rows[i] = fmt.Sprintf("(%d, %d, %[1]d, 0)", id, lanes+at)
		}
		statements = append(statements, "INSERT INTO items (id, lane, slot, hue) VALUES "+strings.Join(rows, ", "))
	}
	return statements
}

// writeAmid hides a change of the first lane in a transaction of other statements, and
// keeps that open for a while. The other lanes go on, and the oracle learns of it only at the end.
func (r *run) writeAmid(random *rand.Rand, m *member, open time.Duration, others ...string) error {
	const lane = 0
	m.writing.RLock()
	defer m.writing.RUnlock()
	m.turns[lane].Lock()
	defer m.turns[lane].Unlock()
	if err := m.settle(lane); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience+open)
	defer cancel()
	// A scan under REPEATABLE READ would lock the other lanes, and deadlock with their writers.
	tx, err := m.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer tx.Rollback()
	next, statements := m.lanes[lane].last().change(random, "", lane, int(r.versions.Add(1)))
	for _, statement := range append(statements, others...) {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%.60s: %w", statement, err)
		}
	}
	time.Sleep(open)
	m.lanes[lane].propose(next)
	return errors.Join(tx.Commit(), m.settle(lane))
}

// bulkWrite inserts, updates and deletes many rows, with a poll's time after each.
func (r *run) bulkWrite(random *rand.Rand, at int) error {
	for _, statements := range [][]string{r.insertBulk(random, at), {updateBulk}, {deleteBulk}} {
		if err := r.writeAmid(random, r.members[at], 0, statements...); err != nil {
			return err
		}
		time.Sleep(poll)
	}
	return nil
}

// longTransaction outlasts the retention, so that the log is pruned past its rows before they show.
func (r *run) longTransaction(random *rand.Rand, at int) error {
	m, open := r.members[at], retention+time.Duration(random.Int64N(int64(2*r.longestOutage)))
	return errors.Join(r.writeAmid(random, m, open, r.insertBulk(random, at)...), r.writeAmid(random, m, 0, deleteBulk))
}

// timeOut has the server cut the processes' statements short, while a bulk write makes them long.
func (r *run) timeOut(random *rand.Rand, at int) error {
	m := r.members[at]
	// MySQL gives its limit only to new sessions.
	reconnect := func(p *harness.Proxy) {
		p.Cut()
		p.Resume()
	}
	limit := func(d time.Duration) (mend func(), err error) {
		r.sever("statement timeout", r.processes, at, func(*harness.Proxy) {})
		err = execAll(m.server.admin, m.limitStatements(d)...)
		return r.sever("statement timeout", r.processes, at, reconnect), err
	}
	_, err := limit(time.Duration(2+random.IntN(20)) * time.Millisecond)
	if err == nil {
		err = r.bulkWrite(random, at)
	}
	mend, errLift := limit(0)
	mend()
	return errors.Join(err, errLift)
}

// restoreByDefault restores a dump made without flags. It locks all tables, so the writers pause for it.
func (r *run) restoreByDefault(random *rand.Rand, at int) error {
	m := r.members[at]
	m.writing.Lock()
	err := eventually(func() (err error) { m.saved, err = m.plainDump(); return err })
	m.writing.Unlock()
	if err != nil {
		return err
	}
	time.Sleep(2 * poll)
	return r.restore(random, at, false)
}
