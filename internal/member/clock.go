package member

import (
	"database/sql"
	"time"
)

// Clock is how a driver turns a time.Time into a wall clock, and back.
type Clock struct {
	// Location is nil if the driver takes each time's own wall clock.
	Location *time.Location
	// Truncate, if not 0, is the unit to which it cuts the times that it sends.
	Truncate time.Duration
}

// Clocked is a Dialect whose drivers send every time on one zone's wall clock.
type Clocked interface {
	// ClockOf finds the settings of a handle that we did not configure.
	ClockOf(db *sql.DB) Clock
}

// Clock returns that of the member's driver.
func (m *Member) Clock() Clock {
	if d, ok := m.dialect.(Clocked); ok && m.pool.Clock.Location == nil {
		return d.ClockOf(m.DB)
	}
	return m.pool.Clock
}

// Wall is t as the driver sends it.
func (c Clock) Wall(t time.Time) time.Time {
	if c.Location != nil {
		t = t.In(c.Location)
	}
	return t.Truncate(c.Truncate)
}
