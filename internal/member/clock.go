package member

import (
	"database/sql"
	"time"
)

// Clock is how a driver turns a time.Time into a wall clock, and back.
type Clock struct {
	// Location is nil if the driver sends each time in that time's own location.
	Location *time.Location
	// Truncate, if not 0, is the unit to which the driver truncates the times that it sends.
	Truncate time.Duration
	// Cuts is set if the server drops nanoseconds. Other servers round them.
	Cuts bool
}

// Clocked is a Dialect whose drivers send every time on one zone's wall clock.
type Clocked interface {
	// ClockOf finds the settings of a handle that we did not configure.
	ClockOf(db *sql.DB) Clock
	// CutsFractions returns the Cuts of the Clock. It is known once a table has been described.
	CutsFractions() bool
}

// Clock returns the Clock of the member's driver.
func (m *Member) Clock() Clock {
	d, ok := m.dialect.(Clocked)
	if !ok {
		return Clock{}
	}
	c := m.pool.Clock
	if c.Location == nil {
		c = d.ClockOf(m.DB)
	}
	c.Cuts = d.CutsFractions()
	return c
}

// Wall returns t as the server receives it from the driver.
func (c Clock) Wall(t time.Time) time.Time {
	if c.Location != nil {
		t = t.In(c.Location)
	}
	t = t.Truncate(c.Truncate)
	if c.Cuts {
		return t.Truncate(time.Microsecond)
	}
	return t
}
