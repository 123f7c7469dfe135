//go:build linux

package soak

import (
	"context"
	"database/sql"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// member is one database, and what differs between the kinds.
type member struct {
	name string
	// server is nil for SQLite.
	server *server
	// db is the application's own way in, past every proxy.
	db  *sql.DB
	url func(address string) string
	// prefix starts the names of capture's tables.
	prefix string
	// alter gives all items one stamp, and fires no trigger.
	truncate, alter string
	// flush makes all commits so far outlive a kill.
	flush []string
	// triggers lists the statements that drop those of items.
	triggers string
	// objects and connections list what the mediator may leave behind.
	objects, connections string
	dump                 func() (string, error)
	load                 func(dump string) error
	// plainDump is set where dump has flags, and has none.
	plainDump func() (string, error)
	// limitStatements sets the timeout of all sessions but those of db and admin. 0 lifts it.
	limitStatements func(time.Duration) []string

	lanes *[lanes]history
	// writing is shared by the writers, and held by a fault that changes rows.
	writing sync.RWMutex
	// turns lets a fault stand in for the writer of a lane.
	turns [lanes]sync.Mutex
	// unsure marks the lanes whose last write failed, and may have committed.
	unsure [lanes]bool
	// outages is odd while the server is down.
	outages atomic.Int64
	// saved is the last dump.
	saved string
}

func (m *member) create() error {
	statements := []string{createHeads, createItems}
	for lane := range lanes {
		statements = append(statements, fmt.Sprintf("INSERT INTO heads VALUES (%d, 0)", lane))
		m.lanes[lane].propose(state{})
	}
	return execAll(m.db, append(statements, m.flush...)...)
}

// read returns what a lane holds, once any transaction on it has ended.
func (m *member) read(db *sql.DB, lane int) (s state, err error) {
	if err := execAll(db, fmt.Sprintf("UPDATE heads SET version = version WHERE lane = %d", lane)); err != nil {
		return s, err
	}
	rows, err := textRows(context.Background(), db, fmt.Sprintf(`SELECT version, coalesce(id, -1), coalesce(slot, 0), coalesce(hue, 0), coalesce(stamp, 0)
		FROM heads h LEFT JOIN items i ON i.lane = h.lane WHERE h.lane = %d`, lane))
	for _, row := range rows {
		id, it := 0, item{present: true}
		if _, err := fmt.Sscan(row, &s.version, &id, &it.slot, &it.hue, &it.stamp); err != nil {
			return s, err
		}
		if id >= 0 {
			s.items[id%laneItems] = it
		}
	}
	return s, err
}

// settle tells the oracle what a lane holds.
func (m *member) settle(lane int) error {
	s, err := m.read(m.db, lane)
	if err != nil {
		return err
	}
	if s != m.lanes[lane].last() {
		m.lanes[lane].propose(s)
	}
	m.lanes[lane].confirm()
	m.unsure[lane] = false
	return nil
}

func (m *member) settleAll() error {
	for lane := range lanes {
		if err := eventually(func() error { return m.settle(lane) }); err != nil {
			return err
		}
	}
	return nil
}

// rewrite pauses the writers while do changes every lane, as effect says.
func (m *member) rewrite(effect func(*state), do func() error) error {
	m.writing.Lock()
	defer m.writing.Unlock()
	if err := m.settleAll(); err != nil {
		return err
	}
	for lane := range lanes {
		s := m.lanes[lane].last()
		effect(&s)
		m.lanes[lane].propose(s)
	}
	// A fault's own DDL may lose a deadlock.
	if err := eventually(do); err != nil {
		return err
	}
	if err := execAll(m.db, m.flush...); err != nil {
		return err
	}
	return m.settleAll()
}
