package member

import "time"

// Clock is how a driver turns a time.Time into a wall clock, and back.
type Clock struct {
	// Location is nil if the driver takes each time's own wall clock.
	Location *time.Location
	// Truncate, if not 0, is the unit to which it cuts the times that it sends.
	Truncate time.Duration
}
